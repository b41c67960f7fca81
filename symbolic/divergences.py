"""Rigorous enclosures of the divergences between two laws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from flint import arb, fmpq

from certeq.model.errors import LimitError
from certeq.model.family import Law
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end, upper_end

_MAX_PRECISION = 1 << 20
_ZERO = fmpq(0)


class Enclosure(NamedTuple):
    lower: fmpq
    upper: fmpq


@dataclass(frozen=True)
class Gauge:
    """A measure of information: the mean, under the true law, of a function of the log-likelihood ratio r.

    "I": min(r, level), the truncated divergence (2.9).
    "h": 1 − e^(−level·r), and "g": the same but level·r where r ≤ 0 (docs/theory/bounds.md).
    At level 0, h and g are the chance of an outcome that the other law excludes.
    """

    kind: Literal["I", "h", "g"]
    level: fmpq

    def __hash__(self) -> int:
        return hash((self.kind, int(self.level.p), int(self.level.q)))


def excludes(true: Law, other: Law) -> bool:
    """Whether the true law allows an outcome that the other does not, which makes Î infinite."""
    return not dict(true).keys() <= dict(other).keys()


def enclose(gauge: Gauge, true: Law, other: Law) -> Enclosure:
    """The divergence, to a relative 2^-60; exactly, where it needs no logarithm or power."""
    chances = dict(other)
    excluded = sum((chance for outcome, chance in true if outcome not in chances), _ZERO)
    pairs = [(chance, chance / chances[outcome]) for outcome, chance in true if chances.get(outcome, chance) != chance]
    level = gauge.level
    if gauge.kind == "I":
        cut = [chance for chance, ratio in pairs if log_exceeds(ratio, level)]
        kept = [(chance, ratio) for chance, ratio in pairs if not log_exceeds(ratio, level)] if cut else pairs
        return _refined(sum(cut, excluded) * level, lambda: [arb(ratio).log() * chance for chance, ratio in kept])

    def term(chance: fmpq, ratio: fmpq) -> arb:
        scaled = arb(ratio).log() * level
        return (scaled if gauge.kind == "g" and ratio < 1 else -(-scaled).expm1()) * chance

    return _refined(excluded, lambda: [term(*pair) for pair in pairs] if level else [])


def log_exceeds(ratio: fmpq, level: fmpq) -> bool:
    """Whether log(ratio) > level, for a positive level. The two are never equal, as e^level is irrational."""
    return ratio > 1 + level and _refined(-level, lambda: [arb(ratio).log()]).lower > 0


def _refined(rational: fmpq, terms: Callable[[], list[arb]]) -> Enclosure:
    """A rational plus some terms, whose total is not 0 unless there are none, with the precision raised as needed."""
    precision = 96
    while precision <= _MAX_PRECISION:
        with working_precision(precision):
            ball = sum(terms(), arb(0))
            if (ball + rational).rel_accuracy_bits() >= 62 or ball.is_zero():
                return Enclosure(rational + lower_end(ball), rational + upper_end(ball))
        precision *= 3
    raise LimitError("two laws are too close to tell their divergence from 0. Round the probabilities.")
