"""Enclosures of Î and h_s as matrix products, for a family whose parameters all allow the same outcomes in each cell.

In one cell, let c be an outcome's chance under a fixed parameter, and p = c·e^a and q = c·e^b those under θ0 and θ.
With t = 1 − s and f(z) = e^z − 1 − z,

    Î   = Σ c·(a·(e^a − 1) − f(a))  +  Σ c·f(b)                −  Σ c·(e^a − 1)·b,
    h_s = Σ c·(t·f(a) − f(t·a))     +  Σ c·(s·f(b) − f(s·b))   −  Σ c·(e^(t·a) − 1)·(e^(s·b) − 1).

The parts in b are one table, which serves under every true parameter. Each term is of second order in a and b, so
laws that are all close lose no digits.

The error. Let a stage's sums have n terms, and let no |a| or |b| exceed D. Each a and b is off by a relative 3u, plus
2^-96, and each e^z − 1 then by a relative (21 + 5·D)·u. If D is below `SMALL`, f comes from its series, each term is
off by a relative 50u, and their sizes sum to under 4·D². Otherwise their sizes sum to under 6·(1 + D), by Hölder's
inequality, and their errors to under 360u·(1 + D)². So an amount is off by under (6·n + 408)·u times D² or (1 + D)²,
plus 2^-92·D. Underflow adds far less. This error is absolute, so the filter takes only amounts that are far above it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb

from certeq.checks.verifier.arithmetic import spend
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.float_filter.entries import Entries
from certeq.checks.verifier.float_filter.terms import FAR, SMALL, Phi
from certeq.model.numeric import ROUNDOFF, Floats


class _Parts(NamedTuple):
    """A divergence's parts, for each parameter.

    as_true, as_other: the first and the second sum, by column and row.
    factors: those in b of the third sum, by column, and then row and outcome together.
    own_second, own_factors: the last two, with the rows weighted by the parameter's own x*.
    """

    as_true: Floats
    as_other: Floats
    factors: Floats
    own_second: Floats
    own_factors: Floats


class Products:
    """The parameters are on the last axis of each array, in any one order.

    chances: c, by column, row and outcome. ratios: log(q/c), likewise. mixes: x*, by row.
    """

    def __init__(self, chances: Floats, ratios: Floats, mixes: Floats) -> None:
        self._width, height, self._size, self._count = ratios.shape
        spend(ratios.size / 100)
        self._chances = chances
        self._ratios = ratios
        self._mixes = mixes
        self._largest_ratio = float(np.ptp(ratios, axis=3).max())
        spread = float(abs(ratios).max())
        self._ratio_error = 16 * ROUNDOFF * spread + 2.0**-90
        size = spread**2 if spread < SMALL else (1 + spread) ** 2
        self.error: float = 16 * (height * (self._size + 2) + 64) * ROUNDOFF * size + 2.0**-90 * spread + 2.0**-120
        self._parts = lru_cache(maxsize=4)(self._parts_of)

    def serves(self, divergence: Divergence) -> bool:
        """Whether it is h_s, or an I that cuts no ratio off and so is Î."""
        if divergence.kind == "I":
            return float(arb(divergence.level)) > self._largest_ratio + 2.0**-40
        return divergence.kind == "h" and bool(0 < divergence.level < 1)

    def own(self, divergence: Divergence, true: int, start: int) -> Floats:
        """The information about θ under x*(θ), by column and θ from `start` on."""
        spend(20 + self._ratios.size / 2000)
        parts = self._parts(divergence)
        amounts: Floats = parts.as_true[..., true] @ self._mixes[:, start:]
        amounts += parts.own_second[:, start:]
        true_factors = self._true_factors(divergence, true).reshape(self._width, 1, -1)
        amounts -= (true_factors @ parts.own_factors[..., start:])[:, 0]
        return amounts

    def under_mix(self, divergence: Divergence, true: int, played: int, start: int) -> Floats:
        """The information about θ under one x*, by column and θ from `start` on."""
        spend(20 + self._ratios.size / 2000)
        parts = self._parts(divergence)
        x = self._mixes[:, played].copy()
        amounts: Floats = x @ parts.as_other[..., start:]
        amounts += (parts.as_true[..., true] @ x)[:, None]
        true_factors = (self._true_factors(divergence, true) * x[:, None]).reshape(self._width, 1, -1)
        amounts -= (true_factors @ parts.factors[..., start:])[:, 0]
        return amounts

    def largest_leads(self, true: int, stop: int) -> Floats:
        """By column and row, an upper bound on every −r = b − a, over the parameters before `stop`."""
        spend(20 + self._ratios.size / 2000)
        leads: Floats = (self._ratios[..., :stop].max(axis=3) - self._ratios[..., true]).max(axis=2)
        return leads + self._ratio_error

    def _true_factors(self, divergence: Divergence, true: int) -> Floats:
        t = 1.0 if divergence.kind == "I" else float(arb(1 - divergence.level))
        return self._chances * np.expm1(t * self._ratios[..., true])

    def _parts_of(self, divergence: Divergence) -> _Parts:
        spend(50 + self._ratios.size / 30)
        ratios = self._ratios
        curved = self._mean_of_f(1.0)
        if divergence.kind == "I":
            as_true = self._mean(ratios * np.expm1(ratios)) - curved
            as_other = curved
            factors = ratios
        else:
            s = float(arb(divergence.level))
            t = float(arb(1 - divergence.level))
            as_true = t * curved - self._mean_of_f(t)
            as_other = s * curved - self._mean_of_f(s)
            factors = np.expm1(s * ratios)
        shape = self._width, -1, self._count
        own_factors = factors * self._mixes[:, None]
        own_second = (as_other * self._mixes).sum(axis=1)
        return _Parts(as_true, as_other, factors.reshape(shape), own_second, own_factors.reshape(shape))

    def _mean_of_f(self, s: float) -> Floats:
        """Σ c·f(s·b)."""
        return self._mean(Phi(self._ratios.ravel()).at(-s).reshape(self._ratios.shape))

    def _mean(self, terms: Floats) -> Floats:
        means: Floats = np.einsum("cro,crop->crp", self._chances, terms)
        return means


def products_of(entries: Entries, x: Floats) -> Products | None:
    """The products, with the parameters in `order`, unless the laws differ in their outcomes or a chance is tiny."""
    blocks = entries.in_blocks()
    if blocks is None or blocks[1].min() < FAR:
        return None
    chances, high, low = (block.transpose(1, 0, 3, 2) for block in blocks)
    ratios = (high - high[..., :1]) + (low - low[..., :1])
    return Products(chances[..., 0].copy(), np.ascontiguousarray(ratios), x.take(entries.order, axis=1))
