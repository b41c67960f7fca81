"""Where in a table its matrix stands, among titles, notes and empty lines."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from certeq.files.grids import Grid, Line
from certeq.files.locales import is_word
from certeq.model.errors import InputError, quoted


@dataclass
class Block:
    """The lines of a matrix and its labels, all of one length, and the text round them with its place."""

    lines: list[Line]
    captions: list[tuple[str, str]]


def has_number(line: Line) -> bool:
    """Whether a line has a cell that is not just text. A spoilt number counts, so that its line is never skipped."""
    cells = line[1]
    return cells[0] != "#" and any(cell and not is_word(cell) and not cell.startswith("# ") for cell in cells)


def find_block(grid: Grid, stated: str | None) -> Block:
    """The matrix and its labels, without titles, notes and empty columns. `stated` is the value of --labels."""
    lines = grid.lines
    start, end = (0, len(lines)) if grid.labels else _span(lines)
    above = lines[:start]
    body = lines[start:end]
    first_line, first_cells = body[0]
    one_short = {len(cells) - 1 for _, cells in body[1:]} == {len(first_cells)}
    if one_short and len(body) > 2 and not is_word(first_cells[0]):
        body[0] = (first_line, ["", *first_cells])  # R and pandas may leave out the corner.
    used = sorted({k for _, cells in body for k, cell in enumerate(cells) if cell})
    _refuse_ragged(body, used[-1] + 1)
    labelled = all(is_word(cells[used[0]]) for _, cells in body[1:] if cells[used[0] :])
    _refuse_blocks([line for line, _ in body if line != grid.ruled], "line", labelled)
    _refuse_blocks(used[labelled:], "column", bool(above))
    body = [(line, _picked(cells, used)) for line, cells in body]
    header = _header(above, body, used, stated == "both")
    captions = [(f"line {line}", cell) for line, cells in (*above, *lines[end:]) for cell in cells if cell]
    return Block(header + body, captions)


def _span(lines: list[Line]) -> tuple[int, int]:
    """Where the lines of numbers start, and where any notes below them do."""
    start = next((k for k, line in enumerate(lines) if has_number(line)), None)
    if start is None:
        raise InputError("there are no numbers. Give a matrix, or the headers parameter,row,column,reward.")
    end = next(k for k in range(len(lines), 0, -1) if has_number(lines[k - 1]))
    if end == len(lines) or lines[end][1][0].startswith("#"):
        return start, end
    # Text that follows as a row would, or is as wide, may be a row whose numbers are missing.
    step = lines[end - 1][0] - lines[end - 2][0] if end - start > 1 else 1
    after_gap = lines[end][0] - lines[end - 1][0] > step
    as_wide = _filled(lines[end]) == _filled(lines[end - 1]) != [0]
    return start, end if after_gap and not as_wide else len(lines)


def _picked(cells: list[str], used: list[int]) -> list[str]:
    return cells if len(cells) == len(used) == used[-1] + 1 else [cells[k] if k < len(cells) else "" for k in used]


def _refuse_ragged(body: list[Line], width: int) -> None:
    for line, cells in body:
        # The last line may stop before a blank diagonal, or before the corner of its totals.
        if len(cells) < width - (line == body[-1][0] and len(body) > 2):
            longest = next(number for number, other in body if any(other[width - 1 :]))
            raise InputError(
                f"line {line} has {len(cells)} cells, but line {longest} has {width}. Give every line as many; "
                "write 1000 and 0.5, as the comma of 1,000 or 0,5 splits a cell."
            )


def _refuse_blocks(places: list[int], kind: str, labelled: bool) -> None:
    """Refuse a gap that parts the lines, or the columns, into blocks. Evenly spaced ones are one block."""
    steps = np.diff(places)
    gaps = np.flatnonzero(steps > steps.min(initial=2**62)) + 1
    sizes = np.diff([0, *gaps, len(places)])
    if gaps.size and (not labelled or sizes.min() > 1):
        place = f"line {places[gaps[0]]}" if kind == "line" else f"column {places[gaps[0]] + 1}"
        raise InputError(
            f"a gap before {place} parts the numbers into blocks. If they are one matrix, remove the gap. "
            "If each is a parameter, give each its own file, and name them all."
        )


def _header(above: list[Line], body: list[Line], used: list[int], both: bool) -> list[Line]:
    """The line of words that labels the columns, if there is one. It is taken off `above`."""
    index_name = _index_name(above, body[0][0], used, both)
    if not above:
        return []
    line, cells = above[-1]
    if cells[0] == "#" and len(cells) == len(used) + 1 and all(map(is_word, cells[1:])):
        cells = cells[1:]  # NumPy's header
    elif cells[0] == "#" and not all(map(is_word, cells[1:])) and len(cells) != len(used):
        return []
    filled = _filled((line, cells))
    down = [cells[0] for _, cells in body]
    named_rows = both or all(map(is_word, down)) or counting(down)
    if filled == used[:-1] and len(filled) > 1 and named_rows:
        labels = ["", *(cells[before] for before, _ in pairwise(used))]  # R leaves out the corner.
    elif filled in (used, used[1:]):
        labels = _picked(cells, used)
    elif len(filled) > 1 and body[0][0] == line + 1 and not cells[0].startswith("#"):
        raise InputError(f"line {line}: the labels do not stand above the columns. Give one for each column.")
    else:
        return []
    above.pop()
    if above and above[-1][0] == line - 1 and _filled(above[-1]) in (used, used[1:]) and len(_filled(above[-1])) > 1:
        raise InputError(f"lines {line - 1} and {line} both hold only words. Keep one line of labels, or leave a gap.")
    above += index_name
    return [(line, [labels[0].removeprefix("# "), *labels[1:]])]


def _index_name(above: list[Line], first_row: int, used: list[int], both: bool) -> list[Line]:
    """The line that pandas gives to the name of its index, if there is one. It is taken off `above`."""
    if len(above) < 2 or len(used) < 3 or _filled(above[-2]) not in (used, used[1:], used[:-1]):
        return []
    line, cells = above[-1]
    if line + 1 != first_row or _filled(above[-1]) != used[:1]:
        return []
    if not both:
        raise InputError(
            f"line {line}: {quoted(cells[used[0]])} has no numbers. Write them, or if it names the labels below it, "
            "give --labels both."
        )
    return [above.pop()]


def _filled(line: Line) -> list[int]:
    return [k for k, cell in enumerate(line[1]) if cell]


def counting(labels: list[str]) -> bool:
    return len(labels) > 1 and any(labels == [str(k + first) for k in range(len(labels))] for first in (0, 1))
