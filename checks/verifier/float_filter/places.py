"""The places that floats cannot clear. `Unfiltered`, in `truth.py`, states the inequality of each method."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import Real, spend
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.float_filter.entries import IMPOSSIBLE
from certeq.checks.verifier.float_filter.rounding import above, below
from certeq.checks.verifier.float_filter.stages import Rivals, Stages
from certeq.checks.verifier.float_filter.sums import FloatPrices
from certeq.checks.verifier.float_filter.tables import Tables
from certeq.checks.verifier.float_filter.terms import Divergences
from certeq.checks.verifier.game import Cell, Parameters, members
from certeq.checks.verifier.truth import Charge, Stage, Unfiltered
from certeq.model.numeric import ROUNDOFF, Floats, Mask

_FEW_STAGES = 3


class FloatFilter(Unfiltered):
    """The filter under one true parameter."""

    def __init__(self, tables: Tables, true: int) -> None:
        super().__init__(tables.game, true)
        self._tables = tables
        self._stages = Stages(tables, true)
        self.prices.insert(0, FloatPrices(self._stages))

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._tables, self.true)

    def stages_for_loss(self, most: fmpq) -> Iterable[Stage]:
        # Parameters with the same x* lose the same.
        return _not_cleared(self._tables.mixes, self._stages.losses.upper <= self._tables.payoff_below(most))

    def stages_for_lemma(self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq) -> Iterable[Stage]:
        if among.size == 0:
            return []
        paid = self._is_paid_for(self._stages.losses.upper, self._stages.information(divergence).lower, m, delta)
        return self._one_of_each_kind(among, paid.take(among, axis=1))

    def _one_of_each_kind(self, among: Parameters, cleared: Mask) -> Iterable[Stage]:
        """The stages that are not cleared, by column and place in `among`. Those of one kind have the same d and I."""
        doubtful = members(~cleared)
        places: Iterable[int] = doubtful.tolist()
        if len(doubtful) > _FEW_STAGES:
            spend(len(doubtful) / 10)
            kinds = self._tables.stage_kinds.take(among, axis=1).take(doubtful)
            places = dict(zip(kinds.tolist(), places, strict=True)).values()
        return [(among.item(place % len(among)), place // len(among)) for place in places]

    def stages_for_rivals(
        self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq
    ) -> Iterator[tuple[int, int, int]]:
        game = self.game
        if among.size == 0 or game.ranks[self.true] == game.ranks[self._tables.order[-1]]:
            return
        spend(len(among))
        rivals = self._rivals
        losses = self._stages.losses.upper
        own = self._stages.information(divergence).lower
        least = rivals.least_information(divergence, game.first_with_mix[among].tolist())
        paid = self._is_paid_for(losses.take(among, axis=1), own.take(among, axis=1) + least, m, delta)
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
        spend(10 + learned.size / 200)
        due = losses + self._tables.payoff_above(delta) if delta else losses
        return due <= self._tables.payoff_below(m) * learned

    def stages_for_step(self, among: Parameters, divergence: Divergence, most: fmpq) -> Iterable[Stage]:
        return _not_cleared(among, self._stages.information(divergence).upper <= below(most))

    def stages_for_prices(self, among: Parameters, charges: list[Charge], delta: fmpq) -> Iterable[Stage]:
        game = self.game
        tables = self._tables
        spend(
            30 + (len(charges) + 10) * game.family.law_ids.size / 4000 + len(charges) * game.height * game.width / 100
        )
        by_cell = np.zeros((game.width * game.height, len(among)))
        batch = 1 + 2**20 // (len(by_cell) + game.count)
        for start in range(0, len(charges), batch):
            some = charges[start : start + batch]
            prices = np.array([tables.payoff_below(charge.price) for charge in some])
            rates = np.array([tables.rates(charge.evidence) for charge in some])
            covers = np.array([charge.covers for charge in some]).take(among, axis=1)
            by_cell += np.minimum(prices * rates.T, 2.0**500) @ covers.astype(float)
        paid = np.einsum(
            "crp,rp->cp", by_cell.reshape(game.width, game.height, len(among)), tables.x.take(among, axis=1)
        )
        # No term is negative, so the error is relative.
        paid *= 1 - tables.roundings - 2 * len(charges) * ROUNDOFF
        due = self._stages.losses.upper.take(among, axis=1) + tables.payoff_above(delta)
        return _stages_at(among, ~(due <= paid))

    def rivals_for_gain(self, played: int, column: int, divergence: Divergence, least: fmpq) -> Iterable[int]:
        cleared = self._rivals.information(divergence, played)[column] >= above(least)
        return map(int, self._rivals.parameters[~cleared])

    def paying_stages(self, weights: Mapping[int, fmpq]) -> Mask:
        tables = self._tables
        law_ids = self.game.family.law_ids
        spend(20 + law_ids.size / 1000 + len(weights) * law_ids[0].size / 2)
        true_laws = law_ids[self.true].ravel().tolist()
        spent = [0.0] * len(true_laws)
        for rival, weight in weights.items():
            price = tables.payoff_above(weight)
            for cell, theirs in enumerate(law_ids[rival].ravel().tolist()):
                if theirs != true_laws[cell]:
                    spent[cell] += price * tables.finite_divergence(true_laws[cell], theirs)
        with np.errstate(over="ignore", invalid="ignore"):
            most = np.array(spent).reshape(law_ids[0].shape).T @ tables.x
            most *= 1 + tables.roundings + 2 * len(weights) * ROUNDOFF
            # A weight of x* may have underflowed, and so may a term.
            most += (1 + max(spent)) * 2.0**-500
        cleared: Mask = most < self._stages.losses.lower
        return cleared

    def cells_for_truncation(self, divergence: Divergence) -> Iterable[tuple[int, int, int]]:
        game = self.game
        entries = self._tables.entries
        order = entries.order
        cells = Divergences(entries, self.true, entries.cells(range(game.height), 0, game.count))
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
        tables = self._tables
        if tables.products:
            leads = tables.products.largest_leads(tables.place[self.true], count)
            for row, column in np.argwhere(~(leads.T[rows] < below(most))).tolist():
                yield (rows[row], column), tables.order[:count]
            return
        entries = tables.entries
        outcomes = entries.cells(rows, 0, count)
        _, ratios = entries.chances_and_ratios(self.true, outcomes)
        cleared = (ratios == IMPOSSIBLE) | (2.0**-80 - ratios < below(most))
        for group in outcomes.groups[~cleared]:
            row, column, place = np.unravel_index(group, (len(rows), self.game.width, count))
            yield (rows[row], int(column)), entries.order[place : place + 1]


def _not_cleared(among: Parameters, cleared: Mask) -> Iterator[Stage]:
    return _stages_at(among, ~cleared.take(among, axis=1))


def _stages_at(among: Parameters, chosen: Mask) -> Iterator[Stage]:
    """The chosen stages, which are given by column and place in `among`."""
    for flat in members(chosen):
        column, place = divmod(int(flat), len(among))
        yield among.item(place), column
