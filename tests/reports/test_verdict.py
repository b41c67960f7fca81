"""The verdict says no more than the certificate proves, and no less than its conditions give."""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import certeq
from certeq.checks.design.repair import Cell, with_signals
from certeq.reports.selection import worst_first
from certeq.reports.verdict import verdict

CASES = Path(__file__).parents[1] / "cases" / "claims"


def words(result):
    return " ".join(repr(result).split())


def headline(certificate):
    return " ".join(paragraph.text for paragraph in verdict(certificate))


def report_text(document):
    assert certeq.verify(document).valid
    return " ".join(block.text for block in certeq.report(document, simulate=False).blocks if hasattr(block, "text"))


def test_one_parameter_has_nothing_to_learn():
    certificate = certeq.check(CASES / "symbols-as-doubt.yaml", set={"p1": 0.5, "p2": 0.7, "p3": 0.9})
    assert headline(certificate).startswith("There is nothing to learn")
    assert "Symbols are known to the learner" in headline(certificate)
    assert "enough" not in words(certificate)


@pytest.mark.parametrize("fixed", [{}, {"p1": 0.5, "p2": 0.5}])
def test_regions_do_not_take_symbols_for_the_learners_doubt(fixed):
    said = words(certeq.regions(CASES / "symbols-as-doubt.yaml", set=fixed))
    assert "There is nothing to learn" in said
    assert not re.search("MLE|bounded", said)
    assert "Symbols are known to the learner" in words(certeq.regions("scanner-range"))


def test_simulation_names_no_winner_among_strategies_that_it_cannot_set_apart():
    def said(*strategies):
        return words(certeq.simulate("safe-row", true="t0", strategy=strategies, runs=50, seed=1))

    assert "These runs do not set it apart from" in said("cost-biased", "value-biased")
    assert "set it apart" not in said("mle", "value-biased")


def test_every_command_marks_a_trivial_bound():
    played = certeq.simulate("safe-row", true="t1", strategy=["mle", "value-biased"], runs=10, seed=1)
    assert "that of mle is only the trivial one" in words(played)
    assert "(trivial)" in words(certeq.confirm("near-tie", horizon=1000, runs=10, seed=1))
    assert "(trivial)" not in words(certeq.confirm("informative", horizon=1000, runs=10, seed=1))


def test_verify_qualifies_lower_limits_and_a_family_of_one():
    assert "only of large n" in words(certeq.verify(certeq.check("safe-row")))
    assert "nothing to learn" not in words(certeq.verify(certeq.check("safe-row")))
    assert "nothing to learn" in words(certeq.verify(certeq.check(certeq.Family.bernoulli([[[0.5]]]))))


def test_a_trivial_bound_says_so_and_a_floor_keeps_its_qualifiers():
    certificate = certeq.check(CASES / "late-floor.yaml", horizon=1000)
    said = headline(certificate)
    assert "In 1,000 stages it loses at most 10. That is only the trivial bound" in said
    assert "more slowly than every power of n under all parameters loses at least 12.4·log n in the limit" in said
    assert "says nothing of a given n, and none of its kind is above" in said
    assert "≤ 10 (trivial)" in words(certificate)
    assert "trivial" not in headline(certeq.check(CASES / "late-floor.yaml", horizon=10**6))


@pytest.mark.parametrize("horizon", [None, 1000])
def test_a_bound_that_stays_trivial_for_ages_is_not_called_enough(horizon):
    said = verdict(certeq.check("near-tie", horizon=horizon))
    lead = said[1 if horizon else 0]
    assert lead.tone == "caution"
    assert "trivial" in lead.text
    assert "enough" not in lead.text


def test_a_tiny_proven_rate_does_not_pass_for_the_size_of_the_harm():
    certificate = certeq.check("inspection")
    weak, strong = certificate.parameters
    tiny = replace(strong, mle=replace(strong.mle, linear_rate=Fraction(107, 10**19)))
    said = words(replace(certificate, parameters=(weak, tiny)))
    assert "may be up to 0.209 a stage, and the proven 1.07e-17 is only a lower limit" in said
    assert "linear, ≤ 0.209·n" in said
    assert said.count("1.07e-17") == 1


def test_a_failure_of_c1_is_not_told_as_a_lasting_trap_unless_that_is_proven():
    certificate = certeq.check(CASES / "brief-trap.yaml")
    assert certificate.parameters[3].mle.growth != "linear"
    assert not re.search("never found|for ever", words(certificate))
    assert "held in such a trap for ever" in words(certeq.check("inspection"))
    assert "held there, is left open" in words(certeq.check("inspection", bounds=False))


def test_a_repair_is_least_only_for_its_own_x_star():
    family = certeq.load(CASES / "repair.yaml")
    assert certeq.check(with_signals(family, [Cell(0, 1)])).conditions.C1
    assert "2 cells (the search found no smaller set for this x*; with another, fewer may do)" in words(
        certeq.repair(family)
    )


@pytest.mark.parametrize("example", ["informative", "bias-repairs", "safe-row"])
def test_weaker_claims_of_growth_do_not_change_the_conditions_in_a_report(example):
    document = certeq.check(example).to_dict()
    for claims in document["parameters"]:
        claims["mle"] = {"growth": "open", "bound": None, "linear_rate": None}
        claims["value_biased"] = {"growth": "at-most-logarithmic", "bound": None, "log_coefficient": None}
        claims["cost_biased"] = claims["value_biased"]
        claims["any_learner"] = {"log_coefficient": "-1"}
        claims["probing"] = {"growth": "open", "log_coefficient": None}
    said = report_text(document)
    for name in ("C1", "C2"):
        assert (f"{name} fails" in said) == (not document["conditions"][name])
    assert ("The plain MLE is enough: its loss is bounded" in said) == document["conditions"]["C1"]
    assert "-1·log n" not in said


def test_a_report_takes_a_trap_from_its_witness():
    document = certeq.check("inspection").to_dict()
    document["parameters"][1]["mle"] |= {"growth": "open", "linear_rate": None}
    assert "it can be made to lose at least 0.208 a stage" in report_text(document)


@pytest.mark.parametrize("seed", range(3))
def test_a_shortened_table_has_the_parameters_that_the_verdict_speaks_of(seed):
    family = certeq.Family.bernoulli(np.random.default_rng(seed).integers(1, 4, (30, 2, 2)) / 4)
    certificate = certeq.check(family, horizon=100)
    lines = worst_first(certificate, 12)
    above_the_tables, _, tables = words(certificate).partition("if true")
    named = set(re.findall(r'"(t\d+)"', above_the_tables.partition("By unknown")[0]))
    assert named
    assert named <= {claims.name for claims in lines}
    assert named <= set(tables.split())
    bounds = [claims.value_biased.bound_at_horizon for claims in certificate.parameters]
    assert max(claims.value_biased.bound_at_horizon for claims in lines) == max(bounds)
