"""A set of parameters that the MLE never leaves, by induction on the stages (docs/theory/traps.md, B5)."""

import numpy as np

from certeq.checks.verifier.arithmetic import ONE, each, power, product, total
from certeq.checks.verifier.fields import integer, pairs, require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.trap import MAX_STATES, mle_of, updated
from certeq.checks.verifier.zones import check_zones
from certeq.model.normal_form import listed, record

MAX_WEIGHT = 10_000

Team = dict[int, int]
"""Each member's weight."""


def check_reach(game: CheckedGame, true: int, witness: object) -> set[int]:
    """The estimates of the witness, which is rejected unless it proves that the MLE stays among them."""
    fields = record(witness, {"estimates", "teams"}, {"zones", "states"})
    estimates = set(game.positions(fields["estimates"]))
    require(0 in estimates, "the estimates leave out the first parameter, where the MLE starts.")
    rows = game.rows_played(sorted(estimates))
    others = set(range(game.count)) - estimates
    teams = listed(fields["teams"])
    require(len(teams) <= game.count, "there are more teams than parameters.")
    for team in teams:
        others -= _trailing(game, true, _read_team(game, team), others, rows)
    zones = listed(fields.get("zones", []))
    if "states" in fields:
        _check_states(game, true, integer(fields["states"], 1, MAX_STATES), estimates)
    if zones:
        check_zones(game, true, zones, estimates, estimates | others)
    require("states" in fields or zones or not others, "a parameter outside the estimates trails no team.")
    return estimates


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


def _check_states(game: CheckedGame, true: int, most: int, estimates: set[int]) -> None:
    """List every vector of likelihood ratios that play can reach."""
    states = [[ONE] * game.count]
    known = {str(states[0])}
    for ratios in states:
        estimate = mle_of(ratios)
        require(estimate in estimates, "play can reach an MLE that is not among the estimates.")
        alive = np.flatnonzero([ratio > 0 for ratio in ratios])
        for seen in game.observations(true, game.telling_cells(game.rows[estimate], alive)):
            after = updated(game, ratios, seen)
            # Text is the key because hashing an fmpq is slow.
            key = str(after)
            if key not in known:
                known.add(key)
                states.append(after)
            require(len(states) <= most, "play can reach more states than the witness says.")


def _read_team(game: CheckedGame, given: object) -> Team:
    entries = pairs(given, "a member of a team must be a parameter and a weight.")
    members = game.positions([member for member, _ in entries])
    weights = [integer(weight, 1, MAX_WEIGHT) for _, weight in entries]
    return dict(zip(members, weights, strict=True))
