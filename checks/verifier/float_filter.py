"""The float filter: it clears the places where an inequality holds with room to spare, and bounds long sums from above.

It only spares work. What it does not clear is checked exactly, and a claim that its sums do not reach is compared with
the exact sums. No other file of the verifier computes in floats.

The error. Let u = 2^-53 and φ(z) = e^(−z) − 1 + z ≥ 0. With p and q an outcome's chances under θ0 and θ, let F be the
sum of p·φ(r) where q > 0, and E the chance that q = 0. Then Î = F if E = 0, and

    I = F + (M0 − 1)·E − Σ p·(r − M0)⁺,    h_s = s·F + (1 − s)·E − Σ p·φ(s·r),    g_s the same with Σ over r > 0.

Each logarithm is kept as two floats, so r is off by 3u·|r| + 2^-96 at most. If NumPy's exp and expm1 are within 16u,
each p·φ(s·r) is then off by under 2^-39 of itself, plus 2^-150, which also covers underflow. No sum of them cancels,
and φ(s·r) ≤ s·φ(r). So the error is relative to s·F, however close the laws are. A sum of n terms adds n·u.
Each stated error is twice what is needed, which covers the few roundings that follow. A NaN clears nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from certeq.checks.verifier.arithmetic import INFINITY, ONE, Real, log, quotient, shortfalls, spend, total
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.game import Cell, Parameters
from certeq.checks.verifier.prices import Menu, Prices, Visits
from certeq.checks.verifier.truth import Stage, Unfiltered
from certeq.model.numeric import ROUNDOFF, Floats, Indices, Mask

_FAR = -200.0
"""Below this r, p is negligible beside q, and e^(−r) may overflow."""
_IMPOSSIBLE = -1e300
"""Stands for log 0, and so for the r of an outcome that θ0 excludes."""
_TIGHT = 2.0**-32
"""An upper bound that may be further than this share from the truth is worked out exactly."""
_LARGEST_WEIGHT = 64


class _Range(NamedTuple):
    lower: Floats
    upper: Floats


class _Outcomes(NamedTuple):
    """The outcomes of some parameters' laws in some cells, end to end. Each adds to one of `size` sums, its group.

    events: the cell and the outcome together. chances: q. weights: its cell's. leads: whether it is its cell's first.
    """

    size: int
    groups: Indices
    events: Indices
    chances: Floats
    logs: tuple[Floats, Floats]
    weights: Floats
    leads: Mask


class Tables:
    """The family in floats. Payoffs are in units of `scale`, which puts them within [0, 1].

    Arrays over stages run over the column first, and then over θ.
    """

    def __init__(self, conditions: Conditions) -> None:
        game = conditions.game
        self.conditions = conditions
        self.game = game
        self.x = np.array([_floats(x) for x in game.x])
        self._read_laws()
        self._read_payoffs()
        played, rows = np.nonzero(game.relevant)
        columns = np.arange(game.width)[:, None]
        groups = columns * game.count + played
        self.own_stages = self.outcomes(played, rows, columns, self.x[played, rows], groups)

    def _read_laws(self) -> None:
        family = self.game.family
        terms = [term for law in family.finite_laws for term in law]
        self._chances = _floats([chance for _, chance in terms])
        self._logs = _float_pairs([log(chance) for _, chance in terms])
        sizes = np.array([len(law) for law in family.finite_laws])
        self.sizes = sizes[family.law_ids]
        self.roundings = 2 * (self.game.height * int(sizes.max()) + 16) * ROUNDOFF

        # Each outcome of each parameter in each cell has a place among the terms, and an event.
        self._firsts = _starts(self.sizes.ravel()).reshape(family.shape)
        self._terms = _ranges(_starts(sizes)[family.law_ids].ravel(), self.sizes.ravel())
        cells = np.arange(self.sizes.size) % (self.game.height * self.game.width)
        outcomes = np.array([outcome for outcome, _ in terms])[self._terms]
        keys = np.repeat(cells, self.sizes.ravel()) * len(family.outcomes) + outcomes
        distinct, self._events = np.unique(keys, return_inverse=True)
        self.cell_of_event = distinct // len(family.outcomes)
        self.same_outcomes = len(keys) == len(distinct) * self.game.count

    def _read_payoffs(self) -> None:
        game = self.game
        top = max(game.family.means)
        self.scale = (top - min(game.family.means)) or ONE
        self._below_top = _float_pairs(self._scaled(shortfalls(top, game.family.means)))
        self._values_below_top = _float_pairs(self._scaled(shortfalls(top, game.values)))
        self._losses_under_first = np.array([_floats(self._scaled(game.losses(0, k))) for k in range(game.count)]).T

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

    def outcomes(
        self, parameters: Indices, rows: Indices, columns: Indices, weights: Floats | float, groups: Indices
    ) -> _Outcomes:
        """The outcomes of these parameters in these cells. The arguments broadcast to the shape of the groups."""
        sizes = self.sizes[parameters, rows, columns].ravel()
        firsts = self._firsts[parameters, rows, columns].ravel()
        spend(50 + int(sizes.sum()) / 50)
        places = _ranges(firsts, sizes)
        terms = self._terms[places]
        high, low = self._logs
        return _Outcomes(
            size=int(groups.max(initial=-1)) + 1,
            groups=np.repeat(groups.ravel(), sizes),
            events=self._events[places],
            chances=self._chances[terms],
            logs=(high[terms], low[terms]),
            weights=np.repeat(np.broadcast_to(weights, groups.shape).ravel(), sizes),
            leads=places == np.repeat(firsts, sizes),
        )

    def cells(self, parameters: Indices, rows: Indices) -> _Outcomes:
        """Each cell as a group of its own, by row, column and parameter."""
        columns = np.arange(self.game.width)
        groups = np.arange(len(rows) * len(columns) * len(parameters)).reshape(len(rows), len(columns), -1)
        return self.outcomes(parameters, rows[:, None, None], columns[:, None], 1.0, groups)

    def true_laws(self, true: int) -> tuple[Floats, Floats, Floats]:
        """By event: p, and the two parts of log p, with `_IMPOSSIBLE` for log 0."""
        places = self._firsts[true, 0, 0] + np.arange(self.sizes[true].sum())
        spend(20 + len(self.cell_of_event) / 200)
        events = self._events[places]
        terms = self._terms[places]
        chances, high, low = np.zeros((3, len(self.cell_of_event)))
        high[:] = _IMPOSSIBLE
        chances[events] = self._chances[terms]
        high[events] = self._logs[0][terms]
        low[events] = self._logs[1][terms]
        return chances, high, low


class _Terms(NamedTuple):
    """Outcomes with their r, and with p and q times their weights."""

    groups: Indices
    ratios: Floats
    own: Floats
    theirs: Floats

    def where(self, chosen: Mask) -> "_Terms":
        places = np.flatnonzero(chosen)
        return _Terms(*(array.take(places) for array in self))  # type: ignore[arg-type]

    def curvature(self, s: fmpq, size: int) -> Floats:
        """Σ p·φ(s·r), by group."""
        spend(30 + len(self.ratios) / 200)
        far = np.flatnonzero(self.ratios < _FAR)
        z = self.ratios * -float(arb(s))
        z[far] = 1
        terms = np.expm1(z)
        terms -= z
        small = np.flatnonzero(abs(z) < 2.0**-7)
        terms[small] = _series(z[small])
        terms *= self.own
        terms[far] = self.theirs[far] * np.exp(float(arb(1 - s)) * self.ratios[far])
        return _summed(self.groups, terms, size)


class _Divergences:
    """Enclosures of the divergences from the true laws, one for each group of outcomes. Its weights sum to 1.

    excludes: whether E > 0, exactly.
    """

    def __init__(self, tables: Tables, true: int, outcomes: _Outcomes) -> None:
        chances, high, low = tables.true_laws(true)
        spend(30 + len(outcomes.events) / 100)
        ratios = high.take(outcomes.events) - outcomes.logs[0]
        ratios += low.take(outcomes.events) - outcomes.logs[1]
        own = chances.take(outcomes.events) * outcomes.weights
        self.terms = _Terms(outcomes.groups, ratios, own, outcomes.chances * outcomes.weights)
        self._size = outcomes.size
        self._relative_error = 2.0**-37 + 2 * tables.roundings
        self._known: dict[Divergence, _Range] = {}

        self.excludes = np.zeros(self._size, dtype=bool)
        self._e = np.zeros(self._size)
        if not tables.same_outcomes:
            allowed = tables.sizes[true].ravel()[tables.cell_of_event[outcomes.events]] * outcomes.leads
            shared = ratios > _IMPOSSIBLE
            self.excludes = _summed(outcomes.groups, allowed - shared, self._size) > 0
            self._e = (1 - _summed(outcomes.groups, own, self._size)) * self.excludes
        self._e_error = tables.roundings * self.excludes

    @cached_property
    def _f(self) -> Floats:
        return self.terms.curvature(ONE, self._size)

    @cached_property
    def _favourable(self) -> _Terms:
        return self.terms.where(self.terms.ratios > 0)

    @cached_property
    def _possible(self) -> _Terms:
        possible = self.terms.ratios > _IMPOSSIBLE
        return self.terms if possible.all() else self.terms.where(possible)

    def of(self, divergence: Divergence) -> _Range:
        if divergence not in self._known:
            spend(20 + self._size / 100)
            value, error = self._with_error(divergence)
            self._known[divergence] = _Range(value - error, value + error)
        return self._known[divergence]

    def _with_error(self, divergence: Divergence) -> tuple[Floats, Floats]:
        level = float(arb(divergence.level))
        if divergence.kind == "Î":
            return np.where(self.excludes, np.inf, self._f), self._relative_error * self._f + 2.0**-120
        if divergence.kind == "I":
            cut = self.terms.where(self.terms.ratios >= level * (1 - 2.0**-40))
            excess = _summed(cut.groups, cut.own * np.maximum(cut.ratios - level, 0), self._size)
            size = self._f + _summed(cut.groups, cut.own * cut.ratios, self._size)
            value = self._f + (level - 1) * self._e - excess
            floor = 2.0**-120 if level >= 1 else 2.0**-90
            return value, self._relative_error * size + (level + 1) * self._e_error + floor
        if divergence.level == 0:
            return self._e, self._e_error
        terms = self._favourable if divergence.kind == "g" else self._possible
        value = level * self._f + (1 - level) * self._e - terms.curvature(divergence.level, self._size)
        return value, self._relative_error * level * self._f + self._e_error + 2.0**-120


class _Stages:
    """The loss and the information of each stage (θ, j) under one true parameter, by column and θ.

    hidden, losing: whether the information is 0, and whether d > 0, both exactly.
    """

    def __init__(self, tables: Tables, true: int) -> None:
        game = tables.game
        self.tables = tables
        self.true = true
        self.hidden = game.hiding(true).T
        lower, upper = tables.losses(true)
        self.losing: Mask = np.where(self.hidden, game.ranks[true] > tables.conditions.reached.T, lower > 0)
        unsure = ~self.hidden & ~self.losing & (upper > 0)
        for first in np.unique(game.first_with_mix[unsure.any(axis=0)]).tolist():
            signs = np.array([loss > 0 for loss in game.losses(true, first)])
            self.losing[:, game.first_with_mix == first] = signs[:, None]
        self.losses = _Range(
            np.maximum(lower, 2.0**-200) * self.losing, np.where(self.losing, upper, upper.clip(max=0))
        )

    @cached_property
    def _divergences(self) -> _Divergences:
        return _Divergences(self.tables, self.true, self.tables.own_stages)

    def information(self, divergence: Divergence) -> _Range:
        lower, upper = self._divergences.of(divergence)
        spend(20 + lower.size / 200)
        return _Range(lower.reshape(self.hidden.shape).clip(min=0), upper.reshape(self.hidden.shape) * ~self.hidden)


class FloatFilter(Unfiltered):
    """The places that floats cannot clear."""

    def __init__(self, tables: Tables, true: int) -> None:
        super().__init__(tables.game, true)
        self._tables = tables
        self._stages = _Stages(tables, true)
        self._higher = np.flatnonzero(self.game.ranks > self.game.ranks[true])
        self._rivals: dict[bytes, _Divergences] = {}
        self.prices.insert(0, _FloatPrices(self._stages))

    def stages_for_loss(self, most: fmpq) -> Iterable[Stage]:
        cleared = self._stages.losses.upper <= _below(quotient(most, self._tables.scale))
        # Parameters with the same x* lose the same.
        return _not_cleared(np.unique(self.game.first_with_mix), cleared)

    def stages_for_lemma(self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq) -> Iterable[Stage]:
        learned = self._stages.information(divergence).lower
        return _not_cleared(among, self._is_paid_for(self._stages.losses.upper, learned, m, delta))

    def stages_for_rivals(
        self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq
    ) -> Iterator[tuple[int, int, int]]:
        if among.size == 0 or self._higher.size == 0:
            return
        rows = np.array(self.game.rows_played(among.tolist()))
        if rows.tobytes() not in self._rivals:
            outcomes = self._tables.cells(self._higher, rows)
            self._rivals[rows.tobytes()] = _Divergences(self._tables, self.true, outcomes)
        cells = self._rivals[rows.tobytes()].of(divergence).lower.clip(min=0).reshape(len(rows), -1)
        own = self._stages.information(divergence).lower
        for played in among.tolist():
            spend(20 + cells.size / 1000)
            about_rivals = (self._tables.x[played, rows] @ cells).reshape(self.game.width, -1)
            learned = own[:, played, None] + about_rivals
            cleared = self._is_paid_for(self._stages.losses.upper[:, played, None], learned, m, delta)
            for column, place in np.argwhere(~cleared).tolist():
                yield played, column, self._higher.item(place)

    def _is_paid_for(self, losses: Floats, learned: Floats, m: fmpq, delta: fmpq) -> Mask:
        """Whether d + δ ≤ M·I for sure."""
        spend(20 + learned.size / 200)
        scale = self._tables.scale
        return losses + _above(quotient(delta, scale)) <= _below(quotient(m, scale)) * learned

    def stages_for_step(self, among: Parameters, divergence: Divergence, most: fmpq) -> Iterable[Stage]:
        return _not_cleared(among, self._stages.information(divergence).upper <= _below(most))

    def cells_for_truncation(self, divergence: Divergence) -> Iterable[tuple[int, int, int]]:
        game = self.game
        outcomes = self._tables.cells(np.arange(game.count), np.arange(game.height))
        positive = _Divergences(self._tables, self.true, outcomes).of(divergence).lower > 0
        cleared = positive.reshape(game.height, game.width, -1).transpose(2, 0, 1)
        law_ids = game.family.law_ids
        doubtful = np.nonzero(~cleared & (law_ids != law_ids[self.true]))
        return zip(*(axis.tolist() for axis in doubtful), strict=True)

    def cells_for_lead(self, among: Parameters, rows: list[int], most: Real) -> Iterable[tuple[Cell, Parameters]]:
        if among.size == 0:
            return []
        terms = _Divergences(self._tables, self.true, self._tables.cells(among, np.array(rows))).terms
        cleared = (terms.ratios == _IMPOSSIBLE) | (2.0**-80 - terms.ratios < _below(most))
        places = np.unravel_index(terms.groups[~cleared], (len(rows), self.game.width, len(among)))
        return [((rows[row], column), among[[place]]) for row, column, place in np.transpose(places).tolist()]


class _FloatPrices(Prices):
    """Upper bounds on the sums of `Prices`, within 2^-30 of them. The lower ends only tell how tight they are."""

    def __init__(self, stages: _Stages) -> None:
        super().__init__(stages.tables.game, stages.true)
        self._stages = stages
        self._scale = arb(stages.tables.scale)
        self._ranges: dict[Divergence, _Range] = {}

    def sum_of_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, b: Real) -> Real:
        terms = self._terms(parameters, menu, weights.astype(float) * _above(b))
        return self._sum(terms, lambda k: self.term(parameters.item(k), menu, weights.item(k) * b))

    def sum_of_capped_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, visits: Visits) -> Real:
        terms = self._terms(parameters, menu, 0.0)
        worst = self._worst_losses
        stages = _tabulated(visits, weights)
        lower = np.minimum(terms.lower, worst.lower[parameters] * stages)
        upper = np.minimum(terms.upper, worst.upper[parameters] * stages)
        return self._sum(
            _Range(lower, upper), lambda k: self.capped_term(parameters.item(k), menu, visits(weights.item(k)))
        )

    def sum_of_slopes(self, parameters: Parameters, weights: Parameters) -> Real:
        lower, upper = self._prices(KULLBACK_LEIBLER)
        slopes = _Range(lower[parameters] * weights, upper[parameters] * weights)
        return self._sum(slopes, lambda k: weights.item(k) * self.slope(parameters.item(k)))

    def sum_of_visits(self, weights: Parameters, visits: Visits) -> Real:
        return _sum_above(_tabulated(visits, weights))

    def largest_loss(self, parameters: Parameters) -> Real:
        lower, upper = self._worst_losses
        may_be_largest = upper[parameters] > lower[parameters].max(initial=0)
        return super().largest_loss(np.unique(self._game.first_with_mix[parameters[may_be_largest]]))

    def with_finite_terms(self, parameters: Parameters, menu: Menu) -> Parameters:
        return parameters[np.isfinite(self._terms(parameters, menu, 0.0).lower)]

    @cached_property
    def _worst_losses(self) -> _Range:
        lower, upper = self._stages.losses
        return _Range(lower.max(axis=0), upper.max(axis=0, initial=0))

    def _prices(self, divergence: Divergence) -> _Range:
        if divergence not in self._ranges:
            losses = self._stages.losses
            information = self._stages.information(divergence)
            self._ranges[divergence] = _Range(
                self._largest_quotients(losses.lower, information.upper),
                self._largest_quotients(losses.upper, information.lower),
            )
        return self._ranges[divergence]

    def _largest_quotients(self, losses: Floats, information: Floats) -> Floats:
        with np.errstate(all="ignore"):
            largest: Floats = np.where(self._stages.losing, losses / abs(information), 0).max(axis=0)
        return largest

    def _terms(self, parameters: Parameters, menu: Menu, thresholds: Floats | float) -> _Range:
        lower = np.full(len(parameters), np.inf)
        upper = lower
        for s in menu if parameters.size else ():
            spend(10 + len(parameters) / 100)
            prices = self._prices(Divergence("g", s))
            factors = 1 + float(arb(s)) * thresholds
            lower = np.minimum(lower, factors * prices.lower[parameters])
            upper = np.minimum(upper, factors * prices.upper[parameters])
        return _Range(lower, upper)

    def _sum(self, amounts: _Range, exactly: Callable[[int], Real]) -> Real:
        """The sum of the upper ends, but with the exact amount in each place where the two ends are far apart."""
        lower, upper = amounts
        if np.isinf(lower).any():
            return INFINITY
        tight = upper - lower <= _TIGHT * (lower + lower.sum() / max(1, len(lower)))
        others = total(map(exactly, np.flatnonzero(~tight).tolist()))
        return self._scale * _sum_above(upper[tight]) + others


def _not_cleared(among: Parameters, cleared: Mask) -> Iterator[Stage]:
    columns, places = np.nonzero(~cleared[:, among])
    return zip(among[places].tolist(), columns.tolist(), strict=True)


def _tabulated(visits: Visits, weights: Parameters) -> Floats:
    """Upper bounds on the visits. A lower weight has no fewer, and from some weight on they hardly matter."""
    capped = weights.clip(max=_LARGEST_WEIGHT)
    table = np.zeros(_LARGEST_WEIGHT + 1)
    for weight in np.flatnonzero(np.bincount(capped)).tolist():
        table[weight] = _above(visits(weight))
    return table.take(capped)


def _series(z: Floats) -> Floats:
    """e^z − 1 − z for |z| < 2^-7."""
    result = z / 5040
    for factorial in (720, 120, 24, 6, 2):
        result += 1 / factorial
        result *= z
    return result * z


def _summed(groups: Indices, terms: NDArray[np.number], size: int) -> Floats:
    return np.bincount(groups, terms, size).astype(float, copy=False)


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


def _floats(numbers: Iterable[Real]) -> Floats:
    return np.array([float(arb(number)) for number in numbers])


def _float_pairs(balls: list[arb]) -> tuple[Floats, Floats]:
    """Each number as the sum of two floats."""
    high = _floats(balls)
    return high, _floats(ball - part for ball, part in zip(balls, high.tolist(), strict=True))


def _difference(
    pairs: tuple[Floats, Floats], first: NDArray[np.int32] | int, second: NDArray[np.int32] | int
) -> Floats:
    high, low = pairs
    difference: Floats = (high[first] - high[second]) + (low[first] - low[second])
    return difference


def _starts(sizes: Indices) -> Indices:
    starts: Indices = sizes.cumsum() - sizes
    return starts


def _ranges(starts: Indices, sizes: Indices) -> Indices:
    """So many whole numbers from each start, end to end."""
    return np.repeat(starts - _starts(sizes), sizes) + np.arange(sizes.sum())
