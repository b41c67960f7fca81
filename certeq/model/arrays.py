"""The number rule on a whole array at once."""

import math
from collections.abc import Callable
from functools import reduce
from operator import iconcat
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.errors import InputError, located
from certeq.model.numbers import near_a_fraction, plain_decimals

_GRID = 10_000


def read_array(
    array: Any, read: Callable[[object], fmpq], low: float = -math.inf, high: float = math.inf
) -> tuple[list[fmpq], NDArray[np.intp]]:
    """The distinct numbers of a three-way array in rising order, and where each stands.

    `read` has the last word on every entry but the floats from `low` to `high` that the rule leaves alone.
    """
    given = _three_way(array)
    flat = given.ravel()
    on_grid = _on_grid(flat, max(low, -10), min(high, 10)) if flat.dtype == np.float64 else None
    if on_grid:
        return on_grid[0], on_grid[1].reshape(given.shape)
    if flat.dtype == object:
        seen: dict[object, int] = {}
        ids = np.array([seen.setdefault(x if type(x) is str else id(x), len(seen)) for x in flat.tolist()])
        distinct = flat[np.unique(ids, return_index=True)[1]]
    else:
        distinct, ids = np.unique(flat, return_inverse=True)
    if flat.dtype == np.float64:
        numbers, doubtful = _plain(distinct, low, high)
    else:
        numbers = [fmpq(0)] * len(distinct)
        doubtful = list(range(len(distinct)))
    for k in doubtful:
        try:
            numbers[k] = read(distinct[k])
        except InputError:
            parameter, row, column = np.unravel_index(np.argmax(ids == k), given.shape)
            with located(f"parameter {parameter}, row {row}, column {column}"):
                raise
    # The rule may have made two numbers equal, or have moved one past its neighbour.
    if not all(numbers[k - 1] < numbers[k] for j in doubtful for k in (j, j + 1) if 0 < k < len(numbers)):
        numbers, ids = _sorted(numbers, ids)
    return numbers, ids.reshape(given.shape)


def _three_way(array: Any) -> NDArray[Any]:
    if np.any(getattr(array, "_mask", False)):
        raise InputError("the array has masked entries. Give a number for each.")
    given = _from_lists(array) if isinstance(array, list | tuple) else np.asarray(array)
    if given.ndim != 3 or not given.size:
        raise InputError(f"the array has shape {given.shape}. Give one of shape (parameters, rows, columns).")
    return given


def _from_lists(nested: Any) -> NDArray[Any]:
    """NumPy would round a large integer, widen a float32, and take True for 1."""
    entries = [nested]
    shape = []
    for _ in range(3):
        if not set(map(type, entries)) <= {list, tuple}:
            entries = [part if isinstance(part, list | tuple) else _parts(np.asarray(part)) for part in entries]
        lengths = set(map(len, entries))
        if len(lengths) != 1 or 0 in lengths:
            raise InputError("the lists are ragged, empty or too shallow. Give the shape (parameters, rows, columns).")
        shape.append(lengths.pop())
        entries = reduce(iconcat, entries, [])
    kinds = set(map(type, entries))
    small = int not in kinds or all(abs(entry) < 2**53 for entry in entries if type(entry) is int)
    return np.fromiter(entries, np.float64 if small and kinds <= {float, int, np.float64} else object).reshape(shape)


def _parts(array: NDArray[Any]) -> list[Any]:
    return list(array) if array.ndim else []


def _on_grid(flat: NDArray[np.float64], low: float, high: float) -> tuple[list[fmpq], NDArray[np.intp]] | None:
    """Small decimals of up to four places, the usual case, need no sorting and no text."""
    if not low <= flat.min() <= flat.max() <= high:
        return None
    steps = np.rint(flat * _GRID)
    if not np.array_equal(steps / _GRID, flat):
        return None
    first = int(steps.min())
    offsets = steps.astype(np.intp) - first
    used = np.bincount(offsets) > 0
    return [fmpq(first + step, _GRID) for step in np.flatnonzero(used).tolist()], (np.cumsum(used) - 1)[offsets]


def _plain(values: NDArray[np.float64], low: float, high: float) -> tuple[list[fmpq], list[int]]:
    """Each float's shortest decimal, and the positions at which that may not be the answer."""
    # Outside these sizes Python prints an exponent.
    usual = (low <= values) & (values <= high) & (np.abs(values) >= 1e-4) & (np.abs(values) < 1e15)
    values = np.where(usual, values, 0)
    texts = list(map(repr, values.tolist()))
    near = np.flatnonzero(near_a_fraction(values)).tolist()
    return plain_decimals(texts), [k for k in near if len(texts[k]) >= 12 or texts[k] == "0.0"]


def _sorted(numbers: list[fmpq], ids: NDArray[np.intp]) -> tuple[list[fmpq], NDArray[np.intp]]:
    rising: list[fmpq] = []
    positions = np.empty(len(numbers), dtype=np.intp)
    for k in sorted(range(len(numbers)), key=numbers.__getitem__):
        if not rising or rising[-1] != numbers[k]:
            rising.append(numbers[k])
        positions[k] = len(rising) - 1
    return rising, positions[ids]
