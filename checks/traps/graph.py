"""The MLE's states as far as a search has met them. Histories with equal likelihood ratios share a state."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from flint import arb, fmpq

from certeq.checks.traps.observations import UNINFORMATIVE, Observations
from certeq.model.numeric import ExactArray, Floats, Indices
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end

MAX_DEPTH = 200


@dataclass(eq=False)
class Node:
    """A state of the MLE: a vector of likelihood ratios.

    logs: log λ(θ)/λ(true), in floats. following: the next state by the kind of observation.
    history: the kinds of observation, in rising order, of the first history that led here.
    rate: (1 − ρ)·d or a little less, for the best `column` that holds the MLE here; 0 if none does.
    """

    history: tuple[int, ...]
    logs: Floats
    estimate: int
    rate: fmpq
    column: int
    following: dict[int, "Node"] = field(default_factory=dict)

    @property
    def depth(self) -> int:
        return len(self.history)


class StateGraph:
    """The states met so far, from `root`. `work` counts the steps taken, weighted by the size of their numbers."""

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self.work = 0
        self._log_error = observations.error * MAX_DEPTH**2
        self.nodes: list[Node] = []
        self._known: dict[bytes, list[Node]] = {}
        self.loss = cache(lambda estimate, column: observations.solved.loss(observations.true, estimate, column))
        self.next_observations = cache(self._next_observations)
        self._revealed = cache(
            lambda violator: ~observations.solved.hiding(violator)[:, observations.violations[violator]]
        )
        self._bits = cache(lambda kind: max(map(fmpq.height_bits, observations.chances(kind))))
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
            for kind in self.next_observations(node.estimate)[0].tolist():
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

    def _next_observations(self, estimate: int) -> tuple[Indices, Floats]:
        """The kinds of observation that can follow x*(estimate), and their probabilities by kind and column."""
        observations = self.observations
        weights = observations.mix(estimate)[observations.rows]
        width = observations.family.shape[2]
        places = observations.kinds - UNINFORMATIVE
        offered = np.flatnonzero(np.bincount(places, weights))
        chances = np.bincount(
            places * width + observations.columns, weights * observations.true_chances, (len(places) + 1) * width
        )
        return offered + UNINFORMATIVE, chances.reshape(-1, width)[offered].astype(float)

    def _likelihoods(self, history: tuple[int, ...], parameters: Indices) -> ExactArray:
        """The exact likelihoods. They are slow, and so are kept for the few parameters that floats cannot settle."""
        product = np.full(len(parameters), fmpq(1), dtype=object)
        for kind, times in Counter(history).items():
            product *= self.observations.chances(kind)[parameters] ** times
        return product

    def _ratios(self, history: tuple[int, ...]) -> list[fmpq]:
        likelihoods = self._likelihoods(history, np.arange(self.observations.family.shape[0]))
        return list(likelihoods / likelihoods[self.observations.true])

    def _node(self, history: tuple[int, ...], logs: Floats) -> Node:
        """The state after a history: one already met with the same ratios, or a new one."""
        self.work += 1 + sum(map(self._bits, history)) // 2000
        rounded = np.rint(logs * 2**20) + 0.0  # adding 0 turns -0 into 0
        alike = self._known.setdefault(rounded.tobytes(), [])
        for node in alike[:4]:
            if node.history == history or self._ratios(node.history) == self._ratios(history):
                return node
        close = np.flatnonzero(logs >= logs.max() - self._log_error)
        likeliest = self._likelihoods(history, close).argmax() if len(close) > 1 else 0
        estimate = int(close[likeliest])
        node = Node(history, logs, estimate, *self._trap_rate(history, logs, estimate))
        node.following[UNINFORMATIVE] = node
        alike.append(node)
        self.nodes.append(node)
        return node

    def _trap_rate(self, history: tuple[int, ...], logs: Floats, estimate: int) -> tuple[fmpq, int]:
        """The loss per stage that player 2 can force by keeping to one column from here, and that column."""
        if estimate not in self.observations.violations:
            return fmpq(0), 0
        revealed = self._revealed(estimate)
        columns = self.observations.violations[estimate]
        margins = 1 + self._log_error - np.exp(logs - logs[estimate]) @ revealed
        if margins.max() <= 0:
            return fmpq(0), 0
        best = max(np.flatnonzero(margins > 0), key=lambda k: self.loss(estimate, columns[k]) * int(margins[k] * 2**60))
        likelihoods = self._likelihoods(history, np.append(np.flatnonzero(revealed[:, best]), estimate))
        rivals = likelihoods[:-1]
        own = likelihoods[-1]
        # An exact sum over many denominators is slow, so it is kept for where an enclosure would lose digits.
        if margins[best] > 0.01:
            with working_precision(64):
                margin = lower_end(1 - sum(map(arb, rivals), arb(0)) / own)
        else:
            margin = 1 - rivals.sum() / own
        return max(margin, fmpq(0)) * self.loss(estimate, columns[best]), columns[best]
