import json

import numpy as np
import pytest
from hypothesis import given, settings
from known import FAMILIES

import certeq
from certeq.checks.traps import Trap
from certeq.sim.confirmation import predictions as confirmation
from certeq.sim.confirmation.judging import exceeds, growth_of
from certeq.sim.runs.runner import grid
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
    honest = confirmation.loss_ceilings
    monkeypatch.setattr(confirmation, "loss_ceilings", lambda *given: [bound / 4 for bound in honest(*given)])
    ended = cli("confirm", "safe-row", "--seed", "1", "--runs", "200", "--json")
    finding = json.loads(ended.out)["results"][1]
    assert (ended.code, finding["agrees"], finding["crossing"]["side"]) == (1, False, "upper")
    assert "contradicts" in cli("confirm", "safe-row", "--seed", "1", "--runs", "200").out


def test_a_lower_bound_that_is_too_large_is_refuted(monkeypatch):
    monkeypatch.setattr(Trap, "loss_at_least", lambda trap, stages: 2 * trap.rate * stages)
    finding = certeq.confirm("late-trap", seed=1).results[0]
    assert (finding.agrees, finding.crossing.side) == (False, "lower")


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
