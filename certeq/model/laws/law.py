"""What every law can tell, whether or not its outcomes can be listed."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from flint import arb, fmpq

from certeq.model.laws.divergences import Divergence, Enclosure

if TYPE_CHECKING:
    from numpy.random import Generator


class Outcome(NamedTuple):
    """What player 1 sees after a stage. The reward is as the user gave it: a cost, if the objective is to minimize."""

    reward: fmpq
    signal: str = ""

    def __str__(self) -> str:
        return f"{self.reward}@{self.signal}" if self.signal else str(self.reward)


Statistics = Mapping[str, fmpq]
"""Sufficient statistics by name. Those of several outcomes are their sums, and a missing one is 0."""


class Law(ABC):
    """The distribution of the outcome in one cell under one parameter. It never changes.

    Two laws that are compared are of one kind, as are all the laws that a family gives one cell.
    """

    __slots__ = ()

    kind: ClassVar[str]
    """How a message names the kind, as in "a Gaussian law"."""

    @property
    @abstractmethod
    def mean(self) -> fmpq:
        """The mean reward, or cost."""

    @property
    @abstractmethod
    def key(self) -> Hashable:
        """A value that two laws of this kind share exactly when they are the same distribution."""

    @property
    @abstractmethod
    def is_certain(self) -> bool:
        """Whether it has only one outcome."""

    @abstractmethod
    def kullback_leibler(self, other: Self) -> Enclosure | None:
        """Î of (2.8), from this law to the other. None if it is infinite."""

    @abstractmethod
    def hellinger(self, other: Self, s: fmpq) -> Enclosure:
        """h_s = 1 − E (q/p)^s for 0 ≤ s ≤ 1, where p is this law and q the other (docs/theory/bounds.md)."""

    @abstractmethod
    def enclose(self, divergence: Divergence, other: Self) -> Enclosure:
        """Any of the divergences, to a relative 2^-60; exactly, where it needs no logarithm or power."""

    @abstractmethod
    def is_excluded_by(self, other: Self) -> bool:
        """Whether this law allows an outcome that the other does not, which makes Î infinite."""

    @abstractmethod
    def statistics(self, outcome: Outcome) -> Statistics:
        """All that a learner need keep of an outcome. Every law of the kind gives the same."""

    @abstractmethod
    def log_likelihood(self, statistics: Statistics) -> arb | None:
        """The log-likelihood of outcomes with these statistics, at the working precision. None if they cannot occur.

        It may leave out a term that is the same for every law of the kind.
        """

    @abstractmethod
    def draw(self, rng: "Generator") -> Outcome:
        """One random outcome."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Law) and self.kind == other.kind and self.key == other.key

    def __hash__(self) -> int:
        return hash((self.kind, self.key))
