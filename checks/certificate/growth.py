"""How each strategy's loss grows under one true parameter, as the certificate states it."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import fmpq

from certeq.checks.bounds.fixed_mix import best_fixed_mix
from certeq.checks.bounds.levels import levels_of
from certeq.checks.bounds.logarithms import ceiling
from certeq.checks.bounds.upper import Bounds
from certeq.checks.certificate.document import AnyLearner, BiasedLoss, BiasedWitness, MleLoss, MleWitness
from certeq.checks.conditions.information import Information
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.any_learner import Bracket
from certeq.checks.floors.claims import LogClaims, logarithmic_claims
from certeq.checks.traps import find_reach, find_trap
from certeq.checks.traps.intervals import find_interval_trap, find_named_reach
from certeq.model.rationals import round_up, to_fmpq
from certeq.symbolic.strategies import COST_BIASED, MLE, VALUE_BIASED, Estimator

_BIASED = VALUE_BIASED, COST_BIASED
_ZERO = Fraction(0)
_MOST_RATES = 2_000_000
"""Of the budgets at each stage, under all the true parameters that are worked on together."""
_NEARLY = Fraction(999, 1000)
"""A cover stands on its own, and so is kept unless it proves clearly less."""


def bounded_growth(
    information: Information, trues: range, exponent: fmpq, horizon: int | None
) -> Iterator[dict[str, Any]]:
    """For each of these true parameters, the fields of `ParameterClaims` that this project's own results fill in."""
    levels = levels_of(information)
    count, _, width = information.solved.family.shape
    step = 1 + _MOST_RATES // (count * width * (levels.budget_count if levels else 1))
    for first in range(0, len(trues), step):
        yield from _together(information, trues[first : first + step], exponent, horizon)


def _together(information: Information, trues: range, exponent: fmpq, horizon: int | None) -> Iterator[dict[str, Any]]:
    """Each step is taken for all the true parameters before the next, which keeps its code in the processor's cache."""
    solved = information.solved
    bounds = {true: Bounds(information, true, exponent) for true in trues}
    ceilings = {true: {strategy: bounds[true].biased(strategy) for strategy in _BIASED} for true in trues}
    unbounded = {true: [strategy for strategy in _BIASED if ceilings[true][strategy] is None] for true in trues}
    found = logarithmic_claims(solved, {true: own for true, own in unbounded.items() if own}, exponent)
    value_biased, cost_biased = (
        {true: _biased(strategy, bounds[true], ceilings[true][strategy], found.get(true), horizon) for true in trues}
        for strategy in _BIASED
    )
    for true in trues:
        best = found[true].best if true in found else Bracket(None, None, None)
        yield {
            "largest_loss": bounds[true].largest_loss,
            "mle": _mle(solved, true, bounds[true], horizon),
            "value_biased": value_biased[true],
            "cost_biased": cost_biased[true],
            "any_learner": _any_learner(best, value_biased[true], exponent),
        }


def _biased(
    strategy: Estimator, bounds: Bounds, bound: Fraction | None, found: LogClaims | None, horizon: int | None
) -> BiasedLoss:
    at_horizon = None if horizon is None else bounds.at_horizon(strategy, horizon, bound)
    coefficient: Fraction | None = _ZERO
    floor = _ZERO
    waiting = plan = None
    if found and bound is None:
        coefficient = bounds.log_coefficient(strategy, found.lasting)
        waiting = found.waiting
        plan = found.plans[strategy]
        # Numbers far outside the range of floats may leave the floor for every learner with no plan.
        floor = max(plan.log_floor if plan else floor, _floor_of(found.best))
    compensation = bounds.compensations.get(strategy)
    prices = bounds.pricings(strategy)
    return BiasedLoss(
        "bounded" if coefficient == 0 else "logarithmic" if floor else "at-most-logarithmic",
        bound,
        at_horizon,
        coefficient,
        floor,
        ceiling(bounds.log_beta(strategy)),
        BiasedWitness(bounds.s_used(strategy), bounds.first_stage, compensation, prices, waiting, plan),
    )


def _floor_of(best: Bracket) -> Fraction:
    return best.floor.log_coefficient if best.floor else _ZERO


def _any_learner(best: Bracket, value_biased: BiasedLoss, exponent: fmpq) -> AnyLearner:
    """The value-biased strategy loses at least c·b per log n, which gives an upper end that needs no cover."""
    coefficient = value_biased.log_coefficient
    plain = None if coefficient is None else round_up(to_fmpq(coefficient) / exponent)
    if best.upper is None or (plain is not None and plain < best.upper * _NEARLY):
        return AnyLearner(_floor_of(best), plain, best.floor)
    return AnyLearner(_floor_of(best), best.upper, best.floor, best.cover)


def family_bounds(information: Information) -> dict[str, Any]:
    """The fields of `Certificate` that go with the bounds."""
    levels = levels_of(information)
    return {
        "fixed_mix": best_fixed_mix(information.solved),
        "factors": levels and tuple(factor.cells for factor in levels.factoring.factors),
    }


def _mle(solved: SolvedFamily, true: int, bounds: Bounds, horizon: int | None) -> MleLoss:
    listed = intervals = None
    if solved.family.named_kinds:
        reach = find_named_reach(solved, true)
        intervals = None if reach else find_interval_trap(solved, true)
    else:
        listed = find_trap(solved, true)
        reach = None if listed else find_reach(solved, true)
    trap = listed or intervals
    if reach and len(reach.priced) == len(solved.values):
        reach = None
    bound = reach.with_visits(bounds.mle(reach.priced)) if reach else bounds.mle()
    at_horizon = None if horizon is None else bounds.at_horizon(MLE, horizon, bound)
    prices = bounds.pricings(MLE)
    witness = MleWitness(bounds.s_used(MLE), reach, listed, prices, intervals)
    return MleLoss(
        "bounded" if bound is not None else "linear" if trap else "open",
        bound,
        at_horizon,
        trap.rate if trap else None,
        witness if bound is not None or trap or prices else None,
    )
