"""A family as the text of a game file."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from flint import fmpq

from certeq.files.nfg import gambit_labels, nfg_text
from certeq.files.table_games import PLACE
from certeq.files.tables import csv_text, named_headers
from certeq.model.errors import CerteqWarning, InputError, quoted, unknown
from certeq.model.expansion import unknowns_used
from certeq.model.expressions import RationalFunction, read_expression
from certeq.model.family import Family, Mix, Outcome, numbered
from certeq.model.laws import NAMED_LAWS, FiniteLaw, Law, NamedLaw
from certeq.model.measurements import DEFAULT_LEVEL, Measurements
from certeq.model.normal_form import cell_form, named_kind
from certeq.model.numbers import number_text
from certeq.model.parametric import Formula, NamedFormula, ParametricFamily, chances_of
from certeq.model.results import json_text
from certeq.model.rounding import rounded_twins
from certeq.model.unknowns import Grid, Unknown

Game = Family | ParametricFamily


class LeftOut(CerteqWarning):
    """The format cannot hold some part of the game."""


class _Number(str):
    """The text of a number or an expression, which YAML shows without quotes."""

    __slots__ = ()


def game_text(family: Game, to: str) -> str:
    """The family as json, yaml, csv or nfg. What the format cannot hold is refused, or named in a `LeftOut` warning."""
    if to not in FORMATS:
        raise unknown("format", to, FORMATS)
    text = FORMATS[to](family)
    if isinstance(family, Family) and to != "nfg":
        if family.exponent is not None:
            _left_out(f"A game file holds no exponent: use it with --exponent {family.exponent}.")
        if family.measurements and family.measurements.level != DEFAULT_LEVEL:
            _left_out(f"The file holds the counts, not their pooling: use it with --pool {family.measurements.level}.")
    return text


def _left_out(message: str) -> None:
    warnings.warn(message, LeftOut, stacklevel=3)


def game_document(family: Game) -> dict[str, Any]:
    """The data of a game file, with each parameter in the plainest form that holds it."""
    document: dict[str, Any] = {} if family.name is None else {"name": family.name}
    if family.objective != "maximize":
        document["objective"] = family.objective
    for key, labels in (("rows", family.rows), ("columns", family.columns)):
        if labels != numbered(len(labels)):
            document[key] = list(labels)
    if isinstance(family, ParametricFamily):
        document["symbols"] = {name: [_Number(number_text(end)) for end in ends] for name, *ends in family.symbols}
    with_unknowns = _with_unknowns(family, family.grid) if family.grid else None
    if with_unknowns:
        return document | with_unknowns
    laws = _symbolic_laws(family) if isinstance(family, ParametricFamily) else _numeric_laws(family)
    data = family.measurements if isinstance(family, Family) else None
    document["parameters"] = [
        {"name": name}
        | (
            _counts(family, data, k)
            if isinstance(family, Family) and data and data.trials[k].any()
            else _matrix(laws, family.law_ids[k].tolist())
        )
        | _pin(pin)
        for k, (name, pin) in enumerate(zip(family.names, family.pins, strict=True))
    ]
    return document


def _pin(pin: Mix | None) -> dict[str, Any]:
    return {} if pin is None else {"x_star": [_Number(number_text(weight)) for weight in pin]}


def _with_unknowns(family: Game, grid: Grid) -> dict[str, Any] | None:
    """The keys `unknowns` and `parameters`. None, with a warning, if the games have to be listed."""
    pins = dict(zip(grid.origins.tolist(), family.pins, strict=True))
    text: Callable[[fmpq], str] = str if isinstance(family, Family) and _has_near_tie(family) else number_text
    try:
        laws = _symbolic_laws(grid.formulas, text)
    except InputError:
        return _must_list("an expression is too long once it is multiplied out")
    if family.pins != tuple(pins[origin] for origin in grid.origins):
        return _must_list("each has its own x_star")
    if unknowns_used(grid.formulas, grid.unknowns) != [template.unknowns for template in grid.templates]:
        return _must_list("the values of the symbols cancel an unknown")
    parameters = [
        ({"name": template.name} if template.name else {}) | _matrix(laws, ids) | _pin(pins[position])
        for position, (template, ids) in enumerate(zip(grid.templates, grid.formulas.law_ids.tolist(), strict=True))
    ]
    return {"unknowns": {each.name: _levels(each, text) for each in grid.unknowns}, "parameters": parameters}


def _must_list(reason: str) -> dict[str, Any] | None:
    _left_out(f"The file lists the games in place of their unknowns, since {reason}.")
    return None


def _levels(each: Unknown, text: Callable[[fmpq], str]) -> object:
    levels = [_Number(text(level)) for level in each.levels]
    return {"from": levels[0], "to": levels[-1], "levels": len(levels)} if each.ranged else levels


def _outcome(reward: str, signal: str) -> _Number:
    return _Number(f"{reward}@{signal}" if signal else reward)


def _numeric_outcome(outcome: Outcome) -> _Number:
    return _outcome(number_text(outcome.reward), outcome.signal)


def _has_near_tie(family: Family) -> bool:
    """Whether, written in decimals, one law would be taken for another rounded."""
    return any(rounded_twins(family.laws, family.law_ids))


def _numeric_laws(family: Family) -> list[dict[str, str]]:
    text: Callable[[fmpq], str] = str if _has_near_tie(family) else number_text
    outcomes = [_outcome(text(reward), signal) for reward, signal in family.outcomes]
    return [cell_form(law, outcomes, lambda number: _Number(text(number))) for law in family.laws]


def _symbolic_laws(family: ParametricFamily, spell: Callable[[fmpq], str] = number_text) -> list[dict[str, str]]:
    def written(function: RationalFunction) -> _Number:
        if (number := function.number) is not None:
            return _Number(spell(number))
        # Multiplied out, it may be past the reader's limits. That is better said now.
        read_expression(text := function.text(family.symbol_names), family.symbol_names)
        return _Number(text)

    def cell(law: Formula) -> dict[str, str]:
        if isinstance(law, NamedFormula):
            return dict(zip(law.law.keys(), map(written, law.numbers), strict=True))
        chances = chances_of(law).items()
        return {_outcome(written(reward), signal): written(chance) for (reward, signal), chance in chances}

    return list(map(cell, family.laws))


def _matrix(laws: list[dict[str, str]], ids: list[list[int]]) -> dict[str, Any]:
    cells = [laws[law] for row in ids for law in row]
    named = named_kind(cells[0])
    if named and all(cell.keys() == cells[0].keys() for cell in cells):
        matrices: dict[str, Any] = {key: [[laws[law][key] for law in row] for row in ids] for key in cells[0]}
        constant = [key for key in named.keys()[1:] if len({cell[key] for cell in cells}) == 1]
        return matrices | {key: cells[0][key] for key in constant}
    if all(len(cell) == 1 and NAMED_LAWS.keys().isdisjoint(cell) for cell in cells):
        return {"deterministic": [[next(iter(laws[law])) for law in row] for row in ids]}
    if all(cell.keys() <= {"0", "1"} for cell in cells):
        return {"bernoulli": [[laws[law].get("1", _Number(0)) for law in row] for row in ids]}
    return {"distributions": [[laws[law] for law in row] for row in ids]}


def _counts(family: Family, data: Measurements, parameter: int) -> dict[str, Any]:
    counts = np.stack([data.successes[parameter], data.trials[parameter]], axis=-1).tolist()
    sides = [
        [[_numeric_outcome(family.outcomes[outcome]) for outcome in row] for row in matrix]
        for matrix in np.moveaxis(data.sides[parameter], -1, 0).tolist()
    ]
    pair = [side[0][0] if len({text for row in side for text in row}) == 1 else side for side in sides]
    return {"counts": counts} | ({} if pair == ["0", "1"] else {"outcomes": pair})


def _json(family: Game) -> str:
    return json_text(game_document(family)) + "\n"


def _yaml(family: Game) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def number(dumper: Any, text: _Number) -> Any:
        return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), str(text))

    def name(dumper: Any, text: str) -> Any:
        # Only double quotes keep every kind of line break.
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')

    Dumper.add_representer(_Number, number)
    Dumper.add_representer(str, name)
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "default_flow_style": None, "width": 10**6}
    return str(yaml.dump(game_document(family), Dumper=Dumper, **options))


def _numeric(family: Game, to: str) -> Family:
    if isinstance(family, ParametricFamily):
        raise InputError(f"{to} cannot hold symbols. Give them values with --set, or export to yaml or json.")
    return family


def _csv(game: Game) -> str:
    family = _numeric(game, "CSV")
    for label in (*family.names, *family.rows, *family.columns):
        if label != label.strip() or not label or "\0" in label:
            raise InputError(f"CSV cannot hold the name {label[:60]!r}. Rename it, or export to yaml or json.")
    word = "cost" if family.objective == "minimize" else "reward"
    headers, lines = (
        _count_lines(family, family.measurements, word) if family.measurements else _law_lines(family, word)
    )
    if family.name is not None:
        _left_out(f"CSV does not hold the game's name, {quoted(family.name)}.")
    if family.grid:
        _left_out("CSV lists the games, and does not hold their unknowns.")
    pinned = any(family.pins)
    rows = (
        [
            family.names[k],
            family.rows[i],
            family.columns[j],
            *cells,
            *([pin[i] if (pin := family.pins[k]) else None] * pinned),
        ]
        for (k, i, j), cells in lines
    )
    return csv_text([[*PLACE, *headers, *["x_star"] * pinned], *rows])


_Lines = tuple[list[str], Iterator[tuple[tuple[int, ...], list[object]]]]
"""The headers after the first three, and for each line its place and its cells under them."""


def _law_lines(family: Family, word: str) -> _Lines:
    headers = [word] if family.outcomes else []
    if any(signal for _, signal in family.outcomes):
        headers.append("signal")
    if any(isinstance(law, FiniteLaw) and len(law) > 1 for law in family.laws):
        headers.append("probability")
    headers += dict.fromkeys(header for kind in family.named_kinds for header in named_headers(kind, word))
    laws = [[[line.get(header, "") for header in headers] for line in _lines_of(law, word)] for law in family.laws]
    if _has_near_tie(family):
        laws = [[list(map(str, line)) for line in law] for law in laws]
    cells = zip(np.ndindex(family.shape), family.law_ids.ravel().tolist(), strict=True)
    return headers, ((place, line) for place, law in cells for line in laws[law])


def _lines_of(law: Law, word: str) -> list[dict[str, object]]:
    """A law's lines in a long table, by header."""
    if isinstance(law, FiniteLaw):
        return [{word: reward, "signal": signal, "probability": chance} for (reward, signal), chance in law.items()]
    named = cast(NamedLaw, law)
    return [dict(zip(named_headers(type(named), word), named.numbers, strict=True))]


def _count_lines(family: Family, data: Measurements, word: str) -> _Lines:
    if not data.trials.all():
        raise InputError("CSV cannot mix counts with given probabilities. Export to yaml or json.")
    outcomes = [_cell(outcome) for outcome in family.outcomes]
    plain = word == "reward" and outcomes == [0, 1] and bool((data.sides == (0, 1)).all())
    headers = ["successes", "trials"] + ([] if plain else [f"{word}_on_failure", f"{word}_on_success"])
    return headers, (
        (place, [data.successes[place], data.trials[place], *(outcomes[k] for k in data.sides[place])][: len(headers)])
        for place in np.ndindex(data.trials.shape)
    )


def _cell(outcome: Outcome) -> object:
    return str(outcome) if outcome.signal else outcome.reward


def _nfg(game: Game) -> str:
    family = _numeric(game, ".nfg")
    if len(family.names) > 1:
        raise InputError(
            f".nfg holds one matrix, but the game has {len(family.names)} parameters. "
            f"Choose one, as in --true {quoted(family.names[0])}, or export to yaml, json or csv."
        )
    is_random = family.named_kinds or any(len(law) > 1 for law in family.finite_laws)
    if is_random or any(signal for _, signal in family.outcomes):
        _left_out(".nfg holds only the mean of each cell, not its law or its signals.")
    if family.objective == "minimize":
        _left_out(".nfg holds payoffs, so player 1's are the costs with their sign changed.")
    if any(family.pins):
        _left_out(".nfg does not hold x_star.")
    rows = gambit_labels(family.rows)
    columns = gambit_labels(family.columns)
    _note_labels([*family.rows, *family.columns], [*rows, *columns])
    return nfg_text(family.name or family.names[0], rows, columns, family.payoffs(0))


def _note_labels(names: list[str], labels: list[str]) -> None:
    changes = [f"{quoted(name)} as {quoted(label)}" for name, label in zip(names, labels, strict=True) if name != label]
    if changes:
        listed = ", ".join(changes[:5]) + (f" and {len(changes) - 5:,} more" if len(changes) > 5 else "")
        _left_out(f"Gambit cannot load some names, so the file has {listed}.")
    if not all(map(str.isascii, labels)):
        _left_out("Gambit 16.7 takes only ASCII labels. Load this file in Gambit 17, or rename the actions.")


FORMATS: dict[str, Callable[[Game], str]] = {"json": _json, "yaml": _yaml, "csv": _csv, "nfg": _nfg}
