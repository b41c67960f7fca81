"""The engine for estimators, which leaps over the stages in which the estimate cannot change."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_double, c_int64
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.random import Generator

from certeq.checks.worst_case.policy import Policy, endless
from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.batch import IMPOSSIBLE, PROGRESS, STOP, Batch, scratch
from certeq.sim.engine.blocks import BlockLaw, Regimes, leap, prepare_blocks, step
from certeq.sim.engine.draws import Streams, pick, start_run, streams_of
from certeq.sim.engine.margins import Margins, quiet_stages, safe_block, set_biases, settle_margins, update_margins
from certeq.sim.engine.native import inner, outlined, whole
from certeq.sim.engine.state import LikelihoodState, Rule, choose, clear, log_bias, record
from certeq.sim.engine.tables import Cells, draw_event, floats, tables_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import Opponent, pure
from certeq.symbolic.compiled import kernel
from certeq.symbolic.likelihoods import exact_lead
from certeq.symbolic.strategies import Estimator

_Callback = CFUNCTYPE(c_double, c_int64, c_int64, c_int64, c_int64)
_NO_SCRIPT = endless([], [], [], np.zeros((0, 0, 0), np.int32))


class Plan(NamedTuple):
    """What every run reads, and none changes.

    regimes: one for each estimate, off the script; then those of the script's closed states.
    closed_regimes: by state of the script, its regime if it is closed.
    rows: the cumulative x*, by estimate. losses: by estimate and column. right: the right estimate, or -1.
    """

    regimes: Regimes
    script: Policy
    closed_regimes: Integers
    cells: Cells
    rows: Floats
    losses: Floats
    right: int
    leaps: bool


class Leaping:
    """An estimator against an opponent. With `leaps` off it plays one stage at a time, which gives the same law."""

    def __init__(
        self, environment: Environment, estimator: Estimator, exponent: fmpq, opponent: Opponent, leaps: bool = True
    ) -> None:
        tables = tables_of(environment)
        ranks = environment.solved.ranks
        script = opponent.script or _NO_SCRIPT
        self.parameters, _, width = environment.family.shape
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
        self.plan = Plan(
            regimes=tables.regimes([*enumerate(opponent.replies), *closed]),
            script=script,
            closed_regimes=self.parameters + closed_pairs.searchsorted(pairs),
            cells=tables.cells,
            rows=tables.x_star.cumsum(axis=1),
            losses=floats(environment.losses),
            right=environment.right,
            leaps=leaps,
        )

    @property
    def rates(self) -> tuple[float, float]:
        """Limits on the loss of one stage."""
        scripted = self.plan.losses[:, np.unique(self.plan.script.columns)]
        rates = np.concatenate([self.plan.regimes.losses, scripted.ravel()])
        return float(rates.min()), float(rates.max())

    @contextmanager
    def new_state(self) -> Iterator[LikelihoodState]:
        """An empty history for one thread."""
        counts = scratch(len(self._likelihoods), np.int64)
        seen = scratch(len(self._likelihoods) + 1, np.int64)
        faults: list[BaseException] = []

        def lead(a: int, b: int, bias: int, stage: int) -> float:
            # An exception cannot pass through the kernel, so it is kept until that returns.
            try:
                history = [(self._likelihoods[kind], int(counts[kind])) for kind in seen[1 : seen[0] + 1].tolist()]
                return exact_lead(history, a, b, bias, stage, self._exponent)
            except BaseException as fault:
                faults.append(fault)
                return 1.0

        yield LikelihoodState(
            table=self._table,
            rule=self._rule,
            totals=scratch(self.parameters),
            counts=counts,
            seen=seen,
            bounds=scratch(2),
            factor_powers=scratch(len(self._table.factors), np.int64),
            exact_lead=_Callback(lead),
        )
        if faults:
            raise faults[0]

    def play(self, batch: Batch) -> None:
        margins = Margins(*scratch((3, self.parameters)))
        kinds, tally = scratch((2, len(self._likelihoods)), np.int64)
        chances, cumulative, shares = scratch((3, len(self._likelihoods)))
        law = BlockLaw(kinds, chances, cumulative, shares, tally)
        with self.new_state() as state:
            _play(self.plan, state, margins, law, streams_of(batch), batch)


@kernel
def _play(plan: Plan, state: LikelihoodState, margins: Margins, law: BlockLaw, streams: Streams, batch: Batch) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        clear(state)
        _run(plan, state, margins, law, streams.rng, batch, run)
        if batch.status[STOP] | batch.status[IMPOSSIBLE]:
            return


@outlined
def _run(
    plan: Plan, state: LikelihoodState, margins: Margins, law: BlockLaw, rng: Generator, batch: Batch, run: int
) -> None:
    regimes = plan.regimes
    script = plan.script
    horizon = batch.stages[-1]
    stage = whole(1)
    point = 0
    loss = 0.0
    position = 0 if len(script.columns) else -1  # The state of player 2's script, or -1 off it.
    estimate = leader = regime = ordinary = whole(-1)
    delay = 0
    while stage <= horizon and not batch.status[STOP]:
        log_k = log_bias(state.rule, stage)
        left = horizon - stage + 1

        # Player 1's estimate, which is chosen again only once a margin is used up.
        if estimate < 0 or not update_margins(margins, state, estimate, leader, log_k):
            before = estimate, leader
            estimate, leader = choose(state, stage, log_k)
            if estimate < 0:
                batch.status[IMPOSSIBLE] = 1
                return
            if (estimate, leader) != before:
                set_biases(margins, state.rule, estimate, leader)
                regime = -1
            if not update_margins(margins, state, estimate, leader, log_k):
                settle_margins(margins, state, estimate, leader, stage, log_k)

        # Player 2's place in its script.
        if position >= 0:
            while script.until[position] < stage:
                position += 1
            if script.columns[position] < 0 or script.estimates[position] != estimate:
                position = -1
            else:
                left = min(left, script.until[position] - stage + 1)

        # One stage or a block of them.
        if position >= 0 and not script.closed[position]:
            stages = 1
            rate = plan.losses[estimate, script.columns[position]]
            position = _scripted_stage(plan, state, rng, position, estimate)
        else:
            wanted = estimate if position < 0 else plan.closed_regimes[position]
            size = regimes.starts[wanted + 1] - regimes.starts[wanted]
            if regime != wanted:
                regime = wanted
                # Preparing blocks costs one step for each kind, so it waits until the regime has lasted that long.
                delay = size
            rate = regimes.losses[regime]
            informative = regimes.informative[regime]
            stages = most = 1
            if plan.leaps and delay <= 0 < informative:
                if not delay:
                    ordinary = prepare_blocks(law, margins, state, regimes, regime, estimate, leader)
                stages, most = safe_block(margins, state.rule, informative, stage)
            delay -= 1
            if most > 1:
                stages = leap(state, law, rng, informative, ordinary, size, min(stages, left), most)
            else:
                quiet = quiet_stages(margins, state.rule, stage) if plan.leaps and informative < 1 else 1
                stages = step(state, regimes, regime, rng, min(quiet, left))

        while point < len(batch.stages) and batch.stages[point] < stage + stages:
            batch.losses[point, run] = loss + rate * (batch.stages[point] - stage + 1)
            point += 1
        loss += rate * stages
        stage += stages
        batch.usage[estimate] += stages
        if estimate != plan.right:
            batch.last_wrong[run] = stage - 1
        batch.status[PROGRESS] += stages


@inner
def _scripted_stage(plan: Plan, state: LikelihoodState, rng: Generator, position: int, estimate: int) -> int:
    """Play one stage of the script, and return its next state."""
    row = pick(rng, plan.rows[estimate], 0, plan.rows.shape[1])
    event = draw_event(plan.cells, rng, row, plan.script.columns[position])
    record(state, plan.cells.kinds[event], 1)
    return int(plan.script.following[position, row, plan.cells.outcomes[event]])
