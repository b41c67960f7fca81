"""The violations of C1 and C2 that the data rule out, and those that they leave possible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from flint import fmpq, fmpq_mat

from certeq.checks.verifier.measured.tails import are_apart
from certeq.model.boxes import Box
from certeq.model.family import Mix
from certeq.symbolic.games import Saddle, solve_game


class SolvedBox:
    """A parameter's box, with the games at its lowest and highest payoffs solved. Every value lies between theirs.

    level: that of the test which compares one of its cells with another parameter's.
    """

    def __init__(self, cells: Box, level: fmpq) -> None:
        self.cells = cells
        self.level = level
        self.lowest = solve_game(fmpq_mat([[cell.lowest for cell in row] for row in cells]))
        self.highest = solve_game(fmpq_mat([[cell.highest for cell in row] for row in cells]))


@dataclass(frozen=True)
class Hiding:
    """A column whose laws may be the same, on `rows`, under an estimate and under a truth of higher value."""

    true: int
    estimate: int
    column: int
    rows: tuple[int, ...]


def possible_hidings(boxes: Sequence[SolvedBox]) -> Iterator[Hiding]:
    for true, estimate in permutations(range(len(boxes)), 2):
        for column in range(len(boxes[true].cells[0])):
            rows = hiding_rows(boxes[true], boxes[estimate], column)
            if rows:
                yield Hiding(true, estimate, column, rows)


def hiding_rows(better: SolvedBox, worse: SolvedBox, column: int) -> tuple[int, ...]:
    """The rows on which the column may hide one from the other; none if their values cannot be in that order."""
    if worse.lowest.value >= better.highest.value:
        return ()
    pairs = enumerate(zip(better.cells, worse.cells, strict=True))
    return tuple(row for row, (ours, theirs) in pairs if not are_apart(ours[column], theirs[column], worse.level))


def exclusion(better: SolvedBox, worse: SolvedBox, column: int, rows: Sequence[int], condition: str) -> Mix | None:
    """Weights which prove that no optimal play on these rows breaks the condition in the column, if there are any."""
    losing = _margins(better, worse, column, rows, better.highest.value)
    if losing.value < 0 or (losing.value == 0 and losing.y[-1] > 0):
        return losing.y
    if condition == "C1":
        return None
    relevant = _margins(better, worse, column, rows, worse.highest.value)
    return relevant.y if relevant.value < 0 else None


def _margins(better: SolvedBox, worse: SolvedBox, column: int, rows: Sequence[int], ceiling: fmpq) -> Saddle[fmpq]:
    """The game whose columns ask x to earn the value in each column, and at most the ceiling in this one."""
    matrix = []
    for row in rows:
        ours = worse.cells[row][column]
        theirs = better.cells[row][column]
        tops = [cell.highest for cell in worse.cells[row]]
        tops[column] = min(ours.highest, theirs.highest)
        shortfall = ceiling - max(ours.lowest, theirs.lowest)
        matrix.append([*(top - worse.lowest.value for top in tops), shortfall])
    return solve_game(fmpq_mat(matrix))


def exclusions(boxes: Sequence[SolvedBox], condition: str) -> dict[Hiding, Mix] | None:
    """The proof that the condition holds throughout the region, or None if some violation stays possible."""
    proofs = {}
    for hiding in possible_hidings(boxes):
        weights = exclusion(boxes[hiding.true], boxes[hiding.estimate], hiding.column, hiding.rows, condition)
        if weights is None:
            return None
        proofs[hiding] = weights
    return proofs
