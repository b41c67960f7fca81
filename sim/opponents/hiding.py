"""The opponents `hide` and `stall`, who give up no loss and tell the learner little."""

import math
from itertools import groupby
from typing import cast

import numpy as np
from flint import fmpq

from certeq.model.laws import FiniteLaw, Law
from certeq.model.numeric import Floats
from certeq.sim.environment.true_game import Environment
from certeq.symbolic.likelihoods import log_ratio

_TIE = 1 + 1e-10
"""Divergences that agree to this factor count as equal. Zero and infinity are exact."""


def hiding_columns(environment: Environment) -> list[int]:
    """For each estimate, the least informative of the columns whose loss is at least 0.

    The information is the Kullback–Leibler divergence from the truth: to the estimate if that is wrong, else to the
    nearest parameter of higher value. Ties go to the larger loss, then to the lower column.
    """
    environment.require_same_kinds('the opponent "hide"')
    divergences = divergences_from_truth(environment)
    higher = [
        k for k, value in enumerate(environment.solved.values) if value > environment.value and k != environment.right
    ]
    mixes = environment.float_x_star

    def told(about: Floats, weights: Floats) -> Floats:
        """By parameter and column. A row that is never played tells nothing, even at an infinite divergence."""
        amounts: Floats = (np.where(weights[..., None] > 0, about, 0) * weights[..., None]).sum(axis=1)
        return amounts

    by_estimate = told(divergences, mixes)
    if environment.right >= 0:
        by_rival = told(divergences[higher], mixes[environment.right])
        by_estimate[environment.right] = by_rival.min(axis=0, initial=np.inf)
    columns = []
    for amounts, losses in zip(by_estimate.tolist(), environment.losses, strict=True):
        allowed = [column for column, loss in enumerate(losses) if loss >= 0]
        least = min(amounts[column] for column in allowed) * _TIE
        columns.append(max((column for column in allowed if amounts[column] <= least), key=losses.__getitem__))
    return columns


def stalling_columns(environment: Environment) -> list[int]:
    """For each wrong estimate, the column that loses most for each unit of evidence about it. Else as `hide`."""
    divergences = divergences_from_truth(environment)
    columns = hiding_columns(environment)
    for estimate, (mix, losses) in enumerate(zip(environment.solved.x_star, environment.losses, strict=True)):
        if max(losses) > 0:
            told = np.array(list(map(float, mix))) @ np.minimum(divergences[estimate], 1e100)
            columns[estimate] = int(np.argmax(np.array(list(map(float, losses))) / (told + 1e-100)))
    return columns


def divergences_from_truth(environment: Environment) -> Floats:
    """By parameter, row and column."""
    family = environment.family
    divergences = np.zeros(family.shape)
    for (row, column), events in groupby(environment.events, key=lambda event: (event.row, event.column)):
        true_law = environment.law(row, column)
        ids, inverse = np.unique(family.law_ids[:, row, column], return_inverse=True)
        laws = [family.laws[law] for law in ids]
        if isinstance(true_law, FiniteLaw):
            truth = {event.place: event.chance for event in events}
            by_law = [_divergence(truth, dict(cast(FiniteLaw, law))) for law in laws]
        else:
            by_law = [_named_divergence(true_law, law) for law in laws]
        divergences[:, row, column] = np.array(by_law)[inverse]
    return divergences


def _named_divergence(truth: Law, other: Law) -> float:
    if truth == other:
        return 0.0
    enclosure = truth.kullback_leibler(other)
    return math.inf if enclosure is None else max(float(enclosure.upper), 1e-200)


def _divergence(truth: dict[int, fmpq], other: dict[int, fmpq]) -> float:
    """As a sum of terms p·(r − 1 − log r) ≥ 0 for the ratios r = q/p, so that close laws lose no digits."""
    if not truth.keys() <= other.keys():
        return math.inf
    total = float(sum(chance for outcome, chance in other.items() if outcome not in truth))
    for outcome, p in truth.items():
        q = other[outcome]
        if 10_000 * abs(q - p) < p:
            excess = float(q / p - 1)
            total += float(p) * excess**2 * (1 / 2 - excess / 3 + excess**2 / 4)
        else:
            total += float(q - p) - float(p) * log_ratio(int(q.p * p.q), int(q.q * p.p))
    return 0.0 if truth == other else max(total, 1e-200)
