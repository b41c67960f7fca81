"""All the witnesses about log n under one true parameter."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.any_learner import Bracket, best_coefficient
from certeq.checks.floors.plan import Plan
from certeq.checks.floors.replies import find_plans
from certeq.checks.floors.stages import Stages
from certeq.checks.floors.waiting import Waiting, lasting_rivals
from certeq.model.numeric import Mask
from certeq.symbolic.strategies import Estimator


class LogClaims(NamedTuple):
    """lasting: by parameter, the rivals that count in the coefficient. waiting: its witness, unless that is all H."""

    best: Bracket
    lasting: Mask
    waiting: Waiting | None
    plans: dict[Estimator, Plan | None]


def logarithmic_claims(solved: SolvedFamily, true: int, strategies: Sequence[Estimator], exponent: fmpq) -> LogClaims:
    """For these biased strategies, and for any learner."""
    stages = Stages(solved, true)
    best = best_coefficient(solved, true)
    lasting, waiting = lasting_rivals(stages)
    plans = find_plans(stages, lasting, strategies, exponent, best.floor)
    all_last = lasting[stages.gaps > 0].all()
    return LogClaims(best, lasting, None if all_last else waiting, dict(zip(strategies, plans, strict=True)))


def find_plan(solved: SolvedFamily, true: int, strategy: Estimator, exponent: fmpq) -> Plan | None:
    """The plan that a certificate gives for a strategy, if there is one."""
    if not strategy.biased or not solved.c2_failures[true]:
        return None
    return logarithmic_claims(solved, true, [strategy], exponent).plans[strategy]
