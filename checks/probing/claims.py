"""What a certificate says of the probing strategy (docs/theory/probing.md)."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from certeq.model.results import OPTIONAL

if TYPE_CHECKING:
    from certeq.checks.floors.any_learner import Cover


@dataclass(frozen=True)
class ProbingLoss:
    """The worst-case loss of the probing strategy. log_coefficient: an upper limit per log n, if one was proven."""

    growth: Literal["bounded", "logarithmic", "at-most-logarithmic", "open"]
    log_coefficient: Fraction | None
    bound_at_horizon: Fraction | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Leader:
    """The constants of one parameter as the leader. At level m it pays the larger of price and early/(1 + m)².

    cover: shows that the price is enough, unless C3 does. x: a probe that gains δ at the horizon, whatever the weights.
    """

    s: Fraction
    price: Fraction
    early: Fraction
    cover: "Cover | None" = field(default=None, metadata=OPTIONAL)
    x: tuple[Fraction, ...] | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class ProbingConstants:
    """The strategy that the claims are about. patience: the count at which a level first rises."""

    slack: Fraction
    patience: int
    leaders: tuple[Leader, ...]
