"""One cell's law as `Family.law` gives it to a user's code: in Python's own numbers, with no FLINT types."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import cast

from flint import fmpq

from certeq.model.errors import InputError
from certeq.model.labels import Reward, as_reward, read_outcome
from certeq.model.laws import FiniteLaw, Law, NamedLaw
from certeq.model.numbers import Number
from certeq.model.precision import float_log
from certeq.model.rationals import to_fraction


class Distribution(ABC):
    """The law of the reward, or cost, in one cell under one parameter. Two are equal only if they are exactly so.

    kind: "finite", "gaussian" or "poisson".
    """

    kind: str

    def __init__(self, law: Law) -> None:
        self._law = law

    @cached_property
    def mean(self) -> Fraction:
        """The mean reward, or cost."""
        return to_fraction(self._law.mean)

    @property
    @abstractmethod
    def variance(self) -> Fraction:
        """The variance of the reward."""

    @property
    def sd(self) -> float:
        """The standard deviation of the reward."""
        return math.sqrt(self.variance)

    @abstractmethod
    def likelihood(self, reward: Number) -> Fraction | float:
        """The probability of a reward as `observe` gets it, or a Gaussian's density. It is exact for a finite law."""

    @abstractmethod
    def log_likelihood(self, reward: Number) -> float:
        """The natural logarithm of `likelihood`, which does not underflow. It is -inf if the reward cannot occur."""

    def __eq__(self, other: object) -> bool:
        return self._law == other._law if isinstance(other, Distribution) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._law)


class FiniteDistribution(Distribution, Mapping[Reward, Fraction]):
    """A law with finitely many outcomes. It maps each that can occur, as `observe` gets it, to its probability."""

    kind = "finite"

    def __init__(self, law: FiniteLaw) -> None:
        super().__init__(law)
        self._outcomes = law.items()
        self._chances = {as_reward(outcome): to_fraction(chance) for outcome, chance in self._outcomes}

    @cached_property
    def variance(self) -> Fraction:
        mean = self._law.mean
        return to_fraction(sum((chance * (outcome.reward - mean) ** 2 for outcome, chance in self._outcomes), fmpq(0)))

    def likelihood(self, reward: Number) -> Fraction:
        return self._chances.get(self._key(reward), Fraction(0))

    def log_likelihood(self, reward: Number) -> float:
        return self._logs.get(self._key(reward), -math.inf)

    @cached_property
    def _logs(self) -> dict[Reward, float]:
        return {as_reward(outcome): float_log(chance) for outcome, chance in self._outcomes}

    def _key(self, reward: object) -> Reward:
        # Any other spelling, such as 0.1 for 1/10, goes by the number rule.
        return cast(Reward, reward) if type(reward) in (int, Fraction) else as_reward(read_outcome(reward))

    def __getitem__(self, reward: Reward) -> Fraction:
        try:
            return self._chances[self._key(reward)]
        except InputError:
            raise KeyError(reward) from None

    def __iter__(self) -> Iterator[Reward]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def __eq__(self, other: object) -> bool:
        return Mapping.__eq__(self, other)

    def __hash__(self) -> int:
        return super().__hash__()

    def __repr__(self) -> str:
        return f"<finite law {{{', '.join(f'{outcome}: {chance}' for outcome, chance in self._outcomes)}}}>"


class NamedDistribution(Distribution):
    """A Gaussian or Poisson law."""

    _law: NamedLaw

    def __init__(self, law: NamedLaw) -> None:
        super().__init__(law)
        self.kind = law.fields[0].key

    @cached_property
    def variance(self) -> Fraction:
        return to_fraction(self._law.variance)

    def likelihood(self, reward: Number) -> float:
        return math.exp(self.log_likelihood(reward))

    def log_likelihood(self, reward: Number) -> float:
        outcome = read_outcome(reward)
        try:
            number = self._law.checked_outcome(outcome)
        except InputError:
            return -math.inf
        return self._law.log_density_at(number)

    def __repr__(self) -> str:
        numbers = (
            f"{field.header} {number}" for field, number in zip(self._law.fields, self._law.numbers, strict=True)
        )
        return f"<{self.kind} law: {', '.join(numbers)}>"


def distribution_of(law: Law) -> Distribution:
    return NamedDistribution(law) if isinstance(law, NamedLaw) else FiniteDistribution(cast(FiniteLaw, law))
