"""The choice of the next block of a regime: a single step, a safe block, one that is halved, or a stride."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.sim.engine.batch import rows, scratch
from certeq.sim.engine.blocks import MOST_APART, BlockLaw, Groups, Prepared, Regimes, leap, prepare_blocks, step
from certeq.sim.engine.draws import wait
from certeq.sim.engine.dropping import without_quiet
from certeq.sim.engine.halving import Halves, new_halves, play_by_halves, stages_to_halve
from certeq.sim.engine.margins import Margins, Moment, likely_length, quiet_stages, safe_length
from certeq.sim.engine.native import inner, merged, whole
from certeq.sim.engine.state import LikelihoodState
from certeq.sim.engine.strides import Strides, new_strides, stride
from certeq.sim.engine.sums import NamedTable

_SHORTEST_NAMED = 3
"""With named laws, so many informative stages cost as much one by one as in a block."""
_PAUSE = 4
"""With named laws, a margin too narrow for a leap seldom widens in so few stages, so none is tried."""
_LEAST_INFORMATIVE = 1 / 8
"""Where fewer stages inform, waits for them do better than strides."""
_BLOCKS_A_STRIDE = 8
"""A stride can about double the stage. It is worth setting up only if that takes more blocks than this."""


class Room(NamedTuple):
    """Where one thread works out its blocks."""

    margins: Margins
    law: BlockLaw
    groups: Groups
    halves: Halves
    strides: Strides


def new_room(kind_count: int, parameters: int) -> Room:
    margins = Margins(*rows(len(Margins._fields), parameters))
    kinds, tally = scratch((2, kind_count), np.int64)
    chances, cumulative, shares = scratch((3, kind_count))
    law = BlockLaw(kinds, chances, cumulative, shares, tally)
    starts, limits, counts = scratch((3, MOST_APART + 3), np.int64)
    chances, cumulative, paces, times = scratch((4, MOST_APART + 2))
    groups = Groups(starts, chances, cumulative, paces, limits, counts, times)
    return Room(margins, law, groups, new_halves(parameters), new_strides(parameters))


class Pace(NamedTuple):
    """How the present regime is played. regime: itself without its quiet kinds, or -1 until that is needed.

    delay: the steps before blocks are prepared. pause: those before a block is tried again.
    length: that of the next block, or 0.
    """

    regime: int
    delay: int
    pause: int
    prepared: Prepared
    length: float


@inner
def unprepared() -> Pace:
    """The pace of a regime that has just begun."""
    return Pace(whole(-1), whole(0), whole(0), Prepared(whole(0), False, False), 0.0)


@merged
def next_pace(
    pace: Pace,
    regimes: Regimes,
    regime: int,
    state: LikelihoodState,
    named: NamedTable,
    room: Room,
    moment: Moment,
    leaps: bool,
) -> Pace:
    """The pace of the next block."""
    played, delay, pause, prepared, _ = pace
    if played < 0:
        played = without_quiet(regimes, regime, state, named)
        # Preparing blocks costs up to two steps for each kind, so it waits until the regime has lasted that long.
        delay = 2 * (regimes.starts[played + 1] - regimes.starts[played])
    informative = regimes.informative[played]
    length = 0.0
    if leaps and delay <= 0 < informative:
        if not delay:
            prepared = prepare_blocks(
                room.law, room.groups, room.margins, state, named, regimes, played, moment.estimate, moment.leader
            )
        if not prepared.has_sums:
            length = safe_length(room.margins, state, moment.stage)
        elif pause:
            pause -= 1
        else:
            length = likely_length(room.margins, state, moment.stage, moment.surety)
            pause = 0 if length * informative >= _SHORTEST_NAMED or _strides(prepared, informative) else _PAUSE
    return Pace(played, delay - 1, pause, prepared, 0.0 if pause else length)


@inner
def _strides(prepared: Prepared, informative: float) -> bool:
    """Whether a regime may be played in strides."""
    return prepared.has_sums and prepared.is_apart and informative >= _LEAST_INFORMATIVE


@merged
def advance(
    pace: Pace,
    regimes: Regimes,
    state: LikelihoodState,
    named: NamedTable,
    room: Room,
    rng: Generator,
    moment: Moment,
    leaps: bool,
) -> int:
    """Play a block, or else up to the next informative stage. Returns how many stages that was."""
    margins, law, groups, halves, strides = room
    count, has_sums, is_apart = pace.prepared
    informative = regimes.informative[pace.regime]
    if _strides(pace.prepared, informative) and pace.length * _BLOCKS_A_STRIDE < moment.stage:
        return stride(strides, state, margins, named, law, groups, count, rng, moment)
    if pace.length * informative >= 1:
        stages = stages_to_halve(margins, state, moment, pace.length) if is_apart and not has_sums else 0
        if stages:
            return play_by_halves(halves, state, margins, law, groups, count, rng, moment, stages)
        return leap(state, named, law, groups, count, rng, min(pace.length, float(moment.longest)))
    stages = wait(rng, informative)
    quiet = quiet_stages(margins, state, moment.stage, stages) if leaps else 1
    return step(state, named, regimes, pace.regime, rng, stages, min(quiet, moment.longest + 1))
