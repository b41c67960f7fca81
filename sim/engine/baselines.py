"""The engine for the learners that the estimators are compared with. They change at every stage, so they cannot leap.

docs/how-to/simulate.md gives their sources. UCB and Exp3 know the horizon, and see payoffs scaled to [0, 1].
With named laws it is the means that are so scaled.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.model.errors import InputError, quoted
from certeq.model.family import Family, Mix
from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.batch import IMPOSSIBLE, PROGRESS, STOP, Batch, scratch
from certeq.sim.engine.draws import Streams, pick, start_run, streams_of
from certeq.sim.engine.maximin import maximin
from certeq.sim.engine.native import entry, inner, outlined, whole
from certeq.sim.engine.sums import NamedTable, draw_sums
from certeq.sim.engine.tables import Cells, draw_event, floats, tables_of
from certeq.sim.environment.labels import Reward, as_reward
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import REPLY_TIE
from certeq.symbolic.compiled import kernel
from certeq.symbolic.strategies import Baseline, BaselineRule

_UCB = int(BaselineRule.UCB)
_THOMPSON = int(BaselineRule.THOMPSON)
_EXP3 = int(BaselineRule.EXP3)


class Plan(NamedTuple):
    """logs: as in `KindTable`. reply: player 2's fixed mixed column, or nothing for the best reply.

    tie: losses this close count as equal. gamma: Exp3's share of exploration.
    bonus, tail: after n visits, UCB adds √(bonus/n) + tail/n. unit: what 1 more in an outcome adds to a scaled payoff.
    """

    rule: int
    cells: Cells
    named: NamedTable
    logs: Floats
    x_star: Floats
    reply: Floats
    tie: float
    bonus: float
    tail: float
    unit: float
    gamma: float


class Memory(NamedTuple):
    """scores: log-likelihoods by parameter for Thompson sampling, log-weights by row for Exp3.

    visits, sums, optimistic: UCB's, by cell. tableau, labels: for its linear programs.
    """

    mix: Floats
    cumulative: Floats
    scores: Floats
    visits: Floats
    sums: Floats
    optimistic: Floats
    tableau: Floats
    labels: Integers


class Stepping:
    """A baseline against a fixed mixed column, or with none against the best reply."""

    def __init__(self, environment: Environment, baseline: Baseline, horizon: int, reply: Mix | None) -> None:
        if baseline.rule == BaselineRule.EXP3 and environment.named_laws:
            raise InputError(
                f"the strategy {quoted(baseline.name)} needs bounded rewards, and {environment.named_laws[0].kind} "
                'ones have no bound. Compare with "ucb" or "thompson".'
            )
        tables = tables_of(environment)
        self.parameters, height, width = environment.family.shape
        variance, scale = _noise(environment)
        surety = math.log(2 * horizon**2 * height * width)
        self.plan = Plan(
            int(baseline.rule),
            tables.cells,
            tables.named,
            np.array([kind.logs for kind in tables.likelihoods]),
            tables.x_star,
            floats([reply or ()])[0],
            REPLY_TIE * float(environment.span),
            2 * surety * variance,
            surety * scale,
            float(environment.family.signed(1 / environment.span)),
            min(1.0, math.sqrt(height * math.log(height) / ((math.e - 1) * horizon))),
        )

    def memory(self) -> Memory:
        height, width = self.plan.cells.losses.shape
        return Memory(
            scratch(height),
            scratch(max(height, width)),
            scratch(self.parameters if self.plan.rule == _THOMPSON else height),
            scratch((height, width)),
            scratch((height, width)),
            scratch((height, width)),
            scratch((height + 1, width + 1)),
            scratch(height + width, np.int64),
        )

    def play(self, batch: Batch) -> None:
        _play(self.plan, self.memory(), streams_of(batch), batch)


def _noise(environment: Environment) -> tuple[float, float]:
    """A variance and a scale, as in `Tail`, that hold for every scaled payoff. UCB's source takes a variance of 1."""
    tails = [law.tails[0] for law in environment.named_laws]
    variances = [float(tail.variance / environment.span**2) for tail in tails]
    if environment.family.outcomes:
        variances.append(1.0)
    return max(variances), max((float(tail.scale / environment.span) for tail in tails), default=0.0)


class BaselineLearner:
    """A baseline as a learner that Python drives, for an opponent that is a Python function."""

    def __init__(self, environment: Environment, engine: Stepping, family: Family, rng: np.random.Generator) -> None:
        self.environment = environment
        self.plan = engine.plan
        self.memory = engine.memory()
        self.events = {
            (event.row, event.column, as_reward(event.outcome)): k for k, event in enumerate(environment.events)
        }
        self.mixed_action = self.memory.mix
        _advance(self.plan, self.memory, -1, -1, -1, 0.0)

    def observe(self, row: int, column: int, reward: Reward) -> None:
        cells = self.plan.cells
        event = cells.starts.item(row * cells.losses.shape[1] + column)
        offset = 0.0
        if self.plan.named.laws[cells.kinds[event]] >= 0:
            offset = float(reward) - self.plan.named.origins.item(cells.kinds[event])
        else:
            event = self.events[row, column, reward]
        if not _advance(self.plan, self.memory, row, column, event, offset):
            raise self.environment.impossible()


@entry
def _advance(plan: Plan, memory: Memory, row: int, column: int, event: int, offset: float) -> bool:
    return _turn(plan, memory, row, column, event, offset)


@kernel
def _play(plan: Plan, memory: Memory, streams: Streams, batch: Batch) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        _run(plan, memory, streams.rng, batch, run)
        if batch.status[STOP] | batch.status[IMPOSSIBLE]:
            return


@outlined
def _run(plan: Plan, memory: Memory, rng: Generator, batch: Batch, run: int) -> None:
    row = column = event = whole(-1)
    point = 0
    loss = offset = 0.0
    for stage in range(1, batch.stages[-1] + 1):
        if not _turn(plan, memory, row, column, event, offset):
            batch.status[IMPOSSIBLE] = 1
        if batch.status[STOP] | batch.status[IMPOSSIBLE]:
            return
        row = _draw(rng, memory.mix, memory.cumulative)
        column, rate = _reply(plan, memory, rng)
        event = draw_event(plan.cells, rng, row, column)
        kind = plan.cells.kinds[event]
        offset = draw_sums(plan.named, rng, kind, whole(1))[0] if plan.named.statistics[kind] else 0.0
        loss += rate
        if stage == batch.stages[point]:
            batch.losses[point, run] = loss
            point += 1
        batch.status[PROGRESS] += 1


@inner
def _turn(plan: Plan, memory: Memory, row: int, column: int, event: int, offset: float) -> bool:
    """Learn from an event, or start afresh if it is -1, and set the next mix. False if no parameter is left.

    offset: with a named law, the outcome less its origin.
    """
    if event < 0:
        _forget(memory, max(1.0, math.sqrt(plan.bonus) + plan.tail))
    elif plan.rule == _UCB:
        memory.visits[row, column] += 1
        memory.sums[row, column] += plan.cells.rewards[event] + offset * plan.unit
        visits = memory.visits[row, column]
        highest = (memory.sums[row, column] + plan.tail) / visits + math.sqrt(plan.bonus / visits)
        # No scaled mean is below 0.
        memory.optimistic[row, column] = max(highest, 0.0)
    elif plan.rule == _EXP3:
        memory.scores[row] += plan.gamma * plan.cells.rewards[event] / (memory.mix[row] * len(memory.mix))
    else:
        kind = plan.cells.kinds[event]
        amount = 1.0
        for power in range(1 + plan.named.statistics[kind] if offset else 1):
            logs = plan.logs[kind + power]
            for k in range(len(logs)):
                memory.scores[k] += amount * logs[k]
            amount *= offset

    if plan.rule == _UCB:
        maximin(memory.optimistic, memory.tableau, memory.labels, memory.mix)
    elif plan.rule == _EXP3:
        _exponential_mix(memory, plan.gamma)
    return plan.rule != _THOMPSON or _posterior_mix(memory, plan.x_star)


@inner
def _forget(memory: Memory, hope: float) -> None:
    for k in range(len(memory.scores)):
        memory.scores[k] = 0
    for row in range(memory.visits.shape[0]):
        for column in range(memory.visits.shape[1]):
            memory.visits[row, column] = memory.sums[row, column] = 0
            memory.optimistic[row, column] = hope


@inner
def _draw(rng: Generator, mix: Floats, cumulative: Floats) -> int:
    total = 0.0
    for k in range(len(mix)):
        total += mix[k]
        cumulative[k] = total
    return pick(rng, cumulative, 0, len(mix))


@inner
def _reply(plan: Plan, memory: Memory, rng: Generator) -> tuple[int, float]:
    """Player 2's column, and the stage's loss d(x, y)."""
    best = 0
    largest = -np.inf
    mean = 0.0
    for column in range(plan.cells.losses.shape[1]):
        loss = 0.0
        for row in range(len(memory.mix)):
            loss += memory.mix[row] * plan.cells.losses[row, column]
        if len(plan.reply):
            mean += plan.reply[column] * loss
        elif loss > largest + plan.tie:
            best = column
            largest = loss
    return (_draw(rng, plan.reply, memory.cumulative), mean) if len(plan.reply) else (best, largest)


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
