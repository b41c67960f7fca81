"""What a plan makes the strategy lose in n stages, at least (docs/theory/floors.md, "At a horizon")."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from certeq.checks.floors.divergences import cell_bounds
from certeq.checks.floors.plan import Plan, columns_of, spent_by
from certeq.checks.floors.stages import Stages
from certeq.model.rationals import round_down, to_fmpq
from certeq.symbolic.strategies import Estimator

_S = fmpq(1, 2)
_SLACK = 1e-9
"""Far more than the rounding of the few operations on each amount."""
_WINDOWS = (2, 10, 100)
"""The stage with no rival as its estimate is sought among the last 1/2, 1/10 or 1/100."""


def losses_at_least(
    stages: Stages, plan: Plan, strategy: Estimator, exponent: fmpq, horizons: Sequence[int]
) -> list[Fraction]:
    """A lower bound at each horizon on the mean loss against `columns_of` the plan. It may be negative.

    There are none for a plan with a way in, or with estimates kept out.
    """
    if plan.way_in or plan.kept_out:
        return []
    everyone = np.arange(len(stages.gaps))
    played = everyone, columns_of(stages, plan)
    shortfalls = np.maximum(spent_by(stages, plan)[played] * (1 + _SLACK) - stages.losses[played], 0)
    cells = cell_bounds(stages.solved, stages.true, everyone, _S).lower[:, played[1], everyone]
    # A weight of x* may have been raised to a positive float, which the constant makes up for.
    learnt = np.maximum((stages.mixes.T * cells).sum(axis=0) * float(_S) * (1 - _SLACK) - 1e-140, 0)
    favours = np.maximum(strategy.bias(stages.gaps), 0)
    c = float(exponent)
    lower = stages.gaps < 0
    stages_in_lower = float(lower.sum()) ** (1 / c) * float(exponent / (exponent - 1))
    weight = sum(to_fmpq(rival.weight) for rival in plan.rivals)
    favoured = sum(to_fmpq(rival.weight) * int(favours[rival.parameter]) for rival in plan.rivals)

    def at(horizon: int) -> Fraction:
        with np.errstate(divide="ignore"):
            visits = np.minimum((1 + float(_S) * favours * c * math.log(horizon)) / learnt, float(horizon))
        lost = shortfalls * visits
        unpaid = lost[~lower].sum() + min(lost[lower].sum(), shortfalls[lower].max(initial=0) * stages_in_lower)
        testing = visits[stages.gaps > 0].sum() * (1 + _SLACK)
        windows = [horizon // parts for parts in _WINDOWS if horizon >= parts]
        lead = max((max(1 - testing / size, 0) * c * math.log(horizon - size) for size in windows), default=0.0)
        gained = favoured * to_fmpq(lead * (1 - _SLACK))
        doubt = weight * to_fmpq(math.log(len(everyone)) * (1 + _SLACK))
        return round_down(gained - doubt - stages.information.scale * to_fmpq(float(unpaid) * (1 + _SLACK)), 9)

    return [at(horizon) for horizon in horizons]
