"""`certeq.solve`: one matrix game, or each game of a family."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, Unpack

import numpy as np
from flint import fmpq

from certeq.checks.conditions.solution import Solution, family_solution, matrix_solution
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import Bimatrix, GameSource, Matrix
from certeq.model.arrays import read_array
from certeq.model.errors import InputError
from certeq.model.family import Layout
from certeq.model.matrices import entries_of, is_default, is_frame
from certeq.model.numbers import NumberReader
from certeq.model.results import Result
from certeq.symbolic.games import Cells

_SHAPE = "Give a matrix with rows of one length, such as [[4, 1], [1, 2]]"


@takes_reading
def solve(source: GameSource | Matrix | Bimatrix, **reading: Unpack[Reading]) -> Solution:
    """Solve a zero-sum game exactly, or each game of a family. The rows maximise, unless the game holds costs.

    Args:
        source: a matrix (lists, NumPy, SymPy, pandas, or a constant-sum `nashpy.Game`), or anything that `load` takes.
        **reading: the keywords of `load`.

    Returns:
        A `Solution`, with the value, central optimal strategies and the relevant rows and columns.

    Raises:
        InputError: if the source is no matrix or family, or the game is not constant-sum.

    Example:
        >>> solution = certeq.solve([[4, 1], [1, 2]])
        >>> solution.value, solution.x_star
        (Fraction(7, 4), (Fraction(1, 4), Fraction(3, 4)))
    """
    given: Any = source
    if _is_loaded(given):
        return family_solution(load_family(given, **reading))
    if reading.get("set") or reading.get("pool") is not None:
        raise InputError("a matrix has no symbols or counts. Drop `set` and `pool`, or give a game file.")
    if hasattr(given, "payoff_matrices"):
        given = _constant_sum(*given.payoff_matrices)
    given = entries_of(given)
    if reading.get("labels") not in (None, "none"):
        raise InputError("a matrix has no labels. Drop `labels`, or give a file or a frame.")
    if any(reading.get(name) is not None for name in ("diagonal", "objective", "entries")):
        parameter = {reading.get("entries") or "deterministic": _matrix(given)}
        return family_solution(load_family({"parameters": [parameter]}, **reading))
    reader = NumberReader()
    cells = _cells(given, reader)
    return matrix_solution(cells, reader.adjustments)


def _is_loaded(source: Any) -> bool:
    """Whether the source is one for `load`. A frame of numbers with no labels is just a matrix."""
    if is_frame(source):
        unlabelled = is_default(source.index) and is_default(source.columns)
        return not unlabelled or any(column.dtype.kind not in "iuf" for _, column in source.items())
    first = source[0] if isinstance(source, list | tuple) and source else source
    return isinstance(source, Layout | Mapping | Result) or isinstance(first, str | os.PathLike) or is_frame(first)


def _constant_sum(ours: Any, theirs: Any) -> Any:
    """The row player's matrix, if the two players' payoffs have one sum in every cell."""
    first = _cells(ours, NumberReader()).astype(object)
    second = _cells(theirs, NumberReader()).astype(object)
    if first.shape == second.shape:
        totals = first + second
        # Payoffs computed in floats, as 1 - A, are off in their last digit.
        in_floats = any(np.asarray(matrix).dtype.kind == "f" for matrix in (ours, theirs))
        slack = max(abs(first).max(), abs(second).max()) * fmpq(int(in_floats), 2**48)
        if totals.max() - totals.min() <= slack:
            return ours
    raise InputError(
        "the game is not zero-sum or constant-sum. "
        "To find what the row player can guarantee, give `game.payoff_matrices[0]`."
    )


def _cells(source: Any, reader: NumberReader) -> Cells:
    """The entries under the number rule, in an array of their own. Machine integers stay as they are."""
    matrix = _matrix(source)
    if type(matrix) is np.ndarray and matrix.dtype.kind in "iu":
        return matrix.copy()
    if isinstance(matrix, list | tuple) and {*map(type, chain.from_iterable(matrix))} == {int}:
        with suppress(OverflowError):
            return np.array(matrix, dtype=np.int64)
    games = matrix[None] if type(matrix) is np.ndarray and matrix.dtype.kind == "f" else [matrix]
    try:
        # A SymPy Float is no Python float, but it prints as one.
        numbers, ids = read_array(games, lambda x: reader.number(str(x) if getattr(x, "is_Float", False) else x))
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
