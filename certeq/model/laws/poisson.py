"""The Poisson law, by its mean."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq

from certeq.model.laws.law import Outcome
from certeq.model.laws.named import Coefficient, Field, Functions, NamedLaw

if TYPE_CHECKING:
    from numpy.random import Generator


class PoissonLaw(NamedLaw):
    __slots__ = ()

    kind = "Poisson"
    integers = True
    fields = (Field("poisson", "rate", "mean count", ("μ", "ν"), fmpq(1, 10**30), fmpq(10**12), may_be_zero=True),)

    @staticmethod
    def log_density(numbers: Sequence[Any]) -> tuple[Coefficient, ...]:
        return Coefficient(-numbers[0]), Coefficient(0, numbers[0])

    @staticmethod
    def log_partition(natural: Sequence[Any], functions: Functions) -> Any:
        return functions.exp(natural[0])

    @staticmethod
    def moments(numbers: Sequence[Any]) -> tuple[Any, ...]:
        return 1, numbers[0]

    def at_most(self, outcome: fmpq) -> arb:
        return arb(0) if outcome < 0 else arb(self.mean).gamma_upper(arb(outcome.floor() + 1), regularized=1)

    def draw(self, rng: "Generator") -> Outcome:
        return Outcome(fmpq(int(rng.poisson(float(self.mean)))))

    @staticmethod
    def mean_log_ratio(ours: Sequence[Any], theirs: Sequence[Any], functions: Functions) -> Any:
        return ours[0] * functions.log(ours[0] / theirs[0]) + (theirs[0] - ours[0])

    @staticmethod
    def log_overlap(ours: Sequence[Any], theirs: Sequence[Any], s: Any, functions: Functions) -> Any:
        return ours[0] * functions.exp(s * functions.log(theirs[0] / ours[0])) - (1 - s) * ours[0] - s * theirs[0]

    @staticmethod
    def largest_term(lows: Sequence[float], highs: Sequence[float]) -> float:
        return highs[0] * (2 + math.log(highs[0] / lows[0]))
