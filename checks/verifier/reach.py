"""A set of parameters that the MLE never leaves, by induction on the stages (docs/theory/traps.md, B5)."""

from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import ZERO, each, power, product, total
from certeq.checks.verifier.fields import integer, pairs, require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.likelihoods import likelihoods_of
from certeq.checks.verifier.states import States
from certeq.checks.verifier.trap import MAX_STATES
from certeq.checks.verifier.visits import Leads, check_visits
from certeq.checks.verifier.zones import check_zones
from certeq.model.normal_form import listed, record
from certeq.model.numeric import Indices, Mask

MAX_WEIGHT = 10_000

Team = dict[int, int]
"""Each member's weight."""


class Reached(NamedTuple):
    """The MLE is among the `priced` estimates, but for stages that lose at most `other_loss` in all."""

    priced: set[int]
    other_loss: fmpq = ZERO


def check_reach(game: CheckedGame, true: int, witness: object) -> Reached:
    """Reject the witness unless it proves that the MLE stays among its estimates, and what its visits lose."""
    fields = record(witness, {"estimates", "teams"}, {"zones", "states", "visits", "twins"})
    estimates = set(game.positions(fields["estimates"]))
    require(0 in estimates, "the estimates leave out the first parameter, where the MLE starts.")
    rows = game.rows_played(sorted(estimates))
    others = set(range(game.count)) - estimates
    teams = listed(fields["teams"])
    require(len(teams) <= game.count, "there are more teams than parameters.")
    require(fields.get("twins", True) is True, "twins must be true, or be left out.")
    if "twins" in fields:
        others -= _behind_twins(game, true, rows)
    for team in teams:
        others -= _trailing(game, true, _read_team(game, team), others, rows)
    zones = listed(fields.get("zones", []))
    states = States(game, true, integer(fields["states"], 1, MAX_STATES), estimates) if "states" in fields else None
    leads: Leads | None = states.leads if states else None
    if zones:
        leads = check_zones(game, true, zones, estimates, estimates | others)
    visits = listed(fields.get("visits", []))
    if leads is None:
        require(not others, "a parameter outside the estimates trails no team.")
        require(not visits, "visits need states or zones.")
        return Reached(estimates)
    visited, loss = check_visits(game, true, visits, leads, states)
    return Reached(estimates - visited, loss)


def _trailing(game: CheckedGame, true: int, team: Team, others: set[int], rows: list[int]) -> set[int]:
    """Those that come after a member, and have p^W ≤ Π p_member^weight for every observation on these rows."""
    total_weight = sum(team.values())
    first = min(team)
    behind = np.array([other for other in each(others) if other > first], dtype=np.intp)
    for seen in game.observations(true, game.cells_of(rows)):
        if behind.size == 0:
            break
        own = {member: game.chance(member, seen.row, seen.column, seen.outcome) for member in team}
        ceiling = product(*(power(own[member], weight) for member, weight in team.items()))
        if ceiling < 1:
            laws, chances = game.chances(seen, behind)
            ahead = {law for law, chance in chances.items() if total([power(chance, total_weight), -ceiling]) > 0}
            if ahead:
                behind = behind[[law not in ahead for law in laws]]
    return set(behind.tolist())


def _behind_twins(game: CheckedGame, true: int, rows: list[int]) -> set[int]:
    """Those that come after another with their laws on these rows, but for at most one cell.

    In that cell the true law must make each outcome likelier than theirs does, and a twin must have it.
    """
    likelihoods = likelihoods_of(game)
    cells = game.telling_cells(rows, likelihoods.everyone)
    behind = _after_the_first(likelihoods.groups(tuple(cells)))
    for cell in cells:
        laws = game.family.law_ids[:, cell[0], cell[1]]
        worse = set(laws.tolist())
        for seen in game.observations(true, [cell]):
            _, chances = game.chances(seen, likelihoods.everyone)
            worse = {law for law in worse if chances[law] < seen.chance}
        if worse:
            rest = likelihoods.groups(tuple(other for other in cells if other != cell))
            has_twin = np.isin(rest, rest[laws == laws[true]])
            behind |= np.isin(laws, list(worse)) & has_twin & _after_the_first(rest)
    return set(np.flatnonzero(behind).tolist())


def _after_the_first(groups: Indices) -> Mask:
    """Whether each parameter comes after another of its group."""
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(firsts[places] < np.arange(len(groups)))


def _read_team(game: CheckedGame, given: object) -> Team:
    entries = pairs(given, "a member of a team must be a parameter and a weight.")
    members = game.positions([member for member, _ in entries])
    weights = [integer(weight, 1, MAX_WEIGHT) for _, weight in entries]
    return dict(zip(members, weights, strict=True))
