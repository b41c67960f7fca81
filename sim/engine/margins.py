"""For how long the estimate is sure to stand (docs/theory/leaping.md, "Margins" and "Safe blocks")."""

import math
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import Floats
from certeq.sim.engine.draws import LONGEST
from certeq.sim.engine.native import inner, whole
from certeq.sim.engine.state import LikelihoodState, Rule, lead, lead_error
from certeq.sim.engine.sums import NamedTable
from certeq.symbolic.likelihoods.events import LEAST_LOG, SUM_ERROR

_SHRINK = 1 - 2.0**-40
"""Lengths are shrunk by this, which covers their own rounding."""
_TIED = LEAST_LOG * 1e-5
"""The margin of a tie that the estimate has won. Any adverse step is larger."""
_LEAST_VARIANCE = 1e-280
"""That of laws which differ, but so little that their variance underflows."""
_WIDEST = 1e150
"""Margins are cut to this, so that the infinite one of an excluded rival gives no NaN."""


class Margins(NamedTuple):
    """By rival. The estimate stands for as long as every amount is positive.

    amounts: the lead over the rival, less bias·log K_t: the leader's if the bias is positive, else the estimate's.
    steps, variances, scales: what a stage of a block takes from each amount, on average and in the worst order.
        The last two, which limit the tails, are 0 unless the regime has named laws.
    kind_steps, kind_variances: zeros, to add up the sums of one kind in.
    """

    biases: Floats
    amounts: Floats
    steps: Floats
    variances: Floats
    scales: Floats
    kind_steps: Floats
    kind_variances: Floats


@inner
def set_biases(margins: Margins, rule: Rule, estimate: int, leader: int) -> None:
    """`Estimator.bias` of each rival: over the leader if it has a higher value than the estimate, else over that."""
    own = rule.ranks[estimate]
    leading = rule.ranks[leader]
    for k in range(len(rule.ranks)):
        rank = rule.ranks[k]
        gap = rank - (leading if rank > own else own)
        margins.biases[k] = rule.weight * gap + rule.allowance * max(-1.0, min(gap, 1.0))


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
    for k in range(len(totals)):
        amount = (leading if biases[k] > 0 else own) - totals[k] - biases[k] * log_k
        amount = np.inf if k == estimate else amount
        margins.amounts[k] = amount
        positive &= amount > 0
    return positive


@inner
def settle_margins(
    margins: Margins, state: LikelihoodState, estimate: int, leader: int, stage: int, log_k: float
) -> None:
    """Redo, with their exact signs, the amounts that the running sums left in doubt."""
    for k in range(len(state.totals)):
        if margins.amounts[k] <= 0:
            bias = margins.biases[k]
            ahead = leader if bias > 0 else estimate
            margins.amounts[k] = max(lead(state, ahead, k, bias, stage, log_k), _TIED)


@inner
def allow_for(
    margins: Margins, state: LikelihoodState, kind: int, estimate: int, leader: int, pace: float, pooled: bool
) -> None:
    """Raise the steps to cover this share of stages of a kind, which rules out neither the estimate nor the leader.

    pooled: whether all such kinds share the stages, so that only the worst of them counts.
    """
    logs = state.table.logs[kind]
    chances = state.table.chances[kind]
    own_log, own_chance = logs[estimate], chances[estimate]
    leading_log, leading_chance = logs[leader], chances[leader]
    for k in range(len(logs)):
        log = leading_log if margins.biases[k] > 0 else own_log
        chance = leading_chance if margins.biases[k] > 0 else own_chance
        step = logs[k] - log
        step += SUM_ERROR * (max(step, 0.0) + abs(log)) + 2 * LEAST_LOG
        step = pace * max((0.0 if chances[k] == chance else step) + margins.kind_steps[k], 0.0)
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
    for k in range(len(margins.steps)):
        variance = pace * margins.kind_variances[k]
        margins.variances[k] = max(margins.variances[k], variance) if pooled else margins.variances[k] + variance
        margins.kind_steps[k] = 0
        margins.kind_variances[k] = 0


@inner
def _add_statistic(
    margins: Margins, state: LikelihoodState, named: NamedTable, kind: int, estimate: int, leader: int
) -> None:
    logs = state.table.logs[kind]
    chances = state.table.chances[kind]
    own_log, own_chance = logs[estimate], chances[estimate]
    leading_log, leading_chance = logs[leader], chances[leader]
    mean = named.means[kind]
    variance = named.variances[kind]
    scale = named.scales[kind]
    if min(own_log, leading_log) == -np.inf:
        # Any outcome but 0 would rule out the estimate or the leader, so no block is safe.
        margins.scales[estimate] = np.inf
        return
    for k in range(len(logs)):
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
def safe_length(margins: Margins, rule: Rule, stage: int) -> float:
    """The n for which the estimate stands while no group of kinds has had more than its share of n stages."""
    growth = rule.p / (rule.q * stage)
    largest = whole(0)
    for k in range(len(margins.steps)):
        drift = margins.steps[k] + growth * max(margins.biases[k], 0.0)
        largest = max(largest, _bits(drift / margins.amounts[k]))
    return _SHRINK / _from_bits(largest)


@inner
def likely_length(margins: Margins, rule: Rule, stage: int, surety: float) -> float:
    """As `safe_length`, with named laws: each margin is used up with a chance of at most e^(−surety)."""
    growth = rule.p / (rule.q * stage)
    largest = whole(0)
    for k in range(len(margins.steps)):
        drift = margins.steps[k] + growth * max(margins.biases[k], 0.0)
        noise = 2 * surety * margins.variances[k]
        room = min(margins.amounts[k], _WIDEST) - surety * margins.scales[k]
        # drift·n + √(noise·n) ≤ room holds if n·(2·drift + noise/room) ≤ room, and with no noise needs no 2.
        inverse = 1 / room
        rate = ((2 * drift if noise else drift) + noise * inverse) * inverse if room > 0 else np.inf
        largest = max(largest, _bits(rate))
    return _SHRINK / _from_bits(largest)


@inner
def quiet_stages(margins: Margins, rule: Rule, stage: int) -> int:
    """For how many stages the estimate stands while K_t grows and nothing is learnt."""
    largest = whole(0)
    for k in range(len(margins.biases)):
        largest = max(largest, _bits(margins.biases[k] / margins.amounts[k]))
    if not largest:
        return int(LONGEST)
    length = stage * math.expm1(rule.q / (rule.p * _from_bits(largest))) * _SHRINK
    return int(min(length, LONGEST)) + 1


@inner
def _bits(rate: float) -> int:
    """An integer that rises with a positive float, and is at most 0 for any other that is not NaN.

    A loop that finds the largest integer is vectorised, and one over floats is not.
    """
    return int(np.float64(rate).view(np.int64))


@inner
def _from_bits(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))
