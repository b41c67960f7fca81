"""Exact solutions of a bordered system and of its transpose.

For a large system of small integers, one float inverse yields the solution's binary digits 32 at a time, and
a continued fraction yields its denominator. That is a few times quicker than FLINT, which solves all the others.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.model.numeric import Floats
from certeq.symbolic.games.payoffs import Cells, exact_matrix

_WORD = 32


def unit_solutions(system: Cells) -> Iterator[list[fmpq]]:
    """The z with system·z = (1, 0, ..., 0), then the same for the transpose. Raises ZeroDivisionError if singular."""
    matrix, unit = exact_matrix(system), fmpq_mat(len(system), 1)
    unit[0, 0] = 1
    if system.dtype != object and len(system) > 40 and np.abs(system).max() < 2**24:
        bits = float(np.linalg.slogdet(system)[1] / np.log(2))
        if bits > 0:
            inverse = np.linalg.inv(system)
            for exact, cells, rough in ((matrix, system, inverse), (matrix.transpose(), system.T, inverse.T)):
                numerators, denominator = _lifted(np.ascontiguousarray(cells), rough, int(bits) + 4)
                column = fmpq_mat(len(system), 1, numerators)
                proven = exact * column == unit * denominator
                yield (column / denominator if proven else exact.solve(unit)).entries()
            return
    yield matrix.solve(unit).entries()
    yield matrix.transpose().solve(unit).entries()


def _lifted(system: Cells, inverse: Floats, bits: int) -> tuple[list[int], int]:
    """A guess at the numerators and their common denominator, which has at most so many bits."""
    count = 2 * bits // _WORD + 4
    words, residual = np.zeros((count + 2, len(system)), dtype=np.int64), np.eye(1, len(system), dtype=np.int64)[0]
    for place in reversed(range(count)):
        residual <<= _WORD
        words[place] = inverse @ residual
        residual -= system @ words[place]
    for place in range(count + 1):
        words[place + 1] += words[place] >> _WORD
    scaled = [int.from_bytes(number.tobytes(), "little", signed=True) for number in words.T.astype("<u4")]
    places, denominator = count * _WORD, 1
    half = 1 << places - 1
    for number in scaled:
        rest = (number * denominator + half & 2 * half - 1) - half
        if rest.bit_length() > bits + 2 * _WORD and denominator.bit_length() < bits:
            denominator *= Fraction(rest, 2 * half).limit_denominator((1 << bits) // denominator).denominator
    return [number * denominator + half >> places for number in scaled], denominator
