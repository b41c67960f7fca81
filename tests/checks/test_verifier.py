import copy
import json
import subprocess
import sys
from functools import cache

import pytest
from forging import at, changed, forgeries, paths, scaled
from hypothesis import given, settings
from hypothesis import strategies as st
from known import FAMILIES

import certeq
from certeq.strategies import families

# Every optimal x of the first game earns the second's value in the hiding column, and only a dual proof shows it.
GUARANTEED = certeq.Family.deterministic([[[0, 4, 1], [0, 0, -1]], [[1, 4, 1], [1, 0, 1]]])
GAMES = {name: case["game"] for name, case in FAMILIES.items()} | {"guaranteed": GUARANTEED}


@cache
def _certificate(name):
    return certeq.check(GAMES[name], horizon=1000).to_dict()


def certificate_of(name):
    return copy.deepcopy(_certificate(name))


@pytest.mark.parametrize(
    "name", ["informative", "safe-row", "unreachable-trap", "choice-matters", "equal-values", "guaranteed"]
)
def test_each_claim_made_false_in_turn_is_rejected(name):
    document = certificate_of(name)
    assert certeq.verify(document).errors == ()
    forged = list(forgeries(document))
    assert len(forged) > 60
    passed = [(path, value) for path, value in forged if certeq.verify(changed(document, path, value)).valid]
    assert passed == []


@settings(max_examples=25)
@given(families(max_parameters=3), st.data())
def test_forged_claims_about_random_families_are_rejected(family, data):
    document = certeq.check(family, horizon=50).to_dict()
    for path, value in data.draw(st.permutations(list(forgeries(document))))[:10]:
        assert not certeq.verify(changed(document, path, value)).valid, (path, value)


@pytest.mark.parametrize(
    ("name", "path", "value", "reason"),
    [
        ("vertex-misleads", ("parameters", 0), {"x_star": ["1", "0"], "relevant_rows": [0]}, "not the pin"),
        ("guaranteed", ("parameters", 0), {"x_star": ["1", "0"], "relevant_rows": [0]}, "leaves out a row"),
        ("guaranteed", ("parameters", 0), {"x_star": ["1/2", "1/2"]}, "leaves out a column"),
        ("guaranteed", ("parameters", 0), {"x_star": ["1/4", "3/4"]}, "does not guarantee"),
        ("guaranteed", ("parameters", 0, "guarantees", 0), {"multipliers": ["0", "0", "0"]}, "do not prove"),
        ("guaranteed", ("parameters", 0, "guarantees", 0), {"level": "1/2"}, "no guarantee"),
        ("inspection", ("conditions", "C1_witness"), {"column": 1}, "tells the two"),
        ("inspection", ("conditions", "C3_witness"), {"column": 1}, "tells the two"),
        ("inspection", ("conditions", "C3_witness"), {"parameter": "t1", "rival": "t0"}, "no better value"),
        ("inspection", ("conditions", "C1_choices_witness"), {"multipliers": ["0", "0"]}, "do not prove"),
        (
            "inspection",
            ("conditions", "C1_choices_witness"),
            {"demands": [], "multipliers": ["0", "0"]},
            "do not prove",
        ),
        ("choice-matters", ("conditions", "C1_choices_witness"), {"good": []}, "fails at the good"),
        ("choice-matters", ("conditions", "C1_choices_witness", "good", 0), {"x_star": ["0", "1"]}, "not in the rel"),
        ("choice-matters", ("conditions", "C1_choices_witness", "bad"), {"x_star": ["1/8", "7/8"]}, "does not break"),
        (
            "informative",
            ("parameters", 0, "value_biased", "witness", "compensation"),
            {"M": "1/100"},
            "bound under C2 (B4) fails",
        ),
        (
            "informative",
            ("parameters", 0, "value_biased", "witness", "compensation"),
            {"delta": "9"},
            "bound under C2 (B4) fails",
        ),
        ("informative", ("parameters", 0, "value_biased", "witness", "compensation"), {"step": "0"}, "step"),
        ("informative", ("parameters", 1, "value_biased", "witness"), {"first_stage": 50}, "too late"),
        ("informative", ("parameters", 0, "mle", "witness"), {"s": ["2"]}, "from 0 to 1"),
        ("informative", ("parameters", 0, "mle"), {"regret": "0"}, "unknown"),
        ("informative", (), {"C4": True}, "unknown"),
        ("informative", (), {"M0": "1/100"}, "negative"),
        ("informative", (), {"exponent": "1"}, "above 1"),
        ("safe-row", (), {"horizon": 10**9}, "bound_at_horizon"),
        ("safe-row", (), {"horizon": None}, "no horizon"),
        ("safe-row", (), {"format": "certeq-certificate/2"}, "format"),
    ],
)
def test_a_broken_witness_is_rejected_with_its_reason(name, path, value, reason):
    document = certificate_of(name)
    at(document, path).update(value)
    result = certeq.verify(document)
    assert (result.valid, result.claims) == (False, ())
    assert reason in result.errors[0]


@pytest.mark.parametrize("name", ["informative", "safe-row", "late-trap"])
def test_weaker_true_claims_stay_valid(name):
    document = certificate_of(name)
    document["lemma_6_1"]["M"] = scaled(document["lemma_6_1"]["M"], 2)
    for claims in document["parameters"]:
        claims["lemma_6_1"]["delta"] = scaled(claims["lemma_6_1"]["delta"], "1/2")
        claims["any_learner"]["log_coefficient"] = scaled(claims["any_learner"]["log_coefficient"], "1/2")
        for loss in (claims["mle"], claims["value_biased"], claims["cost_biased"]):
            for key in loss.keys() & {"bound", "bound_at_horizon", "log_coefficient", "beta", "linear_rate"}:
                loss[key] = loss[key] and scaled(loss[key], "1/2" if key == "linear_rate" else 2)
    assert certeq.verify(document).errors == ()
    for claims in document["parameters"]:
        claims["mle"] = {"growth": "open", "bound": None, "linear_rate": None}
        claims["value_biased"] = {"growth": "at-most-logarithmic", "bound": None, "log_coefficient": None}
    result = certeq.verify(document)
    assert result.valid
    assert "mle" not in {claim.key for claim in result.claims}


JUNK = st.sampled_from(
    [None, True, -1, 10**30, 0.5, "", "0", "1/0", "1e999999999", "9" * 300_000, [], [[]], {}, {"a": 1}]
)


@settings(max_examples=250)
@given(st.sampled_from(sorted(GAMES)), st.data(), JUNK)
def test_a_malformed_certificate_gets_an_answer_and_never_proves_more(name, data, junk):
    document = _certificate(name)
    path = data.draw(st.sampled_from(list(paths(document))[1:]))
    result = certeq.verify(changed(document, path, junk))
    assert result.valid != bool(result.errors)
    if result.valid:
        assert junk is None or junk in ("", "0", [], True, {}), path


@pytest.mark.parametrize(
    ("name", "owner", "silenced", "witness"),
    [
        ("safe-row", ("conditions",), ["C1"], ("C1_witness",)),
        ("safe-row", ("conditions",), ["C2"], ("C2_witness",)),
        ("safe-row", ("conditions",), ["C1_choices"], ("C1_choices_witness",)),
        ("choice-matters", ("conditions",), ["C1_choices"], ("C1_choices_witness",)),
        ("safe-row", ("parameters", 0, "any_learner"), ["log_coefficient"], ("witness",)),
        ("safe-row", ("parameters", 1, "mle"), ["growth", "linear_rate"], ("witness", "trap")),
        ("informative", ("parameters", 0, "value_biased"), ["bound", "bound_at_horizon"], ("witness", "compensation")),
    ],
)
def test_a_witness_is_checked_even_if_its_claim_is_null(name, owner, silenced, witness):
    document = certificate_of(name)
    at(document, owner).update(dict.fromkeys(silenced))
    if "any_learner" in owner:
        document["parameters"][0].update(value_biased=None, cost_biased=None, probing=None)
    assert certeq.verify(document).errors == ()
    place = (*owner, *witness)
    for path in paths(at(document, place)):
        assert not certeq.verify(changed(document, (*place, *path), "junk")).valid, path


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ("names", ["a", "b", "idle"]),
        *((kind, ["risky", "safe", "Idle"]) for kind in ("names", "rows", "columns")),
        *((kind, None) for kind in ("names", "rows", "columns")),
    ],
)
def test_a_certificate_must_have_the_labels_of_the_game(kind, labels):
    means = [[[chance] * 3] * 3 for chance in ("1/2", "1/4", "3/4")]
    own = dict.fromkeys(("names", "rows", "columns"), ("safe", "risky", "idle"))
    ours = certeq.Family.bernoulli(means, **own)
    theirs = certeq.Family.bernoulli(means, **own | {kind: labels})
    assert certeq.verify(certeq.check(ours), game=ours).valid
    assert "other labels" in certeq.verify(certeq.check(theirs), game=ours).errors[0]
    assert "other labels" in certeq.verify(certeq.check(ours), game=theirs).errors[0]


def test_the_result_says_which_exponent_and_truncation_it_is_about():
    result = certeq.verify(certeq.check("safe-row", exponent=100, truncation=7))
    assert (result.exponent, result.M0) == (100, 7)
    assert "c = 100, and the truncation M0 = 7" in " ".join(repr(result).split())


def test_a_long_number_is_shown_by_its_size_and_not_by_its_first_digits():
    document = certificate_of("safe-row")
    document["parameters"][1]["value_biased"]["bound"] = "0" * 40 + "9000"
    assert "L_n ≤ 9000 for every n" in repr(certeq.verify(document))


def test_just_the_trivial_bounds_at_the_horizon_say_so():
    claims = certeq.verify(certeq.check("inspection", horizon=1000)).claims
    marked = [(claim.parameter, claim.key) for claim in claims if "trivial" in claim.statement]
    assert marked == [("strong-scanner", "mle")]


def test_an_enormous_family_is_refused_before_any_work():
    document = certificate_of("safe-row")
    document["game"]["parameters"] = [{"name": str(k), "distributions": [[{"0": "1"}]]} for k in range(20_001)]
    assert "too large" in certeq.verify(document).errors[0]


def test_each_claim_names_its_basis():
    bases = {(claim.key, claim.basis) for claim in certeq.verify(certificate_of("bias-repairs")).claims}
    assert {("C1", "paper"), ("C2", "our reading A3"), ("mle", "this project")} <= bases


def test_the_verifier_imports_only_the_model_flint_and_numpy(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(certificate_of("safe-row")))
    program = """
import json, sys
import lazy_loader  # the package's own __init__ needs it
before = set(sys.modules)
from certeq.checks.verifier.certificate import check_certificate
import certeq.checks.verifier.bandit
assert check_certificate(json.load(open("c.json"))).valid
print(*set(sys.modules) - before)
"""
    loaded = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    names = [name for name in loaded.stdout.split() if not name.startswith(("_", "cython"))]
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"certeq", "flint", "numpy"}
    ours = {name for name in names if name.startswith("certeq.")}
    assert {name for name in ours if not name.startswith(("certeq.model", "certeq.checks.verifier"))} == {
        "certeq.checks",
        "certeq.display",  # a registration, which imports nothing until a result is shown
    }


def test_the_summary_of_many_claims_has_a_line_for_each_kind_and_not_for_each_number():
    means = [[[a / 10], [b / 10]] for a in (2, 5, 8) for b in (1, 4, 7)]
    result = certeq.verify(certeq.check(certeq.Family.bernoulli(means)))
    assert len({claim.statement for claim in result.claims if "coefficient b is at most" in claim.statement}) > 1
    assert repr(result).count("coefficient b is at most") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_certificate_is_read_in_each_encoding_of_json(tmp_path, encoding):
    document = certeq.check(certeq.Family.bernoulli([[[0.2]], [[0.7]]], names=["é", "θ"])).to_dict()
    (tmp_path / "c.json").write_text(json.dumps(document, ensure_ascii=False), encoding=encoding)
    assert certeq.verify(tmp_path / "c.json") == certeq.verify(document)
