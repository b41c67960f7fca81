"""`Learner` as a baseline: its rules by their definitions, beside `simulate`, and saved."""

import copy
import json
import math
import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq
from certeq.strategies import families

BASELINES = ("ucb", "thompson", "exp3")
GAUSSIAN = certeq.Family.gaussian(
    [[[1e9, 1e9 + 1], [1e9 + 1, 1e9]], [[1e9, 1e9 + 1], [1e9 + 2, 1e9]]], sd=[[1, 2], [1, 1]]
)
POISSON = certeq.Family.poisson([[[0], [1]], [[3], [2]]], objective="minimize")


def stage_of(family, true, rng):
    row, column = (int(rng.integers(size)) for size in family.shape[1:])
    outcome = family.cell_law(true, row, column).draw(rng)
    return row, column, float(outcome.reward) if family is GAUSSIAN else str(outcome)


def history_of(family, seed, length=12):
    rng = np.random.default_rng(seed)
    return [stage_of(family, seed % family.shape[0], rng) for _ in range(length)]


def scaled(family, reward):
    sign = -1 if family.objective == "minimize" else 1
    payoffs = [sign * Fraction(str(outcome.reward)) for outcome in family.outcomes]
    return float((sign * Fraction(reward.partition("@")[0]) - min(payoffs)) / (max(payoffs) - min(payoffs) or 1))


@settings(max_examples=25)
@given(families() | st.sampled_from([GAUSSIAN, POISSON]), st.integers(0, 99))
def test_thompson_sampling_plays_the_posterior_mean_of_x_star(family, seed):
    learner = certeq.Learner(family, "thompson")
    x_star = np.array([claims.x_star for claims in certeq.check(family, bounds=False).parameters], float)
    logs = np.zeros(family.shape[0])
    for row, column, reward in history_of(family, seed):
        learner.observe(row, column, reward)
        logs += [family.law(name, row, column).log_likelihood(reward) for name in family.names]
        weights = np.exp(logs - logs.max())
        assert learner.mixed_action == pytest.approx(weights @ x_star / weights.sum(), abs=1e-9)


@settings(max_examples=25)
@given(families(), st.integers(0, 99))
def test_exp3_follows_its_weights_without_the_column(family, seed):
    learner = certeq.Learner(family, "exp3", horizon=50)
    height = len(family.rows)
    gamma = min(1, math.sqrt(height * math.log(height) / ((math.e - 1) * 50)))
    weights = np.ones(height)
    for row, _, reward in history_of(family, seed):
        mix = (1 - gamma) * weights / weights.sum() + gamma / height
        assert learner.mixed_action == pytest.approx(mix)
        learner.observe(row, column=None, reward=reward)
        weights[row] *= math.exp(gamma * scaled(family, reward) / mix[row] / height)


@settings(max_examples=15)
@given(families(), st.integers(0, 99))
def test_ucb_plays_optimally_in_the_optimistic_game(family, seed):
    learner = certeq.Learner(family, "ucb", horizon=50)
    bonus = 2 * math.log(2 * 50**2 * math.prod(family.shape[1:]))
    visits, sums = np.zeros((2, *family.shape[1:]))
    for row, column, reward in history_of(family, seed, 40):
        learner.observe(row, column, reward)
        visits[row, column] += 1
        sums[row, column] += scaled(family, reward)
    optimistic = sums / np.maximum(visits, 1) + np.sqrt(bonus / np.maximum(visits, 1))
    assert (learner.mixed_action @ optimistic).min() == pytest.approx(float(certeq.solve(optimistic).value))


def played(strategy, family, rng):
    return certeq.Learner(family, strategy, horizon=200)


@pytest.mark.parametrize(
    ("game", "strategy"),
    [
        *(("jammer", name) for name in BASELINES),
        *((game, name) for game in (GAUSSIAN, POISSON) for name in BASELINES[:2]),
    ],
)
def test_a_learner_loses_what_the_simulated_baseline_does(game, strategy):
    options = {"true": "t1", "horizon": 200, "seed": 1, "bounds": False}
    compiled = certeq.simulate(game, strategy=strategy, runs=2000, **options)
    online = certeq.simulate(game, strategy=partial(played, strategy), runs=30, **options)
    assert abs(online.loss - compiled.loss) <= 4.5 * compiled.standard_error * math.sqrt(2000 / 30 + 1) + 1e-6


@pytest.mark.parametrize("strategy", ["mle", "value-biased", "cost-biased", *BASELINES])
@pytest.mark.parametrize("game", ["jammer", "field-trial", "four-channels", GAUSSIAN, POISSON], ids=str)
def test_a_restored_pickled_or_copied_learner_goes_on_as_the_original(game, strategy):
    family = certeq.load(game)
    if strategy == "exp3" and family.named_kinds:
        with pytest.raises(certeq.InputError, match="needs bounded rewards"):
            certeq.Learner(family, strategy)
        return
    learner = certeq.Learner(family, strategy, exponent=2, horizon=77)
    history = history_of(family, 1, 24)
    for stage in history[:12]:
        learner.observe(*stage)
    restored = certeq.Learner.from_json(family, learner.to_json())
    others = [restored, pickle.loads(pickle.dumps(learner)), copy.copy(learner)]
    for stage in history[12:]:
        for each in (learner, *others):
            each.observe(*stage)
        assert {(each.mixed_action, each.to_json()) for each in others} == {(learner.mixed_action, learner.to_json())}


def test_a_pickled_family_keeps_its_unknowns():
    family = certeq.load("four-channels")
    assert certeq.export(pickle.loads(pickle.dumps(family)), "yaml") == certeq.export(family, "yaml")


@pytest.mark.parametrize("strategy", ["mle", "value-biased", "ucb", "thompson"])
def test_one_who_cannot_see_the_column_is_pointed_to_exp3(strategy):
    with pytest.raises(certeq.InputError, match='play "exp3", which takes column=None'):
        certeq.Learner("jammer", strategy).observe(0, None, 1)


def test_a_log_without_columns_points_to_exp3_and_a_baseline_is_not_replayed(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("row,reward\n0,1\n")
    with pytest.raises(certeq.InputError, match=r'no header "column".*play "exp3"'):
        certeq.replay("jammer", log=log)
    with pytest.raises(certeq.InputError, match="no estimate to follow"):
        certeq.replay("jammer", log=log, strategy="exp3")


@pytest.mark.parametrize("strategy", BASELINES)
@pytest.mark.parametrize("stage", [(0, 0, 7), (0, 0, "x"), (0, 0, math.nan), (5, 0, 1), (0, 5, 1), (0, 0, [1])])
def test_a_bad_observation_changes_nothing(strategy, stage):
    learner = certeq.Learner("jammer", strategy)
    before = learner.to_json()
    with pytest.raises(certeq.InputError):
        learner.observe(*stage)
    assert learner.to_json() == before


def test_thompson_sampling_keeps_a_parameter_ruled_out_through_a_restart():
    family = certeq.Family.deterministic([[[1], [0]], [[0], [1]]])
    learner = certeq.Learner(family, "thompson")
    learner.observe(0, 0, 1)
    learner = certeq.Learner.from_json(family, learner.to_json())
    with pytest.raises(certeq.InputError, match="earlier stages ruled out"):
        learner.observe(0, 0, 0)
    assert (learner.stage, learner.estimate, learner.mixed_action) == (2, None, (1, 0))


@pytest.mark.parametrize(
    ("strategy", "damage"),
    [
        ("exp3", {"scores": [0, 0]}),
        ("exp3", {"scores": [0, None, 0]}),
        ("exp3", {"scores": [0, math.inf, 0]}),
        ("exp3", {"horizon": 0}),
        ("exp3", {"strategy": "mle"}),
        ("thompson", {"scores": [None, None]}),
        ("thompson", {"stage": "x"}),
        ("ucb", {"visits": [1, 0, 0, 0, 0, 0]}),
        ("ucb", {"visits": [1, -1, 0, 0, 0, 0]}),
        ("ucb", {"sums": "0"}),
    ],
)
def test_a_damaged_state_is_refused(strategy, damage):
    saved = json.loads(certeq.Learner("jammer", strategy).to_json()) | damage
    with pytest.raises(certeq.InputError, match="the saved learner"):
        certeq.Learner.from_json("jammer", json.dumps(saved))
