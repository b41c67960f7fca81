"""Walks, halving and dropped rivals, against laws that are worked out exactly."""

import gc
import math
import sys
from collections import Counter
from fractions import Fraction
from itertools import accumulate, product

import numpy as np
import pytest
from flint import fmpq
from known import ESTIMATORS
from oracles import named_play
from scipy import special, stats

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.sim.engine import leaping as engine
from certeq.sim.engine import walks
from certeq.sim.engine.exits import exits_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import Opponent, pure, read_opponent
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import STRATEGIES


@pytest.mark.parametrize(
    ("weights", "longest"), [((1, 1), 11), ((7, 3), 11), ((31, 1), 11), ((5, 4, 2, 1), 6), ((1, 3, 9, 3, 2, 1), 5)]
)
def test_the_ends_of_a_strip_have_the_law_of_all_the_paths(weights, longest):
    steps = [Fraction(weight, sum(weights)) for weight in weights]
    mean = sum(step * chance for step, chance in enumerate(steps))
    variance = sum((step - mean) ** 2 * chance for step, chance in enumerate(steps))
    lengths = 1, 2, 4, longest
    exits = exits_of([(np.array(steps, float), lengths)])
    for length, guides in zip(lengths, exits.guides, strict=True):
        law = Counter()
        for path in product(range(len(steps)), repeat=length):
            counts = enumerate(accumulate(path), 1)
            outside = (end for end in counts if (end[1] - mean * end[0]) ** 2 > length * variance / 2)
            law[next(outside, (length, sum(path)))] += math.prod(steps[step] for step in path)
        cumulative, *columns = exits.ends[guides[0] : guides[0] + len(law)].T
        ends = zip(*columns, strict=True)
        masses = np.diff(cumulative, prepend=0)
        assert dict(zip(ends, masses, strict=True)) == pytest.approx({end: float(mass) for end, mass in law.items()})
        assert cumulative[-1] == 1
        firsts = cumulative.searchsorted(np.arange(len(guides)) / len(guides), side="right")
        assert np.array_equal(guides - guides[0], firsts)


def test_the_ends_of_a_long_strip_keep_the_two_identities_of_wald():
    cumulative, stages, successes = exits_of([(np.array([0.7, 0.3]), [24_576])]).ends.T
    masses = np.diff(cumulative, prepend=0)
    assert masses @ (successes - 0.3 * stages) == pytest.approx(0, abs=1e-9)
    assert masses @ (successes - 0.3 * stages) ** 2 == pytest.approx(0.21 * masses @ stages, rel=1e-10)


def leaping(environment, strategy):
    return engine.Leaping(environment, STRATEGIES[strategy], fmpq(3, 2), read_opponent("best-reply", environment))


HORIZON = 1500


def exact_play(step, totals_of, ranks, strategy):
    """The mean use of each estimate, and the chance that the estimate is the first after each stage, for good.

    step: the law of what a stage adds to a sum. totals_of: the log-likelihoods, from the stages played and the sum.
    """
    mean = HORIZON * step @ np.arange(len(step))
    sums = np.arange(int(mean + 8 * math.sqrt(mean)))[:, None]
    masses = np.eye(1, len(sums))[0]
    usage = np.zeros(len(ranks))
    history = []
    for played in range(HORIZON):
        estimates = named_play.estimates(strategy, totals_of(played, sums), played + 1, ranks)
        usage += np.bincount(estimates, masses, len(ranks))
        history.append((masses, estimates == 0))
        masses = np.convolve(masses, step)[: len(sums)]
    right_after = [1.0]
    stays = np.ones(len(sums))
    for masses, is_right in reversed(history):
        stays = is_right * np.correlate(np.append(stays, np.full(len(step) - 1, stays[-1])), step)
        right_after.append(masses @ stays)
    return usage, np.array(right_after[::-1])


def assert_plays_exactly(environment, played, usage, right_after, runs=10_000):
    samples = [Runner(HORIZON, runs // 20, seed, jobs=1).sample(environment, played) for seed in range(20)]
    used = np.array([sample.usage for sample in samples]) * 20 / runs
    # An estimate that few runs ever reach may be missed by all.
    assert np.all(np.abs(used.mean(axis=0) - usage) <= 5 * stats.sem(used) + 0.05)
    lasts = np.concatenate([sample.last_wrong for sample in samples])
    seen = np.bincount(lasts, minlength=HORIZON + 1).cumsum() / runs
    assert np.abs(seen - right_after).max() < 1.95 / math.sqrt(runs)


ONE_CELL = {
    "rivals on both sides": ("bernoulli", [0.5, 0.44, 0.58, 0.9], None),
    "exact ties, and a shared law": ("bernoulli", [0.47, 0.53, 0.47, 0.2], None),
    "rivals that one outcome rules out": ("bernoulli", [0.06, 0, 1, 0.04, 0.11], None),
    "a truth off the list": ("bernoulli", [0.3, 0.36, 0.2], 0.32),
    "counts": ("poisson", [0.4, 0.33, 0, 0.5], None),
    "larger counts, off the list": ("poisson", [1.5, 1.45, 1.6, 2.5], 1.52),
}


@pytest.mark.parametrize("strategy", ESTIMATORS)
@pytest.mark.parametrize("case", ONE_CELL)
def test_one_cell_has_the_exact_law_of_stage_by_stage_play(monkeypatch, case, strategy):
    kind, means, truth = ONE_CELL[case]
    build = getattr(certeq.Family, kind)
    environment = Environment(solve_family(build([[[mean]] for mean in means])), "t0", truth and build([[[truth]]]))
    chances = np.array(means)
    step = getattr(stats, kind)(truth or means[0]).pmf(np.arange(22))

    def totals_of(played, sums):
        rest = special.xlog1py(np.maximum(played - sums, 0), -chances) if kind == "bernoulli" else -played * chances
        return special.xlogy(sums, chances) + rest

    exact = exact_play(step, totals_of, np.unique(means, return_inverse=True)[1], strategy)
    walking = leaping(environment, strategy)
    assert walking.walks.plain.all()
    assert_plays_exactly(environment, walking, *exact)
    if kind == "bernoulli":
        monkeypatch.setattr(walks, "_RAREST", 1)
        halving = leaping(environment, strategy)
        assert not halving.walks.plain.any()
        assert_plays_exactly(environment, halving, *exact)


@pytest.mark.parametrize("strategy", ESTIMATORS)
def test_halving_among_quiet_stages_has_the_exact_law(strategy):
    laws = [{"0": "0.34", "1": "0.4", "2": "0.26"}, {"0": "0.26", "1": "0.4", "2": "0.34"}]
    family = certeq.load({"parameters": [{"name": f"t{k}", "distributions": [[law]]} for k, law in enumerate(laws)]})
    environment = Environment(solve_family(family), "t0")
    lead = np.log([1, 34 / 26])
    exact = exact_play(np.array([0.34, 0.4, 0.26]), lambda played, sums: (sums - played) * lead, np.arange(2), strategy)
    assert_plays_exactly(environment, leaping(environment, strategy), *exact)


def test_close_laws_mislead_the_mle_for_as_long_as_the_binomial_law_says():
    # The rival leads whenever successes are fewer than failures. The longest strips are drawn here.
    family = certeq.Family.bernoulli([[["0.502"]], [["0.498"]]])
    stages = np.arange(300_000)
    exact = stats.binom.cdf((stages - 1) // 2, stages, 0.502).sum()
    results = [certeq.simulate(family, true="t0", strategy="mle", horizon=3e5, runs=200, seed=k) for k in range(10)]
    wrong = [result.estimates["t1"] * 3e5 for result in results]
    assert abs(np.mean(wrong) - exact) < 4 * stats.sem(wrong) < exact / 5


def test_a_reply_to_an_estimate_that_never_comes_up_changes_no_run():
    # `confirm` relies on this. The truth is listed again, and loses every tie to itself.
    family = certeq.Family.bernoulli([[[0.7, 0.9]], [[0.5, 0.9]], [[0.495, 0.1]], [[0.5, 0.9]]])
    environment = Environment(solve_family(family), "t1")
    samples = []
    for last in (0, 1):
        opponent = Opponent("columns", tuple(pure(column, 2) for column in (0, 1, 1, last)))
        played = engine.Leaping(environment, STRATEGIES["value-biased"], fmpq(10), opponent)
        samples.append(Runner(10**4, 200, 1).sample(environment, played))
    assert samples[0].usage[0] > samples[0].usage[3] == 0
    assert samples[0].usage == samples[1].usage


def test_play_keeps_no_hold_on_its_generator(monkeypatch):
    environment = Environment(solve_family(certeq.load("safe-row")), "t0")
    generators = []
    play = engine._play
    monkeypatch.setattr(engine, "_play", lambda *arguments: (generators.append(arguments[4].rng), play(*arguments)))
    Runner(100, 3, 1, jobs=1).sample(environment, leaping(environment, "mle"))
    gc.collect()
    unused = [np.random.default_rng(1)]
    counts = [sys.getrefcount(held[0]) for held in (generators, unused)]
    assert counts[0] == counts[1]


def contenders_after(monkeypatch, environment, strategy):
    states = []
    play = engine._play
    monkeypatch.setattr(engine, "_play", lambda *arguments: (states.append(arguments[1]), play(*arguments)))
    Runner(10**9, 1, 1).sample(environment, leaping(environment, strategy))
    contenders = states[0].contenders
    return contenders.members[: contenders.header[0]].tolist()


@pytest.mark.parametrize("strategy", ESTIMATORS)
def test_only_rivals_that_fall_far_behind_the_truth_are_dropped(monkeypatch, strategy):
    means = [[0.6], [0.1]], [[0.5], [0.2]], [[0.4], [0.2]], [[0.5], [0.2]], [["0.5000001"], [0.2]], [[1], [0.2]]
    solved = solve_family(certeq.Family.bernoulli(list(means)))
    assert contenders_after(monkeypatch, Environment(solved, "t1"), strategy) == [1, 3, 4]
    # The namesake of a truth in another world has no claim to stay ahead.
    world = certeq.Family.bernoulli([[[0.5], [0.2]], [[0.55], [0.2]]])
    assert len(contenders_after(monkeypatch, Environment(solved, "t1", world), strategy)) == 6


def test_a_rival_that_the_bias_will_bring_back_is_kept():
    # Each probe sets the rival back by log 2 exactly, and the bias reaches 138, far past the distance for dropping.
    family = certeq.Family.bernoulli([[[0.25], [0]], [[0.25], [0.5]], [[0.125], [0]]])
    result = certeq.simulate(family, true="t0", exponent=5, horizon=1e12, runs=5, seed=1, bounds=False)
    assert result.loss == pytest.approx(0.25 * (math.floor(5 * math.log2(1e12)) + 1))
