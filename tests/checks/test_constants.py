import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from known import FAMILIES
from mpmath import mp
from oracles.conditions import real, truth_of

import certeq
from certeq.checks.conditions import constants
from certeq.checks.conditions.frontier import Frontier, Row, contenders
from certeq.strategies import families
from certeq.symbolic.likelihoods import logs


@pytest.fixture(autouse=True, scope="module")
def many_digits():
    with mp.workdps(120):
        yield


def least_m(rows, delta):
    assert all(loss + delta <= 0 for loss, learned in rows if not learned)
    return max([0, *(real(loss + delta) / learned for loss, learned in rows if learned)])


def assert_least(claimed, least):
    assert least * (1 - mp.mpf(10) ** -60) <= real(claimed) <= least * (1 + 1e-9)


def assert_constants(certificate):
    truth, truncation = truth_of(certificate), real(certificate.M0)
    everything = []
    for k, claims in enumerate(certificate.parameters):
        slopes = [loss / learned for loss, learned in truth.rows_of_lemma_5_2(k, truncation) if loss > 0]
        assert_least(claims.lemma_5_2.M, max(slopes, default=0))
        rows = truth.rows_of_lemma_6_1(k, truncation)
        assert_frontier(claims.lemma_6_1, rows)
        everything += rows
    assert_frontier(certificate.lemma_6_1, everything)
    assert max(claims.lemma_5_2.M for claims in certificate.parameters) == certificate.lemma_5_2.M
    assert certeq.verify(certificate).errors == ()


def assert_frontier(lemma, rows):
    assert min(lemma.M, lemma.delta) > 0
    assert real(lemma.M) >= least_m(rows, lemma.delta) * (1 - mp.mpf(10) ** -60)
    assert len(lemma.frontier) <= 8
    for delta, m in lemma.frontier:
        assert_least(m, least_m(rows, delta))
    if (lemma.delta, lemma.M) not in lemma.frontier:
        assert least_m(rows, lemma.delta) == 0
    elif any(loss >= 0 for loss, _ in rows):
        limit = min((-loss for loss, learned in rows if not learned), default=math.inf)
        nearby = [
            min(limit, lemma.delta * factor) for factor in (Fraction(1, 2), Fraction(9, 10), Fraction(11, 10), 50)
        ]
        best = max(real(delta) / least_m(rows, delta) for delta in nearby)
        flattest = min((learned, -loss) for loss, learned in rows if learned)
        attained = limit < math.inf or flattest[1] >= 0
        assert real(lemma.delta / lemma.M) >= best * (1 - 1e-8 if attained else 0.9 - 1e-8)


@settings(max_examples=80)
@given(families())
def test_the_constants_are_least_and_the_point_has_the_largest_eta(family):
    assert_constants(certeq.check(family, bounds=False))


@pytest.mark.parametrize("name", FAMILIES)
def test_the_constants_of_the_known_families(name):
    assert_constants(certeq.check(FAMILIES[name]["game"], bounds=False))


@pytest.mark.parametrize("levels", [2, 100, 10**17])
@pytest.mark.parametrize("kind", ["bernoulli", "deterministic"])
def test_the_constants_where_floats_stand_in_as_in_a_large_family(kind, levels, monkeypatch):
    monkeypatch.setattr(constants, "_FEW_ROWS", 0)
    drawn = np.random.default_rng(levels).integers(0, levels + 1, (10, 3, 3))
    family = getattr(certeq.Family, kind)(np.vectorize(lambda k: Fraction(int(k), levels))(drawn))
    assert_constants(certeq.check(family, horizon=1000))


@settings(max_examples=300)
@given(
    st.lists(st.tuples(*(st.integers(*ends) for ends in ((-6, 6), (1, 8), (0, 2), (0, 2)))), min_size=1, max_size=12)
)
def test_the_contenders_decide_the_frontier_wherever_the_information_lies_between_its_ends(drawn):
    losses, learned, below, above = np.array(drawn, dtype=float).T
    rows = [Row(fmpq(loss), fmpq(amount)) for loss, amount, _, _ in drawn]
    kept = contenders(losses, 1e-14, np.maximum(learned - below, 0), learned + above)
    whole, part = Frontier.of(rows), Frontier.of(rows[k] for k in kept)
    for delta in [*(start for start, _ in whole.pieces), fmpq(1, 3), fmpq(7), fmpq(1000)]:
        assert part.least_m(delta) == whole.least_m(delta) == max(0, *((d + delta) / i for d, i in rows))


@pytest.mark.parametrize("gap", [Fraction(1, 10**20), Fraction(1, 10**400)])
@pytest.mark.parametrize("size", [Fraction(1), Fraction(10**15), Fraction(10**400), Fraction(1, 10**400)])
def test_tiny_gaps_and_extreme_rewards_overflow_nothing(gap, size):
    def game(name, safe, risky):
        return {"name": name, "distributions": [[{size: p, 2 * size: 1 - p}] for p in (safe, risky)]}

    half = Fraction(1, 2)
    certificate = certeq.check({"parameters": [game("a", half, 1 - gap), game("b", half + gap, gap)]}, horizon=10**18)
    assert certificate.conditions.C1
    assert certificate.parameters[1].mle.bound > size / gap
    with mp.workdps(2000):
        assert_constants(certificate)


def test_the_sparse_table_gives_the_same_certificate(monkeypatch):
    family = certeq.Family.deterministic(np.random.default_rng(1).integers(0, 50, (6, 3, 3)))
    dense = certeq.check(family).to_json()
    monkeypatch.setattr(logs, "_DENSE_ENTRIES", 0)
    assert certeq.check(family).to_json() == dense


@given(families())
def test_divergences_enclose_the_truth(family):
    truth = truth_of(certificate := certeq.check(family, bounds=False))
    table = certeq.divergences(family, true=family.names[-1])
    true = len(family.names) - 1
    for k, estimate in enumerate(table.parameters):
        for j, entry in enumerate(estimate.columns):
            x = truth.x_star[k]
            assert entry.d.lower == entry.d.upper == truth.loss(true, x, j)
            for ends, truncation in ((entry.I, real(certificate.M0)), (entry.I_hat, mp.inf)):
                exact = truth.divergence(true, k, x, j, truncation)
                if exact == mp.inf:
                    assert ends.lower == ends.upper == math.inf
                else:
                    assert real(ends.lower) - mp.mpf(10) ** -60 <= exact <= real(ends.upper) + mp.mpf(10) ** -60
                    assert ends.upper - ends.lower <= ends.upper / 10**14
            assert entry.I_hat.upper in (math.inf, entry.I.upper)


@pytest.mark.parametrize(("nudge", "expected"), [(0, 2), (1, 3)])
def test_the_default_truncation_is_settled_exactly_beside_a_whole_number(nudge, expected):
    ratio = Fraction(int(mp.floor(mp.e**2 * 10**40)) + nudge, 10**40)
    assert expected == certeq.check(certeq.Family.bernoulli([[[Fraction(1, 10)]], [[ratio / 10]]])).M0


def test_a_users_truncation_is_used_unless_it_hides_a_difference():
    family = certeq.Family.bernoulli([[[0.5], [0.9]], [[0.95], [0.1]]])
    assert_constants(certeq.check(family, truncation="1.5"))
    with pytest.raises(certeq.InputError, match="Use M0 = 3 or more"):
        certeq.check(family, truncation="0.1")
