"""The engine for the baselines. They change at every stage, so they cannot leap."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.model.family import Mix
from certeq.model.numeric import Floats
from certeq.sim.engine.baseline_rules import THOMPSON, Memory, Rule, forget, learn_payoff, new_memory, rule_for, set_mix
from certeq.sim.engine.batch import IMPOSSIBLE, PROGRESS, STOP, Batch, scratch
from certeq.sim.engine.draws import Streams, pick, start_run, streams_of
from certeq.sim.engine.native import inner, outlined, whole
from certeq.sim.engine.sums import NamedTable, draw_sums
from certeq.sim.engine.tables import Cells, draw_event, floats, tables_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import REPLY_TIE
from certeq.symbolic.compiled import kernel
from certeq.symbolic.strategies import Baseline


class Plan(NamedTuple):
    """logs: as in `KindTable`. reply: player 2's fixed mixed column, or nothing for the best reply.

    tie: losses this close count as equal. unit: what 1 more in an outcome adds to a scaled payoff.
    """

    rule: Rule
    cells: Cells
    named: NamedTable
    logs: Floats
    reply: Floats
    tie: float
    unit: float


class Stepping:
    """A baseline against a fixed mixed column, or with none against the best reply."""

    def __init__(self, environment: Environment, baseline: Baseline, horizon: int, reply: Mix | None) -> None:
        rule = rule_for(environment, baseline, horizon)
        tables = tables_of(environment)
        self.parameters = environment.family.shape[0]
        self.plan = Plan(
            rule,
            tables.cells,
            tables.named,
            np.array([kind.logs for kind in tables.likelihoods]),
            floats([reply or ()])[0],
            REPLY_TIE * float(environment.span),
            float(environment.family.signed(1 / environment.span)),
        )

    def play(self, batch: Batch) -> None:
        height, width = self.plan.cells.losses.shape
        _play(self.plan, new_memory(self.plan.rule, width), scratch(max(height, width)), streams_of(batch), batch)


@kernel
def _play(plan: Plan, memory: Memory, cumulative: Floats, streams: Streams, batch: Batch) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        _run(plan, memory, cumulative, streams.rng, batch, run)
        if batch.status[STOP] | batch.status[IMPOSSIBLE]:
            return


@outlined
def _run(plan: Plan, memory: Memory, cumulative: Floats, rng: Generator, batch: Batch, run: int) -> None:
    row = column = event = whole(-1)
    point = 0
    loss = offset = 0.0
    for stage in range(1, batch.stages[-1] + 1):
        if not _turn(plan, memory, row, column, event, offset):
            batch.status[IMPOSSIBLE] = 1
        if batch.status[STOP] | batch.status[IMPOSSIBLE]:
            return
        row = _draw(rng, memory.mix, cumulative)
        column, rate = _reply(plan, memory.mix, cumulative, rng)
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
        forget(plan.rule, memory)
    elif plan.rule.kind != THOMPSON:
        learn_payoff(plan.rule, memory, row, column, plan.cells.rewards[event] + offset * plan.unit)
    else:
        kind = plan.cells.kinds[event]
        amount = 1.0
        for power in range(1 + plan.named.statistics[kind] if offset else 1):
            logs = plan.logs[kind + power]
            for k in range(len(logs)):
                memory.scores[k] += amount * logs[k]
            amount *= offset
    return set_mix(plan.rule, memory)


@inner
def _draw(rng: Generator, mix: Floats, cumulative: Floats) -> int:
    total = 0.0
    for k in range(len(mix)):
        total += mix[k]
        cumulative[k] = total
    return pick(rng, cumulative, 0, len(mix))


@inner
def _reply(plan: Plan, mix: Floats, cumulative: Floats, rng: Generator) -> tuple[int, float]:
    """Player 2's column, and the stage's loss d(x, y)."""
    best = 0
    largest = -np.inf
    mean = 0.0
    for column in range(plan.cells.losses.shape[1]):
        loss = 0.0
        for row in range(len(mix)):
            loss += mix[row] * plan.cells.losses[row, column]
        if len(plan.reply):
            mean += plan.reply[column] * loss
        elif loss > largest + plan.tie:
            best = column
            largest = loss
    return (_draw(rng, plan.reply, cumulative), mean) if len(plan.reply) else (best, largest)
