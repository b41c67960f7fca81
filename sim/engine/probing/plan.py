"""What the probing engine's kernels read, and the room that they work in."""

from collections.abc import Callable
from typing import NamedTuple

from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.blocks import BlockLaw, Groups, Regimes
from certeq.sim.engine.margins import Margins
from certeq.sim.engine.sums import NamedTable

BY_LEADER, BEST_REPLY, STALLING = range(3)
S, PRICE, EARLY = range(3)


class Plan(NamedTuple):
    """What every run reads, and none changes. payoffs: in units of their range. losses: d(i, j) in the true game.

    replies: player 2's mixed column by leader, for the rule `BY_LEADER`. divergences: Î from the truth, for `stall`.
    events: the row, the column and the kind of each, with 0 for a kind that tells nothing. chances: within its cell.
    """

    payoffs: Floats
    x_star: Floats
    losses: Floats
    replies: Floats
    divergences: Floats
    events: Integers
    chances: Floats
    named: NamedTable
    reply_rule: int
    tie: float
    patience: int
    right: int
    leaps: bool


class Constants(NamedTuple):
    """The `Tuning` of the leaders met lately, by slot. fill: writes a leader's into a slot, and gives 0 if it cannot.

    numbers: s, the price and the early price. priors: by parameter. information: by parameter, row and column.
    solve: sets `Play.x` by solving `Play.game` exactly, and gives 0 if it cannot.
    """

    owners: Integers
    numbers: Floats
    priors: Floats
    information: Floats
    fill: Callable[[int, int], int]
    solve: Callable[[], int]


class Play(NamedTuple):
    """One run's present play. led: the stages, by rank. weights: by parameter. x, y: the mixed actions.

    regimes: the one regime of x and y. game, tableau, labels, by_kind: room to work in.
    """

    led: Integers
    weights: Floats
    x: Floats
    y: Floats
    regimes: Regimes
    game: Floats
    tableau: Floats
    labels: Integers
    by_kind: Floats


class Blocks(NamedTuple):
    """margins: those that keep the leader, and keep it from probing. probe_margins: those that keep a probe."""

    margins: Margins
    probe_margins: Margins
    law: BlockLaw
    groups: Groups
