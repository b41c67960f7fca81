"""Whether C1 holds for all, some or none of the choices of x*, and the default choice (docs/theory/reading.md, A4).

Each linear program over X*_θ is posed as a matrix game of value at most 0, whose columns are the constraints.
Its strictly complementary solution is then at once a point of the relative interior and a dual proof.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal

import numpy as np

from certeq.checks.conditions.definitions import Games, Hiding
from certeq.symbolic.games.saddle import F, Saddle

Verdict = Literal["all", "some", "none"]


@dataclass(frozen=True)
class Refutation(Generic[F]):
    """No x in the relative interior meets these demands on one θ: weights for them, and multipliers for its columns."""

    demands: tuple[Hiding, ...]
    weights: tuple[F, ...]
    multipliers: tuple[F, ...]


@dataclass(frozen=True)
class Dependence(Generic[F]):
    """C1 holds once the `good` mixes replace the chosen ones, and fails at `broken` with the `bad` mix."""

    good: dict[int, tuple[F, ...]]
    broken: Hiding
    bad: tuple[F, ...]


@dataclass(frozen=True)
class Guarantee(Generic[F]):
    """Every optimal x of a game earns at least so much in a column; the multipliers are the dual proof."""

    at_least: F
    multipliers: tuple[F, ...]


def verdict(witness: Refutation[F] | Dependence[F] | None) -> Verdict:
    if witness is None:
        return "all"
    return "none" if isinstance(witness, Refutation) else "some"


def default_mix(games: Games[F], parameter: int) -> tuple[F, ...]:
    """The centre of X*_θ, unless C1 fails there and holds elsewhere: then the centre of the part where it holds."""
    centre = games.saddles[parameter].x
    demands = _all_demands(games, parameter)
    if all(_meets(games, centre, demand) for demand in demands):
        return centre
    found = _mix_meeting(games, demands)
    return centre if isinstance(found, Refutation) else found


class Choices(Generic[F]):
    """Whether C1 holds for all, some or no choices of x*, under each true parameter and for the whole family.

    by_true, overall: the witnesses. That of "all" is None, and rests on `guarantees`, by θ and column.
    """

    def __init__(self, games: Games[F], mixes: Sequence[tuple[F, ...]]) -> None:
        self.games = games
        self.mixes = mixes
        self.guarantees: dict[tuple[int, int], Guarantee[F]] = {}
        self._served = games.ranks_served(mixes)
        self._guaranteed = np.where(games.hides_higher, games.ranks[:, None], len(games.levels))
        self._worst: dict[tuple[int, int], tuple[F, ...]] = {}
        self._found: dict[tuple[int, int, tuple[int, ...]], tuple[F, ...]] = {}
        # From the top down, one guarantee serves every lower value too.
        by_true = {true: self._decide(true) for true in np.argsort(-games.ranks, kind="stable").tolist()}
        self.by_true = [by_true[true] for true in range(len(mixes))]
        self.overall = self._decide_all()

    def _decide(self, true: int) -> Refutation[F] | Dependence[F] | None:
        games = self.games
        short = games.shortfalls(true, self._served)
        violators = np.flatnonzero(short.any(axis=1)).tolist() if short.any() else []
        if not violators:
            return self._seek_bad_mix(true)
        hidden = games.hidden_from(true)
        good = {}
        for lower in violators:
            columns = tuple(np.flatnonzero(hidden[lower]).tolist())
            key = (lower, int(games.ranks[true]), columns)
            found = self._found.get(key) or _mix_meeting(games, [Hiding(lower, true, column) for column in columns])
            if isinstance(found, Refutation):
                return found
            self._found[key] = found
            good[lower] = found
        first = violators[0]
        return Dependence(good, Hiding(first, true, int(np.argmax(short[first]))), self.mixes[first])

    def _seek_bad_mix(self, true: int) -> Dependence[F] | None:
        unproven = self.games.shortfalls(true, self._guaranteed)
        for lower, column in np.argwhere(unproven).tolist() if unproven.any() else ():
            demand = Hiding(lower, true, column)
            bad = self._worst.get((lower, column))
            found = bad if bad and not _meets(self.games, bad, demand) else _mix_missing(self.games, demand)
            if not isinstance(found, Guarantee):
                self._worst[lower, column] = found
                return Dependence({}, demand, found)
            self.guarantees[lower, column] = found
            self._guaranteed[lower, column] = self.games.ranks[true]
        return None

    def _decide_all(self) -> Refutation[F] | Dependence[F] | None:
        witnesses = [witness for witness in self.by_true if witness]
        dependent = [witness for witness in witnesses if isinstance(witness, Dependence)]
        if len(dependent) < len(witnesses) or not witnesses:
            return next((witness for witness in witnesses if isinstance(witness, Refutation)), None)
        good = {}
        for lower in sorted({lower for witness in dependent for lower in witness.good}):
            found = _mix_meeting(self.games, _all_demands(self.games, lower))
            if isinstance(found, Refutation):
                return found
            good[lower] = found
        return Dependence(good, dependent[0].broken, dependent[0].bad)


def _all_demands(games: Games[F], lower: int) -> list[Hiding]:
    return [Hiding(lower, higher, column) for column, higher in games.demands[lower].items()]


def _meets(games: Games[F], x: Sequence[F], demand: Hiding) -> bool:
    return not games.earnings(demand.lower, x, demand.column) < games.values[demand.higher]


def _mix_meeting(games: Games[F], demands: Sequence[Hiding]) -> tuple[F, ...] | Refutation[F]:
    """A point of the relative interior that meets all these demands on one θ, or the proof that there is none."""
    lower = demands[0].lower
    own = games.saddles[lower]
    for demand in demands:
        column = demand.column
        if column in own.columns:
            # Every optimal x earns just v(θ) in a relevant column, and y* is the proof.
            rest = (*own.y[:column], own.y[column] * 0, *own.y[column + 1 :])
            return Refutation((demand,), (own.y[column],), rest)
    x, saddle = _constrained(games, lower, [(demand, 1) for demand in demands])
    width = len(own.y)
    tight = {column for column in saddle.columns if column < width}
    if not saddle.value < 0 and len(saddle.rows) == len(own.rows) and tight <= set(own.columns):
        return x
    return Refutation(tuple(demands), saddle.y[width:], saddle.y[:width])


def _mix_missing(games: Games[F], demand: Hiding) -> tuple[F, ...] | Guarantee[F]:
    """A point of the relative interior that misses the demand, or the proof that every optimal x meets it."""
    x, saddle = _constrained(games, demand.lower, [(demand, -1)])
    *multipliers, weight = saddle.y
    if not weight > 0:
        return x
    return Guarantee(games.values[demand.higher], tuple(multiplier / weight for multiplier in multipliers))


def _constrained(
    games: Games[F], parameter: int, extra: Iterable[tuple[Hiding, int]]
) -> tuple[tuple[F, ...], Saddle[F]]:
    """Solve the game whose columns say A_θ(x, j) ≥ v(θ), and that each demand is met (1) or not exceeded (-1)."""
    own = games.saddles[parameter]
    limits = [(column, own.value, 1) for column in range(len(own.y))]
    limits += [(demand.column, games.values[demand.higher], sign) for demand, sign in extra]
    ids = games.law_ids[parameter].tolist()
    saddle = games.solve(
        [[(games.means[ids[row][column]] - level) * sign for column, level, sign in limits] for row in own.rows]
    )
    weights = dict(zip(own.rows, saddle.x, strict=True))
    return tuple(weights.get(row, zero) for row, zero in enumerate(own.x)), saddle
