from fractions import Fraction
from functools import partial
from random import Random

import numpy as np
import pytest
from flint import fmpq_mat
from hypothesis import given
from hypothesis import strategies as st
from oracles import games as oracle

from certeq.model.rationals import to_fmpq, to_fraction, to_fractions
from certeq.symbolic.games import lifting, screening, solve_game, solve_games, solve_in_field, solver
from certeq.symbolic.games.guesses import Guess
from certeq.symbolic.games.payoffs import as_integers, bordered, exact_product, integer_matrix
from certeq.symbolic.games.ranks import independent_columns

TINY = Fraction(1, 10**20)
ALPHABETS = [
    [0, 1],
    [-1, 0, 0, 1],
    list(range(-9, 10)),
    [0, 1, Fraction(1, 2), Fraction(1, 2) + TINY, 1 - TINY, TINY],
    [10**15, 10**15 + 1, 10**15 + 2],
    [0, 1, -1, 10**400, Fraction(1, 10**400)],
    [0, 1, 2**61 - 1, Fraction(1, 2**61 - 1)],
]


@st.composite
def matrices(draw, most=4):
    height, width = draw(st.integers(1, most)), draw(st.integers(1, most))
    row = st.lists(st.sampled_from(draw(st.sampled_from(ALPHABETS))), min_size=width, max_size=width)
    return [[Fraction(entry) for entry in row] for row in draw(st.lists(row, min_size=height, max_size=height))]


def exact(matrix):
    return fmpq_mat([[to_fmpq(Fraction(entry)) for entry in row] for row in matrix])


def proven(matrix, saddle):
    x, y = to_fractions(saddle.x), to_fractions(saddle.y)
    supports = tuple(tuple(k for k, weight in enumerate(mix) if weight) for mix in (x, y))
    return supports == (saddle.rows, saddle.columns) and oracle.is_strictly_complementary(
        matrix, to_fraction(saddle.value), x, y
    )


def solved_as_large(matrix, guesses=None, screened=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "_SMALL", 0)
        if screened:
            patch.setattr(solver, "_WORTH_INTEGERS", 0)
            patch.setattr(screening, "_LEAST_SIDE", 0)
            patch.setattr(screening, "_MOST_KEPT", 1)
            patch.setattr(lifting, "_LEAST_SIZE", 0)
            patch.setattr(lifting, "_MOST_BITS_A_ROW", 100)
        if guesses is not None:
            patch.setattr(solver, "guesses_at", lambda floats: iter(guesses))
        return solve_game(exact(matrix))


@pytest.mark.parametrize(
    "solve",
    [lambda matrix: solve_game(exact(matrix)), solved_as_large, partial(solved_as_large, screened=True)],
    ids=["small", "large", "screened"],
)
@given(matrices())
def test_the_value_and_relevant_sets_are_those_of_brute_force(solve, matrix):
    saddle, truth = solve(matrix), oracle.solve(matrix)
    assert (to_fraction(saddle.value), saddle.rows, saddle.columns) == (truth.value, truth.rows, truth.columns)
    assert proven(matrix, saddle)


@given(matrices(8))
def test_every_route_gives_a_strictly_complementary_pair(matrix):
    assert proven(matrix, solve_game(exact(matrix)))
    assert proven(matrix, solved_as_large(matrix))
    assert proven(matrix, solved_as_large(matrix, screened=True))
    assert proven(matrix, solved_as_large(matrix, guesses=[]))


@given(matrices(5), st.data())
def test_a_wrong_guess_never_becomes_an_answer(matrix, data):
    rows, columns = (sorted(data.draw(st.sets(st.integers(0, size - 1), min_size=1))) for size in np.shape(matrix))
    guess = Guess(rows, np.full(len(rows), 1 / len(rows)), columns, np.full(len(columns), 1 / len(columns)), True)
    assert proven(matrix, solved_as_large(matrix, guesses=[guess], screened=data.draw(st.booleans())))


@given(matrices(6), st.data())
def test_a_misleading_rough_solution_never_becomes_an_answer(matrix, data):
    weights = np.array([data.draw(st.sampled_from([0.0, 0.0, 1.0, np.nan])) for _ in range(sum(np.shape(matrix)))])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(screening, "rough_solution", lambda floats: (weights, 1.0))
        patch.setattr(screening, "_GAPS", 0)
        assert proven(matrix, solved_as_large(matrix, screened=True))


class Bare:
    """A rational that allows only what an ordered field must."""

    __hash__ = __bool__ = None

    def __init__(self, number):
        self.number = number

    def __neg__(self):
        return Bare(-self.number)


for _name in ("add", "sub", "mul", "truediv", "lt", "gt", "eq"):

    def _operation(self, other, name=f"__{_name}__"):
        result = getattr(self.number, name)(other if type(other) is int else other.number)
        return result if isinstance(result, bool) else Bare(result)

    setattr(Bare, f"__{_name}__", _operation)


@given(matrices(7))
def test_the_exact_method_needs_only_an_ordered_field(matrix):
    saddle = solve_in_field([[Bare(entry) for entry in row] for row in matrix])
    x, y = ([weight.number for weight in mix] for mix in (saddle.x, saddle.y))
    assert oracle.is_strictly_complementary(matrix, saddle.value.number, x, y)


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (2, 2), (4, 5), (5, 31)])
def test_a_game_has_the_same_answer_alone_and_in_a_batch(alphabet, shape):
    entries = [to_fmpq(Fraction(entry)) for entry in alphabet]
    ids = np.random.default_rng(0).integers(len(entries), size=(6 if shape[1] > 9 else 25, *shape))
    alone = [solve_game(fmpq_mat([[entries[k] for k in row] for row in game])) for game in ids]
    assert solve_games(entries, ids) == alone


@pytest.mark.parametrize(
    ("matrix", "x"),
    [
        ([[0, 0]] * 3, "1/3 1/3 1/3"),
        ([[0] * 30] * 7, "1/7 " * 7),
        ([[1, 0], [1, 0], [0, 1]], "1/4 1/4 1/2"),
        ([[1, 0], [0, 1], [Fraction(1, 2)] * 2], "1/3 1/3 1/3"),
        ([[0, 1, -1], [0, -1, 3]], "3/5 2/5"),
    ],
)
def test_the_strategy_is_central_and_simple(matrix, x):
    assert " ".join(map(str, solve_game(exact(matrix)).x)) == x.strip()


@given(st.integers(0, 10**6), st.integers(2, 7))
def test_reordering_and_rescaling_move_the_strategies_along(seed, size):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(0, 2, (size, size + 1))
    rows, columns = rng.permutation(size), rng.permutation(size + 1)
    plain, moved = solve_game(matrix), solve_game(7 * matrix[rows][:, columns] - 3)
    assert (moved.x, moved.y) == (tuple(plain.x[i] for i in rows), tuple(plain.y[j] for j in columns))


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_no_weight_or_margin_is_far_below_the_most_that_it_can_be(seed, size):
    matrix = np.random.default_rng(seed).integers(-1, 2, (size, 3)).tolist()
    truth = oracle.solve(matrix)

    def positives(x):
        return [*x, *(earned - truth.value for earned in oracle.earnings(matrix, x))]

    most = np.max([positives(vertex) for vertex in truth.x_vertices], axis=0)
    assert all(np.array(positives(to_fractions(solve_game(exact(matrix)).x))) * 2 * (size + 3) >= most)


def with_means(rng, size):
    matrix = 4 * rng.integers(-1000, 1001, (size * 3 // 4,) * 2)
    for _ in range(2):
        first, second = rng.integers(size * 3 // 4, size=(2, size // 4))
        matrix = np.vstack([matrix, (matrix[first] + matrix[second]) // 2]).T
    return matrix.astype(object)


AWKWARD = {
    "dense": lambda rng: rng.integers(-1000, 1001, (70, 70)),
    "means of others": lambda rng: with_means(rng, 60),
    "nearly means of others": lambda rng: with_means(rng, 40) + TINY * rng.integers(-9, 10, (40, 40)),
    "one row nudged": lambda rng: with_means(rng, 40) + TINY * np.eye(40, 1, -39, dtype=int),
    "wide": lambda rng: rng.integers(-1000, 1001, (2, 2000)),
    "tall, of 0 and 1": lambda rng: rng.integers(0, 2, (2000, 2)),
    "sparse": lambda rng: (rng.random((60, 60)) < 0.04) * 1,
    "low rank": lambda rng: rng.integers(-9, 10, (50, 3)) @ rng.integers(-9, 10, (3, 50)),
    "low rank but for rounding": lambda rng: rng.normal(size=(30, 2)) @ rng.normal(size=(2, 30)),
    "near 1e15": lambda rng: 10**15 + rng.integers(0, 9, (50, 50)),
    "up to 1e15": lambda rng: rng.integers(-(10**15), 10**15, (50, 50)),
    "all of int64": lambda rng: rng.integers(-(2**63), 2**63 - 1, (20, 20)),
    "beyond floats": lambda rng: rng.integers(-9, 10, (20, 20)).astype(object) * 10**400,
    "partly beyond floats": lambda rng: rng.integers(-9, 10, (15, 15)) * rng.choice([1, 1, 1, 10**400], (15, 15)),
    "30 digits": lambda rng: 1 / (Fraction(1, 10**15) + rng.integers(1, 10**15, (14, 14)).astype(object)),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_games_are_solved(kind):
    matrix = AWKWARD[kind](np.random.default_rng(1))
    entries = [[Fraction(entry) for entry in row] for row in matrix.tolist()]
    saddle = solve_game(exact(entries))
    assert proven(entries, saddle)
    assert matrix.dtype != np.int64 or solve_game(matrix) == saddle


@pytest.mark.parametrize("kind", ["dense", "means of others", "sparse", "low rank", "wide", "near 1e15"])
def test_ordinary_large_games_need_no_exact_pivots(kind, monkeypatch):
    monkeypatch.delattr(solver, "optimal_simplex")
    assert solve_game(exact(AWKWARD[kind](np.random.default_rng(2)).tolist())).rows


@pytest.mark.parametrize(
    ("cell_bits", "weight_bits"), [(1, 0), (4, 20), (10, 51), (10, 150), (30, 70), (51, 9), (9, 3000)]
)
def test_a_product_in_machine_integers_is_exact(cell_bits, weight_bits):
    rng = Random(cell_bits + weight_bits)
    extremes = [-(2**cell_bits), 2**cell_bits]
    cells = np.array([[rng.choice(extremes) if row else extremes[1] for _ in range(127)] for row in range(20)])
    for draw in (
        lambda: 2**weight_bits - 1,
        lambda: -(2**weight_bits),
        lambda: rng.getrandbits(weight_bits + 1) - 2**weight_bits,
    ):
        vector = [Fraction(draw(), 7) for _ in range(127)]
        found = exact_product(cells, list(map(to_fmpq, vector)))
        assert list(to_fractions(found)) == list(cells.astype(object) @ vector)


@pytest.mark.parametrize("rank", [0, 1, 5, 16, 17, 25])
@pytest.mark.parametrize("scale", [1, 10**9])
def test_mixing_the_rows_finds_the_first_independent_columns(rank, scale):
    rng = np.random.default_rng(rank)
    cells = scale * rng.integers(-3, 4, (90, rank)) @ (rng.integers(-3, 4, (rank, 80)) * (rng.random(80) < 0.6))
    echelon, found = fmpq_mat(cells.tolist()).rref()
    assert independent_columns(cells) == [next(j for j in range(80) if echelon[i, j]) for i in range(found)]


def test_a_rank_that_floats_cannot_see_is_still_found():
    rng = np.random.default_rng(0)
    cells = 10**8 * np.outer(rng.integers(1, 4, 90), rng.integers(1, 4, 80))
    cells[5, 70] += 1
    assert independent_columns(cells) == [0, 70]


def test_a_game_of_low_rank_has_one_solution_in_machine_integers_and_in_rationals():
    rng = np.random.default_rng(1)
    matrix = rng.integers(-9, 10, (90, 3)) @ rng.integers(-9, 10, (3, 100))
    saddle = solve_game(matrix)
    assert saddle == solve_game(exact(matrix.tolist()))
    assert proven(matrix.tolist(), saddle)


def sparse(rng, size, share):
    return (rng.random((size, size)) < share) * 1


LARGE = {
    "sparse": lambda rng: sparse(rng, 110, 0.1),
    "sparse, with many optima": lambda rng: sparse(rng, 80, 0.05) + np.eye(80, dtype=int),
    "with empty columns": lambda rng: sparse(rng, 80, 0.02),
    "sparse, of both signs": lambda rng: sparse(rng, 80, 0.08) * rng.integers(-9, 10, (80, 80)),
    "sparse, in hundredths": lambda rng: sparse(rng, 70, 0.1) * rng.integers(1, 100, (70, 70)) * Fraction(1, 100),
    "antisymmetric": lambda rng: (half := sparse(rng, 80, 0.05)) - half.T,
    "unevenly scaled": lambda rng: rng.integers(-9, 10, (70, 90)) * 10 ** rng.integers(0, 6, (70, 1)),
    "a sum of row and column": lambda rng: np.add.outer(rng.integers(0, 4, 70), rng.integers(0, 4, 70)),
    "constant": lambda rng: np.full((70, 70), 3),
}


@pytest.mark.parametrize("kind", LARGE)
@pytest.mark.parametrize("seed", [0, 1])
def test_screening_and_lifting_change_no_answer(kind, seed, monkeypatch):
    entries = [[Fraction(entry) for entry in row] for row in LARGE[kind](np.random.default_rng(seed)).tolist()]
    monkeypatch.delattr(solver, "optimal_simplex")
    saddle = solve_game(exact(entries))
    assert proven(entries, saddle)
    monkeypatch.setattr(solver, "guesses_at", screening.central_path)
    monkeypatch.setattr(solver, "as_integers", lambda cells: None)
    assert solve_game(exact(entries)) == saddle


def test_a_sparse_game_needs_neither_all_its_actions_nor_flints_solver(monkeypatch):
    path, shapes = screening.central_path, []
    monkeypatch.setattr(screening, "central_path", lambda part, *start: shapes.append(part.shape) or path(part, *start))
    monkeypatch.delattr(solver, "_exact_pair")
    saddle = solve_game(sparse(np.random.default_rng(0), 200, 0.05))
    assert len(shapes) == 1
    assert len(saddle.rows) <= shapes[0][0] < 150


@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([1, 2, 50, 10**9]), st.sampled_from([0, -(10**15)]))
def test_a_lifted_pair_is_the_only_solution_of_its_block(seed, size, most, offset):
    block = offset + np.random.default_rng(seed).integers(0, most + 1, (size, size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lifting, "_LEAST_SIZE", 0)
        patch.setattr(lifting, "_MOST_BITS_A_ROW", 100)
        pair = lifting.lifted_pair(block)
    if not fmpq_mat(bordered(block).tolist()).det():
        assert pair is None
    elif pair or most < 10**9:
        value, x, y = to_fraction(pair[0]), *map(to_fractions, pair[1:])
        assert sum(x) == sum(y) == 1
        assert {*(x @ block.astype(object)), *(block.astype(object) @ y)} == {value}


def test_wrong_digits_never_become_a_lifted_pair(monkeypatch):
    block = sparse(np.random.default_rng(0), 50, 0.3)
    refined = lifting._refined
    assert lifting.lifted_pair(block)
    # The first half of the numbers are for the rows, and the second for the columns.
    for place in (3, 60):
        order = [*range(place), place + 1, place, *range(place + 2, 102)]
        monkeypatch.setattr(lifting, "_refined", lambda *given, order=order: refined(*given)[order])
        assert lifting.lifted_pair(block) is None


@given(matrices())
def test_rationals_become_machine_integers_exactly_or_not_at_all(matrix):
    cells = np.array([list(map(to_fmpq, row)) for row in matrix], object)
    scaled = as_integers(cells)
    if all(entry.denominator <= 2 and abs(entry) < 10 for row in matrix for entry in row):
        assert scaled
    if scaled:
        assert (scaled[0].astype(object) * Fraction(1, scaled[1])).tolist() == matrix


def test_a_sparse_matrix_reaches_flint_whole():
    rng = np.random.default_rng(0)
    cells = (sparse(rng, 30, 0.1) * rng.integers(-(2**62), 2**62, (30, 30)))[:20].T
    assert integer_matrix(cells).tolist() == cells.tolist()
