"""The test of which measured rates the data tell apart (docs/theory/counts.md). No verdict rests on it."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from certeq.model.numeric import Floats


@dataclass(frozen=True)
class Rates:
    """One cell's chance of success under several parameters, in rising order. A given chance has infinite trials."""

    rates: Floats
    trials: Floats

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Agresti and Coull's interval for each rate, widened by one success each way, as small samples need."""
        z = critical(level)
        centre = self.rates + (0.5 - self.rates) * z**2 / (self.trials + z**2)
        radius = z * np.sqrt(centre * (1 - centre) / (self.trials + z**2)) + 1 / self.trials
        return centre - radius, centre + radius

    def relative_gaps(self, level: float) -> Floats:
        """Each gap between neighbours, over the most that chance explains. Above 1, the test tells them apart.

        The statistic is the root of the likelihood-ratio G, after one success is moved from the higher rate to the
        lower. Without that move, its normal tail would understate the chance of a gap in small samples.
        """
        sizes = np.stack([self.trials[:-1], self.trials[1:]])
        given = np.isinf(sizes)
        both = given.all(axis=0)
        excess = np.diff(self.rates) / ((1 / sizes).sum(axis=0) + both)
        common = self.rates[:-1] + excess / sizes[0]
        moved = np.maximum(excess - 1, 0) * np.array([[-1], [1]]) * ~given
        sizes[given] = 1
        half = _deviance(sizes * common, moved) + _deviance(sizes * (1 - common), -moved)
        gaps: Floats = np.where(both, np.inf, np.sqrt(2 * half.sum(axis=0)) / critical(level))
        return gaps

    def runs(self, level: float) -> list[range]:
        """The runs of neighbours to pool.

        Neighbours join, the closest first, as long as one rate stays plausible for a run of three or more.
        """
        count = len(self.rates)
        gaps = self.relative_gaps(level)
        low, high = (ends.tolist() for ends in self.interval(level / count))
        other_end = list(range(count))  # kept up to date at the two ends of each run, like `low` and `high`
        joined = np.zeros(count - 1, dtype=np.bool_)
        closest_first = np.lexsort((np.diff(self.rates), gaps))
        for k in closest_first[: np.count_nonzero(gaps <= 1)].tolist():
            bottom = max(low[k], low[k + 1])
            top = min(high[k], high[k + 1])
            first = other_end[k]
            last = other_end[k + 1]
            if bottom > top and last - first > 1:
                continue
            joined[k] = True
            other_end[first] = last
            other_end[last] = first
            low[first] = low[last] = bottom
            high[first] = high[last] = top
        starts = [0, *(np.flatnonzero(~joined) + 1).tolist(), count]
        return [range(start, stop) for start, stop in pairwise(starts) if stop - start > 1]


def _deviance(expected: Floats, excess: Floats) -> Floats:
    """o·log(o/e) − (o − e) for the count o = e + excess, in a form that keeps its digits at 10^12 trials."""
    ratio = np.maximum(excess / np.maximum(expected, 1e-100), 1e-15 - 1)
    return np.maximum((expected + excess) * np.log1p(ratio) - excess, 0)


def critical(level: float) -> float:
    """The z of a two-sided test."""
    return -NormalDist().inv_cdf(level / 2)
