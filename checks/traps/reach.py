"""A proof that the MLE never becomes a parameter that breaks C1 (docs/theory/traps.md, B5)."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.dominance import Team, by_single_leaders, by_teams
from certeq.checks.traps.graph import Graph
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
    """Whatever player 2 does, the MLE stays among the `estimates`, and none of them breaks C1.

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
    seen = observations_of(solved, true)
    return next((reach for reach in _attempts(seen) if seen.violations.keys().isdisjoint(reach.estimates)), None)


def _attempts(seen: Observations) -> Iterator[Reach]:
    """Sets that the MLE never leaves, the cheapest proofs first."""
    yield Reach(*by_single_leaders(seen))
    if best_trap(seen):
        return
    count = seen.family.shape[0]
    found = by_teams(seen) if count <= _MOST_FOR_TEAMS else by_single_leaders(seen, _COMPARISONS // count)
    yield Reach(*found)
    if nodes := Graph(seen).all_nodes(min(300, _STEPS // count)):
        yield Reach(tuple(sorted({node.estimate for node in nodes})), (), states=len(nodes))
    if count <= _MOST_FOR_ZONES and (zones := closed_zones(seen, found.estimates)):
        yield Reach(tuple(sorted({zone.estimate for zone in zones})), found.teams, zones)
