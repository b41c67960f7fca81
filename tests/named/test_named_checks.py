"""Certificates of Gaussian and Poisson families: known constants, finely binned games, and plain simulation."""

import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import certeq
from certeq import Family
from certeq.checks.verifier.certificate import check_certificate
from certeq.model.laws import GaussianLaw, PoissonLaw
from certeq.strategies import families

named_families = st.sampled_from(["gaussian", "poisson"]).flatmap(lambda law: families(law=law, min_parameters=2))
GRIDS = {
    "gaussian": {"unknowns": {"a": [0, 0.5, 1], "b": [0.25, 0.75, 2]}, "sd": 0.5},
    "poisson": {"unknowns": {"a": [0, 2, 4], "b": [1, 3, 5]}},
}


def grid(law, matrix):
    return certeq.load(GRIDS[law] | {"parameters": [{law: matrix}]})


def bandit(means, raised):
    """The means, and a rival for each arm but the first, which raises that arm alone."""
    rivals = [[raised[k] if arm == k else mean for arm, mean in enumerate(means)] for k in range(1, len(means))]
    return [[[mean] for mean in arms] for arms in [means, *rivals]]


@pytest.mark.parametrize("sds", [(1, 1, 1, 1), (2, 0.5, 3, 0.25)])
def test_gaussian_arms_give_the_lai_robbins_constant(sds):
    means, raised = (1, 0.5, 0, -2), (None, 1.5, 1.25, 3)
    certificate = certeq.check(Family.gaussian(bandit(means, raised), sd=[[sd] for sd in sds]))
    constant = sum((1 - means[k]) * 2 * sds[k] ** 2 / (raised[k] - means[k]) ** 2 for k in (1, 2, 3))
    claims = certificate.parameters[0]
    assert float(claims.any_learner.log_coefficient) == pytest.approx(constant, rel=1e-9)
    assert 0 <= float(claims.value_biased.beta) / constant - 1 < 1.2e-8
    assert claims.value_biased.growth == "logarithmic"
    assert certeq.verify(certificate).valid


def test_poisson_arms_give_the_lai_robbins_constant():
    means, raised = (5, 3, 0.5, 0), (None, 6, 8, 7)
    claims = certeq.check(Family.poisson(bandit(means, raised))).parameters[0]
    pairs = list(zip(means, raised, strict=True))[1:]
    constant = sum((5 - mean) / (high - mean + (mean and mean * math.log(mean / high))) for mean, high in pairs)
    assert float(claims.any_learner.log_coefficient) == pytest.approx(constant, rel=1e-9)


def binned(family, width):
    """The game in bins of this width, or cut off at the count 8/width. One chance is moved to keep each mean exact."""

    def cell(law):
        if isinstance(law, PoissonLaw):
            points = [Fraction(k) for k in range(round(8 / width))]
            chances = stats.poisson.pmf(np.array(points, float), float(law.mean))
        else:
            points = [Fraction(k) * Fraction(width) for k in range(-round(9 / width), round(9 / width) + 1)]
            edges = np.array(points, float)
            upper, lower = (stats.norm.sf(abs(edges - float(law.mean)) + side * width / 2) for side in (-1, 1))
            chances = upper - lower
        exact = [Fraction(chance) for chance in chances]
        exact = [chance / sum(exact) for chance in exact]
        middle = int(np.argmax(chances))
        moved = (Fraction(str(law.mean)) - sum(map(Fraction.__mul__, points, exact))) / (points[1] - points[0])
        exact[middle] -= moved
        exact[middle + 1] += moved
        return dict(zip(map(str, points), (f"{p.numerator}/{p.denominator}" for p in exact), strict=True))

    cells = list(map(cell, family.laws))
    matrices = [[[cells[law] for law in row] for row in game] for game in family.law_ids]
    return certeq.load({"parameters": [{"distributions": matrix} for matrix in matrices]})


@pytest.mark.parametrize("make", [Family.gaussian, Family.poisson])
def test_finely_binned_games_converge_to_the_same_numbers(make):
    family = make([[[2, 2], [1, 0.5]], [[2, 2], [2.5, 3]]])

    def numbers(game):
        certificate = certeq.check(game)
        low, high = certificate.parameters
        verdicts = [(each.C1, each.C2, each.mle.growth, each.value_biased.growth) for each in (low, high)]
        amounts = [certificate.lemma_5_2.M, low.value_biased.beta, low.any_learner.log_coefficient]
        return verdicts, np.array([*amounts, low.value_biased.log_floor], float)

    verdicts, exact = numbers(family)
    errors = []
    for width in (1, 0.5, 0.125):
        found, amounts = numbers(binned(family, width))
        assert found == verdicts
        errors.append(abs(amounts / exact - 1).max())
    # Bins of width w lose a share w²/12 of the information.
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < (0.125**2 / 10 if make == Family.gaussian else 1e-7)


@given(named_families)
@settings(max_examples=30)
def test_certificates_verify_and_rest_on_this_project_alone(family):
    certificate = certeq.check(family, horizon=1000)
    verification = certeq.verify(certificate, game=family)
    assert verification.valid, verification.errors
    assert {claim.basis for claim in verification.claims} == {"this project"}
    assert not any("Theorem" in claim.statement for claim in verification.claims)
    assert "Theorem" not in str(certificate)
    assert all(claims.mle.bound is not None for claims in certificate.parameters if claims.C1)
    assert all(claims.value_biased.bound is not None for claims in certificate.parameters if claims.C2)


@pytest.mark.parametrize("law", GRIDS)
@pytest.mark.parametrize("matrix", [[["a"], ["b"]], [["a", 1], [0.5, "b"]], [["a", "2*a"], ["b", "a"]]])
def test_grids_verify_with_the_float_filter_and_without(law, matrix):
    certificate = certeq.check(grid(law, matrix), horizon=10**4)
    assert certificate.factors
    for float_filter in (True, False):
        verification = check_certificate(certificate.to_dict(), float_filter=float_filter)
        assert verification.valid, verification.errors


def played(family, true, reply, bias, stages, rng, runs=1000):
    """The mean loss and its standard error, stage by stage, against a reply to each estimate."""
    claims = certeq.check(family, bounds=False).parameters
    values = np.array([float(each.value) for each in claims])
    mixes = np.array([each.x_star for each in claims], float)
    means = np.array([float(law.mean) for law in family.laws])[family.law_ids]
    sds = np.array([float(law.variance) ** 0.5 for law in family.laws])[family.law_ids]
    losses = values[true] - mixes @ means[true]
    logs = np.zeros((runs, len(values)))
    total = np.zeros(runs)
    for stage in range(1, stages + 1):
        estimates = logs.argmax(axis=1)
        if bias:
            likely = logs >= logs.max(axis=1, keepdims=True) - 1.5 * math.log(stage)
            best = np.where(likely, values, -np.inf).max(axis=1, keepdims=True)
            estimates = np.where(likely & (values == best), logs, -np.inf).argmax(axis=1)
        columns = reply(losses)[estimates]
        rows = (rng.random((runs, 1)) > mixes[estimates].cumsum(axis=1)[:, :-1]).sum(axis=1)
        total += losses[estimates, columns]
        if isinstance(family.laws[0], GaussianLaw):
            seen = rng.normal(means[true, rows, columns], sds[true, rows, columns])
            logs += stats.norm.logpdf(seen, means[:, rows, columns], sds[:, rows, columns]).T
        else:
            logs += stats.poisson.logpmf(rng.poisson(means[true, rows, columns]), means[:, rows, columns]).T
    return total.mean(), total.std() / math.sqrt(runs)


@pytest.mark.parametrize(
    "family",
    [
        grid("gaussian", [["a"], ["b"]]),
        grid("poisson", [["a"], ["b"]]),
        Family.gaussian(
            [[[1, 0], [0, 1]], [[2, 0], [0, 1]], [[1, 0], [0, 3]]], sd=[[[1, 1], [1, sd]] for sd in (1, 1, 2)]
        ),
    ],
)
def test_plain_simulation_lies_between_the_traps_and_the_bounds(family):
    rng = np.random.default_rng(0)
    stages = 120
    for true, claims in list(enumerate(certeq.check(family, horizon=stages).parameters))[1::2]:
        for loss, bias in ((claims.mle, False), (claims.value_biased, True)):
            mean, error = played(family, true, lambda losses: losses.argmax(axis=1), bias, stages, rng, 300)
            assert mean <= loss.bound_at_horizon + 4 * error + 1e-9
            if loss.growth == "linear" and family.shape[2] == 1:
                assert mean + 4 * error >= loss.witness.interval_trap.loss_at_least(stages)


def test_checking_loads_no_sympy():
    program = "import sys, certeq; str(certeq.check('packet-loss')); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("law", ["gaussian", "poisson"])
@pytest.mark.parametrize("wanted", [{"satisfying": "C1"}, {"violating": "C2"}])
@given(data=st.data())
@settings(max_examples=5)
def test_the_hypothesis_strategies_draw_named_laws(law, wanted, data):
    family = data.draw(families(law=law, objective="minimize", **wanted))
    conditions = certeq.check(family, bounds=False).conditions
    assert {each.kind.lower() for each in family.laws} == {law}
    assert conditions.C1 if "satisfying" in wanted else not conditions.C2
