"""Signs, in the numbers of a table, that some of its lines are not actions.

Each function speaks of rows, and serves for columns on the transpose. A blank is NaN. Floats are enough here: a sign
only raises a question.
"""

from collections.abc import Callable
from math import prod

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_SUMMARIES: dict[str, Callable[..., Numbers]] = {
    "sum": np.nansum,
    "mean": np.nanmean,
    "maximum": np.nanmax,
    "minimum": np.nanmin,
}


def counts_up(line: Numbers) -> bool:
    return bool(line[0] % 1 == 0 and (np.diff(line) == 1).all())


def starts_with_labels(numbers: Numbers, *, named: bool) -> bool:
    """Whether the first row may well be the labels of the others.

    named: whether a word stands before it, as a corner would.
    """
    line = numbers[0]
    rest = numbers[1:]
    if not rest.size or not line.min() >= 0 or len(set(line)) < len(line):
        return False
    # Every small example would count up: 0,1 over 1,0, or 1,2 over 3,4.
    small = len(rest) == 1 and len(line) <= 2
    if len(line) == 1:
        return bool(line[0] == 0 and not small)
    if counts_up(line) and (line[0] > 99 or (line[0] == 0 and not small)):
        return True
    if len(rest) == 1:
        return False
    steps = np.diff(line)
    whole = (line % 1 == 0).all()
    if whole and line.min() > 10 * max(np.nanmax(abs(rest)), 1):
        return True
    if steps.min() < 0:
        return False
    even = np.allclose(steps, steps[0]) if len(line) > 2 else line.tolist() == [1, 2]
    if even or line.min() > np.nanmax(rest):
        return True
    return named and bool(len(line) > 2 or counts_up(line) or (whole and (rest % 1 > 0).any()))


def lists_cells(numbers: Numbers) -> bool:
    """Whether the first two or three columns hold each combination of their values once, as a long table's do."""
    for width in range(2, min(numbers.shape[1], 4)):
        sizes = [len(np.unique(column)) for column in numbers.T[:width]]
        if min(sizes[-2:]) > 1 and prod(sizes) == len(numbers) == len(np.unique(numbers[:, :width], axis=0)):
            return True
    return False


def summaries(line: Numbers, others: Numbers) -> list[str]:
    """What the line is of the other rows, up to its rounding: their "sum", "mean", "maximum" or "minimum"."""
    if len(others) < 2 or not line.size or np.nanmin(others) == np.nanmax(others):
        return []
    places = _places(line)
    # With few places, a match up to rounding would often be chance.
    rounded = places > 1 or places > _places(others)
    half_unit = 10.0**-places / 2 if rounded else 0
    noise = 1e-12 * np.nanmax(abs(others))
    slack = {"sum": half_unit * min(len(others), 3), "mean": half_unit}
    return [
        name
        for name, summary in _SUMMARIES.items()
        if np.allclose(line, summary(others, axis=0), rtol=1e-12, atol=slack.get(name, 0) + noise)
    ]


def _places(numbers: Numbers) -> int:
    return next((places for places in range(15) if np.array_equal(numbers.round(places), numbers, equal_nan=True)), 15)
