"""The probing strategy beside the value-biased one, IMED and Thompson sampling.

A loss is the largest mean over the true parameters and over the opponents best-reply, hide, stall, saddle and each
column. The peers of statisticalRL-learners play only under the first parameter, which can only favour them.
"""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from flint import fmpq

import certeq
from benchmarks.inputs import family
from benchmarks.measuring import header, row, seconds
from certeq.checks.conditions.solved import solve_family
from certeq.sim.engine.batch import new_batch
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.strategies import engine_for
from certeq.symbolic.strategies import PROBING, STRATEGIES, VALUE_BIASED

CASES = Path(__file__).parents[1] / "tests" / "cases"
BOTH = (PROBING, VALUE_BIASED)


def cases(name):
    listed = json.loads((CASES / name).read_text())
    return {key: certeq.load(case["game"]) for key, case in listed.items() if key != "about"}


def worst(game, strategies, stages, runs, seed, truths=None):
    """By strategy and stage."""
    solved = solve_family(game)
    width = game.shape[2]
    names = ["best-reply", "hide", "stall", "saddle", *(f"column:{j}" for j in range(width))]
    losses = []
    for true in truths or game.names:
        environment = Environment(solved, true)
        for name in names if width > 1 else names[:1]:
            opponent = read_opponent(name, environment)
            losses.append([_mean(environment, strategy, opponent, stages, runs, seed) for strategy in strategies])
    return np.max(losses, axis=0)


def _mean(environment, strategy, opponent, stages, runs, seed):
    batch = new_batch(seed, np.array(stages), len(environment.family.names), range(runs))
    engine_for(environment, strategy, opponent, fmpq(3, 2), stages[-1]).play(batch)
    return batch.losses.mean(axis=1)


def small_family(rng):
    """Each game redraws about 40% of the cells of one matrix."""
    shape = rng.integers(2, 6), rng.integers(2, 5), rng.integers(1, 4)
    games = np.where(rng.random(shape) < 0.4, rng.integers(1, 10, shape), rng.integers(1, 10, shape[1:]))
    return certeq.load(family("bernoulli", np.unique(games, axis=0) / 10))


def small_grid(rng):
    """Two or three unknowns of three levels each, in random cells."""
    matrix = (rng.integers(1, 10, (rng.integers(2, 4), rng.integers(2, 4))) / 10).astype(object)
    names = "abc"[: rng.integers(2, 4)]
    matrix.flat[rng.choice(matrix.size, len(names), replace=False)] = list(names)
    unknowns = {name: (np.sort(rng.choice(9, 3, replace=False) + 1) / 10).tolist() for name in names}
    return certeq.load({"unknowns": unknowns, "parameters": [{"bernoulli": matrix.tolist()}]})


def with_cheap_source(rng, count):
    """Each poor arm may be the best. The last arm is nearly as good as the first, and is poor if any of those is."""
    arms = np.array([0.6, *(rng.integers(10, 40, count) / 100), 0.58])
    games = [arms.copy() for _ in range(count + 1)]
    for arm in range(1, count + 1):
        games[arm][arm] = rng.integers(65, 80) / 100
        games[arm][-1] = rng.integers(5, 20) / 100
    return certeq.load(family("bernoulli", np.array(games)[..., None]))


def nine_arms():
    """Arms from 0.1 to 0.9, and for each poorer one a game in which it is 0.91."""
    games = np.tile(np.arange(1, 10) / 10, (9, 1))
    games[np.arange(1, 9), np.arange(8)] = 0.91
    return certeq.load(family("bernoulli", games[..., None]))


def peer_loss(name, game, horizon, runs, seed):
    from statisticalrl_learners.MABs import IMED, TS, utils

    means = np.array([float(game.mean(0, arm, 0)) for arm in range(game.shape[1])])
    rng = np.random.default_rng(seed)
    np.random.seed(seed)  # The peers draw from NumPy's global state.
    learner = IMED.IMED(len(means), utils.klBern) if name == "IMED" else TS.TS(len(means))
    loss = 0.0
    for _ in range(runs):
        learner.reset()
        for draw in rng.random(horizon).tolist():
            arm = learner.play()
            learner.update(0, arm, int(draw < means[arm]), 0)
            loss += means.max() - means[arm]
    return loss / runs


def where_it_pays(seed):
    header("Game, at 10⁶ stages", "Probing", "Value-biased", "Share", "Coefficient ÷ floor, at 21/20 and 1/20")
    for name, game in cases("probing.json").items():
        ours, theirs = worst(game, BOTH, [10**6], 2000, seed)[:, 0]
        claims = certeq.check(game, exponent="21/20", slack="1/20").parameters[0]
        floor = claims.any_learner.log_coefficient
        row(
            name,
            ours,
            theirs,
            ours / theirs,
            f"{float(claims.probing.log_coefficient / floor):.3f}" if floor else "both 0",
        )


def elsewhere(seed):
    rng = np.random.default_rng(seed)
    header("Families", "Within 1.2·value-biased + 1 at 10⁴", "At 10⁹", "Median ratio at 10⁹", "Coefficient within 11%")
    for label, make, count in (("small", small_family, 100), ("grids", small_grid, 20)):
        games = [make(rng) for _ in range(count)]
        ours, theirs = np.array([worst(game, BOTH, [10**4, 10**9], 60, seed) for game in games]).transpose(1, 0, 2)
        within = (ours <= 1.2 * theirs + 1).sum(axis=0)
        losing = theirs[:, 1] > 1
        near = sum(map(_is_near_the_floor, games))
        row(f"{count} {label}", *within.tolist(), float(np.median(ours[losing, 1] / theirs[losing, 1])), near)


def _is_near_the_floor(game):
    parameters = certeq.check(game, exponent="21/20", slack="1/20").parameters
    floors = {}
    for claims in parameters:
        floors[claims.value] = max(floors.get(claims.value, 0), claims.any_learner.log_coefficient)
    coefficients = [(claims.probing.log_coefficient, floors[claims.value]) for claims in parameters]
    return all(coefficient is not None and coefficient <= 1.11 * floor for coefficient, floor in coefficients)


def large_grids(seed):
    header("Grid, under 8 true parameters", "Probing at 10⁴", "Value-biased", "Probing at 10⁹", "Value-biased")
    for name, game in cases("grids.json").items():
        truths = np.random.default_rng(seed).choice(game.names, 8, replace=False).tolist()
        row(name, *worst(game, BOTH, [10**4, 10**9], 20, seed, truths).T.ravel().tolist())


def one_column(seed):
    rng = np.random.default_rng(seed)
    games = {"cheap-probe": cases("probing.json")["cheap-probe"]}
    games |= {f"{count + 2} arms, one a cheap source": with_cheap_source(rng, count) for count in (2, 5)}
    games["9 unstructured arms"] = nine_arms()
    header("At 10⁴ stages", "Probing", "Value-biased", "IMED", "Thompson, the peer's", "Thompson, certeq's")
    for name, game in games.items():
        ours = worst(game, BOTH, [10**4], 1000, seed)[:, 0].tolist()
        peers = [
            peer_loss(peer, game, 10**4, 12, seed) if find_spec("statisticalrl_learners") else "not installed"
            for peer in ("IMED", "TS")
        ]
        row(name, *ours, *peers, worst(game, [STRATEGIES["thompson"]], [10**4], 30, seed).item())


def speed(seed):
    rng = np.random.default_rng(seed)
    games = cases("probing.json") | {"jammer": certeq.load("jammer"), "9 unstructured arms": nine_arms()}
    games |= {"four-arms": cases("grids.json")["four-arms"], "10 small families": None}
    header("A run of 10¹² stages against stall, in µs", "Probing", "Value-biased", "Ratio")
    for name, game in games.items():
        listed = [game] if game else [small_family(rng) for _ in range(10)]
        ours, theirs = np.mean([_microseconds(one, seed) for one in listed], axis=0)
        row(name, ours, theirs, ours / theirs)


def _microseconds(game, seed):
    """Under a parameter of the lowest value, which has the most rivals."""
    solved = solve_family(game)
    environment = Environment(solved, game.names[solved.ranks.argmin()])
    opponent = read_opponent("stall", environment)
    return [seconds(_mean, environment, strategy, opponent, [10**12], 500, seed) * 2000 for strategy in BOTH]


def main(seed):
    for part in (where_it_pays, speed, one_column, elsewhere, large_grids):
        part(seed)
