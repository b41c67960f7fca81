"""The base of the results that the public functions return, and their JSON."""

import json
import math
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import Field, fields, is_dataclass
from fractions import Fraction
from functools import cache, partial
from types import NoneType
from typing import Any, ClassVar, Self

import numpy as np
from flint import fmpq

from certeq.model.collector import without_collection
from certeq.model.family import Family
from certeq.model.normal_form import normal_form
from certeq.model.rationals import exact_text
from certeq.model.showing import display

HIDDEN = {"json": "never"}
"""Metadata for a field that stays out of the JSON."""

OPTIONAL = {"json": "unless None"}
"""Metadata for a field that stays out of the JSON while it is None."""


# Declare a subclass with `repr=False`, or the dataclass would replace its display.
class Result:
    """What every result can do: become JSON, and show itself in a terminal or a notebook. Results are frozen."""

    view: ClassVar[str]
    """The module of `certeq.reports.views` that says what a person sees."""

    model_only: bool = False
    """Whether the game came from counts, and the result takes the learner's model of them as exact."""

    def about(self, family: Family) -> Self:
        """This result, marked `model_only` if the family came from counts."""
        if family.measurements is None:
            return self
        marked = copy(self)
        object.__setattr__(marked, "model_only", True)
        return marked

    @without_collection()
    def to_dict(self) -> dict[str, Any]:
        """The JSON document as plain Python data."""
        document: dict[str, Any] = plain(self._in_plain_types())
        return document | {"model_only": True} if self.model_only else document

    def _in_plain_types(self) -> object:
        """The result, with any value that `plain` does not know replaced."""
        return self

    def to_json(self) -> str:
        """The JSON document. Exact numbers and proven bounds are strings that `Fraction` reads.

        Example:
            >>> json.loads(certeq.solve([[4, 1], [1, 2]]).to_json())["parameters"][0]["value"]
            '7/4'
        """
        return json_text(self.to_dict()) + "\n"

    def __repr__(self) -> str:
        return display().text(self)

    def _repr_html_(self) -> str:
        return display().html(self)


def plain(value: Any) -> Any:
    """A value as JSON data. A field's trailing underscore, which avoids a Python keyword, is dropped."""
    kind: type = type(value)
    return _form_of(kind)(value)


@cache
def _form_of(kind: type) -> Callable[[Any], Any]:
    """How values of this type become JSON data. A certificate has very many values, of few types."""
    if issubclass(kind, NoneType | str | int):
        return lambda value: value
    if issubclass(kind, Fraction | fmpq):
        return exact_text
    if issubclass(kind, float):
        return lambda value: float(value) if math.isfinite(value) else None if math.isnan(value) else str(float(value))
    if issubclass(kind, tuple | list):
        return lambda value: list(map(plain, value))
    if issubclass(kind, Family):
        return normal_form
    if issubclass(kind, Mapping):
        return lambda value: {str(key): plain(entry) for key, entry in value.items()}
    if issubclass(kind, np.ndarray | np.generic):
        return lambda value: plain(value.tolist())
    if not is_dataclass(kind):
        raise TypeError(f"{kind.__name__} has no JSON form")
    return partial(_plain_fields, [field for field in fields(kind) if field.metadata != HIDDEN])


def _plain_fields(shown: list[Field[Any]], value: object) -> dict[str, Any]:
    document = {}
    for field in shown:
        entry = getattr(value, field.name)
        if entry is not None or field.metadata != OPTIONAL:
            document[field.name.removesuffix("_")] = plain(entry)
    return document


def json_text(data: Any, depth: int = 0) -> str:
    """JSON with the outer levels indented and the inner ones on a line each, which is both readable and quick."""
    entries = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    if depth > 2 or not any(isinstance(entry, dict | list) for entry in entries):
        return json.dumps(data)
    lines = [json_text(entry, depth + 1) for entry in entries]
    if isinstance(data, dict):
        lines = [f"{json.dumps(key)}: {line}" for key, line in zip(data, lines, strict=True)]
    opening, closing = "{}" if isinstance(data, dict) else "[]"
    margin = "\n" + "  " * depth
    return f"{opening}{margin}  " + f",{margin}  ".join(lines) + margin + closing
