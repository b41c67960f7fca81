"""However a matrix is laid out, it is read as that game or gets a question, and the answer to the question works."""

import io
import random
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq
from certeq import InputError
from certeq.model.normal_form import normal_form

WORDS = ["high", "low", "idle", "go left", "señal", "B2"]
LABELS = {
    "default": range,
    "from 1": lambda size: range(1, size + 1),
    "years": lambda size: range(2024, 2024 + size),
    "doses": lambda size: range(1000, 1000 + 1500 * size, 1500),
    "words": lambda size: WORDS[:size],
    "numbered words": lambda size: [f"a{k}" for k in range(size)],
}


def excel(frame, **options):
    frame.to_excel(data := io.BytesIO(), **options)
    return data.getvalue()


def numpy_bytes(save, array, **options):
    save(data := io.BytesIO(), array, **options)
    return data.getvalue()


# Each writer: its suffix, whether it can leave out the labels, and the file for (frame, index=, header=).
WRITERS = {
    "csv": ("csv", True, pd.DataFrame.to_csv),
    "tabs": ("tsv", True, lambda frame, **sides: frame.to_csv(sep="\t", **sides).encode("utf-16")),
    "German": ("csv", True, lambda frame, **sides: frame.to_csv(sep=";", decimal=",", **sides).encode("cp1252")),
    "quoted": ("csv", True, lambda frame, **sides: frame.to_csv(quoting=1, lineterminator="\r\r\n", **sides)),
    "spaces": ("txt", True, lambda frame, **sides: frame.to_csv(sep=" ", decimal=",", **sides)),
    "titled": ("csv", True, lambda frame, **sides: f"Payoffs\n\n{frame.to_csv(**sides)}\nSource: our survey\n"),
    "no corner": ("csv", True, lambda frame, **sides: frame.to_csv(index_label=False, **sides)),
    "printed": ("txt", True, pd.DataFrame.to_string),
    "markdown": ("md", False, lambda frame, index, header: frame.to_markdown(index=index)),
    "boxed": ("txt", False, lambda frame, index, header: frame.to_markdown(index=index, tablefmt="grid")),
    "excel": ("xlsx", True, excel),
    "excel, moved": ("xlsx", True, lambda frame, **sides: excel(frame, startrow=2, startcol=1, **sides)),
}
MARGINS = {
    "none": (None, None),
    "sums": ("sum", "sum"),
    "means": ("mean", "mean"),
    "textbook": ("max", "min"),
    "sum below": ("sum", None),
    "mean beside": (None, "mean"),
}


def with_margins(frame, below, beside):
    whole = frame.astype(float)
    if beside:
        whole["Gesamt"] = frame.agg(beside, axis=1).round(3)
    if below:
        whole.loc["Gesamt"] = whole.agg(below).round(3)
    return whole


def read(source, **reading):
    return [[Fraction(str(entry)) for entry in row] for row in certeq.load(source, **reading).payoffs(0).tolist()]


def draw(rng, writer):
    """A matrix, its file, the sides that have labels there, and those that have totals."""
    shape = rng.randint(2, 5), rng.randint(2, 5)
    unit = rng.choice([1, 1, 10, 100])
    low, high = rng.choice([(0, 3), (-9, 9), (0, 99)])
    matrix = [[Fraction(rng.randint(low, high), unit) for _ in range(shape[1])] for _ in range(shape[0])]
    rows, columns = (list(rng.choice(list(LABELS.values()))(size)) for size in shape)
    frame = pd.DataFrame(np.array(matrix, dtype=int if unit == 1 else float), rows, columns)
    margins = MARGINS[rng.choice([*MARGINS, *["none"] * 8])]
    if any(margins):
        frame = with_margins(frame, *margins)
        # A total that only copies a line cannot be told from a repeated action.
        if frame.round(9).duplicated().any() or frame.round(9).T.duplicated().any():
            return draw(rng, writer)
    frame.index.name = rng.choice([None, None, "strategy"])
    suffix, optional, write = WRITERS[writer]
    index = rng.random() < 0.6
    header = rng.random() < 0.6 or not optional
    labels = [["none", "rows"], ["columns", "both"]][header][index]
    totals = [["none", "column"], ["row", "both"]][bool(margins[0])][bool(margins[1])]
    return matrix, suffix, write(frame, index=index, header=header), labels, totals


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=settings().max_examples * 2 // 3)
@given(seed=st.integers(0, 2**32))
def test_a_matrix_in_any_layout_is_the_right_game_or_a_question(saved, writer, seed):
    matrix, suffix, content, labels, totals = draw(random.Random(seed), writer)
    path = saved(f"m.{suffix}", content)
    with suppress(InputError):
        assert read(path) == matrix
    try:
        assert read(path, labels=labels, totals=totals) == matrix
    except InputError as error:
        # No option says whether 2.333 has thousands, or how the spaces of a printed frame part its labels.
        assert "is ambiguous" in str(error) or (writer == "printed" and ("go left" in content or "strategy" in content))


@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "printed"])
def test_a_table_with_words_on_both_sides_needs_no_option(saved, writer):
    frame = pd.DataFrame([[0, 1, 2], [1, 0.5, -3], [2, -1, 0.25]], WORDS[2:5], WORDS[:3])
    suffix, _, write = WRITERS[writer]
    family = certeq.load(saved(f"m.{suffix}", write(frame, index=True, header=True)))
    assert read(family) == frame.to_numpy().tolist()
    assert (family.rows, family.columns) == (tuple(WORDS[2:5]), tuple(WORDS[:3]))


def test_few_plain_matrices_get_a_question(saved):
    rng = np.random.default_rng(1)
    read_rightly = 0
    for _ in range(300):
        matrix = rng.integers(-9, 10, size=rng.integers(2, 6, size=2))
        with suppress(InputError):
            assert read(saved("m.csv", numpy_bytes(np.savetxt, matrix, delimiter=",", fmt="%d"))) == matrix.tolist()
            read_rightly += 1
    assert read_rightly > 270


@pytest.mark.parametrize("kind", [np.int8, np.float32, np.float64, ">f8", str])
def test_numpys_own_files_are_read(saved, kind):
    matrix = np.array([[4, 1, 0], [1, 2, 7]])
    assert read(saved("m.npy", numpy_bytes(np.save, np.asfortranarray(matrix.astype(kind))))) == matrix.tolist()
    assert read(saved("m.txt", numpy_bytes(np.savetxt, matrix, header="Trial 2 of 2024"))) == matrix.tolist()


def test_a_stack_of_chances_gets_a_question(saved):
    means = np.array([[[0.6, 0.1]], [[0.6, 0.3]]], dtype=np.float32)
    path = saved("m.npy", numpy_bytes(np.save, means))
    with pytest.raises(InputError, match="--entries bernoulli"):
        certeq.load(path)
    assert normal_form(certeq.load(path, entries="bernoulli")) == normal_form(certeq.Family.bernoulli(means))


@pytest.mark.parametrize("array", [np.array([[{}, 1]]), np.zeros(3), np.zeros((0, 2)), np.eye(2, dtype=bool)])
def test_an_array_that_is_no_matrix_is_refused(saved, array):
    content = numpy_bytes(np.save, array)
    for given_bytes in (content, content[:-1], b""):
        with pytest.raises(InputError, match=r"m\.npy: "):
            certeq.load(saved("m.npy", given_bytes))
