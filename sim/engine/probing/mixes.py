"""The two mixed actions of a stage of probing, and the law of its outcome."""

import math

import numpy as np

from certeq.model.numeric import Floats
from certeq.sim.engine.maximin import is_optimal, maximin
from certeq.sim.engine.native import inner
from certeq.sim.engine.probing.plan import BY_LEADER, EARLY, PRICE, STALLING, Constants, Plan, Play, S
from certeq.sim.engine.state import LikelihoodState
from certeq.symbolic.strategies.probing import FINENESS


@inner
def log_weight(state: LikelihoodState, constants: Constants, slot: int, k: int) -> float:
    return float(constants.numbers[slot, S] * state.totals[k] + constants.priors[slot, k])


@inner
def heaviest_rival(state: LikelihoodState, constants: Constants, slot: int, leader: int) -> tuple[float, float]:
    """The largest log-weight of a rival, and the number of parts that it is given."""
    ranks = state.rule.ranks
    heaviest = -np.inf
    parts = 0.0
    for k in range(len(ranks)):
        if ranks[k] > ranks[leader]:
            heaviest = max(heaviest, log_weight(state, constants, slot, k))
            parts += FINENESS
    return heaviest, parts


@inner
def weigh(state: LikelihoodState, constants: Constants, slot: int, leader: int, weights: Floats) -> bool:
    """Set the rivals' whole weights, and say whether any has changed."""
    ranks = state.rule.ranks
    heaviest, parts = heaviest_rival(state, constants, slot, leader)
    least = heaviest - math.log(parts)
    changed = False
    for k in range(len(ranks)):
        log = log_weight(state, constants, slot, k)
        weight = 0.0
        if ranks[k] > ranks[leader] and log > least:
            weight = np.rint(parts * math.exp(log - heaviest)) - 1
        changed |= weight != weights[k]
        weights[k] = weight
    return changed


@inner
def choose_mix(plan: Plan, constants: Constants, play: Play, leader: int, probing: bool, level: int) -> bool:
    """Set x, and say whether that could be done."""
    height, width = play.game.shape
    if not probing:
        for i in range(height):
            play.x[i] = plan.x_star[leader, i]
        return True
    slot = leader % len(constants.owners)
    price = max(constants.numbers[slot, PRICE], constants.numbers[slot, EARLY] / (1 + level) ** 2)
    total = 0.0
    for weight in play.weights:
        total += weight
    for i in range(height):
        for j in range(width):
            play.game[i, j] = plan.payoffs[leader, i, j]
    for k in range(len(play.weights)):
        share = price * play.weights[k] / total
        for i in range(height if share else 0):
            for j in range(width):
                play.game[i, j] += share * constants.information[slot, k, i, j]
    maximin(play.game, play.tableau, play.labels, play.x)
    return is_optimal(play.game, play.tableau, play.labels, play.x) or constants.solve() != 0


@inner
def reply(plan: Plan, play: Play, leader: int, probing: bool) -> None:
    """Player 2's mixed column. While the leader probes, `stall` takes the most loss for each unit of evidence."""
    height, width = play.game.shape
    if plan.reply_rule == BY_LEADER or (plan.reply_rule == STALLING and not probing):
        for j in range(width):
            play.y[j] = plan.replies[leader, j]
        return
    chosen = 0
    best = -np.inf
    for j in range(width):
        score = 0.0
        for i in range(height):
            score += play.x[i] * plan.losses[i, j]
        if plan.reply_rule == STALLING and score >= -plan.tie:
            score = (score + 2 * plan.tie) / (_evidence(plan, play, leader, j) + 1e-100)
        if score > best + plan.tie:
            chosen = j
            best = score
    for j in range(width):
        play.y[j] = j == chosen


@inner
def _evidence(plan: Plan, play: Play, leader: int, column: int) -> float:
    """What the column tells about the leader, if that is wrong, and else about its rivals by their weights."""
    evidence = 0.0
    for k in range(len(play.weights)):
        weight = play.weights[k] if leader == plan.right else 1.0 * (k == leader)
        for i in range(len(play.x) if weight else 0):
            evidence += weight * play.x[i] * plan.divergences[k, i, column]
    return evidence


@inner
def set_regime(plan: Plan, play: Play) -> None:
    """The loss of a stage, and the law of its kind, under x and y."""
    regimes = play.regimes
    size = 0
    loss = silent = informative = 0.0
    for event in range(len(plan.chances)):
        row = plan.events[event, 0]
        column = plan.events[event, 1]
        kind = plan.events[event, 2]
        chance = play.x[row] * play.y[column] * plan.chances[event]
        loss += chance * plan.losses[row, column]
        if not kind:
            silent += chance
        elif chance:
            if not play.by_kind[kind]:
                regimes.kinds[size] = kind
                size += 1
            play.by_kind[kind] += chance
            informative += chance
    running = 0.0
    for place in range(size):
        regimes.chances[place] = play.by_kind[regimes.kinds[place]] / informative
        play.by_kind[regimes.kinds[place]] = 0
        running += regimes.chances[place]
        regimes.cumulative[place] = running
    regimes.starts[1] = size
    regimes.informative[0] = informative / (informative + silent)
    # Rounding in a stage that loses nothing would add up over a long run.
    regimes.losses[0] = loss if abs(loss) > plan.tie / 10 else 0.0
