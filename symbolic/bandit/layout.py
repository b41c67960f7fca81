"""All the arms as one sparse table, whose rows are the states of arm 0, then those of arm 1, and so on."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.model.bandit import BanditGame
from certeq.model.numeric import Integers


class Layout(NamedTuple):
    """Row `first_rows[arm] + state` has the transitions from `starts[row]` to `starts[row + 1]`.

    moves: for each transition, the distance from the game's state to the next one in a flat table.
    """

    first_rows: Integers
    strides: Integers
    starts: Integers
    moves: Integers


def layout_of(game: BanditGame) -> Layout:
    moves = [
        (target - own) * stride
        for arm, stride in zip(game.arms, game.strides, strict=True)
        for own, row in enumerate(arm.rows)
        for target, _ in row
    ]
    starts = [0, *accumulate(len(row) for arm in game.arms for row in arm.rows)]
    return Layout(*(np.array(entries) for entries in ([0, *accumulate(game.shape)], game.strides, starts, moves)))


def weights_of(game: BanditGame) -> list[fmpq]:
    """β·p for each transition."""
    return [game.discount * chance for arm in game.arms for row in arm.rows for _, chance in row]


def means_of(game: BanditGame, player: int) -> list[fmpq]:
    """The player's mean reward for each row."""
    return [mean for arm in game.arms for mean in arm.means[player]]
