"""A law that is only another rounded gets a question, and a true near tie can be stated."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import certeq
from certeq import Family, InputError
from certeq.model.normal_form import normal_form


def matrices(first, second):
    return [[[first, 0.1], [0.1, 0.2]], [[second, 0.1], [0.1, 0.8]]]


def mapping(kind, first, second, **more):
    return {"parameters": [{kind: matrix} for matrix in matrices(first, second)], **more}


def with_another(parameter, *pair, **more):
    game = mapping("bernoulli", *pair, **more)
    return certeq.load(game | {"parameters": [*game["parameters"], parameter]})


BUILDERS = [
    lambda *pair: Family.bernoulli(matrices(*pair)),
    lambda *pair: Family.deterministic(matrices(*pair)),
    lambda *pair: certeq.load(mapping("bernoulli", *pair)),
    lambda *pair: certeq.load(mapping("deterministic", *pair)),
    lambda *pair: certeq.load(mapping("bernoulli", *pair, outcomes=["0@quiet", "0@alarm"])),
    lambda *pair: with_another({"bernoulli": [["p", 0], [0, 1]]}, *pair, symbols={"p": [0, 1]}),
    lambda *pair: with_another({"counts": [[[1, 9]] * 2] * 2}, *pair),
]
ROUNDED = [
    ("2/3", 0.666666667),
    (2 / 3, 0.667),
    (Fraction(2, 3), "66.6%"),
    (1 / 3, 0.33),
    (0.666667, 0.667),
    (0.4142135623730951, 0.41421),
    (0.4142135623730951, 0.414213562373),
    (0.1, float(np.float32(0.1))),
]
DISTINCT = [(0.5, 0.52), (0.5, 0.500000001), (1 / 3, 0.3), (0.125, 0.12), (0.125, 0.1251), (0.667, 0.668)]


@pytest.mark.parametrize("pair", ROUNDED, ids=str)
def test_a_rounded_copy_gets_a_question_however_the_game_is_given(pair):
    for build in BUILDERS:
        for ordered in (pair, pair[::-1]):
            with pytest.raises(InputError, match=r"row 0, column 0: .* may be .* rounded"):
                build(*ordered)


@pytest.mark.parametrize("pair", [*DISTINCT, ("2/3", "667/1000"), (2 / 3, Fraction(666666667, 10**9))], ids=str)
def test_a_true_difference_stands(pair):
    for build in BUILDERS:
        family = build(*pair)
        assert family.law_ids[0, 0, 0] != family.law_ids[1, 0, 0]


@given(st.integers(3, 30), st.integers(1, 29), st.integers(3, 11), st.lists(st.integers(0, 20), max_size=6))
def test_any_small_fraction_beside_its_rounding_gets_a_question(denominator, numerator, places, others):
    exact = Fraction(numerator % denominator, denominator)
    if 10**20 % exact.denominator:
        entries = [exact, f"{float(exact):.{places}f}", *(Fraction(other, 20) for other in others)]
        with pytest.raises(InputError, match="rounded"):
            Family.bernoulli([[[entry]] for entry in entries])


def test_a_law_of_several_outcomes_may_be_rounded_to_sum_to_one():
    laws = [{0: "1/3", 1: "1/3", 5: "1/3"}, {5: 0.334, 1: 0.333, 0: 0.333}]
    with pytest.raises(InputError, match="rounded"):
        certeq.load({"parameters": [{"distributions": [[law]]} for law in laws]})


def test_a_whole_matrix_that_is_another_rounded_gets_a_question():
    means = np.random.default_rng(0).random((10, 10))
    with pytest.raises(InputError, match="rounded"):
        Family.bernoulli([means, means.round(3)])


@pytest.mark.parametrize("steps", [100, 300, 1000, 10**4, 10**6, 2**20])
def test_chance_seldom_raises_the_question(steps):
    rng = np.random.default_rng(steps)
    loaded = 0
    for count in [2, 3, 5, 10, 30, 200] * 5:
        with suppress(InputError):
            loaded += bool(Family.bernoulli(rng.integers(0, steps, (count, 3, 3)) / steps))
    assert loaded >= 29


@pytest.mark.parametrize("to", ["yaml", "json", "csv"])
def test_a_near_tie_survives_export(saved, to):
    for family in (Family.bernoulli(matrices("2/3", "667/1000")), Family.deterministic(matrices("-2/3", "-67/100"))):
        assert normal_form(certeq.load(saved(f"g.{to}", certeq.export(family, to)))) == normal_form(family)
