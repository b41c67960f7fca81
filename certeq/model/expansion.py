"""From parameters that use unknowns to the games that they stand for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certeq.model.errors import InputError, located
from certeq.model.family import Family
from certeq.model.numbers import number_text
from certeq.model.options import MAX_PARAMETERS, refuse_size
from certeq.model.parametric import ParametricFamily, Symbol, functions_of
from certeq.model.unknowns import Grid, Point, Template, Unknown, gives_values

MAX_EVALUATED = 10**7
"""The most terms of polynomials that are evaluated for one family."""


def as_symbols(unknowns: Sequence[Unknown]) -> tuple[Symbol, ...]:
    """The unknowns, as the symbols of a grid's formulas."""
    return tuple(Symbol(each.name, min(each.levels), max(each.levels)) for each in unknowns)


def unknowns_used(formulas: ParametricFamily, unknowns: Sequence[Unknown]) -> list[tuple[Unknown, ...]]:
    """For each parameter, the unknowns on which its laws depend."""
    by_law = [formulas.symbols_in(law) for law in formulas.laws]
    by_parameter = [set[str]().union(*(by_law[law] for law in np.unique(ids))) for ids in formulas.law_ids]
    return [tuple(each for each in unknowns if each.name in names) for names in by_parameter]


def expand(grid: Grid) -> Family | ParametricFamily:
    """A game for each template and each choice of its levels. A law is worked out only over the unknowns in it."""
    formulas = grid.formulas
    within = [_unknowns_in(grid, law) for law in range(len(formulas.laws))]
    _refuse_too_large(grid, within)
    laws: list[Any] = []
    firsts = []
    for law, unknowns in enumerate(within):
        firsts.append(len(laws))
        names = [each.name for each in unknowns]
        for values in product(*(each.levels for each in unknowns)):
            laws.append(_law_at(grid, law, dict(zip(names, values, strict=True))))
    blocks = [_law_ids(*pair, within, firsts) for pair in zip(grid.templates, formulas.law_ids, strict=True)]
    details: dict[str, Any] = formulas.details | {
        "names": tuple(name for template in grid.templates for name in template.game_names()),
        "pins": tuple(formulas.pins[origin] for origin in grid.origins),
        "grid": grid,
    }
    symbols = formulas.symbols[: -len(grid.unknowns)]
    if symbols:
        return ParametricFamily(symbols=symbols, laws=tuple(laws), law_ids=np.concatenate(blocks), **details)
    return Family.from_laws(laws, np.concatenate(blocks), **details)


def game_at(grid: Grid, position: int, point: Point) -> Family:
    """The family of one game: that of this template, at values that need not be levels. No symbol may be free."""
    formulas = grid.formulas
    used, ids = np.unique(formulas.law_ids[position], return_inverse=True)
    laws = [_law_at(grid, law, point) for law in used.tolist()]
    own = {"names": [grid.templates[position].game_name(point)], "pins": [None]}
    return Family.from_laws(laws, ids.reshape(1, *formulas.shape[1:]), **formulas.details | own)


def game_between(family: Family, name: object) -> Family | None:
    """The family of the one game between the levels that has this name. None if the name is not of that kind."""
    if family.grid is None or family.find(name) is not None or not gives_values(name):
        return None
    return game_at(family.grid, *family.grid.locate(name))


def has_games_of(family: Family, grid: Grid) -> bool:
    """Whether the grid stands for just this family's games: their names, their order and their laws."""
    if sum(prod(template.shape) for template in grid.templates) != len(family.names):
        return False
    expanded = expand(grid)
    if not isinstance(expanded, Family) or (expanded.names, expanded.shape) != (family.names, family.shape):
        return False
    pairs = np.unique(family.law_ids.astype(np.int64) * len(expanded.laws) + expanded.law_ids)
    ours, theirs = np.divmod(pairs, len(expanded.laws))
    return all(family.laws[a] == expanded.laws[b] for a, b in zip(ours.tolist(), theirs.tolist(), strict=True))


def with_grid(family: Family, grid: Grid) -> Family:
    if not has_games_of(family, grid):
        raise InputError("the unknowns do not stand for the games that are listed. Run `certeq check` again.")
    return replace(family, grid=grid)


def _unknowns_in(grid: Grid, law: int) -> tuple[Unknown, ...]:
    names = grid.formulas.symbols_in(grid.formulas.laws[law])
    return tuple(each for each in grid.unknowns if each.name in names)


def _refuse_too_large(grid: Grid, within: list[tuple[Unknown, ...]]) -> None:
    formulas = grid.formulas
    count = sum(prod(template.shape) for template in grid.templates)
    if count > MAX_PARAMETERS:
        shown = f"{count:,}" if count < 10**18 else f"over 10^{len(str(count)) - 1}"
        raise InputError(
            f"the unknowns make {shown} games, past the limit of {MAX_PARAMETERS:,}. Use fewer unknowns or levels."
        )
    longest = max(len(law) if isinstance(law, tuple) else 1 for law in formulas.laws)
    refuse_size(count, count * formulas.law_ids[0].size * longest)
    terms = [sum(len(each.numerator) + len(each.denominator) for each in functions_of(law)) for law in formulas.laws]
    points = [prod(len(each.levels) for each in unknowns) for unknowns in within]
    evaluated = sum(size * times for size, times in zip(terms, points, strict=True))
    if evaluated > MAX_EVALUATED:
        raise InputError(
            f"over all their levels the expressions have {evaluated:,} terms, past the limit of {MAX_EVALUATED:,}. "
            "Use fewer levels, or fewer unknowns in one cell."
        )


def _law_at(grid: Grid, law: int, point: Point) -> Any:
    """The law at these values. It stays a formula while the family has symbols of its own."""
    formulas = grid.formulas
    own = len(formulas.symbols) - len(grid.unknowns)
    values = {own + k: point.get(each.name, each.levels[0]) for k, each in enumerate(grid.unknowns)}
    try:
        return formulas.law_at(law, values)
    except InputError:
        settings = ", ".join(f"{each.name} = {number_text(point[each.name])}" for each in _unknowns_in(grid, law))
        with located(f"with {settings}"), located(formulas.cell_label(*np.argwhere(formulas.law_ids == law)[0])):
            raise


def _law_ids(
    template: Template, written: NDArray[np.int32], within: list[tuple[Unknown, ...]], firsts: list[int]
) -> NDArray[np.int32]:
    """By game, row and column, a position among the laws that `expand` lists."""
    used, places = np.unique(written, return_inverse=True)
    columns = []
    for law in used.tolist():
        names = {each.name for each in within[law]}
        # An axis for an unknown with one level would only use up NumPy's dimensions.
        axes = [(len(each.levels), each.name in names) for each in template.unknowns if len(each.levels) > 1]
        own = [size if present else 1 for size, present in axes]
        ids = firsts[law] + np.arange(prod(own), dtype=np.int32).reshape(own)
        columns.append(np.broadcast_to(ids, [size for size, _ in axes]).ravel())
    return np.stack(columns, axis=1)[:, places.reshape(written.shape)]
