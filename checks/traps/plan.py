"""Player 2's best way into the traps that a search has met, cut down to the states that matter."""

import numpy as np

from certeq.checks.traps.graph import Node, StateGraph
from certeq.checks.traps.trap import Policy
from certeq.model.numeric import Floats, Indices

_LEAST_SHARE = 0.002
_SWEEPS = 200
_DISCOUNT = 0.998
"""The discount of one move: just enough that player 2 does not circle among states of equal value."""


def best_policy(graph: StateGraph, history: Policy, most_states: int = 24) -> Policy:
    """A short policy of high rate. The history is returned where floats are too coarse to find one."""
    policy, shares = _value_iteration(graph, graph.nodes)
    by_share = sorted(policy, key=lambda node: -shares[node])
    ranked = [node for node in by_share if shares[node] >= _LEAST_SHARE]
    kept = ranked[:most_states]
    if len(kept) < len(policy):
        wanted = {*kept, *history}
        policy, _ = _value_iteration(graph, [node for node in graph.nodes if node in wanted])
    return policy or history


def _value_iteration(graph: StateGraph, nodes: list[Node]) -> tuple[Policy, dict[Node, float]]:
    """The best policy within these states, by value iteration, and the share of its rate that passes through each."""
    size = len(nodes)
    width = graph.observations.family.shape[2]
    sources, columns, targets, chances = _transitions(graph, nodes)
    stopping = np.array([float(node.rate / graph.largest_loss) for node in nodes])
    values = stopping
    for _ in range(_SWEEPS):
        returns = np.bincount(columns * size + sources, chances * values[targets], width * size).reshape(width, size)
        before = values
        values = np.maximum(stopping, returns.max(axis=0))
        if (values <= before * 1.0001).all():
            break
    actions = np.where(stopping < values, returns.argmax(axis=0), -1)

    taken = (columns == actions[sources]) & (values[targets] > 0)
    sources = sources[taken]
    targets = targets[taken]
    chances = chances[taken]
    start = visits = np.eye(1, size)[0] * (values[0] > 0)
    for _ in range(_SWEEPS):
        before = visits
        visits = start + np.bincount(targets, chances * visits[sources], size)
        if (visits <= before * 1.01).all():
            break
    used = np.flatnonzero(visits).tolist()
    policy = {nodes[k]: None if actions[k] < 0 else int(actions[k]) for k in used}
    return policy, {nodes[k]: visits[k] * values[k] / values[0] for k in used}


def _transitions(graph: StateGraph, nodes: list[Node]) -> tuple[Indices, Indices, Indices, Floats]:
    """From which state, in which column and to which other state play moves, with its discounted probability."""
    place: dict[Node | None, int] = {node: k for k, node in enumerate(nodes)}
    width = graph.observations.family.shape[2]
    following = [graph.next_observations(node.estimate) for node in nodes]
    reached = []
    for node, own in zip(nodes, following, strict=True):
        by_kind = np.array([place.get(node.following.get(kind), -1) for kind in own.kinds.tolist()])
        reached.append(by_kind[own.places])
    targets = np.concatenate(reached)
    sources = np.repeat(np.arange(len(nodes)), list(map(len, reached)))
    columns = np.concatenate([own.columns for own in following])
    chances = np.concatenate([own.chances for own in following]) * (sources != targets)
    stages = sources * width + columns
    leaving = np.bincount(stages, chances)
    kept = (targets >= 0) & (chances > 0)
    return sources[kept], columns[kept], targets[kept], _DISCOUNT * chances[kept] / leaving[stages[kept]]
