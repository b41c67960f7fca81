"""A floor that holds only after some history, and while some estimates stay away (docs/theory/floors.md, D3).

It is needed where player 2 cannot answer every estimate: one may rule the rival out outright, or only a parameter
other than the truth lets him wait.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from heapq import heappop, heappush
from itertools import count, islice, product
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.floors.divergences import cell_bounds
from certeq.checks.floors.plan import Guard, Plan, Reply, Step, allowances_for, written
from certeq.checks.floors.stages import Stages
from certeq.checks.floors.weights import lengths
from certeq.model.laws import FiniteLaw
from certeq.model.numeric import ULP, Floats, Indices, Mask
from certeq.symbolic.likelihoods import Likelihoods
from certeq.symbolic.strategies import Estimator

_MOST_STEPS = 60
_MOST_STATES = 400
_WORK = 400_000
"""The most states searched, times the square of the number of parameters."""
_MOST_HOLDS = 40
_KEPT = 256
"""So many allowances and guards are kept, since most rivals have the same few."""

Ratios = tuple[fmpq, ...]
"""λ(θ)/λ(θ0) for each θ."""
_Event = tuple[int, int, int]
"""A row, a column and an outcome."""
_Guards = dict[int, tuple[list[int], list[int]]]


class _Hold(NamedTuple):
    """Replies that keep one rival costly, with weight u, as long as the other estimates stay away.

    guards: for each of those, the guards whose ratio to it is constant, and those that have the true laws.
    """

    rival: int
    weight: float
    replies: list[Reply]
    guards: _Guards


class _Search(NamedTuple):
    """What the strategies' searches share. holds: by which parameters are still possible."""

    stages: Stages
    rivals: Indices
    most_states: int
    holds: Callable[[tuple[bool, ...]], list[_Hold]]
    factors: Callable[[_Event], list[fmpq]]


def find_ways_in(stages: Stages, rivals: Indices, strategies: Sequence[Estimator], exponent: fmpq) -> list[Plan | None]:
    """For each strategy, the highest floor found on one of these rivals."""
    family = stages.solved.family
    size = len(stages.gaps)
    states = min(_MOST_STATES, _WORK // size**2)
    if not states or not rivals.size or not all(isinstance(law, FiniteLaw) for law in family.laws):
        return [None] * len(strategies)
    holds = cache(lambda alive: list(islice(_holds(stages, rivals, np.array(alive)), _MOST_HOLDS)))
    if not stages.information.has_exclusions and not holds((True,) * size):
        return [None] * len(strategies)
    search = _Search(stages, rivals, states, holds, cache(partial(_factors, stages)))
    return [_best_way_in(search, strategy, exponent) for strategy in strategies]


def _best_way_in(search: _Search, strategy: Estimator, exponent: fmpq) -> Plan | None:
    """The best over histories in the order of their probability."""
    stages, rivals, states, holds, factors = search
    outcomes = stages.solved.family.outcomes
    size = len(stages.gaps)
    bias = strategy.bias(stages.gaps)
    ranks = stages.solved.ranks.tolist()
    order = count()
    # The ratios stand before the history's last step, since few entries are ever taken from the queue.
    queue: list[tuple[fmpq, int, Ratios, tuple[_Event, ...]]] = [(fmpq(-1), 0, (fmpq(1),) * size, ())]
    seen = set()
    best = None
    best_worth = 0.0
    while queue and states > 0:
        negated, _, ratios, history = heappop(queue)
        if history:
            ratios = tuple(map(mul, ratios, factors(history[-1])))
        if not any(ratios[rival] for rival in rivals):
            continue
        estimate = strategy.estimate(ratios, len(history) + 1, ranks, exponent)
        # A later visit to the same ratios and estimate is less likely, and seldom better placed.
        key = str(ratios), estimate
        if key in seen:
            continue
        seen.add(key)
        states -= 4 if best else 1
        for hold in holds(tuple(map(bool, ratios))):
            escape, guards = _escape(hold, ratios, ranks, bool(history))
            chance = -negated * (1 - escape)
            # A chance that underflows is passed over, which also keeps the floor short enough to write.
            worth = float(max(chance, fmpq(0))) * hold.weight * bias[hold.rival]
            if worth > best_worth:
                best_worth = worth
                plan = written(stages, strategy, exponent, {hold.rival: hold.weight}, hold.replies, chance)
                way_in = tuple(Step(row, column, str(outcomes[outcome])) for row, column, outcome in history)
                best = replace(plan, way_in=way_in, kept_out=tuple(guards))
        for event, chance in _observations(stages, estimate) if len(history) < _MOST_STEPS else ():
            heappush(queue, (negated * chance, next(order), ratios, (*history, event)))
    return best


def _observations(stages: Stages, estimate: int) -> Iterator[tuple[_Event, fmpq]]:
    """What can be seen at an estimate, with its chance."""
    family = stages.solved.family
    for row, column in product(stages.solved.relevant_rows[estimate], range(family.shape[2])):
        for outcome, chance in family.finite_law(stages.true, row, column):
            yield (row, column, outcome), chance * stages.solved.x_star[estimate][row]


def _factors(stages: Stages, event: _Event) -> list[fmpq]:
    """By what the event multiplies each ratio."""
    chances = list(Likelihoods(stages.solved.family).chances(event))
    return [chance / chances[stages.true] for chance in chances]


def _holds(stages: Stages, rivals: Indices, alive: Mask) -> Iterator[_Hold]:
    """One for each rival and way to wait that hides it, if every estimate can be answered or kept out."""
    rivals = rivals[alive[rivals]]
    learnt = stages.mixed(cell_bounds(stages.solved, stages.true, rivals).upper)
    hiding = (stages.free & alive[:, None])[..., None] & ~stages.reveals(rivals)
    holders = np.flatnonzero(hiding.any(axis=(1, 2)))
    # The holder must keep the true laws, so that its lead over the truth lasts.
    usable = ~stages.reveals(holders).transpose(2, 0, 1) & alive[:, None]
    firsts: dict[bytes, int] = {}
    kinds = [firsts.setdefault(own.tobytes(), place) for place, own in enumerate(usable)]

    @lru_cache(_KEPT)
    def allowances_with(kind: int, hidden: bytes, wait: Reply | None) -> Floats:
        free = np.frombuffer(hidden, bool).reshape(stages.free.shape) & usable[kind]
        free &= ~(stages.telling & usable[kind]).any(axis=1, keepdims=True)
        waits = {estimate: Reply(estimate, j) for estimate, j in np.argwhere(free).tolist()}
        if wait:
            waits[wait.estimate] = wait
        return np.where(usable[kind], allowances_for(stages, list(waits.values())), -1)

    @lru_cache(_KEPT)
    def replies_and_guards(answers: bytes) -> tuple[list[Reply], _Guards] | None:
        columns = np.frombuffer(answers, np.intp)
        estimates = np.flatnonzero(columns >= 0)
        guards = _guards(stages, estimates, columns[estimates], np.flatnonzero(alive & (columns < 0)), alive)
        return None if guards is None else (list(map(Reply, estimates.tolist(), columns[estimates].tolist())), guards)

    for k, rival in enumerate(rivals.tolist()):
        answerable = (usable[:, rival] & stages.telling[rival] & np.isfinite(learnt[rival, :, k])).any(axis=1)
        # An estimate waits in its last such column, unless it is the holder and another is tried.
        ways: dict[tuple[int, Reply | None], None] = {}
        for place in np.flatnonzero(answerable).tolist():
            holder = holders.item(place)
            columns = hiding[holder, :, k].nonzero()[0].tolist()
            ways |= {(kinds[place], None if j == columns[-1] else Reply(holder, j)): None for j in columns}
        hidden = hiding[..., k].tobytes()
        for kind, wait in ways:
            room = lengths(allowances_with(kind, hidden, wait), learnt[..., k])
            most = room.max(axis=1)
            answered = most > 0
            weight = most[answered].min() * (1 - 4 * ULP)
            if not answered[rival] or weight == np.inf:
                continue
            found = replies_and_guards(np.where(answered, room.argmax(axis=1), -1).tobytes())
            if found:
                yield _Hold(rival, float(weight), *found)


def _guards(stages: Stages, estimates: Indices, columns: Indices, out: Indices, alive: Mask) -> _Guards | None:
    """Those of the estimates that are to stay out while these columns answer the others, unless one has none."""
    played = np.zeros(stages.solved.law_ids.shape[1:], dtype=bool)
    places, rows = stages.mixes[estimates].nonzero()
    played[rows, columns[places]] = True
    laws = stages.solved.law_ids[:, played]
    like_truth = (laws == laws[stages.true]).all(axis=1)
    able = alive & (stages.gaps >= stages.gaps[out, None])
    able[np.arange(len(out)), out] = False
    guards = {}
    for parameter, own in zip(out.tolist(), able, strict=True):
        alike = own & (laws == laws[parameter]).all(axis=1)
        guards[parameter] = alike.nonzero()[0].tolist(), (own & like_truth).nonzero()[0].tolist()
        if not any(guards[parameter]):
            return None
    return guards


def _escape(hold: _Hold, ratios: Ratios, ranks: list[int], biased: bool) -> tuple[fmpq, list[Guard]]:
    """ρ, a bound on the chance that an estimate with no reply ever comes, and the guards that give it."""
    escape = fmpq(0)
    guards = []
    for parameter, (constant, true) in hold.guards.items():
        ahead = [
            guard
            for guard in constant
            if ratios[guard] > ratios[parameter]
            or (
                ratios[guard] == ratios[parameter]
                and (guard < parameter or (biased and ranks[guard] > ranks[parameter]))
            )
        ]
        if not ahead and not true:
            return fmpq(1), []
        guard = ahead[0] if ahead else max(true, key=ratios.__getitem__)
        escape += 0 if ahead else ratios[parameter] / ratios[guard]
        guards.append(Guard(parameter, guard))
    return escape, guards
