"""What the sums of the outcomes' powers say about the parameters, in a cell with named laws."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from flint import fmpq

from certeq.model.laws import NamedLaw
from certeq.model.laws.named import Coefficient
from certeq.symbolic.lattice import log_sum
from certeq.symbolic.likelihoods.events import Chance, EventLikelihood, log_ratio

LEAST_SIZE = 1e-100
"""In a bound on rounding errors, a smaller sum or coefficient counts as this, which covers every underflow."""


def power_likelihoods(
    laws: Mapping[int, NamedLaw], ids: Sequence[int], reference: int, origin: fmpq
) -> list[EventLikelihood]:
    """One for each power of outcome − origin. ids: each parameter's law. The origin is 0 unless the kind shifts."""
    densities = [law.log_density([law.mean - origin, *law.numbers[1:]]) for law in laws.values()]
    return [_likelihood(dict(zip(laws, power, strict=True)), ids, reference) for power in zip(*densities, strict=True)]


def _likelihood(coefficients: dict[int, Coefficient], ids: Sequence[int], reference: int) -> EventLikelihood:
    plains = {law: fmpq(coefficient.plain) for law, coefficient in coefficients.items()}
    arguments = {law: fmpq(coefficient.argument) for law, coefficient in coefficients.items()}
    chances = {law: (int(argument.p), int(argument.q)) for law, argument in arguments.items()}
    # Where the reference allows only the outcome 0, another parameter serves.
    base = next((law for law in (ids[reference], *chances) if arguments[law]), ids[reference])
    logs = {law: _log(plains[law] - plains[base], chances[law], chances[base]) for law in chances}
    largest = max((abs(log) for log in logs.values() if log > -math.inf), default=0.0)
    return EventLikelihood(
        tuple([chances[law] for law in ids]),
        np.array([logs[law] for law in ids]),
        max(largest, LEAST_SIZE),
        tuple([plains[law] for law in ids]),
    )


def _log(plain: fmpq, chance: Chance, base: Chance) -> float:
    """plain + log(chance / base) within 2 ulp."""
    above = chance[0] * base[1]
    below = chance[1] * base[0]
    if not (above and plain):
        return log_ratio(above, below)
    if above == below:
        return float(plain)
    return log_sum({above: 1, below: -1}, plain)
