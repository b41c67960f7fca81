"""`certeq.confirm`."""

from collections.abc import Sequence
from typing import Unpack

from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.errors import InputError
from certeq.model.numbers import Number
from certeq.model.options import read_exponent
from certeq.model.progress import Progress
from certeq.sim.confirmation.predictions import Confirmation, confirm_family
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import read_certified, with_slack


@takes_reading
def confirm(
    family: GameSource,
    *,
    horizon: Number = 10**9,
    runs: Number | None = None,
    seed: Number | None = None,
    strategy: str | Sequence[str] = ("mle", "value-biased"),
    exponent: Number | None = None,
    slack: Number | None = None,
    jobs: Number | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Confirmation:
    """Set the predicted growth of the loss beside that seen in play, for each true parameter and several opponents.

    Args:
        family: the games, as anything that `load` takes.
        horizon: the number of stages in a run.
        runs: for each opponent. The default is 1,000, falling to 30 as the parameters grow from 6 to 200.
        seed: fixes the result. With none, one is drawn and reported.
        strategy: one or several of "mle", "value-biased", "cost-biased" and "probing".
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.
        slack: in the long run, "probing" pays up to 1 + slack times the least price for evidence.
            The default is 1/2, or the slack of a certificate that serves as the game.
        jobs: how many cores to use. The result does not depend on it.
        progress: is called with the work done and the total.
        **reading: the keywords of `load`.

    Returns:
        A `Confirmation`, with a finding for each parameter and strategy.

    Raises:
        InputError: if the game or an option is unusable.
        LimitError: if the runs would not fit in memory.

    Example:
        >>> certeq.confirm("safe-row", horizon=1000, runs=50, seed=1).refuted
        False
    """
    game = load_family(family, **reading)
    count = max(30, min(1000, 6000 // len(game.names))) if runs is None else runs
    runner = Runner.read(horizon, count, seed, jobs)
    names = dict.fromkeys([strategy] if isinstance(strategy, str) else strategy)
    if not names:
        raise InputError('strategy: the list is empty. Give at least one, such as "value-biased".')
    strategies = with_slack(map(read_certified, names), slack, game)
    return confirm_family(game, read_exponent(exponent, game), runner, progress, strategies).about(game)
