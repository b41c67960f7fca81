"""From one route to a policy that follows many histories, which together may be far likelier."""

from collections import Counter
from heapq import heappop, heappush
from itertools import count, cycle
from math import prod

from certeq.checks.traps.graph import MAX_DEPTH, Node, StateGraph
from certeq.checks.traps.observations import UNINFORMATIVE, Observations
from certeq.checks.traps.plan import best_policy
from certeq.checks.traps.route import Route
from certeq.checks.traps.trap import Trap, prove
from certeq.model.numeric import Floats

_MOST_NODES = 200
"""Of each of two sorts: the states around the route, and the likeliest ones."""
_MOST_STATES = 100


def widened(observations: Observations, route: Route, length: int) -> Trap | None:
    """The best policy over the states around the route and the likeliest states. It closes in the route's column."""
    graph = StateGraph(observations, route.rivals.violation.column)
    limits = _limits(observations, route, length)
    for node in graph.nodes:
        counts = Counter(node.history)
        for kind in graph.next_observations(node.estimate).kinds.tolist():
            if counts[kind] < limits[kind]:
                graph.step(node, kind)
    _add_likeliest(graph)
    if not any(node.rate for node in graph.nodes):
        return None
    return prove(graph, best_policy(graph, {graph.root: None}, _MOST_STATES))


def _add_likeliest(graph: StateGraph) -> None:
    """Take the steps that most probability flows along, if player 2 picks the column that favours each."""
    flows: dict[Node, Floats] = {}
    queue: list[tuple[float, int, Node]] = []
    order = count()

    def enqueue(node: Node) -> None:
        heappush(queue, (-flows[node].item(flows[node].argmax()), next(order), node))

    def reach(node: Node, flow: float) -> None:
        if node.depth < MAX_DEPTH and not graph.is_near_best(node):
            following = graph.next_observations(node.estimate)
            flows[node] = flows.get(node, 0) + flow * following.best_chances * (following.kinds != UNINFORMATIVE)
            enqueue(node)

    reach(graph.root, 1)
    enough = len(graph.nodes) + _MOST_NODES
    steps = 0
    while queue and len(graph.nodes) < enough and steps < 3 * _MOST_NODES:
        negated, _, node = heappop(queue)
        best = flows[node].argmax()
        # A state whose flows have changed is in the queue again.
        if negated and flows[node][best] == -negated:
            steps += 1
            flows[node][best] = 0
            enqueue(node)
            reach(graph.step(node, graph.next_observations(node.estimate).kinds.item(best)), -negated)


def _limits(observations: Observations, route: Route, length: int) -> Counter[int]:
    """The most observations of each kind around the route. None, if its own orders would make too many states."""
    kinds = {listed[:3]: kind for listed, kind in zip(observations.listed, observations.kinds.tolist(), strict=True)}
    limits = Counter(kinds[seen] for seen in route.seen[:length])
    violation = route.rivals.violation
    held = [kind for (row, column, _), kind in kinds.items() if column == violation.column and row in violation.rows]
    wanted = [kind for kind in dict.fromkeys([*limits, *held]) if kind != UNINFORMATIVE]
    fitting = Counter[int]()
    for kind in cycle(wanted):
        if prod(limit + 1 for limit in limits.values()) > _MOST_NODES or limits.total() > length + 12:
            break
        fitting = limits.copy()
        limits[kind] += 1
    return fitting
