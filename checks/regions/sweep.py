"""The walk along one symbol, from each point at which a recorded sign changes to the next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from certeq.checks.regions.checker import Finding, SymbolicChecker
from certeq.model.errors import LimitError
from certeq.symbolic.parametric.field import Field, Signs
from certeq.symbolic.parametric.places import At, Beside, Place
from certeq.symbolic.parametric.reals import Real

MAX_STEPS = 5_000


@dataclass(frozen=True, eq=False)
class SignCell:
    """A set on which the recorded signs stay the same, so that one finding is proven on all of it.

    It is a number, the open interval from one to `end`, or the set about a point.
    finding: text where the entries are no game. end: None but for an interval that has one.
    """

    field: Field
    place: Place
    finding: Finding | str
    end: Real | None = None

    def proves(self, claim: Callable[[], bool]) -> bool:
        """Whether the claim is true at the place, by signs that cannot change within the sign cell."""
        with self.field.at(self.place) as signs:
            if not claim():
                return False
        if isinstance(self.place, Beside):
            return _next_root(self.place, signs, self.end) == self.end
        return isinstance(self.place, At) or not signs


def sweep(checker: SymbolicChecker, start: Real, stop: Real | None, side: int = 1) -> Iterator[SignCell]:
    """Numbers and open intervals in turn, from the start up (side 1) or down (-1) to the stop, or for ever."""
    number: Real | None = start
    for _ in range(MAX_STEPS):
        if number is None:
            return
        yield SignCell(checker.field, At(number), checker.examine(At(number))[0])
        if number == stop:
            return
        place = Beside(number, side)
        finding, signs = checker.examine(place)
        number = _next_root(place, signs, stop)
        yield SignCell(checker.field, place, finding, number)
    raise LimitError(f"the range has over {MAX_STEPS:,} points to examine. Narrow it, or use fewer parameters.")


def _next_root(place: Beside, signs: Signs, stop: Real | None) -> Real | None:
    def precedes(first: Real, second: Real) -> bool:
        return first < second if place.side > 0 else second < first

    for boundary in signs:
        for root in boundary.roots:
            if precedes(place.number, root) and (stop is None or precedes(root, stop)):
                stop = root
    return stop
