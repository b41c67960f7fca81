"""Tables whose columns are found by their headers, and the one writer of CSV."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from typing import TypeVar
from unicodedata import normalize

from flint import fmpq

from certeq.files.grids import Grid
from certeq.files.locales import Locale
from certeq.files.options import Reading
from certeq.files.text import check_values
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.laws import NAMED_LAWS, NamedLaw
from certeq.model.numbers import number_text
from certeq.model.rationals import Rounded, to_fmpq


def named_headers(kind: type[NamedLaw], word: str) -> list[str]:
    """The headers of a named law's numbers, for a "reward" or a "cost": mean and sd, or mean_cost and sd."""
    mean, *others = (field.header for field in kind.fields)
    return [f"{mean}_cost" if word == "cost" else mean, *others]


SIDES = {word: (f"{word}_on_failure", f"{word}_on_success") for word in ("reward", "cost")}
NUMERIC = ("reward", "cost", "probability", "successes", "trials", *SIDES["reward"], *SIDES["cost"], "x_star")
_NAMED_FORMS = [named_headers(kind, word) for kind in NAMED_LAWS.values() for word in SIDES]
NAMED = tuple(dict.fromkeys(header for form in _NAMED_FORMS for header in form))
HEADERS = ("parameter", "row", "column", "signal", "count", *NUMERIC, *NAMED)
_REMARKS = re.compile("(?:note|remark|comment)s?")
_FORMULA = re.compile(r"'*[\s=+\-@＝＋－＠]")
_Read = TypeVar("_Read")


@dataclass(frozen=True)
class Table:
    """The cells under each header that was asked for and found, and the line of the file that each record is on.

    others: the same, for the other columns, but for remarks and those that the user leaves out.
    numeric: the headers of the columns of numbers, which together show the decimal mark.
    """

    lines: list[int]
    columns: dict[str, list[str]]
    others: dict[str, list[str]]
    numeric: Collection[str]
    separator: str | None

    @cached_property
    def locale(self) -> Locale:
        cells = {cell for header in self.numeric for cell in self.columns.get(header, ())}
        counts = (cell for header in ("successes", "trials") for cell in self.columns.get(header, ()))
        return Locale((as_typed(cell).partition("@")[0].strip() for cell in cells), self.separator, counts)

    def only(self, records: Sequence[int], headers: Collection[str]) -> "Table":
        """These records under these headers. Numbers are read as in the whole table."""
        columns = {header: [self.columns[header][record] for record in records] for header in headers}
        part = replace(self, lines=[self.lines[record] for record in records], columns=columns)
        part.__dict__["locale"] = self.locale
        return part

    def read(self, header: str, convert: Callable[[str], _Read]) -> list[_Read]:
        """A column, with each distinct cell converted once. An error gets the line and the header."""
        column = self.columns[header]
        converted: dict[str, _Read] = {}
        for cell in dict.fromkeys(column):
            try:
                converted[cell] = convert(cell)
            except InputError:
                with located(f"line {self.lines[column.index(cell)]}, {header}"):
                    raise
        return [converted[cell] for cell in column]

    def names(self, header: str) -> list[str]:
        """A column of names. Accents that are encoded in two ways make one name."""
        spellings: dict[str, str] = {}
        return self.read(header, lambda cell: spellings.setdefault(normalize("NFC", cell), _name(cell)))

    def numbers(self, header: str) -> list[str]:
        """A column of numbers, as text for the number rule."""
        return self.read(header, self.number)

    def outcomes(self, header: str) -> list[str]:
        """A column of rewards, each with the signal that follows its @ or stands under `signal`."""
        outcomes = self.read(header, self._outcome)
        if "signal" not in self.columns:
            return outcomes
        for line, outcome, signal in zip(self.lines, outcomes, signals := self.read("signal", as_typed), strict=True):
            if signal and "@" in outcome:
                raise InputError(f"line {line}: there is a signal after @ and one under `signal`. Keep one.")
        return [f"{outcome}@{signal}" if signal else outcome for outcome, signal in zip(outcomes, signals, strict=True)]

    def number(self, cell: str) -> str:
        if "@" in cell:
            raise InputError(f"{quoted(cell)} is not a number. Only a reward or a cost may have a signal.")
        return self.locale.number(cell)

    def _outcome(self, cell: str) -> str:
        reward, at, signal = as_typed(cell).partition("@")
        return self.locale.number(reward.strip()) + at + signal


def find_table(
    grids: list[Grid], required: Sequence[str], optional: Sequence[str], numeric: Collection[str], reading: Reading
) -> Table | None:
    """The table under the line that names the most of these headers, or None if no line names two.

    Headers match in any order, case and spacing, and may stand below a title.
    """
    known = [*required, *optional]
    found = []
    for grid in grids:
        scores = [_score(set(_headers(cells[:1000], known, reading)) & set(known)) for _, cells in grid.head()]
        if max(scores, default=0) >= 2:
            found.append((max(scores), scores.index(max(scores)), grid))
    if not found:
        return None
    if len(found) > 1 and grids[0].separator is None:
        raise InputError(f"{found[0][2].title} and {found[1][2].title} each hold a table. Keep one in a workbook.")
    _, start, grid = max(found, key=lambda entry: entry[0])
    line, top = grid.lines[start]
    body = grid.lines[start + 1 :]
    headers = _headers(top, known, reading)
    with located(f"line {line}"):
        _check_headers(headers, required, known)
    _check_widths(body, top)
    check_values(len(headers) * len(body))
    padded = (cells + [""] * (len(headers) - len(cells)) if len(cells) < len(headers) else cells for _, cells in body)
    columns = dict(zip(headers, map(list, zip(*padded, strict=False) if body else repeat(())), strict=False))
    columns.pop("", None)
    others = {header: columns.pop(header) for header in list(columns) if header not in known}
    others = {header: cells for header, cells in others.items() if any(cells) and not _REMARKS.fullmatch(header)}
    return Table([number for number, _ in body], columns, others, numeric, grid.separator)


def _score(headers: set[str]) -> int:
    """How many of these headers are signs of a table. A word such as mean, by itself, may label a matrix's column."""
    together = {header for form in _NAMED_FORMS if len(form) > 1 and headers.issuperset(form) for header in form}
    return len(headers.difference(NAMED) | together)


def _headers(cells: list[str], known: Collection[str], reading: Reading) -> list[str]:
    """What each cell of a header line stands for. That is "" for a column to leave out."""
    found = [_plain(cell or f"unnamed {position}") for position, cell in enumerate(cells, 1)]
    ignored = reading.get("ignore") or []
    meanings = dict.fromkeys(map(_plain, ignored.split(",") if isinstance(ignored, str) else ignored), "")
    for header, own in (reading.get("header") or {}).items():
        if _plain(header) not in HEADERS:
            raise unknown("header in --header,", header, HEADERS)
        if _plain(own) in found:
            meanings.setdefault(_plain(header), "")
            meanings[_plain(own)] = _plain(header)
    singular = {f"{header}s": header for header in known if header not in meanings.values()}
    return [meanings.get(header, singular.get(header, header)) for header in found]


def _plain(header: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(header)[:100].lstrip("# ").rstrip().casefold())


def _check_headers(headers: list[str], required: Sequence[str], known: list[str]) -> None:
    for header in known:
        if headers.count(header) > 1:
            raise InputError(f"the header {quoted(header)} is repeated. Keep one.")
    for header in required:
        if header not in headers:
            others = [other for other in headers[:100] if other not in known]
            for other in get_close_matches(header, others, n=1):
                raise unknown("header", other, [header])
            raise missing_headers([header], others)


def missing_headers(missing: Sequence[str], found: Sequence[str]) -> InputError:
    listed = ", ".join(quoted(header) for header in found[:12] if header)
    names = ",".join(f"{header}=NAME" for header in missing)
    return InputError(
        f"there is no header {' or '.join(map(quoted, missing))}{f' among {listed}' if listed else ''}. "
        f"Add what is missing, or give the file's own names, as in --header {names}."
    )


def counts_lines(cells: list[str]) -> bool:
    """Whether a column only numbers the lines."""
    if not cells[0].isdecimal() or len(cells[0]) > 18 or (len(cells) == 1 and cells[0] not in "01"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def _check_widths(body: list[tuple[int, list[str]]], headers: list[str]) -> None:
    """Refuse a line with a cell too many: its cells may all have moved along by one."""
    named = max(k for k, header in enumerate(headers, 1) if header)
    room = max(len(headers), min((len(cells) for _, cells in body), default=0))
    for line, cells in body:
        if len(cells) > named and (any(cells[named:]) or len(cells) > room):
            raise InputError(
                f"line {line} has {len(cells)} cells, but the header names {named}. If a comma in a number such as "
                "1,000 or 0,5 split it, write 1000 or 0.5; a name with a comma needs quotes."
            )


def _name(cell: str) -> str:
    if not cell:
        raise InputError("the cell is empty. Write the name on every line.")
    return as_typed(cell)


def as_typed(cell: str) -> str:
    """A cell without the apostrophe that `csv_text` puts before a would-be formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which text stays text: a string that a spreadsheet would run as a formula gets an apostrophe first.

    Give numbers as numbers. An exact one is written as a decimal if that is short, and None as an empty cell.
    """
    page = io.StringIO()
    # With CR in the line ending, the writer quotes a name that holds one.
    csv.writer(page, lineterminator="\r\n").writerows(map(_written, row) for row in rows)
    return page.getvalue()


def _written(cell: object) -> object:
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return number_text(to_fmpq(cell)) if isinstance(cell, fmpq | Fraction) and not isinstance(cell, Rounded) else cell
