"""The merging of neighbouring patches that say the same, where one formula for each strategy is proven on all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from flint import fmpq

from certeq.checks.regions.analyst import Analyst, Finding
from certeq.checks.regions.sweep import Patch
from certeq.symbolic.parametric.field import Element
from certeq.symbolic.parametric.places import Beside, Point
from certeq.symbolic.parametric.reals import Real, between
from certeq.symbolic.parametric.saddles import Weights, is_interior_x, is_interior_y, solved_at

StrategyKey = tuple[int, Literal["x", "y"]]
"""A parameter, and one of its two strategies."""

_MAX_INTERPOLATED_DEGREE = 10
_SCALES = [fmpq(4) ** power for power in (0, 1, -1, 2, -2, 3, -3)]


@dataclass(frozen=True)
class Stretch:
    """Consecutive patches with one statement and value, and strategies that serve on all.

    There are none if it is no game. A y* for which no one formula was found is left out, and each patch has its own.
    """

    patches: tuple[Patch, ...]
    strategies: dict[StrategyKey, Weights]

    @classmethod
    def of(cls, patch: Patch) -> "Stretch":
        finding = patch.finding
        keys = () if isinstance(finding, str) else _strategy_keys(finding)
        return cls((patch,), {key: _own(finding_of(patch), key) for key in keys})

    @property
    def ends(self) -> tuple[Real, Real]:
        return _ends(self.patches)

    def extends_to(self, point: "Stretch", parameter: int) -> bool:
        """Whether this interval's x* for the parameter, at one of its ends, is that point's."""
        pairs = zip(self.strategies[parameter, "x"], point.strategies[parameter, "x"], strict=True)
        return point.patches[0].proves(lambda: all(ours.is_finite() and ours == theirs for ours, theirs in pairs))


def finding_of(patch: Patch) -> Finding:
    assert isinstance(patch.finding, Finding)
    return patch.finding


def merged(analyst: Analyst, patches: Sequence[Patch]) -> list[Stretch]:
    """The patches of a sweep upward, merged. The ends of the range stay single points, as the intervals are open."""
    if len(patches) == 1:
        return [Stretch.of(patches[0])]
    runs = [[patches[0]], [patches[1]]]
    for point, interval in zip(patches[2:-1:2], patches[3::2], strict=True):
        if _agree(runs[-1][-1], point, interval):
            runs[-1] += [point, interval]
        else:
            runs += [[point], [interval]]
    return [stretch for run in [*runs, [patches[-1]]] for stretch in _Run(analyst, run).stretches()]


def _agree(before: Patch, point: Patch, after: Patch) -> bool:
    left = before.finding
    middle = point.finding
    right = after.finding
    if isinstance(left, str) or isinstance(middle, str) or isinstance(right, str):
        return all(isinstance(finding, str) for finding in (left, middle, right))
    # The value is continuous, so a formula for both sides holds between them too.
    return left.statement == middle.statement == right.statement and _same(left.games.values, right.games.values)


class _Run:
    """Patches that differ at most in the formulas of strategies that are not unique."""

    def __init__(self, analyst: Analyst, patches: list[Patch]) -> None:
        self._analyst = analyst
        self._patches = patches

    def stretches(self) -> Iterator[Stretch]:
        patches = self._patches
        if isinstance(patches[0].finding, str):
            yield Stretch(tuple(patches), {})
            return
        first = 0
        strategies = Stretch.of(patches[0]).strategies
        for last in range(2, len(patches), 2):
            extended = self._extended(strategies, patches[first : last + 1])
            if extended is None:
                yield self._simplest(patches[first : last - 1], strategies)
                yield Stretch.of(patches[last - 1])
                first = last
            strategies = extended or Stretch.of(patches[last]).strategies
        yield self._simplest(patches[first:], strategies)

    def _extended(
        self, strategies: dict[StrategyKey, Weights], patches: list[Patch]
    ) -> dict[StrategyKey, Weights] | None:
        """Strategies for all these patches, given some for all but the last two."""
        extended = {}
        for key, weights in strategies.items():
            if self._serves(key, weights, patches[-2:]):
                extended[key] = weights
                continue
            candidates = self._candidates(key, weights, patches)
            found = next((other for other in candidates if self._serves(key, other, patches)), None)
            if found:
                extended[key] = found
            elif key[1] == "x":
                return None
        return extended

    def _simplest(self, patches: list[Patch], strategies: dict[StrategyKey, Weights]) -> Stretch:
        """A stretch with constants in place of formulas, where the centre at the middle serves throughout."""
        if isinstance(patches[0].place, Beside):
            for key, weights in strategies.items():
                if not all(weight.is_constant for weight in weights):
                    centre = self._centre(key, patches)
                    if self._serves(key, centre, patches):
                        strategies = strategies | {key: centre}
        return Stretch(tuple(patches), strategies)

    def _centre(self, key: StrategyKey, patches: list[Patch]) -> Weights:
        saddle = solved_at(self._analyst.matrices[key[0]], [between(*_ends(patches))])
        return saddle.x if key[1] == "x" else saddle.y

    def _candidates(self, key: StrategyKey, current: Weights, patches: list[Patch]) -> Iterator[Weights]:
        """Candidates, the plainest first."""
        yield self._centre(key, patches)
        seen = [current]
        for patch in self._patches:
            weights = _own(finding_of(patch), key)
            if not any(map(partial(_same, weights), seen)):
                seen.append(weights)
                yield weights
        yield from _interpolations(current, _own(finding_of(patches[-1]), key), patches)

    def _serves(self, key: StrategyKey, weights: Weights, patches: Sequence[Patch]) -> bool:
        return all(
            _same(weights, _own(finding_of(patch), key)) or patch.proves(self._claim(key, weights, finding_of(patch)))
            for patch in reversed(patches)
        )

    def _claim(self, key: StrategyKey, weights: Weights, finding: Finding) -> Callable[[], bool]:
        """The claim that the strategy is in the relative interior, and as x* keeps C1 if that holds."""
        parameter, player = key
        games = finding.games
        matrix = self._analyst.matrices[parameter]
        saddle = games.saddles[parameter]
        if player == "y":
            return lambda: is_interior_y(matrix, saddle, weights)
        if self._analyst.family.pins[parameter] and parameter not in finding.statement.refused:
            return lambda: False
        demands = games.demands[parameter].items() if finding.statement.C1 else ()
        return lambda: (
            is_interior_x(matrix, saddle, weights)
            and not any(games.earnings(parameter, weights, column) < games.values[higher] for column, higher in demands)
        )


def _interpolations(left: Weights, right: Weights, patches: list[Patch]) -> Iterator[Weights]:
    """Convex combinations that pass from one formula to the other. As the optimal set is convex, they may serve."""
    field = patches[0].field
    ends = _ends(patches)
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


def _ends(patches: Sequence[Patch]) -> tuple[Real, Real]:
    place = patches[0].place
    end = patches[-1].end
    assert not isinstance(place, Point)
    return place.number, end or place.number


def _strategy_keys(finding: Finding) -> list[StrategyKey]:
    return [(parameter, player) for parameter in range(len(finding.mixes)) for player in ("x", "y")]


def _own(finding: Finding, key: StrategyKey) -> Weights:
    return finding.mixes[key[0]] if key[1] == "x" else finding.games.saddles[key[0]].y


def _same(first: Sequence[Element], second: Sequence[Element]) -> bool:
    return first is second or all(map(Element.is_identically, first, second))
