"""A certificate's claims, gathered by unknown and by level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import attrgetter

from certeq.checks.certificate.document import Certificate, ParameterClaims, largest
from certeq.checks.certificate.unknowns.axes import Axis, axes_of
from certeq.checks.certificate.unknowns.causes import Causes, find_causes
from certeq.model.factors import Cell

UPPER_BOUNDS = (
    "mle.bound",
    "mle.bound_at_horizon",
    "value_biased.bound",
    "value_biased.bound_at_horizon",
    "value_biased.log_coefficient",
    "cost_biased.bound",
    "cost_biased.bound_at_horizon",
    "cost_biased.log_coefficient",
)
LOWER_LIMITS = ("mle.linear_rate", "any_learner.log_coefficient", "value_biased.log_floor", "cost_biased.log_floor")


@dataclass(frozen=True)
class Tally:
    """Some true games: how many there are, and in how many each thing is so.

    largest: the largest of each figure over them, by its place in the certificate. An upper bound is None unless
        every game has one, and a lower limit is 0 where none is proven.
    """

    games: int
    C1_fails: int
    C2_fails: int
    mle_linear: int
    mle_open: int
    largest: Mapping[str, Fraction | None]


@dataclass(frozen=True)
class Level(Tally):
    """The games with one level of an unknown. label: its value; for a factor, the means of its cells."""

    label: str


@dataclass(frozen=True)
class Answers(Causes):
    """What is proven of one unknown. cells: as rows and columns, those whose laws depend on it.

    floor: the most, under any truth, that rivals which differ in this unknown add to the floor of any learner.
    """

    name: str
    cells: tuple[Cell, ...]
    levels: tuple[Level, ...]
    floor: Fraction


@dataclass(frozen=True)
class ByUnknown:
    """declared: False if the unknowns are factors that were found from the laws.

    positions: for each game of the certificate, the position of its level among those of each unknown.
    worst: for each figure whose largest is above 0, the positions of the games that have that largest.
    """

    declared: bool
    unknowns: tuple[Answers, ...]
    positions: tuple[tuple[int, ...], ...]
    overall: Tally
    worst: Mapping[str, tuple[int, ...]]


def by_unknown(certificate: Certificate) -> ByUnknown | None:
    """None if the family has neither unknowns nor factors."""
    axes = axes_of(certificate.game)
    if not axes:
        return None
    parameters = certificate.parameters
    overall = _tally(parameters)
    worst = {
        figure: tuple(k for k, claims in enumerate(parameters) if attrgetter(figure)(claims) == amount)
        for figure, amount in overall.largest.items()
        if amount
    }
    unknowns = tuple(
        Answers(
            **vars(causes),
            name=axis.name,
            cells=axis.cells,
            levels=_levels(axis, parameters),
            floor=max(_floor_through(axis, true, claims) for true, claims in enumerate(parameters)),
        )
        for axis, causes in zip(axes, find_causes(certificate, axes), strict=True)
    )
    positions = tuple(zip(*(axis.levels.tolist() for axis in axes), strict=True))
    return ByUnknown(certificate.game.grid is not None, unknowns, positions, overall, worst)


def _levels(axis: Axis, parameters: Sequence[ParameterClaims]) -> tuple[Level, ...]:
    members: list[list[ParameterClaims]] = [[] for _ in axis.labels]
    for claims, level in zip(parameters, axis.levels.tolist(), strict=True):
        members[level].append(claims)
    return tuple(Level(**vars(_tally(games)), label=label) for games, label in zip(members, axis.labels, strict=True))


def _tally(games: Sequence[ParameterClaims]) -> Tally:
    figures = {figure: largest(map(attrgetter(figure), games)) for figure in UPPER_BOUNDS}
    for figure in LOWER_LIMITS:
        figures[figure] = max(filter(None, map(attrgetter(figure), games)), default=Fraction(0))
    return Tally(
        games=len(games),
        C1_fails=sum(not claims.C1 for claims in games),
        C2_fails=sum(not claims.C2 for claims in games),
        mle_linear=sum(claims.mle.growth == "linear" for claims in games),
        mle_open=sum(claims.mle.growth == "open" for claims in games),
        largest=figures,
    )


def _floor_through(axis: Axis, true: int, claims: ParameterClaims) -> Fraction:
    """Some of a floor's rivals are a witness by themselves, so this is a floor too."""
    floor = claims.any_learner.witness
    rivals = floor.rivals if floor else ()
    return Fraction(sum(weight for rival, weight in rivals if axis.levels[rival] != axis.levels[true]))
