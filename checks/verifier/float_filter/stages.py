"""Enclosures of the loss and the information of the stages under one true parameter."""

from functools import cached_property

import numpy as np

from certeq.checks.verifier.arithmetic import spend
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.float_filter.rounding import Range
from certeq.checks.verifier.float_filter.tables import Tables
from certeq.checks.verifier.float_filter.terms import Divergences, Terms
from certeq.checks.verifier.game import members
from certeq.model.numeric import Floats, Indices

_FAR_ABOVE = 1e5
"""An amount from `Products` is used if it is so many times its error."""


class Stages:
    """The loss and the information of each stage (θ, j), by column and θ.

    losing: whether d > 0, exactly. losses: the upper end is positive only there.
    """

    def __init__(self, tables: Tables, true: int) -> None:
        self.tables = tables
        self.true = true
        self.losses = tables.losses.under(true)
        self.losing = tables.losses.are_positive(true, self.losses)
        upper = self.losses.upper
        upper *= self.losing | (upper < 0)
        self._information: dict[Divergence, Range] = {}
        self._prices: dict[Divergence, Floats] = {}

    @cached_property
    def positive_losses(self) -> Range:
        """d⁺. Its lower end is not 0 where d > 0, and so only tells how tight the upper end is."""
        lower, upper = self.losses
        return Range(np.maximum(lower, 2.0**-200) * self.losing, np.maximum(upper, 0))

    def information(self, divergence: Divergence) -> Range:
        """The information about θ. No check needs h_s in Lo, so there it may be given as from 0 to ∞."""
        if divergence not in self._information:
            pairs = self.tables.law_pairs
            self._information[divergence] = pairs.own(divergence, self.true) if pairs else self._computed(divergence)
        return self._information[divergence]

    def _computed(self, divergence: Divergence) -> Range:
        lower, upper = self._by_products(divergence) or self._by_terms(divergence)
        upper[self.tables.game.hiding(self.true)] = 0
        return Range(np.maximum(lower, 0, out=lower), upper)

    def _by_products(self, divergence: Divergence) -> Range | None:
        tables = self.tables
        game = tables.game
        # The prices need the terms anyway, and I costs little more.
        products = tables.products if divergence.kind == "h" else None
        if not products or not products.serves(divergence):
            return None
        in_lower = game.ranks < game.ranks[self.true]
        start = int(np.count_nonzero(in_lower))
        in_order = np.zeros(self.losing.shape)
        in_order[:, start:] = products.own(divergence, tables.place[self.true], start)
        amounts = in_order.take(tables.place, axis=1)
        if not (game.hiding(self.true) | in_lower | (amounts > _FAR_ABOVE * products.error)).all():
            return None
        return Range(amounts - products.error, amounts + np.where(in_lower, np.inf, products.error))

    def _by_terms(self, divergence: Divergence) -> Range:
        ranks = self.tables.game.ranks
        terms = self._divergences.terms
        if divergence.kind == "h":
            terms = terms.from_place(self.tables.entries.first_of_rank(ranks[self.true]))
        if divergence.kind == "g":
            terms = terms.where(terms.ratios > 0)
        lower, upper = (ends.reshape(self.losing.shape) for ends in self._divergences.of(divergence, terms))
        if divergence.kind == "h":
            in_lower = ranks < ranks[self.true]
            lower[:, in_lower] = 0
            upper[:, in_lower] = np.inf
        return Range(lower, upper)

    @cached_property
    def _divergences(self) -> Divergences:
        entries = self.tables.entries
        return Divergences(entries, self.true, entries.own_stages)

    def prices(self, divergence: Divergence) -> Floats:
        """The lower and the upper ends of max_j d⁺/divergence, by θ. The divergence is g_s or Î."""
        if divergence not in self._prices:
            stages, owners, losses = self._losing_stages
            lower, upper = self._information_where_losing(divergence)
            ends = np.zeros((2, self.tables.game.count))
            with np.errstate(divide="ignore", over="ignore"):
                np.maximum.at(ends[0], owners, losses.lower / upper.take(stages))
                np.maximum.at(ends[1], owners, losses.upper / abs(np.maximum(lower.take(stages), 0)))
            self._prices[divergence] = ends
        return self._prices[divergence]

    def _information_where_losing(self, divergence: Divergence) -> Range:
        if self.tables.law_pairs:
            return self.tables.law_pairs.own(divergence, self.true)
        information = self._divergences.of(divergence, self._favourable_terms_that_lose)
        information.upper[self.tables.game.hiding(self.true).ravel()] = 0
        return information

    @cached_property
    def _losing_stages(self) -> tuple[Indices, Indices, Range]:
        """Their flat places, their θ, and their losses."""
        stages = members(self.losing)
        lower, upper = self.positive_losses
        return stages, stages % self.tables.game.count, Range(lower.take(stages), upper.take(stages))

    @cached_property
    def _favourable_terms_that_lose(self) -> Terms:
        terms = self._divergences.terms
        return terms.where(self.losing.take(terms.groups) & (terms.ratios > 0))


class Rivals:
    """Lower bounds on the information about each parameter in H, under the mixes of θ0 and S."""

    def __init__(self, tables: Tables, true: int) -> None:
        game = tables.game
        self._tables = tables
        self._rows = game.rows_played(members(game.ranks == game.ranks[true]))
        self._true = true
        self._start = int(np.count_nonzero(game.ranks <= game.ranks[true]))
        self.parameters = tables.order[self._start :]
        self._cells: dict[Divergence, Floats] = {}
        self._least: dict[Divergence, dict[int, Floats]] = {}

    def least_information(self, divergence: Divergence, estimates: list[int]) -> Floats:
        """The least over the rivals, by column and estimate played."""
        known = self._least.setdefault(divergence, {})
        for played in set(estimates) - known.keys():
            known[played] = self.information(divergence, played).min(axis=1)
        return np.array([known[played] for played in estimates]).T

    def information(self, divergence: Divergence, played: int) -> Floats:
        """By column and rival. The divergence is I or h_s."""
        tables = self._tables
        if divergence not in self._cells:
            amounts = None if tables.law_pairs else self._by_products(divergence, played)
            if amounts is not None:
                return amounts
            self._cells[divergence] = self._by_cell(divergence).reshape(len(self._rows), -1)
        cells = self._cells[divergence]
        spend(10 + cells.size / 1000)
        mixed: Floats = tables.x[:, played].take(self._rows) @ cells
        return mixed.reshape(tables.game.width, -1)

    def _by_products(self, divergence: Divergence, played: int) -> Floats | None:
        products = self._tables.products
        if not products or not products.serves(divergence):
            return None
        place = self._tables.place
        amounts = products.under_mix(divergence, place[self._true], place[played], self._start)
        return amounts - products.error if amounts.min() > _FAR_ABOVE * products.error else None

    def _by_cell(self, divergence: Divergence) -> Floats:
        if self._tables.law_pairs:
            return self._tables.law_pairs.least_by_cell(divergence, self._true, self._rows, self._start)
        lower, _ = self._divergences.of(divergence, self._divergences.terms)
        return np.maximum(lower, 0, out=lower)

    @cached_property
    def _divergences(self) -> Divergences:
        entries = self._tables.entries
        return Divergences(entries, self._true, entries.cells(self._rows, self._start, entries.game.count))
