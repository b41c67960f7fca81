"""All the witnesses about log n under a true parameter."""

from collections.abc import Mapping, Sequence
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


def logarithmic_claims(
    solved: SolvedFamily, wanted: Mapping[int, Sequence[Estimator]], exponent: fmpq
) -> dict[int, LogClaims]:
    """Under each of some true parameters: for its biased strategies, and for any learner."""
    brackets = {true: best_coefficient(solved, true) for true in wanted}
    stages = {true: Stages(solved, true) for true in wanted}
    rivals = {true: lasting_rivals(stages[true]) for true in wanted}
    claims = {}
    for true, strategies in wanted.items():
        lasting, waiting = rivals[true]
        plans = find_plans(stages[true], lasting, strategies, exponent, brackets[true].floor)
        by_strategy = dict(zip(strategies, plans, strict=True))
        all_last = lasting[stages[true].gaps > 0].all()
        claims[true] = LogClaims(brackets[true], lasting, None if all_last else waiting, by_strategy)
    return claims


def find_plan(solved: SolvedFamily, true: int, strategy: Estimator, exponent: fmpq) -> Plan | None:
    """The plan that a certificate gives for a strategy, if there is one."""
    if not strategy.biased or not solved.c2_failures[true]:
        return None
    return logarithmic_claims(solved, {true: [strategy]}, exponent)[true].plans[strategy]
