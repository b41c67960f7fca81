"""The recorded signs about a point, as a short list of conditions on irreducible polynomials."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from flint import fmpq, fmpq_mpoly

from certeq.model.parametric import Symbol
from certeq.symbolic.parametric.field import Boundary, Signs
from certeq.symbolic.parametric.places import Point

Relation = Literal[">", "==", "!="]

Box = Sequence[Sequence[fmpq]]
"""The least and the greatest value of each symbol."""

_MAX_BOXES = 40
_MAX_EXPANDED = 4


class Condition(NamedTuple):
    """`polynomial relation 0`. The polynomial is irreducible, with coprime whole coefficients."""

    polynomial: fmpq_mpoly
    relation: Relation

    @property
    def curve(self) -> str:
        """A key that is the same for all conditions with these zeros."""
        return str(self.polynomial / self.polynomial.leading_coefficient())


class Conditions:
    """A maker of conditions from recorded signs. It leaves out the factors with no zero within the symbols' ranges."""

    def __init__(self, symbols: Sequence[Symbol]) -> None:
        self._box = [(symbol.low, symbol.high) for symbol in symbols]
        self._factors: dict[Boundary, list[tuple[str, fmpq_mpoly, int]]] = {}

    def of(self, signs: Signs, point: Point) -> list[Condition]:
        """Conditions that hold at the point, and under which each sign is as it is there."""
        found: dict[str, Condition] = {}
        for boundary, sign in signs.items():
            for key, factor, power in self._factored(boundary):
                own = point.sign(factor)
                if not own:
                    found[key] = Condition(factor, "==")
                    break
                if sign and power % 2:
                    found[key] = Condition(factor * own, ">")
                elif sign:
                    found.setdefault(key, Condition(factor, "!="))
        return sorted(
            found.values(),
            key=lambda entry: (entry.relation != "==", entry.polynomial.total_degree(), len(entry.polynomial)),
        )

    def _factored(self, boundary: Boundary) -> list[tuple[str, fmpq_mpoly, int]]:
        if boundary not in self._factors:
            factors = boundary.polynomial.factor()[1]
            self._factors[boundary] = [
                (str(factor), factor, power) for factor, power in factors if _may_vanish(factor, self._box)
            ]
        return self._factors[boundary]

    def pruned(self, conditions: Sequence[Condition]) -> list[Condition]:
        """The conditions, less those that the tightest bounds on single symbols imply. All must hold at one point."""
        box = [list(ends) for ends in self._box]
        bounds = {}
        for condition in conditions:
            polynomial = condition.polynomial
            used = _used(polynomial)
            if condition.relation == "!=" or polynomial.total_degree() != 1 or len(used) != 1:
                continue
            (symbol,) = used
            slope = polynomial.leading_coefficient()
            root = -polynomial(*[fmpq(0)] * len(box)) / slope
            ends = (0, 1) if condition.relation == "==" else (int(slope < 0),)
            for end in ends:
                tighter = root <= box[symbol][1] if end else root >= box[symbol][0]
                if tighter:
                    box[symbol][end] = root
                    bounds[symbol, end] = condition
        kept = [bounds[key] for key in sorted(bounds) if bounds[key].relation == ">"]
        others = (condition for condition in conditions if not any(condition is bound for bound in kept))
        kept += [entry for entry in others if entry.relation == "==" or _may_vanish(entry.polynomial, box)]
        return sorted(kept, key=lambda condition: condition.relation != "==")


def _used(polynomial: fmpq_mpoly) -> list[int]:
    return [k for k, degree in enumerate(polynomial.degrees()) if degree > 0]


def _may_vanish(polynomial: fmpq_mpoly, whole: Box) -> bool:
    """Whether the polynomial may have a zero in the box.

    False only with a proof: on each of a few boxes that cover the whole, the Taylor series keeps one sign.
    """
    used = _used(polynomial)
    linear = polynomial.total_degree() == 1
    sign = Point(tuple(low for low, _ in whole)).sign(polynomial)
    if not sign or (len(used) > _MAX_EXPANDED and not linear):
        return True
    boxes = [whole]
    for count, box in enumerate(boxes):
        middle = tuple((low + high) / 2 for low, high in box)
        if count > _MAX_BOXES or Point(middle).sign(polynomial) != sign:
            return True
        moves = (
            (low + high + (high - low) * x) / 2 for (low, high), x in zip(box, polynomial.context().gens(), strict=True)
        )
        if sum(map(abs, polynomial.compose(*moves).coeffs()), fmpq(0)) >= 2 * abs(polynomial(*middle)):
            if linear:
                return True
            k = max(used, key=lambda k: (box[k][1] - box[k][0]) / (whole[k][1] - whole[k][0] or 1))
            boxes += [[*box[:k], half, *box[k + 1 :]] for half in ((box[k][0], middle[k]), (middle[k], box[k][1]))]
    return False
