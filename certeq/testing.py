"""Assertions that hold a learner of your own against the certified bounds, or against the paper's learners.

A learner is given as for `certeq.simulate`: `factory(family, rng)` builds an object with `mixed_action` and
`observe(row, column, reward)`. They need no test framework. See docs/how-to/test-your-learner.md.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

import numpy as np
from flint import fmpq

from certeq.checks.bounds.upper import loss_ceilings
from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.sources import GameSource
from certeq.files.writing import game_document
from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.labels import Reward
from certeq.model.normal_form import game_digest
from certeq.model.numbers import Number, read_number
from certeq.model.numeric import Floats
from certeq.model.options import read_exponent
from certeq.model.rationals import to_fraction
from certeq.reports.wording import counted
from certeq.sim.confirmation.judging import exceeds
from certeq.sim.engine.custom import Factory, Responder
from certeq.sim.environment.true_game import Environment
from certeq.sim.learners.online import Learner
from certeq.sim.opponents.scripts import Opponent, fixed, pure, read_opponent
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import mean_and_error
from certeq.sim.runs.strategies import UserStrategy, engine_for, name_of, read_strategies
from certeq.symbolic.strategies import Strategy, read_certified, with_slack

__all__ = ["TrivialBoundError", "assert_plays_like", "assert_within_bounds"]

Opponents = str | Responder | Iterable[str | Responder] | None

_ROUNDING = 1e-9
"""What floats are forgiven: in a probability, or in a stage's loss as a share of the rewards' range."""
_LONGEST_GAME = 4000
_LONGEST_HISTORY = 20
_MOST_NAMES = 5


class TrivialBoundError(InputError):
    """`assert_within_bounds` could not have failed a player that never learns, so it does not pass yours."""


def assert_within_bounds(
    factory: Factory | str,
    family: GameSource,
    *,
    strategy: str = "value-biased",
    factor: Number = 1,
    allowance: Number = 0,
    true: str | Iterable[str] | None = None,
    opponents: Opponents = None,
    horizon: Number = 1000,
    runs: Number = 50,
    seed: Number = 0,
    exponent: Number | None = None,
    slack: Number | None = None,
    error_rate: Number = "1e-6",
    jobs: Number | None = None,
) -> None:
    """Fail if a learner's mean loss is shown to exceed factor × the certified bound of `strategy` + allowance.

    Passing proves nothing: a worse opponent or a later stage may exist. But it does not pass unless, under each true
    parameter, it would have caught the worst player that keeps to one x* for ever.

    Args:
        factory: builds the learner from the family and a NumPy `Generator`; or a name, as for `simulate`.
        family: the games, as anything that `load` takes.
        strategy: whose bounds to use, "mle", "value-biased" or "cost-biased".
        factor: multiplies the bound.
        allowance: is added to that.
        true: the true parameter to try, or several. The default is each in turn.
        opponents: as for `simulate`, one or several. The default is best-reply, hide, saddle and each column.
        horizon: the number of stages in a run.
        runs: for each parameter and opponent.
        seed: fixes the runs.
        exponent: the c of K_t = t^c, as for `check`.
        slack: that of "probing", as for `check`.
        error_rate: the most chance that this call fails although the learner's expected loss keeps within the
            bounds, over all parameters, opponents and stages together. It holds for any law of the loss.
        jobs: how many cores to use.

    Raises:
        AssertionError: with the loss, the bound, and the arguments with which `simulate` plays the same runs.
        TrivialBoundError: in place of a pass, if the limit is too loose for that, or the runs too few.
            Within a Hypothesis test, the example is discarded instead.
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
    certified = with_slack([read_certified(strategy)], slack, game)[0]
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
    missed = {}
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
        reason = _why_too_loose(environment, adversaries, runner, limits, level)
        if reason:
            missed[environment.name] = reason
    if not any(any(_losses_without_learning(*match)) for match in matches):
        _refuse("no player can lose anything here, so a pass would mean nothing. Try another game or other opponents.")
    if missed:
        _refuse(_too_loose(strategy, missed, [environment.name for environment, _ in matches]))


def assert_plays_like(
    factory: Factory | str,
    family: GameSource,
    *,
    strategy: str = "value-biased",
    true: str | Iterable[str] | None = None,
    opponents: Opponents = "uniform",
    horizon: Number = 100,
    runs: Number = 20,
    seed: Number = 0,
    exponent: Number | None = None,
    slack: Number | None = None,
) -> None:
    """Fail at the first stage where a learner's mixed action is over 1e-9 from that of the paper's `strategy`.

    This is for another implementation of the same rule. It raises no false alarm, and a pass speaks only of the
    histories that were drawn.

    Args:
        factory: builds the learner from the family and a NumPy `Generator`; or its name, as "module:factory".
        family: the games, as anything that `load` takes.
        strategy: the rule to compare with, as for `Learner`.
        true: the true parameter to try, or several. The default is each in turn.
        opponents: as for `simulate`, one or several.
        horizon: the number of stages in a run.
        runs: for each parameter and opponent.
        seed: fixes the runs.
        exponent: the c of K_t = t^c, as for `check`.
        slack: that of "probing", as for `check`.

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
    paper = partial(Learner, strategy=strategy, exponent=to_fraction(power), horizon=runner.horizon, slack=slack)
    compared = replace(learner, factory=partial(_ComparedLearner, learner.factory, paper), imported=False)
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
        self, factory: Factory, paper: Callable[[Family], Learner], family: Family, rng: np.random.Generator
    ) -> None:
        self._own = factory(family, rng)
        self._paper = paper(family)
        self._history: list[str] = []

    @property
    def estimate(self) -> str | None:
        return self._paper.estimate

    def observe(self, row: int, column: int, reward: Reward) -> None:
        self._own.observe(row, column, reward)
        self._paper.observe(row, column, reward)
        self._history.append(f"({row}, {column}, {reward})")

    @property
    def mixed_action(self) -> Any:
        own = list(self._own.mixed_action)
        paper: Sequence[Fraction | float] = self._paper.mixed_action
        if len(own) == len(paper) and all(abs(float(a) - b) <= _ROUNDING for a, b in zip(own, paper, strict=True)):
            return paper
        history = ["..."] * (len(self._history) > _LONGEST_HISTORY) + self._history[-_LONGEST_HISTORY:]
        estimating = "" if self.estimate is None else f"estimates {quoted(self.estimate)} and "
        raise _Disagreement(
            f"plays [{', '.join(map(str, own))}] at stage {self._paper.stage:,}, where {self._paper.strategy} "
            f"{estimating}plays [{', '.join(map(str, paper))}].\n"
            f"  history of (row, column, reward): {', '.join(history) or 'none'}"
        )


def _learner(factory: Factory | str) -> Strategy:
    (learner,) = read_strategies([factory])
    return learner


def _matches(
    game: Family, true: str | Iterable[str] | None, opponents: Opponents
) -> list[tuple[Environment, list[Opponent | Responder]]]:
    """Each true parameter with its opponents."""
    solved = solve_family(game)
    names = game.names if true is None else _one_or_several(true)
    if not names:
        raise InputError("true: the list is empty. Give at least one parameter, or leave it out.")
    environments = [Environment(solved, name) for name in names]
    if opponents is None:
        return [(environment, list(_usual_opponents(environment))) for environment in environments]
    given = _one_or_several(opponents)
    if not given:
        raise InputError('opponents: the list is empty. Give at least one, such as "best-reply".')
    return [
        (environment, [one if callable(one) else read_opponent(str(one), environment) for one in given])
        for environment in environments
    ]


def _one_or_several(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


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


def _losses_without_learning(environment: Environment, adversaries: list[Opponent | Responder]) -> list[float]:
    """Against each opponent, the most that one x* loses a stage. If no x* loses to any of them, that of one row."""

    def most(plays: list[list[fmpq]], adversary: Opponent | Responder) -> float:
        if isinstance(adversary, Opponent) and adversary.fixed is not None:
            mix = adversary.fixed
            plays = [[sum((y * loss for y, loss in zip(mix, play, strict=True)), fmpq(0))] for play in plays]
        return float(max(fmpq(0), *map(max, plays)))

    at_x_star = [most(environment.losses, adversary) for adversary in adversaries]
    return at_x_star if any(at_x_star) else [most(environment.shortfalls, adversary) for adversary in adversaries]


def _why_too_loose(
    environment: Environment, adversaries: list[Opponent | Responder], runner: Runner, limits: list[float], level: float
) -> str | None:
    """Why the worst player that never learns would pass under this parameter, although it loses. None if it fails."""
    stages = runner.stages.tolist()
    rates = _losses_without_learning(environment, adversaries)
    if not any(rates):
        return None
    for adversary, rate in zip(adversaries, rates, strict=True):
        losses = np.broadcast_to(rate * runner.stages[:, None], (len(stages), runner.runs))
        if _last_crossing(environment, adversary, stages, losses, limits, level) is not None:
            return None
    most = max(rates) * runner.horizon
    reason = f"by stage {runner.horizon:,} the limit is {limits[-1]:.4g}, and such a player loses {most:.4g}"
    if limits[-1] < most * (1 - _ROUNDING):
        return (
            f"{reason}, which {counted(runner.runs, 'run')} cannot show to be more. Give more runs or a longer horizon"
        )
    return f"{reason} at most. Give a longer horizon, a lower limit or another strategy's bound"


def _too_loose(strategy: str, missed: dict[str, str], tried: list[str]) -> str:
    """missed: the reason for each parameter under which the test has no power."""
    name, reason = next(iter(missed.items()))
    message = f"a player that never learns would pass the {strategy} bound when {quoted(name)} is true: {reason}."
    if len(missed) > 1:
        message += f" The same holds for {len(missed):,} of the {len(tried):,} parameters."
    others = [name for name in tried if name not in missed]
    if others:
        message += f" Or keep to parameters where it would not, as in true={others[:_MOST_NAMES]!r}."
    return message


def _refuse(message: str) -> NoReturn:
    """Within a Hypothesis test, discard the example. Hypothesis fails a test that has no others."""
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis and hypothesis.currently_in_test_context():
        hypothesis.reject()
    raise TrivialBoundError(message)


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
