"""Games over a `Field`. The search for a solution leaves no record: only the check of strict complementarity does."""

from collections.abc import Sequence
from contextlib import suppress

from flint import fmpq, fmpq_mat

from certeq.model.errors import SolverError
from certeq.symbolic.games import Saddle, solve_game, solve_in_field
from certeq.symbolic.parametric.field import Element, Field
from certeq.symbolic.parametric.places import At

Matrix = Sequence[Sequence[Element]]
Weights = tuple[Element, ...]


def solve_with_proof(matrix: Matrix) -> Saddle[Element]:
    """A strictly complementary pair, which stays one wherever the recorded signs hold and the entries are finite."""
    field = matrix[0][0].field
    if all(entry.is_constant for row in matrix for entry in row):
        return solved_at(matrix, field.place.nearby()[0])
    with field.unrecorded():
        saddle = _guessed(field, matrix)
        if not (saddle and _is_solution(matrix, saddle)):
            saddle = solve_in_field(matrix)
    if not _is_solution(matrix, saddle):
        raise SolverError("the solution of a symbolic game did not pass the exact check.")
    return saddle


def solved_at(matrix: Matrix, point: Sequence[fmpq]) -> Saddle[Element]:
    """The solution at a rational point, as constants."""
    constant = matrix[0][0].field.constant
    found = solve_game(fmpq_mat([[entry.value(point) for entry in row] for row in matrix]))
    x, y = (tuple(map(constant, weights)) for weights in (found.x, found.y))
    return Saddle(constant(found.value), x, y, found.rows, found.columns)


def is_interior_x(matrix: Matrix, saddle: Saddle[Element], x: Weights) -> bool:
    """Whether x lies in the relative interior of X*, given the value and the relevant sets."""
    return _is_interior(list(zip(*matrix, strict=True)), saddle.value, 1, x, saddle.rows, saddle.columns)


def is_interior_y(matrix: Matrix, saddle: Saddle[Element], y: Weights) -> bool:
    return _is_interior(matrix, saddle.value, -1, y, saddle.columns, saddle.rows)


def _is_interior(
    replies: Matrix, value: Element, side: int, weights: Weights, played: Sequence[int], tight: Sequence[int]
) -> bool:
    if not all(weight.is_finite() and weight.sign() == (k in played) for k, weight in enumerate(weights)):
        return False
    margins = (sum((weights[k] * reply[k] for k in played), -value) for reply in replies)
    total = sum(weights[1:], weights[0])
    return total == 1 and all(margin.sign() * side == (k not in tight) for k, margin in enumerate(margins))


def _is_solution(matrix: Matrix, saddle: Saddle[Element]) -> bool:
    return is_interior_x(matrix, saddle, saddle.x) and is_interior_y(matrix, saddle, saddle.y)


def _guessed(field: Field, matrix: Matrix) -> Saddle[Element] | None:
    """The solution of the smaller game on the actions that are relevant at rational points nearby."""
    place = field.place
    if isinstance(place, At) and place.number.rational is not None:
        return solved_at(matrix, [place.number.rational])
    with suppress(ZeroDivisionError):
        near = [solved_at(matrix, point) for point in place.nearby()]
        rows = sorted({row for saddle in near for row in saddle.rows})
        columns = sorted({column for saddle in near for column in saddle.columns})
        part = solve_in_field([[matrix[i][j] for j in columns] for i in rows])
        zero = field.constant(0)
        x = dict(zip(rows, part.x, strict=True))
        y = dict(zip(columns, part.y, strict=True))
        return Saddle(
            part.value,
            tuple(x.get(row, zero) for row in range(len(matrix))),
            tuple(y.get(column, zero) for column in range(len(matrix[0]))),
            tuple(rows[k] for k in part.rows),
            tuple(columns[k] for k in part.columns),
        )
    return None
