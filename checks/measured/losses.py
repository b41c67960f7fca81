"""The search, in floats, for a bound ε·n + C that holds throughout one parameter's box."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.measured.claims import RATE_STAGE, LineWitness, MeasuredLoss, Price, Rare
from certeq.checks.measured.conditions import SolvedBox
from certeq.model.boxes import can_be_priced, model_chances
from certeq.model.family import Mix
from certeq.model.numeric import Floats
from certeq.model.rationals import round_up, to_fmpq

_EXPONENTS = [Fraction(percent, 100) for percent in (1, 2, 5, 10, 20, 35, 50, 60, 70, 80, 90, 95)]
_S = np.array(_EXPONENTS, dtype=np.float64)
_MULTIPLES = np.array([0, *np.geomspace(0.02, 5000, 70)])
_TARGETS = np.array([0, *np.geomspace(1e-6, 1, 30)])
_NEGLIGIBLE = 1e-12
_MARGIN = 1e-9


@dataclass(frozen=True)
class _Line:
    """A candidate bound, in units of the spread of the payoffs.

    exponents: for each estimate, an index into the values of s. rare: the top rank that is rare, and its s.
    """

    rate: float
    constant: float
    stage: int
    exponents: NDArray[np.intp]
    prices: Floats
    rare: tuple[int, int] | None

    @property
    def total(self) -> float:
        return self.rate * self.stage + self.constant


class LossSearch:
    """Bounds under one true parameter. The last three axes of its arrays are the segment's end, the row, the column."""

    def __init__(self, solved: SolvedFamily, true: int, box: SolvedBox, exponent: fmpq) -> None:
        self._solved = solved
        self._true = true
        self._box = box
        self._exponent = exponent
        top = box.highest.value
        self._spread = max(abs(mean - top) for row in box.cells for cell in row for mean in cell.means) or fmpq(1)
        ends = [[[(cell.means[end] - top) / self._spread for cell in row] for row in box.cells] for end in (0, -1)]
        self._payoffs = np.array(ends, dtype=np.float64)
        self._y = np.array(box.highest.y, dtype=np.float64)
        self._candidates = cache(self._find_candidates)

    @cached_property
    def largest_loss(self) -> Fraction:
        """The trivial rate."""
        if can_be_priced(self._solved.family):
            return self._rounded(float(self._stage_losses(self._x, 0.0).max()))
        return self._rounded(float(-self._payoffs.min()))

    def fixed_rate(self, x: Mix) -> Fraction:
        """The most that one stage of this mix loses."""
        return self._rounded(float(self._stage_losses(np.array(x, dtype=np.float64), 0.0)))

    def least_total(self, biased: bool) -> Fraction:
        """The lowest bound found at `RATE_STAGE`, for the MLE or for the value-biased strategy."""
        totals = [self._rounded(line.total) for line in self._candidates(biased, RATE_STAGE)]
        return min([self.largest_loss * RATE_STAGE, *totals])

    def loss(self, biased: bool, most: Fraction, horizon: int | None) -> MeasuredLoss:
        """The line of least C among those within `most` at `RATE_STAGE`, and the best bound at the horizon."""
        line = None
        if self.largest_loss * RATE_STAGE > most:
            lines = [line for line in self._candidates(biased, RATE_STAGE) if self._rounded(line.total) <= most]
            line = min(lines, key=lambda line: line.constant)
        rate = self._rounded(line.rate) if line else self.largest_loss
        constant = self._rounded(line.constant) if line else Fraction(0)
        if horizon is None:
            return MeasuredLoss(rate, constant, None, self._witness(line))
        bound: Fraction = round_up(to_fmpq(self.largest_loss * horizon))
        best = min(self._candidates(biased, horizon), key=lambda line: line.total, default=None)
        if best and self._rounded(best.total, horizon) < bound:
            bound = self._rounded(best.total, horizon)
        else:
            best = None
        return MeasuredLoss(rate, constant, bound, self._witness(line), self._witness(best))

    def _rounded(self, amount: float, stages: int = 1) -> Fraction:
        """A float bound in the user's units, with room for its rounding errors."""
        return round_up(to_fmpq(amount + _MARGIN * (stages + abs(amount))) * self._spread, 5)

    def _find_candidates(self, biased: bool, stage: int) -> list[_Line]:
        if not can_be_priced(self._solved.family):
            return []
        choices = self._rare_choices() if biased else [None]
        return [line for rare in choices for line in self._lines(biased, stage, rare)]

    def _lines(self, biased: bool, stage: int, rare: tuple[int, int] | None) -> Iterator[_Line]:
        """For each of some targets for ε, the line in which each estimate meets the target at its own least cost."""
        prices, losses = self._price_table
        ranks = self._solved.ranks
        is_rare = ranks <= (rare[0] if rare else -1)
        logs = biased * (ranks > ranks[self._true]) * float(self._exponent)
        budgets = 1 + np.outer(_S, logs) * math.log(stage) + stage * self._worst_setbacks
        costs = prices * budgets[:, None, :]
        least = losses.min(axis=(0, 1))[~is_rare].max()
        estimates = np.arange(len(ranks))
        seen = set()
        for target in least + (losses[0, 0].max() - least) * _TARGETS + _NEGLIGIBLE:
            allowed = np.where((losses <= target) | is_rare, costs, np.inf)
            picks = allowed.reshape(-1, len(ranks)).argmin(axis=0)
            if picks.tobytes() not in seen:
                seen.add(picks.tobytes())
                exponents, multiples = np.divmod(picks, len(_MULTIPLES))
                yield self._line(stage, exponents, prices[exponents, multiples, estimates], logs, rare)

    def _line(
        self, stage: int, exponents: NDArray[np.intp], prices: Floats, logs: Floats, rare: tuple[int, int] | None
    ) -> _Line:
        """The bound that these prices prove. logs: for each estimate, the multiple of log n that Λ stays below."""
        h, g = (amounts[exponents, np.arange(len(prices))] for amounts in self._information)
        weights = prices[:, None, None, None]
        setbacks = weights * np.maximum(-h, 0)
        losses = self._stage_losses(self._x, setbacks.sum(axis=0) - setbacks - weights * g)
        is_rare = self._solved.ranks <= (rare[0] if rare else -1)
        base = float(losses[~is_rare].max())
        per_log = float(prices @ (_S[exponents] * logs))
        rate = base + per_log / stage + 1e-14 * float(prices.sum())
        constant = float(prices.sum()) + per_log * (math.log(stage) - 1)
        if rare:
            excess = max(float(losses[is_rare].max()) - base, 0) + _NEGLIGIBLE
            slope, intercept = _rare_stages(int(is_rare.sum()), float(self._exponent) * _S[rare[1]], stage)
            rate += excess * slope
            constant += excess * intercept
        return _Line(rate, constant, stage, exponents, prices, rare)

    def _rare_choices(self) -> list[tuple[int, int] | None]:
        """Each set of lowest values that can be called rare, as its top rank, with the largest s that serves."""
        ranks = self._solved.ranks
        ids = self._solved.family.law_ids
        unplayed = np.count_nonzero(self._x, axis=0) == 0
        harmless = (ids == ids[self._true]) | unplayed[:, None]
        in_each_cell = (self._information[0] > _NEGLIGIBLE) | harmless[:, None]
        never_gains = np.asarray(in_each_cell.all(axis=(2, 3, 4)))
        largest_s = {}
        for index, s in enumerate(_EXPONENTS):
            top = int(ranks[~never_gains[index]].min(initial=ranks[self._true])) - 1
            if top >= 0 and to_fmpq(s) * self._exponent != 1:
                largest_s[top] = index
        return [None, *largest_s.items()]

    def _witness(self, line: _Line | None) -> LineWitness | None:
        if line is None:
            return None
        prices = tuple(
            Price(estimate, _EXPONENTS[line.exponents[estimate]], round_up(to_fmpq(price) * self._spread, 15))
            for estimate, price in enumerate(line.prices.tolist())
            if price
        )
        if line.rare is None:
            return LineWitness(line.stage, prices)
        top, index = line.rare
        return LineWitness(line.stage, prices, Rare(self._solved.ranks.tolist().index(top), _EXPONENTS[index]))

    @cached_property
    def _x(self) -> Floats:
        return np.array(self._solved.x_star, dtype=np.float64)

    def _stage_losses(self, x: Floats, charges: Floats | float) -> Floats:
        """For each mix, the largest d_p(x, j) + Σ_i x_i·charge(i, j) over the columns and the box."""
        own = x[..., None, :, None] * (charges - self._payoffs)
        conceded = self._y * self._payoffs
        alone = own.max(axis=-3)
        with_value = (own + conceded).max(axis=-3)
        tops = conceded.max(axis=0)
        other_columns = tops.sum(axis=1, keepdims=True) - tops
        totals: Floats = alone.sum(axis=-2, keepdims=True) - alone + with_value + other_columns
        return np.asarray(totals.max(axis=(-2, -1)))

    @cached_property
    def _price_table(self) -> tuple[Floats, Floats]:
        """By s, multiple and estimate: a price, and the most that a stage at that estimate loses beyond it."""
        g = self._information[1]
        strongest = (self._x[:, None, :, None] * g).sum(axis=-2).max(axis=(-2, -1))
        scales = np.maximum(self._stage_losses(self._x, 0.0), 0) / np.where(strongest > _NEGLIGIBLE, strongest, np.inf)
        prices = scales[:, None, :] * _MULTIPLES[:, None]
        losses = [self._stage_losses(self._x, -prices[k][..., None, None, None] * g[k]) for k in range(len(_S))]
        return prices, np.array(losses)

    @cached_property
    def _worst_setbacks(self) -> Floats:
        """η, by s and estimate: the most by which one stage's h_s can fall below 0."""
        setbacks = np.maximum(-self._information[0], 0).max(axis=2)
        worst: Floats = (self._x @ setbacks).max(axis=(-2, -1))
        return worst

    @cached_property
    def _information(self) -> tuple[Floats, Floats]:
        """h_s and g_s, by s and estimate."""
        family = self._solved.family
        count, height, width = family.shape
        h = np.empty((len(_S), count, 2, height, width))
        g = np.empty_like(h)
        for row, column in np.ndindex(height, width):
            ours = model_chances(family, self._true, row, column)
            ends = self._box.cells[row][column].ends
            chances = np.array([[ends[end][outcome] for end in (0, -1)] for outcome in ours], dtype=np.float64)
            rivals = [model_chances(family, estimate, row, column) for estimate in range(count)]
            ratios = [
                [_log_ratio(chance, theirs.get(outcome)) for outcome, chance in ours.items()] for theirs in rivals
            ]
            scaled = _S[:, None, None] * np.array(ratios)
            terms = -np.expm1(-np.maximum(scaled, -100))
            h[..., row, column] = terms @ chances
            g[..., row, column] = np.where(scaled < 0, scaled, terms) @ chances
        return h, g


def _log_ratio(chance: fmpq, other: fmpq | None) -> float:
    if other is None:
        return math.inf
    ratio = chance / other
    if fmpq(1, 2) < ratio < 2:
        return math.log1p(float(ratio - 1))
    return math.log(int(ratio.p)) - math.log(int(ratio.q))


def _rare_stages(count: int, power: float, stage: int) -> tuple[float, float]:
    """The slope and intercept of a line above Σ_t min(1, count·t^(−power)), which is nearest to it at `stage`."""
    slope = count * stage**-power
    if slope >= 1:
        return 1.0, 0.0
    start = count ** (1 / power)
    return slope, (stage * slope - start) * power / (1 - power)
