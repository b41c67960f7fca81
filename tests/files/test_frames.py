"""pandas frames serve wherever a table or a matrix does, and are matched by their labels."""

import io
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import certeq
from certeq import Family, InputError
from certeq.model.normal_form import normal_form

PLACES = ["port", "road"]
WEAK = pd.DataFrame([[0.6, 0.1], [0.1, 0.2]], PLACES, PLACES)
STRONG = pd.DataFrame([[0.6, 0.1], [0.1, 0.8]], PLACES, PLACES)
BUILDERS = {
    "arrays": Family.deterministic,
    "list": certeq.load,
    "mapping": lambda frames: certeq.load({"parameters": [{"deterministic": frame} for frame in frames]}),
}


@pytest.mark.parametrize("builder", BUILDERS)
@given(st.permutations(range(3)), st.permutations(range(2)), st.sampled_from([["a", "b", "c"], [0, 1, 2], [7, 3, 5]]))
def test_the_order_of_a_later_frame_does_not_matter(builder, rows, columns, labels):
    first = pd.DataFrame([[4, 1], [1, 2], [0, 7]], labels, labels[:2])
    second = first + 10
    family = BUILDERS[builder]([first, second.iloc[rows, columns]])
    assert family.rows == tuple(map(str, labels))
    assert [family.payoffs(k).tolist() for k in range(2)] == [first.to_numpy().tolist(), second.to_numpy().tolist()]


def test_a_trap_stays_a_trap_when_a_frame_is_reordered():
    assert not certeq.check(Family.bernoulli([WEAK, STRONG.iloc[::-1, ::-1]]), bounds=False).conditions.C1


@pytest.mark.parametrize("builder", BUILDERS)
def test_frames_with_other_labels_are_refused(builder):
    with pytest.raises(InputError, match=r'labels do not match.*"Port"'):
        BUILDERS[builder]([WEAK, STRONG.rename(index={"port": "Port"})])


def test_given_names_order_the_frames_or_else_rename_them():
    assert str(Family.bernoulli([WEAK], rows=PLACES[::-1]).payoffs(0).entries()) == "[1/10, 1/5, 3/5, 1/10]"
    assert Family.bernoulli([WEAK], rows=["a", "b"]).payoffs(0) == Family.bernoulli([WEAK]).payoffs(0)


def test_a_pin_and_a_matrix_of_outcomes_go_by_label():
    pin = pd.Series({"road": 0.25, "port": 0.75})
    family = certeq.load({"outcomes": [0, STRONG.iloc[::-1]], "parameters": [{"bernoulli": WEAK, "x_star": pin}]})
    assert str(family.pins[0]) == "(3/4, 1/4)"
    assert str(family.payoffs(0).entries()) == "[9/25, 1/100, 1/100, 4/25]"


def test_each_column_keeps_its_own_type():
    frame = pd.DataFrame({"a": np.float32([0.1]), "b": [2**60 + 1], "c": [1.125], "d": pd.array([3], "Int64")})
    for build in BUILDERS.values():
        assert str(build([frame]).payoffs(0).entries()) == f"[1/10, {2**60 + 1}, 9/8, 3]"


def test_a_frame_is_solved_with_its_labels():
    text = ",left,right\nhigh,4,1\nlow,1,2"
    for frame in (pd.read_csv(io.StringIO(text)), pd.read_csv(io.StringIO(text), index_col=0)):
        solution = certeq.solve(frame)
        assert (solution.value, solution.rows, solution.columns) == (Fraction(7, 4), ("high", "low"), ("left", "right"))
    assert certeq.solve(pd.DataFrame([[0, 1, 2], [1, 0, 2], [1, 1, 4]])).value == 1


def test_a_frame_gets_the_questions_that_its_file_would():
    with pytest.raises(InputError, match="--totals both"):
        certeq.solve(pd.crosstab(np.array([*"aaabb"]), np.array([*"xxyxy"]), margins=True))
    matchups = pd.DataFrame([[None, 0.3], [0.7, None]], PLACES, PLACES)
    with pytest.raises(InputError, match="--diagonal 1/2"):
        certeq.solve(matchups)
    for source in (matchups, matchups.to_numpy(), pd.DataFrame(matchups.to_numpy())):
        assert certeq.solve(source, diagonal=0.5).value == Fraction(1, 2)


@pytest.mark.filterwarnings("ignore::certeq.files.writing.LeftOut")
def test_a_long_table_and_a_log_may_be_frames():
    table = pd.read_csv(io.StringIO(certeq.export("inspection", "csv")))
    expected = normal_form(certeq.load("inspection"))["parameters"]
    for frame in (table, table.set_index(["parameter", "row", "column"]), table.set_axis(table.index * 3 + 5)):
        assert normal_form(certeq.load(frame))["parameters"] == expected
    log = pd.DataFrame({"arm": ["road", "port"], "column": [1, 0], "reward": [1.0, 0.0]})
    stages = certeq.replay("inspection", log=log, header={"row": "arm"}).stages
    assert [(stage.row, stage.column, stage.outcome) for stage in stages] == [(1, 1, "1"), (0, 0, "0")]


def test_a_constant_sum_game_of_nashpy_is_solved():
    import nashpy

    ours = np.random.default_rng(0).random((4, 4)) * 3
    assert certeq.solve(nashpy.Game(ours, 10 - ours)).value == certeq.solve(ours).value
    with pytest.raises(InputError, match="constant-sum"):
        certeq.solve(nashpy.Game(ours, 10 - ours + 1e-9 * np.eye(4)))


def test_pandas_is_never_imported():
    code = "import certeq, sys; certeq.solve([[1]]); certeq.Family.bernoulli([[[1]]]); print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
