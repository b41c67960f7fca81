"""The `unknowns` of a game file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from certeq.files.cells import Cell
from certeq.files.documents import fields_of, list_of, scalar
from certeq.model.errors import InputError, located, quoted
from certeq.model.expansion import expand, unknowns_used
from certeq.model.expressions import MAX_SYMBOLS, is_symbol
from certeq.model.family import Family
from certeq.model.laws import NAMED_LAWS
from certeq.model.numbers import NumberReader, read_count
from certeq.model.parametric import ParametricFamily, Symbol
from certeq.model.rounding import refuse_rounded
from certeq.model.unknowns import MAX_LEVELS, Grid, Template, Unknown


def read_unknowns(given: object, symbols: Sequence[Symbol], reader: NumberReader) -> tuple[Unknown, ...]:
    if not isinstance(given, Mapping):
        raise InputError(
            "give each unknown its levels, as in {good: [0.5, 0.9], fair: {from: 0.3, to: 0.6, levels: 4}}."
        )
    if len(given) + len(symbols) > MAX_SYMBOLS:
        raise InputError(f"they are past the limit of {MAX_SYMBOLS} unknowns and symbols together. Use fewer.")
    unknowns: dict[str, Unknown] = {}
    for key, levels in given.items():
        name = str(key)
        with located(quoted(name)):
            if not is_symbol(name) or name in unknowns:
                raise InputError("it cannot name an unknown. Use a new name of letters, digits and _, a letter first.")
            if any(symbol.name == name for symbol in symbols):
                raise InputError("it is a symbol too. Keep the symbol if the learner knows it, and else the unknown.")
            unknowns[name] = _unknown(name, levels, reader)
    return tuple(unknowns.values())


def _unknown(name: str, given: object, reader: NumberReader) -> Unknown:
    if not isinstance(given, Mapping):
        # One level past the limit is enough to be refused.
        levels = list_of(list(given[: MAX_LEVELS + 1]) if isinstance(given, range) else given, "levels")
        return Unknown(name, tuple(reader.number(scalar(level)) for level in levels))
    fields = fields_of(given, ["from", "to", "levels"])
    with located("from"):
        first = reader.number(scalar(fields["from"]))
    with located("to"):
        last = reader.number(scalar(fields["to"]))
    return Unknown.over(name, first, last, read_count(scalar(fields["levels"]), "levels", least=2, most=MAX_LEVELS))


def expanded(
    formulas: ParametricFamily, unknowns: tuple[Unknown, ...], fields: Mapping[str, Any], cells: Sequence[Cell]
) -> Family | ParametricFamily:
    """The games of a file with unknowns. cells: the text of each law of the formulas."""
    named = ["name" in entry for entry in list_of(fields["parameters"], "parameters")]
    grid = _grid(formulas, unknowns, named)
    family = expand(grid)
    if isinstance(family, Family):
        _refuse_rounded(family, grid, cells, {str(name): levels for name, levels in fields["unknowns"].items()})
    return family


def _refuse_rounded(family: Family, grid: Grid, cells: Sequence[Cell], typed: Mapping[str, object]) -> None:
    """Only a typed number can be a rounding: a constant entry, or a listed level that is an entry by itself."""
    formulas = grid.formulas
    listed = {each.name for each in grid.unknowns if not each.ranged}
    entries = [entry if kind in NAMED_LAWS else [entry] for kind, entry, *_ in cells]
    texts = [[typed[text] if text in listed else text for text in own] for own in entries]
    is_typed = [
        formulas.symbols_in(law) <= listed.intersection(own) for own, law in zip(entries, formulas.laws, strict=True)
    ]
    written = formulas.law_ids[grid.origins]
    law_ids = np.where(np.array(is_typed)[written], family.law_ids, len(family.laws))
    refuse_rounded([*family.laws, None], law_ids, lambda *place: texts[written[place]], family.cell_label)


def _grid(formulas: ParametricFamily, unknowns: tuple[Unknown, ...], named: Sequence[bool]) -> Grid:
    """named: whether each parameter has a name of its own. A default one is used only where the games need it."""
    used = unknowns_used(formulas, unknowns)
    keys = [tuple(each.name for each in own) for own in used]
    for each in unknowns:
        if not any(each.name in key for key in keys):
            raise InputError(f"no entry depends on the unknown {quoted(each.name)}. Use it in a matrix, or remove it.")
    unnamed = Counter(key for key, has_name in zip(keys, named, strict=True) if not has_name)
    templates = tuple(
        Template(name if has_name or not key or unnamed[key] > 1 else "", own)
        for name, has_name, key, own in zip(formulas.names, named, keys, used, strict=True)
    )
    return Grid(unknowns, templates, formulas)
