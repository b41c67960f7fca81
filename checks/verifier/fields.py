"""Readers of a certificate's fields. Whatever is malformed or false is an `InputError`."""

from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq

from certeq.model.errors import InputError
from certeq.model.family import Mix
from certeq.model.normal_form import listed
from certeq.model.rationals import read_literal, refuse_huge_denominator


def require(condition: object, message: str) -> None:
    """Reject the certificate, with this reason, unless the condition holds."""
    if not condition:
        raise InputError(message)


def optional(fields: Mapping[str, Any], key: str, default: Any) -> Any:
    """A field that may be null or left out."""
    given = fields.get(key)
    return default if given is None else given


def integer(given: object, least: int, most: int) -> int:
    if type(given) is not int or not least <= given <= most:
        raise InputError(f"expected a whole number from {least} to {most}.")
    return given


def pairs(given: object, message: str) -> list[list[Any]]:
    """A list of lists of two."""
    entries = list(map(listed, listed(given)))
    require(set(map(len, entries)) <= {2}, message)
    return entries


def numbers(given: object, size: int) -> Mix:
    """A list of so many exact numbers, none negative."""
    entries = listed(given)
    if len(entries) != size:
        raise InputError(f"expected {size} numbers, not {len(entries)}.")
    vector = tuple(map(read_literal, entries))
    refuse_huge_denominator(vector)
    require(min(vector, default=0) >= 0, "a weight is negative.")
    return vector


def distribution(given: object, size: int) -> Mix:
    mix = numbers(given, size)
    require(sum(mix, fmpq(0)) == 1, "the weights do not sum to 1.")
    return mix


def support(mix: Sequence[fmpq]) -> list[int]:
    return [action for action, weight in enumerate(mix) if weight]


def read_s(given: object) -> fmpq:
    """The s of h_s or g_s."""
    s = read_literal(given)
    require(0 <= s <= 1 and s.q <= 10**12, "s must be from 0 to 1, of at most 12 digits.")
    return s


def read_menu(given: object) -> list[fmpq]:
    """The values of s that a witness offers."""
    entries = listed(given)
    require(len(entries) <= 64, "there are more than 64 values of s.")
    return [read_s(entry) for entry in entries]
