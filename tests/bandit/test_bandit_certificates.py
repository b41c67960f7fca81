"""A true certificate passes, and a false, malformed or enormous one is refused with a reason."""

import json
from fractions import Fraction

import pytest
from forging import at, changed, paths
from hypothesis import given
from hypothesis import strategies as st

import certeq
from certeq.checks.verifier.bandit import check_bandit
from certeq.model.bandit_form import bandit_digest
from certeq.strategies import bandit_games

TIED = certeq.solve_bandit("costly-tie", exact=True, full=True).to_dict()
FISHERY = certeq.solve_bandit("shared-fishery", horizon=2, exact=True, full=True).to_dict()
JUNK = [None, True, -1, 7, 10**30, 0.5, "", "1/0", "1e999999999", "x", [], [[]], {}, {"a": 1}]


@given(bandit_games(), st.sampled_from("AB"), st.booleans())
def test_every_exact_solution_verifies_and_serves_as_its_game(game, first, full):
    solution = certeq.solve_bandit(game, first=first, exact=True, full=full)
    document = json.loads(solution.to_json())
    claims, digest = check_bandit(document)
    assert f"With {first} first" in claims[0]
    assert digest == bandit_digest(game) == bandit_digest(certeq.load_bandit(document))


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("values", "B"), "0", "B's value is"),
        (("policies", 0, 0), 1, "stage 1 and state .0, 0., A's arm is not the lowest"),
        (("policies", 1, 0), 0, "B's arm is not a best reply"),
        (("policies", 0, 0), False, "whole numbers"),
        (("first",), "B", "policies"),
        (("state",), [2, 2], "values"),
        (("tie_count",), 0, "ties"),
        (("ties", 0, "stake"), "1", "ties"),
        (("all_values", "A", 8), "1", "all_values"),
        (("error_bound",), "-1", "error_bound"),
        (("game", "discount"), "1", "between 0 and 1"),
        (("game", "arms", 0, "transitions", 0), ["-1", "2", "0"], "not a probability distribution"),
        (("game", "arms", 0, "transitions", 0), ["0", "0", "0"], "not a probability distribution"),
        (("game", "arms", 1, "reward_b", 1), "99", "values"),
        (("game", "arms", 1, "reward_b", 1), "1/" + "7" * 150_000, "too long"),
        (("game", "arms", 1, "reward_b", 1), "7" * 150_000, "past the limit"),
        (("game", "horizon"), "100000", "past the limit"),
        (("game", "horizon"), "1" + "0" * 100, "horizon"),
        (
            ("game", "arms"),
            [{"transitions": [["1", "0"]] * 2, "reward_a": ["0"] * 2, "reward_b": ["0"] * 2}] * 32,
            "past",
        ),
        (("extra",), 1, "unknown"),
    ],
    ids=lambda part: str(part)[:30],
)
def test_a_broken_certificate_is_refused_with_the_reason(path, value, reason):
    with pytest.raises(certeq.InputError, match=reason):
        check_bandit(changed(TIED, path, value))


def test_a_change_to_any_value_or_choice_is_refused():
    for path in paths(FISHERY):
        if (
            path
            and path[0] in ("values", "all_values", "policies")
            and not isinstance(old := at(FISHERY, path), list | dict)
        ):
            with pytest.raises(certeq.InputError):
                check_bandit(
                    changed(FISHERY, path, 1 - old if type(old) is int else str(Fraction(old) + Fraction(1, 10**40)))
                )


@pytest.mark.parametrize("document", [TIED, FISHERY], ids=["tied", "fishery"])
def test_junk_in_any_place_is_refused_unless_it_is_a_name(document):
    for turn, path in enumerate(list(paths(document))[1:]):
        for junk in JUNK[turn % 2 :: 2]:
            if junk == at(document, path) or {"name", "states"} & set(path):
                continue
            with pytest.raises(certeq.InputError):
                check_bandit(changed(document, path, junk))


def test_a_solution_in_floats_is_no_certificate():
    with pytest.raises(certeq.InputError, match="missing"):
        check_bandit(certeq.solve_bandit("costly-tie").to_dict())


def test_the_command_saves_a_certificate_that_verifies(cli, tmp_path):
    saved = tmp_path / "fishery.json"
    assert cli("bandit-game", "shared-fishery", "--exact", "--first", "B", "--runs", "100", "-o", saved).code == 0
    verified = cli("verify", saved, "--game", "shared-fishery")
    assert verified.code == 0 and "With B first" in verified.out
    again = json.loads(cli("bandit-game", saved, "--exact", "--first", "b", "--json").out)
    assert again["values"] == json.loads(saved.read_text())["values"]
    assert cli("bandit-game", saved, "-o", saved).code == 2
