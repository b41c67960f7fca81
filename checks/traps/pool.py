"""Routes into traps for a whole family at once, and full policies where the rate is largest."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice
from math import lgamma

import numpy as np

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.dominance import violators_in_reach
from certeq.checks.traps.observations import Observations, observations_of
from certeq.checks.traps.route import Offer, Route
from certeq.checks.traps.trap import Trap
from certeq.checks.traps.walks import direct_offers, roundabout_offers
from certeq.checks.traps.widening import widened
from certeq.model.numeric import Floats

_ATTEMPTS = 400
"""How many direct attempts the pool is worth. A quarter may go to true parameters that have a route already."""
_ATTEMPTS_EACH = 3
_LEADING = 3
_OF_TOP_VALUE = 3
"""So many true parameters of each sort get a full policy, each after `_ATTEMPTS_OF_LEADING` more attempts."""
_ATTEMPTS_OF_LEADING = 24


class BestRoutes:
    """For each true parameter, the best route offered so far."""

    def __init__(self, count: int) -> None:
        self.log_rates: Floats = np.full(count, -np.inf)
        self.routes: dict[int, tuple[Route, int]] = {}

    def consider(self, offer: Offer) -> None:
        better = offer.log_rates > self.log_rates[offer.truths]
        self.log_rates[offer.truths[better]] = offer.log_rates[better]
        for true, length in zip(offer.truths[better].tolist(), offer.lengths[better].tolist(), strict=True):
            self.routes[true] = (offer.route, length)

    def search(self, observations: Observations, attempts: int) -> None:
        """Make so many direct attempts, and then roundabout ones until this true parameter has a route."""
        for offer in filter(None, islice(direct_offers(observations, observations.everyone), attempts)):
            self.consider(offer)
        further = _further_offers(observations)
        while observations.true not in self.routes:
            found = next(further, None)
            if found is None:
                return
            self.consider(found)

    def trap(self, true: int) -> Trap | None:
        if true not in self.routes:
            return None
        route, length = self.routes[true]
        return route.trap(true, length)

    def promise(self, true: int) -> float:
        """The logarithm of the rate, were every order of the route's observations as good."""
        route, length = self.routes[true]
        counts = Counter(route.seen[:length]).values()
        return float(self.log_rates[true]) + lgamma(length + 1) - sum(lgamma(count + 1) for count in counts)


class Pool:
    """The routes of a fixed number of searches. They cover most true parameters, whichever is asked about first."""

    def __init__(self, solved: SolvedFamily) -> None:
        self._solved = solved
        self._best = BestRoutes(len(solved.values))
        self._searched: set[int] = set()
        failing = self._failing()
        searches = _ATTEMPTS // _ATTEMPTS_EACH
        spread = failing[:: 1 + 4 * len(failing) // searches]
        uncovered = (true for true in failing if true not in self._best.routes and true not in self._searched)
        for true in islice(chain(spread, uncovered), searches):
            self._searched.add(true)
            self._best.search(observations_of(solved, true), _ATTEMPTS_EACH)
        self._of_top_value = [true for true in failing if true in self._best.routes][:_OF_TOP_VALUE]
        for true in self._most_promising():
            self._best.search(observations_of(solved, true), _ATTEMPTS_OF_LEADING)

    def trap(self, true: int) -> Trap | None:
        """The best trap that the walks find under this true parameter."""
        if true in self._leading:
            route, length = self._best.routes[true]
            traps = [self._best.trap(true), widened(observations_of(self._solved, true), route, length)]
            return max(filter(None, traps), key=lambda trap: trap.rate, default=None)
        if true in self._best.routes or true in self._searched:
            return self._best.trap(true)
        return walked_trap(observations_of(self._solved, true))

    def _failing(self) -> list[int]:
        """The true parameters under which C1 fails, by falling value. High values lose most and tolerate most."""
        order = information_of(self._solved).order.tolist()
        return [true for true in order if self._solved.violating(true).any()]

    def _most_promising(self) -> list[int]:
        ranked = sorted(self._best.routes, key=lambda true: (-self._best.promise(true), true))
        return list(dict.fromkeys([*ranked[:_LEADING], *self._of_top_value]))

    @cached_property
    def _leading(self) -> list[int]:
        return self._most_promising()


@lru_cache(maxsize=1)
def pool_of(solved: SolvedFamily) -> Pool:
    return Pool(solved)


def walked_trap(observations: Observations) -> Trap | None:
    """The best trap of one true parameter's own walks."""
    best = BestRoutes(len(observations.everyone))
    best.search(observations, _ATTEMPTS_EACH)
    return best.trap(observations.true)


def _further_offers(observations: Observations) -> Iterator[Offer]:
    """Walks towards all the violations that may be within reach, and then towards single ones."""
    targets = np.array(violators_in_reach(observations))
    if not targets.size:
        return
    yield from roundabout_offers(observations, targets, 0.05)
    yield from filter(None, islice(direct_offers(observations, targets, detours=True), 12))
    yield from roundabout_offers(observations, targets, 0.003)
    for target in targets[:4]:
        yield from roundabout_offers(observations, np.array([target]), 0.003)
