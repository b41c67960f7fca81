"""A single history into a trap. The MLE moves alike under every true parameter, so one route serves many."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.traps.closed import Rivals
from certeq.checks.traps.observations import Observations
from certeq.checks.traps.trap import History, Observation, State, Trap, fit_to_write
from certeq.model.numeric import Floats, Indices
from certeq.model.rationals import round_down, round_up, to_fmpq


@dataclass(eq=False)
class Route:
    """A history towards a violation. From the stage `start` on, it keeps to the anchor's rows in that column.

    seen: the row, column and outcome of each stage. estimates: the MLE before each stage, and after the last.
    rivals: the other groups' leaders, from `start` on. ratios: by stage from there and rival, above λ(rival)/λ(anchor).
    """

    seen: list[tuple[int, int, int]]
    estimates: list[int]
    start: int
    rivals: Rivals
    ratios: Floats

    def trap(self, true: int, length: int) -> Trap | None:
        """The proof that so many stages of this history trap the MLE, under this true parameter."""
        solved = self.rivals.violation.solved
        family = solved.family
        closure = self.rivals.closure(true, self.ratios[length - self.start])
        if closure is None:
            return None
        state = State.closed(self.estimates[length], closure)
        if not length:
            return Trap((state,))
        counts = Counter(self.seen[:length])
        chances = (family.finite_law(true, i, j).chance(outcome) ** times for (i, j, outcome), times in counts.items())
        chance = prod(chances, start=self._row_chances[length])
        rate = chance * to_fmpq(state.rate)
        gain = max(family.means[law] for law in family.law_ids[true].ravel().tolist()) - solved.values[true]
        offset = length * (gain + rate) + chance * to_fmpq(state.offset)
        if not fit_to_write(rate, offset):
            return None
        places = {observation: place for place, observation in enumerate(counts)}
        observations = tuple(Observation(i, j, str(family.outcomes[outcome])) for i, j, outcome in counts)
        order = tuple(places[observation] for observation in self.seen[:length])
        return Trap((state,), History(observations, order, round_down(rate), round_up(offset)))

    @cached_property
    def _row_chances(self) -> list[fmpq]:
        """For each length, the chance that player 1 draws the history's rows."""
        x_star = self.rivals.violation.solved.x_star
        chances = [fmpq(1)]
        for (row, _, _), estimate in zip(self.seen, self.estimates, strict=False):
            chances.append(chances[-1] * x_star[estimate][row])
        return chances


class Offer(NamedTuple):
    """A route with the true parameters that it may trap, the best length for each, and the logarithm of that rate."""

    route: Route
    truths: Indices
    lengths: Indices
    log_rates: Floats

    @classmethod
    def of(cls, route: Route, observations: Observations, history: list[int]) -> "Offer":
        """history: the route's stages, as numbered in the observations."""
        violation = route.rivals.violation
        information = observations.information
        group = np.flatnonzero(violation.groups == violation.groups[violation.anchor])
        truths = group[violation.losses(group) > 8 * information.loss_error]
        row_chances = information.mixes[observations.rows[history], information.place[route.estimates[:-1]]]
        own = np.log(row_chances) + observations.true_logs[history]
        steps = observations.steps[:, truths][history] + own[:, None]
        log_chances = np.vstack([np.zeros(len(truths)), steps.cumsum(axis=0)])[route.start :]
        holding = _holding_chances(route, truths)
        log_holding = np.log(holding, out=np.full_like(holding, -np.inf), where=holding > 0)
        log_rates = log_chances + log_holding + np.log(violation.losses(truths))
        return cls(route, truths, route.start + log_rates.argmax(axis=0), log_rates.max(axis=0))


def _holding_chances(route: Route, truths: Indices) -> Floats:
    """By stage from the route's `start` and by true parameter, a bound on the chance that the trap holds."""
    tolerable = route.rivals.tolerable(truths)
    _, firsts, places = np.unique(tolerable.sum(axis=0), return_index=True, return_inverse=True)
    options = [route.rivals.threats(tolerable[:, first]) for first in firsts]
    chances = np.array([np.max([threats.chance(route.ratios) for threats in own], axis=0) for own in options])
    return np.asarray(chances.reshape(len(firsts), len(route.ratios)).T[:, places])
