"""Conditions C1, C2 and C3, over any ordered field, so that numeric and symbolic games share one logic.

No verdict needs a logarithm: information is zero exactly where laws are equal (docs/theory/reading.md, A2).
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from operator import add
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.keeping import keeps_recent
from certeq.symbolic.games.saddle import F, Saddle


class Hiding(NamedTuple):
    """Under x*(lower), the column gives the same laws whether `lower` or `higher`, of higher value, is true."""

    lower: int
    higher: int
    column: int


class Games(Generic[F]):
    """Solved games, and what follows from them whichever x* is chosen.

    law_ids: equal exactly where two cells have the same law. means: the mean payoff of each id.
    solve: solves any other matrix over the same field.
    """

    def __init__(
        self,
        law_ids: NDArray[np.int32],
        means: Sequence[F],
        saddles: Sequence[Saddle[F]],
        solve: Callable[[list[list[F]]], Saddle[F]],
    ) -> None:
        self.law_ids = law_ids
        self.means = means
        self.saddles = saddles
        self.solve = solve
        self.values = tuple(saddle.value for saddle in saddles)
        self.levels: list[F] = []
        self.ranks = np.empty(len(saddles), dtype=np.int64)
        for parameter in sorted(range(len(saddles)), key=self.values.__getitem__):
            if not self.levels or self.levels[-1] < self.values[parameter]:
                self.levels.append(self.values[parameter])
            self.ranks[parameter] = len(self.levels) - 1
        self._ids = np.ascontiguousarray(law_ids.transpose(1, 2, 0), np.min_scalar_type(law_ids.max()))
        self._relevant = np.zeros((law_ids.shape[1], 1, len(saddles)), dtype=bool)
        for parameter, saddle in enumerate(saddles):
            self._relevant[saddle.rows, 0, parameter] = True

    def hiding(self, played: int) -> NDArray[np.bool_]:
        """For each parameter and column, whether its laws equal those of `played` on all rows that x*(played) uses."""
        hidden = np.ones(self._ids.shape[1:], dtype=bool)
        for row in self.saddles[played].rows:
            hidden &= self._ids[row] == self._ids[row, :, played, None]
            if np.count_nonzero(hidden) == len(hidden):
                break  # Only `played` itself is left.
        return hidden.T

    def differing(self, true: int) -> NDArray[np.bool_]:
        """By row, column and parameter, whether its law is not the true one."""
        differing: NDArray[np.bool_] = self._ids != self._ids[:, :, true, None]
        return differing

    @keeps_recent
    def hidden_from(self, true: int) -> NDArray[np.bool_]:
        """For each parameter θ and column j, whether I_{true,θ}(x*(θ), j) = 0."""
        telling = self.differing(true)
        telling &= self._relevant
        return np.asarray(~telling.any(axis=0)).T

    def earnings(self, parameter: int, x: Sequence[F], column: int) -> F:
        """A_θ(x, j)."""
        laws = self.law_ids[parameter, :, column].tolist()
        terms: list[F] = [weight * self.means[law] for weight, law in zip(x, laws, strict=True) if weight]
        return reduce(add, terms)

    def rank_reached(self, amount: F) -> int:
        """The rank of the highest value that is at most this amount."""
        return bisect_right(self.levels, amount) - 1

    @cached_property
    def demands(self) -> list[dict[int, int]]:
        """For each θ, the columns that hide a parameter of higher value under x*(θ), each with the highest such.

        C1 asks of x*(θ) just that it earn that parameter's value in that column.
        """
        demands: list[dict[int, int]] = []
        for parameter, rank in enumerate(self.ranks):
            hidden = self.hiding(parameter).T & (self.ranks > rank)
            columns = np.flatnonzero(hidden.any(axis=1)).tolist() if hidden.any() else ()
            demands.append({column: int(np.argmax(hidden[column] * self.ranks)) for column in columns})
        return demands

    @cached_property
    def hides_higher(self) -> NDArray[np.bool_]:
        """For each θ and column, whether `demands` has an entry."""
        hides = np.zeros(self.law_ids.shape[::2], dtype=bool)
        for parameter, demands in enumerate(self.demands):
            if demands:
                hides[parameter, list(demands)] = True
        return hides

    @cached_property
    def c3_failures(self) -> list[Hiding | None]:
        """For each θ, a relevant column that hides a parameter of higher value. C3(θ) holds where there is none."""
        return [
            next((Hiding(lower, demands[column], column) for column in saddle.columns if column in demands), None)
            for lower, (saddle, demands) in enumerate(zip(self.saddles, self.demands, strict=True))
        ]

    @cached_property
    def c2_failures(self) -> list[Hiding | None]:
        """For each θ, a failure of C3 at its value, θ's own first (docs/theory/reading.md, A3)."""
        at_rank = {self.ranks[failure.lower]: failure for failure in reversed(self.c3_failures) if failure}
        return [own or at_rank.get(rank) for own, rank in zip(self.c3_failures, self.ranks, strict=True)]

    def ranks_served(self, mixes: Sequence[Sequence[F]]) -> NDArray[np.int64]:
        """For each θ and column, the highest rank whose value these x* earn there, where C1 asks for any."""
        served = np.full(self.law_ids.shape[::2], len(self.levels))
        for parameter, demands in enumerate(self.demands):
            for column in demands:
                served[parameter, column] = self.rank_reached(self.earnings(parameter, mixes[parameter], column))
        return served

    def shortfalls(self, true: int, served: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each θ and column, whether C1(true) fails there, given `ranks_served`."""
        short: NDArray[np.bool_] = served < self.ranks[true]
        return short & self.hidden_from(true) if short.any() else short
