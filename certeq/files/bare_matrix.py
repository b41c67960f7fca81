"""A table that is just a matrix, as the data of a game file. A layout with two readings gets a question."""

import re
from collections.abc import Container
from contextlib import suppress
from typing import Any

import numpy as np

from certeq.files.blocks import find_block, has_number
from certeq.files.diagonal import blank_diagonal
from certeq.files.grids import Grid, Line
from certeq.files.labels import LABELS, labelled_sides, question_labels
from certeq.files.locales import Locale
from certeq.files.options import Reading
from certeq.files.structure import Numbers
from certeq.files.tables import as_typed
from certeq.files.totals import TOTALS, question_totals
from certeq.model.errors import AmbiguityError, InputError, quoted
from certeq.model.warning_filters import without_warnings

_OBJECTIVES = {"reward": "maximize", "rewards": "maximize", "cost": "minimize", "costs": "minimize"}
_OF_COSTS = re.compile(r"(?:(?<![^\W\d_])|(?-i:(?=[A-Z])))(?:costs?|loss(?:es)?|minimi[sz]e)(?-i:(?![a-z]))", re.I)


def bare_matrix(grids: list[Grid], name: str, reading: Reading) -> dict[str, Any]:
    """The one game that the table can be read as."""
    if grids[0].separator is None:
        grids = [grid for grid in grids if any(map(has_number, grid.lines))] or grids[:1]
        if len(grids) > 1:
            raise InputError(f"{grids[0].title} and {grids[1].title} each hold numbers. Keep one in a workbook.")
    readings: list[tuple[Grid, dict[str, Any] | AmbiguityError]] = []
    errors = []
    for grid in grids:
        try:
            with without_warnings():  # NumPy's, about blanks
                readings.append((grid, _game(grid, name, reading)))
        except AmbiguityError as question:
            readings.append((grid, question))
        except InputError as error:
            errors.append((grid, error))
    if not readings:
        # The separator that most lines hold is the one that was meant.
        raise max(errors, key=lambda entry: sum(len(cells) > 1 for _, cells in entry[0].head()))[1]
    first, game = readings[0]
    for grid, other in readings[1:]:
        if other != game:
            raise InputError(
                f"the table is ambiguous: it is one game when {first.title}, and another when {grid.title}. "
                f'Add a first line that says which: "sep={first.separator}" or "sep={grid.separator}".'
            )
    if isinstance(game, AmbiguityError):
        raise game
    return game


def _game(grid: Grid, name: str, reading: Reading) -> dict[str, Any]:
    stated = reading.get("labels") or grid.labels
    block = find_block(grid, stated)
    first_line, first_cells = block.lines[0]
    ruled = first_line == grid.ruled
    top, side = LABELS[stated] if stated else labelled_sides(block.lines, ruled)
    body = block.lines[top:]
    rows = [as_typed(cells[0]) for _, cells in body] if side else []
    columns = [as_typed(cell) for cell in first_cells[side:]] if top else []
    matrix = [cells[side:] for _, cells in body]
    if not matrix or not matrix[0]:
        raise InputError("nothing is left beside the labels. Check --labels.")
    if any(len(set(labels)) < len(labels) or "" in labels for labels in (rows, columns)):
        raise InputError(_bad_labels(rows, columns))

    locale = Locale((cell for cells in matrix for cell in cells), grid.separator)
    texts, faults = locale.numbers()
    # A matchup table has no diagonal, and a table with totals often has no last entry.
    excused = blank_diagonal(lambda row, column: matrix[row][column], (len(matrix), len(matrix[0])), rows, columns)
    _refuse_faults(body, top, side, faults, {*excused.items(), (len(matrix) - 1, len(matrix[0]) - 1)})
    numbers = _floats(matrix, texts, locale)
    if not stated:
        question_labels(block.lines, numbers, top, side, ruled)

    if top and (side or len(columns) == 1):
        block.captions.append((f"line {first_line}", first_cells[0]))
    elif top and (grid.separator == " " or all(map(_OF_COSTS.match, columns))):
        block.captions.append((f"line {first_line}", " ".join(columns)))
    objective = _objective(block.captions, [grid.sheet, name], reading)

    if not reading.get("totals"):
        question_totals(numbers, rows, columns, objective == "minimize")
    totals_row, totals_column = TOTALS[reading.get("totals") or "none"]
    if not totals_row and not totals_column:
        _refuse_faults(body, top, side, faults, excused.items())
    height = len(matrix) - totals_row
    width = len(matrix[0]) - totals_column
    entries = [[texts.get(cell, cell) for cell in cells[:width]] for cells in matrix[:height]]
    document = {
        "rows": rows[:height],
        "columns": columns[:width],
        "objective": objective,
        "parameters": [{"name": name, reading.get("entries") or "deterministic": entries}],
    }
    return {key: value for key, value in document.items() if value}


def _bad_labels(rows: list[str], columns: list[str]) -> str:
    kind, labels = ("row", rows) if len({*rows, ""}) <= len(rows) else ("column", columns)
    seen = {""}
    for label in labels:
        if label in seen:
            break
        seen.add(label)
    cause = f"two {kind}s are named {quoted(label)}" if label else f"a {kind} has no label"
    return (
        f"{cause}. Give each its own, and keep one matrix in a file. If this is a long table, "
        "name its headers, as in --header row=NAME,column=NAME,reward=NAME."
    )


def _refuse_faults(
    body: list[Line], top: bool, side: bool, faults: dict[str, InputError], excused: Container[tuple[int, int]]
) -> None:
    for row, (line, cells) in enumerate(body if faults else ()):
        for column, cell in enumerate(cells[side:]):
            if cell in faults and (row, column) not in excused:
                place = f"line {line}, cell {column + side + 1}"
                if all(isinstance(fault, AmbiguityError) for fault in faults.values()):
                    raise AmbiguityError(f"{place}: {faults[cell]}")
                on_a_free_edge = (column == 0 and not side) or (row == 0 and not top)
                hint = " If it is a label, give --labels." if cell and on_a_free_edge else ""
                raise InputError(f"{place}: {faults[cell]}{hint}")


def _floats(matrix: list[list[str]], texts: dict[str, str], locale: Locale) -> Numbers:
    values = {}
    for cell, text in texts.items():
        with suppress(OverflowError):
            values[cell] = float(locale.reader.number(text))
    return np.array([[values.get(cell, np.nan) for cell in cells] for cells in matrix])


def _objective(captions: list[tuple[str, str]], names: list[str], reading: Reading) -> str | None:
    """What the titles and the corner say that the numbers are. Costs that passed for rewards would turn the game.

    names: those of the sheet and the file, which can raise a doubt but not settle one.
    """
    stated = {_OBJECTIVES.get(text.casefold().strip("#: ")) for _, text in captions} - {None}
    if len(stated) == 1:
        return stated.pop()
    if reading.get("objective"):
        return reading["objective"]
    suspects = [(f"{place}: {quoted(text)}", text) for place, text in captions]
    suspects += [(f"the name {quoted(name)}", name) for name in names]
    for shown, text in suspects:
        if _OF_COSTS.search(text):
            raise AmbiguityError(
                f"{shown} leaves it open whether the numbers are costs or rewards. Give --objective minimize or "
                '--objective maximize, or write just "cost" or "reward" in the corner or on a line above the matrix.'
            )
    return None
