"""Player 2's plan against a biased strategy: the witness of its floor (docs/theory/floors.md, D3)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.floors.divergences import cell_bounds
from certeq.checks.floors.rivals import Rival
from certeq.checks.floors.stages import Stages
from certeq.checks.floors.weights import lengths, spending
from certeq.model.numeric import Floats, Indices
from certeq.model.rationals import round_down, to_fmpq
from certeq.model.results import OPTIONAL
from certeq.symbolic.strategies import Estimator


class Reply(NamedTuple):
    """The column that player 2 plays at an estimate."""

    estimate: int
    column: int


class Step(NamedTuple):
    """An observation. The outcome is its text, such as "1@alarm"."""

    row: int
    column: int
    outcome: str


class Guard(NamedTuple):
    """The parameter is not the estimate while it stays less likely than the guard, whose value is no lower."""

    parameter: int
    guard: int


@dataclass(frozen=True)
class Plan:
    """Against this plan the strategy loses at least log_floor·log n in the limit.

    rivals: the weights u. replies: the columns at some estimates. At any other, some column serves.
    way_in: a history that must come first. kept_out: the estimates at which player 2 gives up, and plays y*.
    """

    log_floor: Fraction
    rivals: tuple[Rival, ...]
    replies: tuple[Reply, ...]
    way_in: tuple[Step, ...] | None = field(default=None, metadata=OPTIONAL)
    kept_out: tuple[Guard, ...] | None = field(default=None, metadata=OPTIONAL)


def allowances_for(stages: Stages, replies: Sequence[Reply]) -> Floats:
    """What Σ u_θ·Î_θ may be at each stage, if player 2 waits with these replies. See `weights.lengths`."""
    higher = np.flatnonzero(stages.gaps > 0)
    waits = [reply for reply in replies if stages.free[reply]]
    estimates, columns = np.array(waits, dtype=np.intp).reshape(-1, 2).T
    rare = stages.gaps <= 0
    rare[higher] = stages.reveals(higher, estimates)[np.arange(len(waits)), columns].all(axis=0)
    allowances = np.where(stages.telling, np.where(rare[:, None], np.inf, stages.losses), -1)
    allowances[stages.gaps < 0] = np.inf
    mixes = stages.solved.first_with_mix
    for estimate, column in waits:
        allowances[(mixes == mixes[estimate]) & (stages.gaps == 0) & ~stages.telling[:, column], column] = 0
    for reply in replies:
        kept = 0 if stages.free[reply] else allowances[reply]
        allowances[reply.estimate] = -1
        allowances[reply] = kept
    return allowances


def written(
    stages: Stages,
    strategy: Estimator,
    exponent: fmpq,
    weights: Mapping[int, float],
    replies: Sequence[Reply],
    chance: fmpq | int = 1,
) -> Plan:
    """The plan with these weights, in units of the rewards' range, that is kept up for ever with this chance."""
    unit = stages.information.scale
    rivals = sorted(Rival(rival, round_down(to_fmpq(weight) * unit, 10)) for rival, weight in weights.items() if weight)
    bias = strategy.bias(stages.gaps)
    floor = sum((to_fmpq(weight) * int(bias[rival]) for rival, weight in rivals), fmpq(0)) * exponent * chance
    return Plan(round_down(floor, 9), tuple(rivals), tuple(replies))


def spent_by(stages: Stages, plan: Plan) -> Floats:
    """An upper bound on Σ u_θ·Î_θ for each stage, in units of the rewards' range."""
    rivals = np.array([rival.parameter for rival in plan.rivals])
    weights = np.array([float(to_fmpq(rival.weight) / stages.information.scale) for rival in plan.rivals])
    return spending(stages.mixed(cell_bounds(stages.solved, stages.true, rivals).upper), weights)


def columns_of(stages: Stages, plan: Plan) -> Indices:
    """Player 2's column at each estimate: the one that loses most, of those that serve. If none does, of all."""
    room = lengths(allowances_for(stages, plan.replies), spent_by(stages, plan))
    room[[guard.parameter for guard in plan.kept_out or ()]] = -1
    serving = room >= np.minimum(room.max(axis=1, keepdims=True), 1)
    columns: Indices = np.where(serving, stages.losses, -np.inf).argmax(axis=1)
    return columns
