"""The worst opponent itself, as an automaton with a state for each vector of ratios and stretch of stages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.checks.worst_case.arithmetic import OutwardFloats
from certeq.checks.worst_case.budget import Budget, Exhausted
from certeq.checks.worst_case.cutoff import CutOff
from certeq.checks.worst_case.exploration import explore
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import Process, by_estimate
from certeq.checks.worst_case.search import Search, blind_loss
from certeq.checks.worst_case.sweep import ManyStages, sweep
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.rationals import to_fmpq

FOREVER = np.iinfo(np.int64).max

ANY_ESTIMATE = -2
"""In `Policy.estimates`, a state that goes on whatever the estimate is."""

_Numbers = NDArray[np.int32]


class Policy(NamedTuple):
    """An automaton that player 2 follows from state 0, if there is one.

    columns: each state's column; -1 ends the policy.
    estimates: the policy also ends if the learner's estimate is not this one.
    until: the last stage of each state. After it, the next state in order takes its place.
    closed: whether the state stays whatever is observed.
    following: by state, row and index of the outcome, the next state; -1 ends the policy.
    intervals: by state, the two ends of an interval. A named law's outcome has the index 0 in it; any other ends
        the policy, as all do if there are no intervals.
    """

    columns: _Numbers
    estimates: _Numbers
    until: NDArray[np.int64]
    closed: Mask
    following: _Numbers
    intervals: Floats = np.zeros((0, 2))


def endless(columns: list[int], estimates: list[int], closed: list[bool], following: _Numbers) -> Policy:
    """A policy that does not depend on the stage."""
    until = np.full(len(columns), FOREVER)
    return Policy(np.array(columns, np.int32), np.array(estimates, np.int32), until, np.array(closed, bool), following)


def worst_policy(process: Process, horizon: int, precision: float, budget: Budget) -> Policy:
    """A policy that falls short of the worst case by at most `precision` times that, or times the process's unit.

    Once it ends, player 2 takes `Process.reply`. Raises `Exhausted` if none is found.
    """
    share = to_fmpq(precision / 2)
    search = Search(process, horizon, share * process.unit, share=share).run_in_floats(budget)
    if search.limit:
        raise Exhausted(search.limit)
    if search.proof is None or not search.proof[1]:
        column = -1 if search.proof else blind_loss(process)[1]
        return endless([column], [0], [column >= 0], np.zeros((0, 0, 0), np.int32))
    threshold, last = search.proof
    cutoff = CutOff(process, horizon)
    # The search has paid for this sweep once, and keeping the columns slows it.
    graph = explore(process, cutoff, horizon, threshold, Budget(3 * budget.effort, budget.memory)).graph
    recording = _Recording(graph, cutoff, horizon, last)
    sweep(graph, recording, last)
    return _automaton(graph, recording.stretches, last)


class _Stretches(NamedTuple):
    """Each of the slots has a column and an estimate up to a stage, and back to the end of its stretch before."""

    slots: Indices
    until: NDArray[np.int64]
    columns: _Numbers
    estimates: _Numbers


class _Recording(OutwardFloats):
    """A sweep that notes where a slot's best column or its estimate changes."""

    def __init__(self, graph: Graph, cutoff: CutOff, horizon: int, last: int) -> None:
        super().__init__(graph, cutoff, horizon, last)
        self.stretches: list[_Stretches] = []
        self._columns = np.zeros(graph.open, np.int32)
        self._estimates = np.full(graph.open, -1, np.int32)
        self._noted = graph.open

    @property
    def many_stages(self) -> ManyStages:
        return self._noting

    def _noting(self, estimates: Indices, stage: int, most: int) -> tuple[int, bool]:
        graph = self._graph
        columns = self._columns[: len(estimates)]
        known = self._estimates[: len(estimates)]
        before = columns.copy()
        switched = known != estimates
        taken, steady = self._go_back(estimates, stage, 1 if switched.any() else most, columns)
        known[:] = estimates
        slots = np.flatnonzero(switched | (columns != before))
        if slots.size:
            self._noted += len(slots) + 8
            _, height, _ = graph.process.solved.family.shape
            graph.budget.hold(
                graph.bytes + self._noted * (100 + 30 * height * len(graph.process.solved.family.outcomes))
            )
            self.stretches.append(
                _Stretches(slots, np.full(len(slots), stage + 1 - taken), columns[slots], known[slots])
            )
        return taken, steady


def _automaton(graph: Graph, stretches: list[_Stretches], last: int) -> Policy:
    """A slot's stretches become states in a row, between two that end the policy: it is cut off before and after."""
    everyone = np.arange(graph.open)
    none = np.full(graph.open, -1, np.int32)
    before = np.minimum(graph.opened[: graph.open] - 1, last)
    after = np.full(graph.open, FOREVER)
    ends = [_Stretches(everyone, until, none, none) for until in (before, after)]
    slots, until, columns, estimates = map(np.concatenate, zip(*stretches, *ends, strict=True))
    order = np.lexsort((until, slots))
    slots = slots[order]
    until = until[order]
    columns = columns[order]
    estimates = estimates[order]
    # A state with no slot has the slot -1, which reads the last entry.
    firsts = np.append(slots.searchsorted(everyone), -1).astype(np.int32)
    moves = _moves(graph.process)[columns]
    targets = graph.slots[graph.successors[moves, slots[:, None, None]]]
    stays = (targets == slots[:, None, None]) | (moves < 0)
    closed = np.zeros(len(slots), np.bool_)
    for estimate, own in by_estimate(estimates + 1)[1:]:
        closed[own] = stays[own][:, list(graph.process.solved.relevant_rows[estimate - 1])].all(axis=(1, 2))
    return Policy(columns, estimates, until, closed, firsts[targets])


def _moves(process: Process) -> Indices:
    """By column, row and index of the outcome, the move; -1 where that cannot be observed."""
    family = process.solved.family
    moves = np.full((family.shape[2], family.shape[1], len(family.outcomes)), -1, np.intp)
    for (row, column, outcome), move in process.lattice.move_of.items():
        moves[column, row, outcome] = move
    return moves
