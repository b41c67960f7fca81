"""What can still be lost from a state that is not followed any further (docs/theory/worst-case.md)."""

import numpy as np
from flint import fmpq

from certeq.checks.bounds.logarithms import log_of
from certeq.checks.worst_case.budget import Budget
from certeq.checks.worst_case.estimates import Comparisons
from certeq.checks.worst_case.process import TINY, Process, by_estimate
from certeq.checks.worst_case.ratios import Points
from certeq.checks.worst_case.staying import Staying
from certeq.model.laws import Divergence
from certeq.model.numeric import ULP, Floats, Indices

_MENU = (fmpq(0), fmpq(1, 8), fmpq(1, 2), fmpq(1))
_SLACK = 1 + 1e-8
"""Far more than the rounding of the prices' logarithms, and of the few operations on them."""


def ends(rates: Floats, gaps: Floats, remaining: int) -> tuple[Floats, Floats]:
    """The lower and upper value of cut-off states with so many stages to go."""
    sure = rates * remaining
    return sure * (1 - 2 * ULP), (sure + gaps) * (1 + 3 * ULP)


class CutOff:
    """With m stages to go, a state's value lies between rate·m and rate·m + gap, in the process's unit."""

    def __init__(self, process: Process, horizon: int) -> None:
        self._process = process
        self._horizon = horizon
        self._staying = Staying(process, horizon)
        prices = process.prices
        log_unit = log_of(process.unit)
        place = prices.information.place
        logs = prices.log_prices(_MENU)[:, place]
        self._worst = np.exp(prices.log_worst[place] - log_unit)[:, None] * _SLACK + TINY
        self._unpriced = np.zeros((len(place), 1))
        for played, column in process.traps.items():
            self._unpriced[played] = float(process.solved.loss(process.true, played, column) / process.unit)
            logs[:, played] = [np.inf, *(self._log_price_beyond(played, column, s) for s in _MENU[1:])]
        logs -= log_unit
        self._prices = np.where(logs < 100, np.exp(np.minimum(logs, 100)) * _SLACK, np.inf)[:, :, None]
        self._s = np.array([float(s) for s in _MENU]).reshape(-1, 1, 1)
        self._thresholds = process.thresholds(horizon)[:, None]
        self._outvalued = np.zeros(len(place), np.bool_) if process.stationary else process.gaps < 0

    def _log_price_beyond(self, played: int, hiding: int, s: fmpq) -> float:
        """The price of what an estimate loses over and above its loss in the worst hiding column."""
        solved = self._process.solved
        true = self._process.true
        information = self._process.prices.information
        losses = solved.losses(true, played)
        mix = solved.x_star[played]
        quotients = (
            (loss - losses[hiding]) / information.exactly(Divergence("g", s), true, played, mix, column).lower
            for column, loss in enumerate(losses)
            if loss > losses[hiding]
        )
        return log_of(max(quotients, default=fmpq(0)))

    def of(self, points: Points, stage: int, budget: Budget) -> tuple[Floats, Indices]:
        """The rates and gaps, which hold before this stage and every later one; and the estimates at the horizon."""
        budget.spend(50_000 + 60 * len(self._worst) * points.shape[1])
        comparisons = Comparisons(self._process, points, self._horizon, budget)
        leads, error = comparisons.leads
        estimates = comparisons.estimates()
        remaining = self._horizon + 1 - stage
        upper = self._upper(leads - self._thresholds * (1 + 2 * ULP) - 2 * error, stage, remaining)
        cutoffs = np.array([np.zeros(len(upper)), upper * (1 + (len(leads) + 16) * ULP)])
        for estimate, own in by_estimate(estimates):
            budget.spend(40_000 + 40 * len(leads) * len(own))
            if estimate in self._process.traps:
                cutoffs[0, own] = rates = self._rates(estimate, leads[:, own], error)
                cutoffs[1, own] -= rates * remaining
            staying = np.array(self._staying.of(estimate, leads.take(own, axis=1), error, stage))
            narrower = staying[1] < cutoffs[1, own]
            cutoffs[:, own[narrower]] = staying[:, narrower]
        return cutoffs, estimates

    def _upper(self, excess: Floats, stage: int, remaining: int) -> Floats:
        ahead = np.maximum(excess, 0)
        behind = np.maximum(-excess, 0)
        low = self._outvalued
        # A parameter that is ruled out gives 0·∞ for its price, which fmin passes over.
        with np.errstate(invalid="ignore", over="ignore"):
            priced = np.fmin.reduce(self._prices * (np.exp(-self._s * ahead) + self._s * behind))
            visits = remaining * np.exp(-ahead)
            terms = np.fmin(priced + self._unpriced * visits, self._worst * visits)
            total = terms[~low].sum(axis=0)
            if low.any():
                c = float(self._process.exponent)
                tail = stage**-c * (1 + stage / (c - 1)) + TINY
                counted = self._worst[low].max() * tail * np.exp(-excess[low]).sum(axis=0)
                total += np.fmin(terms[low].sum(axis=0), counted)
        upper: Floats = np.minimum(total + TINY, remaining)
        return upper

    def _rates(self, played: int, leads: Floats, error: float) -> Floats:
        """What the hiding column loses, times the chance that it holds the MLE on this estimate for good."""
        solved = self._process.solved
        laws = solved.law_ids[:, list(solved.relevant_rows[played]), self._process.traps[played]]
        rivals = leads[(laws != laws[played]).any(axis=1)]
        escape = np.exp(leads[played] - rivals + 4 * error).sum(axis=0) * _SLACK
        rates: Floats = np.maximum((1 - escape - 4 * ULP) * self._unpriced[played] - TINY, 0)
        return rates
