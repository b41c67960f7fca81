"""A strategy that is registered in one place is played alike everywhere, or refused with a reason."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from oracles import play
from oracles.worst_case import worst_loss
from scipy import stats

import certeq
import certeq.testing
from certeq.checks.conditions.solved import solve_family
from certeq.model.rationals import to_fractions
from certeq.sim.engine.leaping import Leaping
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import STRATEGIES, Estimator, Strategy

PAPERS_RULE = play.estimate
# Three values, and an order that is not theirs. Each estimate has its own loss under each true parameter.
THREE_VALUES = {
    "parameters": [
        {"name": f"t{k}", "distributions": [[{"0": str(1 - p), "1": str(p)} for p in row] for row in game]}
        for k, game in enumerate(
            np.array([[[4, 6], [1, 2]], [[1, 3], [8, 8]], [[2, 1], [1, 2]]], object) * Fraction(1, 9)
        )
    ]
}


@pytest.fixture(params=[(0, 2), (2, 0), (1, 1)], ids=["allowance", "weight", "both"])
def toy(request, monkeypatch):
    """Registers the estimator "toy", and teaches its rule to the oracles."""
    weight, allowance = request.param
    monkeypatch.setitem(STRATEGIES, "toy", Estimator(name="toy", label="toy", weight=weight, allowance=allowance))

    def estimate(strategy, likelihoods, stage, values, exponent=Fraction(3, 2)):
        if strategy != "toy":
            return PAPERS_RULE(strategy, likelihoods, stage, values, exponent)
        bias, rank = stage**exponent.numerator, sorted(set(values)).index
        scores = [
            bias ** (weight * rank(v)) * p**exponent.denominator for v, p in zip(values, likelihoods, strict=True)
        ]
        likely = [k for k, score in enumerate(scores) if score * bias**allowance >= max(scores)]
        return max(likely, key=lambda k: (values[k], scores[k])) if allowance else likely[0]

    monkeypatch.setattr(play, "estimate", estimate)


def games():
    return [THREE_VALUES, *(play.random_game(random.Random(seed)) for seed in range(5))]


def parts_of(game):
    solved = solve_family(certeq.load(game))
    return play.laws_of(game), to_fractions(solved.values), [to_fractions(mix) for mix in solved.x_star]


def test_the_learner_plays_the_toy_by_its_rule(toy):
    rng, departures = random.Random(0), set()
    for game in games() * 3:
        laws, values, _ = parts_of(game)
        learner, likelihoods, true = certeq.Learner(game, "toy"), (Fraction(1),) * 3, rng.randrange(3)
        for stage in range(1, 40):
            expected = play.estimate("toy", likelihoods, stage, values)
            assert learner.estimate == f"t{expected}"
            for name in ("mle", "value-biased", "cost-biased"):
                if play.estimate(name, likelihoods, stage, values) != expected:
                    departures.add(name)
            row, column = rng.randrange(2), rng.randrange(2)
            (outcome,) = rng.choices(list(laws[true][row][column]), laws[true][row][column].values())
            likelihoods = play.updated(laws, likelihoods, row, column, outcome)
            learner.observe(row, column, outcome)
        assert certeq.Learner.from_json(game, learner.to_json()).estimate == learner.estimate
    assert len(departures) == 3


def test_simulate_plays_the_toy_by_its_rule(toy):
    for game in games()[:3]:
        exact = play.expected_losses(*parts_of(game), 0, "toy", lambda _: (0.5, 0.5), 8)[-1]
        result = certeq.simulate(game, true="t0", strategy="toy", opponent="uniform", horizon=8, runs=20_000, seed=1)
        assert abs(result.loss - exact) <= 4.5 * result.standard_error + 1e-12
        assert result.curve[-1].bound is None


def test_the_toy_leaps_as_it_steps(toy):
    family = certeq.Family.bernoulli([[[0.5], [0.4]], [[0.62], [0.66]], [[0.38], [0.42]], [[0.55], [0.3]]])
    environment = Environment(solve_family(family), "t0")
    opponent = read_opponent("best-reply", environment)
    leapt, stepped = (
        Runner(3000, 1000, seed).sample(
            environment, Leaping(environment, STRATEGIES["toy"], fmpq(3, 2), opponent, leaps)
        )
        for seed, leaps in ((1, True), (2, False))
    )
    assert np.median(leapt.last_wrong) > 100
    assert stats.ks_2samp(leapt.last_wrong, stepped.last_wrong).pvalue > 1e-4
    assert stats.ks_2samp(leapt.losses[-1].round(6), stepped.losses[-1].round(6)).pvalue > 1e-4


def test_worst_case_plays_the_toy_by_its_rule(toy):
    for game in games():
        for true in range(3):
            exact = worst_loss(*parts_of(game), true, "toy", 4)
            options = {"true": f"t{true}", "strategy": "toy", "horizon": 4}
            assert certeq.worst_case(game, exact=True, **options).upper == exact
            rough = certeq.worst_case(game, tolerance=0.2, **options)
            assert rough.lower <= exact <= rough.upper


def test_the_simulated_worst_opponent_attains_the_toys_worst_case(toy):
    options = {"true": "t0", "strategy": "toy", "horizon": 12}
    worst = certeq.worst_case(THREE_VALUES, **options)
    played = certeq.simulate(THREE_VALUES, opponent="worst-case", runs=20_000, seed=1, **options)
    assert abs(played.loss - worst.upper) <= 4.5 * played.standard_error + 2e-3 * worst.upper
    assert "the toy strategy" in str(worst)


def test_a_worst_case_out_of_reach_borrows_no_bound_of_another_strategy(toy):
    with pytest.raises(certeq.LimitError) as raised:
        certeq.worst_case(THREE_VALUES, true="t0", strategy="toy", horizon=6, effort=1e-6)
    assert raised.value.result.lower <= worst_loss(*parts_of(THREE_VALUES), 0, "toy", 6) <= raised.value.result.upper


def test_what_needs_certified_bounds_refuses_the_toy(toy):
    with pytest.raises(certeq.InputError, match='"toy" has no certified bounds'):
        certeq.testing.assert_within_bounds("toy", "safe-row", strategy="toy")
    with pytest.raises(certeq.InputError, match='"toy" has no certified bounds'):
        certeq.check("safe-row").parameters[0].loss_of("toy")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: certeq.Learner("safe-row", "other"), "cannot be played online"),
        (lambda: certeq.simulate("safe-row", true="t0", strategy="other"), "cannot be simulated"),
        (lambda: certeq.worst_case("safe-row", true="t0", strategy="other", horizon=2), "is not an estimator"),
        (lambda: certeq.export("safe-row", "prism", true="t0", strategy="other", horizon=2), "is not an estimator"),
    ],
)
def test_a_strategy_of_another_form_is_never_played_as_an_estimator(monkeypatch, call, reason):
    monkeypatch.setitem(STRATEGIES, "other", Strategy(name="other", label="other"))
    with pytest.raises(certeq.InputError, match=f'the strategy "other" {reason}'):
        call()
