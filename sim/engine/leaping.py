"""The engine for estimators, which leaps over the stages in which the estimate cannot change."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_double, c_int64
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.random import Generator

from certeq.checks.worst_case.policy import ANY_ESTIMATE, Policy, endless
from certeq.model.numeric import Floats, Integers
from certeq.model.rationals import to_fmpq
from certeq.sim.engine.batch import IMPOSSIBLE, LAW_ERROR, STOP, Batch, scratch
from certeq.sim.engine.blocks import Regimes
from certeq.sim.engine.contenders import new_contenders
from certeq.sim.engine.draws import Streams, pick, start_run, streams_of
from certeq.sim.engine.dropping import drop_rivals, with_spare
from certeq.sim.engine.margins import (
    Moment,
    forget_ties,
    set_biases,
    settle_margins,
    update_margins,
)
from certeq.sim.engine.native import entry, inner, merged, release, whole
from certeq.sim.engine.pacing import Room, advance, new_room, next_pace, unprepared
from certeq.sim.engine.state import LikelihoodState, Rule, choose, clear, log_bias
from certeq.sim.engine.sums import NamedTable, observe
from certeq.sim.engine.tables import Cells, draw_event, tables_of
from certeq.sim.engine.tally import tally_estimate, tally_losses
from certeq.sim.engine.walks import Walks, walk, walks_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import Opponent, pure
from certeq.symbolic.likelihoods import exact_lead
from certeq.symbolic.strategies import Estimator

_Callback = CFUNCTYPE(c_double, c_int64, c_int64, c_int64, c_int64)
_NO_SCRIPT = endless([], [], [], np.zeros((0, 0, 0), np.int32))
_FIRST_DROP = 64
"""The stage at which rivals are first dropped. That is done again whenever the stage has doubled."""


class Plan(NamedTuple):
    """What every run reads, and none changes.

    regimes: one for each estimate, off the script; then those of the script's closed states.
    closed_regimes: by state of the script, its regime if it is closed.
    rows: the cumulative x*, by estimate. losses: by estimate and column. right: the right estimate, or -1.
    drops: whether rivals that fall far behind it are dropped, for which it must be the truth.
    """

    regimes: Regimes
    script: Policy
    closed_regimes: Integers
    cells: Cells
    named: NamedTable
    rows: Floats
    losses: Floats
    right: int
    leaps: bool
    drops: bool


class Leaping:
    """An estimator against an opponent. With `leaps` off it plays one stage at a time, which gives the same law."""

    def __init__(
        self, environment: Environment, estimator: Estimator, exponent: fmpq, opponent: Opponent, leaps: bool = True
    ) -> None:
        tables = tables_of(environment)
        ranks = environment.solved.ranks
        script = opponent.script or _NO_SCRIPT
        self.parameters, _, width = environment.family.shape
        self._true_laws = tables.true_laws
        self._table = tables.by_kind
        self._likelihoods = tables.likelihoods
        self._exponent = int(exponent.p), int(exponent.q)
        self._rule = Rule(
            ranks=ranks.astype(float),
            weight=float(estimator.weight),
            allowance=float(estimator.allowance),
            largest_bias=float(estimator.bias(ranks).max()),
            p=float(exponent.p),
            q=float(exponent.q),
        )
        pairs = script.estimates.astype(np.int64) * width + script.columns
        closed_pairs = np.unique(pairs[script.closed])
        closed = [(pair // width, pure(pair % width, width)) for pair in closed_pairs.tolist()]
        self._estimates = np.append(np.arange(self.parameters), closed_pairs // width)
        self.plan = Plan(
            regimes=tables.regimes([*enumerate(opponent.replies), *closed]),
            script=script,
            closed_regimes=self.parameters + closed_pairs.searchsorted(pairs),
            cells=tables.cells,
            named=tables.named,
            rows=tables.x_star.cumsum(axis=1),
            losses=tables.losses,
            right=environment.right,
            leaps=leaps,
            drops=leaps and environment.on_the_list,
        )

    @property
    def rates(self) -> tuple[float, float]:
        """Limits on the loss of one stage."""
        scripted = self.plan.losses[:, np.unique(self.plan.script.columns)]
        rates = np.concatenate([self.plan.regimes.losses, scripted.ravel()])
        return float(rates.min()), float(rates.max())

    @cached_property
    def walks(self) -> Walks:
        """Many engines are never played, and need none."""
        return walks_of(self.plan.regimes, self._estimates, self.plan.named, self._true_laws, self._table.logs)

    @contextmanager
    def new_state(self) -> Iterator[LikelihoodState]:
        """An empty history for one thread."""
        counts = scratch(len(self._likelihoods))
        seen = scratch(len(self._likelihoods) + 1, np.int64)
        faults: list[BaseException] = []

        def lead(a: int, b: int, bias: int, stage: int) -> float:
            # An exception cannot pass through the kernel, so it is kept until that returns.
            try:
                kinds = seen[1 : seen[0] + 1].tolist()
                history = [(self._likelihoods[kind], to_fmpq(counts.item(kind))) for kind in kinds]
                return exact_lead(history, a, b, bias, stage, self._exponent)
            except BaseException as fault:
                faults.append(fault)
                return 1.0

        yield LikelihoodState(
            table=self._table,
            rule=self._rule,
            contenders=new_contenders(len(self._likelihoods), self.parameters),
            totals=scratch(self.parameters),
            counts=counts,
            seen=seen,
            listed=scratch(len(self._likelihoods), np.bool_),
            bounds=scratch(2),
            factor_powers=scratch(len(self._table.factors), np.int64),
            exact_lead=_Callback(lead),
        )
        if faults:
            raise faults[0]

    def new_room(self) -> Room:
        return new_room(len(self._likelihoods), self.parameters)

    def play(self, batch: Batch) -> None:
        room = self.new_room()
        plan = self.plan._replace(regimes=with_spare(self.plan.regimes, len(self._likelihoods)))
        with self.new_state() as state:
            _play(plan, state, room, self.walks, streams_of(batch), batch)


@entry
def _play(plan: Plan, state: LikelihoodState, room: Room, walks: Walks, streams: Streams, batch: Batch) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        clear(state)
        _run(plan, state, room, walks, streams.rng, batch, run)
        if batch.status[STOP] | batch.status[IMPOSSIBLE]:
            break
    release(streams.rng)


@merged
def _run(
    plan: Plan,
    state: LikelihoodState,
    room: Room,
    walks: Walks,
    rng: Generator,
    batch: Batch,
    run: int,
) -> None:
    regimes = plan.regimes
    margins = room.margins
    script = plan.script
    horizon = batch.stages[-1]
    stage = whole(1)
    point = whole(0)
    loss = 0.0
    position = 0 if len(script.columns) else -1  # The state of player 2's script, or -1 off it.
    estimate = leader = regime = kinds_seen = whole(-1)
    next_drop = _FIRST_DROP if plan.drops else horizon + 1
    last_log_k = log_bias(state.rule, horizon)
    pace = unprepared()
    # A run has at most one leap a stage, and each may go wrong for each rival, or on either side of a walk.
    surety = math.log((len(state.totals) + 1) * float(horizon) / LAW_ERROR)
    while stage <= horizon and not batch.status[STOP]:
        log_k = log_bias(state.rule, stage)
        left = horizon - stage + 1
        # A block may pass the horizon, as nothing is read after that. This spares the last few short ones.
        longest = 2 * left

        if stage >= next_drop:
            next_drop = 2 * stage
            if drop_rivals(state, plan.right, last_log_k, margins.amounts):
                estimate = -1

        # Player 1's estimate, which is chosen again only once a margin is used up.
        if kinds_seen != state.seen[0]:
            kinds_seen = state.seen[0]
            forget_ties(margins, state, estimate)
        if estimate < 0 or not update_margins(margins, state, estimate, leader, log_k):
            before = estimate, leader
            estimate, leader = choose(state, stage, log_k)
            if estimate < 0:
                batch.status[IMPOSSIBLE] = 1
                return
            if (estimate, leader) != before:
                set_biases(margins, state, estimate, leader)
                forget_ties(margins, state, estimate)
                regime = -1
            if not update_margins(margins, state, estimate, leader, log_k):
                settle_margins(margins, state, estimate, leader, stage, log_k)
        member = state.contenders.members[estimate]

        # Player 2's place in its script.
        if position >= 0:
            while script.until[position] < stage:
                position += 1
            if script.columns[position] < 0 or script.estimates[position] not in (member, ANY_ESTIMATE):
                position = -1
            else:
                longest = min(longest, script.until[position] - stage)

        # One stage or a block of them.
        if position >= 0 and not script.closed[position]:
            stages = 1
            rate = plan.losses[member, script.columns[position]]
            position = _scripted_stage(plan, state, rng, position, member)
        else:
            wanted = member if position < 0 else plan.closed_regimes[position]
            if regime != wanted:
                regime = wanted
                pace = unprepared()
            rate = regimes.losses[regime]
            moment = Moment(stage, estimate, leader, longest, surety)
            stages = whole(0)
            if plan.leaps and walks.plain[regime] and pace.length < 4 * walks.longest[regime]:
                stages = walk(walks, regime, state, margins, plan.named, rng, moment)
            if not stages:
                pace = next_pace(pace, regimes, regime, state, plan.named, room, moment, plan.leaps)
                stages = advance(pace, regimes, state, plan.named, room, rng, moment, plan.leaps)
            stages = min(stages, left)

        point = tally_losses(batch, run, point, stage, stages, loss, rate)
        tally_estimate(batch, run, stage, stages, member, plan.right)
        loss += rate * stages
        stage += stages


@inner
def _scripted_stage(plan: Plan, state: LikelihoodState, rng: Generator, position: int, estimate: int) -> int:
    """Play one stage of the script, and return its next state."""
    row = pick(rng, plan.rows[estimate], 0, plan.rows.shape[1])
    event = draw_event(plan.cells, rng, row, plan.script.columns[position])
    kind = plan.cells.kinds[event]
    offset = observe(state, plan.named, rng, kind, whole(1))
    if plan.named.laws[kind] < 0:
        return int(plan.script.following[position, row, plan.cells.outcomes[event]])
    outcome = plan.named.origins[kind] + offset
    intervals = plan.script.intervals
    inside = len(intervals) > 0 and intervals[position, 0] <= outcome <= intervals[position, 1]
    return int(plan.script.following[position, row, 0]) if inside else -1
