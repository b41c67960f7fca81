"""The floor of a biased strategy itself: player 2's plan (docs/theory/floors.md, D3)."""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import (
    ONE,
    ZERO,
    Real,
    accurately,
    at_least,
    each,
    power,
    product,
    products,
    quotient,
    total,
)
from certeq.checks.verifier.bounds import Biased, CostBiased
from certeq.checks.verifier.fields import integer, optional, pairs, require
from certeq.checks.verifier.floor import read_rivals, weighted_divergence
from certeq.checks.verifier.game import Observation
from certeq.checks.verifier.truth import Truth
from certeq.model.errors import quoted
from certeq.model.normal_form import listed, record, text
from certeq.model.numeric import Mask
from certeq.model.rationals import read_literal

MAX_STEPS = 200

Ratios = list[fmpq]
"""λ(θ)/λ(θ0) for each θ."""


def check_plan(strategy: Biased, witness: object) -> fmpq:
    """The floor that the plan proves: c·P·(1 − ρ)·Σ w(θ)·u_θ, where P is the chance of its way in."""
    truth = strategy.truth
    game = truth.game
    fields = record(witness, {"rivals", "replies"}, {"log_floor", "way_in", "kept_out"})
    weights = read_rivals(game, truth.true, fields["rivals"])
    way_in = listed(optional(fields, "way_in", []))
    chance, ratios = _follow(strategy, way_in)
    require(all(ratios[rival] for rival in weights), "the way in rules a rival out.")
    replies = _read_pairs(truth, fields["replies"], game.width)
    guards = _read_pairs(truth, optional(fields, "kept_out", []), game.count)

    answered = np.array([ratio != 0 for ratio in ratios]) if way_in else np.ones(game.count, dtype=bool)
    answered[list(guards)] = False
    require(answered[list(replies)].all(), "an estimate has a reply, and is ruled out or kept out.")
    offered = np.repeat(answered[:, None], game.width, axis=1)
    for estimate, column in replies.items():
        offered[estimate] = np.arange(game.width) == column
    _check_replies(truth, weights, offered, replies)
    escape = _escape(truth, guards, ratios, offered, bool(way_in))
    require(escape < 1, "the plan's ρ is not below 1.")

    favours = strategy.weights(np.array(list(weights), dtype=np.intp)).tolist()
    length = total(product(weight, fmpq(favour)) for weight, favour in zip(weights.values(), favours, strict=True))
    floor = product(strategy.c, chance, 1 - escape, length)
    require(read_literal(optional(fields, "log_floor", "0")) <= floor, "log_floor is above what the plan proves.")
    return floor


def _check_replies(truth: Truth, weights: dict[int, fmpq], offered: Mask, replies: Mapping[int, int]) -> None:
    """Each estimate that is offered a column has one with finite Î that pays, d ≥ Σ u_θ·Î, or is seldom used."""
    game = truth.game
    true = truth.true
    gaps = game.ranks - game.ranks[true]
    telling = ~game.hiding(true)
    excluding = np.zeros((game.height, game.width), dtype=bool)
    for rival in weights:
        excluding |= game.excluding(true, rival)
    usable = offered & ~game.in_some_row(excluding)

    waits = [(estimate, j) for estimate, j in replies.items() if gaps[estimate] == 0 and not telling[estimate, j]]
    given_away = gaps > 0
    for estimate, column in waits:
        given_away &= ~game.hidden_under(estimate)[:, column]
    seldom = (gaps < 0)[:, None] | (telling & ((gaps == 0) | given_away)[:, None])
    # Player 2 waits only with the x* and column of a reply, since those decide which rivals are given away.
    may_pay = np.repeat((gaps > 0)[:, None], game.width, axis=1)
    for estimate, column in each(waits):
        may_pay[(game.first_with_mix == game.first_with_mix[estimate]) & (gaps == 0), column] = True

    # Cells with the same laws under θ0 and each rival spend the same.
    laws = game.family.law_ids[[true, *weights]]
    spent: dict[bytes, Real] = {}

    def cell_spends(row: int, column: int) -> Real:
        if excluding[row, column]:
            return ZERO
        key = laws[:, row, column].tobytes()
        if key not in spent:
            spent[key] = accurately(partial(weighted_divergence, game, true, weights, {(row, column): ONE}))
        return spent[key]

    @cache
    def pays(estimate: int, column: int) -> bool:
        x = game.x[estimate]
        cells = {(row, column): x[row] for row in game.rows[estimate]}
        return at_least(truth.loss(estimate, column), partial(weighted_divergence, game, true, weights, cells))

    cleared = truth.doubtful.paying_stages(cell_spends)
    served = (usable & (seldom | (may_pay & cleared))).any(axis=1)
    for estimate in each(np.flatnonzero(offered.any(axis=1) & ~served).tolist()):
        columns = np.flatnonzero(usable[estimate] & may_pay[estimate]).tolist()
        serves = any(pays(game.first_with_mix.item(estimate), column) for column in columns)
        require(serves, f"no column serves the plan at the estimate {quoted(game.family.names[estimate])}.")


def _escape(truth: Truth, guards: Mapping[int, int], ratios: Ratios, offered: Mask, biased: bool) -> fmpq:
    """ρ: a bound on the chance that an estimate which is kept out ever comes. biased: whether K_t > 1 from now on."""
    if not guards:
        return ZERO
    game = truth.game
    played = game.relevant.T @ offered
    chances = []
    for parameter, guard in guards.items():
        gap = game.ranks[guard] - game.ranks[parameter]
        require(gap >= 0 and guard != parameter and ratios[guard] > 0, "a guard has a lower value, or is ruled out.")
        wins_ties = guard < parameter or (biased and gap > 0)
        ahead = ratios[guard] > ratios[parameter] or (ratios[guard] == ratios[parameter] and wins_ties)
        if ahead and not game.differing(guard, parameter)[played].any():
            continue
        require(not game.differing(truth.true, guard)[played].any(), "a guard may fall behind its parameter.")
        chances.append(quotient(ratios[parameter], ratios[guard]))
    return total(chances)


def _follow(strategy: Biased, way_in: list[object]) -> tuple[fmpq, Ratios]:
    """The chance of the history if player 2 plays its columns, and the ratios after it."""
    truth = strategy.truth
    game = truth.game
    require(len(way_in) <= MAX_STEPS, f"a way in has at most {MAX_STEPS} steps.")
    chance = ONE
    ratios = [ONE] * game.count
    for stage, step in enumerate(map(listed, way_in), 1):
        require(len(step) == 3, "a step must be a row, a column and an outcome.")
        row = integer(step[0], 0, game.height - 1)
        column = game.column(step[1])
        outcome = game.outcomes.get(text(step[2]), -1)
        seen = Observation(row, column, outcome, game.chance(truth.true, row, column, outcome))
        chance = product(chance, game.x[_estimate(strategy, ratios, stage)][row], seen.chance)
        require(chance > 0, f"step {stage} of the way in cannot occur.")
        laws, chances = game.chances(seen, np.arange(game.count))
        ratios = products(ratios, [quotient(chances[law], seen.chance) for law in laws])
    return chance, ratios


def _estimate(strategy: Biased, ratios: Ratios, stage: int) -> int:
    """The estimate of docs/theory/reading.md, A7. Likelihoods are raised to c's denominator, so that K_t is whole."""
    ranks = strategy.truth.game.ranks.tolist()
    bias = power(fmpq(stage), int(strategy.c.p))
    likelihoods = [power(ratio, int(strategy.c.q)) for ratio in ratios]
    if isinstance(strategy, CostBiased):
        scores = [product(power(bias, rank), likelihood) for rank, likelihood in zip(ranks, likelihoods, strict=True)]
        return scores.index(max(scores))
    least = quotient(max(likelihoods), bias)
    likely = [parameter for parameter, likelihood in enumerate(likelihoods) if likelihood >= least]
    return max(likely, key=lambda parameter: (ranks[parameter], likelihoods[parameter]))


def _read_pairs(truth: Truth, given: object, size: int) -> dict[int, int]:
    entries = pairs(given, "expected a parameter and one more number.")
    read = {truth.game.position(parameter): integer(other, 0, size - 1) for parameter, other in entries}
    require(len(read) == len(entries), "a parameter is listed twice.")
    return read
