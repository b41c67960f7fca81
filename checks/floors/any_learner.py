"""A floor on the loss of every learner, per log n (docs/theory/traps.md, B6).

Floats choose player 2's y and the direction of the dual vector. Its length is then fixed from exact gaps and from
divergences rounded up, so a poor search can only make the floor lower. Each linear program is a small matrix game.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.family import Mix
from certeq.model.numeric import ULP, Floats
from certeq.model.rationals import round_down, to_fmpq, to_fractions
from certeq.symbolic.games import solve_game

_FAINT = 1e-90
"""Positive floats are raised to this, the safe way, so that no product of three underflows."""
_PENALTY = 10**18
_FACES = 8
"""How many faces of Y* are tried beyond the effort, while no floor is known."""


class Rival(NamedTuple):
    """A parameter of higher value, and its entry in the dual vector."""

    parameter: int
    weight: Fraction


@dataclass(frozen=True)
class Floor:
    """Against y, any learner that is good under all parameters loses at least about log_coefficient·log n.

    rivals: in each row, their weighted divergences under y add up to no more than the row's gap v − A(i, y).
    The coefficient is the sum of the weights.
    """

    log_coefficient: Fraction
    y: tuple[Fraction, ...]
    rivals: tuple[Rival, ...]


class _Offer(NamedTuple):
    """An optimal y with its gaps, and weights on the rivals whose sum is, in floats, its floor."""

    y: Mix
    gaps: list[fmpq]
    weights: Floats


def find_floor(solved: SolvedFamily, true: int) -> Floor | None:
    """The highest floor found, if it is positive. That needs C3 to fail at the true parameter itself."""
    if solved.c3_failures[true] is None:
        return None
    search = _Search(solved, true)
    offers = sorted(search.starts(), key=_worth, reverse=True) if search.rivals.size else []
    if not offers:
        return None
    polished = [search.polished(offer) for offer in offers[:4]]
    return search.certified(max(polished, key=_worth))


def _worth(offer: _Offer) -> float:
    return float(offer.weights.sum())


class _Search:
    """upper: Î rounded up, by row, column and rival. effort: how many more games may be solved."""

    def __init__(self, solved: SolvedFamily, true: int) -> None:
        information = information_of(solved)
        count, height, width = solved.family.shape
        higher, _ = information.above(true)
        ratios, divergence = information.ratios(true, higher), information.truncated(None)
        finite = ~np.isinf(ratios).any(axis=(0, 2))
        hidden = solved.hiding(true)[information.order[:higher]].T & finite
        hidden &= (_floats(solved.y_star[true]) > 0)[:, None]
        kept = hidden.any(axis=0)
        self.rivals, self.hidden = information.order[:higher][kept], hidden[:, kept]

        own, theirs = solved.law_ids[true], solved.law_ids[self.rivals].transpose(1, 2, 0)
        differing, error = theirs != own[..., None], information.error(divergence)
        self.upper = (information.cells(divergence, true, ratios[..., kept]) + error) * differing
        for i, j, k in np.argwhere(differing & self.hidden & (self.upper < error * 1e7)).tolist():
            close = information.between(divergence, int(own[i, j]), int(theirs[i, j, k]))
            self.upper[i, j, k] = max(float(close.upper), _FAINT)

        self.saddle, self.unit = solved.saddles[true], information.scale
        self.gaps = fmpq_mat(height, width, [self.saddle.value] * (height * width)) - solved.family.payoffs(true)
        self.effort = max(1, count // 200, min(80, 15_000 // count**2) * 100 // max(100, height * width))

    def starts(self) -> list[_Offer]:
        """The optimal pure columns and the centres of faces of Y*, where they hide a rival, the largest faces first."""
        width, columns = self.gaps.ncols(), self.saddle.columns
        table = self.gaps.tolist()
        tight = fmpq_mat([[table[i][j] for j in columns] for i in self.saddle.rows])
        if tight.rank() == len(columns) - 1:
            return self._offered([self.saddle.y])
        allowed = np.array([[gap >= 0 for gap in row] for row in table])
        pure = [tuple(fmpq(int(j == k)) for k in range(width)) for j in columns if allowed[:, j].all()]
        offers = self._offered([self.saddle.y, *pure])
        queue: list[tuple[int, tuple[int, ...]]] = []
        met = {columns}
        y: Mix | None = self.saddle.y
        for tried in range(self.effort + _FACES):
            for face in self._narrower(y) - met if y else ():
                met.add(face)
                if len(face) > 1 and allowed[:, face].any(axis=1).all():
                    heappush(queue, (-len(face), face))
            if not queue or (offers and tried >= self.effort // 2):
                break
            face = heappop(queue)[1]
            y = self._optimal(face, [[-row[j] for j in face] for row in table])
            offers += self._offered([y] if y else [])
        return offers

    def polished(self, offer: _Offer) -> _Offer:
        """Move y for as long as that raises the floor."""
        offer = self._reweighted(offer)
        while self.effort > 0:
            moved = (self._reweighted(found) for y in self._moves(offer) for found in self._offered([y]))
            if not (better := next((found for found in moved if _worth(found) > _worth(offer) * 1.00001), None)):
                break
            offer = better
        return offer

    def _moves(self, offer: _Offer) -> Iterator[Mix]:
        """The best y for the present weights; then, since they may have to change too, steps that favour one rival."""
        if y := self._shifted(offer.y, offer.weights):
            yield y
        used = np.flatnonzero(offer.weights)
        for rival in used if len(used) > 1 else ():
            if end := self._shifted(offer.y, offer.weights * (np.arange(len(self.rivals)) == rival)):
                for step in (fmpq(1), fmpq(1, 4), fmpq(1, 16)):
                    yield tuple(here + step * (there - here) for here, there in zip(offer.y, end, strict=True))

    def certified(self, offer: _Offer) -> Floor:
        used = np.flatnonzero(offer.weights > offer.weights.max() * 1e-15)
        direction = offer.weights[used] / offer.weights.max()
        rounding = 1 + (len(used) + len(offer.y) + 8) * ULP
        spent = _floats(offer.y) @ (self.upper[:, :, used] @ direction).T * rounding
        length = min(gap / to_fmpq(amount) for gap, amount in zip(offer.gaps, spent.tolist(), strict=True) if amount)
        weights = [round_down(length * to_fmpq(share)) for share in direction.tolist()]
        rivals = sorted(map(Rival, self.rivals[used].tolist(), weights))
        return Floor(round_down(to_fmpq(sum(weights))), to_fractions(offer.y), tuple(rivals))

    def _gaps(self, y: Mix) -> list[fmpq]:
        gaps: list[fmpq] = (self.gaps * fmpq_mat(len(y), 1, y)).entries()
        return gaps

    def _hiding(self, y: Mix, gaps: list[fmpq]) -> NDArray[np.bool_]:
        """By column and rival, whether y uses the column and no row without a gap tells the two apart there."""
        free = np.array([not gap for gap in gaps])
        hiding: NDArray[np.bool_] = self.hidden & ~self.upper[free].any(axis=0) & (_floats(y) > 0)[:, None]
        return hiding

    def _narrower(self, y: Mix) -> set[tuple[int, ...]]:
        faces = {mask.tobytes(): mask for mask in self._hiding(y, self._gaps(y)).T}
        return {tuple(np.flatnonzero(mask).tolist()) for mask in faces.values()}

    def _prices(self, y: Mix, gaps: list[fmpq]) -> tuple[NDArray[np.intp], Floats]:
        """The rivals that y hides, and by row and rival the information that one unit of loss buys."""
        live = np.flatnonzero(self._hiding(y, gaps).sum(axis=0) == sum(map(bool, y)))
        costs = _floats([gap / self.unit for gap in gaps], least=_FAINT**1.5)
        return live, (_floats(y) @ self.upper[:, :, live])[costs > 0] / costs[costs > 0, None]

    def _offered(self, mixes: list[Mix]) -> list[_Offer]:
        """Those that hide a rival, each with all weight on its hardest one."""
        offers = []
        for y in mixes:
            live, prices = self._prices(y, gaps := self._gaps(y))
            if live.size:
                best, weights = prices.max(axis=0), np.zeros(len(self.rivals))
                weights[live[best.argmin()]] = 1 / best.min()
                offers.append(_Offer(y, gaps, weights))
        return offers

    def _reweighted(self, offer: _Offer) -> _Offer:
        """The best weights for this y: the rivals' side of a game, to which the cheapest to hide are added in turn."""
        live, prices = self._prices(offer.y, offer.gaps)
        # A rival that is so much easier to rule out than the hardest could add next to nothing.
        hard = prices.max(axis=0) < 1e6 / _worth(offer)
        live, prices = live[hard], prices[:, hard] * _worth(offer)
        chosen, shares = offer.weights[live].argmax(keepdims=True), np.ones(1)
        rows = np.eye(len(prices))[prices[:, chosen[0]].argmax()]
        while self.effort > 0:
            learnt = rows @ prices
            cheaper = np.setdiff1d(np.flatnonzero(learnt < learnt[chosen].min() * (1 - 1e-9)), chosen)
            if not cheaper.size:
                break
            chosen = np.union1d(chosen, cheaper[learnt[cheaper].argsort(kind="stable")[: 2 * len(prices)]])
            self.effort -= 1
            saddle = solve_game(fmpq_mat(np.ceil(prices[:, chosen] * 2**40).astype(np.int64).tolist()))
            rows, shares = _floats(saddle.x), _floats(saddle.y)
        weights = np.zeros(len(self.rivals))
        weights[live[chosen]] = shares * _worth(offer) / (prices[:, chosen] @ shares).max()
        return offer._replace(weights=weights)

    def _shifted(self, y: Mix, weights: Floats) -> Mix | None:
        """The y that leaves most room to lengthen these weights: one step of Dinkelbach's method."""
        face = tuple(np.flatnonzero(self.hidden[:, weights > 0].all(axis=1)).tolist())
        spent = self.upper[:, face] @ weights
        scales = spent @ _floats([y[j] for j in face])
        gaps = np.array(self.gaps.tolist(), dtype=object)[:, face] / self.unit
        used = scales > 0
        excess = (spent[used] - gaps[used].astype(float)) / scales[used, None]
        loose = np.rint(np.clip(excess, -1e9, 1e9) * 2**22).astype(np.int64).astype(object)
        # The rows that y does not spend on include the relevant ones, and must be met exactly: a penalty sees to that.
        strict = np.vectorize(to_fmpq, otypes=[object])(np.ceil(spent[~used] * 2**22)) / 2**22 - gaps[~used]
        penalties = {str(row): row for row in [[0] * len(face), *strict.tolist()] if max(row) > 0 or not any(row)}
        self.effort -= 1 + len(loose) * len(penalties) // 25
        if len(face) == 1 or self.effort < 0:
            return None
        game = loose[:, None] + np.array(list(penalties.values()), dtype=object) * _PENALTY
        return self._optimal(face, game.reshape(-1, len(face)).tolist())

    def _optimal(self, face: tuple[int, ...], game: list[list[fmpq]]) -> Mix | None:
        """Player 2's solution of a game on these columns, if it is optimal in the true game too."""
        weights = dict(zip(face, solve_game(fmpq_mat(game)).y, strict=True))
        y = tuple(weights.get(column, fmpq(0)) for column in range(self.gaps.ncols()))
        return y if min(self._gaps(y)) >= 0 else None


def _floats(numbers: Sequence[fmpq], least: float = _FAINT) -> Floats:
    return np.array([max(float(number), least) if number else 0.0 for number in numbers])
