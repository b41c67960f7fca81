"""The verifier's arithmetic: FLINT's rationals, and Arb's balls once a logarithm is needed.

Each operation pays for itself from one allowance, so that a forged certificate cannot keep the verifier busy. Paying
can only stop a check, and never make one pass. A step is about a microsecond. Likewise, what may be far larger than
the certificate must fit in an allowance of memory.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeAlias, TypeVar, cast

from flint import arb, ctx, fmpq, fmpq_mat, fmpz

from certeq.model.errors import InputError, LimitError
from certeq.model.precision import working_precision

Real: TypeAlias = fmpq | arb
"""An exact rational, or a ball that holds the number. A comparison is true only if it holds all over the ball."""

Number = TypeVar("Number", bound=Real)
Item = TypeVar("Item")

ZERO = fmpq(0)
ONE = fmpq(1)
INFINITY = arb.pos_inf()
PRECISION = 128
"""The bits of a ball, until a comparison needs more."""
LEAST_ROOM = 2**26
"""The bytes that any one list or table may take, however small the game."""

_HIGHER_PRECISIONS = tuple(160 * 3**step for step in range(1, 9))
_STEPS_PER_EFFORT = 10**6
_NUMBER_BYTES = 64


def total(numbers: Iterable[Number]) -> Number | fmpq:
    """The sum, which stays rational if all the numbers are."""
    result: Any = ZERO
    for number in numbers:
        _pay_for(result, number)
        result += number
    return cast("Number | fmpq", result)


def product(*factors: Number) -> Number:
    result: Any = factors[0]
    for factor in factors[1:]:
        _pay_for(result, factor)
        result *= factor
    return cast(Number, result)


def dot(lefts: Iterable[Number], rights: Iterable[Number]) -> Number | fmpq:
    """The sum of the products of each pair."""
    result: Any = ZERO
    pairs: Iterable[tuple[Any, Any]] = zip(lefts, rights, strict=True)
    for left, right in pairs:
        _pay_for(result, left, right)
        result += left * right
    return cast("Number | fmpq", result)


def quotient(dividend: Number, divisor: Number) -> Number:
    _pay_for(dividend, divisor)
    result: Any = dividend
    return cast(Number, result / divisor)


def products(lefts: Sequence[fmpq], rights: Sequence[fmpq]) -> list[fmpq]:
    """The product of each pair."""
    cost = _cost_of_all(lefts) + _cost_of_all(rights)
    spend(cost)
    if cost > len(lefts):
        make_room(size_of(lefts) + size_of(rights))
    return [left * right for left, right in zip(lefts, rights, strict=True)]


def power(base: fmpq, exponent: int) -> fmpq:
    spend(2 * _cost_of_bits(base.height_bits() * exponent))
    make_room(base.height_bits() * exponent / 4)
    return base**exponent


def log(number: Real) -> arb:
    spend(_cost(number) + _cost_of_logarithm())
    return arb(number).log()


def logs(numbers: Sequence[fmpq]) -> list[arb]:
    spend(_cost_of_all(numbers) + len(numbers) * _cost_of_logarithm())
    return [arb(number).log() for number in numbers]


def expm1(number: Real) -> arb:
    """e^number − 1."""
    spend(_cost(number) + _cost_of_logarithm())
    return arb(number).expm1()


def is_finite(number: Real) -> bool:
    return isinstance(number, fmpq) or number.is_finite()


def least(bounds: Iterable[Real]) -> Real:
    """The best of several upper bounds on one quantity. Of none, it is ∞."""
    return min(filter(is_finite, each(list(bounds))), key=lambda bound: arb(bound).upper(), default=INFINITY)


def greatest(numbers: Iterable[Real]) -> Real:
    """The greatest of 0 and these numbers."""
    result: Real = ZERO
    for number in numbers:
        _pay_for(result, number)
        if not is_finite(number):
            return INFINITY
        if not number <= result:
            result = number if number >= result else arb(result).max(arb(number))
    return result


def at_most(left: fmpq, right: Callable[[], Real]) -> bool:
    """Whether left ≤ right(), at the precision that it takes. Either answer is proven."""
    return _sign(left, right) <= 0


def at_least(left: fmpq, right: Callable[[], Real]) -> bool:
    """Whether left ≥ right(), at the precision that it takes. Either answer is proven."""
    return _sign(left, right) >= 0


def _sign(left: fmpq, right: Callable[[], Real]) -> int:
    """The sign of left − right()."""

    def attempt() -> int | None:
        found = right()
        if left < found:
            return -1
        if left > found:
            return 1
        return 0 if left == found else None

    return _with_enough_precision(attempt)


def accurately(compute: Callable[[], Real]) -> Real:
    """The number to 64 bits or more, however much cancels on the way to it."""

    def attempt() -> Real | None:
        found = compute()
        return found if isinstance(found, fmpq) or found is INFINITY or found.rel_accuracy_bits() >= 64 else None

    return _with_enough_precision(attempt)


def _with_enough_precision(attempt: Callable[[], Item | None]) -> Item:
    answer = attempt()
    if answer is not None:
        return answer
    for bits in _HIGHER_PRECISIONS:
        with working_precision(bits):
            answer = attempt()
        if answer is not None:
            return answer
    raise InputError("two numbers are too close to be told apart.")


def each(items: Collection[Item], size: Callable[[Item], Iterable[fmpq]] | None = None) -> Collection[Item]:
    """The items of a loop that only compares or looks up. `size` gives an item's numbers, if they may be long."""
    spend(len(items))
    if size is not None:
        spend(sum(_cost(number) for item in items for number in size(item)))
    return items


class Matrix:
    """A matrix of rationals. bits: about the length of a row or a column over its common denominator."""

    def __init__(self, entries: fmpq_mat) -> None:
        self._entries = entries
        self._height = entries.nrows()
        self._width = entries.ncols()
        longest = max(map(fmpq.height_bits, entries.entries()))
        self.bits = longest * max(self._height, self._width)
        if self.bits > 1024:
            self.bits = max(map(_cleared_bits, entries.tolist() + entries.transpose().tolist()))

    def __getitem__(self, cell: tuple[int, int]) -> fmpq:
        spend(_cost_of_bits(self.bits))
        return self._entries[cell]

    def rows(self) -> list[list[fmpq]]:
        spend(2 * _cost_of_all(self._entries.entries()))
        return self._entries.tolist()

    def weigh_rows(self, x: Sequence[fmpq]) -> list[fmpq]:
        """Σ_i x_i·A(i, j), for each column."""
        if not self._pay_for_product(x):
            return _weigh_each(zip(*self.rows(), strict=True), x)
        return (fmpq_mat(1, self._height, list(x)) * self._entries).entries()

    def weigh_columns(self, y: Sequence[fmpq]) -> list[fmpq]:
        """Σ_j A(i, j)·y_j, for each row."""
        if not self._pay_for_product(y):
            return _weigh_each(self.rows(), y)
        return (self._entries * fmpq_mat(self._width, 1, list(y))).entries()

    def _pay_for_product(self, weights: Sequence[fmpq]) -> bool:
        """Pay for FLINT's product, and say so, if there is room for the matrix over its common denominators."""
        cells = self._height * self._width
        lines = self._height + self._width
        if self.bits + sum(map(fmpq.height_bits, weights)) < 512:
            spend(cells / 10 + 1.5 * lines)
            return True
        weight_bits = _cleared_bits(weights)
        if not _has_room((cells * self.bits + lines * weight_bits) / 8):
            return False
        spend(cells * _cost_of_bits(self.bits) * (1 + weight_bits // 2048) / 10)
        spend(lines * _cost_of_bits(self.bits + weight_bits))
        return True


def _weigh_each(lines: Iterable[Sequence[fmpq]], weights: Sequence[fmpq]) -> list[fmpq]:
    """The weighted sum of each line, term by term."""
    nonzero = list(filter(None, weights))
    return held(dot(compress(line, weights), nonzero) for line in lines)


def rank(rows: Sequence[Sequence[fmpq]]) -> int:
    """The rank of a matrix."""
    side = min(len(rows), len(rows[0]))
    bits = side * max(map(_cleared_bits, rows))
    spend(len(rows) * len(rows[0]) * (1 + side * _cost_of_bits(bits) / 1000))
    return int(fmpq_mat([list(row) for row in rows]).rank())


def shortfalls(target: fmpq, numbers: Sequence[fmpq]) -> list[fmpq]:
    """target − number, for each number."""
    cost = _cost(target)
    spend(len(numbers) * cost)
    if cost > 1:
        make_room(len(numbers) * size_of([target]))
    return [target - number for number in numbers]


@dataclass
class _Allowance:
    effort: float
    steps: float
    room: float


_ALLOWANCE: ContextVar[_Allowance] = ContextVar("allowance")


@contextmanager
def limited_to(effort: float, room: float = LEAST_ROOM) -> Iterator[None]:
    """Allow the work inside this much effort, and so many bytes for any one table. Past that is a `LimitError`."""
    token = _ALLOWANCE.set(_Allowance(effort, effort * _STEPS_PER_EFFORT, room))
    try:
        with working_precision(PRECISION):
            yield
    finally:
        _ALLOWANCE.reset(token)


def spend(steps: float) -> None:
    """Pay for work. Outside this file, only work on whole arrays calls it."""
    allowance = _ALLOWANCE.get(None)
    if allowance is None:
        return
    allowance.steps -= steps
    if allowance.steps < 0:
        raise _too_large(allowance)


def make_room(size: float) -> None:
    """Go on only if the allowance has room for a list or a table of about so many bytes."""
    if not _has_room(size):
        raise _too_large(_ALLOWANCE.get())


def _has_room(size: float) -> bool:
    allowance = _ALLOWANCE.get(None)
    return allowance is None or size <= allowance.room


def held(numbers: Iterable[fmpq]) -> list[fmpq]:
    """The numbers as a list, for which there must be room as it grows."""
    kept = []
    bits = 0
    for number in numbers:
        kept.append(number)
        bits += number.height_bits()
        if bits > 2**16:
            make_room(bits / 4)
    return kept


def size_of(numbers: Collection[fmpq]) -> float:
    """About how many bytes these numbers take."""
    return len(numbers) * _NUMBER_BYTES + sum(map(fmpq.height_bits, numbers)) / 4


def _too_large(allowance: _Allowance) -> LimitError:
    return LimitError(
        f"the certificate is too large to check with an effort of {allowance.effort:.4g}, so nothing is proved "
        "or refuted. Raise --effort."
    )


def _pay_for(*numbers: Real) -> None:
    """Pay for a step of arithmetic on these numbers."""
    bits = 0
    for number in numbers:
        bits += number.height_bits() if isinstance(number, fmpq) else number.bits() // 8
    spend(len(numbers) / 2 if bits < 512 else sum(map(_cost, numbers)))


def _cost(number: Real) -> float:
    bits = number.height_bits() if isinstance(number, fmpq) else number.bits() // 8
    return 0.5 if bits < 512 else _cost_of_bits(bits)


def _cost_of_all(numbers: Sequence[fmpq]) -> float:
    short = max(map(fmpq.height_bits, numbers), default=0) < 512
    return len(numbers) / 2 if short else sum(map(_cost, numbers))


def _cost_of_bits(bits: int) -> float:
    return float((1 + bits // 512) ** 1.5)


def _cost_of_logarithm() -> float:
    return float(3 * (ctx.prec / 160) ** 1.4)


def _cleared_bits(numbers: Sequence[fmpq]) -> int:
    """About the length of these numbers as integers over one denominator, which is how FLINT multiplies them."""
    spend(len(numbers) / 2)
    lengths = list(map(fmpq.height_bits, numbers))
    if sum(lengths) < 1024:
        return sum(lengths)
    common = fmpz(1)
    for number in numbers:
        common = common.lcm(number.q)
        if common.bit_length() >= 512:
            spend(_cost_of_bits(common.bit_length()))
    return int(common.bit_length()) + max(lengths)
