"""The arithmetic of rational functions, on FLINT's polynomials.

python-flint has no such type. Eliminating a 5×5 matrix with SymPy's takes 20 times as long in one symbol, and 8 in two.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

Polynomial = Any
"""An `fmpq_poly` or an `fmpq_mpoly`."""


class PolynomialRatio(ABC):
    """A ratio of polynomials in lowest terms, with a monic denominator. The other operand is one too, or a number.

    A subclass says what equality means, and how large a function may grow.
    """

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: Polynomial, denominator: Polynomial) -> None:
        self.numerator = numerator
        self.denominator = denominator

    @abstractmethod
    def _like(self, numerator: Polynomial, denominator: Polynomial) -> Self:
        """A function of the same kind, from parts that are in lowest terms."""

    def _product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        return left * right

    def _reduced(self, numerator: Polynomial, denominator: Polynomial) -> Self:
        """A function of the same kind, from any parts."""
        if denominator.is_one():
            return self._like(numerator, denominator)
        common = numerator.gcd(denominator) * denominator.leading_coefficient()
        return self._like(numerator / common, denominator / common)

    @property
    def is_constant(self) -> bool:
        return bool(self.numerator.is_constant() and self.denominator.is_one())

    def __add__(self, other: Any) -> Self:
        if not isinstance(other, PolynomialRatio):
            return self._like(self.numerator + self.denominator * other, self.denominator)
        numerator = self._product(self.numerator, other.denominator) + self._product(other.numerator, self.denominator)
        return self._reduced(numerator, self._product(self.denominator, other.denominator))

    def __neg__(self) -> Self:
        return self._like(-self.numerator, self.denominator)

    def __sub__(self, other: Any) -> Self:
        return self.__add__(-other)

    def __rsub__(self, number: int) -> Self:
        return -self + number

    def __mul__(self, other: Any) -> Self:
        if not isinstance(other, PolynomialRatio):
            return self._reduced(self.numerator * other, self.denominator)
        numerator = self._product(self.numerator, other.numerator)
        return self._reduced(numerator, self._product(self.denominator, other.denominator))

    def __truediv__(self, other: Any) -> Self:
        if not isinstance(other, PolynomialRatio):
            return self._like(self.numerator / other, self.denominator)
        return self * self._reduced(other.denominator, other.numerator)
