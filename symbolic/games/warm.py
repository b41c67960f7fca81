"""The exact method on a large game, from a basis that floats propose and inexact pivots improve."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from certeq.model.precision import working_precision
from certeq.symbolic.games.guesses import Guess
from certeq.symbolic.games.payoffs import Cells, Payoffs, bordered, exact_matrix
from certeq.symbolic.games.simplex import COLUMNS, ROWS, Simplex, Tableau

_ROUNDS = 12
_HUGE = fmpq(10) ** 150


def optimal_simplex(game: Payoffs, guess: Guess | None) -> Simplex[fmpq]:
    """An exactly optimal basis, sought near the guess."""
    try:
        basis = _ImplicitBasis(game, _regular_part(game, guess) if guess else {0, game.cells.shape[1]})
        points = basis.points()
    except ZeroDivisionError:
        return optimal_simplex(game, None)
    for improve, precision in [(_in_floats, 512), *((_in_balls, 2**power) for power in range(10, 17))]:
        # The table may be too coarse to compute, or floats may end on a singular basis.
        with working_precision(precision), suppress(ZeroDivisionError):
            for _ in range(_ROUNDS):
                # A whole table costs more than a few exact pivots.
                if sum(size < 0 for point in points for size in point.values()) <= 2:
                    break
                swapped = set(points[COLUMNS]) ^ set(improve(_ball_tableau(basis, points), points))
                if not swapped:
                    break
                better = _ImplicitBasis(game, basis.played ^ swapped)
                points = better.points()
                basis = better
    simplex = Simplex(basis, points, fmpq(1))
    simplex.repair()
    return simplex


def _regular_part(game: Payoffs, guess: Guess) -> set[int]:
    """The labels of a large square part of the guess that is far from singular, by complete pivoting."""
    block = game.floats[np.ix_(guess.rows, guess.columns)]
    row = int(guess.x.argmax())
    column = int(guess.y.argmax())
    block = block - block[row] - block[:, column, None] + block[row, column]
    least = 1e-9 * np.abs(block).max()
    played = set()
    block[row] = block[:, column] = 0
    while True:
        played |= {guess.columns[column], game.cells.shape[1] + guess.rows[row]}
        row, column = divmod(int(np.abs(block).argmax()), len(guess.columns))
        if not abs(block[row, column]) > least:
            return played
        block -= np.outer(block[:, column] / block[row, column], block[row])
        block[row] = block[:, column] = 0


def _ball_tableau(basis: "_ImplicitBasis", points: list[dict[int, fmpq]]) -> Tableau[arb]:
    """The table in more digits than floats have, so that it keeps what is far smaller than the payoffs."""
    basic = list(points[COLUMNS])
    nonbasic = list(points[ROWS])
    edges = basis.moves(COLUMNS, nonbasic, lambda cells: arb_mat(exact_matrix(cells)))
    return Tableau([[edge[label] for edge in edges] for label in basic], basic, nonbasic)


def _in_balls(tableau: Tableau[arb], points: list[dict[int, fmpq]]) -> list[int]:
    """The basic labels that the method reaches before the balls grow too wide to have a sign."""
    Simplex(tableau, [{label: arb(size) for label, size in point.items()} for point in points], arb(1)).repair()
    return tableau.basic


def _in_floats(balls: Tableau[arb], points: list[dict[int, fmpq]]) -> list[int]:
    """The same in floats, which are far quicker but lack the range for some games."""
    table = np.array([[float(entry) if entry != 0 else 0.0 for entry in line] for line in balls.table])
    tableau = _FloatTableau(table, balls.basic, balls.nonbasic)
    violation = -min(min(point.values()) for point in points)
    scaled = [{label: float(min(size / violation, _HUGE)) for label, size in point.items()} for point in points]
    with suppress(_OutOfPivotsError):
        Simplex(tableau, scaled, 1.0).repair()
    return tableau.basic


class _OutOfPivotsError(Exception):
    pass


class _FloatTableau(Tableau[float]):
    """A tableau in floats. What cancellation leaves of an entry counts as 0, whatever the game's scales."""

    table: Any

    def __init__(self, table: Any, basic: list[int], nonbasic: list[int]) -> None:
        super().__init__(table, basic, nonbasic)
        self.pivots_left = 10 * sum(table.shape)

    def eliminate(self, row: int, column: int) -> None:
        table = self.table
        pivot = self.table[row, column]
        self.pivots_left -= 1
        if not self.pivots_left or not np.isfinite(pivot):
            raise _OutOfPivotsError
        factors = table[:, column] / pivot
        solved = -table[row] / pivot
        change = np.outer(factors, table[row])
        table -= change
        table *= np.abs(table) > 1e-10 * np.abs(change)
        table[:, column] = factors
        table[row] = solved
        table[row, column] = 1 / pivot


class _ImplicitBasis:
    """A basis kept as the actions that each player plays. Each edge is one exact solve with their block."""

    def __init__(self, game: Payoffs, played: set[int]) -> None:
        height, width = game.cells.shape
        self.views = (game.opponent, game)
        self.played = played
        self.labels = range(width), range(width, width + height)

    def exchange(self, label: int, other: int) -> None:
        self.played = self.played ^ {label, other}

    def edge(self, label: int) -> dict[int, fmpq]:
        side = COLUMNS if label in self.labels[COLUMNS] else ROWS
        return self.moves(1 - side if label in self.played else side, [label])[0]

    def points(self) -> list[dict[int, fmpq]]:
        return [self.moves(player, [None])[0] for player in (COLUMNS, ROWS)]

    def moves(
        self, player: int, labels: list[int] | list[None], matrix: Callable[[Cells], Any] = exact_matrix
    ) -> list[dict[int, Any]]:
        """The player's edge for each label, or their basic variables for None."""
        game = self.views[player]
        mine = self.labels[player]
        theirs = self.labels[1 - player]
        own, tight = ([k for k, label in enumerate(side) if label in self.played] for side in (mine, theirs))
        slack = [k for k, label in enumerate(theirs) if label not in self.played]
        system = bordered(game.block(own, tight + slack)).T
        direct = np.zeros((len(system), len(labels)), dtype=system.dtype)
        for place, label in enumerate(labels):
            if label is None:
                direct[0, place] = -1
            elif label in mine:
                direct[:, place] = np.append(1, game.cells[mine.index(label), tight + slack])
            else:
                direct[1 + tight.index(theirs.index(label)), place] = -game.sign
        size = len(own) + 1
        solved = -matrix(system[:size]).solve(matrix(direct[:size]))
        margins = (matrix(system[size:]) * solved + matrix(direct[size:])) * game.sign
        names = [mine[k] for k in own] + [theirs[k] for k in slack]
        lines = solved.tolist()[1:] + margins.tolist()
        return [dict(zip(names, move, strict=True)) for move in zip(*lines, strict=True)]
