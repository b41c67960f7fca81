"""Rational functions, ordered by their values at a place, with a record of every sign that was asked for.

A computation that only adds, multiplies, divides and compares takes the same steps wherever those polynomials keep
their signs. So one run proves its answer on the whole of that set.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, TypeVar

from flint import fmpq, fmpq_mpoly

from certeq.model.errors import LimitError
from certeq.model.ratios import Polynomial, PolynomialRatio
from certeq.symbolic.parametric.places import At, Place, key_of
from certeq.symbolic.parametric.reals import Real, real_roots, sign_of

MAX_TERMS = 1_500
_MOST_CACHED = 12

T = TypeVar("T")


class Boundary:
    """A polynomial at whose zeros an answer may change."""

    def __init__(self, polynomial: Polynomial) -> None:
        self.polynomial = polynomial

    @cached_property
    def roots(self) -> list[Real]:
        return real_roots(self.polynomial)


Signs = dict[Boundary, int]


class Field:
    """The functions of one family's symbols. They are compared at the place of the innermost `at`."""

    def __init__(self, one: Polynomial) -> None:
        self.one = one
        self.place: Place
        self._recorded: Signs | None = None
        self._signs: Signs = {}
        self._boundaries: dict[object, Boundary] = {}
        self._results: dict[object, deque[tuple[Any, Signs]]] = defaultdict(lambda: deque(maxlen=_MOST_CACHED))

    def constant(self, number: fmpq | int) -> "Element":
        return Element(self, self.one * number, self.one)

    @contextmanager
    def at(self, place: Place) -> Iterator[Signs]:
        """Move to a place, and collect the signs that are asked for there."""
        self.place = place
        self._signs = {}
        asked: Signs = {}
        with self._recording(asked):
            yield asked

    def unrecorded(self) -> AbstractContextManager[None]:
        """A context whose comparisons are not recorded, for a search whose result is then checked."""
        return self._recording(None)

    @contextmanager
    def _recording(self, asked: Signs | None) -> Iterator[None]:
        outer = self._recorded
        self._recorded = asked
        try:
            yield
        finally:
            self._recorded = outer

    def sign(self, polynomial: Polynomial) -> int:
        if polynomial.is_constant():
            return sign_of(polynomial.leading_coefficient())
        if self._recorded is None:
            return self.place.sign(polynomial)
        boundary = self._boundaries.setdefault(key_of(polynomial), Boundary(polynomial))
        sign = self._sign(boundary)
        self._recorded[boundary] = sign
        return sign

    def _sign(self, boundary: Boundary) -> int:
        if boundary not in self._signs:
            self._signs[boundary] = self.place.sign(boundary.polynomial)
        return self._signs[boundary]

    def _hold_here(self, signs: Signs) -> bool:
        return all(self._sign(boundary) == sign for boundary, sign in signs.items())

    def cached(self, key: object, compute: Callable[[], T]) -> T:
        """An earlier result for this key whose recorded signs hold here too, or else a new one."""
        known = self._results[key]
        entry = next((entry for entry in known if self._hold_here(entry[1])), None)
        if entry is None:
            asked: Signs = {}
            with self._recording(asked):
                entry = compute(), asked
            # What is found at a number may be made for that number alone, and a sweep that kept it might never end.
            if not isinstance(self.place, At):
                known.appendleft(entry)
        if self._recorded is not None:
            self._recorded.update(entry[1])
        result: T = entry[0]
        return result

    def ranks(self, elements: Sequence["Element"]) -> list[int]:
        """The rank of each among the distinct values. Only neighbours in the order go on record."""
        with self.unrecorded():
            order = sorted(range(len(elements)), key=elements.__getitem__)
        ranks = [0] * len(elements)
        for lower, higher in pairwise(order):
            ranks[higher] = ranks[lower] + (elements[lower] < elements[higher])
        return ranks

    def record_some_nonzero(self, elements: Sequence["Element"]) -> None:
        """Put on record that these, of which one is not 0 here, do not all vanish."""
        numerators = [element.numerator for element in elements if not element.numerator.is_zero()]
        common = numerators[0]
        for numerator in numerators[1:]:
            common = common.gcd(numerator)
        self.sign(common * common)
        rest = [numerator / common for numerator in numerators]
        # In one symbol, polynomials without a common factor have no common root.
        if isinstance(common, fmpq_mpoly) and not any(part.is_constant() for part in rest):
            self.sign(sum(part * part for part in rest))


class Element(PolynomialRatio):
    """A rational function that compares by its value at the place of its field."""

    __slots__ = ("field",)

    def __init__(self, field: Field, numerator: Polynomial, denominator: Polynomial) -> None:
        super().__init__(numerator, denominator)
        self.field = field

    def _like(self, numerator: Polynomial, denominator: Polynomial) -> Self:
        if len(numerator) + len(denominator) > MAX_TERMS:
            raise LimitError(f"a formula has grown past the limit of {MAX_TERMS:,} terms. Fix more symbols with --set.")
        return type(self)(self.field, numerator, denominator)

    def is_finite(self) -> bool:
        """Whether it has no pole at the place."""
        return self.field.sign(self.denominator * self.denominator) != 0

    def is_identically(self, other: "Element") -> bool:
        return bool(self.numerator == other.numerator and self.denominator == other.denominator)

    def identity(self) -> object:
        """A hashable key that is equal just for equal functions."""
        return key_of(self.numerator), key_of(self.denominator)

    def sign(self) -> int:
        return self.field.sign(self.numerator) * (1 if self.denominator.is_one() else self.field.sign(self.denominator))

    def key(self) -> object:
        """A hashable key that is equal just for the elements that are equal at the place. It records no sign."""
        return self.field.place.key(self.numerator, self.denominator)

    def value(self, point: Sequence[fmpq]) -> fmpq:
        number: fmpq = self.numerator(*point) / self.denominator(*point)
        return number

    def __add__(self, other: Any) -> Self:
        # The entries of a tableau often share a denominator.
        if isinstance(other, Element) and self.denominator == other.denominator:
            return self._reduced(self.numerator + other.numerator, self.denominator)
        return super().__add__(other)

    def __lt__(self, other: Any) -> bool:
        return self.__sub__(other).sign() < 0

    def __gt__(self, other: Any) -> bool:
        return self.__sub__(other).sign() > 0

    def __eq__(self, other: object) -> bool:
        return (self - other).sign() == 0

    def __bool__(self) -> bool:
        return self.sign() != 0
