"""The engines on Gaussian and Poisson laws, against a plain loop over the stages."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq
from known import ESTIMATORS
from named_games import family_of
from numba import njit
from oracles import named_play
from scipy import stats

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps.intervals import find_interval_trap
from certeq.model.laws import GaussianLaw, Outcome, PoissonLaw
from certeq.sim.engine import leaping as engine
from certeq.sim.engine.leaping import Leaping
from certeq.sim.engine.margins import likely_length
from certeq.sim.engine.state import estimate_after
from certeq.sim.engine.tables import floats, tables_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import STRATEGIES
from certeq.testing import assert_plays_like, assert_within_bounds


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


def assert_plays_as_the_plain_loop(laws, strategy, opponent, truth=None, horizon=1000):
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


def test_the_engine_decides_ties_of_counts_and_sums_as_the_learner_does():
    family = certeq.Family.poisson(
        [[[a], [b]] for a, b in [(1, 2), (2, 1), ("1/997", 2), (2, "1/997"), (4, 1), (1, 4)]]
    )
    environment = Environment(solve_family(family), "t0")
    kinds = tables_of(environment).kinds
    for strategy in ESTIMATORS:
        with leaping(environment, strategy).new_state() as state:
            for first, second, stages in product(range(7), range(7), (1, 2)):
                learner = certeq.Learner(family, strategy)
                counts = np.zeros(kinds.max() + 2)
                for row, total in enumerate((first, second)):
                    counts[kinds[row] : kinds[row] + 2] = stages, total
                    for outcome in (total, 0)[:stages]:
                        learner.observe(row, 0, outcome)
                assert family.names[estimate_after(state, counts, learner.stage)] == learner.estimate


@pytest.mark.parametrize("count", [1, 2, 40, 10**13])
def test_a_block_draw_has_the_law_of_the_sums(count):
    rng = np.random.default_rng(1)
    sums, squares = np.array([GaussianLaw.draw_sums(rng, count, [7.0, 2.0]) for _ in range(4000)]).T
    assert stats.kstest(sums, stats.norm(0, 2 * count**0.5).cdf).pvalue > 1e-3
    assert stats.kstest(squares / 4, stats.chi2(count).cdf).pvalue > 1e-3
    totals = np.array([PoissonLaw.draw_sums(rng, count, [3e5])[0] for _ in range(4000)])
    assert stats.kstest((totals - 3e5 * count) / (3e5 * count) ** 0.5, "norm").pvalue > 1e-3


@pytest.mark.parametrize("mean", [0.01, 4, 29, 31, 200])
def test_poisson_draws_have_the_poisson_law_into_its_lower_tail(mean):
    rng = np.random.default_rng(1)
    law = stats.poisson(mean)
    draws = [PoissonLaw.draw_sums(rng, 1, [mean])[0] for _ in range(40_000)]
    edges = np.unique(law.ppf([2e-4, 1e-3, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999]))
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    expected = np.diff([0, *law.cdf(edges), 1]) * len(draws)
    assert stats.chisquare(counts, expected).pvalue > 1e-3


def test_a_poisson_draw_steps_back_from_a_wait_that_overshoots():
    class Late:
        """The wait for 15 arrivals takes twice the time, so each of the first 14 is in time with a chance of 1/2."""

        random = np.random.default_rng(1).random

        def standard_gamma(self, arrivals):
            assert arrivals == 15
            return 64

    draws = np.array([PoissonLaw.draw_sums(Late(), 1, [32])[0] for _ in range(4000)])
    assert (draws.mean(), draws.var()) == pytest.approx((7, 3.5), abs=0.2)


@pytest.mark.parametrize(
    "truth", [GaussianLaw(fmpq(3), fmpq(2)), PoissonLaw(fmpq(1, 10)), PoissonLaw(fmpq(20))], ids=repr
)
def test_the_tails_that_a_law_states_hold(truth):
    if truth.integers:
        outcomes = np.arange(400.0)
        weights = stats.poisson.pmf(outcomes, float(truth.mean))
    else:
        outcomes = np.linspace(-60, 60, 20_001)
        weights = stats.norm.pdf(outcomes, 0, 2) * (outcomes[1] - outcomes[0])
    means, variances, scales = np.array([list(map(float, tail)) for tail in truth.tails]).T
    centred = np.array([outcomes, outcomes**2][: len(means)]) - means[:, None]
    assert centred @ weights == pytest.approx(0, abs=1e-9)
    for slopes in np.random.default_rng(1).uniform(-1, 1, (200, len(means))) * [1, 0.1][: len(means)]:
        bound = slopes**2 @ variances / (2 * (1 - max(0, *(slopes * scales))))
        assert np.log(np.exp(slopes @ centred) @ weights) <= bound + 1e-9


def test_the_length_of_a_leap_keeps_the_chance_that_it_states(monkeypatch):
    # A run's own chance is far too small to see, so its margins are asked for the length at a chance of e^-1.
    laws = [[[("gaussian", 0, 1), ("poisson", 3)]], [[("gaussian", 0.05, 1.05), ("poisson", 3.2)]]]
    environment = Environment(solve_family(family_of(laws)), "t0")
    calls = []
    play = engine._play
    monkeypatch.setattr(engine, "_play", lambda *arguments: (calls.append(arguments), play(*arguments)))
    Runner(5000, 1, 1).sample(environment, leaping(environment, "mle", "mix:1/4,3/4"))
    _, state, (margins, *_), *_ = calls[0]
    rng = np.random.default_rng(1)
    reals, counts = rng.normal(size=(2000, 400)), rng.poisson(3, (2000, 400))
    gaussian = stats.norm.logpdf(reals, 0.05, 1.05) - stats.norm.logpdf(reals)
    poisson = counts * np.log(3.2 / 3) - 0.2
    assert margins.variances[1] == pytest.approx(gaussian.var() / 4 + poisson.var() * 3 / 4, rel=0.01)
    margins.amounts[1] = 1
    length = int(njit(lambda margins, state: likely_length(margins, state, 1, 1.0))(margins, state))
    taken = np.where(rng.random(reals.shape) < 1 / 4, gaussian, poisson)[:, :length].cumsum(axis=1)
    assert 0.05 < (taken.max(axis=1) >= 1).mean() < np.exp(-1)


def binned(laws, width):
    edges = np.array([-np.inf, *np.arange(-3, 3.001, width), np.inf])

    def law(_, mean, sd):
        chances = np.diff(np.rint(stats.norm.cdf(edges, mean, sd) * 10**9).astype(int))
        return [(Outcome(fmpq(k)), fmpq(int(chance), 10**9)) for k, chance in enumerate(chances)]

    flat = [law(*cell) for game in laws for row in game for cell in row]
    return certeq.Family.from_laws(flat, np.arange(len(flat)).reshape(len(laws), len(laws[0]), -1))


def test_finer_bins_converge_to_the_gaussian_game():
    def wrong_stages(family):
        result = certeq.simulate(family, true="t0", horizon=1e6, runs=3000, seed=1, bounds=False)
        return result.estimates["t1"] * 1e6

    limit = wrong_stages(family_of(SAFE_ROW))
    coarse, medium, fine = (wrong_stages(binned(SAFE_ROW, width)) / limit for width in (3, 1.5, 0.1))
    assert coarse > medium > 1.1
    assert fine == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize(
    "laws", [SAFE_ROW, CASES["counts, with exact ties and a mean of 0"][0], CASES["mixed kinds"][0]]
)
def test_losses_lie_below_the_bounds_and_confirm_agrees(laws):
    family = family_of(laws)
    result = certeq.simulate(family, true="t0", strategy=list(ESTIMATORS), horizon=1e9, runs=300, seed=1)
    for point in (point for entry in result.strategies for point in entry.curve):
        assert point.loss - 3 * point.standard_error <= point.bound + 1e-9
    assert result.law_error == 1e-12
    confirmation = certeq.confirm(family, horizon=1e5, runs=40, seed=1)
    assert not confirmation.refuted
    assert 1e-6 < confirmation.error_rate < 1.1e-6


def test_finite_laws_have_no_error_in_the_law():
    assert "law_error" not in certeq.simulate("safe-row", true="t0", horizon=10, runs=2).to_json()


def test_the_trap_takes_what_its_proof_promises():
    family = certeq.Family.gaussian([[[1, 1], [0, 2]], [[-1, 1], [0, 1]]])
    trap = find_interval_trap(solve_family(family), 0)
    options = {"true": "t0", "opponent": "trap", "seed": 1, "bounds": False}
    result = certeq.simulate(family, strategy="mle", horizon=1e9, runs=4000, **options)
    assert trap.stages
    assert result.loss + 4 * result.standard_error >= trap.loss_at_least(10**9) > 0
    strategies = ["mle", lambda family, rng: certeq.Learner(family, "mle")]
    compiled, driven = certeq.simulate(family, strategy=strategies, horizon=10, runs=500, **options).strategies
    assert abs(compiled.loss - driven.loss) < 4 * np.hypot(compiled.standard_error, driven.standard_error)


def test_hide_takes_the_column_in_which_the_laws_agree():
    family = certeq.Family.poisson([[[1, 1, 1]], [[3, 1, 2]]])
    assert read_opponent("hide", Environment(solve_family(family), "t0")).replies[1].index(1) == 1


def plain_baseline(strategy, laws, horizon, runs):
    """The losses in a game of one column and two parameters, of which the first is true and prefers row 0."""
    rng = np.random.default_rng(3)
    gaussian = laws[0][0][0][0] == "gaussian"
    means = np.array([[row[0][1] for row in game] for game in laws], float)
    sds = np.array([[row[0][-1] for row in game] for game in laws], float) if gaussian else means**0.5
    span = max(np.ptp(means), sds.max())
    surety = np.log(2 * horizon**2 * 2)
    visits, sums, totals = np.zeros((3, runs, 2))
    each = np.arange(runs)
    losses = np.zeros(runs)
    for _ in range(horizon):
        if strategy == "ucb":
            n = np.maximum(visits, 1)
            bonus = sds.max() * np.sqrt(2 * surety / n) + (0 if gaussian else surety / 3 / n)
            hopes = np.where(visits > 0, sums / n + bonus, means.min() + np.maximum(bonus, span))
            risk = hopes[:, 1] > hopes[:, 0] + 1e-9
        else:
            risk = 1 / (1 + np.exp(totals[:, 0] - totals[:, 1]))
        losses += risk * (means[0, 0] - means[0, 1])
        row = (rng.random(runs) < risk).astype(int)
        x = rng.normal(means[0, row], sds[0, row]) if gaussian else rng.poisson(means[0, row])
        visits[each, row] += 1
        sums[each, row] += x
        totals += (
            stats.norm.logpdf(x, means[:, row], sds[:, row]) if gaussian else stats.poisson.logpmf(x, means[:, row])
        ).T
    return losses


@pytest.mark.parametrize("strategy", ["ucb", "thompson"])
@pytest.mark.parametrize(
    "laws", [column("gaussian", [(3, 1), (2.5, 1)], [(3, 1), (3.5, 1.5)]), column("poisson", [2, 1], [2, 3])]
)
def test_a_baseline_agrees_with_a_plain_loop_against_either_kind_of_opponent(strategy, laws):
    plain = plain_baseline(strategy, laws, 100, 1500)
    for opponent, runs in (("best-reply", 3000), (lambda history: 0, 60)):
        options = {"strategy": strategy, "opponent": opponent, "horizon": 100, "runs": runs, "seed": 1}
        result = certeq.simulate(family_of(laws), true="t0", **options)
        assert abs(result.loss - plain.mean()) < 4 * np.hypot(result.standard_error, stats.sem(plain))


def test_ucb_plays_costs_as_it_plays_their_negatives():
    means = np.array([[[0], [-1]], [[0], [1]]])
    games = certeq.Family.gaussian(means), certeq.Family.gaussian(-means, objective="minimize")
    rewards, costs = (certeq.simulate(game, true="t0", strategy="ucb", horizon=300, seed=1) for game in games)
    assert abs(rewards.loss - costs.loss) < 6 * rewards.standard_error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "exp3"}, "needs bounded rewards"),
        ({"opponent": "worst-case"}, "finitely many outcomes"),
        ({"opponent": "hide", "world": certeq.Family.bernoulli([[[0.5], [0.5]]])}, "needs one kind"),
        ({"strategy": "ucb", "world": certeq.Family.bernoulli([[[0.5], [0.5]]])}, "needs one kind"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(options, message):
    with pytest.raises(certeq.InputError, match=message):
        certeq.simulate(family_of(SAFE_ROW), true="t0", horizon=10, runs=2, **options)


def test_a_gaussian_learner_plays_in_a_world_of_another_kind():
    world = certeq.Family.deterministic([[[0], [-1]]])
    result = certeq.simulate(family_of(SAFE_ROW), true="t0", world=world, horizon=100, runs=2)
    # Each look at row 1 adds 1 to the log-likelihood ratio, which must pass log K_t.
    assert result.loss == pytest.approx(7)


def test_a_world_with_counts_that_every_parameter_excludes_is_a_clear_error():
    with pytest.raises(certeq.InputError, match="no parameter"):
        certeq.simulate(certeq.Family.poisson([[[0]]]), true="t0", world=certeq.Family.poisson([[[0.01]]]), seed=1)


def test_the_assertions_for_a_users_learner_take_real_rewards():
    rewards = set()

    class Stubborn:
        def __init__(self, family, rng):
            self.mixed_action = (0, 1)

        def observe(self, row, column, reward):
            rewards.add(type(reward))

    family = family_of(SAFE_ROW)
    assert_plays_like(lambda family, rng: certeq.Learner(family), family, horizon=30, runs=3)
    with pytest.raises(AssertionError, match="above the value-biased bound"):
        assert_within_bounds(Stubborn, family, true="t0", horizon=1000, runs=15)
    assert rewards == {float}
