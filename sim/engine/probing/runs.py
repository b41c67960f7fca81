"""The probing strategy's runs, which leap while its mixed action cannot change (docs/theory/probing.md)."""

import math

from numpy.random import Generator

from certeq.sim.engine.batch import IMPOSSIBLE, LAW_ERROR, STOP, Batch
from certeq.sim.engine.blocks import leap, step
from certeq.sim.engine.draws import Streams, start_run, wait
from certeq.sim.engine.native import entry, inner, merged, outlined, release, whole
from certeq.sim.engine.probing.margins import block_length, keeps_weights, prepare, set_margins, set_probe_margins
from certeq.sim.engine.probing.mixes import choose_mix, reply, set_regime, weigh
from certeq.sim.engine.probing.plan import Blocks, Constants, Plan, Play
from certeq.sim.engine.state import LikelihoodState, choose, clear, lead, lead_error
from certeq.sim.engine.tally import tally_estimate, tally_losses


@entry
def play_runs(
    plan: Plan, constants: Constants, state: LikelihoodState, play: Play, blocks: Blocks, streams: Streams, batch: Batch
) -> None:
    for run in range(len(batch.last_wrong)):
        start_run(streams, run)
        if not _run(plan, constants, state, play, blocks, streams.rng, batch, run):
            break
    release(streams.rng)


@merged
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
    point = whole(0)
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
            changed |= weigh(state, constants, slot, leader, play.weights) | (level != played_level)
            longest = min(longest, probes_left)
        if changed:
            if not choose_mix(plan, constants, play, leader, probing, level):
                return False
            reply(plan, play, leader, probing)
            set_regime(plan, play)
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
        if delay < 0 < informative and longest > 1 and (not probing or keeps_weights(plan, state, play, rival)):
            above = probe_level if probing else max(level, probe_level)
            set_margins(blocks.margins, state, leader, likeliest, above, probe_level, log_k)
            if probing:
                set_probe_margins(blocks.probe_margins, state, constants, slot, play, leader, rival, level, log_k)
                prepare(plan, state, play, blocks, blocks.probe_margins, rival, rival)
            # The steps depend on the likeliest, and on which biases are positive.
            if probing or prepared != 2 * likeliest + (above > 0):
                group_count, has_sums, _ = prepare(plan, state, play, blocks, blocks.margins, leader, likeliest)
                prepared = 2 * likeliest + (above > 0)
            length = block_length(blocks.margins, state, has_sums, surety)
            if probing:
                length = min(length, block_length(blocks.probe_margins, state, has_sums, surety))
        if length * informative >= 1:
            stages = leap(state, plan.named, blocks.law, blocks.groups, group_count, rng, min(length, longest - 1.0))
        else:
            stages = step(state, plan.named, play.regimes, whole(0), rng, wait(rng, informative), longest)

        rate = play.regimes.losses[0]
        point = tally_losses(batch, run, point, stage, stages, loss, rate)
        tally_estimate(batch, run, stage, stages, leader, plan.right)
        loss += rate * stages
        stage += stages
        play.led[rank] += stages
        probes += stages * probing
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
