"""A sweep's lines as the bytes of a .jsonl or .csv file."""

import csv
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from certeq.api.sweeping.lines import Line
from certeq.files.tables import csv_text
from certeq.model.errors import InputError
from certeq.model.results import plain
from certeq.reports.terminal import printable

# The keys of 0.1.0 have 20 digits, and later ones 32.
_KEY = re.compile(rb'(?:"key": "|,k)([0-9a-f]{20,32})"?}?\r?\n\Z')
_WORST = ("growth", "bound", "bound_at_horizon", "rate")
_MEASURED = ("rate", "constant", "bound_at_horizon")
_COLUMNS = (
    *("error", "C1", "C1_choices", "C2", "C3"),
    *(f"{strategy}.{name}" for strategy in ("mle", "value_biased") for name in _WORST),
    "measured.confidence",
    *(f"measured.{strategy}.{name}" for strategy in ("mle", "value_biased") for name in _MEASURED),
    *("floor", "M", "simulated.true", "simulated.loss", "simulated.standard_error", "game_digest"),
    *("mle.trivial", "value_biased.trivial", "measured.mle.trivial", "measured.value_biased.trivial", "largest_loss"),
    *("fixed_mix.rate", "fixed_mix.bound_at_horizon", "least_loss.strategy", "least_loss.bound_at_horizon"),
    "within_max_loss",
)

Point = tuple[str, frozenset[tuple[str, str]]]
"""A game's name and its symbols' values, as a file writes them."""


def json_line(line: Line) -> str:
    return json.dumps(plain(line)) + "\n"


def key_of(record: bytes) -> str | None:
    found = _KEY.search(record[-50:])
    return found[1].decode() if found else None


class JsonLines:
    """The format of a sweep's .jsonl file."""

    header = b""

    def record(self, line: Line) -> bytes:
        return json_line(line).encode()

    def points(self, records: Sequence[bytes], *, answered: bool) -> set[Point]:
        """The games of the records that hold an answer, or else of those that hold an error."""
        points = set()
        for record in records:
            # The file may hold anything.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                fields = json.loads(record)
                if (fields["error"] is None) == answered:
                    points.add((fields["game"], frozenset(fields["set"].items())))
        return points

    def is_within_max_loss(self, record: bytes) -> bool:
        with suppress(ValueError):
            return json.loads(record).get("within_max_loss") is True
        return False


class CsvLines:
    """The format of a sweep's .csv file."""

    def __init__(self, symbols: Sequence[str]) -> None:
        names = ["game", *symbols, *(column.replace(".", "_") for column in _COLUMNS), "key"]
        self.header = csv_text([names]).encode()

    def record(self, line: Line) -> bytes:
        cells = [line.game, *map(Fraction, line.set.values()), *(_cell(line, column) for column in _COLUMNS)]
        row = [printable(cell) if isinstance(cell, str) else cell for cell in cells]
        # The letter keeps a spreadsheet from taking the key for a number.
        row.append(line.key and f"k{line.key}")
        return csv_text([row]).encode(errors="backslashreplace")

    def points(self, records: Sequence[bytes], *, answered: bool) -> set[Point]:
        """As for JSON lines. The first record is the header."""
        points = set()
        rows = csv.reader(record.decode(errors="replace") for record in records)
        with suppress(ValueError, csv.Error):
            header = next(rows, [])
            error_column = header.index("error")
            for row in rows:
                if len(row) == len(header) and (not row[error_column]) == answered:
                    settings = zip(header[1:error_column], row[1:error_column], strict=True)
                    points.add((row[0], frozenset(settings)))
        return points

    def is_within_max_loss(self, record: bytes) -> bool:
        # It is the last cell before the key, and neither is ever quoted.
        return record.rsplit(b",", 2)[-2] == csv_text([[True]]).strip().encode()


def format_of(path: Path, symbols: Sequence[str]) -> JsonLines | CsvLines:
    if path.suffix.lower() == ".jsonl":
        return JsonLines()
    if path.suffix.lower() == ".csv":
        return CsvLines(symbols)
    raise InputError(f"{path}: a sweep is written as .jsonl or .csv. End the name in one of those.")


def _cell(line: Line, column: str) -> object:
    value: object = line
    for name in column.split("."):
        value = None if value is None else getattr(value, name)
    return value
