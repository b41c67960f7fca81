"""Enclosures of the loss d(θ, j) of every stage, by column and θ.

The error. A loss is its amount under the first parameter, plus the change in the value, less the mean change in the
payoffs. Values and payoffs are kept as two floats, so each change is off by a relative 3u plus 2^-104, and close games
lose no digits. The mean adds a rounding for each row.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from flint import arb, fmpq, fmpz

from certeq.checks.verifier.arithmetic import ONE, quotient, shortfalls, spend
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.float_filter.rounding import Range, below, float_pairs, floats
from certeq.model.numeric import ROUNDOFF, Floats, Mask

_LEAST_FLOAT = 2.0**-1074


class Losses:
    """Losses are in units of `scale`, which puts the payoffs within [0, 1]. x: x*, by row and θ."""

    def __init__(self, conditions: Conditions, x: Floats) -> None:
        game = conditions.game
        self._game = game
        self._reached = conditions.reached
        self._x = x
        self._roundings = 2 * (game.height + 16) * ROUNDOFF
        top = max(game.family.means)
        self.scale = (top - min(game.family.means)) or ONE
        self._below_top = float_pairs(self._scaled(shortfalls(top, game.family.means)))
        self._first_below_top = self._below_top.take(game.family.law_ids[0].T, axis=1)
        high, low = float_pairs(self._scaled(shortfalls(top, game.values)))
        self._value_changes: Floats = (high[0] - high) + (low[0] - low)
        by_parameter = [floats(self._scaled(game.losses(0, played))) for played in range(game.count)]
        self._under_first = np.array(by_parameter).T.copy()
        self._first_errors = self._roundings * abs(self._under_first) + 2.0**-100

    def _scaled(self, amounts: list[fmpq]) -> list[arb]:
        scale = arb(self.scale)
        return [arb(amount) / scale for amount in amounts]

    def under(self, true: int) -> Range:
        law_ids = self._game.family.law_ids
        spend(20 + law_ids.size / 1000)
        high, low = self._first_below_top - self._below_top.take(law_ids[true].T, axis=1)
        payoffs = high + low
        value = self._value_changes.item(true)
        losses = self._under_first + value - payoffs @ self._x
        error = self._first_errors + self._roundings * (abs(value) + abs(payoffs).max())
        return Range(losses - error, losses + error)

    def are_positive(self, true: int, losses: Range) -> Mask:
        """Whether d > 0, exactly."""
        game = self._game
        positive = losses.lower > 0
        # A loss is a fraction with a known denominator, so a positive one cannot be very small.
        least = self._payoff_steps * _reciprocal_of_denominator([game.values[true]])
        unsure = ~positive & (losses.upper >= np.maximum(least, _LEAST_FLOAT))
        if not np.count_nonzero(unsure):
            return positive
        hidden = game.hiding(true)
        positive |= hidden & (self._reached < game.ranks[true])
        for first in set(game.first_with_mix[(unsure & ~hidden).any(axis=0)].tolist()):
            signs = np.array([loss > 0 for loss in game.losses(true, first)])
            positive[:, game.first_with_mix == first] = signs[:, None]
        return positive

    @cached_property
    def _payoff_steps(self) -> Floats:
        """By θ, at most 1 over the scale and over a denominator of every A(x*(θ), j). It may be 0."""
        of_means = _reciprocal_of_denominator(self._game.family.means)
        of_mixes = np.array([_reciprocal_of_denominator(x) for x in self._game.x])
        steps: Floats = of_mixes * of_means * below(quotient(ONE, self.scale)) / 2
        return steps


def _reciprocal_of_denominator(numbers: Iterable[fmpq]) -> float:
    """1 over a common denominator, within a rounding; or 0 if that is too large to be of use."""
    common = fmpz(1)
    for number in numbers:
        spend(1)
        common = common.lcm(number.q)
        if common.bit_length() > 53:
            return 0.0
    return 1 / int(common)
