"""Exact numbers: FLINT's `fmpq` inside certeq, `Fraction` in results, and text in files."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache

from flint import arb, fmpq, fmpz

from certeq.model.errors import InputError, quoted

MAX_LITERAL_DIGITS = 200_000
_LITERAL = re.compile(r"(-?[0-9]+)(?:/([0-9]+)|\.([0-9]+))?")
_TEN = fmpq(10)
_ZERO = Fraction(0)


class Rounded(Fraction):
    """A bound that was rounded the safe way to a decimal, and so is written as one."""

    __slots__ = ()

    def __str__(self) -> str:
        return decimal_text(self)


def to_fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q)) if number else _ZERO


def to_fractions(numbers: Iterable[fmpq]) -> tuple[Fraction, ...]:
    return tuple(map(to_fraction, numbers))


def to_fmpq(number: Fraction | fmpq | int | float) -> fmpq:
    """The same number exactly. A float counts as its binary value, so a user's floats do not come here."""
    return number if isinstance(number, fmpq) else fmpq(*number.as_integer_ratio())


def exact_text(number: Fraction | fmpq | int) -> str:
    """Text that `Fraction` reads. It goes through FLINT, since Python refuses to print over 4,300 digits."""
    return decimal_text(number) if isinstance(number, Rounded) else str(to_fmpq(number))


def decimal_text(number: Fraction) -> str:
    """A terminating decimal, written in full."""
    numerator, denominator = number.as_integer_ratio()
    places = denominator.bit_length()
    digits = str(fmpz(10) ** places * abs(numerator) // denominator).rjust(places + 1, "0")
    return ("-" if numerator < 0 else "") + f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


def read_literal(text: object) -> fmpq:
    """A number of a certificate: an integer, a fraction or a decimal, as a string, taken as it stands."""
    if not isinstance(text, str):
        raise _not_a_literal(f"a value of type {type(text).__name__}")
    # A certificate repeats its short numbers many times.
    return _short_literal(text) if len(text) <= 40 else _literal(text)


def _literal(text: str) -> fmpq:
    match = _LITERAL.fullmatch(text) if len(text) <= MAX_LITERAL_DIGITS else None
    if match is None or (match[2] is not None and not match[2].strip("0")):
        raise _not_a_literal(quoted(text))
    whole, denominator, decimals = match.groups("")
    return fmpq(fmpz(whole + decimals), fmpz(denominator) if denominator else fmpz(10) ** len(decimals))


_short_literal = lru_cache(maxsize=2**10)(_literal)


def _not_a_literal(shown: str) -> InputError:
    return InputError(f'{shown} is not an exact number. Write it as a string, such as "3/4" or "0.75".')


def refuse_huge_denominator(numbers: Iterable[fmpq]) -> None:
    """Stop before adding up numbers whose sum would be enormous, although each is within the limit."""
    common = fmpz(1)
    for number in numbers:
        common = common.lcm(number.q)
        if common.bit_length() > 4 * MAX_LITERAL_DIGITS:
            raise InputError(f"the common denominator of a list has over {MAX_LITERAL_DIGITS:,} digits.")


def upper_end(ball: arb) -> fmpq:
    """A rational at or above every point of a finite ball."""
    return _dyadic(ball.mid()) + _dyadic(ball.rad())


def lower_end(ball: arb) -> fmpq:
    """A rational at or below every point of a finite ball."""
    return _dyadic(ball.mid()) - _dyadic(ball.rad())


def _dyadic(point: arb) -> fmpq:
    mantissa, exponent = point.man_exp()
    return mantissa * fmpq(2) ** int(exponent)


def magnitude(number: fmpq) -> int:
    """The exponent of a nonzero number in scientific notation."""
    size = abs(number)
    exponent = (size.p.bit_length() - size.q.bit_length()) * 30103 // 100000 + 1
    while not (size * _power_of_ten(-exponent)).floor():
        exponent -= 1
    return exponent


def decimal(digits: int, power: int) -> Rounded:
    """These digits times a power of ten."""
    return Rounded(digits, 10**-power) if power < 0 else Rounded(digits * 10**power)


def round_up(number: fmpq, digits: int = 12) -> Rounded:
    """The least decimal of so many significant digits that is at least the number."""
    return _rounded(number, digits, fmpq.ceil)


def round_down(number: fmpq, digits: int = 12) -> Rounded:
    """The greatest decimal of so many significant digits that is at most the number."""
    return _rounded(number, digits, fmpq.floor)


def _rounded(number: fmpq, digits: int, whole: Callable[[fmpq], fmpz]) -> Rounded:
    if not number:
        return Rounded(0)
    power = magnitude(number) + 1 - digits
    return decimal(int(whole(number * _power_of_ten(-power))), power)


@lru_cache(maxsize=64)
def _power_of_ten(power: int) -> fmpq:
    return _TEN**power
