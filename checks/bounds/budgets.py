"""Bounds that charge the evidence about each factor, and not each parameter (docs/theory/budgets.md).

Losses and prices are in units of the range of the rewards until they are rounded for the witness.
"""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.bounds.claims import Gain, Pricing
from certeq.checks.bounds.coverage import Coverage, Offers
from certeq.checks.bounds.levels import Levels
from certeq.checks.bounds.prices import Prices
from certeq.checks.bounds.program import Program, paying
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.rationals import Rounded, decimal, to_fraction
from certeq.symbolic.strategies import Estimator

_DIGITS = 5
_LEAST_LOSS = 1e-100
_ROOM = 1 + 1e-7
"""Covers the rounding of the floats that add up a bound."""
_PAIRS_A_ROUND = 12
_RIVAL_S = fmpq(1, 4)
_TYPICAL_LAST_STAGE = 10_000


class Priced(NamedTuple):
    """The logarithm of a bound, and its witness."""

    log_bound: float
    pricing: Pricing


class _Stages(NamedTuple):
    """Pairs of a column and the place of an estimate, each with what the prices must pay for it."""

    columns: Indices
    played: Indices
    demands: Floats

    def only(self, chosen: Mask) -> "_Stages":
        return _Stages(self.columns[chosen], self.played[chosen], self.demands[chosen])


class _Counts(NamedTuple):
    """Bounds on the number of all stages, and of those in Lo. An infinite one is of no use."""

    stages: float = math.inf
    lower: float = math.inf


class _Solution(NamedTuple):
    """The witness, and its cost: `constant` + `slope`·log K_n. times: how many stages player 2 needs to spend it."""

    pricing: Pricing
    constant: float
    slope: float
    times: float


class Budgets:
    """The bounds by budgets under one true parameter. Each is None where no prices can pay for every stage."""

    def __init__(self, prices: Prices, levels: Levels, exponent: fmpq) -> None:
        information = prices.information
        self._information = information
        self._true = prices.true
        self._c = float(exponent)
        self._scale = float(information.scale)
        self._higher, self._stop = information.above(prices.true)
        self._coverage = Coverage(information, levels, prices.true)
        self._loses: Mask = np.asarray(prices.losing.any(axis=0))
        stages = prices.losing.ravel().nonzero()[0]
        columns, played = np.divmod(stages, len(self._loses))
        losses = prices.losses.take(stages)
        self._losing = _Stages(columns, played, np.maximum(losses, _LEAST_LOSS))

    @property
    def lower_count(self) -> int:
        """What stands for |Lo| in the chance of a value-biased estimate in Lo."""
        return self._coverage.lower_count

    def at_horizon(self, strategy: Estimator, horizon: int, lower: float) -> Priced | None:
        """The bound at a horizon. lower: a bound on the number of stages in Lo."""
        log_k = self._c * math.log(horizon)
        offers = self._coverage.offers(strategy)
        # Budgets of two levels double the work, and gain the other strategies little.
        rounds = 2 if strategy.allowance else 0
        found = self._solve(strategy, offers, self._losing, _Counts(horizon, lower), log_k, rounds)
        return found and self._priced(found.constant + found.slope * log_k, found.pricing)

    def pays_for_higher(self, strategy: Estimator) -> bool:
        """Whether each estimate in H that loses has a budget that does not grow with n. Usually one has none."""
        offers = self._coverage.offers(strategy)
        covered = offers.covers[offers.powers == 0, : self._higher].any(axis=0)
        return not (self._loses[: self._higher] > covered).any()

    def for_every_n(self, strategy: Estimator, lower: float, places: Indices | slice = slice(None)) -> Priced | None:
        """The bound by those budgets that do not grow with n. places: the estimates to pay for, if not all."""
        offers = self._coverage.offers(strategy)
        offers = offers.only(offers.powers == 0)
        counted = np.zeros(len(self._loses), dtype=bool)
        counted[places] = True
        stages = self._losing.only(counted[self._losing.played])
        found = self._solve(strategy, offers, stages, _Counts(lower=lower), 0, rounds=0 if strategy.biased else 1)
        return found and self._priced(found.constant, found.pricing)

    def log_coefficient(self, strategy: Estimator, lasting: Mask) -> Priced | None:
        """An upper limit of L_n/log n, to which only these estimates in H add, by place."""
        offers = self._coverage.offers(strategy)
        columns, played, demands = self._losing.only(lasting[self._losing.played])
        rates = self._coverage.rates(offers, columns, played)
        if not rates.any(axis=0).all():
            return None
        # A budget that does not grow with n adds nothing, whatever its price.
        free_rates = rates * (offers.powers == 0)[:, None]
        is_free = free_rates.any(axis=0)
        prices = paying(free_rates[:, is_free], demands[is_free])
        if not is_free.all():
            rates = rates[:, ~is_free]
            needed = rates.any(axis=1)
            program = Program(rates[needed], offers.powers[needed].astype(float), demands[~is_free])
            program.solve()
            prices[needed] = program.prices()
        rounded = self._round(prices)
        budgets = tuple(self._coverage.budget(offers, place, price) for place, price in rounded.items())
        return self._priced(self._c * float(prices @ offers.powers), Pricing(budgets))

    def with_gain(self, strategy: Estimator, lower: float) -> Priced | None:
        """The bound under C2, where every stage before the last estimate in H is made to gain δ."""
        offers = self._coverage.offers(strategy)
        covers = offers.covers.copy()
        covers[offers.powers > 0, self._higher :] = False
        offers = offers._replace(covers=covers)
        counts = _Counts(lower=lower)
        log_k = self._c * math.log(_TYPICAL_LAST_STAGE)
        plain = self._solve(strategy, offers, self._losing, counts, log_k, rounds=0, moving=True)
        if plain is None or not plain.slope:
            return None

        information = self._information
        losses = information.losses(self._true) + information.loss_error
        columns, played = np.indices(losses.shape).reshape(2, -1)
        stages = _Stages(columns, played, losses.ravel())
        unpaid = ~self._coverage.rates(offers, columns, played).any(axis=0) & (played < self._stop)
        free = stages.only(unpaid)
        rivals = self._least_about_rivals(free)
        # A gain of δ costs about δ for each stage that player 2 needs, and saves slope·c·log δ.
        delta = min(self._c * plain.slope / max(plain.times, 1), -free.demands.max(where=rivals == 0, initial=-np.inf))
        if delta < _LEAST_LOSS:
            return None
        rounded = _rounded(delta * self._scale * (1 - 1e-3))
        delta = float(rounded) / self._scale * _ROOM
        m = ((free.demands + delta)[rivals > 0] / rivals[rivals > 0]).max(initial=0)
        gain = Gain(to_fraction(_RIVAL_S), _rounded(m * self._scale * _ROOM), rounded)

        stages = stages._replace(demands=stages.demands + delta)
        stages = stages.only(~unpaid & (stages.demands > 0))
        log_k = self._c * max(1, math.log(self._c * plain.slope / delta))
        found = self._solve(strategy, offers, stages, counts, log_k, rounds=0, moving=True)
        return found and self._priced(self._bound_with_gain(strategy, found, gain), replace(found.pricing, gain=gain))

    def _bound_with_gain(self, strategy: Estimator, found: _Solution, gain: Gain) -> float:
        information = self._information
        m = float(gain.M) / self._scale
        weight = int(strategy.bias(information.ranks[:1] - information.solved.ranks[self._true])[0])
        a = self._c * (found.slope + m * float(gain.s) * weight) * _ROOM
        peak = a * max(0, math.log(a * self._scale / float(gain.delta)) - 1) if a else 0
        return found.constant + m * (1 + math.log(self._higher)) + peak

    def _least_about_rivals(self, stages: _Stages) -> Floats:
        """At an estimate of the true value, a lower bound on the h_s about every parameter in H. Elsewhere 0."""
        information = self._information
        least = np.zeros(len(stages.played))
        equal = np.flatnonzero(stages.played >= self._higher)
        mixes, places = np.unique(information.mixes.T[stages.played[equal]], axis=0, return_inverse=True)
        found = information.under_mixes(Divergence("h", _RIVAL_S), self._true, self._higher)
        by_mix = np.array([found.about(mix[None])[:, 0].min(axis=1) for mix in mixes])
        least[equal] = by_mix[places, stages.columns[equal]] - 2 * found.error
        return np.where(least > 1e7 * found.error, least, 0)

    def _solve(
        self,
        strategy: Estimator,
        offers: Offers,
        stages: _Stages,
        counts: _Counts,
        log_k: float,
        rounds: int,
        *,
        moving: bool = False,
    ) -> _Solution | None:
        """The cheapest prices for this log K_n. rounds: how often to add budgets of two levels."""
        coverage = self._coverage
        columns, played, demands = stages
        if not len(demands):
            return _Solution(Pricing(()), 0, 0, 0)
        counted = np.isfinite(counts)
        by_count = np.array([np.ones(len(played)), played >= self._stop])[counted]
        rates = np.concatenate([by_count, coverage.rates(offers, columns, played)])
        if not rates.any(axis=0).all():
            return None

        def amounts(offers: Offers, log_k: float) -> Floats:
            return coverage.amounts(offers, moving=moving) + log_k * offers.powers

        count_amounts = np.array(counts)[counted]
        program = Program(rates, np.concatenate([count_amounts, amounts(offers, log_k)]), demands)
        program.solve()
        for _ in range(0 if coverage.is_sparse else rounds):
            used = program.stages[program.times > 0]
            times = program.times[program.times > 0]
            added = coverage.overspent_pairs(strategy, log_k, columns[used], played[used], times, _PAIRS_A_ROUND)
            if not len(added.first):
                break
            program.add_budgets(coverage.rates(added, columns, played), amounts(added, log_k))
            program.solve()
            offers = offers.joined(added)

        prices = program.prices()
        rounded = self._round(prices)
        start = len(count_amounts)
        budgets = tuple(coverage.budget(offers, k - start, price) for k, price in rounded.items() if k >= start)
        any_stage = rounded.get(0) if counted[0] else None
        lower_stage = rounded.get(start - 1) if counted[1] else None
        constant = float(prices @ np.concatenate([count_amounts, amounts(offers, 0)]))
        slope = float(prices[start:] @ offers.powers)
        return _Solution(Pricing(budgets, any_stage, lower_stage), constant, slope, program.times.sum())

    def _round(self, prices: Floats) -> dict[int, Fraction]:
        """The positive prices by place, as short decimals in the user's units. The floats are raised to match."""
        places = prices.nonzero()[0]
        rounded = [_rounded(price * self._scale) for price in prices[places].tolist()]
        prices[places] = [price.numerator / price.denominator / self._scale for price in rounded]
        return dict(zip(places.tolist(), rounded, strict=True))

    def _priced(self, bound: float, pricing: Pricing) -> Priced:
        return Priced(math.log(bound * _ROOM) + math.log(self._scale) if bound else -math.inf, pricing)


def _rounded(amount: float) -> Fraction:
    """A short decimal that is no less than the amount, up to the rounding of floats."""
    if amount <= 0:
        return Rounded(0)
    power = math.floor(math.log10(amount)) + 1 - _DIGITS
    return decimal(math.ceil(amount * 10.0**-power), power)
