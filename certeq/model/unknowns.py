"""Unknowns, each with a few levels, and the names of the games that they stand for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.numbers import NumberReader, is_number, number_text
from certeq.model.numeric import Indices

MAX_LEVELS = 20_000
MAX_LEVEL_BITS = 1_000

_SEPARATOR = re.compile(r"[,;]|[\s:](?=[^\W\d]\w*\s*=)")

Point = dict[str, fmpq]
"""A value for each of some unknowns, by name."""


@dataclass(frozen=True)
class Unknown:
    """A number that the learner does not know. ranged: whether its levels are even steps over a range."""

    name: str
    levels: tuple[fmpq, ...]
    ranged: bool = False

    def __post_init__(self) -> None:
        if not 0 < len(self.levels) <= MAX_LEVELS:
            raise InputError(f"it has {len(self.levels):,} levels. Give from 1 to {MAX_LEVELS:,}.")
        if any(level.height_bits() > MAX_LEVEL_BITS for level in self.levels):
            raise InputError(f"a level is past the limit of {MAX_LEVEL_BITS:,} bits. Round it.")
        for level, following in pairwise(sorted(self.levels)):
            if level == following:
                raise InputError(f"the level {number_text(level)} appears twice. Give each level once.")

    @classmethod
    def over(cls, name: str, first: fmpq, last: fmpq, count: int) -> "Unknown":
        """With so many evenly spaced levels, of which two are the ends."""
        if not 2 <= count <= MAX_LEVELS:
            raise InputError(f"a range cannot have {count:,} levels. Give from 2 to {MAX_LEVELS:,}.")
        if first == last:
            raise InputError("`from` and `to` are equal. Give two different ends, or list the one level.")
        step = (last - first) / (count - 1)
        return cls(name, tuple(first + step * k for k in range(count)), ranged=True)


class Template(NamedTuple):
    """A parameter as it was written. name: its own, or "" for none. unknowns: those that it uses, in their order."""

    name: str
    unknowns: tuple[Unknown, ...]

    def game_name(self, point: Point) -> str:
        values = (f"{each.name}={number_text(point[each.name])}" for each in self.unknowns)
        return ",".join(filter(None, [self.name, *values]))

    def game_names(self) -> list[str]:
        """With the last unknown varying fastest."""
        choices = [[f"{each.name}={number_text(level)}" for level in each.levels] for each in self.unknowns]
        return [",".join(filter(None, [self.name, *chosen])) for chosen in product(*choices)]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(each.levels) for each in self.unknowns)


@dataclass(frozen=True, eq=False)
class Grid:
    """How a family was written with unknowns. Its games are those of each template in turn.

    formulas: a `ParametricFamily`, with a parameter for each template. Its symbols are the family's own, and then
        the unknowns.
    """

    unknowns: tuple[Unknown, ...]
    templates: tuple[Template, ...]
    formulas: Any  # A ParametricFamily holds a Grid in turn, so naming its type here would close a circle of imports.

    @property
    def ranges(self) -> tuple[str, ...]:
        """The names of the unknowns whose levels come from a range."""
        return tuple(each.name for each in self.unknowns if each.ranged)

    @cached_property
    def origins(self) -> Indices:
        """For each game, the position of its template."""
        return np.repeat(np.arange(len(self.templates)), [np.prod(each.shape, dtype=int) for each in self.templates])

    @cached_property
    def levels(self) -> Indices:
        """By game and unknown, the position of the level, or -1 if the game does not use the unknown."""
        columns = {each.name: position for position, each in enumerate(self.unknowns)}
        blocks = []
        for template in self.templates:
            chosen = np.array(list(product(*map(range, template.shape))), np.intp)
            block = np.full((len(chosen), len(columns)), -1, np.intp)
            block[:, [columns[each.name] for each in template.unknowns]] = chosen
            blocks.append(block)
        return np.concatenate(blocks)

    def locate(self, name: object) -> tuple[int, Point]:
        """The template and the values that a name gives. Each is a level, or lies between two."""
        given = _parts(name)
        for key in given.values.keys() - {each.name for each in self.unknowns}:
            if not any(key in _parts(template.name).values for template in self.templates):
                raise unknown("name of an unknown,", key, [each.name for each in self.unknowns])
        fitting = [position for position, template in enumerate(self.templates) if _fits(given, template)]
        named = [position for position in fitting if _parts(self.templates[position].name).words == given.words]
        if len(named or fitting) != 1:
            first = next(template for template in self.templates if template.unknowns)
            example = first.game_name({each.name: each.levels[0] for each in first.unknowns})
            raise InputError(
                f"{quoted(_spelt(name))} does not name one game. Give each of its unknowns one value, as in {example}"
            )
        position = (named or fitting)[0]
        return position, {
            each.name: _within(each, given.values[each.name]) for each in self.templates[position].unknowns
        }

    def refuse_between(self, name: object) -> None:
        """Say why a name is that of no listed game, if it gives values to unknowns."""
        if not gives_values(name):
            return
        position, point = self.locate(name)
        for each in self.templates[position].unknowns:
            if point[each.name] not in each.levels:
                nearest = sorted(sorted(each.levels, key=lambda level: abs(level - point[each.name]))[:2])
                raise InputError(
                    f"{number_text(point[each.name])} is not a level of {quoted(each.name)}. The nearest are "
                    f"{' and '.join(map(number_text, nearest))}. Only `simulate` takes values between the levels."
                )


def gives_values(name: object) -> bool:
    """Whether a name is of the form "a=0.5", or is a mapping to that effect."""
    return bool(_parts(name).values)


def find_game(names: Sequence[str], name: object) -> int | None:
    """The one game whose name gives the same values, in any order and spelling. Its own name may be left out."""
    given = _parts(name)
    if not given.values:
        return None
    listed = {position: _parts(each) for position, each in enumerate(names) if "=" in each}
    alike = [position for position, parts in listed.items() if parts.values == given.values]
    named = [position for position in alike if listed[position].words == given.words]
    found = named if named or given.words else alike
    return found[0] if len(found) == 1 else None


class _Parts(NamedTuple):
    """A name taken apart. values: each as a number if it is one, and else as its text."""

    words: tuple[str, ...]
    values: dict[str, fmpq | str]


def _spelt(name: object) -> str:
    return ",".join(f"{key}={value}" for key, value in name.items()) if isinstance(name, Mapping) else str(name)


def _parts(name: object) -> _Parts:
    words = []
    values: dict[str, fmpq | str] = {}
    for part in _SEPARATOR.split(_spelt(name)):
        key, equals, value = map(str.strip, part.partition("="))
        if equals and key not in values:
            values[key] = _value(value)
        elif key:
            words.append(part.strip(": "))
    return _Parts(tuple(words), values)


@lru_cache(maxsize=4096)
def _value(text: str) -> fmpq | str:
    return NumberReader().number(text) if is_number(text) else text


def _fits(given: _Parts, template: Template) -> bool:
    own = _parts(template.name)
    used = {each.name for each in template.unknowns}
    others = {key: value for key, value in given.values.items() if key not in used}
    return used <= given.values.keys() and _Parts(given.words, others) in (own, _Parts((), {}))


def _within(each: Unknown, value: fmpq | str) -> fmpq:
    with located(each.name):
        number = NumberReader().number(value)
        low = min(each.levels)
        high = max(each.levels)
        if not low <= number <= high:
            raise InputError(
                f"{number_text(number)} is outside its levels. "
                f"Give a value from {number_text(low)} to {number_text(high)}, or add a level."
            )
    return number
