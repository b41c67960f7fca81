"""A learner run over a log of real play."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import cast

from certeq.files.logs import LoggedStage
from certeq.files.tables import csv_text
from certeq.model.errors import InputError
from certeq.model.rationals import decimal_text, to_fraction
from certeq.model.results import HIDDEN, Result
from certeq.sim.learners.online import Learner
from certeq.sim.learners.sums import named_cells

_MANY_PLACES = 10**40
"""A real reward is shown as a decimal if this clears its denominator."""


@dataclass(frozen=True, slots=True)
class Step:
    """A logged stage, and the estimate and mixed action after it."""

    stage: int
    row: int
    column: int
    outcome: str
    estimate: str
    mixed_action: tuple[Fraction, ...]


@dataclass(frozen=True, repr=False)
class Replay(Result):
    """What a strategy estimated, and would have played, after each stage of a log.

    estimate, mixed_action: after the last stage. learner: ready to go on from there.
    """

    view = "replay"

    strategy: str
    first_estimate: str
    estimate: str
    mixed_action: tuple[Fraction, ...]
    stages: tuple[Step, ...]
    learner: Learner = field(metadata=HIDDEN, compare=False)

    def to_csv(self) -> str:
        """A line for each stage. The mixed action takes a column for each row of the game."""
        rows = self.learner.family.rows
        columns = self.learner.family.columns
        lines = (
            [s.stage, rows[s.row], columns[s.column], s.estimate, *map(float, s.mixed_action)] for s in self.stages
        )
        return csv_text([["stage", "row", "column", "estimate", *(f"play {row}" for row in rows)], *lines])


def replay_log(learner: Learner, log: Iterable[LoggedStage]) -> Replay:
    first, _ = _choice(learner)
    named = named_cells(learner.family)
    steps = []
    for line, row, column, outcome in log:
        text = str(outcome)
        try:
            learner.observe(row, column, text)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        if (row, column) in named and not _MANY_PLACES % outcome.reward.q:
            text = decimal_text(to_fraction(outcome.reward))
        steps.append(Step(learner.stage - 1, row, column, text, *_choice(learner)))
    return Replay(learner.strategy, first, *_choice(learner), tuple(steps), learner)


def _choice(learner: Learner) -> tuple[str, tuple[Fraction, ...]]:
    """The estimate and the exact mixed action of a learner that is no baseline."""
    return cast(tuple[str, tuple[Fraction, ...]], (learner.estimate, learner.mixed_action))
