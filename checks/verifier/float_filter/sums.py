"""Upper bounds in floats on the long sums of `prices.py`."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from flint import arb

from certeq.checks.verifier.arithmetic import INFINITY, ZERO, Real, spend, total
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.float_filter.rounding import Range, above, floats, sum_above
from certeq.checks.verifier.float_filter.stages import Stages
from certeq.checks.verifier.game import Parameters, members
from certeq.checks.verifier.prices import Menu, Prices, Visits
from certeq.model.numeric import Floats, Mask

_TIGHT = 2.0**-32
"""An upper bound that may be further than this share from the truth is worked out exactly."""
_LARGEST_WEIGHT = 64


class FloatPrices(Prices):
    """Upper bounds on the sums of `Prices`, within 2^-30 of them. The lower ends only tell how tight they are."""

    def __init__(self, stages: Stages) -> None:
        super().__init__(stages.tables.game, stages.true)
        self._stages = stages
        self._scale = arb(stages.tables.losses.scale)

    def sum_of_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, b: Real) -> Real:
        if parameters.size == 0:
            return ZERO
        terms = self._terms(parameters, menu, weights.astype(float) * above(b))
        return self._sum(terms, lambda k: self.term(parameters.item(k), menu, weights.item(k) * b))

    def sum_of_capped_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, visits: Visits) -> Real:
        if parameters.size == 0:
            return ZERO
        terms = self._terms(parameters, menu, 0.0)
        worst = self._worst_losses
        stages = self._visits(visits, weights)
        lower = np.minimum(terms.lower, worst.lower[parameters] * stages)
        upper = np.minimum(terms.upper, worst.upper[parameters] * stages)
        return self._sum(
            Range(lower, upper), lambda k: self.capped_term(parameters.item(k), menu, visits(weights.item(k)))
        )

    def sum_of_slopes(self, parameters: Parameters, weights: Parameters) -> Real:
        lower, upper = self._stages.prices(KULLBACK_LEIBLER)
        slopes = Range(lower[parameters] * weights, upper[parameters] * weights)
        return self._sum(slopes, lambda k: weights.item(k) * self.slope(parameters.item(k)))

    def sum_of_visits(self, weights: Parameters, visits: Visits) -> Real:
        return sum_above(self._visits(visits, weights))

    def largest_loss(self, parameters: Parameters) -> Real:
        lower, upper = self._worst_losses
        may_be_largest = upper[parameters] > lower[parameters].max(initial=0)
        return super().largest_loss(np.flatnonzero(np.bincount(self._game.first_with_mix[parameters[may_be_largest]])))

    def has_finite_term(self, parameters: Parameters, menu: Menu) -> Mask:
        return np.isfinite(self._terms(parameters, menu, 0.0).lower)

    @cached_property
    def _worst_losses(self) -> Range:
        lower, upper = self._stages.positive_losses
        return Range(lower.max(axis=0), upper.max(axis=0))

    def _visits(self, visits: Visits, weights: Parameters) -> Floats:
        """Upper bounds. A lower weight has no fewer visits, and from some weight on they hardly matter."""
        if weights.size == 0:
            return np.zeros(0)
        table = _tabulated(visits, min(_LARGEST_WEIGHT, self._game.count))
        return table.take(weights - 1, mode="clip")

    def _terms(self, parameters: Parameters, menu: Menu, thresholds: Floats | float) -> Range:
        if not menu or parameters.size == 0:
            return Range(*np.full((2, len(parameters)), np.inf))
        spend(len(menu) * (5 + self._game.count / 100))
        prices = np.array([self._stages.prices(Divergence("g", s)) for s in menu]).take(parameters, axis=2)
        if np.count_nonzero(thresholds):
            prices *= 1 + floats(menu)[:, None, None] * thresholds
        return Range(*prices.min(axis=0))

    def _sum(self, amounts: Range, exactly: Callable[[int], Real]) -> Real:
        """The sum of the upper ends, but with the exact amount in each place where the two ends are far apart."""
        lower, upper = amounts
        if not np.count_nonzero(upper):
            return ZERO
        if np.count_nonzero(np.isinf(lower)):
            return INFINITY
        tight = upper - lower <= _TIGHT * (lower + lower.sum() / max(1, len(lower)))
        others = total(map(exactly, members(~tight).tolist()))
        return self._scale * sum_above(upper[tight]) + others


@lru_cache(maxsize=16)
def _tabulated(visits: Visits, largest_weight: int) -> Floats:
    """Upper bounds on the visits, for the weights from 1 on."""
    return np.array([above(visits(weight)) for weight in range(1, largest_weight + 1)])
