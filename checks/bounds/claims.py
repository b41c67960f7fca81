"""What a certificate holds of the upper bounds (docs/theory/bounds.md and budgets.md)."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from certeq.model.results import OPTIONAL

Comparison = Literal["twin", "raised", "true"]
"""With which parameter an estimate is compared, to bound the evidence against its level."""


@dataclass(frozen=True)
class Compensation:
    """The constants of docs/theory/bounds.md, B4."""

    s: Fraction
    M: Fraction
    delta: Fraction
    step: Fraction


class Budget(NamedTuple):
    """A budget with its price.

    levels: for each of one or two factors, its position and a parameter that has the wrong level.
    power: the evidence is at most this many times log K_t. cap: where log-ratios are cut off.
    """

    levels: tuple[tuple[int, int], ...]
    against: Comparison
    power: int
    cap: Fraction
    price: Fraction


@dataclass(frozen=True)
class Gain:
    """Until the last estimate of higher value, each stage gains `delta`, less M times its h_s about that estimate."""

    s: Fraction
    M: Fraction
    delta: Fraction


@dataclass(frozen=True)
class Pricing:
    """Prices that pay for the loss of every stage. Two more are paid for any stage, and for one in Lo."""

    budgets: tuple[Budget, ...]
    any_stage: Fraction | None = field(default=None, metadata=OPTIONAL)
    lower_stage: Fraction | None = field(default=None, metadata=OPTIONAL)
    gain: Gain | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Pricings:
    """The prices behind each of a strategy's claims that rests on budgets."""

    bound: Pricing | None = field(default=None, metadata=OPTIONAL)
    bound_at_horizon: Pricing | None = field(default=None, metadata=OPTIONAL)
    log_coefficient: Pricing | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class FixedMix:
    """The mix `x` loses at most `rate` a stage under every parameter, and no mix does better.

    replies: a parameter, a column and a weight each. Against that lottery, every row loses at least `rate`.
    """

    x: tuple[Fraction, ...]
    rate: Fraction
    replies: tuple[tuple[int, int, Fraction], ...] | None = field(default=None, metadata=OPTIONAL)
