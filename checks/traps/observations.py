"""What player 1 can see under one true parameter, and what it does to the likelihoods."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from flint import fmpq

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.factors import Cell, Factor
from certeq.model.family import Family
from certeq.model.numeric import ExactArray, Floats, Indices, Mask
from certeq.model.precision import float_log
from certeq.symbolic.likelihoods import Likelihoods

UNINFORMATIVE = -1
"""The kind of an observation that changes no likelihood ratio."""

LONGEST_HISTORY = 1000


class Observations:
    """Every (row, column, outcome) of positive probability under the true parameter, numbered in that order.

    error: that of `ratios`. A sum of them over a history is within `history_error`.
    power_error: the relative error of e to the power of such a sum.
    relevant: by row and θ, whether x*(θ) plays the row.
    violating: by θ and column, whether they break C1(true).
    """

    def __init__(self, solved: SolvedFamily, true: int) -> None:
        self.solved = solved
        self.family = solved.family
        self.true = true
        self.information = information_of(solved)
        if self.family.named_kinds:
            self.family.require_finite()
        self.error = self.information.ratio_error
        self.history_error = self.error * LONGEST_HISTORY**2
        self.power_error = max(self.history_error, 1e-9)
        self.relevant = self.information.relevant
        self.violating = solved.violating(true)
        self.everyone: Indices = np.arange(self.family.shape[0])

    @cached_property
    def ratios(self) -> Floats:
        """As in `Information.ratios`."""
        return self.information.ratios(self.true)

    @cached_property
    def violations(self) -> dict[int, list[int]]:
        """For each θ that breaks C1(true), the columns where it does."""
        violations: dict[int, list[int]] = {}
        for violator, column in np.argwhere(self.violating).tolist():
            violations.setdefault(violator, []).append(column)
        return violations

    @cached_property
    def listed(self) -> list[tuple[int, int, int, fmpq]]:
        """The row, column, outcome and true probability of each observation."""
        laws = self.family.finite_laws
        return [
            (row, column, outcome, chance)
            for row, ids in enumerate(self.family.law_ids[self.true].tolist())
            for column, law in enumerate(ids)
            for outcome, chance in laws[law]
        ]

    @cached_property
    def rows(self) -> Indices:
        return np.array([observation[0] for observation in self.listed])

    @cached_property
    def columns(self) -> Indices:
        return np.array([observation[1] for observation in self.listed])

    @cached_property
    def steps(self) -> Floats:
        """By observation and θ, log(p_θ/p_true); -inf where θ excludes the observation."""
        cells = self.rows * self.family.shape[2] + self.columns
        slots = np.arange(len(cells)) - np.searchsorted(cells, cells)
        steps: Floats = -self.ratios[self.rows, self.columns, slots].take(self.information.place, axis=1)
        return steps

    @cached_property
    def telling(self) -> Mask:
        """By observation, whether it moves some ratio by clearly more than the rounding of a history."""
        return np.asarray(np.abs(self.steps).max(axis=1) > 100 * self.power_error)

    def chances(self, observation: int) -> ExactArray:
        """The probability of an observation under each parameter."""
        return _chances(self.family, *self.listed[observation][:3])

    @cached_property
    def kinds(self) -> Indices:
        """For each observation, the first with the same outcome in a cell of the same laws, or UNINFORMATIVE."""
        first: dict[tuple[int, int], int] = {}
        cells = _cell_kinds(self.family)
        kinds = []
        for k, (row, column, outcome, _) in enumerate(self.listed):
            cell = cells[row][column]
            kinds.append(UNINFORMATIVE if cell == UNINFORMATIVE else first.setdefault((cell, outcome), k))
        return np.array(kinds)

    @cached_property
    def true_chances(self) -> Floats:
        return np.array([float(observation[3]) for observation in self.listed])

    @cached_property
    def true_logs(self) -> Floats:
        """The logarithm of each true probability, which a float may be too coarse to hold."""
        return np.array([float_log(observation[3]) for observation in self.listed])

    def likelihoods(self, history: Sequence[int], parameters: Indices) -> ExactArray:
        """The exact likelihoods. They are slow, and so are kept for the few parameters that floats cannot settle."""
        product = np.full(len(parameters), fmpq(1), dtype=object)
        for observation, times in Counter(history).items():
            product *= self.chances(observation)[parameters] ** times
        return product

    def laws_seen(self, history: Sequence[int], parameters: Indices) -> Indices:
        """The laws in the cells of a history, by cell and parameter. Those that share them are exactly as likely."""
        laws: Indices = self._laws.take(list(set(history)), axis=0).take(parameters, axis=1)
        return laws

    @cached_property
    def _laws(self) -> Indices:
        """By observation and parameter, the law of its cell."""
        return np.ascontiguousarray(self.family.law_ids[:, self.rows, self.columns].T)

    def likeliest(self, history: Sequence[int], parameters: Indices, logs: Floats) -> int:
        """The first likeliest of some parameters, exactly. They come in rising order, with their sums of `steps`."""
        close = parameters[logs >= logs[logs.argmax()] - self.history_error]
        if len(close) == 1:
            return int(close.item(0))
        laws = self.laws_seen(history, close)
        if not np.count_nonzero(laws != laws[:, :1]):
            return int(close.item(0))
        firsts = dict(zip(map(bytes, laws.T[::-1].copy()), close[::-1].tolist(), strict=True))
        distinct = np.array(sorted(firsts.values()))
        return int(distinct[self.likelihoods(history, distinct).argmax()])

    def rows_of(self, estimates: Mask | list[int]) -> Mask:
        """Whether each row is played at one of these estimates."""
        chosen = np.zeros(len(self.everyone), bool)
        chosen[estimates] = True
        return np.asarray((self.relevant & chosen).any(axis=1))

    def telling_cells(self, rows: Mask) -> tuple[Cell, ...]:
        """The cells in these rows where parameters differ. Of cells with the same laws under each, just one."""
        kinds = _cell_kinds(self.family)
        cells = {kind: (row, column) for row in np.flatnonzero(rows).tolist() for column, kind in enumerate(kinds[row])}
        return tuple(cell for kind, cell in cells.items() if kind != UNINFORMATIVE)

    def group_of_truth(self, rows: tuple[int, ...], column: int) -> Indices:
        """The parameters that have the true laws in these rows of one column."""
        groups = groups_on(self.solved, rows, column)
        return np.flatnonzero(groups == groups[self.true])

    def mix(self, estimate: int) -> Floats:
        """x*(estimate), with every relevant row kept above 0."""
        return self.information.mixes[:, self.information.place[estimate]]


@lru_cache(maxsize=1)
def observations_of(solved: SolvedFamily, true: int) -> Observations:
    """The observations, built once for the search for a trap and for the proof that there is none."""
    return Observations(solved, true)


@lru_cache(maxsize=256)
def groups_on(solved: SolvedFamily, rows: tuple[int, ...], column: int) -> Indices:
    """`groups_in` these rows of one column."""
    return groups_in(solved.family, tuple((row, column) for row in rows))


@lru_cache(maxsize=256)
def groups_in(family: Family, cells: tuple[Cell, ...]) -> Indices:
    """For each parameter, a number that it shares with just those of the same laws in these cells."""
    return Factor.of(family, cells).levels if cells else np.zeros(family.shape[0], np.intp)


@lru_cache(maxsize=512)
def _chances(family: Family, row: int, column: int, outcome: int) -> ExactArray:
    return np.fromiter(Likelihoods(family).chances((row, column, outcome)), dtype=object)


@lru_cache(maxsize=1)
def _cell_kinds(family: Family) -> list[list[int]]:
    """By row and column, a number that cells with the same laws share."""
    first: dict[bytes, int] = {}
    return [
        [UNINFORMATIVE if (cell == cell[0]).all() else first.setdefault(cell.tobytes(), len(first)) for cell in row]
        for row in family.law_ids.transpose(1, 2, 0)
    ]
