"""The certificate's `measured` section. See docs/reference/certificate.md."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from certeq.model.results import OPTIONAL

RATE_STAGE = 10**6
"""The number of stages for which ε and C are balanced."""


@dataclass(frozen=True)
class Count:
    """One measured cell. success: the outcome that was counted. interval: for its chance."""

    success: str
    successes: int
    trials: int
    interval: tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Exclusion:
    """The dual proof that the column cannot both hide `true` from `estimate` and hurt that estimate's optimal play."""

    true: int
    estimate: int
    column: int
    weights: tuple[Fraction, ...]


@dataclass(frozen=True)
class Price:
    """The loss M that is charged for each unit of information g_s about an estimate."""

    estimate: int
    s: Fraction
    M: Fraction


@dataclass(frozen=True)
class Rare:
    """The estimates of a value up to that of `up_to` are rare, as h_s is never negative for them."""

    up_to: int
    s: Fraction


@dataclass(frozen=True)
class LineWitness:
    """The proof of a bound ε·n + C. stage: where that line touches the terms that grow more slowly than n."""

    stage: int
    prices: tuple[Price, ...]
    rare: Rare | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class MeasuredLoss:
    """L_n ≤ rate·n + constant for every n, and any truth within the intervals. With no witness it is trivial."""

    rate: Fraction
    constant: Fraction
    bound_at_horizon: Fraction | None
    witness: LineWitness | None = field(default=None, metadata=OPTIONAL)
    horizon_witness: LineWitness | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class MeasuredMix:
    """Play with no learning, and the most that it loses a stage under any truth within the intervals."""

    x: tuple[Fraction, ...]
    rate: Fraction


@dataclass(frozen=True)
class MeasuredParameter:
    """What holds if the truth lies in this parameter's box.

    x, y: optimal at the box's lowest and highest payoffs. They confine the value.
    largest_loss: the most that one stage at any x*(θ) loses, which is the trivial rate.
    """

    name: str
    x: tuple[Fraction, ...]
    y: tuple[Fraction, ...]
    largest_loss: Fraction | None
    mle: MeasuredLoss | None
    value_biased: MeasuredLoss | None


@dataclass(frozen=True)
class Measured:
    """Claims that hold for every game within the intervals, and so for the true games with this confidence.

    pool: the level of the test that chose the learner's model. No claim rests on it.
    C1, C2: True, or None if the data cannot exclude a failure.
    counts: by parameter, row and column; None where the law was given.
    """

    confidence: Fraction
    pool: Fraction
    C1: Literal[True] | None
    C2: Literal[True] | None
    mle: MeasuredLoss | None
    value_biased: MeasuredLoss | None
    fixed_mix: MeasuredMix | None
    parameters: tuple[MeasuredParameter, ...]
    exclusions: tuple[Exclusion, ...]
    counts: tuple[tuple[tuple[Count | None, ...], ...], ...]
