"""From exact numbers to floats, and back."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from flint import arb

from certeq.checks.verifier.arithmetic import Real
from certeq.model.numeric import ROUNDOFF, Floats


class Range(NamedTuple):
    lower: Floats
    upper: Floats


def above(number: Real) -> float:
    """A float that is safely above a number and above 0, unless the number is 0."""
    ball = arb(number)
    if ball.is_zero():
        return 0.0
    return max(float(ball.upper()), 0.0) * (1 + 8 * ROUNDOFF) + 2.0**-500


def below(number: Real) -> float:
    """A float that is safely below a number, and never huge or tiny. It is −1 if the number may be negative."""
    ball = arb(number)
    if not ball >= 0:
        return -1.0
    rounded = min(float(ball.lower()) * (1 - 8 * ROUNDOFF), 2.0**500)
    return rounded if rounded > 2.0**-500 else 0.0


def sum_above(terms: Floats) -> arb:
    """An upper bound on the sum of nonnegative terms, each of which may have been rounded down 16 times."""
    return arb(float(terms.sum())) * (1 + 2 * (len(terms) + 16) * ROUNDOFF)


def floats(numbers: Iterable[Real]) -> Floats:
    return np.array([float(arb(number)) for number in numbers])


def float_pairs(balls: list[arb]) -> Floats:
    """Each number as the sum of two floats: the high parts, and then the low parts."""
    high = floats(balls)
    low = floats(ball - part for ball, part in zip(balls, high.tolist(), strict=True))
    return np.array([high, low])
