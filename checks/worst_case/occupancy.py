"""How likely player 2 can make each state: a guess that only steers the exploration."""

from typing import NamedTuple

import numpy as np

from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import TINY, by_estimate
from certeq.model.numeric import Floats, Indices, Mask

_OTHER_TIMES = 0.2
"""The weight, at each stage, of an estimate that holds neither on time nor at the horizon."""


class _Branches(NamedTuple):
    """Each move that a column can make under one estimate, with its chance. starts: each column's first."""

    moves: Indices
    columns: Indices
    starts: Indices
    shares: Floats


class Occupancy:
    """A state's chance is that under whichever column sends it most.

    `prompt` follows play stage by stage. `late` takes up play that can wait while K_t grows, as if at the horizon.
    waited: whether a column has left a state where it is. skips_waits: whether stages that do so by chance are skipped.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._prompt = np.ones(1)
        self._late = np.zeros(1)
        self._known: dict[int, _Branches] = {}
        self.waited = self.skips_waits = False

    @property
    def chances(self) -> Floats:
        return np.maximum(self._prompt, self._late) if self._late.size > 1 else self._prompt

    def advance(self, states: Indices, current: Indices, final: Indices) -> None:
        """One stage on from these states, given their estimates now and at the horizon."""
        process = self._graph.process
        prompt = np.minimum(self._prompt.take(states), 1)
        self._prompt, idle = self._spread(states, prompt, by_estimate(current))
        self.waited = self.waited or (self._graph.has_loops and bool(idle.any()))
        if process.stationary or not (self.waited or self.skips_waits):
            return
        late = np.maximum(self._late.take(states, mode="clip").clip(0, 1), prompt * (idle | self.skips_waits))
        self._late = self._spread(states, late, by_estimate(final))[0]
        ranks = process.gaps
        changing = (current != final).nonzero()[0]
        if changing.size:
            states = states[changing]
            late = late[changing]
            low = current[changing]
            high = ranks[final[changing]]
            between = (
                ((low == k) | ((ranks[low] < rank) & (rank < high))).nonzero()[0] for k, rank in enumerate(ranks)
            )
            earlier = [(estimate, own) for estimate, own in enumerate(between) if own.size]
            np.maximum(self._late, self._spread(states, late * _OTHER_TIMES, earlier)[0], out=self._late)

    def _spread(self, states: Indices, mass: Floats, groups: list[tuple[int, Indices]]) -> tuple[Floats, Mask]:
        """The chances one stage on, and which of the states can wait. Waiting passes no chance on."""
        graph = self._graph
        width = graph.process.solved.family.shape[2]
        arriving = np.zeros(width * graph.size)
        idle = np.zeros(len(states), np.bool_)
        graph.budget.spend(10_000 + 2 * arriving.size)
        for estimate, members in groups:
            moves, columns, starts, shares = self._branches(estimate)
            for batch in graph.batches(len(members), 1 + len(moves) // 2):
                own = members[batch]
                graph.budget.spend(25_000 + 8 * len(moves) * len(own))
                sources = states[own]
                targets = graph.successors.take(graph.slots.take(sources), axis=1).take(moves, axis=0).astype(np.intp)
                weights = shares * mass.take(own)
                if graph.has_loops:
                    moving = targets != sources
                    leaving = np.add.reduceat(shares * moving, starts)
                    idle[own] |= (leaving == 0).any(axis=0)
                    weights *= moving / (leaving[columns] + TINY) if self.skips_waits else leaving[columns] > 0
                targets += columns[:, None] * graph.size
                np.add.at(arriving, targets.ravel(), weights.ravel())
        return np.maximum.reduce(arriving.reshape(width, -1)), idle

    def _branches(self, estimate: int) -> _Branches:
        if estimate not in self._known:
            process = self._graph.process
            chances = process.rounded(estimate)[0][1]
            columns, places = chances.nonzero()
            starts = columns.searchsorted(np.arange(len(chances)))
            moves = process.transitions(estimate).moves[places]
            self._known[estimate] = _Branches(moves, columns, starts, chances[columns, places, None])
        return self._known[estimate]
