"""What a learner keeps of a cell with named laws: the exact sums of the powers of its outcomes."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.laws import NamedLaw, Outcome

Cell = tuple[int, int]

_LARGEST = fmpq(10) ** 50
"""Up to this size of an outcome, every log-likelihood fits a float."""
_MOST_STAGES = 10**18
_RATIONAL = re.compile(r"-?[0-9]+(/[1-9][0-9]*)?")


class NamedCell(NamedTuple):
    """kind: that of the cell's laws. powers: how many sums they need, the count among them."""

    kind: type[NamedLaw]
    powers: int


@lru_cache(maxsize=1)
def named_cells(family: Family) -> dict[Cell, NamedCell]:
    """The cells whose laws are named."""
    laws = {cell: family.cell_law(0, *cell) for cell in np.ndindex(family.shape[1:])} if family.named_kinds else {}
    return {
        (row, column): NamedCell(type(law), len(law.coefficients))
        for (row, column), law in laws.items()
        if isinstance(law, NamedLaw)
    }


def powers_of(outcome: Outcome, cell: NamedCell) -> list[fmpq]:
    """The sums for one outcome."""
    number = cell.kind.checked_outcome(outcome)
    if abs(number) > _LARGEST:
        raise InputError("the outcome is beyond ±1e50, far from every law's mean. Check it.")
    return [number**power for power in range(cell.powers)]


def sums_entries(sums: Mapping[Cell, Sequence[fmpq]]) -> list[list[int | str]]:
    """For a saved learner: each cell's row, column and count, then its other sums as text."""
    return [[*cell, int(count), *map(str, others)] for cell, (count, *others) in sorted(sums.items())]


def read_sums(entry: list[object], cells: Mapping[Cell, NamedCell]) -> tuple[Cell, list[fmpq]]:
    """One of `sums_entries`."""
    match entry:
        case [int(row), int(column), int(count), *texts] if (row, column) in cells and 0 < count <= _MOST_STAGES:
            cell = cells[row, column]
            others = [fmpq(text) for text in texts if isinstance(text, str) and _RATIONAL.fullmatch(text)]
            if len(others) == len(texts) == cell.powers - 1 and _can_occur([fmpq(count), *others], cell.kind):
                return (row, column), [fmpq(count), *others]
    raise InputError(f"{quoted(entry)} is not a row, a column, a positive count and the sums of that cell's outcomes.")


def _can_occur(sums: list[fmpq], kind: type[NamedLaw]) -> bool:
    count, total, *squares = sums
    if any(abs(amount) > count * _LARGEST**power for power, amount in enumerate(sums)):
        return False
    if kind.integers and (total < 0 or total.q != 1):
        return False
    return all(total**2 <= count * square for square in squares)
