"""Laws with finitely many outcomes, which are those of the paper."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Self

from flint import arb, fmpq

from certeq.model.laws.divergences import Divergence, Enclosure, enclose_sum, log_exceeds
from certeq.model.laws.law import Law, Outcome, Statistics

if TYPE_CHECKING:
    from numpy.random import Generator

_ZERO = fmpq(0)


class FiniteLaw(Law):
    """A list of outcomes with their probabilities. Iterating over it gives each place with its chance.

    outcomes: the sorted outcomes of the whole family, which all its laws share.
    places: where this law's own stand among them, in rising order. chances: their probabilities, all positive.
    """

    # A family may have 100,000 laws, so building one does no work.
    __slots__ = ("_cumulative", "chances", "outcomes", "places")

    kind = "finite"

    def __init__(self, outcomes: tuple[Outcome, ...], places: tuple[int, ...], chances: tuple[fmpq, ...]) -> None:
        self.outcomes = outcomes
        self.places = places
        self.chances = chances

    def __iter__(self) -> Iterator[tuple[int, fmpq]]:
        return zip(self.places, self.chances, strict=True)

    def __len__(self) -> int:
        return len(self.places)

    def __repr__(self) -> str:
        return f"<FiniteLaw {', '.join(f'{outcome}: {chance}' for outcome, chance in self.items())}>"

    def items(self) -> list[tuple[Outcome, fmpq]]:
        """Each outcome with its probability."""
        return [(self.outcomes[place], chance) for place, chance in self]

    def chance(self, place: int) -> fmpq:
        """The probability of the family's outcome at this place, which may be 0."""
        position = bisect(self.places, place) - 1
        return self.chances[position] if self.places[position] == place else _ZERO

    @property
    def mean(self) -> fmpq:
        return sum([self.outcomes[place].reward * chance for place, chance in self], _ZERO)

    @property
    def key(self) -> tuple[tuple[str, fmpq], ...]:
        return tuple((str(outcome), chance) for outcome, chance in self.items())

    @property
    def is_certain(self) -> bool:
        return len(self.places) == 1

    def is_excluded_by(self, other: Self) -> bool:
        return not all(self._chances_under(other))

    def kullback_leibler(self, other: Self) -> Enclosure | None:
        excluded, ratios = self._ratios(other)
        return None if excluded else _mean_log(_ZERO, ratios)

    def hellinger(self, other: Self, s: fmpq) -> Enclosure:
        return self.enclose(Divergence("h", s), other)

    def enclose(self, divergence: Divergence, other: Self) -> Enclosure:
        excluded, ratios = self._ratios(other)
        level = divergence.level
        if divergence.kind in ("I", "capped"):
            cut = [chance for chance, ratio in ratios if log_exceeds(ratio, level)]
            kept = [(chance, ratio) for chance, ratio in ratios if not log_exceeds(ratio, level)] if cut else ratios
            return _mean_log(sum(cut, excluded) * level, kept)
        if divergence.kind == "h" and level == 1:
            # It may be 0 although the laws differ, which no enclosure could show.
            missed = 1 - sum(self._chances_under(other), _ZERO)
            return Enclosure(missed, missed)

        def term(chance: fmpq, ratio: fmpq) -> arb:
            scaled = arb(ratio).log() * level
            linear = divergence.kind == "g" and ratio < 1
            return (scaled if linear else -(-scaled).expm1()) * chance

        return enclose_sum(excluded, lambda: [term(chance, ratio) for chance, ratio in ratios] if level else [])

    def statistics(self, outcome: Outcome) -> Statistics:
        """A count for each outcome."""
        return {str(outcome): fmpq(1)}

    def log_likelihood(self, statistics: Statistics) -> arb | None:
        chances = dict(self.key)
        counts = {outcome: count for outcome, count in statistics.items() if count}
        if not counts.keys() <= chances.keys():
            return None
        return sum((arb(chances[outcome]).log() * count for outcome, count in counts.items()), arb(0))

    def draw(self, rng: "Generator") -> Outcome:
        if not hasattr(self, "_cumulative"):
            # Summed before rounding, so that the last is exactly 1.
            self._cumulative = [float(total) for total in accumulate(self.chances)]
        return self.outcomes[self.places[bisect(self._cumulative, rng.random())]]

    def _chances_under(self, other: Self) -> list[fmpq]:
        """The other law's probability of each outcome of this one."""
        if other.outcomes is self.outcomes:
            return [other.chance(place) for place in self.places]
        chances = dict(other.key)
        return [chances.get(outcome, _ZERO) for outcome, _ in self.key]

    def _ratios(self, other: Self) -> tuple[fmpq, list[tuple[fmpq, fmpq]]]:
        """The chance of an outcome that the other law excludes; and p with p/q, wherever else the two differ."""
        pairs = list(zip(self.chances, self._chances_under(other), strict=True))
        excluded = sum((ours for ours, theirs in pairs if not theirs), _ZERO)
        return excluded, [(ours, ours / theirs) for ours, theirs in pairs if theirs and theirs != ours]


def _mean_log(rational: fmpq, ratios: list[tuple[fmpq, fmpq]]) -> Enclosure:
    return enclose_sum(rational, lambda: [arb(ratio).log() * chance for chance, ratio in ratios])
