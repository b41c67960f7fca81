"""A game from data in the shape of a game file. Every format arrives here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from flint import fmpq

from certeq.files.cells import Cell, NumericCells, SymbolicCells, cell_entry, cell_texts
from certeq.files.diagonal import fill_diagonal, is_blank
from certeq.files.documents import fields_of, list_of, name_of, scalar
from certeq.files.options import Reading
from certeq.files.unknowns import expanded, read_unknowns
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.expansion import as_symbols
from certeq.model.expressions import MAX_SYMBOLS, is_symbol
from certeq.model.family import Family, Layout, Mix, Outcome, numbered
from certeq.model.laws import NAMED_LAWS, FiniteLaw
from certeq.model.laws.distinct import distinct_laws
from certeq.model.matrices import aligned, entries_of
from certeq.model.measurements import Measurements, read_level
from certeq.model.numbers import NumberReader
from certeq.model.parametric import Formula, NamedFormula, ParametricFamily, Symbol
from certeq.model.pooling import pooled
from certeq.model.rounding import refuse_rounded

KINDS = ("bernoulli", "deterministic", "distributions", "counts", *NAMED_LAWS)
_SPREADS = {field.key: name for name, law in NAMED_LAWS.items() for field in law.fields[1:]}
"""The keys of the named laws' numbers after the mean, each with a law that has it."""
_OPTIONAL_KEYS = ("name", "rows", "columns", "objective", "outcomes", "symbols", "unknowns", *_SPREADS)
_UNSTATED = [(Outcome(fmpq(0)), fmpq(1))]
"""Stands in for a law that is not given in numbers. It is the rounding of no other."""
_OBJECTIVES = {"maximize": "maximize", "maximise": "maximize", "minimize": "minimize", "minimise": "minimize"}


def read_game(document: object, reading: Reading) -> Family | ParametricFamily:
    fields = fields_of(document, ["parameters"], _OPTIONAL_KEYS)
    reader = NumberReader()
    layout, cells = _layout(_without_frames(fields), reader, reading)
    with located("symbols"):
        symbols = _symbols(fields.get("symbols", {}), reader)
    with located("unknowns"):
        unknowns = read_unknowns(fields.get("unknowns", {}), symbols, reader)
    symbols += as_symbols(unknowns)
    source = SymbolicCells(reader, [symbol.name for symbol in symbols]) if symbols else NumericCells(reader)
    reader.read_ahead(text for cell in cells for text in cell_texts(cell))
    laws: list[Any] = []
    try:
        laws.extend(map(source.law, cells))
    except InputError:
        with located(layout.cell_label(*np.argwhere(layout.law_ids == len(laws))[0])):
            raise
    details = replace(layout, adjustments=reader.adjustments).details
    if symbols:
        _refuse_stated_rounded(map(_if_constant, laws), layout, cells)
        formulas = ParametricFamily(symbols=symbols, laws=tuple(laws), law_ids=layout.law_ids, **details)
        return expanded(formulas, unknowns, fields, cells) if unknowns else formulas
    family = Family.from_laws(laws, layout.law_ids, **details)
    counted = [cell[0] == "counts" for cell in cells]
    if not isinstance(source, NumericCells) or not any(counted):
        refuse_rounded(family.laws, family.law_ids, lambda *place: cells[layout.law_ids[place]], layout.cell_label)
        return family
    if not all(counted):
        stated = (_UNSTATED if is_counted else law for law, is_counted in zip(laws, counted, strict=True))
        _refuse_stated_rounded(stated, layout, cells)
    return pooled(family, _measurements(family, source, cells, layout, reading.get("pool")))


def _refuse_stated_rounded(stated: Iterable[Any], layout: Layout, cells: list[Cell]) -> None:
    _, laws, ids = distinct_laws(stated)
    law_ids = np.array(ids, np.int32)[layout.law_ids]
    refuse_rounded(laws, law_ids, lambda *place: cells[layout.law_ids[place]], layout.cell_label)


def _if_constant(law: Formula) -> Any:
    if isinstance(law, NamedFormula):
        numbers = [function.number for function in law.numbers if function.number is not None]
        return law.law(*numbers) if len(numbers) == len(law.numbers) else _UNSTATED
    terms = [(reward.number, signal, chance.number) for reward, signal, chance in law]
    numeric = [(Outcome(reward, signal), chance) for reward, signal, chance in terms if reward is not None]
    return numeric if len(numeric) == len(law) and all(chance is not None for _, chance in numeric) else _UNSTATED


def _without_frames(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """The same data with its pandas frames and series matched by their labels, and then as plain arrays."""
    frames: dict[int, Any] = {}

    def replaced(node: Any, depth: int) -> Any:
        if hasattr(node, "iloc"):
            return frames.setdefault(id(node), node)
        if isinstance(node, Mapping) and depth < 3:
            return {key: replaced(entry, depth + 1) for key, entry in node.items()}
        if isinstance(node, list | tuple) and depth < 4:
            return [replaced(entry, depth + 1) for entry in node]
        return node

    with_matrices = [key for key in ("parameters", "outcomes", *_SPREADS) if key in fields]
    for key in with_matrices:
        replaced(fields[key], 1)
    if not frames:
        return fields
    given = [list_of(fields[key], "names") if key in fields else None for key in ("rows", "columns")]
    ordered, rows, columns = aligned(list(frames.values()), *given)
    frames.update(zip(frames, map(entries_of, ordered), strict=True))
    labels = {key: names for key, names in (("rows", rows), ("columns", columns)) if names is not None}
    plain = {key: replaced(fields[key], 1) for key in with_matrices}
    return {**fields, **plain, **labels}


def _measurements(
    family: Family, source: NumericCells, cells: list[Cell], layout: Layout, pool: object
) -> Measurements:
    positions = {str(outcome): k for k, outcome in enumerate(family.outcomes)}
    position = cache(lambda text: positions[str(source.outcome(text))])
    table = np.array(
        [
            (*source.count(*entry), position(failure), position(success)) if kind == "counts" else (0, 0, 0, 0)
            for kind, entry, failure, success in cells
        ]
    )[layout.law_ids]
    return Measurements(table[..., 0], table[..., 1], table[..., 2:], read_level(pool))


def _layout(fields: Mapping[str, Any], reader: NumberReader, reading: Reading) -> tuple[Layout, list[Cell]]:
    """The shape and the names, checked, and the distinct cells, which `law_ids` indexes, still as text."""
    with located("parameters"):
        parameters = list_of(fields["parameters"], "parameters")
    cells: dict[Cell, int] = {}
    names, pins, ids = [], [], []
    shape = None
    for position, given in enumerate(parameters):
        with located(f"parameter {position}"):
            name = name_of(given["name"]) if isinstance(given, Mapping) and "name" in given else f"t{position}"
        with located(f"parameter {quoted(name)}"):
            entry = fields_of(given, [], ["name", *KINDS, "outcomes", "x_star", *_SPREADS])
            shape, own = _cells(entry, fields, shape, reading)
            ids.append([cells.setdefault(cell, len(cells)) for cell in own])
            pins.append(_pin(entry["x_star"], shape[0], reader) if "x_star" in entry else None)
        names.append(name)
    assert shape is not None
    if "outcomes" in fields and not any(cell[2] is not None for cell in cells):
        raise InputError("`outcomes` applies to `bernoulli` and `counts`, which no parameter has. Remove it.")
    _refuse_idle_spreads(fields, parameters, reading)
    objective = scalar(fields.get("objective", reading.get("objective") or "maximize")).strip().lower()
    if objective not in _OBJECTIVES:
        raise unknown("objective", objective, ["maximize", "minimize"])
    with located("name"):
        title = name_of(fields["name"]) if fields.get("name") not in (None, "") else None
    layout = Layout(
        law_ids=np.array(ids, dtype=np.int32).reshape(len(ids), *shape),
        names=tuple(names),
        rows=_labels(fields, "rows", shape[0]),
        columns=_labels(fields, "columns", shape[1]),
        pins=tuple(pins),
        name=title,
        objective="minimize" if _OBJECTIVES[objective] == "minimize" else "maximize",
    )
    kinds = [NAMED_LAWS.get(cell[0], FiniteLaw).kind for cell in cells]
    layout.refuse_mixed_kinds(kinds)
    named = sorted(set(kinds) - {FiniteLaw.kind})
    if named and any(cell[0] == "counts" for cell in cells):
        raise InputError(f"`counts` cannot be used with {named[0]} laws. Give probabilities in their place.")
    return layout, list(cells)


def _refuse_idle_spreads(fields: Mapping[str, Any], parameters: list[Any], reading: Mapping[str, Any]) -> None:
    """Refuse an `sd` at the top, or as an option, if no parameter could use it."""
    for key, name in _SPREADS.items():
        if key in fields and not any(name in entry for entry in parameters):
            raise InputError(f"`{key}` applies to `{name}`, which no parameter has. Remove it.")
        if reading.get(key) is not None and (key in fields or all(key in e or name not in e for e in parameters)):
            raise InputError(f"no parameter is `{name}` without its own `{key}`. Drop --{key}.")


def _cells(
    entry: Mapping[str, Any], fields: Mapping[str, Any], shape: tuple[int, int] | None, reading: Reading
) -> tuple[tuple[int, int], list[Cell]]:
    """One parameter's shape, and its cells row by row."""
    kinds = [kind for kind in KINDS if kind in entry]
    if len(kinds) != 1:
        raise InputError(f"it has {' and '.join(kinds) or 'no matrix'}. Give exactly one of {', '.join(KINDS)}.")
    kind = kinds[0]
    shape, entries = _matrix(entry[kind], shape)
    texts: list[Any] = []
    try:
        texts.extend(map(cell_entry(kind), entries))
    except InputError:
        with located("row {}, column {}".format(*divmod(len(texts), shape[1]))):
            raise
    if kind not in ("distributions", "counts") and _has_blank(texts[: shape[1]], fields):
        diagonal = reading.get("diagonal")
        rows = _labels(fields, "rows", shape[0])
        columns = _labels(fields, "columns", shape[1])
        fill_diagonal(texts, shape, rows, columns, None if diagonal is None else scalar(diagonal))
    spreads = NAMED_LAWS[kind].keys()[1:] if kind in NAMED_LAWS else []
    for key in sorted(entry.keys() & _SPREADS.keys() - spreads):
        raise InputError(f"`{key}` applies to `{_SPREADS[key]}`, not to `{kind}`. Remove it.")
    if kind in ("bernoulli", "counts"):
        shared = fields.get("outcomes")
        with located("outcomes"):
            pair = list_of(entry.get("outcomes", ("0", "1") if shared is None else shared), "two outcomes")
            if len(pair) != 2:
                raise InputError(f"the list has {len(pair)} entries. Give two: [on_failure, on_success].")
            failures, successes = (_each_cell(side, shape) for side in pair)
        return shape, list(zip(repeat(kind), texts, failures, successes))
    if "outcomes" in entry:
        raise InputError(f"`outcomes` applies to `bernoulli` and `counts`, not to `{kind}`. Remove it.")
    if kind in NAMED_LAWS:
        texts = list(zip(texts, *(_spread(key, [entry, fields, reading], shape) for key in spreads), strict=True))
    return shape, texts if kind == "distributions" else [(kind, text, None, None) for text in texts]


def _each_cell(given: object, shape: tuple[int, int]) -> list[str]:
    """The text for each cell, from one entry or a matrix."""
    if np.ndim(np.array(given, dtype=object)):
        return list(map(scalar, _matrix(given, shape)[1]))
    return [scalar(given)] * (shape[0] * shape[1])


def _spread(key: str, sources: list[Mapping[str, Any]], shape: tuple[int, int]) -> list[str]:
    """A number such as `sd` for each cell, from the first source that gives it."""
    for source in sources:
        if key in source and not (source is sources[-1] and source[key] is None):
            with located(key):
                return _each_cell(source[key], shape)
    raise InputError(f"`{_SPREADS[key]}` needs `{key}`. Give a number or a matrix, here or at the top, or use --{key}.")


def _has_blank(texts: list[str], fields: Mapping[str, Any]) -> bool:
    """A diagonal of x is an expression, and no blank, if x is declared."""
    declared = [fields[key] for key in ("symbols", "unknowns") if isinstance(fields.get(key), Mapping)]
    names = {str(name) for mapping in declared for name in mapping}
    return any(is_blank(text) and text not in names for text in texts)


def _matrix(given: object, shape: tuple[int, int] | None) -> tuple[tuple[int, int], list[Any]]:
    """The shape of a matrix, which must be that of the earlier ones, and its entries row by row."""
    rows = list_of(given, "rows, such as [[1, 0], [0, 1]]")
    entries: list[Any] = []
    width = 0
    for position, row in enumerate(rows):
        if type(row) is not list or not row:
            with located(f"row {position}"):
                row = list_of(row, "entries")
        width = width or len(row)
        if len(row) != width:
            raise InputError(f"row {position} has {len(row)} entries, but row 0 has {width}. Give every row as many.")
        entries += row
    if shape not in (None, (len(rows), width)):
        expected = "{}×{}".format(*shape or ())
        raise InputError(f"the matrix is {len(rows)}×{width}, but the first is {expected}. Give all the same size.")
    return (len(rows), width), entries


def _labels(fields: Mapping[str, Any], key: str, count: int) -> tuple[str, ...]:
    if key not in fields:
        return numbered(count)
    with located(key):
        return tuple(map(name_of, list_of(fields[key], "names")))


def _pin(given: object, height: int, reader: NumberReader) -> Mix:
    with located("x_star"):
        weights = list_of(given, "probabilities")
        if len(weights) != height:
            raise InputError(f"it has {len(weights)} entries, for {height} rows. Give one for each row.")
        return tuple(reader.distribution([scalar(weight) for weight in weights]))


def _symbols(given: object, reader: NumberReader) -> tuple[Symbol, ...]:
    if not isinstance(given, Mapping) or len(given) > MAX_SYMBOLS:
        raise InputError(f"give up to {MAX_SYMBOLS} symbols, each with its range, as in {{p: [0, 1]}}.")
    symbols: dict[str, Symbol] = {}
    for key, ends in given.items():
        with located(quoted(name := str(key))):
            if not is_symbol(name) or name in symbols:
                raise InputError("it cannot name a symbol. Use a new name of letters, digits and _, a letter first.")
            limits = [reader.number(scalar(end)) for end in list_of(ends, "two ends")]
            if len(limits) != 2 or limits[0] > limits[1]:
                raise InputError("that is no range. Give the lower end and then the upper, as in [0, 1].")
        symbols[name] = Symbol(name, *limits)
    return tuple(symbols.values())
