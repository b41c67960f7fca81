"""A Learner on Gaussian and Poisson cells, against densities worked to 60 digits."""

import json
import random
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known import ESTIMATORS
from named_games import exact, family_of
from oracles import named_play

import certeq
from certeq.checks.conditions.solved import solve_family


def random_laws(rng):
    def law(kind):
        if kind == "gaussian":
            return kind, rng.choice([-1, 0, 1]), rng.choice([1, 1, 2])
        return kind, rng.choice([0, 1, 2, 4] if kind == "poisson" else [0, 0.25, 0.5])

    kinds = [[rng.choice(["gaussian", "poisson", "poisson", "bernoulli"]) for _ in range(2)] for _ in range(2)]
    return exact([[list(map(law, row)) for row in kinds] for _ in range(4)])


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(ESTIMATORS))
def test_the_estimate_is_the_papers_on_histories_full_of_ties_and_survives_a_restart(seed, strategy):
    rng = random.Random(seed)
    laws = random_laws(rng)
    family = family_of(laws)
    learner = certeq.Learner(family, strategy)
    ranks = solve_family(family).ranks
    with mpmath.workdps(60):
        totals = [mpmath.mpf(0)] * 4
        for stage in range(1, 14):
            floats = np.array([[float(total - max(totals)) for total in totals]])
            assert learner.estimate == f"t{named_play.estimates(strategy, floats, stage, ranks, 1e-12)[0]}"
            row, column = rng.randrange(2), rng.randrange(2)
            kind, mean, *_ = laws[0][row][column]
            choices = {"gaussian": [-0.5, 0, 0.5], "poisson": [0, 1, 2] if mean else [0], "bernoulli": [0, mean > 0]}
            outcome = Fraction(rng.choice(choices[kind]))
            totals = [
                t + named_play.log_density(game[row][column], outcome) for t, game in zip(totals, laws, strict=True)
            ]
            learner.observe(row, column, outcome)
            if stage % 5 == 0:
                saved = learner.to_json()
                learner = certeq.Learner.from_json(family, saved)
                assert learner.to_json() == saved


def test_decimals_add_up_exactly_so_their_tie_goes_to_the_first_parameter():
    for means in ([-1, 1], [1, -1]):
        learner = certeq.Learner(certeq.Family.gaussian([[[mean]] for mean in means]), "mle")
        for reward in (0.1, 0.2, -0.3):
            learner.observe(0, 0, reward)
        assert learner.estimate == "t0"
        learner.observe(0, 0, Fraction(means[1], 10**400))
        assert learner.estimate == "t1"


def test_a_real_reward_near_a_fraction_is_kept_as_written_or_the_sums_would_grow():
    family = certeq.Family.gaussian([[[0]], [[1]]])
    learner = certeq.Learner(family)
    learner.observe(0, 0, 1000 / 7001)
    assert Fraction(json.loads(learner.to_json())["sums"][0][3]) == Fraction(repr(1000 / 7001))
    log = pd.DataFrame({"row": [0], "column": [0], "reward": [1000 / 7001]})
    assert certeq.replay(family, log=log).learner.to_json() == learner.to_json()


def test_the_state_holds_only_sums():
    learner = certeq.Learner(certeq.Family.gaussian([[[0]], [[1]]]))
    learner.observe(0, 0, 0.3712)
    assert json.loads(learner.to_json())["sums"] == [[0, 0, 1, "232/625", "53824/390625"]]
    for reward in np.random.default_rng(1).normal(size=2000):
        learner.observe(0, 0, reward)
    assert len(learner.to_json()) < 500
    assert learner.estimate == "t0"


@pytest.mark.parametrize(
    ("row", "reward", "message"),
    [
        (0, 2.5, "row 0, column 0: 2.5 is no count"),
        (0, -1, "is no count"),
        (0, "1@alarm", "has no signal"),
        (1, 1, "no parameter allows"),
        (2, 1, "earlier stages ruled out"),
        (3, float("nan"), "not a number"),
        (3, 1e200, "beyond"),
    ],
)
def test_a_bad_observation_is_refused_and_changes_nothing(row, reward, message):
    rates = ([1, 0, 0], [0, 0, 1])
    learner = certeq.Learner(family_of([[*([("poisson", r)] for r in own), [("gaussian", 0, 1)]] for own in rates]))
    learner.observe(0, 0, 3.0)
    before = learner.to_json()
    with pytest.raises(certeq.InputError, match=message):
        learner.observe(row, 0, reward)
    assert learner.to_json() == before


@pytest.mark.parametrize(
    "entry",
    [
        [0, 0, 1, "1/2"],
        [0, 0, 1, "1", "1"],
        [1, 0, 1, "2", "1"],
        [1, 0, 1, "1/0", "1"],
        [2, 0, 1, "1"],
        [0, 0, 1, 1],
        [],
    ],
)
def test_damaged_sums_are_refused(entry):
    family = family_of([[[("poisson", 1)], [("gaussian", 0, 1)]]])
    saved = json.loads(certeq.Learner(family).to_json()) | {"stage": 2, "sums": [entry]}
    with pytest.raises(certeq.InputError, match="is not a row, a column"):
        certeq.Learner.from_json(family, json.dumps(saved))


def test_replay_takes_real_rewards_and_names_the_line_of_a_bad_count():
    log = pd.DataFrame({"row": [0, 0], "column": [0, 0], "reward": [3, 0.3712]})
    steps = certeq.replay(certeq.Family.gaussian([[[0]], [[3.5]]]), log=log, strategy="mle").stages
    assert [(step.outcome, step.estimate) for step in steps] == [("3", "t1"), ("0.3712", "t0")]
    with pytest.raises(certeq.InputError, match=r"line 3: .* is no count"):
        certeq.replay(certeq.Family.poisson([[[1]], [[3]]]), log=log)
