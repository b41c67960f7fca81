from fractions import Fraction
from itertools import combinations
from math import gcd, prod

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from known import ESTIMATORS
from oracles import play

from certeq.symbolic.lattice import CoprimeBase, log_sum
from certeq.symbolic.strategies import STRATEGIES

PARTS = [1, 2, 3, 6, 35, 2**61 - 1, 10**20 + 1, 10**20 - 1, (2**31 - 1) * (2**89 - 1), 2**89 - 1]
numbers = st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map(prod)


@given(st.lists(numbers, max_size=6))
def test_the_base_is_coprime_and_spans_its_numbers(given):
    base = CoprimeBase(given)
    assert all(gcd(a, b) == 1 for a, b in combinations(base.elements, 2))
    for number in given:
        assert prod(base.elements[place] ** power for place, power in base.powers(number).items()) == number


@given(st.dictionaries(numbers, st.integers(-3, 3), max_size=5))
def test_the_sign_of_a_sum_of_logarithms_is_exact(powers):
    product = prod(Fraction(number) ** power for number, power in powers.items())
    assert (log_sum(powers) > 0, log_sum(powers) < 0) == (product > 1, product < 1)


def test_huge_powers_tie_or_differ_exactly():
    assert log_sum({6: 10**12, 4: 10**12, 24: -(10**12)}) == 0
    assert log_sum({10**90 + 1: 10**12, 10: -90 * 10**12}) == pytest.approx(1e-78, rel=1e-9, abs=0)
    assert log_sum({10**400 - 1: 1, 10: -400}) < 0


@given(
    st.sampled_from(ESTIMATORS),
    st.lists(st.tuples(st.sampled_from([0, 1, 1, 2, 8, 27, 64]), st.integers(0, 2)), min_size=1, max_size=5),
    st.sampled_from([1, 2, 4, 9]),
    st.sampled_from([Fraction(3, 2), Fraction(3)]),
)
def test_the_estimators_follow_the_paper_ties_included(strategy, parameters, stage, exponent):
    likelihoods, values = zip(*parameters, (1, 1), strict=True)
    ranks = [sorted(set(values)).index(value) for value in values]
    chosen = STRATEGIES[strategy].estimate(
        list(map(fmpq, likelihoods)), stage, ranks, fmpq(*exponent.as_integer_ratio())
    )
    assert chosen == play.estimate(strategy, likelihoods, stage, values, exponent)
