"""The verifier's own divergences between two laws, in the notation of docs/reference/certificate.md.

r is the log-likelihood ratio of the true law to the other, and each divergence is a mean under the true law.
Those of named laws are in `named_divergences.py`.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, cast

from flint import arb, fmpq

from certeq.checks.verifier import named_divergences as named
from certeq.checks.verifier.arithmetic import INFINITY, ONE, ZERO, Real, each, expm1, log, product, quotient, total
from certeq.model.laws import FiniteLaw, Law, NamedLaw


class Divergence(NamedTuple):
    """A measure of information.

    "Î": the mean of r, (2.8).
    "I": the mean of min(r, M0), (2.9). The level is M0.
    "h": the mean of 1 − e^(−s·r). The level is s.
    "g": the same as h, but s·r where r ≤ 0.
    "capped": the same as I, for a budget's cap.

    For named laws, I is Î, or where that is infinite M0 times the chance of an excluded outcome. Their g is h, and
    their "capped" is a lower bound. Each of these two is at most what it stands for, which is the safe side.
    """

    kind: Literal["Î", "I", "capped", "h", "g"]
    level: fmpq = ZERO

    def __hash__(self) -> int:
        # Hashing an fmpq is slow.
        return hash(self.level.p)


KULLBACK_LEIBLER = Divergence("Î")


def between(divergence: Divergence, true: Law, other: Law) -> Real:
    """The divergence from the true law to another. It is rational if it needs no logarithm."""
    if isinstance(true, FiniteLaw) and isinstance(other, FiniteLaw):
        return _between_finite(divergence, true, other)
    return _between_named(divergence, cast(NamedLaw, true), cast(NamedLaw, other))


def _between_named(divergence: Divergence, true: NamedLaw, other: NamedLaw) -> Real:
    if true == other:
        return ZERO
    if divergence.kind in ("h", "g"):
        return named.hellinger(true, other, divergence.level)
    if divergence.kind == "capped":
        return named.capped(true, other, divergence.level)
    if divergence.kind == "I" and true.is_excluded_by(other):
        return product(divergence.level, named.hellinger(true, other, ZERO))
    return named.kullback_leibler(true, other)


def largest_log_ratio(tops: list[Law], bottoms: list[Law]) -> Real:
    """A bound on 0 and on every finite log-likelihood ratio of one of the tops to one of the bottoms."""
    largest = _extreme_chances(tops, max)
    smallest = _extreme_chances(bottoms, min)
    if largest is None or smallest is None:
        return ZERO if len({*tops, *bottoms}) == 1 else INFINITY
    ratios = [quotient(largest[outcome], smallest[outcome]) for outcome in largest.keys() & smallest.keys()]
    return log(max([ONE, *ratios]))


def log_ratios(true: Law, other: Law) -> list[Real]:
    """r for each outcome of the true law; or, for named laws, numbers of which each r is a sum with weights ≥ 0.

    Those are the coefficients of r, and that of x negated if x may be negative. The weights are the same for any other.
    """
    if not isinstance(true, FiniteLaw) or not isinstance(other, FiniteLaw):
        coefficients = named.log_ratio(cast(NamedLaw, true), cast(NamedLaw, other))
        return coefficients if cast(NamedLaw, true).integers else [*coefficients, -coefficients[1]]
    theirs = dict(each(list(other)))
    return [_of_outcome(KULLBACK_LEIBLER, chance, theirs.get(outcome, ZERO)) for outcome, chance in true]


def _extreme_chances(laws: list[Law], pick: Callable[[fmpq, fmpq], fmpq]) -> dict[int, fmpq] | None:
    """Each outcome's largest or smallest positive chance. None if the outcomes cannot be listed."""
    extremes: dict[int, fmpq] = {}
    for law in laws:
        if not isinstance(law, FiniteLaw):
            return None
        for outcome, chance in each(list(law)):
            extremes[outcome] = pick(chance, extremes.get(outcome, chance))
    return extremes


def _between_finite(divergence: Divergence, true: FiniteLaw, other: FiniteLaw) -> Real:
    theirs = dict(each(list(other)))
    terms = []
    for outcome, chance in true:
        term = _of_outcome(divergence, chance, theirs.get(outcome, ZERO))
        if term is INFINITY:
            return INFINITY
        terms.append(product(chance, term))
    return total(terms)


def _of_outcome(divergence: Divergence, chance: fmpq, theirs: fmpq) -> Real:
    """What one outcome adds to the mean, from its chance under the true law and under the other."""
    kind = "I" if divergence.kind == "capped" else divergence.kind
    level = divergence.level
    if theirs == 0:
        at_infinity: dict[str, Real] = {"Î": INFINITY, "I": level, "h": ONE, "g": ONE}
        return at_infinity[kind]
    if theirs == chance or (kind in ("h", "g") and level == 0):
        return ZERO
    r = log(quotient(chance, theirs))
    if kind == "Î":
        return r
    if kind == "I":
        return level if r > level else r.min(arb(level))
    if kind == "g" and chance < theirs:
        return product(r, level)
    return -expm1(product(r, -level))
