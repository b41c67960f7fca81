"""What the MLE can reach, what a trap really costs, and the floor of one y, by brute force. Games are as in `play`."""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache

from oracles import play


def mle(likelihoods):
    return likelihoods.index(max(likelihoods))


def observations(laws, mix, true, column):
    """Each row and outcome that can occur, with its probability."""
    cells = ((row, weight, laws[true][row][column]) for row, weight in enumerate(mix))
    return [(row, outcome, weight * p) for row, weight, cell in cells for outcome, p in cell.items() if weight * p]


def reachable_estimates(laws, x_star, true, most):
    """The estimates of the first so many states, breadth first."""
    states = [(Fraction(1),) * len(laws)]
    known = set(states)
    for likelihoods in states:
        for column in range(len(laws[0][0]) if len(states) < most else 0):
            for row, outcome, _ in observations(laws, x_star[mle(likelihoods)], true, column):
                if (after := play.updated(laws, likelihoods, row, column, outcome)) not in known:
                    known.add(after)
                    states.append(after)
    return set(map(mle, states))


def worst_case_loss(laws, values, x_star, true, horizon):
    """(2.3) for the MLE."""

    @cache
    def loss(likelihoods, left):
        mix = x_star[mle(likelihoods)]
        return left and max(
            play.one_stage_loss(laws, values, true, mix, column)
            + sum(
                p * loss(play.updated(laws, likelihoods, row, column, outcome), left - 1)
                for row, outcome, p in observations(laws, mix, true, column)
            )
            for column in range(len(laws[0][0]))
        )

    return loss((Fraction(1),) * len(laws), horizon)


def held_by(state):
    """The estimates against which a closed trap, as JSON, keeps to its column."""
    return {state.get("anchor", state["estimate"]), *state.get("tolerated", ())}


def as_states(trap):
    """A trap's states, as JSON, after one more for each stage of its history."""
    history = trap.get("history", {"order": []})
    stages = [history["observations"][place] for place in history["order"]]
    leading = [{"column": column, "moves": [[row, outcome, k + 1]]} for k, (row, column, outcome) in enumerate(stages)]
    own = [
        {**state, "moves": [[row, outcome, len(stages) + to] for row, outcome, to in state["moves"]]}
        for state in trap["states"]
    ]
    return leading + own


def policy_losses(laws, values, x_star, true, trap, horizon, most):
    """The loss after each stage against a trap's policy, as JSON, with none counted once play has left it.

    Only the columns, moves and estimates held are read. The curve ends early once there are over `most` states.
    """
    states = as_states(trap)
    spread, curve = {(0, (Fraction(1),) * len(laws)): Fraction(1)}, [Fraction(0)]
    while len(curve) <= horizon and len(spread) <= most:
        following, total = defaultdict(Fraction), curve[-1]
        for (place, likelihoods), chance in spread.items():
            mix, column = x_star[mle(likelihoods)], states[place]["column"]
            moves = {(row, outcome): to for row, outcome, to in states[place]["moves"]}
            total += chance * play.one_stage_loss(laws, values, true, mix, column)
            for row, outcome, p in observations(laws, mix, true, column):
                after = play.updated(laws, likelihoods, row, column, outcome)
                if (row, outcome) in moves or (not moves and mle(after) in held_by(states[place])):
                    following[moves.get((row, outcome), place), after] += chance * p
        spread = following
        curve.append(total)
    return curve


def after_history(laws, stages):
    """The likelihoods after these rows, columns and outcomes."""
    likelihoods = (Fraction(1),) * len(laws)
    for stage in stages:
        likelihoods = play.updated(laws, likelihoods, *stage)
    return likelihoods


def holding(laws, x_star, true, likelihoods, state, most):
    """The chance that the MLE is still held, once a closed trap has led to more than `most` states or 40 stages.

    Also the mean number of stages so far at each estimate.
    """
    held, stages = held_by(state), defaultdict(Fraction)
    spread = {likelihoods: Fraction(1)} if mle(likelihoods) in held else {}
    met = 0
    for _ in range(40):
        following = defaultdict(Fraction)
        for before, chance in spread.items():
            stages[mle(before)] += chance
            for row, outcome, p in observations(laws, x_star[mle(before)], true, state["column"]):
                after = play.updated(laws, before, row, state["column"], outcome)
                if mle(after) in held:
                    following[after] += chance * p
        spread = following
        met += len(spread)
        if met > most:
            break
    return sum(spread.values()), stages


def divergence(own, other):
    return sum(p * math.log(p / other[outcome]) if other.get(outcome) else math.inf for outcome, p in own.items() if p)


def floor(laws, values, true, y):
    """b(y) from the primal program, in floats; 0 if y is not optimal."""
    from scipy.optimize import linprog

    gaps = [values[true] - sum(w * play.mean(cell) for w, cell in zip(y, row, strict=True)) for row in laws[true]]
    learnt = [
        [
            sum(w * divergence(own, other) for w, own, other in zip(y, mine, theirs, strict=True) if w)
            for mine, theirs in zip(laws[true], game, strict=True)
        ]
        for game, value in zip(laws, values, strict=True)
        if value > values[true]
    ]
    hard = [
        [-amount for amount in rival]
        for rival in learnt
        if math.inf not in rival and all(gap or not amount for gap, amount in zip(gaps, rival, strict=True))
    ]
    return linprog(list(map(float, gaps)), hard, [-1] * len(hard)).fun if hard and min(gaps) >= 0 else 0
