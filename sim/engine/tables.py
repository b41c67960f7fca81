"""An environment as the arrays that the kernels read."""

from collections.abc import Sequence, Sized
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz
from numpy.random import Generator

from certeq.model.family import Mix
from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.blocks import Regimes
from certeq.sim.engine.draws import pick
from certeq.sim.engine.native import inner
from certeq.sim.engine.state import KindTable
from certeq.sim.environment.true_game import Environment
from certeq.symbolic.likelihoods import Chance, EventLikelihood, Likelihoods
from certeq.symbolic.likelihoods.events import LEAST_LOG

_FACTORED = 2**32
"""Larger numerators and denominators stay whole. That misses a few ties, which then go to FLINT."""


class Cells(NamedTuple):
    """The events of the true game. Those of cell row·columns + column lie from `starts[cell]` to `starts[cell + 1]`.

    outcomes: the place in the learner's family. rewards: the payoff, scaled to [0, 1]. losses: d(i, j) of (2.4).
    """

    starts: Integers
    cumulative: Floats
    kinds: Integers
    outcomes: Integers
    rewards: Floats
    losses: Floats


@inner
def draw_event(cells: Cells, rng: Generator, row: int, column: int) -> int:
    cell = row * cells.losses.shape[1] + column
    return pick(rng, cells.cumulative, cells.starts[cell], cells.starts[cell + 1])


def floats(rows: Sequence[Sequence[fmpq]]) -> Floats:
    return np.array([[float(entry) for entry in row] for row in rows])


class Tables:
    """likelihoods: those of an event of each kind. kinds: by event. x_star: by parameter and row."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        count = environment.family.shape[0]
        table = Likelihoods(environment.family)
        self.likelihoods = [EventLikelihood(((1, 1),) * count, np.zeros(count), 0.0)]
        known: dict[tuple[Chance, ...], int] = {}
        kinds = []
        for event in environment.events:
            likelihood = table.of((event.row, event.column, event.place), reference=max(environment.right, 0))
            if likelihood.logs.any() and likelihood.chances not in known:
                known[likelihood.chances] = len(self.likelihoods)
                self.likelihoods.append(likelihood)
            kinds.append(known.get(likelihood.chances, 0))
        self.kinds = np.array(kinds)
        self.x_star = floats(environment.solved.x_star)
        self._rows = np.array([event.row for event in environment.events])
        self._columns = np.array([event.column for event in environment.events])
        self._chances = np.array([float(event.chance) for event in environment.events])

    @cached_property
    def cells(self) -> Cells:
        environment = self.environment
        _, height, width = self.environment.family.shape
        laws = [
            environment.world.finite_law(environment.true, row, column)
            for row in range(height)
            for column in range(width)
        ]
        return Cells(
            _starts(laws),
            np.array([float(total) for law in laws for total in accumulate(law.chances)]),
            self.kinds,
            np.array([event.place for event in environment.events]),
            np.array(
                [
                    float((environment.family.signed(e.outcome.reward) - environment.least) / environment.span)
                    for e in environment.events
                ]
            ),
            floats(environment.shortfalls),
        )

    @cached_property
    def by_kind(self) -> KindTable:
        ids: dict[Chance, int] = {}
        chances = [[ids.setdefault(chance, len(ids)) for chance in kind.chances] for kind in self.likelihoods]
        factored = [_factors(above, 1) + _factors(below, -1) if above else () for above, below in ids]
        terms = [term for factors in factored for term in factors]
        places: dict[int, int] = {}
        return KindTable(
            logs=np.array([kind.logs for kind in self.likelihoods]),
            largest_logs=np.array([kind.largest_log for kind in self.likelihoods]),
            chances=np.array(chances),
            starts=_starts(factored),
            places=np.array([places.setdefault(factor, len(places)) for factor, _ in terms], np.int64),
            powers=np.array([power for _, power in terms], np.int64),
            factors=np.array([float(min(factor, 2**60)) for factor in places]),
        )

    def regimes(self, pairs: Sequence[tuple[int, Mix]]) -> Regimes:
        """For these estimates, each with player 2's mixed column."""
        losses = []
        informative = []
        kinds = []
        chances = []
        for estimate, reply in pairs:
            exact = zip(reply, self.environment.losses[estimate], strict=True)
            losses.append(float(sum((weight * loss for weight, loss in exact if weight), fmpq(0))))
            weights = self.x_star[estimate, self._rows] * floats([reply])[0, self._columns] * self._chances
            by_kind = np.bincount(self.kinds, weights)
            # The rare come first, where cumulative sums keep their digits.
            order = np.argsort(by_kind, kind="stable")
            order = order[(by_kind[order] > LEAST_LOG) & (order > 0)]
            kinds.append(order)
            total = by_kind[order].sum()
            informative.append(total / (total + by_kind[0]))
            chances.append(by_kind[order] / total)
        cumulative = [np.cumsum(shares) for shares in chances]
        return Regimes(
            np.array(losses), np.array(informative), _starts(kinds), *map(np.concatenate, (kinds, chances, cumulative))
        )


@lru_cache(maxsize=1)
def tables_of(environment: Environment) -> Tables:
    """Built once for all the strategies and opponents that meet in an environment."""
    return Tables(environment)


def _starts(groups: Sequence[Sized]) -> Integers:
    return np.cumsum([0, *map(len, groups)])


@lru_cache(maxsize=2**16)
def _factors(number: int, sign: int) -> tuple[tuple[int, int], ...]:
    if number >= _FACTORED:
        return ((number, sign),)
    return tuple((int(prime), sign * power) for prime, power in fmpz(number).factor())
