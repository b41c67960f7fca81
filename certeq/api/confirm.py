"""`certeq.confirm`."""

from typing import Unpack

from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.options import read_exponent
from certeq.model.progress import Progress
from certeq.sim.confirmation.predictions import Confirmation, confirm_family
from certeq.sim.runs.runner import Runner


@takes_reading
def confirm(
    family: GameSource,
    *,
    horizon: object = 10**9,
    runs: object = None,
    seed: object = None,
    exponent: object = None,
    jobs: object = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Confirmation:
    """For each true parameter, the predicted growth of the loss beside that seen against several opponents.

    runs: for each opponent. The default is 1,000, falling to 30 as the parameters grow from 6 to 200.
    reading: the keywords of `load`.
    progress: is called with the work done and the total.
    """
    game = load_family(family, **reading)
    count = max(30, min(1000, 6000 // len(game.names))) if runs is None else runs
    runner = Runner.read(horizon, count, seed, jobs)
    return confirm_family(game, read_exponent(exponent, game), runner, progress).about(game)
