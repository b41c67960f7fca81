"""The budgets under one true parameter, and the estimates that each covers (docs/theory/budgets.md).

Arrays run over θ in `Information.order`.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certeq.checks.bounds.claims import Budget, Comparison
from certeq.checks.bounds.levels import Levels
from certeq.checks.conditions.information import Information
from certeq.model.numeric import Floats, Indices, Mask
from certeq.symbolic.strategies import Estimator

_COMPARISONS: tuple[Comparison, ...] = ("twin", "raised", "true")
_TWIN, _RAISED, _TRUE = range(3)
_MISSING = 1 << 40
"""The gap in rank to a parameter that is not in the family."""
_LEAST_RATE = 1e-30
_SPARSE = 4
"""In a family with under one in so many games of its product, too few estimates have twins to be worth a search."""


class Offers(NamedTuple):
    """Budgets that may be given a price.

    first, second: the place of each of its levels in `Coverage`. They are the same if it has one.
    against: the place of its comparison. covers: by budget and θ.
    """

    first: Indices
    second: Indices
    against: Indices
    powers: Indices
    covers: Mask

    def only(self, chosen: Mask) -> "Offers":
        return Offers._make(part[chosen] for part in self)

    def joined(self, others: "Offers") -> "Offers":
        return _joined([self, others])


def _joined(parts: list[Offers]) -> Offers:
    return Offers._make(map(np.concatenate, zip(*parts, strict=True)))


class Coverage:
    """The wrong levels of all the factors, in one list."""

    def __init__(self, information: Information, levels: Levels, true: int) -> None:
        factoring = levels.factoring
        self._information = information
        self._factoring = factoring
        self._true = true
        self._is_sparse = _SPARSE * len(information.order) < factoring.size
        positions = range(len(factoring.factors))
        listed = [(position, budget) for position in positions for budget in levels.budgets(position, true)]
        self._budgets = [budget for _, budget in listed]
        self._positions = np.array([position for position, _ in listed])
        self._caps = np.array([float(budget.cap) for budget in self._budgets])

        self._levels = factoring.levels[information.order].T
        self._reached = np.array([budget.covers[self._levels[position]] for position, budget in listed])
        by_cell = np.concatenate([budget.rates for budget in self._budgets])
        self._rates = (by_cell @ information.mixes).reshape(len(listed), -1)
        self._rates[self._rates < _LEAST_RATE] = 0

        shorts = [levels.shorts(position, true) for position in positions]
        self._short = np.array([short[own] for short, own in zip(shorts, self._levels, strict=True)])
        self._short_counts = [1 + int(short.sum()) for short in shorts]
        self._codes = factoring.codes[information.order]
        self._moves = (factoring.levels[true, :, None] - self._levels) * factoring.strides[:, None]
        self._raised = self._codes + (self._moves * self._short).sum(axis=0)
        self._ranks = np.append(information.solved.ranks, -_MISSING)
        self._offers: dict[Estimator, Offers] = {}

    @cached_property
    def lower_count(self) -> int:
        """What stands for |Lo| in the chance of a value-biased estimate in Lo."""
        lower = self._information.ranks < self._ranks[self._true]
        left_below = self._ranks[self._factoring.decoded(self._raised[lower])] < self._ranks[self._true]
        return min(int(lower.sum()), math.prod(self._short_counts) - 1 + int(left_below.sum()))

    def offers(self, strategy: Estimator) -> Offers:
        """The budgets of one level each, without those that cover no more than cheaper ones do."""
        if strategy not in self._offers:
            self._offers[strategy] = self._single_offers(strategy)
        return self._offers[strategy]

    def rates(self, offers: Offers, columns: Indices, played: Indices) -> Floats:
        """By budget and stage, the evidence that the stage spends."""
        by_level = self._rates.take(columns * len(self._codes) + played, axis=1)
        rates: Floats = by_level[offers.first]
        paired = offers.first != offers.second
        if paired.any():
            rates[paired] += by_level[offers.second[paired]]
        rates *= offers.covers.take(played, axis=1)
        return rates

    def amounts(self, offers: Offers, *, moving: bool = False) -> Floats:
        """Each budget's amount where log K_n = 0. moving: whether its threshold is only known stage by stage."""
        caps = np.maximum(self._caps[offers.first], self._caps[offers.second])
        overshoots = 1 + caps if moving else caps / -np.expm1(-caps - _LEAST_RATE)
        amounts = overshoots + self._log_patterns[offers.against, self._positions[offers.first]]
        return np.where(caps > 0, amounts, 1)

    def overspent_pairs(
        self, strategy: Estimator, log_k: float, columns: Indices, played: Indices, times: Floats, most: int
    ) -> Offers:
        """The budgets of two levels that these stages, each played so many times, overspend the most."""
        power = strategy.allowance
        reached = self._reached[:, played] & (self._caps > 0)[:, None]
        spent = (self._rates[:, columns * len(self._codes) + played] * reached * times) @ reached.T
        shares = (spent + spent.T) / (power * log_k + 1 + np.maximum.outer(self._caps, self._caps) / 2)
        shares *= self._positions[:, None] < self._positions
        best = np.argsort(-shares, axis=None, kind="stable")[: 0 if self._is_sparse else most]
        first, second = np.divmod(best[shares.ravel()[best] > 1.01], len(shares))

        def is_likely(gaps: Indices) -> Mask:
            return _powers_needed(strategy, gaps) <= power

        one = self._positions[first]
        other = self._positions[second]
        own_levels = np.array([budget.level for budget in self._budgets])[:, None]
        covers = self._reached[first] & self._reached[second]
        covers &= is_likely(self._gaps_to(self._codes + self._moves[one] + self._moves[other]))
        covers &= is_likely(self._gaps[_TWIN, one]) | (self._levels[other] == own_levels[second])
        covers &= is_likely(self._gaps[_TWIN, other]) | (self._levels[one] == own_levels[first])
        return Offers(first, second, np.full(len(first), _TWIN), np.full(len(first), power), covers)

    def budget(self, offers: Offers, place: int, price: Fraction) -> Budget:
        chosen = sorted({offers.first.item(place), offers.second.item(place)})
        levels = tuple(self._example(k) for k in chosen)
        cap = max(self._budgets[k].cap for k in chosen)
        return Budget(levels, _COMPARISONS[offers.against[place]], offers.powers.item(place), cap, price)

    def _example(self, place: int) -> tuple[int, int]:
        position = self._positions.item(place)
        return position, self._factoring.factors[position].examples.item(self._budgets[place].level)

    def _single_offers(self, strategy: Estimator) -> Offers:
        needed = _powers_needed(strategy, self._gaps).take(self._positions, axis=1)
        needed *= self._reached & (self._caps > 0)[:, None]
        covered = ~self._reached
        parts = []
        for against, powers in self._menu(strategy, needed):
            covers = (needed[against] <= powers[:, None]) & self._reached
            places = np.flatnonzero((covers & ~covered).any(axis=1))
            covered |= covers
            parts.append(Offers(places, places, np.full(len(places), against), powers[places], covers[places]))
        return _joined(parts)

    def _menu(self, strategy: Estimator, needed: Indices) -> list[tuple[int, Indices]]:
        """Comparisons with a power for each level, from the cheapest on. The last ones cover all that is reached."""
        none = np.zeros(len(self._caps), np.intp)
        menu = [] if self._is_sparse else [(_TWIN, none), (_RAISED, none)]
        if not self._factoring.is_product:
            menu.append((_TRUE, none))
        if not strategy.biased:
            return menu
        last = _RAISED if self._factoring.is_product else _TRUE
        most = needed[last].max(axis=1)
        if strategy.weight:
            return [*menu, (last, most // 4), (last, most // 2), (last, most)]
        if self._is_sparse:
            return [*menu, (last, most)]
        return [*menu, (_TWIN, most), (_RAISED, most), (last, most)]

    @cached_property
    def _gaps(self) -> Indices:
        """By comparison, factor and θ: by how many ranks θ is above what it is compared with, or above its twin."""
        twin = self._gaps_to(self._codes + self._moves)
        raised = self._gaps_to(self._raised + self._moves * ~self._short)
        true = self._information.ranks - self._ranks[self._true]
        return np.array([twin, np.minimum(twin, raised), np.minimum(twin, true)])

    def _gaps_to(self, codes: Indices) -> Indices:
        gaps: Indices = self._information.ranks - self._ranks[self._factoring.decoded(codes)]
        return gaps

    @cached_property
    def _log_patterns(self) -> Floats:
        """By comparison and factor: the logarithm of the number of ways in which the other factors are changed."""
        level_counts = [len(factor.law_ids) for factor in self._factoring.factors]
        logs = np.log([[1] * len(level_counts), self._short_counts, level_counts])
        others: Floats = np.minimum(logs.sum(axis=1, keepdims=True) - logs, math.log(len(self._codes)))
        return others


def _powers_needed(strategy: Estimator, gaps: Indices) -> Indices:
    """The power of K_t by which an estimate can be less likely than a parameter so many ranks below it."""
    return np.where(gaps < _MISSING, strategy.bias(np.maximum(gaps, 0)), _MISSING)
