"""A run's likelihoods, and the estimate that they give: the compiled form of certeq.symbolic.estimators.

A comparison is settled by the first of four means that can: running sums, fresh sums over the counts, a test for an
exact tie over the factors of the probabilities, and FLINT through a call back into Python.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from certeq.model.numeric import ULP, Floats, Integers
from certeq.sim.engine.native import entry, inner, outlined, whole
from certeq.sim.learners.evidence import FAINT, ROUNDING

MLE, VALUE_BIASED, COST_BIASED = range(3)
_MASS, _ERROR = range(2)


class Clues(NamedTuple):
    """Observations of one kind have the same probabilities. Kind 0 is equally likely under every parameter.

    logs, reach: as in `Clue`, by kind. chances: an id for each probability, by kind and parameter.
    A probability is the product of `atoms[places[k]] ** powers[k]` over k from `starts[id]` to `starts[id + 1]`.
    """

    logs: Floats
    reach: Floats
    chances: Integers
    starts: Integers
    places: Integers
    powers: Integers
    atoms: Floats


class Rule(NamedTuple):
    """An estimator, with K_t = t^(p/q). steepest: the largest power of K_t in any comparison."""

    kind: int
    ranks: Floats
    p: float
    q: float
    steepest: float


class Ledger(NamedTuple):
    """totals: the log-likelihoods. counts: by kind. seen: how many kinds have occurred, then those kinds.

    sizes: a bound on the totals, and one on the error of a difference of two. spare: zeros, one for each atom.
    ask: `exact_lead` for these counts.
    """

    clues: Clues
    rule: Rule
    totals: Floats
    counts: Integers
    seen: Integers
    sizes: Floats
    spare: Integers
    ask: Callable[[int, int, int, int], float]


@inner
def clear(ledger: Ledger) -> None:
    for place in range(1, ledger.seen[0] + 1):
        ledger.counts[ledger.seen[place]] = 0
    for k in range(len(ledger.totals)):
        ledger.totals[k] = 0
    ledger.seen[0] = 0
    ledger.sizes[_MASS], ledger.sizes[_ERROR] = 0, FAINT * 1e20


@inner
def record(ledger: Ledger, kind: int, count: int) -> None:
    if not ledger.counts[kind]:
        ledger.seen[0] += 1
        ledger.seen[ledger.seen[0]] = kind
    ledger.counts[kind] += count
    logs, totals = ledger.clues.logs[kind], ledger.totals
    for k in range(len(totals)):
        totals[k] += count * logs[k]
    ledger.sizes[_MASS] += count * ledger.clues.reach[kind]
    ledger.sizes[_ERROR] += ledger.sizes[_MASS] * ROUNDING


@inner
def log_bias(rule: Rule, stage: int) -> float:
    """log K_t."""
    return 0.0 if rule.kind == MLE else rule.p / rule.q * math.log(stage)


@inner
def doubt(ledger: Ledger, log_k: float) -> float:
    """A bound on the error of a lead that is taken from the running sums."""
    return float(ledger.sizes[_ERROR] + ROUNDING * ledger.rule.steepest * log_k)


@inner
def lead(ledger: Ledger, a: int, b: int, bias: float, stage: int, log_k: float) -> float:
    """log(λ(a) / λ(b)) − bias·log K_t for two live parameters: the exact sign, and a size that errs towards 0."""
    rough, error = float(ledger.totals[a] - ledger.totals[b] - bias * log_k), doubt(ledger, log_k)
    if abs(rough) > 2 * error:
        return rough - math.copysign(error, rough)
    # Two parameters that nothing has told apart may stay so for the whole run, so that tie must be cheap.
    alike = not bias * log_k
    for place in range(1, ledger.seen[0] + 1):
        alike &= ledger.clues.chances[ledger.seen[place], a] == ledger.clues.chances[ledger.seen[place], b]
    return 0.0 if alike else _close_lead(ledger, a, b, bias, stage, log_k)


@outlined
def _close_lead(ledger: Ledger, a: int, b: int, bias: float, stage: int, log_k: float) -> float:
    clues, total, mass, terms = ledger.clues, -bias * log_k, abs(bias) * log_k, 0
    for place in range(1, ledger.seen[0] + 1):
        kind = ledger.seen[place]
        if clues.chances[kind, a] != clues.chances[kind, b]:
            total += ledger.counts[kind] * (clues.logs[kind, a] - clues.logs[kind, b])
            mass += ledger.counts[kind] * (abs(clues.logs[kind, a]) + abs(clues.logs[kind, b]))
            terms += 1
    error = (4 + terms / 2) * ULP * mass + FAINT * 1e20
    if abs(total) > error:
        return total - math.copysign(error, total)
    if _tied(ledger, a, b, bias if stage > 1 else 0.0, stage):
        return 0.0
    return ledger.ask(a, b, int(bias), stage) * (1 - 2.0**-30)


@inner
def _tied(ledger: Ledger, a: int, b: int, bias: float, stage: int) -> bool:
    """Whether the factors show that λ(a) / λ(b) = K_t^bias. A tie that they miss is found by `ask`."""
    clues, spare = ledger.clues, ledger.spare
    tied, root = True, 1.0
    # The first sweep adds up the powers. The second reads each once, and wipes it.
    for sweep in range(2):
        for place in range(2, 2 * ledger.seen[0] + 2):
            kind, ours = ledger.seen[place >> 1], place & 1
            chance = clues.chances[kind, a if ours else b]
            for k in range(clues.starts[chance], clues.starts[chance + 1]):
                atom = clues.places[k]
                if not sweep:
                    spare[atom] += (2 * ours - 1) * ledger.counts[kind] * clues.powers[k]
                elif spare[atom]:
                    power = spare[atom] * ledger.rule.q / (bias * ledger.rule.p) if bias else -1.0
                    spare[atom] = 0
                    tied &= 0 < power < 64 and power == np.floor(power)
                    root *= math.pow(clues.atoms[atom], power)
    return tied and (not bias or root == stage)


@inner
def decide(ledger: Ledger, stage: int, log_k: float) -> tuple[int, int]:
    """The estimate, or -1 if no parameter is left; and its anchor, which keeps higher values out of the likely set."""
    rule, totals = ledger.rule, ledger.totals
    best = _first_best(ledger, stage, log_k, 1.0 if rule.kind == COST_BIASED else 0.0, 0.0, np.inf)
    if rule.kind != VALUE_BIASED or best < 0:
        return best, best
    rank, least = rule.ranks[best], totals[best] - log_k - 2 * doubt(ledger, log_k)
    for k in range(len(totals)):
        if (totals[k] >= least) & (rule.ranks[k] > rank) and lead(ledger, best, k, 1.0, stage, log_k) <= 0:
            rank = rule.ranks[k]
    return (best if rank == rule.ranks[best] else _first_best(ledger, stage, log_k, 0.0, rank, rank)), best


@inner
def _first_best(ledger: Ledger, stage: int, log_k: float, tilt: float, lowest: float, highest: float) -> int:
    """The first parameter of largest K_t^(tilt·rank)·λ, among those with a rank in this range."""
    ranks, totals, top = ledger.rule.ranks, ledger.totals, -np.inf
    for k in range(len(totals)):
        score = totals[k] + tilt * log_k * ranks[k] if (lowest <= ranks[k]) & (ranks[k] <= highest) else -np.inf
        top = max(top, score)
    best, least = whole(-1), top - 2 * doubt(ledger, log_k)
    for k in range(len(totals) if top > -np.inf else 0):
        close = totals[k] + tilt * log_k * ranks[k] >= least and lowest <= ranks[k] <= highest
        if close and (best < 0 or lead(ledger, k, best, tilt * (ranks[best] - ranks[k]), stage, log_k) > 0):
            best = k
    return best


@entry
def estimate_after(ledger: Ledger, counts: Integers, stage: int) -> int:
    """The estimate at a stage, after so many observations of each kind."""
    clear(ledger)
    for kind in range(len(counts)):
        if counts[kind]:
            record(ledger, kind, counts[kind])
    return decide(ledger, stage, log_bias(ledger.rule, stage))[0]
