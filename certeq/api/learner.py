"""`certeq.Learner` and `certeq.replay`."""

from typing import Unpack

from certeq.files.loading import load_family
from certeq.files.logs import read_log
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource, TableSource, place_of
from certeq.model.errors import located
from certeq.sim.learners.online import Learner
from certeq.sim.learners.replay import Replay, replay_log

__all__ = ["Learner", "replay"]


@takes_reading
def replay(
    family: GameSource,
    *,
    log: TableSource,
    strategy: str = "value-biased",
    exponent: object = None,
    **reading: Unpack[Reading],
) -> Replay:
    """The estimate and the mixed action after each stage of a log.

    log: a table, as a file or a pandas frame, with the headers row, column and reward.
    reading: the keywords of `load`. `header`, `ignore` and `encoding` apply to the log too.
    """
    learner = Learner(load_family(family, **reading), strategy, exponent=exponent)
    stages = read_log(log, learner.family, reading)
    with located(place_of(log)):
        return replay_log(learner, stages)
