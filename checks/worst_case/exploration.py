"""Choosing the states to follow. For an interval this is only a guess: any choice gives proven bounds."""

import math
from typing import NamedTuple

import numpy as np

from certeq.checks.worst_case.budget import Budget, Exhausted
from certeq.checks.worst_case.cutoff import CutOff
from certeq.checks.worst_case.estimates import Comparisons
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.occupancy import Occupancy
from certeq.checks.worst_case.process import Process, by_estimate
from certeq.model.numeric import ULP, Floats, Indices

_LONGEST_STRIDE = 16
_FEW_STATES = 3000
_PATIENCE = 8
_LONGEST_WAIT = 12
_MANY_STATES = 500
_SHORT_HORIZON = 10_000
"""A longer sweep would pay more for the few extra states than the exploration saves by waiting."""


class Exploration(NamedTuple):
    """stages: how many were explored. lingering: whether states that matter can be kept in play beyond them.

    waiting: whether some column leaves one of them where it is.
    """

    graph: Graph
    stages: int
    lingering: bool
    waiting: bool


def reachable(process: Process, horizon: int, budget: Budget) -> Graph:
    """Every state that play can reach by the horizon."""
    graph = Graph(process, budget)
    states = np.zeros(1, np.intp)
    for stage in range(1, horizon + 1):
        new = states[graph.slots[states] < 0]
        graph.follow(new, stage)
        if process.stationary:
            # With no bias, a state leads to the same ones at every stage.
            states = new
            if not states.size:
                break
        _refuse_if_hopeless(graph, stage, horizon)
        reached = np.zeros(graph.size, np.bool_)
        for estimate, own in by_estimate(estimates_at(graph, states, stage)):
            slots = graph.slots[states[own]]
            for move in process.transitions(estimate).moves:
                budget.spend(5000 + 5 * len(slots))
                reached[graph.successors[move, slots]] = True
        states = np.flatnonzero(reached)
    return graph


def _refuse_if_hopeless(graph: Graph, stage: int, horizon: int) -> None:
    """The number of states grows like a power of the stage. Once that shows, so does the cost of the sweep."""
    if graph.budget.spent > 0.2:
        power = math.log2(graph.open / graph.opened[: graph.open].searchsorted((stage + 1) // 2, "right"))
        log_work = math.log(graph.open * horizon / (power + 1) * 1e-7) + power * math.log(horizon / stage)
        if log_work > math.log(3 * graph.budget.effort) or horizon * 5e-5 > graph.budget.effort:
            raise Exhausted("effort")


def explore(process: Process, cutoff: CutOff, horizon: int, threshold: float, budget: Budget) -> Exploration:
    """Follow the states whose chance, as player 2 could steer it, times their gap passes the threshold.

    Where the graph grows slowly, play goes on for a stride of several stages between two looks at it.
    """
    count = len(process.gaps)
    forgotten = process.thresholds(horizon) + math.log(count * horizon / threshold) + 1 if count > 2 else None
    graph = Graph(process, budget, forgotten)
    occupancy = Occupancy(graph)
    prospects = _Prospects(graph, cutoff, horizon)
    quiet = 0
    stage = 1
    stride = 1
    prospects.update(stage)
    while True:
        stakes = occupancy.chances * prospects.gaps
        states = (stakes > threshold).nonzero()[0]
        stalled = quiet >= max(_PATIENCE, stage // 4)
        # A state is followed from the first stage of the latest stride at which it may have mattered.
        opened = stage + 1 - stride
        if opened > horizon or not states.size or (stalled and occupancy.skips_waits):
            break
        occupancy.skips_waits |= stalled
        new = states[graph.slots.take(states) < 0]
        pressure = stakes.take(new).sum() / (threshold * max(graph.size - graph.open, 1))
        graph.follow(new, opened)
        prospects.update(opened + 1)
        if stage > horizon:
            break
        stride = min(_next_stride(stride, stage, pressure), horizon + 1 - stage)
        if stride > 1 and _is_drifting(graph, occupancy.chances, states, new):
            stride = 1
        quiet = 0 if new.size or stalled else quiet + stride
        if stride > 1:
            states = graph.followed[: graph.open]
        final = prospects.finals.take(states).astype(np.intp)
        current = final if process.stationary else estimates_at(graph, states, stage + stride // 2)
        occupancy.advance(states, current, final, stride)
        stage += stride
    prospects.price()
    return Exploration(
        graph, stage - 1, occupancy.waited or occupancy.skips_waits or bool(states.size), occupancy.waited
    )


def _next_stride(stride: int, stage: int, pressure: float) -> int:
    """pressure: the chance times the gap of the states just followed, in thresholds for each state that was cut off."""
    if pressure < 0.25:
        stride *= 2
    elif pressure > 0.5:
        stride //= 2
    return max(1, min(stride, stage // 4, _LONGEST_STRIDE))


def _is_drifting(graph: Graph, chances: Floats, in_play: Indices, new: Indices) -> bool:
    """Whether play is moving on to other states. A stride would lose it, or be spent on the states left behind."""
    is_arriving = chances.take(new).sum() > chances.take(in_play).sum() / 100
    return bool(is_arriving) or graph.open > 4 * len(in_play) + _FEW_STATES


class _Prospects:
    """For each state met, its estimate at the horizon, and how much following it could narrow the interval.

    A cut-off costs as much for one state as for hundreds. So new states wait for theirs until they are many, or a few
    stages have passed, and meanwhile take the gap of the state that led to them. That only steers the exploration.
    """

    def __init__(self, graph: Graph, cutoff: CutOff, horizon: int) -> None:
        self._graph = graph
        self._cutoff = cutoff
        self._horizon = horizon
        self.finals = np.zeros(0, np.int16)
        self.gaps = np.zeros(0)
        self._priced = 0
        self._slots = 0
        self._since = 1
        """The stage at which the first state without a cut-off was met."""

    def update(self, stage: int) -> None:
        """Take in the states that are new, which play can meet from this stage on."""
        graph = self._graph
        known = len(self.gaps)
        if self._priced == known:
            self._since = stage
        # A cut-off from an earlier stage is wider, so the wait is short beside the stages past and to come.
        patience = min(_LONGEST_WAIT, stage // 2, (self._horizon - stage) // 2)
        is_due = graph.size - self._priced >= _MANY_STATES or self._horizon > _SHORT_HORIZON
        if is_due or stage - self._since >= patience:
            self.price()
        elif graph.size > known:
            slots = slice(self._slots, graph.open)
            inherited = np.zeros(graph.size)
            inherited[graph.successors[:, slots]] = self.gaps[graph.followed[slots]]
            self.gaps = np.concatenate([self.gaps, inherited[known:]])
            finals = Comparisons(graph.process, graph.points[:, known : graph.size], self._horizon, graph.budget)
            self.finals = np.concatenate([self.finals, finals.estimates().astype(np.int16)])
        self._slots = graph.open

    def price(self) -> None:
        """Give every state its cut-off."""
        graph = self._graph
        first = self._priced
        if first == graph.size:
            return
        finals = [self.finals[:first]]
        for batch in graph.batches(graph.size - first):
            met = slice(first + batch.start, first + batch.stop)
            graph.cutoffs[:, met], estimates = self._cutoff.of(graph.points[:, met], self._since, graph.budget)
            finals.append(estimates.astype(np.int16))
        self.finals = np.concatenate(finals)
        rates, gaps = graph.cutoffs[:, first : graph.size]
        # Following a state would not remove the part of its gap that is rounding.
        rounding = rates * ((len(graph.process.gaps) + 32) * ULP * self._horizon)
        self.gaps = np.concatenate([self.gaps[:first], gaps - rounding])
        self._priced = graph.size


def estimates_at(graph: Graph, states: Indices, stage: int) -> Indices:
    batches = (graph.points.take(states[batch], axis=1) for batch in graph.batches(len(states)))
    return np.concatenate([Comparisons(graph.process, points, stage, graph.budget).estimates() for points in batches])
