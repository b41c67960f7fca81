"""`simulate --opponent worst-case` loses what `worst-case` computes."""

import json
import random

import pytest
from known import ESTIMATORS
from oracles import play

import certeq


def assert_attained(game, runs, **options):
    worst = certeq.worst_case(game, tolerance=1e-3, **options)
    played = certeq.simulate(game, opponent="worst-case", runs=runs, seed=1, **options)
    slack = 4.5 * played.standard_error + 1e-3 * max(played.loss, 1)
    assert worst.lower - slack <= played.loss <= worst.upper + slack
    return played


@pytest.mark.parametrize("seed", range(18))
def test_the_simulated_mean_is_the_worst_case_on_random_families(seed):
    rng = random.Random(seed)
    assert_attained(
        play.random_game(rng), 20_000, true=f"t{rng.randrange(3)}", strategy=ESTIMATORS[seed % 3], horizon=15
    )


@pytest.mark.parametrize(
    ("name", "true", "strategy", "horizon"),
    [
        ("inspection", "weak-scanner", "value-biased", 1e12),
        ("inspection", "strong-scanner", "cost-biased", 300),
        ("safe-row", "t0", "value-biased", 1e4),
        ("late-trap", "t0", "mle", 1e4),
    ],
)
def test_the_simulated_mean_is_the_worst_case_where_play_waits_or_is_trapped(name, true, strategy, horizon):
    assert assert_attained(name, 20_000, true=true, strategy=strategy, horizon=horizon).loss > 0


def test_each_strategy_meets_its_own_worst_opponent_who_beats_the_best_reply(cli):
    def losses(opponent):
        strategies = "--strategy", "mle", "--strategy", "value-biased"
        options = "--true", "t1", "--horizon", 100, "--runs", 50_000, "--seed", 1, "--json"
        document = json.loads(cli("simulate", "bias-repairs", *options, *strategies, "--opponent", opponent).out)
        assert document["opponent"] == opponent
        return [(entry["loss"], entry["standard_error"]) for entry in document["strategies"]]

    (trapped, _), (biased, error) = losses("worst-case")
    assert trapped == pytest.approx(100 / 6)
    assert biased == pytest.approx(
        float(certeq.worst_case("bias-repairs", true="t1", horizon=100).upper), abs=4 * error
    )
    assert biased > losses("best-reply")[1][0] + 4 * error


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--strategy", "mle", "--strategy", "ucb"), "not an estimator"), (("--world", "safe-row"), "needs the truth")],
)
def test_there_is_no_worst_opponent_of_a_baseline_or_in_another_world(cli, options, cause):
    ended = cli("simulate", "informative", "--true", "t0", "--opponent", "worst-case", *options)
    assert (ended.code, ended.out) == (2, "")
    assert cause in ended.err


def test_an_opponent_out_of_reach_is_no_answer(cli, monkeypatch):
    monkeypatch.setattr("certeq.sim.opponents.worst_case._EFFORT", 0.05)
    ended = cli("simulate", "near-tie", "--true", "t0", "--opponent", "worst-case")
    assert (ended.code, ended.out) == (3, "")
    assert "out of reach at 100,000 stages" in ended.err
