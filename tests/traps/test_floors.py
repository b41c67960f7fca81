import math
from dataclasses import replace
from fractions import Fraction as F
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from known import FAMILIES
from oracles import games, play
from oracles import traps as oracle

import certeq
from certeq.checks.floors.any_learner import best_coefficient
from certeq.checks.verifier.floor import check_floor
from certeq.model.rationals import to_fmpq
from certeq.model.results import plain
from certeq.strategies import families

bernoulli = certeq.Family.bernoulli


def verified(view, true):
    floor = best_coefficient(view.solved, true).floor
    if floor:
        assert floor.log_coefficient > 0
        check_floor(view.checked, true, plain(floor), to_fmpq(floor.log_coefficient))
    return floor


def assert_near_the_best_on_a_grid(view, true):
    floor = verified(view, true)
    vertices = games.solve([[play.mean(cell) for cell in row] for row in view.laws[true]]).y_vertices
    grid = {games.centroid(chosen) for chosen in combinations_with_replacement(vertices, 3)}
    best = max(oracle.floor(view.laws, view.values, true, y) for y in grid)
    assert (floor.log_coefficient if floor else 0) >= 0.9 * best
    if floor:
        assert floor.log_coefficient == pytest.approx(oracle.floor(view.laws, view.values, true, floor.y), rel=1e-5)


def test_the_safe_row_costs_every_learner_log_n_over_2_log_2(case):
    view = case(FAMILIES["safe-row"]["game"])
    assert 0 <= 1 / (2 * math.log(2)) - verified(view, 0).log_coefficient < 1e-11
    assert verified(view, 1) is None


def test_rivals_that_need_different_rows_add_up(case):
    floor = verified(case(FAMILIES["trap-behind-the-truth"]["game"]), 2)
    assert floor.log_coefficient == pytest.approx(1 / math.log(3), rel=1e-10)


def test_there_is_no_floor_where_hiding_needs_a_column_that_is_not_optimal_alone(case):
    view = case(FAMILIES["inspection"]["game"])
    assert view.solved.c3_failures[0] and verified(view, 0) is None


@settings(max_examples=15)
@given(family=families(violating="C2", max_parameters=4))
def test_floors_agree_with_the_primal_program(family, case):
    view = case(replace(family, objective="maximize", pins=(None,) * len(family.names)))
    for true in range(len(view.laws)):
        assert_near_the_best_on_a_grid(view, true)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_over_y_matches_a_grid_when_a_row_is_safe(seed, case):
    means = np.random.default_rng(seed).integers(1, 10, (4, 3, 3)) / 10
    means[:, 0] = 0.5
    view = case(bernoulli(means))
    for true in range(4):
        assert_near_the_best_on_a_grid(view, true)


def test_no_floor_exceeds_the_value_biased_coefficient():
    means = np.random.default_rng(0).integers(1, 10, (30, 4, 4)) / 10
    means[:, 0] = 0.5
    floored = [claims for claims in certeq.check(bernoulli(means)).parameters if claims.any_learner.log_coefficient]
    assert floored
    assert all(claims.any_learner.log_coefficient <= claims.value_biased.log_coefficient for claims in floored)


@pytest.mark.parametrize("digits", [4, 20, 40])
def test_a_rival_that_is_nearly_the_same_gives_a_huge_floor(digits, case):
    tiny, half = F(1, 10**digits), F(1, 2)
    floor = verified(case(bernoulli([[[half], [half - tiny]], [[half], [half + tiny]], [[half], [0.9]]])), 0)
    assert floor.log_coefficient * tiny == pytest.approx(1 / 8, rel=1e-6)
