"""The float filter's short cut, for a family whose parameters all allow the same outcomes in each cell.

With sums over the outcomes of the cells played, each weighted by x*,

    Î = Σ p·log p − Σ p·log q,    h_s = 1 − Σ p^(1−s)·q^s,

so one table of log q, or of q^s, serves under every true parameter. That spares a quarter of the time of `verify` on
1,000 games of 10×10.

The error. Let u = 2^-53, let a sum have n terms, and let no |log q| exceed L. Each sum of Î is at most L in size, and
is off by under (n + 8)·u·L. Each power is off by a relative (16 + 3·L)·u at most, and the sum of h_s is at most 1, by
Hölder's inequality, so it is off by under (n + 40 + 6·L)·u. Underflow adds far less. The stated error is over twice
these. It is absolute, so the filter takes only amounts that are far above it.
"""

from functools import lru_cache

import numpy as np
from flint import arb

from certeq.checks.verifier.arithmetic import spend
from certeq.checks.verifier.divergences import Divergence
from certeq.model.numeric import ROUNDOFF, Floats


class Products:
    """Arrays run over the column, then the row and outcome together, and then the parameters in any one order.

    chances, logs: by row, column, parameter and outcome. mixes: x*, by parameter and row.
    """

    def __init__(self, chances: Floats, logs: Floats, mixes: Floats) -> None:
        height, width, count, self._size = logs.shape
        spend(logs.size / 100)
        self._chances = chances
        self._logs = logs.transpose(1, 0, 3, 2).reshape(width, -1, count).copy()
        self._weights = np.repeat(mixes.T, self._size, axis=0)
        self._largest_ratio = float(np.ptp(self._logs, axis=2).max())
        self.error: float = 16 * (height * self._size + 16) * (4 - float(logs.min())) * ROUNDOFF
        self._powers = lru_cache(maxsize=4)(self._powers_at)

    def serves(self, divergence: Divergence) -> bool:
        """Whether it is h_s, or an I that cuts no ratio off and so is Î."""
        if divergence.kind == "I":
            return float(arb(divergence.level)) > self._largest_ratio + 2 * self.error
        return divergence.kind == "h" and bool(0 < divergence.level < 1)

    def own_h(self, divergence: Divergence, true: int, start: int) -> Floats:
        """h_s about θ under x*(θ), by column and θ from `start` on."""
        spend(20 + self._logs.size / 2000)
        _, weighted = self._powers(divergence)
        amounts: Floats = 1 - (self._true_powers(divergence, true)[:, None] @ weighted[..., start:])[:, 0]
        return amounts

    def under_mix(self, divergence: Divergence, true: int, played: int, start: int) -> Floats:
        """The information about θ under one x*, by column and θ from `start` on."""
        spend(20 + self._logs.size / 2000)
        if divergence.kind == "I":
            table = self._logs
            chances = self._chances[:, :, true].transpose(1, 0, 2).reshape(len(table), -1)
            factors = chances * self._weights[:, played]
            constant = (factors * table[..., true]).sum(axis=1, keepdims=True)
        else:
            table, _ = self._powers(divergence)
            factors = self._true_powers(divergence, true) * self._weights[:, played]
            constant = np.ones(1)
        amounts: Floats = constant - (factors[:, None] @ table[..., start:])[:, 0]
        return amounts

    def _true_powers(self, divergence: Divergence, true: int) -> Floats:
        return np.exp(float(arb(1 - divergence.level)) * self._logs[..., true])

    def _powers_at(self, divergence: Divergence) -> tuple[Floats, Floats]:
        """q^s, and the same times x*(θ)."""
        spend(20 + self._logs.size / 200)
        powers = np.exp(float(arb(divergence.level)) * self._logs)
        return powers, powers * self._weights
