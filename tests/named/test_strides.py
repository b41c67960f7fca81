"""Strides and passages, against laws that are worked out exactly."""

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
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import STRATEGIES

HORIZON = 2000


def sample(family, strategy, opponent, runs, seed=1):
    environment = Environment(solve_family(family), "t0")
    engine = Leaping(environment, STRATEGIES[strategy], fmpq(3, 2), read_opponent(opponent, environment))
    return Runner(HORIZON, runs, seed, jobs=1).sample(environment, engine)


def two_column_variances(gaps, share):
    """By the stages played and by how many were in the first column: the variance of the log-ratio, and the chance."""
    played = np.arange(1, HORIZON)[:, None]
    firsts = np.minimum(np.arange(HORIZON), played)
    variances = firsts * gaps[0] ** 2 + (played - firsts) * gaps[1] ** 2
    return variances, stats.binom.pmf(np.arange(HORIZON), played, share)


def all_of_one_sign(chances):
    """The chance that a walk's first n sums all have a sign, from the chance of each (Sparre Andersen)."""
    stays = [1.0]
    for n in range(1, len(chances) + 1):
        stays.append(chances[:n] @ stays[::-1] / n)
    return np.array(stays)


@pytest.mark.parametrize(("gaps", "share"), [((0.02, 0.02), 1), ((0.01, 0.04), 0.5), ((0.2, 0.005), 0.02)])
def test_the_wrong_stages_of_the_mle_have_the_law_of_sparre_andersen(gaps, share):
    # Each parameter prefers its own row, and both rows tell as much, so the log-ratio is a random walk.
    rows = [list(gaps), [0, 0]]
    drawn = sample(certeq.Family.gaussian([rows, rows[::-1]]), "mle", f"mix:{share},{1 - share}", runs=40_000)
    variances, chances = two_column_variances(gaps, share)
    wrong = (chances * stats.norm.cdf(-np.sqrt(variances) / 2)).sum(axis=1)
    law = all_of_one_sign(wrong) * all_of_one_sign(1 - wrong)[::-1]
    gap = share * gaps[0] + (1 - share) * gaps[1]
    counts = np.rint((drawn.losses[-1] - HORIZON * (min(gaps) - gap)) / gap).astype(int)
    seen = np.bincount(counts, minlength=HORIZON)
    assert np.abs(seen.cumsum() / len(counts) - law.cumsum()).max() < 1.95 / np.sqrt(len(counts))
    # A change of the estimate that is passed over would show most in the runs that have none.
    assert stats.binomtest(seen[0], len(counts), law[0]).pvalue > 1e-3


@pytest.mark.parametrize("strategy", ESTIMATORS)
@pytest.mark.parametrize("other", [("gaussian", 5, 1), ("bernoulli", 1)], ids=["named", "finite"])
def test_rivals_on_both_sides_are_used_as_the_normal_law_says(strategy, other):
    # The second column is quiet, so the estimate depends on the count and the sum in the first.
    means = np.array([0, 0.03, -0.08, 0.25])
    family = family_of([[[("gaussian", mean, 1), other]] for mean in means.tolist()])
    used = [sample(family, strategy, "mix:3/4,1/4", 1000, seed).usage for seed in range(20)]
    rng = np.random.default_rng(1)
    exact = np.zeros((HORIZON, len(means)))
    for played in range(HORIZON):
        counts = rng.binomial(played, 3 / 4, (2000, 1))
        sums = rng.normal(size=counts.shape) * np.sqrt(counts)
        totals = sums * means - counts * means**2 / 2
        estimates = named_play.estimates(strategy, totals, played + 1, means.argsort().argsort())
        exact[played] = np.bincount(estimates, minlength=len(means)) / len(counts)
    errors = np.hypot(stats.sem(used) / 1000, np.sqrt((exact * (1 - exact)).sum(axis=0) / 2000))
    assert np.all(np.abs(np.mean(used, axis=0) / 1000 - exact.sum(axis=0)) <= 4.5 * errors + 0.01)


def test_a_stride_stops_at_the_exact_ties_of_counts():
    # The log-ratio is a multiple of log(3/2) less one of 1/2, and the rival, which is listed first, wins at 0.
    family = certeq.Family.poisson([[[1, 1.5]], [[1.5, 1]]])
    environment = Environment(solve_family(family), "t1")
    opponent = read_opponent("uniform", environment)
    engines = (Leaping(environment, STRATEGIES["mle"], fmpq(3, 2), opponent, leaps) for leaps in (True, False))
    leapt, stepped = (Runner(60, 100_000, seed).sample(environment, engine) for seed, engine in enumerate(engines))
    assert stats.ks_2samp(leapt.last_wrong, stepped.last_wrong).pvalue > 1e-3
