"""Many stages of a float sweep at a time, compiled. Only a long sweep repays the loading of numba."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.checks.worst_case.cutoff import ends
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.process import Process
from certeq.model.numeric import Floats, Indices, Mask
from certeq.symbolic.compiled import kernel

_NEARLY = 1 - 1e-11
"""A column is kept while it is worth this share of the best, so that rounding does not flip between equals."""

_Places = NDArray[np.uint32]
_ends = kernel(ends)


class _Table(NamedTuple):
    """`Process.rounded` by cell, which is estimate·width + column. Its moves lie from `starts[cell]` to the next.

    free: whether the cell's loss is exactly 0.
    """

    width: int
    starts: _Places
    moves: _Places
    chances: Floats
    losses: Floats
    free: Mask


@lru_cache(maxsize=1)
def _table(process: Process) -> _Table:
    counts = [0]
    moves = []
    chances = []
    losses = []
    free = []
    for estimate in range(len(process.gaps)):
        transitions = process.transitions(estimate)
        rounded, rounded_losses = process.rounded(estimate)
        columns, places = rounded[1].nonzero()
        counts += np.bincount(columns).tolist()
        moves.append(transitions.moves[places])
        chances.append(rounded[:, columns, places].T)
        losses.append(rounded_losses[:, :, 0].T)
        free += [not loss for loss in transitions.losses]
    return _Table(
        process.solved.family.shape[2],
        np.cumsum(counts).astype(np.uint32),
        np.concatenate(moves).astype(np.uint32),
        np.ascontiguousarray(np.concatenate(chances)),
        np.ascontiguousarray(np.concatenate(losses)),
        np.array(free),
    )


def go_back(
    graph: Graph,
    values: Floats,
    estimates: Indices,
    rising: Indices,
    remaining: int,
    most: int,
    columns: NDArray[np.int32],
) -> tuple[int, bool]:
    """Take the first slots, which have these estimates, back by up to `most` stages. The first has `remaining` to go.

    rising: the cut-off states whose value changes. They are left one stage behind.
    columns: if not empty, each slot's best column by the lower end.
    Stops after a stage that changes a column, or no value. Gives the number of stages, and whether it was the latter.
    """
    states = graph.followed[: len(estimates)].astype(np.uint32)
    successors = graph.successors.view(np.uint32)
    arrays = states, successors, estimates.astype(np.uint32), values, rising, graph.cutoffs
    return _go_back(_table(graph.process), *arrays, remaining, most, columns)


@kernel
def _go_back(
    table: _Table,
    states: _Places,
    successors: _Places,
    estimates: _Places,
    values: Floats,
    rising: Indices,
    cutoffs: Floats,
    remaining: int,
    most: int,
    columns: NDArray[np.int32],
) -> tuple[int, bool]:
    width, starts, moves, chances, losses, free = table
    lowers = values[0]
    uppers = values[1]
    fresh = np.empty((len(states), 2))
    worth = np.empty(width)
    taken = 0
    while True:
        taken = taken + 1
        switched = False
        steady = True
        for slot in range(len(states)):
            state = states[slot]
            lower = 0.0
            upper = 0.0
            for column in range(width):
                cell = np.uint32(estimates[slot] * width + column)
                low = 0.0
                high = 0.0
                idle = free[cell]
                for k in range(starts[cell], starts[cell + np.uint32(1)]):
                    ahead = successors[moves[k], slot]
                    low = low + chances[k, 0] * lowers[ahead]
                    high = high + chances[k, 1] * uppers[ahead]
                    idle &= ahead == state
                low = lowers[state] if idle else low + losses[cell, 0]
                high = uppers[state] if idle else high + losses[cell, 1]
                lower = max(lower, low)
                upper = max(upper, high)
                worth[column] = low
            fresh[slot, 0], fresh[slot, 1] = lower, upper
            if len(columns) and worth[columns[slot]] < lower * _NEARLY:
                best = worth.argmax()
                switched |= best != columns[slot]
                columns[slot] = best
        for slot, state in enumerate(states):
            steady &= (lowers[state] == fresh[slot, 0]) & (uppers[state] == fresh[slot, 1])
            lowers[state] = fresh[slot, 0]
            uppers[state] = fresh[slot, 1]
        if switched or taken == most or (steady and not len(rising)):
            return taken, steady
        for state in rising:
            lowers[state], uppers[state] = _ends(cutoffs[0, state], cutoffs[1, state], remaining + taken - 1)
