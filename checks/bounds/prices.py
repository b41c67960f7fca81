"""What each wrong estimate can cost: price_s and term of docs/theory/bounds.md.

Amounts are kept as logarithms, so that laws 1e-200 apart overflow nothing.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np
from flint import fmpq

from certeq.checks.bounds.logarithms import log_of
from certeq.checks.conditions.information import Information
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats, Indices, Mask

_TRUSTED = 1e5
"""Floats are used, with their error added, for a loss or an information this many times that error."""
_LEAST_LOSS = 1e-200
"""A smaller loss is only kept as a logarithm."""
_EXCLUSION = Divergence("g", fmpq(0))


class Prices:
    """The prices under one true parameter. Arrays run over θ in `Information.order`.

    losses: upper bounds on d⁺ in units of `Information.scale`, by column and θ, but 0 where d⁺ is below `_LEAST_LOSS`.
    losing: whether d > 0.
    """

    def __init__(self, information: Information, true: int) -> None:
        self.information = information
        self.true = true
        self._log_scale = log_of(information.scale)
        self._known: dict[tuple[int, ...], tuple[Sequence[fmpq], Floats]] = {}

        error = information.loss_error
        losses = information.losses(true)
        self.losing: Mask = losses > _TRUSTED * error
        self.losses: Floats = losses + error
        self.losses *= self.losing
        self._faint: dict[tuple[int, int], float] = {}
        self._settle((losses >= -error) ^ self.losing)

    def _settle(self, doubtful: Mask) -> None:
        """Work out these losses exactly, once for each x* and column. A hidden stage loses only if it breaks C1."""
        information = self.information
        solved = information.solved
        columns, places = np.divmod(np.flatnonzero(doubtful), doubtful.shape[1])
        stages = information.order[places], columns
        unsure = solved.violating(self.true)[stages] | ~solved.hidden_from(self.true)[stages]
        firsts = solved.first_with_mix[stages[0]]
        exact_loss = cache(partial(solved.loss, self.true))
        for column, place, first in np.array([columns, places, firsts]).T[unsure].tolist():
            loss = exact_loss(first, column)
            if loss.p > 0:
                self.losing[column, place] = True
                share = float(loss / information.scale)
                if share > _LEAST_LOSS:
                    self.losses[column, place] = share
                else:
                    self._faint[column, place] = log_of(loss)

    @cached_property
    def _worst(self) -> Floats:
        worst: Floats = self.losses.max(axis=0)
        return worst

    @cached_property
    def log_worst(self) -> Floats:
        """log max_j d⁺(θ, j)."""
        logs = self._logs_of(self._worst)
        for (_, place), log_loss in self._faint.items():
            logs[place] = max(logs[place], log_loss)
        return logs

    @cached_property
    def largest_loss(self) -> fmpq:
        """The largest d⁺ of all, exactly."""
        information = self.information
        solved = information.solved
        near = self.losing & (self.losses >= self._worst.max() - max(3 * information.loss_error, _LEAST_LOSS))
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
                parts.append(self._log_maxima("g", positive, learned, error))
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
        learned, _, _, error = information.under_mixes(Divergence("I", level), self.true, len(information.order))
        infinite = self._excluded > 0 if information.has_exclusions else None
        slopes: Floats = self._log_maxima("I", [level], learned[None], error, infinite=infinite)[0]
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
        prices: Floats = self._log_maxima("g", [fmpq(0)], self._excluded[None], error, nothing=self._excluded <= 0)[0]
        return prices

    def _log_maxima(
        self,
        kind: Literal["g", "I"],
        levels: Sequence[fmpq],
        learned: Floats,
        error: float,
        *,
        nothing: Mask | None = None,
        infinite: Mask | None = None,
    ) -> Floats:
        """log max_j of d⁺ over the information, by level and θ, with 0/0 = 0 and positive/0 = ∞.

        learned: the information by level, column and θ.
        nothing: where it is 0, if not just where the stage is hidden. infinite: where it counts as ∞.
        """
        information = self.information
        lower = learned - error
        if infinite is not None:
            lower[:, infinite] = np.inf
        imprecise = ~(lower > _TRUSTED * error)
        for column, place in self._faint:
            imprecise[:, column, place] = lower[:, column, place] < np.inf
        np.copyto(lower, np.inf, where=imprecise)
        logs = self._logs_of(np.divide(self.losses, lower, out=lower).max(axis=1))
        imprecise &= self.losing
        if not imprecise.any():
            return logs
        if nothing is None:
            nothing = information.solved.hidden_from(self.true).T.take(information.order, axis=1)
        logs[(imprecise & nothing).any(axis=1)] = np.inf
        for flat in np.flatnonzero(imprecise & ~nothing).tolist():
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
