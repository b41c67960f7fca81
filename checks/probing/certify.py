"""From the probing strategy's constants to the claims about it."""

from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.probing.claims import Leader, ProbingConstants, ProbingLoss
from certeq.checks.probing.horizon import has_bound, probing_ceilings, uniform_probe
from certeq.checks.probing.tuning import ROUNDING, tuning_of
from certeq.model.rationals import round_up, to_fraction, to_fractions


def certify_probing(
    solved: SolvedFamily, slack: Fraction, exponent: fmpq, horizon: int | None, floors: Sequence[Fraction | None]
) -> tuple[ProbingConstants, list[ProbingLoss]]:
    """The constants, and the claims under each parameter. floors: the proven ones, for every learner."""
    tuning = tuning_of(solved, slack)
    # A floor binds only a learner that is good under every parameter.
    is_uniformly_good = all(tuning.of(leader).prices[leader].proven for leader in range(len(floors)))
    leaders = []
    losses = []
    for true, floor in enumerate(floors):
        own = tuning.of(true)
        price = own.prices[true]
        x = uniform_probe(tuning, true, horizon)[0] if horizon and has_bound(tuning) else None
        prices = to_fraction(price.price), to_fraction(price.early)
        leaders.append(Leader(to_fraction(own.s), *prices, price.cover, to_fractions(x) if x else None))
        bound = probing_ceilings(tuning, true, exponent, [horizon])[0] if horizon else None
        if not all(other.proven for other in own.prices.values()):
            losses.append(ProbingLoss("open", None, bound))
            continue
        coefficient = exponent * ROUNDING * max(other.price for other in own.prices.values())
        if not coefficient:
            losses.append(ProbingLoss("bounded", Fraction(0), bound))
        elif floor and is_uniformly_good:
            losses.append(ProbingLoss("logarithmic", round_up(coefficient, 6), bound))
        else:
            losses.append(ProbingLoss("at-most-logarithmic", round_up(coefficient, 6), bound))
    constants = ProbingConstants(slack, tuning.patience, tuple(leaders))
    return constants, losses
