"""The merging of neighbouring sign cells that say the same, where one formula for each strategy is proven on all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from flint import fmpq

from certeq.checks.regions.checker import Finding, SymbolicChecker
from certeq.checks.regions.sweep import SignCell
from certeq.symbolic.parametric.field import Element
from certeq.symbolic.parametric.places import Beside, Point
from certeq.symbolic.parametric.reals import Real, between
from certeq.symbolic.parametric.saddles import Weights, is_interior_x, is_interior_y, solved_at

StrategyKey = tuple[int, Literal["x", "y"]]
"""A parameter, and one of its two strategies."""

_MAX_INTERPOLATED_DEGREE = 10
_SCALES = [fmpq(4) ** power for power in (0, 1, -1, 2, -2, 3, -3)]


@dataclass(frozen=True)
class Segment:
    """Consecutive sign cells with one statement and value, and strategies that serve on all.

    There are none if it is no game. A y* with no single formula is left out, and each sign cell has its own.
    """

    sign_cells: tuple[SignCell, ...]
    strategies: dict[StrategyKey, Weights]

    @classmethod
    def of(cls, sign_cell: SignCell) -> "Segment":
        finding = sign_cell.finding
        keys = () if isinstance(finding, str) else _strategy_keys(finding)
        return cls((sign_cell,), {key: _own(finding_of(sign_cell), key) for key in keys})

    @property
    def ends(self) -> tuple[Real, Real]:
        return _ends(self.sign_cells)

    def extends_to(self, point: "Segment", parameter: int) -> bool:
        """Whether this interval's x* for the parameter, at one of its ends, is that point's."""
        pairs = zip(self.strategies[parameter, "x"], point.strategies[parameter, "x"], strict=True)
        return point.sign_cells[0].proves(lambda: all(ours.is_finite() and ours == theirs for ours, theirs in pairs))


def finding_of(sign_cell: SignCell) -> Finding:
    assert isinstance(sign_cell.finding, Finding)
    return sign_cell.finding


def merged(checker: SymbolicChecker, sign_cells: Sequence[SignCell]) -> list[Segment]:
    """The sign cells of a sweep upward, merged. The ends of the range stay single points, as the intervals are open."""
    if len(sign_cells) == 1:
        return [Segment.of(sign_cells[0])]
    runs = [[sign_cells[0]], [sign_cells[1]]]
    for point, interval in zip(sign_cells[2:-1:2], sign_cells[3::2], strict=True):
        if _agree(runs[-1][-1], point, interval):
            runs[-1] += [point, interval]
        else:
            runs += [[point], [interval]]
    return [segment for run in [*runs, [sign_cells[-1]]] for segment in _Run(checker, run).segments()]


def _agree(before: SignCell, point: SignCell, after: SignCell) -> bool:
    left = before.finding
    middle = point.finding
    right = after.finding
    if isinstance(left, str) or isinstance(middle, str) or isinstance(right, str):
        return all(isinstance(finding, str) for finding in (left, middle, right))
    # The value is continuous, so a formula for both sides holds between them too.
    return left.statement == middle.statement == right.statement and _same(left.games.values, right.games.values)


class _Run:
    """Sign cells that differ at most in the formulas of strategies that are not unique."""

    def __init__(self, checker: SymbolicChecker, sign_cells: list[SignCell]) -> None:
        self._checker = checker
        self._sign_cells = sign_cells

    def segments(self) -> Iterator[Segment]:
        sign_cells = self._sign_cells
        if isinstance(sign_cells[0].finding, str):
            yield Segment(tuple(sign_cells), {})
            return
        first = 0
        strategies = Segment.of(sign_cells[0]).strategies
        for last in range(2, len(sign_cells), 2):
            extended = self._extended(strategies, sign_cells[first : last + 1])
            if extended is None:
                yield self._simplest(sign_cells[first : last - 1], strategies)
                yield Segment.of(sign_cells[last - 1])
                first = last
            strategies = extended or Segment.of(sign_cells[last]).strategies
        yield self._simplest(sign_cells[first:], strategies)

    def _extended(
        self, strategies: dict[StrategyKey, Weights], sign_cells: list[SignCell]
    ) -> dict[StrategyKey, Weights] | None:
        """Strategies for all these sign cells, given some for all but the last two."""
        extended = {}
        for key, weights in strategies.items():
            if self._serves(key, weights, sign_cells[-2:]):
                extended[key] = weights
                continue
            candidates = self._candidates(key, weights, sign_cells)
            found = next((other for other in candidates if self._serves(key, other, sign_cells)), None)
            if found:
                extended[key] = found
            elif key[1] == "x":
                return None
        return extended

    def _simplest(self, sign_cells: list[SignCell], strategies: dict[StrategyKey, Weights]) -> Segment:
        """A segment with constants in place of formulas, where the centre at the middle serves throughout."""
        if isinstance(sign_cells[0].place, Beside):
            for key, weights in strategies.items():
                if not all(weight.is_constant for weight in weights):
                    centre = self._centre(key, sign_cells)
                    if self._serves(key, centre, sign_cells):
                        strategies = strategies | {key: centre}
        return Segment(tuple(sign_cells), strategies)

    def _centre(self, key: StrategyKey, sign_cells: list[SignCell]) -> Weights:
        saddle = solved_at(self._checker.matrices[key[0]], [between(*_ends(sign_cells))])
        return saddle.x if key[1] == "x" else saddle.y

    def _candidates(self, key: StrategyKey, current: Weights, sign_cells: list[SignCell]) -> Iterator[Weights]:
        """Candidates, the plainest first."""
        yield self._centre(key, sign_cells)
        seen = [current]
        for sign_cell in self._sign_cells:
            weights = _own(finding_of(sign_cell), key)
            if not any(map(partial(_same, weights), seen)):
                seen.append(weights)
                yield weights
        yield from _interpolations(current, _own(finding_of(sign_cells[-1]), key), sign_cells)

    def _serves(self, key: StrategyKey, weights: Weights, sign_cells: Sequence[SignCell]) -> bool:
        return all(
            _same(weights, _own(finding_of(sign_cell), key))
            or sign_cell.proves(self._claim(key, weights, finding_of(sign_cell)))
            for sign_cell in reversed(sign_cells)
        )

    def _claim(self, key: StrategyKey, weights: Weights, finding: Finding) -> Callable[[], bool]:
        """The claim that the strategy is in the relative interior, and as x* keeps C1 if that holds."""
        parameter, player = key
        games = finding.games
        matrix = self._checker.matrices[parameter]
        saddle = games.saddles[parameter]
        if player == "y":
            return lambda: is_interior_y(matrix, saddle, weights)
        if self._checker.family.pins[parameter] and parameter not in finding.statement.refused:
            return lambda: False
        demands = games.demands[parameter].items() if finding.statement.C1 else ()
        return lambda: (
            is_interior_x(matrix, saddle, weights)
            and not any(games.earnings(parameter, weights, column) < games.values[higher] for column, higher in demands)
        )


def _interpolations(left: Weights, right: Weights, sign_cells: list[SignCell]) -> Iterator[Weights]:
    """Convex combinations that pass from one formula to the other. As the optimal set is convex, they may serve."""
    field = sign_cells[0].field
    ends = _ends(sign_cells)
    middle = between(*ends)
    # Each is 0 at its end of the range, where the other end's formula must count for nothing, and 1 at the middle.
    rising, falling = (Element(field, end.minimal / end.minimal(middle), field.one) for end in ends)
    for odds in (rising / falling, rising * rising / falling / falling):
        for scale in _SCALES:
            share = odds / (odds + scale)
            mixed = tuple(first + share * (second - first) for first, second in zip(left, right, strict=True))
            if (
                max(part.degree() for weight in mixed for part in (weight.numerator, weight.denominator))
                > _MAX_INTERPOLATED_DEGREE
            ):
                return
            yield mixed


def _ends(sign_cells: Sequence[SignCell]) -> tuple[Real, Real]:
    place = sign_cells[0].place
    end = sign_cells[-1].end
    assert not isinstance(place, Point)
    return place.number, end or place.number


def _strategy_keys(finding: Finding) -> list[StrategyKey]:
    return [(parameter, player) for parameter in range(len(finding.mixes)) for player in ("x", "y")]


def _own(finding: Finding, key: StrategyKey) -> Weights:
    return finding.mixes[key[0]] if key[1] == "x" else finding.games.saddles[key[0]].y


def _same(first: Sequence[Element], second: Sequence[Element]) -> bool:
    return first is second or all(map(Element.is_identically, first, second))
