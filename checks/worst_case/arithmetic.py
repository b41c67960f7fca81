"""The two kinds of number that a sweep works in."""

from math import lcm

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.worst_case.cutoff import CutOff, ends
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.sweep import Interval, ManyStages, Values
from certeq.model.numeric import Indices
from certeq.model.rationals import to_fmpq

_WORTH_COMPILING = 2e8
"""A sweep that would take more nanoseconds than this in NumPy is compiled."""
_ROOM_TO_COMPILE = 5 * 10**8
"""Under a smaller memory budget, numba itself would be too large a part."""
_LONGEST_CALL = 3e7
"""The most nanoseconds between two looks at the budget and the keyboard."""
_NO_COLUMNS = np.zeros(0, np.int32)


def stage_cost(graph: Graph) -> float:
    """The nanoseconds of one compiled stage."""
    process = graph.process
    return 50 + graph.open * (
        3 + 2.5 * process.solved.family.shape[2] + 1.2 * len(process.branches(process.true).moves)
    )


class OutwardFloats:
    """A lower and an upper end in floats, from the cut-offs after stage `last`."""

    def __init__(self, graph: Graph, cutoff: CutOff, horizon: int, last: int) -> None:
        self._graph = graph
        self._process = graph.process
        self._horizon = horizon
        self.values: Values = np.zeros((2, graph.size))
        self._rising = np.zeros(0, np.intp)
        self.steps = 0
        long = last * (30_000 + 3 * stage_cost(graph)) > _WORTH_COMPILING
        self._process.compiles |= long and graph.budget.memory >= _ROOM_TO_COMPILE
        self.compiles = self._process.compiles
        for batch in graph.batches(graph.size) if last < horizon else ():
            rates, gaps = cutoff.of(graph.points[:, batch], last + 1, graph.budget)[0]
            self.values[:, batch] = ends(rates, gaps, horizon - last)

    @property
    def cutoffs_change(self) -> bool:
        return bool(self._rising.size)

    @property
    def many_stages(self) -> ManyStages | None:
        return self._go_back if self.compiles else None

    def cut_off(self, states: Indices, stage: int) -> None:
        if self._rising.size or states.size:
            states = np.concatenate([self._rising, states])
            self._graph.budget.spend(10_000 + 30 * len(states))
            rates, gaps = self._graph.cutoffs.take(states, axis=1)
            self.values[0][states], self.values[1][states] = ends(rates, gaps, self._horizon + 1 - stage)
            self._rising = states[rates > 0]

    def _go_back(
        self, estimates: Indices, stage: int, most: int, columns: NDArray[np.int32] = _NO_COLUMNS
    ) -> tuple[int, bool]:
        from certeq.checks.worst_case.compiled_sweep import go_back

        graph = self._graph
        cost = stage_cost(graph) * len(estimates) / graph.open + 50 + 3 * len(self._rising)
        most = min(most, 1 + int(_LONGEST_CALL / cost))
        taken, steady = go_back(graph, self.values, estimates, self._rising, self._horizon + 1 - stage, most, columns)
        graph.budget.spend(20_000 + cost * taken)
        self.steps += taken
        return taken, steady

    def worth(self, estimate: int, ahead: Values) -> Values:
        chances, losses = self._process.rounded(estimate)
        self._graph.budget.spend(13_000 + ahead.size * (1.2 + 0.1 * losses.shape[1]) + 4 * losses.size * ahead.shape[2])
        worth: Values = chances @ ahead
        worth += losses
        return worth

    def advance(self) -> int:
        self.steps += 1
        return 1

    def interval(self) -> Interval:
        lower, upper = (to_fmpq(end) * self._process.unit for end in self.values[:, 0].tolist())
        return lower, upper


class ExactIntegers:
    """Exact values over one common denominator, which grows by a fixed factor at each stage."""

    cutoffs_change = False
    many_stages = None

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        process = graph.process
        graph.budget.spend(2000 * len(process.gaps) * len(process.lattice.move_of) * process.solved.family.shape[2])
        self._transitions = [process.transitions(estimate) for estimate in range(len(process.gaps))]
        self._growth = lcm(
            *(int(chance.q) for transitions in self._transitions for column in transitions.chances for chance in column)
        )
        self._scale = lcm(*(int(loss.q) for transitions in self._transitions for loss in transitions.losses))
        self._terms = [
            [
                [(move, int((p * self._growth).p)) for move, p in enumerate(column) if p]
                for column in transitions.chances
            ]
            for transitions in self._transitions
        ]
        self.values: Values = np.zeros((1, graph.size), object)

    def cut_off(self, states: Indices, stage: int) -> None:
        """Play cannot be at such a state, so any value serves."""
        self.values[0, states] = 0

    def worth(self, estimate: int, ahead: Values) -> Values:
        terms = self._terms[estimate]
        scale = self._scale * self._growth
        graph = self._graph
        size = 40 + (scale.bit_length() + self._graph.process.unit.height_bits()) // 7
        graph.budget.hold(graph.bytes + size * (2 * graph.open + (len(terms) + 3) * ahead.shape[2]))
        products = sum(map(len, terms))
        graph.budget.spend(products * (4000 + ahead.shape[2] * (50 + size * (0.7 + self._growth.bit_length() / 100))))
        worth = np.empty((1, len(terms), ahead.shape[2]), object)
        for row, column, loss in zip(worth[0], terms, self._transitions[estimate].losses, strict=True):
            row[:] = int(loss.p) * (scale // int(loss.q))
            for move, weight in column:
                row += ahead[0, move] * weight
        return worth

    def advance(self) -> int:
        self._scale *= self._growth
        return self._growth

    def interval(self) -> Interval:
        value = fmpq(self.values[0, 0], self._scale)
        return value, value
