"""How often the MLE's growth stays open when C1 fails, and what the searches cost on large families."""

from collections import Counter
from itertools import product

import numpy as np
from flint import fmpq

from benchmarks.measuring import header, row, timed
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import find_reach, find_trap
from certeq.model.family import Family, Outcome


def weighted(weights):
    """The family whose laws are proportional to these integers, of shape (parameters, rows, columns, outcomes)."""
    laws, ids = np.unique(weights.reshape(-1, weights.shape[-1]), axis=0, return_inverse=True)
    exact = [[(Outcome(fmpq(k)), fmpq(w, sum(law))) for k, w in enumerate(law)] for law in laws.tolist()]
    return Family.from_laws(exact, ids.reshape(weights.shape[:-1]))


def coins(denominator, least):
    def draw(rng, shape):
        successes = rng.integers(least, denominator + 1 - least, shape)
        return np.stack([denominator - successes, successes], axis=-1)

    return draw


def dice(rng, shape):
    weights = rng.integers(0, 3, (*shape, 3))
    return weights + (weights.sum(axis=-1, keepdims=True) == 0)


def certain(rng, shape):
    return np.eye(4, dtype=int)[rng.integers(0, 4, shape)]


def shared_cells(rng, draw, shape):
    """Each parameter keeps about half the cells of one game."""
    return np.where(rng.random((*shape, 1)) < 0.5, draw(rng, (1, *shape[1:])), draw(rng, shape))


def unknown_cells(rng, draw, shape):
    """Half the cells are the same for all parameters."""
    return np.where(rng.random((1, *shape[1:], 1)) < 0.5, draw(rng, (1, *shape[1:])), draw(rng, shape))


def near_copies(rng, draw, shape):
    """Each parameter copies an earlier one, and redraws a few cells or none."""
    games = draw(rng, shape)
    for k in range(1, len(games)):
        games[k] = np.where(rng.random((*shape[1:], 1)) < 0.75, games[rng.integers(k)], games[k])
    return games


LAWS = {"quarters, 0 to 1": coins(4, 0), "tenths": coins(10, 1), "hundredths": coins(100, 1), "three outcomes": dice}
LAWS["certain"] = certain
SHARING = {"shared cells": shared_cells, "unknown cells": unknown_cells, "near copies": near_copies}


def small_families(sharing, draw, seed):
    rng = np.random.default_rng(seed)
    while True:
        yield weighted(sharing(rng, draw, (rng.integers(2, 7), rng.integers(2, 5), rng.integers(1, 4))))


def verdicts(solved):
    """The MLE's growth under each parameter for which C1 fails."""
    return Counter(
        "linear" if find_trap(solved, true) else "bounded" if find_reach(solved, true) else "open"
        for true in range(len(solved.values))
        if solved.violations(true)
    )


def open_shares(seed, failures=500):
    header("Sharing", "Laws", "C1 failures", "Linear", "Bounded", "Open")
    for how, kind in product(SHARING, LAWS):
        found, families = Counter(), small_families(SHARING[how], LAWS[kind], seed)
        while found.total() < failures:
            found += verdicts(solve_family(next(families)))
        row(how, kind, found.total(), found["linear"], found["bounded"], found["open"])


def large_families(seed, count):
    rng, shape = np.random.default_rng(seed), (count, 10, 10)
    games = coins(1000, 1)(rng, shape)
    games[:, 0] = 500
    yield "a safe row", weighted(games)
    games = coins(100, 1)(rng, shape)
    games[:, :, 0] = coins(100, 1)(rng, (10,))
    yield "a blind column", weighted(games)
    games = np.repeat(coins(20, 1)(rng, (1, 10, 10)), count, axis=0)
    games[:, :4, :4] = coins(20, 1)(rng, (count, 4, 4))
    yield "an unknown block", weighted(games)
    yield "near copies", weighted(near_copies(rng, coins(10, 0), shape))


def costs(seed, count):
    header(f"{count:,} parameters of 10×10", "C1 failures", "Open", "Seconds")
    for name, family in large_families(seed, count):
        solved = solve_family(family)
        trapping, found = timed(verdicts, solved, repeats=1)
        row(name, found.total(), found["open"], trapping)


def main(seed):
    open_shares(seed)
    for count in (100, 1000):
        costs(seed, count)
