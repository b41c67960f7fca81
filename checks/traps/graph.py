"""The MLE's states as far as a search has met them. Histories with equal likelihood ratios share a state."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.traps.closed import Closure, violation_of
from certeq.checks.traps.observations import UNINFORMATIVE, Observations
from certeq.model.numeric import Floats, Indices

MAX_DEPTH = 200


@dataclass(eq=False)
class Node:
    """A state of the MLE: a vector of likelihood ratios.

    logs: log λ(θ)/λ(true), in floats. following: the next state by the kind of observation.
    history: the kinds of observation, in rising order, of the first history that led here.
    closure: the best way found to hold the MLE from here, if any.
    """

    history: tuple[int, ...]
    logs: Floats
    estimate: int
    closure: Closure | None
    following: dict[int, "Node"] = field(default_factory=dict)

    @property
    def depth(self) -> int:
        return len(self.history)

    @property
    def rate(self) -> fmpq:
        """The loss per stage that player 2 can force by keeping to one column from here."""
        return self.closure.rate if self.closure else fmpq(0)


class NextObservations(NamedTuple):
    """What can follow an estimate's x*.

    kinds: in rising order. best_columns, best_chances: by kind, the first column that favours it, and its chance there.
    places, columns, chances: by pair of a kind and a column that shows it. The places are those in `kinds`.
    """

    kinds: Indices
    best_columns: Indices
    best_chances: Floats
    places: Indices
    columns: Indices
    chances: Floats


class StateGraph:
    """The states met so far, from `root`. `work` counts the steps taken, weighted by the size of their numbers.

    column: the one column in which traps close, with other estimates tolerated. With none, a trap closes at any
    violation of a state's own MLE, and tolerates no other estimate.
    """

    def __init__(self, observations: Observations, column: int | None = None) -> None:
        self.observations = observations
        self.work = 0
        self._column = column
        self.nodes: list[Node] = []
        self._by_history: dict[tuple[int, ...], Node] = {}
        self._by_logs: dict[bytes, list[Node]] = {}
        self.loss = cache(lambda estimate, column: observations.solved.loss(observations.true, estimate, column))
        self.next_observations = cache(self._next_observations)
        self._bits = cache(lambda kind: max(map(fmpq.height_bits, observations.chances(kind))))
        self._like_the_truth = cache(observations.group_of_truth)
        self._steps_a_unit = 2**20 / (observations.information.closeness or 1)
        self.root = self._node((), np.zeros(observations.family.shape[0]))

    def step(self, node: Node, kind: int) -> Node:
        """The state after one more observation."""
        if kind not in node.following:
            node.following[kind] = self._node(
                tuple(sorted((*node.history, kind))), node.logs + self.observations.steps[kind]
            )
        return node.following[kind]

    def all_nodes(self, budget: int) -> list[Node] | None:
        """Every state that play can reach, if they are so few that this much work meets them all."""
        for node in self.nodes:
            for kind in self.next_observations(node.estimate).kinds.tolist():
                if self.step(node, kind).depth >= MAX_DEPTH or self.work > budget:
                    return None
        return self.nodes

    def is_near_best(self, node: Node) -> bool:
        """Whether the state is a trap that further play could hardly better."""
        return bool(node.rate) and node.rate * 100 >= self.largest_loss * 99

    @cached_property
    def largest_loss(self) -> fmpq:
        return max(
            self.loss(violator, j) for violator, columns in self.observations.violations.items() for j in columns
        )

    def _next_observations(self, estimate: int) -> NextObservations:
        observations = self.observations
        weights = observations.mix(estimate)[observations.rows]
        width = observations.family.shape[2]
        played = weights.nonzero()[0]
        pairs, merged = np.unique(
            observations.kinds[played] * width + observations.columns[played], return_inverse=True
        )
        chances = np.bincount(merged, (weights * observations.true_chances)[played]).astype(float)
        kinds, firsts, places = np.unique(pairs // width, return_index=True, return_inverse=True)
        columns = pairs % width
        best = np.lexsort((-chances, places))[firsts]
        return NextObservations(kinds, columns[best], chances[best], places, columns, chances)

    def _ratios(self, history: tuple[int, ...]) -> list[fmpq]:
        likelihoods = self.observations.likelihoods(history, self.observations.everyone)
        return list(likelihoods / likelihoods[self.observations.true])

    def _alike(self, logs: Floats) -> list[Node]:
        """The states met so far whose ratios are about these."""
        rounded = np.rint(logs * self._steps_a_unit) + 0.0  # adding 0 turns -0 into 0
        return self._by_logs.setdefault(rounded.tobytes(), [])

    def _node(self, history: tuple[int, ...], logs: Floats) -> Node:
        """The state after a history: one already met with the same ratios, or a new one."""
        size = 1 + sum(map(self._bits, history)) // 2000
        self.work += size
        if history in self._by_history:
            return self._by_history[history]
        # Comparing all the ratios is too slow for the large families that name a column.
        alike = self._alike(logs) if self._column is None else []
        for node in alike[:4]:
            if self._ratios(node.history) == self._ratios(history):
                return node
            # Floats cannot tell these states apart, so every parameter's likelihood was needed.
            self.work += size * (len(logs) // 20)
        estimate = self.observations.likeliest(history, self.observations.everyone, logs)
        node = Node(history, logs, estimate, self._closure(history, logs, estimate))
        node.following[UNINFORMATIVE] = node
        alike.append(node)
        self._by_history[history] = node
        self.nodes.append(node)
        return node

    def _closure(self, history: tuple[int, ...], logs: Floats, estimate: int) -> Closure | None:
        observations = self.observations
        solved = observations.solved
        if self._column is None:
            columns = observations.violations.get(estimate, ())
            violations = (violation_of(solved, estimate, column) for column in columns)
            closures = (violation.strict_closure(observations, history, logs) for violation in violations)
            return max(filter(None, closures), key=lambda closure: closure.rate, default=None)
        # Were play to stay in these cells, the MLE would settle on the leader of the true parameter's group.
        members = self._like_the_truth(solved.relevant_rows[estimate], self._column)
        anchor = observations.likeliest(history, members, logs[members])
        if not observations.violating[anchor, self._column]:
            return None
        return violation_of(solved, anchor, self._column).tolerant_closure(observations, history, logs)
