"""Parameters that can never be the MLE, because others always stay at least as likely (docs/theory/traps.md, B5)."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from certeq.checks.traps.observations import Observations
from certeq.model.numeric import Mask
from certeq.symbolic.games import solve_game

Team = tuple[tuple[int, int], ...]
"""Parameters with positive integer weights. Its probability of an observation is their weighted geometric mean."""


class Dominance(NamedTuple):
    """The MLE stays among the estimates: on their relevant rows, each other parameter trails one of the teams."""

    estimates: tuple[int, ...]
    teams: tuple[Team, ...]


@lru_cache(maxsize=1)
def by_single_leaders(seen: Observations, comparisons: int = 30_000) -> Dominance:
    """The leaders tried are the true parameter, and as many of the first as so many comparisons pay for."""
    count = seen.family.shape[0]
    leaders = list(dict.fromkeys([seen.true, *range(min(count, comparisons // seen.ratios.size))]))
    leading = np.array([_leads(seen, leader) for leader in leaders])
    rows = seen.rows_of([0])
    while True:
        behind = np.all(leading[:, rows], axis=1)
        possible = ~behind.any(axis=0)
        played = seen.rows_of(possible)
        if (played == rows).all():
            needed = sorted({leaders[k] for k in behind[:, ~possible].argmax(axis=0).tolist()})
            return Dominance(tuple(np.flatnonzero(possible).tolist()), tuple(((leader, 1),) for leader in needed))
        rows = played


def by_teams(seen: Observations) -> Dominance:
    """At most as large a set as by single leaders, for a game solved per parameter and round."""
    estimates, count = [0], seen.family.shape[0]
    rows = seen.rows_of([0])
    while True:
        teams = {k: _team(seen, k, rows) for k in range(count) if k not in estimates}
        estimates += [k for k, team in teams.items() if not team]
        played = seen.rows_of(estimates)
        if (played == rows).all():
            return Dominance(tuple(sorted(estimates)), tuple(sorted({team for team in teams.values() if team})))
        rows = played


def _leads(seen: Observations, leader: int) -> Mask:
    """By row and θ, whether θ comes after the leader and is never likelier there."""
    (count, height, _), place = seen.family.shape, seen.information.place
    ratios = seen.ratios.reshape(height, -1, count)
    own = ratios[:, :, place[leader], None]
    leads: Mask = np.all(ratios >= own - 2 * seen.error, axis=1).take(place, axis=1) & (np.arange(count) > leader)
    # The first estimate's rows are always played, so only those that trail there matter.
    leads &= leads[seen.relevant[:, 0]].all(axis=0)
    if leads.any():
        ids = seen.family.law_ids[:, seen.rows, seen.columns].T
        close = seen.steps > seen.steps[:, leader, None] - 2 * seen.error
        for observation, other in np.argwhere(close & (ids != ids[:, leader, None]) & leads[seen.rows]).tolist():
            chances = seen.chances(observation)
            leads[seen.rows[observation], other] &= chances[other] <= chances[leader]
    return leads


def _team(seen: Observations, trailer: int, rows: Mask) -> Team | None:
    """A team with a member before the trailer, under which no observation on these rows is less likely."""
    observations = np.flatnonzero(rows[seen.rows] & np.isfinite(seen.steps[:, trailer]))
    leads = (seen.steps[observations] - seen.steps[observations, trailer, None]).T
    members = np.flatnonzero(np.isfinite(leads).all(axis=1) & (np.arange(len(leads)) != trailer))
    if not members.size or members[0] > trailer:
        return None
    chances = [seen.chances(observation) for observation in observations.tolist()]

    def beats(team: Team) -> bool:
        total = sum(weight for _, weight in team)
        return all(prod(chance[k] ** weight for k, weight in team) >= chance[trailer] ** total for chance in chances)

    if single := next(filter(beats, (((k, 1),) for k in members[members < trailer].tolist())), None):
        return single
    table = np.rint(leads[members] * 2**30).astype(np.int64)
    if not table.any() or (saddle := solve_game(fmpq_mat(table[:, table.any(axis=0)].tolist()))).value < -2:
        return None
    for total in (2, 3, 4, 6, 12, 60, 1000):
        weights = np.rint([float(share) * total for share in saddle.x]).astype(int)
        weights[0] += not weights[members < trailer].any()
        if beats(team := tuple(zip(members[weights > 0].tolist(), weights[weights > 0].tolist(), strict=True))):
            return team
    return None
