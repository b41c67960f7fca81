"""The float filter's enclosures in the cells that have named laws, by the formulas of `named_divergences.py`.

The error. Let c_k and m_k be the coefficients and the moments of the two laws, each within 2u. The law
between them that blends their coefficients has moments no larger than twice theirs together. So a change in c_k moves
Î, or the logarithm of the overlap, by at most that much times it, and both are off by under 32u·Σ (|c_k| + |c'_k|)·
(|m_k| + |m'_k|), plus 32u times the log-partition. Twice that is allowed.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np
from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import each, log, spend
from certeq.checks.verifier.divergences import Divergence
from certeq.model.family import Family
from certeq.model.laws import NamedLaw
from certeq.model.laws.named import Functions
from certeq.model.numeric import ROUNDOFF, Floats, Indices

_ERROR = 64 * ROUNDOFF
_FLOATS = Functions(np.log, np.exp)


class NamedTable:
    """The laws of one kind in floats, by power of x and law id. A certain law has 0 for its infinite coefficient."""

    def __init__(self, family: Family, kind: type[NamedLaw]) -> None:
        self.kind = kind
        self.has_kind = np.array([isinstance(law, kind) for law in family.laws])
        laws = [cast(NamedLaw, family.laws[law]) for law in np.flatnonzero(self.has_kind).tolist()]
        centre = kind.centre(laws)
        lines = np.array([_in_floats(law.shifted(-centre)) for law in each(laws)])
        table = np.zeros((len(family.laws), *lines.shape[1:]))
        table[self.has_kind] = lines
        coefficients, self.moments = table.transpose(1, 2, 0).copy()
        self.certain = np.isinf(coefficients).any(axis=0)
        self.coefficients = np.where(np.isinf(coefficients), 0, coefficients)


def _in_floats(law: NamedLaw) -> list[list[float]]:
    spend(20)
    coefficients = [
        -np.inf if not argument else float(arb(plain) if argument == 1 else plain + log(argument))
        for plain, argument in law.coefficients
    ]
    return [coefficients, [float(arb(fmpq(moment))) for moment in law.moments(law.numbers)]]


class NamedTerms:
    """Pairs of laws of one kind, the true one and another, each of which adds to one group's sum with a weight."""

    def __init__(self, table: NamedTable, own: Indices, theirs: Indices, groups: Indices, weights: Floats) -> None:
        spend(30 + len(own) / 50)
        kept = np.flatnonzero(table.has_kind.take(own) & (own != theirs))
        own = own.take(kept)
        theirs = theirs.take(kept)
        self._kind = table.kind
        self._groups = groups.take(kept)
        self._weights = weights.take(kept)
        self._ours = table.coefficients.take(own, axis=1)
        self._theirs = table.coefficients.take(theirs, axis=1)
        self._moments = table.moments.take(own, axis=1)
        moments = abs(self._moments) + abs(table.moments.take(theirs, axis=1))
        self._error = _ERROR * ((abs(self._ours) + abs(self._theirs)) * moments).sum(axis=0) + 2.0**-100
        self._excluded = table.certain.take(theirs)
        self._only_zero = self._excluded | table.certain.take(own)

    def sums(self, divergence: Divergence, size: int, roundings: float) -> Iterator[Floats]:
        """The lower ends of the groups' sums, and then the upper ends."""
        spend(30 + len(self._groups) / 50)
        for side, ends in zip((-1, 1), self._ends(divergence), strict=True):
            terms = np.maximum(ends, 0) * np.maximum(self._weights, 2.0**-400 * side)
            yield np.asarray(np.bincount(self._groups, terms, size) * (1 + side * 2 * roundings), float)

    def _ends(self, divergence: Divergence) -> list[Floats]:
        if divergence.kind in ("h", "g"):
            return self._hellinger(divergence.level)
        plain = ((self._ours - self._theirs) * self._moments).sum(axis=0)
        ends = [plain - self._error, plain + self._error]
        if not self._excluded.any():
            return ends
        level = float(arb(divergence.level))
        instead = [end + np.inf if divergence.kind == "Î" else level * end for end in self._hellinger(fmpq(0))]
        return [np.where(self._excluded, other, end) for other, end in zip(instead, ends, strict=True)]

    def _hellinger(self, s: fmpq) -> list[Floats]:
        constant, *natural = float(arb(1 - s)) * self._ours + float(arb(s)) * self._theirs
        partition = np.where(self._only_zero, 0, self._kind.log_partition(natural, _FLOATS))
        error = self._error + _ERROR * abs(partition)
        ends = [-np.expm1(np.minimum(constant + partition - side * error, 0)) for side in (-1, 1)]
        if 0 < s < 1:
            return ends
        positive = self._excluded if s == 0 else self._only_zero & ~self._excluded
        return [end * positive for end in ends]
