"""A verified certificate's JSON as a `Certificate` again."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from certeq.checks.certificate.document import Certificate
from certeq.checks.floors.any_learner import Cover
from certeq.checks.floors.plan import Plan
from certeq.checks.floors.rivals import Floor
from certeq.checks.floors.waiting import Waiting
from certeq.checks.traps import Reach, Trap
from certeq.checks.traps.intervals import IntervalTrap
from certeq.model.counts_form import read_counts
from certeq.model.errors import InputError
from certeq.model.family import Family
from certeq.model.grid_form import read_grid_form
from certeq.model.normal_form import read_normal_form
from certeq.model.rationals import Rounded, read_literal, to_fraction


def stored_certificate(document: Mapping[str, Any]) -> Certificate:
    """The verifier lets a certificate leave claims out, but a `Certificate` has them all."""
    claims = {key: entry for key, entry in document.items() if key != "grid"}
    try:
        certificate: Certificate = _typed(Certificate, claims)
    except (TypeError, ValueError):
        raise InputError(
            "the certificate is valid, but leaves some claims out. Run `certeq check` on it first."
        ) from None
    if document.get("grid") is not None:
        certificate = replace(certificate, game=read_grid_form(certificate.game, document["grid"]))
    if certificate.measured is None:
        return certificate
    counts = read_counts(certificate.game, document["measured"])
    return replace(certificate, game=replace(certificate.game, measurements=counts))


@cache
def _hints(kind: type) -> dict[str, Any]:
    witnesses = {witness.__name__: witness for witness in (Cover, Floor, IntervalTrap, Plan, Reach, Trap, Waiting)}
    return get_type_hints(kind, localns={**witnesses, "Repair": object})


def _typed(kind: Any, data: Any) -> Any:
    """Undo `certeq.model.results.plain`, led by the annotations."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        options = [option for option in arguments if option is not NoneType]
        if str in options and len(options) > 1:
            options = [option for option in options if (option is str) == isinstance(data, str)]
        fitting = (option for option in options if len(options) == 1 or data.keys() <= _hints(option).keys())
        return None if data is None else _typed(next(fitting), data)
    if data is None:
        raise ValueError(f"no {kind}")
    if origin is tuple:
        kinds = [arguments[0]] * len(data) if arguments[-1] is ... else arguments
        return tuple(_typed(*pair) for pair in zip(kinds, data, strict=True))
    if kind is Fraction:
        number = to_fraction(read_literal(data))
        return Rounded(number) if "." in data else number
    if kind is Family:
        return read_normal_form(data)
    if hasattr(kind, "__dataclass_fields__"):
        return kind(**{key: _typed(_hints(kind)[key], entry) for key, entry in data.items()})
    if origin is not Literal and issubclass(kind, tuple):
        return kind(*(_typed(*pair) for pair in zip(_hints(kind).values(), data, strict=True)))
    return data
