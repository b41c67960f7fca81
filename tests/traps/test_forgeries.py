"""The verifier accepts weaker true claims, and rejects a witness with any one part forged."""

import json
from copy import deepcopy
from fractions import Fraction as F

import numpy as np
import pytest
from flint import fmpq
from known import FAMILIES

import certeq
from certeq.checks.floors.any_learner import best_coefficient
from certeq.checks.traps import Reach, find_reach, find_trap
from certeq.checks.traps.dominance import by_teams
from certeq.checks.traps.observations import Observations
from certeq.checks.verifier.arithmetic import limited_to
from certeq.checks.verifier.floor import check_floor
from certeq.checks.verifier.reach import check_reach
from certeq.checks.verifier.trap import check_trap
from certeq.model.errors import InputError, LimitError
from certeq.model.results import plain


def one_column(*means):
    return certeq.Family.bernoulli(np.array(means, dtype=object)[:, :, None])


LATE, SAFE = FAMILIES["late-trap"]["game"], FAMILIES["safe-row"]["game"]
TEAM = one_column([0, 0.25], [1, 0.25], [0.75, 0.5], [0.75, 1])
ZONES = one_column([0.25, 1, 0.5], [0.5, 0.25, 0.75], [1, 0, 0.75])
FINITE = certeq.Family.deterministic([[[0, 1], [2, 0], [2, 1]], [[0, 2], [1, 1], [0, 2]], [[2, 1], [1, 2], [2, 0]]])

# Under t0 of late-trap, a failure in row 1 closes the trap at once: the rate is 1/3 · 1/6.
TRAP = {
    "states": [
        {"estimate": 0, "column": 0, "rate": "1/18", "offset": "1/18", "moves": [[1, "0", 1]]},
        {"estimate": 1, "column": 0, "rate": "1/6", "offset": "0", "moves": []},
    ]
}
FLOOR = {"y": ["1", "0"], "rivals": [[1, "0.72134752"]]}
FENCE = {
    "estimates": [0, 2],
    "teams": [],
    "zones": [
        {"estimate": 0, "alive": [0, 1, 2], "bounds": [[1, 2, "<=", "1"]]},
        {"estimate": 2, "alive": [1, 2], "bounds": [[1, 2, "<=", "3/4"]]},
    ],
}

# Only an estimate with c = 1 would play row 2. The others mix rows 0 and 1 evenly, and have a and b in column 0.
PRODUCT = certeq.Family.bernoulli(
    [[[a, 0, 1], [b, 1, 0], [c, c, c]] for c in (0, 1) for a in (0.6, 0.9) for b in (0.6, 0.9)]
)
# Under t7, two successes leave a = 0.6 and b = 0.6 each 2/3 as likely. The stage loses 1/10, so the rate is (1/3)²/10.
BY_PARTS = {
    "states": [
        {
            "estimate": 3,
            "column": 0,
            "rate": "1/90",
            "offset": "0",
            "moves": [],
            "parts": [{"rows": [0], "barred": [1]}, {"rows": [1], "barred": [2]}],
        }
    ],
    "history": {"observations": [[0, 0, "1"], [1, 0, "1"]], "order": [0, 1], "rate": "9/4000", "offset": "9/2000"},
}
BRIEF = one_column([0.5, 0], [0.6, 1], [0.4, 1], [0.5, 1])
NEAR_RIVALS = {
    "estimates": [0, 1, 2],
    "teams": [],
    "states": 5,
    "visits": [{"estimate": 0, "column": 0, "loss": "98.74", "rivals": [1], "ratio": "1"}],
}
NO_RETURN = {**NEAR_RIVALS, "visits": [{"estimate": 0, "column": 0, "loss": "1/2"}]}


def changed(witness, path, value):
    forged = place = deepcopy(witness)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return forged


def paths(data, path=()):
    for key, entry in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield (*path, key)
        yield from paths(entry, (*path, key))


def test_exact_and_weaker_claims_pass(case):
    late, safe, fenced = case(LATE).checked, case(SAFE).checked, case(ZONES).checked
    check_trap(late, 0, TRAP, fmpq(1, 18))
    check_trap(late, 0, changed(changed(TRAP, ("states", 0, "rate"), "0.01"), ("states", 0, "offset"), "9"), fmpq(0))
    check_floor(safe, 0, FLOOR, fmpq(7, 10))
    check_floor(safe, 0, {"y": ["1/2", "1/2"], "rivals": [[1, "1/2"]]}, fmpq(1, 2))
    assert check_reach(fenced, 2, FENCE).priced == {0, 2}
    assert check_reach(fenced, 2, {"estimates": [0, 1, 2], "teams": []}).priced == {0, 1, 2}


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ((0, "rate"), "0.0556", "above the mean rate"),
        ((0, "rate"), "1/19", "above what the trap proves"),
        ((0, "rate"), "0", "not positive"),
        ((0, "offset"), "0.0555", "offset does not cover"),
        ((0, "column"), 1, "above the mean rate"),
        ((0, "estimate"), 1, "not the MLE"),
        ((0, "moves"), [], "does not break C1"),
        ((0, "moves"), [[1, "0", 1], [1, "0", 1]], "listed twice"),
        ((0, "moves"), [[0, "0", 1]], "cannot occur"),
        ((0, "moves"), [[1, "2", 1]], "cannot occur"),
        ((0, "moves"), [[1, "0", 1], [1, "1", 1]], "other likelihoods"),
        ((0, "moves"), [[1, "0", 0]], "other likelihoods"),
        ((1, "rate"), "0.1666", "above the mean rate"),
        ((1, "offset"), "-1", "negative"),
        ((1, "estimate"), 0, "not the MLE"),
    ],
)
def test_a_forged_trap_is_rejected(path, value, reason, case):
    with pytest.raises(InputError, match=reason):
        check_trap(case(LATE).checked, 0, changed(TRAP, ("states", *path), value), fmpq(1, 18))


def test_a_closed_trap_must_pay_for_its_rivals(case):
    # t2 starts level with t0, and the safe row tells them apart.
    game = case(one_column([0.5, 0.25], [0.5, 0.75], [0.4, 0.25])).checked
    closed = {"states": [{"estimate": 0, "column": 0, "rate": "1/1000", "offset": "0", "moves": []}]}
    with pytest.raises(InputError, match="1 − ρ"):
        check_trap(game, 1, closed, fmpq(0))
    after_a_success = [{**closed["states"][0], "rate": "1/40", "offset": "1", "moves": [[0, "1", 1]]}]
    check_trap(game, 1, {"states": [*after_a_success, {**closed["states"][0], "rate": "1/20"}]}, fmpq(1, 40))
    with pytest.raises(InputError, match="1 − ρ"):
        check_trap(game, 1, {"states": [*after_a_success, {**closed["states"][0], "rate": "0.0501"}]}, fmpq(1, 40))


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("history", "rate"), "0.002251", "above its chance"),
        (("history", "rate"), "0", "not positive"),
        (("history", "offset"), "0.00449", "does not cover its stages"),
        (("history", "order"), [0], "not the MLE"),
        (("history", "order"), [0, 1, 0], "above its chance"),
        (("history", "order"), [0, 2], "whole number"),
        (("history", "order"), [0, 1] * 501, "more than 1000"),
        (("history", "observations", 0), [2, 0, "1"], "does not play row 2"),
        (("history", "observations", 0), [0, 1, "1"], "cannot occur"),
        (("states", 0, "rate"), "0.01112", "1 − ρ"),
        (("states", 0, "parts"), [], "1 − ρ"),
        (("states", 0, "parts", 1, "barred"), [3], "neither tolerated nor barred"),
        (("states", 0, "parts", 0, "barred"), [1, 3], "1 − ρ"),
        (("states", 0, "parts", 1, "rows"), [0], "two parts"),
        (("states", 0, "parts", 1, "rows"), [2], "does not play"),
        (("states", 0, "anchor"), 2, "does not break C1"),
        (("states", 0, "tolerated"), [3], "does not reveal"),
        (("states", 0, "tolerated"), [5], "does not lead its group"),
    ],
)
def test_a_forged_history_or_part_is_rejected(path, value, reason, case):
    game = case(PRODUCT).checked
    check_trap(game, 7, BY_PARTS, fmpq(9, 4000))
    with pytest.raises(InputError, match=reason):
        check_trap(game, 7, changed(BY_PARTS, path, value), fmpq(0))


def test_parts_need_twins(case):
    # Without the game in which a alone is low, nothing keeps the one in which both are low behind.
    games = [
        [[a, 0, 1], [b, 1, 0], [c, c, c]] for a, b, c in [(0.6, 0.6, 0), (0.6, 0.9, 0), (0.9, 0.9, 0), (0.9, 0.9, 1)]
    ]
    state = {**BY_PARTS["states"][0], "estimate": 2, "parts": [{"rows": [0], "barred": [1]}]}
    with pytest.raises(InputError, match="no twin"):
        check_trap(case(certeq.Family.bernoulli(games)).checked, 3, {**BY_PARTS, "states": [state]}, fmpq(0))


def tolerating(games, tolerated, offset, case):
    """Check a trap that closes at the start around t1, under the last parameter."""
    state = {"estimate": 0, "column": 0, "rate": "1/100", "offset": offset, "moves": [], "anchor": 1}
    check_trap(
        case(certeq.Family.bernoulli(games)).checked, 2, {"states": [{**state, "tolerated": tolerated}]}, fmpq(0)
    )


def test_a_tolerated_estimate_must_keep_to_the_rows_and_never_gain(case):
    anchor, true = [[0.5], [0.1]], [[0.5], [0.9]]
    tolerating([[[0.3], [0.1]], anchor, true], [0], "0", case)
    with pytest.raises(InputError, match="1 − ρ"):
        tolerating([[[0.3], [0.1]], anchor, true], [], "0", case)
    with pytest.raises(InputError, match="another row"):
        tolerating([[[0.3], [0.4]], anchor, true], [0], "1000", case)

    # x* is (1/2, 1/2, 0) at the anchor, and plays row 0 alone at t0. In column 0 that earns 1/2 in place of 3/10.
    first, anchor = [[0.9, 0.9], [0.1, 0.1], [0, 0]], [[0.5, 0.1], [0.1, 0.5], [0, 0]]
    tolerating([first, anchor, [*anchor[:2], [0.6, 0.6]]], [0], "1.895", case)
    with pytest.raises(InputError, match="does not cover the stages"):
        tolerating([first, anchor, [*anchor[:2], [0.6, 0.6]]], [0], "1.894", case)
    with pytest.raises(InputError, match="gains"):
        tolerating([first, anchor, [*anchor[:2], [0.4, 0.4]]], [0], "1000", case)


@pytest.mark.parametrize(
    ("witness", "path", "value", "reason"),
    [
        (NO_RETURN, ("visits", 0, "loss"), "0.4999", "below what is proven"),
        (NO_RETURN, ("visits", 0, "estimate"), 1, "loses nothing"),
        (NO_RETURN, ("visits",), NO_RETURN["visits"] * 2, "twice"),
        (NEAR_RIVALS, ("visits", 0, "loss"), "98.7", "below what is proven"),
        (NEAR_RIVALS, ("visits", 0, "rivals"), [0], "does not reveal"),
        (NEAR_RIVALS, ("visits", 0, "rivals"), [3], "does not reveal"),
        (NEAR_RIVALS, ("visits", 0, "rivals"), [1, 2], "below what is proven"),
        (NEAR_RIVALS, ("visits", 0, "ratio"), "0.99", "below 1"),
        (NEAR_RIVALS, ("visits", 0, "ratio"), "4", "below what is proven"),
    ],
)
def test_a_forged_visit_is_rejected(witness, path, value, reason, case):
    game = case(BRIEF).checked
    assert check_reach(game, 3, witness).priced == {1, 2}
    with pytest.raises(InputError, match=reason):
        check_reach(game, 3, changed(witness, path, value))


def test_a_real_trap_does_not_pass_for_a_visit(case):
    visit = {"estimate": 0, "column": 0, "loss": "1000000"}
    with pytest.raises(InputError, match="need states or zones"):
        check_reach(case(BRIEF).checked, 3, {"estimates": [0, 1, 2, 3], "teams": [], "visits": [visit]})
    # Row 0 tells nothing, so t0 stays for ever.
    game = case(one_column([1 / 2, 0], [1 / 2, 1])).checked
    with pytest.raises(InputError, match="never to return"):
        check_reach(game, 1, {"estimates": [0], "teams": [], "states": 1, "visits": [visit]})
    game = case(certeq.Family.deterministic([[[1], [0]], [[2], [0]], [[1], [3]]])).checked
    near = {**visit, "rivals": [1], "ratio": "1000"}
    with pytest.raises(InputError, match="may lead all the rivals"):
        check_reach(game, 2, {"estimates": [0], "teams": [], "states": 2, "visits": [near]})
    zones = [{"estimate": 0, "alive": alive, "bounds": [[2, 0, "<=", "1"]]} for alive in ([0, 1, 2], [0, 2])]
    with pytest.raises(InputError, match="may lead all the rivals"):
        check_reach(game, 2, {"estimates": [0], "teams": [], "zones": zones, "visits": [near]})


def test_each_losing_column_needs_a_visit(case):
    game = case(
        certeq.Family.bernoulli([[[a, a], [b, b]] for a, b in [(0.5, 0), (0.6, 1), (0.4, 1), (0.5, 1)]])
    ).checked
    with pytest.raises(InputError, match="has no visit"):
        check_reach(game, 3, NO_RETURN)


def test_twins_must_exist_and_come_first(case):
    # Row 1 is never played. Under t3 row 0 always pays: t1 loses the tie to t0 before that is seen, and to t2 after.
    games = [[0.4, 0], [0.5, 0], [1, 0], [1, 0.1]]
    assert check_reach(case(one_column(*games)).checked, 3, {"estimates": [0, 2], "teams": [], "twins": True})
    for true, estimates in ((3, [0, 3]), (3, [0]), (0, [0, 2])):
        with pytest.raises(InputError, match="trails no team"):
            check_reach(case(one_column(*games)).checked, true, {"estimates": estimates, "teams": [], "twins": True})


def test_a_loop_cannot_prove_its_own_rate(case):
    game = case(one_column([0.5, 0.25], [0.5, 0.1])).checked
    loop = {"estimate": 0, "column": 0, "rate": "1", "offset": "1000000", "moves": [[0, "0", 0], [0, "1", 0]]}
    with pytest.raises(InputError, match="offset does not cover"):
        check_trap(game, 1, {"states": [loop]}, fmpq(1))


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("rivals", 0, 1), "0.72134753", "exceed the gap"),
        (("rivals", 0, 1), "0.7", "above the sum"),
        (("rivals", 0, 1), "-1", "negative"),
        (("rivals", 0, 0), 0, "not higher"),
        (("rivals",), [[1, "0.4"], [1, "0.4"]], "twice"),
        (("rivals",), [], "above the sum"),
        (("y",), ["0", "1"], "exceed the gap"),
        (("y",), ["1/2", "0"], "sum to 1"),
        (("log_coefficient",), "1", "above the sum"),
    ],
)
def test_a_forged_floor_is_rejected(path, value, reason, case):
    with pytest.raises(InputError, match=reason):
        check_floor(case(SAFE).checked, 0, changed(FLOOR, path, value), fmpq(72, 100))


@pytest.mark.parametrize(
    ("name", "y", "reason"),
    [
        ("inspection", ["1", "0"], "not optimal"),
        ("inspection", ["1/6", "5/6"], "exceed the gap"),
        ("informative", ["1/2", "1/2"], "exceed the gap"),
    ],
)
def test_no_floor_passes_where_the_rival_is_not_hidden(name, y, reason, case):
    with pytest.raises(InputError, match=reason):
        check_floor(case(FAMILIES[name]["game"]).checked, 0, {"y": y, "rivals": [[1, "1/1000000"]]}, fmpq(0))


def test_a_rival_that_one_outcome_rules_out_gives_no_floor(case):
    with pytest.raises(InputError, match="infinite"):
        check_floor(case(FAMILIES["unreachable-trap"]["game"]).checked, 1, {**FLOOR, "rivals": [[0, "1"]]}, fmpq(1))


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("estimates",), [2], "first parameter"),
        (("estimates",), [0], "not among the estimates"),
        (("zones",), [], "trails no team"),
        (("zones",), FENCE["zones"][:1], "out of the zones"),
        (("zones",), FENCE["zones"][1:], "first stage"),
        (("zones", 0, "bounds"), [], "out of the zones"),
        (("zones", 0, "bounds", 0, 2), "<", "first stage"),
        (("zones", 1, "alive"), [0, 1, 2], "out of the zones"),
        (("zones", 1, "bounds", 0, 3), "2", "out of the zones"),
        (("zones", 1, "bounds", 0, 3), "0.7", "out of the zones"),
        (("zones", 1, "bounds", 0, 3), "0", "not positive"),
        (("zones", 1, "bounds", 0, 0), 0, "outside its zone"),
    ],
)
def test_forged_zones_are_rejected(path, value, reason, case):
    with pytest.raises(InputError, match=reason):
        check_reach(case(ZONES).checked, 2, changed(FENCE, path, value))


@pytest.mark.parametrize("team", [[[0, 1]], [[3, 1]], [[0, 100], [3, 1]], [[2, 1]], [[2, 1], [3, 1]]])
def test_a_team_must_lead_everywhere_and_have_an_earlier_member(team, case):
    game = case(TEAM).checked
    assert check_reach(game, 3, {"estimates": [0, 3], "teams": [[[0, 1]], [[0, 1], [3, 2]]]}).priced == {0, 3}
    with pytest.raises(InputError, match="trails no team"):
        check_reach(game, 3, {"estimates": [0, 3], "teams": [[[0, 1]], team]})


def test_finitely_many_states_are_counted_by_the_verifier(case):
    view = case(FINITE)
    witness = plain(find_reach(view.solved, 2))
    assert witness == {"estimates": [0, 2], "teams": [], "states": 3}
    assert check_reach(view.checked, 2, {**witness, "states": 50}).priced == {0, 2}
    with pytest.raises(InputError, match="more states"):
        check_reach(view.checked, 2, {**witness, "states": 2})
    with pytest.raises(InputError, match="not among the estimates"):
        check_reach(view.checked, 2, {**witness, "estimates": [0]})
    with pytest.raises(InputError, match="more states"):
        check_reach(case(LATE).checked, 0, {"estimates": [0, 1], "teams": [], "states": 1000})


@pytest.mark.parametrize("kind", ["trap", "history", "floor", "team", "twins", "zones", "visits"])
def test_any_malformed_part_is_rejected_without_a_crash(kind, case):
    source, true, find, check, claims = {
        "trap": (FAMILIES["jammer"]["game"], 0, find_trap, check_trap, [fmpq(0)]),
        "floor": (SAFE, 0, lambda *case: best_coefficient(*case).floor, check_floor, [fmpq(0)]),
        "history": (PRODUCT, 7, lambda *_: BY_PARTS, check_trap, [fmpq(0)]),
        "team": (TEAM, 3, lambda *case: Reach.of(by_teams(Observations(*case))), check_reach, []),
        "twins": (TEAM, 3, find_reach, check_reach, []),
        "visits": (BRIEF, 3, lambda *_: NEAR_RIVALS, check_reach, []),
        "zones": (ZONES, 2, find_reach, check_reach, []),
    }[kind]
    view = case(source)
    witness = plain(find(view.solved, true))
    check(view.checked, true, witness, *claims)
    for junk in (None, True, -1, 10**30, 0.5, "x", "1e999999999", "1/0", {"a": 1}, [[[]]], [None]):
        for forged in (junk, *(changed(witness, path, junk) for path in paths(witness))):
            if json.dumps(forged) != json.dumps(witness):
                with pytest.raises(InputError):
                    check(view.checked, true, forged, *claims)


def test_enormous_witnesses_are_refused(case):
    with pytest.raises(InputError, match="from 1 to"):
        check_trap(case(LATE).checked, 0, {"states": TRAP["states"] * 10_000}, fmpq(0))
    game = case(ZONES).checked
    with limited_to(2), pytest.raises(LimitError, match="too large"):
        check_reach(
            game,
            2,
            {**FENCE, "zones": changed(FENCE, ("zones", 1, "bounds", 0, 3), f"0.75{'0' * 150_000}1")["zones"] * 100},
        )
    long = F(1, 2) + F(1, 10**3000)
    game = case(one_column([long, 0.25], [1 - long, 0.75])).checked
    with limited_to(15), pytest.raises(LimitError, match="too large"):
        check_reach(game, 1, {"estimates": [0], "teams": [[[0, 10_000]]]})
