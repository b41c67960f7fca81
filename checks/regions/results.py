"""What `certeq regions` returns. Exact numbers and formulas are SymPy expressions, and text in the JSON."""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy

from certeq.checks.conditions.choices import Verdict
from certeq.checks.regions.closed_forms import ClosedForms, closed_forms
from certeq.checks.regions.merging import Segment
from certeq.model.parametric import ParametricFamily
from certeq.model.results import HIDDEN, OPTIONAL, Result, plain
from certeq.symbolic.parametric.notation import Expression, Notation, exact

if TYPE_CHECKING:
    from certeq.checks.regions.plane import Plane


class SymbolicResult(Result):
    def _in_plain_types(self) -> object:
        return _as_text(self)


def _as_text(value: Any) -> Any:
    if isinstance(value, sympy.Basic):
        return exact(value)
    if isinstance(value, tuple):
        return tuple(map(_as_text, value))
    if isinstance(value, dict):
        return {key: _as_text(entry) for key, entry in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        shown = (entry.name for entry in fields(value) if entry.metadata != HIDDEN)
        return replace(value, **{name: _as_text(getattr(value, name)) for name in shown})
    return value


@dataclass(frozen=True)
class ParameterFormulas:
    """One parameter's game, solved, and the conditions when it is true. The value is in the user's sign."""

    name: str
    value: Expression
    x_star: tuple[Expression, ...]
    y_star: tuple[Expression, ...]
    relevant_rows: tuple[int, ...]
    relevant_columns: tuple[int, ...]
    C1_choices: Verdict
    C2: bool
    C3: bool


@dataclass(frozen=True, kw_only=True)
class Region:
    """A set of values of the symbols, with what is proven at each of its points.

    valid: False where the entries are no game. `reason` then says why, and the verdicts are None.
    C1, C1_choices, C2, C3: of the whole family. C1 is for the x* given here.
    bounded: the value-biased loss is proven bounded under every parameter, by C2 or by β = 0.
    refused_pins: the parameters whose pinned x* is not in the relative interior here, and has been replaced.
    """

    valid: bool
    reason: str | None = field(default=None, metadata=OPTIONAL)
    C1: bool | None = None
    C1_choices: Verdict | None = None
    C2: bool | None = None
    C3: bool | None = None
    bounded: bool | None = None
    refused_pins: tuple[str, ...] | None = field(default=None, metadata=OPTIONAL)
    parameters: tuple[ParameterFormulas, ...] = ()
    segment: Segment = field(metadata=HIDDEN, repr=False, compare=False)
    family: ParametricFamily = field(metadata=HIDDEN, repr=False, compare=False)

    def closed_forms(self, true: str) -> ClosedForms:
        """Find the losses, divergences and constants in this region, as formulas.

        Args:
            true: the name of the true parameter.

        Returns:
            A `ClosedForms`, with SymPy expressions.

        Raises:
            InputError: if no parameter has that name.
        """
        return closed_forms(self.family, self.segment, self.family.index(true), Notation(self.family.symbols))


@dataclass(frozen=True)
class Piece(Region):
    """A single point if `from_` equals `to`, and otherwise the open interval between them."""

    from_: Expression
    to: Expression

    @property
    def is_point(self) -> bool:
        """Whether the piece is a single point."""
        return bool(self.from_ == self.to)


@dataclass(frozen=True)
class Neighbourhood(Region):
    """The points of the symbols' ranges at which all the `conditions` hold. `at` is one of them."""

    at: dict[str, Expression]
    conditions: tuple[Expression, ...]


@dataclass(frozen=True, repr=False)
class Regions(SymbolicResult):
    """The solutions and the verdicts of a family, as its symbols vary.

    pieces: the whole range of one symbol, in order. around: in their place, the set about one point.

    formulas: whether the JSON and the printed form include the closed forms.
    """

    view = "regions"

    symbols: dict[str, tuple[Expression, Expression]]
    pieces: tuple[Piece, ...]
    around: Neighbourhood | None = field(metadata=OPTIONAL)
    family: ParametricFamily = field(metadata=HIDDEN)
    formulas: bool = field(metadata=HIDDEN)

    @property
    def regions(self) -> tuple[Region, ...]:
        """The `pieces`, or else `around` alone."""
        return (self.around,) if self.around else self.pieces

    @cached_property
    def plane(self) -> "Plane":
        """For two symbols, the map of their ranges."""
        from certeq.checks.regions.plane import map_plane

        return map_plane(self.family)

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        entries = [document["around"]] if self.around else document["pieces"]
        for region, entry in zip(self.regions, entries, strict=True):
            # The place reads best first, but a subclass's fields come last.
            for key in [key for key in entry if key not in ("from", "to", "at", "conditions")]:
                entry[key] = entry.pop(key)
            for parameter in entry["parameters"] if self.formulas else ():
                forms = region.closed_forms(parameter["name"])
                parameter["closed_forms"] = plain(_as_text(forms)) | {"latex": forms.latex()}
        return document
