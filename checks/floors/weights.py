"""The weights u of a strategy's floor: at each estimate, some column must have d ≥ Σ u_θ·Î_θ.

That is a mixed-integer program. A greedy pass gives the first weights, and branching on the columns improves them.
"""

from heapq import heappop, heappush
from itertools import count

import numpy as np

from certeq.checks.floors.programs import pack
from certeq.model.numeric import ULP, Floats, Indices

_CLOSE = 1e-7
"""Weights that are this close to a bound, relatively, have met it."""


def lengths(allowances: Floats, spent: Floats) -> Floats:
    """By stage, the largest multiple of `spent` within the allowance; or −1 if the stage is barred.

    An allowance is the stage's loss; or ∞, where any finite information will do; or negative, for a barred column.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        quotients = np.where(spent > 0, allowances / spent, np.inf)
    return np.where((allowances < 0) | np.isinf(spent), -1, quotients)


def spending(learnt: Floats, weights: Floats) -> Floats:
    """An upper bound on Σ u_θ·Î_θ for each stage, from the information by estimate, column and rival."""
    used = np.flatnonzero(weights)
    spent: Floats = (learnt[:, :, used] * weights[used]).sum(axis=2) * (1 + (len(used) + 4) * ULP)
    return spent


def stretched(allowances: Floats, learnt: Floats, weights: Floats) -> Floats:
    """The largest multiple of the weights that every estimate has a column for."""
    if not weights.any():
        return weights
    direction = weights / weights.max()
    direction[direction < 1e-12] = 0
    length = lengths(allowances, spending(learnt, direction)).max(axis=1).min()
    longest: Floats = direction * (length * (1 - 4 * ULP) if 0 < length < np.inf else 0)
    return longest


def improved(allowances: Floats, learnt: Floats, profits: Floats, weights: Floats, programs: int) -> Floats:
    """Weights of at least this profit: the best of all, if so many linear programs suffice."""
    alone = lengths(allowances[..., None], learnt).max(axis=1).min(axis=0)
    useful = np.flatnonzero((alone > 0) & (alone < np.inf) & (alone * profits > _CLOSE * (weights @ profits)))
    if len(useful) < 2:
        return weights
    # Each weight is measured as a share of the most that it could be alone.
    shares = learnt[:, :, useful] * alone[useful]
    worths = profits[useful] * alone[useful]
    order = count()
    queue: list[tuple[float, int, list[tuple[int, int]]]] = [(-np.inf, next(order), [])]
    for _ in range(programs):
        if not queue or -queue[0][0] <= (weights @ profits) * (1 + _CLOSE):
            break
        chosen = heappop(queue)[2]
        relaxed = _relaxed(allowances, shares, worths, chosen)
        trial = np.zeros(len(profits))
        trial[useful] = relaxed * alone[useful]
        weights = max(weights, stretched(allowances, learnt, trial), key=lambda found: found @ profits)
        room = lengths(allowances, spending(shares, relaxed)).max(axis=1)
        room[[estimate for estimate, _ in chosen]] = np.inf
        short = np.flatnonzero(room < 1 - _CLOSE)
        if not short.size:
            continue
        # Estimates with one open column need no branching, and all of them join at once.
        options = allowances >= 0
        forced = short[options[short].sum(axis=1) == 1]
        if forced.size:
            children = [[(estimate, int(options[estimate].argmax())) for estimate in forced.tolist()]]
        else:
            worst = int(room.argmin())
            children = [[(worst, column)] for column in np.flatnonzero(options[worst]).tolist()]
        for child in children:
            heappush(queue, (-float(relaxed @ worths), -next(order), chosen + child))
    return weights


def _relaxed(allowances: Floats, shares: Floats, worths: Floats, chosen: list[tuple[int, int]]) -> Floats:
    """The best shares if only the chosen stages are held to their allowances."""
    stages: Indices = np.array(chosen, dtype=np.intp).reshape(-1, 2)
    limits = allowances[stages[:, 0], stages[:, 1]]
    amounts = shares[stages[:, 0], stages[:, 1]]
    open_ = ~(np.isinf(amounts) | (amounts * _CLOSE > limits[:, None])).any(axis=0)
    binding = (limits > 0) & (limits < np.inf)
    relaxed = open_.astype(float)
    if binding.any() and open_.any():
        matrix = np.vstack([amounts[binding][:, open_] / limits[binding, None], np.eye(open_.sum())])
        relaxed[open_] = pack(matrix, np.ones(len(matrix)), worths[open_] / worths.max())[0]
    return relaxed
