"""`family.mean` and `family.law`, as a learner's author reads them."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import certeq
from certeq.strategies import families


def test_names_and_numbers_give_the_same_cell():
    family = certeq.load("inspection")
    for place in [("strong-scanner", "road", "road"), (1, 1, 1), (np.int64(1), "road", 1)]:
        assert family.mean(*place) == Fraction(4, 5)
        assert family.law(*place) == {0: Fraction(1, 5), 1: Fraction(4, 5)}
    assert family.law(0, 0, 0) == family.law(1, 0, 0) != family.law(1, 1, 1)
    assert len({family.law(k, 0, 0) for k in family.names}) == 1


def test_a_game_of_unknowns_is_named_in_any_order():
    family = certeq.load("four-channels")
    name = ",".join(reversed(family.names[5].split(",")))
    assert family.law(name, 0, 1) is family.law(5, 0, 1)


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        (("weak-scaner", 0, 0), "weak-scanner"),
        ((2, 0, 0), "no parameter 2"),
        ((-1, 0, 0), "no parameter -1"),
        ((0, "sea", 0), 'unknown row "sea"'),
        ((0, 0, 2), "no column 2"),
        ((0, 0, None), "unknown column"),
    ],
)
def test_a_cell_that_is_not_there_is_an_error(place, cause):
    with pytest.raises(certeq.InputError, match=cause):
        certeq.load("inspection").mean(*place)


@settings(max_examples=30)
@given(families())
def test_a_finite_law_is_a_distribution_whose_means_give_the_value(family):
    means = np.empty(family.shape, object)
    for place in np.ndindex(family.shape):
        law = family.law(*place)
        rewards = {reward: Fraction(str(reward).partition("@")[0]) for reward in law}
        means[place] = family.mean(*place)
        assert sum(law.values()) == 1
        assert means[place] == sum(law[reward] * number for reward, number in rewards.items())
        assert law.variance == sum(law[reward] * (number - law.mean) ** 2 for reward, number in rewards.items())
        assert [law.log_likelihood(reward) for reward in law] == pytest.approx(list(map(math.log, law.values())))
    sign = -1 if family.objective == "minimize" else 1
    for matrix, solution in zip(means, certeq.solve(family).parameters, strict=True):
        assert min(sign * np.array(solution.x_star) @ matrix) == sign * solution.value


def test_a_reward_may_be_spelled_in_any_way():
    law = certeq.Family.deterministic([[["1/10"]]]).law(0, 0, 0)
    assert law[0.1] == law["1/10"] == law.likelihood(Fraction(1, 10)) == 1
    assert (law.likelihood(0), law.log_likelihood(0)) == (0, -math.inf)
    assert "rain" not in law


def test_named_laws_agree_with_scipy():
    gaussian = certeq.Family.gaussian([[[0.25]]], sd=2, objective="minimize").law(0, 0, 0)
    assert (gaussian.kind, gaussian.mean, gaussian.sd) == ("gaussian", Fraction(1, 4), 2)
    for reward in (-300.5, 0, math.pi):
        assert gaussian.log_likelihood(reward) == pytest.approx(stats.norm(0.25, 2).logpdf(reward))
    for rate in (0, 0.5, 40):
        poisson = certeq.Family.poisson([[[rate]]]).law(0, 0, 0)
        assert (poisson.kind, poisson.mean, poisson.variance) == ("poisson", rate, rate)
        for reward in (-1, 0, 0.5, 3):
            assert poisson.likelihood(reward) == pytest.approx(stats.poisson(rate).pmf(reward), rel=1e-9, abs=0)
