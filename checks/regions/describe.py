"""From a symbolic family to its pieces, or to the set about one point."""

from typing import Any

import sympy
from flint import fmpq

from certeq.checks.regions.analyst import Analyst
from certeq.checks.regions.closed_forms import is_bounded, piecewise, writer
from certeq.checks.regions.conditions import Condition, Conditions
from certeq.checks.regions.merging import Stretch, finding_of, merged
from certeq.checks.regions.results import Neighbourhood, ParameterFormulas, Piece
from certeq.checks.regions.sweep import Patch, sweep
from certeq.model.parametric import ParametricFamily
from certeq.symbolic.parametric.notation import Expression, Notation, algebraic, rational
from certeq.symbolic.parametric.places import Point
from certeq.symbolic.parametric.reals import Real


def pieces_of(family: ParametricFamily) -> tuple[Piece, ...]:
    (symbol,) = family.symbols
    analyst = Analyst(family, on_line=True)
    notation = Notation(family.symbols)
    patches = list(sweep(analyst, Real.of(symbol.low), Real.of(symbol.high)))
    return tuple(
        Piece(*map(algebraic, stretch.ends), **_fields(family, stretch, notation))
        for stretch in merged(analyst, patches)
    )


def neighbourhood_of(family: ParametricFamily, coordinates: tuple[fmpq, ...]) -> Neighbourhood:
    analyst = Analyst(family, on_line=False)
    notation = Notation(family.symbols)
    point = Point(coordinates)
    finding, signs = analyst.examine(point)
    conditions = Conditions(family.symbols)
    return Neighbourhood(
        dict(zip(family.symbol_names, map(rational, coordinates), strict=True)),
        tuple(relation(condition, notation) for condition in conditions.pruned(conditions.of(signs, point))),
        **_fields(family, Stretch.of(Patch(analyst.field, point, finding)), notation),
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


def _fields(family: ParametricFamily, stretch: Stretch, notation: Notation) -> dict[str, Any]:
    finding = stretch.patches[0].finding
    shared = {"stretch": stretch, "family": family}
    if isinstance(finding, str):
        return shared | {"valid": False, "reason": finding}
    statement = finding.statement
    write = writer(stretch, notation)
    sign = family.signed(fmpq(1))
    parameters = tuple(
        ParameterFormulas(
            name,
            write(finding.games.values[k] * sign),
            tuple(map(write, stretch.strategies[k, "x"])),
            _y_star(stretch, k, notation),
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
        "bounded": is_bounded(stretch),
        "refused_pins": tuple(family.names[k] for k in statement.refused) or None,
        "parameters": parameters,
    }


def _y_star(stretch: Stretch, parameter: int, notation: Notation) -> tuple[Expression, ...]:
    write = writer(stretch, notation)
    weights = stretch.strategies.get((parameter, "y"))
    if weights:
        return tuple(map(write, weights))
    own = (map(write, finding_of(patch).games.saddles[parameter].y) for patch in stretch.patches)
    return tuple(piecewise(weights, stretch.patches, notation) for weights in zip(*own, strict=True))
