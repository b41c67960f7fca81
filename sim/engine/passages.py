"""Blocks that end when a Gaussian sum first passes a level (docs/theory/leaping.md, "Passages").

Without them, a run of 10⁶ stages takes twice as long where a rival is close.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from certeq.model.numeric import Floats
from certeq.sim.engine.blocks import Groups, set_limits
from certeq.sim.engine.margins import SHRINK
from certeq.sim.engine.native import inner

_FARTHEST = 1e50
_LEAST_DEVIATE = 1e-30
"""These two keep the time of a passage finite."""


class Passages(NamedTuple):
    """By group, whose sum in standard deviations is a standard Brownian motion in the group's own count of stages.

    slopes: the most that a unit of it takes from the margin. The sign is that of the adverse way, and 0 is none.
    levels, times: where there is a slope, the level that the motion first reaches at that time.
    """

    slopes: Floats
    levels: Floats
    times: Floats


@inner
def draw_passages(passages: Passages, groups: Groups, count: int, rng: Generator, room: float, length: float) -> float:
    """Set the limits of a block of at most this length, before whose last stage the sums take less than the room.

    Returns about how long it is. The limits tell of the future, so the block must last until one is reached.
    """
    spread = 0.0
    for group in range(count):
        spread += abs(passages.slopes[group]) * math.sqrt(groups.chances[group])
    scale = min(room * SHRINK / spread, _FARTHEST)
    set_limits(groups, count, length)
    for group in range(count):
        if passages.slopes[group]:
            level = scale * math.sqrt(groups.chances[group])
            # By reflection, the level is reached by the time t with the chance that |Z| exceeds level/√t.
            time = (level / max(abs(rng.standard_normal()), _LEAST_DEVIATE)) ** 2
            passages.levels[group] = math.copysign(level, passages.slopes[group])
            passages.times[group] = time
            if time < groups.limits[group]:
                groups.limits[group] = int(time) + 1
                length = min(length, groups.limits[group] / groups.chances[group])
    return length


@inner
def draw_position(passages: Passages, group: int, rng: Generator, stages: int) -> float:
    """Where a group's motion is after so many stages, given its passage."""
    level = abs(float(passages.levels[group]))
    time = float(passages.times[group])
    deviate = rng.standard_normal()
    if stages >= time:
        advance = level + math.sqrt(stages - time) * deviate
    else:
        # The distance from the level is that of a Brownian bridge in three dimensions, from (level, 0, 0) to 0.
        share = stages / time
        variance = stages * (1 - share)
        along = math.sqrt(variance) * deviate - share * level
        across = 2 * variance * rng.standard_exponential()
        distance = math.sqrt((level + along) ** 2 + across)
        # This is level − distance, which would cancel where the level is far.
        advance = -(along * (2 * level + along) + across) / (level + distance)
    return advance if passages.levels[group] > 0 else -advance
