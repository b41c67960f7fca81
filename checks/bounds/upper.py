"""Upper bounds on the worst-case loss, for every n and at a horizon (docs/theory/bounds.md, B2 to B4)."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from certeq.checks.bounds.compensation import Compensator, Shape, best_compensation
from certeq.checks.bounds.prices import Prices, ceiling, total
from certeq.checks.certificate.document import Compensation
from certeq.checks.conditions.constants import Tradeoff
from certeq.checks.conditions.information import Information, information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats
from certeq.model.rationals import to_fraction, to_fractions
from certeq.symbolic.strategies import MLE, Estimator, Strategy, read_certified, read_estimator


class Menus(NamedTuple):
    """The s to try: for thresholds of 0, for those that grow with n, and in B4. Any s gives a valid bound."""

    flat: list[fmpq]
    rising: list[fmpq]
    compensating: list[fmpq]


def _in_1024ths(*numerators: Iterable[int]) -> Menus:
    return Menus(*([fmpq(numerator, 1024) for numerator in menu] for menu in numerators))


_EVERY = (0, 2, 4, 8, 12, *range(16, 128, 8), *range(128, 1025, 32))
_MENUS = (
    (100_000, _in_1024ths(_EVERY, _EVERY, (8, 16, 32, *range(64, 769, 64)))),
    (20_000_000, _in_1024ths((0, 384, 768, 1024), (0, 32, 128, 256, 384, 768, 1024), (32, 192, 448))),
    (math.inf, _in_1024ths((0, 512, 1024), (0, 32, 256, 512, 1024), (32, 192))),
)
"""Shorter menus for families with more pairs of cells."""


class Bounds:
    """The bounds under one true parameter. It remembers which s each strategy used, for the certificate."""

    def __init__(self, information: Information, true: int, exponent: fmpq) -> None:
        self._information, self._true, self._exponent = information, true, exponent
        self._prices = Prices(information, true)
        self._higher, self._stop = information.above(true)
        self._gaps = information.ranks - information.solved.ranks[true]
        work = len(information.order) * self._prices.ratios.size
        self._menus = next(menus for most, menus in _MENUS if work <= most)
        self._flat, self._flat_s = self._prices.log_terms(self._menus.flat, 0.0)
        self._used: dict[Estimator, dict[int, fmpq]] = {}
        self.compensations: dict[Estimator, Compensation] = {}

    @property
    def largest_loss(self) -> Fraction:
        return to_fraction(self._prices.largest_loss)

    def s_used(self, strategy: Estimator) -> tuple[Fraction, ...]:
        return tuple(sorted(set(to_fractions(self._used.get(strategy, {}).values()))))

    def mle(self, estimates: Sequence[int] | None = None) -> Fraction | None:
        """The bound for the MLE (B2), over all parameters or over those it can reach. None if one of them breaks C1."""
        places = np.arange(len(self._flat)) if estimates is None else self._information.place[list(estimates)]
        if (bound := ceiling(total(self._flat[places]))) is not None:
            self._use(MLE, (self._flat_s[place] for place in places.tolist()))
        return bound

    def biased(self, strategy: Estimator) -> Fraction | None:
        """The lesser of B3, where β = 0, and B4, under C2. None if neither applies."""
        lower, log_visits = self._lower_values(strategy, None)
        unlimited = total([*self._prices.log_prices(fmpq(0))[: self._higher], self._equal_values(strategy)])
        if unlimited < np.inf and self._higher:
            self._use(strategy, [fmpq(0)])
        if self._higher and not self._information.solved.c2_failures[self._true] and unlimited > -np.inf:
            growth = float(self._exponent) * float(self._weights(strategy).sum())
            shape = Shape(self._higher, self._stop - self._higher - 1, growth, log_visits)
            compensated, compensation = best_compensation(self._compensators, shape)
            if compensated < unlimited:
                unlimited, self.compensations[strategy] = compensated, compensation
        return ceiling(total([lower, unlimited]))

    def at_horizon(self, strategy: Estimator, horizon: int, bound: Fraction | None) -> Fraction:
        """The least of the bound for every n, the trivial n·max d⁺, and B3."""
        options = [bound, horizon * self.largest_loss]
        if strategy.biased:
            thresholds = np.zeros(len(self._flat))
            thresholds[: self._higher] = self._weights(strategy) * (float(self._exponent) * math.log(horizon))
            terms, chosen = self._prices.log_terms(self._menus.rising, thresholds)
            self._use(strategy, chosen[: self._higher])
            parts = [*terms[: self._higher], self._equal_values(strategy), self._lower_values(strategy, horizon)[0]]
            options.append(ceiling(total(parts)))
        return min(option for option in options if option is not None)

    def log_beta(self, strategy: Estimator) -> float:
        """The logarithm of β in Theorem 5.1."""
        return total(self._slopes[: self._higher] + np.log(self._weights(strategy)))

    @cached_property
    def first_stage(self) -> int:
        """The first stage from 2 on at which a parameter of lower value could lead the truth by K_t."""
        played = self._information.mixes.any(axis=1)
        least = self._prices.ratios[..., self._stop :].min(axis=(1, 2, 3), initial=0)[played].min()
        lead = -float(least) * (1 + 1e-9) + 1e-9
        exponent = float(self._exponent)
        return bisect_left(range(1 << 50), True, 2, key=lambda t: (t - 1) * lead >= exponent * math.log(t))

    @cached_property
    def _slopes(self) -> Floats:
        return self._prices.log_slopes()

    @cached_property
    def _compensators(self) -> list[Compensator]:
        information, ratios = self._information, self._prices.ratios
        return [
            Compensator(Tradeoff(information, self._true, Divergence("h", s), ratios), s)
            for s in self._menus.compensating
        ]

    def _weights(self, strategy: Estimator) -> Floats:
        """How many times log K_t each higher value is favoured by."""
        return strategy.bias(self._gaps[: self._higher]).astype(float)

    def _equal_values(self, strategy: Estimator) -> float:
        self._use(strategy, self._flat_s[self._higher : self._stop])
        return total(self._flat[self._higher : self._stop])

    def _lower_values(self, strategy: Estimator, horizon: int | None) -> tuple[float, float]:
        """The logarithms of the loss at estimates of lower value, and of the number of such stages.

        Each such estimate is either priced, as the MLE's are, or has its stages counted by Markov's inequality.
        """
        terms, worst = self._flat[self._stop :], self._prices.log_worst[self._stop :]
        if not len(terms):
            return -np.inf, -np.inf
        self._use(strategy, self._flat_s[self._stop :])
        c, last = self._exponent, np.inf if horizon is None else horizon
        if not strategy.allowance:
            visits = _log_tails(
                strategy.bias(-self._gaps[self._stop :]).astype(float) * float(c), self.first_stage, last
            )
            # At stage 1 nothing is favoured yet, and the first parameter is the estimate.
            visits = np.where(self._information.order[self._stop :] == 0, np.logaddexp(visits, 0), visits)
            return total(np.minimum(terms, worst + visits)), total(visits)
        rare = max(self.first_stage, int((fmpz(len(terms)) ** int(c.q)).root(int(c.p))) + 1)
        tail = _log_tails(np.array([float(c)]), rare, last)[0] + math.log(len(terms))
        certain = min(rare, last + 1) - self.first_stage
        stages = total([tail, math.log(certain) if certain > 0 else -np.inf])
        priced = np.isfinite(terms)
        mixed = total([*terms[priced], worst[~priced].max(initial=-np.inf) + stages])
        return min(worst.max() + stages, mixed), stages

    def _use(self, strategy: Estimator, chosen: Iterable[fmpq]) -> None:
        # The menus' own objects come back, and their identity is far cheaper to hash than their value.
        self._used.setdefault(strategy, {}).update((id(s), s) for s in chosen)


def _log_tails(powers: Floats, first: int, last: float) -> Floats:
    """The logarithms of bounds on Σ t^(−power) from first to last: one term, and then an integral."""
    if last < first:
        return np.full(len(powers), -np.inf)
    start = first + 0.5
    integral = -np.expm1((1 - powers) * math.log1p((last - first) / start)) * start / (powers - 1)
    tails: Floats = np.log1p((first / start) ** powers * integral) - powers * math.log(first)
    return tails


def loss_ceilings(
    solved: SolvedFamily, true: int, strategy: Strategy | str, exponent: fmpq, stages: Iterable[int]
) -> list[Fraction]:
    """The certified upper bound on the worst-case loss at each of these stages."""
    estimator = read_estimator(read_certified(strategy), "a bound at a horizon")
    bounds = Bounds(information_of(solved), true, exponent)
    if estimator.biased:
        bound = bounds.biased(estimator)
    else:
        from certeq.checks.traps import find_reach

        reach = find_reach(solved, true)
        bound = bounds.mle(reach.estimates if reach else None)
    return [bounds.at_horizon(estimator, int(stage), bound) for stage in stages]
