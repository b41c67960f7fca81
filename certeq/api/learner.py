"""`certeq.Learner` and `certeq.replay`."""

from typing import Unpack

from certeq.files.loading import load_family
from certeq.files.logs import read_log
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource, TableSource, place_of
from certeq.model.errors import InputError, located, quoted
from certeq.model.numbers import Number
from certeq.sim.learners.online import Learner
from certeq.sim.learners.replay import Replay, replay_log
from certeq.symbolic.strategies import Baseline, read_strategy

__all__ = ["Learner", "replay"]


@takes_reading
def replay(
    family: GameSource,
    *,
    log: TableSource,
    strategy: str = "value-biased",
    exponent: Number | None = None,
    slack: Number | None = None,
    **reading: Unpack[Reading],
) -> Replay:
    """Find a strategy's estimate and mixed action after each stage of a log.

    Args:
        family: the games, as anything that `load` takes.
        log: a table, as a file or a pandas frame, with the headers row, column and reward.
        strategy: as for `Learner`, but no baseline.
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.
        slack: in the long run, "probing" pays up to 1 + slack times the least price for evidence. The default is 1/2.
        **reading: the keywords of `load`. `header`, `ignore` and `encoding` apply to the log too.

    Returns:
        A `Replay`, whose `learner` is ready to go on from the last stage.

    Raises:
        InputError: if the game, the log or an option is unusable, or no parameter allows the log.

    Example:
        >>> import pandas
        >>> log = pandas.DataFrame({"row": [1, 1], "column": [0, 0], "reward": [0, 0]})
        >>> certeq.replay("safe-row", log=log, strategy="mle").estimate
        't0'
    """
    if isinstance(read_strategy(strategy), Baseline):
        raise InputError(f"the strategy {quoted(strategy)} has no estimate to follow. Play it with certeq.Learner.")
    learner = Learner(load_family(family, **reading), strategy, exponent=exponent, slack=slack)
    stages = read_log(log, learner.family, reading)
    with located(place_of(log)):
        return replay_log(learner, stages)
