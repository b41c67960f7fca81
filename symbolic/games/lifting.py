"""The exact solution of a square block of machine integers with a short determinant, from its inverse in floats.

It is iterative refinement with exact residuals. With FLINT's solver in its place, a sparse 200×200 game takes
1.4 times as long.
"""

import math
from fractions import Fraction

import numpy as np
from flint import fmpq

from certeq.model.numeric import ULP, ExactArray, Floats
from certeq.symbolic.games.payoffs import Cells, bordered, exact_product

_LEAST_SIZE = 40
_MOST_BITS_A_ROW = 3
"""FLINT is quicker on a smaller block, or on one with a longer determinant."""
_LEAST_BITS = 12
_MOST_BITS = 40
_SPARE_BITS = 16

Pair = tuple[fmpq, list[fmpq], list[fmpq]]
"""The v, x and y such that x and y sum to 1, and hold every column and every row of a block to v."""


def lifted_pair(block: Cells) -> Pair | None:
    """The block's pair, proven to be the only one. None means that this method does not suit the block."""
    if block.dtype == object or len(block) < _LEAST_SIZE:
        return None
    least = int(block.min())
    system = bordered(block - least)
    floats = system.astype(np.float64)
    determinant_bits = np.linalg.slogdet(floats)[1] / math.log(2)
    if not -1 < determinant_bits <= _MOST_BITS_A_ROW * len(block):
        return None
    inverse = np.asarray(np.linalg.inv(floats), np.float64)
    bits = _bits_a_step(floats, inverse)
    if bits < _LEAST_BITS:
        return None
    # Every denominator divides the determinant, and a fraction is known from twice as many bits as its denominator has.
    length = math.ceil(determinant_bits) + _SPARE_BITS
    steps = math.ceil(2 * length / bits)
    refined = _refined(np.array([system.T, system]), np.array([inverse.T, inverse]), bits, steps)
    fractions = _fractions(refined, steps * bits, length)
    for_rows = fractions[: len(system)]
    for_columns = fractions[len(system) :]
    unit = [1] + [0] * len(block)
    if exact_product(system.T, for_rows) != unit or exact_product(system, for_columns) != unit:
        return None
    return least - for_rows[0], for_rows[1:], for_columns[1:]


def _bits_a_step(system: Floats, inverse: Floats) -> int:
    """How many bits of the solution the inverse gives at a time. If any, the system is proven regular."""
    misfit = np.linalg.norm(inverse @ system - np.eye(len(system)), np.inf)
    rounding = (len(system) + 2) * ULP * (np.abs(inverse) @ np.abs(system).sum(axis=1)).max()
    return int(min(-math.log2(misfit + ULP) - 4, _MOST_BITS)) if misfit + rounding < 0.5 else 0


def _refined(systems: Cells, inverses: Floats, bits: int, steps: int) -> ExactArray:
    """Integers near 2^(bits·steps) times the solutions for the right side (1, 0, ..., 0), one system after another."""
    residuals = np.zeros((*systems.shape[:2], 1), np.int64)
    residuals[:, 0] = 1
    scaled = np.ldexp(inverses, bits)
    numbers = np.zeros(residuals.size, object)
    for _ in range(steps):
        digits = np.rint(scaled @ residuals.astype(np.float64)).astype(np.int64)
        # Both terms may wrap round, but their difference is small.
        residuals = (residuals << bits) - systems @ digits
        numbers = (numbers << bits) + digits.ravel().astype(object)
    return numbers


def _fractions(numbers: ExactArray, places: int, length: int) -> list[fmpq]:
    """The fractions near these numbers over 2^places, given that a common denominator has up to `length` bits."""
    scale = 1 << places
    denominator = 1
    fractions = []
    for number in numbers.tolist():
        multiple = number * denominator
        numerator = (multiple + scale // 2) >> places
        if abs(multiple - (numerator << places)) > denominator << _SPARE_BITS:
            nearest = Fraction(multiple, scale).limit_denominator(max(1, (1 << length) // denominator))
            numerator = nearest.numerator
            denominator *= nearest.denominator
        fractions.append(fmpq(numerator, denominator))
    return fractions
