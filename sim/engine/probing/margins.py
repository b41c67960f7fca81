"""For how long the probing strategy's mixed action is sure to stand."""

import math

import numpy as np

from certeq.sim.engine.blocks import Prepared, prepare_blocks
from certeq.sim.engine.margins import Margins, forget_ties, likely_length, safe_length, settle_margins, update_margins
from certeq.sim.engine.native import inner, outlined, whole
from certeq.sim.engine.probing.mixes import heaviest_rival, log_weight
from certeq.sim.engine.probing.plan import Blocks, Constants, Plan, Play, S
from certeq.sim.engine.state import LikelihoodState, lead_error

_STILL = 2**62
"""The biases stand still within a block, as K_t does at so late a stage."""


@inner
def keeps_weights(plan: Plan, state: LikelihoodState, play: Play, rival: int) -> bool:
    """Whether no outcome of the regime tells the weighted rivals apart, or rules them out."""
    for place in range(play.regimes.starts[1]):
        first = play.regimes.kinds[place]
        for kind in range(first, first + 1 + plan.named.statistics[first]):
            if state.table.logs[kind, rival] == -np.inf:
                return False
            for k in range(len(play.weights)):
                if play.weights[k] and state.table.chances[kind, k] != state.table.chances[kind, rival]:
                    return False
    return True


@outlined
def set_margins(
    margins: Margins, state: LikelihoodState, leader: int, likeliest: int, above: int, below: int, log_k: float
) -> None:
    """Higher values must stay `above` levels behind the likeliest, and lower ones within `below` of the leader."""
    ranks = state.rule.ranks
    for k in range(len(ranks)):
        margins.biases[k] = above * (ranks[k] > ranks[leader]) - below * (ranks[k] < ranks[leader])
    forget_ties(margins, state, leader)
    if not update_margins(margins, state, leader, likeliest, log_k):
        settle_margins(margins, state, leader, likeliest, whole(2), log_k)


@inner
def set_probe_margins(
    margins: Margins,
    state: LikelihoodState,
    constants: Constants,
    slot: int,
    play: Play,
    leader: int,
    rival: int,
    level: int,
    log_k: float,
) -> None:
    """The likely rival must stay within the bias of every parameter, and rivals of no weight must gain none."""
    ranks = state.rule.ranks
    heaviest, parts = heaviest_rival(state, constants, slot, leader)
    least = heaviest + math.log(1.499 / parts)
    error = lead_error(state, log_k)
    for k in range(len(ranks)):
        amount = state.totals[rival] + level * log_k - state.totals[k]
        if ranks[k] > ranks[leader] and not play.weights[k]:
            amount = min(amount, (least - log_weight(state, constants, slot, k)) / constants.numbers[slot, S])
        margins.amounts[k] = max(amount - error, 1e-305)


@outlined
def prepare(
    plan: Plan, state: LikelihoodState, play: Play, blocks: Blocks, margins: Margins, own: int, ahead: int
) -> Prepared:
    return prepare_blocks(blocks.law, blocks.groups, margins, state, plan.named, play.regimes, whole(0), own, ahead)


@outlined
def block_length(margins: Margins, state: LikelihoodState, has_sums: bool, surety: float) -> float:
    if has_sums:
        return likely_length(margins, state, whole(_STILL), surety)
    return safe_length(margins, state, whole(_STILL))
