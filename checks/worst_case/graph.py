"""The states that have been met, merged on the lattice, and the moves of those that are followed."""

from hashlib import shake_128
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certeq.checks.worst_case.budget import Budget, Exhausted
from certeq.checks.worst_case.process import Process
from certeq.checks.worst_case.ratios import Points
from certeq.model.errors import SolverError
from certeq.model.numeric import Floats, Indices


class Graph:
    """State 0 is the start. Arrays have spare room at their end.

    points: by coordinate and state. cutoffs: each state's rate and gap, from the stage at which it was first met.
    slots: each state's place among the followed ones, or -1.
    followed, opened, successors: by slot, the state; the stage from which it is followed, which rises; and
    by move, where it goes. Before that stage, and if it has no slot, a state is cut off.
    forgotten: the Λ(θ0, θ) above which θ counts as ruled out, if any. forgot: whether that happened.
    has_loops: whether some move may leave a state where it is. scratch: the bytes for work in hand.
    """

    def __init__(self, process: Process, budget: Budget, forgotten: Floats | None = None) -> None:
        process.build_lattice(budget)
        self.process = process
        self.budget = budget
        self._forgotten = forgotten
        self.forgot = False
        self._axes, self._moves = map(int, process.lattice.steps.shape)
        is_still = ~process.lattice.steps.any(axis=0)
        self.has_loops = bool(is_still.any()) or process.lattice.excludes or forgotten is not None
        self.size = 1
        self.open = 0
        self.points: Points = np.zeros((self._axes, 1), np.int32)
        self.cutoffs = np.zeros((2, 1))
        self.slots = np.full(1, -1, np.int32)
        self.followed = np.zeros(0, np.intp)
        self.opened = np.zeros(0, np.int64)
        self.successors = np.zeros((self._moves, 0), np.int32)
        self._multipliers = _multipliers(self._axes)
        self._keys = np.zeros(1, np.int64)
        self._keyed = np.zeros(1, np.int32)
        self.scratch = min(budget.memory // 8, 1 << 26)
        self._per_point = 24 * self._axes + 320 * len(process.gaps) + 100

    @property
    def bytes(self) -> int:
        """What this graph, its exploration and a sweep over it take at most."""
        return self._bytes(self.size, self.open)

    def _bytes(self, size: int, slots: int) -> int:
        return (
            self.scratch
            + size * (9 * self._axes + 8 * self.process.solved.family.shape[2] + 110)
            + slots * (24 * self._moves + 3 * len(self.process.gaps) + 150)
        )

    def batches(self, count: int, points_each: int = 1) -> list[slice]:
        """Ranges so short that work on the points of one stays within the scratch space."""
        length = max(1, self.scratch // (self._per_point * points_each))
        if 0 < count <= length:
            return [slice(0, count)]
        return [slice(start, min(start + length, count)) for start in range(0, count, length)]

    def successors_of(self, slots: NDArray[np.integer[Any]], moves: Indices) -> Indices:
        """By move and slot, the state that follows."""
        return self.successors.take(slots, axis=1).take(moves, axis=0).astype(np.intp)

    def follow(self, states: Indices, stage: int) -> None:
        """Give these states their slots and successors."""
        for batch in self.batches(len(states), self._moves):
            parents = states[batch]
            count = len(parents) * self._moves
            slots = slice(self.open, self.open + len(parents))
            self.budget.hold(self._bytes(self.size + count, slots.stop) + count * self._per_point)
            self.budget.spend(150_000 + count * (130 + 12 * self._axes) + 8 * self.size)
            successors = self._numbered(self._children(parents))
            self.followed = _with_room(self.followed, slots.stop)
            self.opened = _with_room(self.opened, slots.stop)
            self.successors = _with_room(self.successors, slots.stop)
            self.followed[slots] = parents
            self.opened[slots] = stage
            self.successors[:, slots] = successors.reshape(self._moves, -1)
            self.slots[parents] = np.arange(slots.start, slots.stop)
            self.open = slots.stop

    def _children(self, parents: Indices) -> Points:
        lattice = self.process.lattice
        points = self.points.take(parents, axis=1)
        if np.abs(points).max() > 1 << 30:
            raise Exhausted("memory")
        children: Points = (points[:, None, :] + lattice.steps[:, :, None]).reshape(self._axes, -1)
        if self._forgotten is not None:
            leads, error = lattice.leads(children)
            gone = leads - error > self._forgotten[:, None]
            self.forgot = self.forgot or bool((gone & (leads < np.inf)).any())
            lattice.rule_out(children, gone)
        elif lattice.excludes:
            lattice.rule_out(children, children[lattice.flags] > 0)
        return children

    def _numbered(self, points: Points) -> NDArray[np.int32]:
        """The state of each point, with new ones added."""
        keys = self._multipliers @ points
        order = keys.argsort()
        keys, first = keys[order], np.ones(len(keys), np.bool_)
        first[1:] = keys[1:] != keys[:-1]
        keys = keys[first]
        sources = order[first]
        places = self._keys.searchsorted(keys)
        states = self._keyed.take(places, mode="clip")
        new = (self._keys.take(places, mode="clip") != keys).nonzero()[0]
        added = slice(self.size, self.size + len(new))
        states[new] = np.arange(added.start, added.stop)
        self.points = _with_room(self.points, added.stop)
        self.cutoffs = _with_room(self.cutoffs, added.stop)
        self.slots = _with_room(self.slots, added.stop)
        self.points[:, added] = points.take(sources[new], axis=1)
        self.slots[added] = -1
        self.size = added.stop
        # A stable sort merges two sorted runs in one pass.
        keys = np.concatenate([self._keys, keys[new]])
        merged = keys.argsort(kind="stable")
        self._keys = keys[merged]
        self._keyed = np.concatenate([self._keyed, states[new]])[merged]
        numbers = np.empty(len(order), np.int32)
        numbers[order] = states[first.cumsum() - 1]
        if (self.points.take(numbers, axis=1) != points).any():
            raise SolverError("two states share a 64-bit key. Reordering the parameters gives them other keys.")
        return numbers


def _multipliers(count: int) -> NDArray[np.int64]:
    """Fixed, unrelated 64-bit multipliers."""
    return np.frombuffer(shake_128().digest(8 * count), "<i8")


def _with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array, or a copy that is longer in its last axis."""
    if length <= array.shape[-1]:
        return array
    # A graph of all reachable states never sets its cut-offs.
    longer = np.zeros((*array.shape[:-1], length + length // 4 + 1024), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer
