"""A run's likelihoods, and the estimate that they give: the compiled form of `Estimator.choose`.

A comparison is settled by the first of four means that can: running sums, fresh sums over the counts, a test for an
exact tie over the factors of the probabilities, and FLINT through a call back into Python.
A parameter is given by its place among the run's `Contenders`, unless it is called a member.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import ULP, Floats, Integers, Mask
from certeq.sim.engine.contenders import Contenders, gather, how_many, restore
from certeq.sim.engine.native import entry, from_ordered, inner, ordered, outlined, whole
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
    """What a run has seen. totals: the contenders' log-likelihoods.

    counts: by kind. They may leave out events that are equally likely under all the contenders.
    seen: how many kinds occurred, then those. listed: by kind, whether it is among those. A sum may come back to 0.
    bounds: one on the size of the totals, and one on the error of a difference of two.
    factor_powers: zeros, one for each factor, to add up powers in.
    exact_lead: `likelihoods.exact_lead` for these counts.
    """

    table: KindTable
    rule: Rule
    contenders: Contenders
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
    restore(state.contenders, state.rule.ranks)
    state.seen[0] = 0
    state.bounds[_SIZE] = 0
    state.bounds[_ERROR] = LEAST_ERROR


@inner
def likelihoods(state: LikelihoodState, kind: int) -> tuple[Floats, Integers]:
    """The contenders' `logs` and `chances` for a kind."""
    return gather(state.contenders, state.table.logs, state.table.chances, kind)


@inner
def record(state: LikelihoodState, kind: int, count: float) -> None:
    """Add so many events of one kind."""
    if not state.listed[kind]:
        state.listed[kind] = True
        state.seen[0] += 1
        state.seen[state.seen[0]] = kind
    state.counts[kind] += count
    logs, _ = likelihoods(state, kind)
    totals = state.totals
    for k in range(how_many(state.contenders)):
        totals[k] += count * logs[k]
    state.bounds[_SIZE] += abs(count) * state.table.largest_logs[kind]
    state.bounds[_ERROR] += state.bounds[_SIZE] * SUM_ERROR


@inner
def log_bias(rule: Rule, stage: int) -> float:
    """log K_t, or 0 if it does not enter the rule."""
    return rule.p / rule.q * math.log(stage) if rule.largest_bias else 0.0


@inner
def bias_over(rule: Rule, gap: float) -> float:
    """`Estimator.bias`, for a parameter that is so many ranks higher than another."""
    return rule.weight * gap + rule.allowance * max(-1.0, min(gap, 1.0))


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
    if not bias * log_k and alike(state, a, b):
        return 0.0
    members = state.contenders.members
    return _close_lead(state, members[a], members[b], bias, stage, log_k)


@inner
def alike(state: LikelihoodState, a: int, b: int) -> bool:
    """Whether two parameters give the same probability to every kind that has occurred."""
    ours = state.contenders.members[a]
    theirs = state.contenders.members[b]
    same = True
    for place in range(1, state.seen[0] + 1):
        kind = np.uint64(state.seen[place])
        same &= state.table.chances[kind, np.uint64(ours)] == state.table.chances[kind, np.uint64(theirs)]
    return same


@outlined
def _close_lead(state: LikelihoodState, a: int, b: int, bias: float, stage: int, log_k: float) -> float:
    """The `lead` of one member over another."""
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
    ranks = state.contenders.ranks
    leader = _first_best(state, stage, log_k, 0.0, np.inf)
    if not state.rule.allowance or leader < 0:
        return leader, leader
    highest = _highest_likely(state, leader, stage, log_k)
    if highest == ranks[leader]:
        return leader, leader
    return _first_best(state, stage, log_k, highest, highest), leader


@inner
def _highest_likely(state: LikelihoodState, leader: int, stage: int, log_k: float) -> float:
    """The highest rank of the leader and the likely parameters."""
    rule = state.rule
    ranks = state.contenders.ranks
    totals = state.totals
    own = ranks[leader]
    leading = totals[leader]
    doubt = 2 * lead_error(state, log_k)
    surely = possibly = ordered(own)
    for k in range(how_many(state.contenders)):
        ahead = totals[k] + (rule.weight * (ranks[k] - own) + rule.allowance) * log_k - leading
        surely = max(surely, ordered(ranks[k]) if ahead > doubt else 0)
        possibly = max(possibly, ordered(ranks[k]) if ahead >= -doubt else 0)
    highest = from_ordered(surely)
    for k in range(how_many(state.contenders) if possibly > surely else 0):
        bias = rule.weight * (ranks[k] - own) + rule.allowance
        contends = (totals[k] + bias * log_k - leading >= -doubt) & (ranks[k] > highest)
        if contends and lead(state, leader, k, bias, stage, log_k) <= 0:
            highest = ranks[k]
    return highest


@inner
def _first_best(state: LikelihoodState, stage: int, log_k: float, lowest: float, highest: float) -> int:
    """The first parameter of largest score, among those with a rank in this range."""
    ranks = state.contenders.ranks
    weight = state.rule.weight
    count = how_many(state.contenders)
    top = ordered(-np.inf)
    for k in range(count):
        top = max(top, ordered(_score(state, k, log_k, lowest, highest)))
    if top == ordered(-np.inf):
        return whole(-1)
    least = from_ordered(top) - 2 * lead_error(state, log_k)
    best = count
    last = 0
    for k in range(count):
        contends = _score(state, k, log_k, lowest, highest) >= least
        best = min(best, k if contends else count)
        last = max(last, k if contends else 0)
    for k in range(best + 1, last + 1):
        contends = _score(state, k, log_k, lowest, highest) >= least
        if contends and lead(state, k, best, weight * (ranks[best] - ranks[k]), stage, log_k) > 0:
            best = k
    return best


@inner
def _score(state: LikelihoodState, k: int, log_k: float, lowest: float, highest: float) -> float:
    """The logarithm of a parameter's score, or -inf if its rank is out of this range."""
    rank = state.contenders.ranks[np.uint64(k)]
    score = state.totals[np.uint64(k)] + state.rule.weight * log_k * rank
    return float(score) if (lowest <= rank) & (rank <= highest) else -np.inf


@entry
def estimate_after(state: LikelihoodState, counts: Integers | Floats, stage: int) -> int:
    """The estimate at a stage, after so many events of each kind."""
    clear(state)
    for kind in range(len(counts)):
        if counts[kind]:
            record(state, kind, float(counts[kind]))
    return choose(state, stage, log_bias(state.rule, stage))[0]
