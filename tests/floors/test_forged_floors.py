"""Each part of a plan, a marker or a cover is broken in turn, and must be rejected for the right reason."""

import copy
from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest
from floor_cases import CASES, checked
from forging import at, changed, paths, scaled

import certeq
from certeq.checks.certificate.stored import stored_certificate

LOSS = ("value_biased",)
PLAN = (*LOSS, "witness", "plan")
MARKERS = (*LOSS, "witness", "waiting", "markers")
COVER = ("any_learner", "cover")


@cache
def honest(name):
    certificate, true = checked(name)
    return certificate.to_dict(), ("parameters", true)


def reasons(name, *changes):
    document, entry = honest(name)
    for path, change in changes:
        place = (*entry, *path)
        document = changed(document, place, change(at(document, place)) if callable(change) else change)
    return " ".join(certeq.verify(document).errors)


def heavier(rivals):
    return [[rival, scaled(weight, "1.000001")] for rival, weight in rivals]


@pytest.mark.parametrize("name", CASES)
def test_the_honest_certificate_is_valid_and_reads_back_whole(name):
    document, _ = honest(name)
    assert reasons(name) == ""
    assert stored_certificate(copy.deepcopy(document)).to_dict() == document


@pytest.mark.parametrize(
    ("name", "path", "change", "reason"),
    [
        ("inspection", (*LOSS, "log_floor"), lambda floor: scaled(floor, "1.000001"), "above what its plan proves"),
        ("inspection", (*PLAN, "log_floor"), "1", "above what the plan proves"),
        ("inspection", PLAN, None, "above what its plan proves"),
        ("inspection", (*PLAN, "rivals"), heavier, 'no column serves the plan at the estimate "t1"'),
        ("inspection", (*PLAN, "rivals"), [[0, "1"]], "value is not higher"),
        ("inspection", (*PLAN, "replies"), [], 'no column serves the plan at the estimate "t0"'),
        ("inspection", (*PLAN, "replies"), [[0, 1]], 'no column serves the plan at the estimate "t0"'),
        ("inspection", (*PLAN, "replies"), [[0, 0], [1, 0]], 'no column serves the plan at the estimate "t1"'),
        ("inspection", (*PLAN, "replies"), [[0, 0], [0, 1]], "listed twice"),
        ("inspection", (*PLAN, "kept_out"), [[1, 0]], "a guard has a lower value"),
        ("inspection", (*PLAN, "kept_out"), [[1, 1]], "a guard has a lower value"),
        ("cut", (*PLAN, "rivals"), heavier, "no column serves"),
        ("another holds", (*PLAN, "way_in"), [], "ρ is not below 1|may fall behind"),
        ("another holds", (*PLAN, "kept_out"), [], 'no column serves the plan at the estimate "t0"'),
        ("another holds", (*PLAN, "kept_out"), [[0, 2]], "may fall behind"),
        ("another holds", (*PLAN, "way_in"), [[0, 0, "1"]], "step 1 of the way in cannot occur"),
        ("another holds", (*PLAN, "way_in"), lambda steps: [*steps[:-1], [1, 0, "7"]], "cannot occur"),
        ("ruled out first", (*PLAN, "way_in"), [], "no column serves"),
        ("marked rival", (*PLAN, "rivals"), [[0, "0.001"]], "no column serves"),
        ("given away", (*LOSS, "witness", "waiting"), None, "not proven bounded"),
        ("marked estimate", MARKERS, [], "not proven bounded"),
        ("marked estimate", MARKERS, [[2, 1]], "marker's value is not higher"),
        ("marked estimate", MARKERS, [[1, 0]], "only a parameter of equal or higher value"),
        ("marked rival", MARKERS, [[1, 0]], "may rule a marker out"),
        ("marked rival", MARKERS, [[1, 1]], "does not tell against"),
        ("another holds", (*LOSS, "witness", "waiting"), {"markers": [[1, 2]]}, "does not tell against"),
        ("one of two lasts", (*LOSS, "growth"), "bounded", "not proven bounded"),
        ("cut", ("any_learner", "log_coefficient_upper"), lambda upper: scaled(upper, "0.9999"), "does not prove"),
        ("cut", ("any_learner", "log_coefficient_upper"), None, "a cover but no"),
        ("cut", COVER, None, "needs a cover"),
        ("cut", (*COVER, "nodes"), lambda nodes: nodes[:-1], "leaves a piece out"),
        ("cut", (*COVER, "nodes"), lambda nodes: [*nodes, {}], "a node with no piece"),
        ("cut", (*COVER, "nodes"), lambda nodes: nodes[-1:], "does not prove"),
        ("cut", (*COVER, "nodes"), [{}], "does not prove"),
        ("cut", (*COVER, "nodes"), lambda nodes: [{"cut": ["0", "0"]}, nodes[-1], {}], "does not prove"),
        ("cut", (*COVER, "nodes"), [{"x": ["1", "-1", "0"]}], "negative"),
    ],
)
def test_a_forgery_is_rejected_for_its_reason(name, path, change, reason):
    found = reasons(name, (path, change))
    assert any(option in found for option in reason.split("|")), found


@pytest.mark.parametrize("name", ["cut", "another holds", "ruled out first", "marked estimate"])
def test_no_damage_to_a_witness_crashes_the_verifier_or_proves_a_false_claim(name):
    document, entry = honest(name)
    loss = at(document, (*entry, *LOSS))
    false = changed(document, (*entry, *LOSS, "log_floor"), str(F(loss["log_coefficient"]) * 2 + 1))
    inside = [path for path in paths(at(document, entry)) if {"plan", "waiting", "cover"} & set(path[:-1])]
    rng = np.random.default_rng(0)
    damages = [None, -1, 0, 1, 10**9, "x", "9" * 400, [], [[]], {}, True]
    for k in rng.permutation(len(inside))[:25].tolist():
        if inside[k][0] != "cost_biased":
            assert not certeq.verify(changed(false, (*entry, *inside[k]), damages[rng.integers(len(damages))])).valid


@pytest.mark.parametrize("float_filter", [True, False])
def test_heavier_weights_are_rejected_in_a_family_large_enough_for_the_float_filter(float_filter):
    document, true = large()
    place = ("parameters", true, *PLAN, "rivals")
    forged = changed(document, place, heavier(at(document, place)))
    for other, entry in enumerate(forged["parameters"]):
        if other != true:
            entry.update(mle=None, value_biased=None, cost_biased=None, any_learner=None)
    assert certeq.verify(changed(forged, place, at(document, place)), float_filter=float_filter).errors == ()
    assert "no column serves" in " ".join(certeq.verify(forged, float_filter=float_filter).errors)


@cache
def large():
    means = np.random.default_rng(0).integers(1, 10, (40, 4, 4)) / 10
    means[:, 0] = 0.5
    certificate = certeq.check(certeq.Family.bernoulli(means))
    floors = [claims.value_biased.log_floor for claims in certificate.parameters]
    return certificate.to_dict(), floors.index(max(floors))


def test_a_rival_that_the_wait_hides_must_pay_although_it_has_no_weight():
    """The stages at t2 reveal t1, and lose less than t1's own. They are not rare, as waiting hides t2 too."""
    means = [[[0.5], [0.1], [0.45]], [[0.5], [0.6], [0.1]], [[0.5], [0.1], [0.9]]]
    document = certeq.check(certeq.Family.bernoulli(means)).to_dict()
    plan = document["parameters"][0]["value_biased"]["witness"]["plan"]
    plan.update(rivals=[[1, "0.7"]], log_floor="0")  # Just under 0.4/Î, the most that t1's own stage allows.
    assert 'no column serves the plan at the estimate "t2"' in " ".join(certeq.verify(document).errors)
