"""What a learner loses when the truth lies between the levels of a range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from flint import fmpq

from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.unknowns.between import Truth, truths_between
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.progress import Progress
from certeq.model.rationals import to_fmpq
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner, share_of
from certeq.sim.runs.simulation import mean_and_error
from certeq.sim.runs.strategies import engine_for
from certeq.symbolic.strategies import VALUE_BIASED, Estimator, Strategy, read_strategy

_HORIZON = 10**6
"""Off the list an estimate may flicker for ever, so that little leaps; and ucb plays every stage."""
_RUNS = 10
_SCREENED = 16
_SCREENING_HORIZON = 20_000
_SCREENING_RUNS = 3
_MEASURED = 2


@dataclass(frozen=True)
class Rate:
    """loss: up to the horizon, against the worse of the opponents tried. rate: the loss a stage, late in the run."""

    strategy: str
    opponent: str
    loss: float
    standard_error: float
    rate: float
    rate_error: float


@dataclass(frozen=True)
class OffTheLevels:
    """Play under one truth between the levels. Each rate is over the stages after `late`, up to `horizon`.

    proven_rate: the least that an estimator loses at each stage against the best reply. It may be 0.
    """

    true: str
    horizon: int
    late: int
    runs: int
    proven_rate: Fraction
    strategies: tuple[Rate, ...]


def measure_between(
    certificate: Certificate,
    solved: SolvedFamily,
    estimators: Sequence[Strategy],
    runner: Runner,
    progress: Progress | None,
) -> tuple[OffTheLevels, ...]:
    """The estimators and ucb, under the truths at which short runs cost the value-biased strategy most."""
    truths = [truth for truth in truths_between(certificate) if truth.explained]
    exponent = to_fmpq(certificate.exponent)
    chosen = _costliest(truths, solved, exponent, runner)
    runner = _shortened(runner, _HORIZON, _RUNS)
    strategies = [*estimators, read_strategy("ucb")]
    measured = []
    for position, truth in enumerate(chosen):
        shown = share_of(progress, position, len(chosen))
        environment = _environment(solved, truth)
        rates = tuple(
            _rate(environment, strategy, exponent, runner, share_of(shown, k, len(strategies)))
            for k, strategy in enumerate(strategies)
        )
        measured.append(OffTheLevels(environment.name, runner.horizon, _late(runner), runner.runs, truth.rate, rates))
    return tuple(measured)


def _costliest(truths: list[Truth], solved: SolvedFamily, exponent: fmpq, runner: Runner) -> list[Truth]:
    # The screening has a seed of its own, so that choosing the largest does not bias what is measured.
    screening = replace(_shortened(runner, _SCREENING_HORIZON, _SCREENING_RUNS), seed=runner.seed + 1)
    screened = sorted(truths, key=lambda truth: -truth.rate)[:_SCREENED]

    def seen(truth: Truth) -> float:
        return _rate(_environment(solved, truth), VALUE_BIASED, exponent, screening, None).rate

    return sorted(screened, key=seen, reverse=True)[:_MEASURED]


def _shortened(runner: Runner, horizon: int, runs: int) -> Runner:
    return replace(runner, horizon=min(runner.horizon, horizon), runs=min(runner.runs, runs))


def _environment(solved: SolvedFamily, truth: Truth) -> Environment:
    return Environment(solved, truth.world.names[0], truth.world)


def _late(runner: Runner) -> int:
    """The last recorded stage in the first half of a run, or 0."""
    return max((stage for stage in runner.stages.tolist() if 2 * stage <= runner.horizon), default=0)


def _rate(
    environment: Environment, strategy: Strategy, exponent: fmpq, runner: Runner, progress: Progress | None
) -> Rate:
    late = _late(runner)
    # Against a learner with no estimate, "hide" is the best reply.
    names = ["best-reply", "hide"] if isinstance(strategy, Estimator) else ["best-reply"]
    rates = []
    for position, name in enumerate(names):
        engine = engine_for(environment, strategy, read_opponent(name, environment), exponent, runner.horizon)
        losses = runner.sample(environment, engine, share_of(progress, position, len(names))).losses
        before = losses[np.searchsorted(runner.stages, late)] if late else 0
        per_stage = (losses[-1] - before) / (runner.horizon - late)
        rates.append(Rate(strategy.name, name, *mean_and_error(losses[-1]), *mean_and_error(per_stage)))
    return max(rates, key=lambda rate: rate.rate)
