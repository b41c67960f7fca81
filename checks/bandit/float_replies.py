"""Both players' best replies in floats, compiled. Of the solver it uses only the operations on vectors.

With NumPy's matrix products in its place, solving and checking a game of 10⁶ states takes over 1.3 times as long.
"""

import math
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.bandit import BanditGame, as_floats
from certeq.model.numeric import Floats, Integers, Mask
from certeq.model.progress import Progress
from certeq.symbolic.bandit.lanes import (
    LANES,
    add_product,
    aligned_zeros,
    any_above,
    equals,
    filled,
    if_above,
    load,
    store,
)
from certeq.symbolic.bandit.rounding import float_terminals
from certeq.symbolic.compiled import kernel

_SHORTEST_BLOCK = 2 * LANES
_MOST_WEIGHTS = 4_000_000
_NEVER = -1e300
"""The worth of a policy's entry that is no arm."""


class _Pulls(NamedTuple):
    """What a pull of each arm does to a vector of consecutive states, as sums of weight·values[state + move].

    The table of values is cut into *blocks*, within which only the last, *inner* arms change their states.
    Each arm has a *row* for each of its states, with one weight to a term. A vector in which an inner arm's state
    varies has a *mixed* row instead, with `LANES` weights to a term: 0 for a state that has no such move.

    counts: each outer arm's number of states. first_rows: by arm. rows: by vector of a block and arm, the row counted
    from the arm's first; unused for an outer arm. starts: each row's first term, and then the end.
    places: each row's first weight. means: by player, `LANES` mean rewards for each row.
    """

    block: int
    counts: Integers
    first_rows: Integers
    rows: Integers
    mixed: Mask
    starts: Integers
    places: Integers
    moves: Integers
    weights: Floats
    means: Floats


class _Row(NamedTuple):
    moves: Integers
    weights: Floats
    means: Floats


def best_replies_in_floats(
    game: BanditGame, first: int, policies: NDArray[np.uint8], progress: Progress
) -> tuple[Floats, list[float]]:
    """By player: the best values against the other's policy, and the most that the player's own arm falls short."""
    pulls = _pulls_of(game)
    # A term of weight 0 may read a block beyond either end, and the last vector may run over.
    margin = _whole_vectors(pulls.block) + LANES
    inside = slice(margin, margin + game.size)
    length = _whole_vectors(game.size) + 2 * margin
    ahead, now = aligned_zeros(4 * length).reshape(2, 2, length)
    ahead[:, inside] = float_terminals(game)
    regrets = [0.0, 0.0]
    for left in range(1, game.horizon + 1):
        mover = game.mover(first, left)
        regrets[mover] = max(regrets[mover], _stage(pulls, mover, policies[-left], ahead, now, margin))
        ahead, now = now, ahead
        progress(left, game.horizon)
    return ahead[:, inside], regrets


def _whole_vectors(length: int) -> int:
    return length + -length % LANES


def _outer_arms(game: BanditGame) -> int:
    """How many arms are outer. A longer block wastes less of its last vector, but its rows take longer to build."""
    for outer in range(len(game.arms) - 1, 0, -1):
        block = math.prod(game.shape[outer:])
        longer = block * game.shape[outer - 1]
        is_wasteful = 8 * (-block % LANES) > block and 1000 * longer <= game.size * game.horizon
        if not (block < _SHORTEST_BLOCK or is_wasteful) or longer * game.shape[outer - 1] > _MOST_WEIGHTS:
            return outer
    return 0


def _pulls_of(game: BanditGame) -> _Pulls:
    outer = _outer_arms(game)
    block = math.prod(game.shape[outer:])
    by_arm = [_rows(game, arm, block if arm >= outer else 0) for arm in range(len(game.arms))]
    rows = [row for own, _ in by_arm for row in own]
    by_vector = np.zeros((_whole_vectors(block) // LANES, len(game.arms)), np.int64)
    by_vector[:, outer:] = np.transpose([places for _, places in by_arm[outer:]])
    places = [0, *accumulate(_whole_vectors(row.weights.size) for row in rows)]
    weights = aligned_zeros(places[-1])
    for row, place in zip(rows, places, strict=False):
        weights[place : place + row.weights.size] = row.weights.ravel()
    return _Pulls(
        block,
        np.array(game.shape[:outer], np.int64),
        np.array([0, *accumulate(len(own) for own, _ in by_arm)][:-1]),
        by_vector,
        np.array([row.weights.ndim > 1 for row in rows]),
        np.array([0, *accumulate(len(row.moves) for row in rows)]),
        np.array(places),
        np.concatenate([row.moves for row in rows]),
        weights,
        np.ascontiguousarray(np.concatenate([row.means for row in rows], axis=1)),
    )


def _rows(game: BanditGame, arm: int, length: int) -> tuple[list[_Row], list[int]]:
    """An arm's rows, and the place among them of each vector in the first `length` states of the game."""
    stride = game.strides[arm]
    count = game.shape[arm]
    means = np.array([as_floats(own) for own in game.arms[arm].means])
    rows = []
    for state, law in enumerate(game.arms[arm].rows):
        moves = np.array([(target - state) * stride for target, _ in law])
        weights = np.array([float(game.discount * chance) for _, chance in law])
        rows.append(_Row(moves, weights, means[:, [state] * LANES]))
    known = {(state,) * LANES: state for state in range(count)}
    places = []
    for corner in range(0, length, LANES):
        states = tuple((np.arange(corner, corner + LANES) // stride % count).tolist())
        if states not in known:
            known[states] = len(rows)
            rows.append(_mixed([rows[state] for state in states], means[:, states]))
        places.append(known[states])
    return rows, places


def _mixed(rows: list[_Row], means: Floats) -> _Row:
    """One row that has each of these in a lane."""
    moves, terms = np.unique(np.concatenate([row.moves for row in rows]), return_inverse=True)
    lanes = np.repeat(np.arange(LANES), [len(row.moves) for row in rows])
    weights = np.zeros((len(moves), LANES))
    weights[terms, lanes] = np.concatenate([row.weights for row in rows])
    return _Row(moves, weights, means)


@partial(kernel, forceinline=True, _nrt=False)
def _weight(pulls: _Pulls, row: int, term: int) -> Any:
    """The weight in each lane of a row's term, counted from its first."""
    place = np.uint64(pulls.places[row])
    if pulls.mixed[row]:
        return load(pulls.weights, place + term * np.uint64(LANES), LANES)
    return filled(pulls.weights[place + term])


@kernel
def _stage(pulls: _Pulls, mover: int, policy: NDArray[np.uint8], ahead: Floats, now: Floats, margin: int) -> float:
    """One stage back: the mover takes its best arm, and the other player the policy's. Gives the mover's regret.

    A vector that runs past its block writes nonsense there, which the next block replaces.
    """
    block = pulls.block
    counts = pulls.counts
    first_rows = pulls.first_rows
    means = pulls.means[mover]
    own = ahead[mover]
    other = ahead[1 - mover]
    own_now = now[mover]
    other_now = now[1 - mover]
    states = np.zeros(len(counts), np.int64)
    numbers = np.arange(float(LANES))
    zero = filled(0.0)
    regret = zero
    for start in range(0, len(policy), block):
        for corner in range(0, block, LANES):
            at = margin + start + corner
            arms = load(policy, start + corner, min(LANES, len(policy) - start - corner))
            best = followed = filled(_NEVER)
            left = zero
            for arm in range(len(first_rows)):
                row = first_rows[arm] + (states[arm] if arm < len(counts) else pulls.rows[corner // LANES, arm])
                chosen = equals(arms, arm)
                earned = load(means, row * LANES, LANES)
                first = np.uint64(pulls.starts[row])
                terms = np.uint64(pulls.starts[row + 1]) - first
                if any_above(chosen, zero):
                    leaves = zero
                    for term in range(terms):
                        weight = _weight(pulls, row, term)
                        later = at + pulls.moves[first + term]
                        earned = add_product(earned, weight, load(own, later, LANES))
                        leaves = add_product(leaves, weight, load(other, later, LANES))
                    followed = if_above(chosen, zero, earned, followed)
                    left = if_above(chosen, zero, leaves, left)
                else:
                    for term in range(terms):
                        later = at + pulls.moves[first + term]
                        earned = add_product(earned, _weight(pulls, row, term), load(own, later, LANES))
                best = if_above(earned, best, earned, best)
            store(own_now, at, LANES, best)
            store(other_now, at, LANES, left)
            short = if_above(filled(block - corner), load(numbers, 0, LANES), add_product(best, -1.0, followed), zero)
            regret = if_above(short, regret, short, regret)
        for arm in range(len(counts) - 1, -1, -1):
            states[arm] += 1
            if states[arm] < counts[arm]:
                break
            states[arm] = 0
    store(numbers, 0, LANES, regret)
    return float(numbers.max())
