"""The Gaussian law, by its mean and its standard deviation."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq

from certeq.model.laws.named import Coefficient, Field, Functions, NamedLaw, Tail

if TYPE_CHECKING:
    from numpy.random import Generator

_LIMIT = fmpq(10**30)


class GaussianLaw(NamedLaw):
    __slots__ = ()

    kind = "Gaussian"
    shifts = True
    brownian = True
    fields = (
        Field("gaussian", "mean", "mean", ("μ", "ν"), -_LIMIT, _LIMIT),
        Field("sd", "sd", "standard deviation", ("σ", "τ"), 1 / _LIMIT, _LIMIT),
    )

    @property
    def sd(self) -> fmpq:
        return self.numbers[1]

    @staticmethod
    def log_density(numbers: Sequence[Any]) -> tuple[Coefficient, ...]:
        mean, sd = numbers
        return Coefficient(-(mean**2) / (2 * sd**2), 1 / sd), Coefficient(mean / sd**2), Coefficient(-1 / (2 * sd**2))

    @staticmethod
    def log_partition(natural: Sequence[Any], functions: Functions) -> Any:
        linear, quadratic = natural
        return -(linear**2) / (4 * quadratic) - functions.log(-2 * quadratic) / 2

    @staticmethod
    def moments(numbers: Sequence[Any]) -> tuple[Any, ...]:
        mean, sd = numbers
        return 1, mean, mean**2 + sd**2

    def at_most(self, outcome: fmpq) -> arb:
        return (arb((self.mean - outcome) / self.sd) / arb(2).sqrt()).erfc() / 2

    def log_density_at(self, outcome: fmpq) -> float:
        deviate = float(min(abs(outcome - self.mean) / self.sd, _LIMIT**10))
        return -deviate * deviate / 2 - math.log(float(self.sd) * math.sqrt(math.tau))

    @property
    def tails(self) -> tuple[Tail, ...]:
        variance = self.sd**2
        return Tail(fmpq(0), variance, fmpq(0)), Tail(variance, 2 * variance**2, 2 * variance)

    @staticmethod
    def draw_sums(rng: "Generator", count: int, numbers: Sequence[float], sums: int = 2) -> tuple[float, float]:
        # The squares about the sample's mean are a χ² that is independent of that mean.
        deviate = rng.standard_normal()
        scatter = 2 * rng.standard_gamma((count - 1) / 2) if count > 1 and sums > 1 else 0.0
        return numbers[1] * math.sqrt(count) * deviate, numbers[1] ** 2 * (deviate**2 + scatter)

    @staticmethod
    def mean_log_ratio(ours: Sequence[Any], theirs: Sequence[Any], functions: Functions) -> Any:
        spread = (ours[1] / theirs[1]) ** 2
        return (((ours[0] - theirs[0]) / theirs[1]) ** 2 + (spread - 1 - functions.log(spread))) / 2

    @staticmethod
    def log_overlap(ours: Sequence[Any], theirs: Sequence[Any], s: Any, functions: Functions) -> Any:
        spread = (ours[1] / theirs[1]) ** 2
        blend = 1 - s + s * spread
        distance = ((ours[0] - theirs[0]) / theirs[1]) ** 2
        return (s * functions.log(spread) - functions.log(blend)) / 2 - s * (1 - s) / (2 * blend) * distance

    @staticmethod
    def largest_term(lows: Sequence[float], highs: Sequence[float]) -> float:
        return (2 * max(-lows[0], highs[0]) / lows[1]) ** 2 + (highs[1] / lows[1]) ** 2
