"""What each wrong estimate can cost: price_s and term of docs/theory/bounds.md.

Amounts are kept as logarithms, so that laws 1e-200 apart overflow nothing.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np
from flint import arb, fmpq

from certeq.checks.conditions.information import Information
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.precision import float_log, working_precision
from certeq.model.rationals import round_up, upper_end

_TRUSTED = 1e5
"""Floats are used, with their error added, for a loss or an information this many times that error."""
_LEAST_LOSS = 1e-200
"""A smaller loss is only kept as a logarithm."""
_FEW_TERMS = 200
_SLACK = fmpq(2, 10**9)
"""Far more than the rounding of the logarithms, and room for a verifier that rounds in another way."""
_EXCLUSION = Divergence("g", fmpq(0))


def log_of(amount: fmpq) -> float:
    """The logarithm to within a few roundings of its size or of 1, and -inf for an amount that is not positive."""
    if amount.p <= 0:
        return -np.inf
    return math.log(amount) if amount.height_bits() < 1000 else float_log(amount)


def ceiling(logarithm: float) -> Fraction | None:
    """The amount as a decimal of 9 digits, rounded up; None if it is infinite."""
    if not np.isfinite(logarithm):
        return None if logarithm > 0 else Fraction(0)
    with working_precision(64):
        amount = upper_end(arb(logarithm).exp())
    return round_up(amount * (1 + _SLACK), 9)


def total(logarithms: Floats | Sequence[float]) -> float:
    """The logarithm of a sum, from those of its terms."""
    if len(logarithms) <= _FEW_TERMS:
        return float(np.logaddexp.reduce(logarithms))
    terms = np.asarray(logarithms)
    largest = float(terms.max())
    return largest + math.log(np.exp(terms - largest).sum()) if math.isfinite(largest) else largest


class Prices:
    """The prices under one true parameter. Arrays run over θ in `Information.order`.

    losses: upper bounds on d⁺ in units of `Information.scale`, by column and θ, but 0 where d⁺ is below `_LEAST_LOSS`.
    losing: whether d > 0.
    """

    def __init__(self, information: Information, true: int) -> None:
        self.information = information
        self.true = true
        solved = information.solved
        self._log_scale = log_of(information.scale)
        self._hidden = solved.hidden_from(true).T.take(information.order, axis=1)
        self._known: dict[tuple[int, ...], tuple[Sequence[fmpq], Floats]] = {}

        error = information.loss_error
        losses = information.losses(true)
        losses[self._hidden & ~solved.violating(true).T.take(information.order, axis=1)] = -1
        self.losing: Mask = losses > _TRUSTED * error
        self.losses: Floats = (losses + error) * self.losing
        self._faint: dict[tuple[int, int], float] = {}
        self._settle((losses >= -error) & ~self.losing)

    def _settle(self, doubtful: Mask) -> None:
        """Work out these losses exactly, once for each x* and column."""
        information = self.information
        solved = information.solved
        columns, places = np.divmod(np.flatnonzero(doubtful), doubtful.shape[1])
        firsts = solved.first_with_mix[information.order[places]]
        exact_loss = cache(partial(solved.loss, self.true))
        for column, place, first in zip(columns.tolist(), places.tolist(), firsts.tolist(), strict=True):
            loss = exact_loss(first, column)
            if loss.p > 0:
                self.losing[column, place] = True
                share = float(loss / information.scale)
                if share > _LEAST_LOSS:
                    self.losses[column, place] = share
                else:
                    self._faint[column, place] = log_of(loss)

    @cached_property
    def log_worst(self) -> Floats:
        """log max_j d⁺(θ, j)."""
        logs = self._logs_of(self.losses.max(axis=0))
        for (_, place), log_loss in self._faint.items():
            logs[place] = max(logs[place], log_loss)
        return logs

    @cached_property
    def largest_loss(self) -> fmpq:
        """The largest d⁺ of all, exactly."""
        information = self.information
        solved = information.solved
        near = self.losing & (self.losses >= self.losses.max() - max(3 * information.loss_error, _LEAST_LOSS))
        columns, places = np.divmod(np.flatnonzero(near), near.shape[1])
        stages = set(zip(solved.first_with_mix[information.order[places]].tolist(), columns.tolist(), strict=True))
        return max((solved.loss(self.true, played, column) for played, column in stages), default=fmpq(0))

    def log_prices(self, menu: Sequence[fmpq]) -> Floats:
        """log price_s(θ), with the sharper g_s, by s and θ. The menu must rise."""
        # The same objects come back, and their identity is far cheaper to hash than their value.
        key = tuple(map(id, menu))
        if key not in self._known:
            positive = menu if menu[0] else menu[1:]
            parts = [] if menu[0] else [self._log_prices_at_zero[None]]
            if positive:
                learned, error = self.information.own_g(positive, self.true)
                parts.append(self._log_maxima("g", positive, learned, error, self._hidden))
            self._known[key] = menu, np.concatenate(parts)
        return self._known[key][1]

    def log_terms(self, menu: Sequence[fmpq], thresholds: Floats | None = None) -> tuple[Floats, Indices]:
        """log term(θ, b) over a menu of s, and for each θ the place of the s that gives it. By default b is 0."""
        options = self.log_prices(menu)
        if thresholds is not None:
            options = options + np.log1p(np.outer(list(map(float, menu)), thresholds))
        return options.min(axis=0), options.argmin(axis=0)

    def log_slopes(self) -> Floats:
        """log max_j d⁺/Î: each θ's share of β."""
        information = self.information
        level = information.default_truncation
        learned, _, error = information.under_mixes(Divergence("I", level), self.true, len(information.order))
        infinite = self._excluded > 0 if information.has_exclusions else None
        slopes: Floats = self._log_maxima("I", [level], learned[None], error, self._hidden, infinite)[0]
        return slopes

    @cached_property
    def _excluded(self) -> Floats:
        """g_0, the chance of an outcome that θ excludes. It is positive just where the true one is."""
        return self.information.under_mixes(_EXCLUSION, self.true, len(self.information.order)).own

    @cached_property
    def _log_prices_at_zero(self) -> Floats:
        if not self.information.has_exclusions:
            return np.where(self.losing.any(axis=0), np.inf, -np.inf)
        error = self.information.error(_EXCLUSION)
        prices: Floats = self._log_maxima("g", [fmpq(0)], self._excluded[None], error, self._excluded <= 0)[0]
        return prices

    def _log_maxima(
        self,
        kind: Literal["g", "I"],
        levels: Sequence[fmpq],
        learned: Floats,
        error: float,
        nothing: Mask,
        infinite: Mask | None = None,
    ) -> Floats:
        """log max_j of d⁺ over the information, by level and θ, with 0/0 = 0 and positive/0 = ∞.

        learned: the information by level, column and θ. nothing, infinite: where it is 0, and where it counts as ∞.
        """
        information = self.information
        counted = self.losing if infinite is None else self.losing & ~infinite
        by_floats = counted & (learned > _TRUSTED * error)
        for column, place in self._faint:
            by_floats[:, column, place] = False
        quotients = np.fmax(learned - error, error)
        np.divide(self.losses, quotients, out=quotients)
        quotients *= by_floats
        logs = self._logs_of(quotients.max(axis=1))
        logs[:, (counted & nothing).any(axis=0)] = np.inf
        for flat in np.flatnonzero(counted & ~nothing & ~by_floats).tolist():
            level, column, place = map(int, np.unravel_index(flat, learned.shape))
            played = information.order[place]
            mix = information.solved.x_star[played]
            exact = information.exactly(Divergence(kind, levels[level]), self.true, played, mix, column)
            loss = self.losses[column, place]
            log_loss = math.log(loss) + self._log_scale if loss else self._faint[column, place]
            logs[level, place] = max(logs[level, place], log_loss - log_of(exact.lower))
        return logs

    def _logs_of(self, amounts: Floats) -> Floats:
        """The logarithms of amounts that are given in units of the scale."""
        with np.errstate(divide="ignore"):
            return np.log(amounts) + self._log_scale
