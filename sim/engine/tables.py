"""An environment as the arrays that the kernels read."""

from collections.abc import Iterable, Sequence, Sized
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, repeat
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz
from numpy.random import Generator

from certeq.model.family import Mix
from certeq.model.laws import NAMED_LAWS, NamedLaw
from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.blocks import Regimes
from certeq.sim.engine.draws import pick
from certeq.sim.engine.native import inner
from certeq.sim.engine.state import KindTable
from certeq.sim.engine.sums import LAWS, NamedTable
from certeq.sim.environment.true_game import Environment
from certeq.symbolic.likelihoods import Chance, EventLikelihood, Likelihoods
from certeq.symbolic.likelihoods.events import LEAST_LOG

_FACTORED = 2**32
"""Larger numerators and denominators stay whole. That misses a few ties, which then go to FLINT."""
_PARTS = 720_720_000
"""A coefficient of a named law that is a whole number of these parts of 1 is a power of one factor, e^(1/parts)."""

_Exponential = tuple[Chance, str]
"""A chance times e to a rational power, which is given as text."""


class Cells(NamedTuple):
    """The events of the true game. Those of cell row·columns + column lie from `starts[cell]` to `starts[cell + 1]`.

    A cell with named laws has one event, at the true law's origin.
    outcomes: the place in the learner's family. rewards: the payoff, scaled by the environment's span.
    losses: d(i, j) of (2.4).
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
        environment.require_same_kinds("this strategy")
        self.environment = environment
        count = environment.family.shape[0]
        table = Likelihoods(environment.family)
        self.likelihoods = [EventLikelihood(((1, 1),) * count, np.zeros(count), 0.0)]
        known: dict[tuple[Chance, ...], int] = {}
        kinds = []
        reference = max(environment.right, 0)
        self._named: dict[int, tuple[NamedLaw, int]] = {}
        for event in environment.events:
            law = environment.law(event.row, event.column)
            if isinstance(law, NamedLaw):
                kinds.append(self._add_named(law, table.of_powers(event.row, event.column, reference, law.origin)))
                continue
            likelihood = table.of((event.row, event.column, event.place), reference)
            if likelihood.logs.any() and likelihood.chances not in known:
                known[likelihood.chances] = len(self.likelihoods)
                self.likelihoods.append(likelihood)
            kinds.append(known.get(likelihood.chances, 0))
        self.kinds = np.array(kinds)
        self.informative_kinds = np.array([kind if self._informs(kind) else 0 for kind in kinds])
        self.x_star = environment.float_x_star
        self.rows = np.array([event.row for event in environment.events])
        self.columns = np.array([event.column for event in environment.events])
        self.chances = np.array([float(event.chance) for event in environment.events])

    def _add_named(self, law: NamedLaw, powers: list[EventLikelihood]) -> int:
        """The kind of a stage in a cell whose true law this is."""
        if law.is_certain:
            del powers[1:]
        while len(powers) > 2 and not _differ(powers[-1]):
            powers.pop()
        kind = len(self.likelihoods)
        self.likelihoods += powers
        self._named[kind] = law, len(powers) - 1
        return kind

    def _informs(self, kind: int) -> bool:
        if kind not in self._named:
            return kind > 0
        return any(map(_differ, self.likelihoods[kind : kind + 1 + self._named[kind][1]]))

    @cached_property
    def losses(self) -> Floats:
        """d(x*(θ), j), by estimate and column."""
        return floats(self.environment.losses)

    @cached_property
    def true_laws(self) -> dict[int, NamedLaw]:
        """By named kind."""
        return {kind: law for kind, (law, _) in self._named.items()}

    @cached_property
    def named(self) -> NamedTable:
        size = len(self.likelihoods)
        numbers = np.zeros((size, max(len(kind.fields) for kind in NAMED_LAWS.values())))
        table = NamedTable(
            np.zeros(size, np.int64), np.zeros(size, bool), np.full(size, -1), numbers, *np.zeros((4, size))
        )
        for kind, (law, statistics) in self._named.items():
            table.statistics[kind] = statistics
            table.brownian[kind] = law.brownian and statistics == 1
            table.laws[kind] = LAWS.index(type(law))
            table.numbers[kind, : len(law.numbers)] = list(map(float, law.numbers))
            table.origins[kind] = float(law.origin)
            for place, tail in enumerate(law.tails[:statistics], kind + 1):
                table.means[place] = float(tail.mean)
                table.variances[place] = float(tail.variance)
                table.scales[place] = float(tail.scale)
        return table

    @cached_property
    def cells(self) -> Cells:
        environment = self.environment
        by_cell = groupby(environment.events, key=lambda event: (event.row, event.column))
        chances = [[event.chance for event in events] for _, events in by_cell]
        return Cells(
            _starts(chances),
            np.array([float(total) for own in chances for total in accumulate(own)]),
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
        ids: dict[_Exponential, int] = {}
        chances = [[ids.setdefault(key, len(ids)) for key in _exponentials(kind)] for kind in self.likelihoods]
        factored = [_factored(key, k) for k, key in enumerate(ids)]
        terms = [term for factors in factored for term in factors]
        places: dict[int, int] = {}
        return KindTable(
            logs=np.array([kind.logs for kind in self.likelihoods]),
            largest_logs=np.array([kind.largest_log for kind in self.likelihoods]),
            chances=np.array(chances),
            starts=_starts(factored),
            places=np.array([places.setdefault(factor, len(places)) for factor, _ in terms], np.int64),
            powers=np.array([power for _, power in terms], np.int64),
            factors=np.array([float(min(factor, 2**60) if factor > 0 else 2**60) for factor in places]),
        )

    def regimes(self, pairs: Sequence[tuple[int, Mix]]) -> Regimes:
        """For these estimates, each with player 2's mixed column."""
        estimates = np.array([estimate for estimate, _ in pairs])
        # Replies are mostly a few shared objects, and hashing an fmpq is slow.
        _, firsts, which = np.unique([id(reply) for _, reply in pairs], return_index=True, return_inverse=True)
        distinct = [pairs[first][1] for first in firsts.tolist()]
        replies = floats(distinct)[which]
        losses = self.losses[estimates, replies.argmax(axis=1)]
        is_mixed = np.array([max(reply) < 1 for reply in distinct])[which]
        for place in np.flatnonzero(is_mixed).tolist():
            estimate, reply = pairs[place]
            losses[place] = float(sum(map(mul, reply, self.environment.losses[estimate]), fmpq(0)))

        size = len(self.likelihoods)
        weights = self.x_star[estimates][:, self.rows] * replies[:, self.columns] * self.chances
        bins = np.arange(len(pairs))[:, None] * size + self.informative_kinds
        by_kind = np.bincount(bins.ravel(), weights.ravel(), len(pairs) * size).reshape(-1, size)
        # The rare come first, where cumulative sums keep their digits.
        order = np.argsort(by_kind, axis=1, kind="stable")
        ordered = np.take_along_axis(by_kind, order, axis=1)
        kept = (ordered > LEAST_LOG) & (order > 0)
        totals = ordered.sum(axis=1, where=kept)
        shares = np.divide(ordered, totals[:, None], out=np.zeros(ordered.shape), where=kept)
        starts = np.append(0, kept.sum(axis=1).cumsum())
        informative = totals / (totals + by_kind[:, 0])
        return Regimes(losses, informative, starts, order[kept], shares[kept], shares.cumsum(axis=1)[kept])


@lru_cache(maxsize=1)
def tables_of(environment: Environment) -> Tables:
    """Built once for all the strategies and opponents that meet in an environment."""
    return Tables(environment)


def _starts(groups: Sequence[Sized]) -> Integers:
    return np.cumsum([0, *map(len, groups)])


def _differ(likelihood: EventLikelihood) -> bool:
    """Whether a coefficient of named laws depends on the parameter, or rules all out."""
    return bool(likelihood.logs.any()) or any(plain != likelihood.plains[0] for plain in likelihood.plains)


def _exponentials(likelihood: EventLikelihood) -> Iterable[_Exponential]:
    # Text, because hashing an fmpq is slow.
    return zip(likelihood.chances, map(str, likelihood.plains) if likelihood.plains else repeat("0"), strict=False)


def _factored(key: _Exponential, own: int) -> tuple[tuple[int, int], ...]:
    """Factors with their powers. Those below 1 stand for powers of e: 0 for e^(1/parts), else this key's own."""
    (above, below), plain = key
    if not above:
        return ()
    factors = _factors(above, 1) + _factors(below, -1)
    if plain == "0":
        return factors
    parts = fmpq(plain) * _PARTS
    return (*factors, (0, int(parts)) if parts.q == 1 and abs(parts) < 2**53 else (-1 - own, 1))


@lru_cache(maxsize=2**16)
def _factors(number: int, sign: int) -> tuple[tuple[int, int], ...]:
    if number >= _FACTORED:
        return ((number, sign),)
    return tuple((int(prime), sign * power) for prime, power in fmpz(number).factor())
