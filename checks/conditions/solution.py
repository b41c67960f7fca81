"""What `certeq solve` returns: each game's value, strategies, relevant sets and optimal set."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from certeq.checks.conditions.solved import solve_family
from certeq.model.errors import InputError
from certeq.model.family import Family, numbered
from certeq.model.numbers import Adjustment
from certeq.model.rationals import to_fraction, to_fractions
from certeq.model.results import HIDDEN, OPTIONAL, Result, plain
from certeq.symbolic.games import Cells, optimal_dimension, solve_game


@dataclass(frozen=True)
class Constraint:
    """The sum of coefficient·x[row] stands in the relation to the bound. With `column`, the sum is its payoff."""

    rows: tuple[int, ...]
    coefficients: tuple[Fraction, ...]
    relation: Literal["=", ">", "<"]
    bound: Fraction
    column: int | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class OptimalSet:
    """The relative interior of X*: the x that meet all these constraints. Some may follow from the others."""

    dimension: int
    equalities: tuple[Constraint, ...]
    strict_inequalities: tuple[Constraint, ...]


@dataclass(frozen=True)
class SolvedGame:
    """The solved matrix game G(θ).

    value: v(θ), equation (2.1), as a cost if the objective is to minimize.
    x_star, y_star: optimal strategies, in the relative interiors of X* and Y*.
    relevant_rows, relevant_columns: I* and J*, the actions that some optimal strategy plays.
    cells: the mean rewards or costs.
    """

    name: str
    value: Fraction
    x_star: tuple[Fraction, ...]
    y_star: tuple[Fraction, ...]
    relevant_rows: tuple[int, ...]
    relevant_columns: tuple[int, ...]
    cells: Cells = field(metadata=HIDDEN, repr=False, compare=False)
    minimizes: bool = field(default=False, metadata=HIDDEN, repr=False)

    @cached_property
    def dimension(self) -> int:
        """The dimension of X*, which is 0 when x* is the only optimal strategy."""
        return optimal_dimension(self.cells, self.relevant_rows, self.relevant_columns)

    @cached_property
    def optimal_set(self) -> OptimalSet:
        """It is as large as the matrix, so it is written out only when asked for."""
        rows = self.relevant_rows
        tight = set(self.relevant_columns)
        zero = Fraction(0)
        one = Fraction(1)
        better: Literal["<", ">"] = "<" if self.minimizes else ">"
        read = to_fraction if self.cells.dtype == object else Fraction
        columns = [
            Constraint(rows, tuple(map(read, payoffs)), "=" if column in tight else better, self.value, column)
            for column, payoffs in enumerate(self.cells.take(rows, 0).T.tolist())
        ]
        weights = [Constraint((row,), (one,), ">" if weight else "=", zero) for row, weight in enumerate(self.x_star)]
        constraints = [Constraint(rows, (one,) * len(rows), "=", one), *columns, *weights]
        return OptimalSet(
            self.dimension,
            tuple(constraint for constraint in constraints if constraint.relation == "="),
            tuple(constraint for constraint in constraints if constraint.relation != "="),
        )


@dataclass(frozen=True, repr=False)
class Solution(Result):
    """Each parameter's game, solved. For a single game, its fields can be read here directly.

    adjustments: the numbers that the number rule changed.
    """

    view: ClassVar[str] = "solution"

    parameters: tuple[SolvedGame, ...]
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    objective: Literal["maximize", "minimize"]
    adjustments: tuple[Adjustment, ...]

    @property
    def value(self) -> Fraction:
        """The value v of the one game. For a family of several, this and the next five raise `InputError`."""
        return self._only.value

    @property
    def x_star(self) -> tuple[Fraction, ...]:
        """The rows' optimal strategy, in the relative interior of the optimal set."""
        return self._only.x_star

    @property
    def y_star(self) -> tuple[Fraction, ...]:
        """The columns' optimal strategy, in the relative interior of the optimal set."""
        return self._only.y_star

    @property
    def relevant_rows(self) -> tuple[int, ...]:
        """The rows that some optimal strategy plays."""
        return self._only.relevant_rows

    @property
    def relevant_columns(self) -> tuple[int, ...]:
        """The columns that some optimal strategy plays."""
        return self._only.relevant_columns

    @property
    def optimal_set(self) -> OptimalSet:
        """The constraints that describe the rows' optimal strategies."""
        return self._only.optimal_set

    @property
    def _only(self) -> SolvedGame:
        if len(self.parameters) > 1:
            raise InputError(f"the family has {len(self.parameters)} games. Choose one, as in `.parameters[0].value`.")
        return self.parameters[0]

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        for entry, game in zip(document["parameters"], self.parameters, strict=True):
            entry["optimal_set"] = plain(game.optimal_set)
        return document


def matrix_solution(cells: Cells, adjustments: tuple[Adjustment, ...]) -> Solution:
    """One matrix of rewards, solved without the cost of making it a family."""
    saddle = solve_game(cells)
    x = to_fractions(saddle.x)
    y = to_fractions(saddle.y)
    game = SolvedGame("t0", to_fraction(saddle.value), x, y, saddle.rows, saddle.columns, cells)
    return Solution((game,), numbered(len(x)), numbered(len(y)), "maximize", adjustments)


def family_solution(family: Family) -> Solution:
    """Each game of a family, with the x* that every command uses."""
    solved = solve_family(family)
    cells = np.fromiter(map(family.signed, family.means), object)[family.law_ids]
    games = (
        SolvedGame(
            name,
            to_fraction(family.signed(solved.values[parameter])),
            to_fractions(solved.x_star[parameter]),
            to_fractions(solved.y_star[parameter]),
            solved.relevant_rows[parameter],
            solved.relevant_columns[parameter],
            cells[parameter],
            family.objective == "minimize",
        )
        for parameter, name in enumerate(family.names)
    )
    return Solution(tuple(games), family.rows, family.columns, family.objective, family.adjustments).about(family)
