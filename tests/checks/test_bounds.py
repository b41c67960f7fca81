import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from known import FAMILIES
from mpmath import mp
from oracles.conditions import real, truth_of

import certeq
from certeq.checks.bounds.compensation import Compensator, Shape
from certeq.checks.bounds.logarithms import added, ceiling
from certeq.checks.bounds.upper import _log_tails_by_gap
from certeq.checks.conditions.frontier import Frontier, Row
from certeq.model.rationals import to_fmpq
from certeq.strategies import families
from certeq.symbolic.strategies import COST_BIASED

STRATEGIES = ("mle", "value-biased", "cost-biased")


def assert_above(claims, strategy, worst):
    loss = claims.loss_of(strategy)
    assert worst <= loss.bound_at_horizon
    # Only a loss that is bounded because waiting gives rivals away may lack a figure.
    assert (loss.bound is not None) == (loss.growth == "bounded") or (loss.bound is None and loss.witness.waiting)
    assert loss.bound is None or loss.bound_at_horizon <= loss.bound


@pytest.mark.parametrize("name", FAMILIES)
def test_no_bound_is_below_a_known_worst_case(name):
    case = FAMILIES[name]
    certificate = certeq.check(case["game"], horizon=case["t0"]["horizon"])
    for claims in certificate.parameters:
        for strategy, worst in case[claims.name]["worst_case_loss"].items():
            assert_above(claims, strategy, Fraction(worst))
    assert certeq.verify(certificate).errors == ()


@settings(max_examples=80)
@given(families(max_parameters=3, max_rows=2, max_columns=2), st.sampled_from([1, 2, 5]), st.sampled_from(["5/4", 2]))
def test_no_bound_is_below_the_worst_case_by_brute_force(family, horizon, exponent):
    certificate = certeq.check(family, horizon=horizon, exponent=exponent)
    truth = truth_of(certificate)
    for k, claims in enumerate(certificate.parameters):
        for strategy in STRATEGIES:
            assert_above(claims, strategy, truth.worst_case(k, strategy, horizon, certificate.exponent))


@settings(max_examples=70)
@given(families(), st.sampled_from([None, 3, 10**6, 10**18]))
def test_growth_and_beta_follow_the_theorems_and_verify(family, horizon):
    certificate = certeq.check(family, horizon=horizon)
    truth = truth_of(certificate)
    rank = sorted(set(truth.values)).index
    for k, claims in enumerate(certificate.parameters):
        assert claims.largest_loss == max(0, *(truth.loss(k, x, j) for x in truth.x_star for j in truth.columns))
        assert claims.mle.growth == "bounded" or not claims.C1
        for loss, weighted in ((claims.value_biased, False), (claims.cost_biased, True)):
            with mp.workdps(100):
                beta = mp.fsum(
                    (rank(truth.values[other]) - rank(truth.values[k]) if weighted else 1) * slope(truth, k, other)
                    for other in truth.higher(k)
                )
            assert beta <= real(loss.beta) <= beta * (1 + 1e-6)
            assert loss.log_coefficient <= 1.5 * float(beta) * (1 + 1e-6)
            if loss.witness.waiting is None:
                assert (loss.growth == "bounded") == (claims.C2 or beta == 0)
                assert claims.C2 or float(loss.log_coefficient) == pytest.approx(1.5 * float(beta), rel=1e-6)
            if loss.growth != "bounded":
                assert claims.any_learner.log_coefficient <= loss.log_coefficient
    assert certeq.verify(certificate).errors == ()


def slope(truth, true, other):
    x = truth.x_star[other]
    losing = [j for j in truth.columns if truth.loss(true, x, j) > 0]
    return max((real(truth.loss(true, x, j)) / truth.divergence(true, other, x, j) for j in losing), default=0)


@given(st.floats(1.01, 10), st.integers(2, 50), st.integers(1, 400))
def test_the_tail_bound_is_just_above_the_sum(exponent, first, last):
    for gap, tail in enumerate(_log_tails_by_gap(COST_BIASED, 3, exponent, first, last), 1):
        exact = math.fsum(t ** -(gap * exponent) for t in range(first, last + 1))
        assert exact * (1 - 1e-12) <= math.exp(tail) <= exact * 1.04


@given(st.floats(-1e4, 1e4) | st.integers(-30, 30).map(lambda power: power * math.log(10) - 2e-9))
def test_the_ceiling_is_just_above_the_amount(logarithm):
    with mp.workdps(40):
        assert 1 + 1e-9 < real(ceiling(logarithm)) / mp.exp(logarithm) < 1 + 2e-8


@pytest.mark.parametrize("other", [-math.inf, 0.0, math.inf])
def test_a_sum_that_is_not_a_number_is_never_a_bound(other):
    for logarithm in (added(math.nan, other), added(other, math.nan)):
        with pytest.raises(certeq.SolverError):
            ceiling(logarithm)


@given(
    st.lists(st.tuples(st.integers(-20, 20), st.integers(0, 300)).filter(lambda row: row[1] or row[0] < 0), max_size=5),
    st.sampled_from([0, 0, 1, 30]),
    st.tuples(st.integers(1, 50), st.integers(0, 3), st.floats(1, 1000), st.sampled_from([-math.inf, -3, 2, 9])),
)
def test_no_delta_on_a_fine_grid_gives_a_lower_compensated_bound(pairs, for_equal_values, numbers):
    rows = [Row(fmpq(loss, 20), fmpq(learned, 100)) for loss, learned in pairs]
    frontier, shape = Frontier.of(rows), Shape(*numbers)
    least = max(frontier.least_m(fmpq(0)), fmpq(for_equal_values)) or fmpq(1, 100)
    compensator = Compensator(SimpleNamespace(frontier=frontier, least_m=least, largest_step=0), fmpq(1, 8))
    log_bound, chosen = compensator.settled(shape, compensator.best(shape)[1])
    assert all(loss <= to_fmpq(chosen.M) * learned - to_fmpq(chosen.delta) for loss, learned in rows)

    deltas = np.geomspace(1e-9, 1e9, 5000).clip(max=float(frontier.limit or 1e9))
    needed = [(float(loss) + deltas) / float(learned) for loss, learned in rows if learned]
    ms = np.max([np.full(len(deltas), float(least)), *needed], axis=0)
    a = ms * shape.growth / 8
    bounds = np.maximum(a * (np.log(a / deltas) - 1), 0) + ms * (shape.higher + shape.equal)
    bounds += deltas * math.exp(shape.log_visits)
    assert math.exp(log_bound) <= bounds.min() * 1.001


def test_the_headline_verdicts():
    def claims(name, parameter):
        return certeq.check(FAMILIES[name]["game"]).parameters[parameter]

    assert float(claims("safe-row", 0).any_learner.log_coefficient) == pytest.approx(1 / (2 * math.log(2)), rel=1e-9)
    assert claims("safe-row", 0).value_biased.growth == "logarithmic"
    assert claims("late-trap", 0).mle.growth == claims("trap-behind-the-truth", 1).mle.growth == "linear"
    assert claims("unreachable-trap", 0).mle.growth == "bounded"
    assert 10**38 < claims("near-tie", 1).mle.bound < 10**41


def test_without_bounds_the_certificate_keeps_to_the_paper():
    low, high = certeq.check("safe-row", bounds=False).parameters
    assert (low.mle.growth, low.value_biased.growth) == ("bounded", "at-most-logarithmic")
    assert (high.mle.growth, high.value_biased.growth) == ("open", "bounded")
    assert low.mle.bound is high.value_biased.bound is None
