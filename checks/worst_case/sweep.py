"""Backward induction over a graph, in outward-rounded floats or in integers."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.worst_case.budget import Exhausted
from certeq.checks.worst_case.estimates import Switches, history
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import by_estimate
from certeq.model.numeric import Indices, Mask

Values = NDArray[Any]
"""By end of the interval, and state."""

Interval = tuple[fmpq, fmpq]
ManyStages = Callable[[Indices, int, int], tuple[int, bool]]
"""Takes the first slots, which have the given estimates, from a stage back by at least one and at most so many.

It gives how many it took, and whether the last of them changed nothing.
"""

_BLOCK = 1 << 15
"""So many moves are gathered at a time, which stay in the cache."""
_STAGES_PER_COMPARISON = 4
"""Finding whether a stage changed anything costs a third of the stage."""


class Arithmetic(Protocol):
    """values: the loss still to come. `worth` and `advance` take it one stage back, or else `many_stages` does."""

    values: Values

    @property
    def many_stages(self) -> ManyStages | None: ...

    @property
    def cutoffs_change(self) -> bool:
        """Whether some cut-off changes from stage to stage."""

    def cut_off(self, states: Indices, stage: int) -> None:
        """From this stage back, these states too have their cut-off."""

    def worth(self, estimate: int, ahead: Values) -> Values:
        """By end, column and state, from the values by end, move and state."""

    def advance(self) -> int:
        """Finish a stage, and give the factor by which the scale of the values grew."""

    def interval(self) -> Interval:
        """The value at the start state."""


class _Block(NamedTuple):
    """Slots with one estimate. idle: by column and slot, whether play stays put at no loss; None if it never does."""

    estimate: int
    slots: Indices
    states: Indices
    successors: Indices
    idle: Mask | None


def sweep(graph: Graph, numbers: Arithmetic, last: int, watched: Collection[int] = ()) -> dict[int, Interval]:
    """Go back from the values after stage `last`. Gives the start state's value at stage 1 and at the watched ones."""
    if last and not graph.open:
        numbers.cut_off(np.zeros(1, np.intp), 1)
    if not last or not graph.open:
        return {1: numbers.interval()}
    opened = graph.opened[: graph.open]
    slots = graph.slots[: graph.size]
    count = int(opened.searchsorted(last, "right"))
    estimates, switches = _history(graph, count, last)
    falling = -switches.stages
    applied = 0
    blocks: list[_Block] = []
    found = {}
    stage = last
    pending = sorted({1, *watched})
    budget = graph.budget
    # The pace of the work is measured from the latest stage to which the sweep skipped.
    resumed_at = last
    spent_before = budget.spent
    while stage:
        due = int(falling.searchsorted(-stage, "right"))
        if due > applied:
            estimates[switches.states[applied:due]] = switches.estimates[applied:due]
            blocks = []
            applied = due
        followed = int(opened.searchsorted(stage, "right"))
        leaving = graph.followed[followed:count]
        count = followed
        # Once a stage changes nothing, neither does any before it until an estimate or the graph changes.
        earliest = max(int(opened[count - 1]), int(switches.stages[due]) + 1 if due < len(falling) else 1)
        plain = stage < last and not leaving.size
        settled = plain and earliest < stage and not numbers.cutoffs_change
        if numbers.many_stages:
            most = stage + 1 - max(earliest, pending[-1]) if plain else 1
            taken, steady = numbers.many_stages(estimates[:count], stage, most)
        else:
            blocks = blocks or _blocks(graph, estimates[:count])
            taken = 1
            steady = _step(numbers, blocks, count, settled and stage % _STAGES_PER_COMPARISON == 0)
        numbers.cut_off(np.flatnonzero((slots < 0) | (slots >= count)) if stage == last else leaving, stage + 1 - taken)
        stage -= taken
        recent_effort = budget.spent - spent_before
        if steady and settled:
            stage = resumed_at = earliest - 1
            spent_before = budget.spent
        elif recent_effort > budget.effort / 10 and recent_effort * stage > 10 * budget.left * (resumed_at - stage):
            raise Exhausted("effort")
        while pending and pending[-1] > stage:
            found[pending.pop()] = numbers.interval()
    return found


def _step(numbers: Arithmetic, blocks: list[_Block], count: int, compare: bool) -> bool:
    """One stage for the first `count` slots. If asked to compare, says whether it changed nothing."""
    values = numbers.values
    updates = []
    for estimate, slots, states, successors, idle in blocks:
        length = len(slots) if slots[-1] < count else int(slots.searchsorted(count))
        if length:
            worth = numbers.worth(estimate, values.take(successors[:, :length], axis=1))
            if idle is not None and values.dtype != object:
                # Staying put needs no rounding, which would otherwise creep for ever.
                np.copyto(worth, values.take(states[:length], axis=1)[:, None], where=idle[:, :length])
            updates.append((states[:length], worth.max(axis=1, initial=0)))
    growth = numbers.advance()
    steady = compare and all((values.take(states, axis=1) * growth == new).all() for states, new in updates)
    for states, new in updates:
        for end, row in zip(values, new, strict=True):
            end[states] = row
    return steady


def _history(graph: Graph, count: int, last: int) -> tuple[Indices, Switches]:
    finals = []
    changes = []
    for batch in graph.batches(count):
        points = graph.points.take(graph.followed[batch], axis=1)
        final, switches = history(graph.process, points, graph.opened[batch], last, graph.budget)
        finals.append(final)
        changes.append(switches._replace(states=switches.states + batch.start))
    stages, states, estimates = map(np.concatenate, zip(*changes, strict=True))
    order = np.argsort(-stages, kind="stable")
    return np.concatenate(finals), Switches(stages[order], states[order], estimates[order])


def _blocks(graph: Graph, estimates: Indices) -> list[_Block]:
    blocks = []
    for estimate, own in by_estimate(estimates):
        transitions = graph.process.transitions(estimate)
        possible = graph.process.rounded(estimate)[0][1] > 0
        free = [column for column, loss in enumerate(transitions.losses) if not loss]
        length = max(16, _BLOCK // max(possible.shape))
        graph.budget.spend(30_000 + len(estimates) + 4 * len(transitions.moves) * len(own))
        for start in range(0, len(own), length):
            slots = own[start : start + length]
            states = graph.followed[slots]
            successors = graph.successors_of(slots, transitions.moves)
            idle = np.zeros((len(possible), len(slots)), np.bool_)
            for column in free:
                idle[column] = (successors[possible[column]] == states).all(axis=0)
            blocks.append(_Block(estimate, slots, states, successors, idle if idle.any() else None))
    return blocks
