"""Choosing the states to follow. For an interval this is only a guess: any choice gives proven bounds."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from certeq.checks.worst_case.budget import Budget, Exhausted
from certeq.checks.worst_case.cutoff import CutOff
from certeq.checks.worst_case.estimates import Comparisons
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.occupancy import Occupancy
from certeq.checks.worst_case.process import Process, by_estimate
from certeq.model.numeric import ULP, Indices

_PATIENCE = 8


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
    """Follow the states whose chance, as player 2 could steer it, times their gap passes the threshold."""
    count = len(process.gaps)
    forgotten = process.thresholds(horizon) + math.log(count * horizon / threshold) + 1 if count > 2 else None
    graph = Graph(process, budget, forgotten)
    occupancy = Occupancy(graph)
    finals = np.zeros(0, np.int16)
    priced = quiet = 0
    for stage in itertools.count(1):
        for batch in graph.batches(graph.size - priced):
            met = slice(priced + batch.start, priced + batch.stop)
            graph.cutoffs[:, met], estimates = cutoff.of(graph.points[:, met], stage, budget)
            finals = np.concatenate([finals, estimates.astype(np.int16)])
        priced = graph.size
        rates, gaps = graph.cutoffs[:, :priced]
        # Following a state would not remove the part of its gap that is rounding.
        gaps = gaps - rates * ((count + 32) * ULP * horizon)
        states = (occupancy.chances * gaps > threshold).nonzero()[0]
        stalled = quiet >= max(_PATIENCE, stage // 4)
        if stage > horizon or not states.size or (stalled and occupancy.skips_waits):
            break
        occupancy.skips_waits |= stalled
        new = states[graph.slots[states] < 0]
        quiet = 0 if new.size or stalled else quiet + 1
        graph.follow(new, stage)
        final = finals[states].astype(np.intp)
        occupancy.advance(states, final if process.stationary else estimates_at(graph, states, stage), final)
    return Exploration(
        graph, stage - 1, occupancy.waited or occupancy.skips_waits or bool(states.size), occupancy.waited
    )


def estimates_at(graph: Graph, states: Indices, stage: int) -> Indices:
    batches = (graph.points.take(states[batch], axis=1) for batch in graph.batches(len(states)))
    return np.concatenate([Comparisons(graph.process, points, stage, graph.budget).estimates() for points in batches])
