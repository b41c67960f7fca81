"""The opponent `floor`: the witness of a strategy's floor per log n (docs/theory/floors.md)."""

import numpy as np
from flint import fmpq

from certeq.checks.floors.any_learner import best_coefficient
from certeq.checks.floors.claims import find_plan
from certeq.checks.floors.plan import Plan, columns_of
from certeq.checks.floors.stages import Stages
from certeq.checks.worst_case.policy import Policy, endless
from certeq.model.errors import InputError, quoted
from certeq.model.rationals import to_fmpq
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import FLOOR, Opponent, by_estimate, fixed
from certeq.symbolic.likelihoods import Likelihoods
from certeq.symbolic.strategies import Estimator, Strategy


def plan_against(environment: Environment, strategy: Strategy, exponent: fmpq) -> Plan | None:
    """The certificate's plan against a biased strategy. Any other has none."""
    if not isinstance(strategy, Estimator):
        return None
    return find_plan(environment.solved, environment.true, strategy, exponent)


def floor_opponent(environment: Environment, strategy: Strategy, exponent: fmpq) -> Opponent:
    """The strategy's own plan; or, if it has none, the mixed column of the floor for every learner."""
    if not environment.on_the_list:
        raise InputError(
            f'the opponent "{FLOOR}" needs the truth to be on the learner\'s list. Try "hide" with a world.'
        )
    plan = plan_against(environment, strategy, exponent)
    if plan and isinstance(strategy, Estimator):
        return following(environment, plan, strategy, exponent)
    floor = best_coefficient(environment.solved, environment.true).floor
    if floor is None:
        raise InputError(
            f'no floor is known for {strategy.name} when {quoted(environment.name)} is true. Try the opponent "hide".'
        )
    return fixed(FLOOR, tuple(map(to_fmpq, floor.y)), environment)


def following(environment: Environment, plan: Plan, strategy: Estimator, exponent: fmpq) -> Opponent:
    """The way in, if the plan has one, and then its column at each estimate. Where it has none, the best reply."""
    columns = columns_of(Stages(environment.solved, environment.true), plan).tolist()
    script = _way_in(environment, plan, strategy, exponent) if plan.way_in else None
    return by_estimate(FLOOR, columns, environment, script)


def _way_in(environment: Environment, plan: Plan, strategy: Estimator, exponent: fmpq) -> Policy:
    family = environment.family
    steps = plan.way_in or ()
    places = {str(outcome): k for k, outcome in enumerate(family.outcomes)}
    moves = np.full((len(steps), family.shape[1], len(places)), -1, np.int32)
    likelihoods = [fmpq(1)] * len(family.names)
    estimates = []
    for stage, (row, column, outcome) in enumerate(steps, 1):
        estimates.append(strategy.estimate(likelihoods, stage, environment.solved.ranks.tolist(), exponent))
        chances = Likelihoods(family).chances((row, column, places[outcome]))
        likelihoods = [likelihood * chance for likelihood, chance in zip(likelihoods, chances, strict=True)]
        if stage < len(steps):
            moves[stage - 1, row, places[outcome]] = stage
    return endless([step.column for step in steps], estimates, [False] * len(steps), moves)
