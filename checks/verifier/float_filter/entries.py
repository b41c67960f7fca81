"""The family's probabilities in floats, in flat arrays. An entry is an outcome of one parameter in one cell."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certeq.checks.verifier.arithmetic import logs, spend
from certeq.checks.verifier.float_filter.named import NamedTable, NamedTerms
from certeq.checks.verifier.float_filter.rounding import float_pairs, floats
from certeq.checks.verifier.game import CheckedGame
from certeq.model.numeric import ROUNDOFF, Floats, Indices, Mask

IMPOSSIBLE = -1e300
"""Stands for log 0, and so for the r of an outcome that θ0 excludes."""


class Outcomes(NamedTuple):
    """Some of the entries. Each adds to one group's sum.

    size: the number of groups. entries: their places in the tables. weights: those of their cells.
    """

    size: int
    groups: Indices
    entries: Indices
    events: Indices
    high_logs: Floats
    low_logs: Floats
    weights: Floats


class Entries:
    """Entries run over the cell, then the parameters in `order`, then the outcome. x: x*, by row and θ.

    An event is a cell with an outcome that some parameter allows there.
    """

    def __init__(self, game: CheckedGame, x: Floats, order: Indices) -> None:
        self.game = game
        self._x = x
        self.order = order
        self.place = np.argsort(order)
        self._named = [NamedTable(self.game.family, kind) for kind in self.game.family.named_kinds]
        family = self.game.family.finite_part
        laws = family.finite_laws
        chances = [chance for law in laws for chance in law.chances]
        self._chances = floats(chances)
        high, low = float_pairs(logs(chances))
        law_sizes = np.array([len(law) for law in laws])
        self.roundings = 2 * (self.game.height * int(law_sizes.max()) + 16) * ROUNDOFF

        # By cell and place in the order: the law, the number of its entries, and the first of them.
        law_ids = family.law_ids[self.order].reshape(self.game.count, -1).T
        self._sizes = law_sizes[law_ids]
        self._firsts = _starts(self._sizes.ravel()).reshape(law_ids.shape)
        # By entry: its place in the order, where its chance stands among those of all the laws, and its event.
        cells, self._places = np.divmod(np.repeat(np.arange(law_ids.size), self._sizes.ravel()), self.game.count)
        self._terms = _ranges(_starts(law_sizes)[law_ids].ravel(), self._sizes.ravel())
        self._logs = high[self._terms], low[self._terms]
        outcomes = np.array([outcome for law in laws for outcome in law.places])[self._terms]
        events, self._events = np.unique(cells * len(family.outcomes) + outcomes, return_inverse=True)
        self._cell_of_event = events // len(family.outcomes)
        self.same_outcomes = len(self._events) == len(events) * self.game.count

    def in_blocks(self) -> tuple[Floats, Floats, Floats] | None:
        """p, and the two parts of log p, by row, column, place and outcome. None unless they fill such an array."""
        if self._named or not self.same_outcomes or np.ptp(self._sizes):
            return None
        shape = self.game.height, self.game.width, self.game.count, -1
        high, low = self._logs
        return self._chances[self._terms].reshape(shape), high.reshape(shape), low.reshape(shape)

    @cached_property
    def own_stages(self) -> Outcomes:
        """A group for each column and θ, with the rows weighted by x*(θ). The outcomes run over θ in `order`."""
        rows, columns = np.divmod(self._cell_of_event[self._events], self.game.width)
        owners = self.order[self._places]
        entries = np.flatnonzero(self.game.relevant[owners, rows])
        entries = entries[self._places[entries].argsort(kind="stable")]
        groups = columns * self.game.count + owners
        weights = self._x[rows[entries], owners[entries]]
        return self._outcomes(self.game.width * self.game.count, groups[entries], entries, weights)

    def first_of_rank(self, rank: int) -> int:
        """Where the parameters of this rank start among the outcomes of `own_stages`."""
        return int(self._own_ranks.searchsorted(rank))

    @cached_property
    def _own_ranks(self) -> Indices:
        return self.game.ranks[self.own_stages.groups % self.game.count]

    def cells(self, rows: Iterable[int], start: int, stop: int) -> Outcomes:
        """A group for each of these rows, each column, and each parameter in `order[start:stop]`."""
        width = self.game.width
        cells = (np.array(list(rows))[:, None] * width + np.arange(width)).ravel()
        firsts = self._firsts[cells, start]
        sizes = self._firsts[cells, stop - 1] + self._sizes[cells, stop - 1] - firsts
        entries = _ranges(firsts, sizes)
        groups = self._places.take(entries)
        groups += np.repeat(np.arange(len(cells)) * (stop - start) - start, sizes)
        return self._outcomes(len(cells) * (stop - start), groups, entries, np.broadcast_to(1.0, entries.shape))

    def _outcomes(self, size: int, groups: Indices, entries: Indices, weights: Floats) -> Outcomes:
        spend(30 + len(entries) / 100)
        high, low = self._logs
        return Outcomes(
            size, groups, entries, self._events.take(entries), high.take(entries), low.take(entries), weights
        )

    def named_terms(self, true: int, outcomes: Outcomes) -> list[NamedTerms]:
        """The terms of each kind of named law. Such a cell has one entry for each parameter, which tells nothing."""
        if not self._named:
            return []
        law_ids = self.game.family.law_ids.reshape(self.game.count, -1)
        cells = self._cell_of_event.take(outcomes.events)
        own = law_ids[true].take(cells)
        theirs = law_ids[self.order.take(self._places.take(outcomes.entries)), cells]
        return [NamedTerms(table, own, theirs, outcomes.groups, outcomes.weights) for table in self._named]

    def chances(self, entries: Indices) -> Floats:
        return self._chances.take(self._terms.take(entries))

    def chances_and_ratios(self, true: int, outcomes: Outcomes) -> tuple[Floats, Floats]:
        """Each outcome's p times its weight, and its r."""
        spend(30 + len(outcomes.events) / 100)
        chances, high, low = (by_event.take(outcomes.events) for by_event in self._true_laws(true))
        chances *= outcomes.weights
        high -= outcomes.high_logs
        low -= outcomes.low_logs
        high += low
        return chances, high

    def _true_laws(self, true: int) -> tuple[Floats, Floats, Floats]:
        """By event: p, and the two parts of log p, with `IMPOSSIBLE` for log 0."""
        spend(20 + len(self._cell_of_event) / 200)
        place = self.place[true]
        entries = _ranges(self._firsts[:, place], self._sizes[:, place])
        events = self._events[entries]
        chances, high, low = np.zeros((3, len(self._cell_of_event)))
        high[:] = IMPOSSIBLE
        chances[events] = self.chances(entries)
        high[events] = self._logs[0][entries]
        low[events] = self._logs[1][entries]
        return chances, high, low

    def true_outcome_counts(self, true: int, outcomes: Outcomes) -> Floats:
        """By group: the number of outcomes that the true parameter allows in its cells."""
        cells = self._cell_of_event.take(outcomes.events)
        once_a_cell = outcomes.entries == self._firsts[cells, self._places.take(outcomes.entries)]
        counts = self._sizes[:, self.place[true]].take(cells)
        return summed(outcomes.groups, counts * once_a_cell, outcomes.size)


def summed(groups: Indices, terms: Floats | Mask | Indices, size: int) -> Floats:
    sums = np.zeros(size)
    np.add.at(sums, groups, terms.astype(float, copy=False))
    return sums


def _starts(sizes: Indices) -> Indices:
    starts: Indices = sizes.cumsum() - sizes
    return starts


def _ranges(starts: Indices, sizes: Indices) -> Indices:
    """So many whole numbers from each start, end to end."""
    return np.repeat(starts - _starts(sizes), sizes) + np.arange(sizes.sum())
