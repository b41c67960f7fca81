"""Rational functions of a game's symbols, and the reader of expressions such as `1 - p/2`."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from math import comb
from typing import Any, Self

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.numbers import NumberReader
from certeq.model.ratios import PolynomialRatio

MAX_SYMBOLS = 50
MAX_LENGTH = 2_000
MAX_DEGREE = 50
MAX_TERMS = 2_000
MAX_BITS = 40_000

# Names and numbers become placeholders, so that `lambda` can be a symbol and Python never rounds a decimal.
_WORD = re.compile(r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?)|[^\W\d]\w*")
_SIGNS = str.maketrans({"−": "-", "×": "*", "·": "*", "^": "**"})
_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_DIVISION_BY_ZERO = "it divides by zero. Correct the denominator."
_GRAMMAR = "Use numbers, declared symbols, brackets, + - * / and whole powers, as in 1 - 2*p**2."


class RationalFunction(PolynomialRatio):
    """A function in a game file, as a ratio of `fmpq_mpoly`. Equal functions have equal text."""

    __slots__ = ()

    def _like(self, numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> Self:
        return type(self)(numerator, denominator)

    def _reduced(self, numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> Self:
        if denominator.is_zero():
            raise InputError(_DIVISION_BY_ZERO)
        return super()._reduced(numerator, denominator)

    def _product(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        _refuse_large_product(left, right)
        return left * right

    @classmethod
    def constant(cls, number: fmpq | int, ring: fmpq_mpoly_ctx) -> "RationalFunction":
        return cls(ring.constant(number), ring.constant(1))

    @property
    def number(self) -> fmpq | None:
        """The value, if no symbol appears."""
        return self.numerator.leading_coefficient() if self.is_constant else None

    def at(self, point: Mapping[int, fmpq], ring: fmpq_mpoly_ctx) -> "RationalFunction":
        """With values for the symbols at these positions. The ring is that of the other symbols."""
        parts = (part.subs(dict(point.items())).to_dict() for part in (self.numerator, self.denominator))
        top, bottom = (
            ring.from_dict({tuple(n for k, n in enumerate(term) if k not in point): c for term, c in part.items()})
            for part in parts
        )
        return self._reduced(top, bottom)

    def value(self, values: Sequence[fmpq]) -> fmpq:
        """The number that it comes to, with a value for every symbol."""
        denominator = self.denominator(*values)
        if not denominator:
            raise InputError(_DIVISION_BY_ZERO)
        number: fmpq = self.numerator(*values) / denominator
        return number

    def __pow__(self, power: int) -> "RationalFunction":
        one = self.constant(1, self.numerator.context())
        if power <= 0:
            return one / self**-power if power else one
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RationalFunction) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        # FLINT cannot pickle polynomials in several symbols.
        return _from_terms, (self.numerator.context().nvars(), _terms(self.numerator), _terms(self.denominator))

    def text(self, symbols: Sequence[str]) -> str:
        """An expression that `read_expression` reads back."""
        return re.sub(r"x([0-9]+)", lambda match: symbols[int(match[1])], str(self)).replace("^", "**")

    def __str__(self) -> str:
        return str(self.numerator) if self.denominator.is_one() else f"({self.numerator})/({self.denominator})"


def ring_of(count: int) -> fmpq_mpoly_ctx:
    """The polynomials in so many symbols. FLINT takes ASCII names only, so symbol k is always xk."""
    return fmpq_mpoly_ctx.get(tuple(f"x{k}" for k in range(count)))


def _terms(polynomial: fmpq_mpoly) -> dict[tuple[int, ...], fmpq]:
    return {tuple(map(int, powers)): coefficient for powers, coefficient in polynomial.to_dict().items()}


def _from_terms(count: int, numerator: dict[Any, Any], denominator: dict[Any, Any]) -> RationalFunction:
    ring = ring_of(count)
    return RationalFunction(ring.from_dict(numerator), ring.from_dict(denominator))


def _refuse_large_product(left: fmpq_mpoly, right: fmpq_mpoly) -> None:
    """Every growth in size passes through here, and is refused before it is computed."""
    degree = int(left.total_degree() + right.total_degree())
    used = sum(a > 0 or b > 0 for a, b in zip(left.degrees(), right.degrees(), strict=True))
    bits = sum(max((c.height_bits() for c in part.coeffs()), default=0) for part in (left, right))
    terms = min(len(left) * len(right), comb(max(degree, 0) + used, used))
    if degree > MAX_DEGREE or terms > MAX_TERMS or bits > MAX_BITS:
        raise InputError(
            f"it is past the limits of degree {MAX_DEGREE}, {MAX_TERMS:,} terms and {MAX_BITS:,} bits. Simplify it."
        )


def is_symbol(name: str) -> bool:
    match = _WORD.fullmatch(name)
    return match is not None and not match["number"] and name.isidentifier()


def read_expression(
    text: str, symbols: Sequence[str], read_number: Callable[[str], fmpq] | None = None
) -> RationalFunction:
    """The function that the text stands for. Python only parses it: nothing is evaluated."""
    ring = ring_of(len(symbols))
    number = read_number or NumberReader().number
    leaves: list[RationalFunction] = []

    def placeholder(match: re.Match[str]) -> str:
        if match["number"]:
            leaves.append(RationalFunction.constant(number(match[0]), ring))
        elif match[0] in symbols:
            leaves.append(RationalFunction(ring.gen(symbols.index(match[0])), ring.constant(1)))
        elif match.string[match.end() :].lstrip().startswith("("):
            raise InputError(f"functions are not allowed. {_GRAMMAR}")
        else:
            raise unknown("symbol", match[0], symbols)
        return f" w{len(leaves) - 1} "

    with located(f"expression {quoted(text)}"):
        if len(text) > MAX_LENGTH:
            raise InputError(f"it is past the limit of {MAX_LENGTH:,} characters. Simplify it.")
        source = " ".join(_WORD.sub(placeholder, text.translate(_SIGNS)).split())
        try:
            if re.fullmatch(r"[w0-9 ()*/+-]+", source):
                return _value(ast.parse(source, mode="eval").body, leaves)
        except (RecursionError, MemoryError):
            raise InputError("it is nested too deeply. Simplify it.") from None
        except SyntaxError:
            pass
        raise InputError(f"it cannot be read. {_GRAMMAR}")


def _value(node: ast.expr, leaves: list[RationalFunction]) -> RationalFunction:
    match node:
        case ast.Name(id=name):
            return leaves[int(name[1:])]
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand, leaves)
        case ast.UnaryOp(op=ast.UAdd()):
            return _value(node.operand, leaves)
        case ast.BinOp(op=ast.Pow()):
            power = _value(node.right, leaves).number
            if power is None or power.q != 1 or abs(power) > 1000:
                raise InputError("a power must be a whole number within ±1,000. Correct it.")
            return _value(node.left, leaves) ** int(power.p)
        case ast.BinOp(op=operation) if type(operation) in _OPERATIONS:
            result: RationalFunction = _OPERATIONS[type(operation)](
                _value(node.left, leaves), _value(node.right, leaves)
            )
            return result
    raise SyntaxError
