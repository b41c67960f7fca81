"""How far one parameter's log-likelihood can get ahead of another's, when each outcome is known only to an interval."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from flint import arb, fmpq

from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.model.laws.divergences import enclose_sum
from certeq.model.laws.named import Coefficient
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.precision import float_log

_ERROR = 1e-11
"""Each lead is raised by this share of its terms' sizes, which covers their roundings and those of a long sum."""
_FARTHEST = 50
"""Outcomes more standard deviations than this from the true mean count as impossible, as in the verifier."""
_FAINT = 1e-100
"""The verifier cannot tell the sign of a smaller slope."""
_UNBOUNDED = 1e250
_EXCLUDED = -1e280
"""These stand for ±∞. A parameter that an outcome excludes stays behind, whatever else is seen."""


class Seen(NamedTuple):
    """The outcomes of a cell from low to high, where None is no end. In a finite cell both are one outcome's place."""

    row: int
    column: int
    low: fmpq | None
    high: fmpq | None

    def __hash__(self) -> int:
        # Hashing an fmpq is slow.
        return hash((self.row, self.column, *(end is not None and end.p for end in (self.low, self.high))))


class Leads:
    """Upper bounds on log λ(θ) − log λ(leader), by θ. A bound is exactly 0 where the laws seen are the same."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self.cell = cache(self._cell)
        self._differences = cache(self._coefficients_less)
        self._known: dict[tuple[Seen, int], Floats] = {}

    def after(self, history: Iterable[Seen], leader: int) -> Floats:
        leads = np.zeros(len(self._family.names))
        for seen, times in Counter(history).items():
            laws, ids = self.cell(seen.row, seen.column)
            key = (seen, ids.item(leader))
            if key not in self._known:
                is_finite = isinstance(self._family.laws[laws[0]], FiniteLaw)
                self._known[key] = self._finite(*key) if is_finite else self._named(*key)
            leads += times * self._known[key][ids]
        return leads

    def chance(self, true: int, seen: Seen) -> fmpq:
        """A lower bound on the probability of the outcomes, under the true parameter."""
        law = self._family.cell_law(true, seen.row, seen.column)
        if isinstance(law, FiniteLaw):
            return law.chance(_place(seen))
        named = cast(NamedLaw, law)
        if named.is_certain:
            return fmpq(seen.low is None or seen.low <= 0)
        gaps = [fmpq(0) if seen.low is None else seen.low - named.mean]
        gaps.append(fmpq(0) if seen.high is None else named.mean - seen.high)
        if max(fmpq(0), *gaps) ** 2 > _FARTHEST**2 * (named.variance + named.integers):
            return fmpq(0)

        def ends() -> list[arb]:
            below = arb(0) if seen.low is None else named.at_most(seen.low - named.integers)
            return [arb(1) if seen.high is None else named.at_most(seen.high), -below]

        return enclose_sum(fmpq(0), ends).lower

    def _cell(self, row: int, column: int) -> tuple[list[int], Indices]:
        """The ids of the cell's distinct laws, and each parameter's place among them."""
        laws, ids = np.unique(self._family.law_ids[:, row, column], return_inverse=True)
        return laws.tolist(), ids

    def _finite(self, seen: Seen, own: int) -> Floats:
        laws, _ = self.cell(seen.row, seen.column)
        chances = [cast(FiniteLaw, self._family.laws[law]).chance(_place(seen)) for law in laws]
        if not chances[own]:
            return np.array([_UNBOUNDED if chance else _EXCLUDED for chance in chances])
        leads = np.array([_log(chance / chances[own]) if chance else _EXCLUDED for chance in chances])
        raised: Floats = leads + _ERROR * abs(leads)
        return raised

    def _named(self, seen: Seen, own: int) -> Floats:
        centre, certain, (constant, linear, square, size) = self._differences(seen.row, seen.column, own)
        low = -math.inf if seen.low is None else float(seen.low - centre)
        high = math.inf if seen.high is None else float(seen.high - centre)

        def at(x: Floats | float) -> Floats:
            raised: Floats = (
                constant + (linear + square * x) * x + _ERROR * (size + abs(linear * x) + abs(square) * x * x)
            )
            return raised

        with np.errstate(all="ignore"):
            peak = np.where(square < 0, -linear / (2 * square), 0).clip(low, high)
            leads = np.max([at(peak), *(at(end) for end in (low, high) if math.isfinite(end))], axis=0)
        for end, sign in ((low, -1), (high, 1)):
            if math.isinf(end):
                leads[(square > 0) | ((square == 0) & (sign * linear > -_FAINT) & (linear != 0))] = _UNBOUNDED
        if certain[own] and high > 0:
            leads[~certain] = _UNBOUNDED
        if certain.any():
            leads[certain] = _EXCLUDED if low > 0 else (constant + _ERROR * size)[certain]
        return np.asarray(np.nan_to_num(leads, nan=_UNBOUNDED).clip(_EXCLUDED, _UNBOUNDED))

    def _coefficients_less(self, row: int, column: int, own: int) -> tuple[fmpq, Mask, Floats]:
        """The centre; which laws are certain; and their coefficients less this one's, with the size of the first."""
        laws = [cast(NamedLaw, self._family.laws[law]) for law in self.cell(row, column)[0]]
        centre = laws[0].centre(laws)
        subtracted = laws[own].shifted(-centre).coefficients
        table = np.zeros((4, len(laws)))
        for place, law in enumerate(laws):
            parts = list(map(_less, law.shifted(-centre).coefficients, subtracted))
            table[: len(parts), place] = [plain + logarithm for plain, logarithm in parts]
            table[3, place] = sum(map(abs, parts[0]))
        return centre, np.array([law.is_certain for law in laws]), table


def _place(seen: Seen) -> int:
    return int(cast(fmpq, seen.low).p)


def _less(first: Coefficient, second: Coefficient) -> tuple[float, float]:
    """The two parts of the difference. That of a certain law's logarithm is left to the caller."""
    logarithm = _log(first.argument / second.argument) if first.argument and second.argument else 0.0
    return _with_sign(first.plain - second.plain), logarithm


def _with_sign(number: fmpq) -> float:
    """A float that is 0 only if the number is, since a sign decides what happens far out."""
    return float(number) or (1e-300 if number > 0 else -1e-300 if number else 0.0)


def _log(ratio: fmpq) -> float:
    return math.log1p(_with_sign(ratio - 1)) if 1 < 2 * ratio < 4 else float_log(ratio)
