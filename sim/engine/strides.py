"""Stages and short blocks of named laws that move only the margins (docs/theory/leaping.md, "Strides").

With safe blocks alone, a Gaussian run of 10⁶ stages takes 2.7 times as long where a rival is close in two cells.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.model.numeric import Floats
from certeq.sim.engine.batch import rows, scratch
from certeq.sim.engine.blocks import MOST_APART, BlockLaw, Groups, draw_block, set_limits
from certeq.sim.engine.contenders import how_many
from certeq.sim.engine.draws import pick
from certeq.sim.engine.margins import SHRINK, WIDEST, Margins, Moment, bias_growth, likely_length, taken
from certeq.sim.engine.native import inner, merged, whole
from certeq.sim.engine.passages import Passages, draw_passages, draw_position
from certeq.sim.engine.state import LikelihoodState, likelihoods, record
from certeq.sim.engine.sums import NamedTable, draw_sums

_STAGE, _RISE, _SECOND, _FALL, _TERMS = range(5)
_SHORTEST = 6
"""So many stages cost as much one by one as in a block."""
_SINGLES = 12
"""A margin too narrow for a block seldom widens in so few stages, so none is tried."""
_SHORTEST_WATCHED = 16.0
"""The least length of a block that watches the nearest rival by passages."""
_WIDER = 80
"""Such a block is typically so many times as long as the nearest rival would otherwise allow."""
_FOR_DRIFT = 1 / 4
"""The share of that rival's margin that its drift may take."""
_MOST_ROUNDS = 512
_SLACK = 2.0**-36
"""Each margin is cut, and each term raised, by this share. That covers the rounding in all the rounds of a stride."""


class Strides(NamedTuple):
    """takes: by group and term, the most that one unit takes from each margin.

    The terms are a stage, a first sum that is positive, a second sum, which always is, and a negative first sum.
    totals: by group, the stages and the two sums so far. They are zeros between strides.
    """

    takes: Floats
    totals: Floats
    passages: Passages


def new_strides(parameters: int) -> Strides:
    """Room for one thread."""
    width = MOST_APART + 1
    return Strides(rows(width * _TERMS, parameters), scratch((width, _FALL)), Passages(*scratch((3, width))))


@inner
def stride(
    strides: Strides,
    state: LikelihoodState,
    margins: Margins,
    named: NamedTable,
    law: BlockLaw,
    groups: Groups,
    count: int,
    rng: Generator,
    moment: Moment,
) -> int:
    """Play on until a margin may be used up. Each of so many groups is one ordinary kind, or quiet."""
    # Over a longer window, log K_t would be too far from a straight line.
    window = min(moment.longest + 1, moment.stage + 64)
    _set_takes(strides, state, margins, named, law, count, moment, window)
    rivals = how_many(state.contenders)
    played = whole(0)
    stands = True
    for _ in range(_MOST_ROUNDS):
        length, watches = _next_block(strides, state, margins, named, law, groups, count, rng, moment, window - played)
        if length:
            draw_block(groups, count, rng, length, watches)
            for group in range(count):
                stages = groups.counts[group]
                if not stages:
                    continue
                if watches and strides.passages.slopes[group]:
                    position = draw_position(strides.passages, group, rng, stages)
                    sums = position * math.sqrt(named.variances[law.kinds[group] + 1]), 0.0
                else:
                    sums = _draw_sums(named, rng, law.kinds[group], stages)
                stands = _take(strides, margins, rivals, group, stages, sums)
                played += stages
        else:
            for _ in range(min(_SINGLES, window - played)):
                group = pick(rng, groups.cumulative, whole(0), count)
                sums = _draw_sums(named, rng, law.kinds[np.uint64(group)], whole(1))
                stands = _take(strides, margins, rivals, group, whole(1), sums)
                played += 1
                if not stands:
                    break
        if not stands or played == window:
            break

    for group in range(count):
        kind = law.kinds[group]
        for term in range(_FALL):
            if kind and term <= named.statistics[kind] and strides.totals[group, term]:
                record(state, kind + term, strides.totals[group, term])
            strides.totals[group, term] = 0
    return played


@inner
def _set_takes(
    strides: Strides,
    state: LikelihoodState,
    margins: Margins,
    named: NamedTable,
    law: BlockLaw,
    count: int,
    moment: Moment,
    window: int,
) -> None:
    rivals = how_many(state.contenders)
    fastest, slowest = bias_growth(state, moment.stage, window)
    for k in range(rivals):
        margins.amounts[k] *= 1 - _SLACK
    for group in range(count):
        kind = law.kinds[group]
        falls = strides.takes[group * _TERMS + _FALL]
        for term in range(_FALL):
            # Kind 0 takes nothing, so it stands for a sum that this kind lacks.
            logs, chances = likelihoods(state, kind + term if term <= named.statistics[kind] else 0)
            own = logs[moment.estimate], chances[moment.estimate]
            leading = logs[moment.leader], chances[moment.leader]
            takes = strides.takes[group * _TERMS + term]
            for k in range(rivals):
                bias = margins.biases[k]
                amount, error = taken(logs[k], chances[k], leading if bias > 0 else own)
                growth = bias * (fastest if bias > 0 else slowest) if term == _STAGE else 0.0
                error += _SLACK * (abs(amount) + abs(growth))
                takes[k] = amount + growth + error
                if term == _RISE:
                    falls[k] = amount - error


@merged
def _next_block(
    strides: Strides,
    state: LikelihoodState,
    margins: Margins,
    named: NamedTable,
    law: BlockLaw,
    groups: Groups,
    count: int,
    rng: Generator,
    moment: Moment,
    stages: int,
) -> tuple[float, bool]:
    """Set the limits of a block of at most so many stages.

    Returns its length, or 0 if single stages would do better; and whether it has passages.
    """
    length = min(likely_length(margins, state, moment.stage, moment.surety), stages - 1.0)
    if _WIDER * length >= _SHORTEST_WATCHED:
        nearest, room, most = _nearest_rival(margins, state, moment, stages - 1.0)
        if most >= max(_SHORTEST_WATCHED, 2 * length) and _set_slopes(strides, named, law, count, nearest):
            return draw_passages(strides.passages, groups, count, rng, room, most), True
    if not length >= _SHORTEST:
        return 0.0, False
    set_limits(groups, count, length)
    return length, False


@inner
def _nearest_rival(margins: Margins, state: LikelihoodState, moment: Moment, most: float) -> tuple[int, float, float]:
    """The rival with the least `likely_length`, the room for its sums in a block, and that block's length.

    The length is one that all the others allow.
    """
    nearest = 0
    first = second = 0.0
    for k in range(how_many(state.contenders)):
        inverse = margins.inverse_lengths[k]
        nearest = k if inverse > first else nearest
        second = max(second, min(first, inverse))
        first = max(first, inverse)
    amount = min(margins.amounts[nearest], WIDEST)
    growth, _ = bias_growth(state, moment.stage, whole(1))
    drift = margins.steps[nearest] + growth * max(margins.biases[nearest], 0.0)
    length = min(most, SHRINK / second, _FOR_DRIFT * amount / drift)
    return nearest, amount - drift * length, length


@inner
def _set_slopes(strides: Strides, named: NamedTable, law: BlockLaw, count: int, rival: int) -> bool:
    """Those of the passages, for one rival. Says whether each sum is Brownian, and floats can tell its adverse way."""
    for group in range(count):
        kind = law.kinds[group]
        rise = strides.takes[group * _TERMS + _RISE, rival]
        fall = strides.takes[group * _TERMS + _FALL, rival]
        if named.statistics[kind] and (not named.brownian[kind] or fall < 0 < rise):
            return False
        slope = rise if rise > 0 else fall
        strides.passages.slopes[group] = slope * math.sqrt(named.variances[kind + 1]) if slope else 0.0
    return True


@inner
def _draw_sums(named: NamedTable, rng: Generator, kind: int, stages: int) -> tuple[float, float]:
    return draw_sums(named, rng, kind, stages) if named.statistics[np.uint64(kind)] else (0.0, 0.0)


@inner
def _take(strides: Strides, margins: Margins, rivals: int, group: int, stages: int, sums: tuple[float, float]) -> bool:
    """Add so many stages of one group, and say whether the margins are then all positive."""
    place = np.uint64(group)
    first, second = sums
    strides.totals[place, _STAGE] += stages
    strides.totals[place, _RISE] += first
    strides.totals[place, _SECOND] += second
    per_stage = strides.takes[np.uint64(group * _TERMS + _STAGE)]
    per_first = strides.takes[np.uint64(group * _TERMS + (_FALL if first < 0 else _RISE))]
    per_second = strides.takes[np.uint64(group * _TERMS + _SECOND)]
    positive = True
    for k in range(rivals):
        amount = margins.amounts[k] - (stages * per_stage[k] + first * per_first[k] + second * per_second[k])
        margins.amounts[k] = amount
        positive &= amount > 0
    return positive
