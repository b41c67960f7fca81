"""What a learner loses because its laws were estimated from counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from certeq.model.family import Family
from certeq.model.measurements import Measurements
from certeq.model.numeric import Floats
from certeq.model.pooling import with_chances
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import mean_and_error
from certeq.sim.runs.strategies import engine_for
from certeq.symbolic.strategies import Strategy

_WORLDS = 60
_RUNS = 8
_HORIZON = 10_000


@dataclass(frozen=True)
class EstimationError:
    """The loss per stage in worlds that could have given the counts, less that in the listed game.

    added_loss_per_stage: its mean over the worlds. high: what one world in twenty exceeds.
    """

    worlds: int
    horizon: int
    added_loss_per_stage: float
    standard_error: float
    high: float


def resampled_worlds(family: Family, seed: int) -> list[Family]:
    """None, unless the game came from counts."""
    rng = np.random.default_rng(seed)
    counts = family.measurements
    return [resampled(family, counts, rng) for _ in range(_WORLDS)] if counts else []


def resampled(family: Family, counts: Measurements, rng: np.random.Generator) -> Family:
    """A world that could have given the counts: each chance drawn from its own posterior, with no pooling."""
    measured = counts.trials > 0
    failures = counts.trials - counts.successes
    draws = rng.beta(counts.successes[measured] + 1, failures[measured] + 1)
    grid = 1000 * 10 ** len(str(counts.trials.max()))
    steps = np.clip(np.rint(draws * grid).astype(np.int64), 1, grid - 1)
    which = np.full(measured.shape, -1)
    which[measured] = np.arange(len(steps))
    chances = [fmpq(step, grid) for step in steps.tolist()]
    return with_chances(family, counts, chances, which).pinned([None] * len(family.names))


def estimation_errors(
    environment: Environment, worlds: Sequence[Family], strategies: Sequence[Strategy], exponent: fmpq, runner: Runner
) -> Sequence[EstimationError | None]:
    """For each strategy. Off the list an estimate may flicker for ever, and nothing leaps; so the horizon is short."""
    if not worlds:
        return [None] * len(strategies)
    runner = replace(runner, horizon=min(runner.horizon, _HORIZON))
    listed = _losses(environment, strategies, exponent, runner)
    losses = [
        _losses(
            Environment(environment.solved, environment.name, world),
            strategies,
            exponent,
            replace(runner, runs=_RUNS, seed=seed),
        )
        for seed, world in enumerate(worlds, runner.seed + 1)
    ]
    return [
        EstimationError(len(worlds), runner.horizon, *mean_and_error(added), float(np.quantile(added, 0.95)))
        for added in (np.array(losses) - listed).T / runner.horizon
    ]


def _losses(environment: Environment, strategies: Sequence[Strategy], exponent: fmpq, runner: Runner) -> Floats:
    """For each strategy, the mean loss against the worse of two opponents."""
    opponents = [read_opponent(name, environment) for name in ("best-reply", "hide")]
    engines = [
        [engine_for(environment, strategy, opponent, exponent, runner.horizon) for opponent in opponents]
        for strategy in strategies
    ]
    return np.array([max(runner.sample(environment, engine).losses[-1].mean() for engine in pair) for pair in engines])
