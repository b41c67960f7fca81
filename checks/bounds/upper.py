"""Upper bounds on the worst-case loss, for every n and at a horizon (docs/theory/bounds.md and budgets.md)."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from certeq.checks.bounds.budgets import Budgets, Priced
from certeq.checks.bounds.claims import Compensation, Pricing, Pricings
from certeq.checks.bounds.compensation import Compensator, Shape, best_compensation
from certeq.checks.bounds.levels import levels_of
from certeq.checks.bounds.logarithms import added, ceiling, log_of, total
from certeq.checks.bounds.prices import Prices
from certeq.checks.conditions.constants import Tradeoff
from certeq.checks.conditions.information import Information, information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.rationals import to_fraction
from certeq.symbolic.strategies import MLE, Estimator, Probing, Strategy, read_certified, read_estimator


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
_ONLY_ZERO = [fmpq(0)]
_as_fraction = lru_cache(maxsize=None)(Fraction)


class Bounds:
    """The bounds under one true parameter. It remembers the witness of each, for the certificate.

    Each is the lesser of two: one with a term for each parameter, and one by budgets, where the family has factors.
    """

    def __init__(self, information: Information, true: int, exponent: fmpq) -> None:
        self._information, self._true, self._exponent = information, true, exponent
        self._prices = Prices(information, true)
        self._higher, self._stop = information.above(true)
        self._gaps = information.ranks - information.solved.ranks[true]
        work = len(information.order) * information.ratio_count
        menus = next(menus for most, menus in _MENUS if work <= most)
        self._menus = menus._replace(flat=information.useful(menus.flat), rising=information.useful(menus.rising))
        levels = levels_of(information)
        self._budgets = Budgets(self._prices, levels, exponent) if levels else None
        self._used: dict[Estimator, set[float]] = {}
        self._compensators: dict[int, Compensator] = {}
        self._visits: dict[tuple[Estimator, int | None, int], tuple[Floats, float]] = {}
        self._pricings: dict[Estimator, dict[str, Pricing]] = {}
        self.compensations: dict[Estimator, Compensation] = {}

    @property
    def largest_loss(self) -> Fraction:
        return to_fraction(self._prices.largest_loss)

    def s_used(self, strategy: Estimator) -> tuple[Fraction, ...]:
        return tuple(map(_as_fraction, sorted(self._used.get(strategy, ()))))

    def pricings(self, strategy: Estimator) -> Pricings | None:
        found = self._pricings.get(strategy)
        return Pricings(**found) if found else None

    def mle(self, estimates: Sequence[int] | None = None) -> Fraction | None:
        """The bound for the MLE, over all parameters or over those it can reach. None if one of them breaks C1."""
        violating = self._information.solved.violating(self._true)
        if (violating if estimates is None else violating[list(estimates)]).any():
            return None
        places = slice(None) if estimates is None else self._information.place[list(estimates)]

        def by_terms() -> float:
            terms, chosen = self._flat
            self._use(MLE, self._menus.flat, chosen[places])
            return total(terms[places])

        priced = self._budgets.for_every_n(MLE, math.inf, places) if self._budgets else None
        return ceiling(self._lesser(MLE, "bound", priced, by_terms, lambda: total(self._slopes[places])))

    def biased(self, strategy: Estimator) -> Fraction | None:
        """The bound for every n of a biased strategy. None if there is neither C2 nor a way to do without it."""
        priced = None
        budgets = self._budgets
        if budgets and budgets.pays_for_higher(strategy):
            priced = budgets.for_every_n(strategy, self._stages_in_lower(strategy, None, budgets))
        if budgets and priced is None and self._has_c2:
            priced = budgets.with_gain(strategy, self._stages_in_lower(strategy, None, budgets))
        by_terms = partial(self._biased_by_terms, strategy)
        return ceiling(self._lesser(strategy, "bound", priced, by_terms, lambda: total(self._slopes[: self._stop])))

    def at_horizon(self, strategy: Estimator, horizon: int, bound: Fraction | None) -> Fraction:
        """The least of the bound for every n, the trivial n·max d⁺, B3, and the bound by budgets."""
        thresholds = np.zeros(len(self._gaps))
        thresholds[: self._higher] = self._weights(strategy) * (float(self._exponent) * math.log(horizon))

        def by_terms() -> float:
            if not strategy.biased:
                return math.inf
            terms, chosen = self._prices.log_terms(self._menus.rising, thresholds)
            self._use(strategy, self._menus.rising, chosen[: self._higher])
            return total(
                [total(terms[: self._higher]), self._equal_values(strategy), self._lower_values(strategy, horizon)]
            )

        def least_by_terms() -> float:
            return total((self._slopes + np.log1p(thresholds))[: self._stop])

        priced = None
        if self._budgets:
            lower = self._stages_in_lower(strategy, horizon, self._budgets) if strategy.biased else math.inf
            priced = self._budgets.at_horizon(strategy, horizon, lower)
        found = ceiling(self._lesser(strategy, "bound_at_horizon", priced, by_terms, least_by_terms))
        least = min(option for option in (bound, horizon * self.largest_loss, found) if option is not None)
        if least is not found:
            self._pricings.get(strategy, {}).pop("bound_at_horizon", None)
        return least

    def log_coefficient(self, strategy: Estimator, lasting: Mask) -> Fraction | None:
        """An upper limit of L_n/log n: the lesser of c·β and that by budgets, over these rivals, by parameter."""
        counted = lasting[self._information.order]
        shares = self._slopes[: self._higher] + np.log(self._weights(strategy))
        by_terms = total(shares[counted[: self._higher]]) + log_of(self._exponent)
        priced = self._budgets.log_coefficient(strategy, counted) if self._budgets else None
        return ceiling(self._lesser(strategy, "log_coefficient", priced, lambda: by_terms, lambda: by_terms))

    def log_beta(self, strategy: Estimator) -> float:
        """The logarithm of β in Theorem 5.1."""
        return total(self._slopes[: self._higher] + np.log(self._weights(strategy)))

    @cached_property
    def first_stage(self) -> int:
        """The first stage from 2 on at which a parameter of lower value could lead the truth by K_t."""
        if self._information.solved.family.named_kinds:
            # One outcome can give any lead.
            return 2
        lead = self._information.largest_lead(self._true, self._stop) * (1 + 1e-9) + 1e-9
        exponent = float(self._exponent)

        def may_lead(stage: int) -> bool:
            return (stage - 1) * lead >= exponent * math.log(stage)

        return 2 if may_lead(2) else bisect_left(range(1 << 50), True, 2, key=may_lead)

    def _lesser(
        self,
        strategy: Estimator,
        claim: str,
        priced: Priced | None,
        by_terms: Callable[[], float],
        least_by_terms: Callable[[], float],
    ) -> float:
        """The logarithm of the lesser bound. least_by_terms: a quick lower limit of the bound by terms."""
        if priced is None:
            return by_terms()
        if priced.log_bound >= least_by_terms():
            other = by_terms()
            if other <= priced.log_bound:
                return other
        if claim == "bound":
            self.compensations.pop(strategy, None)
        self._pricings.setdefault(strategy, {})[claim] = priced.pricing
        return priced.log_bound

    def _biased_by_terms(self, strategy: Estimator) -> float:
        """The logarithm of the lesser of B3, where β = 0, and B4, under C2."""
        unlimited = self._higher_at_zero
        if unlimited == np.inf and not self._has_c2:
            return np.inf
        unlimited = added(unlimited, self._equal_values(strategy))
        if unlimited < np.inf and self._higher:
            self._use(strategy, _ONLY_ZERO, np.zeros(1, np.intp))
        if self._higher and self._has_c2 and unlimited > -np.inf:
            growth = float(self._exponent) * float(self._weights(strategy).sum())
            _, log_visits = self._log_visits(strategy, None, len(self._gaps) - self._stop)
            shape = Shape(self._higher, self._stop - self._higher - 1, growth, log_visits)
            compensated, compensation = best_compensation(self._menus.compensating, self._compensator, shape)
            if compensated < unlimited:
                unlimited = compensated
                self.compensations[strategy] = compensation
        return added(self._lower_values(strategy, None), unlimited)

    @property
    def _has_c2(self) -> bool:
        return not self._information.solved.c2_failures[self._true]

    @cached_property
    def _flat(self) -> tuple[Floats, Indices]:
        """log term(θ, 0), and the place of the s that gives it."""
        return self._prices.log_terms(self._menus.flat)

    @cached_property
    def _higher_at_zero(self) -> float:
        return total(self._prices.log_prices(_ONLY_ZERO)[0, : self._higher])

    @cached_property
    def _slopes(self) -> Floats:
        return self._prices.log_slopes()

    def _compensator(self, place: int) -> Compensator:
        if place not in self._compensators:
            s = self._menus.compensating[place]
            self._compensators[place] = Compensator(Tradeoff(self._information, self._true, Divergence("h", s)), s)
        return self._compensators[place]

    def _weights(self, strategy: Estimator) -> Indices:
        """How many times log K_t each higher value is favoured by."""
        weights: Indices = strategy.biases(len(self._gaps))[self._gaps[: self._higher]]
        return weights

    def _equal_values(self, strategy: Estimator) -> float:
        terms, chosen = self._flat
        self._use(strategy, self._menus.flat, chosen[self._higher : self._stop])
        return total(terms[self._higher : self._stop])

    def _lower_values(self, strategy: Estimator, horizon: int | None) -> float:
        """The logarithm of the loss at estimates of lower value.

        Each such estimate is either priced, as the MLE's are, or has its stages counted by Markov's inequality.
        """
        terms = self._flat[0][self._stop :]
        worst = self._prices.log_worst[self._stop :]
        if not len(terms):
            return -np.inf
        self._use(strategy, self._menus.flat, self._flat[1][self._stop :])
        visits, stages = self._log_visits(strategy, horizon, len(terms))
        if not strategy.allowance:
            return total(np.minimum(terms, worst + visits))
        priced = np.isfinite(terms)
        mixed = added(total(terms[priced]), worst[~priced].max(initial=-np.inf) + stages)
        return float(min(worst.max() + stages, mixed))

    def _stages_in_lower(self, strategy: Estimator, horizon: int | None, budgets: Budgets) -> float:
        return math.exp(self._log_visits(strategy, horizon, budgets.lower_count)[1])

    def _log_visits(self, strategy: Estimator, horizon: int | None, count: int) -> tuple[Floats, float]:
        """The logarithms of the parts of N, and of N. There is one for each θ in Lo, unless there is an allowance.

        count: how many likelihood ratios can then put the estimate in Lo. It is at most |Lo|.
        """
        key = strategy, horizon, count
        if key not in self._visits:
            parts = self._parts_of_visits(*key)
            self._visits[key] = parts, total(parts)
        return self._visits[key]

    def _parts_of_visits(self, strategy: Estimator, horizon: int | None, count: int) -> Floats:
        c = self._exponent
        last = np.inf if horizon is None else horizon
        if not count:
            return np.zeros(0)
        if not strategy.allowance:
            tails = _log_tails_by_gap(strategy, len(self._gaps), float(c), self.first_stage, last)
            visits: Floats = tails[-1 - self._gaps[self._stop :]]
            # At stage 1 nothing is favoured yet, and the first parameter is the estimate.
            first = self._information.place[0] - self._stop
            if first >= 0:
                visits[first] = added(visits[first], 0)
            return visits
        rare = max(self.first_stage, int((fmpz(count) ** int(c.q)).root(int(c.p))) + 1)
        tail = _log_tails_by_gap(strategy, 1, float(c), rare, last)[0] + math.log(count)
        certain = min(rare, last + 1) - self.first_stage
        return np.array([tail, math.log(certain) if certain > 0 else -np.inf])

    def _use(self, strategy: Estimator, menu: list[fmpq], chosen: Indices) -> None:
        # A float holds each s of the menus exactly, and is far cheaper to hash.
        used = np.bincount(chosen).nonzero()[0].tolist()
        self._used.setdefault(strategy, set()).update(float(menu[place]) for place in used)


@lru_cache(maxsize=256)
def _log_tails_by_gap(strategy: Estimator, widest: int, exponent: float, first: int, last: float) -> Floats:
    """For gaps from 1 on, the logarithms of bounds on Σ K_t^(−w) from first to last: one term, and then an integral."""
    if last < first:
        return np.full(widest, -np.inf)
    powers = strategy.biases(widest + 1)[1:] * exponent
    start = first + 0.5
    integral = -np.expm1((1 - powers) * math.log1p((last - first) / start)) * start / (powers - 1)
    tails: Floats = np.log1p((first / start) ** powers * integral) - powers * math.log(first)
    return tails


def loss_ceilings(
    solved: SolvedFamily, true: int, strategy: Strategy | str, exponent: fmpq, stages: Iterable[int]
) -> list[Fraction]:
    """The certified upper bound on the worst-case loss at each of these stages."""
    certified = read_certified(strategy)
    if isinstance(certified, Probing):
        from certeq.checks.probing.horizon import probing_ceilings
        from certeq.checks.probing.tuning import tuning_of

        return probing_ceilings(tuning_of(solved, certified.slack), true, exponent, list(map(int, stages)))
    estimator = read_estimator(certified, "a bound at a horizon")
    bounds = Bounds(information_of(solved), true, exponent)
    bound = bounds.biased(estimator) if estimator.biased else _mle_bound(solved, true, bounds)
    ceilings = []
    # The other bounds grow with n, so once the bound for every n is the least, it stays so.
    settled = math.inf
    for stage in map(int, stages):
        ceilings.append(bound if bound is not None and stage >= settled else bounds.at_horizon(estimator, stage, bound))
        if ceilings[-1] == bound:
            settled = min(settled, stage)
    return ceilings


def _mle_bound(solved: SolvedFamily, true: int, bounds: Bounds) -> Fraction | None:
    """The MLE's bound for every n, under one true parameter alone."""
    from certeq.checks.traps import find_reach
    from certeq.checks.traps.intervals import find_named_reach
    from certeq.checks.traps.observations import observations_of
    from certeq.checks.traps.pool import walked_trap

    if solved.family.named_kinds:
        reach = find_named_reach(solved, true)
    # Any trap rules a bound out, and the search for the best would cover the whole family.
    elif solved.violating(true).any() and walked_trap(observations_of(solved, true)):
        return None
    else:
        reach = find_reach(solved, true)
    return reach.with_visits(bounds.mle(reach.priced)) if reach else bounds.mle()
