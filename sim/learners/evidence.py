"""What an observation says about the parameters: in floats with a known error, and exactly."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from certeq.model.family import Family
from certeq.model.numeric import Floats
from certeq.symbolic.lattice import log_sum

Chance = tuple[int, int]
"""A probability as its numerator and denominator, which hash far quicker than an fmpq."""

NEVER: Chance = (0, 1)

ROUNDING = 2.0**-48
"""One update of a sum of `Clue.logs` moves the difference of two such sums by less than this share of their size."""

FAINT = 1e-300
"""No logarithm of a ratio other than 1 is given a smaller size than this."""


class Clue(NamedTuple):
    """One observation's probability under each parameter.

    logs: log(probability / reference) within 2 ulp, so that laws 1e-20 apart still differ; -inf where it is excluded.
    reach: the size of the largest finite one.
    """

    chances: tuple[Chance, ...]
    logs: Floats
    reach: float


def clue_of(family: Family, row: int, column: int, outcome: int, reference: int) -> Clue:
    """The reference is a parameter. Where it excludes the outcome, another one serves."""
    laws = family.law_ids[:, row, column].tolist()
    by_law = dict.fromkeys(laws, NEVER)
    for law in by_law:
        for index, chance in family.finite_laws[law]:
            if index == outcome:
                by_law[law] = int(chance.p), int(chance.q)
    unit = next((by_law[law] for law in (laws[reference], *by_law) if by_law[law] != NEVER), (1, 1))
    logs = {law: log_ratio(p * unit[1], q * unit[0]) for law, (p, q) in by_law.items()}
    reach = max((abs(log) for log in logs.values() if log > -math.inf), default=0.0)
    return Clue(tuple([by_law[law] for law in laws]), np.array([logs[law] for law in laws]), reach)


def log_ratio(above: int, below: int) -> float:
    if above in (0, below):
        return 0.0 if above else -math.inf
    if below < 2 * above < 4 * below:
        return max(abs(math.log1p((above - below) / below)), FAINT) * (1 if above > below else -1)
    shift = above.bit_length() - below.bit_length()
    if abs(shift) < 1000:
        return math.log(above / below)
    return shift * math.log(2) + math.log((above << max(-shift, 0)) / (below << max(shift, 0)))


def exact_lead(seen: Iterable[tuple[Clue, int]], a: int, b: int, bias: int, stage: int, exponent: Chance) -> float:
    """log(λ(a) / λ(b)) − bias·log K_t to 9 digits and with its exact sign, from clues and how often each was seen."""
    p, q = exponent
    powers = Counter({stage: -bias * p})
    for clue, count in seen:
        ours, theirs, power = clue.chances[a], clue.chances[b], count * q
        if ours != theirs:
            powers[ours[0]] += power
            powers[ours[1]] -= power
            powers[theirs[0]] -= power
            powers[theirs[1]] += power
    total = log_sum(powers)
    return total / q or total
