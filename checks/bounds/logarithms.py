"""Amounts that are kept as logarithms, so that laws 1e-200 apart overflow nothing."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from certeq.model.errors import SolverError
from certeq.model.numeric import Floats
from certeq.model.precision import float_log
from certeq.model.rationals import decimal

_FEW_TERMS = 100
_DIGITS = 9
_SLACK = 2e-9
"""Far more than the rounding of the logarithms, and room for a verifier that rounds in another way."""
_LOG_TEN = math.log(10)


def log_of(amount: fmpq) -> float:
    """The logarithm to within a few roundings of its size or of 1, and -inf for an amount that is not positive."""
    if amount.p <= 0:
        return -math.inf
    return math.log(amount) if amount.height_bits() < 1000 else float_log(amount)


def ceiling(logarithm: float) -> Fraction | None:
    """The amount as a decimal of 9 digits, rounded up; None if it is infinite."""
    if math.isnan(logarithm):
        raise SolverError("the floats gave no number for a bound. Try --no-bounds.")
    if math.isinf(logarithm):
        return None if logarithm > 0 else Fraction(0)
    raised = logarithm + _SLACK
    power = math.floor(raised / _LOG_TEN) + 1 - _DIGITS
    return decimal(math.ceil(math.exp(raised - power * _LOG_TEN)), power)


def added(first: float, second: float) -> float:
    """The logarithm of the sum of two amounts."""
    larger, lesser = (first, second) if first > second else (second, first)
    if math.isinf(larger) and not math.isnan(lesser):
        return larger
    return larger + math.log1p(math.exp(lesser - larger))


def total(logarithms: Floats | Sequence[float]) -> float:
    """The logarithm of a sum, from those of its terms."""
    if len(logarithms) <= _FEW_TERMS:
        return float(np.logaddexp.reduce(logarithms))
    terms = np.asarray(logarithms)
    largest: float = terms.item(terms.argmax())
    return largest + math.log(np.exp(terms - largest).sum()) if math.isfinite(largest) else largest
