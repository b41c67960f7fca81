"""Where a walk of counts first leaves a strip about its mean, as tables to draw from.

With blocks that are halved in their place, a run of 10⁶ stages takes 3 times as long where a rival is very close.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from certeq.model.numeric import Floats
from certeq.sim.engine.native import entry, inner

_GUIDES = 512
_CUMULATIVE, _STAGES, _SUM = range(3)


class Exits(NamedTuple):
    """The ends of all the strips, one strip after another.

    ends: for each, its cumulative chance, which is exactly 1 for a strip's last; its stages; and its sum.
    guides: by strip, and by a draw's first digits, the first end that it may give.
    """

    ends: Floats
    guides: NDArray[np.uint32]


def exits_of(walks: Sequence[tuple[Floats, Sequence[int]]]) -> Exits:
    """The strips of each walk, which is given by the chances that a stage adds 0, 1, 2, … and by its lengths.

    For the length n: play n stages, or until the sum is over √(n·variance/2) off its mean.
    """
    # Each stage adds so many sums to those within the strip, and each end takes one away.
    sizes = [(len(steps) - 1) * length + 1 for steps, lengths in walks for length in lengths]
    exits = Exits(np.zeros((sum(sizes), 3)), np.zeros((len(sizes), _GUIDES), np.uint32))
    masses = np.zeros((2, max(sizes, default=0)))
    strip = start = 0
    for steps, lengths in walks:
        mean = float(steps @ np.arange(len(steps)))
        variance = steps @ (np.arange(len(steps)) - mean) ** 2
        for length in lengths:
            start = _fill(exits, strip, start, steps, mean, math.sqrt(length * variance / 2), length, masses)
            strip += 1
    return exits


@entry
def _fill(
    exits: Exits, strip: int, start: int, steps: Floats, mean: float, width: float, length: int, masses: Floats
) -> int:
    """Write a strip's ends from `start`, and return where they stop. masses: room for two stages' chances, by sum."""
    masses[0, 0] = 1
    low = high = 0
    stop = start
    for stage in range(1, length + 1):
        size = high + 1 - low
        before = masses[(stage - 1) % 2, low:]
        after = masses[stage % 2, low:]
        for k in range(size):
            after[k] = before[k] * steps[0]
        for step in range(1, len(steps)):
            after = after[1:]
            after[size - 1] = 0
            chance = steps[step]
            for k in range(size):
                after[k] += before[k] * chance
        high += len(steps) - 1
        while low <= high and (stage == length or mean * stage - low > width):
            stop = _add_end(exits, stop, masses[stage % 2, low], stage, low)
            low += 1
        while low <= high and high - mean * stage > width:
            stop = _add_end(exits, stop, masses[stage % 2, high], stage, high)
            high -= 1
        if low > high:
            break
    _accumulate(exits, strip, start, stop)
    return stop


@inner
def _add_end(exits: Exits, end: int, mass: float, stages: int, total: int) -> int:
    exits.ends[end, _CUMULATIVE] = mass
    exits.ends[end, _STAGES] = stages
    exits.ends[end, _SUM] = total
    return end + 1


@inner
def _accumulate(exits: Exits, strip: int, start: int, stop: int) -> None:
    """Turn the chances of a strip's ends into cumulative ones, and set its guides."""
    total = 0.0
    for end in range(start, stop):
        total += exits.ends[end, _CUMULATIVE]
        exits.ends[end, _CUMULATIVE] = total
    guide = 0
    for end in range(start, stop):
        exits.ends[end, _CUMULATIVE] /= total
        while guide < exits.ends[end, _CUMULATIVE] * _GUIDES:
            exits.guides[strip, guide] = end
            guide += 1


@inner
def draw_exit(exits: Exits, rng: Generator, strip: int) -> tuple[float, float]:
    """The stages and the sum when the walk ends."""
    draw = rng.random()
    end = np.uint64(exits.guides[np.uint64(strip), np.uint64(int(draw * _GUIDES))])
    while exits.ends[end, _CUMULATIVE] <= draw:
        end += np.uint64(1)
    return float(exits.ends[end, _STAGES]), float(exits.ends[end, _SUM])
