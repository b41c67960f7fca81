"""Iteration 1 in rationals.

A value with r stages left is held as an integer over L·D^r (see `BanditGame.units`), so no step needs a gcd.
"""

from collections.abc import Iterable

import numpy as np
from flint import fmpq

from certeq.model.bandit import BanditGame
from certeq.model.numeric import ExactArray
from certeq.model.progress import Progress
from certeq.symbolic.bandit.induction import ChoiceLog, Induction, States
from certeq.symbolic.bandit.layout import layout_of, means_of, weights_of


def solve_exactly(game: BanditGame, first: int, start: int, progress: Progress) -> Induction:
    assert game.units is not None
    base, step = game.units
    arms = _Arms(game, step)
    states = np.arange(game.size)
    power = 1
    means = [scaled(means_of(game, player), base * step) for player in (0, 1)]
    table = np.array([scaled(game.terminals[player].amounts, base)[game.terminal_ids(player)] for player in (0, 1)])
    policies = np.empty((game.horizon, game.size), dtype=np.uint8)
    ties = ChoiceLog(game.size)
    curve = [table[:, start] / base]
    bits = 1 << np.arange(len(game.arms), dtype=np.uint32)
    for left in range(1, game.horizon + 1):
        mover = game.mover(first, left)
        rewards = means[mover] * power
        power = power * step
        earned = np.array([arms.ahead(arm, table[mover], states) + rewards[rows] for arm, rows in enumerate(arms.rows)])
        policies[-left] = choices = earned.argmax(axis=0)
        table[mover] = earned[choices, states]
        tied = earned == table[mover]
        other_values = np.zeros_like(earned)
        for arm, where in enumerate(tied):
            other_values[arm, where] = arms.ahead(arm, table[1 - mover], states[where])
        table[1 - mover] = other_values[choices, states]
        matter = np.flatnonzero((tied & (other_values != table[1 - mover])).any(axis=0))
        stakes = (max(others) - min(others) for others in (other_values[tied[:, state], state] for state in matter))
        ties.add(game.horizon - left + 1, matter, bits @ tied[:, matter], stakes, base * power)
        curve.append(table[:, start] / (base * power))
        progress(left, game.horizon)
    return Induction(policies, table, base * power, np.array(curve, dtype=float), ties, ChoiceLog(game.size))


class _Arms:
    """The transitions, with integer weights. rows: by arm and state of the game, the arm's row in the layout."""

    def __init__(self, game: BanditGame, step: int) -> None:
        self.game = game
        self.layout = layout_of(game)
        self.weights = scaled(weights_of(game), step)
        self.lengths = np.diff(self.layout.starts)
        sizes = zip(self.layout.first_rows, game.strides, game.shape, strict=False)
        self.rows = [first + np.arange(game.size) // stride % count for first, stride, count in sizes]

    def ahead(self, arm: int, values: ExactArray, states: States) -> ExactArray:
        """D·β·E[values after a pull of the arm], from each of these states."""
        rows = self.rows[arm][states]
        total = np.zeros(len(states), dtype=object)
        starts = self.layout.starts[rows]
        lengths = self.lengths[rows]
        for k in range(lengths.max(initial=0)):
            live = slice(None) if k < lengths.min() else lengths > k
            transitions = starts[live] + k
            total[live] += self.weights[transitions] * values[states[live] + self.layout.moves[transitions]]
        return total


def scaled(numbers: Iterable[fmpq], unit: int) -> ExactArray:
    """Multiples of 1/unit, as integers."""
    return np.array([int(number * unit) for number in numbers], dtype=object)
