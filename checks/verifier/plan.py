"""The floor of a biased strategy itself: player 2's plan (docs/theory/floors.md, D3)."""

from collections.abc import Mapping
from functools import partial
from itertools import compress

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import (
    ONE,
    ZERO,
    at_least,
    dot,
    each,
    held,
    power,
    product,
    products,
    quotient,
    spend,
    total,
)
from certeq.checks.verifier.bounds import Biased, CostBiased
from certeq.checks.verifier.fields import integer, optional, pairs, require
from certeq.checks.verifier.floor import read_rivals, weighted_divergence
from certeq.checks.verifier.game import Observation, members
from certeq.checks.verifier.truth import Truth
from certeq.model.errors import InputError, quoted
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

    ruled_out = [parameter for parameter, ratio in enumerate(ratios) if not ratio] if way_in else []
    unanswered = {*ruled_out, *guards}
    require(unanswered.isdisjoint(replies), "an estimate has a reply, and is ruled out or kept out.")
    offered = truth.once(_check_replies, weights, replies, unanswered)
    escape = _escape(truth, guards, ratios, offered, bool(way_in))
    require(escape < 1, "the plan's ρ is not below 1.")

    favours = strategy.weights(np.array(list(weights), dtype=np.intp)).tolist()
    length = dot(weights.values(), map(fmpq, favours))
    floor = product(strategy.c, chance, 1 - escape, length)
    require(read_literal(optional(fields, "log_floor", "0")) <= floor, "log_floor is above what the plan proves.")
    return floor


def _check_replies(truth: Truth, weights: dict[int, fmpq], replies: Mapping[int, int], unanswered: set[int]) -> Mask:
    """By j and θ, the columns that are offered: to each answered estimate its reply, or all if it has none.

    Each such estimate must have one with finite Î that pays, d ≥ Σ u_θ·Î, or is seldom used.
    """
    game = truth.game
    true = truth.true
    offered = np.ones((game.width, game.count), dtype=bool)
    for estimate in each([*unanswered, *replies]):
        offered[:, estimate] = False
    for estimate, column in replies.items():
        offered[column, estimate] = True
    excluding = np.zeros((game.height, game.width), dtype=bool)
    for rival in weights:
        excluding |= game.excluding(true, rival)
    usable = offered & ~game.in_some_row(excluding)

    is_equal = truth.gaps == 0
    is_higher = truth.gaps > 0
    telling = ~game.hiding(true)
    waits = [(estimate, j) for estimate, j in replies.items() if is_equal[estimate] and not telling[j, estimate]]
    given_away = is_higher.copy()
    # Player 2 waits only with the x* and column of a reply, since those decide which rivals are given away.
    may_pay = is_higher[None].repeat(game.width, axis=0)
    for estimate, column in waits:
        given_away &= ~game.hidden_under(estimate)[column]
        may_pay[column] |= is_equal & (game.first_with_mix == game.first_with_mix[estimate])
    seldom = (truth.gaps < 0) | (telling & (is_equal | given_away))

    paying = truth.doubtful.paying_stages(weights)
    served = (usable & (seldom | (may_pay & paying))).any(axis=0)
    known: dict[tuple[int, int], bool] = {}

    def pays(estimate: int, column: int) -> bool:
        stage = game.first_with_mix.item(estimate), column
        if stage not in known:
            cells = {(row, column): game.x[estimate][row] for row in game.rows[estimate]}
            known[stage] = at_least(truth.loss(*stage), partial(weighted_divergence, game, true, weights, cells))
        return known[stage]

    unserved = members(offered.any(axis=0) & ~served)
    spend(len(unserved) * game.width)
    eligible = (usable & may_pay).take(unserved, axis=1).T.tolist()
    for estimate, columns in zip(unserved.tolist(), eligible, strict=True):
        if not any(pays(estimate, column) for column in compress(range(game.width), columns)):
            raise InputError(f"no column serves the plan at the estimate {quoted(game.family.names[estimate])}.")
    return offered


def _escape(truth: Truth, guards: Mapping[int, int], ratios: Ratios, offered: Mask, biased: bool) -> fmpq:
    """ρ: a bound on the chance that an estimate which is kept out ever comes. biased: whether K_t > 1 from now on."""
    if not guards:
        return ZERO
    game = truth.game
    played = (offered @ game.relevant).T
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
        ratios = products(ratios, held(quotient(chances[law], seen.chance) for law in laws))
    return chance, ratios


def _estimate(strategy: Biased, ratios: Ratios, stage: int) -> int:
    """The estimate of docs/theory/reading.md, A7. Likelihoods are raised to c's denominator, so that K_t is whole."""
    ranks = strategy.truth.game.ranks.tolist()
    bias = power(fmpq(stage), int(strategy.c.p))
    likelihoods = held(power(ratio, int(strategy.c.q)) for ratio in ratios)
    if isinstance(strategy, CostBiased):
        scores = held(product(power(bias, rank), own) for rank, own in zip(ranks, likelihoods, strict=True))
        return scores.index(max(scores))
    least = quotient(max(likelihoods), bias)
    likely = [parameter for parameter, likelihood in enumerate(likelihoods) if likelihood >= least]
    return max(likely, key=lambda parameter: (ranks[parameter], likelihoods[parameter]))


def _read_pairs(truth: Truth, given: object, size: int) -> dict[int, int]:
    entries = pairs(given, "expected a parameter and one more number.")
    read = {truth.game.position(parameter): integer(other, 0, size - 1) for parameter, other in entries}
    require(len(read) == len(entries), "a parameter is listed twice.")
    return read
