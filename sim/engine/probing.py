"""The engine for the probing strategy, which leaps while its mixed action cannot change (docs/theory/probing.md)."""

import math
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_int64
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.random import Generator

from certeq.checks.conditions.solved import solve_family
from certeq.checks.probing.tuning import Tuning, tuning_of
from certeq.model.numeric import Floats, Integers
from certeq.model.rationals import to_fmpq
from certeq.sim.engine.batch import IMPOSSIBLE, LAW_ERROR, PROGRESS, STOP, Batch, scratch
from certeq.sim.engine.blocks import BlockLaw, Groups, Regimes, leap, prepare_blocks, step
from certeq.sim.engine.draws import Streams, start_run, streams_of
from certeq.sim.engine.leaping import Leaping
from certeq.sim.engine.margins import Margins, likely_length, safe_length, settle_margins, update_margins
from certeq.sim.engine.maximin import is_optimal, maximin
from certeq.sim.engine.native import inner, outlined, whole
from certeq.sim.engine.state import LikelihoodState, choose, clear, lead, lead_error
from certeq.sim.engine.sums import NamedTable
from certeq.sim.engine.tables import floats, tables_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.hiding import divergences_from_truth
from certeq.sim.opponents.scripts import REPLY_TIE, STALL, Opponent
from certeq.symbolic.compiled import kernel
from certeq.symbolic.games import solve_game
from certeq.symbolic.strategies import VALUE_BIASED, Probing
from certeq.symbolic.strategies.probing import FINENESS

_Fill = CFUNCTYPE(c_int64, c_int64, c_int64)
_Solve = CFUNCTYPE(c_int64)
_BY_LEADER, _BEST_REPLY, _STALLING = range(3)
_S, _PRICE, _EARLY = range(3)
_MOST_ENTRIES = 10**7
"""A thread keeps the information of as many leaders as fit in so many floats."""
_STILL = 2**62
"""The biases stand still within a block, as K_t does at so late a stage."""
_LEVELS = 64.0


class Plan(NamedTuple):
    """What every run reads, and none changes. payoffs: in units of their range. losses: d(i, j) in the true game.

    replies: player 2's mixed column by leader, for the rule `_BY_LEADER`. divergences: Î from the truth, for `stall`.
    events: the row, the column and the kind of each, with 0 for a kind that tells nothing. chances: within its cell.
    """

    payoffs: Floats
    x_star: Floats
    losses: Floats
    replies: Floats
    divergences: Floats
    events: Integers
    chances: Floats
    named: NamedTable
    reply_rule: int
    tie: float
    patience: int
    right: int
    leaps: bool


class Constants(NamedTuple):
    """The `Tuning` of the leaders met lately, by slot. fill: writes a leader's into a slot, and gives 0 if it cannot.

    numbers: s, the price and the early price. priors: by parameter. information: by parameter, row and column.
    solve: sets `Play.x` by solving `Play.game` exactly, and gives 0 if it cannot.
    """

    owners: Integers
    numbers: Floats
    priors: Floats
    information: Floats
    fill: Callable[[int, int], int]
    solve: Callable[[], int]


class Play(NamedTuple):
    """One run's present play. led: the stages, by rank. weights: by parameter. x, y: the mixed actions.

    regimes: the one regime of x and y. game, tableau, labels, by_kind: room to work in.
    """

    led: Integers
    weights: Floats
    x: Floats
    y: Floats
    regimes: Regimes
    game: Floats
    tableau: Floats
    labels: Integers
    by_kind: Floats


class Blocks(NamedTuple):
    """margins: those that keep the leader, and keep it from probing. probe_margins: those that keep a probe."""

    margins: Margins
    probe_margins: Margins
    law: BlockLaw
    groups: Groups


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
        rule = {"best-reply": _BEST_REPLY, STALL: _STALLING}.get(opponent.name, _BY_LEADER)
        self.plan = Plan(
            payoffs=self._tuning.payoffs,
            x_star=tables.x_star,
            losses=tables.cells.losses,
            replies=floats(opponent.replies),
            divergences=np.minimum(divergences_from_truth(environment), 1e100)
            if rule == _STALLING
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
        if self.plan.reply_rule != _BY_LEADER:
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
        margins, law, groups = self._estimates.new_blocks()
        probe_margins, _, _ = self._estimates.new_blocks()
        with self._estimates.new_state() as state:
            levelled = state._replace(rule=state.rule._replace(largest_bias=_LEVELS))
            blocks = Blocks(margins, probe_margins, law, groups)
            _play(self.plan, self._constants(play, faults), levelled, play, blocks, streams_of(batch), batch)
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


@kernel
def _play(
    plan: Plan, constants: Constants, state: LikelihoodState, play: Play, blocks: Blocks, streams: Streams, batch: Batch
) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        if not _run(plan, constants, state, play, blocks, streams.rng, batch, run):
            return


@outlined
def _run(
    plan: Plan,
    constants: Constants,
    state: LikelihoodState,
    play: Play,
    blocks: Blocks,
    rng: Generator,
    batch: Batch,
    run: int,
) -> bool:
    """Play one run, and say whether it reached the horizon."""
    clear(state)
    for rank in range(len(play.led)):
        play.led[rank] = 0
    ranks = state.rule.ranks
    log_k = state.rule.p / state.rule.q * math.log(2)
    horizon = batch.stages[-1]
    surety = math.log(2 * len(ranks) * float(horizon) / LAW_ERROR)
    stage = whole(1)
    probes = whole(0)
    point = 0
    loss = 0.0
    played = played_level = prepared = group_count = whole(-1)
    was_probing = has_sums = False
    delay = 0
    while stage <= horizon:
        if batch.status[STOP]:
            return False
        probe_level, probes_left = _level(probes, plan.patience)
        leader, likeliest = _leader(state, probe_level, log_k)
        if leader < 0:
            batch.status[IMPOSSIBLE] = 1
            return False
        rank = int(ranks[leader])
        level, longest = _level(play.led[rank], plan.patience)
        rival = _likely_rival(state, leader, likeliest, level, log_k) if level > probe_level else -1
        probing = rival >= 0

        changed = leader != played or probing != was_probing
        slot = leader % len(constants.owners)
        if probing:
            if constants.owners[slot] != leader and not constants.fill(leader, slot):
                return False
            constants.owners[slot] = leader
            changed |= _weigh(state, constants, slot, leader, play.weights) | (level != played_level)
            longest = min(longest, probes_left)
        if changed:
            if not _choose_mix(plan, constants, play, leader, probing, level):
                return False
            _reply(plan, play, leader, probing)
            _set_regime(plan, play)
            played = leader
            played_level = level
            was_probing = probing
            prepared = -1
            # Preparing blocks costs one step for each kind, so it waits until the regime has lasted that long.
            delay = play.regimes.starts[1]

        longest = min(longest, horizon - stage + 1) if plan.leaps else 1
        informative = play.regimes.informative[0]
        length = 0.0
        delay -= 1
        if delay < 0 < informative and longest > 1 and (not probing or _keeps_weights(plan, state, play, rival)):
            above = probe_level if probing else max(level, probe_level)
            _set_margins(blocks.margins, state, leader, likeliest, above, probe_level, log_k)
            if probing:
                _set_probe_margins(blocks.probe_margins, state, constants, slot, play, leader, rival, level, log_k)
                _prepare(plan, state, play, blocks, blocks.probe_margins, rival, rival)
            # The steps depend on the likeliest, and on which biases are positive.
            if probing or prepared != 2 * likeliest + (above > 0):
                group_count, has_sums = _prepare(plan, state, play, blocks, blocks.margins, leader, likeliest)
                prepared = 2 * likeliest + (above > 0)
            length = _length(blocks.margins, state, has_sums, surety)
            if probing:
                length = min(length, _length(blocks.probe_margins, state, has_sums, surety))
        if length * informative >= 1:
            stages = leap(state, plan.named, blocks.law, blocks.groups, group_count, rng, min(length, longest - 1.0))
        else:
            stages = step(state, plan.named, play.regimes, whole(0), rng, longest)

        rate = play.regimes.losses[0]
        while point < len(batch.stages) and batch.stages[point] < stage + stages:
            batch.losses[point, run] = loss + rate * (batch.stages[point] - stage + 1)
            point += 1
        loss += rate * stages
        stage += stages
        play.led[rank] += stages
        probes += stages * probing
        batch.usage[leader] += stages
        if leader != plan.right:
            batch.last_wrong[run] = stage - 1
        batch.status[PROGRESS] += stages
    return True


@inner
def _level(count: int, patience: int) -> tuple[int, int]:
    """The `level` of a count, and by how much the count must rise to change it."""
    level = 0
    while patience << level <= count:
        level += 1
    return level, (patience << level) - count


@outlined
def _leader(state: LikelihoodState, level: int, log_k: float) -> tuple[int, int]:
    """The leader, and the likeliest parameter."""
    return choose(state, 1 << level, level * log_k)


@outlined
def _likely_rival(state: LikelihoodState, leader: int, likeliest: int, level: int, log_k: float) -> int:
    """A parameter of higher value than the leader that the likeliest leads by no more than the bias; or -1."""
    ranks = state.rule.ranks
    found = -1
    best = state.totals[likeliest] - level * log_k - 2 * lead_error(state, log_k)
    for k in range(len(ranks)):
        contends = (ranks[k] > ranks[leader]) & (state.totals[k] >= best)
        if contends and (found < 0 or state.totals[k] > state.totals[found]):
            found = k if lead(state, likeliest, k, float(level), whole(2), log_k) <= 0 else found
    return found


@inner
def _log_weight(state: LikelihoodState, constants: Constants, slot: int, k: int) -> float:
    return float(constants.numbers[slot, _S] * state.totals[k] + constants.priors[slot, k])


@inner
def _heaviest(state: LikelihoodState, constants: Constants, slot: int, leader: int) -> tuple[float, float]:
    """The largest log-weight of a rival, and the number of parts that it is given."""
    ranks = state.rule.ranks
    heaviest = -np.inf
    parts = 0.0
    for k in range(len(ranks)):
        if ranks[k] > ranks[leader]:
            heaviest = max(heaviest, _log_weight(state, constants, slot, k))
            parts += FINENESS
    return heaviest, parts


@inner
def _weigh(state: LikelihoodState, constants: Constants, slot: int, leader: int, weights: Floats) -> bool:
    """Set the rivals' whole weights, and say whether any has changed."""
    ranks = state.rule.ranks
    heaviest, parts = _heaviest(state, constants, slot, leader)
    least = heaviest - math.log(parts)
    changed = False
    for k in range(len(ranks)):
        log = _log_weight(state, constants, slot, k)
        weight = 0.0
        if ranks[k] > ranks[leader] and log > least:
            weight = np.rint(parts * math.exp(log - heaviest)) - 1
        changed |= weight != weights[k]
        weights[k] = weight
    return changed


@inner
def _choose_mix(plan: Plan, constants: Constants, play: Play, leader: int, probing: bool, level: int) -> bool:
    """Set x, and say whether that could be done."""
    height, width = play.game.shape
    if not probing:
        for i in range(height):
            play.x[i] = plan.x_star[leader, i]
        return True
    slot = leader % len(constants.owners)
    price = max(constants.numbers[slot, _PRICE], constants.numbers[slot, _EARLY] / (1 + level) ** 2)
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
def _reply(plan: Plan, play: Play, leader: int, probing: bool) -> None:
    """Player 2's mixed column. While the leader probes, `stall` takes the most loss for each unit of evidence."""
    height, width = play.game.shape
    if plan.reply_rule == _BY_LEADER or (plan.reply_rule == _STALLING and not probing):
        for j in range(width):
            play.y[j] = plan.replies[leader, j]
        return
    chosen = 0
    best = -np.inf
    for j in range(width):
        score = 0.0
        for i in range(height):
            score += play.x[i] * plan.losses[i, j]
        if plan.reply_rule == _STALLING and score >= -plan.tie:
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
def _set_regime(plan: Plan, play: Play) -> None:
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


@inner
def _keeps_weights(plan: Plan, state: LikelihoodState, play: Play, rival: int) -> bool:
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
def _set_margins(
    margins: Margins, state: LikelihoodState, leader: int, likeliest: int, above: int, below: int, log_k: float
) -> None:
    """Higher values must stay `above` levels behind the likeliest, and lower ones within `below` of the leader."""
    ranks = state.rule.ranks
    for k in range(len(ranks)):
        margins.biases[k] = above * (ranks[k] > ranks[leader]) - below * (ranks[k] < ranks[leader])
    if not update_margins(margins, state, leader, likeliest, log_k):
        settle_margins(margins, state, leader, likeliest, whole(2), log_k)


@inner
def _set_probe_margins(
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
    heaviest, parts = _heaviest(state, constants, slot, leader)
    least = heaviest + math.log(1.499 / parts)
    error = lead_error(state, log_k)
    for k in range(len(ranks)):
        amount = state.totals[rival] + level * log_k - state.totals[k]
        if ranks[k] > ranks[leader] and not play.weights[k]:
            amount = min(amount, (least - _log_weight(state, constants, slot, k)) / constants.numbers[slot, _S])
        margins.amounts[k] = max(amount - error, 1e-305)


@outlined
def _prepare(
    plan: Plan, state: LikelihoodState, play: Play, blocks: Blocks, margins: Margins, own: int, ahead: int
) -> tuple[int, bool]:
    return prepare_blocks(blocks.law, blocks.groups, margins, state, plan.named, play.regimes, whole(0), own, ahead)


@outlined
def _length(margins: Margins, state: LikelihoodState, has_sums: bool, surety: float) -> float:
    if has_sums:
        return likely_length(margins, state.rule, whole(_STILL), surety)
    return safe_length(margins, state.rule, whole(_STILL))
