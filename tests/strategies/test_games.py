import math
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.vendor.pretty import pretty
from oracles import games, play
from oracles.conditions import truth_of

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.model.normal_form import normal_form
from certeq.strategies import families, matrices

REQUESTS = [
    {"satisfying": "C1"},
    {"satisfying": "C2"},
    {"satisfying": ["C1", "C2"]},
    {"violating": "C1"},
    {"violating": "C2"},
    {"violating": ("C1", "C2")},
    {"satisfying": "C2", "violating": "C1"},
]
LIMITS = [{}, {"max_outcomes": 1}, {"max_outcomes": 2, "min_parameters": 4, "max_rows": 2, "max_columns": 2}]


def truth_about(family):
    return truth_of(certeq.check(family, bounds=False))


def conditions(truth):
    return {"C1": all(map(truth.c1, truth.everyone)), "C2": all(map(truth.c2, truth.everyone))}


def shares(strategy, features, count):
    """The share of the draws with each feature."""
    seen, draws = Counter(), []

    @settings(max_examples=count, phases=[Phase.generate], derandomize=True)
    @given(strategy)
    def tally(drawn):
        draws.append(drawn)
        seen.update(name for name, present in features(drawn).items() if present)

    tally()
    return {name: seen[name] / len(draws) for name in features(draws[0])}


def smallest(strategy, wanted=lambda drawn: True):
    return find(strategy, wanted, settings=settings(max_examples=500, phases=[Phase.generate, Phase.shrink]))


def family_features(family):
    truth = truth_about(family)
    c1, c2 = conditions(truth).values()
    cells = [list(cell) for rows in zip(*truth.laws, strict=True) for cell in zip(*rows, strict=True)]
    pairs = [pair for cell in cells for pair in combinations(cell, 2)]
    hidden = [
        truth.values[k] - truth.values[true]
        for true in truth.everyone
        for k, x in enumerate(truth.x_star)
        for j in truth.columns
        if truth.laws[k] != truth.laws[true] and truth.hidden(true, k, x, j)
    ]
    return {
        "C1 and C2": c1,
        "C2 alone": c2 and not c1,
        "neither": not c2,
        "some choices": truth.choices(truth.everyone) == "some",
        "equal values": len(set(truth.values)) < len(truth.values),
        "different values": len(set(truth.values)) > 1,
        "wide optimal set": any(len(solved.x_vertices) > 1 for solved in truth.solved),
        "mixed optimum": any(max(x) < 1 for solved in truth.solved for x in solved.x_vertices),
        "hiding column": hidden,
        "hidden higher value": any(gap < 0 for gap in hidden),
        "zero probability": any(a.keys() != b.keys() for a, b in pairs),
        "finite divergence": any(a.keys() == b.keys() and a != b for a, b in pairs),
        "signal": any(outcome.signal for outcome in family.outcomes),
        "plain coins": {str(outcome) for outcome in family.outcomes} == {"0", "1"},
        "equal means, different laws": any(a != b and play.mean(a) == play.mean(b) for a, b in pairs),
    }


def test_default_families_often_reach_every_pitfall():
    found = shares(families(), family_features, 200)
    assert {name for name, share in found.items() if share < 0.07} == set()


def test_families_that_satisfy_c1_are_not_just_those_that_hide_nothing():
    found = shares(families(satisfying="C1", min_parameters=2), family_features, 100)
    assert {name for name, share in found.items() if share < 0.05} == {"C2 alone", "neither"}


def test_what_is_not_asked_for_is_left_open():
    def c2_alone(family):
        return conditions(truth_about(family)) == {"C1": False, "C2": True}

    for strategy in (families(violating="C1"), families(satisfying="C2")):
        assert find(strategy, c2_alone, settings=settings(max_examples=200, phases=[Phase.generate]))


def test_matrices_are_often_degenerate():
    def features(matrix):
        solved = games.solve(matrix)
        return {
            "wide X*": len(solved.x_vertices) > 1,
            "wide Y*": len(solved.y_vertices) > 1,
            "unique and mixed": len(solved.x_vertices) == 1 < len(solved.rows),
            "near tie": any(0 < abs(a - b) < 1e-15 for row in matrix for a, b in combinations(row, 2)),
        }

    assert min(shares(matrices(), features, 120).values()) > 0.07


@pytest.mark.parametrize("asked", REQUESTS, ids=str)
def test_every_draw_meets_the_request_and_none_is_rejected(asked):
    # With the health check on, a strategy that filtered would fail here.
    @settings(max_examples=15, suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(LIMITS).flatmap(lambda limits: families(**asked, **limits)))
    def meets(family):
        found = conditions(truth_about(family))
        for key, wanted in (("satisfying", True), ("violating", False)):
            assert all(found[name] == wanted for name in found if name in asked.get(key, ()))

    meets()


@settings(max_examples=25)
@given(st.lists(st.integers(2, 4), min_size=6, max_size=6), st.integers(1, 5), st.sampled_from(REQUESTS), st.data())
def test_sizes_keep_to_their_limits(ends, outcomes, asked, data):
    ranges = dict(zip(("parameters", "rows", "columns"), map(sorted, (ends[:2], ends[2:4], ends[4:])), strict=True))
    limits = {f"{end}_{kind}": size for kind in ranges for end, size in zip(("min", "max"), ranges[kind], strict=True)}
    family = data.draw(families(**limits, **asked, max_outcomes=outcomes))
    matrix = data.draw(matrices(**{key: size for key, size in limits.items() if "parameters" not in key}))
    for shape in (family.shape, (ends[0], len(matrix), *set(map(len, matrix)))):
        assert all(least <= size <= most for size, (least, most) in zip(shape, ranges.values(), strict=True))
    assert max(map(len, family.laws)) <= outcomes
    assert {type(entry) for row in matrix for entry in row} == {Fraction}


@settings(max_examples=20)
@given(families(objective="minimize", satisfying="C2", violating="C1"))
def test_games_of_costs_meet_the_request_too(family):
    found = certeq.check(family, bounds=False).conditions
    assert (family.objective, found.C1, found.C2) == ("minimize", False, True)


def breaks_c1(family):
    return any(map(solve_family(family).violations, range(len(family.names))))


def test_draws_shrink_to_tiny_games():
    assert smallest(matrices()) == [[0]]
    assert [len(row) for row in smallest(matrices(), lambda matrix: max(certeq.solve(matrix).x_star) < 1)] == [1, 1]
    assert smallest(families()).shape == (1, 1, 1)
    assert smallest(families(violating="C2")).shape == (2, 2, 1)
    assert smallest(families(satisfying="C2", violating="C1")).shape == (2, 2, 2)
    assert math.prod(smallest(families(max_parameters=5, max_rows=5), breaks_c1).shape) <= 8


@settings(max_examples=20)
@given(families() | families(objective="minimize"))
def test_a_falsifying_example_can_be_pasted_back(family):
    assert pretty(family) == repr(family)
    assert normal_form(eval(repr(family), {"certeq": certeq})) == normal_form(family)  # noqa: S307


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"satisfying": "C1", "violating": "C2"}, r"Lemma 5\.4"),
        ({"satisfying": "C2", "violating": ["C1", "C2"]}, "both satisfies and violates C2"),
        ({"violating": "C1", "max_parameters": 1}, "at least 2 parameters to violate C1. Raise max_parameters"),
        ({"violating": "C2", "max_rows": 1}, "at least 2 rows to violate C2"),
        ({"satisfying": "C2", "violating": "C1", "max_columns": 1}, "at least 2 columns"),
        ({"satisfying": "C3"}, "unknown condition"),
        ({"violating": 1}, "unknown condition"),
        ({"min_rows": 3, "max_rows": 2}, "max_rows is 2, below min_rows"),
        ({"min_columns": 0}, "min_columns"),
        ({"max_outcomes": 0}, "max_outcomes"),
        ({"objective": "min"}, "unknown objective"),
    ],
)
def test_an_impossible_request_is_refused_at_once(options, cause):
    with pytest.raises(certeq.InputError, match=cause):
        families(**options)


@settings(max_examples=30)
@given(families(max_rows=1) | families(max_columns=1))
def test_the_sizes_refused_are_truly_impossible(family):
    found = conditions(truth_about(family))
    assert found["C1"] == found["C2"]
    assert found["C1"] or len(family.rows) > 1


def test_without_hypothesis_the_message_names_the_extra():
    script = (
        "import sys; sys.modules['hypothesis'] = None; import certeq.testing; print('ok'); import certeq.strategies"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert ended.stdout == "ok\n"
    assert "pip install 'certeq[testing]'" in ended.stderr
