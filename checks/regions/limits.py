"""The sizes past which a symbolic family is refused before any work is done."""

from collections.abc import Iterable

from certeq.model.errors import LimitError
from certeq.model.expressions import RationalFunction
from certeq.model.family import Family
from certeq.model.parametric import Formula, NamedFormula, ParametricFamily

MAX_PARAMETERS = 200
MAX_CELLS = 5_000
MAX_VARYING = 24
MAX_SIDE = 16
MAX_DEGREE = 64
MAX_MOVED_CELLS = 20_000
MAX_MOVED_SIDE = 30


def refuse_too_large(family: ParametricFamily) -> None:
    count, height, width = family.shape
    _limit(count, MAX_PARAMETERS, "parameters")
    _limit(family.law_ids.size, MAX_CELLS, "cells in all")
    degrees = list(map(_degrees, family.laws))
    rows = [sorted(_row_degree(degrees[law] for law in row) for row in game) for game in family.law_ids.tolist()]
    varying = sum(map(any, rows))
    _limit(varying, MAX_VARYING, "parameters with symbols in their entries")
    if varying:
        _limit(min(height, width), MAX_SIDE, "actions for the player with fewer")
    # A value is a ratio of determinants, each on at most so many rows.
    _limit(max(sum(game[-min(height, width) :]) for game in rows), MAX_DEGREE, "as the degree that a value may reach")


def can_move_an_entry(family: Family) -> bool:
    count, height, width = family.shape
    return count <= MAX_PARAMETERS and family.law_ids.size <= MAX_MOVED_CELLS and min(height, width) <= MAX_MOVED_SIDE


def _degrees(law: Formula) -> tuple[int, dict[str, int]]:
    """A bound on the degree of its mean's numerator, and the degree of each denominator."""
    terms: list[tuple[RationalFunction, ...]]
    if isinstance(law, NamedFormula):
        terms = [(number,) for number in law.numbers]
    else:
        terms = [(reward, chance) for reward, _, chance in law]
    numerator = max(sum(max(int(part.numerator.total_degree()), 0) for part in term) for term in terms)
    return numerator, {str(part.denominator): int(part.denominator.total_degree()) for term in terms for part in term}


def _row_degree(laws: Iterable[tuple[int, dict[str, int]]]) -> int:
    """A bound on the degree of a row, once it is cleared of its denominators."""
    numerators, denominators = zip(*laws, strict=True)
    distinct = {text: degree for degrees in denominators for text, degree in degrees.items()}
    return int(max(numerators) + sum(distinct.values()))


def _limit(amount: int, most: int, what: str) -> None:
    if amount > most:
        raise LimitError(
            f"the family has {amount:,} {what}, and the limit for regions is {most:,}. "
            "Make it smaller, or check a grid of values with `certeq sweep`."
        )
