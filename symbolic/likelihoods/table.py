"""The table of likelihoods, and the forms in which it is read."""

import math
from typing import cast

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.symbolic.likelihoods.events import Chance, Event, EventLikelihood, log_ratio
from certeq.symbolic.likelihoods.logs import LogLikelihoods
from certeq.symbolic.likelihoods.powers import power_likelihoods


class Likelihoods:
    """p_θ of each event. Entries are worked out as they are asked for."""

    def __init__(self, family: Family) -> None:
        self._family = family

    def chances(self, event: Event) -> list[fmpq]:
        """The event's probability under each parameter."""
        ids, by_law = self._by_law(event)
        return [by_law[law] for law in ids]

    def ratios(self, event: Event, true: int) -> list[Chance]:
        """p_θ0/p_θ for each θ, of an event that θ0 allows. The denominator is 0 if θ excludes it."""
        ids, by_law = self._by_law(event)
        own = by_law[ids[true]]
        ratios = {law: _parts(own / chance) if chance else (1, 0) for law, chance in by_law.items()}
        return [ratios[law] for law in ids]

    def of(self, event: Event, reference: int) -> EventLikelihood:
        """The event's probabilities, with their logarithms relative to that under the reference parameter.

        Where the reference excludes the event, another parameter serves.
        """
        ids, by_law = self._by_law(event)
        chances = {law: _parts(chance) for law, chance in by_law.items()}
        allowing = (chances[law] for law in (ids[reference], *chances) if by_law[law])
        above, below = next(allowing, (1, 1))
        logs = {law: log_ratio(p * below, q * above) for law, (p, q) in chances.items()}
        largest = max((abs(log) for log in logs.values() if log > -math.inf), default=0.0)
        return EventLikelihood(tuple([chances[law] for law in ids]), np.array([logs[law] for law in ids]), largest)

    def of_powers(self, row: int, column: int, reference: int, origin: fmpq) -> list[EventLikelihood]:
        """For a cell with named laws: the log-densities' coefficients of the powers 0, 1, … of outcome − origin."""
        ids = self._family.law_ids[:, row, column].tolist()
        laws = {law: cast(NamedLaw, self._family.laws[law]) for law in ids}
        return power_likelihoods(laws, ids, reference, origin)

    def in_floats(self, places: NDArray[np.intp]) -> LogLikelihoods:
        """The logarithms of the whole table at once, with each parameter's column at its place."""
        return LogLikelihoods(self._family.finite_laws, self._family.law_ids, places)

    def _by_law(self, event: Event) -> tuple[list[int], dict[int, fmpq]]:
        """Each parameter's law in the event's cell, and the event's probability under each of those laws."""
        row, column, outcome = event
        ids = self._family.law_ids[:, row, column].tolist()
        laws = cast(tuple[FiniteLaw, ...], self._family.laws)
        return ids, {law: laws[law].chance(outcome) for law in dict.fromkeys(ids)}


def _parts(number: fmpq) -> Chance:
    return int(number.p), int(number.q)
