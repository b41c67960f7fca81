"""The divergences between two named laws, derived from the laws' definitions alone (docs/theory/named-laws.md).

The log-density at x is Σ c_k·x^k, plus a term that both laws share. So r is a polynomial, and Î = Σ (c_k − c'_k)·E x^k.
The integral of p^(1−s)·q^s is e^(c_0 + A(c_1, c_2)), with the two laws' coefficients blended, and A the log-partition.
"""

from typing import cast

from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import INFINITY, ZERO, Real, expm1, log, product, quotient, spend, total
from certeq.model.laws import NamedLaw
from certeq.model.laws.named import CHERNOFF_ORDERS, EXACT, Coefficient
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end

_NEGLIGIBLE = -200


def log_ratio(true: NamedLaw, other: NamedLaw) -> list[Real]:
    """The coefficients of r. One is ∞ if the other law is certain, and all but the first are 0 if the true one is."""
    pairs = list(zip(true.coefficients, other.coefficients, strict=True))
    if true.is_certain:
        return [_difference(*pairs[0]), *[ZERO] * (len(pairs) - 1)]
    return [_difference(*pair) for pair in pairs]


def _difference(ours: Coefficient, theirs: Coefficient) -> Real:
    if not theirs.argument:
        return INFINITY
    plain = total([ours.plain, -theirs.plain])
    return plain if ours.argument == theirs.argument else plain + log(quotient(ours.argument, theirs.argument))


def kullback_leibler(true: NamedLaw, other: NamedLaw) -> Real:
    """Î. It is rational if it needs no logarithm."""
    if true.is_excluded_by(other):
        return INFINITY
    moments = map(fmpq, true.moments(true.numbers))
    return total(product(*pair) for pair in zip(log_ratio(true, other), moments, strict=True))


def hellinger(true: NamedLaw, other: NamedLaw, s: fmpq) -> Real:
    """h_s. At s = 0 and s = 1 it is 0, unless just one of the laws is certain."""
    if (s == 0 and not true.is_excluded_by(other)) or (s == 1 and not other.is_excluded_by(true)):
        return ZERO
    return -expm1(_log_overlap(true, other, s))


def _log_overlap(true: NamedLaw, other: NamedLaw, s: fmpq) -> arb:
    """The logarithm of the integral of p^(1−s)·q^s. It is NaN if that diverges."""

    def blended(ours: Coefficient, theirs: Coefficient) -> arb:
        plain = total([product(1 - s, ours.plain), product(s, theirs.plain)])
        return plain + (1 - s) * log(ours.argument) + s * log(theirs.argument)

    pairs = list(zip(true.coefficients, other.coefficients, strict=True))
    if true.is_certain or other.is_certain:
        # The outcome 0 alone is left.
        return blended(*pairs[0])
    constant, *natural = (blended(*pair) for pair in pairs)
    spend(10)
    return cast(arb, constant + true.log_partition(natural, EXACT))


def capped(true: NamedLaw, other: NamedLaw, cap: fmpq) -> fmpq:
    """A lower bound on the mean of min(r, cap). For every a > 0, (r − cap)⁺ ≤ e^(a·(r − cap) − 1)/a."""
    with working_precision(512):
        if true.is_certain or other.is_certain:
            at_zero = arb(true.log_chance_of_zero).exp()
            r = arb(log_ratio(true, other)[0])
            return lower_end(at_zero * r.min(arb(cap)) + (1 - at_zero) * cap)
        least = INFINITY
        for a in CHERNOFF_ORDERS:
            logarithm = _log_overlap(true, other, -a) - a * cap - 1 - log(a)
            if not logarithm < least:
                break
            least = logarithm
        if not least < -_NEGLIGIBLE:
            return ZERO
        return lower_end(kullback_leibler(true, other) - least.max(arb(_NEGLIGIBLE)).exp())
