"""What each wrong estimate can cost under one true parameter, and sums of that (docs/theory/bounds.md).

Here 0/0 = 0, positive/0 = ∞ and d/∞ = 0. Parameters come as an array, with a weight w(θ) for each in another.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import (
    INFINITY,
    ZERO,
    Real,
    accurately,
    each,
    greatest,
    is_finite,
    least,
    product,
    quotient,
    total,
)
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER, Divergence
from certeq.checks.verifier.game import CheckedGame, Parameters
from certeq.model.numeric import Mask

_KEPT_FOR_EACH_PARAMETER = 16

Menu = Sequence[fmpq]
"""The values of s that a witness offers."""

Visits = Callable[[int], Real]
"""A bound on the number of stages at an estimate, from its weight. It never rises with the weight."""


class Prices:
    """The terms of the upper bounds, in rationals and balls."""

    def __init__(self, game: CheckedGame, true: int) -> None:
        self._game = game
        self._true = true
        self._known: dict[tuple[Divergence, int], Real] = {}

    def price(self, divergence: Divergence, played: int) -> Real:
        """max_j d⁺(θ, j)/divergence(θ, j)."""
        if (divergence, played) in self._known:
            return self._known[divergence, played]
        losses = self._game.losses(self._true, played)
        losing = [column for column in each(range(len(losses))) if losses[column] > 0]
        price = greatest(self._per_unit(losses[column], divergence, played, column) for column in losing)
        if len(self._known) < _KEPT_FOR_EACH_PARAMETER * self._game.count:
            self._known[divergence, played] = price
        return price

    def _per_unit(self, loss: fmpq, divergence: Divergence, played: int, column: int) -> Real:
        information = accurately(lambda: self._game.information(divergence, self._true, played, played, column))
        if information is INFINITY:
            return ZERO
        return quotient(loss, information) if information > 0 else INFINITY

    def term(self, played: int, menu: Menu, b: Real = ZERO) -> Real:
        """term(θ, b) = min_s (1 + s·b)·price_s(θ): the loss at an estimate that is used only while Λ(θ) ≤ b."""
        return least(product(1 + s * b, self.price(Divergence("g", s), played)) for s in menu)

    def capped_term(self, played: int, menu: Menu, visits: Real) -> Real:
        """min(term(θ, 0), D(θ)·N(θ)), where N(θ) bounds the stages at θ."""
        return least([self.term(played, menu), product(self.worst_loss(played), visits)])

    def slope(self, played: int) -> Real:
        """max_j d⁺(θ, j)/Î(θ, j)."""
        return self.price(KULLBACK_LEIBLER, played)

    def worst_loss(self, played: int) -> Real:
        """D(θ) = max_j d⁺(θ, j)."""
        return max(ZERO, *each(self._game.losses(self._true, played)))

    # Sums over many parameters. The float filter has a quicker upper bound on each.

    def sum_of_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, b: Real) -> Real:
        """Σ term(θ, w(θ)·b)."""
        return total(self.term(played, menu, weight * b) for played, weight in _both(parameters, weights))

    def sum_of_capped_terms(self, parameters: Parameters, weights: Parameters, menu: Menu, visits: Visits) -> Real:
        """Σ min(term(θ, 0), D(θ)·N(θ))."""
        return total(self.capped_term(played, menu, visits(weight)) for played, weight in _both(parameters, weights))

    def sum_of_slopes(self, parameters: Parameters, weights: Parameters) -> Real:
        """Σ w(θ)·max_j d⁺(θ, j)/Î(θ, j)."""
        return total(weight * self.slope(played) for played, weight in _both(parameters, weights))

    def sum_of_visits(self, weights: Parameters, visits: Visits) -> Real:
        """Σ N(θ)."""
        return total(map(visits, weights.tolist()))

    def largest_loss(self, parameters: Parameters) -> Real:
        """max D(θ)."""
        return greatest(map(self.worst_loss, parameters.tolist()))

    def has_finite_term(self, parameters: Parameters, menu: Menu) -> Mask:
        """Whether term(θ, 0) is finite."""
        return np.array([is_finite(self.term(played, menu)) for played in parameters.tolist()], dtype=bool)


def _both(parameters: Parameters, weights: Parameters) -> Iterator[tuple[int, int]]:
    return zip(parameters.tolist(), weights.tolist(), strict=True)
