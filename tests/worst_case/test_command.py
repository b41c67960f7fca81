"""`certeq worst-case`, its limits and its messages."""

import json
import pickle
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from known import FAMILIES

import certeq
from certeq.checks.worst_case import search
from certeq.checks.worst_case.budget import Exhausted

CROWD = certeq.Family.bernoulli(np.random.default_rng(1).integers(1, 20, (4, 2, 2)) / 20)
MLE = ("worst-case", "informative", "--true", "t1", "--strategy", "mle", "--horizon")


def out_of_reach(family, **options):
    with pytest.raises(certeq.LimitError) as caught:
        certeq.worst_case(family, **options)
    return caught.value


def test_the_json_gives_an_interval_and_a_rising_curve(cli):
    ended = cli(*MLE, 100, "--json")
    document = json.loads(ended.out)
    lower, upper = Fraction(document["lower"]), Fraction(document["upper"])
    assert (ended.code, document["limit"]) == (0, None)
    assert upper - lower <= Fraction(1, 10**6)
    assert abs(lower - Fraction("0.172677")) < 1.5e-6
    assert [point["stage"] for point in document["curve"]] == [1, 2, 5, 10, 20, 50, 100]
    assert (lowers := [Fraction(point["lower"]) for point in document["curve"]]) == sorted(lowers)


def test_the_answer_comes_first_and_in_words(cli):
    out = " ".join(cli("worst-case", "safe-row", "--true", "t1", "--horizon", 12, "--exact").out.split())
    assert out.startswith(
        'When "t1" is true, the value-biased strategy (exponent 3/2) loses exactly 62/6561 in 12 stages'
    )


def test_a_bounded_loss_is_reached_at_any_horizon():
    far = certeq.worst_case("informative", true="t1", strategy="mle", horizon=10**18)
    assert far.lower <= certeq.worst_case("informative", true="t1", strategy="mle", horizon=1000).upper
    assert far.curve[-2].stage == 5 * 10**17


def test_a_logarithmic_loss_is_reached_at_long_horizons():
    """The estimate is wrong until the ratio 4^k passes t^(3/2), and each factor of 4 takes 4 stages that lose 1/24."""
    short, long = (certeq.worst_case("inspection", true="weak-scanner", horizon=n) for n in (2**20, 2**40))
    assert long.lower - short.upper == pytest.approx(15 / 6, abs=1e-5)


def test_a_loss_that_creeps_to_its_limit_is_reached_at_a_million_stages():
    """No stage can be skipped here: a wrong estimate can be held, at a loss, for as long as K_t takes to free it."""
    curve = certeq.worst_case("inspection", true="strong-scanner", horizon=10**6, effort=3).curve
    ends = {point.stage: point.lower for point in curve}
    assert 0 < ends[10**6] - ends[10**4] < (ends[10**4] - ends[100]) / 5


def test_a_trap_at_the_start_is_exact_at_any_horizon():
    result = certeq.worst_case("inspection", true="strong-scanner", strategy="mle", horizon=24 * 10**15, exact=True)
    assert result.lower == result.upper == 5 * 10**15


def test_out_of_reach_the_command_prints_the_best_interval_and_exits_3(cli, tmp_path):
    ended = cli(*MLE, 1000, "--effort", "0.02", "--json", "-o", tmp_path / "out.json")
    document = json.loads(ended.out)
    assert (ended.code, document["limit"]) == (3, "effort")
    assert "Raise --effort" in ended.err
    assert Fraction(document["lower"]) < 0.1727741 < Fraction(document["upper"])
    assert (tmp_path / "out.json").read_text() == ended.out


@pytest.mark.parametrize("options", [{"exact": True}, {"tolerance": 1e-9}])
def test_the_memory_budget_is_kept(options):
    certeq.worst_case(CROWD, true="t0", horizon=2)
    tracemalloc.start()
    error = out_of_reach(CROWD, true="t0", horizon=25, memory="8MB", **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert error.result.limit == "memory"
    assert 10**6 < peak < 8 * 10**6


def test_a_round_that_does_not_fit_is_followed_by_the_finest_that_does(monkeypatch):
    explore, fitting = search.explore, []

    def cramped(process, cutoff, horizon, threshold, budget):
        if threshold < 1e-3:
            raise Exhausted("memory")
        fitting.append(threshold)
        return explore(process, cutoff, horizon, threshold, budget)

    monkeypatch.setattr(search, "explore", cramped)
    assert out_of_reach("informative", true="t1", strategy="mle", horizon=100).result.limit == "memory"
    assert min(fitting) < 2e-3


def test_out_of_reach_the_interval_is_still_within_that_of_the_certificate():
    result = out_of_reach("late-trap", true="t0", strategy="mle", horizon=1e6, effort=1e-4).result
    claims = certeq.check("late-trap", horizon=1e6).parameters[0].mle
    assert 0.999 * claims.witness.trap.loss_at_least(10**6) <= result.lower
    assert result.upper <= claims.bound_at_horizon * 1.001


def test_the_error_survives_a_trip_between_processes():
    error = out_of_reach("informative", true="t1", horizon=1000, effort=0.01)
    assert pickle.loads(pickle.dumps(error)).result == error.result


def test_a_tolerance_finer_than_floats_is_met_in_integers_or_refused():
    known = Fraction(FAMILIES["informative"]["t1"]["worst_case_loss"]["mle"])
    assert certeq.worst_case("informative", true="t1", strategy="mle", horizon=12, tolerance=1e-40).lower == known
    result = out_of_reach("late-trap", true="t0", strategy="mle", horizon=1e12).result
    assert result.limit == "rounding"
    assert result.upper - result.lower < result.lower / 10**10


def test_an_exact_value_that_is_hopeless_still_gives_an_interval():
    result = out_of_reach("informative", true="t1", strategy="mle", horizon=1e9, exact=True).result
    assert 0.172773 < result.lower < result.upper < 0.172775


def test_a_large_family_gets_its_first_stages():
    family = certeq.Family.bernoulli(np.random.default_rng(2).integers(1, 100, (200, 3, 3)) / 100)
    result = out_of_reach(family, true="t7", strategy="mle", horizon=1000, effort=0.3).result
    assert (
        0 < result.lower < result.upper <= certeq.check(family, horizon=1000).parameters[7].mle.bound_at_horizon * 1.001
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((0,), "horizon"),
        ((5, "--tolerance", 0), "use --exact"),
        ((5, "--tolerance", "tiny"), "tolerance"),
        ((5, "--tolerance", "0.1", "--exact"), "one or the other"),
        ((5, "--memory", 2), "as in 2GB"),
        ((5, "--memory", "lots"), "memory"),
        ((5, "--effort", -1), "effort"),
        ((5, "--strategy", "ucb"), "not an estimator"),
        ((5, "--strategy", "mel"), "unknown strategy"),
        ((5, "--true", "t2"), "unknown parameter"),
    ],
)
def test_bad_options_are_named(cli, options, message):
    ended = cli(*MLE, *options)
    assert (ended.code, ended.out) == (2, "")
    assert message in ended.err


@pytest.mark.parametrize("memory", ["2GB", "500 mb", "1.5G", "64MiB", "1e9"])
def test_memory_is_read_as_people_write_it(cli, memory):
    assert cli(*MLE, 2, "--memory", memory).code == 0


def test_the_command_loads_no_heavy_library():
    program = (
        f"import sys; from certeq.cli.main import run; assert not run([*{MLE}, '20']); "
        "assert not {'numba', 'scipy', 'sympy', 'cvxpy', 'matplotlib'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
