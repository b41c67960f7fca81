"""The engine for play that involves a user's Python code, as the learner or as the opponent."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from certeq.model.errors import CerteqError, InputError, quoted
from certeq.model.family import Family
from certeq.model.numeric import Floats
from certeq.sim.arena import Arena
from certeq.sim.batch import PROGRESS, STOP, Batch
from certeq.sim.learners.labels import Reward, as_reward, read_action
from certeq.sim.opponents.scripts import REPLY_TIE, Opponent

Factory = Callable[[Family, np.random.Generator], Any]
"""Builds a learner for one run: an object with `mixed_action` and `observe(row, column, reward)`."""


class Stage(NamedTuple):
    """One entry of the history that an opponent is shown."""

    row: int
    column: int
    reward: Reward


Responder = Callable[[Sequence[Stage]], Any]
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
    """blame: the name under which to report an exception in the user's code. With none, it passes through."""

    def __init__(self, arena: Arena, factory: Factory, opponent: Opponent | Responder, blame: str | None) -> None:
        self.family, self.right, self.parameters = arena.family, arena.right, arena.family.shape[0]
        self.factory, self.opponent, self.blame = factory, opponent, blame
        self.shortfalls = np.array([[float(loss) for loss in row] for row in arena.shortfalls])
        self.tie = REPLY_TIE * float(arena.span)
        self.cells = {}
        for cell, group in groupby(arena.events, key=lambda event: (event.row, event.column)):
            events = list(group)
            cumulative = [float(total) for total in accumulate(event.chance for event in events)]
            self.cells[cell] = cumulative, [(event.place, Stage(*cell, as_reward(event.outcome))) for event in events]

    def play(self, batch: Batch) -> None:
        try:
            for run in range(len(batch.last_wrong)):
                if not batch.signals[STOP]:
                    self._run(batch, run)
        except Exception as error:
            if self.blame is None or isinstance(error, CerteqError):
                raise
            raise InputError(f"strategy {quoted(self.blame)} raised {type(error).__name__}: {error}") from error

    def _run(self, batch: Batch, run: int) -> None:
        own, nature = np.random.default_rng([*batch.key.tolist(), batch.first + run]).spawn(2)
        learner, draw = self.factory(self.family, own), _uniforms(nature).__next__
        if not (hasattr(learner, "mixed_action") and hasattr(learner, "observe")):
            raise InputError(
                "the factory must return a learner with `mixed_action` and `observe(row, column, reward)`."
            )
        rival = _Rival(self)
        estimates = {name: k for k, name in enumerate(self.family.names)}
        points = {stage: point for point, stage in enumerate(batch.stages.tolist())}
        loss, last = 0.0, None
        for stage in range(1, batch.stages[-1] + 1):
            # Only a tuple is sure not to have changed.
            if (action := learner.mixed_action) is not last or not isinstance(action, tuple):
                mix, last = _read_mix(action, len(self.shortfalls), "the learner's mixed_action"), action
                losses = mix.weights @ self.shortfalls
            estimate = estimates.get(str(getattr(learner, "estimate", "")), -1)
            row, (column, rate) = bisect(mix.cumulative, draw()), rival.move(estimate, losses, draw)
            cumulative, events = self.cells[row, column]
            outcome, seen = events[bisect(cumulative, draw())]
            learner.observe(*seen)
            rival.observe(seen, outcome)
            loss += rate
            if stage in points:
                batch.losses[points[stage], run] = loss
            if estimate >= 0:
                batch.usage[estimate] += 1
                if estimate != self.right:
                    batch.last_wrong[run] = stage
            batch.signals[PROGRESS] += 1
            if batch.signals[STOP]:
                return


class _Rival:
    """Player 2 during one run."""

    def __init__(self, engine: Custom) -> None:
        self.opponent, self.columns, self.tie = engine.opponent, engine.family.columns, engine.tie
        self.script = self.opponent.script if isinstance(self.opponent, Opponent) else None
        self.state = -1 if self.script is None else 0
        self.history: list[Stage] = []
        self.mixes: dict[int, _Mix] = {}

    def move(self, estimate: int, losses: Floats, draw: Callable[[], float]) -> tuple[int, float]:
        """The column, and the stage's loss d(x, y)."""
        choice = self._choose(estimate, losses)
        if isinstance(choice, _Mix):
            return bisect(choice.cumulative, draw()), float(losses @ choice.weights)
        return choice, losses.item(choice)

    def _choose(self, estimate: int, losses: Floats) -> int | _Mix:
        opponent, width = self.opponent, len(self.columns)
        if not isinstance(opponent, Opponent):
            if isinstance(given := opponent(self.history), Integral | str):
                return read_action("column", given, self.columns)
            return _read_mix(given, width, "the opponent's answer, which is not a column,")
        if self.script is not None and self.state >= 0:
            if self.script.estimates[self.state] == estimate:
                return int(self.script.columns[self.state])
            self.state = -1
        if opponent.fixed is None and (estimate < 0 or opponent.name == "best-reply"):
            return int((losses >= losses[losses.argmax()] - self.tie).argmax())
        if estimate not in self.mixes:
            self.mixes[estimate] = _read_mix(opponent.replies[estimate], width, "the reply")
        return self.mixes[estimate]

    def observe(self, stage: Stage, outcome: int) -> None:
        if not isinstance(self.opponent, Opponent):
            self.history.append(stage)
        elif self.script is not None and self.state >= 0 and not self.script.closed[self.state]:
            self.state = int(self.script.following[self.state, stage.row, outcome])
