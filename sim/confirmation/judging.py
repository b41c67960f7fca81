"""What simulated losses show: how they grow, and whether they contradict a bound (docs/theory/leaping.md)."""

import math
from typing import Literal

import numpy as np

from certeq.model.numeric import Floats, Integers
from certeq.sim.runs.simulation import mean_and_error

Growth = Literal["bounded", "logarithmic", "linear", "inconclusive"]

_STAKES = np.array([0.9, *2.0 ** -np.arange(1, 10)])
_SHORTEST = 1000
_FEWEST = 10


def exceeds(values: Floats, least: float, bound: float, level: float) -> bool:
    """Whether independent values, never below `least`, have a mean above the bound. Errs with chance ≤ level.

    If the mean is within the bound, the wealth from betting a fixed share on each value has mean at most 1, so
    Markov's inequality limits the chance that it reaches 1/level. That holds however heavy the tail is.
    """
    room = bound - least + 1e-9 * (abs(bound) + abs(least))
    above = values.mean() - least
    if above <= room:
        return False
    if room <= 0:
        return True
    # By Jensen's inequality no stake wins more than if every value were the mean, and all were staked.
    if len(values) * math.log(above / room) < -math.log(level):
        return False
    returns = np.maximum(values - least, 0) / room - 1
    wealth = [np.log1p(stake * returns).sum() for stake in _STAKES]
    return bool(np.logaddexp.reduce(wealth) - math.log(len(wealth)) >= -math.log(level))


def growth_of(stages: Integers, losses: Floats) -> Growth:
    """From the losses alone, by stage of the grid and run. It describes the simulated stages, and nothing beyond."""
    horizon = int(stages[-1])
    if horizon < _SHORTEST or losses.shape[1] < _FEWEST:
        return "inconclusive"
    logs = np.log(stages)
    marks = horizon**0.5, horizon**0.75, horizon / 10, horizon
    half, late, decade, end = (int(np.abs(logs - math.log(mark)).argmin()) for mark in marks)

    def gain(start: int, stop: int) -> tuple[float, float]:
        return mean_and_error(losses[stop] - losses[start])

    total = float(losses[end].mean())
    last, error = gain(late, end)
    if last + 3 * error <= 0.02 * max(total, 0):
        return "bounded"
    if last <= 3 * error:
        return "inconclusive"
    per_stage = gain(decade, end)[0] / (stages[end] - stages[decade])
    if 0.8 * total <= per_stage * horizon:
        return "linear"
    earlier = gain(half, late)[0] / (logs[late] - logs[half])
    return "logarithmic" if 2 / 3 * earlier <= last / (logs[end] - logs[late]) <= 3 / 2 * earlier else "inconclusive"
