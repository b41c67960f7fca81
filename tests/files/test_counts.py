from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom, norm

from certeq import InputError, load
from certeq.model.pooling import find_pools
from certeq.model.rates import Rates, critical
from certeq.sim.confirmation.resampling import resampled


def measured(successes, trials=200):
    counts = np.stack(np.broadcast_arrays(successes, trials), axis=-1)
    return {"parameters": [{"counts": matrix} for matrix in counts]}


def one_cell(successes, trials=200, **options):
    return load(measured(np.reshape(successes, (-1, 1, 1)), np.reshape(trials, (-1, 1, 1))), **options)


def chances(family):
    return [str(family.means[law]) for law in family.law_ids.ravel()]


def root_of_g(counts, sizes):
    """The test's statistic for each pair of counts, whose rates must rise."""
    pairs = Rates((counts / sizes).ravel(), np.broadcast_to(sizes, counts.shape).ravel().astype(float))
    return pairs.relative_gaps(0.01)[::2] * critical(0.01)


@pytest.mark.parametrize("first", [*range(1, 31), 200])
def test_the_test_never_parts_what_fishers_exact_test_would_not(first):
    tables = np.array([(a, b, first, size) for size in range(1, 31) for a, b in np.ndindex(first + 1, size + 1)])
    tables = tables[tables[:, 0] * tables[:, 3] < tables[:, 1] * first]
    roots, (a, b, _, second) = root_of_g(tables[:, :2], tables[:, 2:]), tables.T
    assert (hypergeom.cdf(a, first + second, a + b, first) <= norm.sf(roots))[roots > 0].all()


@given(st.integers(2, 3000), st.floats(0.001, 0.999), st.floats(0, 1))
def test_against_a_given_chance_it_never_parts_what_the_binomial_test_would_not(trials, chance, rate):
    count = round(rate * trials)
    rates, sizes = zip(*sorted([(count / trials, trials), (chance, np.inf)]), strict=True)
    root = Rates(np.array(rates), np.array(sizes)).relative_gaps(0.01)[0] * critical(0.01)
    tail = min(binom.cdf(count, trials, chance), binom.sf(count - 1, trials, chance))
    assert root < 1e-3 or tail <= norm.sf(root) + 1e-200


def test_the_statistic_keeps_its_digits_at_the_most_trials():
    counts = np.array([[5 * 10**11, 5 * 10**11 + 2 * 10**6]])
    assert root_of_g(counts, np.array([10**12] * 2)) == pytest.approx(8**0.5, rel=1e-5)


@pytest.mark.parametrize("sizes", [(1, 1000), (3, 3), (10, 10), (10, 200), (50, 50), (200, 200), (30, 1000)])
@pytest.mark.parametrize("level", [0.1, 0.01, 0.0025])
def test_two_equal_cells_are_parted_no_more_often_than_the_level(sizes, level):
    counts = np.stack(np.meshgrid(*(np.arange(size + 1) for size in sizes), indexing="ij"), axis=-1)
    order = np.argsort(counts / sizes, axis=-1)
    pairs = Rates(np.take_along_axis(counts / sizes, order, -1).ravel(), np.array(sizes, float)[order].ravel())
    parted = (pairs.relative_gaps(level)[::2] > 1).reshape(counts.shape[:2])
    for chance in np.linspace(0.005, 0.5, 100):
        first, second = (binom.pmf(np.arange(size + 1), size, chance) for size in sizes)
        assert first @ parted @ second <= level


@pytest.mark.parametrize("trials", [[200] * 5, [1, 10, 50, 200, 1000]])
@pytest.mark.parametrize("chance", [0.02, 0.5])
def test_five_equal_cells_are_split_no_more_often_than_the_level(trials, chance):
    sizes = np.reshape(trials, (-1, 1, 1))
    ids = load(measured(np.random.default_rng(5).binomial(sizes, chance, (5, 1, 1000)), sizes)).law_ids
    assert (ids != ids[0]).any(axis=0).mean() <= 0.01


def test_counts_are_smoothed_and_pooled_by_laplaces_rule():
    family = one_cell([200, 90, 100])
    assert chances(family) == ["201/202", "191/402", "191/402"]
    assert [(pool.parameters, pool.rate) for pool in find_pools(family, family.measurements)] == [
        ((1, 2), Fraction(191, 402))
    ]
    assert chances(load(family, pool=1)) == chances(load(family, pool=0.5)) == ["201/202", "91/202", "1/2"]
    with pytest.raises(InputError, match="pool"):
        load(family, pool=0)


def test_a_poorly_measured_cell_does_not_join_two_that_clearly_differ():
    family = one_cell([40, 2, 160], [200, 5, 200])
    assert [pool.parameters for pool in find_pools(family, family.measurements)] == [(0, 1)]


def test_counts_pool_onto_a_given_chance_but_never_onto_a_certainty():
    given = [{"bernoulli": [[chance, 1]]} for chance in (0.5, 0.51)]
    family = load({"parameters": [*given, {"counts": [[[95, 200], [200, 200]]]}]})
    assert chances(family) == ["1/2", "1", "51/100", "1", "1/2", "201/202"]


@given(st.lists(st.tuples(st.floats(0, 1), st.sampled_from([1, 5, 200, 10**12])), min_size=1, max_size=8))
def test_each_pool_has_the_smoothed_total_of_its_members_and_the_rest_keep_their_own(cells):
    successes, trials = [round(rate * count) for rate, count in cells], [count for _, count in cells]
    family = one_cell(successes, trials)
    pools = {k: pool.parameters for pool in find_pools(family, family.measurements) for k in pool.parameters}
    members = [pools.get(k, [k]) for k in range(len(cells))]
    totals = [fmpq(1 + sum(successes[k] for k in group), 2 + sum(trials[k] for k in group)) for group in members]
    assert chances(family) == list(map(str, totals))


def test_resampled_worlds_follow_the_posterior_and_their_seed():
    family = one_cell([90, 100, 200])
    worlds = [chances(resampled(family, family.measurements, np.random.default_rng(seed))) for seed in (*range(300), 0)]
    draws = np.array([[float(Fraction(chance)) for chance in world] for world in worlds])
    assert worlds[0] == worlds[-1] and draws.max() < 1
    assert draws.mean(axis=0) == pytest.approx([91 / 202, 1 / 2, 201 / 202], abs=0.006)
    assert draws.std(axis=0)[:2] == pytest.approx(0.035, abs=0.005)
