"""The engines on Gaussian and Poisson laws, against a plain loop over the stages."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from known import ESTIMATORS
from named_games import family_of
from oracles import named_play
from scipy import stats

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.sim.engine.leaping import Leaping
from certeq.sim.engine.tables import floats
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import STRATEGIES


def column(kind, *games):
    return [[[(kind, *np.atleast_1d(numbers).tolist())] for numbers in game] for game in games]


SAFE_ROW = column("gaussian", [(0, 1), (-0.5, 1)], [(0, 1), (0.5, 1)])
CASES = {
    "close means": (column("gaussian", *([(a, 1), (b, 1)] for a, b in [(0, -0.1), (0.15, 0.3), (-0.2, -0.15)])), None),
    "other spreads": (column("gaussian", [(5, 2), (4, 1)], [(5, 2.2), (5.1, 1.3)], [(4.9, 1.7), (4, 1)]), None),
    "counts, with exact ties and a mean of 0": (column("poisson", [2, 1], [1, 2], [2, 2.25], [0, 3], [2.2, 1]), None),
    "mixed kinds": (
        [
            [[("gaussian", 0.5, 1), ("bernoulli", p)], [("poisson", 0.5), ("gaussian", mean, 0.5)]]
            for p, mean in [(0.02, 0.4), (0, 0.45), (0.04, 0.55), (0.9, 0.4)]
        ],
        "mix:0.7,0.3",
    ),
}


def leaping(environment, strategy, opponent="best-reply"):
    return Leaping(environment, STRATEGIES[strategy], fmpq(3, 2), read_opponent(opponent, environment))


def assert_plays_as_the_plain_loop(laws, strategy, opponent, truth=None, horizon=1500):
    solved = solve_family(family_of(laws))
    environment = Environment(solved, "t0", truth and family_of([truth]))
    leapt = Runner(horizon, 6000, 1).sample(environment, leaping(environment, strategy, opponent))
    replies = floats(read_opponent(opponent, environment).replies)
    game = laws, floats(solved.x_star), solved.ranks, truth or laws[0], float(environment.value)
    plain = named_play.stage_by_stage(*game, strategy, replies, horizon, runs=600, seed=2)
    assert leapt.last_wrong.max() > 50
    for ours, theirs in zip((leapt.losses[-1], leapt.last_wrong), plain, strict=True):
        assert stats.ks_2samp(ours.round(6), theirs.round(6), method="asymp").pvalue > 1e-3


@pytest.mark.parametrize("strategy", ESTIMATORS)
@pytest.mark.parametrize("case", CASES)
def test_leaping_agrees_in_distribution_with_a_plain_loop(case, strategy):
    laws, opponent = CASES[case]
    assert_plays_as_the_plain_loop(laws, strategy, opponent or "best-reply")


def test_a_world_with_another_mean_and_spread_agrees_with_a_plain_loop():
    truth = [[("gaussian", 0.05, 1.5)], [("gaussian", 0.05, 0.5)]]
    assert_plays_as_the_plain_loop(CASES["close means"][0], "mle", "best-reply", truth)


def test_many_kinds_in_one_group_agree_with_a_plain_loop():
    rng = random.Random(1)
    laws = [[[("gaussian", rng.randrange(20) / 100, 1) for _ in range(14)] for _ in range(2)] for _ in range(3)]
    assert_plays_as_the_plain_loop(laws, "mle", "uniform")


@pytest.mark.parametrize(
    ("family", "information"),
    [
        (certeq.Family.gaussian([[[0]], [[1e-3]]]), 1e-6 / 2),
        (certeq.Family.gaussian([[[10**25]], [[10**25 + Fraction(1, 1000)]]]), 1e-6 / 2),
        (certeq.Family.gaussian([[[0]], [[0]]], sd=[[[1]], [["1.001"]]]), 1e-6),
        (certeq.Family.poisson([[[4]], [["4.002"]]]), 1e-6 / 2),
        (certeq.Family.poisson([[[10**8]], [[10**8 + 10]]]), 1e-6 / 2),
    ],
)
def test_close_laws_mislead_the_mle_as_they_would_a_brownian_motion(family, information):
    # Its time below 0 has the mean 1/I. No loop over the stages reaches so far.
    result = certeq.simulate(family, true="t0", strategy="mle", horizon=1e12, runs=60, seed=1, bounds=False)
    assert result.estimates["t1"] * 1e12 * information == pytest.approx(1, abs=0.7)
