"""Player 2's decision process: where each observation moves the ratios, how likely that is, and what a stage loses."""

import math
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.bounds.prices import Prices
from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.worst_case.budget import Budget
from certeq.model.numeric import ULP, Floats, Indices
from certeq.symbolic.lattice import CoprimeBase
from certeq.symbolic.likelihoods import Likelihoods
from certeq.symbolic.strategies import Estimator

Points = NDArray[np.int32]
"""By coordinate and state."""


TINY = 1e-100
"""Added to upper ends and taken from lower ones, it covers every underflow."""


def by_estimate(estimates: Indices) -> list[tuple[int, Indices]]:
    """Each estimate that occurs, with its places."""
    return [(k, (estimates == k).nonzero()[0]) for k in np.bincount(estimates).nonzero()[0].tolist()]


class Play(NamedTuple):
    """One stage under one estimate. chances: by column, those of the `moves`. losses: d(θ, j) by column."""

    moves: Indices
    chances: list[list[fmpq]]
    losses: tuple[fmpq, ...]


class Lattice:
    """The ratios λ(θ0)/λ(θ) as integer points.

    Each θ has a span of coordinates. The first is 1 once θ is ruled out, and the rest are then 0. The rest are the
    powers of pairwise coprime `elements`, so two histories have the same ratios exactly when they have one point.

    steps: by coordinate and move. move_of: the move of each event that the truth and some x* allow.
    """

    def __init__(self, solved: SolvedFamily, true: int, budget: Budget) -> None:
        family = solved.family
        count, _, width = family.shape
        rows = sorted({row for relevant in solved.relevant_rows for row in relevant})
        events = [(i, j, outcome) for i in rows for j in range(width) for outcome, _ in family.finite_law(true, i, j)]
        budget.hold(1000 * len(events) * count)
        budget.spend(8000 * len(events) * count)
        likelihoods = Likelihoods(family)
        ratios = [likelihoods.ratios(event, true) for event in events]
        numbers = {number for by_parameter in ratios for ratio in by_parameter if ratio[1] for number in ratio}
        budget.spend(20 * sum(number.bit_length() > 48 for number in numbers) ** 2)
        base = CoprimeBase(numbers)
        powers = {n: [(base.elements[place], power) for place, power in base.powers(n).items()] for n in numbers}

        def step(by_parameter: list[tuple[int, int]]) -> tuple[tuple[tuple[int, int], int], ...]:
            entries = []
            for parameter, (above, below) in enumerate(by_parameter):
                if below:
                    entries += [((parameter, element), power) for element, power in powers[above]]
                    entries += [((parameter, element), -power) for element, power in powers[below]]
                else:
                    entries.append(((parameter, 1), 1))
            return tuple(entries)

        moves: dict[tuple[tuple[tuple[int, int], int], ...], int] = {}
        self.move_of = {e: moves.setdefault(step(r), len(moves)) for e, r in zip(events, ratios, strict=True)}
        axes = sorted({(parameter, 1) for parameter in range(count)} | {axis for move in moves for axis, _ in move})
        places = {axis: place for place, axis in enumerate(axes)}
        budget.hold(1000 * len(events) * count + 32 * len(axes) * len(moves))
        self.steps: Points = np.zeros((len(axes), len(moves)), np.int32)
        for move, index in moves.items():
            for axis, power in move:
                self.steps[places[axis], index] = power
        self.owners = np.array([parameter for parameter, _ in axes])
        self.elements = [element for _, element in axes]
        self.flags = np.searchsorted(self.owners, np.arange(count))
        self.spans = [slice(*ends) for ends in pairwise([*self.flags.tolist(), len(axes)])]
        self.excludes = bool(self.steps[self.flags].any())
        self._logs = np.array([math.log(element) for element in self.elements])
        self._error = max((span.stop - span.start + 8) * ULP * self._logs[span].sum() for span in self.spans)

    def leads(self, points: Points) -> tuple[Floats, float]:
        """Λ(θ0, θ) by θ and state, infinite where θ is ruled out; and a bound on their error."""
        leads = np.array([self._logs[span] @ points[span] for span in self.spans])
        leads[points.take(self.flags, axis=0) > 0] = np.inf
        return leads, self._error * float(np.abs(points).max(initial=0))

    def rule_out(self, points: Points, gone: NDArray[np.bool_]) -> None:
        """Change the points so that these parameters, by θ and state, are ruled out."""
        points *= ~gone[self.owners]
        points[self.flags] = gone


class Process:
    """One learner under one true parameter. Floats count losses in units of the largest one-stage loss, `unit`."""

    def __init__(self, solved: SolvedFamily, true: int, strategy: Estimator, exponent: fmpq) -> None:
        self.solved, self.true, self.strategy, self.exponent = solved, true, strategy, exponent
        self.gaps = solved.ranks - solved.ranks[true]
        # With one value there is nothing to favour, and every strategy is the MLE.
        self.stationary = not strategy.biased or not self.gaps.any()
        self.largest_bias = int(strategy.bias(np.ptp(self.gaps)))
        """The largest power of K_t by which one parameter is favoured over another."""
        self.lattice: Lattice
        self._plays: dict[int, Play] = {}
        self._rounded: dict[int, tuple[Floats, Floats]] = {}

    def lay_out(self, budget: Budget) -> None:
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

    @cached_property
    def branches(self) -> int:
        """How many moves the columns have in all under the right estimate: a measure of one state's work."""
        return int(np.count_nonzero(self.rounded(self.true)[0][1]))

    def reply(self, estimate: int) -> int:
        """The column that player 2 takes once play is cut off. It never loses less than 0."""
        losses = self.solved.losses(self.true, estimate)
        return self.traps.get(estimate, losses.index(max(losses)))

    def thresholds(self, horizon: int) -> Floats:
        """b(θ), rounded up: until the horizon, θ bears on the estimate only while Λ(θ0, θ) ≤ b(θ)."""
        log_k = float(self.exponent) * math.log(horizon) * (1 + 8 * ULP)
        thresholds: Floats = self.strategy.bias(self.gaps).clip(0) * log_k
        return thresholds

    def play(self, estimate: int) -> Play:
        if estimate not in self._plays:
            family, mix = self.solved.family, self.solved.x_star[estimate]
            columns: list[dict[int, fmpq]] = [{} for _ in range(family.shape[2])]
            for column, chances in enumerate(columns):
                for row in self.solved.relevant_rows[estimate]:
                    for outcome, chance in family.finite_law(self.true, row, column):
                        move = self.lattice.move_of[row, column, outcome]
                        chances[move] = chances.get(move, 0) + mix[row] * chance
            moves = sorted({move for chances in columns for move in chances})
            table = [[chances.get(move, fmpq(0)) for move in moves] for chances in columns]
            self._plays[estimate] = Play(np.array(moves), table, self.solved.losses(self.true, estimate))
        return self._plays[estimate]

    def rounded(self, estimate: int) -> tuple[Floats, Floats]:
        """The chances and losses of a play, lower then upper, moved outward by more than a stage's rounding."""
        if estimate not in self._rounded:
            play = self.play(estimate)
            outward = np.array([-1.0, 1.0]).reshape(2, 1, 1)
            margin = outward * (len(play.moves) + 4) * ULP
            chances = np.array([[float(chance) for chance in column] for column in play.chances])
            possible = np.array([[bool(chance) for chance in column] for column in play.chances])
            chances = np.maximum(chances * (1 + margin) + outward * TINY * possible, 0)
            # A column that gains this much is never chosen, however much more it gains.
            losses = np.array([[float(max(loss / self.unit, fmpq(-(10**30))))] for loss in play.losses])
            self._rounded[estimate] = chances, losses + margin * np.abs(losses) + outward * TINY
        return self._rounded[estimate]
