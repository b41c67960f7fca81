"""Loss and information under one true parameter, for each estimate and column."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from flint import fmpq

from certeq.checks.conditions.information import Information
from certeq.checks.conditions.solved import solve_family
from certeq.model.family import Family
from certeq.model.laws import Divergence, Enclosure
from certeq.model.rationals import round_down, round_up, to_fraction
from certeq.model.results import HIDDEN, OPTIONAL, Result

if TYPE_CHECKING:
    from certeq.symbolic.named_laws import Formulas


@dataclass(frozen=True)
class Interval:
    """Proven ends. They are equal for a rational, and both `math.inf` for an infinite divergence."""

    lower: Fraction | float
    upper: Fraction | float


@dataclass(frozen=True)
class ColumnDivergences:
    """Under x*(θ): the loss d (2.4), the truncated divergence I (2.9), and the plain one Î (2.8)."""

    column: int
    d: Interval
    I: Interval  # noqa: E741 - the paper's name
    I_hat: Interval


@dataclass(frozen=True)
class EstimateDivergences:
    """The loss and the information in each column, while the parameter of this name is the estimate."""

    name: str
    columns: tuple[ColumnDivergences, ...]


@dataclass(frozen=True, repr=False)
class Divergences(Result):
    """The loss and the information of each estimate when `true` is true. M0: the truncation of (2.9)."""

    view = "divergences"

    true: str
    M0: Fraction
    parameters: tuple[EstimateDivergences, ...]
    family: Family = field(metadata=HIDDEN)
    formulas: "tuple[Formulas, ...] | None" = field(default=None, metadata=OPTIONAL)


def divergence_table(family: Family, true: int, truncation: fmpq | None) -> Divergences:
    solved = solve_family(family)
    information = Information(solved)
    divergence = information.truncated(truncation)
    untruncated = Divergence("I", information.default_truncation)

    def entry(played: int, column: int) -> ColumnDivergences:
        where = true, played, solved.x_star[played], column
        loss = to_fraction(solved.loss(true, played, column))
        truncated = plain = _outward(information.exactly(divergence, *where))
        if information.has_exclusions and information.is_infinite(*where):
            plain = Interval(math.inf, math.inf)
        elif divergence != untruncated:
            plain = _outward(information.exactly(untruncated, *where))
        return ColumnDivergences(column, Interval(loss, loss), truncated, plain)

    parameters = tuple(
        EstimateDivergences(name, tuple(entry(played, column) for column in range(len(family.columns))))
        for played, name in enumerate(family.names)
    )
    return Divergences(family.names[true], to_fraction(divergence.level), parameters, family, closed_forms(family))


def closed_forms(family: Family) -> "tuple[Formulas, ...] | None":
    """The divergences of the family's named laws, if it has any. Only then is SymPy loaded."""
    if not family.named_kinds:
        return None
    from certeq.symbolic.named_laws import formulas_of

    return formulas_of(family)


def _outward(ends: Enclosure) -> Interval:
    if ends.lower == ends.upper:
        return Interval(to_fraction(ends.lower), to_fraction(ends.upper))
    return Interval(round_down(ends.lower, 16), round_up(ends.upper, 16))
