"""The engine for play that involves a user's Python code, as the learner or as the opponent."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from numbers import Integral
from typing import Any, NamedTuple, Protocol, SupportsFloat, cast

import numpy as np

from certeq.checks.worst_case.policy import ANY_ESTIMATE
from certeq.model.errors import CerteqError, InputError, quoted
from certeq.model.family import Family
from certeq.model.labels import Reward, as_reward, read_action
from certeq.model.laws import FiniteLaw, NamedLaw, Outcome
from certeq.model.numeric import Floats
from certeq.sim.engine.batch import PROGRESS, STOP, Batch
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import REPLY_TIE, Opponent


class Player(Protocol):
    """A learner as the simulator drives it. It may also have an `estimate`, the name of a parameter."""

    @property
    def mixed_action(self) -> Iterable[SupportsFloat]:
        """The probability of each row at the next stage."""

    def observe(self, row: int, column: int, reward: Any, /) -> object:
        """Take in one stage. The reward is an int, a Fraction, a Gaussian's float, or text such as "1@alarm"."""


Factory = Callable[[Family, np.random.Generator], Player]
"""Builds a learner for one run."""


class Stage(NamedTuple):
    """One entry of the history that an opponent is shown."""

    row: int
    column: int
    reward: Reward


Responder = Callable[[Sequence[Stage]], int | str | np.integer[Any] | Iterable[SupportsFloat]]
"""Player 2 as a function of the history. It gives a column, or a probability for each column."""


class _Mix(NamedTuple):
    weights: Floats
    cumulative: list[float]


def _read_mix(given: Any, size: int, whose: str) -> _Mix:
    try:
        weights = [float(weight) for weight in given]
    except (TypeError, ValueError):
        weights = []
    totals = list(accumulate(weights))
    if len(weights) != size or not (min(weights) >= -1e-9 and abs(totals[-1] - 1) < 1e-6):
        raise InputError(f"{whose} is {quoted(given)}. Give {size} probabilities that sum to 1.")
    return _Mix(np.array(weights) / totals[-1], [total / totals[-1] for total in totals])


def _uniforms(rng: np.random.Generator) -> Iterator[float]:
    while True:
        yield from rng.random(512).tolist()


class Custom:
    """Stage-by-stage play in Python.

    imported_as: the name under which to report an exception in the user's code. With none, it passes through.
    """

    def __init__(
        self, environment: Environment, factory: Factory, opponent: Opponent | Responder, imported_as: str | None
    ) -> None:
        self.family = environment.family
        self.right = environment.right
        self.parameters = environment.family.shape[0]
        self.factory = factory
        self.opponent = opponent
        self.imported_as = imported_as
        self.shortfalls = np.array([[float(loss) for loss in row] for row in environment.shortfalls])
        self.tie = REPLY_TIE * float(environment.span)
        world = environment.world
        self.laws = [[world.laws[law] for law in row] for row in world.law_ids[environment.true].tolist()]
        self.places = {str(outcome): place for place, outcome in enumerate(self.family.outcomes)}

    def play(self, batch: Batch) -> None:
        try:
            for run in range(len(batch.last_wrong)):
                if not batch.status[STOP]:
                    self._run(batch, run)
        except Exception as error:
            if self.imported_as is None or isinstance(error, CerteqError):
                raise
            raise InputError(f"strategy {quoted(self.imported_as)} raised {type(error).__name__}: {error}") from error

    def _run(self, batch: Batch, run: int) -> None:
        own, nature = np.random.default_rng([*batch.key.tolist(), batch.first + run]).spawn(2)
        learner = self.factory(self.family, own)
        draw = _uniforms(nature).__next__
        if not (hasattr(learner, "mixed_action") and hasattr(learner, "observe")):
            raise InputError(
                "the factory must return a learner with `mixed_action` and `observe(row, column, reward)`."
            )
        opponent = _OpponentState(self)
        estimates = {name: k for k, name in enumerate(self.family.names)}
        points = {stage: point for point, stage in enumerate(batch.stages.tolist())}
        loss = 0.0
        last = None
        for stage in range(1, batch.stages[-1] + 1):
            # Only a tuple is sure not to have changed.
            action = learner.mixed_action
            if action is not last or not isinstance(action, tuple):
                mix = _read_mix(action, len(self.shortfalls), "the learner's mixed_action")
                last = action
                losses = mix.weights @ self.shortfalls
            estimate = estimates.get(str(getattr(learner, "estimate", "")), -1)
            row = bisect(mix.cumulative, draw())
            column, rate = opponent.move(estimate, losses, draw)
            law = self.laws[row][column]
            outcome = law.draw(nature)
            is_named = type(law) is not FiniteLaw
            is_real = is_named and not cast(NamedLaw, law).integers
            seen = Stage(row, column, float(outcome.reward) if is_real else as_reward(outcome))
            learner.observe(*seen)
            opponent.observe(seen, outcome, is_named)
            loss += rate
            if stage in points:
                batch.losses[points[stage], run] = loss
            if estimate >= 0:
                batch.usage[estimate] += 1
                if estimate != self.right:
                    batch.last_wrong[run] = stage
            batch.status[PROGRESS] += 1
            if batch.status[STOP]:
                return


class _OpponentState:
    """Player 2 during one run."""

    def __init__(self, engine: Custom) -> None:
        self.opponent = engine.opponent
        self.columns = engine.family.columns
        self.tie = engine.tie
        self.script = self.opponent.script if isinstance(self.opponent, Opponent) else None
        self.state = -1 if self.script is None else 0
        self.places = engine.places
        self.history: list[Stage] = []
        self.mixes: dict[int, _Mix] = {}

    def move(self, estimate: int, losses: Floats, draw: Callable[[], float]) -> tuple[int, float]:
        """The column, and the stage's loss d(x, y)."""
        choice = self._choose(estimate, losses)
        if isinstance(choice, _Mix):
            return bisect(choice.cumulative, draw()), float(losses @ choice.weights)
        return choice, losses.item(choice)

    def _choose(self, estimate: int, losses: Floats) -> int | _Mix:
        opponent = self.opponent
        width = len(self.columns)
        if not isinstance(opponent, Opponent):
            given = opponent(self.history)
            if isinstance(given, Integral | str):
                return read_action("column", given, self.columns)
            return _read_mix(given, width, "the opponent's answer, which is not a column,")
        if self.script is not None and self.state >= 0:
            if estimate >= 0 and self.script.estimates[self.state] in (estimate, ANY_ESTIMATE):
                return int(self.script.columns[self.state])
            self.state = -1
        if opponent.fixed is None and (estimate < 0 or opponent.name == "best-reply"):
            return int((losses >= losses[losses.argmax()] - self.tie).argmax())
        if estimate not in self.mixes:
            self.mixes[estimate] = _read_mix(opponent.replies[estimate], width, "the reply")
        return self.mixes[estimate]

    def observe(self, stage: Stage, outcome: Outcome, is_named: bool) -> None:
        if not isinstance(self.opponent, Opponent):
            self.history.append(stage)
        elif self.script is not None and self.state >= 0 and not self.script.closed[self.state]:
            following = self.script.following[self.state, stage.row]
            if not is_named:
                self.state = int(following[self.places[str(outcome)]])
            else:
                low, high = self.script.intervals[self.state] if len(self.script.intervals) else (1, 0)
                self.state = int(following[0]) if low <= float(outcome.reward) <= high else -1
