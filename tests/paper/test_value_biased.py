"""Sections 5 and 6 of Shimkin and Shwartz."""

import math
from random import Random

import pytest
from flint import fmpq
from hypothesis import example, given
from hypothesis import strategies as st
from oracles.conditions import truth_of
from paper.cases import FEWER, RANDOMS, SMALL, Case, cases, learning_cases, noisy_cases

import certeq
from certeq.strategies import families

BIASED = st.sampled_from(["value-biased", "cost-biased"])
ROUNDING = 1e-9


@FEWER
@given(learning_cases(), RANDOMS)
def test_equations_5_2_and_5_3_the_estimate_is_the_best_of_the_likely_and_then_the_likeliest(case, random):
    for stage, likelihoods, chosen, _ in case.history("value-biased", random):
        likely = [k for k, own in enumerate(likelihoods) if case.within(max(likelihoods), own, stage)]
        assert chosen == max(likely, key=lambda k: (case.gaps[k], likelihoods[k], -k))


@FEWER
@given(learning_cases(), RANDOMS)
@example(Case(certeq.Family.bernoulli([[[0.25, 0.75]], [[0.25, 0.5]]]), 1, 2), Random(1))  # equal values
def test_equations_5_4_to_5_6_what_an_estimate_says_about_its_likelihood(case, random):
    for stage, likelihoods, chosen, _ in case.history("value-biased", random):
        true = likelihoods[case.true]
        assert case.gaps[chosen] >= 0 or not case.within(max(likelihoods), true, stage)
        assert case.within(true, likelihoods[chosen], stage)
        assert case.gaps[chosen] != 0 or true <= likelihoods[chosen]


@FEWER
@given(learning_cases(**SMALL), st.integers(1, 4))
def test_lemma_5_1_the_truth_is_seldom_unlikely_and_the_estimate_seldom_too_low(case, stage):
    def unlikely(step):
        return step.stage == stage and not case.within(max(step.likelihoods), step.likelihoods[case.true], stage)

    too_low = case.most("value-biased", stage, lambda step: step.stage == stage and case.gaps[step.estimate] < 0)
    # The term of (5.7) for this stage.
    assert too_low <= case.most("value-biased", stage, unlikely) <= (len(case.gaps) - 1) / stage ** float(case.exponent)


@FEWER
@given(cases(min_rows=2))
def test_lemma_5_2_at_no_lower_a_value_the_loss_is_at_most_m_times_the_information(case):
    pairs = [(k, j) for k, gap in enumerate(case.gaps) if gap >= 0 for j in case.truth.columns if case.loss(k, j) > 0]
    least = max((case.loss(k, j) / case.information(k, k, j) for k, j in pairs), default=0)
    assert pytest.approx(least, rel=ROUNDING) == case.claims.lemma_5_2.M
    assert case.claims.lemma_5_2.M <= case.certificate.lemma_5_2.M


@FEWER
@given(learning_cases(**SMALL), st.sampled_from([1, 4, 7]))
def test_lemma_5_3_a_rival_that_stays_likely_yields_about_log_k_of_information(case, eighths):
    # With h_s in place of I the lemma holds at every n (docs/theory/bounds.md, B1), and h_s/s tends to I.
    family, s, horizon = case.family, fmpq(eighths, 8), 4
    for rival in case.higher:

        def learned(step, rival=rival):
            if not case.within(step.likelihoods[case.true], step.likelihoods[rival], horizon):
                return 0
            return sum(
                float(x)
                * float(
                    family.cell_law(case.true, i, step.column)
                    .hellinger(family.cell_law(rival, i, step.column), s)
                    .lower
                )
                for i, x in enumerate(case.truth.x_star[step.estimate])
            )

        assert case.most("value-biased", horizon, learned) <= 1 + eighths / 8 * case.exponent * math.log(horizon)


def price(case, played):
    """The largest d / h_s at s = 1/2."""

    def hellinger(j):
        true, other = (case.truth.laws[k] for k in (case.true, played))
        return 1 - sum(p * math.sqrt(other[i][j].get(a, 0) / true[i][j][a]) for i, a, p in case.draws(played, j))

    return max((case.loss(played, j) / hellinger(j) for j in case.truth.columns if case.loss(played, j) > 0), default=0)


@FEWER
@given(learning_cases(**SMALL), BIASED)
def test_theorem_5_1_the_loss_is_always_of_the_order_of_log_k_at_most(case, strategy):
    def bound(horizon):
        return case.bounded(strategy, horizon).bound_at_horizon

    assert case.truth.worst_case(case.true, strategy, 4, case.exponent) <= case.worst_case(strategy, 8) <= bound(8)
    # B3 at s = 1/2: a constant, and a multiple of log K_n.
    log_k, weight = case.exponent * math.log(10**15), len(case.gaps) - 1 if strategy == "cost-biased" else 1
    lower = case.largest_loss * sum(gap < 0 for gap in case.gaps) * case.exponent / (case.exponent - 1)
    priced = sum(price(case, k) * (1 + (gap > 0) * weight * log_k / 2) for k, gap in enumerate(case.gaps) if gap >= 0)
    assert bound(10**15) <= (lower + priced) * (1 + 1e-6)


@FEWER
@given(families(min_parameters=2, min_rows=2))
def test_lemma_5_4_c1_implies_c2(family):
    certificate = certeq.check(family, bounds=False)
    truth = truth_of(certificate)
    assert certificate.conditions.C2 or not certificate.conditions.C1
    for k, claims in enumerate(certificate.parameters):
        assert truth.c2(k) == claims.C2
        assert truth.c3(k) == claims.C3
        assert claims.C2 or not all(certificate.parameters[other].C1 for other in truth.higher(k))


@FEWER
@given(cases(satisfying="C2", **SMALL) | noisy_cases().filter(lambda case: case.truth.c2(case.true)), BIASED)
def test_theorem_5_2_under_c2_the_biased_learners_lose_a_bounded_amount(case, strategy):
    assert case.claims.loss_of(strategy).growth == "bounded"
    assert (
        case.truth.worst_case(case.true, strategy, 4, case.exponent)
        <= case.worst_case(strategy, 8)
        <= case.bounded(strategy).bound
    )


def test_theorem_5_2_needs_c3_at_the_true_parameter_itself():
    # No other parameter shares t0's value, so the literal C2(t0) holds. Yet each tenfold horizon adds over 2.
    losses = [certeq.worst_case("safe-row", true="t0", horizon=n, tolerance=0.01).lower for n in (10, 100, 1000)]
    assert min(losses[2] - losses[1], losses[1] - losses[0]) > 2
    assert not certeq.check("safe-row").parameters[0].C2


@FEWER
@given(learning_cases(), RANDOMS)
def test_equation_5_19_the_cost_biased_estimate_maximises_the_weighted_likelihood(case, random):
    weights = list(map(sorted(set(case.gaps)).index, case.gaps))
    for stage, likelihoods, chosen, _ in case.history("cost-biased", random):
        for k, own in enumerate(likelihoods):
            assert case.within(own, likelihoods[chosen], stage, weights[chosen] - weights[k])
            assert k >= chosen or not case.within(likelihoods[chosen], own, stage, weights[k] - weights[chosen])


def watched(case, played, column):
    """The information in Lemma 6.1: about the estimate, and at the true value also about the hardest higher rival."""
    rivals = [case.information(k, played, column) for k in case.higher] if case.gaps[played] == 0 else [0]
    return case.information(played, played, column) + min(rivals, default=math.inf)


@FEWER
@given(cases(min_rows=2))
def test_lemma_6_1_each_stage_gains_delta_or_informs(case):
    covered = case.higher + [k for k in case.truth.equal(case.true) if case.truth.c3(k)]
    for lemma in (case.claims.lemma_6_1, case.certificate.lemma_6_1):
        for delta, m in [(lemma.delta, lemma.M), *lemma.frontier]:
            assert min(delta, m) > 0
            for k in covered:
                assert all(
                    case.loss(k, j) + delta <= m * watched(case, k, j) * (1 + ROUNDING) for j in case.truth.columns
                )


def increments(case, steps):
    """Δℓ_t of (6.5), from the product's table."""
    return [case.table[step.estimate][step.column].d.lower * (case.gaps[step.estimate] >= 0) for step in steps]


@FEWER
@given(learning_cases(min_rows=2), RANDOMS)
def test_lemma_6_2_the_loss_grows_only_while_it_is_not_negative_and_only_at_a_rival(case, random):
    steps, largest = case.history("value-biased", random), case.largest_loss
    total = counted = 0
    for step, increment in zip(steps, increments(case, steps), strict=True):
        counted += max(increment, 0) * (total >= 0 and step.stage > 1)
        total += increment
        assert total <= largest + counted
        # (6.8), from which (ii) follows.
        priced = case.claims.lemma_5_2.M * case.table[step.estimate][step.column].I.upper
        assert increment <= (largest if step.estimate in case.higher else priced)


@FEWER
@given(cases(satisfying="C2", min_rows=2) | noisy_cases().filter(lambda case: case.truth.c2(case.true)), RANDOMS)
def test_lemma_6_3_a_positive_loss_comes_with_one_of_three_events(case, random):
    history, (delta, m) = (
        case.history("value-biased", random, 12),
        (case.claims.lemma_6_1.delta, case.claims.lemma_6_1.M),
    )
    eta, total, low = delta / (delta + m * len(case.gaps)), 0, 0
    in_use, in_all = [0] * len(case.gaps), dict.fromkeys(case.higher, 0)
    for (stage, _, played, column), increment in zip(history, increments(case, history), strict=True):
        total, low = total + increment, low + (case.gaps[played] < 0)
        in_use[played] += case.information(played, played, column) * (case.gaps[played] >= 0)
        in_all = {k: known + case.information(k, played, column) for k, known in in_all.items()}
        hardest = min(in_all.values(), default=math.inf)
        assert total <= -delta * (stage - low) + m * (sum(in_use) + hardest) + ROUNDING  # (6.13)
        assert total <= 0 or max(low, *in_use, hardest) >= eta * stage


@FEWER
@given(learning_cases(**SMALL), st.integers(1, 4))
def test_lemma_6_4_i_an_estimate_that_is_too_low_seldom_comes_late(case, start):
    # (6.14), with [ηn] as the start.
    chance = case.most("value-biased", 5, lambda step: step.stage >= start and case.gaps[step.estimate] < 0, once=True)
    assert chance <= sum(gap < 0 for gap in case.gaps) / start ** float(case.exponent)
