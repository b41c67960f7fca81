"""Laws that are given by a name and a few numbers, and have infinitely many outcomes (docs/theory/named-laws.md).

Each is an exponential family: its log-density is a polynomial in the outcome, plus a term that all its laws share.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from flint import arb, fmpq

from certeq.model.errors import InputError
from certeq.model.laws.divergences import Divergence, Enclosure, enclose_sum
from certeq.model.laws.law import Law, Outcome, Statistics
from certeq.model.numbers import number_text
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end, upper_end

if TYPE_CHECKING:
    from numpy.random import Generator

STATISTICS = ("count", "sum", "squares")
"""The names of the sums of the outcomes' powers 0, 1 and 2."""

CHERNOFF_ORDERS = tuple(fmpq(2) ** power for power in range(-6, 16))
"""The a that are tried in E(r − m)⁺ ≤ E e^(a·(r − m) − 1)/a."""

_ZERO = fmpq(0)
_ONE = fmpq(1)
_NEGLIGIBLE = 200


class Field(NamedTuple):
    """One of the numbers that give a law.

    key: its key in a game file. The first field is the mean, and its key is the law's name.
    header: its header in a long table. noun: how a message names it. letters: it in formulas, under θ0 and θ.
    least, most: the range in which floats can search. may_be_zero: whether 0 is allowed too, below that range.
    """

    key: str
    header: str
    noun: str
    letters: tuple[str, str]
    least: fmpq
    most: fmpq
    may_be_zero: bool = False

    def checked(self, number: fmpq) -> fmpq:
        if self.least <= number <= self.most or (self.may_be_zero and number == 0):
            return number
        if number <= 0 < self.least:
            wanted = "0 or more" if self.may_be_zero else "more than 0"
            raise InputError(f"the {self.noun} is {number}. Make it {wanted}.")
        limits = f"{float(self.least):.0e} to {float(self.most):.0e}"
        raise InputError(f"the {self.noun} is out of range. Keep it from {limits}.")


class Coefficient(NamedTuple):
    """The number `plain` + log(`argument`). The argument may be 0. Two are equal only if both parts are."""

    plain: Any
    argument: Any = 1


class Tail(NamedTuple):
    """A random number's mean, and what limits its tails (docs/theory/leaping.md, "Named laws").

    For a sum X of multiples b·T of a law's statistics, log E e^(X − E X) ≤ Σ b²·variance / (2·(1 − c)) wherever
    c < 1, with c the largest of 0 and each b·scale.
    """

    mean: fmpq
    variance: fmpq
    scale: fmpq


class Functions(NamedTuple):
    """What a formula needs besides arithmetic, so that it serves for exact numbers, arrays and symbols alike."""

    log: Callable[[Any], Any]
    exp: Callable[[Any], Any]


EXACT = Functions(
    log=lambda number: _ZERO if number == 1 else arb(number).log(),
    exp=lambda number: _ONE if number == 0 else arb(number).exp(),
)
"""For rationals and balls. A result stays rational where it can."""


class NamedLaw(Law):
    """A law with a name. A subclass defines it, and gives closed forms for its divergences.

    numbers: one for each of `fields`, the mean first.
    """

    __slots__ = ("numbers",)

    fields: ClassVar[tuple[Field, ...]]
    integers: ClassVar[bool] = False
    """Whether the outcomes are 0, 1, 2 and so on. If not, they are all real numbers."""
    shifts: ClassVar[bool] = False
    """Whether the divergences stay the same when one amount is added to both means."""
    brownian: ClassVar[bool] = False
    """Whether the sums of the first statistic are a Brownian motion with no drift, seen at whole times."""

    def __init__(self, *numbers: fmpq) -> None:
        self.numbers = tuple([field.checked(number) for field, number in zip(self.fields, numbers, strict=True)])

    def __repr__(self) -> str:
        numbers = (f"{field.header} {number}" for field, number in zip(self.fields, self.numbers, strict=True))
        return f"<{type(self).__name__} {', '.join(numbers)}>"

    @classmethod
    def keys(cls) -> list[str]:
        """The keys of its numbers in a game file."""
        return [field.key for field in cls.fields]

    # The definition, from which SymPy and the verifier each derive the divergences.

    @staticmethod
    @abstractmethod
    def log_density(numbers: Sequence[Any]) -> tuple[Coefficient, ...]:
        """The coefficients of 1, x, x² in the log-density at x. All but the first are the natural parameters."""

    @staticmethod
    @abstractmethod
    def log_partition(natural: Sequence[Any], functions: Functions) -> Any:
        """Minus the coefficient of 1, as a function of the natural parameters. It is NaN where they give no law."""

    @staticmethod
    @abstractmethod
    def moments(numbers: Sequence[Any]) -> tuple[Any, ...]:
        """The means of 1, x, x², as far as `log_density` goes."""

    @abstractmethod
    def at_most(self, outcome: fmpq) -> arb:
        """The chance of an outcome up to this one, at the working precision."""

    @abstractmethod
    def log_density_at(self, outcome: fmpq) -> float:
        """The whole log-density at an outcome that the kind allows, for a user's own learner."""

    # What the simulator uses. A law's statistics are the powers 1 and 2 of an outcome less the `origin`.

    @property
    def origin(self) -> fmpq:
        """The mean if the kind `shifts`, which keeps the digits of an outcome far from 0. Else 0."""
        return self.mean if self.shifts else _ZERO

    @property
    @abstractmethod
    def tails(self) -> tuple[Tail, ...]:
        """Those of the statistics, as far as `log_density` goes."""

    @staticmethod
    @abstractmethod
    def draw_sums(rng: "Generator", count: int, numbers: Sequence[float], sums: int = 2) -> tuple[float, float]:
        """The sums of the statistics of so many random outcomes, of which only the first `sums` need be right.

        numba compiles it, so it makes no arrays.
        """

    def draw(self, rng: "Generator") -> Outcome:
        offset, _ = self.draw_sums(rng, 1, list(map(float, self.numbers)))
        return Outcome(self.origin + fmpq(*offset.as_integer_ratio()))

    # The closed forms that `check` uses, for laws with the same outcomes.

    @staticmethod
    @abstractmethod
    def mean_log_ratio(ours: Sequence[Any], theirs: Sequence[Any], functions: Functions) -> Any:
        """Î, from the first numbers to the second."""

    @staticmethod
    @abstractmethod
    def log_overlap(ours: Sequence[Any], theirs: Sequence[Any], s: Any, functions: Functions) -> Any:
        """log(1 − h_s), the logarithm of the integral of p^(1−s)·q^s. For s < 0 that may diverge: then it is NaN."""

    @staticmethod
    @abstractmethod
    def largest_term(lows: Sequence[float], highs: Sequence[float]) -> float:
        """A size to which the closed forms' float errors are relative, for numbers between these ends."""

    # What follows from those

    @property
    def mean(self) -> fmpq:
        return self.numbers[0]

    @property
    def variance(self) -> fmpq:
        return self.tails[0].variance

    @property
    def key(self) -> str:
        # Text, because hashing an fmpq is slow.
        return " ".join(map(str, self.numbers))

    @property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """Those of this law's log-density, in rationals."""
        return tuple(Coefficient(fmpq(plain), fmpq(argument)) for plain, argument in self.log_density(self.numbers))

    @property
    def is_certain(self) -> bool:
        """Whether the outcome is always 0. Every other law of the kind allows all outcomes."""
        return not self.mean and any(argument == 0 for _, argument in self.log_density(self.numbers))

    @property
    def log_chance_of_zero(self) -> Any:
        """For a kind of which some law is certain."""
        plain, argument = self.coefficients[0]
        return plain + EXACT.log(argument)

    @classmethod
    def centre(cls, laws: Sequence["NamedLaw"]) -> fmpq:
        """What floats should take from every mean and outcome: the middle of the means, if that changes nothing."""
        means = [law.mean for law in laws]
        return (min(means) + max(means)) / 2 if cls.shifts else _ZERO

    def shifted(self, amount: fmpq) -> Self:
        """The law of an outcome plus this amount, which must be 0 unless the kind `shifts`."""
        return type(self)(self.mean + amount, *self.numbers[1:]) if amount else self

    @classmethod
    def checked_outcome(cls, outcome: Outcome) -> fmpq:
        """The outcome's number, if some law of this kind allows it."""
        if outcome.signal:
            raise InputError(f"a {cls.kind} outcome has no signal. Give the number alone.")
        if cls.integers and (outcome.reward < 0 or outcome.reward.q != 1):
            shown = number_text(outcome.reward)
            raise InputError(f"{shown} is no count. Give a whole number, 0 or more, for a {cls.kind} outcome.")
        return outcome.reward

    def statistics(self, outcome: Outcome) -> Statistics:
        number = self.checked_outcome(outcome)
        return {STATISTICS[power]: number**power for power in range(len(self.coefficients))}

    def log_likelihood(self, statistics: Statistics) -> arb | None:
        total = arb(0)
        for name, (plain, argument) in zip(STATISTICS, self.coefficients, strict=False):
            amount = statistics.get(name, _ZERO)
            if amount and not argument:
                return None
            if amount:
                total += (plain + arb(argument).log()) * amount
        return total

    def is_excluded_by(self, other: Self) -> bool:
        return other.is_certain and not self.is_certain

    def kullback_leibler(self, other: Self) -> Enclosure | None:
        if self.is_excluded_by(other):
            return None
        if self.is_certain:
            return _enclosed(lambda: self.log_chance_of_zero - other.log_chance_of_zero)
        return _enclosed(lambda: self.mean_log_ratio(self.numbers, other.numbers, EXACT))

    def hellinger(self, other: Self, s: fmpq) -> Enclosure:
        def log_overlap() -> Any:
            if self.is_certain or other.is_certain:
                return (1 - s) * self.log_chance_of_zero + s * other.log_chance_of_zero
            return self.log_overlap(self.numbers, other.numbers, s, EXACT) if 0 < s < 1 else _ZERO

        if self == other:
            return Enclosure(_ZERO, _ZERO)
        logarithm = _enclosed(log_overlap)
        if logarithm.upper < -_NEGLIGIBLE:
            return Enclosure(1 - fmpq(1, 2**_NEGLIGIBLE), _ONE)
        return enclose_sum(_ZERO, lambda: [-arb(log_overlap()).expm1()])

    def enclose(self, divergence: Divergence, other: Self) -> Enclosure:
        """h_s stands for g_s, which is larger. I is Î, or where that is infinite M0 times the chance of exclusion."""
        if divergence.kind == "capped":
            return self._capped(other, divergence.level)
        if divergence.kind != "I":
            return self.hellinger(other, divergence.level)
        plain = self.kullback_leibler(other)
        if plain is not None:
            return plain
        excluded = self.hellinger(other, _ZERO)
        return Enclosure(excluded.lower * divergence.level, excluded.upper * divergence.level)

    def _capped(self, other: Self, cap: fmpq) -> Enclosure:
        """Î less the least Chernoff bound on E(r − cap)⁺ (docs/theory/named-laws.md). It may be negative."""
        if self.is_certain or other.is_certain:
            with working_precision(128):
                at_zero = arb(self.log_chance_of_zero).exp()
                r = arb(self.log_chance_of_zero - other.log_chance_of_zero)
                amount = at_zero * r.min(arb(cap)) + (1 - at_zero) * cap
            return Enclosure(lower_end(amount), upper_end(amount))
        plain = _enclosed(lambda: self.mean_log_ratio(self.numbers, other.numbers, EXACT))
        with working_precision(256):
            least = arb.pos_inf()
            # The logarithm of the bound is convex in a.
            for a in CHERNOFF_ORDERS:
                logarithm = self.log_overlap(self.numbers, other.numbers, arb(-a), EXACT) - a * cap - 1 - arb(a).log()
                if not logarithm < least:
                    break
                least = logarithm
            if not least < _NEGLIGIBLE:
                return Enclosure(_ZERO, _ZERO)
            excess = least.max(arb(-_NEGLIGIBLE)).exp()
        return Enclosure(plain.lower - upper_end(excess), plain.upper - lower_end(excess))


def _enclosed(compute: Callable[[], Any]) -> Enclosure:
    """A number that is either computed as a rational, or is not 0."""
    found = compute()
    return Enclosure(found, found) if isinstance(found, fmpq) else enclose_sum(_ZERO, lambda: [compute()])
