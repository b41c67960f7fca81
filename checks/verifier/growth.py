"""The claims about each strategy's loss under one true parameter. Each check yields what it proved."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import ZERO, Real, least
from certeq.checks.verifier.bounds import (
    Biased,
    CostBiased,
    Formula,
    ValueBiased,
    check_compensation,
    check_first_stage,
    mle_bound,
    no_stage_loses_over,
    reaches,
)
from certeq.checks.verifier.budgets import PricedBounds, check_prices
from certeq.checks.verifier.claims import PAPER, PROJECT, READING, TRIVIAL, Proved
from certeq.checks.verifier.fields import integer, optional, read_menu, require
from certeq.checks.verifier.floor import claimed_floor
from certeq.checks.verifier.interval_trap import check_interval_trap
from certeq.checks.verifier.named_reach import check_named_reach
from certeq.checks.verifier.plan import check_plan
from certeq.checks.verifier.prices import Prices
from certeq.checks.verifier.reach import check_reach
from certeq.checks.verifier.trap import check_trap
from certeq.checks.verifier.truth import Truth
from certeq.checks.verifier.waiting import lasting_rivals
from certeq.model.errors import InputError
from certeq.model.normal_form import record
from certeq.model.rationals import read_literal


def check_largest_loss(truth: Truth, given: object) -> Iterator[Proved]:
    require(no_stage_loses_over(truth, read_literal(given)), "some stage loses more.")
    yield f"in expectation, no stage at any x*(θ) loses more than {given}", PAPER


def check_mle(truth: Truth, given: object) -> Iterator[Proved]:
    claims = record(given, {"growth", "bound", "linear_rate"}, {"bound_at_horizon", "witness"})
    witness = record(optional(claims, "witness", {"s": []}), {"s"}, {"reach", "trap", "prices", "interval_trap"})
    menu = read_menu(witness["s"])
    growth = claims["growth"]
    require(growth in ("bounded", "linear", "open", None), 'the growth must be "bounded", "linear" or "open".')
    estimates = np.arange(truth.game.count)
    loss_of_visits = ZERO
    is_named = bool(truth.game.family.named_kinds)
    require(witness.get("trap" if is_named else "interval_trap") is None, "the trap is for another kind of law.")
    reach = witness.get("reach")
    if reach is not None:
        priced, loss_of_visits = (check_named_reach if is_named else check_reach)(truth.game, truth.true, reach)
        estimates = np.array(sorted(priced), dtype=np.intp)

    if growth == "bounded" and truth.conditions.c1[truth.true]:
        yield "the loss is bounded (Theorem 4.1)", PAPER
    elif growth == "bounded":
        violations = truth.conditions.violations(truth.true)[:, estimates]
        require(not violations.any(), "the MLE is not proven to avoid every estimate that breaks C1.")
        yield "the loss is bounded", PROJECT

    linear = growth == "linear" or claims["linear_rate"] is not None
    rate = optional(claims, "linear_rate", "0")
    trap = witness.get("interval_trap" if is_named else "trap")
    if linear or trap is not None:
        (check_interval_trap if is_named else check_trap)(truth.game, truth.true, trap, read_literal(rate))
    if linear:
        yield f"linear, with liminf L_n/n ≥ {rate}", PROJECT

    def bound(prices: Prices) -> Real:
        return mle_bound(truth, estimates, menu, prices) + loss_of_visits

    priced_bounds = check_prices(truth, None, estimates, witness.get("prices"))
    by_prices = priced_bounds.for_every_n
    if by_prices:
        priced_bounds = priced_bounds._replace(for_every_n=lambda prices: by_prices(prices) + loss_of_visits)
    yield from _check_bounds(truth, claims, "the bound for the MLE (B2)", bound, None, priced_bounds)


def check_value_biased(truth: Truth, given: object) -> Iterator[Proved]:
    return _check_biased(truth, given, ValueBiased)


def check_cost_biased(truth: Truth, given: object) -> Iterator[Proved]:
    return _check_biased(truth, given, CostBiased)


def _check_biased(truth: Truth, given: object, kind: type[Biased]) -> Iterator[Proved]:
    claims = record(given, {"growth", "bound", "log_coefficient"}, {"bound_at_horizon", "log_floor", "beta", "witness"})
    given_witness = optional(claims, "witness", {"s": [], "first_stage": 2})
    witness = record(given_witness, {"s", "first_stage"}, {"compensation", "prices", "waiting", "plan"})
    first_stage = integer(witness["first_stage"], 2, 2**62)
    truth.once(check_first_stage, first_stage)
    strategy = kind(truth, read_menu(witness["s"]), first_stage, lasting_rivals(truth, witness.get("waiting")))
    compensation = None
    if witness.get("compensation") is not None:
        compensation = check_compensation(truth, witness["compensation"])
    priced = check_prices(truth, strategy, np.arange(truth.game.count), witness.get("prices"))
    by_prices = ZERO if priced.for_every_n else priced.log_coefficient

    floor = read_literal(optional(claims, "log_floor", "0"))
    by_plan = ZERO if witness.get("plan") is None else check_plan(strategy, witness["plan"])
    for_any_learner = claimed_floor(truth.entry)
    require(floor <= max(by_plan, for_any_learner), "log_floor is above what its plan proves.")

    yield from _check_biased_growth(strategy, claims["growth"], by_prices, max(floor, for_any_learner))
    if floor > 0:
        yield f"liminf L_n/log n ≥ {claims['log_floor']}", PROJECT
    yield from _check_coefficient(strategy, claims, "log_coefficient", "log n", truth.settings.exponent, by_prices)
    yield from _check_coefficient(strategy, claims, "beta", "log K_n", fmpq(1), by_prices)

    def for_every_n(prices: Prices) -> Real:
        if compensation is None:
            return strategy.bound(None, prices)
        return least([strategy.bound(None, prices), strategy.bound_under_c2(compensation, prices)])

    at_horizon = partial(strategy.bound, truth.settings.horizon)
    name = "the bound for the biased strategies (B3, B4)"
    yield from _check_bounds(truth, claims, name, for_every_n, at_horizon, priced)


def _check_biased_growth(strategy: Biased, growth: object, by_prices: fmpq | None, floor: fmpq) -> Iterator[Proved]:
    """by_prices: the coefficient of log n that the prices prove, if any. floor: a proven lower limit per log n."""
    truth = strategy.truth
    if growth == "bounded" and truth.conditions.c2[truth.true]:
        yield "the loss is bounded (Theorem 5.2)", READING
    elif growth == "bounded":
        bounded = by_prices == 0 or reaches(truth, ZERO, strategy.lasting_beta)
        require(bounded, "C2 fails and β is not 0, so the loss is not proven bounded.")
        yield "the loss is bounded", PROJECT
    elif growth == "logarithmic":
        require(floor > 0, '"logarithmic" needs a positive log_floor, or a positive floor in any_learner.')
        yield "the loss grows like log n", PROJECT
    elif growth == "at-most-logarithmic":
        yield "the loss is O(log n) (Theorem 5.1)", PAPER
    else:
        require(growth in ("open", None), "the growth is of no known kind.")


def _check_coefficient(
    strategy: Biased, claims: Mapping[str, Any], key: str, unit: str, factor: fmpq, by_prices: fmpq | None
) -> Iterator[Proved]:
    """limsup L_n/unit is at most factor·β, and factor/c times the prices' coefficient of log n. Under C2 it is 0."""
    if claims.get(key) is None:
        return
    truth = strategy.truth
    c2 = truth.conditions.c2[truth.true]
    claimed = read_literal(claims[key])
    priced = by_prices is not None and claimed / factor >= by_prices / truth.settings.exponent
    beta = strategy.beta if key == "beta" else strategy.lasting_beta
    proven = claimed >= 0 if c2 else priced or reaches(truth, claimed / factor, beta)
    if not proven:
        raise InputError(f"{key} is below what is proven.")
    if claims["growth"] != "bounded":
        yield f"limsup L_n/{unit} ≤ {claims[key]}", READING if c2 else PROJECT


def _check_bounds(
    truth: Truth,
    claims: Mapping[str, Any],
    name: str,
    for_every_n: Formula,
    at_horizon: Formula | None,
    priced: PricedBounds,
) -> Iterator[Proved]:
    if any(formula is not None for formula in priced):
        name = f"the bound by its prices, and {name}"
    bound = None
    if claims["bound"] is not None:
        bound = read_literal(claims["bound"])
        require(reaches(truth, bound, priced.for_every_n, for_every_n), f"bound is below {name} with its witness.")
        yield f"L_n ≤ {claims['bound']} for every n", PROJECT
    if claims.get("bound_at_horizon") is not None:
        horizon = truth.settings.horizon
        if horizon is None:
            raise InputError("there is a bound_at_horizon but no horizon.")
        claimed = read_literal(claims["bound_at_horizon"])
        trivial = no_stage_loses_over(truth, claimed / horizon)
        proven = trivial or (bound is not None and claimed >= bound)
        proven = proven or reaches(truth, claimed, priced.at_horizon, priced.for_every_n, at_horizon, for_every_n)
        require(proven, f"bound_at_horizon is below {name} with its witness.")
        remark = TRIVIAL if trivial and claimed else ""
        yield f"L_n ≤ {claims['bound_at_horizon']} at n = {horizon}{remark}", PROJECT
