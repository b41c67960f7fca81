"""One draw for a whole block of stages (docs/theory/leaping.md)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.model.numeric import ULP, Floats, Integers
from certeq.sim.engine.contenders import how_many
from certeq.sim.engine.draws import binomial, pick
from certeq.sim.engine.margins import Margins, allow_for, allow_for_named
from certeq.sim.engine.native import inner, outlined, whole
from certeq.sim.engine.state import LikelihoodState, likelihoods
from certeq.sim.engine.sums import NamedTable, observe

_ONE_BY_ONE = 20
"""A binomial draw costs about as much as this many single ones."""
_RACE_COST = 8
"""A race of the groups costs about as much as this many single draws for each group."""
_WORTHWHILE = 0.55
"""A set number of stages costs about this share of a race, so it is drawn if it takes more than that of the length."""
MOST_APART = 12
"""A regime with more kinds pools them in one group, since the first of many rare ones would soon end each block."""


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
    """The kinds of one regime in groups: the *ordinary*, then those that rule out the estimate or the leader.

    Within each group, `cumulative` has the running chances, and `shares` each kind's share of itself and those after.
    tally: zeros, to count draws in.
    """

    kinds: Integers
    chances: Floats
    cumulative: Floats
    shares: Floats
    tally: Integers


class Groups(NamedTuple):
    """A group has the kinds of `BlockLaw` from `starts[group]` to `starts[group + 1]`. That of kind 0 has none.

    chances, cumulative: those of a stage. paces: the share of a block's length that it may take and not end the block.
    limits, counts, times: for one block, the count that ends it, the count drawn, and when the limit is reached.
    """

    starts: Integers
    chances: Floats
    cumulative: Floats
    paces: Floats
    limits: Integers
    counts: Integers
    times: Floats


class Prepared(NamedTuple):
    """has_sums: whether any kind has.

    is_apart: whether each group is quiet or one ordinary kind, and no sum can rule out the estimate or the leader.
    Then `BlockLaw.kinds` has each group's kind.
    """

    group_count: int
    has_sums: bool
    is_apart: bool


@inner
def prepare_blocks(
    law: BlockLaw,
    groups: Groups,
    margins: Margins,
    state: LikelihoodState,
    named: NamedTable,
    regimes: Regimes,
    regime: int,
    estimate: int,
    leader: int,
) -> Prepared:
    """Fill in a regime's groups, and the steps of the margins."""
    informative = regimes.informative[regime]
    size = regimes.starts[regime + 1] - regimes.starts[regime]
    ordinary = _sort_kinds(law, state, regimes, regime, estimate, leader)
    pooled = ordinary > MOST_APART
    count = whole(0)
    for start in range(1 if pooled else ordinary):
        count = _add_group(law, groups, count, ordinary if pooled else start + 1, 0.0, 1.0)
    if ordinary < size:
        count = _add_group(law, groups, count, size, 0.0, 0.0)
    if informative < 1:
        law.kinds[size] = 0
        count = _add_group(law, groups, count, size, 1 - informative, 1.0)

    for k in range(how_many(state.contenders)):
        margins.steps[k] = 0
        margins.variances[k] = 0
        margins.scales[k] = 0
    has_sums = False
    for place in range(ordinary):
        kind = law.kinds[place]
        pace = groups.paces[0 if pooled else place]
        if named.statistics[kind]:
            has_sums = True
            allow_for_named(margins, state, named, kind, estimate, leader, pace, pooled)
        else:
            allow_for(margins, state, kind, estimate, leader, pace, pooled)
    return Prepared(count, has_sums, ordinary == size and not pooled and margins.scales[estimate] < np.inf)


@inner
def _sort_kinds(
    law: BlockLaw, state: LikelihoodState, regimes: Regimes, regime: int, estimate: int, leader: int
) -> int:
    """List the regime's kinds with their chances, the ordinary first. Returns how many those are."""
    start = regimes.starts[regime]
    size = regimes.starts[regime + 1] - start
    ordinary = whole(0)
    excluding = 0
    for place in range(start, start + size):
        logs, _ = likelihoods(state, regimes.kinds[place])
        if min(logs[estimate], logs[leader]) == -np.inf:
            excluding += 1
            slot = size - excluding
        else:
            slot = ordinary
            ordinary += 1
        law.kinds[slot] = regimes.kinds[place]
        law.chances[slot] = regimes.chances[place] * regimes.informative[regime]
    return ordinary


@inner
def _add_group(law: BlockLaw, groups: Groups, group: int, stop: int, chance: float, share: float) -> int:
    """Make a group of the kinds up to `stop`, or of none with this chance. Its pace is a share of its chance."""
    start = groups.starts[group]
    for place in range(stop - 1, start - 1, -1):
        chance += law.chances[place]
        law.shares[place] = law.chances[place] / chance
    running = 0.0
    for place in range(start, stop):
        running += law.chances[place]
        law.cumulative[place] = running / chance
    groups.starts[group + 1] = stop
    groups.chances[group] = chance
    groups.cumulative[group] = chance + (groups.cumulative[group - 1] if group else 0.0)
    groups.paces[group] = chance * share
    return group + 1


@inner
def step(
    state: LikelihoodState, named: NamedTable, regimes: Regimes, regime: int, rng: Generator, stages: int, most: int
) -> int:
    """Play up to the next informative stage, which is so many away, but at most `most`. Returns how many it played."""
    if stages > most:
        return most
    place = pick(rng, regimes.cumulative, regimes.starts[regime], regimes.starts[regime + 1])
    observe(state, named, rng, regimes.kinds[place], whole(1))
    return stages


@inner
def leap(
    state: LikelihoodState, named: NamedTable, law: BlockLaw, groups: Groups, count: int, rng: Generator, length: float
) -> int:
    """Play on, but stop once one of so many groups passes its share of the length. Returns at most length + 1."""
    set_limits(groups, count, length)
    draw_block(groups, count, rng, length, False)
    stages = 0
    for group in range(count):
        stages += groups.counts[group]
        if groups.counts[group]:
            _multinomial(state, named, law, rng, groups.starts[group], groups.starts[group + 1], groups.counts[group])
    return stages


@inner
def set_limits(groups: Groups, count: int, length: float) -> None:
    """Those of a block of this length."""
    for group in range(count):
        groups.limits[group] = int(length * groups.paces[group]) + 1


@inner
def draw_block(groups: Groups, count: int, rng: Generator, length: float, to_a_limit: bool) -> None:
    """Draw the counts of a block whose limits are set, and come to about this length.

    to_a_limit: whether it must last until one is reached. If not, it may end at a stage that depends on the limits.
    """
    for group in range(count):
        groups.counts[group] = 0
    if count == 1:
        groups.counts[0] = groups.limits[0]
    elif length < _RACE_COST * count:
        _draw_singly(groups, count, rng)
    else:
        likely = 0.0 if to_a_limit else _likely_stages(groups, count, length)
        if likely > length * _WORTHWHILE:
            _draw_counts(groups, count, rng, int(likely))
        else:
            _race(groups, count, rng)


@inner
def _draw_singly(groups: Groups, count: int, rng: Generator) -> None:
    while True:
        group = pick(rng, groups.cumulative, whole(0), count)
        groups.counts[group] += 1
        if groups.counts[group] == groups.limits[group]:
            return


@inner
def _likely_stages(groups: Groups, count: int, length: float) -> float:
    """A number of stages in which each group seldom reaches its limit."""
    stages = length
    for group in range(count):
        room = max((math.sqrt(groups.limits[group]) - 0.8) ** 2, 0.1)
        stages = min(stages, room / groups.chances[group])
    return stages


@inner
def _draw_counts(groups: Groups, count: int, rng: Generator, stages: int) -> None:
    """The counts of so many stages, or those when the first limit is reached. The stages come at uniform times."""
    reached = False
    for group in range(count - 1, -1, -1):
        drawn = binomial(rng, stages, groups.chances[group] / groups.cumulative[group]) if group else stages
        stages -= drawn
        limit = groups.limits[group]
        groups.counts[group] = min(drawn, limit - 1)
        groups.times[group] = 1.0 if drawn < limit else _order_statistic(rng, limit, drawn)
        reached |= drawn >= limit
    if reached:
        _stop_at_first(groups, count, rng)


@outlined
def _order_statistic(rng: Generator, rank: int, count: int) -> float:
    """The time of this rank among so many that are uniform from 0 to 1. It is below 1 despite rounding."""
    return min(rng.beta(float(rank), float(count - rank + 1)), 1 - ULP)


@inner
def _race(groups: Groups, count: int, rng: Generator) -> None:
    """The counts when the first limit is reached. The groups' stages come at the times of Poisson processes."""
    for group in range(count):
        groups.times[group] = rng.standard_gamma(float(groups.limits[group])) / groups.chances[group]
        groups.counts[group] = groups.limits[group] - 1
    _stop_at_first(groups, count, rng)


@inner
def _stop_at_first(groups: Groups, count: int, rng: Generator) -> None:
    """Keep the stages up to the first of the `times`. A group's count is spread evenly before its own time."""
    first = 0
    for group in range(count):
        first = group if groups.times[group] < groups.times[first] else first
    for group in range(count):
        if group == first:
            groups.counts[group] += 1
        elif groups.counts[group]:
            groups.counts[group] = binomial(rng, groups.counts[group], groups.times[first] / groups.times[group])


@inner
def _multinomial(
    state: LikelihoodState, named: NamedTable, law: BlockLaw, rng: Generator, start: int, stop: int, count: int
) -> None:
    """Record so many draws among the kinds of one group."""
    singly = count < _ONE_BY_ONE * (stop - start - 1)
    if singly:
        for _ in range(count):
            law.tally[pick(rng, law.cumulative, start, stop)] += 1
    for place in range(start, stop):
        if singly:
            drawn = law.tally[place]
            law.tally[place] = 0
        elif place < stop - 1:
            drawn = binomial(rng, count, law.shares[place])
        else:
            drawn = count
        count -= drawn
        if drawn:
            observe(state, named, rng, law.kinds[place], drawn)
