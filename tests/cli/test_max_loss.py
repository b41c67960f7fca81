"""The gate `--max-loss`, and what a sweep's lines say of trivial bounds."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq
from certeq.strategies import families

TINY = Fraction(1, 10**30)


def bounds_of(certificate):
    """By the definition: each strategy under its worst parameter."""
    bounds = {"fixed-mix": certificate.fixed_mix.rate * certificate.horizon}
    for name in ("mle", "value-biased", "cost-biased"):
        own = [
            min(claims.loss_of(name).bound_at_horizon, claims.largest_loss * certificate.horizon)
            for claims in certificate.parameters
        ]
        bounds[name] = max(own)
    return bounds


@settings(max_examples=15)
@given(families(), st.sampled_from([1, 30, 10**6]))
def test_the_gate_opens_exactly_at_the_least_bound_of_one_strategy(family, horizon):
    certificate = certeq.check(family, horizon=horizon)
    least = min(bounds_of(certificate).values())
    assert certeq.verify(certificate, max_loss=least).valid
    assert not least or not certeq.verify(certificate, max_loss=least - TINY).valid


@pytest.mark.parametrize("horizon", [3, 8])
def test_a_bound_at_a_later_stage_covers_the_true_worst_case_at_an_earlier_one(horizon):
    certificate = certeq.check("informative", horizon=8)
    worst = {
        name: max(
            certeq.worst_case("informative", true=true, strategy=name, horizon=horizon, exact=True).upper
            for true in ("t0", "t1")
        )
        for name in ("mle", "value-biased", "cost-biased")
    }
    least = min(*worst.values(), certificate.fixed_mix.rate * horizon)
    assert not certeq.verify(certificate, horizon=horizon, max_loss=least - TINY).valid


def test_no_two_strategies_share_the_parameters():
    # The MLE loses nothing under t0, and the value-biased strategy under 1 under t1.
    with pytest.raises(certeq.RequirementError, match='the strategy "value-biased" loses at most 21'):
        certeq.check("safe-row", horizon=1e6, max_loss=1)


def test_check_says_what_passed_and_keeps_json_clean(cli):
    assert (
        "As required, the fixed mix, with no learning,"
        in cli("check", "safe-row", "--horizon", 10, "--max-loss", 2).out
    )
    ended = cli("check", "safe-row", "--horizon", "1e6", "--max-loss", 50, "--json")
    assert (ended.code, json.loads(ended.out)["horizon"]) == (0, 10**6)
    assert cli("check", "safe-row", "--horizon", "1e6", "--max-loss", 0).code == 1


def test_a_short_horizon_or_a_forged_bound_passes_no_gate_at_the_readers_horizon():
    short = certeq.check("safe-row", horizon=1)
    assert certeq.verify(short, max_loss=1).valid
    assert "--horizon 1000000" in certeq.verify(short, max_loss=1000, horizon=1e6).errors[0]
    forged = short.to_dict() | {"horizon": 10**6}
    assert not certeq.verify(forged, max_loss=1000).valid
    assert certeq.verify(certeq.check("informative"), max_loss=100, horizon=1e18).valid
    bare = certeq.check("informative", bounds=False).to_dict()
    assert not certeq.verify(bare, max_loss=100, horizon=1e6).valid


def test_counts_go_by_the_measured_section_at_the_readers_confidence():
    weak = certeq.check("field-trial", horizon=1e6, confidence="60%")
    measured = weak.measured
    least = min(measured.mle.bound_at_horizon, measured.value_biased.bound_at_horizon, measured.fixed_mix.rate * 10**6)
    assert min(bounds_of(weak).values()) < least / 2
    assert not certeq.verify(weak, max_loss=least * Fraction(99, 100), confidence="60%").valid
    assert "with confidence 3/5" in certeq.verify(weak, max_loss=least, confidence="60%").notes[-1]
    assert "below 99/100" in certeq.verify(weak, max_loss=least).errors[0]
    stripped = {key: entry for key, entry in weak.to_dict().items() if key != "measured"}
    assert not certeq.verify(stripped, max_loss=least, game="field-trial", confidence="60%").valid
    assert "--max-loss" in certeq.verify(weak, require="bounded", confidence="60%").errors[0]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("check safe-row --max-loss 5", "--horizon"),
        ("check safe-row --max-loss -1 --horizon 5", "out of range"),
        ("check safe-row --max-loss much --horizon 5", "max-loss"),
        ("check safe-row --max-loss 5 --horizon 5 --no-bounds", "about bounds"),
        ("sweep safe-row --max-loss 5", "--horizon"),
        ("sweep safe-row --max-loss 5 --horizon 5 --no-bounds", "about bounds"),
        ("verify plain.json --max-loss 5", "--horizon"),
        ("verify plain.json --horizon 5", "--max-loss"),
        (f"verify {Path(__file__).parents[1] / 'stored' / 'bandit.json'} --max-loss 5", "bandit game"),
    ],
)
def test_a_gate_that_cannot_be_applied_is_bad_input(cli, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    Path("plain.json").write_text(certeq.check("informative", bounds=False).to_json())
    ended = cli(*command.split())
    assert (ended.code, cause in ended.err) == (2, True)


@pytest.mark.parametrize("output", [(), ("-o", "out.csv"), ("-o", "out.jsonl")])
def test_a_sweep_fails_on_any_game_over_the_limit_also_when_it_is_resumed(cli, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    Path("bad.yaml").write_text("{")
    options = ("--horizon", "1e6", "--jobs", 1, *output)
    for _ in range(2):
        ended = cli("sweep", "informative", "safe-row", "--max-loss", 20, *options)
        assert (ended.code, "1 of 2 games" in ended.err) == (1, True)
    for _ in range(2):
        assert cli("sweep", "informative", "safe-row", "--max-loss", 50, *options).code == 0
    assert cli("sweep", "informative", "bad.yaml", "--max-loss", 50, *options).code == 1


def test_a_line_marks_a_trivial_bound_and_has_the_fixed_mix(tmp_path):
    games = certeq.sweep(["safe-row", "field-trial"], horizon=1e6, jobs=1)
    exact, counted = games
    assert (exact.mle.trivial, exact.value_biased.trivial, exact.largest_loss) == (True, False, Fraction(1, 4))
    assert (exact.fixed_mix.x, exact.fixed_mix.bound_at_horizon) == ((Fraction(3, 5), Fraction(2, 5)), 100_000)
    assert (exact.least_loss.strategy, exact.within_max_loss) == ("value-biased", None)
    measured = certeq.check("field-trial", horizon=1e6).measured
    assert counted.fixed_mix.rate == measured.fixed_mix.rate
    assert counted.measured.mle.trivial == (measured.mle.bound_at_horizon >= counted.largest_loss * 10**6)
    games.save(tmp_path / "out.csv")
    first, _ = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (first["mle_trivial"].lower(), float(first["fixed_mix_rate"])) == ("true", 0.1)
