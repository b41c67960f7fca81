"""The worst case against known answers and brute force."""

from fractions import Fraction
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest
from flint import fmpq
from hypothesis import example, given, settings
from hypothesis import strategies as st
from known import ESTIMATORS, FAMILIES
from oracles import play
from oracles.worst_case import worst_loss

import certeq
from certeq.api.worst_case import process_of
from certeq.checks.worst_case import Budget, best_interval
from certeq.checks.worst_case.arithmetic import OutwardFloats
from certeq.checks.worst_case.cutoff import CutOff
from certeq.checks.worst_case.estimates import history
from certeq.checks.worst_case.exploration import explore, reachable
from certeq.checks.worst_case.graph import Graph
from certeq.checks.worst_case.policy import worst_policy
from certeq.checks.worst_case.sweep import sweep
from certeq.model.rationals import to_fmpq, to_fraction, to_fractions
from certeq.strategies import families

SMALL = families(min_parameters=2, max_parameters=4, max_rows=2, max_columns=2, max_outcomes=2)
EXPONENTS = st.sampled_from([Fraction(3, 2), Fraction(2), Fraction(11, 10)])


@st.composite
def processes(draw, games=SMALL):
    family = draw(games)
    return process_of(family, draw(st.sampled_from(family.names)), draw(st.sampled_from(ESTIMATORS)), draw(EXPONENTS))


def plainly(process):
    """The laws, values and x* as the oracles take them."""
    solved, family = process.solved, process.solved.family
    laws = [
        [[{str(family.outcomes[k]): to_fraction(p) for k, p in family.laws[law]} for law in row] for row in matrix]
        for matrix in family.law_ids.tolist()
    ]
    return laws, to_fractions(solved.values), [to_fractions(mix) for mix in solved.x_star]


def brute(process, horizon, **start):
    return worst_loss(
        *plainly(process), process.true, process.strategy.name, horizon, to_fraction(process.exponent), **start
    )


def likelihoods_at(process, point):
    lattice = process.lattice
    ratios = [
        [Fraction(element) ** -power for element, power in zip(lattice.elements[span], point[span], strict=True)]
        for span in lattice.spans
    ]
    return tuple(np.prod(ratio) * (not point[flag]) for ratio, flag in zip(ratios, lattice.flags, strict=True))


@pytest.mark.parametrize("name", FAMILIES)
def test_every_known_worst_case_is_met_exactly_and_lies_in_the_interval(name):
    case = FAMILIES[name]
    family = certeq.load(case["game"])
    for true in family.names:
        for strategy, known in case[true]["worst_case_loss"].items():
            options = {"true": true, "strategy": strategy, "horizon": case[true]["horizon"]}
            exact = certeq.worst_case(family, exact=True, **options)
            assert exact.lower == exact.upper == Fraction(known)
            close = certeq.worst_case(family, tolerance=1e-9, **options)
            assert close.lower <= Fraction(known) <= close.upper <= close.lower + Fraction(1, 10**9)


@given(processes(families(max_parameters=4)), st.integers(1, 3))
def test_the_exact_curve_is_that_of_brute_force(process, horizon):
    result = best_interval(process, horizon, fmpq(0), Budget())
    assert [point.stage for point in result.curve] == list(range(1, horizon + 1))
    assert all(point.lower == point.upper == brute(process, point.stage) for point in result.curve)


@given(processes(), st.sampled_from([0.3, 1e-2, 1e-6, 1e-13]))
def test_the_interval_and_its_curve_hold_the_value_of_brute_force(process, tolerance):
    result = best_interval(process, 6, to_fmpq(tolerance), Budget())
    assert result.limit is None
    for point in result.curve:
        assert point.lower <= brute(process, point.stage) <= point.upper <= point.lower + Fraction(tolerance)


@given(processes(), st.integers(1, 3), st.integers(0, 4))
def test_a_cut_off_holds_what_is_still_lost_from_its_state(process, stage, remaining):
    if not process.unit:
        return
    graph, horizon = reachable(process, 2, Budget()), stage + remaining
    points = graph.points[:, : min(graph.size, 8)]
    rates, gaps = CutOff(process, horizon).of(points, stage, Budget())[0]
    for point, rate, gap in zip(points.T.tolist(), map(Fraction, rates), map(Fraction, gaps), strict=True):
        for later, end in {(stage, horizon), (horizon, horizon), (stage, (stage + horizon) // 2)}:
            value = brute(process, end, start=likelihoods_at(process, point), stage=later)
            assert 0 <= value / to_fraction(process.unit) - rate * (end + 1 - later) <= gap


@settings(max_examples=100)
@given(processes(), st.sampled_from([3, 0.3, 0.01]), st.integers(0, 14))
@example(process_of(certeq.load("informative"), "t1", "mle", None), 100, 1)  # No state is followed.
def test_any_choice_of_states_and_of_the_last_stage_gives_true_bounds(process, threshold, last):
    """Coarse thresholds cut off most states, and forget parameters early."""
    if not process.unit:
        return
    cutoff, value = CutOff(process, 14), to_fmpq(best_interval(process, 14, fmpq(1, 10**12), Budget()).lower)
    graph = explore(process, cutoff, 14, threshold, Budget()).graph
    lower, upper = sweep(graph, OutwardFloats(graph, cutoff, 14, last), last)[1]
    slack = to_fmpq(threshold) * process.unit * graph.forgot + fmpq(1, 10**12)
    assert lower - slack <= value <= upper + slack


@given(processes(), st.sampled_from([7, 1000, 10**18]))
def test_the_estimate_switches_at_the_very_stage_of_the_exact_rule(process, horizon):
    graph = reachable(process, 3, Budget())
    points = graph.points[:, : min(graph.size, 20)] * np.where(np.array(process.lattice.elements) > 1, 3, 1)[:, None]
    final, switches = history(process, points, np.ones(points.shape[1], np.int64), horizon, Budget())
    values = plainly(process)[1]
    for state, point in enumerate(points.T.tolist()):
        own = switches.states == state
        timeline = [(horizon, final[state]), *zip(switches.stages[own].tolist(), switches.estimates[own], strict=True)]
        for (last, estimate), (before, _) in zip(timeline, [*timeline[1:], (0, None)], strict=True):
            for stage in (last, before + 1):
                rule = (
                    process.strategy.name,
                    likelihoods_at(process, point),
                    stage,
                    values,
                    to_fraction(process.exponent),
                )
                assert estimate == play.estimate(*rule)


def won_by(policy, process, horizon):
    """The policy's expected loss, over every history."""
    laws, values, x_star = plainly(process)
    places = {str(outcome): k for k, outcome in enumerate(process.solved.family.outcomes)}

    @cache
    def won(state, likelihoods, stage):
        if stage > horizon:
            return 0
        estimate = play.estimate(process.strategy.name, likelihoods, stage, values, to_fraction(process.exponent))
        while state >= 0 and policy.until[state] < stage:
            state += 1
        if state >= 0 and (policy.columns[state] < 0 or policy.estimates[state] != estimate):
            state = -1
        column, stays = (
            policy.columns[state] if state >= 0 else process.reply(estimate),
            state < 0 or policy.closed[state],
        )
        return play.one_stage_loss(laws, values, process.true, x_star[estimate], column) + sum(
            x * p * won(state if stays else policy.following[state, row, places[outcome]], after, stage + 1)
            for row, x in enumerate(x_star[estimate])
            for outcome, p in laws[process.true][row][column].items()
            if x and (after := play.updated(laws, likelihoods, row, column, outcome))
        )

    return won(0, (1,) * len(laws), 1)


@given(processes(), st.sampled_from([1e-9, 1e-2, 0.3]))
def test_the_policy_wins_the_worst_case(process, precision):
    worst, policy = brute(process, 6), worst_policy(process, 6, precision, Budget())
    assert 0 <= worst - won_by(policy, process, 6) <= Fraction(precision) * max(worst, to_fraction(process.unit))


def test_the_policy_keeps_to_a_blank_column_although_another_hides_the_truth_and_loses_as_much():
    """Column 0 would hand the estimate to t1, which plays well."""
    means = [[[0.5, 0.5], [0, 0]], [[0.8, 0.5], [1, 1]], [[0.5, 0.5], [1, 1]]]
    process = process_of(certeq.Family.bernoulli(means), "t2", "mle", None)
    assert process.reply(0) == 0
    assert won_by(worst_policy(process, 12, 0.01, Budget()), process, 12) == 6


@settings(max_examples=100)
@given(processes(), st.sampled_from([0.3, 1e-4]), st.sampled_from([9, 40]))
def test_compiled_stages_give_the_same_values_and_hold_the_exact_ones(process, threshold, last):
    if not process.unit:
        return
    cutoff = CutOff(process, 40)
    graph = explore(process, cutoff, 40, threshold, Budget()).graph
    plain, compiled = (OutwardFloats(graph, cutoff, 40, last) for _ in range(2))
    plain.compiles, compiled.compiles = False, True
    ours, theirs = (sweep(graph, numbers, last, [3, 4, 8]) for numbers in (compiled, plain))
    for stage, interval in theirs.items():
        assert list(map(float, ours[stage])) == pytest.approx(list(map(float, interval)), rel=1e-12, abs=1e-90)
    graph = reachable(process, 5, Budget())
    (compiled := OutwardFloats(graph, cutoff, 5, 5)).compiles = True
    lower, upper = map(to_fraction, sweep(graph, compiled, 5)[1])
    assert lower <= brute(process, 5) <= upper <= lower + 1e-12 * to_fraction(process.unit)


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("strategy", ESTIMATORS)
def test_skipping_steady_stages_changes_nothing(strategy, compiles):
    """A sweep whose cut-offs claim to change takes every stage."""

    class EveryStage(OutwardFloats):
        cutoffs_change = True

    process = process_of(certeq.load("inspection"), "weak-scanner", strategy, None)
    cutoff = CutOff(process, 5000)
    graph = explore(process, cutoff, 5000, 1e-9, Budget()).graph
    quick, slow = OutwardFloats(graph, cutoff, 5000, 5000), EveryStage(graph, cutoff, 5000, 5000)
    quick.compiles = slow.compiles = compiles
    assert sweep(graph, quick, 5000) == sweep(graph, slow, 5000)
    assert quick.steps < slow.steps == 5000


def test_long_intervals_hold_the_exact_value_although_most_states_are_cut_off():
    for name, true, horizon in (("jammer", "t0", 40), ("late-trap", "t1", 60), ("trap-behind-the-truth", "t1", 40)):
        for strategy in ESTIMATORS:
            options = {"true": true, "strategy": strategy, "horizon": horizon}
            exact = certeq.worst_case(FAMILIES[name]["game"], exact=True, **options)
            close = certeq.worst_case(FAMILIES[name]["game"], tolerance=1e-4, **options)
            assert close.lower <= exact.lower <= close.upper
            assert close.states < exact.states


@settings(max_examples=60)
@given(
    processes(families(min_parameters=2, max_parameters=2, max_rows=2, max_columns=2, max_outcomes=2)),
    st.integers(1, 3),
)
def test_strides_of_any_length_give_true_bounds_at_every_shorter_horizon(process, digits):
    if not process.unit:
        return
    cutoff = CutOff(process, 14)
    with patch("certeq.checks.worst_case.exploration._next_stride", lambda *_: 1 + digits):
        graph = explore(process, cutoff, 14, 10.0**-digits, Budget()).graph
    for horizon, last in ((14, 14), (7, 7), (7, 4)):
        lower, upper = sweep(graph, OutwardFloats(graph, cutoff, horizon, last), last)[1]
        assert lower <= to_fmpq(best_interval(process, horizon, fmpq(0), Budget()).lower) <= upper


@pytest.mark.parametrize("strategy", ESTIMATORS)
def test_one_exploration_gives_the_whole_curve(strategy):
    options = {"true": "t1", "strategy": strategy, "horizon": 60}
    with patch("certeq.checks.worst_case.search.explore", wraps=explore) as exploring:
        close = certeq.worst_case("jammer", tolerance=1e-4, **options)
    assert {call.args[2] for call in exploring.call_args_list} == {60}
    for point, exact in zip(close.curve, certeq.worst_case("jammer", exact=True, **options).curve, strict=True):
        assert point.lower <= exact.lower <= point.upper <= point.lower + Fraction(1, 10**4)


def test_two_points_with_one_key_are_never_merged(monkeypatch):
    monkeypatch.setattr("certeq.checks.worst_case.graph._multipliers", lambda count: np.zeros(count, np.int64))
    graph = Graph(process_of(certeq.load("informative"), "t0", "mle", None), Budget())
    with pytest.raises(certeq.SolverError, match="64-bit key"):
        graph.follow(np.zeros(1, np.intp), 1)


@pytest.mark.parametrize("scale", [Fraction(10) ** 400, Fraction(10) ** -400])
def test_the_unit_of_reward_only_scales_the_answer(scale):
    means = [[[0.6, 0.4], [0.2, 0.8]], [[0.4, 0.6], [0.8, 0.4]]]
    game = {"outcomes": [0, str(scale)], "parameters": [{"name": f"t{k}", "bernoulli": means[k]} for k in range(2)]}
    result = certeq.worst_case(game, true="t1", strategy="mle", horizon=12, tolerance=scale / 10**9)
    assert result.lower <= scale * Fraction(FAMILIES["informative"]["t1"]["worst_case_loss"]["mle"]) <= result.upper


def test_costs_lose_what_the_same_game_of_rewards_loses():
    costs = [[[0.4, 0.6], [0.8, 0.2]], [[0.6, 0.4], [0.2, 0.6]]]
    game = {"objective": "minimize", "parameters": [{"name": f"t{k}", "bernoulli": costs[k]} for k in range(2)]}
    known = FAMILIES["informative"]["t0"]["worst_case_loss"]["value-biased"]
    assert certeq.worst_case(game, true="t0", horizon=12, exact=True).upper == Fraction(known)
