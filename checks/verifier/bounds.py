"""The upper bounds of docs/theory/bounds.md under one true parameter, and the checks of their witnesses.

Each formula takes its sums over the parameters from the `Prices` that it is given.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq, fmpz

from certeq.checks.verifier.arithmetic import INFINITY, ZERO, Real, at_least, greatest, is_finite, least, log, total
from certeq.checks.verifier.constants import Constants
from certeq.checks.verifier.divergences import Divergence, largest_log_ratio
from certeq.checks.verifier.fields import read_s, require
from certeq.checks.verifier.game import Parameters
from certeq.checks.verifier.prices import Menu, Prices, Visits
from certeq.checks.verifier.truth import Truth
from certeq.model.normal_form import record
from certeq.model.rationals import read_literal

Formula = Callable[[Prices], Real]


def reaches(truth: Truth, claimed: fmpq, *formulas: Formula | None) -> bool:
    """Whether the claimed number is proven to be at least one of the formulas. All are tried the quick way first."""
    return any(claimed >= formula(prices) for prices in truth.doubtful.prices for formula in formulas if formula)


def no_stage_loses_over(truth: Truth, most: fmpq) -> bool:
    """d⁺(θ, j) ≤ most, for every θ and j."""
    stages = truth.doubtful.stages_for_loss(most)
    return most >= 0 and all(total([truth.loss(played, column), -most]) <= 0 for played, column in stages)


def mle_bound(truth: Truth, estimates: Parameters, menu: Menu, prices: Prices) -> Real:
    """The bound for the MLE (B2): Σ term(θ, 0), over the estimates but θ0."""
    return _sum_of_terms_at_zero(prices, estimates[estimates != truth.true], menu)


class Compensation(NamedTuple):
    """The constants of the bound under C2 (B4)."""

    s: fmpq
    m: fmpq
    delta: fmpq
    step: fmpq


class Biased(ABC):
    """The bounds for a biased strategy. A subclass says how it weighs the parameters, and what Lo costs it.

    menu: the witness's values of s. first_stage: its t₀. lasting: the rivals that add to the coefficient of log n.
    A horizon of None stands for every n.
    """

    largest_weight: int
    """An estimate can trail a parameter g ranks below it by K_t^w, where w is the lesser of g and this."""

    def __init__(self, truth: Truth, menu: Menu, first_stage: int, lasting: Parameters) -> None:
        self.truth = truth
        self.lasting = lasting
        self.menu = menu
        self.first_stage = first_stage
        self.c = truth.settings.exponent

    @abstractmethod
    def stages_in_lower(self, horizon: int | None, prices: Prices, count: int | None = None) -> Real:
        """N_n, a bound on the number of stages at an estimate in Lo. count: what may stand for |Lo|, if anything."""

    @abstractmethod
    def loss_in_lower(self, horizon: int | None, prices: Prices) -> Real:
        """R_n, a bound on their loss."""

    def weights(self, parameters: Parameters) -> Parameters:
        """w(θ): an estimate in H has Λ(θ) ≤ w(θ)·log K_t."""
        return np.minimum(abs(self.truth.gaps[parameters]), self.largest_weight)

    def beta(self, prices: Prices) -> Real:
        """β = Σ_H w(θ)·max_j d⁺(θ, j)/Î(θ, j), the constant of Theorem 5.1."""
        higher = self.truth.higher
        return prices.sum_of_slopes(higher, self.weights(higher))

    def lasting_beta(self, prices: Prices) -> Real:
        """The same sum over the lasting rivals alone."""
        return prices.sum_of_slopes(self.lasting, self.weights(self.lasting))

    def bound(self, horizon: int | None, prices: Prices) -> Real:
        """The bound for the biased strategies (B3): Σ_H term(θ, w(θ)·log K_n) + Σ_S term(θ, 0) + R_n."""
        higher = self.truth.higher
        if horizon is None:
            # Only s = 0 leaves a term that does not grow with n.
            at_higher = _sum_of_terms_at_zero(prices, higher, [ZERO])
        else:
            log_k = self.c * log(fmpq(horizon))
            at_higher = prices.sum_of_terms(higher, self.weights(higher), self.menu, log_k)
        if not is_finite(at_higher):
            return INFINITY
        at_equal = _sum_of_terms_at_zero(prices, self.truth.equal, self.menu)
        return at_higher + at_equal + self.loss_in_lower(horizon, prices)

    def bound_under_c2(self, constants: Compensation, prices: Prices) -> Real:
        """The bound under C2 (B4): max(0, a·(log(a/δ) − 1)) + M·(|H|·(1 + step) + |S|) + δ·N_∞ + R_∞."""
        s, m, delta, step = constants
        higher = self.truth.higher
        a = m * s * self.c * int(self.weights(higher).sum())
        peak = greatest([a * (log(a / delta) - 1)])
        settling = m * (len(higher) * (1 + step) + len(self.truth.equal))
        return peak + settling + delta * self.stages_in_lower(None, prices) + self.loss_in_lower(None, prices)


class ValueBiased(Biased):
    largest_weight = 1

    def stages_in_lower(self, horizon: int | None, prices: Prices, count: int | None = None) -> Real:
        """Σ_t min(1, |Lo|/K_t): by 1 before the stage `rare`, and by the other from there on."""
        count = len(self.truth.lower) if count is None else count
        if count == 0:
            return ZERO
        root = (fmpz(count) ** int(self.c.q)).root(int(self.c.p))
        rare = max(self.first_stage, int(root) + 1)
        end = rare if horizon is None else min(rare, horizon + 1)
        return max(0, end - self.first_stage) + count * _tail(self.c.p, self.c.q, rare, horizon)

    def loss_in_lower(self, horizon: int | None, prices: Prices) -> Real:
        """The lesser of N·max D, and the finite terms plus N times the largest D of the rest."""
        lower = self.truth.lower
        stages = self.stages_in_lower(horizon, prices)
        finite = prices.has_finite_term(lower, self.menu)
        priced = lower[finite]
        rest = lower[~finite]
        by_stages = stages * prices.largest_loss(lower)
        by_terms = _sum_of_terms_at_zero(prices, priced, self.menu) + stages * prices.largest_loss(rest)
        return least([by_stages, by_terms])


class CostBiased(Biased):
    largest_weight = 2**30  # which no gap reaches

    def stages_in_lower(self, horizon: int | None, prices: Prices, count: int | None = None) -> Real:
        """Σ_Lo N(θ)."""
        parts = self._lower_with_visits(horizon)
        return total(prices.sum_of_visits(self.weights(part), visits) for part, visits in parts)

    def loss_in_lower(self, horizon: int | None, prices: Prices) -> Real:
        """Σ_Lo min(term(θ, 0), D(θ)·N(θ))."""
        parts = self._lower_with_visits(horizon)
        return total(prices.sum_of_capped_terms(part, self.weights(part), self.menu, visits) for part, visits in parts)

    def _lower_with_visits(self, horizon: int | None) -> list[tuple[Parameters, Visits]]:
        """N(θ) = Σ_t K_t^(−w(θ)). The first parameter has one stage more: at stage 1 nothing is favoured yet."""
        lower = self.truth.lower
        visits = _Visits(self.c.p, self.c.q, self.first_stage, horizon, extra=0)
        return [(lower[lower == 0], replace(visits, extra=1)), (lower[lower != 0], visits)]


@dataclass(frozen=True)
class _Visits:
    """N(θ) as a function of w(θ). It is a value, so that the float filter can keep a table of it."""

    c_numerator: fmpz
    c_denominator: fmpz
    first_stage: int
    horizon: int | None
    extra: int

    def __call__(self, weight: int) -> Real:
        return self.extra + _tail(self.c_numerator * weight, self.c_denominator, self.first_stage, self.horizon)


def check_first_stage(truth: Truth, first_stage: int) -> None:
    """t₀, before which no parameter in Lo can lead θ0 by K_t: (t₀ − 2)·ρ < c·log(t₀ − 1).

    One stage adds at most ρ to a lead. The two sides of (t − 1)·ρ < c·log t are equal at t = 1 and their difference is
    convex, so the last such stage vouches for the rest.
    """
    game = truth.game
    if first_stage == 2:
        return
    most = truth.settings.exponent * log(fmpq(first_stage - 1)) / (first_stage - 2)
    rows = game.rows_played(np.arange(game.count))
    for cell, lower in truth.doubtful.cells_for_lead(rows, most):
        own = game.laws_in(cell, np.array([truth.true]))
        rho = largest_log_ratio(game.laws_in(cell, lower), own)
        require(rho < most, "first_stage is too late.")


def check_compensation(truth: Truth, given: object) -> Compensation:
    """The premises of the bound under C2 (B4): both lemmas with h_s in place of I, and h_s(θ, j) ≤ step on H."""
    fields = record(given, {"s", "M", "delta", "step"})
    s = read_s(fields["s"])
    m = read_literal(fields["M"])
    delta = read_literal(fields["delta"])
    step = read_literal(fields["step"])
    require(
        truth.conditions.c2[truth.true] and truth.higher.size, "the bound under C2 (B4) needs C2 and a higher value."
    )
    require(0 < s < 1 and m > 0 and delta > 0, "the bound under C2 (B4) needs 0 < s < 1 and M, delta > 0.")

    h = Divergence("h", s)
    holds = Constants(h, m, delta).hold(truth) and Constants(h, m).hold(truth)
    require(holds, "an inequality of the bound under C2 (B4) fails with these constants.")
    for played, column in truth.doubtful.stages_for_step(truth.higher, h, step):
        require(at_least(step, partial(truth.information, h, played, played, column)), "the step is too small.")
    return Compensation(s, m, delta, step)


def _sum_of_terms_at_zero(prices: Prices, parameters: Parameters, menu: Menu) -> Real:
    return prices.sum_of_terms(parameters, np.ones_like(parameters), menu, ZERO)


@lru_cache(maxsize=2**12)
def _tail(numerator: fmpz, denominator: fmpz, first: int, last: int | None) -> Real:
    """A bound on Σ t^(−power) from first to last. Each later term is at most its integral from t − ½ to t + ½."""
    if last is not None and last < first:
        return ZERO
    power = fmpq(numerator, denominator)
    half = fmpq(1, 2)
    beyond = ZERO if last is None else arb(last + half) ** (1 - power)
    integral = (arb(first + half) ** (1 - power) - beyond) / (power - 1)
    return arb(first) ** -power + integral
