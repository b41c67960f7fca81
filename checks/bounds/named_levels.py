"""The order of a factor's levels, and their caps, where it has named laws (docs/theory/named-laws.md)."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from flint import fmpq

from certeq.checks.conditions.information import Information
from certeq.model.factors import Factor
from certeq.model.laws import NamedLaw
from certeq.model.numeric import Floats, Mask

_MOST_CELLS = 16
"""Levels are put in order only if the factor has no more cells than this that differ in their laws."""
_APART = 1 + fmpq(1, 10**9)
_LARGEST_BESIDE_A_LOGARITHM = 10**6
"""The verifier compares logarithms at one precision, so levels are put in order only within these limits."""

_Position = tuple[str, fmpq]
"""A ray from the true level's natural parameters, and a number that rises along it."""


class NamedOrder:
    """The levels of a factor as seen from the true one.

    distances: by level, the sum of Î over the cells. excludes: whether the level excludes some outcome.
    """

    def __init__(self, information: Information, factor: Factor, true: int) -> None:
        rows, columns = np.transpose(factor.cells)
        places = information.place[factor.examples]
        ratios = information.finite_ratios(true)
        self._plain: Floats = information.cells(information.truncated(None), true, ratios)[rows, columns][:, places]
        self.excludes: Mask = np.asarray(information.excluded(true, ratios)[rows, columns][:, places].any(axis=0))
        self.distances: Floats = self._plain.sum(axis=0)

        laws = information.solved.family.laws
        cells = np.unique(factor.law_ids, axis=1)
        self._positions: list[_Position | None] = [None] * len(cells)
        if cells.shape[1] <= _MOST_CELLS and all(isinstance(laws[law], NamedLaw) for law in cells[0]):
            by_level = [[cast(NamedLaw, laws[law]) for law in ids] for ids in cells.tolist()]
            self._positions = [_position(by_level[factor.levels[true]], own) for own in by_level]

    def beyond(self, level: int) -> Mask:
        """By level, whether its natural parameters lie further along the same ray."""
        near = self._positions[level]
        return np.array(
            [bool(near and far and far[0] == near[0] and far[1] > near[1] * _APART) for far in self._positions]
        )

    def cap(self, level: int) -> float:
        """About three standard deviations above the mean of r, so that little is cut off."""
        mean = max(float(self._plain[:, level].max()), 0)
        return 1.25 * mean + 3 * math.sqrt(2 * mean) + 0.05


def _are_comparable(true: NamedLaw, law: NamedLaw) -> bool:
    """Whether each coefficient of r is rational, or has a logarithm that is well clear of rounding."""
    for ours, theirs in zip(true.coefficients, law.coefficients, strict=True):
        ratio = max(ours.argument / theirs.argument, theirs.argument / ours.argument)
        if ratio != 1 and (ratio < _APART or abs(ours.plain - theirs.plain) > _LARGEST_BESIDE_A_LOGARITHM):
            return False
    return True


def _position(true: Sequence[NamedLaw], laws: Sequence[NamedLaw]) -> _Position | None:
    """None unless the differences of the natural parameters are all rational, or are a single logarithm."""
    if any(law.is_certain for law in (*true, *laws)) or not all(map(_are_comparable, true, laws)):
        return None
    pairs = [
        pair
        for a, b in zip(true, laws, strict=True)
        for pair in zip(a.coefficients[1:], b.coefficients[1:], strict=True)
    ]
    plain = [theirs.plain - ours.plain for ours, theirs in pairs]
    ratios = [theirs.argument / ours.argument for ours, theirs in pairs]
    changed = [ratio for ratio in ratios if ratio != 1]
    if any(plain) and not changed:
        length = max(map(abs, plain))
        return str([difference / length for difference in plain]), length
    if len(pairs) == len(changed) == 1 and not any(plain):
        return ("up", changed[0]) if changed[0] > 1 else ("down", 1 / changed[0])
    return None
