"""The budgets under one true parameter, and the estimates that each covers (docs/theory/budgets.md).

Arrays run over θ in `Information.order`.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.checks.bounds.claims import Budget, Comparison
from certeq.checks.bounds.levels import Levels
from certeq.checks.conditions.information import Information
from certeq.model.numeric import Floats, Indices, Mask
from certeq.symbolic.strategies import Estimator

_COMPARISONS: tuple[Comparison, ...] = ("twin", "raised", "true")
_TWIN, _RAISED, _TRUE = range(3)
_MISSING = 1 << 30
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
        return Offers._make(map(np.concatenate, zip(self, others, strict=True)))


class Coverage:
    """The wrong levels of all the factors, in one list."""

    def __init__(self, information: Information, levels: Levels, true: int) -> None:
        factoring = levels.factoring
        self._information = information
        self._factoring = factoring
        self._true = true
        self.is_sparse = _SPARSE * len(information.order) < factoring.size
        positions = range(len(factoring.factors))
        listed = [levels.budgets(position, true) for position in positions]
        self._budgets = [budget for own in listed for budget in own.budgets]
        self._positions = np.array([budget.position for budget in self._budgets])
        self._caps = np.concatenate([own.caps for own in listed])

        self._levels = levels.by_place
        self._reached = np.concatenate([listed[k].covers.take(self._levels[k], axis=1) for k in positions])
        self._by_row = np.concatenate([own.rates for own in listed])

        shorts = [levels.shorts(position, true) for position in positions]
        self._short = np.array([short.take(own) for short, own in zip(shorts, self._levels, strict=True)])
        self._short_counts = [1 + int(np.count_nonzero(short)) for short in shorts]
        self._codes = factoring.codes[information.order]
        self._twins = np.array([own.twins for own in listed])
        self._ranks = np.concatenate([information.solved.ranks, [-_MISSING]])
        self._offers: dict[Estimator, Offers] = {}

    @cached_property
    def lower_count(self) -> int:
        """What stands for |Lo| in the chance of a value-biased estimate in Lo."""
        lower = self._information.ranks < self._ranks[self._true]
        count = int(np.count_nonzero(lower))
        patterns = math.prod(self._short_counts) - 1
        if count <= patterns:
            return count
        left_below = self._ranks[self._factoring.decoded(self._raised[lower])] < self._ranks[self._true]
        return min(count, patterns + int(left_below.sum()))

    def offers(self, strategy: Estimator) -> Offers:
        """The budgets of one level each, without those that cover no more than cheaper ones do."""
        if strategy not in self._offers:
            self._offers[strategy] = self._single_offers(strategy)
        return self._offers[strategy]

    def rates(self, offers: Offers, columns: Indices, played: Indices) -> Floats:
        """By budget and stage, the evidence that the stage spends."""
        by_level = self._rates_by_level(columns, played)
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
        spent = (self._rates_by_level(columns, played) * reached * times) @ reached.T
        shares = (spent + spent.T) / (power * log_k + 1 + np.maximum.outer(self._caps, self._caps) / 2)
        shares *= self._positions[:, None] < self._positions
        best = np.argsort(-shares, axis=None, kind="stable")[:most]
        first, second = np.divmod(best[shares.ravel()[best] > 1.01], len(shares))

        def is_likely(gaps: Indices) -> Mask:
            return (gaps < _MISSING) & (strategy.bias(np.maximum(gaps, 0)) <= power)

        one = self._positions[first]
        other = self._positions[second]
        own_levels = np.array([budget.level for budget in self._budgets])[:, None]
        covers = self._reached[first] & self._reached[second]
        covers &= is_likely(self._gaps_to(self._codes + self._moves[one] + self._moves[other]))
        covers &= is_likely(self._gaps[_TWIN, one]) | (self._levels[other] == own_levels[second])
        covers &= is_likely(self._gaps[_TWIN, other]) | (self._levels[one] == own_levels[first])
        return Offers(first, second, np.full(len(first), _TWIN), np.full(len(first), power), covers)

    def budget(self, offers: Offers, place: int, price: Fraction) -> Budget:
        first = self._budgets[offers.first.item(place)]
        second = self._budgets[offers.second.item(place)]
        levels: tuple[tuple[int, int], ...] = ((first.position, first.example),)
        cap = first.cap
        if second is not first:
            levels += ((second.position, second.example),)
            cap = max(cap, second.cap)
        return Budget(levels, _COMPARISONS[offers.against.item(place)], offers.powers.item(place), cap, price)

    def _rates_by_level(self, columns: Indices, played: Indices) -> Floats:
        by_level: Floats = self._all_rates.take(columns * len(self._codes) + played, axis=1)
        by_level[by_level < _LEAST_RATE] = 0
        return by_level

    @cached_property
    def _all_rates(self) -> Floats:
        by_cell = self._by_row.reshape(-1, self._by_row.shape[2])
        return np.asarray(by_cell @ self._information.mixes).reshape(len(self._budgets), -1)

    def _single_offers(self, strategy: Estimator) -> Offers:
        bias = strategy.biases(len(self._codes))
        comparisons, listed = zip(*self._menu(strategy, bias), strict=True)
        against = np.array(comparisons)
        powers = np.array(listed)
        widest = (bias.searchsorted(powers, side="right") - 1).astype(np.int32)
        covers = self._gaps_by_budget[against] <= widest[..., None]
        covered = np.zeros_like(covers)
        for step in range(1, len(covers)):
            np.logical_or(covered[step - 1], covers[step - 1], out=covered[step])
        kept = (covers > covered).any(axis=2)
        steps, places = kept.nonzero()
        return Offers(places, places, against[steps], powers[kept], covers[kept])

    def _menu(self, strategy: Estimator, bias: Indices) -> list[tuple[int, Indices]]:
        """Comparisons with a power for each level, from the cheapest on. The last ones cover all that is reached."""
        none = np.zeros(len(self._caps), np.intp)
        menu = [] if self.is_sparse else [(_TWIN, none), (_RAISED, none)]
        if not self._factoring.is_product:
            menu.append((_TRUE, none))
        if not strategy.biased:
            return menu
        last = _RAISED if self._factoring.is_product else _TRUE
        most = bias[(self._gaps_by_budget[last] * self._reached).max(axis=1, initial=0)]
        if strategy.weight:
            return [*menu, (last, most // 4), (last, most // 2), (last, most)]
        if self.is_sparse:
            return [*menu, (last, most)]
        return [*menu, (_TWIN, most), (_RAISED, most), (last, most)]

    @cached_property
    def _gaps_by_budget(self) -> NDArray[np.int32]:
        """`_gaps` by comparison, budget and θ. A θ that the budget does not reach counts as missing."""
        gaps = self._gaps.astype(np.int32).take(self._positions, axis=1)
        # An outcome that excludes a level does so whatever the bias.
        gaps[:, self._caps == 0] = 0
        np.maximum(gaps, ~self._reached * np.int32(_MISSING), out=gaps)
        return gaps

    @cached_property
    def _gaps(self) -> Indices:
        """By comparison, factor and θ: by how many ranks θ is above what it is compared with, or above its twin."""
        twin = self._information.ranks - self._ranks[self._twins]
        # No budget of a sparse family compares with the raised parameter.
        raised = twin if self.is_sparse else self._gaps_to(self._raised + self._moves * ~self._short)
        if self._factoring.is_product:
            return np.array([twin, np.minimum(twin, raised)])
        true = self._information.ranks - self._ranks[self._true]
        return np.array([twin, np.minimum(twin, raised), np.minimum(twin, true)])

    @cached_property
    def _moves(self) -> Indices:
        """By factor and θ, what its code gains if that factor takes the true level."""
        factoring = self._factoring
        moves: Indices = (factoring.levels[self._true, :, None] - self._levels) * factoring.strides[:, None]
        return moves

    @cached_property
    def _raised(self) -> Indices:
        raised: Indices = self._codes + (self._moves * self._short).sum(axis=0)
        return raised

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
