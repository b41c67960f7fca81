"""A block that is drawn whole, and halved wherever its order may matter (docs/theory/leaping.md, "Halving").

With safe blocks alone, a run of 10⁶ stages takes twice as long where a rival is close in two cells.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from certeq.model.numeric import Floats
from certeq.sim.engine.batch import scratch
from certeq.sim.engine.blocks import MOST_APART, BlockLaw, Groups
from certeq.sim.engine.contenders import how_many
from certeq.sim.engine.draws import binomial, heads
from certeq.sim.engine.margins import Margins, Moment, bias_growth, taken
from certeq.sim.engine.native import inner, whole
from certeq.sim.engine.state import LikelihoodState, likelihoods, record

_MOST_STAGES = 8192
_LENGTHS = 4, 2048
"""Halving costs a random bit a stage. It is quicker than safe blocks while their length lies between these."""
_SAFE_BLOCKS = 8
"""A block to halve is so many times as long as a safe one."""
_MOST_NEAR = 4
_KEPT = 1 - 2.0**-20
"""A margin is cut to this share, which covers the rounding in all the stages of a block."""


class Halves(NamedTuple):
    """pending: a stack of stretches of stages, the next on top, each as its counts by group.

    amounts, takes: for each rival that the block may bring near, its margin, and the most that a stage of each group
    takes from that.
    """

    pending: NDArray[np.int16]
    amounts: Floats
    takes: Floats


def new_halves(parameters: int) -> Halves:
    """Room for one thread."""
    width = MOST_APART + 1
    return Halves(scratch((_MOST_STAGES + 1, width), np.int16), scratch(parameters), scratch((parameters, width)))


@inner
def stages_to_halve(margins: Margins, state: LikelihoodState, moment: Moment, safe_length: float) -> int:
    """The stages of a block to halve, or 0 if a safe block would do better."""
    if not _LENGTHS[0] <= safe_length < _LENGTHS[1]:
        return 0
    stages = min(int(_SAFE_BLOCKS * safe_length), _MOST_STAGES, moment.longest + 1)
    near = 0
    for k in range(how_many(state.contenders)):
        near += margins.steps[k] * stages > margins.amounts[k]
    return stages if near <= _MOST_NEAR else 0


@inner
def play_by_halves(
    halves: Halves,
    state: LikelihoodState,
    margins: Margins,
    law: BlockLaw,
    groups: Groups,
    count: int,
    rng: Generator,
    moment: Moment,
    stages: int,
) -> int:
    """Play so many stages, or until a margin is used up. Each of so many groups is one ordinary kind, or quiet."""
    pending = halves.pending
    left = stages
    length = 0.0
    for group in range(count - 1, -1, -1):
        drawn = binomial(rng, left, groups.chances[group] / groups.cumulative[group]) if group else left
        left -= drawn
        pending[0, group] = drawn
        groups.counts[group] = 0
        length = max(length, drawn / groups.chances[group])
    near = _near_rivals(halves, state, margins, law, groups, count, moment, stages, length)

    played = whole(0)
    top = whole(0)
    while top >= 0:
        counts = pending[np.uint64(top)]
        size = whole(0)
        for group in range(count):
            size += counts[group]
        is_safe = _is_safe(halves, counts, count, near)
        if size > 1 and not is_safe:
            top += 1
            _split(counts, pending[np.uint64(top)], count, size, rng)
            continue
        top -= 1
        played += size
        for group in range(count):
            groups.counts[group] += counts[group]
        _take(halves, counts, count, near)
        if not is_safe:
            break

    for group in range(count):
        if groups.counts[group] and law.kinds[group]:
            record(state, law.kinds[group], float(groups.counts[group]))
    return played


@inner
def _near_rivals(
    halves: Halves,
    state: LikelihoodState,
    margins: Margins,
    law: BlockLaw,
    groups: Groups,
    count: int,
    moment: Moment,
    stages: int,
    length: float,
) -> int:
    """List those for which a block of this length is not safe, and return how many they are."""
    fastest, slowest = bias_growth(state, moment.stage, stages)
    near = whole(0)
    for k in range(how_many(state.contenders)):
        bias = margins.biases[k]
        amount = margins.amounts[k] * _KEPT
        # A rival is left out only if it could not have stopped the block, so the stop does not depend on the future.
        if margins.steps[k] * length + max(bias, 0.0) * fastest * stages < amount * _KEPT:
            continue
        ahead = moment.leader if bias > 0 else moment.estimate
        for group in range(count):
            take = bias * (fastest if bias > 0 else slowest)
            if law.kinds[group]:
                logs, chances = likelihoods(state, law.kinds[group])
                step, error = taken(logs[k], chances[k], (logs[ahead], chances[ahead]))
                take += step + error
            # A larger gain would bring a larger rounding error.
            halves.takes[near, group] = max(take, -amount)
        halves.amounts[near] = amount
        near += 1
    return near


@inner
def _is_safe(halves: Halves, counts: NDArray[np.int16], count: int, near: int) -> bool:
    """Whether every margin stays positive through these stages, in any order."""
    safe = True
    for rival in range(near):
        amount = halves.amounts[rival]
        for group in range(count):
            amount -= counts[group] * max(halves.takes[rival, group], 0.0)
        safe &= amount > 0
    return safe


@inner
def _take(halves: Halves, counts: NDArray[np.int16], count: int, near: int) -> None:
    for rival in range(near):
        amount = halves.amounts[rival]
        for group in range(count):
            amount -= counts[group] * halves.takes[rival, group]
        halves.amounts[rival] = amount


@inner
def _split(counts: NDArray[np.int16], first: NDArray[np.int16], count: int, size: int, rng: Generator) -> None:
    """Move the earlier of these stages to `first`: each by the toss of a coin, so long as neither part is empty."""
    moved = 0
    while not 0 < moved < size:
        moved = 0
        for group in range(count):
            first[group] = heads(rng, counts[group])
            moved += first[group]
    for group in range(count):
        counts[group] -= first[group]
