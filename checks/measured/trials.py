"""Where more trials could settle a condition, and about how many. This is advice, and is not verified."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import islice, product

from certeq.checks.measured.conditions import Hiding, SolvedBox, exclusion, hiding_rows, possible_hidings
from certeq.checks.measured.intervals import float_interval
from certeq.model.boxes import Interval, box_of, comparison_level, interval_level
from certeq.model.family import Family
from certeq.model.measurements import MAX_TRIALS, Measurements
from certeq.model.precision import working_precision

MOST_DOUBTS = 40
_SIZES: list[int] = [step * 10**power for power in range(11) for step in (10, 15, 20, 30, 50, 70)]
_SPARE = 1.6
"""Measured again, rates differ. With this many times the trials that just suffice, most samples settle the doubt."""

Cells = frozenset[tuple[int, int]]


@dataclass(frozen=True)
class Doubt:
    """A violation that the data leave possible: the column may hide `true` from `estimate`, and hurt it.

    conditions: those that it keeps open.
    cells: the rows and columns to measure again, under both parameters.
    trials: about how many each of those needs in all, if the observed rates are the true ones. None if no number does.
    """

    true: str
    estimate: str
    column: int
    conditions: tuple[str, ...]
    cells: tuple[tuple[int, int], ...]
    trials: int | None


def find_doubts(family: Family, counts: Measurements) -> tuple[Doubt, ...]:
    """The first `MOST_DOUBTS` doubts, the hardest to settle first."""
    planner = _Planner(family, counts)
    boxes = [planner.box(parameter, frozenset(), 0) for parameter in range(len(family.names))]
    with working_precision(128):
        hidings = (hiding for hiding in possible_hidings(boxes) if not planner.settles(hiding, "C1", frozenset(), 0))
        doubts = [planner.doubt(hiding) for hiding in islice(hidings, MOST_DOUBTS)]
    return tuple(sorted(doubts, key=lambda doubt: -(doubt.trials or MAX_TRIALS)))


class _Planner:
    """The boxes as they would be if some cells had more trials, at the same rates."""

    def __init__(self, family: Family, counts: Measurements) -> None:
        self._family = family
        self._counts = counts
        self._level = float(interval_level(counts))
        self.box = cache(self._box)

    def doubt(self, hiding: Hiding) -> Doubt:
        in_column = frozenset((row, hiding.column) for row in hiding.rows)
        everywhere = frozenset(product(range(len(self._family.rows)), range(len(self._family.columns))))
        choices = [*(frozenset([cell]) for cell in sorted(in_column)), in_column, everywhere]
        plans = [(cells, self._least_trials(hiding, cells)) for cells in dict.fromkeys(choices)]
        enough = [(cells, trials) for cells, trials in plans if trials]
        cells, trials = min(enough, key=lambda plan: len(plan[0]) * plan[1], default=(in_column, None))
        conditions = ("C1",) if self.settles(hiding, "C2", frozenset(), 0) else ("C1", "C2")
        names = self._family.names
        return Doubt(
            names[hiding.true], names[hiding.estimate], hiding.column, conditions, tuple(sorted(cells)), trials
        )

    def settles(self, hiding: Hiding, condition: str, cells: Cells, trials: int) -> bool:
        better = self.box(hiding.true, cells, trials)
        worse = self.box(hiding.estimate, cells, trials)
        rows = hiding_rows(better, worse, hiding.column)
        return not rows or exclusion(better, worse, hiding.column, rows, condition) is not None

    def _least_trials(self, hiding: Hiding, cells: Cells) -> int | None:
        if not self.settles(hiding, "C1", cells, _SIZES[-1]):
            return None
        return _SIZES[bisect_left(_SIZES, True, key=lambda trials: self.settles(hiding, "C1", cells, trials))]

    def _box(self, parameter: int, cells: Cells, trials: int) -> SolvedBox:
        counts = self._counts
        successes = counts.successes.copy()
        sizes = counts.trials.copy()
        for row, column in cells:
            place = parameter, row, column
            made = int(sizes[place])
            if made:
                sizes[place] = max(made, int(trials / _SPARE))
                successes[place] = round(Fraction(int(successes[place]), made) * int(sizes[place]))

        def interval(row: int, column: int) -> Interval:
            place = parameter, row, column
            return float_interval(int(successes[place]), int(sizes[place]), self._level)

        enlarged = replace(counts, successes=successes, trials=sizes)
        return SolvedBox(box_of(self._family, enlarged, parameter, interval), comparison_level(counts))
