"""The bound of docs/theory/bounds.md, B4: under C2, what a hiding opponent pays makes up for what the bias loses.

Amounts are kept as logarithms.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from flint import fmpq

from certeq.checks.bounds.claims import Compensation
from certeq.checks.bounds.logarithms import added, log_of
from certeq.checks.conditions.constants import Tradeoff
from certeq.model.rationals import round_down, round_up, to_fmpq, to_fraction

_ROOM = 1 + fmpq(1, 10**9)
_STEPS = 6
_TYPICAL_LOG = 10
"""A guess at log(a/δ), which says at which s to start."""


class Shape(NamedTuple):
    """What the bound depends on besides M and δ.

    growth: the thresholds of the higher values add up to growth·log t.
    log_visits: bounds the expected number of stages at an estimate of lower value.
    """

    higher: int
    equal: int
    growth: float
    log_visits: float


class _Line(NamedTuple):
    """The logarithms in M = height + slope·δ, and of the δ up to which that is the least M."""

    height: float
    slope: float
    end: float


class Compensator:
    """The pairs (M, δ) that serve at one s. Some estimate must lose. The bounds leave out the loss at lower values."""

    def __init__(self, tradeoff: Tradeoff, s: fmpq) -> None:
        self._frontier = tradeoff.frontier
        self._least = tradeoff.least_m
        self._s = s
        self._step = round_up(to_fmpq(tradeoff.largest_step * (1 + 1e-6)), 4)
        self._lines = self._losing_lines()

    def best(self, shape: Shape) -> tuple[float, float]:
        """The logarithms of the least bound and of its δ. The bound is convex in δ, and rises once a row gains."""
        log_delta = log_m = -math.inf
        for line in self._lines:
            if line.end <= log_delta:
                continue
            wanted = self._best_on(line, shape)
            log_delta = min(max(wanted, log_delta), line.end)
            log_m = added(line.height, line.slope + log_delta)
            if wanted <= line.end:
                break
        return self._log_bound(shape, log_m, log_delta), log_delta

    def settled(self, shape: Shape, log_delta: float) -> tuple[float, Compensation]:
        """The pair at about this δ, as short decimals that are proven to serve, and the logarithm of their bound."""
        power = log_delta / math.log(2)
        near = to_fmpq(2 ** (power % 1)) * fmpq(2) ** math.floor(power)
        delta = round_down(min(near, self._frontier.limit or near), 6)
        exact = to_fmpq(delta)
        m = round_up(max(self._least, self._frontier.least_m(exact)) * _ROOM, 6)
        log_bound = self._log_bound(shape, log_of(to_fmpq(m)), log_of(exact))
        return log_bound, Compensation(to_fraction(self._s), m, delta, self._step)

    def _losing_lines(self) -> list[_Line]:
        """The level line of the M that the equal values need, and then the frontier's rows that lose."""
        pieces = self._frontier.pieces
        limit = self._frontier.limit
        top = math.inf if limit is None else log_of(limit)
        level_until = min((log_of(self._least * learned - loss) for _, (loss, learned) in pieces), default=top)
        lines = [_Line(log_of(self._least), -math.inf, min(level_until, top))]
        for place, (_, (loss, learned)) in enumerate(pieces, 1):
            if loss.p <= 0:
                break
            slope = -log_of(learned)
            lines.append(_Line(log_of(loss) + slope, slope, log_of(pieces[place][0]) if place < len(pieces) else top))
        return lines

    def _best_on(self, line: _Line, shape: Shape) -> float:
        """The log δ of the least bound, were the line M for every δ.

        With a = growth·M and L = log(a/δ), the derivative is 0 where e^L = slope·(growth·L + count) + N.
        """
        growth, count = self._weights(shape)
        level = 1.0
        for _ in range(_STEPS):
            level = max(1.0, added(line.slope + math.log(growth * level + count), shape.log_visits))
        # This is a/δ without the part that the slope gives.
        rest = added(line.slope + math.log(growth * (level - 1) + count), shape.log_visits)
        steep = line.slope + math.log(growth)
        if steep < 1:
            rest = max(rest, 1 + math.log(-math.expm1(steep - 1)))
        return math.log(growth) + line.height - rest

    def _log_bound(self, shape: Shape, log_m: float, log_delta: float) -> float:
        growth, count = self._weights(shape)
        # max over T of a·log T − δT is a·(log(a/δ) − 1), where that is positive.
        peak = growth * max(0, log_m + math.log(growth) - log_delta - 1)
        return added(log_m + math.log(peak + count), log_delta + shape.log_visits)

    def _weights(self, shape: Shape) -> tuple[float, float]:
        """a/M, and how many times the bound counts M."""
        return float(self._s) * shape.growth, shape.higher * (1 + float(self._step)) + shape.equal


def best_compensation(
    menu: Sequence[fmpq], compensator: Callable[[int], Compensator], shape: Shape
) -> tuple[float, Compensation]:
    """The logarithm of the least bound found, and the constants that give it. compensator: by place in the menu.

    It starts where the bound would be least if h_s were s·(1 − s)·Î, and moves along the menu while the bound falls.
    """
    best = cache(lambda place: compensator(place).best(shape))
    guess = 1 / (1 + math.sqrt(1 + _TYPICAL_LOG * shape.growth / (shape.higher + shape.equal)))
    place = min(range(len(menu)), key=lambda place: abs(math.log(float(menu[place]) / guess)))
    for step in (1, -1):
        while 0 <= place + step < len(menu) and best(place + step) < best(place):
            place += step
    return compensator(place).settled(shape, best(place)[1])
