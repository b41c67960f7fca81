"""The verifier accepts weaker true claims, and rejects a witness with any one part forged."""

from copy import deepcopy
from fractions import Fraction as F

import numpy as np
import pytest
from flint import fmpq
from known import FAMILIES

import certeq
from certeq.checks.floors.any_learner import best_coefficient
from certeq.checks.traps import find_reach, find_trap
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


@pytest.mark.parametrize("kind", ["trap", "floor", "team", "zones"])
def test_any_malformed_part_is_rejected_without_a_crash(kind, case):
    source, true, find, check, claims = {
        "trap": (FAMILIES["jammer"]["game"], 0, find_trap, check_trap, [fmpq(0)]),
        "floor": (SAFE, 0, lambda *case: best_coefficient(*case).floor, check_floor, [fmpq(0)]),
        "team": (TEAM, 3, find_reach, check_reach, []),
        "zones": (ZONES, 2, find_reach, check_reach, []),
    }[kind]
    view = case(source)
    witness = plain(find(view.solved, true))
    check(view.checked, true, witness, *claims)
    for junk in (None, True, -1, 10**30, 0.5, "x", "1e999999999", "1/0", {"a": 1}, [[[]]], [None]):
        for forged in (junk, *(changed(witness, path, junk) for path in paths(witness))):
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
