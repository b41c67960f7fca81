"""How likely player 2 can make each state: a guess that only steers the exploration."""

import numpy as np

from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import TINY, by_estimate
from certeq.model.numeric import Floats, Indices, Mask

_OTHER_TIMES = 0.2
"""The weight, at each stage, of an estimate that holds neither on time nor at the horizon."""


class Occupancy:
    """A state's chance is that under whichever column sends it most.

    `prompt` follows play stage by stage. `late` takes up play that can wait while K_t grows, as if at the horizon.
    waited: whether a column has left a state where it is. skips_waits: whether stages that do so by chance are skipped.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._prompt = np.ones(1)
        self._late = np.zeros(1)
        self.waited = self.skips_waits = False

    @property
    def chances(self) -> Floats:
        return np.maximum(self._prompt, self._late) if self._late.size > 1 else self._prompt

    def advance(self, states: Indices, current: Indices, final: Indices) -> None:
        """One stage on from these states, given their estimates now and at the horizon."""
        process = self._graph.process
        prompt = np.minimum(self._prompt[states], 1)
        self._prompt, idle = self._spread(states, prompt, by_estimate(current))
        self.waited |= bool(idle.any())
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
        process = self._graph.process
        arriving = np.zeros((process.solved.family.shape[2], graph.size))
        idle = np.zeros(len(states), np.bool_)
        graph.budget.spend(10_000 + 2 * arriving.size)
        for estimate, members in groups:
            moves = process.transitions(estimate).moves
            chances = process.rounded(estimate)[0][1]
            for batch in graph.batches(len(members), 1 + len(graph.successors) // 8):
                own = members[batch]
                graph.budget.spend(15_000 * len(chances) + 8 * int(np.count_nonzero(chances)) * len(own))
                targets = graph.successors.take(graph.slots[states[own]], axis=1)[moves].astype(np.intp)
                moving = targets != states[own]
                for column, shares in zip(arriving, chances, strict=True):
                    used = shares.nonzero()[0]
                    leaves = moving[used].any(axis=0)
                    weights = shares[used, None]
                    if self.skips_waits:
                        weights = weights * moving[used] / (shares @ moving + TINY)
                    np.add.at(column, targets[used].ravel(), (weights * (mass[own] * leaves)).ravel())
                    if not leaves.all():
                        idle[own[~leaves]] = True
        return arriving.max(axis=0), idle
