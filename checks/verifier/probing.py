"""The claims about the probing strategy, for the constants that the certificate lists (docs/theory/probing.md)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import (
    ONE,
    ZERO,
    Real,
    accurately,
    at_least,
    expm1,
    greatest,
    log,
    product,
    quotient,
    total,
)
from certeq.checks.verifier.claims import PROJECT, Proved
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.cover import check_cover
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.fields import distribution, integer, numbers, require, support
from certeq.checks.verifier.floor import claimed_floor
from certeq.checks.verifier.game import Cell
from certeq.checks.verifier.truth import Settings
from certeq.model.normal_form import listed, record
from certeq.model.options import MAX_HORIZON
from certeq.model.rationals import lower_end, read_literal

_ROUNDING = fmpq(1001, 1000)
_PRIOR_SPREAD = 8
_HALF = fmpq(1, 2)
_SCOPE = "with the listed constants"
"""Nothing here shows that they are those which `Learner` takes for the listed slack."""


class _Leader(NamedTuple):
    """proven: whether C3 or a cover shows that the price is enough. x: the witness of δ."""

    s: fmpq
    price: fmpq
    early: fmpq
    proven: bool
    x: Sequence[fmpq] | None

    def at(self, level: int) -> fmpq:
        return max(self.price, self.early / (1 + level) ** 2)


class CheckedProbing:
    """The constants of the strategy, with their covers checked."""

    def __init__(self, conditions: Conditions, settings: Settings, given: object) -> None:
        require(given is not None, "the constants of the probing strategy are missing.")
        fields = record(given, {"slack", "patience", "leaders"})
        require(read_literal(fields["slack"]) > 0, "the slack is not positive.")
        self._game = conditions.game
        self._conditions = conditions
        self._settings = settings
        self._patience = integer(fields["patience"], 1, MAX_HORIZON)
        entries = listed(fields["leaders"])
        require(len(entries) == self._game.count, "there must be one leader for each parameter.")
        self._leaders = [self._read(parameter, entry) for parameter, entry in enumerate(entries)]
        exponents: dict[int, fmpq] = {}
        for rank, leader in zip(self._game.ranks.tolist(), self._leaders, strict=True):
            require(exponents.setdefault(rank, leader.s) == leader.s, "leaders of one value must share one s.")

    def _read(self, parameter: int, given: object) -> _Leader:
        fields = record(given, {"s", "price", "early"}, {"cover", "x"})
        s, price, early = numbers([fields["s"], fields["price"], fields["early"]], 3)
        require(0 < s < 1, "s must lie between 0 and 1.")
        require(early > 0 or not self._above(parameter), "the early price must be positive.")
        has_cover = fields.get("cover") is not None
        if has_cover:
            check_cover(self._game, parameter, fields["cover"], price, s)
        x = None if fields.get("x") is None else distribution(fields["x"], self._game.height)
        return _Leader(s, price, early, has_cover or bool(self._conditions.c3[parameter]), x)

    def _above(self, parameter: int) -> list[int]:
        return np.flatnonzero(self._game.ranks > self._game.ranks[parameter]).tolist()

    def _of_rank(self, rank: int) -> list[int]:
        return np.flatnonzero(self._game.ranks == rank).tolist()

    @cached_property
    def _is_uniformly_good(self) -> bool:
        return all(leader.proven for leader in self._leaders)

    def check(self, true: int, entry: Mapping[str, Any]) -> Iterator[Proved]:
        """The claims under one true parameter."""
        claims = record(entry["probing"], {"growth", "log_coefficient"}, {"bound_at_horizon"})
        growth = claims["growth"]
        require(growth in ("bounded", "logarithmic", "at-most-logarithmic", "open"), "the growth is unknown.")
        if growth != "open" or claims["log_coefficient"] is not None:
            equal = [self._leaders[leader] for leader in self._of_rank(self._game.ranks[true])]
            require(all(leader.proven for leader in equal), "each leader of this value needs a cover, or C3.")
            coefficient = product(self._settings.exponent, _ROUNDING, max(leader.price for leader in equal))
            require(coefficient <= read_literal(claims["log_coefficient"]), "log_coefficient is below c·ρ·M.")
            require(growth != "bounded" or not coefficient, "a bounded loss needs every price of this value to be 0.")
            if growth == "logarithmic":
                has_floor = claimed_floor(entry) > 0 and self._is_uniformly_good
                require(has_floor, "a logarithmic loss needs a floor, and a proven price for every leader.")
            yield f"{_SCOPE}, the loss is {growth}, with limsup L_n/log n ≤ {claims['log_coefficient']}", PROJECT

        if claims.get("bound_at_horizon") is not None:
            horizon = self._settings.horizon or 0
            require(horizon, "there is a bound at the horizon, but no horizon.")
            bound = read_literal(claims["bound_at_horizon"])
            largest = max(ZERO, self._game.values[true] - min(self._game.family.payoffs(true).entries()))
            proven = bound >= largest * horizon or at_least(bound, partial(self._bound, true, horizon, largest))
            require(proven, "bound_at_horizon is below what the constants prove.")
            yield f"{_SCOPE}, L_n ≤ {claims['bound_at_horizon']} at n = {horizon:,}", PROJECT

    def _bound(self, true: int, horizon: int, largest: fmpq) -> Real:
        """The terms of "The bound at a horizon"."""
        game = self._game
        rank = int(game.ranks[true])
        higher = self._above(true)
        growth = product(self._settings.exponent, log(fmpq(2)))
        firsts = _first_counts(self._patience, horizon)
        half_gap = min(((game.values[leader] - game.values[true]) / 2 for leader in higher), default=ZERO)
        delta = min(half_gap, *(self._gain(leader, len(firsts) - 1) for leader in self._of_rank(rank)))

        terms = [product(largest * (1 + rank) + delta, self._lower_stages(rank, firsts))]

        errors = {leader: self._error_price(true, leader) for leader in [*self._of_rank(rank), *higher]}
        terms.append(product(fmpq(2), total(errors.values())))
        slope = product(growth, _HALF, total(errors[leader] for leader in higher))
        terms.append(greatest([product(slope, fmpq(m)) - delta * first for m, first in enumerate(firsts)]))

        for own in range(rank, int(game.ranks.max())):
            leaders = self._of_rank(own)
            prices = [_ROUNDING * max(self._leaders[leader].at(m) for leader in leaders) for m in range(len(firsts))]
            start = log(fmpq(_PRIOR_SPREAD * len(self._above(leaders[0])))) + 2
            terms.append(product(prices[0] / self._leaders[leaders[0]].s, start))
            gain = (game.values[leaders[0]] - game.values[true]) / 2
            spent = [product(growth, total(prices[1 : m + 1])) - gain * first for m, first in enumerate(firsts)]
            terms.append(greatest(spent))
        return total(terms)

    def _lower_stages(self, rank: int, firsts: list[int]) -> Real:
        """Σ min(1, |Lo|/bias) over the counts of these levels."""
        lower = fmpq(int(np.count_nonzero(self._game.ranks < rank)))
        terms: list[Real] = []
        for m, first in enumerate(firsts):
            chance = quotient(lower, expm1(product(self._settings.exponent * m, log(fmpq(2)))) + 1)
            terms.append(product(fmpq(first or self._patience), chance if chance < 1 else ONE))
        return total(terms)

    def _information(self, s: fmpq, true: int, about: int, cells: Mapping[Cell, fmpq]) -> Real:
        return self._game.divergence(Divergence("h", s), true, about, cells)

    def _gain(self, parameter: int, level: int) -> fmpq:
        """δ: the least that the leader's x gains in the probing game, over the rivals and the columns; or 0."""
        leader = self._leaders[parameter]
        if leader.x is None:
            return ZERO
        gains = []
        for column, earned in enumerate(self._game.earnings(parameter, leader.x)):
            cells = {(row, column): leader.x[row] for row in support(leader.x)}
            for rival in self._above(parameter):
                learnt = accurately(partial(self._information, leader.s, parameter, rival, cells))
                least = learnt if isinstance(learnt, fmpq) else lower_end(learnt)
                gains.append(earned - self._game.values[parameter] + product(leader.at(level) / leader.s, least))
        return max(ZERO, min(gains, default=ZERO))

    def _error_price(self, true: int, parameter: int) -> Real:
        """C_θ: over the cells where the leader's law is wrong, the most that this costs for each unit of h_½."""
        family = self._game.family
        leader = self._leaders[parameter]
        errors = family.payoffs(parameter) - family.payoffs(true)
        prices = []
        for row, column in np.argwhere(self._game.differing(true, parameter)).tolist():
            cell = {(row, column): ONE}
            excesses = [
                self._information(leader.s, parameter, rival, cell) - self._information(leader.s, true, rival, cell)
                for rival in self._above(parameter)
            ]
            error = errors[row, column] + product(_ROUNDING * leader.at(0) / leader.s, greatest(excesses))
            prices.append(quotient(error, accurately(partial(self._information, _HALF, true, parameter, cell))))
        return greatest(prices)


def _first_counts(patience: int, horizon: int) -> list[int]:
    """The first count of each level that is reached before the horizon."""
    return [0, *(patience << m for m in range(((horizon - 1) // patience).bit_length()))]
