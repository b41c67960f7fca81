"""The linear program of the prices, in floats: the cheapest π ≥ 0 with π·rates ≥ demands.

HiGHS is given the dual, in which player 2 spends the budgets on stages, and only the stages that matter. Its answer is
a proposal, which `prices` raises until it meets every demand.
"""

from functools import lru_cache
from threading import get_ident
from typing import Any

import numpy as np

from certeq.model.numeric import Floats, Indices
from certeq.symbolic.sparse import sparse_lines

_BATCH = 150
"""How many stages join the program at a time."""
_ROUNDS = 30
_TOLERANCE = 1e-6


class Program:
    """A program, which is of use until its thread makes the next.

    rates: by budget and stage. amounts: by budget. demands: by stage; each is positive, and has a positive rate.
    """

    def __init__(self, rates: Floats, amounts: Floats, demands: Floats) -> None:
        self._demands = demands
        self._rates = np.zeros((0, len(demands)))
        self._amounts = np.zeros(0)
        self._units = np.zeros(0)
        self._prices = np.zeros(0)
        self.stages: Indices = np.zeros(0, np.intp)
        self.times: Floats = np.zeros(0)
        self._highs = _solver(get_ident())
        self._highs.clearModel()
        self.add_budgets(rates, amounts)
        self._add_stages(_largest(demands / ((1 / np.maximum(amounts, 1e-9)) @ rates)))

    def add_budgets(self, rates: Floats, amounts: Floats) -> None:
        units = np.maximum(rates.max(axis=1), 1e-18 * np.maximum(amounts, 1))
        entries = sparse_lines(rates[:, self.stages] / units[:, None])
        self._highs.addRows(len(amounts), np.full(len(amounts), -np.inf), amounts / units, *entries)
        self._rates = np.concatenate([self._rates, rates]) if len(self._rates) else rates
        self._amounts = np.concatenate([self._amounts, amounts])
        self._units = np.concatenate([self._units, units])

    def solve(self) -> None:
        """Afterwards `times` says how often player 2 plays each of `stages`."""
        for _ in range(_ROUNDS):
            self._highs.run()
            solution = self._highs.getSolution()
            self._prices = np.zeros(len(self._amounts))
            self.times = np.zeros(len(self.stages))
            if not solution.dual_valid:
                return
            self._prices = np.fmax(np.negative(solution.row_dual), 0) * self._demands.max() / self._units
            self.times = np.fmax(solution.col_value, 0)
            if len(self.stages) == len(self._demands):
                return
            unpaid = 1 - self._prices @ self._rates / self._demands
            unpaid[self.stages] = 0
            wanted = _largest(unpaid)
            wanted = wanted[unpaid[wanted] > _TOLERANCE]
            if not len(wanted):
                return
            self._add_stages(wanted)
        self.times = np.zeros(len(self.stages))

    def prices(self) -> Floats:
        """Prices that meet every demand, with room for the error of the floats."""
        prices = self._prices * (1 + 2 * _TOLERANCE)
        unpaid = self._demands - prices @ self._rates
        short = (unpaid > 0).nonzero()[0]
        if len(short):
            costs = np.maximum(self._amounts, 1e-9)
            prices += paying(self._rates[:, short] / costs[:, None], unpaid[short]) / costs
        return prices * (1 + _TOLERANCE)

    def _add_stages(self, stages: Indices) -> None:
        count = len(stages)
        costs = self._demands[stages] / -self._demands.max()
        entries = sparse_lines(self._rates[:, stages].T / self._units)
        self._highs.addCols(count, costs, np.zeros(count), np.full(count, np.inf), *entries)
        self.stages = np.concatenate([self.stages, stages])


def paying(rates: Floats, demands: Floats) -> Floats:
    """Prices by which the budget of highest rate meets each stage's demand alone, with room for the floats' error."""
    prices = np.zeros(len(rates))
    np.maximum.at(prices, rates.argmax(axis=0), demands / rates.max(axis=0))
    return prices * (1 + _TOLERANCE)


def _largest(scores: Floats) -> Indices:
    if len(scores) <= _BATCH:
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -_BATCH)[-_BATCH:])


@lru_cache(maxsize=8)
def _solver(_thread: int) -> Any:
    """One for each thread, since making it costs as much as a small program does."""
    from highspy import Highs

    highs = Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")
    highs.setOptionValue("small_matrix_value", 1e-12)
    # The primal simplex method: spending nothing is feasible, and stays so when stages join.
    highs.setOptionValue("simplex_strategy", 4)
    highs.setOptionValue("simplex_scale_strategy", 0)
    return highs
