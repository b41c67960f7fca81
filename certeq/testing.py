"""Assertions that hold a learner of your own against the certified bounds, or against the paper's learners.

A learner is given as for `certeq.simulate`: `factory(family, rng)` builds an object with `mixed_action` and
`observe(row, column, reward)`. They need no test framework. See docs/how-to/test-your-learner.md.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq

from certeq.checks.bounds.upper import loss_ceilings
from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.sources import GameSource
from certeq.files.writing import game_document
from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.normal_form import game_digest
from certeq.model.numbers import Number, read_number
from certeq.model.numeric import Floats
from certeq.model.options import read_exponent
from certeq.model.rationals import to_fraction
from certeq.sim.confirmation.judging import exceeds
from certeq.sim.engine.custom import Factory, Responder
from certeq.sim.environment.labels import Reward
from certeq.sim.environment.true_game import Environment
from certeq.sim.learners.online import Learner
from certeq.sim.opponents.scripts import Opponent, fixed, pure, read_opponent
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import mean_and_error
from certeq.sim.runs.strategies import UserStrategy, engine_for, name_of, read_strategies
from certeq.symbolic.strategies import Strategy, read_certified

__all__ = ["assert_plays_like", "assert_within_bounds"]

Opponents = str | Responder | Iterable[str | Responder] | None

_ROUNDING = 1e-9
"""What floats are forgiven: in a probability, or in a stage's loss as a share of the rewards' range."""
_LONGEST_GAME = 4000
_LONGEST_HISTORY = 20


def assert_within_bounds(
    factory: Factory | str,
    family: GameSource,
    *,
    strategy: str = "value-biased",
    factor: Number = 1,
    allowance: Number = 0,
    true: str | None = None,
    opponents: Opponents = None,
    horizon: Number = 1000,
    runs: Number = 50,
    seed: Number = 0,
    exponent: Number | None = None,
    error_rate: Number = "1e-6",
    jobs: Number | None = None,
) -> None:
    """Fail if a learner's mean loss is shown to exceed factor × the certified bound of `strategy` + allowance.

    Passing proves nothing: a worse opponent or a later stage may exist.

    Args:
        factory: builds the learner from the family and a NumPy `Generator`; or a name, as for `simulate`.
        family: the games, as anything that `load` takes.
        strategy: whose bounds to use, "mle", "value-biased" or "cost-biased".
        factor: multiplies the bound.
        allowance: is added to that.
        true: the one true parameter to try. The default is each in turn.
        opponents: as for `simulate`, one or several. The default is best-reply, hide, saddle and each column.
        horizon: the number of stages in a run.
        runs: for each parameter and opponent.
        seed: fixes the runs.
        exponent: the c of K_t = t^c, as for `check`.
        error_rate: the most chance that this call fails although the learner's expected loss keeps within the
            bounds, over all parameters, opponents and stages together. It holds for any law of the loss.
        jobs: how many cores to use.

    Raises:
        AssertionError: with the loss, the bound, and the arguments with which `simulate` plays the same runs.
        InputError: if the game or an option is unusable.

    Example:
        >>> def plain_mle(family, rng):
        ...     return certeq.Learner(family, "mle")
        >>> assert_within_bounds(plain_mle, "safe-row", true="t1", runs=20)
        Traceback (most recent call last):
        AssertionError: plain_mle loses 166.7 ... by stage 1,000, above the value-biased bound of ...
    """
    __tracebackhide__ = True
    game = load_family(family)
    runner = Runner.read(horizon, runs, seed, jobs)
    learner = _learner(factory)
    certified = read_certified(strategy)
    times = read_number(factor, "factor")
    if times <= 0:
        raise InputError(f"factor: {quoted(factor)} is out of range. Give a positive number.")
    extra = read_number(allowance, "allowance")
    if extra < 0:
        raise InputError(f"allowance: {quoted(allowance)} is out of range. Give 0 or more.")
    rate = read_number(error_rate, "error_rate")
    if not fmpq(1, 10**100) <= rate < 1:
        raise InputError(f"error_rate: {quoted(error_rate)} is out of range. Give a number from 1e-100 to below 1.")
    power = read_exponent(exponent, game)
    stages = runner.stages.tolist()
    matches = _matches(game, true, opponents)
    level = float(rate) / (len(stages) * sum(len(adversaries) for _, adversaries in matches))
    for environment, adversaries in matches:
        bounds = loss_ceilings(environment.solved, environment.true, certified, power, stages)
        limits = [float(times) * float(bound) + float(extra) for bound in bounds]
        for adversary in adversaries:
            losses = runner.sample(
                environment, engine_for(environment, learner, adversary, power, runner.horizon)
            ).losses
            at = _last_crossing(environment, adversary, stages, losses, limits, level)
            if at is not None:
                loss, error = mean_and_error(losses[at])
                eased = f" (eased to {limits[at]:.4g})" if times != 1 or extra else ""
                raise AssertionError(
                    f"{learner.name} loses {loss:.4g} (standard error {error:.2g}) by stage {stages[at]:,}, "
                    f"above the {strategy} bound of {float(bounds[at]):.4g}{eased}.\n"
                    f"  the chance of a false alarm is at most {float(rate):g}\n"
                    + _circumstances(family, environment, adversary, runner)
                )


def assert_plays_like(
    factory: Factory | str,
    family: GameSource,
    *,
    strategy: str = "value-biased",
    true: str | None = None,
    opponents: Opponents = "uniform",
    horizon: Number = 100,
    runs: Number = 20,
    seed: Number = 0,
    exponent: Number | None = None,
) -> None:
    """Fail at the first stage where a learner's mixed action is over 1e-9 from that of the paper's `strategy`.

    This is for another implementation of the same rule. It raises no false alarm, and a pass speaks only of the
    histories that were drawn.

    Args:
        factory: builds the learner from the family and a NumPy `Generator`; or its name, as "module:factory".
        family: the games, as anything that `load` takes.
        strategy: the rule to compare with, as for `Learner`.
        true: the one true parameter to try. The default is each in turn.
        opponents: as for `simulate`, one or several.
        horizon: the number of stages in a run.
        runs: for each parameter and opponent.
        seed: fixes the runs.
        exponent: the c of K_t = t^c, as for `check`.

    Raises:
        AssertionError: with the stage, both mixed actions and the history.
        InputError: if the game or an option is unusable.

    Example:
        >>> def plain_mle(family, rng):
        ...     return certeq.Learner(family, "mle")
        >>> assert_plays_like(plain_mle, "safe-row", strategy="mle", runs=2)
    """
    __tracebackhide__ = True
    game = load_family(family)
    runner = Runner.read(horizon, runs, seed, 1)
    learner = _learner(factory)
    if not isinstance(learner, UserStrategy):
        raise InputError(f"{quoted(factory)} is built in. Give a factory of your own, or name it as module:factory.")
    power = read_exponent(exponent, game)
    compared = replace(learner, factory=partial(_ComparedLearner, learner.factory, strategy, power), imported=False)
    for environment, adversaries in _matches(game, true, opponents):
        for adversary in adversaries:
            try:
                runner.sample(environment, engine_for(environment, compared, adversary, power, runner.horizon))
            except _Disagreement as disagreement:
                circumstances = _circumstances(family, environment, adversary, runner)
                raise AssertionError(f"{learner.name} {disagreement}\n{circumstances}") from None


class _Disagreement(Exception):
    """A learner has left the paper's rule."""


class _ComparedLearner:
    """A user's learner, with the paper's shown the same history."""

    def __init__(
        self, factory: Factory, strategy: str, exponent: fmpq, family: Family, rng: np.random.Generator
    ) -> None:
        self._own = factory(family, rng)
        self._paper = Learner(family, strategy, exponent=to_fraction(exponent))
        self._history: list[str] = []

    @property
    def estimate(self) -> str:
        return self._paper.estimate

    def observe(self, row: int, column: int, reward: Reward) -> None:
        self._own.observe(row, column, reward)
        self._paper.observe(row, column, reward)
        self._history.append(f"({row}, {column}, {reward})")

    @property
    def mixed_action(self) -> Any:
        own = list(self._own.mixed_action)
        paper = self._paper.mixed_action
        if len(own) == len(paper) and all(abs(float(a) - b) <= _ROUNDING for a, b in zip(own, paper, strict=True)):
            return paper
        history = ["..."] * (len(self._history) > _LONGEST_HISTORY) + self._history[-_LONGEST_HISTORY:]
        raise _Disagreement(
            f"plays [{', '.join(map(str, own))}] at stage {self._paper.stage:,}, where {self._paper.strategy} "
            f"estimates {quoted(self.estimate)} and plays [{', '.join(map(str, paper))}].\n"
            f"  history of (row, column, reward): {', '.join(history) or 'none'}"
        )


def _learner(factory: Factory | str) -> Strategy:
    (learner,) = read_strategies([factory])
    return learner


def _matches(
    game: Family, true: str | None, opponents: Opponents
) -> list[tuple[Environment, list[Opponent | Responder]]]:
    """Each true parameter with its opponents."""
    solved = solve_family(game)
    environments = [Environment(solved, name) for name in (game.names if true is None else [true])]
    if opponents is None:
        return [(environment, list(_usual_opponents(environment))) for environment in environments]
    given = list(opponents) if isinstance(opponents, Iterable) and not isinstance(opponents, str) else [opponents]
    if not given:
        raise InputError('opponents: the list is empty. Give at least one, such as "best-reply".')
    return [
        (environment, [one if callable(one) else read_opponent(str(one), environment) for one in given])
        for environment in environments
    ]


def _usual_opponents(environment: Environment) -> Iterator[Opponent]:
    yield read_opponent("best-reply", environment)
    width = len(environment.family.columns)
    if width > 1:
        yield read_opponent("hide", environment)
        columns = [
            fixed(f"column:{name}", pure(j, width), environment) for j, name in enumerate(environment.family.columns)
        ]
        if all(column.fixed != environment.y_star for column in columns):
            yield read_opponent("saddle", environment)
        yield from columns


def _last_crossing(
    environment: Environment,
    adversary: Opponent | Responder,
    stages: list[int],
    losses: Floats,
    limits: list[float],
    level: float,
) -> int | None:
    """The position of the last stage at which the mean loss is shown to exceed its limit."""
    slack = _ROUNDING * float(environment.span)
    least = float(_least_loss(environment, adversary))
    for at, stage in reversed(list(enumerate(stages))):
        if exceeds(losses[at], (least - slack) * stage, limits[at] + slack * stage, level):
            return at
    return None


def _least_loss(environment: Environment, adversary: Opponent | Responder) -> fmpq:
    """The least that any learner can lose in a stage. The nearer it is to 0, the fewer runs show a crossing."""
    if isinstance(adversary, Opponent) and adversary.name == "best-reply":
        return fmpq(0)
    if isinstance(adversary, Opponent) and adversary.fixed is not None:
        mix = adversary.fixed
        return min(sum((y * loss for y, loss in zip(mix, row, strict=True)), fmpq(0)) for row in environment.shortfalls)
    return min(map(min, environment.shortfalls))


def _circumstances(source: object, environment: Environment, adversary: Opponent | Responder, runner: Runner) -> str:
    """The arguments with which `certeq.simulate` plays the same runs."""
    if isinstance(source, str | os.PathLike):
        game = repr(os.fspath(source))
    else:
        game = f"certeq.load({game_document(environment.family)!r})"
        if len(game) > _LONGEST_GAME:
            game = f"{Family.__repr__(environment.family)}, {game_digest(environment.family)}"
    opponent = repr(adversary.name) if isinstance(adversary, Opponent) else name_of(adversary)
    return (
        f"  game: {game}\n"
        f"  true={environment.name!r}, opponent={opponent}, "
        f"horizon={runner.horizon}, runs={runner.runs}, seed={runner.seed}"
    )
