"""The rules of the learners that the estimators are compared with, for `simulate` and `Learner` alike.

docs/how-to/simulate.md gives their sources. UCB and Exp3 know the horizon, and see payoffs scaled to [0, 1].
With named laws it is the means that are so scaled.
"""

import math
from typing import NamedTuple

import numpy as np

from certeq.model.errors import InputError, quoted
from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.batch import scratch
from certeq.sim.engine.maximin import maximin
from certeq.sim.engine.native import entry, inner
from certeq.sim.environment.true_game import Environment
from certeq.symbolic.strategies import Baseline, BaselineRule

UCB = int(BaselineRule.UCB)
THOMPSON = int(BaselineRule.THOMPSON)
EXP3 = int(BaselineRule.EXP3)


class Rule(NamedTuple):
    """A baseline, tuned to a game and a horizon. kind: its `BaselineRule`.

    bonus, tail: after n visits, UCB adds √(bonus/n) + tail/n. gamma: Exp3's share of exploration.
    """

    kind: int
    x_star: Floats
    bonus: float
    tail: float
    gamma: float


class Memory(NamedTuple):
    """scores: log-likelihoods by parameter for Thompson sampling, log-weights by row for Exp3.

    visits, sums, optimistic: UCB's, by cell. tableau, labels: for its linear programs.
    """

    mix: Floats
    scores: Floats
    visits: Floats
    sums: Floats
    optimistic: Floats
    tableau: Floats
    labels: Integers


def rule_for(environment: Environment, baseline: Baseline, horizon: int) -> Rule:
    if baseline.rule == BaselineRule.EXP3 and environment.named_laws:
        raise InputError(
            f"the strategy {quoted(baseline.name)} needs bounded rewards, and {environment.named_laws[0].kind} "
            'ones have no bound. Compare with "ucb" or "thompson".'
        )
    _, height, width = environment.family.shape
    variance, scale = _noise(environment)
    surety = math.log(2 * horizon**2 * height * width)
    return Rule(
        int(baseline.rule),
        np.array([list(map(float, mix)) for mix in environment.solved.x_star]),
        2 * surety * variance,
        surety * scale,
        min(1.0, math.sqrt(height * math.log(height) / ((math.e - 1) * horizon))),
    )


def _noise(environment: Environment) -> tuple[float, float]:
    """A variance and a scale, as in `Tail`, that hold for every scaled payoff. UCB's source takes a variance of 1."""
    tails = [law.tails[0] for law in environment.named_laws]
    variances = [float(tail.variance / environment.span**2) for tail in tails]
    if environment.family.outcomes:
        variances.append(1.0)
    return max(variances), max((float(tail.scale / environment.span) for tail in tails), default=0.0)


def new_memory(rule: Rule, width: int) -> Memory:
    """That of a learner which has seen nothing, in a game with so many columns. `resume` sets its mix."""
    count, height = rule.x_star.shape
    return Memory(
        scratch(height),
        scratch(count if rule.kind == THOMPSON else height),
        scratch((height, width)),
        scratch((height, width)),
        scratch((height, width)),
        scratch((height + 1, width + 1)),
        scratch(height + width, np.int64),
    )


@entry
def resume(rule: Rule, memory: Memory) -> bool:
    """Work out the rest of the memory from its scores, visits and sums. False if no parameter is left."""
    for row in range(memory.visits.shape[0]):
        for column in range(memory.visits.shape[1]):
            _set_optimistic(rule, memory, row, column)
    return set_mix(rule, memory)


@entry
def advance(rule: Rule, memory: Memory, row: int, column: int, payoff: float) -> bool:
    """One stage, for Python. Thompson sampling ignores it, as its scores come from the caller."""
    learn_payoff(rule, memory, row, column, payoff)
    return set_mix(rule, memory)


@inner
def forget(rule: Rule, memory: Memory) -> None:
    for k in range(len(memory.scores)):
        memory.scores[k] = 0
    for row in range(memory.visits.shape[0]):
        for column in range(memory.visits.shape[1]):
            memory.visits[row, column] = memory.sums[row, column] = 0
            _set_optimistic(rule, memory, row, column)


@inner
def learn_payoff(rule: Rule, memory: Memory, row: int, column: int, payoff: float) -> None:
    """Take in a scaled payoff, for UCB or Exp3. Only UCB looks at the column."""
    if rule.kind == UCB:
        memory.visits[row, column] += 1
        memory.sums[row, column] += payoff
        _set_optimistic(rule, memory, row, column)
    elif rule.kind == EXP3:
        memory.scores[row] += rule.gamma * payoff / (memory.mix[row] * len(memory.mix))


@inner
def set_mix(rule: Rule, memory: Memory) -> bool:
    """Set the mixed action of the next stage. False if no parameter is left."""
    if rule.kind == UCB:
        maximin(memory.optimistic, memory.tableau, memory.labels, memory.mix)
    elif rule.kind == EXP3:
        _exponential_mix(memory, rule.gamma)
    return rule.kind != THOMPSON or _posterior_mix(memory, rule.x_star)


@inner
def _set_optimistic(rule: Rule, memory: Memory, row: int, column: int) -> None:
    visits = memory.visits[row, column]
    if visits:
        highest = (memory.sums[row, column] + rule.tail) / visits + math.sqrt(rule.bonus / visits)
        # No scaled mean is below 0.
        memory.optimistic[row, column] = max(highest, 0.0)
    else:
        memory.optimistic[row, column] = max(1.0, math.sqrt(rule.bonus) + rule.tail)


@inner
def _highest(scores: Floats) -> float:
    top = -np.inf
    for k in range(len(scores)):
        top = max(top, scores[k])
    return top


@inner
def _exponential_mix(memory: Memory, gamma: float) -> None:
    mix = memory.mix
    top = _highest(memory.scores)
    total = 0.0
    for row in range(len(mix)):
        mix[row] = math.exp(memory.scores[row] - top)
        total += mix[row]
    for row in range(len(mix)):
        mix[row] = (1 - gamma) * mix[row] / total + gamma / len(mix)


@inner
def _posterior_mix(memory: Memory, x_star: Floats) -> bool:
    """x* of a parameter drawn from the posterior, as player 2 sees it: without the draw. False if none is left."""
    mix = memory.mix
    top = _highest(memory.scores)
    total = 0.0
    if top == -np.inf:
        return False
    for row in range(len(mix)):
        mix[row] = 0
    for k in range(len(memory.scores)):
        # A smaller weight would be lost in rounding.
        if memory.scores[k] > top - 50:
            weight = math.exp(memory.scores[k] - top)
            total += weight
            for row in range(len(mix)):
                mix[row] += weight * x_star[k, row]
    for row in range(len(mix)):
        mix[row] /= total
    return True
