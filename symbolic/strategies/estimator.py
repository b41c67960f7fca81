"""The one rule behind the paper's three estimators, ties included (docs/theory/reading.md, A7)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.symbolic.strategies.strategy import Strategy

Compare = Callable[[int, int, int], int]
"""For parameters a and b and an integer k, the sign of λ(a) − K_t^k·λ(b)."""


@dataclass(frozen=True, kw_only=True)
class Estimator(Strategy):
    """Estimate the parameter from the likelihoods λ, with a bias to higher values, and play x* of the estimate.

    A parameter's score is K_t^(weight·rank)·λ, where its rank is that of its value among the distinct values.
    The *leader* is the first parameter of largest score. With no allowance, it is the estimate. With one, the
    parameters whose scores are within a factor K_t^allowance of the leader's are *likely*, and the estimate is the
    first likeliest of those of highest value.

    The MLE (4.1) has neither, the value-biased estimator (5.3) an allowance of 1, the cost-biased (5.19) a weight of 1.
    """

    weight: int = 0
    allowance: int = 0

    def __post_init__(self) -> None:
        if not all(isinstance(power, int) and power >= 0 for power in (self.weight, self.allowance)):
            raise ValueError(f"the weight and allowance of {self.name} must be whole numbers, 0 or more.")

    @property
    def biased(self) -> bool:
        """Whether K_t enters the rule."""
        return bool(self.weight or self.allowance)

    def bias(self, gaps: NDArray[np.intp]) -> NDArray[np.intp]:
        """The bias table: the power of K_t by which a parameter is favoured over one that is so many ranks lower."""
        powers: NDArray[np.intp] = self.weight * gaps + self.allowance * np.sign(gaps)
        return powers

    def biases(self, count: int) -> NDArray[np.intp]:
        """`bias` for each gap below the count. The array is shared, and read-only."""
        return _biases(self, count)

    def choose(self, alive: Sequence[int], ranks: Sequence[int], compare: Compare) -> int:
        """The estimate.

        alive: the parameters of positive likelihood, in the user's order.
        ranks: for every parameter, the rank of its value, 0 lowest.
        """

        def score_sign(a: int, b: int, allowance: int = 0) -> int:
            return compare(a, b, self.weight * int(ranks[b] - ranks[a]) + allowance)

        def first_best(candidates: Sequence[int]) -> int:
            best = candidates[0]
            for rival in candidates[1:]:
                if score_sign(rival, best) > 0:
                    best = rival
            return best

        leader = first_best(alive)
        if not self.allowance:
            return leader
        likely = [k for k in alive if ranks[k] > ranks[leader] and score_sign(leader, k, self.allowance) <= 0]
        if not likely:
            return leader
        highest = max(ranks[k] for k in likely)
        return first_best([k for k in likely if ranks[k] == highest])

    def estimate(self, likelihoods: Sequence[fmpq], stage: int, ranks: Sequence[int], exponent: fmpq) -> int:
        """The estimate at a stage, counted from 1, from the likelihoods of earlier stages, up to a common factor."""

        def compare(a: int, b: int, power: int) -> int:
            # Both sides are raised to the exponent's denominator, so that K_t is an integer.
            ratio = (likelihoods[a] / likelihoods[b]) ** int(exponent.q)
            bias = fmpq(stage) ** (power * int(exponent.p))
            return int(ratio > bias) - int(ratio < bias)

        return self.choose([k for k, likelihood in enumerate(likelihoods) if likelihood], ranks, compare)


@lru_cache(maxsize=16)
def _biases(estimator: Estimator, count: int) -> NDArray[np.intp]:
    powers = estimator.bias(np.arange(count))
    powers.flags.writeable = False
    return powers
