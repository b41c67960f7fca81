"""The one way in which a certificate writes its game, and the strict reader of that form."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError, located, quoted
from certeq.model.family import Family, Outcome, numbered
from certeq.model.laws import NAMED_LAWS, FiniteLaw, Law, NamedLaw
from certeq.model.rationals import read_literal, refuse_huge_denominator

CERTIFICATE_FORMAT = "certeq-certificate/1"
_SURROGATE = re.compile("[\ud800-\udfff]")


def normal_form(family: Family) -> dict[str, Any]:
    """The family as a game file with `distributions`, its numbers as exact text."""
    outcomes = [str(outcome) for outcome in family.outcomes]
    laws = [cell_form(law, outcomes, str) for law in family.laws]
    game: dict[str, Any] = {} if family.name is None else {"name": family.name}
    if family.objective != "maximize":
        game["objective"] = family.objective
    for key, labels in (("rows", family.rows), ("columns", family.columns)):
        if labels != numbered(len(labels)):
            game[key] = list(labels)
    game["parameters"] = [
        {"name": name, "distributions": [[dict(laws[law]) for law in row] for row in ids]}
        | ({} if pin is None else {"x_star": [str(weight) for weight in pin]})
        for name, ids, pin in zip(family.names, family.law_ids.tolist(), family.pins, strict=True)
    ]
    return game


def cell_form(law: Law, outcomes: Sequence[str], spell: Callable[[fmpq], str]) -> dict[str, str]:
    """A law as a cell of `distributions`. outcomes: the text of each of the family's."""
    if isinstance(law, FiniteLaw):
        return {outcomes[outcome]: spell(chance) for outcome, chance in law}
    named = cast(NamedLaw, law)
    return dict(zip(named.keys(), map(spell, named.numbers), strict=True))


def named_kind(keys: Iterable[object]) -> type[NamedLaw] | None:
    """The named law, if any, that a cell with these keys holds."""
    return next((NAMED_LAWS[key] for key in keys if isinstance(key, str) and key in NAMED_LAWS), None)


def game_digest(family: Family) -> str:
    """SHA-256 of the normal form as compact JSON with sorted keys."""
    text = json.dumps(normal_form(family), sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def read_normal_form(game: object) -> Family:
    """The family of a certificate. Numbers are read literally, and anything unexpected is an error."""
    fields = record(game, {"parameters"}, {"name", "objective", "rows", "columns"})
    parameters = [record(entry, {"name", "distributions"}, {"x_star"}) for entry in listed(fields["parameters"])]
    objective = fields.get("objective", "maximize")
    if objective not in ("maximize", "minimize"):
        raise InputError('the objective must be "maximize" or "minimize".')
    grids = [[listed(row) for row in listed(entry["distributions"])] for entry in parameters]
    shapes = {(len(grid), len(row)) for grid in grids for row in grid}
    if len(shapes) != 1 or not all(grids) or any(0 in shape for shape in shapes):
        raise InputError("the parameters must have matrices of one size, with no empty part.")
    shape = shapes.pop()

    cells = [cell for grid in grids for row in grid for cell in row]
    if not all(issubclass(kind, Mapping) for kind in set(map(type, cells))):
        raise InputError("each cell must map outcomes to probabilities.")
    if not all(issubclass(kind, str) for kind in {type(chance) for cell in cells for chance in cell.values()}):
        raise InputError('each probability must be a string, such as "3/4".')
    known: dict[tuple[tuple[Any, str], ...], int] = {}
    ids = [known.setdefault(tuple(cell.items()), len(known)) for cell in cells]
    laws = [_law(tuple((text(outcome), text(chance)) for outcome, chance in cell)) for cell in known]

    pins = [tuple(map(read_literal, listed(entry["x_star"]))) if "x_star" in entry else None for entry in parameters]
    return Family.from_laws(
        laws,
        np.array(ids).reshape(len(grids), *shape),
        names=[text(entry["name"]) for entry in parameters],
        pins=pins,
        name=text(fields["name"]) if "name" in fields else None,
        objective=objective,
        **{key: [text(label) for label in listed(fields[key])] for key in ("rows", "columns") if key in fields},
    )


def _law(cell: tuple[tuple[str, str], ...]) -> NamedLaw | list[tuple[Outcome, fmpq]]:
    kind = named_kind(dict(cell))
    if kind:
        fields = record(dict(cell), set(kind.keys()))
        return kind(*(read_literal(fields[field.key]) for field in kind.fields))
    law = []
    for outcome, chance in cell:
        reward, _, signal = outcome.partition("@")
        with located(f"outcome {quoted(outcome)}"):
            law.append((Outcome(read_literal(reward), signal), read_literal(chance)))
    chances = [chance for _, chance in law]
    refuse_huge_denominator([*chances, *(outcome.reward for outcome, _ in law)])
    if sum(chances, fmpq(0)) != 1 or min(chances) < 0 or len({str(outcome) for outcome, _ in law}) < len(law):
        raise InputError("a cell is not a probability distribution over distinct outcomes.")
    return law


def record(given: object, required: set[str], optional: set[str] | None = None) -> Mapping[str, Any]:
    """A JSON object with all the required keys, and no others but the optional ones."""
    # A test for an abstract class is slow, so the usual case comes first.
    if not isinstance(given, (dict, Mapping)):
        raise InputError(f"expected an object with the keys {', '.join(sorted(required))}.")
    if not given.keys() >= required:
        raise InputError(f"the key {quoted(min(required - given.keys()))} is missing.")
    for key in given:
        if key not in required and key not in (optional or ()):
            raise InputError(f"the key {quoted(key)} is unknown.")
    return given


def listed(given: object) -> list[Any]:
    if not isinstance(given, (list, tuple)):
        raise InputError(f"expected a list, not a value of type {type(given).__name__}.")
    return list(given)


def text(given: object) -> str:
    if not isinstance(given, str):
        raise InputError(f"expected a string, not a value of type {type(given).__name__}.")
    if not given.isascii() and _SURROGATE.search(given):
        raise InputError(f"the text {given[:60]!a} holds half a Unicode character. Retype it.")
    return given
