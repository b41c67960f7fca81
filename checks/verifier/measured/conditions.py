"""C1 and C2 for every game of the region: the data must rule out each possible violation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq

from certeq.checks.verifier.arithmetic import each, products, total
from certeq.checks.verifier.measured.tails import are_apart
from certeq.model.boxes import Box
from certeq.model.family import Mix


@dataclass(frozen=True)
class CheckedBox:
    """A parameter's box, with mixes x and y that confine the value of each of its games.

    least, most: what x guarantees at the lowest payoffs, and what y concedes at the highest.
    level: that of the test which compares one of its cells with another parameter's.
    """

    cells: Box
    y: Mix
    least: fmpq
    most: fmpq
    level: fmpq

    @classmethod
    def of(cls, cells: Box, x: Mix, y: Mix, level: fmpq) -> "CheckedBox":
        least = min(mixed(x, [cell.lowest for cell in column]) for column in zip(*cells, strict=True))
        most = max(mixed(y, [cell.highest for cell in row]) for row in cells)
        return cls(cells, y, least, most, level)


def mixed(weights: Sequence[fmpq], amounts: Sequence[fmpq]) -> fmpq:
    return total(products(weights, amounts))


def open_violation(
    boxes: Sequence[CheckedBox], exclusions: Mapping[tuple[int, int, int], Mix], condition: str
) -> tuple[int, int, int] | None:
    """A true parameter, an estimate and a column at which the condition is not shown to hold."""
    for true, better in enumerate(boxes):
        for estimate, worse in enumerate(each(boxes)):
            if estimate == true or worse.least >= better.most:
                continue
            for column in range(len(worse.y)):
                if not _is_excluded(better, worse, column, exclusions.get((true, estimate, column)), condition):
                    return true, estimate, column
    return None


def _is_excluded(better: CheckedBox, worse: CheckedBox, column: int, weights: Mix | None, condition: str) -> bool:
    """Whether no optimal play of the worse game both keeps to rows on which the column may hide, and is hurt there."""
    pairs = enumerate(zip(each(worse.cells), better.cells, strict=True))
    rows = [row for row, (ours, theirs) in pairs if not are_apart(ours[column], theirs[column], worse.level)]
    if not rows:
        return True
    if weights is None:
        return False

    def largest_margin(ceiling: fmpq) -> fmpq:
        """Over those rows, the weighted sum of earning the value in each column, and below the ceiling in this one."""
        sums = []
        for row in rows:
            shared = worse.cells[row][column], better.cells[row][column]
            margins = [cell.highest - worse.least for cell in worse.cells[row]]
            margins[column] = min(cell.highest for cell in shared) - worse.least
            margins.append(ceiling - max(cell.lowest for cell in shared))
            sums.append(mixed(weights, margins))
        return max(sums)

    margin = largest_margin(better.most)
    if margin < 0 or (margin == 0 and weights[-1] > 0):
        return True
    # C2 can fail only in a relevant column, which concedes just the value.
    return condition == "C2" and largest_margin(worse.most) < 0
