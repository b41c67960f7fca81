"""A run's likelihoods, and the estimate that they give: the compiled form of `Estimator.choose`.

A comparison is settled by the first of four means that can: running sums, fresh sums over the counts, a test for an
exact tie over the factors of the probabilities, and FLINT through a call back into Python.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import ULP, Floats, Integers, Mask
from certeq.sim.engine.native import entry, inner, outlined, whole
from certeq.symbolic.likelihoods.events import LEAST_ERROR, SUM_ERROR

_SIZE, _ERROR = range(2)


class KindTable(NamedTuple):
    """The likelihoods by kind of event. Events of one kind have the same probabilities; those of kind 0 tell nothing.

    logs, largest_logs: as in `EventLikelihood`, by kind. chances: an id for each probability, by kind and parameter.
    The sums of a named law's statistics are kinds too, with e to their coefficients in place of probabilities.
    A probability is the product of `factors[places[k]] ** powers[k]` over k from `starts[id]` to `starts[id + 1]`.
    """

    logs: Floats
    largest_logs: Floats
    chances: Integers
    starts: Integers
    places: Integers
    powers: Integers
    factors: Floats


class Rule(NamedTuple):
    """An `Estimator` in one family, with K_t = t^(p/q). largest_bias: the largest power of K_t in any comparison."""

    ranks: Floats
    weight: float
    allowance: float
    largest_bias: float
    p: float
    q: float


class LikelihoodState(NamedTuple):
    """What a run has seen. totals: the log-likelihoods. counts: by kind. seen: how many kinds occurred, then those.

    listed: by kind, whether it is among those. A sum may come back to 0.
    bounds: one on the size of the totals, and one on the error of a difference of two.
    factor_powers: zeros, one for each factor, to add up powers in.
    exact_lead: `likelihoods.exact_lead` for these counts.
    """

    table: KindTable
    rule: Rule
    totals: Floats
    counts: Floats
    seen: Integers
    listed: Mask
    bounds: Floats
    factor_powers: Integers
    exact_lead: Callable[[int, int, int, int], float]


@inner
def clear(state: LikelihoodState) -> None:
    """Go back to the empty history."""
    for place in range(1, state.seen[0] + 1):
        state.counts[state.seen[place]] = 0
        state.listed[state.seen[place]] = False
    for k in range(len(state.totals)):
        state.totals[k] = 0
    state.seen[0] = 0
    state.bounds[_SIZE] = 0
    state.bounds[_ERROR] = LEAST_ERROR


@inner
def record(state: LikelihoodState, kind: int, count: float) -> None:
    """Add so many events of one kind."""
    if not state.listed[kind]:
        state.listed[kind] = True
        state.seen[0] += 1
        state.seen[state.seen[0]] = kind
    state.counts[kind] += count
    logs = state.table.logs[kind]
    totals = state.totals
    for k in range(len(totals)):
        totals[k] += count * logs[k]
    state.bounds[_SIZE] += abs(count) * state.table.largest_logs[kind]
    state.bounds[_ERROR] += state.bounds[_SIZE] * SUM_ERROR


@inner
def log_bias(rule: Rule, stage: int) -> float:
    """log K_t, or 0 if it does not enter the rule."""
    return rule.p / rule.q * math.log(stage) if rule.largest_bias else 0.0


@inner
def lead_error(state: LikelihoodState, log_k: float) -> float:
    """A bound on the error of a lead that is taken from the running sums."""
    return float(state.bounds[_ERROR] + SUM_ERROR * state.rule.largest_bias * log_k)


@inner
def lead(state: LikelihoodState, a: int, b: int, bias: float, stage: int, log_k: float) -> float:
    """log(λ(a) / λ(b)) − bias·log K_t for two live parameters: the exact sign, and a size that errs towards 0."""
    rough = float(state.totals[a] - state.totals[b] - bias * log_k)
    error = lead_error(state, log_k)
    if abs(rough) > 2 * error:
        return rough - math.copysign(error, rough)
    # Two parameters that nothing has told apart may stay so for the whole run, so that tie must be cheap.
    alike = not bias * log_k
    for place in range(1, state.seen[0] + 1):
        kind = state.seen[place]
        alike &= state.table.chances[kind, a] == state.table.chances[kind, b]
    return 0.0 if alike else _close_lead(state, a, b, bias, stage, log_k)


@outlined
def _close_lead(state: LikelihoodState, a: int, b: int, bias: float, stage: int, log_k: float) -> float:
    table = state.table
    total = -bias * log_k
    size = abs(total)
    terms = 0
    for place in range(1, state.seen[0] + 1):
        kind = state.seen[place]
        if table.chances[kind, a] != table.chances[kind, b]:
            total += state.counts[kind] * (table.logs[kind, a] - table.logs[kind, b])
            size += abs(state.counts[kind]) * (abs(table.logs[kind, a]) + abs(table.logs[kind, b]))
            terms += 1
    error = (4 + terms / 2) * ULP * size + LEAST_ERROR
    if abs(total) > error:
        return total - math.copysign(error, total)
    if _tied(state, a, b, bias if stage > 1 else 0.0, stage):
        return 0.0
    return state.exact_lead(a, b, int(bias), stage) * (1 - 2.0**-30)


@inner
def _tied(state: LikelihoodState, a: int, b: int, bias: float, stage: int) -> bool:
    """Whether the factors show that λ(a) / λ(b) = K_t^bias. A tie that they miss is found by `exact_lead`."""
    table = state.table
    sums = state.factor_powers
    tied = True
    root = 1.0
    # The first pass adds up each factor's power in the ratio. The second reads each sum once, and wipes it.
    for reading in range(2):
        for place in range(1, state.seen[0] + 1):
            kind = state.seen[place]
            ours = table.chances[kind, a]
            theirs = table.chances[kind, b]
            if ours == theirs:
                continue
            count = int(min(abs(state.counts[kind]), 2.0**53))
            tied &= count == state.counts[kind]
            for sign, chance in ((1, ours), (-1, theirs)):
                for k in range(table.starts[chance], table.starts[chance + 1]):
                    factor = table.places[k]
                    if not reading:
                        sums[factor] += sign * count * table.powers[k]
                    elif sums[factor]:
                        power = sums[factor] * state.rule.q / (bias * state.rule.p) if bias else -1.0
                        sums[factor] = 0
                        tied &= 0 < power < 64 and power == np.floor(power)
                        root *= math.pow(table.factors[factor], power)
    return tied and (not bias or root == stage)


@inner
def choose(state: LikelihoodState, stage: int, log_k: float) -> tuple[int, int]:
    """The estimate and the leader, as `Estimator` defines them; -1 if no parameter is left."""
    rule = state.rule
    ranks = rule.ranks
    leader = _first_best(state, stage, log_k, 0.0, np.inf)
    if not rule.allowance or leader < 0:
        return leader, leader
    highest = ranks[leader]
    least = state.totals[leader] - 2 * lead_error(state, log_k)
    for k in range(len(ranks)):
        bias = rule.weight * (ranks[k] - ranks[leader]) + rule.allowance
        contends = (state.totals[k] + bias * log_k >= least) & (ranks[k] > highest)
        if contends and lead(state, leader, k, bias, stage, log_k) <= 0:
            highest = ranks[k]
    if highest == ranks[leader]:
        return leader, leader
    return _first_best(state, stage, log_k, highest, highest), leader


@inner
def _first_best(state: LikelihoodState, stage: int, log_k: float, lowest: float, highest: float) -> int:
    """The first parameter of largest score, among those with a rank in this range."""
    ranks = state.rule.ranks
    weight = state.rule.weight
    totals = state.totals
    top = -np.inf
    for k in range(len(totals)):
        in_range = (lowest <= ranks[k]) & (ranks[k] <= highest)
        top = max(top, totals[k] + weight * log_k * ranks[k] if in_range else -np.inf)
    best = whole(-1)
    if top == -np.inf:
        return best
    least = top - 2 * lead_error(state, log_k)
    for k in range(len(totals)):
        contends = totals[k] + weight * log_k * ranks[k] >= least and lowest <= ranks[k] <= highest
        if contends and (best < 0 or lead(state, k, best, weight * (ranks[best] - ranks[k]), stage, log_k) > 0):
            best = k
    return best


@entry
def estimate_after(state: LikelihoodState, counts: Integers | Floats, stage: int) -> int:
    """The estimate at a stage, after so many events of each kind."""
    clear(state)
    for kind in range(len(counts)):
        if counts[kind]:
            record(state, kind, float(counts[kind]))
    return choose(state, stage, log_bias(state.rule, stage))[0]
