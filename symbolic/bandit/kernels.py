"""One stage of Iteration 1 in floats. Each arm's own matrix acts on the table of values; no product is built."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.numeric import Floats, Integers, Mask
from certeq.symbolic.bandit.induction import ArmSets, States
from certeq.symbolic.bandit.lanes import (
    LANES,
    add_product,
    aligned_zeros,
    any_above,
    column,
    equals,
    filled,
    if_above,
    load,
    prefetch,
    store,
)
from certeq.symbolic.bandit.layout import Layout
from certeq.symbolic.compiled import kernel

UNDECIDED = 128
"""The entry of a policy where another arm is within the tolerance of the best."""
_SQUARE = LANES * LANES
_tile = kernel(aligned_zeros)


class Stage(NamedTuple):
    """What one stage reads, and the `now` and `policy` that it writes.

    weights: β·p for each transition of the layout.
    means: the mover's mean reward for each row.
    kinds: a number for each row. Pulls of one kind are known to be worth the same to both players.
    ahead, now: the values of A and of B at every state, a stage later and at this stage.
    """

    layout: Layout
    weights: Floats
    means: Floats
    kinds: Integers
    mover: int
    tolerance: float
    ahead: Floats
    now: Floats
    policy: NDArray[np.uint8]


@kernel
def sweep(stage: Stage, low: int, high: int) -> None:
    """Choose among the arms from `low` up to `high`, which are the last few or all the others.

    The last few go first; the others then take over wherever they are better. The arms outside the group stay
    still, so their states serve as lanes that share the same weights. The group's own states are the places of a
    tile, which fits the cache. An arm is passed over where a lower one is of the same kind.
    """
    (first_rows, strides, starts, moves), weights, means, kinds, mover, tolerance, ahead, now, policy = stage
    merging = high < len(strides)
    stride = strides[high - 1]
    places = (strides[low - 1] if low else len(policy)) // stride
    breadth = len(policy) // places
    moves = moves // stride * LANES
    own_now = now[mover]
    other_now = now[1 - mover]
    rows = first_rows.copy()
    own = _tile(places * LANES)
    other = _tile(places * LANES)
    square = _tile(3 * _SQUARE)
    masked = _tile(len(kinds) * LANES)
    for corner in range(0, breadth, LANES):
        lanes = min(LANES, breadth - corner)
        for tile, table in ((own, ahead[mover]), (other, ahead[1 - mover])):
            if merging:
                for place in range(places):
                    prefetch(table, (place + 16) * stride + corner)
                    store(tile, place * LANES, LANES, load(table, place * stride + corner, lanes))
            else:
                _transpose_in(tile, square, table[corner * places :], places, lanes)
        masked[:] = 0.0
        for lane in range(lanes):
            for arm in range(low):
                masked[kinds[rows[arm]] * LANES + lane] = -np.inf
            advance(rows, first_rows, 0, low)

        for place in range(places):
            best = second = other_value = choice = filled(-np.inf)
            in_square = place % LANES
            position = place * stride + corner if merging else (corner + in_square) * places + place - in_square
            prefetched = position + 6 * stride if merging else position
            prefetch(own_now, prefetched)
            prefetch(other_now, prefetched)
            prefetch(policy, prefetched)
            if merging:
                best = load(own_now, position, lanes)
                other_value = load(other_now, position, lanes)
                choice = load(policy, position, lanes)
            for arm in range(low, high):
                row = rows[arm]
                repeated = False
                for lower in range(low, arm):
                    repeated |= kinds[rows[lower]] == kinds[row]
                if repeated:
                    continue
                earned = add_product(load(masked, kinds[row] * LANES, LANES), 1.0, filled(means[row]))
                for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    earned = add_product(earned, weights[k], load(own, place * LANES + moves[k], LANES))
                choice = if_above(earned, best, filled(arm), choice)
                second = if_above(earned, best, best, if_above(earned, second, earned, second))
                best = if_above(earned, best, earned, best)
            for arm in range(low, high):
                chosen = equals(choice, arm)
                if any_above(chosen, filled(0.0)):
                    left = filled(0.0)
                    for k in range(np.uint64(starts[rows[arm]]), np.uint64(starts[rows[arm] + 1])):
                        left = add_product(left, weights[k], load(other, place * LANES + moves[k], LANES))
                    other_value = if_above(chosen, filled(0.0), left, other_value)
            choice = if_above(add_product(best, -1.0, second), filled(tolerance), choice, filled(UNDECIDED))
            advance(rows, first_rows, low, high)

            if merging:
                store(own_now, position, lanes, best)
                store(other_now, position, lanes, other_value)
                store(policy, position, lanes, choice)
                continue
            store(square, in_square * LANES, LANES, best)
            store(square, in_square * LANES + _SQUARE, LANES, other_value)
            store(square, in_square * LANES + 2 * _SQUARE, LANES, choice)
            if in_square == LANES - 1 or place == places - 1:
                for lane in range(lanes):
                    position = (corner + lane) * places + place - in_square
                    store(own_now, position, in_square + 1, column(square, lane))
                    store(other_now, position, in_square + 1, column(square, lane + _SQUARE))
                    store(policy, position, in_square + 1, column(square, lane + 2 * _SQUARE))


@kernel
def _transpose_in(tile: Floats, square: Floats, table: Floats, places: int, lanes: int) -> None:
    """tile[place, lane] = table[lane, place], a square at a time."""
    for top in range(0, places, LANES):
        count = min(LANES, places - top)
        for lane in range(lanes):
            prefetch(table, lane * places + top + LANES)
            store(square, lane * LANES, LANES, load(table, lane * places + top, count))
        for k in range(count):
            store(tile, (top + k) * LANES, LANES, column(square, k))


@kernel
def advance(rows: Integers, first_rows: Integers, low: int, high: int) -> None:
    """Step these arms' rows on to their next joint state, or from the last back to the first."""
    for arm in range(high - 1, low - 1, -1):
        rows[arm] += 1
        if rows[arm] < first_rows[arm + 1]:
            break
        rows[arm] = first_rows[arm]


@partial(kernel, forceinline=True, _nrt=False)
def rows_at(layout: Layout, state: int, rows: Integers) -> None:
    """Set each arm's row from the state's position."""
    rest = np.uint64(state)
    for arm in range(len(rows)):
        stride = np.uint64(layout.strides[arm])
        own = rest // stride
        rest -= own * stride
        rows[arm] = layout.first_rows[arm] + np.int64(own)


@kernel
def review(stage: Stage, states: States, arms: ArmSets) -> tuple[Mask, Floats, float]:
    """Keep, of each state's arms, those within the tolerance of the best, and choose the lowest of them.

    Return where the arms kept are of several kinds; the range of the other player's values among them;
    and the most by which a chosen arm fell short of the best.
    """
    layout, weights, means, kinds, mover, tolerance, ahead, now, policy = stage
    own_ahead = ahead[mover]
    other_ahead = ahead[1 - mover]
    rows = np.empty_like(layout.strides)
    earned = np.empty(len(layout.strides))
    several = np.zeros(len(states), dtype=np.bool_)
    stakes = np.empty(len(states))
    shortfall = 0.0
    for k, state in enumerate(states):
        rows_at(layout, state, rows)
        best = -np.inf
        for arm, row in enumerate(rows):
            allowed = (arms[k] >> arm) & 1
            earned[arm] = means[row] + _expected(layout, weights, own_ahead, state, row) if allowed else -np.inf
            best = max(best, earned[arm])
        kept = 0
        kind = -1
        least = np.inf
        most = -np.inf
        for arm, row in enumerate(rows):
            if best - earned[arm] <= tolerance:
                if kinds[row] != kind:
                    other = _expected(layout, weights, other_ahead, state, row)
                    least = min(least, other)
                    most = max(most, other)
                    several[k] = kept != 0
                    if not kept:
                        policy[state] = arm
                        now[mover, state] = earned[arm]
                        now[1 - mover, state] = other
                        kind = kinds[row]
                        shortfall = max(shortfall, best - earned[arm])
                kept |= 1 << arm
        arms[k] = kept
        stakes[k] = most - least
    return several, stakes, shortfall


@partial(kernel, forceinline=True, _nrt=False)
def _expected(layout: Layout, weights: Floats, values: Floats, state: int, row: int) -> float:
    """β·E[values] after a pull of this row's arm."""
    total = 0.0
    for transition in range(np.uint64(layout.starts[row]), np.uint64(layout.starts[row + 1])):
        total += weights[transition] * values[np.uint64(state + layout.moves[transition])]
    return total
