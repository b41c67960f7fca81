"""The proven upper bounds at the stages of the grid, each worked out only if play comes near it."""

from fractions import Fraction
from functools import partial

import numpy as np
from flint import fmpq

from certeq.checks.bounds.upper import Bounds, loss_ceilings
from certeq.checks.conditions.information import information_of
from certeq.model.numeric import Floats, Integers
from certeq.sim.confirmation.judging import exceeds
from certeq.sim.environment.true_game import Environment
from certeq.symbolic.strategies import Estimator, Strategy

_MARGIN = 2
"""A bound comes from a search, so it follows from those at other stages only roughly."""


class Ceilings:
    """An estimator's bound never falls with n, and the MLE's grows no faster than n. So one gives limits on others.

    for_every_n: the certificate's bound for an estimator, if it has one.
    """

    def __init__(
        self,
        environment: Environment,
        strategy: Strategy,
        exponent: fmpq,
        stages: Integers,
        for_every_n: Fraction | None,
    ) -> None:
        self._stages = stages
        self._known: dict[int, Fraction] = {}
        self._least = np.zeros(len(stages))
        self._is_mle = isinstance(strategy, Estimator) and not strategy.biased
        if isinstance(strategy, Estimator):
            bounds = Bounds(information_of(environment.solved), environment.true, exponent)
            self._work_out = partial(bounds.at_horizon, strategy, bound=for_every_n)
        else:
            self._known.update(
                enumerate(loss_ceilings(environment.solved, environment.true, strategy, exponent, stages))
            )
        self.at_horizon = self._at(len(stages) - 1)

    def crossed(self, losses: Floats, least_rate: float, level: float) -> dict[int, Fraction]:
        """The bounds that these losses, by stage and run, are shown to exceed, by their place in the grid."""
        found = {}
        for place in np.flatnonzero(losses.mean(axis=1) > self._least).tolist():
            least = least_rate * self._stages.item(place)
            comes_near = exceeds(losses[place], least, self._least.item(place), level)
            if comes_near and exceeds(losses[place], least, float(self._at(place)), level):
                found[place] = self._at(place)
        return found

    def _at(self, place: int) -> Fraction:
        if place not in self._known:
            stage = self._stages.item(place)
            self._known[place] = self._work_out(stage)
            shares = np.where(self._stages >= stage, 1, self._is_mle * self._stages / stage)
            self._least = np.maximum(self._least, shares * float(self._known[place]) / _MARGIN)
        return self._known[place]
