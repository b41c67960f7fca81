"""The counts that a family's laws were estimated from."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from certeq.model.errors import InputError, quoted
from certeq.model.numbers import read_number
from certeq.model.rationals import to_fraction

DEFAULT_LEVEL = Fraction(1, 100)
DEFAULT_CONFIDENCE = Fraction(99, 100)
LEAST_CONFIDENCE = Fraction(1, 2)
MOST_CONFIDENCE = 1 - Fraction(1, 10**12)
MAX_TRIALS = 10**12


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """The counts behind a family. The arrays are indexed by parameter, row and column.

    trials: 0 where the law was given, and not measured.
    sides: for each measured cell, the indices into the family's outcomes of a failure and of a success.
    level: the α of the test that pools cells in the learner's model. At 1, nothing is pooled.
    confidence: the chance, over the data, that the claims about the true games hold.
    """

    successes: NDArray[np.int64]
    trials: NDArray[np.int64]
    sides: NDArray[np.intp]
    level: Fraction = DEFAULT_LEVEL
    confidence: Fraction = DEFAULT_CONFIDENCE

    @property
    def uncertain(self) -> NDArray[np.bool_]:
        """The cells whose law the counts leave in doubt: those that were measured, and have two outcomes."""
        two_outcomes: NDArray[np.bool_] = self.sides[..., 0] != self.sides[..., 1]
        return two_outcomes & (self.trials > 0)


def read_level(given: object) -> Fraction:
    level = DEFAULT_LEVEL if given is None else to_fraction(read_number(given, "pool"))
    if not 1e-100 <= level <= 1:
        raise InputError(f"pool: {quoted(given)} is out of range. Give a level above 0, such as 0.01; 1 pools nothing.")
    return level


def read_confidence(given: object) -> Fraction:
    confidence = DEFAULT_CONFIDENCE if given is None else to_fraction(read_number(given, "confidence"))
    if not LEAST_CONFIDENCE <= confidence <= MOST_CONFIDENCE:
        raise InputError(
            f"confidence: {quoted(given)} is out of range. Give a chance from 50% to 1 − 1e-12, as in 99% or 0.99."
        )
    return confidence
