import math

import numpy as np
import pytest
from flint import fmpq_mat
from numba import njit
from scipy import stats

from certeq.sim.engine.batch import new_batch
from certeq.sim.engine.draws import binomial, heads, start_run, streams_of
from certeq.sim.engine.maximin import maximin
from certeq.symbolic.games import solve_game


def generator():
    return np.random.default_rng(0)


@njit
def binomials(rng, trials, chance, count):
    return np.array([binomial(rng, trials, chance) for _ in range(count)])


@pytest.mark.parametrize(
    ("trials", "chance"),
    [(1, 0.3), (25, 0.39), (21, 0.5), (60, 0.8), (5000, 0.003), (10**12, 3e-12), (10**12, 0.3), (10**15, 0.999)],
)
def test_binomial_draws_have_the_binomial_law(trials, chance):
    law = stats.binom(trials, chance)
    draws = binomials(generator(), trials, chance, 60_000)
    edges = np.unique(np.floor(law.mean() + law.std() * np.linspace(-3, 3.4, 33)).clip(0, trials - 1))
    expected = np.diff([0, *law.cdf(edges), 1]) * len(draws)
    assert stats.chisquare(np.bincount(np.searchsorted(edges, draws), minlength=len(expected)), expected).pvalue > 1e-4


@njit
def tosses(rng, count, draws):
    return np.array([heads(rng, count) for _ in range(draws)])


@pytest.mark.parametrize("count", [0, 1, 5, 53, 54, 106, 1000])
def test_heads_have_the_binomial_law(count):
    seen = np.bincount(tosses(generator(), count, 40_000), minlength=count + 1).cumsum() / 40_000
    assert np.abs(seen - stats.binom.cdf(np.arange(count + 1), count, 0.5)).max() < 0.01


def test_certain_trials_need_no_luck():
    assert [binomials(generator(), *given, 1)[0] for given in ((7, 0.0), (7, 1.0), (0, 0.4))] == [0, 7, 0]


def test_a_chance_too_small_to_take_from_1_still_succeeds():
    assert binomials(generator(), 10**15, 5e-17, 40_000).mean() == pytest.approx(0.05, abs=0.005)


def first_draws(runs, seed=1):
    streams = streams_of(new_batch(seed, np.array([1]), 1, runs))
    draws = []
    for run in range(len(runs)):
        start_run.py_func(streams, run)
        draws.append(streams.rng.random())
    return draws


def test_a_run_has_the_same_stream_in_any_batch():
    assert first_draws(range(9)) == first_draws(range(4)) + first_draws(range(4, 9))
    assert len({*first_draws(range(9)), *first_draws(range(9), seed=2)}) == 18


def test_neighbouring_runs_are_uncorrelated():
    firsts = np.array(first_draws(range(10_000)))
    assert abs(np.corrcoef(firsts[1:], firsts[:-1])[0, 1]) < 4 / math.sqrt(len(firsts))


def test_the_float_simplex_of_ucb_finds_an_optimal_mix():
    rng = np.random.default_rng(0)
    for _ in range(200):
        height, width = rng.integers(1, 6, 2)
        payoffs, mix = rng.integers(0, 4, (height, width)), np.zeros(height)
        maximin(payoffs.astype(float), np.zeros((height + 1, width + 1)), np.zeros(height + width, np.int64), mix)
        assert mix.min() >= 0
        assert mix.sum() == pytest.approx(1)
        assert (mix @ payoffs).min() == pytest.approx(float(solve_game(fmpq_mat(payoffs.tolist())).value), abs=1e-9)
