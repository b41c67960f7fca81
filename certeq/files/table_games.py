"""A game in a table, as the data of a game file."""

from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

from certeq.files.bare_matrix import bare_matrix
from certeq.files.grids import read_grids
from certeq.files.locales import is_date, is_word
from certeq.files.options import Reading
from certeq.files.tables import NAMED, NUMERIC, SIDES, Table, counts_lines, find_table, named_headers
from certeq.model.errors import InputError, quoted, unknown
from certeq.model.laws import NAMED_LAWS
from certeq.model.matrices import Frame

_FORMS = [
    *({word, *extra} for word in SIDES for extra in ((), ["signal"], ["probability"], ["signal", "probability"])),
    *({"successes", "trials", *pair} for pair in ((), *SIDES.values())),
]
_MISTAKEN = {
    "objective": "For costs, use the header cost in place of reward.",
    "failures": "Give successes and trials, where trials counts both.",
}
PLACE = ("parameter", "row", "column")
_OPTIONAL = ("parameter", "signal", *NUMERIC)


def table_document(source: Path | Frame, name: str, reading: Reading) -> dict[str, Any]:
    """The game in a long table or a bare matrix. `name` is its parameter's, if the table gives none."""
    grids = read_grids(source, reading.get("encoding"))
    table = find_table(grids, ("row", "column"), (*_OPTIONAL, *NAMED), (*NUMERIC, *NAMED), reading)
    if table is None:
        return bare_matrix(grids, name, reading)
    if not table.lines:
        raise InputError("there is nothing below the header. Add a line for each cell.")
    _set_aside_named(table)
    for header, cells in table.others.items():
        _question_column(header, cells, table)
    table.columns.setdefault("parameter", [name] * len(table.lines))
    return _long(table, reading) if table.columns.keys().isdisjoint(NAMED) else _long_named(table)


def _set_aside_named(table: Table) -> None:
    """Treat headers such as mean and rate as unknown, if they are blank or every line has its law without them."""
    has_laws = any(all(table.columns.get(header, [""])) for header in ("reward", "cost", "successes", "trials"))
    for header in NAMED:
        if header in table.columns and (has_laws or not any(table.columns[header])):
            cells = table.columns.pop(header)
            table.others.update({header: cells} if any(cells) else {})


def _question_column(header: str, cells: list[str], table: Table) -> None:
    """Ask about a column that the game would be read without, unless that can change nothing."""
    if header in _MISTAKEN:
        raise InputError(f"unknown header {quoted(header)}. {_MISTAKEN[header]}")
    if header in ("variance", "var") and table.columns.keys() & NAMED and "sd" not in table.columns:
        raise InputError(f"unknown header {quoted(header)}. Give its square root, under the header sd.")
    if header not in NAMED and get_close_matches(header, _OPTIONAL, cutoff=0.75):
        raise unknown("header", header, _OPTIONAL)
    distinct = set(cells) - {""}
    index = header.startswith("unnamed") and len(distinct) == len(cells) and all(map(str.isdecimal, cells))
    if index or counts_lines(cells) or all(map(is_date, distinct)):
        return
    places = list(zip(table.columns["row"], table.columns["column"], strict=True))
    varies_in_a_cell = len(set(zip(places, cells, strict=True))) > len(set(places))
    guess: str | None
    if varies_in_a_cell and "parameter" not in table.columns:
        guess = "parameter"
    elif not all(map(is_word, distinct)):
        guess = _wanted_number(table)
    elif varies_in_a_cell and "trials" not in table.columns:
        guess = "signal"
    else:
        return
    advice = f"If it is the {guess}, give --header {guess}={header}. " if guess and guess not in table.columns else ""
    raise InputError(
        f"unknown header {quoted(header)}, whose column could change the game. {advice}"
        f"To leave it out, give --ignore {header}."
    )


def _wanted_number(table: Table) -> str | None:
    """The header that a column of numbers most likely stands for."""
    if "successes" in table.columns or "trials" in table.columns:
        return "trials" if "successes" in table.columns else "successes"
    for form in (named_headers(kind, word) for kind in NAMED_LAWS.values() for word in SIDES):
        if table.columns.keys() & form:
            return next((header for header in form if header not in table.columns), None)
    if "reward" not in table.columns and "cost" not in table.columns:
        return "reward"
    return "signal" if "probability" in table.columns else "probability"


def _long(table: Table, reading: Reading) -> dict[str, Any]:
    present = table.columns.keys() - {*PLACE, "x_star"}
    if present not in _FORMS:
        raise InputError(
            f"the headers give {', '.join(sorted(present)) or 'no rewards'}. Beside parameter, row and column, use "
            "reward or cost (with probability if it is random), mean and sd, rate, or else successes and trials."
        )
    word = "cost" if any(header.startswith("cost") for header in present) else "reward"
    places = _Places(table)
    matrices: dict[str, list[Any]]
    if "trials" in present:
        matrices = {
            "counts": places.matrices(list(zip(table.numbers("successes"), table.numbers("trials"), strict=True)))
        }
        if len(present) > 2:
            matrices["outcomes"] = list(zip(*(places.matrices(table.outcomes(h)) for h in SIDES[word]), strict=True))
    elif "probability" in present:
        matrices = {"distributions": places.laws(table.outcomes(word), table.numbers("probability"))}
    else:
        matrices = {reading.get("entries") or "deterministic": places.matrices(table.outcomes(word), diagonal="")}
    return {"objective": "minimize" if word == "cost" else "maximize"} | _document(table, places, matrices)


def _long_named(table: Table) -> dict[str, Any]:
    """A table in which some lines hold named laws. Each line fills the columns of one kind of law."""
    present = table.columns.keys() - {*PLACE, "x_star"}
    word = "cost" if any(header.endswith("cost") for header in present) else "reward"
    forms = {name: named_headers(kind, word) for name, kind in NAMED_LAWS.items()}
    forms["distributions"] = [word, "signal", "probability"]
    forms = {
        name: [header for header in form if header in present] for name, form in forms.items() if form[0] in present
    }
    for header in sorted(present.difference(*forms.values())):
        raise InputError(
            f"the header {quoted(header)} does not go with the others. For rewards use mean and sd, or rate; "
            f"for costs, mean_cost and sd, or rate_cost. To leave it out, give --ignore {header}."
        )
    places = _Places(table)
    stated = {"objective": "minimize"} if word == "cost" else {"objective": "maximize"} if word in present else {}
    if len(forms) == 1:
        ((name, form),) = forms.items()
        keys = {field.header: field.key for field in NAMED_LAWS[name].fields} | {form[0]: name}
        places.refuse_repeat(places.keys, "the cell", "Keep one, or tell them apart under parameter.")
        matrices = {keys[header]: places.matrices(table.numbers(header)) for header in form}
    else:
        matrices = {"distributions": places.of_several_kinds(_cells_by_line(table, forms))}
    return stated | _document(table, places, matrices)


def _cells_by_line(table: Table, forms: dict[str, list[str]]) -> list[dict[str, str]]:
    """Each line's part of a cell of `distributions`."""
    records: dict[str, list[int]] = {name: [] for name in forms}
    for record, line in enumerate(table.lines):
        filled = {header for form in forms.values() for header in form if table.columns[header][record]}
        names = [name for name, form in forms.items() if form[0] in filled and filled.issubset(form)]
        if len(names) != 1:
            choices = ", or ".join(" and ".join(form) for form in forms.values())
            raise InputError(f"line {line}: fill the columns of one kind of law, and no others: {choices}.")
        records[names[0]].append(record)
    cells: dict[int, dict[str, str]] = {}
    for name, form in forms.items():
        part = table.only(records[name], form)
        if name in NAMED_LAWS:
            numbers = zip(*map(part.numbers, form), strict=True)
            own = [dict(zip(NAMED_LAWS[name].keys(), line, strict=False)) for line in numbers]
        else:
            chances = part.numbers("probability") if "probability" in form else ["1"] * len(part.lines)
            own = [{outcome: chance} for outcome, chance in zip(part.outcomes(form[0]), chances, strict=True)]
        cells.update(zip(records[name], own, strict=True))
    return [cells[record] for record in range(len(table.lines))]


def _document(table: Table, places: "_Places", matrices: dict[str, list[Any]]) -> dict[str, Any]:
    parameters = [
        {"name": name} | {key: each[k] for key, each in matrices.items()} for k, name in enumerate(places.names)
    ]
    for k, pin in _pins(table, places).items():
        parameters[k]["x_star"] = pin
    return {"rows": places.rows, "columns": places.columns, "parameters": parameters}


class _Places:
    """The cell that each line speaks of. Names take the order in which they first appear."""

    def __init__(self, table: Table) -> None:
        labels = [table.names(header) for header in PLACE]
        self.lines = table.lines
        self.keys = list(zip(*labels, strict=True))
        self.names, self.rows, self.columns = (list(dict.fromkeys(column)) for column in labels)

    def matrices(self, entries: list[Any], diagonal: str | None = None) -> list[Any]:
        """For entries of which each cell has one. `diagonal` stands in if no action ever meets itself."""
        cells = dict(zip(self.keys, entries, strict=True))
        if len(cells) < len(entries):
            self.refuse_repeat(self.keys, "the cell", "Keep one, or add a probability column if the reward is random.")
        if (
            diagonal is not None
            and set(self.rows) == set(self.columns)
            and all(row != column for _, row, column in cells)
        ):
            cells |= {(name, row, row): diagonal for name in self.names for row in self.rows}
        return self._nested(cells)

    def laws(self, outcomes: list[str], chances: list[str]) -> list[Any]:
        cells: dict[tuple[str, ...], dict[str, str]] = {key: {} for key in self.keys}
        for key, outcome, chance in zip(self.keys, outcomes, chances, strict=True):
            cells[key][outcome] = chance
        if sum(map(len, cells.values())) < len(outcomes):
            self.refuse_repeat(list(zip(self.keys, outcomes, strict=True)), "the cell and the outcome", "Keep one.")
        return self._nested(cells)

    def of_several_kinds(self, parts: list[dict[str, str]]) -> list[Any]:
        """For lines that each hold a whole named law, or one outcome of a finite one."""
        cells: dict[tuple[str, ...], dict[str, str]] = {key: {} for key in self.keys}
        for line, key, part in zip(self.lines, self.keys, parts, strict=True):
            earlier = cells[key]
            if earlier and (earlier.keys() & part or NAMED_LAWS.keys() & {*earlier, *part}):
                raise InputError(f"line {line} repeats the cell of line {self.lines[self.keys.index(key)]}. Keep one.")
            earlier.update(part)
        return self._nested(cells)

    def refuse_repeat(self, keys: list[Any], what: str, advice: str) -> None:
        first: dict[object, int] = {}
        for line, key in zip(self.lines, keys, strict=True):
            if first.setdefault(key, line) != line:
                raise InputError(f"line {line} repeats {what} of line {first[key]}. {advice}")

    def _nested(self, cells: dict[Any, Any]) -> list[Any]:
        if len(cells) < len(self.names) * len(self.rows) * len(self.columns):
            missing = next(key for key in product(self.names, self.rows, self.columns) if key not in cells)
            place = ", ".join(f"{header} {quoted(name)}" for header, name in zip(PLACE, missing, strict=True))
            raise InputError(f"{place}: the cell is missing. Add its line, or check the spelling of the names.")
        return [[[cells[name, row, column] for column in self.columns] for row in self.rows] for name in self.names]


def _pins(table: Table, places: _Places) -> dict[int, list[str]]:
    """Each pinned parameter's x*, from a row's weight on any of its lines."""
    if "x_star" not in table.columns:
        return {}
    weights: dict[str, dict[str, str]] = {}
    given = table.read("x_star", lambda cell: cell and table.number(cell))
    for line, (name, row, _), weight in zip(table.lines, places.keys, given, strict=True):
        if weight and weights.setdefault(name, {}).setdefault(row, weight) != weight:
            raise InputError(f"line {line}, x_star: an earlier line gives this row another weight. Keep one.")
    return {
        k: [weights[name].get(row, "0") for row in places.rows]
        for k, name in enumerate(places.names)
        if name in weights
    }
