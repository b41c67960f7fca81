"""The options that several commands share, and the limits that a check and its verifier must agree on."""

from flint import fmpq

from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw
from certeq.model.numbers import read_number

DEFAULT_EXPONENT = fmpq(3, 2)
SIMULATED_HORIZON = 100_000
MAX_HORIZON = 10**18
MAX_TRUNCATION = 10**6
MAX_PARAMETERS = 20_000


def read_exponent(given: object, family: Family | None = None) -> fmpq:
    """The c of K_t = t^c: the user's, else that of the certificate which the family came from, else 3/2."""
    exponent = ((family and family.exponent) or DEFAULT_EXPONENT) if given is None else read_number(given, "exponent")
    if not usable_exponent(exponent):
        raise InputError(
            f"exponent: {quoted(exponent if given is None else given)} is out of range. Give a number above 1 and "
            "at most 100, with a denominator of at most 1,000, such as 3/2."
        )
    return exponent


def read_truncation(given: object) -> fmpq | None:
    """The M0 of (2.9), or None for the default."""
    truncation = None if given is None else read_number(given, "truncation")
    if truncation is not None and not 0 < truncation <= MAX_TRUNCATION:
        raise InputError(f"truncation: {quoted(given)} is out of range. Give a positive M0 up to {MAX_TRUNCATION:,}.")
    return truncation


def usable_exponent(exponent: fmpq) -> bool:
    """Above 1, so that Σ 1/K_t converges (5.1); and plain enough that ties with K_t can be settled in integers."""
    return 1 < exponent <= 100 and exponent.q <= 1000


def refuse_too_large(family: Family) -> None:
    """A check compares every pair of parameters on every outcome of every cell, holding one parameter's share."""
    entries = family.law_ids.size * max(len(law) if isinstance(law, FiniteLaw) else 1 for law in family.laws)
    refuse_size(len(family.names), entries)


def refuse_size(count: int, entries: int) -> None:
    """Refuse so many parameters, with so many probabilities in all, if that is past the limits of a check."""
    if count > MAX_PARAMETERS or entries > 5 * 10**7 or count * entries > 10**11:
        raise InputError(
            f"the family is too large to check: {count:,} parameters, and {entries:,} probabilities. The limits are "
            "20,000, 5·10^7, and 10^11 for their product. Use fewer parameters."
        )
