"""Cells where a side signal that reveals the parameter would make a failed condition hold.

A signal changes no mean, so values and optimal strategies stay. It makes all the laws of its cell differ, so a column
hides nothing under x*(θ) once it has a signal in a relevant row of θ (docs/theory/traps.md, "Repair").
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.conditions.solved import SolvedFamily, solve_family
from certeq.checks.design.covers import least_cover
from certeq.model.errors import SolverError
from certeq.model.family import Family, Outcome
from certeq.model.laws import FiniteLaw, Law
from certeq.model.laws.distinct import Terms
from certeq.model.results import HIDDEN, Result


class Cell(NamedTuple):
    """A row and a column, by position."""

    row: int
    column: int


@dataclass(frozen=True)
class Signals:
    """Cells that mend one condition, of which none can be dropped.

    least: whether the integer program, solved in floats, ruled out a smaller set. For C1 that is for this x* alone.
    family: the game with signals in just these cells, and x* pinned.
    """

    cells: tuple[Cell, ...]
    least: bool
    family: Family = field(metadata=HIDDEN, compare=False)


@dataclass(frozen=True, repr=False)
class Repair(Result):
    """The side signals that would mend the conditions of a family.

    C1, C2: the signals that mend the condition, or None if it holds.

    family: the game with the signals for C1, which mend C2 as well, and x* pinned.
    """

    view = "repair"

    C1: Signals | None
    C2: Signals | None
    family: Family = field(metadata=HIDDEN, compare=False)


def find_repair(solved: SolvedFamily) -> Repair:
    for_c1, for_c2 = (_signals(solved, condition) for condition in ("C1", "C2"))
    return Repair(for_c1, for_c2, for_c1.family if for_c1 else solved.family.pinned(solved.x_star))


def _failures(solved: SolvedFamily, condition: str) -> NDArray[np.bool_]:
    """By θ and column, whether the column hides a parameter under x*(θ) in a way that breaks the condition."""
    failures = np.zeros(solved.family.shape[::2], dtype=bool)
    for played, demands in enumerate(solved.demands):
        for column, higher in demands.items():
            relevant = column in solved.relevant_columns[played]
            failures[played, column] = solved.loss(higher, played, column) > 0 if condition == "C1" else relevant
    return failures


def _signals(solved: SolvedFamily, condition: str) -> Signals | None:
    failures = _failures(solved, condition)
    if not failures.any():
        return None
    relevant = np.array([[bool(weight) for weight in x] for x in solved.x_star])
    covers = {column: least_cover(relevant[failing]) for column, failing in enumerate(failures.T) if failing.any()}
    cells = tuple(sorted(Cell(row, column) for column, (rows, _) in covers.items() for row in rows))
    repaired = with_signals(solved.family.pinned(solved.x_star), cells)
    if _failures(solve_family(repaired), condition).any():
        raise SolverError(f"the signals that were found do not mend {condition}.")
    return Signals(cells, all(least for _, least in covers.values()), repaired)


def with_signals(family: Family, cells: Sequence[Cell]) -> Family:
    """The game in which each outcome of these cells also gives the parameter's position, as in "1@parameter-0".

    A named law carries no signal, so its mean stands for it. Beside the signal, its noise would change no estimate.
    """
    laws: list[Law | Terms] = list(family.laws)
    ids = family.law_ids.copy()
    for parameter, game in enumerate(ids):
        for cell in cells:
            law = family.laws[game[cell]]
            terms = law.items() if isinstance(law, FiniteLaw) else [(Outcome(law.mean), fmpq(1))]
            laws.append([(_marked(outcome, parameter), chance) for outcome, chance in terms])
            game[cell] = len(laws) - 1
    used, places = np.unique(ids, return_inverse=True)
    kept = {key: getattr(family, key) for key in ("names", "rows", "columns", "pins", "name", "objective", "exponent")}
    return Family.from_laws([laws[law] for law in used], places.reshape(family.shape), **kept)


def _marked(outcome: Outcome, parameter: int) -> Outcome:
    return Outcome(outcome.reward, f"{outcome.signal}{'+' if outcome.signal else ''}parameter-{parameter}")
