"""The learner's family, and the one game that is really played."""

import math
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from operator import getitem
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.errors import InputError, LimitError, located, quoted
from certeq.model.family import Family, numbered
from certeq.model.laws import FiniteLaw, Law, NamedLaw, Outcome
from certeq.model.numeric import Floats
from certeq.model.rationals import to_fmpq, to_fraction
from certeq.symbolic.games import solve_game

_LARGEST = fmpq(10) ** 100


class PossibleEvent(NamedTuple):
    """An outcome that can occur in a cell. `place` is its index in the learner's family, or -1.

    A cell with a named law has one event, which stands for all its outcomes and is at the law's `origin`.
    """

    row: int
    column: int
    outcome: Outcome
    place: int
    chance: fmpq


class Environment:
    """The game that is played: the parameter `true` of `world`, which by default is the learner's own family.

    right: the learner's parameter of the same name, or -1 if there is none.
    value, y_star: those of the true game. least, span: the lowest payoff, and the range of the payoffs.
    A named law counts by its mean, and the span is at least its standard deviation.
    """

    def __init__(self, solved: SolvedFamily, true: object, world: Family | None = None) -> None:
        self.solved = solved
        self.family = solved.family
        self.world = solved.family if world is None else _matching(world, solved.family)
        with located("" if world is None else "world"):
            self.true = self.world.index(true)
        self.name = self.world.names[self.true]
        self.right = self.family.names.index(self.name) if self.name in self.family.names else -1
        saddle = solved.saddles[self.true] if world is None else solve_game(world.payoffs(self.true))
        self.value = saddle.value
        self.y_star = saddle.y
        rewards = [self.family.signed(outcome.reward) for outcome in (*self.family.outcomes, *self.world.outcomes)]
        rewards += [self.family.signed(law.mean) for law in self.named_laws]
        variance = max((float(law.tails[0].variance) for law in self.named_laws), default=0.0)
        self.least = min(rewards)
        self.span = max(max(rewards) - min(rewards), to_fmpq(math.sqrt(variance))) or fmpq(1)
        if not 1 / _LARGEST < self.span < _LARGEST:
            raise LimitError("simulation needs rewards whose range lies between 1e-100 and 1e100. Change their unit.")

    @property
    def on_the_list(self) -> bool:
        """Whether the true game is one of the learner's own."""
        return self.world is self.family

    @cached_property
    def named_laws(self) -> list[NamedLaw]:
        """Those of the learner's family and of the world."""
        families = [family for family in {self.family, self.world} if family.named_kinds]
        return [law for family in families for law in family.laws if isinstance(law, NamedLaw)]

    def law(self, row: int, column: int) -> Law:
        """The cell's true law."""
        return self.world.cell_law(self.true, row, column)

    @cached_property
    def other_kind(self) -> tuple[int, int] | None:
        """A cell in which the true law is of another kind than the learner's, if there is one."""
        cells = product(*map(range, self.family.shape[1:])) if self.named_laws else ()
        return next(((i, j) for i, j in cells if self.law(i, j).kind != self.family.cell_law(0, i, j).kind), None)

    def require_same_kinds(self, task: str) -> None:
        if self.other_kind:
            row, column = self.other_kind
            raise InputError(
                f"at {self.family.row_label(row)}, {self.family.column_label(column)}, the world has a "
                f"{self.law(row, column).kind} law and the learner a {self.family.cell_law(0, row, column).kind} one, "
                f"but {task} needs one kind. Give both the same kind, or play an estimator against best-reply."
            )

    @cached_property
    def shortfalls(self) -> list[list[fmpq]]:
        """d(i, j) of (2.4), by row and column."""
        return [[self.value - payoff for payoff in row] for row in self.world.payoffs(self.true).tolist()]

    @cached_property
    def losses(self) -> list[list[fmpq]]:
        """d(x*(θ), j), by estimate and column."""
        losses: list[list[fmpq]] = (fmpq_mat(list(map(list, self.solved.x_star))) * fmpq_mat(self.shortfalls)).tolist()
        return losses

    @cached_property
    def best_columns(self) -> list[int]:
        """For each estimate, the first column of largest one-stage loss."""
        return [losses.index(max(losses)) for losses in self.losses]

    @property
    def float_x_star(self) -> Floats:
        """By parameter and row."""
        return _float_x_star(self.solved)

    def trivial_bound(self, stages: int) -> Fraction:
        """n·max d⁺: the most that so many stages can lose at the x* of any estimates."""
        return stages * to_fraction(max(fmpq(0), *map(getitem, self.losses, self.best_columns)))

    @cached_property
    def events(self) -> list[PossibleEvent]:
        """By row, then by column."""
        _, height, width = self.family.shape
        outcomes = self.world.outcomes
        if self.on_the_list:
            learners_place = list(range(len(outcomes)))
        else:
            places = {str(outcome): place for place, outcome in enumerate(self.family.outcomes)}
            learners_place = [places.get(str(outcome), -1) for outcome in outcomes]
        events = []
        for row, column in product(range(height), range(width)):
            law = self.law(row, column)
            if isinstance(law, NamedLaw):
                events.append(PossibleEvent(row, column, Outcome(law.origin), -1, fmpq(1)))
            elif isinstance(law, FiniteLaw):
                events += [PossibleEvent(row, column, outcomes[k], learners_place[k], chance) for k, chance in law]
        return events

    def impossible(self) -> InputError:
        """The error for a run in which every parameter was ruled out."""
        return InputError(
            f"the world's {quoted(self.name)} produced a history that no parameter of the learner's game allows, so "
            "there is no estimate. Give every outcome of the world a positive probability under some one parameter."
        )


@lru_cache(maxsize=1)
def _float_x_star(solved: SolvedFamily) -> Floats:
    """One for all the true parameters. A row that is played keeps a positive chance, however small it is."""
    return np.array([[max(float(x), 1e-100) if x else 0.0 for x in mix] for mix in solved.x_star])


def _matching(world: Family, family: Family) -> Family:
    """The world, if a row or a column means the same in it as in the learner's family."""
    if world.shape[1:] != family.shape[1:]:
        sizes = ["×".join(map(str, game.shape[1:])) for game in (world, family)]
        raise InputError(f"the world's games are {sizes[0]}, but the learner's are {sizes[1]}. Give both one shape.")
    if world.objective != family.objective:
        raise InputError(
            f"the learner's objective is to {family.objective}, but the world's is not. Give both the same."
        )
    for kind, theirs, ours in (("rows", world.rows, family.rows), ("columns", world.columns, family.columns)):
        if theirs != ours and numbered(len(ours)) not in (theirs, ours):
            raise InputError(f"the world's {kind} are not the learner's. Give both the same names, in the same order.")
    return world
