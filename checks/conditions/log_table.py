"""A family's probabilities and their logarithms, as floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from certeq.model.laws import FiniteLaw
from certeq.model.numeric import Floats

FAINT = 1e-150
"""Positive weights are raised to this, far inside the error, so that no product of two underflows to 0."""
_DENSE_ENTRIES = 30_000_000


class LogTable:
    """log p_θ of each event, -inf where θ excludes it. Sparse where the parameters share few outcomes."""

    def __init__(
        self, events: NDArray[np.intp], size: int, places: NDArray[np.intp], logs: Floats, real: NDArray[np.bool_]
    ) -> None:
        where = events[real], np.broadcast_to(places[:, None, None, None], events.shape)[real]
        values = logs[real]
        self.filled = len(values)
        highest, lowest = np.full(size, -np.inf), np.zeros(size)
        np.maximum.at(highest, where[0], values)
        np.minimum.at(lowest, where[0], values)
        self.spreads = highest - lowest
        self._table: Any
        if size * len(places) <= max(_DENSE_ENTRIES, 2 * self.filled):
            self._table = np.full((size, len(places)), -np.inf)
            self._table[where] = values
        else:
            from scipy.sparse import csr_array

            # The imaginary part marks an entry, since a certain outcome has the logarithm 0.
            self._table = csr_array((values + 1j, where), shape=(size, len(places)))

    def rows(self, events: NDArray[np.intp], stop: int | None) -> Floats:
        if isinstance(self._table, np.ndarray):
            rows: Floats = self._table[events, :stop]
            return rows
        marked = self._table[events.ravel()].toarray()[:, :stop]
        return np.where(marked.imag > 0, marked.real, -np.inf).reshape(*events.shape, -1)


def law_arrays(laws: Sequence[FiniteLaw]) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The outcomes, chances and log-chances of each law. A short law repeats its first outcome with chance 0."""
    sizes = np.fromiter(map(len, laws), np.intp, len(laws))
    outcomes = np.array([place for law in laws for place in law.places])
    exact = [chance for law in laws for chance in law.chances]
    chances = np.maximum(np.fromiter(map(float, exact), float, len(exact)), FAINT)
    logs = np.log(chances)
    for faint in np.flatnonzero(chances == FAINT):
        logs[faint] = float(arb(exact[faint]).log())
    slots = np.arange(sizes.max())
    real = slots < sizes[:, None]
    picks = (sizes.cumsum() - sizes)[:, None] + slots * real
    return outcomes[picks], chances[picks] * real, logs[picks]
