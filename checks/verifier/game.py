"""The family as the verifier knows it once each game's solution is proven, and the quantities that checks speak of."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import ctx, fmpq

from certeq.checks.verifier import divergences
from certeq.checks.verifier.arithmetic import INFINITY, ONE, ZERO, Matrix, Real, dot, each, shortfalls, spend
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.fields import distribution, integer, require, support
from certeq.model.errors import InputError, located, quoted
from certeq.model.family import Family, Mix
from certeq.model.laws import FiniteLaw, Law
from certeq.model.normal_form import listed, text
from certeq.model.numeric import Indices, Mask
from certeq.model.rationals import read_literal

Cell = tuple[int, int]
Parameters = Indices


def members(chosen: Any) -> Indices:
    """The flat places where a mask is true. On small masks this takes half the time of `np.flatnonzero`."""
    places: Indices = chosen.ravel().nonzero()[0]
    return places


class Observation(NamedTuple):
    """A row, a column, and an outcome with its positive chance there under the true parameter."""

    row: int
    column: int
    outcome: int
    chance: fmpq


class CheckedGame:
    """The family with v(θ), x*(θ) and y*(θ), proven by strict complementarity (docs/theory/reading.md, A1).

    payoffs, values: A_θ and v(θ), as payoffs to maximise.
    ranks: the rank of each value among the distinct values, 0 for the lowest.
    rows, columns: the relevant sets I*_θ and J*_θ.
    earned: A_θ(x*(θ), j), by θ and column.
    relevant, relevant_columns: the same as masks, by θ and row, and by column and θ.
    first_with_mix: for each θ, the first parameter with the same x*.

    Arrays over the stages (θ, j) run over the column first, and then over θ.
    """

    def __init__(self, family: Family, entries: Sequence[Mapping[str, Any]]) -> None:
        self.family = family
        self.count, self.height, self.width = family.shape
        require(len(entries) == self.count, "the certificate does not have one entry for each parameter.")
        self.payoffs = [Matrix(family.payoffs(parameter)) for parameter in range(self.count)]
        self.values: list[fmpq] = []
        self.x: list[Mix] = []
        self.y: list[Mix] = []
        self.earned: list[list[fmpq]] = []
        self.rows: list[list[int]] = []
        self.columns: list[list[int]] = []
        for parameter, entry in enumerate(entries):
            with located(f"parameter {quoted(family.names[parameter])}"):
                self._prove_solution(parameter, entry)

        self._levels = sorted(set(self.values))
        self.ranks = np.array([self.rank_reached(value) for value in self.values])
        self.relevant: Mask = np.array([[weight > 0 for weight in x] for x in self.x])
        self.relevant_columns: Mask = np.array([[weight > 0 for weight in y] for y in self.y]).T.copy()
        firsts: dict[str, int] = {}
        self.first_with_mix = np.array([firsts.setdefault(str(x), k) for k, x in enumerate(self.x)])
        self._positions = {name: parameter for parameter, name in enumerate(family.names)}
        self._laws_by_cell = family.law_ids.transpose(1, 2, 0).astype(np.min_scalar_type(len(family.laws)), order="C")
        self._relevant_by_row = self.relevant.T.copy()
        self._chances = cache(lambda law: dict(family.finite_laws[law]))
        kept = min(self.count + 512, 2 + 2**28 // (self.width * self._loss_bits()))
        self._losses = lru_cache(maxsize=kept)(self._losses_of_mix)
        self._between = lru_cache(maxsize=2**16)(self._between_laws)
        self._information = lru_cache(maxsize=2**10)(self._information_of_mix)
        masks = 2 + 2**22 // (self.count * self.width)
        self._hiding = lru_cache(maxsize=masks)(self._stages_that_hide)
        self._hidden_under = lru_cache(maxsize=masks)(self._hidden_by_stages_of)

    def _loss_bits(self) -> int:
        """About the most memory that a loss takes."""
        longest_mix = max(sum(map(fmpq.height_bits, x)) for x in self.x)
        longest_value = max(map(fmpq.height_bits, self.values))
        return 512 + 2 * (longest_value + longest_mix + max(payoffs.bits for payoffs in self.payoffs))

    def _prove_solution(self, parameter: int, entry: Mapping[str, Any]) -> None:
        require(entry["name"] == self.family.names[parameter], "its entry has another name.")
        value = self.family.signed(read_literal(entry["value"]))
        with located("x_star"):
            x = distribution(entry["x_star"], self.height)
            require(self.family.pins[parameter] in (None, x), "it is not the pin in the game.")
        with located("y_star"):
            y = distribution(entry["y_star"], self.width)
        earned = self.earnings(parameter, x)
        conceded = self.concessions(parameter, y)
        require(min(earned) >= value, "x_star does not guarantee the value.")
        require(max(conceded) <= value, "y_star does not hold player 1 to the value.")
        require(all(x[i] or conceded[i] < value for i in range(self.height)), "x_star leaves out a row not proven bad.")
        require(all(y[j] or earned[j] > value for j in range(self.width)), "y_star leaves out a column not proven bad.")
        for key, mix in (("relevant_rows", x), ("relevant_columns", y)):
            claimed = [integer(action, 0, len(mix) - 1) for action in listed(entry[key])]
            require(claimed == support(mix), f"{key} is not the support of the optimal strategy.")
        self.values.append(value)
        self.x.append(x)
        self.y.append(y)
        self.earned.append(earned)
        self.rows.append(support(x))
        self.columns.append(support(y))

    # Payoffs

    def rank_reached(self, amount: fmpq) -> int:
        """The rank of the highest value that is at most this amount."""
        return bisect_right(self._levels, amount) - 1

    def earnings(self, parameter: int, x: Sequence[fmpq]) -> list[fmpq]:
        """A_θ(x, j) for each column."""
        return self.payoffs[parameter].weigh_rows(x)

    def concessions(self, parameter: int, y: Sequence[fmpq]) -> list[fmpq]:
        """A_θ(i, y) for each row."""
        return self.payoffs[parameter].weigh_columns(y)

    def losses(self, true: int, played: int) -> list[fmpq]:
        """d(θ, j) = v(θ0) − A_θ0(x*(θ), j) for each column, where θ is the parameter played."""
        return self._losses(true, self.first_with_mix.item(played))

    def _losses_of_mix(self, true: int, played: int) -> list[fmpq]:
        return shortfalls(self.values[true], self.earnings(true, self.x[played]))

    # Information

    def divergence(self, divergence: Divergence, true: int, about: int, cells: Mapping[Cell, fmpq]) -> Real:
        """The information about a parameter from these cells, each with its positive weight."""
        law_id = self.family.law_ids.item
        spend(len(cells))
        weights = []
        amounts = []
        for (row, column), weight in cells.items():
            own = law_id(true, row, column)
            theirs = law_id(about, row, column)
            if own == theirs:
                continue
            amount = self._between(divergence, own, theirs, ctx.prec)
            if amount is INFINITY:
                return INFINITY
            weights.append(weight)
            amounts.append(amount)
        return dot(weights, amounts)

    def information(self, divergence: Divergence, true: int, about: int, played: int, column: int) -> Real:
        """The information about a parameter from one stage of x*(played) against the column."""
        return self._information(divergence, true, about, self.first_with_mix.item(played), column, ctx.prec)

    def _information_of_mix(
        self, divergence: Divergence, true: int, about: int, played: int, column: int, _precision: int
    ) -> Real:
        x = self.x[played]
        return self.divergence(divergence, true, about, {(row, column): x[row] for row in self.rows[played]})

    def between(self, divergence: Divergence, own: int, theirs: int) -> Real:
        """The divergence from one law to another, by their ids."""
        return self._between(divergence, own, theirs, ctx.prec)

    def _between_laws(self, divergence: Divergence, own: int, theirs: int, _precision: int) -> Real:
        return divergences.between(divergence, self.family.laws[own], self.family.laws[theirs])

    def hides(self, played: int, other: int, column: int) -> bool:
        """Whether the two have equal laws in the column, on every row that x*(played) uses."""
        law_id = self.family.law_ids.item
        return all(law_id(played, row, column) == law_id(other, row, column) for row in each(self.rows[played]))

    def hiding(self, true: int) -> Mask:
        """`hides(θ, true, j)`, by j and θ."""
        spend(1 + self.count * self.width / 1000)
        return self._hiding(true)

    def _stages_that_hide(self, true: int) -> Mask:
        spend(5 + self._laws_by_cell.size / 1000)
        laws = self._laws_by_cell
        told_apart = (laws != laws[:, :, true, None]) & self._relevant_by_row[:, None]
        return _read_only(~told_apart.any(axis=0))

    def hidden_under(self, played: int) -> Mask:
        """`hides(played, θ, j)`, by j and θ."""
        spend(1 + self.count * self.width / 1000)
        return self._hidden_under(played)

    def _hidden_by_stages_of(self, played: int) -> Mask:
        spend(5 + self._laws_by_cell.size / 1000)
        laws = self._laws_by_cell.take(self.rows[played], axis=0)
        return _read_only((laws == laws[:, :, played, None]).all(axis=0))

    def differing(self, true: int, other: int) -> Mask:
        """By row and column, whether the two have different laws."""
        spend(2 + self.height * self.width / 1000)
        differing: Mask = self.family.law_ids[true] != self.family.law_ids[other]
        return differing

    def excluding(self, true: int, other: int) -> Mask:
        """By row and column, whether Î about the other is infinite."""
        if not self.has_exclusions:
            return np.zeros((self.height, self.width), dtype=bool)
        cells = self.differing(true, other)
        for row, column in np.argwhere(cells).tolist():
            cells[row, column] = self.divergence(KULLBACK_LEIBLER, true, other, {(row, column): ONE}) is INFINITY
        return cells

    @cached_property
    def has_exclusions(self) -> bool:
        """False if all laws are finite, with the same outcomes, so that no Î is infinite."""
        laws = self.family.laws
        return (
            not all(isinstance(law, FiniteLaw) for law in laws)
            or len({law.places for law in self.family.finite_laws}) > 1
        )

    def in_some_row(self, cells: Mask) -> Mask:
        """By j and θ, whether x*(θ) plays one of these cells against the column."""
        spend(5 + self.count * cells.size / 1000)
        if not np.count_nonzero(cells):
            return np.zeros((self.width, self.count), dtype=bool)
        played: Mask = cells.T @ self._relevant_by_row
        return played

    def laws_in(self, cell: Cell, parameters: Parameters) -> list[Law]:
        """The distinct laws that these parameters have in the cell."""
        spend(2 + len(parameters) / 20)
        return [self.family.laws[law] for law in set(self._laws_by_cell[cell][parameters].tolist())]

    # Single outcomes, for the witnesses that follow the likelihoods step by step

    def rows_played(self, estimates: Sequence[int] | Parameters) -> list[int]:
        """The rows that are relevant for any of these parameters."""
        rows: list[int] = members(self._relevant_by_row.take(estimates, axis=1).any(axis=1)).tolist()
        return rows

    def cells_of(self, rows: Iterable[int]) -> Iterator[Cell]:
        return ((row, column) for row in rows for column in range(self.width))

    def telling_cells(self, rows: list[int], parameters: Parameters) -> list[Cell]:
        """The cells in these rows where the parameters differ. Of cells with the same laws under each, just one."""
        spend(len(rows) * self.width * (15 + self.count / 100))
        cells = {}
        for cell in self.cells_of(rows):
            laws = self._laws_by_cell[cell][parameters]
            if laws.min() < laws.max():
                cells[laws.tobytes()] = cell
        return list(cells.values())

    def observations(self, true: int, cells: Iterable[Cell]) -> Iterator[Observation]:
        """All that can be seen in these cells."""
        for row, column in cells:
            for outcome, chance in each(self._chances(self.family.law_ids.item(true, row, column)).items()):
                yield Observation(row, column, outcome, chance)

    def chance(self, parameter: int, row: int, column: int, outcome: int) -> fmpq:
        return self._chances(self.family.law_ids.item(parameter, row, column)).get(outcome, ZERO)

    def chances(self, seen: Observation, parameters: Parameters) -> tuple[list[int], dict[int, fmpq]]:
        """The id of each parameter's law in the observation's cell, and the observation's chance under each id."""
        spend(5 + len(parameters) / 5)
        laws = self._laws_by_cell[seen.row, seen.column][parameters].tolist()
        return laws, {law: self._chances(law).get(seen.outcome, ZERO) for law in set(laws)}

    # The certificate's ways to name things

    @cached_property
    def outcomes(self) -> dict[str, int]:
        """Each outcome's index, by its text."""
        return {str(outcome): k for k, outcome in enumerate(self.family.outcomes)}

    def parameter(self, name: object) -> int:
        if text(name) not in self._positions:
            raise InputError(f"there is no parameter {quoted(name)}.")
        return self._positions[text(name)]

    def position(self, given: object) -> int:
        return integer(given, 0, self.count - 1)

    def positions(self, given: object) -> list[int]:
        parameters = [self.position(parameter) for parameter in listed(given)]
        require(0 < len(parameters) == len(set(parameters)), "a list of parameters is empty or repeats one.")
        return parameters

    def column(self, given: object) -> int:
        return integer(given, 0, self.width - 1)


def _read_only(mask: Mask) -> Mask:
    mask.setflags(write=False)
    return mask
