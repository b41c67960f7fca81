"""The learner's estimate at many states at once. Floats decide clear comparisons, and the lattice the others."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.checks.worst_case.budget import Budget
from certeq.checks.worst_case.process import Process
from certeq.checks.worst_case.ratios import Points
from certeq.model.numeric import ULP, Floats, Indices, Mask
from certeq.symbolic.lattice import log_sum

Stages = NDArray[np.int64]


class Comparisons:
    """The rule of `Estimator.choose` over arrays of states, each at its own stage.

    leads: as `Lattice.leads` gives them. error: a bound on the error of any comparison in floats.
    """

    def __init__(self, process: Process, points: Points, stages: Stages | int, budget: Budget) -> None:
        self._process = process
        self._points = points
        self._budget = budget
        count = len(process.gaps)
        size = points.shape[1]
        budget.spend(20_000 + count * (4000 + 15 * size) + 3 * points.size)
        self._states = np.arange(size)
        self._stages = stages
        self.leads = process.lattice.leads(points)
        self._leads, error = self.leads
        self._log_k: Floats | float = 0.0
        self.error = 4 * error
        if not process.stationary:
            self._log_k = np.log(stages) * float(process.exponent)
            self.error += 16 * ULP * max(count, process.largest_bias) * float(np.max(self._log_k, initial=0))

    def estimates(self) -> Indices:
        process = self._process
        gaps = process.gaps
        allowance = process.strategy.allowance
        leaders = self._leaders()
        if process.stationary or not allowance:
            return leaders
        self._budget.spend(len(gaps) * (20_000 + 20 * len(leaders)))
        best = leaders.copy()
        for rival in range(len(gaps)):
            above = gaps[rival] - gaps[best]
            # Within one value, whoever beats a likely parameter is likely too.
            peers = (above == 0) & (best != rival)
            if peers.any():
                best[peers & self._beats(rival, best, 0)] = rival
            if above.max(initial=0) > 0:
                likely = self.compare(rival, leaders, self._weights_over(leaders, rival) + allowance) >= 0
                best[(above > 0) & likely] = rival
        return best

    def _leaders(self) -> Indices:
        """The parameter whose weighted likelihood is largest. Only those near the top in floats are compared."""
        process = self._process
        lags = self._leads
        if process.strategy.weight:
            lags = lags - process.strategy.weight * process.gaps[:, None] * self._log_k
        near = lags <= np.minimum.reduce(lags) + self.error
        leaders: Indices = near.argmax(axis=0)
        if np.count_nonzero(near) > len(leaders):
            near[leaders, self._states] = False
            for rival in near.any(axis=1).nonzero()[0].tolist():
                self._budget.spend(20_000 + 10 * len(leaders))
                leaders[self._beats(rival, leaders, self._weights_over(leaders, rival))] = rival
        return leaders

    def _weights_over(self, holders: Indices, rival: int) -> Indices | int:
        weight = self._process.strategy.weight
        gaps = self._process.gaps
        return weight * (gaps[rival] - gaps[holders]) if weight else 0

    def _beats(self, rival: int, holders: Indices, power: Indices | int) -> Mask:
        margins = self.compare(rival, holders, power)
        beats: Mask = (margins > 0) | ((margins == 0) & (rival < holders))
        return beats

    def compare(self, rival: int, holders: Indices, power: Indices | int) -> NDArray[np.float64]:
        """log(K_t^power · λ(rival) / λ(holder)), with its exact sign. No holder is ruled out."""
        margins: NDArray[np.float64] = self._leads[holders, self._states] - self._leads[rival] + power * self._log_k
        # Against itself a parameter has the margin power·log K_t, whose sign is right.
        doubtful = ((np.abs(margins) <= self.error) & (holders != rival)).nonzero()[0]
        for holder in set(holders[doubtful].tolist()):
            states = doubtful[holders[doubtful] == holder]
            powers = np.full(len(states), power) if isinstance(power, int) else power[states]
            margins[states] = self._exactly(rival, holder, states, powers)
        return margins

    def _exactly(self, rival: int, holder: int, states: Indices, powers: Indices) -> NDArray[np.float64]:
        lattice = self._process.lattice
        exponent = self._process.exponent
        points = self._points.take(states, axis=1)
        if not (points.any() or powers.any()):
            return np.zeros(len(states))
        ratio: dict[int, NDArray[np.int64]] = {}
        for parameter, sign in ((holder, 1), (rival, -1)):
            span = lattice.spans[parameter]
            for element, row in zip(lattice.elements[span], points[span], strict=True):
                ratio[element] = ratio.get(element, 0) + sign * row.astype(np.int64)
        table = np.array([*ratio.values(), powers])
        margins = np.zeros(len(states))
        stages = np.broadcast_to(self._stages, len(self._states))[states]
        uneven = np.flatnonzero(table.any(axis=0))
        self._budget.spend(30_000 + 6000 * len(table) * len(uneven))
        for place in uneven.tolist():
            *shares, power = table[:, place].tolist()
            terms = Counter({element: share * int(exponent.q) for element, share in zip(ratio, shares, strict=True)})
            terms[int(stages[place])] += power * int(exponent.p)
            total = log_sum(terms)
            margins[place] = total / int(exponent.q) or total
        return margins


class Switches(NamedTuple):
    """Going back in time: at each of the `stages`, one of the `states` takes one of the `estimates`."""

    stages: Stages
    states: Indices
    estimates: Indices


def history(process: Process, points: Points, first: Stages, last: int, budget: Budget) -> tuple[Indices, Switches]:
    """Each state's estimate at the last stage, and how it changes back to the state's first stage.

    As K_t grows, the estimate at a fixed state only ever moves to a higher value. So bisection finds each change.
    """

    def at(states: Indices, stages: Stages | int) -> Indices:
        return Comparisons(process, points.take(states, axis=1), stages, budget).estimates()

    states = np.arange(points.shape[1])
    final = at(states, last)
    earliest = final if process.stationary else at(states, first)
    found = [(first[:0], states[:0], final[:0])]
    late = np.full(len(states), last)
    current = final
    while (current != earliest[states]).any():
        changing = current != earliest[states]
        states = states[changing]
        late = late[changing]
        current = current[changing]
        early = first[states]
        before = earliest[states]
        while (late - early > 1).any():
            wide = np.flatnonzero(late - early > 1)
            middle = (early[wide] + late[wide]) // 2
            estimates = at(states[wide], middle)
            same = estimates == current[wide]
            late[wide[same]] = middle[same]
            early[wide[~same]] = middle[~same]
            before[wide[~same]] = estimates[~same]
        found.append((early, states, before))
        late = early
        current = before
    return final, Switches(*map(np.concatenate, zip(*found, strict=True)))
