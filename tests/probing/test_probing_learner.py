"""The probing strategy: the exact learner against the theory page, and the engine against the learner."""

import json
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.probing.tuning import tuning_of
from certeq.model.errors import InputError
from certeq.sim.engine.batch import new_batch
from certeq.sim.engine.probing.engine import ProbingEngine
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.symbolic.strategies import PROBING
from certeq.testing import assert_plays_like, assert_within_bounds

CASES = json.loads((Path(__file__).parents[1] / "cases" / "probing.json").read_text())
GAMES = {name: case["game"] for name, case in CASES.items() if name != "about"} | {
    "gaussian": {"sd": 1, "parameters": [{"gaussian": [[1], [0], [0.9]]}, {"gaussian": [[1], [1.5], [-0.5]]}]},
    "poisson": {"parameters": [{"poisson": [[6, 1], [1, 2]]}, {"poisson": [[6, 1], [1, 4]]}]},
    # Column 0 hides the last parameter and reveals the second, so a probe lasts while evidence comes in.
    "half-hidden": {
        "parameters": [
            {"bernoulli": [[0.6, 0.1], [0.1, 0.2]]},
            {"bernoulli": [[0.9, 0.1], [0.3, 0.2]]},
            {"bernoulli": [[0.6, 0.1], [0.1, 0.4]]},
            {"bernoulli": [[0.3, 0], [0.1, 0.2]]},
        ]
    },
}


def random_quarters(rng):
    """Games that share most cells, with certain outcomes and equal values common."""
    shape = rng.integers(2, 5), rng.integers(2, 4), rng.integers(1, 3)
    base = rng.integers(0, 5, shape[1:])
    return np.unique(np.where(rng.random(shape) < 0.4, rng.integers(0, 5, shape), base), axis=0)


def game_value(matrix):
    height, width = matrix.shape
    limits = np.column_stack([-matrix.T, np.ones(width)])
    bounds = [(0, None)] * height + [(None, None)]
    return -linprog([0] * height + [-1], limits, np.zeros(width), [[1] * height + [0]], [1], bounds).fun


def value_biased(likelihoods, ranks, level):
    """With the bias 2^(3·level/2), compared by squares."""
    likely = [k for k, own in enumerate(likelihoods) if own**2 * 8**level >= max(likelihoods) ** 2]
    return max(likely, key=lambda k: (ranks[k], likelihoods[k], -k))


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 10**6))
def test_the_learner_plays_the_rule_of_the_theory_page(seed):
    rng = np.random.default_rng(seed)
    quarters = random_quarters(rng)
    means = quarters / 4
    family = certeq.load({"parameters": [{"bernoulli": game} for game in means.tolist()]})
    solved = solve_family(family)
    tuning = tuning_of(solved, Fraction(1, 2))
    ranks = solved.ranks.tolist()
    learner = certeq.Learner(family, "probing")
    likelihoods = [Fraction(1)] * len(means)
    led = dict.fromkeys(ranks, 0)
    probes = 0
    true = ranks.index(0)
    for _ in range(40):
        leader = value_biased(likelihoods, ranks, (probes // tuning.patience).bit_length())
        level = (led[ranks[leader]] // tuning.patience).bit_length()
        assert learner.estimate == family.names[leader]
        x = np.array(learner.mixed_action, float)
        if ranks[value_biased(likelihoods, ranks, level)] <= ranks[leader]:
            assert x.tolist() == list(map(float, solved.x_star[leader]))
        else:
            own = tuning.of(leader)
            s = float(own.s)
            q = np.exp(own.priors) * [float(likelihoods[k] / max(likelihoods)) ** s for k in own.rivals]
            p, other = means[leader], means[own.rivals]
            h = 1 - p ** (1 - s) * other**s - (1 - p) ** (1 - s) * (1 - other) ** s
            bonus = float(own.prices[leader].at(level)) / s * np.tensordot(q / q.sum(), h, 1)
            # Inequality (1) of the proof, and then that the probe is optimal but for the rounding.
            assert (x @ (p + 1.001 * bonus)).min() > float(solved.values[leader]) + 1e-9
            assert (x @ (p + bonus)).min() >= game_value(p + bonus) - 0.004 * bonus.max() - 1e-9
            probes += 1
        led[ranks[leader]] += 1
        row = learner.act(rng)
        column = int(rng.integers(means.shape[2]))
        reward = int(rng.random() < means[true, row, column])
        learner.observe(row, column, reward)
        chances = quarters[:, row, column] if reward else 4 - quarters[:, row, column]
        likelihoods = [own * Fraction(int(chance), 4) for own, chance in zip(likelihoods, chances, strict=True)]
    assert json.loads(learner.to_json())["probes"] == probes


def engine_losses(name, true, opponent, horizon, runs, leaps):
    family = certeq.load(GAMES[name])
    environment = Environment(solve_family(family), true)
    engine = ProbingEngine(environment, PROBING, fmpq(3, 2), read_opponent(opponent, environment), leaps)
    batch = new_batch(int(leaps), np.array([horizon]), len(family.names), range(runs))
    pickle.loads(pickle.dumps(engine)).play(batch)
    assert batch.usage.sum() == horizon * runs
    return batch.losses[0]


@pytest.mark.parametrize(
    ("name", "true", "opponent"),
    [
        ("cheap-probe", "t0", "best-reply"),
        ("inspection", "t0", "stall"),
        ("inspection", "t1", "best-reply"),
        ("two-rivals", "t0", "stall"),
        ("half-hidden", "t0", "column:0"),
        ("half-hidden", "t0", "mix:49/50,1/50"),
        ("gaussian", "t0", "best-reply"),
        ("poisson", "t0", "uniform"),
    ],
)
def test_leaping_keeps_the_law_of_single_stages(name, true, opponent):
    from scipy.stats import ks_2samp

    leapt, stepped = (engine_losses(name, true, opponent, 1500, 600, leaps).round(6) for leaps in (True, False))
    assert ks_2samp(leapt, stepped, method="asymp").pvalue > 1e-3


@pytest.mark.parametrize("name", ["cheap-probe", "two-rivals", "gaussian", "poisson"])
def test_the_engine_and_the_exact_learner_lose_alike(name):
    options = {"true": "t0", "horizon": 60, "seed": 3, "bounds": False, "jobs": 1}
    compiled = certeq.simulate(GAMES[name], strategy="probing", runs=4000, **options)
    exact = certeq.simulate(GAMES[name], strategy=lambda game, _: certeq.Learner(game, "probing"), runs=60, **options)
    spread = compiled.standard_error * math.sqrt(4000 / 60)
    assert abs(compiled.loss - exact.loss) < 4 * spread


def test_the_engine_solves_probes_whose_entries_differ_vastly_in_size():
    """Means that differ in the 16th digit make the early price so high that the float solver gives no distribution."""
    games = [
        [["0.4000000000000001", 0.4], [0.8, 0.4], [0.8, 0.4]],
        [[0.4, 0.4], [0.5, 0.4], [0.1, "0.7000000000000002"]],
        [[0.4, "0.4000000000000001"], [0.5, "0.4000000000000002"], [0.1, "0.4000000000000002"]],
    ]
    game = {"sd": 1, "parameters": [{"gaussian": matrix} for matrix in games]}
    options = {"true": "t0", "opponent": "column:0", "horizon": 60, "seed": 3, "bounds": False, "jobs": 1}
    compiled = certeq.simulate(game, strategy="probing", runs=100, **options)
    exact = certeq.simulate(game, strategy=lambda game, _: certeq.Learner(game, "probing"), runs=30, **options)
    assert abs(compiled.loss - exact.loss) < 4 * math.hypot(compiled.standard_error, exact.standard_error)


@pytest.mark.parametrize("name", ["cheap-probe", "inspection", "two-rivals", "gaussian"])
def test_the_simulated_slope_is_below_the_certified_coefficient(name):
    claims = certeq.check(GAMES[name]).parameters[0]
    result = certeq.simulate(
        GAMES[name], true="t0", strategy="probing", opponent="stall", horizon=1e12, runs=200, seed=1
    )
    assert result.slope.mean <= claims.probing.log_coefficient + 4 * result.slope.standard_error + 1e-3
    assert result.slope.mean < claims.value_biased.log_floor / 2
    assert all(point.loss <= point.bound + 1e-9 for point in result.curve)


def test_a_saved_learner_goes_on_as_it_would_have():
    rng = np.random.default_rng(0)
    learner = certeq.Learner(GAMES["two-rivals"], "probing", slack="1/5")
    for _ in range(60):
        for copy in (certeq.Learner.from_json(learner.family, learner.to_json()), pickle.loads(pickle.dumps(learner))):
            assert (copy.mixed_action, copy.to_json()) == (learner.mixed_action, learner.to_json())
        row = learner.act(rng)
        learner.observe(row, 0, int(rng.random() < learner.family.mean(0, row, 0)))
    saved = json.loads(learner.to_json())
    assert saved["probes"] > 0
    assert saved["slack"] == "1/5"
    for damage in ({"probes": 61}, {"probes": -1}, {"stages_led": [60]}, {"stages_led": "60"}, {"slack": "0"}):
        with pytest.raises(InputError):
            certeq.Learner.from_json(learner.family, json.dumps(saved | damage))


def test_a_refused_observation_moves_no_count():
    learner = certeq.Learner("inspection", "probing")
    before = learner.to_json()
    with pytest.raises(InputError):
        learner.observe(0, 0, 7)
    assert learner.to_json() == before


def test_confirm_holds_probing_to_its_bounds():
    result = certeq.confirm(GAMES["cheap-probe"], strategy="probing", runs=100, seed=1, jobs=1)
    assert [(finding.strategy, finding.predicted) for finding in result.results] == [
        ("probing", "logarithmic"),
        ("probing", "bounded"),
    ]
    assert not result.refuted


def test_the_assertions_take_probing():
    def own(family, rng):
        return certeq.Learner(family, "probing", slack=1)

    def value_biased_learner(family, rng):
        return certeq.Learner(family)

    options = {"strategy": "probing", "slack": 1, "true": "t0", "seed": 1}
    assert_plays_like(own, GAMES["cheap-probe"], horizon=30, runs=2, **options)
    with pytest.raises(AssertionError):
        assert_plays_like(value_biased_learner, GAMES["cheap-probe"], horizon=30, runs=2, **options)
    assert_within_bounds("probing", GAMES["cheap-probe"], horizon=10**6, runs=50, jobs=1, **options)
    with pytest.raises(AssertionError, match="above the probing bound"):
        assert_within_bounds("mle", GAMES["inspection"], horizon=10**6, runs=50, jobs=1, **options | {"true": "t1"})


def test_a_replay_gives_the_probes(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("row,column,reward\n1,0,0\n" + "0,0,1\n" * 8)
    assert certeq.replay(GAMES["cheap-probe"], log=log, strategy="probing", slack="1/4").mixed_action == (0, 0, 1)


def test_a_certificate_passes_on_its_slack_unless_another_is_given():
    certificate = certeq.check("safe-row", slack="1/20")
    assert json.loads(certeq.Learner(certificate, "probing").to_json())["slack"] == "1/20"
    assert json.loads(certeq.Learner(certificate, "probing", slack=2).to_json())["slack"] == "2"
    assert certeq.check(certificate).probing.slack == Fraction(1, 20)
