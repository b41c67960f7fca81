"""The Poisson law, by its mean."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq

from certeq.model.laws.named import Coefficient, Field, Functions, NamedLaw, Tail
from certeq.model.precision import working_precision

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

    def log_density_at(self, outcome: fmpq) -> float:
        if not self.mean:
            return -math.inf if outcome else 0.0
        # In floats, the terms would cancel at a large mean.
        with working_precision(128):
            return float(outcome * arb(self.mean).log() - self.mean - arb(outcome + 1).lgamma())

    @property
    def tails(self) -> tuple[Tail, ...]:
        return (Tail(self.mean, self.mean, fmpq(1, 3)),)

    @staticmethod
    def draw_sums(rng: "Generator", count: int, numbers: Sequence[float], sums: int = 2) -> tuple[float, float]:
        """The arrivals of a Poisson process: most are passed in Gamma waits, and the last few found by inversion.

        `Generator.poisson` loses digits at a large mean, and in a kernel it needs reference counting, which adds 20 ns
        to every draw and makes threads share a counter.
        """
        time = count * numbers[0]
        total = 0.0
        while time > 30:
            arrivals = (time - (2 + math.log(time) / 4) * math.sqrt(time)) // 1
            wait = rng.standard_gamma(arrivals)
            if wait > time:
                # Too many. Each earlier arrival is the latest of those before it, which are uniform.
                while wait > time:
                    arrivals -= 1
                    wait *= rng.random() ** (1 / arrivals) if arrivals else 0.0
                return total + arrivals, 0.0
            total += arrivals
            time -= wait
        draw = rng.random()
        mass = math.exp(-time)
        arrivals = 0.0
        while draw > mass > 1e-18:
            draw -= mass
            arrivals += 1
            mass *= time / arrivals
        return total + arrivals, 0.0

    @staticmethod
    def mean_log_ratio(ours: Sequence[Any], theirs: Sequence[Any], functions: Functions) -> Any:
        return ours[0] * functions.log(ours[0] / theirs[0]) + (theirs[0] - ours[0])

    @staticmethod
    def log_overlap(ours: Sequence[Any], theirs: Sequence[Any], s: Any, functions: Functions) -> Any:
        return ours[0] * functions.exp(s * functions.log(theirs[0] / ours[0])) - (1 - s) * ours[0] - s * theirs[0]

    @staticmethod
    def largest_term(lows: Sequence[float], highs: Sequence[float]) -> float:
        return highs[0] * (2 + math.log(highs[0] / lows[0]))
