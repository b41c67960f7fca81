"""`certeq.Learner` and `certeq.replay`."""

from pathlib import Path
from typing import Any, Unpack

from certeq.files.loading import load_family
from certeq.files.logs import read_log
from certeq.files.options import Reading, takes_reading
from certeq.model.errors import located
from certeq.sim.learners.online import Learner
from certeq.sim.learners.replay import Replay, replay_log

__all__ = ["Learner", "replay"]


@takes_reading
def replay(
    family: Any,
    *,
    log: str | Path,
    strategy: str = "value-biased",
    exponent: object = None,
    **reading: Unpack[Reading],
) -> Replay:
    """The estimate and the mixed action after each stage of a CSV log with the headers row, column and reward."""
    learner = Learner(load_family(family, **reading), strategy, exponent=exponent)
    stages = read_log(log, learner.family)
    with located(str(log)):
        return replay_log(learner, stages)
