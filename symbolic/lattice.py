"""Rationals as integer vectors over a coprime base, so that equal likelihood ratios have equal vectors."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import gcd, ulp

from flint import arb, fmpq, fmpz

from certeq.model.precision import working_precision

_FACTORED = 2**48
"""Below this, factoring is quicker than splitting by common divisors."""


class CoprimeBase:
    """Pairwise coprime integers above 1, in rising order, of whose powers each given number is a product."""

    def __init__(self, numbers: Iterable[int]) -> None:
        distinct = set(numbers)
        primes = {int(prime) for number in distinct if number < _FACTORED for prime, _ in fmpz(number).factor()}
        self.elements = _refined(sorted(primes), sorted(number for number in distinct if number >= _FACTORED))
        self._places = {element: place for place, element in enumerate(self.elements)}

    def powers(self, number: int) -> dict[int, int]:
        """For one of the given numbers, the power of each element that divides it, by the element's place."""
        if number < _FACTORED:
            return {self._places[int(prime)]: power for prime, power in fmpz(number).factor()}
        powers: Counter[int] = Counter()
        for place, element in enumerate(self.elements):
            while number % element == 0:
                number //= element
                powers[place] += 1
            if number == 1 or number in self._places:
                break
        return dict(powers) if number == 1 else {**powers, self._places[number]: 1}


def _refined(base: list[int], pending: list[int]) -> tuple[int, ...]:
    """A coprime base, split and extended until it also spans the pending numbers."""
    product = fmpz(1)
    for element in base if pending else ():
        product *= element
    while pending:
        number = pending.pop()
        shared = int(product.gcd(number))
        if shared > 1:
            element = next(element for element in base if gcd(element, shared) > 1)
            divisor = gcd(element, number)
            pending.append(number // divisor)
            if divisor < element:
                base.remove(element)
                product //= element
                pending += [element // divisor, divisor]
        elif number > 1:
            base.append(number)
            product *= number
    return tuple(sorted(base))


def log_sum(powers: Mapping[int, int], plain: fmpq | int = 0) -> float:
    """plain + Σ power·log(number) over positive integers, to a float's precision, however large the powers are.

    The sign is exact: a sum too small for a float comes back as the least float of its sign.
    """
    terms = {number: power for number, power in powers.items() if power and number > 1}
    precision = 256
    # e to a rational power other than 0 is irrational, so with a plain part the sum is never 0.
    while terms or plain:
        with working_precision(precision):
            total = sum((_log(number, precision) * power for number, power in terms.items()), arb(plain))
        if total.rel_accuracy_bits() > 60 and not total.is_zero():
            return float(total) or (ulp(0) if total > 0 else -ulp(0))
        if precision == 256:
            # Over a coprime base, the sum is zero only if every power is. Else more digits must decide.
            base, merged = CoprimeBase(terms), Counter[int]()
            for number, power in terms.items():
                merged.update({base.elements[place]: power * share for place, share in base.powers(number).items()})
            terms = {number: power for number, power in merged.items() if power}
        precision *= 4
    return 0.0


@lru_cache(maxsize=4096)
def _log(number: int, precision: int) -> arb:
    with working_precision(precision):
        return arb(number).log()
