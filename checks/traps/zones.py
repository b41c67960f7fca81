"""Bounds on the likelihood ratios that hold for as long as play lasts (docs/theory/traps.md, B5)."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.traps.observations import Observations
from certeq.model.numeric import ExactArray
from certeq.model.rationals import to_fraction

_BUDGET = 1500
"""How many pairs of a zone and an observation each attempt may follow."""
_LONGEST = 2000
"""In bits. An attempt that meets a longer bound ends."""

Limit = tuple[fmpq, bool]
"""A bound on a ratio, and whether it may be attained. The tighter of two limits is the lesser."""
Limits = dict[tuple[int, int], Limit]
"""Bounds on λ(a)/λ(b), by (a, b)."""
Kind = tuple[int, tuple[int, ...]]
"""The MLE, and the parameters of positive likelihood."""

_ONE = fmpq(1)


class Bound(NamedTuple):
    """A bound on λ(upper)/λ(lower), which stands in this relation, "<" or "<=", to the ratio."""

    upper: int
    lower: int
    relation: str
    ratio: Fraction


@dataclass(frozen=True)
class Zone:
    """The states with this MLE, in which just these parameters have positive likelihood, and the bounds hold."""

    estimate: int
    alive: tuple[int, ...]
    bounds: tuple[Bound, ...]


def closed_zones(observations: Observations, estimates: Sequence[int]) -> Iterator[tuple[Zone, ...]]:
    """Ever finer zones that play never leaves, given that the MLE stays among these estimates. None is a trap."""
    for most in (1, 4, 16):
        zones = _closure(observations, estimates, most)
        if zones:
            yield tuple(
                Zone(*kind, tuple(_written(*pair, *limit) for pair, limit in limits.items() if pair[0] != pair[1]))
                for kind, listed in zones.items()
                for limits in listed
            )


def _written(upper: int, lower: int, ratio: fmpq, attained: bool) -> Bound:
    return Bound(upper, lower, "<=" if attained else "<", to_fraction(ratio))


def _closure(observations: Observations, estimates: Sequence[int], most: int) -> dict[Kind, list[Limits]] | None:
    """Zones that are closed under every observation, if found. Each kind keeps `most` zones, and merges the rest."""
    everyone = tuple(range(observations.family.shape[0]))
    start = {(a, b): (_ONE, True) for a in everyone for b in everyone}
    zones = {(0, everyone): [start]}
    merges = Counter[Kind]()
    pending = deque([((0, everyone), start)])
    work = 0
    while pending:
        (estimate, alive), limits = pending.popleft()
        bits = max(ratio.height_bits() for ratio, _ in limits.values())
        if _may_hold(observations, estimate, limits) or work > _BUDGET or bits > _LONGEST:
            return None
        if limits not in zones[estimate, alive]:
            continue
        played = np.flatnonzero(observations.relevant[observations.rows, estimate])
        _, first_of_kind = np.unique(observations.kinds[played], return_index=True)
        for observation in played[first_of_kind].tolist():
            work += 1
            for kind, found in _after(alive, limits, observations.chances(observation), estimates):
                known = zones.setdefault(kind, [])
                if any(_within(found, zone) for zone in known):
                    continue
                known[:] = [zone for zone in known if not _within(zone, found)]
                if len(known) == most:
                    merges[kind] += 1
                    found = _merged(known.pop(), found, kind[1], widen=merges[kind] > 3)
                known.append(found)
                pending.append((kind, found))
    return zones


def _may_hold(observations: Observations, estimate: int, limits: Limits) -> bool:
    """Whether the estimate breaks C1 in a column that reveals none of the parameters known to keep up with it."""
    columns = observations.violations.get(estimate)
    if not columns:
        return False
    close = [lower for upper, lower in limits if upper == estimate]
    return bool(observations.solved.hiding(estimate)[close][:, columns].all(axis=0).any())


def _after(
    alive: Sequence[int], limits: Limits, chances: ExactArray, estimates: Sequence[int]
) -> Iterator[tuple[Kind, Limits]]:
    """The zones that one observation can lead to, one for each new MLE."""
    left = tuple(k for k in alive if chances[k])
    moved = {
        (a, b): (ratio * chances[a] / chances[b], attained)
        for (a, b), (ratio, attained) in limits.items()
        if a in left and b in left
    }
    for leader in (k for k in left if k in estimates):
        # Bounds on λ(a)/λ(leader), given that the leader is the first parameter of largest likelihood.
        below = {a: min(_product(moved[a, k], (_ONE, k >= leader)) for k in left if (a, k) in moved) for a in left}
        if below[leader] >= (_ONE, True):
            through = {(a, b): _product(below[a], moved[leader, b]) for a in left for b in left if (leader, b) in moved}
            yield (leader, left), moved | {pair: min(limit, moved.get(pair, limit)) for pair, limit in through.items()}


def _product(first: Limit, second: Limit) -> Limit:
    return first[0] * second[0], first[1] and second[1]


def _within(inner: Limits, outer: Limits) -> bool:
    return all(pair in inner and inner[pair] <= limit for pair, limit in outer.items())


def _merged(old: Limits, new: Limits, alive: Sequence[int], widen: bool) -> Limits:
    """A zone that holds both. With `widen`, a bound that is still growing jumps to 1 or is dropped, so merging ends."""
    merged = {}
    for pair in (pair for pair in old if pair in new):
        candidates = [old[pair], (_ONE, False), (_ONE, True)] if widen else [old[pair], new[pair]]
        enough = [candidate for candidate in candidates if candidate >= max(old[pair], new[pair])]
        if enough:
            merged[pair] = enough[0]
    for k, a, b in permutations(alive, 3):
        if (a, k) in merged and (k, b) in merged:
            chained = _product(merged[a, k], merged[k, b])
            merged[a, b] = min(chained, merged.get((a, b), chained))
    return merged
