"""The likelihoods of one history, and the estimate that they give."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.family import Family
from certeq.symbolic.likelihoods import Event, EventLikelihood, Likelihoods, exact_lead
from certeq.symbolic.likelihoods.events import LEAST_ERROR, SUM_ERROR
from certeq.symbolic.likelihoods.powers import LEAST_SIZE
from certeq.symbolic.strategies import Estimator


class History:
    """The count of each event so far, which is a sufficient statistic, with running log-likelihoods in floats.

    sums: for each cell with named laws that has been played, the sums of its outcomes' powers 0, 1 and perhaps 2.
    stage: the one about to be played, counted from 1.
    """

    def __init__(self, family: Family, exponent: fmpq) -> None:
        self.counts: Counter[Event] = Counter()
        self.sums: dict[tuple[int, int], list[fmpq]] = {}
        self.stage = 1
        self._table = Likelihoods(family)
        self._exponent = int(exponent.p), int(exponent.q)
        self._events: dict[Event, EventLikelihood] = {}
        self._powers: dict[tuple[int, int], list[EventLikelihood]] = {}
        self._excluding: set[Event] = set()
        self._totals = np.zeros(family.shape[0])
        self._size = 0.0
        """A bound on the size of any finite total."""
        self._error = LEAST_ERROR
        """A bound on the error of a difference of two totals."""

    def is_possible(self, event: Event) -> bool:
        """Whether some parameter allows the event. Ask this before adding it."""
        if event not in self._events:
            likelihood = self._table.of(event, reference=0)
            excluded = np.isinf(likelihood.logs)
            if excluded.all():
                return False
            if excluded.any():
                self._excluding.add(event)
            self._events[event] = likelihood
        return True

    def add(self, event: Event, count: int) -> bool:
        """Count the event so many times. False, with nothing changed, if that would rule out every parameter."""
        _, logs, largest_log, _ = self._events[event]
        totals = self._totals + (logs if count == 1 else count * logs)
        if event in self._excluding and totals.max() == -math.inf:
            return False
        self.counts[event] += count
        self.stage += count
        self._totals = totals
        self._size += count * largest_log
        self._error += self._size * SUM_ERROR
        return True

    def powers(self, cell: tuple[int, int]) -> list[EventLikelihood]:
        """What each of a named cell's sums says."""
        if cell not in self._powers:
            self._powers[cell] = self._table.of_powers(*cell, reference=0, origin=fmpq(0))
        return self._powers[cell]

    def add_sums(self, cell: tuple[int, int], sums: Sequence[fmpq]) -> bool:
        """As `add`, for outcomes in a cell with named laws, given the sums of their powers."""
        totals = self._totals
        size = self._size
        for amount, power in zip(sums, self.powers(cell), strict=True):
            if amount:
                rough = float(amount)
                totals = totals + rough * power.logs
                size += max(abs(rough), LEAST_SIZE) * power.largest_log
        if totals[totals.argmax()] == -math.inf:
            return False
        before = self.sums.get(cell)
        self.sums[cell] = list(map(fmpq.__add__, before, sums) if before else sums)
        self.stage += int(sums[0])
        self._totals = totals
        self._size = size
        self._error += size * SUM_ERROR * len(sums)
        return True

    def estimate(self, estimator: Estimator, ranks: NDArray[np.intp], stage: int | None = None) -> int:
        """Floats rule out the parameters that are clearly behind, and the exact rule picks among the rest.

        stage: the t of K_t, if it is not the present stage.
        """
        at = stage or self.stage
        p, q = self._exponent
        log_k = p / q * math.log(at) if estimator.biased else 0.0
        error = self._error + SUM_ERROR * (estimator.weight * len(ranks) + estimator.allowance) * log_k
        scores = self._totals + estimator.weight * log_k * ranks if estimator.weight else self._totals
        least = scores[scores.argmax()] - estimator.allowance * log_k - 2 * error
        contenders: list[int] = (scores >= least).nonzero()[0].tolist()
        if len(contenders) == 1:
            return contenders[0]
        totals = self._totals.tolist()

        def compare(a: int, b: int, bias: int) -> int:
            lead = totals[a] - totals[b] - bias * log_k
            if abs(lead) <= error:
                lead = exact_lead(self._terms(), a, b, bias, at, self._exponent)
            return int(lead > 0) - int(lead < 0)

        return estimator.choose(contenders, ranks.tolist(), compare)

    def relative_logs(self, among: NDArray[np.intp], tolerance: float) -> NDArray[np.float64]:
        """These parameters' log-likelihoods less one of the largest, each within the tolerance or to 9 digits."""
        likeliest = int(among[self._totals[among].argmax()])
        logs: NDArray[np.float64] = self._totals[among] - self._totals[likeliest]
        if self._error > tolerance:
            for place in np.flatnonzero(np.isfinite(logs)).tolist():
                logs[place] = exact_lead(self._terms(), int(among[place]), likeliest, 0, 1, self._exponent)
        return logs

    def _terms(self) -> Iterator[tuple[EventLikelihood, int | fmpq]]:
        yield from ((self._events[event], count) for event, count in self.counts.items())
        for cell, sums in self.sums.items():
            yield from zip(self._powers[cell], sums, strict=True)
