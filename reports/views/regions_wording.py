"""Sets of values of a symbol, and formulas, as a person wants to read them."""

from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from itertools import groupby

import sympy

from certeq.checks.regions.results import Piece
from certeq.reports.wording import some
from certeq.symbolic.parametric.notation import Expression, Notation, algebraic, readable
from certeq.symbolic.parametric.reals import Real

_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_MOST_DIGITS = 25


class Line:
    """Names the ends of the pieces: exactly if that is brief, else to enough digits to tell them apart."""

    def __init__(self, symbol: str, pieces: Sequence[Piece]) -> None:
        self.symbol = symbol
        self._pieces = pieces
        numbers = list(dict.fromkeys(end for piece in pieces for end in piece.segment.ends))
        digits = next(
            (n for n in range(4, _MOST_DIGITS) if len({_rounded(number, n) for number in numbers}) == len(numbers)),
            _MOST_DIGITS,
        )
        self._names = {number: _name(number, digits) for number in numbers}
        self._approximate: dict[Real, None] = {}

    def end(self, number: Real) -> str:
        if self._names[number].endswith("…"):
            self._approximate[number] = None
        return self._names[number]

    def span(self, pieces: Sequence[Piece]) -> str:
        """Consecutive pieces, as in 0 ≤ p < 1/2."""
        low = pieces[0].segment.ends[0]
        high = pieces[-1].segment.ends[1]
        if low == high:
            return f"{self.symbol} = {self.end(low)}"
        left, right = ("≤" if piece.is_point else "<" for piece in (pieces[0], pieces[-1]))
        return f"{self.end(low)} {left} {self.symbol} {right} {self.end(high)}"

    def where(self, holds: Callable[[Piece], object]) -> str:
        """The set on which something holds, or "" if it is empty."""
        runs = [(kept, list(run)) for kept, run in groupby(self._pieces, key=lambda piece: bool(holds(piece)))]
        gaps = [run for kept, run in runs if not kept]
        if len(gaps) < len(self._pieces) and all(len(run) == 1 and run[0].is_point for run in gaps):
            whole = self.span(self._pieces)
            return f"{whole}, except {some(map(self.span, gaps))}" if gaps else whole
        return some(self.span(run) for kept, run in runs if kept)

    def exact_ends(self) -> list[str]:
        """What each rounded number that has been used stands for."""
        notation = Notation(self._pieces[0].family.symbols)
        return [
            f"{self._names[number]} is a root of {formula(notation.polynomial(number.minimal), 90)}"
            if algebraic(number).has(sympy.CRootOf)
            else f"{self._names[number]} is {formula(sympy.together(algebraic(number)), 90)}"
            for number in sorted(self._approximate)
        ]


def _name(number: Real, digits: int) -> str:
    if number.rational is not None and len(str(number.rational)) <= 11:
        return str(number.rational)
    return f"{_rounded(number, digits)}…"


def _rounded(number: Real, digits: int) -> Decimal:
    """Cut short, so that the digits shown are the number's own."""
    return Context(digits, rounding="ROUND_DOWN").divide(int(number.lower.p), int(number.lower.q))


def formula(expression: Expression, most: int | None = None) -> str:
    """Past so many characters, only its start."""
    if isinstance(expression, sympy.Rel):
        sign = _RELATIONS.get(expression.rel_op, expression.rel_op)
        text = f"{formula(expression.lhs)} {sign} {formula(expression.rhs)}"
    else:
        text = readable(expression).replace("**", "^").replace("*", "·")
    return text if most is None or len(text) <= most else text[: most - 2] + " …"
