"""`certeq.Learner` and `certeq.replay`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from certeq.files.loading import load_family
from certeq.files.logs import read_log
from certeq.model.errors import located
from certeq.sim.learners.online import Learner
from certeq.sim.learners.replay import Replay, replay_log

__all__ = ["Learner", "replay"]


def replay(
    family: Any,
    *,
    log: str | Path,
    strategy: str = "value-biased",
    exponent: object = None,
    set: Mapping[Any, object] | None = None,
    pool: object = None,
) -> Replay:
    """The estimate and the mixed action after each stage of a CSV log with the headers row, column and reward."""
    learner = Learner(load_family(family, set=set, pool=pool), strategy, exponent=exponent)
    stages = read_log(log, learner.family)
    with located(str(log)):
        return replay_log(learner, stages)
