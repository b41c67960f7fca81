"""Enclosures of the divergences for a family with few distinct laws, such as a grid: a table of the exact ones.

The error. Each end in the table is that of the exact divergence between two laws, rounded outward, and moved on by a
relative 2u for each row and 32u more. A stage's information is a mean of them. No term is negative, and none
underflows, so the mean is off by a relative u for each row and 2u more.
"""

from functools import lru_cache
from itertools import product

import numpy as np

from certeq.checks.verifier.arithmetic import INFINITY, each, spend
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.float_filter.rounding import Range, above, below
from certeq.checks.verifier.game import CheckedGame
from certeq.model.numeric import ROUNDOFF, Floats, Indices

_MOST_LAWS = 128
_PAIRS_FOR_EACH_PARAMETER = 2
"""With more pairs of laws, the table would cost more than it spares."""


class LawPairs:
    """x: x*, by row and θ. pairs: the ids of any two laws that share a cell."""

    def __init__(self, game: CheckedGame, x: Floats, order: Indices, pairs: set[tuple[int, int]]) -> None:
        self._game = game
        self._x = x
        self._pairs = pairs
        # The table has a last column of zeros, for the rows that are not played.
        unplayed = len(game.family.laws)
        starts = np.arange(game.height * game.width).reshape(game.height, game.width, 1) * (unplayed + 1)
        law_ids = game.family.law_ids.transpose(1, 2, 0)
        self._in_order = np.ascontiguousarray(starts + law_ids.take(order, axis=2))
        self._played = np.ascontiguousarray(starts + np.where(x[:, None] > 0, law_ids, unplayed))
        self._table = lru_cache(maxsize=64)(self._table_of)

    def own(self, divergence: Divergence, true: int) -> Range:
        """The information about θ under x*(θ), by column and θ."""
        spend(20 + self._played.size / 200)
        ends = self._table(divergence).take(self._game.family.law_ids[true], axis=1)
        by_cell = ends.reshape(2, -1).take(self._played, axis=1)
        return Range(*np.einsum("ercp,rp->ecp", by_cell, self._x))

    def least_by_cell(self, divergence: Divergence, true: int, rows: list[int], start: int) -> Floats:
        """Lower bounds, by each of these rows, the column, and the parameters in `order` from `start` on."""
        places = self._in_order[rows, :, start:]
        spend(10 + places.size / 200)
        lower: Floats = self._table(divergence)[0].take(self._game.family.law_ids[true], axis=0).take(places)
        return lower

    def _table_of(self, divergence: Divergence) -> Floats:
        """The lower and the upper ends, by the true law and the other. None is below 0, nor is any I, by (2.10)."""
        count = len(self._game.family.laws)
        spend(count**2 / 200 + 3 * len(self._pairs))
        table = np.zeros((2, count, count + 1))
        for own, theirs in self._pairs:
            amount = self._game.between(divergence, own, theirs)
            table[:, own, theirs] = np.inf if amount is INFINITY else (max(below(amount), 0), above(amount))
        roundings = 2 * (self._game.height + 16) * ROUNDOFF
        table[0] *= 1 - roundings
        with np.errstate(over="ignore"):
            table[1] *= 1 + roundings
        return table


def few_law_pairs(game: CheckedGame, x: Floats, order: Indices) -> LawPairs | None:
    """The table, unless it would be too large, or a weight of x* is so small that a term might underflow."""
    if len(game.family.laws) > _MOST_LAWS or x[game.relevant.T].min() < 2.0**-400:
        return None
    spend(game.family.law_ids.size / 20)
    by_cell = {frozenset(laws.tolist()) for laws in game.family.law_ids.reshape(game.count, -1).T}
    pairs: set[tuple[int, int]] = set()
    for laws in by_cell:
        pairs.update(each([(own, theirs) for own, theirs in product(laws, laws) if own != theirs]))
        if len(pairs) > _PAIRS_FOR_EACH_PARAMETER * game.count:
            return None
    return LawPairs(game, x, order, pairs)
