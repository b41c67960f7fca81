import math
import re
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable, UnsatisfiedAssumption
from oracles import play
from oracles.conditions import truth_of

import certeq
from certeq.strategies import families
from certeq.testing import TrivialBoundError, assert_plays_like, assert_within_bounds

STRATEGIES = ("mle", "value-biased", "cost-biased")
TWO_ROWS = certeq.Family.deterministic([[[1], [0]]])


def papers(strategy):
    return lambda family, rng: certeq.Learner(family, strategy)


class Stubborn:
    """Plays the first parameter's x* for ever."""

    def __init__(self, family, rng):
        self.mixed_action = certeq.Learner(family, "mle").mixed_action

    def observe(self, row, column, reward):
        pass


class Gambler(Stubborn):
    """Plays row 1 for ever with a given chance, else row 0."""

    def __init__(self, chance, family, rng):
        self.mixed_action = (0, 1) if rng.random() < chance else (1, 0)


def failure(assertion, *arguments, **options):
    try:
        assertion(*arguments, **options)
    except AssertionError as error:
        return str(error)
    return None


@settings(max_examples=15)
@given(families(), st.sampled_from(STRATEGIES))
def test_the_papers_learners_keep_within_their_own_bounds(family, strategy):
    assert_within_bounds(papers(strategy), family, strategy=strategy, horizon=20, runs=10, error_rate=0.01)


class Constant(Stubborn):
    def __init__(self, mix, family, rng):
        self.mixed_action = mix


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("game", ["jammer", "near-tie", "inspection", "informative"])
def test_the_worst_player_that_never_learns_never_passes(game, strategy):
    family = certeq.load(game)
    parameters = certeq.check(family, bounds=False).parameters
    for true in parameters:
        means = np.array([[family.mean(true.name, row, column) for column in family.columns] for row in family.rows])
        sign = -1 if family.objective == "minimize" else 1
        worst = min((claims.x_star for claims in parameters), key=lambda x: min(sign * np.array(x) @ means))
        if min(sign * np.array(worst) @ means) < sign * true.value:
            options = {"strategy": strategy, "true": true.name, "opponents": "best-reply", "horizon": 30, "runs": 20}
            with pytest.raises((AssertionError, TrivialBoundError)):
                assert_within_bounds(partial(Constant, worst), family, **options)


def test_hypothesis_discards_a_trivial_bound_and_cannot_pass_on_those_alone():
    @settings(suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(["t0", "t1"]))
    def run(allowance, true):
        assert_within_bounds(Stubborn, "safe-row", strategy="mle", true=true, horizon=10, allowance=allowance)

    run(0)
    with pytest.raises(Unsatisfiable):
        run(100)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"strategy": "mle"},
            r'the mle bound when "t1" is true: .* limit is 16.67, .* loses 16.67 at most.*\[\'t0\'\]',
        ),
        ({"allowance": 1000}, "The same holds for 2 of the 2 parameters.$"),
        ({"true": "t0", "runs": 2}, "which 2 runs cannot show to be more"),
    ],
)
def test_a_bound_that_a_player_who_never_learns_would_pass_is_refused(options, cause):
    with pytest.raises(TrivialBoundError, match=cause):
        assert_within_bounds(Stubborn, "safe-row", **{"horizon": 100, "runs": 20, **options})


def test_opponents_against_whom_nobody_loses_are_refused_and_a_real_test_passes():
    with pytest.raises(TrivialBoundError, match="no player can lose anything"):
        assert_within_bounds(Stubborn, "inspection", opponents="saddle", horizon=10)
    assert_within_bounds(papers("value-biased"), "safe-row", true=["t0", "t1"], opponents="best-reply", runs=15)


def test_a_baseline_is_compared_at_the_horizon_of_the_call():
    def exp3(family, rng):
        return certeq.Learner(family, "exp3", horizon=30)

    assert_plays_like(exp3, "safe-row", strategy="exp3", horizon=30, runs=2)
    assert "where exp3 plays" in failure(assert_plays_like, exp3, "safe-row", strategy="exp3", horizon=31, runs=2)


def test_the_mle_is_caught_in_its_trap_and_the_message_replays_the_runs():
    message = failure(assert_within_bounds, papers("mle"), "safe-row", horizon=100, runs=20, seed=7)
    loss, stage = re.search(r"loses (\S+) .* by stage (\d+), above the value-biased bound", message).groups()
    assert message.endswith("game: 'safe-row'\n  true='t1', opponent='best-reply', horizon=100, runs=20, seed=7")
    again = certeq.simulate("safe-row", true="t1", strategy=papers("mle"), horizon=100, runs=20, seed=7)
    assert [f"{point.loss:.4g}" for point in again.curve if point.stage == int(stage)] == [loss]
    assert "at most 1e-06" in message


def test_the_bound_is_that_of_the_chosen_strategy_parameter_and_factor():
    check = partial(failure, assert_within_bounds, Stubborn, "safe-row", horizon=100, runs=40)
    assert check()
    assert "(eased to " in check(factor=2)
    assert not check(strategy="mle", true="t0")
    assert not check(true="t0")
    assert check(factor=1000)  # the bound at stage 1 is 0
    assert check(true="t1", horizon=1000, allowance=1, factor=100)
    with pytest.raises(TrivialBoundError):
        check(true="t1", factor=1000, allowance=1)


def test_a_bad_learner_is_caught_on_a_tiny_game_that_the_message_rebuilds():
    def caught(family):
        with suppress(UnsatisfiedAssumption):
            return failure(assert_within_bounds, Stubborn, family, opponents="best-reply", horizon=2, runs=5)

    family = find(families(), caught, settings=settings(phases=[Phase.generate, Phase.shrink]))
    assert math.prod(family.shape) <= 8
    assert f"game: {family!r}\n" in caught(family)


def test_a_learner_that_the_best_reply_does_not_expose_is_caught():
    class Sulky(Stubborn):
        def observe(self, row, column, reward):
            self.mixed_action = (0, 1) if column else self.mixed_action

    check = partial(failure, assert_within_bounds, Sulky, certeq.Family.deterministic([[[1, 1], [0, 0]]]), horizon=5)
    assert "opponent='saddle'" in check()
    assert "opponent=<lambda>" in check(opponents=["best-reply", lambda history: len(history) % 2])
    assert not check(opponents="best-reply")


def test_false_alarms_keep_to_their_rate_when_a_heavy_tail_sits_exactly_at_the_bound():
    # With the rows' means 1/2 apart under t1, a gambler's expected loss at the horizon is set equal to the bound.
    game, options = certeq.Family.bernoulli([[[0.25], [0.5]], [[0.75], [0.25]]]), {"true": "t1", "strategy": "mle"}
    bound = certeq.check(game, horizon=1).parameters[1].mle.bound_at_horizon
    assert bound == Fraction(1, 2)

    def alarms(chance):
        check = partial(failure, assert_within_bounds, partial(Gambler, chance), game, horizon=1, factor=0.1, **options)
        return sum(bool(check(runs=30, error_rate=0.2, seed=seed)) for seed in range(50))

    assert alarms(0.1) <= 0.2 * 50
    assert alarms(0.5) >= 45


def test_rounding_in_an_optimal_mix_is_no_crossing_of_a_zero_bound():
    class Rounded(Stubborn):
        def __init__(self, family, rng):
            self.mixed_action = [1 / 3 + 1e-13, 2 / 3 - 1e-13]

    assert_within_bounds(Rounded, certeq.Family.deterministic([[[2, 0], [0, 1]]]), horizon=10)
    assert failure(assert_within_bounds, partial(Gambler, 1), TWO_ROWS, horizon=10)


class ByDefinition:
    """The oracle's exact rule, as a learner."""

    def __init__(self, truth, strategy, family, rng):
        self.truth, self.strategy, self.stage, self.likelihoods = truth, strategy, 1, [Fraction(1)] * len(truth.laws)

    @property
    def mixed_action(self):
        return self.truth.x_star[play.estimate(self.strategy, self.likelihoods, self.stage, self.truth.values)]

    def observe(self, row, column, reward):
        self.likelihoods = play.updated(self.truth.laws, self.likelihoods, row, column, str(reward))
        self.stage += 1


class SummedLogs(ByDefinition):
    """The MLE as it is usually written, whose ties fall as the rounding does."""

    def observe(self, row, column, reward):
        chances = [game[row][column][str(reward)] for game in self.truth.laws]
        self.likelihoods = [total + math.log(p) for total, p in zip(self.likelihoods, chances, strict=True)]


@settings(max_examples=15)
@given(families(), st.sampled_from(STRATEGIES))
def test_an_exact_implementation_plays_like_the_papers(family, strategy):
    learner = partial(ByDefinition, truth_of(certeq.check(family, bounds=False)), strategy)
    assert_plays_like(learner, family, strategy=strategy, horizon=12, runs=3)


def test_summed_floats_are_caught_at_a_tie():
    family = certeq.Family.bernoulli([[[0.6], [0.4]], [[0.4], [0.6]]])
    learner = partial(SummedLogs, truth_of(certeq.check(family, bounds=False)), "mle")
    message = failure(assert_plays_like, learner, family, strategy="mle")
    assert re.search(r'plays \[0, 1\] at stage \d+, where mle estimates "t0" and plays \[1, 0\]', message)
    assert "history of (row, column, reward): " in message


@pytest.mark.parametrize("assertion", [assert_within_bounds, assert_plays_like])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponents": []}, "the list is empty"),
        ({"opponents": "bestreply"}, "best-reply"),
        ({"true": "t9"}, "unknown parameter"),
        ({"strategy": "ubc"}, 'unknown strategy "ubc"'),
        ({"runs": 0}, "runs"),
    ],
)
def test_a_bad_option_is_an_error_and_not_a_pass_or_a_failure(assertion, options, cause):
    with pytest.raises(certeq.InputError, match=cause):
        assertion(Stubborn, TWO_ROWS, **options)


@pytest.mark.parametrize("options", [{"factor": 0}, {"allowance": -1}, {"error_rate": 0}, {"error_rate": 1}])
def test_a_factor_or_error_rate_out_of_range_is_refused(options):
    with pytest.raises(certeq.InputError, match="out of range"):
        assert_within_bounds(Stubborn, TWO_ROWS, **options)
