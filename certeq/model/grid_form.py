"""The way in which a certificate writes the unknowns of its game, and the strict reader of that form."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import fmpq_mpoly, fmpq_mpoly_ctx

from certeq.model.errors import InputError
from certeq.model.expansion import as_symbols, unknowns_used, with_grid
from certeq.model.expressions import MAX_BITS, MAX_DEGREE, MAX_SYMBOLS, RationalFunction, is_symbol, ring_of
from certeq.model.family import Family, numbered
from certeq.model.normal_form import listed, named_kind, record, text
from certeq.model.parametric import Formula, NamedFormula, ParametricFamily, Term
from certeq.model.rationals import read_literal
from certeq.model.unknowns import Grid, Template, Unknown


def grid_form(grid: Grid) -> dict[str, Any]:
    """The `grid` of a certificate. A polynomial is a list of terms, so that no reader need parse an expression."""
    return {
        "unknowns": [
            {"name": each.name, "levels": list(map(str, each.levels)), "range": each.ranged} for each in grid.unknowns
        ],
        "parameters": [
            {"name": template.name, "unknowns": [each.name for each in template.unknowns], "laws": ids}
            for template, ids in zip(grid.templates, grid.formulas.law_ids.tolist(), strict=True)
        ],
        "laws": [_law_form(law) for law in grid.formulas.laws],
    }


def _law_form(law: Formula) -> object:
    if isinstance(law, NamedFormula):
        return dict(zip(law.law.keys(), map(_function_form, law.numbers), strict=True))
    return [
        {"reward": _function_form(reward), "signal": signal, "probability": _function_form(chance)}
        for reward, signal, chance in law
    ]


def _function_form(function: RationalFunction) -> object:
    if function.number is not None:
        return str(function.number)
    return {"numerator": _polynomial_form(function.numerator), "denominator": _polynomial_form(function.denominator)}


def _polynomial_form(polynomial: fmpq_mpoly) -> list[list[object]]:
    return [[str(coefficient), *map(int, powers)] for powers, coefficient in polynomial.terms()]


def read_grid_form(family: Family, given: object) -> Family:
    """The family with its grid, which must stand for just its games."""
    fields = record(given, {"unknowns", "parameters", "laws"})
    unknowns = tuple(map(_unknown, listed(fields["unknowns"])))
    by_name = {each.name: each for each in unknowns}
    _require(0 < len(unknowns) == len(by_name) <= MAX_SYMBOLS, f"from 1 to {MAX_SYMBOLS} unknowns, each named once")
    laws = tuple(_law(law, ring_of(len(unknowns))) for law in listed(fields["laws"]))
    entries = [record(entry, {"name", "unknowns", "laws"}) for entry in listed(fields["parameters"])]
    ids = [[list(map(_whole, listed(row))) for row in listed(entry["laws"])] for entry in entries]
    _, height, width = family.shape
    _require(
        {(len(matrix), *set(map(len, matrix))) for matrix in ids} == {(height, width)}, "matrices of the game's size"
    )
    positions = {law for matrix in ids for row in matrix for law in row}
    _require(positions == set(range(len(laws))), "a cell for each law")
    own: dict[str, Any] = {"names": numbered(len(entries)), "pins": (None,) * len(entries)}
    law_ids = np.array(ids, np.int32)
    formulas = ParametricFamily(symbols=as_symbols(unknowns), laws=laws, law_ids=law_ids, **family.details | own)
    templates = []
    for entry, needed in zip(entries, unknowns_used(formulas, unknowns), strict=True):
        names = list(map(text, listed(entry["unknowns"])))
        _require(names == [name for name in by_name if name in names], "a parameter's unknowns in their order")
        _require(all(each.name in names for each in needed), "a parameter to list the unknowns in its laws")
        templates.append(Template(text(entry["name"]), tuple(by_name[name] for name in names)))
    _require(by_name.keys() == {each.name for template in templates for each in template.unknowns}, "no idle unknown")
    return with_grid(family, Grid(unknowns, tuple(templates), formulas))


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise InputError(f"expected {what}.")


def _whole(given: object) -> int:
    # The reader of game files keeps every number as its text.
    _require(bool(re.fullmatch("[0-9]{1,9}", str(given))), "whole numbers for positions and powers")
    return int(str(given))


def _unknown(given: object) -> Unknown:
    fields = record(given, {"name", "levels", "range"})
    _require(is_symbol(text(fields["name"])), "an unknown's name of letters, digits and _")
    _require(isinstance(fields["range"], bool), "true or false for `range`")
    levels = tuple(map(read_literal, listed(fields["levels"])))
    found = Unknown(fields["name"], levels, fields["range"])
    _require(not found.ranged or found == Unknown.over(found.name, levels[0], levels[-1], len(levels)), "even steps")
    return found


def _law(given: object, ring: fmpq_mpoly_ctx) -> Formula:
    kind = named_kind(given) if isinstance(given, Mapping) else None
    if kind:
        fields = record(given, set(kind.keys()))
        return NamedFormula(kind, tuple(_function(fields[field.key], ring) for field in kind.fields))
    entries = [record(entry, {"reward", "signal", "probability"}) for entry in listed(given)]
    law = tuple(
        Term(_function(entry["reward"], ring), text(entry["signal"]), _function(entry["probability"], ring))
        for entry in entries
    )
    total = sum((term.probability for term in law), RationalFunction.constant(0, ring))
    _require(total.number == 1, "probabilities that sum to 1 for all values of the unknowns")
    return law


def _function(given: object, ring: fmpq_mpoly_ctx) -> RationalFunction:
    if isinstance(given, str):
        return RationalFunction.constant(read_literal(given), ring)
    fields = record(given, {"numerator", "denominator"})
    return _polynomial(fields["numerator"], ring) / _polynomial(fields["denominator"], ring)


def _polynomial(given: object, ring: fmpq_mpoly_ctx) -> RationalFunction:
    coefficients = {}
    for term in map(listed, listed(given)):
        powers = tuple(map(_whole, term[1:]))
        _require(len(powers) == ring.nvars(), "terms with a coefficient, and a power for each unknown")
        _require(powers not in coefficients, "distinct terms")
        coefficients[powers] = read_literal(term[0])
        _require(sum(powers) <= MAX_DEGREE and coefficients[powers].height_bits() <= MAX_BITS, "a smaller polynomial")
    return RationalFunction(ring.from_dict(coefficients), ring.constant(1))
