"""Guesses for a game from the actions that a quick look does not rule out. Nothing here is trusted either."""

import math
from collections.abc import Iterator

import numpy as np

from certeq.model.numeric import Floats
from certeq.symbolic.games.guesses import Guess, central_path
from certeq.symbolic.games.rough import rough_solution

_LEAST_SIDE = 70
"""With fewer rows or columns, a step of the interior-point method costs too little for screening to pay."""
_GAPS = 8
"""An action is dropped if its margin outweighs its weight by so many times the rough solution's gap."""
_MOST_KEPT = 0.8
"""Dropping fewer actions would not repay the risk of having to start again."""
_ATTEMPTS = 2


def guesses_at(matrix: Floats) -> Iterator[Guess]:
    """Guesses at the supports: from the pure saddle points, from the likely rows and columns, and then from all."""
    yield from _pure_saddles(matrix)
    if min(matrix.shape) >= _LEAST_SIDE:
        yield from _screened_path(matrix)
    yield from central_path(matrix)


def _pure_saddles(matrix: Floats) -> Iterator[Guess]:
    """The rows and columns of the pure saddle points, if even mixes of them make every other action worse."""
    floors = matrix.min(axis=1)
    ceilings = matrix.max(axis=0)
    value = floors.max()
    if value == ceilings.min():
        is_played = np.concatenate([floors, ceilings]) == value
        if _margins(matrix, is_played * 1.0)[~is_played].min(initial=1) > 1e-12:
            rows, columns = (half.nonzero()[0].tolist() for half in np.split(is_played, [len(matrix)]))
            yield Guess(rows, np.full(len(rows), 1 / len(rows)), columns, np.full(len(columns), 1 / len(columns)), True)


def _screened_path(matrix: Floats) -> Iterator[Guess]:
    """The clear guesses for the game of the likely actions, while no other action does as well against them."""
    rough = rough_solution(matrix)
    if rough is None:
        return
    weights, scale = rough
    height = len(matrix)
    margins = _margins(matrix, weights)
    gap = -margins[:height].min() - margins[height:].min()
    if not math.isfinite(gap):
        return
    room = _GAPS * max(gap, 1e-9)
    is_kept = margins - scale * weights <= room
    for _ in range(_ATTEMPTS):
        is_kept |= is_kept.mean() > _MOST_KEPT
        rows = is_kept[:height].nonzero()[0]
        columns = is_kept[height:].nonzero()[0]
        for guess in central_path(matrix.take(rows, 0).take(columns, 1), weights[is_kept]):
            if not guess.clear:
                continue
            found = np.zeros(len(weights))
            found[rows[guess.rows]] = guess.x
            found[height + columns[guess.columns]] = guess.y
            margins = _margins(matrix, found)
            if margins[~is_kept].min(initial=1) <= 0:
                is_kept |= margins <= room
                break
            yield guess._replace(rows=rows[guess.rows].tolist(), columns=columns[guess.columns].tolist())
        else:
            return


def _margins(matrix: Floats, weights: Floats) -> Floats:
    """By how much each row, and then each column, does worse for its player than the mixes with these weights."""
    x, y = (half / half.sum() for half in np.split(weights, [len(matrix)]))
    earned = matrix @ y
    value = x @ earned
    return np.concatenate([value - earned, x @ matrix - value])
