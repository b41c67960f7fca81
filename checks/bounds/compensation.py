"""The bound of docs/theory/bounds.md, B4: under C2, what a hiding opponent pays makes up for what the bias loses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.bounds.claims import Compensation
from certeq.checks.bounds.prices import log_of
from certeq.checks.conditions.constants import Tradeoff
from certeq.model.numeric import Floats
from certeq.model.rationals import round_down, round_up, to_fmpq, to_fraction

_GRID = np.linspace(0, 1, 200)


class Shape(NamedTuple):
    """What the bound depends on besides M and δ.

    growth: the thresholds of the higher values add up to growth·log t.
    log_visits: bounds the expected number of stages at an estimate of lower value.
    """

    higher: int
    equal: int
    growth: float
    log_visits: float


class Compensator:
    """The pairs (M, δ) worth trying at one s, as logarithms. The bounds leave out the loss at lower values."""

    def __init__(self, tradeoff: Tradeoff, s: fmpq) -> None:
        self._frontier, self._least, self._s = tradeoff.frontier, tradeoff.least_m, s
        self._step = round_up(to_fmpq(tradeoff.largest_step * (1 + 1e-6)), 4)
        pieces, limit = self._frontier.pieces, self._frontier.limit
        sizes = [log_of(abs(loss)) for _, (loss, _) in pieces]
        top = np.inf if limit is None else log_of(limit)
        # M(δ) bends where δ passes a corner or the size of a loss, and the best δ is near one of those.
        marks = [*filter(math.isfinite, [*(log_of(start) for start, _ in pieces), *sizes, top])] or [0.0]
        low, high = min(marks) - 12, max(marks) + 4
        self._log_deltas = grid = np.minimum(np.concatenate([low + (high - low) * _GRID, marks]), top)
        self._log_ms = np.full(len(grid), log_of(self._least))
        with np.errstate(divide="ignore", over="ignore"):
            for size, (_, (loss, information)) in zip(sizes, pieces, strict=True):
                needed = np.logaddexp(grid, size) if loss.p >= 0 else grid + np.log(np.fmax(-np.expm1(size - grid), 0))
                np.maximum(self._log_ms, needed - log_of(information), out=self._log_ms)

    def log_bounds(self, shape: Shape) -> Floats:
        return self._log_bounds(shape, self._log_ms, self._log_deltas)

    def settled(self, shape: Shape, place: int) -> tuple[float, Compensation]:
        """One of the pairs as short decimals that are proven to serve, and the logarithm of their bound."""
        power = self._log_deltas[place] / math.log(2)
        delta = to_fmpq(2 ** (power % 1)) * fmpq(2) ** math.floor(power)
        rounded = round_down(min(delta, self._frontier.limit or delta), 6)
        m = round_up(max(self._least, self._frontier.least_m(to_fmpq(rounded))) * (1 + fmpq(1, 10**9)), 6)
        bound = self._log_bounds(shape, np.array([log_of(to_fmpq(m))]), np.array([log_of(to_fmpq(rounded))]))
        return float(bound[0]), Compensation(to_fraction(self._s), m, rounded, self._step)

    def _log_bounds(self, shape: Shape, log_m: Floats, log_delta: Floats) -> Floats:
        log_a = log_m + math.log(float(self._s) * shape.growth)
        # max over T of a·log T − δT is a·(log(a/δ) − 1), where that is positive.
        with np.errstate(divide="ignore", invalid="ignore"):
            peak = log_a + np.log(np.fmax(log_a - log_delta - 1, 0))
        settling = log_m + math.log(shape.higher * (1 + float(self._step)) + shape.equal)
        return np.logaddexp(np.logaddexp(peak, settling), log_delta + shape.log_visits)


def best_compensation(compensators: Sequence[Compensator], shape: Shape) -> tuple[float, Compensation]:
    """The logarithm of the least bound, and the constants that give it."""
    options = [compensator.log_bounds(shape) for compensator in compensators]
    best = int(np.argmin([bounds.min() for bounds in options]))
    return compensators[best].settled(shape, int(options[best].argmin()))
