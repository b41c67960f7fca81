"""Float guesses at the relevant sets. They use NumPy alone, so that no game waits for an import or a compiler."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.numeric import Floats

_MOST_STEPS = 80


class Guess(NamedTuple):
    """Supports, and the weights on them. It is clear if every action is plainly in or out."""

    rows: list[int]
    x: Floats
    columns: list[int]
    y: Floats
    clear: bool


def central_path(matrix: Floats) -> Iterator[Guess]:
    """Ever better guesses from Mehrotra's interior-point method, whose path ends in a strictly complementary pair."""
    height, width = matrix.shape
    if height > width:
        yield from (Guess(g.columns, g.y, g.rows, g.x, g.clear) for g in central_path(-matrix.T))
        return
    extended = np.vstack([matrix, np.full(width, -1.0)])
    weights = np.repeat([1 / height, 1 / width], [height, width])
    margins = np.concatenate([-matrix @ weights[height:], weights[:height] @ matrix])
    spread = float(np.ptp(margins)) or 1.0
    levels = np.array([-margins[:height].min(), -margins[height:].min()]) + spread / 10
    margins += np.repeat(levels, [height, width])
    for _ in range(_MOST_STEPS):
        newton = _Newton(extended, weights, margins, levels)
        try:
            # This step aims at weight·margin = 0, and of the two it is the one that vanishes that it cuts most.
            change, shift, _ = newton.step(-weights * margins)
            verdicts = change / weights - shift / margins
            rows, columns = np.flatnonzero(verdicts[:height] > 0), np.flatnonzero(verdicts[height:] > 0)
            if len(rows) and len(columns):
                aim, clear = weights + change, bool(np.abs(np.abs(verdicts) - 1).max() < 0.4)
                yield Guess(rows.tolist(), aim[rows], columns.tolist(), aim[height + columns], clear)
            gap, reach = weights @ margins, _reach(weights, change, margins, shift)
            left = (weights + reach * change) @ (margins + reach * shift)
            target = (left / gap) ** 3 * gap / len(weights)
            change, shift, rise = newton.step(target - weights * margins - change * shift)
        except np.linalg.LinAlgError:
            return
        # Each player goes as far as their own weights, and the margins that those leave, allow.
        halves = slice(height), slice(height, None)
        reaches = np.array(
            [
                0.99 * _reach(weights[own], change[own], margins[other], shift[other])
                for own, other in (halves, halves[::-1])
            ]
        )
        if not reaches.max() > 1e-4 or gap < 1e-16 * np.abs(newton.earned).max():
            return
        weights = weights + np.repeat(reaches, matrix.shape) * change
        margins = margins + np.repeat(reaches[::-1], matrix.shape) * shift
        levels = levels + reaches[::-1] * rise


class _Newton:
    """The linearised conditions at one point, reduced to the row player's unknowns.

    weights: x, then y. margins: v - A·y, then x·A - w. levels: v and -w. extended: A, above a row of -1.
    """

    def __init__(self, extended: Floats, weights: Floats, margins: Floats, levels: Floats) -> None:
        height = len(extended) - 1
        (x, y), (s, t) = (weights[:height], weights[height:]), (margins[:height], margins[height:])
        self.extended, self.x, self.y, self.s, self.t = extended, x, y, s, t
        self.earned = x @ extended[:-1]
        self.drift = self.earned + levels[1] - t
        self.residual = np.append(extended @ y + np.append(s - levels[0], 1), 1 - x.sum())
        scaled = extended * np.sqrt(y / t)
        self.system = np.zeros((height + 2, height + 2))
        self.system[:-1, :-1] = scaled @ scaled.T
        # The small excess keeps the system regular where the optimal strategies are many.
        diagonal = np.einsum("ii->i", self.system)[:height]
        diagonal += s / x + 1e-15 * diagonal
        self.system[-1, :height] = self.system[:height, -1] = 1

    def step(self, products: Floats) -> tuple[Floats, Floats, Floats]:
        """The changes of the weights, margins and levels that change each weight·margin by so much."""
        height = len(self.x)
        right = self.residual.copy()
        right[:-1] += self.extended @ ((products[height:] - self.y * self.drift) / self.t)
        right[:height] += products[:height] / self.x
        solved = np.linalg.solve(self.system, right)
        dx, dt = solved[:height], solved[:-1] @ self.extended + self.drift
        dy, ds = (products[height:] - self.y * dt) / self.t, (products[:height] - self.s * dx) / self.x
        return np.concatenate([dx, dy]), np.concatenate([ds, dt]), np.array([solved[-1], -solved[-2]])


def _reach(weights: Floats, change: Floats, margins: Floats, shift: Floats) -> float:
    """The longest step, up to 1, that leaves nothing negative."""
    return float(1 / max(1.0, -(change / weights).min(), -(shift / margins).min()))


def optimal_bases(games: Floats) -> NDArray[np.bool_]:
    """For many small games at once, the simplex method's guess: whether each column, then each row, is played."""
    count, height, width = games.shape
    low, spread = games.min(axis=(1, 2), keepdims=True), np.ptp(games, axis=(1, 2), keepdims=True)
    # Maximise the sum of y subject to B·y <= 1, for the same game B with entries in [1, 2].
    tables = np.ones((count, height + 1, width + 1))
    tables[:, :-1, :-1] += (games - low) / np.where(spread, spread, 1)
    tables[:, -1] = -1
    nonbasic, basic = np.tile(np.arange(width), (count, 1)), np.tile(width + np.arange(height), (count, 1))
    going = np.arange(count)
    for _ in range(4 * (height + width)):
        steepness = tables[:, -1, :-1] / np.sqrt(1 + np.einsum("gij,gij->gj", tables, tables)[:, :-1])
        unsolved = steepness.min(axis=1) < -1e-11
        if not unsolved.all():
            tables, going = tables[unsolved], going[unsolved]
        if not len(going):
            break
        each, column = np.arange(len(going)), steepness.argmin(axis=1)[unsolved]
        entering = tables[each, :, column]
        row = np.where(entering[:, :-1] > 1e-9, tables[:, :-1, -1] / entering[:, :-1], np.inf).argmin(axis=1)
        tables[each, :, column] = 0
        tables[each, row, column] = 1
        solved = tables[each, row] / entering[each, row, None]
        tables -= np.einsum("gi,gj->gij", entering, solved)
        tables[each, row] = solved
        basic[going, row], nonbasic[going, column] = nonbasic[going, column], basic[going, row]
    played = np.zeros((count, width + height), dtype=bool)
    np.put_along_axis(played, basic, True, axis=1)
    # A row is played when its margin is not basic.
    played[:, width:] ^= True
    return played
