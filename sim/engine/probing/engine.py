"""The engine for the probing strategy: it lays out the arrays, and serves the kernel's calls back."""

from ctypes import CFUNCTYPE, c_int64
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.conditions.solved import solve_family
from certeq.checks.probing.tuning import Tuning, tuning_of
from certeq.model.rationals import to_fmpq
from certeq.sim.engine.batch import Batch, scratch
from certeq.sim.engine.blocks import Regimes
from certeq.sim.engine.draws import streams_of
from certeq.sim.engine.leaping import Leaping
from certeq.sim.engine.probing.plan import BEST_REPLY, BY_LEADER, STALLING, Blocks, Constants, Plan, Play
from certeq.sim.engine.probing.runs import play_runs
from certeq.sim.engine.tables import floats, tables_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.hiding import divergences_from_truth
from certeq.sim.opponents.scripts import REPLY_TIE, STALL, Opponent
from certeq.symbolic.games import solve_game
from certeq.symbolic.strategies import VALUE_BIASED, Probing

_Fill = CFUNCTYPE(c_int64, c_int64, c_int64)
_Solve = CFUNCTYPE(c_int64)
_MOST_ENTRIES = 10**7
"""A thread keeps the information of as many leaders as fit in so many floats."""
_LEVELS = 64.0


class ProbingEngine:
    """The probing strategy against an opponent. With `leaps` off it plays one stage at a time, with the same law."""

    def __init__(
        self, environment: Environment, strategy: Probing, exponent: fmpq, opponent: Opponent, leaps: bool = True
    ) -> None:
        tables = tables_of(environment)
        self.parameters = environment.family.shape[0]
        self._family = environment.family
        self._slack = strategy.slack
        self._tuning = tuning_of(environment.solved, strategy.slack)
        self._estimates = Leaping(environment, VALUE_BIASED, exponent, opponent)
        rule = {"best-reply": BEST_REPLY, STALL: STALLING}.get(opponent.name, BY_LEADER)
        self.plan = Plan(
            payoffs=self._tuning.payoffs,
            x_star=tables.x_star,
            losses=tables.cells.losses,
            replies=floats(opponent.replies),
            divergences=np.minimum(divergences_from_truth(environment), 1e100)
            if rule == STALLING
            else np.zeros((0, 0, 0)),
            events=np.column_stack([tables.rows, tables.columns, tables.informative_kinds]),
            chances=tables.chances,
            named=tables.named,
            reply_rule=rule,
            tie=REPLY_TIE * float(environment.span),
            patience=self._tuning.patience,
            right=environment.right,
            leaps=leaps,
        )

    @cached_property
    def _tuning(self) -> Tuning:
        """Worked out again in another process."""
        return tuning_of(solve_family(self._family), self._slack)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tuning"}

    @property
    def rates(self) -> tuple[float, float]:
        """Limits on the loss of one stage."""
        if self.plan.reply_rule != BY_LEADER:
            return 0.0, max(float(self.plan.losses.max()), 0.0)
        rates = self.plan.losses @ self.plan.replies.T
        return float(rates.min()), float(rates.max())

    def play(self, batch: Batch) -> None:
        count, height, width = self.plan.payoffs.shape
        kinds = len(self.plan.named.laws)
        losses, informative = scratch((2, 1))
        chances, cumulative = scratch((2, kinds))
        play = Play(
            led=scratch(count, np.int64),
            weights=scratch(count),
            x=scratch(height),
            y=scratch(width),
            regimes=Regimes(losses, informative, scratch(2, np.int64), scratch(kinds, np.int64), chances, cumulative),
            game=scratch((height, width)),
            tableau=scratch((height + 1, width + 1)),
            labels=scratch(height + width, np.int64),
            by_kind=scratch(kinds),
        )
        faults: list[BaseException] = []
        margins, law, groups, *_ = self._estimates.new_room()
        probe_margins = self._estimates.new_room().margins
        with self._estimates.new_state() as state:
            levelled = state._replace(rule=state.rule._replace(largest_bias=_LEVELS))
            blocks = Blocks(margins, probe_margins, law, groups)
            play_runs(self.plan, self._constants(play, faults), levelled, play, blocks, streams_of(batch), batch)
        if faults:
            raise faults[0]

    def _constants(self, play: Play, faults: list[BaseException]) -> Constants:
        shape = self.plan.payoffs.shape
        slots = max(1, min(self.parameters, _MOST_ENTRIES // self.plan.payoffs.size))
        numbers = np.zeros((slots, 3))
        priors = np.zeros((slots, self.parameters))
        information = np.zeros((slots, *shape))

        def fill(leader: int, slot: int) -> int:
            # An exception cannot pass through the kernel, so it is kept until that returns.
            try:
                own = self._tuning.of(leader)
                price = own.prices[leader]
                unit = self._tuning.unit
                numbers[slot] = float(own.s), float(price.price / unit), float(price.early / unit)
                priors[slot, own.rivals] = own.priors
                information[slot, own.rivals] = self._tuning.information(leader).transpose(2, 0, 1)
            except BaseException as fault:
                faults.append(fault)
                return 0
            return 1

        def solve() -> int:
            try:
                game = fmpq_mat([list(map(to_fmpq, row)) for row in play.game.tolist()])
                play.x[:] = list(map(float, solve_game(game).x))
            except BaseException as fault:
                faults.append(fault)
                return 0
            return 1

        return Constants(np.full(slots, -1), numbers, priors, information, _Fill(fill), _Solve(solve))
