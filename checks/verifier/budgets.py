"""The bounds of docs/theory/budgets.md under one true parameter, and the check of their prices."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import (
    ONE,
    ZERO,
    Real,
    at_most,
    each,
    expm1,
    greatest,
    log,
    make_room,
    product,
    spend,
    total,
)
from certeq.checks.verifier.bounds import Biased, Formula
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.factors import MISSING, Evidence
from certeq.checks.verifier.fields import integer, optional, pairs, read_s, require
from certeq.checks.verifier.game import Parameters
from certeq.checks.verifier.prices import Prices
from certeq.checks.verifier.truth import Charge, Truth
from certeq.model.errors import InputError, located, quoted
from certeq.model.normal_form import listed, record
from certeq.model.numeric import Mask
from certeq.model.rationals import read_literal

_MOST_BUDGETS = 2000
_MOST_POWER = 10**6
_BYTES_FOR_EACH_CELL = 64
_EXCLUSION = Divergence("g", ZERO)

_Level = tuple[int, int]
"""A factor, and one of its levels."""


class _Budget(NamedTuple):
    """patterns: the number of likelihood ratios, over other factors, that its threshold allows for."""

    charge: Charge
    power: int
    cap: fmpq
    patterns: int


class _Gain(NamedTuple):
    s: fmpq
    m: fmpq
    delta: fmpq


class PricedBounds(NamedTuple):
    """What a witness's prices prove. Each is None if it has no such prices."""

    for_every_n: Formula | None = None
    at_horizon: Formula | None = None
    log_coefficient: fmpq | None = None


def check_prices(truth: Truth, strategy: Biased | None, estimates: Parameters, given: object) -> PricedBounds:
    """strategy: None for the MLE. estimates: those whose loss the bound for every n has to cover."""
    if given is None:
        return PricedBounds()
    with located("prices"):
        fields = record(given, set(), {"bound", "bound_at_horizon", *(["log_coefficient"] if strategy else [])})
        found = {key: _Pricing(truth, strategy, entry) for key, entry in fields.items() if entry is not None}
        return PricedBounds(
            found["bound"].for_every_n(estimates) if "bound" in found else None,
            found["bound_at_horizon"].at_horizon() if "bound_at_horizon" in found else None,
            found["log_coefficient"].log_coefficient() if "log_coefficient" in found else None,
        )


class _Pricing:
    """One witness, as read. Each bound first checks that the prices pay for the stages that it speaks of."""

    def __init__(self, truth: Truth, strategy: Biased | None, given: object) -> None:
        self._truth = truth
        self._strategy = strategy
        self._twins = truth.twins
        self._factors = truth.twins.factors
        fields = record(given, {"budgets"}, {"any_stage", "lower_stage", "gain"})
        entries = listed(fields["budgets"])
        require(len(entries) <= _MOST_BUDGETS, f"there are more than {_MOST_BUDGETS} budgets.")
        make_room(len(entries) * self._factors.most_cells * _BYTES_FOR_EACH_CELL)
        self._budgets = [self._read_budget(entry) for entry in entries]
        self._any_stage = _amount(optional(fields, "any_stage", "0"))
        self._lower_stage = _amount(optional(fields, "lower_stage", "0"))
        self._gain = None if fields.get("gain") is None else _read_gain(fields["gain"])
        require(strategy or not (self._lower_stage or self._gain), "the MLE has no lower_stage and no gain.")

    # The bounds

    def at_horizon(self) -> Formula:
        """Σ π·(amount + power·log K_n), plus the prices of n stages and of the N_n in Lo."""
        horizon = self._truth.settings.horizon
        if horizon is None:
            raise InputError("there are prices for a horizon but no horizon.")
        require(self._gain is None, "only a bound for every n has a gain.")
        self._check_stages(np.arange(self._truth.game.count))
        log_k = self._truth.settings.exponent * log(fmpq(horizon))
        cost = self._cost(_fixed_amount) + self._slope() * log_k + self._any_stage * horizon
        return partial(self._with_lower_stages, cost, horizon)

    def for_every_n(self, estimates: Parameters) -> Formula:
        require(not self._any_stage, "a bound for every n has no price for any stage.")
        if self._gain is None:
            require(not self._slope(), "with no gain, a bound for every n has only budgets of power 0.")
            self._check_stages(estimates)
            return partial(self._with_lower_stages, self._cost(_fixed_amount), None)

        truth = self._truth
        if self._strategy is None or not truth.higher.size:
            raise InputError("a gain needs a higher value.")
        self._budgets = list(map(self._only_on_higher, self._budgets))
        self._check_stages(estimates)
        s, m, delta = self._gain
        weight = int(self._strategy.weights(truth.higher).max())
        a = truth.settings.exponent * (self._slope() + m * s * weight)
        peak = greatest([a * (log(a / delta) - 1)]) if a else ZERO
        cost = self._cost(_moving_amount) + m * (1 + log(fmpq(len(truth.higher)))) + peak
        return partial(self._with_lower_stages, cost, None)

    def log_coefficient(self) -> fmpq:
        """c·Σ π·power, for prices that pay for the lasting rivals."""
        require(not self._any_stage and self._gain is None, "the coefficient has no gain, and no price for any stage.")
        self._check_stages(self._strategy.lasting if self._strategy else self._truth.higher)
        return self._truth.settings.exponent * self._slope()

    def _slope(self) -> fmpq:
        return total([budget.charge.price * budget.power for budget in self._budgets if budget.power])

    def _cost(self, amount: Callable[[Divergence, int], Real]) -> Real:
        def amount_of(budget: _Budget) -> Real:
            return amount(Divergence("capped", budget.cap), budget.patterns) if budget.cap else ONE

        return total(product(budget.charge.price, amount_of(budget)) for budget in self._budgets)

    def _with_lower_stages(self, cost: Real, horizon: int | None, prices: Prices) -> Real:
        if self._strategy is None or not self._lower_stage:
            return cost
        return cost + self._lower_stage * self._strategy.stages_in_lower(horizon, prices, self._twins.lower_count)

    # The inequalities

    def _check_stages(self, estimates: Parameters) -> None:
        """d(θ, j) + δ is at most what the prices pay, unless a rival in H pays for the gain."""
        truth = self._truth
        game = truth.game
        delta = self._gain.delta if self._gain else ZERO
        charges = [budget.charge for budget in self._budgets if budget.charge.price]
        if self._any_stage:
            charges.append(Charge(self._any_stage, np.ones(game.count, bool), None))
        if self._lower_stage:
            charges.append(Charge(self._lower_stage, truth.gaps < 0, None))
        rivals_pay = cache(self._rivals_pay) if self._gain else None
        for played, column in truth.doubtful.stages_for_prices(estimates, charges, delta):
            if rivals_pay and not truth.gaps[played] and rivals_pay(game.first_with_mix.item(played), column):
                continue
            paid = total(self._paid(charge, played, column) for charge in each(charges) if charge.covers[played])
            if not truth.loss(played, column) + delta <= paid:
                where = f"the estimate {quoted(game.family.names[played])} in {game.family.column_label(column)}"
                raise InputError(f"the prices do not pay for {where}.")

    def _paid(self, charge: Charge, played: int, column: int) -> Real:
        if charge.evidence is None:
            return charge.price
        game = self._truth.game
        terms = (
            product(game.x[played][row], evidence.by_cell[row, column])
            for evidence in charge.evidence
            for row in each(game.rows[played])
            if (row, column) in evidence.by_cell
        )
        return product(charge.price, total(terms))

    def _rivals_pay(self, played: int, column: int) -> bool:
        """d(θ, j) ≤ 0, and d(θ, j) + δ ≤ M·h_s^θ'(θ, j) for every θ' in H."""
        truth = self._truth
        loss = truth.loss(played, column)
        if self._gain is None or loss > 0:
            return False
        s, m, delta = self._gain
        if loss + delta <= 0 or m == 0:
            return bool(loss + delta <= 0)
        h = Divergence("h", s)
        least = (loss + delta) / m
        rivals = truth.doubtful.rivals_for_gain(played, column, h, least)
        return all(at_most(least, partial(truth.information, h, rival, played, column)) for rival in rivals)

    # The budgets

    def _read_budget(self, given: object) -> _Budget:
        entry = listed(given)
        require(len(entry) == 5, "a budget is its levels, a comparison, a power, a cap and a price.")
        levels = self._read_levels(entry[0])
        against = entry[1]
        require(against in ("twin", "raised", "true"), 'the comparison must be "twin", "raised" or "true".')
        power = integer(entry[2], 0, _MOST_POWER)
        cap = _amount(entry[3])
        price = _amount(entry[4])
        spend(10 + self._truth.game.count / 100)
        if len(levels) == 2:
            require(against == "twin", 'a budget of two levels has the comparison "twin".')
            require(cap, "a budget of two levels has a positive cap.")
            return _Budget(self._charge_of_pair(levels[0], levels[1], power, cap, price), power, cap, 1)

        ((factor, level),) = levels
        covers, evidence = self._against(factor, level, cap)
        if cap:
            covers = covers & self._serves(self._twins.gaps(factor, against), power)
        return _Budget(Charge(price, covers, (evidence,)), power, cap, self._twins.patterns(factor, against))

    def _read_levels(self, given: object) -> list[_Level]:
        entries = pairs(given, "a level is a factor and a parameter.")
        require(0 < len(entries) <= 2, "a budget has levels of one factor or of two.")
        levels = []
        for given_factor, parameter in entries:
            factor = integer(given_factor, 0, len(self._factors.cells) - 1)
            levels.append((factor, self._factors.levels.item(factor, self._truth.game.position(parameter))))
        require(len(levels) == 1 or levels[0][0] != levels[1][0], "a budget has levels of one factor or of two.")
        return levels

    def _against(self, factor: int, level: int, cap: fmpq) -> tuple[Mask, Evidence]:
        """The estimates that have this level or one beyond, and the evidence against it."""
        true_level = self._twins.true_levels[factor]
        divergence = Divergence("capped", cap) if cap else _EXCLUSION
        reached = self._factors.at_or_beyond(factor, true_level, level)
        return reached, self._factors.evidence(factor, true_level, level, divergence)

    def _charge_of_pair(self, one: _Level, other: _Level, power: int, cap: fmpq, price: fmpq) -> Charge:
        """The twin on both factors must serve; and for an estimate beyond one level, the twin on the other factor."""
        covers = self._serves(self._twins.gaps_of_pair(one[0], other[0]), power)
        evidence = []
        for (factor, level), (other_factor, _) in ((one, other), (other, one)):
            reached, against = self._against(factor, level, cap)
            has_level = self._factors.levels[factor] == level
            covers &= reached & (has_level | self._serves(self._twins.gaps(other_factor, "twin"), power))
            evidence.append(against)
        return Charge(price, covers, tuple(evidence))

    def _serves(self, gaps: Parameters, power: int) -> Mask:
        """Whether λ(θ') ≤ K_t^power·λ(θ), for an estimate θ that is so many ranks above a θ' of the family."""
        largest_weight = self._strategy.largest_weight if self._strategy else 0
        return gaps <= power if power < largest_weight else gaps < MISSING

    def _only_on_higher(self, budget: _Budget) -> _Budget:
        """With a gain, a threshold rises only at the estimates in H."""
        if not budget.power:
            return budget
        covers = budget.charge.covers & (self._truth.gaps > 0)
        return budget._replace(charge=budget.charge._replace(covers=covers))


@lru_cache(maxsize=2**12)
def _fixed_amount(capped: Divergence, patterns: int) -> Real:
    """m/(1 − e^(−m)) + log R."""
    return capped.level / -expm1(-capped.level) + log(fmpq(patterns))


def _moving_amount(capped: Divergence, patterns: int) -> Real:
    """1 + m + log R."""
    return 1 + capped.level + log(fmpq(patterns))


def _amount(given: object) -> fmpq:
    amount = read_literal(given)
    require(amount >= ZERO, "a price or a cap is negative.")
    return amount


def _read_gain(given: object) -> _Gain:
    fields = record(given, {"s", "M", "delta"})
    gain = _Gain(read_s(fields["s"]), read_literal(fields["M"]), read_literal(fields["delta"]))
    require(0 < gain.s < 1 and gain.m >= 0 and gain.delta > 0, "a gain needs 0 < s < 1, M ≥ 0 and delta > 0.")
    return gain
