"""A good y for the floor, where Y* is too large for the global search. It is only a local optimum."""

from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.floors.rivals import Offer, Rivals, floats
from certeq.model.family import Mix
from certeq.model.numeric import Floats
from certeq.model.rationals import to_fmpq
from certeq.symbolic.games import solve_game

_PENALTY = 10**18
_FACES = 8
"""How many faces of Y* are tried beyond the effort, while no floor is known."""


def local_optimum(rivals: Rivals, effort: int, known: Offer | None) -> Offer | None:
    """The best offer found by solving about `effort` games, from a known one and others, if any hides a rival."""
    search = _Search(rivals, effort)
    offers = sorted(filter(None, [known, *search.starts()]), key=lambda offer: offer.worth, reverse=True)
    return max([*offers[:1], *map(search.polished, offers[:4])], key=lambda offer: offer.worth, default=None)


class _Search:
    def __init__(self, rivals: Rivals, effort: int) -> None:
        self.rivals = rivals
        self.effort = effort

    def starts(self) -> list[Offer]:
        """The optimal pure columns and the centres of faces of Y*, where they hide a rival, the largest faces first."""
        saddle = self.rivals.saddle
        table = self.rivals.gaps.tolist()
        allowed = np.array([[gap >= 0 for gap in row] for row in table])
        pure = [tuple(fmpq(int(j == k)) for k in range(len(saddle.y))) for j in saddle.columns if allowed[:, j].all()]
        offers = self._offered([saddle.y, *pure])
        queue: list[tuple[int, tuple[int, ...]]] = []
        met = {saddle.columns}
        y: Mix | None = saddle.y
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

    def polished(self, offer: Offer) -> Offer:
        """Move y for as long as that raises the floor."""
        offer = self._reweighted(offer)
        while self.effort > 0:
            moved = (self._reweighted(found) for y in self._moves(offer) for found in self._offered([y]))
            better = next((found for found in moved if found.worth > offer.worth * 1.00001), None)
            if better is None:
                break
            offer = better
        return offer

    def _moves(self, offer: Offer) -> Iterator[Mix]:
        """The best y for the present weights; then, since they may have to change too, steps that favour one rival."""
        y = self._shifted(offer.y, offer.weights)
        if y:
            yield y
        used = np.flatnonzero(offer.weights)
        for rival in used if len(used) > 1 else ():
            end = self._shifted(offer.y, offer.weights * (np.arange(len(offer.weights)) == rival))
            if end:
                for step in (fmpq(1), fmpq(1, 4), fmpq(1, 16)):
                    yield tuple(here + step * (there - here) for here, there in zip(offer.y, end, strict=True))

    def _narrower(self, y: Mix) -> set[tuple[int, ...]]:
        faces = {mask.tobytes(): mask for mask in self.rivals.hiding(y, self.rivals.gaps_at(y)).T}
        return {tuple(np.flatnonzero(mask).tolist()) for mask in faces.values()}

    def _offered(self, mixes: list[Mix]) -> list[Offer]:
        return [offer for offer in map(self.rivals.hardest, mixes) if offer]

    def _reweighted(self, offer: Offer) -> Offer:
        self.effort -= 2
        return self.rivals.reweighted(offer)[0]

    def _shifted(self, y: Mix, weights: Floats) -> Mix | None:
        """The y that leaves most room to lengthen these weights: one step of Dinkelbach's method."""
        rivals = self.rivals
        face = tuple(np.flatnonzero(rivals.hidden[:, weights > 0].all(axis=1)).tolist())
        spent = rivals.upper[:, face] @ weights
        scales = spent @ floats([y[j] for j in face])
        gaps = np.array(rivals.gaps.tolist(), dtype=object)[:, face] / rivals.unit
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
        y = tuple(weights.get(column, fmpq(0)) for column in range(self.rivals.gaps.ncols()))
        return y if min(self.rivals.gaps_at(y)) >= 0 else None
