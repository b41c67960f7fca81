"""Zones of likelihood ratios that play never leaves (docs/theory/traps.md, "A trap that is out of reach")."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from flint import fmpq

from certeq.checks.verifier.arithmetic import ONE, each, make_room, product, quotient, size_of
from certeq.checks.verifier.fields import require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.visits import Leads
from certeq.model.normal_form import listed, record
from certeq.model.rationals import read_literal


class _Limit(NamedTuple):
    """A bound on a ratio, and whether it may be attained. The tighter of two limits is the lesser."""

    ratio: fmpq
    attained: bool


_AT_MOST_ONE = _Limit(ONE, True)


class _Zone(NamedTuple):
    """limits: bounds on λ(a)/λ(b), by (a, b), among the parameters of positive likelihood."""

    estimate: int
    alive: frozenset[int]
    limits: dict[tuple[int, int], _Limit]

    def ratios(self) -> list[fmpq]:
        return [limit.ratio for limit in self.limits.values()]

    def holds(self, inner: "_Zone") -> bool:
        if self.estimate != inner.estimate or self.alive != inner.alive:
            return False
        return all(pair in inner.limits and inner.limits[pair] <= limit for pair, limit in self.limits.items())


def check_zones(game: CheckedGame, true: int, given: list[Any], estimates: set[int], contenders: set[int]) -> Leads:
    """Play starts in a zone, and whichever contender leads after a stage, it is in a zone again.

    The result gives the zones' bounds on the MLE's leads.
    """
    zones = [_read_zone(game, zone, estimates) for zone in given]

    def is_covered(inner: _Zone) -> bool:
        return any(zone.holds(inner) for zone in each(zones, _Zone.ratios))

    everyone = frozenset(range(game.count))
    start = _Zone(0, everyone, {pair: _AT_MOST_ONE for zone in zones for pair in zone.limits})
    require(is_covered(start), "no zone holds the first stage.")
    for k, zone in enumerate(zones):
        for row, column, outcome, _ in game.observations(true, game.cells_of(game.rows[zone.estimate])):
            chances = {other: game.chance(other, row, column, outcome) for other in each(zone.alive)}
            closed = all(map(is_covered, _successors(zone, chances, contenders)))
            require(closed, f"an observation in row {row}, column {column} leads from zone {k} out of the zones.")

    def leads(estimate: int) -> list[dict[int, fmpq]]:
        own = (zone for zone in each(zones) if zone.estimate == estimate)
        return [{b: limit.ratio for (a, b), limit in each(zone.limits.items()) if a == estimate} for zone in own]

    return leads


def _successors(zone: _Zone, chances: dict[int, fmpq], contenders: set[int]) -> Iterator[_Zone]:
    """For each parameter that may lead after an observation with these chances, the limits that then hold."""
    alive = frozenset(other for other, chance in chances.items() if chance > 0)
    make_room(2 * len(zone.limits) * size_of([max(chances.values(), key=fmpq.height_bits)]))
    moved = {
        (a, b): _Limit(quotient(product(limit.ratio, chances[a]), chances[b]), limit.attained)
        for (a, b), limit in each(zone.limits.items())
        if a in alive and b in alive
    }
    for leader in alive & contenders:
        # λ(a) ≤ c·λ(k) and λ(k) ≤ λ(leader), strictly if k comes first, give a limit on λ(a)/λ(leader).
        to_leader: dict[int, _Limit] = {}
        for (a, k), limit in each(moved.items(), lambda item: [item[1].ratio]):
            found = _Limit(limit.ratio, limit.attained and k >= leader)
            to_leader[a] = min(found, to_leader.get(a, found))
        if to_leader[leader] < _AT_MOST_ONE:
            continue
        # With a limit on λ(leader)/λ(b), that gives one on λ(a)/λ(b).
        from_leader = {b: limit for (a, b), limit in moved.items() if a == leader}
        firsts = [limit.ratio for limit in to_leader.values()]
        seconds = [limit.ratio for limit in from_leader.values()]
        make_room(2 * (len(firsts) * size_of(seconds) + len(seconds) * size_of(firsts)))
        limits = dict(moved)
        for b, second in from_leader.items():
            for a, first in to_leader.items():
                found = _Limit(product(first.ratio, second.ratio), first.attained and second.attained)
                limits[a, b] = min(found, limits.get((a, b), found))
        yield _Zone(leader, alive, limits)


def _read_zone(game: CheckedGame, given: object, estimates: set[int]) -> _Zone:
    fields = record(given, {"estimate", "alive", "bounds"})
    estimate = game.position(fields["estimate"])
    alive = frozenset(game.positions(fields["alive"]))
    require(estimate in estimates, "a zone's estimate is not among the estimates.")
    limits = {(parameter, parameter): _AT_MOST_ONE for parameter in alive}
    for bound in map(listed, listed(fields["bounds"])):
        well_formed = len(bound) == 4 and bound[2] in ("<", "<=")
        require(well_formed, 'a bound must be two parameters, "<" or "<=", and a ratio.')
        upper, lower = game.positions(bound[:2])
        require({upper, lower} <= alive and (upper, lower) not in limits, "a bound is repeated or outside its zone.")
        ratio = read_literal(bound[3])
        require(ratio > 0, "a bound on a ratio is not positive.")
        limits[upper, lower] = _Limit(ratio, bound[2] == "<=")
    return _Zone(estimate, alive, limits)
