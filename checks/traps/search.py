"""The search for histories after which the MLE is trapped."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.dominance import by_single_leaders, violators_in_reach
from certeq.checks.traps.graph import MAX_DEPTH, Node, StateGraph
from certeq.checks.traps.observations import UNINFORMATIVE, Observations, observations_of
from certeq.checks.traps.plan import best_policy
from certeq.checks.traps.pool import pool_of, walked_trap
from certeq.checks.traps.trap import Policy, Trap, prove

_TINY = 1e-300
_LEAST_FOR_POOL = 9
_NEGLIGIBLE = 8
"""A history is passed over if its cost is this far above that of the likeliest trap."""

History = tuple[Node, int, "History | None"]
"""A history from its end: a state, the column played there, and what came before."""
Step = tuple[float, float, int, int]
"""A step not yet taken: its score, the cost of the history, the kind of observation and the column."""


class _Heuristic(NamedTuple):
    """How a best-first search orders the states.

    A state is the better, the more its posterior gathers on one target and the less `cost_weight` times its cost is.
    round_robin: the search takes turns among the rankings of the likelihoods, so that no dead end uses up the budget.
    """

    targets: list[int]
    cost_weight: float
    round_robin: bool = False


@lru_cache(maxsize=1)
def find_trap(solved: SolvedFamily, true: int) -> Trap | None:
    """A proof that the MLE's loss is linear, if one is found.

    It is cached, since the costlier proofs that there is none begin by looking for one.
    """
    if not solved.violating(true).any():
        return None
    count = len(solved.values)
    if count < _LEAST_FOR_POOL:
        observations = observations_of(solved, true)
        return _searched_trap(observations) or walked_trap(observations)
    pooled = pool_of(solved).trap(true)
    if pooled and not _breadth(count):
        return pooled
    traps = [pooled, _searched_trap(observations_of(solved, true))]
    return max(filter(None, traps), key=lambda trap: trap.rate, default=None)


def _breadth(count: int) -> int:
    """The steps that a family of this size may spend on other histories than the first."""
    return min(150, 20_000 // count**2) // 10 * 10


def _searched_trap(observations: Observations) -> Trap | None:
    """The best trap of a best-first search over exact states."""
    targets = violators_in_reach(observations)
    if not targets:
        return None
    graph = StateGraph(observations)
    size = observations.family.shape[0]
    history = _first_trap(graph, targets, budget=max(40, min(400, 8000 // size)))
    if not history:
        return None
    breadth = _breadth(size)
    if not breadth:
        return prove(graph, history)
    _widen(graph, targets, graph.work + breadth)
    return prove(graph, best_policy(graph, history)) or prove(graph, history)


def _first_trap(graph: StateGraph, targets: list[int], budget: int) -> Policy | None:
    """One history that ends in a trap. Greedy searches find nearly all; the rest need a detour by other estimates."""
    attempts = [_Heuristic(targets, 0.1), _Heuristic(targets, 0.3, round_robin=True), _Heuristic(targets, 0.003)]
    attempts += [_Heuristic([target], 0.02, round_robin=True) for target in targets[:3]]
    attempts.append(_Heuristic(list(by_single_leaders(graph.observations).estimates), 0.1, round_robin=True))
    # On a large family the later attempts cost much, and seldom succeed.
    for attempt in attempts[: max(1, 1500 // graph.observations.family.shape[0])]:
        for node, _, history in _explore(graph, attempt, graph.work + budget):
            if node.rate:
                backwards: list[tuple[Node, int | None]] = [(node, None)]
                while history:
                    node, column, history = history
                    backwards.append((node, column))
                return dict(reversed(backwards))
    return None


def _widen(graph: StateGraph, targets: list[int], budget: int) -> None:
    """Add the likeliest histories to the graph, until the rest could add little."""
    cheapest = np.inf
    for node, cost, _ in _explore(graph, _Heuristic(targets, 2.0), budget):
        if cost > cheapest + _NEGLIGIBLE:
            return
        if node.rate:
            cheapest = min(cheapest, cost)


def _explore(graph: StateGraph, heuristic: _Heuristic, budget: int) -> Iterator[tuple[Node, float, History | None]]:
    """States, best first, each with its cost (-log of its history's probability) and that history."""
    targets, cost_weight, round_robin = heuristic
    observations = graph.observations
    ratios = np.exp(observations.steps - observations.steps.max(axis=1, keepdims=True))
    squared_ratios = ratios[:, targets] ** 2
    queues: dict[bytes, list[tuple[Step, int, Node, History | None, Iterator[Step]]]] = {}
    tie_breakers = count()
    visited = set()

    def steps_from(node: Node, cost: float) -> Iterator[Step]:
        kinds, columns, chances, *_ = graph.next_observations(node.estimate)
        weights = np.exp(node.logs - node.logs.max())
        # The sum of the targets' squared posteriors, after each kind of observation.
        totals = (ratios @ weights)[kinds]
        concentration = (squared_ratios @ weights[targets] ** 2)[kinds] / (totals**2 + _TINY)
        costs = cost - np.log(chances + _TINY)
        scores = np.where(kinds == UNINFORMATIVE, np.inf, cost_weight * costs - np.log(concentration + _TINY))
        for k in scores.argsort(kind="stable"):
            yield float(scores[k]), float(costs[k]), int(kinds[k]), int(columns[k])

    def push_next(node: Node, history: History | None, rest: Iterator[Step]) -> None:
        step = next(rest, None)
        if step:
            ranking = np.sort(node.logs).searchsorted(node.logs + 1e-9).tobytes() if round_robin else b""
            heappush(queues.setdefault(ranking, []), (step, next(tie_breakers), node, history, rest))

    node = graph.root
    cost = 0.0
    history: History | None = None
    while True:
        if node not in visited:
            visited.add(node)
            yield node, cost, history
            if node.depth < MAX_DEPTH and not graph.is_near_best(node):
                push_next(node, history, steps_from(node, cost))
        if not queues or graph.work >= budget:
            return
        turn = next(iter(queues))
        queue = queues.pop(turn)
        (_, cost, kind, column), _, parent, before, rest = heappop(queue)
        if queue:
            queues[turn] = queue
        push_next(parent, before, rest)
        node = graph.step(parent, kind)
        history = (parent, column, before)
