"""How each strategy's loss grows under one true parameter, as the certificate states it."""

from fractions import Fraction
from typing import Any

from flint import fmpq

from certeq.checks.bounds.fixed_mix import best_fixed_mix
from certeq.checks.bounds.levels import levels_of
from certeq.checks.bounds.prices import ceiling
from certeq.checks.bounds.upper import Bounds
from certeq.checks.certificate.document import AnyLearner, BiasedLoss, BiasedWitness, MleLoss, MleWitness
from certeq.checks.conditions.information import Information
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.any_learner import best_coefficient
from certeq.checks.traps import find_reach, find_trap
from certeq.symbolic.strategies import COST_BIASED, MLE, VALUE_BIASED, Estimator


def bounded_growth(information: Information, true: int, exponent: fmpq, horizon: int | None) -> dict[str, Any]:
    """The fields of `ParameterClaims` that this project's own results fill in."""
    solved, bounds = information.solved, Bounds(information, true, exponent)
    ceilings = {strategy: bounds.biased(strategy) for strategy in (VALUE_BIASED, COST_BIASED)}
    floor = best_coefficient(solved, true).floor if None in ceilings.values() else None

    def biased(strategy: Estimator) -> BiasedLoss:
        bound = ceilings[strategy]
        at_horizon = None if horizon is None else bounds.at_horizon(strategy, horizon, bound)
        coefficient = Fraction(0) if bound is not None else bounds.log_coefficient(strategy)
        compensation = bounds.compensations.get(strategy)
        return BiasedLoss(
            "bounded" if bound is not None else "logarithmic" if floor else "at-most-logarithmic",
            bound,
            at_horizon,
            coefficient,
            ceiling(bounds.log_beta(strategy)),
            BiasedWitness(bounds.s_used(strategy), bounds.first_stage, compensation, bounds.pricings(strategy)),
        )

    return {
        "largest_loss": bounds.largest_loss,
        "mle": _mle(solved, true, bounds, horizon),
        "value_biased": biased(VALUE_BIASED),
        "cost_biased": biased(COST_BIASED),
        "any_learner": AnyLearner(floor.log_coefficient if floor else Fraction(0), floor),
    }


def family_bounds(information: Information) -> dict[str, Any]:
    """The fields of `Certificate` that go with the bounds."""
    levels = levels_of(information)
    return {
        "fixed_mix": best_fixed_mix(information.solved),
        "factors": levels and tuple(factor.cells for factor in levels.factoring.factors),
    }


def _mle(solved: SolvedFamily, true: int, bounds: Bounds, horizon: int | None) -> MleLoss:
    trap = find_trap(solved, true)
    reach = None if trap else find_reach(solved, true)
    if reach and len(reach.priced) == len(solved.values):
        reach = None
    bound = reach.with_visits(bounds.mle(reach.priced)) if reach else bounds.mle()
    at_horizon = None if horizon is None else bounds.at_horizon(MLE, horizon, bound)
    prices = bounds.pricings(MLE)
    return MleLoss(
        "bounded" if bound is not None else "linear" if trap else "open",
        bound,
        at_horizon,
        trap.rate if trap else None,
        MleWitness(bounds.s_used(MLE), reach, trap, prices) if bound is not None or trap or prices else None,
    )
