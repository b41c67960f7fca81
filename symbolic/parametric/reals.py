"""Real algebraic numbers: a minimal polynomial, and which of its real roots is meant."""

from functools import lru_cache
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_poly, fmpz_poly

from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end, upper_end

_PRECISION = 96
_HALF = fmpq(1, 2)


class Real:
    """A real algebraic number.

    Equality is decided by the polynomials. Enclosures only order numbers that are known to differ.
    minimal: irreducible, with coprime integer coefficients and a positive leading one.
    index: the position among its real roots, from the least.
    """

    def __init__(self, minimal: fmpq_poly, index: int = 0) -> None:
        self.minimal = minimal
        self.index = index
        self._coefficients = tuple(map(int, minimal.numer().coeffs()))
        self.rational: fmpq | None = -minimal[0] / minimal[1] if minimal.degree() == 1 else None
        self._precision = _PRECISION // 2
        self._refine()

    @classmethod
    def of(cls, number: fmpq) -> "Real":
        return cls(fmpq_poly([-number.p, number.q]))

    def _refine(self) -> None:
        self._precision *= 2
        if self.rational is None:
            self._ball = _isolated(self._coefficients, self._precision)[self.index]
            self.lower = lower_end(self._ball)
            self.upper = upper_end(self._ball)
        else:
            self.lower = self.upper = self.rational

    def sign(self, polynomial: fmpq_poly) -> int:
        """The sign of the polynomial at this number."""
        if self.rational is not None:
            return sign_of(polynomial(self.rational))
        while True:
            with working_precision(self._precision):
                ball = arb_poly(polynomial.numer())(self._ball)
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
            if (polynomial % self.minimal).is_zero():
                return 0
            self._refine()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Real) and (self._coefficients, self.index) == (other._coefficients, other.index)

    def __hash__(self) -> int:
        return hash((self._coefficients, self.index))

    def __lt__(self, other: "Real") -> bool:
        while not self.upper < other.lower:
            if other.upper < self.lower or self == other:
                return False
            self._refine()
            other._refine()
        return True

    def __float__(self) -> float:
        return float(self.lower)


def sign_of(number: fmpq) -> int:
    return (number > 0) - (number < 0)


def real_roots(polynomial: fmpq_poly) -> list[Real]:
    """The distinct real roots of a polynomial that is not zero, from the least."""
    roots = []
    for factor, _ in polynomial.numer().factor()[1]:
        count = 1 if factor.degree() == 1 else len(_isolated(tuple(map(int, factor.coeffs())), _PRECISION))
        roots += [Real(fmpq_poly(factor), index) for index in range(count)]
    return sorted(roots)


def between(low: Real, high: Real, share: fmpq = _HALF) -> fmpq:
    """A rational of few digits, about this share of the way from one number to a greater."""
    if not low < high:
        raise ValueError("the interval is empty")
    # The comparison has left the enclosures apart.
    width = high.lower - low.upper
    room = width * min(share, 1 - share)
    unit = fmpq(2) ** (room.p.bit_length() - room.q.bit_length() - 8)
    return ((low.upper + width * share) / unit).floor() * unit


@lru_cache(maxsize=4096)
def _isolated(coefficients: tuple[int, ...], precision: int) -> list[arb]:
    """Disjoint balls about the real roots. FLINT proves which are real, and gives those no imaginary part."""
    with working_precision(precision):
        roots: Any = fmpz_poly(list(coefficients)).complex_roots()
        return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=lower_end)
