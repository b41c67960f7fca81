"""How each strategy's loss grows under one true parameter, as the certificate states it."""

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
from certeq.checks.floors.claims import logarithmic_claims
from certeq.checks.traps import find_reach, find_trap
from certeq.checks.traps.intervals import find_interval_trap, find_named_reach
from certeq.model.rationals import round_up, to_fmpq
from certeq.symbolic.strategies import COST_BIASED, MLE, VALUE_BIASED, Estimator

_NEARLY = Fraction(999, 1000)
"""A cover stands on its own, and so is kept unless it proves clearly less."""


def bounded_growth(information: Information, true: int, exponent: fmpq, horizon: int | None) -> dict[str, Any]:
    """The fields of `ParameterClaims` that this project's own results fill in."""
    solved = information.solved
    bounds = Bounds(information, true, exponent)
    ceilings = {strategy: bounds.biased(strategy) for strategy in (VALUE_BIASED, COST_BIASED)}
    unbounded = [strategy for strategy, bound in ceilings.items() if bound is None]
    found = logarithmic_claims(solved, true, unbounded, exponent) if unbounded else None

    def biased(strategy: Estimator) -> BiasedLoss:
        bound = ceilings[strategy]
        at_horizon = None if horizon is None else bounds.at_horizon(strategy, horizon, bound)
        coefficient: Fraction | None = Fraction(0)
        floor = Fraction(0)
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

    mle = _mle(solved, true, bounds, horizon)
    value_biased = biased(VALUE_BIASED)
    return {
        "largest_loss": bounds.largest_loss,
        "mle": mle,
        "value_biased": value_biased,
        "cost_biased": biased(COST_BIASED),
        "any_learner": _any_learner(found.best if found else Bracket(None, None, None), value_biased, exponent),
    }


def _floor_of(best: Bracket) -> Fraction:
    return best.floor.log_coefficient if best.floor else Fraction(0)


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
