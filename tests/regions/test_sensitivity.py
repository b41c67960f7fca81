from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq

TINY = Fraction(1, 10**9)
FEWER = settings(max_examples=settings().max_examples // 2)
CHANCES = st.sampled_from([Fraction(k, 4) for k in (2, 1, 3, 0, 4)])


@st.composite
def arrays(draw):
    height, width = draw(st.integers(1, 3)), draw(st.integers(1, 2))
    first = [[draw(CHANCES) for _ in range(width)] for _ in range(height)]
    others = (
        [[draw(st.just(cell) | CHANCES) for cell in row] for row in first] for _ in range(draw(st.integers(1, 2)))
    )
    return [first, *others]


def verdicts(build, means):
    certificate = certeq.check(build(means), bounds=False)
    return [(claims.C1_choices, claims.C2, claims.C3) for claims in (certificate.conditions, *certificate.parameters)]


def moved(means, owners, row, column, value):
    copy = [[list(line) for line in game] for game in means]
    for owner in owners:
        copy[owner][row][column] = value
    return copy


def builder(means, certain):
    """Where every chance is 0 or 1, nothing tells a Bernoulli family from one of certain rewards."""
    certain = certain or all(cell in (0, 1) for game in means for row in game for cell in row)
    return certeq.Family.deterministic if certain else certeq.Family.bernoulli


@FEWER
@given(arrays(), st.booleans(), st.booleans(), st.data())
def test_the_leeway_is_the_largest_interval_with_the_same_verdicts(means, certain, shared, data):
    build = builder(means, certain)
    k, i, j = (data.draw(st.integers(0, size - 1)) for size in (len(means), len(means[0]), len(means[0][0])))
    leeway = certeq.sensitivity(build(means), entry=(f"t{k}", i, j), shared=shared).leeway
    owners = [other for other, game in enumerate(means) if other == k or (shared and game[i][j] == means[k][i][j])]
    now = verdicts(build, means)

    def same(value):
        return verdicts(build, moved(means, owners, i, j, value)) == now

    low, high = (Fraction(str(max(-99, min(99, end.value)))) for end in (leeway.lower, leeway.upper))
    inside = [low + TINY, high - TINY, *(Fraction(n, 8) for n in range(-1, 10))]
    assert all(same(value) for value in inside if low < value < high)
    for end, value, side in ((leeway.lower, low, -1), (leeway.upper, high, 1)):
        if end.changes:
            assert same(value) == end.included
            assert not same(value + side * TINY * end.included)
        else:
            assert end.value == (side * sympy.oo if build == certeq.Family.deterministic else max(side, 0))
            assert same(value)


@FEWER
@given(arrays(), st.booleans())
def test_the_ties_are_just_the_entries_whose_least_move_changes_a_verdict(means, certain):
    build = builder(means, certain)
    result, now, expected = certeq.sensitivity(build(means)), verdicts(build, means), set()
    for k, i, j, side in product(range(len(means)), range(len(means[0])), range(len(means[0][0])), (-1, 1)):
        owners = [other for other, game in enumerate(means) if game[i][j] == means[k][i][j]]
        value = means[k][i][j] + side * TINY
        possible = k == owners[0] and (build == certeq.Family.deterministic or 0 <= value <= 1)
        if possible and verdicts(build, moved(means, owners, i, j, value)) != now:
            expected.add((f"t{k}", i, j, side))
    assert expected == {
        (tie.entry.parameters[0], tie.entry.row, tie.entry.column, side)
        for tie in result.ties
        for side, changes in ((-1, tie.down), (1, tie.up))
        if changes
    }
    assert bool(result.shared_laws) == (now[0] != ("all", True, True))
    for laws in result.shared_laws:
        first, second = (means[int(name[1:])] for name in (laws.estimate, laws.true))
        assert all(first[row][laws.column] == second[row][laws.column] for row in laws.rows)


@FEWER
@given(arrays(), st.booleans())
def test_every_entry_whose_least_move_alone_makes_a_verdict_worse_is_listed(means, certain):
    build = builder(means, certain)
    result = certeq.sensitivity(build(means))
    now = safety(verdicts(build, means))
    expected = set()
    for k, i, j, side in product(range(len(means)), range(len(means[0])), range(len(means[0][0])), (-1, 1)):
        value = means[k][i][j] + side * TINY
        is_shared = sum(game[i][j] == means[k][i][j] for game in means) > 1
        if is_shared and (build == certeq.Family.deterministic or 0 <= value <= 1):
            after = safety(verdicts(build, moved(means, [k], i, j, value)))
            if any(new < old for old, new in zip(now, after, strict=True)):
                expected.add(((f"t{k}",), i, j, side))
    assert expected == {
        (split.entry.parameters, split.entry.row, split.entry.column, side)
        for split in result.splits
        for side, changes in ((-1, split.down), (1, split.up))
        if changes
    }


def safety(answers):
    order = ["none", False, "some", "all", True]
    return [order.index(verdict) for answer in answers for verdict in answer]


def test_conditions_that_need_a_law_to_be_shared_are_not_called_robust():
    result = certeq.sensitivity(Path(__file__).parents[1] / "cases" / "claims" / "sensitivity.json")
    assert (result.C1_choices, result.shared_laws, result.ties) == ("all", (), ())
    assert any(change.verdict == "C1_choices" for split in result.splits for change in (*split.down, *split.up))
    assert "can break a condition" in repr(result)
    assert "small enough" not in repr(result)
    assert "small enough" in repr(certeq.sensitivity("informative"))


def test_the_other_outcomes_keep_their_proportions():
    first, second = {"0": "1/4", "1": "1/4", "2": "1/2"}, {"0": "1/8", "1": "1/8", "2": "3/4"}
    parameters = [{"distributions": [[first], [{"0": 1}]]}, {"distributions": [[second], [{"9": 1}]]}]
    by_default = certeq.sensitivity({"parameters": parameters}, entry=("t1", 0, 0)).leeway
    assert (by_default.lower.value, by_default.lower.included) == (sympy.S.Half, False)
    of_zero = certeq.sensitivity({"parameters": parameters}, entry=("t1", 0, 0), outcome=0).leeway
    assert (of_zero.lower.value, of_zero.upper.value) == (0, 1)


def test_costs_move_in_the_users_sign():
    document = {"objective": "minimize", "parameters": [{"deterministic": [[5], [7]]}, {"deterministic": [[6], [1]]}]}
    leeway = certeq.sensitivity(document, entry=("t1", 0, 0)).leeway
    assert (leeway.entry.value, leeway.lower.value, leeway.upper.value) == (6, 5, sympy.oo)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entry": ("weak-scanner", "sea", "road")}, 'unknown row "sea"'),
        ({"entry": ("weak-scanner", 0, 2)}, 'unknown column "2"'),
        ({"entry": ("weak-scanner", 0)}, "Give all three"),
        ({"entry": ("weak-scanner", 0, 0), "outcome": 3}, 'unknown outcome "3"'),
        ({"shared": True}, "Add --entry"),
    ],
)
def test_a_bad_entry_is_named(options, message):
    with pytest.raises(certeq.InputError, match=message):
        certeq.sensitivity("inspection", **options)
