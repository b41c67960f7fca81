"""Rational matrix games: which method is tried on which game, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from certeq.model.numeric import Floats
from certeq.symbolic.games.centre import central_strategy
from certeq.symbolic.games.guesses import Guess, vertex_supports
from certeq.symbolic.games.lifting import Pair, lifted_pair
from certeq.symbolic.games.payoffs import Cells, Payoffs, as_integers, bordered, exact_matrix, float_image
from certeq.symbolic.games.saddle import Saddle
from certeq.symbolic.games.screening import guesses_at
from certeq.symbolic.games.simplex import COLUMNS, ROWS, Simplex
from certeq.symbolic.games.warm import optimal_simplex

_SMALL = 150
"""Up to so many cells, the exact method is quicker than any guess."""

_WORTH_INTEGERS = 50
"""With so many rows and columns, it pays to turn short rationals into machine integers."""

_MOST_CELLS_FOR_HIGHS = 6400
"""Larger games are guessed one by one, by the interior-point method."""

_BATCH_CELLS = 2500
"""The cells of the games that HiGHS is given at once."""

_FEW_GAMES = 4
"""So few games do not repay the import of HiGHS."""


def solve_game(matrix: fmpq_mat | Cells) -> Saddle[fmpq]:
    """Solve a game given as a FLINT matrix, or as an array of integers or of `fmpq`. The rows maximise."""
    if isinstance(matrix, fmpq_mat):
        matrix = np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())
    scaled = as_integers(matrix) if matrix.dtype == object and min(matrix.shape) >= _WORTH_INTEGERS else None
    if scaled:
        integers, denominator = scaled
        saddle = solve_game(integers)
        return replace(saddle, value=saddle.value / denominator)
    with np.errstate(all="ignore"):
        if matrix.size <= _SMALL and _has_short_numbers(matrix):
            simplex = Simplex.at_pure_column([[fmpq(cell) for cell in row] for row in matrix.tolist()])
            simplex.optimise(COLUMNS)
            return _centred_saddle(simplex, matrix)
        game = Payoffs.of(matrix)
        best = None
        failed: list[tuple[list[int], list[int]]] = []
        for guess in guesses_at(game.floats):
            if guess.clear or not failed:
                best = guess
            # The same supports may succeed from a better start, but not often.
            if guess.clear and failed.count((guess.rows, guess.columns)) < 2:
                proven = _proven_saddle(game, guess)
                if proven:
                    return proven
                failed.append((guess.rows, guess.columns))
        return _centred_saddle(optimal_simplex(game, best), matrix)


def solve_games(entries: Sequence[fmpq], ids: NDArray[np.integer[Any]]) -> list[Saddle[fmpq]]:
    """`solve_game` for each game of an array of shape (games, rows, columns) that indexes the entries."""
    exact = np.fromiter(entries, object)
    keys = [game.tobytes() for game in ids]
    places = {key: place for place, key in enumerate(keys)}
    games = ids[list(places.values())]
    if len(games) <= _FEW_GAMES or games[0].size > _MOST_CELLS_FOR_HIGHS:
        saddles = [solve_game(exact[game]) for game in games]
    else:
        floats = float_image(exact)
        size = max(1, _BATCH_CELLS // games[0].size)
        batches = (games[first : first + size] for first in range(0, len(games), size))
        saddles = [saddle for batch in batches for saddle in _solve_batch(exact[batch], floats[batch])]
    solved = dict(zip(places, saddles, strict=True))
    return [solved[key] for key in keys]


def _solve_batch(games: Cells, images: Floats) -> Iterator[Saddle[fmpq]]:
    """The solution of each game: on the supports that HiGHS guesses if they prove it, and else afresh."""
    for cells, image, (rows, columns) in zip(games, images, vertex_supports(images), strict=True):
        yield _unique_saddle(Payoffs(cells, image), rows, columns) or solve_game(cells)


def _has_short_numbers(matrix: Cells) -> bool:
    """Whether the numbers stay short under exact pivots."""
    return matrix.dtype != object or min(matrix.shape) * max(map(fmpq.height_bits, matrix.flat)) <= 400


def _unique_saddle(game: Payoffs, rows: list[int], columns: list[int]) -> Saddle[fmpq] | None:
    """The pair on these supports, if there is just one and it is strictly complementary. No other is then optimal."""
    if not rows or len(rows) != len(columns):
        return None
    block = game.block(rows, columns)
    pair = lifted_pair(block) or _exact_pair(block)
    if pair is None:
        return None
    value, x, y = pair
    if game.opponent.is_strictly_optimal(value, columns, y, rows) and game.is_strictly_optimal(value, rows, x, columns):
        return game.saddle(value, rows, x, columns, y)
    return None


def _exact_pair(block: Cells) -> Pair | None:
    """The pair of a square block by FLINT, or None if there is not just one."""
    system = exact_matrix(bordered(block))
    unit = fmpq_mat(len(block) + 1, 1)
    unit[0, 0] = 1
    try:
        negated, *y = system.solve(unit).entries()
    except ZeroDivisionError:
        return None
    _, *x = system.transpose().solve(unit).entries()
    return -negated, x, y


def _looks_regular(block: Floats) -> bool:
    """Whether the block's equations have a moderate solution for a right side that has no pattern."""
    try:
        return bool(np.abs(np.linalg.solve(bordered(block), np.cos(np.arange(len(block) + 1) ** 2))).max() < 1e9)
    except np.linalg.LinAlgError:
        return False


def _proven_saddle(game: Payoffs, guess: Guess) -> Saddle[fmpq] | None:
    """A central, strictly complementary pair on the guessed supports, if floats find one."""
    if len(guess.rows) == len(guess.columns) and _looks_regular(game.floats[np.ix_(guess.rows, guess.columns)]):
        return _unique_saddle(game, guess.rows, guess.columns)
    find_x = partial(central_strategy, game, guess.rows, guess.columns, guess.x)
    find_y = partial(central_strategy, game.opponent, guess.columns, guess.rows, guess.y)
    # A wrong guess fails soonest for the player with more equations than weights.
    if len(guess.rows) < len(guess.columns):
        x = find_x()
        y = x and find_y()
    else:
        y = find_y()
        x = y and find_x()
    return game.saddle(x[0], guess.rows, x[1], guess.columns, y[1]) if x and y else None


def _centred_saddle(simplex: Simplex[fmpq], matrix: Cells) -> Saddle[fmpq]:
    """The pair at an optimal basis, with each strategy moved to the centre unless its set is too thin for floats."""
    saddle = simplex.saddle(matrix.tolist(), _power_of_two)
    if not simplex.with_many_optima:
        return saddle
    game = Payoffs.of(matrix)
    supports = [saddle.columns, saddle.rows]
    weights = [[saddle.y[j] for j in saddle.columns], [saddle.x[i] for i in saddle.rows]]
    for player in simplex.with_many_optima:
        view = (game.opponent, game)[player]
        start = np.array(weights[player], dtype=float)
        found = central_strategy(view, supports[player], supports[1 - player], start)
        if found:
            weights[player] = found[1]
    return game.saddle(saddle.value, saddle.rows, weights[ROWS], saddle.columns, weights[COLUMNS])


def _power_of_two(step: fmpq) -> fmpq:
    """A power of 2 just below a step, which keeps the digits from piling up."""
    exponent = step.p.bit_length() - step.q.bit_length() - 1
    return fmpq(2) ** exponent
