"""A second cut-off, for an estimate that is unlikely to change before the horizon (docs/theory/worst-case.md)."""

import math
from typing import NamedTuple

import numpy as np

from certeq.checks.worst_case.process import TINY, Process
from certeq.model.numeric import ULP, Floats

_S = 2.0 ** np.arange(10).reshape(-1, 1, 1)


class _Estimate(NamedTuple):
    """growth: by s and rival, an upper bound on log E (p_rival / p_estimate)^s under any column, and on 0.

    bias: by rival, the power of K_t by which the estimate is favoured. least, most: one stage's loss.
    """

    growth: Floats
    bias: Floats
    least: float
    most: float


class Staying:
    def __init__(self, process: Process, horizon: int) -> None:
        self._process = process
        self._horizon = horizon
        self._known: dict[int, _Estimate] = {}

    def of(self, estimate: int, leads: Floats, error: float, stage: int) -> tuple[Floats, Floats]:
        """The rates and gaps of states with this estimate, as in `CutOff`."""
        if estimate not in self._known:
            self._known[estimate] = self._described(estimate)
        growth, bias, least, most = self._known[estimate]
        remaining = self._horizon + 1 - stage
        c = float(self._process.exponent)
        log_k = np.where(bias > 0, c * math.log(stage) * (1 - 8 * ULP), c * math.log(self._horizon) * (1 + 8 * ULP))
        margins = leads - leads[estimate] + (bias * log_k - 4 * error)
        margins[estimate] = np.inf
        # A rival that is ruled out may give ∞ − ∞, and cannot take over.
        with np.errstate(invalid="ignore"):
            logs = np.fmin.reduce(growth * remaining - _S * (1 - 8 * ULP) * margins, initial=0)
        leaving = np.minimum(np.exp(logs).sum(axis=0, where=margins < np.inf) * (1 + 1e-9) + TINY, 1)
        rates = np.maximum(least * (1 - 4 * ULP - leaving) - TINY, 0)
        return rates, remaining * ((most + leaving * (1 - most)) * (1 + 8 * ULP) - rates)

    def _described(self, estimate: int) -> _Estimate:
        process = self._process
        transitions = process.transitions(estimate)
        chances = process.rounded(estimate)[0][1]
        steps, error = process.lattice.leads(process.lattice.steps.take(transitions.moves, axis=1))
        growth = np.full((len(_S), len(steps), 1), np.inf)
        if np.isfinite(steps[estimate]).all():
            with np.errstate(over="ignore", invalid="ignore"):
                means = np.exp(_S * (steps[estimate] - steps + 4 * error)) @ chances.T
            # An overflow, times a chance of 0, is no number.
            means = np.nan_to_num(means, nan=np.inf, posinf=np.inf).max(axis=2, keepdims=True, initial=1)
            growth = np.log(means) + 1e-12
        bias = process.strategy.bias(process.gaps[estimate] - process.gaps)
        least = transitions.losses[process.reply(estimate)]
        most = max(transitions.losses)
        return _Estimate(growth, bias[:, None].astype(float), float(least / process.unit), float(most / process.unit))
