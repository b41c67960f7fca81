"""Edits that make a drawn family satisfy or violate C1 and C2. Each stops at the mildest change that does the job."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import NamedTuple

import numpy as np

from certeq.checks.conditions.definitions import Hiding
from certeq.checks.conditions.solved import SolvedFamily, solve_family
from certeq.strategies.drafts import Cell, Draft, Form, family_of

_INNER = [Fraction(text) for text in ("1/2", "1/4", "3/4", "1/3", "2/3")]
_MOST_PERTURBATIONS = 2


class FailurePlace(NamedTuple):
    """The place of a failure to be made: `higher` will hide behind `lower` in the column, and owe its value to the row.

    spare: another column, if there is one.
    """

    lower: int
    higher: int
    row: int
    column: int
    spare: int


def failures(solved: SolvedFamily, condition: str) -> list[Hiding]:
    """Every hiding column that breaks the condition."""
    everyone = range(len(solved.values))
    found = [Hiding(lower, higher, column) for higher in everyone for lower, column in solved.violations(higher)]
    if condition == "C1":
        return found
    # A failure of C3 is a failure of C1 in a relevant column: the proof of Lemma 5.4.
    return [hiding for hiding in found if hiding.column in solved.relevant_columns[hiding.lower]]


def perturb_means(rng: Random, draft: Draft, condition: str) -> None:
    """Change a mean in each failure. The laws keep their forms, but values move, so new failures may arise."""
    for _ in range(rng.randint(0, _MOST_PERTURBATIONS)):
        solved = _solved(draft)
        for lower, higher, column in failures(solved, condition):
            row = draft[higher][rng.choice(solved.relevant_rows[lower])]
            means = [mean for mean in _INNER if mean != row[column].mean]
            row[column] = row[column]._replace(mean=rng.choice(means))


def reveal(rng: Random, draft: Draft, condition: str, outcomes: int, spared: Sequence[int] = ()) -> None:
    """End each failure by giving one cell a law that no other parameter has. Means stay, so no new failure arises."""
    solved = _solved(draft)
    own: set[tuple[int, int, int]] = set()
    for lower, higher, column in failures(solved, condition):
        rows = solved.relevant_rows[lower]
        if own.isdisjoint((parameter, i, column) for parameter in (lower, higher) for i in rows):
            changed = higher if lower in spared else lower
            row = rng.choice(rows)
            cell = draft[changed][row][column]
            draft[changed][row][column] = cell._replace(form=rng.choice(_own_forms(cell, changed, outcomes)))
            own.add((changed, row, column))


def _own_forms(cell: Cell, parameter: int, outcomes: int) -> list[Form]:
    """Forms whose laws are this parameter's alone: no drawn form has a mark, or a weight above 3."""
    rare = 13 + parameter
    forms = [cell.form._replace(mark=f"t{parameter}")]
    if outcomes >= 2:
        forms.insert(0, Form(0, (rare, 1)))
    if outcomes >= 3 and 0 < cell.mean < 1:
        forms.insert(0, Form(rare, (1,)))
    return forms


def violate(rng: Random, draft: Draft, condition: str, outcomes: int, *, keep_c2: bool) -> Draft:
    """A family near the draft that violates the condition, and satisfies C2 if it must."""
    place = _random_place(rng, draft)
    for _ in _stronger_edits(rng, draft, place, outside=keep_c2):
        trial = [[list(row) for row in game] for game in draft]
        if keep_c2:
            reveal(rng, trial, "C2", outcomes, (place.lower, place.higher))
        if failures(_solved(trial), condition):
            return trial
    raise AssertionError("the last edit always makes the condition fail")


def _stronger_edits(rng: Random, draft: Draft, place: FailurePlace, *, outside: bool) -> Iterator[None]:
    """Edit the draft ever more, pausing after each edit. `outside` keeps the hiding column out of the relevant ones."""
    lower = draft[place.lower]
    higher = draft[place.higher]
    yield
    _hide(draft, place, outside=outside)
    yield
    _set(higher, [place.row], range(len(higher[0])), Fraction(1))
    _hide(draft, place, outside=outside)
    yield
    # The row becomes the worst in one game and the best in the other, so nothing played in the first reveals it.
    others = [i for i in range(len(lower)) if i != place.row]
    for i, j in np.ndindex(len(lower), len(lower[0])):
        if lower[i][j].mean in (0, 1):
            _set(lower, [i], [j], rng.choice(_INNER))
    if outside:
        low, high = sorted(rng.sample(_INNER, 2))
        _set(lower, others, [place.spare], low)
        _set(lower, others, [place.column], high)
    _set(lower, [place.row], range(len(lower[0])), Fraction(0))
    _set(higher, [place.row], range(len(higher[0])), Fraction(1))
    _hide(draft, place, outside=outside)
    yield


def _hide(draft: Draft, place: FailurePlace, *, outside: bool) -> None:
    """Copy a column's cells on the relevant rows from the lower game to the higher, preferring the place's column."""
    solved = _solved([draft[place.lower]])
    fitting = [j for j in range(len(draft[0][0])) if (j in solved.relevant_columns[0]) != outside]
    column = place.column if place.column in fitting or not fitting else fitting[0]
    for row in solved.relevant_rows[0]:
        draft[place.higher][row][column] = draft[place.lower][row][column]


def make_choice_matter(rng: Random, draft: Draft) -> None:
    """Give one game a wide optimal set, of which only a part earns another game's value in a column that hides it."""
    place = _random_place(rng, draft)
    lower = draft[place.lower]
    higher = draft[place.higher]
    rows = range(len(lower))
    columns = range(len(lower[0]))
    _set(lower, rows, [place.spare], Fraction(0))
    _set(lower, rows, [place.column], rng.choice([Fraction(0), Fraction(1, 5)]))
    _set(lower, [place.row], [place.column], Fraction(1))
    value = rng.choice(_INNER)
    _set(higher, rows, [place.spare], value)
    _set(higher, [place.row], [j for j in columns if higher[place.row][j].mean < value], value)
    for row in rows:
        higher[row][place.column] = lower[row][place.column]


def _random_place(rng: Random, draft: Draft) -> FailurePlace:
    lower, higher = rng.sample(range(len(draft)), 2)
    width = len(draft[0][0])
    columns = rng.sample(range(width), width)
    return FailurePlace(lower, higher, rng.randrange(len(draft[0])), columns[0], columns[-1])


def _set(game: list[list[Cell]], rows: Iterable[int], columns: Sequence[int], mean: Fraction) -> None:
    for row in rows:
        for column in columns:
            game[row][column] = game[row][column]._replace(mean=mean)


def _solved(draft: Draft) -> SolvedFamily:
    return solve_family(family_of(draft))
