"""A certificate's factors, and the estimates that a budget covers (docs/theory/budgets.md).

The factors only say where to look. That an estimate's twin is in the family is looked up, and never assumed.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier import divergences
from certeq.checks.verifier.arithmetic import Real, accurately, each, greatest, is_finite, quotient, spend
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.fields import integer, pairs, require
from certeq.checks.verifier.game import Cell, CheckedGame, Parameters
from certeq.model.normal_form import listed
from certeq.model.numeric import Indices, Mask

MISSING = 2**40
"""Stands for the gap in rank to a game that is not in the family."""
_MOST_FACTORS = 1000


class Evidence:
    """What one outcome tells against a wrong level, in each cell where that is positive."""

    def __init__(self, by_cell: dict[Cell, Real]) -> None:
        self.by_cell = by_cell


class _Moves(NamedTuple):
    """For each parameter, if its level of one factor becomes θ0's: the change in its code, and its fall in rank."""

    changes: Indices
    gaps: Parameters


class _Shortness(NamedTuple):
    """The number of a factor's short levels. The `changes` of its `_Moves`, where the level is short and where not."""

    levels: int
    if_short: Indices
    if_not: Indices


class Factors:
    """Disjoint sets of cells, outside which all the parameters have the same laws.

    levels: by factor and parameter, a number for the parameter's laws on those cells.
    law_ids: for each factor, the laws of each level.
    """

    def __init__(self, game: CheckedGame, given: object) -> None:
        self.game = game
        self.cells = [self._read_cells(cells) for cells in listed(given)]
        require(0 < len(self.cells) <= _MOST_FACTORS, f"there must be from 1 to {_MOST_FACTORS} factors.")
        self.most_cells = max(map(len, self.cells))
        every = [cell for cells in self.cells for cell in cells]
        require(len(set(every)) == len(every), "a cell is listed twice.")
        law_ids = game.family.law_ids
        varying = np.argwhere((law_ids != law_ids[0]).any(axis=0)).tolist()
        require(set(map(tuple, varying)) <= set(every), "the parameters differ in a cell that is in no factor.")

        spend(law_ids.size + game.count * len(self.cells))
        found = [np.unique(law_ids[:, *np.transpose(cells)], axis=0, return_inverse=True) for cells in self.cells]
        self.law_ids = [laws.tolist() for laws, _ in found]
        self.levels: Indices = np.array([levels.ravel() for _, levels in found])

        # A parameter's code has its levels for digits.
        counts = list(map(len, self.law_ids))
        strides = [math.prod(counts[:factor]) for factor in range(len(counts))]
        self._strides: Indices = np.array(strides, np.intp if math.prod(counts) < 2**62 else object)
        self.codes: Indices = (self.levels * self._strides[:, None]).sum(axis=0)
        self._sorted_codes, members = np.unique(self.codes, return_index=True)
        self._sorted_ranks: Indices = game.ranks[members]
        self._is_product = len(members) == math.prod(counts)

        arrays = 2 + 2**20 // game.count
        self.at_or_beyond = lru_cache(maxsize=4 * arrays)(self._at_or_beyond)
        self.moves = lru_cache(maxsize=arrays // 2)(self._moves)
        self.shortness = lru_cache(maxsize=arrays // 2)(self._shortness)
        self.evidence = lru_cache(maxsize=2 + 2**17 // (8 + self.most_cells))(self._evidence)
        ratios = max(counts) * (1 + len(game.family.outcomes))
        self._log_ratios = lru_cache(maxsize=2 + 2**16 // ratios)(self._log_ratios_of_levels)

    def _read_cells(self, given: object) -> list[Cell]:
        cells = pairs(given, "a cell is a row and a column.")
        require(cells, "a factor has no cells.")
        return [(integer(row, 0, self.game.height - 1), self.game.column(column)) for row, column in each(cells)]

    def ranks(self, codes: Indices) -> Indices:
        """The rank of the value of the parameter with each code, or −MISSING if there is none."""
        self.pay_for_codes(1)
        if self._is_product:
            return self._sorted_ranks.take(codes)
        places = np.searchsorted(self._sorted_codes, codes) % len(self._sorted_codes)
        return np.where(self._sorted_codes[places] == codes, self._sorted_ranks[places], -MISSING)

    def pay_for_codes(self, arrays: int) -> None:
        """Pay for so many arrays of a code for each parameter."""
        spend(arrays * (3 + self.game.count * (len(self.cells) if self.codes.dtype == object else 1 / 50)))

    def _moves(self, factor: int, true_level: int) -> _Moves:
        self.pay_for_codes(2)
        changes = (true_level - self.levels[factor]).astype(self.codes.dtype) * self._strides[factor]
        return _Moves(changes, self.game.ranks - self.ranks(self.codes + changes))

    def _shortness(self, factor: int, true_level: int, relevant: tuple[int, ...]) -> _Shortness:
        """relevant: the places, among the factor's cells, of those in a relevant row of θ0."""
        self.pay_for_codes(2)
        means: Sequence[fmpq] = self.game.family.means
        own = self.law_ids[factor][true_level]
        shorts = [any(means[laws[k]] < means[own[k]] for k in each(relevant)) for laws in each(self.law_ids[factor])]
        changes = self.moves(factor, true_level).changes
        if_short = changes * np.array(shorts)[self.levels[factor]]
        return _Shortness(sum(shorts), if_short, changes - if_short)

    def _evidence(self, factor: int, true_level: int, level: int, divergence: Divergence) -> Evidence:
        by_cell = {}
        by_level = self.law_ids[factor]
        for cell, own, theirs in zip(each(self.cells[factor]), by_level[true_level], by_level[level], strict=True):
            if own == theirs:
                continue
            amount = accurately(partial(self.game.between, divergence, own, theirs))
            if amount > 0:
                by_cell[cell] = amount
        return Evidence(by_cell)

    def _at_or_beyond(self, factor: int, true_level: int, level: int) -> Mask:
        """For each parameter, whether its level is this one or lies beyond it."""
        spend(self.game.count / 100)
        ratios = self._log_ratios(factor, true_level)
        by_level = np.array([_lies_beyond(far, ratios[level]) for far in ratios])
        by_level[level] = True
        reached: Mask = by_level[self.levels[factor]]
        return reached

    def _log_ratios_of_levels(self, factor: int, true_level: int) -> list[list[Real]]:
        """For each level, r for every outcome that θ0 allows in the factor's cells. Cells that are alike count once."""
        laws = self.game.family.laws
        cells = set(zip(*each(self.law_ids[factor]), strict=True))
        return [
            [r for ids in cells for r in divergences.log_ratios(laws[ids[true_level]], laws[ids[level]])]
            for level in range(len(self.law_ids[factor]))
        ]


def _lies_beyond(far: Sequence[Real], near: Sequence[Real]) -> bool:
    """Whether some α in (0, 1) has near ≤ α·far for every outcome."""
    from_below = []
    from_above: list[Real] = []
    for r, far_r in zip(each(near), far, strict=True):
        if not is_finite(far_r):
            continue
        if not is_finite(r):
            return False
        if far_r > 0:
            from_below.append(quotient(r, far_r))
        elif far_r < 0:
            from_above.append(quotient(r, far_r))
        elif not (far_r == 0 and r <= 0):
            return False
    least = greatest(from_below)
    return bool(least < 1) and all(most > 0 and least <= most for most in from_above)


class Twins:
    """The parameters that an estimate is compared with, under one true parameter θ0.

    Each is the estimate with θ0's laws on the budget's factors, and on some others: for "twin" none, for "raised"
    those whose level is *short*, with a lower mean than θ0's in a cell of a relevant row of θ0, and for "true" all.
    """

    def __init__(self, factors: Factors, true: int) -> None:
        spend(len(factors.cells))
        self.factors = factors
        self._game = factors.game
        self._true = true
        self.true_levels: list[int] = factors.levels[:, true].tolist()
        self._gaps: dict[tuple[int, str], Parameters] = {}

    def gaps(self, factor: int, against: str) -> Parameters:
        """By how many ranks each parameter is above its twin on this factor; or above the other, if that is less."""
        if (factor, against) not in self._gaps:
            self._gaps[factor, against] = self._least_gaps(factor, against)
        return self._gaps[factor, against]

    def _least_gaps(self, factor: int, against: str) -> Parameters:
        factors = self.factors
        ranks = self._game.ranks
        above_twin = factors.moves(factor, self.true_levels[factor]).gaps
        if against == "twin":
            return above_twin
        other = ranks[self._true] if against == "true" else factors.ranks(self._raised + self._shortness[factor].if_not)
        gaps: Parameters = np.minimum(above_twin, ranks - other)
        return gaps

    def gaps_of_pair(self, one: int, other: int) -> Parameters:
        """By how many ranks each parameter is above its twin on both these factors."""
        factors = self.factors
        first, second = (factors.moves(factor, self.true_levels[factor]).changes for factor in (one, other))
        gaps: Parameters = self._game.ranks - factors.ranks(factors.codes + first + second)
        return gaps

    def patterns(self, factor: int, against: str) -> int:
        """A bound on the number of ways in which the comparison changes the other factors, no change included."""
        if against == "twin":
            return 1
        counts = self._short_counts if against == "raised" else list(map(len, self.factors.law_ids))
        return min(math.prod(each(counts)) // counts[factor], self._game.count)

    @cached_property
    def lower_count(self) -> int:
        """How many likelihood ratios can put a value-biased estimate in Lo."""
        rank = self._game.ranks[self._true]
        lower = self._game.ranks < rank
        left_below = self.factors.ranks(self._raised[lower]) < rank
        return min(int(lower.sum()), math.prod(self._short_counts) - 1 + int(left_below.sum()))

    @cached_property
    def _shortness(self) -> list[_Shortness]:
        factors = self.factors
        is_relevant = self._game.relevant[self._true].tolist()
        return [
            factors.shortness(factor, level, tuple([k for k, (row, _) in enumerate(each(cells)) if is_relevant[row]]))
            for factor, (level, cells) in enumerate(zip(self.true_levels, factors.cells, strict=True))
        ]

    @cached_property
    def _short_counts(self) -> list[int]:
        return [1 + shortness.levels for shortness in self._shortness]

    @cached_property
    def _raised(self) -> Indices:
        """The code of each parameter once all its short levels are replaced by θ0's."""
        self.factors.pay_for_codes(len(self._shortness))
        return sum((shortness.if_short for shortness in self._shortness), self.factors.codes)
