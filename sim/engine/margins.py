"""For how long the estimate is sure to stand (docs/theory/leaping.md, "Margins" and "Safe blocks")."""

import math
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import Floats
from certeq.sim.engine.contenders import how_many
from certeq.sim.engine.draws import LONGEST
from certeq.sim.engine.native import from_ordered, inner, ordered, whole
from certeq.sim.engine.state import LikelihoodState, alike, bias_over, lead, lead_error, likelihoods
from certeq.sim.engine.sums import NamedTable
from certeq.symbolic.likelihoods.events import LEAST_LOG, SUM_ERROR

_EXCLUDED = -1000.0
"""It stands for a rival's log 0. Any higher logarithm only takes more from its margin."""
SHRINK = 1 - 2.0**-40
"""Lengths are shrunk by this, which covers their own rounding."""
_TIED = LEAST_LOG * 1e-5
"""The margin of a tie that the estimate has won. Any adverse step is larger."""
_LEAST_VARIANCE = 1e-280
"""That of laws which differ, but so little that their variance underflows."""
WIDEST = 1e150
"""Margins are cut to this, so that the infinite one of an excluded rival gives no NaN."""


class Margins(NamedTuple):
    """By rival. The estimate stands for as long as every amount is positive.

    amounts: the lead over the rival, less bias·log K_t: the leader's if the bias is positive, else the estimate's.
    floors: what each amount is known to be at least, until the estimate changes or a new kind occurs.
    steps, variances, scales: what a stage of a block takes from each amount, on average and in the worst order.
        The last two, which limit the tails, are 0 unless the regime has named laws.
    drifts, rises, falls: in a walk, the most that is taken by a stage, and by each unit that the sum is above or
        below its mean.
    inverse_lengths: of the `likely_length` that each would allow alone.
    kind_steps, kind_variances: zeros, to add up the sums of one kind in.
    """

    biases: Floats
    amounts: Floats
    floors: Floats
    steps: Floats
    variances: Floats
    scales: Floats
    drifts: Floats
    rises: Floats
    falls: Floats
    inverse_lengths: Floats
    kind_steps: Floats
    kind_variances: Floats


class Moment(NamedTuple):
    """Where a block starts. longest: the most stages that may follow its first. surety: as in `likely_length`."""

    stage: int
    estimate: int
    leader: int
    longest: int
    surety: float


@inner
def set_biases(margins: Margins, state: LikelihoodState, estimate: int, leader: int) -> None:
    """`Estimator.bias` of each rival: over the leader if it has a higher value than the estimate, else over that."""
    ranks = state.contenders.ranks
    own = ranks[estimate]
    leading = ranks[leader]
    for k in range(how_many(state.contenders)):
        margins.biases[k] = bias_over(state.rule, ranks[k] - (leading if ranks[k] > own else own))


@inner
def forget_ties(margins: Margins, state: LikelihoodState, estimate: int) -> None:
    """Reset the floors."""
    for k in range(how_many(state.contenders)):
        margins.floors[k] = np.inf if k == estimate else -np.inf


@inner
def update_margins(margins: Margins, state: LikelihoodState, estimate: int, leader: int, log_k: float) -> bool:
    """Set the amounts from the running sums, and say whether they are all positive."""
    totals = state.totals
    biases = margins.biases
    error = lead_error(state, log_k)
    own = totals[estimate] - error
    leading = totals[leader] - error
    if min(own, leading) == -np.inf:
        return False
    positive = True
    for k in range(how_many(state.contenders)):
        amount = (leading if biases[k] > 0 else own) - totals[k] - biases[k] * log_k
        amount = max(amount, margins.floors[k])
        margins.amounts[k] = amount
        positive &= amount > 0
    return positive


@inner
def settle_margins(
    margins: Margins, state: LikelihoodState, estimate: int, leader: int, stage: int, log_k: float
) -> None:
    """Redo, with their exact signs, the amounts that the running sums left in doubt."""
    for k in range(how_many(state.contenders)):
        if margins.amounts[k] <= 0:
            bias = margins.biases[k]
            ahead = leader if bias > 0 else estimate
            if not bias and alike(state, estimate, k):
                margins.floors[k] = margins.amounts[k] = _TIED
            else:
                margins.amounts[k] = max(lead(state, ahead, k, bias, stage, log_k), _TIED)


@inner
def taken(log: float, chance: int, ahead: tuple[float, int]) -> tuple[float, float]:
    """What one event takes from a margin, and a bound on the error. ahead: the log and the chance of the other side."""
    log = log if log > -np.inf else _EXCLUDED
    if chance == ahead[1]:
        return 0.0, 0.0
    return log - ahead[0], SUM_ERROR * (abs(log) + abs(ahead[0])) + 2 * LEAST_LOG


@inner
def bias_growth(state: LikelihoodState, stage: int, stages: int) -> tuple[float, float]:
    """The most and the least that log K_t grows by in each of so many stages from this one."""
    exponent = state.rule.p / state.rule.q
    return exponent / stage, exponent / (stage + stages) * SHRINK


@inner
def allow_for(
    margins: Margins, state: LikelihoodState, kind: int, estimate: int, leader: int, pace: float, pooled: bool
) -> None:
    """Raise the steps to cover this share of stages of a kind, which rules out neither the estimate nor the leader.

    pooled: whether all such kinds share the stages, so that only the worst of them counts.
    """
    logs, chances = likelihoods(state, kind)
    own = logs[estimate], chances[estimate]
    leading = logs[leader], chances[leader]
    for k in range(how_many(state.contenders)):
        amount, error = taken(logs[k], chances[k], leading if margins.biases[k] > 0 else own)
        step = pace * max(amount + error + margins.kind_steps[k], 0.0)
        margins.steps[k] = max(margins.steps[k], step) if pooled else margins.steps[k] + step


@inner
def allow_for_named(
    margins: Margins,
    state: LikelihoodState,
    named: NamedTable,
    kind: int,
    estimate: int,
    leader: int,
    pace: float,
    pooled: bool,
) -> None:
    """As `allow_for`, for a kind with sums."""
    for statistic in range(kind + 1, kind + 1 + named.statistics[kind]):
        _add_statistic(margins, state, named, statistic, estimate, leader)
    allow_for(margins, state, kind, estimate, leader, pace, pooled)
    for k in range(how_many(state.contenders)):
        variance = pace * margins.kind_variances[k]
        margins.variances[k] = max(margins.variances[k], variance) if pooled else margins.variances[k] + variance
        margins.kind_steps[k] = 0
        margins.kind_variances[k] = 0


@inner
def _add_statistic(
    margins: Margins, state: LikelihoodState, named: NamedTable, kind: int, estimate: int, leader: int
) -> None:
    logs, chances = likelihoods(state, kind)
    own_log, own_chance = logs[estimate], chances[estimate]
    leading_log, leading_chance = logs[leader], chances[leader]
    mean = named.means[kind]
    variance = named.variances[kind]
    scale = named.scales[kind]
    if min(own_log, leading_log) == -np.inf:
        # Any outcome but 0 would rule out the estimate or the leader, so no block is safe.
        margins.scales[estimate] = np.inf
        return
    for k in range(how_many(state.contenders)):
        log = leading_log if margins.biases[k] > 0 else own_log
        chance = leading_chance if margins.biases[k] > 0 else own_chance
        # A rival that any outcome but 0 rules out gains nothing from the sum.
        differs = (chances[k] != chance) & (logs[k] > -np.inf)
        slope = logs[k] - log if differs else 0.0
        error = SUM_ERROR * (abs(logs[k]) + abs(log)) if differs else 0.0
        margins.kind_steps[k] += slope * mean + error * abs(mean)
        margins.kind_variances[k] += (abs(slope) + error) ** 2 * variance + (_LEAST_VARIANCE if differs else 0.0)
        margins.scales[k] = max(margins.scales[k], (slope + error) * scale)


@inner
def safe_length(margins: Margins, state: LikelihoodState, stage: int) -> float:
    """The n for which the estimate stands while no group of kinds has had more than its share of n stages."""
    growth = state.rule.p / (state.rule.q * stage)
    largest = whole(0)
    for k in range(how_many(state.contenders)):
        drift = margins.steps[k] + growth * max(margins.biases[k], 0.0)
        largest = max(largest, ordered(drift / margins.amounts[k]))
    return SHRINK / from_ordered(largest)


@inner
def likely_length(margins: Margins, state: LikelihoodState, stage: int, surety: float) -> float:
    """As `safe_length`, with named laws: each margin is used up with a chance of at most e^(−surety)."""
    growth = state.rule.p / (state.rule.q * stage)
    largest = whole(0)
    for k in range(how_many(state.contenders)):
        drift = margins.steps[k] + growth * max(margins.biases[k], 0.0)
        noise = 2 * surety * margins.variances[k]
        room = min(margins.amounts[k], WIDEST) - surety * margins.scales[k]
        # drift·n + √(noise·n) ≤ room holds if n·(2·drift + noise/room) ≤ room, and with no noise needs no 2.
        inverse = 1 / room
        rate = ((2 * drift if noise else drift) + noise * inverse) * inverse if room > 0 else np.inf
        margins.inverse_lengths[k] = rate
        largest = max(largest, ordered(rate))
    return SHRINK / from_ordered(largest)


@inner
def quiet_stages(margins: Margins, state: LikelihoodState, stage: int, wanted: int) -> int:
    """For how many stages the estimate stands while K_t grows and nothing is learnt; or `wanted`, if it surely does."""
    if wanted == 1 or not state.rule.largest_bias:
        return wanted
    growth = state.rule.p * (wanted - 1) / (state.rule.q * stage * SHRINK)
    stands = True
    for k in range(how_many(state.contenders)):
        stands &= margins.biases[k] * growth < margins.amounts[k]
    if stands:
        return wanted
    largest = whole(0)
    for k in range(how_many(state.contenders)):
        largest = max(largest, ordered(margins.biases[k] / margins.amounts[k]))
    length = stage * math.expm1(state.rule.q / (state.rule.p * from_ordered(largest))) * SHRINK
    return int(min(length, LONGEST)) + 1
