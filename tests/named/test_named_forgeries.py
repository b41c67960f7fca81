"""A certificate about named laws that is false in one place is rejected, and interval traps hold in plain play."""

import math
from fractions import Fraction

import numpy as np
import pytest
from forging import at, changed, forgeries, paths
from scipy import stats

import certeq
from certeq import Family

# Row 1 is better under t0 and worse under t1 and t2. Column 1 shows which of those two is true on row 0.
GAME = Family.gaussian([[[0, 0], [1, 1]], [[0, 0], [-1, -1]], [[0.5, 0.25], [-1, -1]]])
COUNTS = Family.poisson([[[2], [4]], [[2], [0]], [[2], [1]]])
MIXED = certeq.load(
    {
        "unknowns": {"p": [0.8, 0.4], "m": [1, 0]},
        "parameters": [{"distributions": [[{"0": "1-p", "1": "p"}], [{"gaussian": "m", "sd": 1}]]}],
    }
)
TRAP = ("parameters", 0, "mle", "witness", "interval_trap")


def errors_of(document):
    return " ".join(certeq.verify(document).errors)


@pytest.mark.parametrize("family", [GAME, COUNTS, MIXED, "packet-loss"])
def test_each_false_claim_is_rejected(family):
    document = certeq.check(family, horizon=10**4).to_dict()
    assert not errors_of(document)
    false = [(path, value) for path, value in forgeries(document) if path[0] != "grid"]
    accepted = [path for path, value in false if not errors_of(changed(document, path, value))]
    assert not accepted


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("rate",), "0.9", "rate is not what its stages prove"),
        (("offset",), "0", "offset does not cover"),
        (("anchor",), 0, "does not break C1"),
        (("guards",), [0], "not tolerated"),
        (("stages",), [], "ρ is not below 1"),
        (("stages", 0, 0), 0, "may not play row 0"),
        (("stages", 0, 2), [None, None], "ρ is not below 1"),
        (("stages", 0, 2), [None, "0.01"], "ρ is not below 1"),
        (("stages", 0, 2), ["-3", "-4"], "is empty"),
        (("stages", 0, 2), ["-3", "-3"], "single point"),
        (("stages", 0, 2), [None, "-5000"], "too far"),
        (("stages", 0, 2), "1", "expected a list"),
    ],
)
def test_a_forged_interval_trap_is_rejected_with_its_reason(path, value, reason):
    document = certeq.check(GAME).to_dict()
    assert reason in errors_of(changed(document, (*TRAP, *path), value))


def test_no_damage_to_a_trap_or_a_law_crashes_the_verifier():
    document = certeq.check(COUNTS).to_dict()
    cell = ("game", "parameters", 1, "distributions", 1, 0)
    for root in (TRAP, cell):
        for path in paths(at(document, root), root):
            for value in (None, "-1/2", [], {"gaussian": "0"}, 10**30):
                if value != at(document, path) and not (value is None and path[-2:] == (2, 1)):
                    assert errors_of(changed(document, path, value)) or (path, value) == ((*TRAP, "guards"), [])


def test_a_late_first_stage_and_a_false_reach_are_rejected():
    document = certeq.check(GAME).to_dict()
    late = changed(document, ("parameters", 0, "value_biased", "witness", "first_stage"), 3)
    assert "first_stage is too late" in errors_of(late)
    claim = {"growth": "bounded", "bound": None, "linear_rate": None}
    reach = claim | {"witness": {"s": [], "reach": {"estimates": [0], "teams": []}}}
    assert "laws of its own" in errors_of(changed(document, TRAP[:3], reach))


def test_equal_laws_put_a_trap_out_of_reach():
    # The first parameter's own row never parts it from the second, which therefore never becomes the estimate.
    certificate = certeq.check(Family.gaussian([[[4, 3], [0, 0]], [[4, 3], [0, 9]]]))
    claims = certificate.parameters[0]
    assert (claims.mle.growth, claims.mle.bound, claims.mle.witness.reach.estimates) == ("bounded", 0, (0,))
    assert certeq.verify(certificate).valid


def test_a_certain_truth_is_never_left_if_it_comes_first():
    means = [[[1], [0]], [[1], [5]]]
    certificate = certeq.check(Family.poisson(means, objective="minimize"))
    assert (certificate.parameters[0].C1, certificate.parameters[0].mle.bound) == (False, 0)
    assert certeq.verify(certificate).valid
    later = certeq.check(Family.poisson(means[::-1], objective="minimize")).to_dict()
    assert later["parameters"][1]["mle"]["growth"] == "linear"
    claim = certificate.to_dict()["parameters"][0]["mle"]
    claim["witness"]["reach"]["estimates"] = [1]
    assert "laws of its own" in errors_of(changed(later, ("parameters", 1, "mle"), claim))


def test_a_way_in_that_is_shared_with_a_far_truth_is_dropped_for_it():
    family = Family.poisson([[[10**9], [mean * 10**9]] for mean in (5, 2, 2.0001, 0.9999)])
    assert certeq.verify(certeq.check(family)).valid
    far = Family.gaussian([[[0], [mean]] for mean in (1, 2, 10**4, -1)])
    assert certeq.verify(certeq.check(far)).valid


def test_a_lead_below_the_verifiers_rounding_is_not_relied_on():
    close = 2 + Fraction(1, 10**200)
    family = Family.poisson([[[1], [3]], [[1], [close]], [[1], [2]], [[1], [0.5]]])
    assert certeq.verify(certeq.check(family)).valid


@pytest.mark.parametrize("family", [GAME, COUNTS])
def test_a_trap_holds_at_least_as_often_as_its_rate_says(family):
    certificate = certeq.check(family)
    trap = certificate.parameters[0].mle.witness.interval_trap
    means = np.array([float(law.mean) for law in family.laws])[family.law_ids]
    rows_of = np.array([claims.x_star for claims in certificate.parameters], float).argmax(axis=1)
    losses = float(certificate.parameters[0].value) - means[0, rows_of, trap.column]
    rng = np.random.default_rng(0)
    runs = 20_000
    logs = np.zeros((runs, len(means)))
    held = np.ones(runs, bool)
    for stage in [*trap.stages, *[None] * 40]:
        estimates = logs.argmax(axis=1)
        cells = means[:, rows_of[estimates], stage.column if stage else trap.column]
        seen = rng.normal(cells[0]) if family is GAME else rng.poisson(cells[0])
        logs += (stats.norm.logpdf(seen, cells) if family is GAME else stats.poisson.logpmf(seen, cells)).T
        if stage:
            low, high = stage.outcomes
            held &= (rows_of[estimates] == stage.row) & (low is None or seen >= low) & (high is None or seen <= high)
        else:
            held &= losses[estimates] >= losses[trap.anchor]
    chance = float(trap.rate / Fraction(losses[trap.anchor]))
    assert chance > 0.01
    assert held.mean() >= chance - 4 * math.sqrt(chance / runs)
