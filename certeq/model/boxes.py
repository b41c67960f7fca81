"""The games that counts leave possible: a box of laws for each parameter (docs/theory/counts.md, D6)."""

from collections.abc import Callable
from dataclasses import dataclass

from flint import fmpq

from certeq.model.family import Family
from certeq.model.measurements import Measurements
from certeq.model.rationals import to_fmpq

Interval = tuple[fmpq, fmpq]
Chances = dict[int, fmpq]
"""The chance of each outcome, by its index in the family."""

MOST_PAIRED_CELLS = 250_000
"""The largest number of cells, over all pairs of parameters, for which the loss is bounded by prices."""

_ZERO = fmpq(0)


@dataclass(frozen=True)
class Segment:
    """The laws that one cell may have: all mixtures of its ends. A law that was given is its only end.

    means: the mean payoff at each end.
    count: how often the later of its two outcomes was seen, and the trials. None if the law was given.
    """

    ends: tuple[Chances, ...]
    means: tuple[fmpq, ...]
    count: tuple[int, int] | None

    @property
    def lowest(self) -> fmpq:
        return min(self.means)

    @property
    def highest(self) -> fmpq:
        return max(self.means)

    def is_disjoint_from(self, other: "Segment") -> bool:
        """Whether some outcome's chance is surely different in the two."""
        for outcome in self.ends[0].keys() | other.ends[0].keys():
            ours = [end.get(outcome, _ZERO) for end in self.ends]
            theirs = [end.get(outcome, _ZERO) for end in other.ends]
            if max(ours) < min(theirs) or max(theirs) < min(ours):
                return True
        return False


Box = list[list[Segment]]
"""A segment for each row and column."""


def box_of(family: Family, counts: Measurements, parameter: int, interval: Callable[[int, int], Interval]) -> Box:
    """One parameter's box, given the interval for the chance of success at each measured row and column."""

    def segment(row: int, column: int) -> Segment:
        place = parameter, row, column
        failure, success = counts.sides[place].tolist()
        if failure == success:
            ends = [model_chances(family, *place)]
            count = None
        else:
            ends = [{failure: 1 - chance, success: chance} for chance in interval(row, column)]
            successes = int(counts.successes[place])
            trials = int(counts.trials[place])
            count = (successes if success > failure else trials - successes), trials
        return Segment(tuple(ends), tuple(_mean(family, end) for end in ends), count)

    return [[segment(row, column) for column in range(len(family.columns))] for row in range(len(family.rows))]


def model_chances(family: Family, parameter: int, row: int, column: int) -> Chances:
    """The law that the learner's model has in a cell."""
    return dict(family.finite_law(parameter, row, column))


def _mean(family: Family, chances: Chances) -> fmpq:
    rewards = (family.outcomes[outcome].reward * chance for outcome, chance in chances.items())
    return family.signed(sum(rewards, _ZERO))


def interval_level(counts: Measurements) -> fmpq:
    """The chance that one end of one interval may have of missing. All the ends share half of the risk."""
    ends = 2 * max(int(counts.uncertain.sum()), 1)
    return to_fmpq(1 - counts.confidence) / 2 / ends


def comparison_level(counts: Measurements) -> fmpq:
    """The level of one side of one test that two cells differ. The rows of one column share the other half."""
    sides = 2 * int(counts.trials.shape[1])
    return to_fmpq(1 - counts.confidence) / 2 / sides


def can_be_priced(family: Family) -> bool:
    return len(family.names) * family.law_ids.size <= MOST_PAIRED_CELLS
