"""The ways in which a family's games differ: its unknowns, or else the factors of its laws."""

from collections import Counter
from dataclasses import dataclass
from math import prod

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from certeq.model.factors import Cell, Factor, loose_factors, product_factors
from certeq.model.family import Family
from certeq.model.numbers import number_text
from certeq.model.numeric import Indices
from certeq.model.unknowns import Grid

UNUSED = "unused"
"""The level of an unknown in a game that does not use it."""
_SPARSEST = 20
"""Factors describe a family only if it has one in so many of the games of their product."""
_MOST_MEANS = 3


@dataclass(frozen=True, eq=False)
class Axis:
    """An unknown, a factor, or the choice among the parameters of a file with unknowns.

    cells: those whose laws depend on it. labels: its levels, as text. levels: for each game, a position in `labels`.
    """

    name: str
    cells: tuple[Cell, ...]
    labels: tuple[str, ...]
    levels: Indices


def axes_of(family: Family) -> list[Axis]:
    """Each has two levels or more. There are none for a listed family that has no two factors."""
    axes = _declared(family.grid) if family.grid else _found(family)
    return [axis for axis in axes if len(axis.labels) > 1]


def _declared(grid: Grid) -> list[Axis]:
    formulas = grid.formulas
    own_names = zip(grid.templates, formulas.names, strict=True)
    labels = tuple(template.name or default for template, default in own_names)
    axes = [Axis("the parameter", _cells(formulas.law_ids != formulas.law_ids[0]), labels, grid.origins)]
    by_law = [formulas.symbols_in(law) for law in formulas.laws]
    for each, levels in zip(grid.unknowns, grid.levels.T, strict=True):
        depends = np.array([each.name in names for names in by_law])[formulas.law_ids]
        labels = tuple(map(number_text, each.levels)) + (UNUSED,) * bool((levels < 0).any())
        axes.append(Axis(each.name, _cells(depends), labels, levels % len(labels)))
    return axes


def _cells(marked: NDArray[np.bool_]) -> tuple[Cell, ...]:
    """The cells that are marked under any parameter."""
    return tuple((row, column) for row, column in np.argwhere(marked.any(axis=0)).tolist())


def _found(family: Family) -> list[Axis]:
    for factoring in (loose_factors(family), product_factors(family)):
        factors = factoring.factors
        if len(factors) > 1 and prod(len(factor.law_ids) for factor in factors) <= _SPARSEST * len(family.names):
            varying = [cell for factor in factors for cell in factor.cells]
            return [_of_factor(family, factor, varying) for factor in factors]
    return []


def _of_factor(family: Family, factor: Factor, varying: list[Cell]) -> Axis:
    """Its levels go by their means, in rising order. Those that would read alike are numbered."""
    means = [[family.laws[law].mean for law in laws] for laws in factor.law_ids.tolist()]
    order = sorted(range(len(means)), key=means.__getitem__)
    texts = [_means_text(means[level]) for level in order]
    repeats = Counter(texts)
    labels = tuple(text if repeats[text] == 1 else f"{text} #{k + 1}" for k, text in enumerate(texts))
    return Axis(_factor_name(family, factor.cells, varying), factor.cells, labels, np.argsort(order)[factor.levels])


def _means_text(means: list[fmpq]) -> str:
    texts = [number_text(mean) if mean.height_bits() < 24 else f"≈{_rough(mean)}" for mean in means]
    if len(set(texts)) == 1:
        return texts[0]
    return f"({', '.join(texts[:_MOST_MEANS])}{', …' * (len(texts) > _MOST_MEANS)})"


def _rough(mean: fmpq) -> str:
    return arb(mean).str(4, radius=False)


def _factor_name(family: Family, cells: tuple[Cell, ...], varying: list[Cell]) -> str:
    """A row or a column, if the factor is all that varies in it. Otherwise its first cell."""
    row, column = cells[0]
    if set(cells) == {cell for cell in varying if cell[0] == row} and (len(cells) > 1 or len(family.columns) == 1):
        return family.row_label(row)
    if set(cells) == {cell for cell in varying if cell[1] == column} and len(cells) > 1:
        return family.column_label(column)
    first = f"({family.rows[row]}, {family.columns[column]})"
    return f"cell {first}" if len(cells) == 1 else f"cell {first} and {len(cells) - 1:,} more"
