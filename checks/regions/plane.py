"""The map of two symbols' ranges: the exact verdicts on a grid, and on the curves that run between its points."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import contourpy
import numpy as np
from flint import fmpq, fmpq_mpoly
from numpy.typing import NDArray

from certeq.checks.regions.checker import Finding, Statement, SymbolicChecker
from certeq.checks.regions.conditions import Condition, Conditions
from certeq.model.errors import InputError, LimitError
from certeq.model.numeric import Floats, Indices
from certeq.model.parametric import ParametricFamily
from certeq.symbolic.parametric.places import At, Point, in_one_symbol
from certeq.symbolic.parametric.reals import real_roots

SIDE = 240
MAX_REGIONS = 3_000
# Odd figures, so that the grid keeps off the simple lines on which laws meet and values tie.
_OFFSETS = fmpq(487, 997), fmpq(521, 991)
_ARC = 40
"""A curve is checked at least once in so many steps of the grid."""
_CLEAR = 1e-9
"""Floats decide a sign only where a polynomial exceeds this share of its terms' total size, far above their error."""


class Arc(NamedTuple):
    """Part of a polynomial's zeros, with what was proven at one point on it and at the grid's points on either side.

    A statement is None where the entries are no game.
    """

    polynomial: fmpq_mpoly
    points: Floats
    on: Statement | None
    sides: tuple[Statement | None, Statement | None]


@dataclass(frozen=True)
class Plane:
    """The map of two symbols' ranges.

    ticks: the grid's values of each symbol. regions: at each point, an index into `statements`.
    """

    ticks: tuple[list[fmpq], list[fmpq]]
    regions: Indices
    statements: list[Statement | None]
    arcs: list[Arc]


def map_plane(family: ParametricFamily) -> Plane:
    if len(family.symbols) != 2 or any(symbol.low == symbol.high for symbol in family.symbols):
        raise InputError("a map needs two symbols that vary. Give the others a value with --set.")
    return _PlaneBuilder(family).plane()


def _statement(finding: Finding | str) -> Statement | None:
    return None if isinstance(finding, str) else finding.statement


class _PlaneBuilder:
    """The state of a map while it is made: the regions so far, and the curves that border them."""

    def __init__(self, family: ParametricFamily) -> None:
        self._family = family
        across, up = (
            [low + (high - low) * (k + offset) / SIDE for k in range(SIDE)]
            for (_, low, high), offset in zip(family.symbols, _OFFSETS, strict=True)
        )
        self._ticks = across, up
        self._regions = np.full((SIDE, SIDE), -1, dtype=np.intp)
        self._statements: list[Statement | None] = []
        self._borders: list[set[str]] = []
        self._curves: dict[str, fmpq_mpoly] = {}
        self._signs: dict[str, NDArray[np.int8]] = {}
        self._slices: dict[tuple[int, int], SymbolicChecker | None] = {}

    def plane(self) -> Plane:
        checker = SymbolicChecker(self._family, on_line=False)
        conditions = Conditions(self._family.symbols)
        while self._regions.min() < 0:
            if len(self._statements) == MAX_REGIONS:
                raise LimitError(f"the map has over {MAX_REGIONS:,} regions. Narrow the ranges, or --set one symbol.")
            i, j = divmod(int(self._regions.argmin()), SIDE)
            point = Point((self._ticks[0][i], self._ticks[1][j]))
            finding, signs = checker.examine(point)
            self._cover((i, j), _statement(finding), conditions.of(signs, point))
        arcs = [arc for curve in self._curves for arc in self._arcs(curve)]
        return Plane(self._ticks, self._regions, self._statements, arcs)

    def _cover(self, start: tuple[int, int], statement: Statement | None, conditions: list[Condition]) -> None:
        """Give one point's statement to every point that meets its conditions."""
        inside = self._regions < 0
        curves = set()
        for condition in conditions:
            curve = condition.curve
            curves.add(curve)
            wanted = 1 if condition.polynomial.leading_coefficient() > 0 else -1
            if curve not in self._curves:
                self._curves[curve] = condition.polynomial * wanted
                values, sizes = self._evaluated(self._curves[curve])
                self._signs[curve] = np.where(np.abs(values) > _CLEAR * sizes, np.sign(values), 0).astype(np.int8)
            if condition.relation == "!=":
                inside &= self._signs[curve] != 0
            else:
                inside &= (self._signs[curve] == wanted) & (condition.relation == ">")
        inside[start] = True
        self._regions[inside] = len(self._statements)
        self._statements.append(statement)
        self._borders.append(curves)

    def _evaluated(self, polynomial: fmpq_mpoly) -> tuple[Floats, Floats]:
        """Its values on the grid, and the total size of its terms there, both to one positive scale."""
        # In the grid's own coordinates, from 0 to 1, no range is too wide or too narrow for floats.
        moves = (
            ticks[0] + (ticks[-1] - ticks[0]) * x
            for ticks, x in zip(self._ticks, polynomial.context().gens(), strict=True)
        )
        moved = polynomial.compose(*moves)
        table = np.zeros([int(degree) + 1 for degree in moved.degrees()])
        for powers, coefficient in (moved / max(map(abs, moved.coeffs()))).terms():
            table[tuple(map(int, powers))] = float(coefficient)
        across, up = (np.vander(np.linspace(0, 1, SIDE), count, increasing=True) for count in table.shape)
        return across @ table @ up.T, across @ np.abs(table) @ up.T + 1e-200

    def _arcs(self, curve: str) -> Iterator[Arc]:
        polynomial = self._curves[curve]
        bordered = np.array([curve in borders for borders in self._borders])[self._regions]
        origin = np.array([float(ticks[0]) for ticks in self._ticks])
        step = np.array([float(ticks[1] - ticks[0]) for ticks in self._ticks])
        lines: Any = contourpy.contour_generator(z=self._evaluated(polynomial)[0].T).lines(0)
        for line in lines:
            # Each vertex lies on a line of the grid, between two of its points.
            line = line.round(9)
            ends = [tuple(np.clip(rounded(line), 0, SIDE - 1).astype(int).T) for rounded in (np.floor, np.ceil)]
            near = bordered[ends[0]] | bordered[ends[1]]
            sides = np.sort([self._regions[end] for end in ends], axis=0).T.tolist()
            for (wanted, pair), group in groupby(range(len(line)), key=lambda k: (near[k], sides[k])):
                run = list(group)
                for part in np.array_split(run, -(-len(run) // _ARC)) if wanted else ():
                    points = origin + step * line[max(part[0] - 1, 0) : part[-1] + 1]
                    for on in self._on_curve(polynomial, line[part[len(part) // 2]]):
                        yield Arc(polynomial, points, on, (self._statements[pair[0]], self._statements[pair[1]]))

    def _on_curve(self, polynomial: fmpq_mpoly, vertex: Floats) -> Iterator[Statement | None]:
        """The statement at the exact point where the curve crosses a line of the grid, if it does so near here."""
        fixed = int(np.argmin(np.abs(vertex - vertex.round())))
        tick = round(vertex[fixed])
        free = self._ticks[1 - fixed]
        restricted = in_one_symbol(polynomial.subs({fixed: self._ticks[fixed][tick]}))
        roots = [] if restricted.is_zero() else real_roots(restricted)
        misses = [abs(float((root.lower - free[0]) / (free[1] - free[0])) - vertex[1 - fixed]) for root in roots]
        if min(misses, default=1) < 1:
            checker = self._slice(fixed, tick)
            yield _statement(checker.examine(At(roots[misses.index(min(misses))]))[0]) if checker else None

    def _slice(self, fixed: int, tick: int) -> SymbolicChecker | None:
        if (fixed, tick) not in self._slices:
            try:
                family = self._family.at({self._family.symbol_names[fixed]: self._ticks[fixed][tick]})
            except InputError:
                return None
            assert isinstance(family, ParametricFamily)
            self._slices[fixed, tick] = SymbolicChecker(family, on_line=True)
        return self._slices[fixed, tick]
