"""What an event says about the parameters: in floats with a known error, and exactly."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from flint import fmpq

from certeq.model.numeric import Floats
from certeq.symbolic.lattice import log_sum

Event = tuple[int, int, int]
"""A row, a column, and the place of an outcome among the family's.

In a cell with named laws the last is instead a power, 0 to 2, and the event's count is the sum of that power of the
outcomes. The log-likelihood is linear in those counts, as it is in the others.
"""

Chance = tuple[int, int]
"""A probability or a ratio as its numerator and denominator, which hash far quicker than an fmpq."""

SUM_ERROR = 2.0**-48
"""Adding one more `logs` moves the difference of two running sums by less than this share of their size."""

LEAST_LOG = 1e-300
"""No logarithm of a ratio other than 1 is given a smaller size than this."""

LEAST_ERROR = LEAST_LOG * 1e20
"""What raising logarithms to `LEAST_LOG` can add up to in any run."""


class EventLikelihood(NamedTuple):
    """One event's probability under each parameter.

    logs: log(probability / reference) within 2 ulp, so that laws 1e-20 apart still differ; -inf where it is excluded.
    largest_log: the size of the largest finite one.
    plains: for a named law, what each parameter adds to the logarithm of its entry of `chances`.
    """

    chances: tuple[Chance, ...]
    logs: Floats
    largest_log: float
    plains: tuple[fmpq, ...] = ()


def log_ratio(above: int, below: int) -> float:
    """log(above / below) within 2 ulp, however near to 1 or far from it the ratio is."""
    if above in (0, below):
        return 0.0 if above else -math.inf
    if below < 2 * above < 4 * below:
        size = max(abs(math.log1p((above - below) / below)), LEAST_LOG)
        return size if above > below else -size
    shift = above.bit_length() - below.bit_length()
    if abs(shift) < 1000:
        return math.log(above / below)
    return shift * math.log(2) + math.log((above << max(-shift, 0)) / (below << max(shift, 0)))


def exact_lead(
    history: Iterable[tuple[EventLikelihood, int | fmpq]], a: int, b: int, bias: int, stage: int, exponent: Chance
) -> float:
    """log(λ(a) / λ(b)) − bias·log K_t to 9 digits and with its exact sign, from events and their counts.

    A count must be whole unless the event's `chances` are all equal.
    """
    p, q = exponent
    powers = Counter({stage: -bias * p})
    plain = fmpq(0)
    for event, count in history:
        if event.plains:
            plain += (event.plains[a] - event.plains[b]) * count
        ours, theirs = event.chances[a], event.chances[b]
        if ours != theirs:
            power = int(count) * q
            powers[ours[0]] += power
            powers[ours[1]] -= power
            powers[theirs[0]] -= power
            powers[theirs[1]] += power
    total = log_sum(powers, plain * q)
    # The least float keeps its sign only if it is not divided.
    return total / q or total
