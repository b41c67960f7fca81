"""The engine for the paper's three estimators."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_double, c_int64
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.random import Generator

from certeq.checks.worst_case.policy import Policy, endless
from certeq.model.numeric import Floats, Integers
from certeq.sim.arena import Arena
from certeq.sim.batch import IMPOSSIBLE, PROGRESS, STOP, Batch, scratch
from certeq.sim.engine.blocks import (
    Lookout,
    Regimes,
    aim,
    leap,
    measure,
    quiet_stages,
    safe_block,
    sharpen,
    step,
    survey,
)
from certeq.sim.engine.draws import Streams, pick, start_run, streams_of
from certeq.sim.engine.ledger import Ledger, Rule, clear, decide, log_bias, record
from certeq.sim.engine.native import inner, outlined, whole
from certeq.sim.engine.tables import Cells, draw_event, floats, tables_of
from certeq.sim.learners.evidence import exact_lead
from certeq.sim.opponents.scripts import Opponent, pure
from certeq.symbolic.compiled import kernel
from certeq.symbolic.estimators import ESTIMATORS

_Ask = CFUNCTYPE(c_double, c_int64, c_int64, c_int64, c_int64)
_NO_SCRIPT = endless([], [], [], np.zeros((0, 0, 0), np.int32))


class Plan(NamedTuple):
    """regimes: one for each estimate, off the script; then those of the closed states, whose ids are in `holds`.

    rows: the cumulative x*, by estimate. losses: by estimate and column. right: the right estimate, or -1.
    """

    regimes: Regimes
    script: Policy
    holds: Integers
    cells: Cells
    rows: Floats
    losses: Floats
    right: int
    leaps: bool


class Leaping:
    """With `leaps` off it plays one stage at a time, which gives the same law."""

    def __init__(self, arena: Arena, strategy: str, exponent: fmpq, opponent: Opponent, leaps: bool = True) -> None:
        tables, ranks, script = tables_of(arena), arena.solved.ranks, opponent.script or _NO_SCRIPT
        self.parameters, _, width = arena.family.shape
        self.clues, self.exact, self.exponent = tables.clues, tables.exact, (int(exponent.p), int(exponent.q))
        steepest = ranks.max() if strategy == "cost-biased" else 1
        self.rule = Rule(ESTIMATORS.index(strategy), ranks.astype(float), *map(float, (*self.exponent, steepest)))
        cells = script.estimates.astype(np.int64) * width + script.columns
        kept = np.unique(cells[script.closed])
        held = [(cell // width, pure(cell % width, width)) for cell in kept.tolist()]
        self.plan = Plan(
            tables.regimes([*enumerate(opponent.replies), *held]),
            script,
            self.parameters + kept.searchsorted(cells),
            tables.cells,
            tables.x_star.cumsum(axis=1),
            floats(arena.losses),
            arena.right,
            leaps,
        )

    @property
    def rates(self) -> tuple[float, float]:
        """Limits on the loss of one stage."""
        scripted = self.plan.losses[:, np.unique(self.plan.script.columns)]
        rates = np.concatenate([self.plan.regimes.losses, scripted.ravel()])
        return float(rates.min()), float(rates.max())

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """An empty ledger for one thread."""
        counts, seen = scratch(len(self.exact), np.int64), scratch(len(self.exact) + 1, np.int64)
        faults: list[BaseException] = []

        def ask(a: int, b: int, bias: int, stage: int) -> float:
            # An exception cannot pass through the kernel, so it is kept until that returns.
            try:
                clues = [(self.exact[kind], int(counts[kind])) for kind in seen[1 : seen[0] + 1].tolist()]
                return exact_lead(clues, a, b, bias, stage, self.exponent)
            except BaseException as fault:
                faults.append(fault)
                return 1.0

        totals, spare = scratch(self.parameters), scratch(len(self.clues.atoms), np.int64)
        yield Ledger(self.clues, self.rule, totals, counts, seen, scratch(2), spare, _Ask(ask))
        if faults:
            raise faults[0]

    def play(self, batch: Batch) -> None:
        biases, margins, steps = scratch((3, self.parameters))
        kinds, tally = scratch((2, len(self.exact)), np.int64)
        chances, cumulative, shares = scratch((3, len(self.exact)))
        lookout = Lookout(biases, margins, steps, kinds, chances, cumulative, shares, tally)
        with self.ledger() as ledger:
            _play(self.plan, ledger, lookout, streams_of(batch), batch)


@kernel
def _play(plan: Plan, ledger: Ledger, lookout: Lookout, streams: Streams, batch: Batch) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        clear(ledger)
        _run(plan, ledger, lookout, streams.rng, batch, run)
        if batch.signals[STOP] | batch.signals[IMPOSSIBLE]:
            return


@outlined
def _run(plan: Plan, ledger: Ledger, lookout: Lookout, rng: Generator, batch: Batch, run: int) -> None:
    regimes, script, horizon = plan.regimes, plan.script, batch.stages[-1]
    stage, point, loss, state = whole(1), 0, 0.0, 0 if len(script.columns) else -1
    estimate = anchor = regime = sparing = whole(-1)
    patience = 0
    while stage <= horizon and not batch.signals[STOP]:
        log_k, left = log_bias(ledger.rule, stage), horizon - stage + 1
        if estimate < 0 or not measure(ledger, lookout, estimate, anchor, log_k):
            before = estimate, anchor
            estimate, anchor = decide(ledger, stage, log_k)
            if estimate < 0:
                batch.signals[IMPOSSIBLE] = 1
                return
            if (estimate, anchor) != before:
                aim(ledger, lookout, estimate)
                regime = -1
            if not measure(ledger, lookout, estimate, anchor, log_k):
                sharpen(ledger, lookout, estimate, anchor, stage, log_k)
        if state >= 0:
            while script.until[state] < stage:
                state += 1
            if script.columns[state] < 0 or script.estimates[state] != estimate:
                state = -1
            else:
                left = min(left, script.until[state] - stage + 1)

        if state >= 0 and not script.closed[state]:
            stages, rate = 1, plan.losses[estimate, script.columns[state]]
            state = _scripted_stage(plan, ledger, rng, state, estimate)
        else:
            if regime != (wanted := estimate if state < 0 else plan.holds[state]):
                # A survey costs as much as one step for each kind, so it waits until the regime has lasted that long.
                regime, patience = wanted, regimes.starts[wanted + 1] - regimes.starts[wanted]
            rate, informative = regimes.losses[regime], regimes.informative[regime]
            stages = most = 1
            if plan.leaps and patience <= 0 < informative:
                if not patience:
                    sparing = survey(ledger, lookout, regimes, regime, estimate, anchor)
                stages, most = safe_block(ledger, lookout, informative, stage)
            patience -= 1
            if most > 1:
                size = regimes.starts[regime + 1] - regimes.starts[regime]
                stages = leap(ledger, lookout, rng, informative, sparing, size, min(stages, left), most)
            else:
                quiet = quiet_stages(ledger, lookout, stage) if plan.leaps and informative < 1 else 1
                stages = step(ledger, regimes, regime, rng, min(quiet, left))

        while point < len(batch.stages) and batch.stages[point] < stage + stages:
            batch.losses[point, run] = loss + rate * (batch.stages[point] - stage + 1)
            point += 1
        loss += rate * stages
        stage += stages
        batch.usage[estimate] += stages
        if estimate != plan.right:
            batch.last_wrong[run] = stage - 1
        batch.signals[PROGRESS] += stages


@inner
def _scripted_stage(plan: Plan, ledger: Ledger, rng: Generator, state: int, estimate: int) -> int:
    """Play one stage of the script, and return its next state."""
    row = pick(rng, plan.rows[estimate], 0, plan.rows.shape[1])
    event = draw_event(plan.cells, rng, row, plan.script.columns[state])
    record(ledger, plan.cells.kinds[event], 1)
    return int(plan.script.following[state, row, plan.cells.outcomes[event]])
