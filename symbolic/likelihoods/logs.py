"""The whole table of likelihoods as logarithms in floats, for work on all pairs of parameters at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.laws import FiniteLaw
from certeq.model.numeric import Floats
from certeq.model.precision import float_log

LEAST_WEIGHT = 1e-150
"""Positive weights are raised to this, far inside the error, so that no product of two underflows to 0."""
_DENSE_ENTRIES = 30_000_000
CLOSE = 2.0**-7
"""The laws of a family are close if no log-likelihood ratio is larger."""
_LEAST_SPREAD = 1e-100


class LogLikelihoods:
    """log p_θ of each event, -inf where θ excludes it. Sparse where the parameters share few outcomes.

    outcomes, chances, logs: by law and slot. A short law repeats its first outcome with chance 0.
    spreads: by event, the largest finite log-likelihood ratio.
    has_exclusions: whether some parameter excludes an event that another allows.
    closeness: if the laws are close, the largest |ratio|. The ratios are then off by a few roundings of that.
    """

    def __init__(self, laws: Sequence[FiniteLaw], law_ids: NDArray[np.int32], places: NDArray[np.intp]) -> None:
        self._laws, self._law_ids = laws, law_ids
        self.outcomes, self.chances, self.logs = _padded(laws)

        count, height, width = law_ids.shape
        cells = np.arange(height * width).reshape(height, width, 1)
        keys = cells * (self.outcomes.max() + 1) + self.outcomes[law_ids]
        distinct, self._events = np.unique(keys, return_inverse=True)
        size = len(distinct)

        allowed = self.chances[law_ids] > 0
        events = self._events[allowed]
        columns = np.broadcast_to(places[:, None, None, None], keys.shape)[allowed]
        values = self.logs[law_ids][allowed]
        self.has_exclusions = len(values) < size * count

        highest, lowest = np.full(size, -np.inf), np.zeros(size)
        np.maximum.at(highest, events, values)
        np.minimum.at(lowest, events, values)
        self.spreads = highest - lowest

        self.closeness: float | None = None
        self._own_logs = self.logs[law_ids]
        if not self.has_exclusions and count > 1 and self.spreads.max() < CLOSE:
            offsets = _offsets(laws, law_ids, self.logs.shape[1])
            spread = float(np.ptp(offsets, axis=0).max())
            if spread > _LEAST_SPREAD:
                self.closeness = spread
                self._own_logs = offsets
                values = offsets[allowed]

        self._table: Any
        if size * count <= max(_DENSE_ENTRIES, 2 * len(values)):
            self._table = np.full((size, count), -np.inf)
            self._table[events, columns] = values
        else:
            from scipy.sparse import csr_array

            # The imaginary part marks an entry, since a certain outcome has the logarithm 0.
            self._table = csr_array((values + 1j, (events, columns)), shape=(size, count))

    def ratios(self, true: int, stop: int | None = None, rows: slice = slice(None)) -> Floats:
        """log(p_θ0/p_θ) by row, column, slot of the true law, and the place of θ, up to `stop`."""
        ratios = self._rows(self._events[true, rows], stop)
        return np.subtract(self._own_logs[true, rows, :, :, None], ratios, out=ratios)

    def widest_ratio(self, event: np.intp) -> fmpq:
        """The ratio whose logarithm is the event's spread, exactly."""
        found = np.argwhere((self._events == event) & (self.chances[self._law_ids] > 0)).tolist()
        chances = [self._laws[int(self._law_ids[k, row, column])].chances[slot] for k, row, column, slot in found]
        return max(chances) / min(chances)

    def _rows(self, events: NDArray[np.intp], stop: int | None) -> Floats:
        if isinstance(self._table, np.ndarray):
            rows: Floats = self._table[events, :stop]
            return rows
        marked = self._table[events.ravel()].toarray()[:, :stop]
        return np.where(marked.imag > 0, marked.real, -np.inf).reshape(*events.shape, -1)


def _offsets(laws: Sequence[FiniteLaw], law_ids: NDArray[np.int32], size: int) -> Floats:
    """log(p_θ/p) by θ, row, column and slot, where p is the first parameter's. All must allow the same outcomes."""
    pairs, places = np.unique(law_ids[0].astype(np.int64) * len(laws) + law_ids, return_inverse=True)
    changes = []
    for pair in pairs.tolist():
        first, own = divmod(pair, len(laws))
        found = [float(ours / theirs - 1) for ours, theirs in zip(laws[own].chances, laws[first].chances, strict=True)]
        changes.append(found + found[:1] * (size - len(found)))
    offsets: Floats = np.log1p(changes)[places.reshape(law_ids.shape)]
    return offsets


def _padded(laws: Sequence[FiniteLaw]) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The outcomes, chances and log-chances of each law, all as long as the longest."""
    sizes = np.array([len(law.places) for law in laws])
    outcomes = np.array([place for law in laws for place in law.places])
    exact = [chance for law in laws for chance in law.chances]
    chances = np.maximum(np.fromiter(map(float, exact), float, len(exact)), LEAST_WEIGHT)
    logs = np.log(chances)
    for raised in np.flatnonzero(chances == LEAST_WEIGHT):
        logs[raised] = float_log(exact[raised])
    slots = np.arange(sizes.max())
    real = slots < sizes[:, None]
    picks = (sizes.cumsum() - sizes)[:, None] + slots * real
    return outcomes[picks], chances[picks] * real, logs[picks]
