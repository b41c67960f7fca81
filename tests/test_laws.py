"""The interface of a law: the finite ones against plain sums, and what a law of another kind meets."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from certeq.checks.conditions.solved import solve_family
from certeq.model.family import Family
from certeq.model.laws import Outcome
from certeq.model.rationals import to_fmpq

OUTCOMES = [Outcome(fmpq(-1, 2)), Outcome(fmpq(0)), Outcome(fmpq(1)), Outcome(fmpq(1), "alarm")]
chances = (
    st.lists(st.integers(0, 3), min_size=4, max_size=4)
    .filter(any)
    .map(lambda weights: [Fraction(weight, sum(weights)) for weight in weights])
)


def laws_of(*given):
    terms = [list(zip(OUTCOMES, map(to_fmpq, law), strict=True)) for law in given]
    family = Family.from_laws(terms, np.arange(len(given)).reshape(-1, 1, 1))
    return [family.cell_law(k, 0, 0) for k in range(len(given))]


def holds(enclosure, number):
    return enclosure.lower <= enclosure.upper and all(abs(float(end) - number) < 1e-12 for end in enclosure)


@given(chances, chances, st.sampled_from([Fraction(0), Fraction(1, 8), Fraction(1)]), st.booleans())
def test_a_finite_law_agrees_with_plain_sums_within_a_family_and_across_two(ours, theirs, s, together):
    law, other = laws_of(ours, theirs) if together else laws_of(ours) + laws_of(theirs)
    pairs = [(p, q) for p, q in zip(ours, theirs, strict=True) if p]
    assert law.mean == to_fmpq(ours[2] + ours[3] - ours[0] / 2)
    assert (law == other) == (ours == theirs) == (len({law, other}) == 1)
    assert holds(law.hellinger(other, to_fmpq(s)), 1 - sum(p * float(q / p) ** float(s) for p, q in pairs if q))
    if all(q for _, q in pairs):
        assert holds(law.kullback_leibler(other), sum(p * math.log(p / q) for p, q in pairs))
    else:
        assert law.kullback_leibler(other) is None


@given(chances, st.lists(st.integers(0, 3), max_size=6))
def test_summed_statistics_give_the_likelihood_of_the_history(ours, history):
    (law,) = laws_of(ours)
    totals = Counter()
    for place in history:
        totals.update(law.statistics(OUTCOMES[place]))
    likelihood, found = math.prod(ours[place] for place in history), law.log_likelihood(totals)
    assert float(found) == pytest.approx(math.log(likelihood)) if likelihood else found is None


def test_draws_follow_the_law():
    (law,) = laws_of([Fraction(1, 6), 0, Fraction(1, 2), Fraction(1, 3)])
    rng = np.random.default_rng(0)
    drawn = Counter(str(law.draw(rng)) for _ in range(6000))
    assert drawn.keys() == {"-1/2", "1", "1@alarm"}
    assert stats.chisquare([drawn["-1/2"], drawn["1"], drawn["1@alarm"]], [1000, 3000, 2000]).pvalue > 1e-4


SAFE_ROW = [[[fmpq(1, 2)], [fmpq(1, 3)]], [[fmpq(1, 2)], [fmpq(2, 3)]]]
GAUSSIAN = Family.gaussian(SAFE_ROW)


def test_values_and_conditions_need_only_means_and_equality():
    solved, coins = solve_family(GAUSSIAN), solve_family(Family.bernoulli(SAFE_ROW))
    assert len(GAUSSIAN.laws) == 3
    assert list(solved.values) == list(coins.values)
    assert [list(solved.violations(k)) for k in range(2)] == [list(coins.violations(k)) for k in range(2)]
    assert list(solved.violations(1))
    assert GAUSSIAN.only(1).means == (fmpq(1, 2), fmpq(2, 3))
