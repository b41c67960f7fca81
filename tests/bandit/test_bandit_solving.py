"""The solver against known cases and a plain game tree, by each of its routes."""

import json
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known import BANDITS
from oracles import bandit as oracle

import certeq
from certeq.checks.bandit.float_replies import best_replies_in_floats
from certeq.model.bandit_form import bandit_form
from certeq.strategies import bandit_games
from certeq.symbolic.bandit.induction import silent
from certeq.symbolic.bandit.layout import layout_of
from certeq.symbolic.bandit.residues import Residues

orders = st.sampled_from("AB")


@contextmanager
def compiled(settling=True):
    """Send even a small game through the float kernels, perhaps with no budget for exact work."""
    with (
        patch("certeq.symbolic.bandit.solve.SMALL_WORK", -1),
        patch("certeq.symbolic.bandit.residues.MAX_WORK", 10**12 if settling else -1),
    ):
        yield


def random_game(shape, horizon, seed, twins=False, hair=0, ends=False):
    rng = np.random.default_rng(seed)

    def amounts(*size):
        return (rng.integers(0, 3, size) + rng.integers(0, 2, size) * Fraction(hair)).tolist()

    def arm(count):
        rows = rng.multinomial(3, np.ones(count) / count, count) * Fraction(1, 3)
        return {"transitions": rows.tolist(), "reward_a": amounts(count), "reward_b": amounts(count)}

    arms = [arm(shape[0])] * len(shape) if twins else list(map(arm, shape))
    terminals = {"terminal_a": amounts(*shape), "terminal_b": amounts(*shape)} if ends else {}
    return certeq.load_bandit({"discount": "7/10", "horizon": horizon, "arms": arms} | terminals)


def largest_error(rounded, exact):
    pairs = zip(rounded.all_values.ravel().tolist(), exact.all_values.ravel(), strict=True)
    return max(abs(Fraction(repr(near)) - true) for near, true in pairs)


def assert_same_answer(rounded, exact):
    assert np.array_equal(rounded.policies, exact.policies)
    assert largest_error(rounded, exact) <= rounded.error_bound < 1e-11
    assert (rounded.tie_count, rounded.unsettled_count) == (exact.tie_count, 0)
    assert [replace(tie, stake=0) for tie in rounded.ties] == [replace(tie, stake=0) for tie in exact.ties]
    assert [tie.stake for tie in rounded.ties] == pytest.approx([tie.stake for tie in exact.ties], abs=1e-11)
    assert rounded.equilibrium_checked


@pytest.mark.parametrize("name", BANDITS)
@pytest.mark.parametrize("first", "AB")
def test_the_known_cases_come_out_exactly(name, first):
    case = BANDITS[name]
    expected = tuple(Fraction(case[f"{first.lower()}_first"][player]) for player in "AB")
    assert certeq.solve_bandit(case["game"], first=first, exact=True).values() == expected
    assert certeq.solve_bandit(case["game"], first=first).values() == tuple(map(float, expected))
    with compiled():
        assert certeq.solve_bandit(case["game"], first=first).values() == pytest.approx(expected, rel=1e-14)


@given(bandit_games(max_horizon=3), orders)
def test_values_policies_and_ties_are_those_of_the_game_tree(game, first):
    solution, form, opener = certeq.solve_bandit(game, first=first, exact=True), bandit_form(game), "AB".index(first)
    for state in oracle.states(form):
        assert solution.values(state) == oracle.values(form, opener, game.horizon, state)
    ties = []
    for stage, state, mover, best, others in oracle.choices(form, opener):
        assert (solution.policy(stage, state), solution.mover(stage)) == (best[0], "AB"[mover])
        assert solution.tied(stage)[state] == (len(set(others)) > 1)
        if len(set(others)) > 1:
            ties.append((stage, "AB"[mover], state, best, max(others) - min(others)))
    assert [(tie.stage, tie.player, tie.state, tie.arms, tie.stake) for tie in solution.ties] == ties[:100]
    assert solution.tie_count == len(ties)


@settings(max_examples=settings.default.max_examples * 2)
@given(bandit_games(max_arms=4, max_horizon=16), orders)
def test_floats_give_the_exact_answer_whatever_the_ties(game, first):
    exact = certeq.solve_bandit(game, first=first, exact=True)
    with compiled():
        rounded = certeq.solve_bandit(game, first=first)
    assert_same_answer(rounded, exact)
    assert_same_answer(certeq.solve_bandit(game, first=first), exact)


@pytest.mark.parametrize(
    ("shape", "horizon", "options"),
    [
        ((37, 41), 5, {"ends": True}),
        ((5, 7, 1, 2, 17), 6, {"hair": "1e-30"}),
        ((6, 6, 6, 6), 16, {"twins": True}),
        ((2,) * 9, 18, {"twins": True, "hair": "1e-17"}),
        ((3, 160, 2), 3, {}),
        ((70,), 4, {"ends": True}),
        ((1,) * 30 + (3, 2), 4, {}),
        ((3, 3), 200, {"twins": True, "ends": True}),
        ((64, 32), 0, {"ends": True}),
    ],
)
def test_shapes_that_fill_tiles_unevenly_give_the_exact_answer(shape, horizon, options):
    game = random_game(shape, horizon, seed=len(shape), **options)
    with compiled():
        assert_same_answer(certeq.solve_bandit(game, first="B"), certeq.solve_bandit(game, first="B", exact=True))


@given(bandit_games(max_horizon=14), orders)
def test_the_error_bound_holds_when_choices_stay_unsettled(game, first):
    with compiled(settling=False):
        rounded = certeq.solve_bandit(game, first=first)
    exact = certeq.solve_bandit(game, first=first, exact=True)
    assert largest_error(rounded, exact) <= rounded.error_bound
    assert rounded.unsettled_count or np.array_equal(rounded.policies, exact.policies)
    assert rounded.deviation_gain < 1e-9


def near_tie(prize):
    """Arm 1 is better for A by a hair, and only arm 0 leaves B the prize."""
    door = [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
    arms = [([0, 1, 0], [0, 0, 0]), ([0, 1 + Fraction(1, 10**30), 0], [0, prize, 0])]
    arms = [{"transitions": door, "reward_a": a, "reward_b": b} for a, b in arms]
    return {"discount": "1/2", "horizon": 2, "arms": arms}


def test_a_hair_decides_the_other_players_value():
    with compiled():
        solution = certeq.solve_bandit(near_tie(100))
    assert (solution.values(), solution.policy(1), solution.unsettled) == ((1, 0), 1, ())


def test_an_unsettled_choice_is_reported_with_what_it_can_do():
    game = near_tie(100)
    with compiled(settling=False):
        solution = certeq.solve_bandit(game)
    choice = solution.unsettled[0]
    assert (choice.stage, choice.state, choice.arms, choice.stake) == (1, (0, 0), (0, 1), 50)
    assert solution.error_bound >= 50 and "could not be settled" in repr(solution)
    followed = oracle.values(game, 0, 2, (0, 0), lambda left, state: solution.policy(3 - left, state))
    assert solution.values() == followed == (1, 50) and solution.policy_error_bound < 1e-12


def test_identical_arms_need_no_exact_work():
    arm = {"transitions": [["1/7", "6/7"], ["5/11", "6/11"]], "reward_a": ["1.3", "0.2"], "reward_b": ["0.7", "2.9"]}
    game = {"discount": "0.97", "horizon": 30, "arms": [arm] * 7}
    with compiled(settling=False):
        assert_same_answer(certeq.solve_bandit(game), certeq.solve_bandit(game, exact=True))


@pytest.mark.parametrize("scale", ["1e-400", "1e-320", "1e240"])
def test_extreme_rewards_keep_within_the_bound(scale):
    form = bandit_form(random_game((3, 4), 6, seed=1))
    for arm in form["arms"]:
        arm["reward_a"] = [Fraction(reward) * Fraction(scale) for reward in arm["reward_a"]]
    exact = certeq.solve_bandit(form, exact=True)
    with compiled():
        rounded = certeq.solve_bandit(form)
    assert np.array_equal(rounded.policies, exact.policies) and largest_error(rounded, exact) <= rounded.error_bound
    assert certeq.simulate_bandit(rounded, runs=1000).agrees


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("spoil", ["policies", "table"])
def test_the_best_reply_check_catches_a_wrong_solution(exact, spoil):
    solution = certeq.solve_bandit("shared-fishery", exact=exact, check=False)
    assert not solution.equilibrium_checked
    spoilt = getattr(solution.induction, spoil)
    spoilt[1, 4] = 1 - spoilt[1, 4]
    with pytest.raises(certeq.SolverError):
        replace(solution, check=True).check_equilibrium()


@pytest.mark.parametrize("shape", [(3, 3), (3, 5, 7, 4), (2, 70)])
@pytest.mark.parametrize("stage", [0, 1, 2])
def test_the_compiled_check_catches_a_wrong_arm_or_value_at_either_end_of_the_table(shape, stage):
    game = random_game(shape, 3, seed=1, ends=True)
    for position in (0, game.size // 2, game.size - 1):
        with compiled():
            solution = certeq.solve_bandit(game, check=False)
        assert replace(solution, check=True).deviation_gain < 1e-12
        state = game.state_at(position)
        mover = stage % 2
        for arm in range(len(shape) + 1):
            policies = solution.induction.policies.copy()
            policies[stage, position] = arm
            spoilt = replace(solution, check=True, induction=replace(solution.induction, policies=policies))
            if arm == len(shape) or falls_short(solution, stage, state, arm, mover):
                with pytest.raises(certeq.SolverError):
                    spoilt.check_equilibrium()
        solution.induction.table[mover, position] += 1e-9
        with pytest.raises(certeq.SolverError):
            replace(solution, check=True).check_equilibrium()


def falls_short(solution, stage, state, arm, mover):
    """Whether the arm is exactly worse for the mover than the policy's, by the exact values of the stages after."""
    game = solution.game
    ahead = certeq.solve_bandit(game, first="BA"[mover], horizon=game.horizon - stage - 1, exact=True, check=False)

    def worth(pulled):
        own = state[pulled]
        later = (
            Fraction(str(chance)) * ahead.values((*state[:pulled], target, *state[pulled + 1 :]))[mover]
            for target, chance in game.arms[pulled].rows[own]
        )
        return Fraction(str(game.arms[pulled].means[mover][own])) + Fraction(str(game.discount)) * sum(later)

    return worth(arm) < worth(solution.policy(stage + 1, state))


@pytest.mark.parametrize("digits", [1, 4, 9, 10, 11, 12, 25])
def test_remainders_settle_ties_whatever_the_length_of_the_weights(digits):
    form = bandit_form(random_game((3, 3, 3), 14, seed=digits, twins=True, hair="1e-18"))
    game = form | {"discount": 1 - Fraction(3, 10**digits)}
    with compiled():
        assert_same_answer(certeq.solve_bandit(game), certeq.solve_bandit(game, exact=True))


@pytest.mark.parametrize("digits", [1, 3, 12])
@pytest.mark.parametrize("scale", [1, -1, Fraction(-1, 10**400)])
def test_remainders_are_those_of_the_exact_values_whether_they_start_from_floats_or_the_end(digits, scale):
    form = bandit_form(random_game((3, 2, 4), 12, seed=digits, ends=True))
    form["discount"] = 1 - Fraction(3, 10**digits)
    for arm in form["arms"]:
        arm["reward_a"] = [Fraction(reward) * scale for reward in arm["reward_a"]]
    game = certeq.load_bandit(form)
    exact = certeq.solve_bandit(game, exact=True).induction
    with compiled():
        last_stage = certeq.solve_bandit(game, first="B", horizon=1).induction.table
    is_close = abs(scale) == 1
    for limbs, origin in product([1, 2, 3, 8], [0, 1] if is_close else [0]):
        residues = Residues(game, 0, layout_of(game), exact.policies)
        residues._start(limbs, origin, last_stage)
        residues._catch_up(12)
        shifts = np.array([1 << (residues._widths.limb * limb) for limb in range(limbs)], object)
        found = [residues.values[:, player::2].astype(object) @ shifts for player in (0, 1)]
        assert np.array_equal(found, exact.table % (1 << residues._widths.total(limbs)))


@pytest.mark.parametrize("shape", [(3, 5, 7, 4), (2, 3, 37), (4, 1, 2, 2, 16)])
def test_the_compiled_check_finds_the_exact_values_with_blocks_of_any_length(shape):
    game = random_game(shape, 4, seed=2, ends=True)
    exact = certeq.solve_bandit(game, exact=True)
    for outer in range(len(shape)):
        with patch("certeq.checks.bandit.float_replies._outer_arms", return_value=outer):
            values, regrets = best_replies_in_floats(game, 0, exact.induction.policies, silent)
        assert values == pytest.approx(exact.all_values.reshape(2, -1).astype(float), abs=1e-13)
        assert max(regrets) < 1e-13


def test_a_game_too_large_is_refused_with_its_size():
    with pytest.raises(certeq.LimitError, match=r"1,000,000,000,000,000 states.*GB"):
        certeq.solve_bandit(random_game((10,) * 15, 20, seed=0))
    with pytest.raises(certeq.LimitError, match="exact arithmetic"):
        certeq.solve_bandit(random_game((10,) * 6, 20, seed=0), exact=True)
    with pytest.raises(certeq.LimitError, match="too large to write"):
        certeq.solve_bandit(random_game((10,) * 7, 20, seed=0), full=True)


def test_a_small_game_loads_no_compiler():
    program = (
        "import sys; from certeq.cli.main import run; run(['bandit-game', 'costly-tie', '--json', '--runs', '10']);"
        "assert not {'numba', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    assert json.loads(printed)["values"] == {"A": 1, "B": 90}
