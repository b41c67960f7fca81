import json

import numpy as np
import pytest
from hypothesis import given, settings
from known import FAMILIES

import certeq
from certeq.checks.bounds.upper import Bounds, loss_ceilings
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import Trap
from certeq.checks.traps.intervals import IntervalTrap
from certeq.model.options import DEFAULT_EXPONENT
from certeq.sim.confirmation import playing, predictions
from certeq.sim.confirmation.ceilings import Ceilings
from certeq.sim.confirmation.judging import exceeds, growth_of
from certeq.sim.engine.leaping import Leaping
from certeq.sim.environment.true_game import Environment
from certeq.sim.runs.runner import Runner, grid
from certeq.strategies import families


def observed(result):
    return {(finding.parameter, finding.strategy): finding.observed for finding in result.results}


def test_safe_row_shows_each_kind_of_growth():
    result = certeq.confirm("safe-row", seed=1)
    assert observed(result) == {
        ("t0", "mle"): "bounded",
        ("t0", "value-biased"): "logarithmic",
        ("t1", "mle"): "linear",
        ("t1", "value-biased"): "bounded",
    }
    assert all(finding.agrees for finding in result.results)


def test_the_bias_repairs_a_linear_loss():
    seen = observed(certeq.confirm("bias-repairs", seed=1))
    assert (seen["t1", "mle"], seen["t1", "value-biased"]) == ("linear", "bounded")


@pytest.mark.parametrize("name", FAMILIES)
def test_no_known_game_is_contradicted(name):
    result = certeq.confirm(FAMILIES[name]["game"], horizon=1e6, runs=150, seed=2)
    assert not result.refuted
    if name == "near-tie":
        trapped = result.results[2]
        assert (trapped.predicted, trapped.observed, trapped.agrees) == ("bounded", "linear", None)


def test_an_upper_bound_that_is_too_small_is_refuted(cli, monkeypatch):
    honest = Bounds.at_horizon
    monkeypatch.setattr(Bounds, "at_horizon", lambda *given, **named: honest(*given, **named) / 4)
    ended = cli("confirm", "safe-row", "--seed", "1", "--runs", "200", "--json")
    finding = json.loads(ended.out)["results"][1]
    assert (ended.code, finding["agrees"], finding["crossing"]["side"]) == (1, False, "upper")
    assert "contradicts" in cli("confirm", "safe-row", "--seed", "1", "--runs", "200").out


def test_a_lower_bound_that_is_too_large_is_refuted(monkeypatch):
    monkeypatch.setattr(Trap, "loss_at_least", lambda trap, stages: 2 * trap.rate * stages)
    finding = certeq.confirm("late-trap", seed=1).results[0]
    assert (finding.agrees, finding.crossing.side) == (False, "lower")


def test_the_trap_of_a_gaussian_game_is_played_and_held_to_its_rate(monkeypatch):
    family = certeq.Family.gaussian([[[0], [1]], [[0], [-1]]])
    finding = certeq.confirm(family, horizon=1000, runs=300, seed=1).results[0]
    assert finding.agrees and 100 < finding.lower_bound < finding.loss
    monkeypatch.setattr(IntervalTrap, "loss_at_least", lambda trap, stages: 5 * trap.rate * stages)
    assert certeq.confirm(family, horizon=1000, runs=300, seed=1).results[0].crossing.side == "lower"


@pytest.mark.parametrize("strategy", predictions.STRATEGIES, ids=lambda strategy: strategy.name)
@pytest.mark.parametrize("true", [0, 7, 15])
def test_bounds_worked_out_on_demand_are_crossed_just_as_if_all_were(strategy, true):
    means = [[[0.1, a], [b, 0.1]] for a in (0.5, 0.65, 0.8, 0.9) for b in (0.5, 0.65, 0.8, 0.9)]
    environment = Environment(solve_family(certeq.Family.bernoulli(means)), f"t{true}")
    stages = grid(10**6)
    bounds = loss_ceilings(environment.solved, true, strategy, DEFAULT_EXPONENT, stages)
    rng = np.random.default_rng(true)
    sizes = np.array(bounds, dtype=float) * rng.choice([0.1, 1, 1.5, 3, 10], len(stages)) + 1e-4
    losses = sizes[:, None] * rng.uniform(0, 2, (len(stages), 30))
    expected = {k: bound for k, bound in enumerate(bounds) if exceeds(losses[k], 0, float(bound), 1e-6)}
    assert 0 < len(expected) < len(stages)
    for_every_n = certeq.check(environment.family).parameters[true].loss_of(strategy.name).bound
    assert Ceilings(environment, strategy, DEFAULT_EXPONENT, stages, for_every_n).crossed(losses, 0, 1e-6) == expected


@pytest.mark.parametrize("strategy", predictions.STRATEGIES, ids=lambda strategy: strategy.name)
def test_the_play_that_is_spared_would_give_the_same_runs(strategy, monkeypatch):
    levels = (0.5, 0.9)
    family = certeq.Family.bernoulli([[[0.1, a], [b, 0.1]] for a in levels for b in levels])
    runner = Runner(10**4, 20, 1, jobs=2)
    play = Leaping.play
    engines = set()
    monkeypatch.setattr(Leaping, "play", lambda engine, batch: (engines.add(engine), play(engine, batch)))
    results = []
    for claims in certeq.check(family).parameters:
        environment = Environment(solve_family(family), claims.name)
        opponents = predictions.simple_opponents(environment, claims)
        played = list(playing.play_each(environment, strategy, DEFAULT_EXPONENT, opponents, runner, None))
        assert sorted(each.place for each in played) == list(range(len(opponents)))
        results += [(environment, opponents[each.place], each.losses) for each in played]
    assert len(engines) < len(results)
    for environment, opponent, losses in results:
        engine = Leaping(environment, strategy, DEFAULT_EXPONENT, opponent)
        assert np.array_equal(losses, runner.sample(environment, engine).losses)


def test_a_trap_whose_way_in_pays_the_learner_contradicts_nothing():
    family = certeq.Family.bernoulli(
        [[[0.5, 0.75], [0.25, 0.75]], [[0.25, 0.75], [0.75, 0.5]], [[0.75, 0.25], [0.75, 0.5]]]
    )
    assert certeq.simulate(family, true="t1", strategy="mle", opponent="trap", horizon=1, runs=2).loss < 0
    assert not certeq.confirm(family, seed=1, horizon=1000).refuted


def test_an_outcome_that_rules_out_the_estimate_does_not_stop_the_leaping():
    family = certeq.Family.bernoulli([[[0.5, 0.5], [1, 0], [0.5, 0]], [[0.5, 1], [0.5, 0], [0.5, 0]]])
    assert not certeq.confirm(family, seed=1, horizon=1e15, runs=100).refuted


@settings(max_examples=25)
@given(families(violating="C1"))
def test_play_never_contradicts_a_certificate(family):
    assert not certeq.confirm(family, seed=1, horizon=1e6, runs=300, jobs=1).refuted


@pytest.mark.parametrize("rarity", [2, 50, 200, 5000])
def test_false_alarms_keep_to_their_rate_under_heavy_tails(rarity):
    samples = (np.random.default_rng(rarity).random((1000, 200)) < 1 / rarity) * float(rarity)
    assert np.mean([exceeds(values, 0, 1, 0.05) for values in samples]) <= 0.05
    # The mirror image: a rare trap that holds all the loss is no evidence against a lower bound.
    assert np.mean([exceeds(-values, -rarity, -1, 0.05) for values in samples]) <= 0.05


@pytest.mark.parametrize(
    ("shape", "growth"),
    [
        (lambda n: np.minimum(n, 500), "bounded"),
        (np.negative, "bounded"),
        (lambda n: 3 + np.log(n), "logarithmic"),
        (np.sqrt, "inconclusive"),
        (lambda n: n / 1000 + 40, "linear"),
    ],
)
def test_growth_is_read_from_the_data(shape, growth):
    stages = grid(10**9)
    assert growth_of(stages, np.outer(shape(stages), np.random.default_rng(0).random(100))) == growth


def test_one_run_in_a_trap_is_inconclusive():
    stages = grid(10**9)
    assert growth_of(stages, np.outer(stages, np.arange(100) == 0)) == "inconclusive"


def test_counts_add_a_loss_per_stage_that_falls_with_more_trials():
    def added(trials):
        rates = [[0.6, 0.2], [0.3, 0.7]], [[0.2, 0.8], [0.9, 0.3]]
        tables = [[[[round(rate * trials), trials] for rate in row] for row in game] for game in rates]
        game = {"parameters": [{"name": f"t{k}", "counts": table} for k, table in enumerate(tables)]}
        result = certeq.confirm(game, horizon=2000, runs=100, seed=1, jobs=1)
        assert "What errors in the counts may cost" in repr(result)
        return result.results[1].estimation_error.added_loss_per_stage

    assert added(50) > 5 * added(50_000) > 0
