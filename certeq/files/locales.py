"""Numbers as spreadsheets print them, turned into the text that the number rule reads."""

import re
from collections.abc import Iterable

from certeq.model.errors import AmbiguityError, InputError, quoted
from certeq.model.numbers import NumberReader

_MONTH = (
    "(?:jan|ene|gen|feb|fév|fev|mar|mär|mrz|mrt|apr|avr|abr|may|mai|mag|mei|jun|jui|giu|jul|lug|aug|aoû|ago"
    r"|sep|set|oct|okt|ott|out|nov|dec|dez|déc|dic)[a-z]{0,6}\.?"
)
_DATE = re.compile(
    rf"\d{{1,4}}([-/.]) ?\d{{1,2}}\1 ?\d{{1,4}}(?:[ T][\d:.+Z-]+)?|0\d/\d\d?|\d\d?/0\d"
    rf"|\d\d?[-./ ]*{_MONTH}(?:[-/ ]\d+)?|{_MONTH}[-/ ]\d+",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(r"[+\-−]?(?:nan|inf|infinity)|n/?a|null|#[A-Z/0]+[!?]|#N/A|#+|=.*", re.IGNORECASE)
_GAPS = " '’\u00a0\u202f\u2009"
_STYLES = {
    point: re.compile(
        rf"([+\-−–]?)([1-9][0-9]{{0,2}}([{group}{_GAPS}])[0-9]{{3}}(?:\3[0-9]{{3}})*|[0-9]*)"
        rf"(\{point}[0-9]+)?((?:[eE][+-]?[0-9]+)?\s*%?)"
    )
    for point, group in (".,", ",.")
}
_UNMARKED = re.compile(r"-?(?:0\.[0-9]+|[0-9]+(?:/[1-9][0-9]*)?)")


class Locale:
    """The decimal mark of one table. A cell such as 1,000 takes it from the table's other numbers, or is refused.

    counts: those of the cells that must be whole, so that 1,250 among them shows that commas group thousands.
    """

    def __init__(self, cells: Iterable[str], separator: str | None, counts: Iterable[str] = ()) -> None:
        self.reader = NumberReader()
        self.readings = {cell: _readings(cell) for cell in set(cells)}
        self.marks = {mark for ways in self.readings.values() if len(ways) == 1 for mark in ways}
        for ways in map(_readings, set(counts)):
            if len(whole := [mark for mark, text in ways.items() if not text.partition(".")[2].strip("0")]) == 1:
                self.marks.update(whole)
        self.separator = separator
        self.reader.read_ahead(text for ways in self.readings.values() for text in ways.values())

    def numbers(self) -> tuple[dict[str, str], dict[str, InputError]]:
        """The text of each cell that is a number, and what is wrong with each of the others."""
        texts = {}
        faults = {}
        for cell in self.readings:
            try:
                texts[cell] = self.number(cell)
            except InputError as error:
                faults[cell] = error.with_traceback(None)
        return texts, faults

    def number(self, cell: str) -> str:
        """The cell as the text of a valid number."""
        ways = self.readings[cell]
        if len(set(ways.values())) > 1:
            # Nobody groups thousands with points in a file that commas separate.
            marks = self.marks or ({"."} if self.separator in (",", " ") and "," not in cell else set())
            if len(marks) != 1:
                plain = " or ".join(sorted(set(ways.values())))
                raise AmbiguityError(
                    f"{quoted(cell)} is ambiguous: it may be {plain}. "
                    "Write it with no thousands separator, or with a fourth decimal place."
                )
            ways = {mark: ways[mark] for mark in marks}
        text = next(iter(ways.values()), cell)
        try:
            self.reader.number(text)
        except InputError as error:
            raise _explained(cell) or error from None
        return text


def _readings(cell: str) -> dict[str, str]:
    """The number that the cell shows under each decimal mark that fits it."""
    if _UNMARKED.fullmatch(cell):
        return {".": cell} if "." in cell else {}
    matches = {point: style.fullmatch(cell) for point, style in _STYLES.items()}
    return {
        point: match[1] + re.sub(r"\D", "", match[2]) + (match[4] or "").replace(",", ".") + match[5]
        for point, match in matches.items()
        # A number with an exponent has no thousands to group.
        if match and cell and not (match[3] and "e" in match[5].lower())
    }


def _explained(cell: str) -> InputError | None:
    if not cell:
        return InputError("the cell is empty. Write its number, even if that is 0.")
    if _DATE.fullmatch(cell):
        return InputError(
            f"{quoted(cell)} is a date: a spreadsheet turns a fraction such as 1/3 into one. "
            "Format the cell as text, or type =1/3."
        )
    if cell.startswith("="):
        return InputError(f"{quoted(cell)} is a formula with no saved result. Save the file from a spreadsheet.")
    return None


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether a cell can only be a label: it has a letter, and is no number, not even a spoilt one."""
    if not re.search(r"[^\W\deE_]|^[eE]", cell):
        return False
    return not (_DATE.fullmatch(cell) or _NO_VALUE.fullmatch(cell))
