"""The strategy that attains the floor (docs/theory/probing.md). Its constants come from `checks.probing.tuning`."""

from dataclasses import dataclass
from fractions import Fraction

from certeq.symbolic.strategies.strategy import Strategy

DEFAULT_SLACK = Fraction(1, 2)

FINENESS = 2048
"""The heaviest rival's weight is rounded on a scale of this many parts for each rival."""


@dataclass(frozen=True, kw_only=True)
class Probing(Strategy):
    """Lead with a value-biased estimate, and while a higher value stays likely, buy evidence where it is cheapest.

    slack: in the long run it pays 1 + slack times the least price for evidence, where a cover allows. At first, more.
    """

    slack: Fraction = DEFAULT_SLACK


def level(count: int, patience: int) -> int:
    """The level m of a count: 0 below the patience, and one more at each doubling. Its bias is K at stage 2^m."""
    return (count // patience).bit_length()
