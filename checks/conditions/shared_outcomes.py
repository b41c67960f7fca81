"""The information in a family whose parameters all allow the same outcomes in each cell, by matrix products.

With p and q an outcome's chances under θ0 and θ, and sums over the outcomes,

    Î = Σ p·log p − Σ p·log q,    h_s = 1 − Σ p^(1−s)·q^s,
    g_s = 1 − Σ p^(1−s)·min(p^s, q^s) + s·(Σ p·log p − Σ p·max(log p, log q)).

So the logarithms and powers of q are worked out once, and serve under every true parameter.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from certeq.model.numeric import Floats, Mask


class SharedOutcomes:
    """Tables by column, by row and outcome together, and by θ in `Information.order`.

    chances, logs: by law and outcome. law_ids: by θ, row and column. mixes: x*, by row and θ.
    """

    def __init__(self, chances: Floats, logs: Floats, law_ids: NDArray[np.int32], mixes: Floats) -> None:
        self._width = law_ids.shape[2]
        self._size = chances.shape[1]
        self._chances = chances[law_ids.transpose(0, 2, 1)].reshape(len(law_ids), self._width, -1)
        self._own_logs = logs[law_ids.transpose(0, 2, 1)].reshape(self._chances.shape)
        self._logs = self._own_logs.transpose(1, 2, 0).copy()
        self._mixes = mixes
        self._weights = np.repeat(mixes, self._size, axis=0)
        terms = self._chances * self._own_logs
        self._negative_entropies: Floats = terms.reshape(len(law_ids), self._width, -1, self._size).sum(axis=3)
        self._products: dict[float | None, tuple[Floats, Floats]] = {}
        self._powers: dict[tuple[float, ...], Floats] = {}

    def under_mixes(self, s: float | None, true: int, stop: int) -> tuple[Floats, Callable[[Floats], Floats]]:
        """h_s, or Î for None, from the parameter at the place `true`. The two parts are those of `MixedInformation`."""
        if s not in self._products:
            table = self._logs if s is None else np.exp(s * self._logs)
            self._products[s] = table, table * self._weights
        table, mixed_table = self._products[s]
        factors = self._chances[true] if s is None else self._own_powers(true, 1 - s)

        def constant(mixes: Floats) -> Floats | float:
            return self._negative_entropies[true] @ mixes if s is None else 1.0

        def about(mixes: Floats) -> Floats:
            weights = np.repeat(mixes, self._size, axis=1) * factors[:, None]
            amounts: Floats = np.asarray(constant(mixes.T))[..., None] - weights @ table[..., :stop]
            return amounts

        return constant(self._mixes[:, :stop]) - (factors[:, None] @ mixed_table[..., :stop])[:, 0], about

    def own_g(self, menu: tuple[float, ...], true: int) -> Floats:
        """g_s about θ under x*(θ), by s, column and θ."""
        orders = np.array(menu)[:, None, None]
        if menu not in self._powers:
            self._powers[menu] = np.exp(orders * self._logs[:, None])
        factors = self._own_powers(true, 1 - orders)
        overlaps = np.empty((len(menu), self._width, self._mixes.shape[1]))
        linear = self._negative_entropies[true] @ self._mixes
        # One column at a time stays in the processor's cache.
        for column, powers in enumerate(self._powers[menu]):
            lesser = np.minimum(powers, powers[..., true, None].copy())
            lesser *= self._weights
            overlaps[:, column] = (factors[:, column, None] @ lesser)[:, 0]
            greater = np.maximum(self._logs[column], self._own_logs[true, column, :, None])
            greater *= self._weights
            linear[column] -= self._chances[true, column] @ greater
        amounts: Floats = orders * linear
        amounts -= overlaps
        amounts += 1
        return amounts

    def largest_lead(self, true: int, start: int) -> float:
        """The largest log(q/p), or 0, in the rows that any x* plays, over the θ from the place `start` on."""
        leads = self._highest_from[..., start] - self._own_logs[true]
        return float(leads.max(where=self._played, initial=0))

    @cached_property
    def _highest_from(self) -> Floats:
        return np.maximum.accumulate(self._logs[..., ::-1], axis=2)[..., ::-1]

    @cached_property
    def _played(self) -> Mask:
        return np.asarray(self._weights.any(axis=1))

    def _own_powers(self, true: int, exponents: Floats | float) -> Floats:
        """Powers of p. A short law is padded with chances of 0, which must stay 0."""
        powers: Floats = np.exp(exponents * self._own_logs[true]) * (self._chances[true] > 0)
        return powers
