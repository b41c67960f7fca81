"""`certeq.worst_case`."""

import re
from typing import Unpack

from flint import fmpq

from certeq.checks.conditions.solved import solve_family
from certeq.checks.worst_case import DEFAULT_MEMORY, Budget, Process, WorstCase, WorstCaseLimitError, best_interval
from certeq.checks.worst_case.budget import DEFAULT_EFFORT
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.numbers import Number, read_count, read_number
from certeq.model.options import MAX_HORIZON, read_exponent, refuse_too_large
from certeq.symbolic.strategies import read_estimator

DEFAULT_TOLERANCE = fmpq(1, 10**6)

_SIZE = re.compile(r"(.*?)\s*(?:([kmgt])(i?)b?|b)?", re.IGNORECASE | re.DOTALL)
_ADVICE = {
    "memory": "with the memory allowed. Raise --memory, or ask for",
    "effort": "with the effort allowed. Raise --effort, or ask for",
    "rounding": "of floating point, and exact arithmetic is too slow here. Ask for",
}


@takes_reading
def worst_case(
    family: GameSource,
    *,
    true: str,
    horizon: Number,
    strategy: str = "value-biased",
    tolerance: Number | None = None,
    exact: bool = False,
    exponent: Number | None = None,
    memory: Number = DEFAULT_MEMORY,
    effort: Number = DEFAULT_EFFORT,
    **reading: Unpack[Reading],
) -> WorstCase:
    """Compute the loss L_n of (2.3): what a strategy loses in n stages against the worst opponent.

    Args:
        family: the games, as anything that `load` takes.
        true: the name of the true parameter.
        horizon: the number of stages, n.
        strategy: "mle", "value-biased" or "cost-biased".
        tolerance: the most that `upper` may exceed `lower` by, 1e-6 by default.
        exact: make them equal.
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.
        memory: the most to use, in bytes or as in "500MB".
        effort: the most work to do, about a second of one core to the unit.
        **reading: the keywords of `load`.

    Returns:
        A `WorstCase`, with proven `lower` and `upper` ends.

    Raises:
        InputError: if the game or an option is unusable.
        LimitError: if the tolerance is out of reach. Its `result` is the best proven interval.

    Example:
        >>> certeq.worst_case("safe-row", true="t1", strategy="mle", horizon=6, exact=True).upper
        Fraction(1, 1)
    """
    if exact and tolerance is not None:
        raise InputError("--exact leaves no room for a --tolerance. Give one or the other.")
    width = fmpq(0) if exact else DEFAULT_TOLERANCE if tolerance is None else read_number(tolerance, "tolerance")
    if width <= 0 and not exact:
        raise InputError(f"tolerance: {quoted(tolerance)} is out of range. Give a positive number, or use --exact.")
    stages = read_count(horizon, "horizon", most=MAX_HORIZON)
    work = read_number(effort, "effort")
    if not 0 < work <= 10**9:
        raise InputError(f"effort: {quoted(effort)} is out of range. Give a positive number up to 1e9.")
    budget = Budget(float(work), _read_memory(memory))
    game = load_family(family, **reading)
    process = process_of(game, true, strategy, exponent)
    result = best_interval(process, stages, width, budget).about(game)
    if result.limit:
        wanted = "the exact value" if exact else "the tolerance"
        less = "a --tolerance" if exact else "a wider --tolerance"
        raise WorstCaseLimitError(
            f"{wanted} is out of reach {_ADVICE[result.limit]} {less} or a shorter --horizon.", result
        )
    return result


def process_of(family: Family, true: object, strategy: str, exponent: object) -> Process:
    """Player 2's decision process, from a user's options."""
    estimator = read_estimator(strategy, "the worst case")
    index = family.index(true)
    power = read_exponent(exponent, family)
    family.require_finite("the worst case", "Use simulate, or the bounds of check.")
    refuse_too_large(family)
    return Process(solve_family(family), index, estimator, power)


def _read_memory(given: object) -> int:
    match = _SIZE.fullmatch(given.strip()) if isinstance(given, str) else None
    amount, prefix, binary = match.groups() if match else (given, None, None)
    base = 1024 if binary else 1000
    power = " kmgt".index((prefix or " ").lower())
    size = read_number(amount, "memory") * base**power
    if not 10**6 <= size <= 10**11:
        raise InputError(f"memory: {quoted(given)} is out of range. Give from 1MB to 100GB, with its unit, as in 2GB.")
    return int(size.floor())
