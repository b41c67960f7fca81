"""From a symbolic family to its pieces, or to the set about one point."""

from typing import Any

import sympy
from flint import fmpq

from certeq.checks.regions.checker import SymbolicChecker
from certeq.checks.regions.closed_forms import is_bounded, piecewise, writer
from certeq.checks.regions.conditions import Condition, Conditions
from certeq.checks.regions.merging import Segment, finding_of, merged
from certeq.checks.regions.results import Neighbourhood, ParameterFormulas, Piece
from certeq.checks.regions.sweep import SignCell, sweep
from certeq.model.parametric import ParametricFamily
from certeq.symbolic.parametric.notation import Expression, Notation, algebraic, rational
from certeq.symbolic.parametric.places import Point
from certeq.symbolic.parametric.reals import Real


def pieces_of(family: ParametricFamily) -> tuple[Piece, ...]:
    (symbol,) = family.symbols
    checker = SymbolicChecker(family, on_line=True)
    notation = Notation(family.symbols)
    sign_cells = list(sweep(checker, Real.of(symbol.low), Real.of(symbol.high)))
    return tuple(
        Piece(*map(algebraic, segment.ends), **_fields(family, segment, notation))
        for segment in merged(checker, sign_cells)
    )


def neighbourhood_of(family: ParametricFamily, coordinates: tuple[fmpq, ...]) -> Neighbourhood:
    checker = SymbolicChecker(family, on_line=False)
    notation = Notation(family.symbols)
    point = Point(coordinates)
    finding, signs = checker.examine(point)
    conditions = Conditions(family.symbols)
    return Neighbourhood(
        dict(zip(family.symbol_names, map(rational, coordinates), strict=True)),
        tuple(relation(condition, notation) for condition in conditions.pruned(conditions.of(signs, point))),
        **_fields(family, Segment.of(SignCell(checker.field, point, finding)), notation),
    )


def relation(condition: Condition, notation: Notation) -> Expression:
    """With the negative terms moved to the other side, and a lone constant on the right."""
    terms = sympy.Add.make_args(notation.polynomial(condition.polynomial))
    left = sympy.Add(*(term for term in terms if not term.could_extract_minus_sign()))
    right = left - sympy.Add(*terms)
    stated = sympy.Rel(left, right, condition.relation, evaluate=False)
    stated = stated.reversed if left.is_number else stated
    scale = stated.lhs.as_coeff_Mul()[0] if stated.rhs.is_number else 1
    return stated.func(stated.lhs / scale, stated.rhs / scale, evaluate=False)


def _fields(family: ParametricFamily, segment: Segment, notation: Notation) -> dict[str, Any]:
    finding = segment.sign_cells[0].finding
    shared = {"segment": segment, "family": family}
    if isinstance(finding, str):
        return shared | {"valid": False, "reason": finding}
    statement = finding.statement
    write = writer(segment, notation)
    sign = family.signed(fmpq(1))
    parameters = tuple(
        ParameterFormulas(
            name,
            write(finding.games.values[k] * sign),
            tuple(map(write, segment.strategies[k, "x"])),
            _y_star(segment, k, notation),
            statement.rows[k],
            statement.columns[k],
            *statement.by_true[k],
        )
        for k, name in enumerate(family.names)
    )
    return {
        **shared,
        **statement.whole._asdict(),
        "valid": True,
        "C1": statement.C1,
        "bounded": is_bounded(segment),
        "refused_pins": tuple(family.names[k] for k in statement.refused) or None,
        "parameters": parameters,
    }


def _y_star(segment: Segment, parameter: int, notation: Notation) -> tuple[Expression, ...]:
    write = writer(segment, notation)
    weights = segment.strategies.get((parameter, "y"))
    if weights:
        return tuple(map(write, weights))
    own = (map(write, finding_of(sign_cell).games.saddles[parameter].y) for sign_cell in segment.sign_cells)
    return tuple(piecewise(weights, segment.sign_cells, notation) for weights in zip(*own, strict=True))
