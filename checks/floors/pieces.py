"""One piece of a cover of Y*: the upper limit on b(y) that a mixed row proves there (docs/theory/floors.md, D4)."""

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.floors.divergences import FAINT
from certeq.checks.floors.polytopes import Polytope
from certeq.checks.floors.programs import sign_game
from certeq.checks.floors.rivals import Rivals, floats
from certeq.model.family import Mix
from certeq.model.numeric import ULP, Floats, Mask
from certeq.model.rationals import round_up, to_fmpq


class Piece:
    """A polytope of mixed columns, with the best mixed row found for it. Limits are in units of the rewards' range.

    usable: by vertex and rival, whether the vertex can be part of an optimal y that gives the rival weight.
    x, limit: x·Δ(y) < limit·x·Î_θ(y) at each usable pair, in floats.
    halves: the normal of the plane that has cut the piece, and the parts on its positive and its negative side.
    """

    def __init__(self, rivals: Rivals, polytope: Polytope) -> None:
        self.rivals = rivals
        self.polytope = polytope
        self.points = np.array([floats(y) for y in polytope.vertices]).reshape(-1, len(rivals.hidden))
        entries = [weight for y in polytope.vertices for weight in y]
        self._gaps = fmpq_mat(*self.points.shape, entries) * rivals.gaps.transpose() / rivals.unit
        exact = np.array(self._gaps.entries(), dtype=object).reshape(len(self.points), len(rivals.upper))
        self.is_optimal = not (exact < 0).any()
        self.usable = self._usable(exact > 0, exact < 0)
        self._vertex, self._rival = np.nonzero(self.usable)
        self._costs = exact.astype(float)[self._vertex].T
        self._learnt = (self.points @ rivals.lower)[:, self._vertex, self._rival]
        self.x = np.zeros(len(rivals.upper))
        self.limit = np.inf if self._vertex.size else 0.0
        self.halves: tuple[Mix, Piece, Piece] | None = None

    def _usable(self, positive: Mask, negative: Mask) -> Mask:
        """A row with no gap at any usable vertex has none at y. So y keeps off the vertices where it reveals θ."""
        played = self.points > 0
        usable: Mask = ~(played @ ~self.rivals.hidden)
        spoiling = (played @ (self.rivals.upper > 0)) | negative.T[..., None]
        while True:
            tight = ~(positive.T @ usable)
            spoilt = usable & (spoiling & tight[:, None]).any(axis=0)
            if not spoilt.any():
                return usable
            usable &= ~spoilt

    def consider(self, x: Floats) -> None:
        """Keep this mixed row if it proves a lower limit than the one kept."""
        costs = x @ self._costs
        learnt = x @ self._learnt
        if (costs[learnt <= 0] >= 0).any():
            return
        limit = float((costs[learnt > 0] / learnt[learnt > 0]).max(initial=0))
        if limit < self.limit:
            self.x = x
            self.limit = limit

    def aim(self, target: float) -> Floats:
        """Seek a row that proves the target. If there is none, the result's weights by vertex and rival show why."""
        x, pairs = sign_game(target * self._learnt - self._costs)
        self.consider(x)
        weights = np.zeros(self.usable.shape)
        weights[self._vertex, self._rival] = pairs
        return weights

    def mixed(self, weights: Floats) -> Mix:
        """An exact point of the polytope, with about these weights on its vertices."""
        whole = np.rint(weights / weights.max() * 10**7).astype(int).tolist()
        used = [(weight, y) for weight, y in zip(whole, self.polytope.vertices, strict=True) if weight]
        columns = range(self.points.shape[1])
        return tuple(sum((weight * y[j] for weight, y in used), fmpq(0)) / sum(whole) for j in columns)

    def proven(self) -> tuple[list[fmpq], fmpq] | None:
        """The row in short decimals, and a number above every x·Δ(y)/x·Î_θ(y). None if it proves no limit."""
        if not self._vertex.size:
            return [], fmpq(0)
        if self.limit == np.inf:
            return None
        x = [to_fmpq(round_up(to_fmpq(weight * (weight > FAINT)), 9)) for weight in (self.x / self.x.max()).tolist()]
        costs: list[fmpq] = (self._gaps * fmpq_mat(len(x), 1, x)).entries()
        # The sums have no negative term, so their error is relative. A point's float may have been raised.
        rounding = 1 - (len(x) + self.points.shape[1] + 8) * ULP
        learnt = (self.points * (self.points > FAINT)) @ (floats(x) @ self.rivals.lower.transpose(1, 0, 2)) * rounding
        least = np.where(self.usable, learnt, np.inf).min(axis=1)
        limit = fmpq(0)
        for cost, amount in zip(costs, least.tolist(), strict=True):
            if cost >= 0 and not amount:
                return None
            if 0 < amount < np.inf:
                limit = max(limit, cost / to_fmpq(amount))
        return x, max(limit * self.rivals.unit * (1 + fmpq(1, 10**10)), self.rivals.unit * to_fmpq(FAINT))
