"""The constants with which the probing strategy plays one family. Each value's are worked out when first needed."""

import math
from fractions import Fraction
from functools import cached_property, lru_cache
from threading import RLock
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.any_learner import Bracket, Cover, Effort, best_coefficient, cover_with
from certeq.checks.floors.divergences import FAINT, cell_bounds
from certeq.model.numeric import Floats, Indices
from certeq.model.precision import working_precision
from certeq.model.rationals import round_down, round_up, to_fmpq

ROUNDING = fmpq(1001, 1000)
"""ρ: the most by which rounding the weights and the information raises the price that is paid."""
PRIOR_SPREAD = 8
"""No rival's prior weight is more than this many times another's."""

_MOST_PATIENCE = 256
_DIVISORS = (1, 2, 4, 16, 256)
"""The first s is about slack/2. These give the others that are tried."""


class LeaderPrice(NamedTuple):
    """What a leader pays for a unit of evidence: at level m, the larger of `price` and `early`/(1 + m)².

    proven: whether C3 or the cover shows that `price` is enough. If not, it is the sum of the rivals' own prices.
    """

    price: fmpq
    early: fmpq
    cover: Cover | None
    proven: bool

    def at(self, level: int) -> fmpq:
        return max(self.price, self.early / (1 + level) ** 2)


class RankTuning(NamedTuple):
    """What the leaders of one value share. rivals: the parameters of higher value. priors: their log-weights."""

    s: fmpq
    rivals: Indices
    priors: Floats
    prices: dict[int, LeaderPrice]


class Tuning:
    """The constants for one family and one slack. Several threads may ask for them."""

    def __init__(self, solved: SolvedFamily, slack: Fraction) -> None:
        self.solved = solved
        self.slack = to_fmpq(slack)
        self._ranks: dict[int, RankTuning] = {}
        self._lock = RLock()
        # In units of their range, and above their least, payoffs of any size fit floats.
        least = min(solved.family.means)
        self.unit = (max(solved.family.means) - least) or fmpq(1)
        means = np.array([float((mean - least) / self.unit) for mean in solved.family.means])
        # One layout for all families, or the engine would be compiled once for each.
        self.payoffs: Floats = np.ascontiguousarray(means[solved.law_ids])
        self.values = np.array([float((value - least) / self.unit) for value in solved.values])
        self.x_star = np.array([[float(weight) for weight in x] for x in solved.x_star])

    @cached_property
    def patience(self) -> int:
        """a: the range of the payoffs, over the most that one stage at x* of too low a value can lose."""
        ranks = self.solved.ranks
        risk = 1e-9
        for played in sorted(set(self.solved.first_with_mix.tolist())):
            higher = ranks > ranks[self.solved.first_with_mix == played].min()
            earned = (self.x_star[played] @ self.payoffs[higher]).min(axis=1)
            risk = (self.values[higher] - earned).max(initial=risk)
        return min(math.ceil(1 / risk - 1e-6), _MOST_PATIENCE)

    def of(self, leader: int) -> RankTuning:
        rank = int(self.solved.ranks[leader])
        with self._lock, working_precision(64):
            if rank not in self._ranks:
                self._ranks[rank] = self._tune(rank)
        return self._ranks[rank]

    def information(self, leader: int) -> Floats:
        """h_s/s from the leader to each rival, by row, column and rival: at least that, and at most 1 + 1e-6 times."""
        tuning = self.of(leader)
        with self._lock, working_precision(64):
            return cell_bounds(self.solved, leader, tuning.rivals, tuning.s).upper

    def _tune(self, rank: int) -> RankTuning:
        solved = self.solved
        rivals = np.flatnonzero(solved.ranks > rank)
        leaders = np.flatnonzero(solved.ranks == rank).tolist()
        first = fmpq(1, max(2, int((2 / self.slack).ceil())))
        if not rivals.size:
            return RankTuning(
                first, rivals, np.zeros(0), dict.fromkeys(leaders, LeaderPrice(fmpq(0), fmpq(0), None, True))
            )
        brackets = {leader: best_coefficient(solved, leader) for leader in leaders}
        found = {leader: self._cover(leader, brackets[leader], first) for leader in leaders}
        # A cover survives lowering s.
        s = min(own for own, _, _ in found.values())
        prices = {}
        for leader, (_, price, cover) in found.items():
            singly = self._prices_singly(leader, rivals, s)
            early = self._short(singly.max())
            if price is None:
                prices[leader] = LeaderPrice(self._short(singly.sum()) * (1 + self.slack), early, None, False)
            else:
                prices[leader] = LeaderPrice(price, early, cover, True)
        return RankTuning(s, rivals, self._priors(list(brackets.values()))[rivals], prices)

    def _cover(self, leader: int, bracket: Bracket, first: fmpq) -> tuple[fmpq, fmpq | None, Cover | None]:
        """An s, a price and its cover. The price is (1 + slack)·b/ρ if an s of the list allows that."""
        if self.solved.c3_failures[leader] is None:
            return first, fmpq(0), None
        effort = Effort.within(self.solved)
        if bracket.upper:
            goal = to_fmpq(round_down(to_fmpq(bracket.upper) * (1 + self.slack) / ROUNDING, 6))
            for divisor in _DIVISORS:
                upper, cover = cover_with(self.solved, leader, first / divisor, goal, effort)
                if upper is not None and upper <= goal:
                    return first / divisor, goal, cover
        upper, cover = cover_with(self.solved, leader, first, None, effort)
        return first, upper and to_fmpq(round_up(upper * (1 + self.slack / 2), 6)), cover

    def _prices_singly(self, leader: int, rivals: Indices, s: fmpq) -> Floats:
        """By rival, the most that its own x* loses for a unit of h_s/s about it, in units of the payoffs' range."""
        mixes = self.x_star[rivals]
        losses = self.values[leader] - mixes @ self.payoffs[leader]
        learnt = np.einsum("ri,ijr->rj", mixes, cell_bounds(self.solved, leader, rivals, s).upper)
        prices: Floats = np.where(learnt > 0, (losses + 1e-12) / np.maximum(learnt, FAINT), 0).max(axis=1)
        return np.maximum(prices, 1e-2)

    def _short(self, price: float) -> fmpq:
        return to_fmpq(round_up(to_fmpq(float(price)) * self.unit, 3))

    def _priors(self, brackets: list[Bracket]) -> Floats:
        """By parameter, the log of its weight in the floors, within the spread. It keeps the probes in balance."""
        weights = np.zeros(len(self.values))
        for bracket in brackets:
            for rival in bracket.floor.rivals if bracket.floor else ():
                weights[rival.parameter] += float(to_fmpq(rival.weight) / self.unit)
        shares = weights / (weights.max() or 1)
        priors: Floats = np.log(np.maximum(shares, 1.001 / PRIOR_SPREAD))
        return priors


@lru_cache(maxsize=2)
def tuning_of(solved: SolvedFamily, slack: Fraction) -> Tuning:
    """Shared by the learners, engines and bounds of one family."""
    return Tuning(solved, slack)
