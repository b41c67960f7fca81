import json
import random
from fractions import Fraction
from itertools import pairwise

import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from symbolic_games import assert_region_holds, checked, documents, filled, number

import certeq

UNIT = {"symbols": {"p": [0, 1]}}
P = sympy.Symbol("p")


def bernoulli(*matrices, **more):
    return UNIT | {"parameters": [{"bernoulli": matrix} for matrix in matrices]} | more


def piece_at(pieces, value):
    (piece,) = (piece for piece in pieces if piece.from_ == value == piece.to or piece.from_ < value < piece.to)
    return piece


def assert_agrees_with_check(document, rng):
    """At every rational point that the sweep stopped at, merged away or not, and at random points of every piece."""
    pieces = certeq.regions(document).pieces
    assert (pieces[0].from_, pieces[-1].to) == tuple(document["symbols"]["p"])
    assert [piece.is_point for piece in pieces] == [k % 2 == 0 for k in range(len(pieces))]
    assert all(left.to == right.from_ for left, right in pairwise(pieces))
    for piece in pieces:
        assert float(piece.to) == pytest.approx(float(piece.segment.ends[1]), abs=1e-12)
        points = {
            sign_cell.place.number.rational for sign_cell in piece.segment.sign_cells[0 if piece.is_point else 1 :]
        }
        points = {Fraction(str(point)) for point in points if point is not None}
        if not piece.is_point:
            low, high = (Fraction(float(end)) for end in piece.segment.ends)
            points |= {low + (high - low) * Fraction(rng.randint(1, 96), 97) for _ in range(2)}
            points |= {Fraction(k, 4) for k in range(5) if low < Fraction(k, 4) < high}
        for point in points:
            certificate = checked(document, {"p": point})
            assert piece.valid == (certificate is not None)
            if piece.valid:
                assert_region_holds(piece, {"p": point}, certificate)
    return pieces


def said(piece):
    return [(e.relevant_rows, e.relevant_columns, e.C1_choices, e.C2, e.C3) for e in piece.parameters], piece.C1_choices


@settings(max_examples=settings().max_examples // 2)
@given(documents(), st.randoms(use_true_random=False))
def test_each_piece_agrees_with_check_and_no_neighbours_say_the_same(document, rng):
    pieces = assert_agrees_with_check(UNIT | document, rng)
    for left, point, right in zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False):
        formulas = [[(e.value, e.x_star) for e in piece.parameters] for piece in (left, right)]
        if said(left) == said(point) == said(right) and formulas[0] == formulas[1]:
            with pytest.raises((AssertionError, AttributeError)):
                assert_region_holds(left, {"p": point.to}, checked(UNIT | document, {"p": point.to}))


def test_three_parameters_of_four_by_four_agree_with_check():
    rng = random.Random(4)

    def entry():
        return f"({rng.randint(0, 6)}*p + {rng.randint(0, 6)}*(1 - p))/6"

    first = [[entry() for _ in range(4)] for _ in range(4)]
    others = [[[entry() if j == k else cell for j, cell in enumerate(row)] for row in first] for k in range(2)]
    pieces = assert_agrees_with_check(bernoulli(first, *others), rng)
    assert any(not piece.to.is_rational for piece in pieces)


@settings(max_examples=settings().max_examples // 3)
@example({"parameters": [{"bernoulli": [["1/2"], ["1/4"]]}, {"bernoulli": [["{p}"], ["3/4"]]}]}, "(p**3 + p)/2")
@given(documents("{p}", "{p}", ["{p}", "1 - {p}", "{p}/2", "2*{p} - 1/2"]), st.sampled_from(["p**2", "(p**3 + p)/2"]))
def test_an_irrational_point_says_what_check_says_of_the_same_game(template, inner):
    """With t = p^2, the game at the irrational p = sqrt(t) has rational entries."""
    function = {"p**2": P**2, "(p**3 + p)/2": (P**3 + P) / 2}[inner]
    for piece in certeq.regions(UNIT | filled(template, f"({inner})", "")).pieces:
        if piece.is_point and not piece.to.is_rational:
            minimal = sympy.minimal_polynomial(piece.to, P)
            if (t := sympy.rem(function, minimal, P)).is_Rational:
                certificate = checked(UNIT | filled(template, "p", ""), {"p": t})
                assert piece.valid == (certificate is not None)
                if piece.valid:
                    assert said(piece)[0] == said_by(certificate)
                    assert [entry.value for entry in piece.parameters] == [c.value for c in certificate.parameters]


def said_by(certificate):
    return [(c.relevant_rows, c.relevant_columns, c.C1_choices, c.C2, c.C3) for c in certificate.parameters]


def test_c2_fails_at_one_irrational_point_of_the_example():
    pieces = certeq.regions("two-looks").pieces
    assert [piece.C2 for piece in pieces] == [True, True, False, True, True]
    assert pieces[2].from_ == pieces[2].to == 1 - sympy.sqrt(2) / 2


def test_a_cubic_point_is_text_that_sympy_reads():
    document = bernoulli([["1/2"], ["1/4"]], [["(p**3 + p)/2"], ["3/4"]])
    (point,) = (piece for piece in certeq.regions(document).to_dict()["pieces"] if not piece["C2"])
    root = sympy.parse_expr(point["from"])
    assert isinstance(root, sympy.CRootOf)
    assert sympy.minimal_polynomial(root, P) == P**3 + P - 1


def test_points_closer_than_any_float_are_kept_apart():
    gap = sympy.Rational(1, 10**40)
    document = bernoulli([["1/2", f"1/2 + {gap}"], [0, 0]], [["p**2", "p**2"], [1, 1]])
    result = certeq.regions(document)
    points = [piece for piece in result.pieces if piece.C1 is False]
    assert [sympy.expand(sympy.minimal_polynomial(p.to, P).as_poly().monic().as_expr()) for p in points] == [
        P**2 - sympy.Rational(1, 2),
        P**2 - sympy.Rational(1, 2) - gap,
    ]
    assert [point.C2 for point in points] == [False, True]


def test_laws_meet_where_two_rewards_merge():
    risky = [[{"p": "1/2", "1 - p": "1/2"}], [{"1": 1}]]
    document = UNIT | {"parameters": [{"deterministic": [["1/2"], [0]]}, {"distributions": risky}]}
    failing = [piece for piece in certeq.regions(document).pieces if not piece.C2]
    assert [(piece.from_, piece.to) for piece in failing] == [(sympy.S.Half, sympy.S.Half)]


def test_poles_and_probabilities_out_of_range_are_no_game():
    pieces = certeq.regions(bernoulli([["2*p - 1/2"]], outcomes=[0, "1/(2*p - 1)"])).pieces
    assert [str(piece.to) for piece in pieces[::2]] == ["0", "1/4", "1/2", "3/4", "1"]
    assert [piece.valid for piece in pieces] == [False, False, True, True, False, True, True, False, False]
    assert "divides by zero" in pieces[4].reason
    assert "outside [0, 1]" in pieces[1].reason


def test_one_formula_serves_across_where_the_nearest_edge_of_the_optimal_set_changes():
    """Row 0 may have any weight up to min(p, 1 - p), which no constant and neither bound's half stays below."""
    document = UNIT | {"parameters": [{"deterministic": [[0, "p - 1", "-p"], [0, "p", "1 - p"]]}]}
    assert len(assert_agrees_with_check(document, random.Random(0))) == 3


@pytest.mark.parametrize(
    "game",
    [
        [["0", "p/2", "2*p - 1/2"], ["p*p", "p/2", "1/4"], ["p*p", "1/4 + p/2", "1/3"]],
        [["p", "p"], ["1/2", "(2*p - 1)**2"], ["p*p", "1"]],
    ],
)
def test_a_piece_with_irrational_ends_is_not_split_for_the_sake_of_a_formula(game):
    pieces = assert_agrees_with_check(bernoulli(game), random.Random(3))
    for left, point, right in zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False):
        assert not (left.valid and said(left) == said(point) == said(right))


def test_a_constant_is_preferred_where_it_serves():
    document = UNIT | {"parameters": [{"deterministic": [[0, "3 + p"], [0, "-1/(9 + p)"]]}]}
    (entry,) = certeq.regions(document).pieces[1].parameters
    assert all(weight.is_Rational for weight in entry.x_star)


def test_x_star_meets_c1_wherever_some_choice_does():
    document = bernoulli([["1/4", "1/3"], ["1/4", 1]], [["p", "1/3"], ["p", 1]])
    pieces = assert_agrees_with_check(document, random.Random(1))
    piece = piece_at(pieces, sympy.Rational(3, 4))
    assert (piece.C1, piece.C1_choices) == (True, "some")
    assert number(piece.parameters[0].x_star[1], {"p": "3/4"}) >= Fraction(5, 8)


def test_a_pin_decides_c1_where_it_is_interior_and_is_named_where_it_is_not():
    document = bernoulli([["1/4", "1/3"], ["1/4", 1]], [["p", "1/3"], ["p", 1]])
    document["parameters"][0]["x_star"] = ["1/2", "1/2"]
    pieces = assert_agrees_with_check(document, random.Random(2))
    assert [piece_at(pieces, sympy.Rational(k, 12)).C1 for k in (7, 8, 9)] == [True, True, False]
    document = UNIT | {"parameters": [{"deterministic": [["p + 1", 0], [0, "3/2"]], "x_star": ["1/2", "1/2"]}]}
    assert [piece.to for piece in certeq.regions(document).pieces if not piece.refused_pins] == [sympy.S.Half]


@pytest.mark.parametrize("name", ["E", "I", "S", "N", "beta", "gamma", "lambda", "x", "θ", "sqrt", "Symbol", "max"])
def test_sympy_reads_the_json_whatever_the_symbol_is_called(name):
    document = {"symbols": {name: [1, 2]}, "parameters": [{"deterministic": [[name, 0], [0, 1]]}]}
    piece = json.loads(certeq.regions(document).to_json())["pieces"][1]
    symbol = sympy.Symbol(name)
    assert sympy.parse_expr(piece["parameters"][0]["value"]) == symbol / (symbol + 1)


def test_a_range_of_one_value_is_one_piece():
    (piece,) = certeq.regions(bernoulli([["p"]]) | {"symbols": {"p": ["1/3", "1/3"]}}).pieces
    assert piece.is_point
    assert piece.parameters[0].value == sympy.Rational(1, 3)
