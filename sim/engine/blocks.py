"""One draw for a whole block of stages (docs/theory/leaping.md)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.draws import LONGEST, arrival, binomial, pick, wait
from certeq.sim.engine.margins import Margins, allow_for
from certeq.sim.engine.native import inner, whole
from certeq.sim.engine.state import LikelihoodState, record

_ONE_BY_ONE = 20
"""A binomial draw costs about as much as this many single ones."""


class Regimes(NamedTuple):
    """A regime is an estimate with player 2's mixed column. Its stages are independent and alike.

    losses: d(x, y). informative: the chance that a stage is not of kind 0.
    From `starts[regime]` to `starts[regime + 1]`, the other kinds and their chances given that one of them occurs.
    """

    losses: Floats
    informative: Floats
    starts: Integers
    kinds: Integers
    chances: Floats
    cumulative: Floats


class BlockLaw(NamedTuple):
    """The kinds of one regime in two groups: the *ordinary*, then those that rule out the estimate or the leader.

    Within each group, `cumulative` has the running chances, and `shares` each kind's share of itself and those after.
    tally: zeros, to count draws in.
    """

    kinds: Integers
    chances: Floats
    cumulative: Floats
    shares: Floats
    tally: Integers


@inner
def prepare_blocks(
    law: BlockLaw, margins: Margins, state: LikelihoodState, regimes: Regimes, regime: int, estimate: int, leader: int
) -> int:
    """Fill in the law of a regime's blocks, and the steps of the margins. Returns how many kinds are ordinary."""
    start = regimes.starts[regime]
    size = regimes.starts[regime + 1] - start
    for k in range(len(margins.steps)):
        margins.steps[k] = 0
    ordinary = whole(0)
    excluding = 0
    for place in range(start, start + size):
        kind = regimes.kinds[place]
        logs = state.table.logs[kind]
        if min(logs[estimate], logs[leader]) == -np.inf:
            excluding += 1
            slot = size - excluding
        else:
            slot = ordinary
            ordinary += 1
            allow_for(margins, state, kind, estimate, leader)
        law.kinds[slot] = kind
        law.chances[slot] = regimes.chances[place]
    _normalise(law, whole(0), ordinary)
    _normalise(law, ordinary, size)
    return ordinary


@inner
def _normalise(law: BlockLaw, start: int, stop: int) -> None:
    total = running = 0.0
    for place in range(stop - 1, start - 1, -1):
        total += law.chances[place]
        law.shares[place] = law.chances[place] / total
    for place in range(start, stop):
        running += law.chances[place]
        law.cumulative[place] = running / total


@inner
def step(state: LikelihoodState, regimes: Regimes, regime: int, rng: Generator, most: int) -> int:
    """Play up to the next informative stage, or for so many stages. Returns how many were played."""
    stages = wait(rng, regimes.informative[regime])
    if stages > most:
        return most
    place = pick(rng, regimes.cumulative, regimes.starts[regime], regimes.starts[regime + 1])
    record(state, regimes.kinds[place], 1)
    return stages


@inner
def leap(
    state: LikelihoodState,
    law: BlockLaw,
    rng: Generator,
    informative: float,
    ordinary: int,
    size: int,
    stages: int,
    most: int,
) -> int:
    """Play so many stages, but stop at the last informative one allowed, or at an excluding one. Returns how many."""
    first_excluding = int(LONGEST)
    if ordinary < size:
        first_excluding = wait(rng, law.chances[ordinary] / law.shares[ordinary] if ordinary else 1.0)
    most = min(most, first_excluding)
    if informative >= 1:
        stages = count = min(stages, most)
    else:
        count = binomial(rng, stages, informative)
        # With a count of exactly `most`, too, the stages after the last informative one are not safe.
        if count >= most:
            stages = arrival(rng, stages, count, most)
            count = most
    if count == first_excluding:
        record(state, law.kinds[pick(rng, law.cumulative, ordinary, size)], 1)
        count -= 1
    _multinomial(state, law, rng, ordinary, count)
    return stages


@inner
def _multinomial(state: LikelihoodState, law: BlockLaw, rng: Generator, size: int, count: int) -> None:
    """Record so many draws among the first `size` kinds."""
    singly = count < _ONE_BY_ONE * (size - 1)
    if singly:
        for _ in range(count):
            law.tally[pick(rng, law.cumulative, 0, size)] += 1
    for place in range(size):
        if singly:
            drawn = law.tally[place]
            law.tally[place] = 0
        elif place < size - 1:
            drawn = binomial(rng, count, law.shares[place])
        else:
            drawn = count
        count -= drawn
        if drawn:
            record(state, law.kinds[place], drawn)
