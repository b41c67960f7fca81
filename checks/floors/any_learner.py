"""The best coefficient of log n that any learner can have, b(θ0), from both sides (docs/theory/floors.md, B6 and D4).

The search is branch and bound over Y*. A game on each piece gives either a mixed row that proves the target there, or
the mixed columns that stand in its way. Those are tried for the floor, and the piece is cut between them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.local_search import local_optimum
from certeq.checks.floors.pieces import Piece
from certeq.checks.floors.polytopes import Polytope
from certeq.checks.floors.rivals import Floor, Offer, Rivals
from certeq.model.family import Mix
from certeq.model.numeric import Floats, Mask
from certeq.model.rationals import round_up, to_fmpq, to_fraction, to_fractions
from certeq.model.results import OPTIONAL

_GAP = 1e-3
"""The search stops once the two ends are this close, relatively."""
_EXPONENTS = tuple(fmpq(1, whole) for whole in (2, 3, 4, 6, 10, 20, 50, 100, 1000, 10**4, 10**6, 10**9))


@dataclass(frozen=True)
class Node:
    """A piece of a cover. It is `cut` by a plane, or has a mixed row `x`, or neither if it hides no rival."""

    cut: tuple[Fraction, ...] | None = field(default=None, metadata=OPTIONAL)
    x: tuple[Fraction, ...] | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Cover:
    """Pieces that cover Y*, each with a mixed row that proves an upper limit on b(y) there.

    rows: those whose inequalities Δ_i(y) ≥ 0 shape the first piece.
    nodes: the tree of pieces. A cut is followed by the nodes on its positive side, and then by those on its negative.
    """

    rows: tuple[int, ...]
    nodes: tuple[Node, ...]


class Bracket(NamedTuple):
    """The two ends of b(θ0). There is no floor if none above 0 was found, and no upper end if no cover was."""

    floor: Floor | None
    upper: Fraction | None
    cover: Cover | None


class Effort(NamedTuple):
    """What a search may spend. The limits count steps, so that the answer does not depend on the machine.

    programs: linear programs in the global search. vertices: of one polytope.
    entries: of one piece's game. games: exact games in the local search.
    """

    programs: int
    vertices: int
    entries: int
    games: int

    @classmethod
    def within(cls, solved: SolvedFamily) -> "Effort":
        """One true parameter's share, when the whole family is checked."""
        count, height, width = solved.family.shape
        games = max(1, count // 200, min(80, 15_000 // count**2) * 100 // max(100, height * width))
        return cls(max(6, 4000 // count), min(150, max(6, 3000 // count)), 1_000_000 // count, games)


THOROUGH = Effort(programs=2000, vertices=150, entries=500_000, games=80)


def best_coefficient(solved: SolvedFamily, true: int, effort: Effort | None = None) -> Bracket:
    """b(θ0) from both sides. They meet where Y* is one point, at any size, and elsewhere as far as the effort goes."""
    if solved.c3_failures[true] is None:
        return Bracket(None, Fraction(0), None)
    search = _Search(Rivals(solved, true), effort or Effort.within(solved))
    search.narrow()
    floor = search.rivals.certified(search.best) if search.best else None
    return Bracket(floor, *search.covered())


def cover_below(solved: SolvedFamily, true: int, price: fmpq) -> tuple[fmpq, Cover] | None:
    """An s, and a cover which shows that val(A + (M/s)·q·h_s) > v(θ0) for every q, where M > 0 is the price.

    The s is the largest of a list that serves, and every smaller one does too. There is one for each M > b(θ0), so
    None means that M is too low, or that Y* is too large for the search.
    """
    for s in _EXPONENTS:
        upper, cover = cover_with(solved, true, s, price, THOROUGH)
        if cover and upper is not None and upper <= price:
            return s, cover
    return None


def cover_with(
    solved: SolvedFamily, true: int, s: fmpq, goal: fmpq | None, effort: Effort
) -> tuple[fmpq | None, Cover | None]:
    """A cover with h_s/s in place of Î, and the limit that it proves: the least found, or one on a side of the goal."""
    rivals = Rivals(solved, true, s)
    search = _Search(rivals, effort)
    search.narrow(float(goal / rivals.unit) * (1 - 1e-6) if goal else None)
    upper, cover = search.covered()
    return None if upper is None else to_fmpq(upper), cover


class _Search:
    """best: the highest floor so far. leaves: the pieces that are not cut."""

    def __init__(self, rivals: Rivals, effort: Effort) -> None:
        self.rivals = rivals
        self.effort = effort
        self.programs = effort.programs
        self.best: Offer | None = None
        self.rows, polytope = self._optimal_set()
        entries = len(polytope.vertices) * rivals.upper[:, 0].size
        affordable = entries <= effort.entries or len(polytope.vertices) <= 1
        self.root = Piece(rivals, polytope) if affordable else None
        self.leaves = [self.root] if self.root else []

    def _optimal_set(self) -> tuple[list[int], Polytope]:
        """The part of Y* on columns that hide a rival; or a larger set, if that has too many vertices."""
        rivals = self.rivals
        if rivals.y_is_unique:
            return [], Polytope.of_point(rivals.saddle.y)
        width = len(rivals.hidden)
        polytope = Polytope.of_columns(np.flatnonzero(rivals.hidden.any(axis=1)).tolist(), width)
        gaps = rivals.gaps.tolist()
        rows = []
        for row in sorted(range(len(gaps)), key=lambda row: row not in rivals.saddle.rows):
            if len(polytope.vertices) > self.effort.vertices:
                break
            smaller = polytope.cut(gaps[row])
            if smaller.vertices != polytope.vertices:
                rows.append(row)
                polytope = smaller
        return rows, polytope

    @property
    def worth(self) -> float:
        return self.best.worth if self.best else 0.0

    def narrow(self, goal: float | None = None) -> None:
        """Bring the two ends together; or, given a goal, only until they are on one side of it."""
        if self.root:
            self.root.consider(np.ones(len(self.root.x)))
            if self.root.limit == 0 or (self.root.is_optimal and self._branch(self.root, goal)):
                return
        self.best = local_optimum(self.rivals, self.effort.games, self.best)
        for piece in sorted(self.leaves, key=lambda piece: -piece.limit)[: self.effort.programs // 6]:
            self._lower(piece)

    def _branch(self, root: Piece, goal: float | None) -> bool:
        """The global search, and whether it finished."""
        self._start(root)
        while self.worth < (goal or np.inf):
            piece = max(self.leaves, key=lambda piece: piece.limit)
            target = goal or self.worth * (1 + _GAP)
            if piece.limit <= target:
                break
            if self.programs <= 0 or not self._work_on(piece, target):
                return False
        return True

    def _start(self, root: Piece) -> None:
        """Try the centres of the faces on which rivals stay hidden, and the vertices."""
        faces = {mask.tobytes(): mask for mask in root.usable.T if mask.any()}
        corners = [root.polytope.vertices[k] for k in np.flatnonzero(root.usable.any(axis=1))]
        mixes = dict.fromkeys([*(root.mixed(mask * 1.0) for mask in faces.values()), *corners])
        offers = sorted(filter(None, map(self.rivals.hardest, mixes)), key=lambda offer: -offer.worth)
        for offer in offers[: max(1, self.programs // 6)]:
            self._try(root, offer)

    def _try(self, piece: Piece, offer: Offer | None) -> None:
        if offer:
            self.programs -= 1
            offer, plays = self.rivals.reweighted(offer)
            piece.consider(plays)
            if offer.worth > self.worth:
                self.best = offer

    def _work_on(self, piece: Piece, target: float) -> bool:
        """Prove the target on the piece, or raise the floor, or cut the piece. False if none of those can be done."""
        self.programs -= 1
        weights = piece.aim(target)
        if piece.limit <= target:
            return True
        before = self.worth
        active = np.flatnonzero(weights.sum(axis=0) > 1e-7)
        for y in dict.fromkeys(self._candidates(piece, weights[:, active], piece.usable[:, active])):
            self._try(piece, self.rivals.hardest(y))
        if self.worth > before * (1 + _GAP / 2):
            return True
        normal = _between(piece.points, weights[:, active])
        if normal is None or len(piece.points) > self.effort.vertices:
            return False
        opposite = [-entry for entry in normal]
        positive, negative = (Piece(self.rivals, piece.polytope.cut(side)) for side in (normal, opposite))
        piece.halves = normal, positive, negative
        self.leaves.remove(piece)
        for half in (positive, negative):
            half.consider(piece.x)
            self.leaves.append(half)
        return True

    def _candidates(self, piece: Piece, weights: Floats, usable: Mask) -> Iterator[Mix]:
        """The rivals' mean y; the same on the face that hides them all; and the y of the two heaviest."""
        total = weights.sum(axis=1)
        yield piece.mixed(total)
        shared = usable.all(axis=1)
        if shared.any():
            yield piece.mixed((total + 1e-9) * shared)
        for rival in np.argsort(-weights.sum(axis=0), kind="stable")[:2]:
            yield piece.mixed(weights[:, rival])

    def _lower(self, piece: Piece) -> None:
        """A few steps of bisection towards the least limit that one row proves on the piece."""
        if piece.limit == np.inf:
            piece.aim(1e6 * max(self.worth, 1.0))
        failed = self.worth or piece.limit * 1e-4
        for _ in range(min(12, self.effort.programs // 2)):
            if not failed * (1 + _GAP) < piece.limit < np.inf:
                return
            target = float(np.sqrt(failed) * np.sqrt(piece.limit))
            piece.aim(target)
            if piece.limit > target:
                failed = target

    def covered(self) -> tuple[Fraction | None, Cover | None]:
        """The upper end that the pieces prove, and their tree."""
        if self.root is None:
            return None, None
        nodes = []
        upper = fmpq(0)
        waiting = [self.root]
        while waiting:
            piece = waiting.pop()
            if piece.halves:
                normal, positive, negative = piece.halves
                nodes.append(Node(cut=to_fractions(normal)))
                waiting += [negative, positive]
                continue
            proof = piece.proven()
            if proof is None:
                return None, None
            x, limit = proof
            nodes.append(Node(x=tuple(round_up(weight, 9) for weight in x) or None))
            upper = max(upper, limit)
        return round_up(upper, 9) if upper else to_fraction(upper), Cover(tuple(self.rows), tuple(nodes))


def _between(points: Floats, weights: Floats) -> Mix | None:
    """A plane halfway between the two rivals' y that differ most, by weight. None if all are the same."""
    masses = weights.sum(axis=0)
    mixes = (weights / masses).T @ points
    distances = np.linalg.norm(mixes[:, None] - mixes, axis=2)
    first, second = np.unravel_index(np.argmax(distances * np.sqrt(np.outer(masses, masses))), distances.shape)
    if distances[first, second] < 1e-7:
        return None
    direction = (mixes[first] - mixes[second]) / distances[first, second]
    # The weights of a y add up to 1, so the plane's offset can be taken off every entry.
    normal = direction - direction @ (mixes[first] + mixes[second]) / 2
    steps = 10 ** int(2 - np.floor(np.log10(distances[first, second])))
    return tuple(fmpq(round(entry * steps), steps) for entry in normal.tolist())
