"""The measures of information between two laws, and how Arb encloses one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from flint import arb, fmpq

from certeq.model.errors import LimitError
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end, upper_end

_MAX_PRECISION = 1 << 20


class Enclosure(NamedTuple):
    """Two rationals between which a number is proven to lie."""

    lower: fmpq
    upper: fmpq


@dataclass(frozen=True)
class Divergence:
    """A measure of information: the mean, under the true law, of a function of the log-likelihood ratio r.

    "I": min(r, level), the truncated divergence (2.9).
    "h": 1 − e^(−level·r), and "g": the same but level·r where r ≤ 0 (docs/theory/bounds.md).
    At level 0, h and g are the chance of an outcome that the other law excludes.
    "capped": the same as I for finite laws. For named laws, whose I is not truncated, a lower bound on min(r, level).
    """

    kind: Literal["I", "capped", "h", "g"]
    level: fmpq

    def __hash__(self) -> int:
        return hash((self.kind, int(self.level.p), int(self.level.q)))


def enclose_sum(rational: fmpq, terms: Callable[[], list[arb]]) -> Enclosure:
    """A rational plus some terms, to a relative 2^-60. The total must not be 0, unless there are no terms."""
    precision = 96
    while precision <= _MAX_PRECISION:
        with working_precision(precision):
            ball = sum(terms(), arb(0))
            if (ball + rational).rel_accuracy_bits() >= 62 or ball.is_zero():
                return Enclosure(rational + lower_end(ball), rational + upper_end(ball))
        precision *= 3
    raise LimitError("two laws are too close to tell their divergence from 0. Round the probabilities.")


def log_exceeds(ratio: fmpq, level: fmpq) -> bool:
    """Whether log(ratio) > level, for a positive level. The two are never equal, as e^level is irrational."""
    return ratio > 1 + level and enclose_sum(-level, lambda: [arb(ratio).log()]).lower > 0
