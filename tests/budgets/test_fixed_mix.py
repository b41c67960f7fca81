"""The best fixed mix, and the advice for a horizon."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import linprog

import certeq
from certeq.checks.bounds.fixed_mix import best_fixed_mix
from certeq.checks.conditions.solved import solve_family
from certeq.reports.verdict import verdict
from certeq.strategies import families


def least_rate(certificate):
    family = certificate.game
    losses = np.concatenate(
        [
            float(family.signed(1) * claims.value) - np.array(family.payoffs(k).tolist(), float).T
            for k, claims in enumerate(certificate.parameters)
        ]
    )
    count, height = losses.shape
    ones = [[1] * height + [0]]
    return linprog([0] * height + [1], np.c_[losses, -np.ones(count)], np.zeros(count), ones, [1]).fun


@settings(max_examples=30)
@given(families(max_parameters=4))
def test_the_rate_is_that_of_a_linear_program(family):
    certificate = certeq.check(family)
    assert float(certificate.fixed_mix.rate) == pytest.approx(least_rate(certificate), abs=1e-7)
    assert certeq.verify(certificate).valid


def test_the_rate_is_exact_where_floats_cannot_tell_the_replies_apart():
    tiny = Fraction(1, 10**25)
    chances = [Fraction(1, 2) + k * tiny for k in range(5)]
    family = certeq.Family.bernoulli([[[a, 1], [b, 1], [c, 1]] for a, b, c in product(chances[::4], chances, chances)])
    fixed = best_fixed_mix(solve_family(family))
    assert (fixed.x, fixed.rate) == ((Fraction(1, 3),) * 3, tiny * 8 / 3)


def test_at_a_short_horizon_the_headline_is_not_to_learn():
    family = certeq.Family.bernoulli([[[a], [b]] for a, b in product([0.5, 0.52], repeat=2)])
    short, long = (verdict(certeq.check(family, horizon=horizon)) for horizon in (100, 10**6))
    assert short[0].text.startswith(
        "For 100 stages, do not learn, and play the fixed mix (1/2, 1/2): it loses at most 1,"
    )
    assert "do not learn" not in long[0].text
    assert "the best fixed mix (1/2, 1/2) loses at most 0.01 a stage" in long[-1].text


def test_the_advice_for_the_long_run_says_so_where_the_horizon_has_other_advice():
    said = [paragraph.text for paragraph in verdict(certeq.check("inspection", horizon=3))]
    assert said[0].startswith("For 3 stages, do not learn")
    assert said[1].startswith("In the long run, use the value-biased strategy")


@settings(max_examples=25)
@given(families(min_parameters=2, max_parameters=3))
def test_the_headline_names_a_strategy_with_the_least_bound(family):
    certificate = certeq.check(family, horizon=50)
    names = {"plain MLE": "mle", "value-biased": "value-biased", "cost-biased": "cost-biased"}
    bounds = {
        text: max(p.loss_of(name).bound_at_horizon for p in certificate.parameters) for text, name in names.items()
    }
    bounds["fixed mix"] = 50 * certificate.fixed_mix.rate
    headline = next(each.text for each in verdict(certificate) if not each.text.startswith("Drop the pinned"))
    (named,) = (text for text in bounds if text in headline.split(":")[0])
    assert bounds[named] == min(bounds.values())
