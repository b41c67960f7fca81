"""A family whose rewards and probabilities are rational functions of symbols."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.expressions import RationalFunction, ring_of
from certeq.model.family import Family, Layout, Outcome
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.model.numbers import NumberReader


class Symbol(NamedTuple):
    """A symbol and its closed range."""

    name: str
    low: fmpq
    high: fmpq


class Term(NamedTuple):
    """One outcome of a cell, and its chance. The reward is a cost if the objective is to minimize."""

    reward: RationalFunction
    signal: str
    probability: RationalFunction


@dataclass(frozen=True)
class NamedFormula:
    """A named law whose numbers are functions. Those that are constant are checked at once."""

    law: type[NamedLaw]
    numbers: tuple[RationalFunction, ...]

    def __post_init__(self) -> None:
        for field, function in zip(self.law.fields, self.numbers, strict=True):
            if function.number is not None:
                field.checked(function.number)


Formula: TypeAlias = tuple[Term, ...] | NamedFormula
"""A law in symbols."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ParametricFamily(Layout):
    """A `Family` for each point of a box, wherever the entries form a game.

    symbols: symbol k is the generator xk of `ring`.
    laws: indexed by `law_ids`. The probabilities of each sum to 1 identically, but may leave [0, 1] in places.
        Two laws may be equal, and so may the outcomes of two terms, at some points or at all: those add up.
    """

    symbols: tuple[Symbol, ...]
    laws: tuple[Formula, ...]

    @property
    def ring(self) -> fmpq_mpoly_ctx:
        return ring_of(len(self.symbols))

    @property
    def symbol_names(self) -> tuple[str, ...]:
        return tuple(symbol.name for symbol in self.symbols)

    def at(self, settings: Mapping[str, object]) -> "Family | ParametricFamily":
        """With these values for symbols: a `Family` once none is free. An `InputError` says where it is no game."""
        reader = NumberReader()
        point = dict(self._setting(str(name), value, reader) for name, value in settings.items())
        free = tuple(symbol for k, symbol in enumerate(self.symbols) if k not in point)
        laws: list[Any] = []
        try:
            laws.extend(self.law_at(law, point) for law in range(len(self.laws)))
        except InputError:
            values = ", ".join(f"{self.symbols[k].name} = {value}" for k, value in point.items())
            with located(f"with {values}"), located(self.cell_label(*np.argwhere(self.law_ids == len(laws))[0])):
                raise
        changed: dict[str, Any] = {"adjustments": self.adjustments + reader.adjustments}
        if self.grid:
            # The unknowns stay free in the formulas.
            changed["grid"] = replace(self.grid, formulas=cast(ParametricFamily, self.grid.formulas.at(settings)))
        if free:
            return replace(self, symbols=free, laws=tuple(laws), **changed)
        return Family.from_laws(laws, self.law_ids, **self.details | changed)

    def law_at(self, law: int, point: Mapping[int, fmpq]) -> Any:
        """A law with values for the symbols at these positions: a formula in any others, or a law for a `Family`."""
        count = len(self.symbols)
        if len(point) < count:
            return _substituted(self.laws[law], point, ring_of(count - len(point)))
        return _evaluated(self.laws[law], [point[position] for position in range(count)])

    def symbols_in(self, law: Formula) -> set[str]:
        """The names of the symbols on which a law depends. An outcome that never occurs does not count."""
        if not isinstance(law, NamedFormula):
            law = tuple(Term(*outcome, chance) for outcome, chance in chances_of(law).items())
        polynomials = [part for function in functions_of(law) for part in (function.numerator, function.denominator)]
        degrees = (pair for part in polynomials for pair in zip(self.symbols, part.degrees(), strict=True))
        return {symbol.name for symbol, degree in degrees if degree > 0}

    def _setting(self, name: str, given: object, reader: NumberReader) -> tuple[int, fmpq]:
        if name not in self.symbol_names:
            raise unknown("symbol", name, self.symbol_names)
        position = self.symbol_names.index(name)
        _, low, high = self.symbols[position]
        with located(f"symbol {quoted(name)}"):
            value = reader.number(given)
            if not low <= value <= high:
                raise InputError(f"{quoted(given)} is out of range. Give a value from {low} to {high}.")
        return position, value

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, in {', '.join(self.symbol_names)}>"


def kind_of(law: Formula) -> str:
    return law.law.kind if isinstance(law, NamedFormula) else FiniteLaw.kind


def functions_of(law: Formula) -> list[RationalFunction]:
    """Every function in a law."""
    if isinstance(law, NamedFormula):
        return list(law.numbers)
    return [function for reward, _, chance in law for function in (reward, chance)]


def chances_of(law: Iterable[Term]) -> dict[tuple[RationalFunction, str], RationalFunction]:
    """The chance of each reward with its signal. Equal outcomes are added up, and impossible ones left out."""
    chances: dict[tuple[RationalFunction, str], RationalFunction] = {}
    for reward, signal, chance in law:
        outcome = (reward, signal)
        chances[outcome] = chances[outcome] + chance if outcome in chances else chance
    return {outcome: chance for outcome, chance in chances.items() if chance.number != 0}


def check_probability(function: RationalFunction) -> RationalFunction:
    """Refuse a function that is a constant outside [0, 1]."""
    if function.number is not None:
        _check_chance(function.number)
    return function


def _check_chance(chance: fmpq) -> None:
    if not 0 <= chance <= 1:
        raise InputError(f"the probability comes to {chance}. Keep it from 0 to 1.")


def _substituted(law: Formula, point: Mapping[int, fmpq], ring: fmpq_mpoly_ctx) -> Formula:
    if isinstance(law, NamedFormula):
        return NamedFormula(law.law, tuple(function.at(point, ring) for function in law.numbers))
    terms = tuple(Term(reward.at(point, ring), signal, chance.at(point, ring)) for reward, signal, chance in law)
    # A Bernoulli law lists the user's own entry last, and that is the one to name.
    for term in reversed(terms):
        check_probability(term.probability)
    return terms


def _evaluated(law: Formula, values: Sequence[fmpq]) -> NamedLaw | list[tuple[Outcome, fmpq]]:
    if isinstance(law, NamedFormula):
        return law.law(*(function.value(values) for function in law.numbers))
    terms = [(Outcome(reward.value(values), signal), chance.value(values)) for reward, signal, chance in law]
    for _, chance in reversed(terms):
        _check_chance(chance)
    return terms
