"""The exact method: the simplex method over any ordered field, carried on to a strictly complementary pair.

Each action has a label: j for column j, and width + i for row i. Each player has one variable for each label: the
weight of an action of their own, or the margin by which an action of the other's misses the value. A basis makes each
label basic for just one player. The two are treated alike: the dual method is the other player's primal one.

No library's simplex method works over algebraic numbers and rational functions, or goes past a vertex. On rationals,
SymPy's takes 30 times as long to reach a vertex of a 10×10 game.
"""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol

from certeq.symbolic.games.saddle import F, Saddle

COLUMNS = 0
ROWS = 1
"""The two players."""


class Basis(Protocol[F]):
    """A basis of the game's linear program, however it is stored."""

    def edge(self, label: int) -> dict[int, F]:
        """How the basic variables move as this label's nonbasic variable, of the same player, grows by 1."""

    def exchange(self, label: int, other: int) -> None:
        """Swap two labels that are basic for different players."""


class Tableau(Generic[F]):
    """A basis kept as a dense table: the column player's basic variables in terms of the nonbasic ones."""

    def __init__(self, table: list[list[F]], basic: list[int], nonbasic: list[int]) -> None:
        self.table = table
        self.basic = basic
        self.nonbasic = nonbasic

    def edge(self, label: int) -> dict[int, F]:
        if label in self.basic:
            line = self.table[self.basic.index(label)]
            return {other: -entry for other, entry in zip(self.nonbasic, line, strict=True)}
        place = self.nonbasic.index(label)
        return {other: line[place] for other, line in zip(self.basic, self.table, strict=True)}

    def exchange(self, label: int, other: int) -> None:
        leaving, entering = (label, other) if label in self.basic else (other, label)
        row = self.basic.index(leaving)
        column = self.nonbasic.index(entering)
        self.eliminate(row, column)
        self.basic[row] = entering
        self.nonbasic[column] = leaving

    def eliminate(self, row: int, column: int) -> None:
        """Pivot on this entry of the table."""
        pivot = self.table[row][column]
        inverse = pivot / pivot / pivot  # an int need not divide by an element
        solved = [-entry * inverse for entry in self.table[row]]
        for place, line in enumerate(self.table):
            if place != row:
                factor = line[column]
                line[:] = [entry + factor * change for entry, change in zip(line, solved, strict=True)]
                line[column] = factor * inverse
        solved[column] = inverse
        self.table[row] = solved


class Simplex(Generic[F]):
    """A basis, and each player's basic variables there."""

    def __init__(self, basis: Basis[F], points: list[dict[int, F]], one: F) -> None:
        self.basis = basis
        self.points = points
        self.one = one
        self.zero = one - one
        self.with_many_optima: list[int] = []
        """The players that `saddle` found to have more than one optimal strategy."""

    @classmethod
    def at_pure_column(cls, matrix: Sequence[Sequence[F]]) -> "Simplex[F]":
        """Start from the safest pure column and the best reply to it, which is feasible for the column player."""
        height = len(matrix)
        width = len(matrix[0])
        replies = [_best_reply(matrix, column) for column in range(width)]
        column = min(range(width), key=lambda j: matrix[replies[j]][j])
        row = replies[column]
        rows = [i for i in range(height) if i != row]
        columns = [j for j in range(width) if j != column]
        corner = matrix[row][column]
        one = corner - corner + 1
        gains = {j: matrix[row][j] - corner for j in columns}
        table = [[*(gains[j] + matrix[i][column] - matrix[i][j] for j in columns), one] for i in rows]
        table.append([*(-one for _ in columns), one - one])
        margins = {width + i: corner - matrix[i][column] for i in rows}
        points = [margins | {column: one}, gains | {width + row: one}]
        return cls(Tableau(table, list(points[COLUMNS]), list(points[ROWS])), points, one)

    def optimise(self, player: int) -> None:
        """Pivot from a point that is feasible for this player until the other's is feasible too."""
        self._descend(self.points[player], self.points[1 - player])

    def repair(self) -> None:
        """Pivot to an optimal basis from any other, by way of one that is feasible for the column player."""
        true = self.points[ROWS]
        # Any positive costs will do for the first part, where zeros would stall it. The true ones are carried along.
        stand_in = {label: self.one if cost == self.zero else max(cost, -cost) for label, cost in true.items()}
        self._descend(stand_in, self.points[COLUMNS], true)
        self.optimise(COLUMNS)

    def saddle(self, matrix: Sequence[Sequence[F]], shorten: Callable[[F], F] = lambda step: step) -> Saddle[F]:
        """From an optimal basis, step into the relative interior of both optimal sets."""
        height = len(matrix)
        width = len(matrix[0])
        zero = self.zero
        points = [{label: size for label, size in point.items() if size > 0} for point in self.points]
        tied = [
            [label for label in point if label not in positive]
            for point, positive in zip(self.points, points, strict=True)
        ]
        directions = self._rays(tied)
        self.with_many_optima = [player for player in (COLUMNS, ROWS) if directions[player]]
        for point, rays in zip(points, directions, strict=True):
            for done, ray in enumerate(rays):
                limit = min(point[label] / -rate for label, rate in ray.items() if rate < 0)
                step = shorten(limit / (len(rays) - done + 1))
                point.update({label: point.get(label, zero) + step * rate for label, rate in ray.items()})
        y, x = points
        rows = [i for i in range(height) if width + i in x]
        columns = [j for j in range(width) if j in y]
        return Saddle(
            sum((y[j] * matrix[rows[0]][j] for j in columns), zero),
            tuple(x.get(width + i, zero) for i in range(height)),
            tuple(y.get(j, zero) for j in range(width)),
            tuple(rows),
            tuple(columns),
        )

    def _rays(self, tied: list[list[int]]) -> list[list[dict[int, F]]]:
        """For each player, directions within the optimal set; taken in order, they make each tied label positive.

        Farkas' lemma settles one label after another: either its variable can grow, or the other player's can.
        """
        rays: list[list[dict[int, F]]] = [[], []]
        while tied[COLUMNS] or tied[ROWS]:
            player = COLUMNS if tied[COLUMNS] else ROWS
            target, *others = tied[player]
            edge = self.basis.edge(target)
            # Only the signs of edges matter here, so ones stand in for the zeros, on which the method would stall.
            point = dict.fromkeys(others, self.one)
            costs = {label: edge[label] for label in tied[1 - player]}
            growing = self._descend(point, costs)
            tied[player] = [target, *point]
            tied[1 - player] = list(costs)
            source, owner = (target, 1 - player) if growing is None else (growing, player)
            ray = {label: rate for label, rate in self.basis.edge(source).items() if not rate == self.zero}  # noqa: SIM201
            ray[source] = self.one
            rays[owner].append(ray)
            tied = [[label for label in labels if label not in ray] for labels in tied]
        return rays

    def _descend(self, point: dict[int, F], costs: dict[int, F], *carried: dict[int, F]) -> int | None:
        """Pivot among these labels until no cost is negative, or else return a label that can grow without limit."""
        seen: set[frozenset[int]] = set()
        cycled = False
        while True:
            falling = sorted(label for label, cost in costs.items() if cost < 0)
            if not falling:
                return None
            # Dantzig's rule takes fewer pivots, and Bland's cannot cycle.
            labels = frozenset(point if len(point) < len(costs) else costs)
            cycled = cycled or labels in seen
            seen.add(labels)
            entering = falling[0] if cycled else min(falling, key=costs.__getitem__)
            edge = self.basis.edge(entering)
            blocking = sorted(label for label in point if edge[label] < 0)
            if not blocking:
                return entering
            leaving = min(blocking, key=lambda label: point[label] / -edge[label])
            for moved in (point, *carried):
                _move(moved, edge, entering, leaving)
            _move(costs, self.basis.edge(leaving), leaving, entering)
            self.basis.exchange(entering, leaving)


def _best_reply(matrix: Sequence[Sequence[F]], column: int) -> int:
    return max(range(len(matrix)), key=lambda row: matrix[row][column])


def _move(point: dict[int, F], edge: dict[int, F], entering: int, leaving: int) -> None:
    """Follow an edge until the leaving variable is 0."""
    step = point.pop(leaving) / -edge[leaving]
    for label, size in point.items():
        point[label] = size + step * edge[label]
    point[entering] = step


def solve_in_field(matrix: Sequence[Sequence[F]]) -> Saddle[F]:
    """Solve a game exactly, with nothing but the field's arithmetic and order."""
    simplex = Simplex.at_pure_column(matrix)
    simplex.optimise(COLUMNS)
    return simplex.saddle(matrix)
