"""A proof that the MLE never becomes a parameter that breaks C1 (docs/theory/traps.md, B5)."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.dominance import Team, by_single_leaders, by_teams
from certeq.checks.traps.graph import StateGraph
from certeq.checks.traps.observations import Observations, observations_of
from certeq.checks.traps.search import best_trap
from certeq.checks.traps.zones import Zone, closed_zones
from certeq.model.results import OPTIONAL

_MOST_FOR_TEAMS = 20
_MOST_FOR_ZONES = 10
_COMPARISONS = 100_000_000
_STEPS = 30_000
"""These two budgets are shared among the true parameters."""


@dataclass(frozen=True)
class Reach:
    """A proof that, whatever player 2 does, the MLE stays among the `estimates`, none of which breaks C1.

    teams: a parameter never leads if it comes after a member of one of these, and gives no observation on the
    relevant rows of the estimates a higher probability than the team does.
    Where the teams do not rule out all the other parameters, one of these does:
    zones: sets of states that play never leaves.
    states: the likelihood ratios take only so many values, which the verifier lists for itself.
    """

    estimates: tuple[int, ...]
    teams: tuple[Team, ...]
    zones: tuple[Zone, ...] | None = field(default=None, metadata=OPTIONAL)
    states: int | None = field(default=None, metadata=OPTIONAL)


def find_reach(solved: SolvedFamily, true: int) -> Reach | None:
    """A proof that every trap is out of reach, if one is found. Where C1 holds there always is one."""
    observations = observations_of(solved, true)
    return next(
        (reach for reach in _attempts(observations) if observations.violations.keys().isdisjoint(reach.estimates)), None
    )


def _attempts(observations: Observations) -> Iterator[Reach]:
    """Sets that the MLE never leaves, the cheapest proofs first."""
    yield Reach(*by_single_leaders(observations))
    if best_trap(observations):
        return
    count = observations.family.shape[0]
    found = (
        by_teams(observations) if count <= _MOST_FOR_TEAMS else by_single_leaders(observations, _COMPARISONS // count)
    )
    yield Reach(*found)
    nodes = StateGraph(observations).all_nodes(min(300, _STEPS // count))
    if nodes:
        yield Reach(tuple(sorted({node.estimate for node in nodes})), (), states=len(nodes))
    zones = closed_zones(observations, found.estimates) if count <= _MOST_FOR_ZONES else None
    if zones:
        yield Reach(tuple(sorted({zone.estimate for zone in zones})), found.teams, zones)
