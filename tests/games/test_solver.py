from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import fmpq_mat
from hypothesis import given
from hypothesis import strategies as st
from oracles import games as oracle

from certeq.model.rationals import to_fmpq, to_fraction, to_fractions
from certeq.symbolic.games import solve_game, solve_games, solve_in_field, solver
from certeq.symbolic.games.guesses import Guess
from certeq.symbolic.games.payoffs import exact_product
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


def solved_as_large(matrix, guesses=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "_SMALL", 0)
        if guesses is not None:
            patch.setattr(solver, "central_path", lambda floats: iter(guesses))
        return solve_game(exact(matrix))


@pytest.mark.parametrize("solve", [lambda matrix: solve_game(exact(matrix)), solved_as_large], ids=["small", "large"])
@given(matrices())
def test_the_value_and_relevant_sets_are_those_of_brute_force(solve, matrix):
    saddle, truth = solve(matrix), oracle.solve(matrix)
    assert (to_fraction(saddle.value), saddle.rows, saddle.columns) == (truth.value, truth.rows, truth.columns)
    assert proven(matrix, saddle)


@given(matrices(8))
def test_every_route_gives_a_strictly_complementary_pair(matrix):
    assert proven(matrix, solve_game(exact(matrix)))
    assert proven(matrix, solved_as_large(matrix))
    assert proven(matrix, solved_as_large(matrix, guesses=[]))


@given(matrices(5), st.data())
def test_a_wrong_guess_never_becomes_an_answer(matrix, data):
    rows, columns = (sorted(data.draw(st.sets(st.integers(0, size - 1), min_size=1))) for size in np.shape(matrix))
    guess = Guess(rows, np.full(len(rows), 1 / len(rows)), columns, np.full(len(columns), 1 / len(columns)), True)
    assert proven(matrix, solved_as_large(matrix, guesses=[guess]))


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


def test_a_game_of_low_rank_has_one_solution_in_machine_integers_and_in_rationals():
    rng = np.random.default_rng(1)
    matrix = rng.integers(-9, 10, (90, 3)) @ rng.integers(-9, 10, (3, 100))
    saddle = solve_game(matrix)
    assert saddle == solve_game(exact(matrix.tolist()))
    assert proven(matrix.tolist(), saddle)
