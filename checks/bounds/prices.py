"""What each wrong estimate can cost: price_s and term of docs/theory/bounds.md.

Amounts are kept as logarithms, so that laws 1e-200 apart overflow nothing.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import arb, fmpq

from certeq.checks.conditions.information import Information
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats
from certeq.model.precision import float_log, working_precision
from certeq.model.rationals import round_up, upper_end

_TRUSTED = 1e7
"""Floats are used, with their error added, for a loss or an information this many times that error."""
_SLACK = fmpq(2, 10**9)
"""Far more than the rounding of the logarithms, and room for a verifier that rounds in another way."""


def log_of(amount: fmpq) -> float:
    return float_log(amount) if amount.p > 0 else -np.inf


def ceiling(logarithm: float) -> Fraction | None:
    """The amount as a decimal of 9 digits, rounded up; None if it is infinite."""
    if not np.isfinite(logarithm):
        return None if logarithm > 0 else Fraction(0)
    with working_precision(64):
        amount = upper_end(arb(logarithm).exp())
    return round_up(amount * (1 + _SLACK), 9)


def total(logarithms: Floats | Sequence[float]) -> float:
    return float(np.logaddexp.reduce(logarithms))


class Prices:
    """The prices under one true parameter. Arrays run over θ in `Information.order`."""

    def __init__(self, information: Information, true: int) -> None:
        self.information, self.true = information, true
        self.ratios = information.finite_ratios(true)
        solved, order = information.solved, information.order
        self._hidden = solved.hidden_from(true)[order].T
        self._known: dict[Divergence, Floats] = {}

        self._losses = losses = information.losses(true)
        losses[self._hidden & ~solved.violating(true)[order].T] = -1
        self.log_losses = np.full(losses.shape, -np.inf)
        clear = losses > _TRUSTED * information.loss_error
        np.log(losses + information.loss_error, out=self.log_losses, where=clear)
        self.log_losses += log_of(information.scale)
        for column, place in np.argwhere(~clear & (losses >= -information.loss_error)).tolist():
            self.log_losses[column, place] = log_of(solved.loss(true, order[place], column))
        self._losing = self.log_losses > -np.inf
        self.log_worst: Floats = self.log_losses.max(axis=0)

    @cached_property
    def largest_loss(self) -> fmpq:
        """The largest d⁺ of all, exactly."""
        information = self.information
        near = self._losing & (self._losses >= self._losses.max() - 2 * information.loss_error)
        losses = (information.solved.loss(self.true, information.order[p], j) for j, p in np.argwhere(near).tolist())
        return max(losses, default=fmpq(0))

    def log_prices(self, s: fmpq) -> Floats:
        """log price_s(θ), with the sharper g_s."""
        divergence = Divergence("g", s)
        if divergence not in self._known:
            self._known[divergence] = self._log_quotients(divergence).max(axis=0)
        return self._known[divergence]

    def log_terms(self, menu: Sequence[fmpq], thresholds: Floats | float) -> tuple[Floats, list[fmpq]]:
        """log term(θ, b) over a menu of s, and for each θ the s that gives it."""
        options = np.array([self.log_prices(s) + np.log1p(float(s) * thresholds) for s in menu])
        return options.min(axis=0), [menu[best] for best in options.argmin(axis=0).tolist()]

    def log_slopes(self) -> Floats:
        """log max_j d⁺/Î: each θ's share of β."""
        quotients = self._log_quotients(Divergence("I", self.information.default_truncation))
        slopes: Floats = np.where(self._learned(Divergence("g", fmpq(0))) > 0, -np.inf, quotients).max(axis=0)
        return slopes

    def _learned(self, divergence: Divergence) -> Floats:
        if not divergence.level and not self.information.has_exclusions:
            return np.zeros(self._losses.shape)
        return self.information.under_own_mix(self.information.cells(divergence, self.true, self.ratios))

    def _log_quotients(self, divergence: Divergence) -> Floats:
        """log d⁺ over the information, by column and θ, with 0/0 = 0 and positive/0 = ∞."""
        information = self.information
        learned, error = self._learned(divergence), information.error(divergence)
        informed = self._losing & (~self._hidden if divergence.level else learned > 0)
        clear = learned > _TRUSTED * error
        logs = np.full(learned.shape, -np.inf)
        np.log(learned - error, out=logs, where=informed & clear)
        for column, place in np.argwhere(informed & ~clear).tolist():
            played = information.order[place]
            exact = information.exactly(divergence, self.true, played, information.solved.x_star[played], column)
            logs[column, place] = log_of(exact.lower)
        quotients = np.full(logs.shape, -np.inf)
        np.subtract(self.log_losses, logs, out=quotients, where=self._losing)
        return quotients
