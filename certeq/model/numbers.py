"""The number rule: how every number that a user gives becomes a rational."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import repeat
from numbers import Integral, Rational
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from certeq.model.errors import InputError, located, quoted
from certeq.model.rationals import decimal_text, magnitude, to_fmpq, to_fraction

Number = int | float | str | Fraction | Decimal | np.number[Any]
"""A number as a user gives it, such as 2, 0.25, "1/3" or "1e6"."""

MAX_DIGITS = 10_000
MAX_EXPONENT = 1_000
MAX_COMMON_DIGITS = 100_000
_DECIMAL = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,19})\.[0-9]{1,24}")
_RATIO = re.compile(r"(-?[1-9][0-9]{0,999})/([1-9][0-9]{0,999})")
_ZERO = fmpq(0)
_ONE = fmpq(1)
_TEN = fmpq(10)
_POWERS = [fmpz(10) ** places for places in range(25)]
_ADVICE = "Write a number such as 2, 0.25, 1/3 or 40%."
_SLIPS = (
    (r"^\s*$", "The entry is empty: write its number, even if that is 0."),
    ("[0-9],[0-9]", "Use a decimal point, and no commas."),
    ("[0-9]:[0-9]", "In YAML, put a space after the colon."),
    ("^{", 'If it is a law, use `distributions`, and in TOML put quotes round an outcome such as "0.5".'),
    (
        r"(?i)^(?!#?n/a).*(?:(?<![\w.])[^\W\d]\b|\*)",
        "An expression needs its symbols declared, as in `symbols: {p: [0, 1]}`, or its `unknowns`.",
    ),
)


@dataclass(frozen=True)
class Adjustment:
    """A number that was not taken as it stood, such as 0.6666666666666666 read as 2/3."""

    given: str
    read_as: Fraction


@dataclass
class NumberReader:
    """Applies the number rule, and remembers each number that it changed."""

    _changed: dict[Adjustment, None] = field(default_factory=dict)
    _settled: dict[str, fmpq] = field(default_factory=dict)

    @property
    def adjustments(self) -> tuple[Adjustment, ...]:
        return tuple(self._changed)

    def read_ahead(self, texts: Iterable[str]) -> None:
        """Settle in bulk the plain decimals that the rule leaves alone. This only makes later reading faster."""
        plain = list(filter(_PLAIN.fullmatch, set(texts)))
        near = near_a_fraction(np.array(list(map(float, plain)))).tolist()
        safe = [text for text, close in zip(plain, near, strict=True) if len(text) < 12 or not close]
        self._settled.update(zip(safe, plain_decimals(safe), strict=True))

    def number(self, given: object) -> fmpq:
        return self._read(given, probability=False)

    def probability(self, given: object) -> fmpq:
        number = self._read(given, probability=True)
        if not _ZERO <= number <= _ONE:
            percent = f", or {given}% if it is a percentage" if 1 < number <= 100 and str(given).isdigit() else ""
            raise InputError(f"{quoted(given)} is not a probability. Give a number from 0 to 1{percent}.")
        return number

    @cached_property
    def _repeated_probability(self) -> Callable[[str], fmpq]:
        """Laws over many outcomes use the same few probabilities again and again."""
        return lru_cache(maxsize=2**16)(self.probability)

    def distribution(self, given: Sequence[str]) -> list[fmpq]:
        """Probabilities that sum to 1, rescaled if only a machine's printing keeps them from it."""
        chances = list(map(self._repeated_probability, given))
        total = chances[0] + chances[1] if len(chances) == 2 else _total(chances)
        if total == 1:
            return chances
        if abs(total - 1) > _TEN**-12 or not any(_printed(*_as_written(entry)) for entry in given):
            raise InputError(_wrong_total(given, chances, total))
        for entry, chance in zip(given, chances, strict=True):
            if chance:
                self._changed[Adjustment(str(entry), to_fraction(chance / total))] = None
        return [chance / total for chance in chances]

    def _read(self, given: object, *, probability: bool) -> fmpq:
        settled = self._settled.get(given) if type(given) is str else None
        if settled is not None:
            return settled
        number, digits = _as_written(given)
        if not _printed(number, digits):
            if type(given) is str:
                self._settled[given] = number
            return number
        meant = _meant(number, digits, probability)
        if meant != number:
            self._changed[Adjustment(str(given), to_fraction(meant))] = None
        return meant


def read_number(given: object, name: str) -> fmpq:
    """An option's number. The name goes into the message."""
    with located(name):
        return NumberReader().number(given)


def read_measurement(given: object, name: str) -> fmpq:
    """A real outcome, as it is written. The rule would take one float in thousands for a fraction, by chance."""
    with located(name):
        return _as_written(given)[0]


def read_count(given: object, name: str, *, least: int = 1, most: int = 10**18) -> int:
    """An option's whole number, which may be written as 1e12."""
    number = read_number(given, name)
    if number.q != 1 or not least <= number <= most:
        raise InputError(f"{name}: {quoted(given)} is out of range. Give a whole number from {least:,} to {most:,}.")
    return int(number.p)


def is_number(text: str) -> bool:
    try:
        _as_written(text)
    except InputError:
        return False
    return True


def number_text(number: fmpq) -> str:
    """Text that the rule reads back as the same number: a decimal if that is short, else a fraction."""
    if number.q != 1 and _POWERS[11] % number.q == 0:
        text = decimal_text(to_fraction(number))
        if len(text) < 12:
            return text
    return str(number)


def plain_decimals(texts: Iterable[str]) -> list[fmpq]:
    """Decimals exactly as they stand. Each must have a point, at most 24 places and no exponent."""
    parts = map(str.partition, texts, repeat("."))
    return [fmpq(int(whole + places), _POWERS[len(places)]) for whole, _, places in parts]


def near_a_fraction(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For finite floats: False only where the rule cannot change a decimal that rounds to the float.

    Since q²e < 1/2, the rule's p/q is a convergent of the continued fraction (Legendre). Euclid's algorithm finds
    them all, with |qx − p| as its remainders. The slack covers e, and the rounding to a float and to 60 bits.
    """
    unit = 2**60
    size = np.minimum(np.abs(values), 1e14)
    slack = np.maximum(size * 7e-15, 6e-16) * unit
    near = np.zeros(size.shape, dtype=np.bool_)
    live: NDArray[Any] = np.arange(size.size)
    dividend = np.full(size.shape, unit)
    remainder = (size % 1 * unit).astype(np.int64)
    previous_q = np.zeros(size.shape)
    q: NDArray[Any] = np.ones(size.shape)
    while live.size:
        near[live[remainder <= slack * q]] = True
        quotient, following = np.divmod(dividend, np.maximum(remainder, 1))
        dividend = remainder
        remainder = following
        next_q = quotient * q + previous_q
        previous_q = q
        q = next_q
        going = (q <= 10**6) & (dividend > 0)
        if not going.all():
            kept = np.flatnonzero(going)
            live = live[kept]
            slack = slack[kept]
            dividend = dividend[kept]
            remainder = remainder[kept]
            previous_q = previous_q[kept]
            q = q[kept]
    return near


def _total(chances: Iterable[fmpq]) -> fmpq:
    total = fmpq(0)
    for chance in chances:
        total += chance
        if total.height_bits() > MAX_COMMON_DIGITS * 10 // 3:
            raise InputError(
                f"the probabilities' common denominator has over {MAX_COMMON_DIGITS:,} digits. Round them."
            )
    return total


def _wrong_total(given: Sequence[object], chances: list[fmpq], total: fmpq) -> str:
    """The message, with the fractions that were probably meant if the probabilities look typed short."""
    meant = []
    for entry, chance in zip(given, chances, strict=True):
        digits = _as_written(entry)[1]
        unit = _TEN ** (magnitude(chance) + 1 - digits) if chance and digits else fmpq(1)
        # The last digit may have been rounded or cut off.
        simple = (
            _simplest(chance - unit * 2 / 3, chance + unit * 2 / 3) if unit <= fmpq(1, 100) and digits < 20 else chance
        )
        meant.append(simple if simple.q**2 * unit < 1 else chance)
    exact = number_text(total)
    shown = exact if len(exact) <= 45 else f"about {float(total):.15g}, not exactly 1"
    if len(meant) > 100 or sum(meant, fmpq(0)) != 1:
        return f"probabilities sum to {shown}. Change them so they sum to 1; write a fraction such as 1/3 in full."
    changes = {f"{new} for {entry}": None for entry, old, new in zip(given, chances, meant, strict=True) if old != new}
    return f"probabilities sum to {shown}. Write {' and '.join(changes)}, so they sum to 1."


def _printed(number: fmpq, digits: int) -> bool:
    """Whether this looks like a machine's printing of a float."""
    return 12 <= digits <= 19 and number.q != 1


def _as_written(given: object) -> tuple[fmpq, int]:
    """The exact number, and its significant digits if it was written as a decimal (else 0)."""
    ratio = _RATIO.fullmatch(given) if type(given) is str else None
    if ratio:
        return fmpq(int(ratio[1]), int(ratio[2])), 0
    if isinstance(given, fmpq):
        return given, 0
    if isinstance(given, Integral | fmpz) and not isinstance(given, bool):
        return fmpq(int(given)), 0
    if isinstance(given, Rational) and not isinstance(given, bool):
        return fmpq(int(given.numerator), int(given.denominator)), 0
    if not isinstance(given, str | float | np.floating | Decimal):
        raise InputError(f"{quoted(given)} is not a number. {_ADVICE}")
    text = str(given).strip().replace("−", "-").replace("–", "-")
    if text.endswith("%"):
        number, digits = _decimal(text[:-1], given)
        return number / 100, digits
    if "/" in text:
        top, bottom = (_decimal(part, given)[0] for part in text.split("/", 1))
        if not bottom:
            raise InputError(f"{quoted(given)} divides by zero. Correct the denominator.")
        return top / bottom, 0
    return _decimal(text, given)


def _decimal(text: str, given: object) -> tuple[fmpq, int]:
    if len(text) > MAX_DIGITS:
        raise InputError(f"{quoted(given)} has over {MAX_DIGITS:,} digits. Round it.")
    match = _DECIMAL.fullmatch(text.strip())
    if match is None or not (match[2] or match[3]):
        advice = next((advice for pattern, advice in _SLIPS if re.search(pattern, str(given)[:200])), _ADVICE)
        raise InputError(f"{quoted(given)} is not a number. {advice}")
    sign, whole, decimals, exponent = match.groups("")
    if len(whole) > 1 and whole[0] == "0":
        raise InputError(
            f"{quoted(given)} has a leading zero, so it may be octal, or part of a number such as 1,000 or 0,05. "
            "Write numbers with a decimal point, no commas and no leading zeros."
        )
    power = fmpz(exponent.lstrip("+") or 0)
    if abs(power) > MAX_EXPONENT:
        raise InputError(f"{quoted(given)} has an exponent beyond ±{MAX_EXPONENT:,}. Rescale the game.")
    number = fmpz(whole + decimals) * _TEN ** (int(power) - len(decimals))
    return -number if sign == "-" else number, len((whole + decimals).lstrip("0"))


def _meant(number: fmpq, digits: int, probability: bool) -> fmpq:
    """The simple fraction that a machine would print as this decimal, or the decimal itself."""
    size = abs(number)
    leading = magnitude(size)
    error = 2 * to_fmpq(math.ulp(float(size))) + _TEN ** (leading + 1 - max(digits, 15)) / 2
    if probability:
        error = max(error, fmpq(1, 2**51))
    if size <= error:
        return number
    simple = _simplest(size - error, size + error)
    if simple.q > 10**6 or simple.q**2 * error > fmpq(1, 1000):
        return number
    return simple if number > 0 else -simple


def _simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction of least denominator in a closed interval of positive numbers."""
    if low.ceil() <= high:
        return fmpq(low.ceil())
    whole = low.floor()
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))
