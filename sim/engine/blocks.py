"""Leaping: how many stages are safe, and one draw for all of them (docs/theory/leaping.md)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.draws import LONGEST, arrival, binomial, pick, wait
from certeq.sim.engine.ledger import COST_BIASED, VALUE_BIASED, Ledger, doubt, lead, record
from certeq.sim.engine.native import inner, whole
from certeq.sim.learners.evidence import FAINT, ROUNDING

_SHY = 1 - 2.0**-40
"""Lengths are shrunk by this, which covers their own rounding."""
_NO_MARGIN = FAINT * 1e-5
_ONE_BY_ONE = 20
"""A binomial draw costs about as much as this many single ones."""


class Regimes(NamedTuple):
    """A regime is an estimate with player 2's mixed column. Its stages are independent and alike.

    losses: d(x, y). informative: the chance that a stage is not of kind 0.
    From `starts[regime]` to `starts[regime + 1]`, the other kinds and their chances given that one of them occurs.
    """

    losses: Floats
    informative: Floats
    starts: Integers
    kinds: Integers
    chances: Floats
    cumulative: Floats


class Lookout(NamedTuple):
    """The estimate stands for as long as every rival's margin is positive.

    The margin is the lead, with the rival's `biases`, of the anchor if the bias is positive, else of the estimate.
    steps: the most that one observation can take from each margin.
    The kinds of the regime, with those that rule out the estimate or the anchor last: their `chances`, the
    `cumulative` chances and the `shares` in what remains, each within its group, and zeros to `tally` draws in.
    """

    biases: Floats
    margins: Floats
    steps: Floats
    kinds: Integers
    chances: Floats
    cumulative: Floats
    shares: Floats
    tally: Integers


@inner
def aim(ledger: Ledger, lookout: Lookout, estimate: int) -> None:
    ranks, kind = ledger.rule.ranks, ledger.rule.kind
    limit = np.inf if kind == COST_BIASED else 1.0 if kind == VALUE_BIASED else 0.0
    own = ranks[estimate]
    for k in range(len(ranks)):
        lookout.biases[k] = max(-limit, min(ranks[k] - own, limit))


@inner
def measure(ledger: Ledger, lookout: Lookout, estimate: int, anchor: int, log_k: float) -> bool:
    """Set the margins from the running sums, and say whether they are all positive."""
    totals, biases, error = ledger.totals, lookout.biases, doubt(ledger, log_k)
    own = totals[estimate] - error
    anchored = totals[anchor] - error
    if min(own, anchored) == -np.inf:
        return False
    positive = True
    for k in range(len(totals)):
        margin = (anchored if biases[k] > 0 else own) - totals[k] - biases[k] * log_k
        margin = np.inf if k == estimate else margin
        lookout.margins[k] = margin
        positive &= margin > 0
    return positive


@inner
def sharpen(ledger: Ledger, lookout: Lookout, estimate: int, anchor: int, stage: int, log_k: float) -> None:
    """Redo the margins that the running sums left in doubt. A tie leaves a margin that allows no adverse step."""
    for k in range(len(ledger.totals)):
        if lookout.margins[k] <= 0:
            bias = lookout.biases[k]
            lookout.margins[k] = max(lead(ledger, anchor if bias > 0 else estimate, k, bias, stage, log_k), _NO_MARGIN)


@inner
def survey(ledger: Ledger, lookout: Lookout, regimes: Regimes, regime: int, estimate: int, anchor: int) -> int:
    """Fill in the steps and the kinds. Returns how many kinds spare both the estimate and the anchor."""
    clues, start, stop = ledger.clues, regimes.starts[regime], regimes.starts[regime + 1]
    for k in range(len(lookout.steps)):
        lookout.steps[k] = 0
    sparing, fatal = whole(0), stop - start
    for place in range(start, stop):
        kind = regimes.kinds[place]
        logs, chances = clues.logs[kind], clues.chances[kind]
        if min(logs[estimate], logs[anchor]) == -np.inf:
            fatal -= 1
            lookout.kinds[fatal], lookout.chances[fatal] = kind, regimes.chances[place]
            continue
        lookout.kinds[sparing], lookout.chances[sparing] = kind, regimes.chances[place]
        sparing += 1
        own, anchored, own_chance, anchor_chance = logs[estimate], logs[anchor], chances[estimate], chances[anchor]
        for k in range(len(logs)):
            ours, chance = (anchored, anchor_chance) if lookout.biases[k] > 0 else (own, own_chance)
            step = logs[k] - ours
            step = 0.0 if chances[k] == chance else step + ROUNDING * (max(step, 0.0) + abs(ours)) + 2 * FAINT
            lookout.steps[k] = max(lookout.steps[k], step)
    for group in range(2):
        _normalise(lookout, sparing if group else 0, stop - start if group else sparing)
    return sparing


@inner
def _normalise(lookout: Lookout, start: int, stop: int) -> None:
    total = running = 0.0
    for place in range(stop - 1, start - 1, -1):
        total += lookout.chances[place]
        lookout.shares[place] = lookout.chances[place] / total
    for place in range(start, stop):
        running += lookout.chances[place]
        lookout.cumulative[place] = running / total


@inner
def safe_block(ledger: Ledger, lookout: Lookout, informative: float, stage: int) -> tuple[int, int]:
    """Numbers of stages and of informative ones. The estimate stands until either is reached."""
    # Room for a third more informative stages than expected, so that a long block is seldom cut short.
    pace = min(1.0, informative * 4 / 3)
    growth = ledger.rule.p / (ledger.rule.q * stage)
    rate = 0.0
    for k in range(len(lookout.steps)):
        drift = pace * lookout.steps[k] + growth * max(lookout.biases[k], 0.0)
        rate = max(rate, drift / lookout.margins[k])
    length = min(_SHY / abs(rate), LONGEST)
    return int(length) + 1, int(length * pace) + 1


@inner
def quiet_stages(ledger: Ledger, lookout: Lookout, stage: int) -> int:
    """For how many stages the estimate stands while K_t grows and nothing is learnt."""
    rate = 0.0
    for k in range(len(lookout.steps)):
        rate = max(rate, lookout.biases[k] / lookout.margins[k])
    if not rate:
        return int(LONGEST)
    return int(min(stage * math.expm1(ledger.rule.q / (ledger.rule.p * rate)) * _SHY, LONGEST)) + 1


@inner
def step(ledger: Ledger, regimes: Regimes, regime: int, rng: Generator, most: int) -> int:
    """Play up to the next informative stage, or for so many stages. Returns how many were played."""
    stages = wait(rng, regimes.informative[regime])
    if stages > most:
        return most
    record(ledger, regimes.kinds[pick(rng, regimes.cumulative, regimes.starts[regime], regimes.starts[regime + 1])], 1)
    return stages


@inner
def leap(
    ledger: Ledger,
    lookout: Lookout,
    rng: Generator,
    informative: float,
    sparing: int,
    size: int,
    stages: int,
    most: int,
) -> int:
    """Play so many stages, but stop at the last informative one allowed, or at a fatal one. Returns how many."""
    fatal = int(LONGEST)
    if sparing < size:
        fatal = wait(rng, lookout.chances[sparing] / lookout.shares[sparing] if sparing else 1.0)
    most = min(most, fatal)
    if informative >= 1:
        stages = count = min(stages, most)
    else:
        count = binomial(rng, stages, informative)
        # With a count of exactly `most`, too, the stages after the last informative one are not safe.
        if count >= most:
            stages = arrival(rng, stages, count, most)
            count = most
    if count == fatal:
        record(ledger, lookout.kinds[pick(rng, lookout.cumulative, sparing, size)], 1)
        count -= 1
    _multinomial(ledger, lookout, rng, sparing, count)
    return stages


@inner
def _multinomial(ledger: Ledger, lookout: Lookout, rng: Generator, size: int, count: int) -> None:
    singly = count < _ONE_BY_ONE * (size - 1)
    for _ in range(count if singly else 0):
        lookout.tally[pick(rng, lookout.cumulative, 0, size)] += 1
    for place in range(size):
        drawn = (
            lookout.tally[place]
            if singly
            else count
            if place == size - 1
            else binomial(rng, count, lookout.shares[place])
        )
        lookout.tally[place] = 0
        count -= drawn
        if drawn:
            record(ledger, lookout.kinds[place], drawn)
