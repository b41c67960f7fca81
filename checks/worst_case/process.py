"""Player 2's decision process: where each observation moves the ratios, how likely that is, and what a stage loses."""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.bounds.prices import Prices
from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.worst_case.budget import Budget
from certeq.checks.worst_case.ratios import Lattice
from certeq.model.numeric import ULP, Floats, Indices
from certeq.symbolic.strategies import Estimator

TINY = 1e-100
"""Added to upper ends and taken from lower ones, it covers every underflow."""


def by_estimate(estimates: Indices) -> list[tuple[int, Indices]]:
    """Each estimate that occurs, with its places."""
    return [(k, (estimates == k).nonzero()[0]) for k in np.bincount(estimates).nonzero()[0].tolist()]


class Transitions(NamedTuple):
    """One stage under one estimate. chances: by column, those of the `moves`. losses: d(θ, j) by column."""

    moves: Indices
    chances: list[list[fmpq]]
    losses: tuple[fmpq, ...]


class Branches(NamedTuple):
    """Each move that a column can make under one estimate, with its chance rounded up.

    by_column: by column and branch, that chance, or 0 for a branch of another column.
    """

    moves: Indices
    columns: Indices
    chances: Floats
    by_column: Floats


class Process:
    """One learner under one true parameter. Floats count losses in units of the largest one-stage loss, `unit`."""

    def __init__(self, solved: SolvedFamily, true: int, strategy: Estimator, exponent: fmpq) -> None:
        self.solved = solved
        self.true = true
        self.strategy = strategy
        self.exponent = exponent
        self.gaps = solved.ranks - solved.ranks[true]
        # With one value there is nothing to bias, and every strategy is the MLE.
        self.stationary = not strategy.biased or not self.gaps.any()
        self.largest_bias = int(strategy.bias(np.ptp(self.gaps)))
        """The largest power of K_t by which one parameter is favoured over another."""
        self.lattice: Lattice
        self.compiles = False
        """Whether a sweep has been compiled. Later ones then need not repay the loading of numba."""
        self._branches: dict[int, Branches] = {}
        self._transitions: dict[int, Transitions] = {}
        self._rounded: dict[int, tuple[Floats, Floats]] = {}

    def build_lattice(self, budget: Budget) -> None:
        """Build the lattice, which for a large family may itself be over budget."""
        if not hasattr(self, "lattice"):
            self.lattice = Lattice(self.solved, self.true, budget)

    @cached_property
    def prices(self) -> Prices:
        return Prices(information_of(self.solved), self.true)

    @property
    def unit(self) -> fmpq:
        return self.prices.largest_loss

    @cached_property
    def traps(self) -> dict[int, int]:
        """For each estimate that a hiding column could hold an unbiased learner on, the one that loses most."""
        columns: dict[int, int] = {}
        for played, column in self.solved.violations(self.true) if self.stationary else ():
            rivals = (columns.get(played, column), column)
            columns[played] = max(rivals, key=partial(self.solved.loss, self.true, played))
        return columns

    def reply(self, estimate: int) -> int:
        """The column that player 2 takes once play is cut off. It never loses less than 0."""
        losses = self.solved.losses(self.true, estimate)
        return self.traps.get(estimate, losses.index(max(losses)))

    def thresholds(self, horizon: int) -> Floats:
        """b(θ), rounded up: until the horizon, θ bears on the estimate only while Λ(θ0, θ) ≤ b(θ)."""
        log_k = float(self.exponent) * math.log(horizon) * (1 + 8 * ULP)
        thresholds: Floats = self.strategy.bias(self.gaps).clip(0) * log_k
        return thresholds

    def transitions(self, estimate: int) -> Transitions:
        """What one stage does under this estimate."""
        if estimate not in self._transitions:
            family = self.solved.family
            mix = self.solved.x_star[estimate]
            columns: list[dict[int, fmpq]] = [{} for _ in range(family.shape[2])]
            for column, chances in enumerate(columns):
                for row in self.solved.relevant_rows[estimate]:
                    for outcome, chance in family.finite_law(self.true, row, column):
                        move = self.lattice.move_of[row, column, outcome]
                        chances[move] = chances.get(move, 0) + mix[row] * chance
            moves = sorted({move for chances in columns for move in chances})
            table = [[chances.get(move, fmpq(0)) for move in moves] for chances in columns]
            self._transitions[estimate] = Transitions(np.array(moves), table, self.solved.losses(self.true, estimate))
        return self._transitions[estimate]

    def rounded(self, estimate: int) -> tuple[Floats, Floats]:
        """The chances and losses of a play, lower then upper, moved outward by more than a stage's rounding."""
        if estimate not in self._rounded:
            transitions = self.transitions(estimate)
            outward = np.array([-1.0, 1.0]).reshape(2, 1, 1)
            margin = outward * (len(transitions.moves) + 4) * ULP
            chances = np.array([[float(chance) for chance in column] for column in transitions.chances])
            possible = np.array([[bool(chance) for chance in column] for column in transitions.chances])
            chances = np.maximum(chances * (1 + margin) + outward * TINY * possible, 0)
            # A column that gains this much is never chosen, however much more it gains.
            losses = np.array([[float(max(loss / self.unit, fmpq(-(10**30))))] for loss in transitions.losses])
            self._rounded[estimate] = chances, losses + margin * np.abs(losses) + outward * TINY
        return self._rounded[estimate]

    def branches(self, estimate: int) -> Branches:
        """The moves of `transitions` that have a chance, column after column."""
        if estimate not in self._branches:
            table = self.rounded(estimate)[0][1]
            columns, places = table.nonzero()
            chances = table[columns, places]
            by_column = chances * (columns == np.arange(len(table))[:, None])
            moves = self.transitions(estimate).moves[places]
            self._branches[estimate] = Branches(moves, columns, chances[:, None], by_column)
        return self._branches[estimate]
