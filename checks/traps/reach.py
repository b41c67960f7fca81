"""A proof that the MLE is never held at a parameter that breaks C1 (docs/theory/traps.md, B5)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.dominance import Dominance, Team, by_single_leaders, by_teams
from certeq.checks.traps.graph import StateGraph
from certeq.checks.traps.observations import Observations, observations_of
from certeq.checks.traps.search import find_trap
from certeq.checks.traps.visits import Visit, visits_of_states, visits_of_zones
from certeq.checks.traps.zones import Zone, closed_zones
from certeq.model.rationals import round_up, to_fmpq
from certeq.model.results import OPTIONAL

_MOST_FOR_TEAMS = 20
_MOST_FOR_ZONES = 10
_COMPARISONS = 100_000_000
_STEPS = 30_000
"""These two budgets are shared among the true parameters."""


@dataclass(frozen=True)
class Reach:
    """A proof that, whatever player 2 does, the MLE stays among the `estimates`.

    teams: a parameter never leads if it comes after a member of one of these, and gives no observation on the
    relevant rows of the estimates a higher probability than the team does.
    twins: a parameter never leads either if others with its laws on those rows, but for one cell, stay ahead.
    Where these do not rule out all the other parameters, one of these does:
    zones: sets of states that play never leaves.
    states: the likelihood ratios take only so many values, which the verifier lists for itself.
    visits: what each losing column can cost at the estimates that break C1, if there are any.
    """

    estimates: tuple[int, ...]
    teams: tuple[Team, ...]
    zones: tuple[Zone, ...] | None = field(default=None, metadata=OPTIONAL)
    states: int | None = field(default=None, metadata=OPTIONAL)
    visits: tuple[Visit, ...] | None = field(default=None, metadata=OPTIONAL)
    twins: bool | None = field(default=None, metadata=OPTIONAL)

    @classmethod
    def of(cls, found: Dominance) -> "Reach":
        return cls(found.estimates, found.teams, twins=found.twins or None)

    @property
    def priced(self) -> tuple[int, ...]:
        """The estimates that break no C1, and so are paid for as in B2."""
        if not self.visits:
            return self.estimates
        visited = {visit.estimate for visit in self.visits}
        return tuple(estimate for estimate in self.estimates if estimate not in visited)

    def with_visits(self, bound: Fraction | None) -> Fraction | None:
        """A bound on the whole loss, from one on the loss at the `priced` estimates."""
        if bound is None or not self.visits:
            return bound
        return round_up(to_fmpq(sum((visit.loss for visit in self.visits), bound)), 9)


def find_reach(solved: SolvedFamily, true: int) -> Reach | None:
    """A proof that every trap is out of reach, if one is found. Where C1 holds there always is one."""
    observations = observations_of(solved, true)
    fallback = None
    for reach in _attempts(observations):
        if observations.violating.any() and observations.violating[list(reach.priced)].any():
            continue
        # Zones may show a visit that finer ones rule out.
        if not (reach.visits and reach.zones):
            return reach
        fallback = fallback or reach
    return fallback


def _attempts(observations: Observations) -> Iterator[Reach]:
    """Sets that the MLE never leaves, the cheapest proofs first."""
    yield Reach.of(by_single_leaders(observations))
    yield Reach.of(by_single_leaders(observations, twins=True))
    if find_trap(observations.solved, observations.true):
        return
    count = observations.family.shape[0]
    if count <= _MOST_FOR_TEAMS:
        found = by_teams(observations)
    else:
        found = by_single_leaders(observations, _COMPARISONS // count, twins=True)
    yield Reach.of(found)
    nodes = StateGraph(observations).all_nodes(min(300, _STEPS // count))
    if nodes:
        estimates = tuple(sorted({node.estimate for node in nodes}))
        yield Reach(estimates, (), states=len(nodes), visits=visits_of_states(observations, nodes) or None)
    for zones in closed_zones(observations, found.estimates) if count <= _MOST_FOR_ZONES else ():
        estimates = tuple(sorted({zone.estimate for zone in zones}))
        yield Reach(estimates, found.teams, zones, visits=visits_of_zones(observations, zones) or None)
