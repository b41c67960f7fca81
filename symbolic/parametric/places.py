"""The places at which rational functions are ordered: a real number, just beside one, or a point in several symbols.

Polynomials are `fmpq_poly` at `At` and `Beside`, and `fmpq_mpoly` at a `Point`.
"""

from dataclasses import dataclass

from flint import fmpq, fmpq_poly

from certeq.model.ratios import Polynomial
from certeq.symbolic.parametric.reals import Real, sign_of

_STEP = fmpq(1, 2**32)


@dataclass(frozen=True)
class At:
    """A real algebraic number α. The functions without a pole there, taken by their values, are the field Q(α)."""

    number: Real

    def sign(self, polynomial: fmpq_poly) -> int:
        return self.number.sign(polynomial)

    def residue(self, numerator: fmpq_poly, denominator: fmpq_poly) -> fmpq_poly:
        """The one polynomial of least degree that has the ratio's value."""
        minimal = self.number.minimal
        return (numerator if denominator.is_one() else numerator * denominator.xgcd(minimal)[1]) % minimal

    def key(self, numerator: fmpq_poly, denominator: fmpq_poly) -> object:
        """A hashable key that is equal just for the ratios that are equal here."""
        return key_of(self.residue(numerator, denominator))

    def nearby(self) -> list[tuple[fmpq, ...]]:
        """Rational points at which a game is likely to have the same relevant actions, between them."""
        return [point for side in (-1, 1) for point in Beside(self.number, side).nearby()]


@dataclass(frozen=True)
class Beside:
    """All points close enough to a number, above it (side 1) or below it (-1). Only the zero function is 0 there."""

    number: Real
    side: int = 1

    def sign(self, polynomial: fmpq_poly) -> int:
        """The sign of the first derivative, towards this side, that is not 0 at the number."""
        sign = self.number.sign(polynomial)
        while not sign:
            polynomial = polynomial.derivative() * self.side
            sign = self.number.sign(polynomial)
        return sign

    def key(self, numerator: fmpq_poly, denominator: fmpq_poly) -> object:
        return key_of(numerator), key_of(denominator)

    def nearby(self) -> list[tuple[fmpq, ...]]:
        steps = (self.number.lower / _STEP).floor() + 2 * self.side
        return [(steps * _STEP,)]


@dataclass(frozen=True)
class Point:
    """A rational value for each of several symbols."""

    coordinates: tuple[fmpq, ...]

    def sign(self, polynomial: Polynomial) -> int:
        return sign_of(polynomial(*self.coordinates))

    def key(self, numerator: Polynomial, denominator: Polynomial) -> object:
        return str(numerator(*self.coordinates) / denominator(*self.coordinates))

    def nearby(self) -> list[tuple[fmpq, ...]]:
        return [self.coordinates]


Place = At | Beside | Point


def key_of(polynomial: Polynomial) -> object:
    """A hashable key for a polynomial, as FLINT's are not hashable."""
    if isinstance(polynomial, fmpq_poly):
        return int(polynomial.denom()), *map(int, polynomial.numer().coeffs())
    return str(polynomial)


def in_one_symbol(polynomial: Polynomial) -> fmpq_poly:
    """An `fmpq_mpoly` in which at most one symbol appears, as an `fmpq_poly`."""
    coefficients = {sum(powers): coefficient for powers, coefficient in polynomial.terms()}
    return fmpq_poly([coefficients.get(power, 0) for power in range(max(coefficients, default=0) + 1)])
