"""The witnesses of the upper bounds, as a certificate states them."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Compensation:
    """The constants of docs/theory/bounds.md, B4."""

    s: Fraction
    M: Fraction
    delta: Fraction
    step: Fraction
