"""The blank diagonal of a matchup table."""

import re
from collections.abc import Callable, Sequence

from flint import fmpq

from certeq.model.errors import InputError
from certeq.model.numbers import NumberReader, is_number

_BLANK = re.compile(r"\W*|x|nan|n/?a|<na>|null|none", re.IGNORECASE)


def is_blank(text: str) -> bool:
    return bool(_BLANK.fullmatch(text))


def blank_diagonal(
    entry: Callable[[int, int], str], shape: tuple[int, int], rows: Sequence[str] = (), columns: Sequence[str] = ()
) -> dict[int, int]:
    """The column in which each row meets itself, if all those entries are blank or dashed."""
    if min(shape) < 2:
        return {}
    position = dict(zip(columns, range(shape[1]), strict=False))
    diagonal = {k: position[label] for k, label in enumerate(rows[: shape[0]]) if label in position}
    if len(diagonal) < 2 and shape[0] == shape[1]:
        diagonal = {k: k for k in range(shape[0])}
    blank = all(is_blank(entry(*cell)) for cell in diagonal.items())
    return diagonal if blank and len(diagonal) > 1 else {}


def fill_diagonal(
    texts: list[str], shape: tuple[int, int], rows: Sequence[str], columns: Sequence[str], given: str | None
) -> None:
    """Put the user's entry on a blank diagonal, or ask for one: rates of winning need 1/2, and margins 0.

    texts: the entries, row by row.
    """

    def entry(row: int, column: int) -> str:
        return texts[row * shape[1] + column]

    diagonal = blank_diagonal(entry, shape, rows, columns)
    for row, column in diagonal.items():
        if given is None:
            raise InputError(
                "the diagonal is blank, as in a matchup table. Say what an action earns against itself, "
                f"as in --diagonal {_even_result(entry, diagonal)}."
            )
        texts[row * shape[1] + column] = given


def _even_result(entry: Callable[[int, int], str], diagonal: dict[int, int]) -> str:
    """Half of what an entry and its mirror image add up to."""
    reader = NumberReader()
    first, *others = diagonal
    pairs = [(entry(first, diagonal[other]), entry(other, diagonal[first])) for other in others]
    totals = sorted(reader.number(a) + reader.number(b) for a, b in pairs if is_number(a) and is_number(b))
    for whole in (0, 1, 10, 100) if totals else ():
        if abs(totals[len(totals) // 2] - whole) <= fmpq(whole, 20):
            return str(fmpq(whole, 2))
    return "1/2 for rates of winning, or --diagonal 0 for margins"
