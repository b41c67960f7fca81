"""A log of play: one line for each stage, or for each run of like stages."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from certeq.files.grids import read_grids
from certeq.files.options import Reading
from certeq.files.sources import TableSource, place_of
from certeq.files.tables import Table, as_typed, counts_lines, find_table, missing_headers
from certeq.files.text import check_values
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.family import Family, Outcome
from certeq.model.laws import Law, NamedLaw
from certeq.model.matrices import is_frame
from certeq.model.numbers import NumberReader, read_count, read_measurement


class LoggedStage(NamedTuple):
    line: int
    row: int
    column: int
    outcome: Outcome


def read_log(source: TableSource, family: Family, reading: Reading | None = None) -> list[LoggedStage]:
    """The stages under the headers row, column, reward (or cost), and perhaps signal and count.

    Whether the game allows an outcome is for the learner to say.
    """
    reading = reading or {}
    word = "cost" if family.objective == "minimize" else "reward"
    with located(place_of(source)):
        table = _table(source, word, reading)
        rows = table.read("row", partial(_position, "row", _positions(family.rows)))
        columns = table.read("column", partial(_position, "column", _positions(family.columns)))
        texts = table.outcomes(word)
        signals = {normalize("NFC", signal): signal for _, signal in family.outcomes if signal}
        for header, cells in table.others.items():
            _question_signal(header, cells, table, signals)
            _question_count(header, cells, table, word)
        real = {cell: _is_real(family.cell_law(0, *cell)) for cell in set(zip(rows, columns, strict=True))}
        keys = list(zip(texts, map(real.__getitem__, zip(rows, columns, strict=True)), strict=True))
        outcomes = {key: _outcome(*key, signals) for key in set(keys)}
        stages = list(map(LoggedStage, table.lines, rows, columns, map(outcomes.__getitem__, keys)))
        if "count" not in table.columns or not stages:
            return stages
        if "count" not in (reading.get("header") or {}) and (
            _repeats(table, word) or counts_lines(table.columns["count"])
        ):
            raise _count_question("count")
        counts = table.read("count", lambda cell: read_count(table.number(cell), "stages", least=0))
        check_values(3 * sum(counts))
    return [stage for stage, count in zip(stages, counts, strict=True) for _ in range(count)]


def _table(source: TableSource, word: str, reading: Reading) -> Table:
    grids = read_grids(source if is_frame(source) else Path(place_of(source)), reading.get("encoding"))
    try:
        table = find_table(grids, ["row", "column"], ["reward", "cost", "signal", "count"], [word, "count"], reading)
    except InputError as error:
        if 'no header "column"' not in str(error):
            raise
        hint = 'If the column was never seen, no estimator applies: play "exp3" with certeq.Learner.'
        raise InputError(f"{error} {hint}") from None
    if table is None:
        lines = [cells for grid in grids for _, cells in grid.head()]
        raise missing_headers(["row", "column", word], max(lines, key=len, default=[]))
    if word not in table.columns:
        for other in table.columns.keys() & {"reward", "cost"}:
            raise InputError(f"the game has {word}s, not {other}s. Log those.")
        raise missing_headers([word], list(table.others))
    return table


def _is_real(law: Law) -> bool:
    return isinstance(law, NamedLaw) and not law.integers


def _outcome(text: str, real: bool, signals: dict[str, str]) -> Outcome:
    reward, _, signal = text.partition("@")
    signal = signal.strip()
    number = read_measurement(reward, "reward") if real else NumberReader().number(reward)
    return Outcome(number, signals.get(normalize("NFC", signal), signal))


def _question_signal(header: str, cells: list[str], table: Table, signals: dict[str, str]) -> None:
    if "signal" in table.columns:
        return
    if get_close_matches(header, ["signal"], cutoff=0.8):
        raise unknown("header", header, ["signal"])
    if signals and set(cells) <= {"", *signals}:
        raise InputError(
            f"the column {quoted(header)} holds the game's signals. If they were seen, give --header signal={header}; "
            f"if not, --ignore {header}."
        )


def _question_count(header: str, cells: list[str], table: Table, word: str) -> None:
    """Ask about whole numbers beside lines that never repeat, as in a log that was summed up."""
    if "count" in table.columns or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return
    summed = not _repeats(table, word) and not counts_lines(cells) and not header.startswith("unnamed")
    if (summed or header in ("n", "times", "frequency", "weight", "trials")) and set(cells) != {"1"}:
        raise _count_question(header)


def _repeats(table: Table, word: str) -> bool:
    """Whether two lines have the same actions and outcome."""
    columns = [table.columns[key] for key in ("row", "column", word, "signal") if key in table.columns]
    return len(set(zip(*columns, strict=True))) < len(table.lines)


def _count_question(header: str) -> InputError:
    return InputError(
        f"the column {quoted(header)} may say how many stages each line stands for. "
        f"If so, give --header count={header}; if not, --ignore {header}."
    )


def _positions(names: Sequence[str]) -> dict[str, int]:
    """Names, and numbers from 0 unless some name is another number, which would make them ambiguous."""
    positions = {form: k for k, name in enumerate(names) for form in (normalize("NFC", name), name)}
    if all(name == str(k) for name, k in positions.items() if name.isdecimal()):
        positions |= {str(k): k for k in range(len(names))}
    return positions


def _position(kind: str, positions: dict[str, int], cell: str) -> int:
    for name in (as_typed(cell), normalize("NFC", cell), cell.removesuffix(".0")):
        if name in positions:
            return positions[name]
    raise unknown(kind, cell, positions)
