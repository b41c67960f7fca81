"""The parameters of higher value that player 2 may hide at no cost, and the floor b(y) of one optimal y.

Floats choose the direction of the weights. Their length is then fixed from exact gaps and from divergences rounded
up, so a poor search can only make the floor lower. See docs/theory/floors.md, B6.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.divergences import FAINT, cell_bounds
from certeq.checks.floors.programs import pack
from certeq.model.family import Mix
from certeq.model.numeric import ULP, Floats, Indices, Mask
from certeq.model.rationals import round_down, to_fmpq, to_fractions

_EASY = 1e9
"""A rival that is so much easier to rule out than the hardest could add next to nothing."""


class Rival(NamedTuple):
    """A parameter of higher value, and its weight u."""

    parameter: int
    weight: Fraction


@dataclass(frozen=True)
class Floor:
    """Against y, any learner that is good under all parameters loses at least about log_coefficient·log n.

    rivals: in each row, their weighted divergences under y add up to no more than the row's gap v − A(i, y).
    The coefficient is the sum of the weights.
    """

    log_coefficient: Fraction
    y: tuple[Fraction, ...]
    rivals: tuple[Rival, ...]


class Offer(NamedTuple):
    """An optimal y with its gaps, and weights on the rivals, in units of the rewards' range."""

    y: Mix
    gaps: list[fmpq]
    weights: Floats

    @property
    def worth(self) -> float:
        """The floor, in floats."""
        return float(self.weights.sum())


class Rivals:
    """The rivals under one true parameter, with their information: Î, or h_s/s if s is given.

    parameters: those of higher value that some relevant column hides under x*(θ0), with finite information.
    hidden: by column and rival, whether that column is such a one.
    lower, upper: bounds on the information by row, column and rival, and 0 in the other columns.
    gaps: v(θ0) − A_θ0(i, j). unit: the range of the rewards.
    """

    def __init__(self, solved: SolvedFamily, true: int, s: fmpq | None = None) -> None:
        _, height, width = solved.family.shape
        self.saddle = solved.saddles[true]
        self.unit = information_of(solved).scale
        self.gaps = fmpq_mat(height, width, [self.saddle.value] * (height * width)) - solved.family.payoffs(true)
        hidden = solved.hiding(true).T & (solved.ranks > solved.ranks[true]) & (floats(self.saddle.y) > 0)[:, None]
        # If y* is the only optimal mix, it has to hide a rival in all its columns.
        possible = hidden[self.saddle.columns, :].all(axis=0) if self.y_is_unique else hidden.any(axis=0)
        candidates = np.flatnonzero(possible)
        bounds = cell_bounds(solved, true, candidates, s)
        hidden = hidden[:, candidates] & np.isfinite(bounds.upper).all(axis=0)
        kept = hidden.any(axis=0)
        self.parameters: Indices = candidates[kept]
        self.hidden: Mask = hidden[:, kept]
        self.lower: Floats = np.where(self.hidden, bounds.lower[..., kept], 0)
        self.upper: Floats = np.where(self.hidden, bounds.upper[..., kept], 0)

    @cached_property
    def y_is_unique(self) -> bool:
        """Whether Y* is one point."""
        columns = self.saddle.columns
        if len(columns) > len(self.saddle.rows) + 1:
            return False
        tight = fmpq_mat([[self.gaps[i, j] for j in columns] for i in self.saddle.rows])
        return bool(tight.rank() == len(columns) - 1)

    def gaps_at(self, y: Mix) -> list[fmpq]:
        gaps: list[fmpq] = (self.gaps * fmpq_mat(len(y), 1, y)).entries()
        return gaps

    def hiding(self, y: Mix, gaps: list[fmpq]) -> Mask:
        """By column and rival, whether y uses the column and no row without a gap tells the two apart there."""
        free = np.array([not gap for gap in gaps])
        hiding: Mask = self.hidden & ~self.upper[free].any(axis=0) & (floats(y) > 0)[:, None]
        return hiding

    def hardest(self, y: Mix) -> Offer | None:
        """All weight on the rival that is hardest to rule out against an optimal y. None if y hides no rival."""
        gaps = self.gaps_at(y)
        live, prices = self._prices(y, gaps)
        if not live.size:
            return None
        best = prices.max(axis=0)
        weights = np.zeros(len(self.parameters))
        weights[live[best.argmin()]] = 1 / best.min()
        return Offer(y, gaps, weights)

    def reweighted(self, offer: Offer) -> tuple[Offer, Floats]:
        """The best weights for this y, and the dual: how often a learner plays each row that has a gap, per log n."""
        live, prices = self._prices(offer.y, offer.gaps)
        sizes = prices.max(axis=0)
        hard = sizes < sizes.min() * _EASY
        amounts, spent = pack(prices[:, hard] / sizes[hard], np.ones(len(prices)), sizes.min() / sizes[hard])
        shares = amounts / sizes[hard]
        weights = np.zeros(len(self.parameters))
        weights[live[hard]] = shares / (prices[:, hard] @ shares).max()

        # Each rival that the program left out, or left short within its tolerance, is made up for in its best row.
        spent /= sizes.min()
        lacking = np.maximum(1 - spent @ prices, 0) / sizes
        extra = np.zeros(len(prices))
        np.maximum.at(extra, prices.argmax(axis=0), lacking)
        costs = self._costs(offer.gaps)
        plays = np.zeros(len(costs))
        plays[costs > 0] = (spent + extra) / costs[costs > 0]
        return offer._replace(weights=weights), plays

    def certified(self, offer: Offer) -> Floor:
        used = np.flatnonzero(offer.weights > offer.weights.max() * 1e-15)
        direction = offer.weights[used] / offer.weights.max()
        rounding = 1 + (len(used) + len(offer.y) + 8) * ULP
        spent = floats(offer.y) @ (self.upper[:, :, used] @ direction).T * rounding
        length = min(gap / to_fmpq(amount) for gap, amount in zip(offer.gaps, spent.tolist(), strict=True) if amount)
        weights = [round_down(length * to_fmpq(share)) for share in direction.tolist()]
        rivals = sorted(map(Rival, self.parameters[used].tolist(), weights))
        return Floor(round_down(to_fmpq(sum(weights))), to_fractions(offer.y), tuple(rivals))

    def _costs(self, gaps: list[fmpq]) -> Floats:
        return floats([gap / self.unit for gap in gaps], least=FAINT**1.5)

    def _prices(self, y: Mix, gaps: list[fmpq]) -> tuple[Indices, Floats]:
        """The rivals that y hides, and by row with a gap and rival, the information that one unit of loss buys."""
        live = np.flatnonzero(self.hiding(y, gaps).sum(axis=0) == sum(map(bool, y)))
        costs = self._costs(gaps)
        return live, (floats(y) @ self.upper[:, :, live])[costs > 0] / costs[costs > 0, None]


def floats(numbers: Sequence[fmpq], least: float = FAINT) -> Floats:
    """Numbers that are not negative, as floats that are 0 only where the numbers are."""
    return np.array([max(float(number), least) if number else 0.0 for number in numbers])
