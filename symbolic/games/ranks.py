"""Independence and dimension, by way of a prime."""

from collections.abc import Sequence
from hashlib import shake_128

import numpy as np
from flint import nmod_mat

from certeq.model.numeric import Floats
from certeq.symbolic.games.payoffs import Cells, bordered, exact_matrix, integer_matrix, is_sparse

_PRIME = 2**61 - 1
_MIXTURES = 20
_SPARE_MIXTURES = 4
_LARGEST_SHARE = 2**15


def independent_columns(cells: Cells) -> list[int]:
    """The first columns that are independent modulo a prime. They are truly so; that they span the rest is a guess.

    Handing a large matrix to FLINT costs more than reducing it. Without the mixtures, a 200×200 game of rank 5 takes
    1.9 times as long.
    """
    if cells.dtype != object and min(cells.shape) >= 4 * _MIXTURES and not is_sparse(cells) and _mixes_exactly(cells):
        # Columns that are independent in a few mixtures of the rows are so in the matrix, and at a low rank span it.
        mixtures = _mixing(len(cells)) @ cells.astype(np.float64)
        rank = int(np.linalg.matrix_rank(mixtures @ mixtures.T, hermitian=True))
        if rank + _SPARE_MIXTURES <= _MIXTURES:
            columns = _pivot_columns(mixtures[: rank + _SPARE_MIXTURES].astype(np.int64))
            if len(columns) <= rank:
                return columns
    return _pivot_columns(cells)


def _mixes_exactly(cells: Cells) -> bool:
    """Whether floats hold every sum in a mixture of the rows."""
    return int(np.abs(cells).max()) * len(cells) * _LARGEST_SHARE < 2**53


def _mixing(height: int) -> Floats:
    """Fixed, unrelated whole numbers, by mixture and row."""
    return np.frombuffer(shake_128().digest(2 * _MIXTURES * height), "<i2").reshape(_MIXTURES, height).astype(float)


def _pivot_columns(cells: Cells) -> list[int]:
    height, width = cells.shape
    try:
        if cells.dtype == object:
            residues = nmod_mat(height, width, cells.ravel().tolist(), _PRIME)
        else:
            residues = nmod_mat(integer_matrix(cells), _PRIME)
    except ZeroDivisionError:
        return []
    echelon, rank = residues.rref()
    columns = iter(range(width))
    return [next(column for column in columns if echelon[row, column]) for row in range(rank)]


def optimal_dimension(cells: Cells, rows: Sequence[int], columns: Sequence[int]) -> int:
    """The dimension of X*, given the relevant sets."""
    equations = bordered(cells.take(rows, 0).take(columns, 1))
    rank = len(independent_columns(equations))
    return len(equations) - (rank if rank == min(equations.shape) else int(exact_matrix(equations).rref()[1]))
