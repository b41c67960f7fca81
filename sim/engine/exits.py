"""Where a Bernoulli walk first leaves a strip about its mean, as tables to draw from.

With blocks that are halved in their place, a run of 10⁶ stages takes 3 times as long where a rival is very close.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.native import entry, inner, whole

_GUIDES = 512
_CUMULATIVE, _STAGES, _SUCCESSES = range(3)


class Exits(NamedTuple):
    """The ends of all the strips, one strip after another.

    ends: for each, its cumulative chance, which is exactly 1 for a strip's last; its stages; and its successes.
    guides: by strip, and by a draw's first digits, the first end that it may give.
    """

    ends: Floats
    guides: NDArray[np.uint32]


def exits_of(strips: Sequence[tuple[float, int]]) -> Exits:
    """For each chance p and length n: play n stages, or until the successes are over √(n·p·(1 − p)/2) off the mean."""
    chances = np.array([chance for chance, _ in strips], np.float64)
    lengths = np.array([length for _, length in strips], np.int64)
    # Each stage adds one count to those within the strip, and each end takes one away.
    exits = Exits(np.zeros(((lengths + 1).sum(), 3)), np.zeros((len(strips), _GUIDES), np.uint32))
    _fill_all(exits, chances, lengths, np.zeros((2, lengths.max(initial=0) + 2)))
    return exits


@entry
def _fill_all(exits: Exits, chances: Floats, lengths: Integers, masses: Floats) -> None:
    start = whole(0)
    for strip in range(len(lengths)):
        start = _fill(exits, strip, start, chances[strip], lengths[strip], masses)


@inner
def _fill(exits: Exits, strip: int, start: int, chance: float, length: int, masses: Floats) -> int:
    """Write a strip's ends from `start`, and return where they stop. masses: room for two stages' chances, by count."""
    width = math.sqrt(length * chance * (1 - chance) / 2)
    masses[0, 0] = 1
    low = high = 0
    stop = start
    for stage in range(1, length + 1):
        before = masses[(stage - 1) % 2, low : high + 1]
        after = masses[stage % 2, low : high + 2]
        after[0] = before[0] * (1 - chance)
        for k in range(1, len(before)):
            after[k] = before[k] * (1 - chance) + before[k - 1] * chance
        after[-1] = before[-1] * chance
        high += 1
        while low <= high and (stage == length or chance * stage - low > width):
            stop = _add_end(exits, stop, masses[stage % 2, low], stage, low)
            low += 1
        if low <= high and high - chance * stage > width:
            stop = _add_end(exits, stop, masses[stage % 2, high], stage, high)
            high -= 1
        if low > high:
            break
    _accumulate(exits, strip, start, stop)
    return stop


@inner
def _add_end(exits: Exits, end: int, mass: float, stages: int, successes: int) -> int:
    exits.ends[end, _CUMULATIVE] = mass
    exits.ends[end, _STAGES] = stages
    exits.ends[end, _SUCCESSES] = successes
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
    """The stages and the successes when the walk ends."""
    draw = rng.random()
    end = np.uint64(exits.guides[np.uint64(strip), np.uint64(int(draw * _GUIDES))])
    while exits.ends[end, _CUMULATIVE] <= draw:
        end += np.uint64(1)
    return float(exits.ends[end, _STAGES]), float(exits.ends[end, _SUCCESSES])
