"""For how long the estimate is sure to stand (docs/theory/leaping.md, "Margins" and "Safe blocks")."""

import math
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import Floats
from certeq.sim.engine.draws import LONGEST
from certeq.sim.engine.native import inner, whole
from certeq.sim.engine.state import LikelihoodState, Rule, lead, lead_error
from certeq.symbolic.likelihoods.events import LEAST_LOG, SUM_ERROR

_SHRINK = 1 - 2.0**-40
"""Lengths are shrunk by this, which covers their own rounding."""
_TIED = LEAST_LOG * 1e-5
"""The margin of a tie that the estimate has won. Any adverse step is larger."""


class Margins(NamedTuple):
    """By rival. The estimate stands for as long as every amount is positive.

    amounts: the lead over the rival, less bias·log K_t: the leader's if the bias is positive, else the estimate's.
    steps: the most that one event can take from each amount.
    """

    biases: Floats
    amounts: Floats
    steps: Floats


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
def allow_for(margins: Margins, state: LikelihoodState, kind: int, estimate: int, leader: int) -> None:
    """Raise the steps to cover an event of this kind, which rules out neither the estimate nor the leader."""
    logs = state.table.logs[kind]
    chances = state.table.chances[kind]
    own_log, own_chance = logs[estimate], chances[estimate]
    leading_log, leading_chance = logs[leader], chances[leader]
    for k in range(len(logs)):
        log = leading_log if margins.biases[k] > 0 else own_log
        chance = leading_chance if margins.biases[k] > 0 else own_chance
        step = logs[k] - log
        step += SUM_ERROR * (max(step, 0.0) + abs(log)) + 2 * LEAST_LOG
        margins.steps[k] = max(margins.steps[k], 0.0 if chances[k] == chance else step)


@inner
def safe_block(margins: Margins, rule: Rule, informative: float, stage: int) -> tuple[int, int]:
    """Numbers of stages and of informative ones. The estimate stands until either is reached."""
    # Room for a third more informative stages than expected, so that a long block is seldom cut short.
    pace = min(1.0, informative * 4 / 3)
    growth = rule.p / (rule.q * stage)
    largest = whole(0)
    for k in range(len(margins.steps)):
        drift = pace * margins.steps[k] + growth * max(margins.biases[k], 0.0)
        largest = max(largest, _bits(drift / margins.amounts[k]))
    length = min(_SHRINK / _from_bits(largest), LONGEST)
    return int(length) + 1, int(length * pace) + 1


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
