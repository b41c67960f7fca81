"""One run of the conditions' logic on a symbolic family, at a place, with the signs on which its answer rests."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_poly
from numpy.typing import NDArray

from certeq.checks.conditions.choices import Choices, Verdict, default_mix, verdict
from certeq.checks.conditions.definitions import Games
from certeq.checks.regions.laws import Cell, Entry, Fault, cell_of, differences, first_equals
from certeq.model.expressions import RationalFunction
from certeq.model.parametric import Formula, NamedFormula, ParametricFamily
from certeq.symbolic.games import Saddle
from certeq.symbolic.games.saddle import F
from certeq.symbolic.parametric.field import Element, Field, Signs
from certeq.symbolic.parametric.places import Place, in_one_symbol
from certeq.symbolic.parametric.saddles import Weights, is_interior_x, solve_with_proof


class Verdicts(NamedTuple):
    """What holds whichever x* is chosen: of the whole family, or under one true parameter."""

    C1_choices: Verdict
    C2: bool
    C3: bool


class Statement(NamedTuple):
    """All that is said of a game but its formulas.

    C1: with the pins, and the default x* elsewhere. refused: the parameters whose pin is not in the relative interior.
    """

    whole: Verdicts
    by_true: tuple[Verdicts, ...]
    C1: bool
    rows: tuple[tuple[int, ...], ...]
    columns: tuple[tuple[int, ...], ...]
    refused: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Finding:
    """What holds at one place: the statement, the solved games, each x*, and the laws by row and column."""

    statement: Statement
    games: Games[Element]
    mixes: tuple[Weights, ...]
    cells: dict[tuple[int, int], Cell]


def verdicts_of(choices: Choices[F]) -> tuple[Verdicts, tuple[Verdicts, ...]]:
    """The verdicts of the family, and those under each true parameter."""
    games = choices.games
    failures = zip(choices.by_true, games.c2_failures, games.c3_failures, strict=True)
    sound = not any(games.c3_failures)
    by_true = tuple(Verdicts(verdict(witness), not c2, not c3) for witness, c2, c3 in failures)
    return Verdicts(verdict(choices.overall), sound, sound), by_true


class SymbolicChecker:
    """The check of a symbolic family's conditions, at one place after another.

    on_line: the one symbol is to be swept, by `At` and `Beside`. Otherwise the places are each a `Point`.
    """

    def __init__(self, family: ParametricFamily, *, on_line: bool) -> None:
        self.family = family
        self._on_line = on_line
        self.field = Field(fmpq_poly(1) if on_line else family.ring.constant(1))
        entries = [self._entry(law) for law in family.laws]
        ids = family.law_ids.tolist()
        self.matrices = [[[entries[law].mean for law in row] for row in game] for game in ids]
        positions = list(product(*map(range, family.shape[1:])))
        self._entries = {(i, j): [entries[game[i][j]] for game in ids] for i, j in positions}
        self._constant = np.array([entry.is_constant for entry in entries])[family.law_ids]
        self._fixed_ids: dict[tuple[int, int], list[int]] = {}
        # The id of a law is the position, in the family's array, of the first cell of that row and column to have it.
        self._means = [mean for matrix in self.matrices for row in matrix for mean in row]
        self._offsets = np.arange(len(positions), dtype=np.int32).reshape(family.shape[1:])

    def _entry(self, law: Formula) -> Entry:
        sign = self.family.signed(fmpq(1))
        if isinstance(law, NamedFormula):
            numbers = tuple(map(self._element, law.numbers))
            return Entry((), numbers[0] * sign, all(number.is_constant for number in numbers), law.law, numbers)
        terms = tuple((self._element(reward) * sign, signal, self._element(chance)) for reward, signal, chance in law)
        mean = sum((payoff * chance for payoff, _, chance in terms), self.field.constant(0))
        return Entry(terms, mean, all(payoff.is_constant and chance.is_constant for payoff, _, chance in terms))

    def _element(self, function: RationalFunction) -> Element:
        parts = function.numerator, function.denominator
        return Element(self.field, *(map(in_one_symbol, parts) if self._on_line else parts))

    def examine(self, place: Place) -> tuple[Finding | str, Signs]:
        """What holds at the place, or why the entries are no game there. The same is true wherever the signs hold."""
        with self.field.at(place) as signs:
            cells = {}
            for position, entries in self._entries.items():
                cell = self.field.cached(position, partial(cell_of, self.field, entries))
                if isinstance(cell, Fault):
                    return f"{self.family.cell_label(cell.parameter, *position)}: {cell.cause}", signs
                cells[position] = cell
            return self._decide(cells), signs

    def _decide(self, cells: dict[tuple[int, int], Cell]) -> Finding:
        field = self.field
        saddles = [field.cached(k, partial(solve_with_proof, matrix)) for k, matrix in enumerate(self.matrices)]
        ids = self._law_ids(cells)
        with field.unrecorded():
            games = Games(ids, self._means, saddles, self._solve)
        field.ranks(games.values)
        self._record_distinct_laws(games, cells)
        pins = {k: tuple(map(field.constant, pin)) for k, pin in enumerate(self.family.pins) if pin}
        refused = tuple(k for k, pin in pins.items() if not is_interior_x(self.matrices[k], saddles[k], pin))
        mixes = tuple(pins[k] if k in pins and k not in refused else default_mix(games, k) for k in range(len(saddles)))
        served = games.ranks_served(mixes)
        c1 = not any(games.shortfalls(true, served).any() for true in range(len(mixes)))
        rows = tuple(saddle.rows for saddle in saddles)
        columns = tuple(saddle.columns for saddle in saddles)
        whole, by_true = verdicts_of(Choices(games, mixes))
        return Finding(Statement(whole, by_true, c1, rows, columns, refused), games, mixes, cells)

    def _solve(self, matrix: list[list[Element]]) -> Saddle[Element]:
        key = tuple(tuple(entry.identity() for entry in row) for row in matrix)
        return self.field.cached(key, partial(solve_with_proof, matrix))

    def _law_ids(self, cells: dict[tuple[int, int], Cell]) -> NDArray[np.int32]:
        firsts = np.empty(self.family.shape, dtype=np.int32)
        for (row, column), cell in cells.items():
            equals = self._fixed_ids.get((row, column)) or first_equals(cell)
            firsts[:, row, column] = equals
            if self._constant[:, row, column].all():
                self._fixed_ids[row, column] = equals
        return firsts * self._offsets.size + self._offsets

    def _record_distinct_laws(self, games: Games[Element], cells: dict[tuple[int, int], Cell]) -> None:
        """Put on record that no column comes to hide more. Laws that meet without that change nothing."""
        varying = tuple(cell.pattern for position, cell in cells.items() if position not in self._fixed_ids)
        for played, saddle in enumerate(games.saddles):
            rows = list(saddle.rows)
            ids = games.law_ids[:, rows]
            constant = self._constant[:, rows]
            differing = ids != ids[played]
            always_differing = differing & constant & constant[played]
            doubtful = differing.any(axis=1) & ~always_differing.any(axis=1)
            if doubtful.any():
                record = partial(self._record_differences, cells, played, rows, np.argwhere(doubtful).tolist())
                self.field.cached((played, saddle.rows, doubtful.tobytes(), varying), record)

    def _record_differences(
        self, cells: dict[tuple[int, int], Cell], played: int, rows: list[int], pairs: list[list[int]]
    ) -> None:
        for other, column in pairs:
            laws = [(cells[row, column].laws[played], cells[row, column].laws[other]) for row in rows]
            if all(own.keys() == theirs.keys() for own, theirs in laws):
                self.field.record_some_nonzero([gap for own, theirs in laws for gap in differences(own, theirs)])
