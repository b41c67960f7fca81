"""The bound on the probing strategy's loss at a horizon (docs/theory/probing.md, "The bound at a horizon").

It is summed in floats from terms that are not negative or err upwards, and then raised past their rounding.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.floors.divergences import CellBounds, cell_bounds
from certeq.checks.probing.tuning import PRIOR_SPREAD, ROUNDING, Tuning
from certeq.model.family import Mix
from certeq.model.numeric import Floats
from certeq.model.precision import working_precision
from certeq.model.rationals import round_up, to_fmpq
from certeq.symbolic.games import solve_game
from certeq.symbolic.strategies.probing import level

MOST_PARAMETERS = 32
"""The bound compares every three parameters, so a larger family gets only the trivial one."""
_MOST_ENTRIES = 300_000
_RAISED = 1 + 1e-9
_LEAST = 1e-250


def has_bound(tuning: Tuning) -> bool:
    """Whether the family is small enough for more than the trivial bound."""
    count = len(tuning.values)
    return count <= MOST_PARAMETERS and count**2 * tuning.payoffs.size <= _MOST_ENTRIES


@lru_cache(maxsize=MOST_PARAMETERS)
def uniform_probe(tuning: Tuning, leader: int, horizon: int) -> tuple[Mix | None, float]:
    """One mixed row that gains against every rival and column at the horizon's price, and that gain δ; if any does."""
    own = tuning.of(leader)
    if not own.rivals.size:
        return None, 0.0
    price = float(own.prices[leader].at(level(horizon - 1, tuning.patience)) / tuning.unit)
    learnt = _bounds(tuning, leader, own.s).lower[..., own.rivals]
    gains = tuning.payoffs[leader, ..., None] - tuning.values[leader] + price * learnt
    gains = gains.reshape(len(gains), -1)
    whole = np.rint(gains / (np.abs(gains).max() or 1) * 2**40).astype(np.int64)
    parts = [int(weight * 10**9) for weight in solve_game(fmpq_mat(whole.tolist())).x]
    x = tuple(fmpq(part, sum(parts)) for part in parts)
    error = 1e-13 * (len(x) + np.abs(gains).max())
    delta = float((np.array(list(map(float, x))) @ gains).min() - error)
    return (x, delta) if delta > 1e6 * error else (None, 0.0)


def probing_ceilings(tuning: Tuning, true: int, exponent: fmpq, stages: Sequence[int]) -> list[Fraction]:
    """A bound on the loss at each of these stages. All use the δ of the last, which holds at the earlier ones too."""
    solved = tuning.solved
    largest = max(fmpq(0), solved.values[true] - min(solved.family.payoffs(true).entries()))
    bounds = [round_up(largest * stage) for stage in stages]
    if not has_bound(tuning):
        return list(bounds)
    with working_precision(64):
        terms = _Terms(tuning, true, float(exponent), largest, max(stages))
    amounts = [terms.at(stage) * _RAISED for stage in stages]
    pairs = zip(bounds, amounts, strict=True)
    return [
        min(bound, round_up(to_fmpq(amount) * tuning.unit, 6)) if amount < math.inf else bound
        for bound, amount in pairs
    ]


@lru_cache(maxsize=4 * MOST_PARAMETERS)
def _bounds(tuning: Tuning, true: int, s: fmpq) -> CellBounds:
    return cell_bounds(tuning.solved, true, np.arange(len(tuning.values)), s)


class _Terms:
    """The parts of the bound under one true parameter, in units of the payoffs' range."""

    def __init__(self, tuning: Tuning, true: int, exponent: float, largest: fmpq, horizon: int) -> None:
        ranks = tuning.solved.ranks
        values = tuning.solved.values
        self.tuning = tuning
        self.true = true
        self.exponent = exponent
        self.largest = self._cost(largest)
        self.rank = int(ranks[true])
        higher = np.flatnonzero(ranks > self.rank).tolist()
        equal = np.flatnonzero(ranks == self.rank).tolist()
        self.gaps = {int(ranks[k]): float((values[k] - values[true]) / tuning.unit) for k in higher}
        self.errors = sum(map(self._error_price, equal + higher))
        self.higher_errors = sum(map(self._error_price, higher))
        gains = [uniform_probe(tuning, leader, horizon)[1] for leader in equal]
        self.delta = min([*gains, *(gap / 2 for gap in self.gaps.values())])
        # Raising δ costs on the lower values' probes, so the verifier's exact δ is allowed for there.
        self.most_delta = min(min(self.gaps.values(), default=0.0) / 2, self.delta * (1 + 1e-5) + 1e-6)

    def _cost(self, amount: fmpq) -> float:
        """As a float. A positive cost must not underflow to 0."""
        return max(float(amount / self.tuning.unit), _LEAST if amount > 0 else -math.inf)

    def _error_price(self, leader: int) -> float:
        """C_θ: what the leader's wrong laws can cost, for each unit of h_½ about it."""
        tuning = self.tuning
        own = tuning.of(leader)
        differing = tuning.solved.law_ids[leader] != tuning.solved.law_ids[self.true]
        excess = (_bounds(tuning, leader, own.s).upper - _bounds(tuning, self.true, own.s).lower)[..., own.rivals]
        price = self._cost(ROUNDING * own.prices[leader].at(0))
        exact = tuning.solved.family.payoffs(leader) - tuning.solved.family.payoffs(self.true)
        errors = np.array([self._cost(error) for error in exact.entries()]).reshape(differing.shape)
        errors += price * _RAISED * excess.max(axis=2, initial=0)
        learnt = _bounds(tuning, self.true, fmpq(1, 2)).lower[..., leader] / 2
        costly = differing & (errors > 0)
        with np.errstate(divide="ignore"):
            return float((errors[costly] / learnt[costly]).max(initial=0))

    def at(self, stage: int) -> float:
        if math.isinf(self.errors):
            return math.inf
        tuning = self.tuning
        ranks = tuning.solved.ranks
        growth = self.exponent * math.log(2)
        firsts = _first_counts(tuning.patience, stage)
        total = (self.largest * (1 + self.rank) + self.most_delta) * self._lower_stages(firsts) + 2 * self.errors
        total += (growth / 2 * self.higher_errors * np.arange(len(firsts)) * _RAISED - self.delta * firsts).max()
        for rank in range(self.rank, int(ranks.max())):
            own = tuning.of(int(np.argmax(ranks == rank)))
            exact = [max(price.at(m) for price in own.prices.values()) for m in range(len(firsts))]
            prices = np.array([self._cost(ROUNDING * price) for price in exact])
            total += prices[0] / float(own.s) * (math.log(PRIOR_SPREAD * len(own.rivals)) + 2)
            spent = growth * np.cumsum([0, *prices[1:]]) * _RAISED
            total += (spent - self.gaps.get(rank, 0.0) / 2 * firsts).max()
        return float(total)

    def _lower_stages(self, firsts: Floats) -> float:
        """Σ min(1, |Lo|/bias) over the counts of these levels."""
        lengths = np.diff([*firsts, 2 * firsts[-1] or self.tuning.patience])
        lower = np.count_nonzero(self.tuning.solved.ranks < self.rank)
        return float(lengths @ np.minimum(1, lower * np.exp2(-self.exponent * np.arange(len(firsts)))))


def _first_counts(patience: int, stage: int) -> Floats:
    """The first count of each level that is reached before this stage."""
    return np.array([0.0, *(float(patience << m) for m in range(level(stage - 1, patience)))])
