"""Float guesses at the relevant sets. Nothing here is trusted: the solver proves each guess or drops it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import Floats

_MOST_STEPS = 80
_NEAR = 0.003
"""How far inside the bounds the path begins, if it has a nearly optimal start."""


class Guess(NamedTuple):
    """A guess at the supports, with the weights on them. It is clear if every action is plainly in or out."""

    rows: list[int]
    x: Floats
    columns: list[int]
    y: Floats
    clear: bool


def central_path(matrix: Floats, start: Floats | None = None) -> Iterator[Guess]:
    """Ever better guesses from Mehrotra's interior-point method, whose path ends in a strictly complementary pair.

    start: nearly optimal x and y, in one array.

    In its place, HiGHS makes the exact solution of a dense 200×200 game take 1.4 times as long by its simplex method
    and twice as long by its own interior-point method. Its vertex makes a degenerate game take 5 times as long.
    """
    height, width = matrix.shape
    if height > width:
        turned = central_path(-matrix.T, None if start is None else np.roll(start, width))
        yield from (Guess(g.columns, g.y, g.rows, g.x, g.clear) for g in turned)
        return
    extended = np.vstack([matrix, np.full(width, -1.0)])
    weights = np.repeat([1 / height, 1 / width], [height, width])
    if start is not None:
        weights = start + _NEAR * weights
        weights /= np.repeat([weights[:height].sum(), weights[height:].sum()], matrix.shape)
    margins = np.concatenate([-matrix @ weights[height:], weights[:height] @ matrix])
    spread = float(np.ptp(margins)) or 1.0
    levels = np.array([-margins[:height].min(), -margins[height:].min()]) + spread * (0.1 if start is None else _NEAR)
    margins += np.repeat(levels, [height, width])
    for _ in range(_MOST_STEPS):
        newton = _NewtonSystem(extended, weights, margins, levels)
        try:
            # Tapia's indicators: a step that aims at weight·margin = 0 cuts most whichever of the two vanishes.
            change, shift, _ = newton.step(-weights * margins)
            indicators = change / weights - shift / margins
            rows = np.flatnonzero(indicators[:height] > 0)
            columns = np.flatnonzero(indicators[height:] > 0)
            if len(rows) and len(columns):
                predicted = weights + change
                clear = bool(np.abs(np.abs(indicators) - 1).max() < 0.4)
                yield Guess(rows.tolist(), predicted[rows], columns.tolist(), predicted[height + columns], clear)
            gap = weights @ margins
            length = _step_length(weights, change, margins, shift)
            left = (weights + length * change) @ (margins + length * shift)
            target = (left / gap) ** 3 * gap / len(weights)
            change, shift, rise = newton.step(target - weights * margins - change * shift)
        except np.linalg.LinAlgError:
            return
        # Each player goes as far as their own weights, and the margins that those leave, allow.
        halves = slice(height), slice(height, None)
        lengths = np.array(
            [
                0.99 * _step_length(weights[own], change[own], margins[other], shift[other])
                for own, other in (halves, halves[::-1])
            ]
        )
        if not lengths.max() > 1e-4 or gap < 1e-16 * np.abs(newton.earned).max():
            return
        weights = weights + np.repeat(lengths, matrix.shape) * change
        margins = margins + np.repeat(lengths[::-1], matrix.shape) * shift
        levels = levels + lengths[::-1] * rise


class _NewtonSystem:
    """The linearised conditions at one point, reduced to the row player's unknowns.

    weights: x, then y. margins: v - A·y, then x·A - w. levels: v and -w. extended: A, above a row of -1.
    """

    def __init__(self, extended: Floats, weights: Floats, margins: Floats, levels: Floats) -> None:
        height = len(extended) - 1
        x = weights[:height]
        y = weights[height:]
        s = margins[:height]
        t = margins[height:]
        self.extended = extended
        self.x = x
        self.y = y
        self.s = s
        self.t = t
        self.earned = x @ extended[:-1]
        self.drift = self.earned + levels[1] - t
        self.residual = np.append(extended @ y + np.append(s - levels[0], 1), 1 - x.sum())
        scaled = extended * np.sqrt(y / t)
        self.system = np.zeros((height + 2, height + 2))
        np.matmul(scaled, scaled.T, out=self.system[:-1, :-1])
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
        # The system is symmetric, and its transpose is already in the order that LAPACK reads.
        solved = np.linalg.solve(self.system.T, right)
        dx = solved[:height]
        dt = solved[:-1] @ self.extended + self.drift
        dy = (products[height:] - self.y * dt) / self.t
        ds = (products[:height] - self.s * dx) / self.x
        return np.concatenate([dx, dy]), np.concatenate([ds, dt]), np.array([solved[-1], -solved[-2]])


def _step_length(weights: Floats, change: Floats, margins: Floats, shift: Floats) -> float:
    """The longest step, up to 1, that leaves nothing negative."""
    return float(1 / max(1.0, -(change / weights).min(), -(shift / margins).min()))


def vertex_supports(games: Floats) -> list[tuple[list[int], list[int]]]:
    """For each of some games, the rows and the columns played at a vertex. All are empty if HiGHS finds no optimum.

    The games make one block-diagonal program, since a call of HiGHS costs as much as solving a small game.
    """
    from highspy import Highs, HighsModelStatus

    count, height, width = games.shape
    # Maximise the sum of y subject to B·y <= 1, for the same game B with entries in [1, 2].
    spreads = np.ptp(games, axis=(1, 2), keepdims=True)
    entries = 1 + (games - games.min(axis=(1, 2), keepdims=True)) / np.where(spreads, spreads, 1)
    starts = np.arange(0, games.size, width, dtype=np.int32)
    variables = np.arange(count * width, dtype=np.int32).reshape(count, 1, width).repeat(height, axis=1)
    y_ones = np.ones(count * width)
    row_ones = np.ones(count * height)

    highs = Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")
    highs.addCols(len(y_ones), -y_ones, 0 * y_ones, np.inf * y_ones, 0, [], [], [])
    highs.addRows(len(row_ones), -np.inf * row_ones, row_ones, games.size, starts, variables.ravel(), entries.ravel())
    highs.run()
    if highs.getModelStatus() != HighsModelStatus.kOptimal:
        return [([], [])] * count
    solution = highs.getSolution()
    xs = np.reshape(solution.row_dual, (count, height))
    ys = np.reshape(solution.col_value, (count, width))
    return [(x.nonzero()[0].tolist(), y.nonzero()[0].tolist()) for x, y in zip(xs, ys, strict=True)]
