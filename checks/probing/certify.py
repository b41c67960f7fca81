"""From the probing strategy's constants to the claims about it."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from certeq.checks.probing.claims import Leader, ProbingConstants, ProbingLoss
from certeq.checks.probing.horizon import has_bound, probing_ceilings, uniform_probe
from certeq.checks.probing.tuning import ROUNDING, Tuning
from certeq.model.rationals import round_up, to_fraction, to_fractions


def certify_probing(
    tuning: Tuning, exponent: fmpq, horizon: int | None, floors: Sequence[Fraction | None]
) -> tuple[ProbingConstants, list[ProbingLoss]]:
    """The constants, and the claims under each parameter. floors: the proven ones, for every learner."""
    leaders = []
    losses = []
    for true, floor in enumerate(floors):
        own = tuning.of(true)
        price = own.prices[true]
        x = uniform_probe(tuning, true, horizon)[0] if horizon and has_bound(tuning) else None
        numbers = to_fractions((own.s, price.price, price.early))
        leaders.append(Leader(numbers[0], numbers[1], numbers[2], price.cover, x and to_fractions(x)))
        bound = probing_ceilings(tuning, true, exponent, [horizon])[0] if horizon else None
        if not all(other.proven for other in own.prices.values()):
            losses.append(ProbingLoss("open", None, bound))
            continue
        coefficient = exponent * ROUNDING * max(other.price for other in own.prices.values())
        if not coefficient:
            losses.append(ProbingLoss("bounded", Fraction(0), bound))
        else:
            losses.append(ProbingLoss("logarithmic" if floor and _all_proven(tuning) else "at-most-logarithmic", round_up(coefficient, 6), bound))
    constants = ProbingConstants(to_fraction(tuning.slack), tuning.patience, tuning.probe_patience, tuple(leaders))
    return constants, losses


def _all_proven(tuning: Tuning) -> bool:
    """A floor binds only a learner that is good under every parameter."""
    firsts = np.unique(tuning.solved.ranks, return_index=True)[1].tolist()
    return all(price.proven for first in firsts for price in tuning.of(first).prices.values())
