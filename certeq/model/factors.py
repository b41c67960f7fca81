"""The factors of a family: sets of cells whose laws vary independently of the rest (docs/theory/budgets.md).

They are found from the laws alone, so a family listed by a script has the same ones as a grid of unknowns.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.family import Layout
from certeq.model.numeric import Indices

Cell = tuple[int, int]
"""A row and a column."""


@dataclass(frozen=True, eq=False)
class Factor:
    """Some cells, with their *levels*: the distinct ways in which the family fills them with laws.

    levels: for each parameter, its level. Levels are numbered in the order in which they first appear.
    law_ids: by level and cell, an index into the family's `laws`.
    """

    cells: tuple[Cell, ...]
    levels: Indices
    law_ids: NDArray[np.int32]

    @classmethod
    def of(cls, family: Layout, cells: Iterable[Cell]) -> "Factor":
        ordered = tuple(sorted(cells))
        rows, columns = zip(*ordered, strict=True)
        laws = family.law_ids[:, rows, columns]
        levels = _numbered(laws)
        return cls(ordered, levels, laws[_firsts(levels)])

    @cached_property
    def examples(self) -> Indices:
        """For each level, the first parameter that has it."""
        return _firsts(self.levels)


class Factoring:
    """A split of the cells in which the parameters differ into disjoint factors.

    levels: by parameter and factor. Parameters with the same laws everywhere have the same levels.
    size: the number of ways to choose a level for each factor. is_product: whether each is a parameter.
    codes: each parameter's levels as one number, the sum of each level times its factor's stride.
    """

    def __init__(self, family: Layout, cells: Iterable[Iterable[Cell]]) -> None:
        self.factors = tuple(Factor.of(family, own) for own in cells)
        self.levels: Indices = np.zeros((len(family.names), len(self.factors)), np.intp)
        strides = []
        self.size = 1
        for position, factor in enumerate(self.factors):
            self.levels[:, position] = factor.levels
            strides.append(self.size)
            self.size *= len(factor.law_ids)
        self.strides: Indices = np.array(strides, np.intp if self.size < 2**62 else object)
        self.codes: Indices = self.levels @ self.strides
        self._known, self._firsts = np.unique(self.codes, return_index=True)
        self.is_product = len(self._known) == self.size

    def decoded(self, codes: Indices) -> Indices:
        """For each code, the first parameter that has it, or -1 if there is none."""
        if self.is_product:
            return self._firsts[codes]
        places = np.searchsorted(self._known, codes).clip(max=len(self._known) - 1)
        return np.where(self._known[places] == codes, self._firsts[places], -1)

    def members(self, levels: Indices) -> Indices:
        """For each row of levels, the first parameter that has them, or -1 if there is none."""
        return self.decoded(levels @ self.strides)

    def twins(self, true: int, positions: Sequence[int]) -> Indices:
        """Each parameter's *twin*, which has the true parameter's laws on these factors and its own elsewhere."""
        levels = self.levels.copy()
        levels[:, positions] = levels[true, positions]
        return self.members(levels)


@lru_cache(maxsize=1)
def product_factors(family: Layout) -> Factoring:
    """The finest factors of which the family is the product: every choice of a level for each is a parameter.

    A family with no such structure has one factor, and one whose parameters all have the same laws has none.
    """
    return Factoring(family, sorted(_merged(_alike_cells(family), _entangled)))


@lru_cache(maxsize=1)
def loose_factors(family: Layout) -> Factoring:
    """The product factors, split further where the family is only part of a product. Some twins are then missing."""
    cells: list[tuple[Cell, ...]] = []
    for factor in product_factors(family).factors:
        cells += _merged(_within(family, factor), _determined)
    return Factoring(family, sorted(cells))


def alike_cells(family: Layout, factor: Factor) -> list[tuple[Cell, ...]]:
    """The cells of a product or loose factor in groups, within which each cell's law decides those of the others."""
    return [group.cells for group in _within(family, factor)]


class _Group(NamedTuple):
    cells: tuple[Cell, ...]
    levels: Indices


_Rule = Callable[[list[Indices], Indices], list[bool]]
"""From the levels of the groups so far and of some new cells, which of the groups those cells join."""


def _within(family: Layout, factor: Factor) -> list[_Group]:
    cells = set(factor.cells)
    return [group for group in _alike_cells(family) if group.cells[0] in cells]


@lru_cache(maxsize=1)
def _alike_cells(family: Layout) -> list[_Group]:
    """The cells that vary, grouped by how they divide the parameters. Those with most levels come first."""
    groups: dict[bytes, tuple[list[Cell], Indices]] = {}
    for row, column in np.argwhere((family.law_ids != family.law_ids[0]).any(axis=0)).tolist():
        levels = _numbered(family.law_ids[:, row, column])
        groups.setdefault(levels.tobytes(), ([], levels))[0].append((row, column))
    return sorted((_Group(tuple(own), levels) for own, levels in groups.values()), key=lambda g: -g.levels.max())


def _merged(pieces: list[_Group], rule: _Rule) -> list[tuple[Cell, ...]]:
    """The cells of each group, after taking in the pieces one by one."""
    groups: list[_Group] = []
    for piece in pieces:
        if len(groups) == 1 and groups[0].levels.max() + 1 == len(piece.levels):
            # The one group tells all the parameters apart, so it decides every other cell.
            return [tuple(sorted(cell for piece in pieces for cell in piece.cells))]
        joins = rule([group.levels for group in groups], piece.levels)
        joined = [piece, *(group for group, join in zip(groups, joins, strict=True) if join)]
        groups = [group for group, join in zip(groups, joins, strict=True) if not join]
        cells = tuple(cell for group in joined for cell in group.cells)
        groups.append(_Group(cells, reduce(_joint, [group.levels for group in joined])))
    return [tuple(sorted(group.cells)) for group in groups]


def _entangled(groups: list[Indices], new: Indices) -> list[bool]:
    """The groups that are no longer independent of all the rest."""
    joint, rests = _with_rests(groups, len(new))
    whole = _count(_joint(joint, new))
    return [whole != _count(group) * _count(_joint(rest, new)) for group, rest in zip(groups, rests, strict=True)]


def _determined(groups: list[Indices], new: Indices) -> list[bool]:
    """The groups that decide the new cells' level, or whose own level the rest now decide."""
    joint, rests = _with_rests(groups, len(new))
    whole = _count(_joint(joint, new))
    if whole > _count(joint):
        return [whole == _count(_joint(rest, new)) for rest in rests]
    needed = [_count(_joint(rest, new)) > _count(rest) for rest in rests]
    return needed if any(needed) else [True] * len(groups)


def _with_rests(groups: list[Indices], size: int) -> tuple[Indices, list[Indices]]:
    """The joint levels of all the groups; and for each, those of the others."""
    nothing = np.zeros(size, np.intp)
    *before, joint = accumulate(groups, _joint, initial=nothing)
    *after, _ = accumulate(reversed(groups), _joint, initial=nothing)
    return joint, list(map(_joint, before, reversed(after)))


def _count(levels: Indices) -> int:
    return int(levels.max()) + 1


def _joint(first: Indices, second: Indices) -> Indices:
    """A number for each pair of levels that occurs."""
    return np.unique(first * _count(second) + second, return_inverse=True)[1]


def _numbered(items: NDArray[np.integer[Any]]) -> Indices:
    """A number for each distinct item, in the order of first appearance."""
    if items.ndim > 1:
        numbers: dict[bytes, int] = {}
        return np.array([numbers.setdefault(item.tobytes(), len(numbers)) for item in items], np.intp)
    _, firsts, places = np.unique(items, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def _firsts(levels: Indices) -> Indices:
    return np.unique(levels, return_index=True)[1]
