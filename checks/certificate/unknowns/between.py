"""Truths between the levels of a range, and the loss that they force on a learner with only the levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.certificate.document import Certificate
from certeq.model.errors import InputError
from certeq.model.expansion import game_at
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, Law
from certeq.model.rationals import to_fmpq, to_fraction
from certeq.model.unknowns import Grid, Unknown
from certeq.symbolic.games import solve_game

_DRAWS = 48


class Truth(NamedTuple):
    """One game between the levels, as a family of its own.

    rate: the least that any listed x* loses a stage in it, against the best reply.
    explained: whether some listed game allows every outcome of it, so that the learner always has an estimate.
    """

    world: Family
    rate: Fraction
    explained: bool


@dataclass(frozen=True)
class BetweenLevels:
    """If `true` is true, a learner that plays a listed game's x* can be made to lose at least `rate` at every stage.

    ranges: the unknowns whose levels come from a range.
    tried: the points between the levels that were tried. unexplained: those of them under which the learner may
        come to have no estimate. Of the others, `true` has the largest rate. It is None if that is 0.
    """

    ranges: tuple[str, ...]
    tried: int
    unexplained: int
    true: str | None
    rate: Fraction


def between_levels(certificate: Certificate) -> BetweenLevels | None:
    """None unless some levels come from a range."""
    grid = certificate.game.grid
    ranges = grid.ranges if grid else ()
    if not ranges:
        return None
    truths = truths_between(certificate)
    unexplained = sum(not truth.explained for truth in truths)
    costly = [truth for truth in truths if truth.explained and truth.rate]
    if not costly:
        return BetweenLevels(ranges, len(truths), unexplained, None, Fraction(0))
    worst = max(costly, key=lambda truth: truth.rate)
    return BetweenLevels(ranges, len(truths), unexplained, worst.world.names[0], worst.rate)


def truths_between(certificate: Certificate) -> list[Truth]:
    """Some points at which every range is off its levels. They are the same at each call."""
    family = certificate.game
    worlds = {world.names[0]: world for world in _worlds(family.grid)} if family.grid else {}
    if not worlds:
        return []
    distinct = {claims.x_star for claims in certificate.parameters}
    mixes = fmpq_mat([list(map(to_fmpq, mix)) for mix in distinct])
    return [Truth(world, _rate(mixes, world), _is_explained(family, world)) for world in worlds.values()]


def _worlds(grid: Grid) -> Iterator[Family]:
    ranged = [k for k, template in enumerate(grid.templates) if any(each.ranged for each in template.unknowns)]
    rng = np.random.default_rng(0)
    for draw in range(_DRAWS if ranged else 0):
        position = ranged[draw % len(ranged)]
        point = {each.name: _draw(each, rng) for each in grid.templates[position].unknowns}
        try:
            yield game_at(grid, position, point)
        except InputError:
            # A formula may be a law at the levels, and none between them.
            continue


def _draw(unknown: Unknown, rng: np.random.Generator) -> fmpq:
    """For a range, a point that is a whole number of quarters from one level to the next. Otherwise a level."""
    levels = unknown.levels
    if not unknown.ranged:
        return levels[rng.integers(len(levels))]
    step = int(rng.integers(len(levels) - 1))
    return levels[step] + (levels[step + 1] - levels[step]) * int(rng.integers(1, 4)) / 4


def _rate(mixes: fmpq_mat, world: Family) -> Fraction:
    payoffs = world.payoffs(0)
    guaranteed = max(map(min, (mixes * payoffs).tolist()))
    return to_fraction(solve_game(payoffs).value - guaranteed)


def _is_explained(family: Family, world: Family) -> bool:
    @cache
    def allows(listed: int, true: int) -> bool:
        return _allows(family.laws[listed], world.laws[true])

    true_laws = world.law_ids.ravel().tolist()
    return any(all(map(allows, game.flat, true_laws)) for game in family.law_ids)


def _allows(listed: Law, true: Law) -> bool:
    if isinstance(true, FiniteLaw) and isinstance(listed, FiniteLaw):
        return not true.is_excluded_by(listed)
    return true.kullback_leibler(listed) is not None
