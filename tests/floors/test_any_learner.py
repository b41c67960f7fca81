import math
from dataclasses import replace
from fractions import Fraction as F
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq
from floor_cases import CASES
from hypothesis import given, settings
from known import FAMILIES
from oracles import games, play
from oracles import traps as oracle
from scipy.optimize import linprog

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.floors.any_learner import Effort, best_coefficient, cover_below
from certeq.checks.floors.polytopes import Polytope
from certeq.checks.verifier.cover import check_cover
from certeq.checks.verifier.floor import check_floor
from certeq.checks.verifier.game import CheckedGame
from certeq.model.errors import InputError
from certeq.model.rationals import to_fmpq
from certeq.model.results import plain
from certeq.strategies import families

bernoulli = certeq.Family.bernoulli


class View:
    """A family as the search, the verifier and the oracles each see it."""

    def __init__(self, source):
        family = certeq.load(source)
        document = certeq.check(family, bounds=False).to_dict()
        self.solved = solve_family(family)
        self.checked = CheckedGame(family, document["parameters"])
        self.laws = play.laws_of(document["game"])
        self.values = [F(entry["value"]) for entry in document["parameters"]]

    def ends(self, true, effort=None):
        """Both ends, once the verifier has accepted their witnesses."""
        floor, upper, cover = best_coefficient(self.solved, true, effort)
        if floor:
            assert floor.log_coefficient > 0
            check_floor(self.checked, true, plain(floor), to_fmpq(floor.log_coefficient))
            assert floor.log_coefficient <= upper
        if cover:
            check_cover(self.checked, true, plain(cover), to_fmpq(upper))
        return (floor.log_coefficient if floor else 0), upper

    def best_on_a_grid(self, true):
        vertices = games.solve([[play.mean(cell) for cell in row] for row in self.laws[true]]).y_vertices
        grid = {games.centroid(chosen) for chosen in combinations_with_replacement(vertices, 3)}
        return max(oracle.floor(self.laws, self.values, true, y) for y in grid)


def with_a_safe_row(seed, shape):
    means = np.random.default_rng(seed).integers(1, 10, shape) / 10
    means[:, 0] = 0.5
    return View(bernoulli(means))


def assert_global(view, true):
    lower, upper = view.ends(true)
    assert view.best_on_a_grid(true) <= upper * (1 + 1e-7)
    assert upper <= lower * F("1.0011")


def test_the_safe_row_costs_every_learner_log_n_over_2_log_2():
    view = View(FAMILIES["safe-row"]["game"])
    lower, upper = view.ends(0)
    assert 0 <= 1 / (2 * math.log(2)) - lower < 1e-11
    assert 0 <= upper - 1 / (2 * math.log(2)) < 1e-8
    assert view.ends(1) == (0, 0)


def test_rivals_that_need_different_rows_add_up():
    assert View(FAMILIES["trap-behind-the-truth"]["game"]).ends(2) == pytest.approx([1 / math.log(3)] * 2, rel=1e-8)


def test_the_best_coefficient_is_0_where_hiding_needs_a_column_that_is_not_optimal_alone():
    view = View(FAMILIES["inspection"]["game"])
    assert view.solved.c3_failures[0]
    assert view.ends(0) == (0, 0)


def test_the_floor_does_not_drop_as_the_family_grows():
    view = View(Path(__file__).parents[1] / "cases" / "floor-88-games.yaml")
    assert [round(float(end), 6) for end in view.ends(0)] == [8.823132, 8.823132]


def test_with_one_column_both_ends_are_the_primal_program_at_any_size():
    view = with_a_safe_row(0, (400, 5, 1))
    for true in np.flatnonzero(view.solved.ranks == 0)[:4].tolist():
        exact = oracle.floor(view.laws, view.values, true, [1])
        assert view.ends(true) == pytest.approx([exact] * 2, rel=1e-7)


@settings(max_examples=15)
@given(family=families(violating="C2", max_parameters=4))
def test_the_ends_hold_the_best_of_a_grid_between_them(family):
    view = View(replace(family, objective="maximize", pins=(None,) * len(family.names)))
    for true in range(len(view.laws)):
        assert_global(view, true)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_is_global_when_a_row_is_safe(seed):
    view = with_a_safe_row(seed, (5, 3, 3))
    for true in range(5):
        assert_global(view, true)


@pytest.mark.parametrize("effort", [Effort(6, 150, 10**6, 5), Effort(60, 2, 10**6, 5)])
def test_a_search_that_is_cut_short_still_proves_both_ends(effort):
    view = with_a_safe_row(1, (12, 4, 4))
    for true in np.flatnonzero(view.solved.ranks == 0).tolist():
        floor, upper, cover = best_coefficient(view.solved, true, effort)
        lower, best = view.ends(true)
        assert floor is None or floor.log_coefficient <= best
        if cover:
            check_cover(view.checked, true, plain(cover), to_fmpq(upper))
            assert upper >= lower


@pytest.mark.parametrize("digits", [4, 20, 40])
def test_a_rival_that_is_nearly_the_same_gives_a_huge_floor(digits):
    tiny, half = F(1, 10**digits), F(1, 2)
    ends = View(bernoulli([[[half], [half - tiny]], [[half], [half + tiny]], [[half], [0.9]]])).ends(0)
    assert [end * tiny for end in ends] == pytest.approx([1 / 8] * 2, rel=1e-6)


@pytest.mark.parametrize("name", ["cut", "inspection", "marked rival"])
def test_a_price_above_the_best_coefficient_has_an_s_at_which_every_game_gains(name):
    means, true = CASES[name]
    view = View(bernoulli(means))
    lower, upper = view.ends(true)
    price = to_fmpq(upper * F(11, 10) or F(1, 100))
    s, cover = cover_below(view.solved, true, price)
    check_cover(view.checked, true, plain(cover), price, s)

    means, power = np.array(means), float(s)
    rivals = means[view.solved.ranks > view.solved.ranks[true]]
    own = means[true]
    h = 1 - own ** (1 - power) * rivals**power - (1 - own) ** (1 - power) * (1 - rivals) ** power
    height, width = own.shape
    for q in np.random.default_rng(0).dirichlet(np.full(len(rivals), 0.5), 10):
        game = own + float(price) / power * np.tensordot(q, h, 1)
        value = -1 / linprog(-np.ones(width), game, np.ones(height)).fun
        assert value > view.values[true] + 1e-9

    if lower:
        too_low = to_fmpq(lower * F(99, 100))
        assert cover_below(view.solved, true, too_low) is None
        with pytest.raises(InputError, match="does not prove"):
            check_cover(view.checked, true, plain(cover), too_low, s)


@pytest.mark.parametrize("seed", range(20))
def test_cuts_leave_just_the_vertices_of_the_optimal_set(seed):
    matrix = np.random.default_rng(seed).integers(0, 3, (4, 4))
    matrix[0] = 1
    solution = games.solve([list(map(F, row)) for row in matrix.tolist()])
    polytope = Polytope.of_columns(range(4), 4)
    for row in matrix.tolist():
        polytope = polytope.cut([to_fmpq(solution.value) - fmpq(cell) for cell in row])
    assert sorted(polytope.vertices) == sorted(tuple(map(to_fmpq, y)) for y in solution.y_vertices)
