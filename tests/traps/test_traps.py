import subprocess
import sys
from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from known import FAMILIES
from oracles import traps as oracle

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import find_reach, find_trap
from certeq.checks.verifier.reach import check_reach
from certeq.checks.verifier.trap import check_trap
from certeq.model.rationals import to_fmpq
from certeq.model.results import plain
from certeq.strategies import families

bernoulli = certeq.Family.bernoulli


def shared(rng, denominator, shape):
    """A family in which each parameter keeps about half the cells of one game."""
    fresh = rng.integers(0, denominator + 1, (shape[0] + 1, *shape[1:]))
    return bernoulli(np.where(rng.random(shape) < 0.5, fresh[0], fresh[1:]).astype(object) * F(1, denominator))


def assert_sound(view, true):
    """Whichever proof is found passes the verifier, and agrees with brute force."""
    trap, reach = find_trap(view.solved, true), find_reach(view.solved, true)
    assert not (trap and reach)
    if reach:
        assert check_reach(view.checked, true, plain(reach)).priced == set(reach.priced)
        assert oracle.reachable_estimates(view.laws, view.x_star, true, 60) <= set(reach.estimates)
        assert not {violator for violator, _ in view.solved.violations(true)} & set(reach.priced)
    if trap:
        check_trap(view.checked, true, plain(trap), to_fmpq(trap.rate))
        curve = oracle.policy_losses(view.laws, view.values, view.x_star, true, plain(trap), 25, 30)
        assert all(loss >= trap.loss_at_least(n) for n, loss in enumerate(curve))
        assert trap.loss_at_least(3) <= oracle.worst_case_loss(view.laws, view.values, view.x_star, true, 3)
    return trap, reach


@pytest.mark.parametrize("name", FAMILIES)
def test_each_known_failure_of_c1_is_decided_and_no_trap_exceeds_the_worst_case(name, case):
    known, view = FAMILIES[name], case(FAMILIES[name]["game"])
    for true, parameter in enumerate(view.solved.family.names):
        trap, reach = assert_sound(view, true)
        assert bool(reach) == (known[parameter]["C1"] or name == "unreachable-trap") != bool(trap)
        if trap:
            assert trap.loss_at_least(known[parameter]["horizon"]) <= F(known[parameter]["worst_case_loss"]["mle"])


@pytest.mark.parametrize(("name", "true", "rate"), [("trap-behind-the-truth", 1, F(1, 12)), ("safe-row", 1, F(1, 6))])
def test_histories_add_up_to_nearly_the_true_rate(name, true, rate):
    trap = find_trap(solve_family(certeq.load(FAMILIES[name]["game"])), true)
    assert rate * F(99, 100) < trap.rate <= rate
    assert len(trap.states) <= 16


@settings(max_examples=25)
@given(family=families(violating="C1", max_parameters=4))
def test_proofs_agree_with_brute_force(family, case):
    view = case(replace(family, objective="maximize", pins=(None,) * len(family.names)))
    for true in range(len(view.laws)):
        assert_sound(view, true)


def test_hardly_any_failure_of_c1_stays_open():
    rng, verdicts = np.random.default_rng(0), []
    while len(verdicts) < 120:
        shape = rng.integers(2, 7), rng.integers(2, 5), rng.integers(1, 4)
        solved = solve_family(shared(rng, int(rng.choice([1, 2, 4, 10])), shape))
        failing = (true for true in range(shape[0]) if solved.violations(true))
        verdicts += [find_reach(solved, true) or find_trap(solved, true) for true in failing]
    assert verdicts.count(None) <= 1


def test_a_trap_that_needs_a_detour_is_found(case):
    # t1 ties with t0 for as long as row 0 is played, and only t2 plays row 1.
    view = case(bernoulli([[[0.5], [0.1], [0.4]], [[0.5], [0.7], [0.8]], [[0.6], [0.7], [0.1]], [[0.5], [0.9], [0.8]]]))
    trap, _ = assert_sound(view, 3)
    assert {state.estimate for state in trap.states} >= {0, 2}


@pytest.mark.parametrize("digits", [6, 20, 400])
def test_near_ties_and_rare_outcomes_are_decided_exactly(digits, case):
    tiny, half = F(1, 10**digits), F(1, 2)
    for high, low in ((half + tiny, half - tiny), (1 - tiny, tiny)):
        trap, _ = assert_sound(case(bernoulli([[[half], [high]], [[half], [low]]])), 0)
        assert trap.rate > 0


def test_a_lead_of_one_part_in_1e30_is_no_tie(case):
    def family(nudge):
        laws = [{"0": F(1, 4), "1": F(3, 4)}, {"0": F(1, 4) + nudge, "1": F(1, 4), "-1": F(1, 2) - nudge}]
        games = [{"name": f"t{k}", "distributions": [[{"1/2": 1}], [law]]} for k, law in enumerate(laws)]
        return {"parameters": games}

    assert assert_sound(case(family(0)), 0)[1].estimates == (0,)
    assert assert_sound(case(family(F(1, 10**30))), 0)[0].rate > 0


def test_a_large_family_gets_short_witnesses_that_verify(case):
    means = np.random.default_rng(1).integers(1, 20, (60, 5, 5)) / 20
    means[:, :, 0] = means[0, :, 0]
    view = case(bernoulli(means))
    failing = [true for true in range(60) if view.solved.violations(true)]
    assert len(failing) > 30
    for true in failing:
        trap = find_trap(view.solved, true)
        check_trap(view.checked, true, plain(trap), to_fmpq(trap.rate))
        assert len(trap.states) <= 40


def test_the_searches_load_no_heavy_library():
    code = "import sys, certeq; [certeq.check(n) for n in ('inspection', 'jammer')]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"cvxpy", "scipy", "numba", "sympy"} & set(loaded)
