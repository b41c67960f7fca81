"""What a certificate says of the probing strategy, against brute force, and forgeries of it."""

import copy
import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq
from certeq.model.errors import InputError
from certeq.reports.verdict import verdict

CASES = json.loads((Path(__file__).parents[1] / "cases" / "probing.json").read_text())
NAMES = ["cheap-probe", "inspection", "two-rivals"]


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 10**6))
def test_the_claims_verify_and_hold_in_play(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5), rng.integers(2, 4), rng.integers(1, 4)
    means = np.unique(
        np.where(rng.random(shape) < 0.4, rng.integers(0, 5, shape), rng.integers(0, 5, shape[1:])), axis=0
    )
    game = certeq.load({"parameters": [{"bernoulli": matrix} for matrix in (means / 4).tolist()]})
    certificate = certeq.check(game, horizon=10**5)
    assert certeq.verify(certificate).errors == ()
    for claims in certificate.parameters:
        assert claims.probing.log_coefficient >= claims.any_learner.log_coefficient
        options = {"strategy": "probing", "horizon": 10**5, "runs": 30, "seed": 1, "jobs": 1, "bounds": False}
        for opponent in ("best-reply", "stall"):
            assert certeq.simulate(game, true=claims.name, opponent=opponent, **options).loss <= (
                claims.probing.bound_at_horizon + 1e-6
            )


@pytest.mark.parametrize("name", NAMES)
def test_the_coefficient_nears_the_floor(name):
    certificate = certeq.check(CASES[name]["game"], exponent="21/20", slack="1/20")
    assert certeq.verify(certificate).valid
    for claims in certificate.parameters:
        floor = max(
            other.any_learner.log_coefficient for other in certificate.parameters if other.value == claims.value
        )
        assert floor <= claims.probing.log_coefficient <= Fraction(111, 100) * floor
        assert claims.probing.growth == ("logarithmic" if floor else "bounded")


@pytest.mark.parametrize("kind", ["gaussian", "poisson"])
def test_named_laws_have_the_claims_too(kind):
    extra = {"sd": 1} if kind == "gaussian" else {}
    game = extra | {"parameters": [{kind: [[3], [1], [2.9]]}, {kind: [[3], [4], [0.5]]}]}
    certificate = certeq.check(game, horizon=10**6)
    assert certeq.verify(certificate).errors == ()
    assert certificate.parameters[0].probing.bound_at_horizon < 1000


@cache
def honest():
    return certeq.check(CASES["two-rivals"]["game"], horizon=10**6).to_dict()


def scaled(text, factor):
    return str(Fraction(text) * Fraction(factor))


@pytest.mark.parametrize(
    ("place", "key", "change", "reason"),
    [
        ("claims", "log_coefficient", lambda old: scaled(old, "0.999"), "below c·ρ·M"),
        ("claims", "growth", lambda _: "bounded", "every price"),
        ("claims", "growth", lambda _: "linear", "unknown"),
        ("claims", "bound_at_horizon", lambda old: scaled(old, "0.99"), "below what the constants prove"),
        ("top", "growth", lambda _: "logarithmic", "needs a floor"),
        ("leader", "price", lambda old: scaled(old, "0.6"), "does not prove"),
        ("leader", "s", lambda _: "9/10", "does not prove"),
        ("leader", "s", lambda _: "1", "between 0 and 1"),
        ("leader", "early", lambda _: "0", "must be positive"),
        ("leader", "early", lambda old: scaled(old, 2), "below what the constants prove"),
        ("leader", "cover", lambda _: None, "needs a cover"),
        ("constants", "patience", lambda _: 0, ""),
        ("constants", "leaders", lambda old: old[1:], "one leader for each"),
        ("document", "probing", lambda _: None, "missing"),
    ],
)
def test_a_forgery_is_rejected(place, key, change, reason):
    document = copy.deepcopy(honest())
    assert certeq.verify(document).valid
    top = max(document["parameters"], key=lambda entry: Fraction(entry["value"]))
    part = {
        "claims": document["parameters"][0]["probing"],
        "top": top["probing"],
        "leader": document["probing"]["leaders"][0],
        "constants": document["probing"],
        "document": document,
    }[place]
    part[key] = change(part[key])
    errors = certeq.verify(document).errors
    assert any("probing" in error and reason in error for error in errors), errors


def test_leaders_of_one_value_must_share_their_s():
    games = [[[0.5], [0.1]], [[0.5], [0.2]], [[0.5], [0.8]]]
    document = certeq.check({"parameters": [{"bernoulli": game} for game in games]}).to_dict()
    document["probing"]["leaders"][0]["s"] = "1/1000"
    assert "share one s" in certeq.verify(document).errors[0]


def test_a_false_gain_is_rejected():
    document = certeq.check(CASES["cheap-probe"]["game"], horizon=10**9).to_dict()
    document["probing"]["leaders"][0]["x"] = ["0", "1", "0"]
    assert "below what the constants prove" in certeq.verify(document).errors[0]


def test_the_verdict_names_probing_only_where_it_is_proven_to_pay():
    def said(game):
        return " ".join(paragraph.text for paragraph in verdict(certeq.check(game)))

    assert "Probing would pay" in said(CASES["cheap-probe"]["game"])
    assert "bounded under every parameter" in said("inspection")
    assert "robing" not in said("safe-row")


def test_the_verdict_keeps_its_qualifiers():
    certificate = certeq.check(CASES["cheap-probe"]["game"], exponent="21/20", slack="1/20")
    (said,) = (paragraph.text for paragraph in verdict(certificate) if "Probing" in paragraph.text)
    assert certificate.parameters[1].value_biased.growth == "bounded"
    assert 'times that when "t0" is true' in said
    assert "`--strategy probing --exponent 21/20 --slack 1/20`" in said


def test_the_verifier_speaks_of_the_listed_constants_and_not_of_the_slack():
    document = copy.deepcopy(honest())
    document["probing"]["slack"] = "100"
    statements = [claim.statement for claim in certeq.verify(document).claims if claim.key == "probing"]
    assert statements
    assert all(statement.startswith("with the listed constants") for statement in statements)


def test_a_floor_of_zero_that_needs_an_excluding_outcome_leaves_the_loss_unbounded():
    games = [[[0.95], [0.9], [0.94]], [[0.95], [0.9], [1]], [[0.95], [1], [0.7]]]
    game = {"parameters": [{"bernoulli": matrix} for matrix in games]}
    claims = certeq.check(game).parameters[0]
    assert (claims.any_learner.log_coefficient_upper, claims.value_biased.growth) == (0, "bounded")
    assert claims.probing.growth == "at-most-logarithmic"
    options = {"true": "t0", "horizon": 1e15, "runs": 200, "seed": 1, "jobs": 1}
    slope = certeq.simulate(game, strategy="probing", **options).slope
    assert slope.mean > 4 * slope.standard_error
    assert certeq.simulate(game, strategy="value-biased", **options).slope.mean < slope.mean / 10


def test_a_large_family_has_the_claims_only_if_asked():
    game = {
        "unknowns": {name: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7] for name in "ab"},
        "parameters": [{"bernoulli": [["a"], ["b"]]}],
    }
    assert certeq.check(game).probing is None
    asked = certeq.check(game, slack=1)
    assert asked.probing.slack == 1
    assert certeq.verify(asked).valid
    with pytest.raises(InputError, match="slack"):
        certeq.check("inspection", slack=0)


def test_with_no_cover_the_growth_is_open_and_the_strategy_still_plays(monkeypatch):
    monkeypatch.setattr("certeq.checks.probing.tuning.cover_with", lambda *_: (None, None))
    game = certeq.load(CASES["two-rivals"]["game"])
    certificate = certeq.check(game, horizon=10**6)
    claims = certificate.parameters[0].probing
    assert (claims.growth, claims.log_coefficient) == ("open", None)
    assert certeq.verify(certificate).valid
    assert certeq.simulate(game, true="t0", strategy="probing", horizon=10**6, runs=50).loss < claims.bound_at_horizon


def test_a_loss_too_small_for_a_float_still_counts():
    top = Fraction(10) ** 300
    matrices = [[[top - Fraction(1, 10**160)], [top]], [[0], [0]]]
    laws = [{"distributions": [[{str(reward): 1} for reward in row] for row in matrix]} for matrix in matrices]
    certificate = certeq.check({"parameters": laws}, horizon=2)
    assert certificate.parameters[0].probing.bound_at_horizon > 0
    assert certeq.verify(certificate).errors == ()
