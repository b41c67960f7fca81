"""Traps from the walks and the pool: against brute force on small products, and on families of hundreds of games."""

from collections import Counter
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from flint import fmpq
from oracles import play
from oracles import traps as oracle

import certeq
from certeq.checks.certificate.stored import stored_certificate
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import Reach, find_trap
from certeq.checks.traps.dominance import by_single_leaders
from certeq.checks.traps.observations import Observations
from certeq.checks.traps.pool import Pool
from certeq.checks.verifier.reach import check_reach
from certeq.checks.verifier.trap import check_trap
from certeq.model.errors import InputError
from certeq.model.rationals import to_fmpq
from certeq.model.results import plain
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import trapping


def grid(matrix, **unknowns):
    """One Bernoulli game for each choice of the unknowns' levels."""
    choices = (dict(zip(unknowns, levels, strict=True)) for levels in product(*unknowns.values()))
    return certeq.Family.bernoulli([[[choice.get(cell, cell) for cell in row] for row in matrix] for choice in choices])


def channels(count, levels):
    names = "abcdefgh"[:count]
    matrix = [[0.1 if row == column else name for column in range(count)] for row, name in enumerate(names)]
    return grid(matrix, **dict.fromkeys(names, levels))


def small_product(rng):
    """Three unknowns in quarters from 0 to 1, in any order. They may share cells, and some games may be left out."""
    unknowns = {name: (rng.permutation(5)[: rng.integers(2, 4)] / 4).tolist() for name in "abc"}
    height, width = rng.integers(2, 4), rng.integers(1, 3)
    cells = [*"abc", *(["a", "b", "c", 0.25, 0.5][k] for k in rng.integers(5, size=3))][: height * width]
    family = grid(rng.permutation(np.array(cells, object)).reshape(height, width).tolist(), **unknowns)
    if rng.random() < 0.7:
        return family
    means = np.array(family.means, object)[family.law_ids]
    return certeq.Family.bernoulli(
        [np.vectorize(str)(game).tolist() for game in means if rng.random() < 0.8] or [[[0]]]
    )


def closed_states(view, trap):
    """Each closed state of a trap, with its likelihoods."""
    states = oracle.as_states(trap)
    likelihoods = {0: oracle.after_history(view.laws, [])}
    reached = [0]
    for k in reached:
        if not states[k]["moves"]:
            yield states[k], likelihoods[k]
        for row, outcome, to in states[k]["moves"]:
            if to not in likelihoods:
                likelihoods[to] = play.updated(view.laws, likelihoods[k], row, states[k]["column"], outcome)
                reached.append(to)


def assert_holds(view, true, state, likelihoods, most=40):
    """The trap holds with at least the chance claimed, and the offset covers the stages at tolerated estimates."""

    def loss(estimate):
        return play.one_stage_loss(view.laws, view.values, true, view.x_star[estimate], state["column"])

    chance, stages = oracle.holding(view.laws, view.x_star, true, likelihoods, state, most)
    full = loss(state.get("anchor", state["estimate"]))
    assert F(state["rate"]) <= chance * full
    assert all(loss(estimate) >= 0 for estimate in oracle.held_by(state))
    assert F(state["offset"]) >= sum(count * max(full - loss(estimate), 0) for estimate, count in stages.items())


def test_traps_in_small_products_agree_with_brute_force(case):
    rng, features = np.random.default_rng(1), Counter()
    for family in [channels(3, [0.25, 0.5, 0.75]), *(small_product(rng) for _ in range(14))]:
        view = case(family)
        pool = Pool(view.solved)
        failing = [true for true in range(len(view.laws)) if view.solved.violations(true)]
        for true in failing[:: 1 + len(failing) // 3]:
            trap = pool.trap(true)
            if trap is None:
                continue
            witness = plain(trap)
            check_trap(view.checked, true, witness, to_fmpq(trap.rate))
            state, likelihoods = next(closed_states(view, witness))
            assert_holds(view, true, state, likelihoods)
            curve = oracle.policy_losses(view.laws, view.values, view.x_star, true, witness, 12, 12)
            assert all(loss >= trap.loss_at_least(n) for n, loss in enumerate(curve))
            features.update([*witness, *state])
    assert all(features[feature] for feature in ("history", "anchor", "tolerated", "parts"))


def test_no_closed_trap_passes_with_more_than_its_true_chance(case):
    """Whichever estimates are tolerated and whichever are barred, what passes is true."""
    rng, passed = np.random.default_rng(2), Counter()
    view = case(channels(3, [0.25, 0.5, 0.75]))
    pool = Pool(view.solved)
    for true in [true for true in range(27) if view.solved.violations(true)]:
        witness = plain(pool.trap(true))
        if len(witness["states"]) > 1:
            continue
        ((state, likelihoods),) = closed_states(view, witness)
        for _ in range(12):
            forged = {**state, "rate": str(F(state["rate"]) * int(rng.choice([1, 2, 4])))}
            forged["offset"] = str(F(state["offset"]) * int(rng.choice([0, 1, 9])))
            forged["tolerated"] = sorted(
                {*state.get("tolerated", ())} ^ {*rng.integers(27, size=rng.integers(2)).tolist()}
            )
            forged["parts"] = [
                {**part, "barred": [k for k in part["barred"] if rng.random() < 0.8]} for part in state.get("parts", ())
            ]
            try:
                check_trap(view.checked, true, {**witness, "states": [forged]}, fmpq(0))
            except InputError:
                passed[False] += 1
            else:
                passed[True] += 1
                assert_holds(view, true, forged, likelihoods, most=15)
    assert min(passed[True], passed[False]) > 5


def test_twins_rule_out_only_what_play_never_reaches(case):
    rng, used = np.random.default_rng(3), 0
    for _ in range(25):
        view = case(small_product(rng))
        for true in rng.integers(len(view.laws), size=2).tolist():
            reach = Reach.of(by_single_leaders(Observations(view.solved, true), comparisons=0, twins=True))
            check_reach(view.checked, true, plain(reach))
            assert oracle.reachable_estimates(view.laws, view.x_star, true, 25) <= set(reach.estimates)
            used += bool(reach.twins)
    assert used > 10


THIRDS = [0.2, 0.5, 0.8]
LARGE = {
    "two-by-two": lambda: grid([["a", "b"], ["c", "d"]], **dict.fromkeys("abcd", THIRDS)),
    "four-channels": lambda: channels(4, [0.5, 0.7, 0.9]),
    "a row that is never played": lambda: grid(
        [["a", "b"], ["c", "d"]], a=[0.1, 0.9], b=[0.1, 0.9], c=THIRDS, d=THIRDS
    ),
    "certain levels": lambda: grid([["a", "b"], ["c", "d"]], a=[0.4, 1], b=[0.3, 0.6], c=[0, 0.5, 0.9], d=[0, 0.9, 1]),
    "tenths": lambda: certeq.Family.bernoulli(np.random.default_rng(0).integers(1, 10, (150, 2, 2)) / 10),
}


@pytest.mark.parametrize("name", LARGE)
def test_the_mle_is_decided_and_verified(name):
    certificate = certeq.check(LARGE[name](), horizon=1000)
    growths = Counter(claims.mle.growth for claims in certificate.parameters)
    assert growths["open"] <= 0.02 * growths.total()
    document = certificate.to_dict()
    assert certeq.verify(document).valid
    assert [claims.mle for claims in stored_certificate(document).parameters] == [
        claims.mle for claims in certificate.parameters
    ]


def test_the_largest_rate_is_near_what_the_trap_opponent_gets():
    family = LARGE["four-channels"]()
    solved = solve_family(family)
    traps = {name: find_trap(solved, true) for true, name in enumerate(family.names)}
    name = max((name for name in traps if traps[name]), key=lambda name: traps[name].rate)
    loss = certeq.simulate(family, true=name, strategy="mle", opponent="trap", horizon=10**5, runs=200, seed=1).loss
    assert traps[name].loss_at_least(10**5) <= loss <= 100 * traps[name].rate * 10**5


def test_the_opponent_follows_a_history_and_keeps_to_the_column_at_tolerated_estimates(case):
    view = case(LARGE["two-by-two"]())
    traps = ((true, find_trap(view.solved, true)) for true in range(81))
    true, trap = next((true, trap) for true, trap in traps if trap and trap.history and trap.states[0].tolerated)
    opponent = trapping(Environment(view.solved, f"t{true}"), trap)
    stages = [trap.history.observations[place] for place in trap.history.order]
    outcomes = [str(outcome) for outcome in view.solved.family.outcomes]
    for k, (row, column, outcome) in enumerate(stages):
        assert opponent.script.estimates[k] == oracle.mle(oracle.after_history(view.laws, stages[:k]))
        assert (opponent.script.columns[k], opponent.script.following[k, row, outcomes.index(outcome)]) == (
            column,
            k + 1,
        )
    assert opponent.script.closed[len(stages)]
    assert all(opponent.replies[estimate][trap.states[0].column] == 1 for estimate in trap.states[0].held)
    assert all(np.dot(view.solved.losses(true, k), reply) >= 0 for k, reply in enumerate(opponent.replies))


def test_the_trap_does_not_depend_on_which_parameter_is_asked_about_first():
    family = LARGE["tenths"]()
    forwards, backwards = solve_family(family), solve_family(family)
    first = [find_trap(forwards, true) for true in range(150)]
    assert first == [find_trap(backwards, true) for true in reversed(range(150))][::-1]


def test_laws_that_floats_barely_tell_apart_keep_the_states_few(case):
    near = [F(1, 2) + k * F(1, 10**7) for k in (-1, 0, 1)]
    view = case(grid([["a", "b"], ["c", "d"]], **dict.fromkeys("abcd", near)))
    traps = {true: find_trap(view.solved, true) for true in range(81)}
    assert sum(map(bool, traps.values())) > 40
    for true in filter(traps.get, traps):
        check_trap(view.checked, true, plain(traps[true]), to_fmpq(traps[true].rate))
