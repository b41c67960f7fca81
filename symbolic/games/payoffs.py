"""A rational matrix beside its image in floats, and the exact tests that make a guess a proof."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from certeq.model.numeric import ULP, Floats
from certeq.symbolic.games.saddle import Saddle

Cells = NDArray[Any]
"""Exact numbers: `fmpq` objects, or int64 small enough to add up."""

_ZERO = fmpq(0)
_FEW_CELLS = 2000
_SHORT = 2**32


@dataclass(frozen=True)
class Payoffs:
    """A game as one player sees it, with that player's actions as the rows.

    floats: the cells, shifted and scaled into [-1, 1], each to within 2^-51.
    sign: 1 if the player maximises, else -1.
    """

    cells: Cells
    floats: Floats
    sign: int = 1

    @classmethod
    def of(cls, cells: Cells) -> "Payoffs":
        if cells.dtype != object:
            size = max(int(cells.max()), -int(cells.min()))
            small = size < 2**52 and size * max(cells.shape) < 2**62
            cells = cells.astype(np.int64) if small else np.asarray(np.frompyfunc(fmpq, 1, 1)(cells))
        return cls(cells, float_image(cells))

    @property
    def opponent(self) -> "Payoffs":
        return Payoffs(self.cells.T, self.floats.T, -self.sign)

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Cells:
        return self.cells.take(rows, 0).take(columns, 1)

    def earnings(self, rows: Sequence[int], weights: Sequence[fmpq], columns: Sequence[int]) -> list[fmpq]:
        """What these weights on these rows earn in each of the columns."""
        return exact_product(self.block(rows, columns).T, weights)

    def is_strictly_optimal(
        self, value: fmpq, rows: Sequence[int], weights: Sequence[fmpq], tight: Sequence[int]
    ) -> bool:
        """Whether the weights are strictly optimal, given that they sum to 1 and earn the value in the tight columns.

        That is, each weight is positive, and each other column is better for the player than the value.
        """
        if not all(weight.p > 0 for weight in weights):
            return False
        earned = np.dot([self.sign * float(weight) for weight in weights], self.floats.take(rows, 0)).tolist()
        # Each product is within (rows + 8)·2^-52 of the truth, in any order of summation.
        level = earned[tight[0]]
        error = 4 * (len(rows) + 8) * ULP
        known = set(tight)
        if min(earned) < level - error:
            return False
        close = [column for column, amount in enumerate(earned) if amount <= level + error and column not in known]
        return not close or all((amount - value) * self.sign > 0 for amount in self.earnings(rows, weights, close))

    def saddle(
        self, value: fmpq, rows: Sequence[int], x: Sequence[fmpq], columns: Sequence[int], y: Sequence[fmpq]
    ) -> Saddle[fmpq]:
        """The pair with these weights on these supports."""
        height, width = self.cells.shape
        return Saddle(value, _spread(x, rows, height), _spread(y, columns, width), tuple(rows), tuple(columns))


def as_integers(cells: Cells) -> tuple[Cells, int] | None:
    """Rationals as machine integers and their common denominator, if those are short."""
    flat = cells.ravel()
    # Equal cells are mostly one object, and a hash of each `fmpq` would cost more than all the rest.
    _, firsts, places = np.unique(
        np.fromiter(map(id, flat), np.intp, len(flat)), return_index=True, return_inverse=True
    )
    numbers = flat[firsts].tolist()
    denominator = 1
    for number in numbers:
        denominator = math.lcm(denominator, int(number.q))
        if denominator >= _SHORT:
            return None
    integers = [int((number * denominator).p) for number in numbers]
    if max(map(abs, integers)) >= _SHORT:
        return None
    return np.array(integers, np.int64)[places].reshape(cells.shape), denominator


def float_image(cells: Cells) -> Floats:
    """The cells less a typical one, scaled into [-1, 1]. Each is rounded just once."""
    flat = cells.ravel()
    sample = sorted(flat[:: len(flat) // 31 + 1].tolist())
    shifted = cells - sample[len(sample) // 2]
    with suppress(OverflowError):
        floats = shifted.astype(np.float64)
        size = np.abs(floats).max()
        if size > 1e-200:
            return np.asarray(np.ldexp(floats, -np.frexp(size)[1]))
    size = np.abs(shifted).max()
    return np.asarray(shifted / (size or 1), dtype=np.float64)


def exact_matrix(cells: Cells) -> fmpq_mat:
    height, width = cells.shape
    if cells.dtype == object:
        return fmpq_mat(height, width, cells.ravel().tolist())
    return fmpq_mat(integer_matrix(cells))


def is_sparse(cells: Cells) -> bool:
    """Whether most of these machine integers are 0."""
    return bool(4 * np.count_nonzero(cells) <= cells.size)


def integer_matrix(cells: Cells) -> fmpz_mat:
    """Machine integers as a FLINT matrix. Where most are 0, it is quicker to hand over only the others."""
    height, width = cells.shape
    if cells.size < 100 or not is_sparse(cells):
        return fmpz_mat(height, width, cells.ravel().tolist())
    matrix = fmpz_mat(height, width)
    rows, columns = cells.nonzero()
    for row, column, cell in zip(rows.tolist(), columns.tolist(), cells[rows, columns].tolist(), strict=True):
        matrix[row, column] = cell
    return matrix


def exact_product(cells: Cells, vector: Sequence[fmpq]) -> list[fmpq]:
    """cells·vector. Handing machine integers to FLINT costs more than the product, so NumPy takes short vectors.

    With FLINT alone, a 200×200 game of rank 5 takes 1.9 times as long.
    """
    column = fmpq_mat(len(vector), 1, list(vector))
    if cells.dtype != object and cells.size > _FEW_CELLS:
        numerators, denominator = column.numer_denom()
        rest = np.array(list(map(int, numerators.entries())), object)
        # The numerators are split into digits so short that no sum of products overflows.
        bits = 62 - int(np.abs(cells).max()).bit_length() - len(vector).bit_length()
        length = int(np.abs(rest).max()).bit_length() + 1
        if 0 < length <= bits * len(vector) // 16:
            totals = np.zeros(len(cells), object)
            for shift in range(0, length, bits):
                digits = rest >> shift if shift + bits >= length else (rest >> shift) & ((1 << bits) - 1)
                totals += (cells @ digits.astype(np.int64)).astype(object) << shift
            return [fmpq(total, denominator) for total in totals.tolist()]
    return list((exact_matrix(cells) * column).entries())


def bordered(block: NDArray[Any]) -> NDArray[Any]:
    """K = [[0, 1], [1, A]]. If K·(-v, y) = (1, 0), then y sums to 1 and holds each row of A to v."""
    height, width = block.shape
    system = np.empty((height + 1, width + 1), dtype=block.dtype)
    system[0] = system[:, 0] = 1
    system[0, 0] = 0
    system[1:, 1:] = block
    return system


def _spread(weights: Sequence[fmpq], support: Sequence[int], size: int) -> tuple[fmpq, ...]:
    full = [_ZERO] * size
    for place, weight in zip(support, weights, strict=True):
        full[place] = weight
    return tuple(full)
