"""A text table, a workbook or a frame as lines of text cells, in each way that it could be read."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from certeq.files.locales import is_word
from certeq.files.text import check_bytes, check_values, past_limit, read_bytes, read_text
from certeq.model.errors import InputError, quoted
from certeq.model.matrices import Frame, is_default, labels_of
from certeq.model.warning_filters import without_warnings

Line = tuple[int, list[str]]
"""A line's number, from 1, and its cells."""

MAX_ELEMENTS = 5_000_000
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_RULE = re.compile(r"(?=.*(?:--|==|:-|-:|^\|-\|-))[ |+:=-]*+")
_FENCE = re.compile(r"^```\w*(?=\s*?$)", re.MULTILINE)
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


@dataclass
class Grid:
    """One reading of a table: a sheet of a workbook, a frame, or the text split at one separator.

    ruled: the number of the line that a rule marks as the header, as in Markdown.
    labels: which sides have labels, if the source itself says.
    """

    source: Iterator[Line]
    separator: str | None = None
    sheet: str = ""
    ruled: int | None = None
    labels: str | None = None

    @property
    def title(self) -> str:
        if self.separator is None:
            return f"sheet {quoted(self.sheet)}"
        return f"split at {_SEPARATORS.get(self.separator, quoted(self.separator))}"

    def __post_init__(self) -> None:
        self._seen: list[Line] = []
        self._fault: InputError | None = None

    def head(self) -> Iterator[Line]:
        """The first lines, among which a header may be sought without reading a large file in a wrong way."""
        yield from self._seen
        try:
            while len(self._seen) < 100 and (line := next(self.source, None)):
                self._seen.append(line)
                yield line
        except InputError as error:
            # It matters only if this proves to be the right reading.
            self._fault = error

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that are not empty."""
        if self._fault:
            raise self._fault
        return [*self._seen, *self.source]


def read_grids(source: Path | Frame, encoding: str | None = None) -> list[Grid]:
    if not isinstance(source, Path):
        return [_frame_grid(source)]
    if source.suffix.lower() == ".xlsx":
        return _sheets(read_bytes(source))
    text = read_text(source, encoding)
    check_values(sum(map(text.count, "\t;|,\n\r")))
    declared = _DECLARED.match(text)
    if declared:
        return [Grid(_split(text[declared.end() :], declared[1]), declared[1])]
    text = _FENCE.sub("", text) if "```" in text else text
    lines = text.splitlines() if "|" in text else []
    rules = [number for number, line in enumerate(lines) if _RULE.fullmatch(line)]
    if rules:
        # A box has a plain rule round every line.
        headers = (number for number in rules if "=" in lines[number] or not lines[number].startswith("+"))
        return [Grid(_markdown(lines), "|", ruled=next(headers, None))]
    separators = [separator for separator in "\t;|," if separator in text]
    # In 1,5 200,3 either the space or the commas may be within a number.
    if not separators or (separators == [","] and re.search(r"\d +[-−]?\d", text)):
        check_values(text.count(" "))
        separators.append(" ")
    return [Grid(_split(text, separator), separator) for separator in separators]


def _markdown(lines: list[str]) -> Iterator[Line]:
    for number, line in enumerate(lines, 1):
        cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        cells = [cell.strip().strip("*`").replace("\\|", "|") for cell in cells]
        if any(cells) and not _RULE.fullmatch(line):
            yield number, cells


def _frame_grid(frame: Frame) -> Grid:
    """A frame as it would be saved, with its index as the first columns."""
    index = frame.index
    indexed = not is_default(index)
    headers = ["" if label.startswith("Unnamed: ") else label for label in labels_of(frame.columns)]
    columns = [list(map(_cell_text, column.to_numpy())) for _, column in frame.items()]
    for row, column in zip(*frame.isna().to_numpy().nonzero(), strict=True):
        columns[column][row] = ""
    if indexed:
        headers = [_cell_text(name) for name in index.names] + headers
        columns = [labels_of(index.get_level_values(level)) for level in range(index.nlevels)] + columns
    if not columns:
        raise InputError("the frame is empty. Give one with numbers.")
    labelled = indexed or not headers[0] or any(map(is_word, columns[0]))
    lines = enumerate([headers, *map(list, zip(*columns, strict=True))], 1)
    return Grid(lines, labels="both" if labelled else "columns")


def _split(text: str, separator: str) -> Iterator[Line]:
    page = io.StringIO(text, newline="")
    line = start = 0
    reader = csv.reader(page, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num > line + 1:
                # A stray quote would swallow the lines after it, so a record of several lines must be well formed.
                next(csv.reader([text[start : page.tell()]], reader.dialect, strict=True))
            line = reader.line_num
            start = page.tell()
            cells = list(map(str.strip, row))
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise InputError(f"line {line + 1}: {error}. Check that every quote is closed.") from None


def _sheets(data: bytes) -> list[Grid]:
    try:
        _check_unpacked(data)
        sheets = _workbook(data, results=False)
        if any(cell.startswith("=") for lines in sheets.values() for _, cells in lines for cell in cells):
            _fill_formulas(sheets, _workbook(data, results=True))
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # openpyxl has no error class of its own for a damaged file.
        raise InputError(f"it is not a readable workbook ({quoted(error)}). Save it again as .xlsx or CSV.") from None
    if not any(sheets.values()):
        raise InputError("the workbook is empty. Put the table in its first sheet.")
    return [Grid(iter(lines), sheet=title) for title, lines in sheets.items() if lines]


def _check_unpacked(data: bytes) -> None:
    """A small archive can unpack to a great deal, and openpyxl builds a whole row before it can be counted."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        elements = 0
        for member in archive.infolist():
            with archive.open(member) as part:
                while chunk := part.read(2**20):
                    if (elements := elements + chunk.count(b"<") - chunk.count(b"</")) > MAX_ELEMENTS:
                        raise past_limit(f"{MAX_ELEMENTS:,} XML elements")


def _workbook(data: bytes, *, results: bool) -> dict[str, list[Line]]:
    import openpyxl

    sheets: dict[str, list[Line]] = {}
    with without_warnings():
        book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)
        for sheet in book.worksheets:
            # Some programs record a wrong size, which would cut the table short.
            sheet.reset_dimensions()
            sheets[sheet.title] = list(_as_lines(sheet.iter_rows(values_only=True)))
    return sheets


def _as_lines(rows: Iterable[Sequence[object]]) -> Iterator[Line]:
    count = 0
    for number, row in enumerate(rows, 1):
        check_values(count := count + len(row) + 10)
        if any(cells := [_cell_text(cell) for cell in row]):
            yield number, cells


def _cell_text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        # A stored 1.125 is no guess at 1,125, and the exponent keeps it from looking like one.
        return str(cell) + "e0" * bool(_GROUPED.fullmatch(str(cell)))
    return "" if cell is None else "=" if type(cell).__name__.endswith("Formula") else str(cell).strip()


def _fill_formulas(sheets: dict[str, list[Line]], results: dict[str, list[Line]]) -> None:
    """Put each formula's saved result in its place. One that was never computed stays, and is refused as a number."""
    for title, lines in sheets.items():
        computed = dict(results[title])
        for number, cells in lines:
            for position, result in enumerate(computed.get(number, ())):
                cells[position] = result or cells[position]
