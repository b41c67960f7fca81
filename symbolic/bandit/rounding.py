"""How large the values of a bandit game can be, and what rounding can do to them (docs/theory/bandit-game.md)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from certeq.model.bandit import BanditGame, as_floats
from certeq.model.numeric import ROUNDOFF, Floats
from certeq.symbolic.bandit.layout import means_of

UPWARD = 1 + 2.0**-48
"""Covers the rounding in a few operations on positive numbers, so that a bound stays a bound."""
_TINY = 2.0**-500
"""Sizes are kept above this, where the bounds cannot underflow and they cover any underflow in the values."""


@dataclass(frozen=True)
class Bounds:
    """Bounds on the values under any policies, each by the number of stages left and then by the player.

    size: the most that a value can be in size. It is 0 only if every value is exactly 0.
    span: the most by which two values can differ.
    error: the most by which a value computed in floats can differ from the exact value of the same policies.
    """

    size: Floats
    span: Floats
    error: Floats


def above(number: fmpq | float) -> float:
    """A float at or above a number that is not negative."""
    return max(float(number) * UPWARD, _TINY) if number else 0.0


def bounds(game: BanditGame, first: int) -> Bounds:
    discount = above(game.discount)
    steps = max(arm.width for arm in game.arms) + 3
    table = []
    for player in (0, 1):
        means = means_of(game, player)
        end = game.terminals[player]
        pull_size, pull_span = _size_and_span(means, as_floats(means))
        size, span = _size_and_span(end.amounts, end.floats)
        error = size * ROUNDOFF * UPWARD
        rows = [(size, span, error)]
        for left in range(1, game.horizon + 1):
            pulls = game.mover(first, left) == player
            size = above(pulls * pull_size + discount * size)
            span = above(pulls * pull_span + discount * span)
            error = (discount * error + steps * ROUNDOFF * (size + error)) * UPWARD
            rows.append((size, span, error))
        table.append(rows)
    return Bounds(*np.transpose(table, (2, 1, 0)))


def _size_and_span(amounts: Sequence[fmpq], floats: Floats) -> tuple[float, float]:
    size = above(abs(floats).max() + _TINY) if any(amounts) else 0.0
    return size, above(np.ptp(floats) + 2 * ROUNDOFF * size)


def float_terminals(game: BanditGame) -> Floats:
    """The values of A and of B at every state when no stage is left."""
    table = np.zeros((2, game.size))
    for player, terminal in enumerate(game.terminals):
        if terminal.floats.any():
            table[player] = terminal.floats[game.terminal_ids(player)]
    return table
