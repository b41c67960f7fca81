"""Which sides of a bare matrix have labels."""

import re

from certeq.files.blocks import counting
from certeq.files.diagonal import blank_diagonal
from certeq.files.grids import Line
from certeq.files.locales import is_word
from certeq.files.structure import Numbers, counts_up, lists_cells, starts_with_labels
from certeq.model.errors import AmbiguityError, InputError, quoted

_CORNERS = ("row", "rows", "reward", "rewards", "cost", "costs")
_SPOILT = re.compile(r"#.*|\W*\d.*|Err:\d+|true|false", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
LABELS = {"none": (False, False), "columns": (True, False), "rows": (False, True), "both": (True, True)}
"""For each value of --labels, whether the first line holds labels, and whether the first column does."""


def labelled_sides(lines: list[Line], ruled: bool) -> tuple[bool, bool]:
    """Whether the first line holds the labels of the columns, and the first column those of the rows, by their text."""
    line, first_cells = lines[0]
    corner, across = first_cells[0], first_cells[1:]
    down = [cells[0] for _, cells in lines[1:]]
    if not across or not down:
        return is_word(corner) and bool(down), is_word(corner) and bool(across)
    top = all(map(is_word, across))
    side = all(map(is_word, down))
    if (top and side) or corner.casefold() in _CORNERS or "\\" in corner:
        return True, True
    if corner and not is_word(corner):
        return ruled and first_cells[0] == "0" and counting(first_cells), False
    if corner and (top or side):
        return top or ruled, side
    if top or side or ruled or (counting(across) and counting(down)):
        return True, True
    if across != down and blank_diagonal(lambda row, column: lines[row][1][column], (len(lines), len(first_cells))):
        return False, False
    cause = f"{quoted(corner)} is not a number" if corner else "the cell is empty"
    raise InputError(
        f"line {line}, cell 1: {cause}. Write its number, or if the first line and column are labels, "
        "give --labels both."
    )


def question_labels(lines: list[Line], numbers: Numbers, top: bool, side: bool, ruled: bool) -> None:
    """Ask if numbers may be labels, or labels may be numbers. With labels on both sides there is one reading."""
    if top and side:
        return
    line, first_cells = lines[0]
    down = [cells[0] for _, cells in lines]
    as_read = next(name for name, sides in LABELS.items() if sides == (top, side))
    if top or side:
        for label in _spoilt(first_cells if top else down):
            raise AmbiguityError(
                f"{quoted(label)} may be a label, or a number that is spoilt or has a unit. "
                f"Write the bare number, or if it is a label, give --labels {as_read}."
            )
    if top and lists_cells(numbers):
        raise AmbiguityError(
            "the first columns list each combination of their values, as in a long table. Name its headers, as in "
            f"--header row=NAME,column=NAME,reward=NAME, or if it is a matrix, give --labels {as_read}."
        )
    maybe_top = not top and (ruled or starts_with_labels(numbers, named=side))
    maybe_side = not side and starts_with_labels(numbers.T, named=top)
    if not top and not side and min(numbers.shape) > 2 and counts_up(numbers[0, 1:]) and counts_up(numbers[1:, 0]):
        maybe_top = maybe_side = True  # A number may stand in the corner.
    if maybe_top or maybe_side:
        other = next(name for name, sides in LABELS.items() if sides == (top or maybe_top, side or maybe_side))
        place, cells = (f"line {line}", first_cells) if maybe_top else ("the first column", down)
        raise AmbiguityError(
            f"{place}, {quoted(', '.join(cells[:30]))}, may be labels rather than payoffs. "
            f"If so, give --labels {other}; if not, --labels {as_read}."
        )


def _spoilt(labels: list[str]) -> list[str]:
    """The labels that may be meant as numbers: 4k, #N/D, or USD 4 over USD 1, but not plan 1 over plan 2."""
    if len(labels) > 1 and len({_NUMBER.sub("0", label) for label in labels}) == 1:
        found = [_NUMBER.findall(label) for label in labels]
        if len(found[0]) == 1 and not counting([numbers[0].lstrip("0") or "0" for numbers in found]):
            return labels
    return list(filter(_SPOILT.fullmatch, labels))
