"""Every command takes Gaussian and Poisson families, or says what to use instead."""

import json
from pathlib import Path

import jsonschema
import pytest
import sympy

import certeq
from certeq import Family

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/reference/certificate.schema.json").read_text())
MIXED = {
    "unknowns": {"p": [0.8, 0.4], "m": [1, 0]},
    "parameters": [{"distributions": [[{"0": "1-p", "1": "p"}], [{"gaussian": "m", "sd": 1}]]}],
}
SAFE_ROW = {"symbols": {"m": [0, 3]}, "parameters": [{"poisson": [[2], [1]]}, {"poisson": [[2], ["m"]]}]}


@pytest.mark.parametrize("source", ["gaussian-arms", "packet-loss", MIXED])
def test_a_certificate_fits_the_schema_and_reads_back(source, tmp_path):
    certificate = certeq.check(source, horizon=100)
    jsonschema.validate(certificate.to_dict(), SCHEMA)
    (tmp_path / "certificate.json").write_text(certificate.to_json())
    assert certeq.verify(tmp_path / "certificate.json", game=source).valid
    certeq.report(tmp_path / "certificate.json", simulate=False).save(tmp_path / "report.md")
    page = (tmp_path / "report.md").read_text()
    assert "own proofs" in page
    assert "h_s" in page.replace("\\", "")


def test_divergences_show_formulas_that_give_the_table():
    result = certeq.divergences("packet-loss", true="fragile")
    (formulas,) = result.formulas
    formula = sympy.parse_expr(formulas.I_hat).subs({"μ": 10, "ν": 2})
    assert float(result.parameters[1].columns[1].I_hat.upper) == pytest.approx(0.75 * float(formula))
    assert "μ·log(μ)" in str(result)
    assert certeq.divergences("gaussian-arms", true="usual").formulas[0].I_hat == "(μ - ν)**2/(2*σ**2)"


def test_regions_follow_a_mean_through_zero_and_through_a_tie():
    pieces = certeq.regions(SAFE_ROW).pieces
    for piece in pieces:
        point = (piece.from_ + piece.to) / 2
        certificate = certeq.check(SAFE_ROW, set={"m": str(point)})
        assert (piece.C1, piece.C2) == (certificate.conditions.C1, certificate.conditions.C2)
        for claims in certificate.parameters:
            forms = piece.closed_forms(claims.name)
            at = {
                symbol: 1 if symbol.name == "M0" else point for symbol in (forms.beta + forms.lemma_5_2_M).free_symbols
            }
            assert float(forms.beta.subs(at)) == pytest.approx(float(claims.value_biased.beta))
            assert float(forms.lemma_5_2_M.subs(at)) == pytest.approx(float(claims.lemma_5_2.M))
    assert {piece.C2 for piece in pieces} == {True, False}


def test_regions_say_where_a_spread_is_no_spread_and_where_it_reveals():
    game = {
        "symbols": {"s": [-1, 2]},
        "parameters": [{"gaussian": [[0], [-1]], "sd": 1}, {"gaussian": [[0], [1]], "sd": "s"}],
    }
    pieces = certeq.regions(game).pieces
    assert all("not positive" in piece.reason for piece in pieces if piece.to <= 0)
    assert [(piece.from_, piece.to) for piece in pieces if piece.valid and not piece.C1] == [(1, 1)]


def test_sensitivity_moves_a_mean_and_keeps_a_count_from_going_negative():
    leeway = certeq.sensitivity("packet-loss", entry=("hardened", "high", "jam-high")).leeway
    assert (leeway.lower.value, leeway.upper.value) == (0, 10)
    assert certeq.sensitivity(Family.poisson([[[5], [1]]]), entry=("t0", 1, 0)).leeway.lower.value == 0
    assert certeq.sensitivity(Family.gaussian([[[5], [1]]]), entry=("t0", 1, 0)).leeway.lower.value == -sympy.oo
    with pytest.raises(certeq.InputError, match="Name no outcome"):
        certeq.sensitivity("packet-loss", entry=("hardened", 0, 0), outcome=1)


def test_a_repair_mends_the_conditions_and_keeps_the_values():
    repaired = certeq.check(certeq.repair("packet-loss").family)
    assert repaired.conditions.C1
    assert [claims.value for claims in repaired.parameters] == [c.value for c in certeq.check("packet-loss").parameters]
    assert certeq.verify(repaired).valid


@pytest.mark.parametrize("source", ["packet-loss", MIXED])
def test_z3_agrees_with_the_claims(source):
    z3 = pytest.importorskip("z3")

    def answer(document):
        context = z3.Context()
        return z3.Z3_eval_smtlib2_string(context.ref(), certeq.export(document, "smtlib")).strip()

    document = certeq.check(source).to_dict()
    assert answer(document) == "unsat"
    document["conditions"]["C1"] = True
    assert answer(document) == "sat"


@pytest.mark.parametrize("arguments", [["worst-case"], ["export", "--to", "prism"]])
def test_what_lists_outcomes_names_what_to_use_instead(arguments, cli):
    ended = cli(*arguments, "gaussian-arms", "--true", "usual", "--horizon", 3)
    assert ended.code == 2
    assert "needs finitely many outcomes" in ended.err
    assert "simulate" in ended.err
