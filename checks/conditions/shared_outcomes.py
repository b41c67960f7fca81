"""The information in a family whose parameters all allow the same outcomes in each cell, by matrix products.

With p and q an outcome's chances under θ0 and θ, and sums over the outcomes,

    Î = Σ p·log p − Σ p·log q,    h_s = 1 − Σ p^(1−s)·q^s,
    g_s = 1 − Σ p^(1−s)·min(p^s, q^s) + s·(Σ p·log p − Σ p·max(log p, log q)).

So the logarithms and powers of q are worked out once. They are read once for a whole batch of true parameters, since
reading them from memory costs more than the arithmetic does.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.numeric import Floats, Indices, Mask

_CACHED_ENTRIES = 25_000
"""A few arrays of this size stay in the processor's cache."""


class SharedOutcomes:
    """Tables by column, by row and outcome together, and by θ in `Information.order`.

    chances, logs: by law and outcome. mixes: x*, by row and θ.
    True parameters are numbered as in the family, and so many in a row make a batch.
    """

    def __init__(
        self, chances: Floats, logs: Floats, solved: SolvedFamily, order: Indices, mixes: Floats, batch: int
    ) -> None:
        law_ids = solved.law_ids
        self._ranks = solved.ranks[order]
        count, _, self._width = law_ids.shape
        self._size = chances.shape[1]
        self._chances = chances[law_ids.transpose(0, 2, 1)].reshape(count, self._width, -1)
        self._own_logs = logs[law_ids.transpose(0, 2, 1)].reshape(self._chances.shape)
        self._logs = self._own_logs[order].transpose(1, 2, 0).copy()
        self._mixes = mixes
        self._weights = np.repeat(mixes, self._size, axis=0)
        self._place = np.argsort(order)
        terms = self._chances * self._own_logs
        self._negative_entropies: Floats = terms.reshape(count, self._width, -1, self._size).sum(axis=3)
        self._batch = batch
        self._powers: dict[float | None, tuple[Floats, Floats]] = {}
        self._tables_for_g: dict[tuple[float, ...], Floats] = {}
        self._batches: dict[object, tuple[int, Floats]] = {}

    def own(self, s: float | None, true: int, stop: int) -> Floats:
        """h_s, or Î for None, about θ under x*(θ), by column and θ."""

        def of_batch(trues: slice) -> Floats:
            return (self._factors(s, trues).transpose(1, 0, 2) @ self._tables(s)[1]).transpose(1, 0, 2)

        return self._constants(s, true, self._mixes[:, :stop]) - self._from_batch(("own", s), true, of_batch)[:, :stop]

    def hardest_rival(self, s: float | None, true: int) -> Floats:
        """By column, the least of the same about any θ of higher value, under x*(θ0)."""

        def of_batch(trues: slice) -> Floats:
            places = self._place[trues]
            weights = self._factors(s, trues) * self._weights.T[places, None]
            barred = np.where(self._ranks > self._ranks[places, None], 0, -np.inf)
            largest = np.empty((self._width, len(places)))
            # One column at a time stays in the processor's cache.
            for column, table in enumerate(self._tables(s)[0]):
                products = weights[:, column] @ table
                products += barred
                largest[column] = products.max(axis=1)
            return largest.T

        largest = self._from_batch(("rival", s), true, of_batch)
        return self._constants(s, true, self._mixes[:, self._place[true]]) - largest

    def under(self, s: float | None, true: int, stop: int, mixes: Floats) -> Floats:
        """The same about each θ under some mixed rows, by column, mix and θ."""
        weights = self._factors(s, slice(true, true + 1))[0, :, None] * np.repeat(mixes, self._size, axis=1)
        constants = np.asarray(self._constants(s, true, mixes.T))
        amounts: Floats = constants[..., None] - weights @ self._tables(s)[0][..., :stop]
        return amounts

    def own_g(self, menu: tuple[float, ...], true: int) -> Floats:
        """g_s about θ under x*(θ), by s, column and θ."""
        sums = self._from_batch(menu, true, lambda trues: self._sums_for_g(menu, trues))
        linear = self._negative_entropies[true] @ self._mixes
        linear += sums[-1]
        amounts: Floats = np.multiply.outer(menu, linear)
        amounts -= sums[:-1]
        amounts += 1
        return amounts

    def largest_lead(self, true: int, start: int) -> float:
        """The largest log(q/p), or 0, in the rows that any x* plays, over the θ from the place `start` on."""
        leads = self._highest_from[start] - self._own_logs[true]
        return float(leads.max(where=self._played, initial=0))

    def _from_batch(self, question: object, true: int, of_batch: Callable[[slice], Floats]) -> Floats:
        """The answer for one true parameter. The last batch of each question is kept."""
        first = true - true % self._batch
        kept = self._batches.get(question)
        if kept is None or kept[0] != first:
            answers = of_batch(slice(first, first + self._batch))
            answers.flags.writeable = False
            kept = first, answers
            self._batches[question] = kept
        answer: Floats = kept[1][true - first]
        return answer

    def _constants(self, s: float | None, true: int, mixes: Floats) -> Floats | float:
        return self._negative_entropies[true] @ mixes if s is None else 1.0

    def _sums_for_g(self, menu: tuple[float, ...], trues: slice) -> Floats:
        orders = np.array(menu)[:, None, None]
        if menu not in self._tables_for_g:
            tables = _for_g(orders, self._logs[None]) * self._weights
            self._tables_for_g[menu] = tables.reshape(-1, *self._weights.shape)
        owns = _for_g(orders, self._own_logs[trues].transpose(1, 2, 0)[None])
        factors = np.stack([*(self._factors(s, trues) for s in menu), self._chances[trues]], axis=1)
        return self._sums_of_least(self._tables_for_g[menu], owns, factors).reshape(*factors.shape[:3], -1)

    def _sums_of_least(self, tables: Floats, owns: Floats, factors: Floats) -> Floats:
        """By true parameter, table and θ: the mean under x*(θ) of a factor times the lesser entry, θ's or its own."""
        count = len(factors)
        owns = owns.reshape(len(tables), -1, count).transpose(2, 0, 1)[..., None]
        factors = factors.reshape(count, len(tables), 1, -1)
        sums = np.empty((count, len(tables), 1, tables.shape[2]))
        step = max(1, _CACHED_ENTRIES // self._weights.size)
        for start in range(0, len(tables), step):
            part = slice(start, start + step)
            least = np.empty_like(tables[part])
            for own, factor, summed in zip(owns[:, part], factors[:, part], sums[:, part], strict=True):
                np.multiply(own, self._weights, out=least)
                np.minimum(tables[part], least, out=least)
                np.matmul(factor, least, out=summed)
        return sums

    def _tables(self, s: float | None) -> tuple[Floats, Floats]:
        """q^s, or log q for None; and that times the weights of x*(θ)."""
        if s not in self._powers:
            table = self._logs if s is None else np.exp(s * self._logs)
            self._powers[s] = table, table * self._weights
        return self._powers[s]

    def _factors(self, s: float | None, trues: slice) -> Floats:
        """p^(1−s), or p for None. A short law is padded with chances of 0, which must stay 0."""
        chances = self._chances[trues]
        return chances if s is None else np.exp((1 - s) * self._own_logs[trues]) * (chances > 0)

    @cached_property
    def _highest_from(self) -> Floats:
        return np.maximum.accumulate(self._logs.transpose(2, 0, 1)[::-1])[::-1]

    @cached_property
    def _played(self) -> Mask:
        return np.asarray(self._weights.any(axis=1))


def _for_g(orders: Floats, logs: Floats) -> Floats:
    """The tables whose least entries g_s needs: the power for each s, and then minus the logarithm."""
    return np.concatenate([np.exp(orders[..., None] * logs), -logs])
