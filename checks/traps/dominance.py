"""Parameters that can never be the MLE, because others always stay at least as likely (docs/theory/traps.md, B5)."""

from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from certeq.checks.traps.observations import Observations, groups_in
from certeq.model.family import Family
from certeq.model.numeric import Indices, Mask
from certeq.symbolic.games import solve_game

Team = tuple[tuple[int, int], ...]
"""Parameters with positive integer weights. Its probability of an observation is their weighted geometric mean."""


class Dominance(NamedTuple):
    """The MLE stays among the estimates: on their relevant rows, each other parameter trails one of the teams.

    twins: whether some trail their twins instead.
    """

    estimates: tuple[int, ...]
    teams: tuple[Team, ...]
    twins: bool = False


@lru_cache(maxsize=2)
def by_single_leaders(observations: Observations, comparisons: int = 30_000, twins: bool = False) -> Dominance:
    """The estimates that are left when each team is one parameter, and twins count too if so asked.

    Those tried as a team are the true parameter, and as many of the first as so many comparisons pay for.
    """
    count = observations.family.shape[0]
    leaders = list(
        dict.fromkeys([observations.true, *range(min(count, comparisons // observations.information.ratio_count))])
    )
    leading = np.array([_dominated_by(observations, leader) for leader in leaders])
    if not twins and not leading.any():
        return _everyone(count)
    rows = observations.rows_of([0])
    while True:
        dominated = np.all(leading[:, rows], axis=1)
        behind_teams = dominated.any(axis=0)
        behind_twins = _behind_twins(observations, rows) if twins else np.zeros(count, bool)
        possible = ~behind_teams & ~behind_twins
        played = observations.rows_of(possible)
        if (played == rows).all():
            needed = sorted({leaders[k] for k in dominated[:, behind_teams & ~behind_twins].argmax(axis=0).tolist()})
            teams = tuple(((leader, 1),) for leader in needed)
            return Dominance(tuple(np.flatnonzero(possible).tolist()), teams, bool(behind_twins.any()))
        rows = played


@lru_cache(maxsize=1)
def _everyone(count: int) -> Dominance:
    return Dominance(tuple(range(count)), ())


def violators_in_reach(observations: Observations) -> list[int]:
    """The estimates that break C1, but for those that quick arguments keep the MLE from."""
    estimates = by_single_leaders(observations, twins=True).estimates
    return sorted(observations.violations.keys() & estimates)


def _behind_twins(observations: Observations, rows: Mask) -> Mask:
    """By θ, whether others with its laws on these rows, but for at most one cell, keep it from leading."""
    family = observations.family
    cells = observations.telling_cells(rows)
    behind = _after_the_first(groups_in(family, cells))
    for row, column in cells if observations.information.has_exclusions else ():
        own = family.finite_law(observations.true, row, column)
        laws = family.law_ids[:, row, column]
        distinct = np.unique(laws).tolist()
        worse = [law for law in distinct if all(family.finite_laws[law].chance(place) < p for place, p in own)]
        if worse:
            rest = groups_in(family, tuple(cell for cell in cells if cell != (row, column)))
            has_twin = np.isin(rest, rest[laws == laws[observations.true]])
            behind |= np.isin(laws, worse) & has_twin & _after_the_first(rest)
    return behind


def _after_the_first(groups: Indices) -> Mask:
    later = np.ones(len(groups), bool)
    later[np.unique(groups, return_index=True)[1]] = False
    return later


def by_teams(observations: Observations) -> Dominance:
    """The estimates that are left when any team may be used. It solves a matrix game for each parameter and round."""
    estimates = [0]
    count = observations.family.shape[0]
    rows = observations.rows_of([0])
    while True:
        teams = {k: _dominating_team(observations, k, rows) for k in range(count) if k not in estimates}
        estimates += [k for k, team in teams.items() if not team]
        played = observations.rows_of(estimates)
        if (played == rows).all():
            return Dominance(tuple(sorted(estimates)), tuple(sorted({team for team in teams.values() if team})))
        rows = played


def _dominated_by(observations: Observations, leader: int) -> Mask:
    """By row and θ, whether θ comes after the leader and is never likelier there."""
    count = observations.family.shape[0]
    later = np.arange(count) > leader
    if not observations.information.has_exclusions:
        # Two laws on the same outcomes are equal if one is nowhere the likelier.
        groups = _groups_by_row(observations.family)
        return np.asarray((groups == groups[:, leader, None]) & later)
    place = observations.information.place
    by_row = observations.ratios.reshape(len(observations.ratios), -1, count)
    own = by_row[:, :, place[leader], None]
    leads: Mask = np.all(by_row >= own - 2 * observations.error, axis=1).take(place, axis=1) & later
    # The first estimate's rows are always played, so only those that trail there matter.
    leads &= leads[observations.relevant[:, 0]].all(axis=0)
    if leads.any():
        ids = observations.family.law_ids[:, observations.rows, observations.columns].T
        close = observations.steps > observations.steps[:, leader, None] - 2 * observations.error
        undecided = close & (ids != ids[:, leader, None]) & leads[observations.rows]
        for observation, other in np.argwhere(undecided).tolist():
            chances = observations.chances(observation)
            leads[observations.rows[observation], other] &= chances[other] <= chances[leader]
    return leads


@lru_cache(maxsize=1)
def _groups_by_row(family: Family) -> Indices:
    """By row and parameter, a number that it shares with just those of the same laws in that row."""
    _, height, width = family.shape
    return np.array([groups_in(family, tuple(product([row], range(width)))) for row in range(height)])


def _dominating_team(observations: Observations, candidate: int, rows: Mask) -> Team | None:
    """A team with a member before the candidate, under which no observation on these rows is less likely."""
    possible = np.flatnonzero(rows[observations.rows] & np.isfinite(observations.steps[:, candidate]))
    leads = (observations.steps[possible] - observations.steps[possible, candidate, None]).T
    members = np.flatnonzero(np.isfinite(leads).all(axis=1) & (np.arange(len(leads)) != candidate))
    if not members.size or members[0] > candidate:
        return None
    chances = [observations.chances(observation) for observation in possible.tolist()]

    def dominates(team: Team) -> bool:
        total = sum(weight for _, weight in team)
        return all(prod(chance[k] ** weight for k, weight in team) >= chance[candidate] ** total for chance in chances)

    single = next(filter(dominates, (((k, 1),) for k in members[members < candidate].tolist())), None)
    if single:
        return single
    table = np.rint(leads[members] * 2**30).astype(np.int64)
    if not table.any():
        return None
    # The best weights maximise the least lead over the observations. A value of -2 may be rounding.
    saddle = solve_game(fmpq_mat(table[:, table.any(axis=0)].tolist()))
    if saddle.value < -2:
        return None
    for total in (2, 3, 4, 6, 12, 60, 1000):
        weights = np.rint([float(share) * total for share in saddle.x]).astype(int)
        if not weights[members < candidate].any():
            weights[0] += 1
        team = tuple(zip(members[weights > 0].tolist(), weights[weights > 0].tolist(), strict=True))
        if dominates(team):
            return team
    return None
