"""Which factors carry budgets, and which of their levels have one (docs/theory/budgets.md)."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, cast

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.bounds.named_levels import NamedOrder
from certeq.checks.conditions.information import Information
from certeq.model.factors import Cell, Factor, Factoring, alike_cells, loose_factors
from certeq.model.laws import Divergence, FiniteLaw, NamedLaw
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.rationals import magnitude, round_up, to_fmpq

_FEWEST_PARAMETERS = 4
_FEW_LEVELS = 16
"""In a factor with up to so many levels, each has a budget. In a larger one, a level may use that of a nearer one."""
_NEARER = 2
"""It does so if that tells from the truth at least 1/_NEARER as quickly."""
_MOST_LEVELS = 64
_MOST_BUDGETS = 128
_MOST_COMPARISONS = 15_000_000
"""The verifier tests each level against each budget under each true level, and must stay within its default effort."""
_LEAST_RATIO = 1e-5
"""A log-likelihood ratio below this has too few good digits in floats for two levels to be compared."""
_MARGIN = 1e-6
_RATIOS_AT_ONCE = 20_000
_WIDEST_SCALE = 100
"""Prices are floats, so the range of the rewards must be within this many powers of ten of 1."""


class LevelBudget(NamedTuple):
    """The evidence against one wrong level of a factor.

    position: that of the factor. example: the first parameter that has the level.
    cap: the m at which log-ratios are cut off; or 0, if only outcomes that exclude the level count.
    """

    position: int
    level: int
    example: int
    cap: Fraction


class FactorBudgets(NamedTuple):
    """The budgets of one factor under one true level. The arrays run over them first.

    covers: by level, whether it is the budget's own or lies beyond it.
    rates: by column and row, the evidence from one outcome.
    twins: by θ in `Information.order`, its twin on the factor, or -1 if it has none.
    """

    budgets: list[LevelBudget]
    caps: Floats
    covers: Mask
    rates: Floats
    twins: NDArray[np.int32]


class Levels:
    """The factors of a family, with the budgets of their levels under each true level.

    budget_count: about how many there are under one true parameter.
    by_place: the levels, by factor and θ in `Information.order`.
    """

    def __init__(self, information: Information, factoring: Factoring, budget_count: int) -> None:
        self._information = information
        self.factoring = factoring
        self.budget_count = budget_count
        self._mean_ranks = np.unique(np.array(information.solved.family.means, object), return_inverse=True)[1]
        self._known: dict[tuple[int, int], FactorBudgets] = {}
        self._shorts: dict[tuple[int, int, tuple[int, ...]], Mask] = {}
        self.by_place: Indices = np.ascontiguousarray(factoring.levels[information.order].T)

    def budgets(self, position: int, true: int) -> FactorBudgets:
        key = position, self.factoring.levels.item(true, position)
        if key not in self._known:
            budgets, covers, rates = zip(*self._budgets(position, true), strict=True)
            caps = np.array([float(budget.cap) for budget in budgets])
            twins = self.factoring.twins(true, [position])[self._information.order].astype(np.int32)
            self._known[key] = FactorBudgets(list(budgets), caps, np.array(covers), np.array(rates), twins)
        return self._known[key]

    def shorts(self, position: int, true: int) -> Mask:
        """By level, whether it has a lower mean than the true one in some cell of a relevant row of θ0."""
        factor = self.factoring.factors[position]
        rows = self._information.solved.relevant_rows[true]
        key = position, factor.levels.item(true), rows
        if key not in self._shorts:
            ranks = self._mean_ranks[factor.law_ids[:, [row in rows for row, _ in factor.cells]]]
            self._shorts[key] = np.asarray((ranks < ranks[factor.levels[true]]).any(axis=1))
        return self._shorts[key]

    def _budgets(self, position: int, true: int) -> Iterator[tuple[LevelBudget, Mask, Floats]]:
        factor = self.factoring.factors[position]
        order = _order_of(self._information, factor, true)
        for level, covers in _chosen_levels(factor, true, order):
            cap = round_up(to_fmpq(order.cap(level) * (1 + _MARGIN)), 3)
            budget = LevelBudget(position, level, factor.examples.item(level), cap)
            yield budget, covers, self._rates(factor, true, level, Divergence("capped", to_fmpq(cap)))
            if order.excludes[level]:
                rates = self._rates(factor, true, level, Divergence("g", fmpq(0)))
                yield budget._replace(cap=Fraction(0)), covers, rates

    def _rates(self, factor: Factor, true: int, level: int, divergence: Divergence) -> Floats:
        _, height, width = self._information.solved.family.shape
        rates = np.zeros((width, height))
        own = factor.law_ids[factor.levels[true]].tolist()
        for (row, column), law, rival in zip(factor.cells, own, factor.law_ids[level].tolist(), strict=True):
            if law != rival:
                rates[column, row] = max(0, float(self._information.between(divergence, law, rival).lower))
        return rates


@lru_cache(maxsize=1)
def levels_of(information: Information) -> Levels | None:
    """None if the parameters share too little for budgets to be fewer than the terms of B3."""
    family = information.solved.family
    count = len(family.names)
    if count < _FEWEST_PARAMETERS or abs(magnitude(information.scale)) > _WIDEST_SCALE:
        return None
    cells: list[tuple[Cell, ...]] = []
    needed = 0
    comparisons = 0
    has_order = False
    for factor in _smallest_factors(information):
        chosen = _sample(information, factor)
        if chosen is None:
            return None
        cells.append(factor.cells)
        needed += len(chosen)
        has_order |= any(covers.sum() > 1 for _, covers in chosen)
        comparisons += len(factor.law_ids) ** 2 * len(chosen) * _outcome_count(information, factor)
        if needed > _MOST_BUDGETS or comparisons > _MOST_COMPARISONS:
            return None
    if not has_order and (len(cells) < 2 or needed >= count - 1):
        return None
    return Levels(information, Factoring(family, sorted(cells)), needed)


def _outcome_count(information: Information, factor: Factor) -> int:
    """About how many log-ratios tell one level from another. Cells with the same laws count once."""
    laws = information.solved.family.laws
    firsts = {cell.tobytes(): laws[cell[0]] for cell in factor.law_ids.T}
    return sum(len(law) if isinstance(law, FiniteLaw) else 2 for law in firsts.values())


def _smallest_factors(information: Information) -> Iterator[Factor]:
    """The loose factors. One with many levels, as where unknowns share cells, is split into its alike cells."""
    family = information.solved.family
    for factor in loose_factors(family).factors:
        if len(factor.law_ids) <= _FEW_LEVELS:
            yield factor
            continue
        if _sample(information, factor, _FEW_LEVELS) is not None:
            yield factor
        else:
            yield from (Factor.of(family, cells) for cells in alike_cells(family, factor))


def _sample(information: Information, factor: Factor, most: int = _MOST_LEVELS) -> list[tuple[int, Mask]] | None:
    """The levels that have budgets when the first parameter is true, or None if so many do not cover the others."""
    chosen = list(islice(_chosen_levels(factor, 0, _order_of(information, factor, 0)), most + 1))
    covered = np.any([covers for _, covers in chosen], axis=0)
    return chosen if covered[1:].all() and len(chosen) <= most else None


class _FiniteOrder:
    """The levels of a factor with finite laws, as seen from the true one. `NamedOrder` has the same members."""

    def __init__(self, information: Information, factor: Factor, true: int) -> None:
        self._ratios = _log_ratios(information, factor, true)
        self.distances: Floats = np.square(np.nan_to_num(self._ratios, posinf=1e3)).sum(axis=1)
        self.excludes: Mask = np.asarray(~np.isfinite(self._ratios).all(axis=1))
        self._beyond: dict[int, Mask] = {}

    def beyond(self, level: int) -> Mask:
        if level not in self._beyond:
            # The levels are asked about nearest first, so the next ones are worked out along with this.
            nearest = np.argsort(self.distances, kind="stable").tolist()
            levels = nearest[nearest.index(level) :][: 1 + _RATIOS_AT_ONCE // self._ratios.size]
            self._beyond.update(zip(levels, _beyond(self._ratios[levels], self._ratios), strict=True))
        return self._beyond[level]

    def cap(self, level: int) -> float:
        """The largest finite r."""
        ratios = self._ratios[level]
        return max(float(ratios.max(where=np.isfinite(ratios), initial=int(self.excludes[level]))), _LEAST_RATIO)


def _order_of(information: Information, factor: Factor, true: int) -> _FiniteOrder | NamedOrder:
    laws = information.solved.family.laws
    is_named = any(isinstance(laws[law], NamedLaw) for law in factor.law_ids[0].tolist())
    return NamedOrder(information, factor, true) if is_named else _FiniteOrder(information, factor, true)


def _log_ratios(information: Information, factor: Factor, true: int) -> Floats:
    """r by level, and by cell and outcome of the true law. It is NaN where floats cannot give it accurately."""
    rows, columns = np.transpose(factor.cells)
    ratios = information.finite_ratios(true)[rows, columns][..., information.place[factor.examples]]
    own = factor.law_ids[factor.levels[true]]
    faint = (abs(ratios) < _LEAST_RATIO) & (own != factor.law_ids).T[:, None]
    laws = cast("tuple[FiniteLaw, ...]", information.solved.family.laws)
    ratios[faint & (ratios != 0)] = np.nan
    # A ratio of 0 in floats may be a true one.
    for cell, slot, level in np.argwhere(faint & (ratios == 0)).tolist():
        law = laws[own[cell]]
        place = law.places[slot if slot < len(law) else 0]
        if law.chance(place) != laws[factor.law_ids[level, cell]].chance(place):
            ratios[cell, slot, level] = np.nan
    return ratios.reshape(-1, len(factor.law_ids)).T


def _chosen_levels(factor: Factor, true: int, order: _FiniteOrder | NamedOrder) -> Iterator[tuple[int, Mask]]:
    """The wrong levels that have a budget, nearest first, each with the levels that it covers."""
    distances = order.distances
    waiting = np.arange(len(distances)) != factor.levels[true]
    nearest = (level for level in np.argsort(distances, kind="stable").tolist() if waiting[level])
    for level in islice(nearest, _MOST_LEVELS):
        covers = order.beyond(level)
        covers[level] = True
        yield level, covers
        if len(distances) > _FEW_LEVELS:
            waiting &= ~(covers & (distances <= _NEARER * distances[level]))


def _beyond(near: Floats, ratios: Floats) -> Mask:
    """By near level and level, whether some α in (0, 1) has near ≤ α·r for every outcome, with room to spare."""
    # Few levels of a large factor have even the right signs.
    beyond: Mask = (near > 0).astype(np.float32) @ ~(ratios > 0).T == 0
    firsts, seconds = beyond.nonzero()
    near = near.T.take(firsts, axis=1)
    ratios = ratios.T.take(seconds, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        quotients = near / ratios
    least = np.where((ratios > 0) & (ratios < np.inf), quotients, 0).max(axis=0, initial=0)
    most = np.where(ratios < 0, quotients, 1).min(axis=0, initial=1)
    unmatched = ((ratios == 0) & ~(near <= 0)) | np.isnan(ratios)
    beyond[firsts, seconds] = (least + _MARGIN < most) & ~unmatched.any(axis=0)
    return beyond
