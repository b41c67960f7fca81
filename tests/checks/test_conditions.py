from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known import FAMILIES
from oracles import games
from oracles.conditions import truth_of

import certeq
from certeq.checks.certificate.solved import solved_as_certified
from certeq.checks.conditions.solved import solve_family
from certeq.strategies import families


def unpinned(game):
    return {"parameters": [{key: entry[key] for key in ("name", "distributions")} for entry in game["parameters"]]}


@pytest.mark.parametrize("name", FAMILIES)
def test_known_families_get_their_values_conditions_and_constants(name):
    case = FAMILIES[name]
    certificate = certeq.check(case["game"])
    assert case["M0"] == certificate.M0
    for claims in certificate.parameters:
        expected = case[claims.name]
        assert claims.value == Fraction(expected["value"])
        assert [getattr(claims, key) for key in ("C1", "C1_choices", "C2", "C3")] == [
            expected[key] for key in ("C1", "C1_choices", "C2", "C3")
        ]
        least = float(expected["least_M_of_lemma_5_2"])
        assert least * (1 - 1e-14) <= claims.lemma_5_2.M <= least * (1 + 1e-9)
    assert certeq.verify(certificate).errors == ()


@st.composite
def flat_families(draw):
    """One game with many optimal x, and higher ones that share some of its columns: where the choice matters."""
    height, width = draw(st.integers(2, 3)), draw(st.integers(2, 3))
    column = st.lists(st.integers(0, 4), min_size=height, max_size=height)
    low = [[0] * height, *(draw(column) for _ in range(width))]
    others = [
        [kept if draw(st.booleans()) else [level] * height for kept in low[1:]]
        for level in draw(st.sampled_from(LEVELS))
    ]
    games_by_column = [low, *([[draw(st.integers(1, 3))] * height, *other] for other in others)]
    return certeq.Family.deterministic(np.array(games_by_column).transpose(0, 2, 1))


LEVELS = [(2,), (4,), (2, 2), (1, 3), (4, 4)]


@settings(max_examples=200)
@given(families() | flat_families())
def test_conditions_agree_with_their_definitions_and_verify(family):
    certificate = certeq.check(family, bounds=False)
    truth = truth_of(certificate)
    for k, claims in enumerate(certificate.parameters):
        assert games.is_strictly_complementary(truth.payoffs[k], claims.value, claims.x_star, claims.y_star)
        assert (truth.c1(k), truth.c2(k), truth.c3(k)) == (claims.C1, claims.C2, claims.C3)
        assert claims.C1_choices == truth.choices([k])
    whole = certificate.conditions
    assert whole.C1_choices == truth.choices(truth.everyone)
    assert (whole.C1_choices != "none") == whole.C1, "the default x* satisfies C1 whenever one choice does"
    assert whole.C2 == whole.C3 == all(map(truth.c3, truth.everyone))
    assert certeq.verify(certificate).errors == ()


@given(families() | flat_families(), st.randoms(), st.sampled_from([Fraction(1, 7), 3, 10**15]), st.integers(-5, 5))
def test_reordering_and_rescaling_leave_the_verdicts_alone(family, random, factor, shift):
    before = certeq.check(family, bounds=False)
    game = before.to_dict()["game"]
    order, rows, columns = (random.sample(range(size), size) for size in family.shape)

    def rescaled(outcome):
        reward, at, signal = outcome.partition("@")
        return f"{Fraction(reward) * factor + shift}{at}{signal}"

    def moved(cells):
        return [[{rescaled(outcome): p for outcome, p in cells[i][j].items()} for j in columns] for i in rows]

    entries = [game["parameters"][k] for k in order]
    after = certeq.check(
        {"parameters": [{"name": e["name"], "distributions": moved(e["distributions"])} for e in entries]}, bounds=False
    )
    assert after.conditions.C1_choices == before.conditions.C1_choices
    for k, new in zip(order, after.parameters, strict=True):
        old = before.parameters[k]
        assert new.value == old.value * factor + shift
        assert sorted(rows[i] for i in new.relevant_rows) == list(old.relevant_rows)
        assert sorted(columns[j] for j in new.relevant_columns) == list(old.relevant_columns)
        assert (new.C1_choices, new.C2, new.C3) == (old.C1_choices, old.C2, old.C3)


def test_the_default_x_star_leaves_the_centre_when_c1_needs_it():
    certificate = certeq.check(unpinned(FAMILIES["choice-matters"]["game"]))
    assert certificate.conditions.C1
    assert certificate.conditions.C1_choices == "some"
    assert certificate.parameters[0].x_star[1] >= Fraction(5, 8)


def test_two_true_parameters_can_pull_x_star_apart():
    certificate = certeq.check(unpinned(FAMILIES["choices-conflict"]["game"]))
    assert [claims.C1_choices for claims in certificate.parameters] == ["all", "some", "some"]
    assert certificate.conditions.C1_choices == "none"


def test_a_choice_on_the_boundary_does_not_count():
    # Only x = (1, 0) earns the higher value 2 in the hiding column, and that is not in the relative interior.
    family = certeq.Family.deterministic([[[0, 2], [0, 0]], [[2, 2], [2, 0]]])
    assert certeq.check(family).parameters[1].C1_choices == "none"


@pytest.mark.parametrize(
    ("pin", "reason"),
    [([1, 0, 0], "leaves out row 1"), ([0, 0, 1], "not optimal"), (["3/4", "1/4", 0], "only the value")],
)
def test_a_pin_outside_the_relative_interior_is_refused(pin, reason):
    matrix = [[1, 2], [1, 0], [0, 0]] if reason != "only the value" else [[1, 0], [1, 4], [0, 0]]
    with pytest.raises(certeq.InputError, match=reason):
        certeq.check({"parameters": [{"name": "a", "deterministic": matrix, "x_star": pin}]})


@given(families())
def test_the_confusion_graph_marks_exactly_the_failures(family):
    certificate, graph = certeq.check(family, bounds=False), certeq.confusion_graph(family)
    for claims in certificate.parameters:
        assert graph.nodes[claims.name]["value"] == claims.value
        assert any(edge["breaks_C1"] for *_, edge in graph.out_edges(claims.name, data=True)) != claims.C1
        assert any(edge["breaks_C3"] for *_, edge in graph.in_edges(claims.name, data=True)) != claims.C3


@settings(max_examples=40)
@given(families() | families(objective="minimize"))
def test_a_certificate_gives_back_the_solved_family(family):
    solved, again = solve_family(family), solved_as_certified(certeq.check(family, bounds=False))
    for name in ("values", "x_star", "y_star", "relevant_rows", "relevant_columns", "c2_failures"):
        assert getattr(again, name) == getattr(solved, name)
    assert all(again.violations(true) == solved.violations(true) for true in range(len(family.names)))


def test_a_kept_table_is_never_another_parameters():
    rng = np.random.default_rng(0)
    solved = solve_family(certeq.Family.bernoulli(rng.integers(1, 3, (70, 2, 2)) / 4))
    for true in rng.integers(70, size=300).tolist():
        hidden = [solved.hiding(played)[true] for played in range(70)]
        assert (solved.hidden_from(true) == hidden).all()
