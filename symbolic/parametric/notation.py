"""FLINT's polynomials and algebraic numbers as SymPy expressions, and those as text."""

import builtins
import keyword
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sympy
from flint import fmpq, fmpq_poly
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from certeq.model.parametric import Symbol
from certeq.model.ratios import Polynomial
from certeq.symbolic.parametric.field import Element
from certeq.symbolic.parametric.places import At
from certeq.symbolic.parametric.reals import Real

Expression = Any
"""A SymPy expression. Its symbols are plain `Symbol(name)`, without assumptions."""

_SIMPLE_BITS = 40


class Notation:
    """A writer of the functions of some symbols, as SymPy expressions."""

    def __init__(self, symbols: Sequence[Symbol]) -> None:
        self.symbols = tuple(sympy.Symbol(symbol.name) for symbol in symbols)
        self._centre = [(symbol.low + symbol.high) / 2 for symbol in symbols]
        self._known: dict[object, Expression] = {}

    def polynomial(self, polynomial: Polynomial) -> Expression:
        if isinstance(polynomial, fmpq_poly):
            terms = [((power,), coefficient) for power, coefficient in enumerate(polynomial.coeffs())]
        else:
            terms = list(polynomial.terms())
        return sympy.Add(
            *(
                sympy.Mul(rational(coefficient), *(x ** int(n) for x, n in zip(self.symbols, powers, strict=True)))
                for powers, coefficient in terms
            )
        )

    def function(self, element: Element) -> Expression:
        """A polynomial as it stands, and a ratio in factors."""
        key = element.identity()
        if key not in self._known:
            if element.denominator.is_one():
                self._known[key] = self.polynomial(element.numerator)
            else:
                above, upper = self._factored(element.numerator)
                below, lower = self._factored(element.denominator)
                self._known[key] = sympy.Mul(rational(above / below), *upper, *(1 / factor for factor in lower))
        return self._known[key]

    def _factored(self, polynomial: Polynomial) -> tuple[fmpq, list[Expression]]:
        """A number, and factors that are not negative at the centre: 1 - p reads better than p - 1."""
        unit, factors = polynomial.factor()
        written = []
        for factor, power in factors:
            sign = -1 if factor(*self._centre) < 0 else 1
            unit *= sign**power
            written.append(self.polynomial(factor * sign) ** power)
        return unit, written

    def at(self, number: Real, element: Element) -> Expression:
        """The function's value: a number if that is simple, else a formula that holds at that value of the symbol."""
        residue = At(number).residue(element.numerator, element.denominator)
        if residue.is_constant():
            return rational(residue[0])
        if _is_quadratic(number):
            return rational(residue[0]) + rational(residue[1]) * algebraic(number)
        return self.function(element)

    def spare_symbol(self, name: str) -> Expression:
        """A symbol of this name, with underscores added if the game has taken it."""
        return self.spare_symbol(name + "_") if sympy.Symbol(name) in self.symbols else sympy.Symbol(name)


def rational(number: fmpq) -> Expression:
    return sympy.Rational(int(number.p), int(number.q))


@lru_cache(maxsize=4096)
def algebraic(number: Real) -> Expression:
    """A rational, an expression in a square root, or a `CRootOf`."""
    if number.rational is not None:
        return rational(number.rational)
    coefficients = [rational(coefficient) for coefficient in reversed(number.minimal.coeffs())]
    if _is_quadratic(number):
        a, b, c = coefficients
        return (-b + (2 * number.index - 1) * sympy.sqrt(b * b - 4 * a * c)) / (2 * a)
    return sympy.CRootOf(sympy.Poly(coefficients, sympy.Symbol("x")), number.index, radicals=False)


def _is_quadratic(number: Real) -> bool:
    """Whether it is quadratic with small coefficients. SymPy factors what stands under a square root."""
    return bool(number.minimal.degree() == 2 and number.minimal.numer().height_bits() <= _SIMPLE_BITS)


class _Caching:
    """A mixin for printers that caches sums and products.

    The constants repeat the same losses and divergences many times, and SymPy is slow to order their terms.
    """

    def _print(self, expression: Expression, **options: Any) -> str:
        if options or not isinstance(expression, sympy.Add | sympy.Mul):
            return self._uncached(expression, **options)
        printer: Any = type(self)
        return _printed(printer, expression)

    def _uncached(self, expression: Expression, **options: Any) -> str:
        return str(super()._print(expression, **options))  # type: ignore[misc]


@lru_cache(maxsize=20_000)
def _printed(printer: type[_Caching], expression: Expression) -> str:
    return printer()._uncached(expression)


class _LatexPrinter(_Caching, LatexPrinter):  # type: ignore[misc]
    pass


class _Printer(_Caching, StrPrinter):  # type: ignore[misc]
    """A printer that writes numbers through FLINT, as Python refuses to print over 4,300 digits."""

    def _print_Rational(self, number: Expression) -> str:
        return str(fmpq(number.p, number.q))

    _print_Integer = _print_Rational


class _GuardedPrinter(_Printer):
    def _print_Symbol(self, symbol: Expression) -> str:
        name: str = symbol.name
        taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
        return f"Symbol({name!r})" if taken or not name.isascii() else name


def latex(expression: Expression) -> str:
    return str(_LatexPrinter().doprint(expression))


def readable(expression: Expression) -> str:
    """Text for a person."""
    return str(_Printer().doprint(expression))


def exact(expression: Expression) -> str:
    """Text that SymPy reads back. A name that it would take for its own, such as E or beta, is `Symbol('E')`."""
    return str(_GuardedPrinter().doprint(expression))
