"""The search for histories after which the MLE is trapped."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.dominance import by_single_leaders
from certeq.checks.traps.graph import MAX_DEPTH, Graph, Node
from certeq.checks.traps.observations import SILENT, Observations, observations_of
from certeq.checks.traps.plan import best_policy
from certeq.checks.traps.trap import Policy, Trap, prove

_TINY = 1e-300
_NEGLIGIBLE = 8
"""A history is passed over if its cost is this far above that of the likeliest trap."""

Trail = tuple[Node, int, "Trail | None"]
"""A history from its end: a state, the column played there, and what came before."""
Option = tuple[float, float, int, int]
"""A step not yet taken: its score, the cost of the history, the kind of observation and the column."""


class _Aim(NamedTuple):
    """A state is the better, the more its posterior gathers on one target and the less `thrift` times its cost is.

    roaming: the search takes turns among the rankings of the likelihoods, so that no dead end uses up the budget.
    """

    targets: list[int]
    thrift: float
    roaming: bool = False


def find_trap(solved: SolvedFamily, true: int) -> Trap | None:
    """A proof that the MLE's loss is linear, if one is found."""
    return best_trap(observations_of(solved, true))


@lru_cache(maxsize=1)
def best_trap(seen: Observations) -> Trap | None:
    """Remembered, since the costlier proofs that there is no trap begin by looking for one."""
    if not (targets := sorted(seen.violations.keys() & by_single_leaders(seen).estimates)):
        return None
    graph, size = Graph(seen), seen.family.shape[0]
    if not (history := _first_trap(graph, targets, patience=max(40, min(400, 8000 // size)))):
        return None
    if not (breadth := min(150, 20_000 // size**2) // 10 * 10):
        return prove(graph, history)
    _widen(graph, targets, graph.work + breadth)
    return prove(graph, best_policy(graph, history)) or prove(graph, history)


def _first_trap(graph: Graph, targets: list[int], patience: int) -> Policy | None:
    """One history that ends in a trap. Straight dives find nearly all; the rest need a detour by other estimates."""
    attempts = [_Aim(targets, 0.1), _Aim(targets, 0.3, roaming=True), _Aim(targets, 0.003)]
    attempts += [_Aim([target], 0.02, roaming=True) for target in targets[:3]]
    attempts.append(_Aim(list(by_single_leaders(graph.seen).estimates), 0.1, roaming=True))
    # On a large family the later attempts cost much, and seldom succeed.
    for attempt in attempts[: max(1, 1500 // graph.seen.family.shape[0])]:
        for node, _, trail in _explore(graph, attempt, graph.work + patience):
            if node.rate:
                backwards: list[tuple[Node, int | None]] = [(node, None)]
                while trail:
                    node, column, trail = trail
                    backwards.append((node, column))
                return dict(reversed(backwards))
    return None


def _widen(graph: Graph, targets: list[int], budget: int) -> None:
    """Add the likeliest histories to the graph, until the rest could add little."""
    cheapest = np.inf
    for node, cost, _ in _explore(graph, _Aim(targets, 2.0), budget):
        if cost > cheapest + _NEGLIGIBLE:
            return
        if node.rate:
            cheapest = min(cheapest, cost)


def _explore(graph: Graph, aim: _Aim, budget: int) -> Iterator[tuple[Node, float, Trail | None]]:
    """States, best first, each with its cost (-log of its history's probability) and that history."""
    targets, thrift, roaming = aim
    seen = graph.seen
    ratios = np.exp(seen.steps - seen.steps.max(axis=1, keepdims=True))
    aimed = ratios[:, targets] ** 2
    queues: dict[bytes, list[tuple[Option, int, Node, Trail | None, Iterator[Option]]]] = {}
    tickets, visited = count(), set()

    def options(node: Node, cost: float) -> Iterator[Option]:
        kinds, chances = graph.menu(node.estimate)
        weights = np.exp(node.logs - node.logs.max())
        gathered = (aimed @ weights[targets] ** 2)[kinds] / ((ratios @ weights)[kinds] ** 2 + _TINY)
        costs = cost - np.log(chances.max(axis=1) + _TINY)
        scores = np.where(kinds == SILENT, np.inf, thrift * costs - np.log(gathered + _TINY))
        for k in scores.argsort(kind="stable"):
            yield float(scores[k]), float(costs[k]), int(kinds[k]), int(chances[k].argmax())

    def offer(node: Node, trail: Trail | None, rest: Iterator[Option]) -> None:
        if option := next(rest, None):
            ranking = np.sort(node.logs).searchsorted(node.logs + 1e-9).tobytes() if roaming else b""
            heappush(queues.setdefault(ranking, []), (option, next(tickets), node, trail, rest))

    node, cost = graph.root, 0.0
    trail: Trail | None = None
    while True:
        if node not in visited:
            visited.add(node)
            yield node, cost, trail
            if node.depth < MAX_DEPTH and not graph.settled(node):
                offer(node, trail, options(node, cost))
        if not queues or graph.work >= budget:
            return
        turn = next(iter(queues))
        queue = queues.pop(turn)
        (_, cost, kind, column), _, parent, before, rest = heappop(queue)
        if queue:
            queues[turn] = queue
        offer(parent, before, rest)
        node, trail = graph.step(parent, kind), (parent, column, before)
