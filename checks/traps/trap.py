"""A strategy of player 2 that makes the MLE's loss linear, with its proof (docs/theory/traps.md, B5)."""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.traps.closed import Closure, Part
from certeq.checks.traps.graph import Node, StateGraph
from certeq.model.rationals import MAX_LITERAL_DIGITS, magnitude, round_down, round_up
from certeq.model.results import OPTIONAL

_SLACK = 1 - fmpq(2, 10**11)
"""Each move gives up this share, which pays for rounding the numbers of the next state to 12 digits."""
_MAX_MAGNITUDE = MAX_LITERAL_DIGITS - 100

Policy = dict[Node, int | None]
"""For each state, the root first, player 2's column; None where the trap closes."""


class Move(NamedTuple):
    """A transition: after this row and outcome (its text, such as "1@alarm"), play is in the state of this number."""

    row: int
    outcome: str
    state: int


@dataclass(frozen=True)
class State:
    """A state of a trap: the MLE is `estimate` and player 2 plays `column`.

    Any n more stages lose at least rate·n − offset.
    With no moves, the trap has closed: player 2 keeps to the column while the MLE is the `anchor` or is `tolerated`.
    The anchor breaks C1 in the column. If none is named, it is the estimate. `parts` sharpen the proof.
    """

    estimate: int
    column: int
    rate: Fraction
    offset: Fraction
    moves: tuple[Move, ...]
    anchor: int | None = field(default=None, metadata=OPTIONAL)
    tolerated: tuple[int, ...] | None = field(default=None, metadata=OPTIONAL)
    parts: tuple[Part, ...] | None = field(default=None, metadata=OPTIONAL)

    @classmethod
    def closed(cls, estimate: int, closure: Closure) -> "State":
        rate = round_down(closure.rate)
        offset = round_up(closure.offset)
        anchor = None if closure.anchor == estimate else closure.anchor
        return cls(estimate, closure.column, rate, offset, (), anchor, closure.tolerated or None, closure.parts or None)

    @property
    def held(self) -> tuple[int, ...]:
        """The estimates against which a closed trap keeps to its column."""
        return (self.estimate if self.anchor is None else self.anchor, *(self.tolerated or ()))


class Observation(NamedTuple):
    """A row, a column, and the text of an outcome."""

    row: int
    column: int
    outcome: str


@dataclass(frozen=True)
class History:
    """One history that leads to the first state of a trap. From the start, n stages lose at least rate·n − offset.

    order: for each stage, a position in `observations`.
    """

    observations: tuple[Observation, ...]
    order: tuple[int, ...]
    rate: Fraction
    offset: Fraction


@dataclass(frozen=True)
class Trap:
    """Player 2's policy, which starts in the first state, or with a `history` that leads there.

    After an observation that is not among the moves, or once the estimate leaves a closed trap, player 2 may play
    anything whose one-stage loss is at least 0, such as y* of the true parameter or the best reply.
    """

    states: tuple[State, ...]
    history: History | None = field(default=None, metadata=OPTIONAL)

    @property
    def rate(self) -> Fraction:
        """A lower bound on the loss per stage in the long run."""
        return (self.history or self.states[0]).rate

    def loss_at_least(self, stages: int) -> Fraction:
        """A lower bound on what the MLE loses to this policy. The way into a trap may pay, so it may be negative."""
        return self.rate * stages - (self.history or self.states[0]).offset


def prove(graph: StateGraph, policy: Policy) -> Trap | None:
    """The policy with its exact numbers, unless it circles for too long or they are too long to write."""
    observations = graph.observations
    place = {node: k for k, node in enumerate(policy)}
    moves: list[list[Move]] = [[] for _ in policy]
    transitions: list[dict[int, fmpq]] = []
    leaving = []
    closed_rates = []
    gains = []
    for k, (node, column) in enumerate(policy.items()):
        mix = observations.solved.x_star[node.estimate]
        chances = defaultdict[int, fmpq](fmpq)
        possible = [] if column is None else np.flatnonzero(observations.columns == column).tolist()
        for observation in possible:
            row, _, outcome, chance = observations.listed[observation]
            following = node.following.get(observations.kinds[observation])
            if mix[row] and following in place:
                moves[k].append(Move(row, str(observations.family.outcomes[outcome]), place[following]))
                chances[place[following]] += mix[row] * chance
        leaving.append(1 - chances.pop(k, fmpq(0)))
        transitions.append({to: chance / leaving[k] for to, chance in chances.items()})
        closed_rates.append(node.rate if column is None else fmpq(0))
        gains.append(fmpq(0) if column is None else max(-graph.loss(node.estimate, column), fmpq(0)))

    rates = _fixed_point(transitions, _SLACK, closed_rates)
    if rates is None or not all(rates):
        return None
    closed_offsets = [node.closure.offset if node.closure else fmpq(0) for node in policy]
    delays = [
        (gains[k] + rates[k] / _SLACK) / leaving[k] if moves[k] else closed_offsets[k] for k in range(len(policy))
    ]
    offsets = _fixed_point(transitions, 1 / _SLACK, delays)
    if offsets is None or not fit_to_write(min(rates), *offsets):
        return None
    states = []
    for k, (node, column) in enumerate(policy.items()):
        if column is not None:
            states.append(State(node.estimate, column, round_down(rates[k]), round_up(offsets[k]), tuple(moves[k])))
        elif node.closure:
            states.append(State.closed(node.estimate, node.closure))
    return Trap(tuple(states))


def fit_to_write(*numbers: fmpq) -> bool:
    """Whether a certificate has room for each of these as a decimal."""
    return all(abs(magnitude(number)) <= _MAX_MAGNITUDE for number in numbers if number)


def _fixed_point(transitions: list[dict[int, fmpq]], factor: fmpq, constants: list[fmpq]) -> list[fmpq] | None:
    """The nonnegative z with z = constants + factor·transitions·z, if any.

    The graph is nearly a tree, so elimination from the last state keeps the rows sparse.
    """
    rows = [{to: factor * chance for to, chance in row.items()} for row in transitions]
    z = list(constants)
    for k in reversed(range(len(rows))):
        if k in rows[k]:
            pivot = 1 - rows[k].pop(k)
            if pivot <= 0:
                return None
            rows[k] = {to: weight / pivot for to, weight in rows[k].items()}
            z[k] /= pivot
        for earlier in (earlier for earlier in range(k) if k in rows[earlier]):
            share = rows[earlier].pop(k)
            z[earlier] += share * z[k]
            rows[earlier].update({to: share * weight + rows[earlier].get(to, 0) for to, weight in rows[k].items()})
    for k, row in enumerate(rows):
        z[k] = sum((weight * z[to] for to, weight in row.items()), z[k])
    return z
