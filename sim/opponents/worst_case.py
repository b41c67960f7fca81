"""The opponent `worst-case`: the policy that `certeq worst-case` finds, as a script."""

from collections.abc import Sequence

from flint import fmpq

from certeq.checks.worst_case import Budget, Process
from certeq.checks.worst_case.budget import Exhausted
from certeq.checks.worst_case.policy import worst_policy
from certeq.model.errors import InputError, LimitError
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import WORST_CASE, Opponent, by_estimate
from certeq.symbolic.strategies import Strategy, read_estimator

_PRECISION = 1e-3
_EFFORT = 30


def worst_opponents(
    environment: Environment, strategies: Sequence[Strategy], exponent: fmpq, horizon: int
) -> list[Opponent]:
    """The worst opponent of each strategy at this horizon. At earlier stages another may do more harm."""
    task = f'the opponent "{WORST_CASE}"'
    estimators = [read_estimator(strategy, task) for strategy in strategies]
    environment.family.require_finite(task, 'Try the opponent "hide", "trap" or "floor".')
    if not environment.on_the_list:
        raise InputError(f'{task} needs the truth to be on the learner\'s list. Try "hide" with a world.')
    processes = (Process(environment.solved, environment.true, estimator, exponent) for estimator in estimators)
    return [_opponent(environment, process, horizon) for process in processes]


def _opponent(environment: Environment, process: Process, horizon: int) -> Opponent:
    try:
        script = worst_policy(process, horizon, _PRECISION, Budget(_EFFORT))
    except Exhausted:
        raise LimitError(
            f'the opponent "{WORST_CASE}" of {process.strategy.name} is out of reach at {horizon:,} stages. '
            'Try a shorter --horizon, or the opponent "hide".'
        ) from None
    return by_estimate(
        WORST_CASE, [process.reply(estimate) for estimate in range(len(process.gaps))], environment, script
    )
