"""`certeq.solve`: one matrix game, or each game of a family."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, Unpack

import numpy as np

from certeq.checks.conditions.solution import Solution, family_solution, matrix_solution
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.model.arrays import read_array
from certeq.model.errors import InputError
from certeq.model.family import Layout
from certeq.model.numbers import NumberReader
from certeq.model.results import Result
from certeq.symbolic.games import Cells

_SHAPE = "Give a matrix with rows of one length, such as [[4, 1], [1, 2]]"


@takes_reading
def solve(source: Any, **reading: Unpack[Reading]) -> Solution:
    """Solve a zero-sum game exactly: its value, central optimal strategies and relevant sets. The rows maximise.

    source: a matrix (lists, NumPy, SymPy, or a zero-sum `nashpy.Game`), a family, or anything that `load` takes.
    reading: the keywords of `load`.

    >>> solve([[4, 1], [1, 2]]).value
    Fraction(7, 4)
    """
    paths = source if isinstance(source, list | tuple) else [source]
    if isinstance(source, Layout | Mapping | Result) or (paths and isinstance(paths[0], str | os.PathLike)):
        return family_solution(load_family(source, **reading))
    if reading.get("set") or reading.get("pool") is not None:
        raise InputError("a matrix has no symbols or counts. Drop `set` and `pool`, or give a game file.")
    reader = NumberReader()
    if hasattr(source, "payoff_matrices"):
        cells, theirs = (_cells(matrix, reader) for matrix in source.payoff_matrices)
        if not np.array_equal(cells.astype(object), -theirs.astype(object)):
            raise InputError(
                "the game is not zero-sum. To find what the row player can guarantee, give `game.payoff_matrices[0]`."
            )
    else:
        cells = _cells(source, reader)
    return matrix_solution(cells, reader.adjustments)


def _cells(source: Any, reader: NumberReader) -> Cells:
    """The entries under the number rule, in an array of their own. Machine integers stay as they are."""
    matrix = _matrix(source)
    if type(matrix) is np.ndarray and matrix.dtype.kind in "iu":
        return matrix.copy()
    if isinstance(matrix, list | tuple) and {*map(type, chain.from_iterable(matrix))} == {int}:
        with suppress(OverflowError):
            return np.array(matrix, dtype=np.int64)
    try:
        # A SymPy Float is no Python float, but it prints as one.
        numbers, ids = read_array([matrix], lambda x: reader.number(str(x) if getattr(x, "is_Float", False) else x))
    except InputError as error:
        raise InputError(str(error).removeprefix("parameter 0, ")) from None
    return np.asarray(np.fromiter(numbers, object)[ids[0]])


def _matrix(source: Any) -> Any:
    """An array or lists, with rows of one length."""
    if type(source) is not np.ndarray and hasattr(source, "tolist"):
        source = source.tolist()
    if isinstance(source, list | tuple):
        for place, row in enumerate(source):
            if not (isinstance(row, list | tuple) or np.ndim(row) == 1):
                raise InputError(f"row {place} is not a list of numbers. {_SHAPE}.")
            if len(row) != len(source[0]):
                raise InputError(f"row {place} has length {len(row)}, and row 0 has {len(source[0])}. {_SHAPE}.")
        shape = (len(source), *np.array(source[0], dtype=object).shape) if source else (0,)
    elif hasattr(source, "__array__"):
        source = np.asarray(source)
        shape = source.shape
    else:
        raise InputError(f"cannot solve a {type(source).__name__}. {_SHAPE}, a family or a path.")
    if len(shape) != 2 or not all(shape):
        raise InputError(f"the array has shape {shape}. {_SHAPE}; for several, use `Family.deterministic`.")
    return source
