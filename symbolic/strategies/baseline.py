"""The learners that the paper's are compared with. docs/how-to/simulate.md gives their rules and sources."""

from dataclasses import dataclass
from enum import IntEnum

from certeq.symbolic.strategies.strategy import Strategy


class BaselineRule(IntEnum):
    """The rules that the engine for baselines has."""

    UCB = 0
    THOMPSON = 1
    EXP3 = 2


@dataclass(frozen=True, kw_only=True)
class Baseline(Strategy):
    """A learner with no estimate, whose mixed action may change at every stage."""

    rule: BaselineRule
