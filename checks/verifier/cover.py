"""An upper limit on b(θ0): pieces that cover Y*, each with a mixed row (docs/theory/floors.md, D4)."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from itertools import product as all_pairs
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import (
    ONE,
    ZERO,
    Real,
    accurately,
    dot,
    each,
    make_room,
    product,
    quotient,
    rank,
    shortfalls,
    spend,
)
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.fields import integer, numbers, optional, require, support
from certeq.checks.verifier.game import Cell, CheckedGame, members
from certeq.model.normal_form import listed, record
from certeq.model.numeric import Mask
from certeq.model.rationals import read_literal

MAX_VERTICES = 10_000
_BYTES_FOR_EACH_NUMBER = 128


class _Vertex(NamedTuple):
    """y: the positive weights, by column. cuts: the numbers of those whose planes it lies on."""

    y: dict[int, fmpq]
    cuts: frozenset[int]


def check_cover(game: CheckedGame, true: int, witness: object, limit: fmpq, s: fmpq | None = None) -> None:
    """Reject the cover unless it proves b(θ0) ≤ limit. Given 0 < s < 1, h_s/s takes the place of Î."""
    fields = record(witness, {"rows", "nodes"})
    require(limit >= 0, "the upper limit is negative.")
    rivals = _Rivals(game, true, s)
    gaps = [shortfalls(game.values[true], row) for row in game.payoffs[true].rows()]
    first = _first_piece(game, true, gaps, members(rivals.hidden.any(axis=0)).tolist())
    rows = [integer(row, 0, game.height - 1) for row in listed(fields["rows"])]
    for cuts, row in enumerate(rows):
        first = _cut(first, gaps[row], cuts)

    waiting = [(first, len(rows))]
    for node in listed(fields["nodes"]):
        require(waiting, "the cover has a node with no piece.")
        piece, cuts = waiting.pop()
        given = record(node, set(), {"cut", "x"})
        if given.get("cut") is None:
            rivals.check_piece(piece, numbers(optional(given, "x", ["0"] * game.height), game.height), limit)
            continue
        normal = [read_literal(entry) for entry in listed(given["cut"])]
        require(len(normal) == game.width and given.get("x") is None, "a cut has a number for each column, and no x.")
        waiting.append((_cut(piece, [-entry for entry in normal], cuts), cuts + 1))
        waiting.append((_cut(piece, normal, cuts), cuts + 1))
    require(not waiting, "the cover leaves a piece out.")


def _first_piece(game: CheckedGame, true: int, gaps: list[list[fmpq]], hiding: list[int]) -> list[_Vertex]:
    """y*, if the relevant rows leave no other y; or else all mixes of the columns that hide a rival."""
    columns = game.columns[true]
    if rank([[gaps[row][column] for column in columns] for row in game.rows[true]]) == len(columns) - 1:
        return [_Vertex({column: game.y[true][column] for column in columns}, frozenset())]
    return [_Vertex({column: ONE}, frozenset()) for column in hiding]


def _cut(piece: list[_Vertex], normal: Sequence[fmpq], earlier_cuts: int) -> list[_Vertex]:
    """The vertices of the part with normal·y ≥ 0: the old ones there, and one on each edge that crosses the plane."""
    plane = frozenset([earlier_cuts])
    placed = [(vertex, dot([normal[column] for column in vertex.y], vertex.y.values())) for vertex in piece]
    above = [(vertex, height) for vertex, height in placed if height > 0]
    below = [(vertex, height) for vertex, height in placed if height < 0]
    kept = [vertex for vertex, _ in above]
    kept += [_Vertex(vertex.y, vertex.cuts | plane) for vertex, height in placed if height == 0]
    weights = sum(len(vertex.y) for vertex in kept)
    for (high, rise), (low, fall) in all_pairs(above, below):
        # Two vertices span an edge if no third meets all the inequalities that both do with equality.
        shared = high.cuts & low.cuts
        columns = high.y.keys() | low.y.keys()
        spend(1 + len(piece) / 10)
        if sum(shared <= other.cuts and other.y.keys() <= columns for other in piece) == 2:
            step = quotient(rise, rise - fall)
            y = {j: dot([1 - step, step], [high.y.get(j, ZERO), low.y.get(j, ZERO)]) for j in columns}
            kept.append(_Vertex(y, shared | plane))
            weights += len(y)
            make_room(weights * _BYTES_FOR_EACH_NUMBER)
    require(len(kept) <= MAX_VERTICES, f"a piece of the cover has over {MAX_VERTICES:,} vertices.")
    return kept


class _Rivals:
    """The parameters in H that some relevant column hides under x*(θ0), with finite information.

    hidden: by rival and column, whether the column is such a one. differing: by rival, row and column.
    """

    def __init__(self, game: CheckedGame, true: int, s: fmpq | None) -> None:
        self._game = game
        self._true = true
        self._divergence = KULLBACK_LEIBLER if s is None else Divergence("h", s)
        self._unit = s or ONE
        hidden = game.hidden_under(true) & game.relevant_columns[:, true, None] & (game.ranks > game.ranks[true])
        parameters = members(hidden.any(axis=0))
        self.parameters: list[int] = parameters.tolist()
        self.hidden: Mask = hidden.take(parameters, axis=1).T
        self.differing: Mask = game.family.law_ids.take(parameters, axis=0) != game.family.law_ids[true]
        if s is None and game.has_exclusions:
            for place, rival in enumerate(self.parameters):
                self.hidden[place] &= ~game.excluding(true, rival).any(axis=0)

    def check_piece(self, piece: list[_Vertex], x: Sequence[fmpq], limit: fmpq) -> None:
        """x·Δ(y) < limit·x·Î_θ(y), at each vertex y that can be part of an optimal mix which gives θ weight."""
        if not piece:
            return
        game = self._game
        make_room(len(piece) * game.height * (_BYTES_FOR_EACH_NUMBER + 3 * len(self.parameters)))
        make_room(len(piece) * game.width)
        mixes = ([vertex.y.get(column, ZERO) for column in range(game.width)] for vertex in piece)
        gaps = [shortfalls(game.values[self._true], game.concessions(self._true, y)) for y in mixes]
        costs = [product(dot(x, gap), self._unit) for gap in gaps]
        rows = support(x)
        usable = self._usable(piece, gaps)
        for place in members(usable.any(axis=1)).tolist():
            rival = self.parameters[place]
            learnt: dict[int, Real] = {}
            for vertex, cost in compress(zip(piece, costs, strict=True), usable[place].tolist()):
                for column in vertex.y:
                    if column not in learnt:
                        learnt[column] = self._information(rival, {(row, column): x[row] for row in rows})
                information = dot(vertex.y.values(), [learnt[column] for column in vertex.y])
                require(cost < product(limit, information), "a mixed row of the cover does not prove the upper limit.")

    def _information(self, rival: int, cells: dict[Cell, fmpq]) -> Real:
        return accurately(partial(self._game.divergence, self._divergence, self._true, rival, cells))

    def _usable(self, piece: list[_Vertex], gaps: list[list[fmpq]]) -> Mask:
        """By rival and vertex. A row with no positive gap at any usable vertex rules out those where it reveals θ."""
        played = np.zeros((self._game.width, len(piece)), dtype=bool)
        for place, vertex in enumerate(each(piece)):
            played[list(vertex.y), place] = True
        positive = np.array([[gap > 0 for gap in row] for row in gaps])
        negative = np.array([[gap < 0 for gap in row] for row in gaps])
        spend(self.differing.size * len(piece) / 200)
        usable: Mask = ~(~self.hidden @ played)
        spoiling = (self.differing @ played) | negative.T
        while True:
            spend(spoiling.size / 200)
            tight = ~(usable @ positive)
            spoilt = usable & (spoiling & tight[..., None]).any(axis=1)
            if not np.count_nonzero(spoilt):
                return usable
            usable &= ~spoilt
