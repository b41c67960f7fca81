"""The float filter: it clears the places where an inequality holds with room to spare, and bounds long sums from above.

It only spares work. What it does not clear is checked exactly, and a claim that its sums do not reach is compared with
the exact sums. No other file of the verifier computes in floats, but `named_filter.py`, which adds the named laws,
and `product_filter.py`, a short cut.

The error. Let u = 2^-53 and φ(z) = e^(−z) − 1 + z ≥ 0. With p and q an outcome's chances under θ0 and θ, let F be the
sum of p·φ(r) where q > 0, and E the chance that q = 0. Then Î = F if E = 0, and

    I = F + (M0 − 1)·E − Σ p·(r − M0)⁺,    h_s = s·F + (1 − s)·E − Σ p·φ(s·r),    g_s the same with Σ over r > 0.

Each logarithm is kept as two floats, so r is off by 3u·|r| + 2^-96 at most. If NumPy's exp and expm1 are within 16u,
each p·φ(s·r), which is at most s·p·φ(r), is then off by under 2^-39 of that, plus 2^-150, which covers underflow.
No sum of them cancels, so the error is relative to s·F, however close the laws are. A sum of n terms adds n·u.
Each stated error is twice what is needed, which covers the few roundings that follow. A NaN clears nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq, fmpz

from certeq.checks.verifier.arithmetic import INFINITY, ONE, Real, logs, quotient, shortfalls, spend, total
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.factors import Evidence
from certeq.checks.verifier.game import Cell, Parameters
from certeq.checks.verifier.named_filter import NamedTable, NamedTerms
from certeq.checks.verifier.prices import Menu, Prices, Visits
from certeq.checks.verifier.product_filter import Products
from certeq.checks.verifier.truth import Charge, Stage, Unfiltered
from certeq.model.numeric import ROUNDOFF, Floats, Indices, Mask

_SMALL = 2.0**-7
"""Below this |r|, φ comes from its series."""
_FAR = -200.0
"""Below this r, p is negligible beside q, and e^(−r) may overflow."""
_IMPOSSIBLE = -1e300
"""Stands for log 0, and so for the r of an outcome that θ0 excludes."""
_TIGHT = 2.0**-32
"""An upper bound that may be further than this share from the truth is worked out exactly."""
_LARGEST_WEIGHT = 64
_FEW_STAGES = 3
_FAR_ABOVE = 1e5
"""An amount from `Products` is used if it is so many times its error."""


class _Range(NamedTuple):
    lower: Floats
    upper: Floats


class _Outcomes(NamedTuple):
    """Some of the family's entries, each an outcome of one parameter in one cell. Each adds to one group's sum.

    size: the number of groups. entries: their places in the tables. weights: those of their cells.
    """

    size: int
    groups: Indices
    entries: Indices
    events: Indices
    logs: tuple[Floats, Floats]
    weights: Floats | float


class Tables:
    """The family in floats. Payoffs are in units of `scale`, which puts them within [0, 1].

    Arrays over stages run over the column first, and then over θ.
    order: the parameters by rising value. Entries run over the cell, then this order, then the outcome.
    An event is a cell with an outcome that some parameter allows there.
    """

    def __init__(self, conditions: Conditions) -> None:
        game = conditions.game
        self.reached = conditions.reached.T.copy()
        self.game = game
        self.x = np.array([_floats(x) for x in game.x])
        self.order = np.argsort(game.ranks, kind="stable")
        self.place = np.argsort(self.order)
        self._read_laws()
        self._read_payoffs()
        self.own_stages = self._own_stages()
        self.rates = lru_cache(maxsize=1 + 2**22 // (game.height * game.width))(self._rates)

    def _rates(self, evidence: tuple[Evidence, ...] | None) -> Floats:
        """Lower bounds on what a charge pays for in each cell, by column and row."""
        rates = np.full((self.game.width, self.game.height), float(evidence is None))
        for part in evidence or ():
            spend(5 * len(part.by_cell))
            for (row, column), amount in part.by_cell.items():
                rates[column, row] = _below(amount)
        return rates.ravel()

    def _read_laws(self) -> None:
        self._named = [NamedTable(self.game.family, kind) for kind in self.game.family.named_kinds]
        family = self.game.family.finite_part
        laws = family.finite_laws
        chances = [chance for law in laws for chance in law.chances]
        self._chances = _floats(chances)
        high, low = _float_pairs(logs(chances))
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

    def _read_payoffs(self) -> None:
        game = self.game
        top = max(game.family.means)
        self.scale = (top - min(game.family.means)) or ONE
        self._below_top = _float_pairs(self._scaled(shortfalls(top, game.family.means)))
        self._values_below_top = _float_pairs(self._scaled(shortfalls(top, game.values)))
        by_parameter = [_floats(self._scaled(game.losses(0, played))) for played in range(game.count)]
        self._losses_under_first = np.array(by_parameter).T.copy()

    def _scaled(self, amounts: list[fmpq]) -> list[arb]:
        scale = arb(self.scale)
        return [arb(amount) / scale for amount in amounts]

    def losses(self, true: int) -> _Range:
        """d(θ, j), as a change from what it is under the first parameter, so that close games lose no digits."""
        law_ids = self.game.family.law_ids
        spend(50 + law_ids.size / 1000)
        payoffs = _difference(self._below_top, law_ids[0], law_ids[true])
        value = _difference(self._values_below_top, 0, true)
        losses = self._losses_under_first + value - payoffs.T @ self.x.T
        sizes = abs(self._losses_under_first) + abs(value) + abs(payoffs).max()
        error = self.roundings * sizes + 2.0**-100
        return _Range(losses - error, losses + error)

    @cached_property
    def products(self) -> Products | None:
        """The short cut, with the parameters in `order`, if all the laws have outcomes alike in number."""
        game = self.game
        high, _ = self._logs
        if self._named or not self.same_outcomes or np.ptp(self._sizes) or high.min() < _FAR:
            return None
        shape = game.height, game.width, game.count, -1
        return Products(self._chances[self._terms].reshape(shape), high.reshape(shape), self.x[self.order])

    def least_losses(self, true: int) -> Floats:
        """By θ, a number that no positive d(θ, j) is below, since d is a fraction with a known denominator."""
        return self._payoff_steps * _reciprocal_of_denominator([self.game.values[true]])

    @cached_property
    def _payoff_steps(self) -> Floats:
        """By θ, at most 1 over the scale and over a denominator of every A(x*(θ), j). It may be 0."""
        of_means = _reciprocal_of_denominator(self.game.family.means)
        of_mixes = np.array([_reciprocal_of_denominator(x) for x in self.game.x])
        steps: Floats = of_mixes * of_means * _below(quotient(ONE, self.scale)) / 2
        return steps

    @cached_property
    def stage_kinds(self) -> Indices:
        """By column and θ, a number. Stages that share it have the same column, x*, and laws on the cells played."""
        game = self.game
        spend(game.family.law_ids.size / 10 + game.count * game.width)
        played = np.where(game.relevant[:, :, None], game.family.law_ids, -1).transpose(2, 0, 1)
        mixes = game.first_with_mix.tolist()
        kinds: dict[tuple[int, int, bytes], int] = {}
        return np.array(
            [
                [kinds.setdefault((j, mixes[k], laws.tobytes()), len(kinds)) for k, laws in enumerate(in_column)]
                for j, in_column in enumerate(played)
            ]
        )

    def _own_stages(self) -> _Outcomes:
        """A group for each column and θ, with the rows weighted by x*(θ). The outcomes run over θ in `order`."""
        rows, columns = np.divmod(self._cell_of_event[self._events], self.game.width)
        owners = self.order[self._places]
        entries = np.flatnonzero(self.game.relevant[owners, rows])
        entries = entries[self._places[entries].argsort(kind="stable")]
        self.own_ranks: Indices = self.game.ranks[owners[entries]]
        groups = columns * self.game.count + owners
        weights = self.x[owners[entries], rows[entries]]
        return self._outcomes(self.game.width * self.game.count, groups[entries], entries, weights)

    def cells(self, rows: Iterable[int], start: int, stop: int) -> _Outcomes:
        """A group for each of these rows, each column, and each parameter in `order[start:stop]`."""
        width = self.game.width
        cells = (np.array(list(rows))[:, None] * width + np.arange(width)).ravel()
        firsts = self._firsts[cells, start]
        sizes = self._firsts[cells, stop - 1] + self._sizes[cells, stop - 1] - firsts
        entries = _ranges(firsts, sizes)
        groups = self._places.take(entries)
        groups += np.repeat(np.arange(len(cells)) * (stop - start) - start, sizes)
        return self._outcomes(len(cells) * (stop - start), groups, entries, 1.0)

    def _outcomes(self, size: int, groups: Indices, entries: Indices, weights: Floats | float) -> _Outcomes:
        spend(30 + len(entries) / 100)
        high, low = self._logs
        return _Outcomes(
            size, groups, entries, self._events.take(entries), (high.take(entries), low.take(entries)), weights
        )

    def named_terms(self, true: int, outcomes: _Outcomes) -> list[NamedTerms]:
        """The terms of each kind of named law. Such a cell has one entry for each parameter, which tells nothing."""
        if not self._named:
            return []
        law_ids = self.game.family.law_ids.reshape(self.game.count, -1)
        cells = self._cell_of_event.take(outcomes.events)
        own = law_ids[true].take(cells)
        theirs = law_ids[self.order.take(self._places.take(outcomes.entries)), cells]
        weights = np.broadcast_to(outcomes.weights, cells.shape)
        return [NamedTerms(table, own, theirs, outcomes.groups, weights) for table in self._named]

    def chances(self, entries: Indices) -> Floats:
        return self._chances.take(self._terms.take(entries))

    def true_laws(self, true: int) -> tuple[Floats, Floats, Floats]:
        """By event: p, and the two parts of log p, with `_IMPOSSIBLE` for log 0."""
        spend(20 + len(self._cell_of_event) / 200)
        place = self.place[true]
        entries = _ranges(self._firsts[:, place], self._sizes[:, place])
        events = self._events[entries]
        chances, high, low = np.zeros((3, len(self._cell_of_event)))
        high[:] = _IMPOSSIBLE
        chances[events] = self.chances(entries)
        high[events] = self._logs[0][entries]
        low[events] = self._logs[1][entries]
        return chances, high, low

    def true_outcome_counts(self, true: int, outcomes: _Outcomes) -> Floats:
        """By group: the number of outcomes that the true parameter allows in its cells."""
        cells = self._cell_of_event.take(outcomes.events)
        once_a_cell = outcomes.entries == self._firsts[cells, self._places.take(outcomes.entries)]
        counts = self._sizes[:, self.place[true]].take(cells)
        return _summed(outcomes.groups, counts * once_a_cell, outcomes.size)


class _Terms:
    """Outcomes with their groups, their r, and their p times the weight."""

    def __init__(self, size: int, groups: Indices, ratios: Floats, chances: Floats) -> None:
        self._size = size
        self.groups = groups
        self.ratios = ratios
        self.chances = chances
        self._small = np.flatnonzero(abs(ratios) < _SMALL)

    def where(self, chosen: Mask) -> "_Terms":
        spend(10 + len(chosen) / 200)
        places = np.flatnonzero(chosen)
        return _Terms(self._size, self.groups.take(places), self.ratios.take(places), self.chances.take(places))

    def from_place(self, start: int) -> "_Terms":
        spend(10 + len(self.ratios) / 1000)
        return _Terms(self._size, self.groups[start:], self.ratios[start:], self.chances[start:])

    def curvature(self, s: float) -> Floats:
        """Σ p·φ(s·r), by group."""
        spend(20 + len(self.ratios) / 200)
        z = self.ratios * -s
        terms = np.expm1(z)
        terms -= z
        if self._small.size:
            terms[self._small] = _series(z[self._small])
        terms *= self.chances
        return _summed(self.groups, terms, self._size)


class _Divergences:
    """Enclosures of the divergences from the true laws, one for each group of outcomes. A group's weights sum to 1."""

    def __init__(self, tables: Tables, true: int, outcomes: _Outcomes) -> None:
        chances, ratios = _chances_and_ratios(tables, true, outcomes)
        self._size = outcomes.size
        self._named = tables.named_terms(true, outcomes)
        self._roundings = tables.roundings
        self._relative_error = 2.0**-37 + 2 * tables.roundings

        # Whether E > 0 is known exactly, by counting.
        self._excludes = np.zeros(self._size, dtype=bool)
        self._e: Floats | float = 0.0
        self._e_error: Floats | float = 0.0
        if not tables.same_outcomes:
            shared = _summed(outcomes.groups, ratios > _IMPOSSIBLE, self._size)
            self._excludes = shared < tables.true_outcome_counts(true, outcomes)
            self._e = (1 - _summed(outcomes.groups, chances, self._size)) * self._excludes
            self._e_error = np.where(self._excludes, tables.roundings, 0.0)

        # Far outcomes are kept apart, with q in place of p.
        far = np.flatnonzero(ratios < _FAR)
        theirs = tables.chances(outcomes.entries[far]) * np.broadcast_to(outcomes.weights, ratios.shape)[far]
        self._far = _Terms(self._size, outcomes.groups[far], ratios[far], theirs)
        ratios[far] = 1
        chances[far] = 0
        self.terms = _Terms(self._size, outcomes.groups, ratios, chances)
        self._f = self.terms.curvature(1.0) + _summed(self._far.groups, theirs, self._size)

    def of(self, divergence: Divergence, terms: _Terms) -> _Range:
        """The enclosures. For h and g they hold in the groups whose terms are all given; for g, all with r > 0."""
        lower, upper = self._of_finite_laws(divergence, terms)
        for named in self._named:
            least, most = named.sums(divergence, self._size, self._roundings)
            lower += least
            upper += most
        return _Range(lower, upper)

    def _of_finite_laws(self, divergence: Divergence, terms: _Terms) -> _Range:
        spend(20 + self._size / 100)
        level = float(arb(divergence.level))
        if divergence.kind == "Î":
            value = np.where(self._excludes, np.inf, self._f)
            error = self._relative_error * self._f
        elif divergence.kind == "I":
            value, error = self._truncated(level)
        elif divergence.level == 0:
            value = self._e + np.zeros(self._size)
            return _Range(value - self._e_error, value + self._e_error)
        else:
            value = level * self._f + (1 - level) * self._e - terms.curvature(level)
            error = self._relative_error * level * self._f + self._e_error
            if divergence.kind == "h" and self._far.groups.size:
                value -= self._far_curvature(divergence.level)
        error += 2.0**-120
        return _Range(value - error, value + error)

    def _truncated(self, level: float) -> tuple[Floats, Floats]:
        """I and its error."""
        cut = self.terms.where(self.terms.ratios >= level * (1 - 2.0**-40))
        excess = _summed(cut.groups, cut.chances * np.maximum(cut.ratios - level, 0), self._size)
        magnitude = self._f + _summed(cut.groups, cut.chances * cut.ratios, self._size)
        value = self._f + (level - 1) * self._e - excess
        error = self._relative_error * magnitude + (level + 1) * self._e_error
        return value, error if level >= 1 else error + 2.0**-90

    def _far_curvature(self, s: fmpq) -> Floats:
        """Σ p·φ(s·r) over the far outcomes, where it is q·e^((1 − s)·r) if p > 0."""
        far = self._far.where(self._far.ratios > _IMPOSSIBLE)
        return _summed(far.groups, far.chances * np.exp(float(arb(1 - s)) * far.ratios), self._size)


def _chances_and_ratios(tables: Tables, true: int, outcomes: _Outcomes) -> tuple[Floats, Floats]:
    """Each outcome's p times its weight, and its r."""
    spend(30 + len(outcomes.events) / 100)
    chances, high, low = (by_event.take(outcomes.events) for by_event in tables.true_laws(true))
    chances *= outcomes.weights
    high -= outcomes.logs[0]
    low -= outcomes.logs[1]
    high += low
    return chances, high


class _Stages:
    """The loss and the information of each stage (θ, j) under one true parameter, by column and θ.

    hidden, losing: whether the information is 0, and whether d > 0, both exactly.
    """

    def __init__(self, tables: Tables, true: int) -> None:
        game = tables.game
        self.tables = tables
        self.true = true
        self._in_lower = game.ranks < game.ranks[true]
        self.hidden = game.hiding(true).T
        lower, upper = tables.losses(true)
        self.losing: Mask = np.where(self.hidden, tables.reached < game.ranks[true], lower > 0)
        unsure = ~self.hidden & ~self.losing & (upper > 0) & ~(upper < tables.least_losses(true))
        for first in set(game.first_with_mix[unsure.any(axis=0)].tolist()):
            signs = np.array([loss > 0 for loss in game.losses(true, first)])
            self.losing[:, game.first_with_mix == first] = signs[:, None]
        upper = np.where(self.losing, upper, np.minimum(upper, 0))
        self.losses = _Range(np.maximum(lower, 2.0**-200) * self.losing, upper)
        self._information: dict[Divergence, _Range] = {}
        self._prices: dict[Divergence, Floats] = {}

    @cached_property
    def _divergences(self) -> _Divergences:
        return _Divergences(self.tables, self.true, self.tables.own_stages)

    def information(self, divergence: Divergence) -> _Range:
        """The information about θ. No check needs h_s in Lo, so there it is only known to be from 0 to ∞."""
        if divergence not in self._information:
            lower, upper = self._by_products(divergence) or self._by_terms(divergence)
            if divergence.kind == "h":
                lower[:, self._in_lower] = 0
                upper[:, self._in_lower] = np.inf
            upper[self.hidden] = 0
            self._information[divergence] = _Range(np.maximum(lower, 0), upper)
        return self._information[divergence]

    def _by_terms(self, divergence: Divergence) -> _Range:
        terms = self._terms_outside_lower if divergence.kind == "h" else self._divergences.terms
        if divergence.kind == "g":
            terms = terms.where(terms.ratios > 0)
        return _Range(*(ends.reshape(self.hidden.shape) for ends in self._divergences.of(divergence, terms)))

    def _by_products(self, divergence: Divergence) -> _Range | None:
        tables = self.tables
        products = tables.products
        if divergence.kind != "h" or not products or not products.serves(divergence):
            return None
        start = np.count_nonzero(self._in_lower)
        amounts = np.ones(self.hidden.shape)
        amounts[:, tables.order[start:]] = products.own_h(divergence, tables.place[self.true], int(start))
        if not (self.hidden | (amounts > _FAR_ABOVE * products.error)).all():
            return None
        return _Range(amounts - products.error, amounts + products.error)

    def prices(self, divergence: Divergence) -> Floats:
        """The lower and the upper ends of max_j d⁺/divergence, by θ. The divergence is g_s or Î."""
        if divergence not in self._prices:
            stages, owners, losses = self._losing_stages
            lower, upper = self._divergences.of(divergence, self._favourable_terms_that_lose)
            upper[self.hidden.ravel()] = 0
            ends = np.zeros((2, self.tables.game.count))
            with np.errstate(divide="ignore", over="ignore"):
                np.maximum.at(ends[0], owners, losses.lower / upper.take(stages))
                np.maximum.at(ends[1], owners, losses.upper / abs(np.maximum(lower.take(stages), 0)))
            self._prices[divergence] = ends
        return self._prices[divergence]

    @cached_property
    def _losing_stages(self) -> tuple[Indices, Indices, _Range]:
        """Their flat places, their θ, and their losses."""
        stages = np.flatnonzero(self.losing)
        lower, upper = self.losses
        return stages, stages % self.tables.game.count, _Range(lower.take(stages), upper.take(stages))

    @cached_property
    def _favourable_terms_that_lose(self) -> _Terms:
        terms = self._divergences.terms
        return terms.where(self.losing.take(terms.groups) & (terms.ratios > 0))

    @cached_property
    def _terms_outside_lower(self) -> _Terms:
        start = self.tables.own_ranks.searchsorted(self.tables.game.ranks[self.true])
        return self._divergences.terms.from_place(int(start))


class _Rivals:
    """Lower bounds on the information about each parameter in H, under the mixes of θ0 and S."""

    def __init__(self, tables: Tables, true: int) -> None:
        game = tables.game
        self._tables = tables
        self._rows = game.rows_played(np.flatnonzero(game.ranks == game.ranks[true]).tolist())
        self._true = true
        self._start = int(np.count_nonzero(game.ranks <= game.ranks[true]))
        self.parameters = tables.order[self._start :]
        self._cells: dict[Divergence, Floats] = {}
        self._least: dict[Divergence, dict[int, Floats]] = {}

    @cached_property
    def _divergences(self) -> _Divergences:
        tables = self._tables
        return _Divergences(tables, self._true, tables.cells(self._rows, self._start, tables.game.count))

    def least_information(self, divergence: Divergence, estimates: list[int]) -> Floats:
        """The least over the rivals, by column and estimate played."""
        known = self._least.setdefault(divergence, {})
        for played in set(estimates) - known.keys():
            known[played] = self.information(divergence, played).min(axis=1)
        return np.array([known[played] for played in estimates]).T

    def information(self, divergence: Divergence, played: int) -> Floats:
        """By column and rival. The divergence is I or h_s."""
        cells = self._cells.get(divergence)
        products = self._tables.products
        if cells is None and products and products.serves(divergence):
            place = self._tables.place
            amounts = products.under_mix(divergence, place[self._true], place[played], self._start)
            if (amounts > _FAR_ABOVE * products.error).all():
                return amounts - products.error
        if cells is None:
            lower, _ = self._divergences.of(divergence, self._divergences.terms)
            cells = np.maximum(lower, 0, out=lower).reshape(len(self._rows), -1)
            self._cells[divergence] = cells
        spend(10 + cells.size / 1000)
        mixed: Floats = self._tables.x[played, self._rows] @ cells
        return mixed.reshape(self._tables.game.width, -1)


class FloatFilter(Unfiltered):
    """The places that floats cannot clear."""

    def __init__(self, tables: Tables, true: int) -> None:
        super().__init__(tables.game, true)
        self._tables = tables
        self._stages = _Stages(tables, true)
        self.prices.insert(0, _FloatPrices(self._stages))

    @cached_property
    def _rivals(self) -> _Rivals:
        return _Rivals(self._tables, self.true)

    def stages_for_loss(self, most: fmpq) -> Iterable[Stage]:
        cleared = self._stages.losses.upper <= _below(quotient(most, self._tables.scale))
        # Parameters with the same x* lose the same.
        return _not_cleared(np.flatnonzero(self.game.first_with_mix == np.arange(self.game.count)), cleared)

    def stages_for_lemma(self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq) -> Iterable[Stage]:
        if among.size == 0:
            return []
        learned = self._stages.information(divergence).lower
        return self._one_of_each_kind(
            among, self._is_paid_for(self._stages.losses.upper[:, among], learned[:, among], m, delta)
        )

    def _one_of_each_kind(self, among: Parameters, cleared: Mask) -> Iterable[Stage]:
        """The stages that are not cleared, by column and place in `among`. Those of one kind have the same d and I."""
        columns, places = np.divmod(np.flatnonzero(~cleared), len(among))
        played = among[places]
        if len(played) > _FEW_STAGES:
            spend(len(played) / 10)
            firsts = np.unique(self._tables.stage_kinds[columns, played], return_index=True)[1]
            columns = columns[firsts]
            played = played[firsts]
        return zip(played.tolist(), columns.tolist(), strict=True)

    def paying_stages(self, spent: Callable[[int, int], Real]) -> Mask:
        tables = self._tables
        scale = tables.scale
        rows = range(self.game.height)
        cells = np.array([[_above(quotient(spent(i, j), scale)) for j in range(self.game.width)] for i in rows])
        # A weight of x* may have underflowed.
        with np.errstate(over="ignore", invalid="ignore"):
            most = (tables.x @ cells) * (1 + tables.roundings) + cells.max() * 2.0**-500
        cleared: Mask = most < tables.losses(self.true).lower.T
        return cleared

    def stages_for_rivals(
        self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq
    ) -> Iterator[tuple[int, int, int]]:
        game = self.game
        if among.size == 0 or game.ranks[self.true] == game.ranks.max():
            return
        spend(len(among))
        rivals = self._rivals
        losses = self._stages.losses.upper
        own = self._stages.information(divergence).lower
        least = rivals.least_information(divergence, game.first_with_mix[among].tolist())
        paid = self._is_paid_for(losses[:, among], own[:, among] + least, m, delta)
        for played, column in self._one_of_each_kind(among, paid):
            learned = own[column, played] + rivals.information(divergence, played)[column]
            doubtful = rivals.parameters[~self._is_paid_for(losses[column, played], learned, m, delta)]
            # Rivals with the same laws on the cells played give the same inequality.
            laws = game.family.law_ids[doubtful[:, None], game.rows[played], column]
            spend(len(laws))
            for rival in dict(zip(map(bytes, laws), doubtful.tolist(), strict=True)).values():
                yield played, column, rival

    def _is_paid_for(self, losses: Floats, learned: Floats, m: fmpq, delta: fmpq) -> Mask:
        """Whether d + δ ≤ M·I for sure."""
        spend(20 + learned.size / 200)
        scale = self._tables.scale
        return losses + _above(quotient(delta, scale)) <= _below(quotient(m, scale)) * learned

    def stages_for_step(self, among: Parameters, divergence: Divergence, most: fmpq) -> Iterable[Stage]:
        return _not_cleared(among, self._stages.information(divergence).upper <= _below(most))

    def stages_for_prices(self, among: Parameters, charges: list[Charge], delta: fmpq) -> Iterable[Stage]:
        game = self.game
        tables = self._tables
        spend(
            30 + (len(charges) + 10) * game.family.law_ids.size / 4000 + len(charges) * game.height * game.width / 100
        )
        paid = np.zeros((game.width, game.count))
        if charges:
            prices = np.array([_below(quotient(charge.price, tables.scale)) for charge in charges])
            by_charge = np.minimum(prices[:, None] * [tables.rates(charge.evidence) for charge in charges], 2.0**500)
            by_cell = by_charge.T @ np.array([charge.covers for charge in charges], dtype=float)
            paid = np.einsum("crp,pr->cp", by_cell.reshape(game.width, game.height, -1), tables.x)
            # No term is negative, so the error is relative.
            paid *= 1 - tables.roundings - 2 * len(charges) * ROUNDOFF
        return _not_cleared(among, self._stages.losses.upper + _above(quotient(delta, tables.scale)) <= paid)

    def rivals_for_gain(self, played: int, column: int, divergence: Divergence, least: fmpq) -> Iterable[int]:
        cleared = self._rivals.information(divergence, played)[column] >= _above(least)
        return map(int, self._rivals.parameters[~cleared])

    def cells_for_truncation(self, divergence: Divergence) -> Iterable[tuple[int, int, int]]:
        game = self.game
        order = self._tables.order
        cells = _Divergences(self._tables, self.true, self._tables.cells(range(game.height), 0, game.count))
        cleared = cells.of(divergence, cells.terms).lower.reshape(game.height, game.width, -1) > 0
        law_ids = game.family.law_ids
        places, rows, columns = np.nonzero(~cleared.transpose(2, 0, 1) & (law_ids[order] != law_ids[self.true]))
        return zip(order[places].tolist(), rows.tolist(), columns.tolist(), strict=True)

    def cells_for_lead(self, rows: list[int], most: Real) -> Iterator[tuple[Cell, Parameters]]:
        if self.game.family.named_kinds:
            yield from super().cells_for_lead(rows, most)
            return
        count = int(np.count_nonzero(self.game.ranks < self.game.ranks[self.true]))
        if count == 0:
            return
        outcomes = self._tables.cells(rows, 0, count)
        _, ratios = _chances_and_ratios(self._tables, self.true, outcomes)
        cleared = (ratios == _IMPOSSIBLE) | (2.0**-80 - ratios < _below(most))
        for group in outcomes.groups[~cleared]:
            row, column, place = np.unravel_index(group, (len(rows), self.game.width, count))
            yield (rows[row], int(column)), self._tables.order[place : place + 1]


class _FloatPrices(Prices):
    """Upper bounds on the sums of `Prices`, within 2^-30 of them. The lower ends only tell how tight they are."""

    def __init__(self, stages: _Stages) -> None:
        super().__init__(stages.tables.game, stages.true)
        self._stages = stages
        self._scale = arb(stages.tables.scale)

    def sum_of_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, b: Real) -> Real:
        terms = self._terms(parameters, menu, weights.astype(float) * _above(b))
        return self._sum(terms, lambda k: self.term(parameters.item(k), menu, weights.item(k) * b))

    def sum_of_capped_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, visits: Visits) -> Real:
        terms = self._terms(parameters, menu, 0.0)
        worst = self._worst_losses
        stages = self._visits(visits, weights)
        lower = np.minimum(terms.lower, worst.lower[parameters] * stages)
        upper = np.minimum(terms.upper, worst.upper[parameters] * stages)
        return self._sum(
            _Range(lower, upper), lambda k: self.capped_term(parameters.item(k), menu, visits(weights.item(k)))
        )

    def sum_of_slopes(self, parameters: Parameters, weights: Parameters) -> Real:
        lower, upper = self._stages.prices(KULLBACK_LEIBLER)
        slopes = _Range(lower[parameters] * weights, upper[parameters] * weights)
        return self._sum(slopes, lambda k: weights.item(k) * self.slope(parameters.item(k)))

    def sum_of_visits(self, weights: Parameters, visits: Visits) -> Real:
        return _sum_above(self._visits(visits, weights))

    def largest_loss(self, parameters: Parameters) -> Real:
        lower, upper = self._worst_losses
        may_be_largest = upper[parameters] > lower[parameters].max(initial=0)
        return super().largest_loss(np.flatnonzero(np.bincount(self._game.first_with_mix[parameters[may_be_largest]])))

    def has_finite_term(self, parameters: Parameters, menu: Menu) -> Mask:
        return np.isfinite(self._terms(parameters, menu, 0.0).lower)

    @cached_property
    def _worst_losses(self) -> _Range:
        lower, upper = self._stages.losses
        return _Range(lower.max(axis=0), upper.max(axis=0, initial=0))

    def _visits(self, visits: Visits, weights: Parameters) -> Floats:
        """Upper bounds. A lower weight has no fewer visits, and from some weight on they hardly matter."""
        if weights.size == 0:
            return np.zeros(0)
        table = _tabulated(visits, min(_LARGEST_WEIGHT, self._game.count))
        return table.take(weights - 1, mode="clip")

    def _terms(self, parameters: Parameters, menu: Menu, thresholds: Floats | float) -> _Range:
        if not menu or parameters.size == 0:
            return _Range(*np.full((2, len(parameters)), np.inf))
        spend(len(menu) * (5 + self._game.count / 100))
        prices = np.array([self._stages.prices(Divergence("g", s)) for s in menu]).take(parameters, axis=2)
        if np.any(thresholds):
            prices *= 1 + _floats(menu)[:, None, None] * thresholds
        return _Range(*prices.min(axis=0))

    def _sum(self, amounts: _Range, exactly: Callable[[int], Real]) -> Real:
        """The sum of the upper ends, but with the exact amount in each place where the two ends are far apart."""
        lower, upper = amounts
        if np.isinf(lower).any():
            return INFINITY
        tight = upper - lower <= _TIGHT * (lower + lower.sum() / max(1, len(lower)))
        others = total(map(exactly, np.flatnonzero(~tight).tolist()))
        return self._scale * _sum_above(upper[tight]) + others


def _not_cleared(among: Parameters, cleared: Mask) -> Iterator[Stage]:
    chosen = np.zeros(cleared.shape[1], dtype=bool)
    chosen[among] = True
    for flat in np.flatnonzero(chosen & ~cleared):
        column, played = divmod(int(flat), len(chosen))
        yield played, column


@lru_cache(maxsize=16)
def _tabulated(visits: Visits, largest_weight: int) -> Floats:
    """Upper bounds on the visits, for the weights from 1 on."""
    return np.array([_above(visits(weight)) for weight in range(1, largest_weight + 1)])


def _series(z: Floats) -> Floats:
    """e^z − 1 − z for |z| below `_SMALL`."""
    result = z / 5040
    for factorial in (720, 120, 24, 6, 2):
        result += 1 / factorial
        result *= z
    return result * z


def _summed(groups: Indices, terms: Floats | Mask | Indices, size: int) -> Floats:
    sums = np.zeros(size)
    np.add.at(sums, groups, terms.astype(float, copy=False))
    return sums


def _sum_above(terms: Floats) -> arb:
    """An upper bound on the sum of nonnegative terms, each of which may have been rounded down 16 times."""
    return arb(float(terms.sum())) * (1 + 2 * (len(terms) + 16) * ROUNDOFF)


def _above(number: Real) -> float:
    """A float that is safely above a nonnegative number, unless both are 0."""
    return 0.0 if number == 0 else float(arb(number)) * (1 + 8 * ROUNDOFF) + 2.0**-500


def _below(number: Real) -> float:
    """A float that is safely below a number, and never huge or tiny. It is −1 if the number may be negative."""
    if not number >= 0:
        return -1.0
    rounded = min(float(arb(number)) * (1 - 8 * ROUNDOFF), 2.0**500)
    return rounded if rounded > 2.0**-500 else 0.0


def _reciprocal_of_denominator(numbers: Iterable[fmpq]) -> float:
    """1 over a common denominator, within a rounding; or 0 if that is too large to be of use."""
    common = fmpz(1)
    for number in numbers:
        spend(1)
        common = common.lcm(number.q)
        if common.bit_length() > 53:
            return 0.0
    return 1 / int(common)


def _floats(numbers: Iterable[Real]) -> Floats:
    return np.array([float(arb(number)) for number in numbers])


def _float_pairs(balls: list[arb]) -> tuple[Floats, Floats]:
    """Each number as the sum of two floats."""
    high = _floats(balls)
    return high, _floats(ball - part for ball, part in zip(balls, high.tolist(), strict=True))


def _difference(pairs: tuple[Floats, Floats], first: Any, second: Any) -> Floats:
    high, low = pairs
    difference: Floats = (high[first] - high[second]) + (low[first] - low[second])
    return difference


def _starts(sizes: Indices) -> Indices:
    starts: Indices = sizes.cumsum() - sizes
    return starts


def _ranges(starts: Indices, sizes: Indices) -> Indices:
    """So many whole numbers from each start, end to end."""
    return np.repeat(starts - _starts(sizes), sizes) + np.arange(sizes.sum())
