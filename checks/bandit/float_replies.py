"""Both players' best replies in floats, compiled. Of the solver it uses only the operations on vectors.

With NumPy's matrix products in its place, solving and checking a game of 10⁶ states takes 1.3 times as long.
"""

from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.bandit import BanditGame, as_floats
from certeq.model.numeric import Floats, Integers
from certeq.model.progress import Progress
from certeq.symbolic.bandit.lanes import LANES, add_product, any_above, filled, if_above, load, store
from certeq.symbolic.bandit.rounding import float_terminals
from certeq.symbolic.compiled import kernel

_SHORTEST_BLOCK = 2 * LANES
_MOST_WEIGHTS = 4_000_000
_NEVER = -1e300
"""The worth of a policy's entry that is no arm."""


class _Pulls(NamedTuple):
    """What a pull of each arm does to a vector of consecutive states, as sums of weight·values[state + move].

    The table of values is cut into *blocks*, within which only the last, *inner* arms change their states.
    An outer arm has a *row* for each of its states, with one weight to a term. An inner arm has a row for each
    vector of a block, with `LANES` weights to a term: 0 for a state that has no such move.

    counts: each outer arm's number of states. first_rows: by arm. starts: each row's first term, and then the end.
    places: each row's first weight. means: by player, `LANES` mean rewards for each row.
    """

    block: int
    counts: Integers
    first_rows: Integers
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
    margin = pulls.block + LANES
    inside = slice(margin, margin + game.size)
    ahead = np.zeros((2, game.size + 2 * margin))
    now = np.zeros(ahead.shape)
    ahead[:, inside] = float_terminals(game)
    regrets = [0.0, 0.0]
    for left in range(1, game.horizon + 1):
        mover = game.mover(first, left)
        regrets[mover] = max(regrets[mover], _stage(pulls, mover, policies[-left], ahead, now))
        ahead, now = now, ahead
        progress(left, game.horizon)
    return ahead[:, inside], regrets


def _pulls_of(game: BanditGame) -> _Pulls:
    outer = len(game.arms) - 1
    block = game.shape[outer]
    while outer and block < _SHORTEST_BLOCK and block * game.shape[outer - 1] ** 2 <= _MOST_WEIGHTS:
        outer -= 1
        block *= game.shape[outer]
    by_arm = [_rows(game, arm, block, arm < outer) for arm in range(len(game.arms))]
    rows = [row for own in by_arm for row in own]
    return _Pulls(
        block,
        np.array(game.shape[:outer], np.int64),
        np.array([0, *accumulate(map(len, by_arm))][:-1]),
        np.array([0, *accumulate(len(row.moves) for row in rows)]),
        np.array([0, *accumulate(row.weights.size for row in rows)]),
        np.concatenate([row.moves for row in rows]),
        np.concatenate([row.weights.ravel() for row in rows]),
        np.ascontiguousarray(np.concatenate([row.means for row in rows], axis=1)),
    )


def _rows(game: BanditGame, arm: int, block: int, is_outer: bool) -> list[_Row]:
    stride = game.strides[arm]
    means = np.array([as_floats(own) for own in game.arms[arm].means])
    moves = []
    weights = []
    for state, law in enumerate(game.arms[arm].rows):
        moves.append(np.array([(target - state) * stride for target, _ in law]))
        weights.append(np.array([float(game.discount * chance) for _, chance in law]))
    if is_outer:
        return [_Row(moves[k], weights[k], means[:, [k] * LANES]) for k in range(len(moves))]
    rows = []
    for corner in range(0, block, LANES):
        states = (np.arange(corner, corner + LANES) // stride % len(moves)).tolist()
        distinct, terms = np.unique(np.concatenate([moves[state] for state in states]), return_inverse=True)
        lanes = np.repeat(np.arange(LANES), [len(moves[state]) for state in states])
        table = np.zeros((len(distinct), LANES))
        table[terms, lanes] = np.concatenate([weights[state] for state in states])
        rows.append(_Row(distinct, table, means[:, states]))
    return rows


@partial(kernel, forceinline=True, _nrt=False)
def _add_terms(total: Any, pulls: _Pulls, row: int, is_outer: bool, values: Floats, at: int) -> Any:
    """The vector `total`, plus β·E[values] after the row's pull from the states that start at this position."""
    first = np.uint64(pulls.starts[row])
    place = np.uint64(pulls.places[row])
    for k in range(np.uint64(pulls.starts[row + 1]) - first):
        later = load(values, at + pulls.moves[first + k], LANES)
        if is_outer:
            total = add_product(total, pulls.weights[place + k], later)
        else:
            total = add_product(total, load(pulls.weights, place + k * np.uint64(LANES), LANES), later)
    return total


@kernel
def _stage(pulls: _Pulls, mover: int, policy: NDArray[np.uint8], ahead: Floats, now: Floats) -> float:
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
    margin = (len(own) - len(policy)) // 2
    for start in range(0, len(policy), block):
        for corner in range(0, block, LANES):
            at = margin + start + corner
            arms = load(policy, start + corner, min(LANES, len(policy) - start - corner))
            best = followed = filled(_NEVER)
            left = zero
            for arm in range(len(first_rows)):
                is_outer = arm < len(counts)
                row = first_rows[arm] + (states[arm] if is_outer else corner // LANES)
                chosen = if_above(arms, filled(arm), zero, if_above(filled(arm), arms, zero, filled(1.0)))
                earned = _add_terms(load(means, row * LANES, LANES), pulls, row, is_outer, own, at)
                best = if_above(earned, best, earned, best)
                if any_above(chosen, zero):
                    followed = if_above(chosen, zero, earned, followed)
                    left = if_above(chosen, zero, _add_terms(zero, pulls, row, is_outer, other, at), left)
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
