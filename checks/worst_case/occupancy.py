"""How likely player 2 can make each state: a guess that only steers the exploration."""

from collections.abc import Iterator

import numpy as np

from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import TINY, by_estimate
from certeq.model.numeric import Floats, Indices

_OTHER_TIMES = 0.2
"""The weight, at each stage, of an estimate that holds neither on time nor at the horizon."""

_Groups = list[tuple[int, Indices]]
"""Estimates, each with the places of the states that play it."""

_Arrows = tuple[Indices, Indices, Floats]
"""The places of some states; then by branch and state, the place of its column and successor, and its chance."""


class Occupancy:
    """A state's chance is that under whichever column sends it most.

    `prompt` follows play stage by stage. `late` takes up play that can wait while K_t grows, as if at the horizon.
    chances: the most that each state had in the stages of the latest advance.
    waited: whether a column has left a state where it is. skips_waits: whether stages that do so by chance are skipped.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._prompt = np.ones(1)
        self._late = np.zeros(1)
        self.chances = self._prompt
        self.waited = False
        self.skips_waits = False

    def advance(self, states: Indices, current: Indices, final: Indices, stages: int) -> None:
        """So many stages on among these states, given their estimates now and at the horizon."""
        graph = self._graph
        late_flows: list[_Flow] = []
        on_time = _Flow(graph, states, by_estimate(current), self.skips_waits, stages)
        for passed in range(stages):
            prompt = np.minimum(self._prompt.take(states), 1)
            self._prompt = chances = on_time.spread(prompt)
            self.waited |= on_time.waits
            if not graph.process.stationary and (self.waited or self.skips_waits):
                late_flows = late_flows or [
                    _Flow(graph, states, groups, self.skips_waits, stages)
                    for groups in (by_estimate(final), _earlier(graph, current, final))
                ]
                late = np.minimum(self._late.take(states, mode="clip"), 1)
                np.maximum(late, prompt, out=late, where=on_time.idle | self.skips_waits)
                self._late = late_flows[0].spread(late)
                if late_flows[1].count:
                    np.maximum(self._late, late_flows[1].spread(late * _OTHER_TIMES), out=self._late)
                chances = np.maximum(chances, self._late)
            self.chances = np.maximum(self.chances, chances) if passed else chances


def _earlier(graph: Graph, current: Indices, final: Indices) -> _Groups:
    """The estimates that each state may have from now until it takes its final one."""
    ranks = graph.process.gaps
    changing = (current != final).nonzero()[0]
    if not changing.size:
        return []
    low = current[changing]
    high = ranks[final[changing]]
    between = (changing[(low == k) | ((ranks[low] < rank) & (rank < high))] for k, rank in enumerate(ranks))
    return [(estimate, own) for estimate, own in enumerate(between) if own.size]


class _Flow:
    """One stage of play from some states under given estimates, to be used so many times. Waiting passes no chance on.

    count: how many arrows it has. idle: by place among the states, whether some column waits there.
    waits: whether any does. These two are known after the first use.
    """

    def __init__(self, graph: Graph, states: Indices, groups: _Groups, skips_waits: bool, uses: int) -> None:
        self._graph = graph
        self._states = states
        self._groups = groups
        self._skips_waits = skips_waits
        self._width = graph.process.solved.family.shape[2]
        self.idle = np.zeros(len(states), np.bool_)
        self.waits = False
        self.count = sum(len(graph.process.branches(estimate).moves) * len(own) for estimate, own in groups)
        # Three flows may be kept at once, at 16 bytes an arrow, beside the work on a batch.
        self._kept = list(self._arrows()) if uses > 1 and 100 * self.count < graph.scratch else None

    def spread(self, mass: Floats) -> Floats:
        """Each state's chance one stage on."""
        arriving = np.zeros(self._width * self._graph.size)
        self._graph.budget.spend(6000 + 3000 * len(self._groups) + 2 * arriving.size + 2 * self.count)
        for own, targets, shares in self._kept or self._arrows():
            np.add.at(arriving, targets, (shares * mass.take(own)).ravel())
        chances: Floats = np.maximum.reduce(arriving.reshape(self._width, -1))
        return chances

    def _arrows(self) -> Iterator[_Arrows]:
        graph = self._graph
        for estimate, members in self._groups:
            moves, columns, chances, by_column = graph.process.branches(estimate)
            for batch in graph.batches(len(members), 1 + len(moves) // 2):
                own = members[batch]
                sources = self._states[own]
                graph.budget.spend(15_000 + 3 * len(moves) * len(sources))
                targets = graph.successors_of(graph.slots.take(sources), moves)
                shares = chances
                if graph.has_loops:
                    moving = targets != sources
                    leaving = by_column @ moving
                    idle = own[(leaving == 0).any(axis=0)]
                    self.idle[idle] = True
                    self.waits |= bool(idle.size)
                    shares = chances * (
                        moving / (leaving[columns] + TINY) if self._skips_waits else leaving[columns] > 0
                    )
                targets += columns[:, None] * graph.size
                yield own, targets.ravel(), shares
