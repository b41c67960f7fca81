"""The probing strategy, played online (docs/theory/probing.md). Comparisons and games are settled exactly."""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.divergences import FAINT
from certeq.checks.probing.tuning import Tuning, tuning_of
from certeq.model.errors import InputError
from certeq.model.normal_form import listed, record
from certeq.model.rationals import to_fmpq, to_fractions
from certeq.sim.learners.estimating import EstimatorPlayer
from certeq.symbolic.games import solve_game
from certeq.symbolic.strategies import VALUE_BIASED, Probing
from certeq.symbolic.strategies.probing import FINENESS, level

_Action = tuple[tuple[Fraction, ...], list[float]]
_OWN_KEYS = {"slack", "probes", "stages_led"}


class ProbingPlayer(EstimatorPlayer):
    """The history of an estimator, with the count of the probes and, for each value, of the stages led from it."""

    def __init__(self, solved: SolvedFamily, strategy: Probing, exponent: fmpq) -> None:
        super().__init__(solved, VALUE_BIASED, exponent)
        self._slack = strategy.slack
        self._tuning = tuning_of(solved, strategy.slack)
        self._probes = 0
        self._led = [0] * (int(solved.ranks.max()) + 1)
        self._probing = False
        self._action: _Action | None = None

    def observe(self, row: object, column: object, reward: object) -> None:
        rank = self._solved.ranks[self._chosen()]
        super().observe(row, column, reward)
        self._led[rank] += 1
        self._probes += self._probing
        self._action = None

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"slack": str(self._slack), "probes": self._probes, "stages_led": list(self._led)}

    def restore(self, state: Mapping[str, Any]) -> None:
        record(state, _OWN_KEYS, set(state))
        super().restore({key: entry for key, entry in state.items() if key not in _OWN_KEYS})
        probes = state["probes"]
        led = list(listed(state["stages_led"]))
        whole = all(type(count) is int and count >= 0 for count in (probes, *led))
        if not (whole and len(led) == len(self._led) and sum(led) == self.stage - 1 and probes <= sum(led[:-1])):
            raise InputError("its probes and stages do not add up, so it is damaged. Restore an earlier copy.")
        self._probes = probes
        self._led = led

    def _chosen(self) -> int:
        if self._estimate is None:
            ranks = self._solved.ranks
            probe_level = level(self._probes, self._tuning.patience)
            self._estimate = self._history.estimate(VALUE_BIASED, ranks, 2**probe_level)
            cautious = self._history.estimate(VALUE_BIASED, ranks, 2 ** self._level(self._estimate))
            self._probing = bool(ranks[cautious] > ranks[self._estimate])
        return self._estimate

    def _level(self, leader: int) -> int:
        return level(self._led[self._solved.ranks[leader]], self._tuning.patience)

    def _mix(self) -> _Action:
        leader = self._chosen()
        if not self._probing:
            return super()._mix()
        if self._action is None:
            price = self._tuning.of(leader).prices[leader].at(self._level(leader))
            self._action = _probe(self._tuning, leader, price, self._weights(leader))
        return self._action

    def _weights(self, leader: int) -> tuple[int, ...]:
        """By rival, π·λ^s in whole parts of the heaviest, rounded down by at most 2."""
        tuning = self._tuning.of(leader)
        parts = FINENESS * len(tuning.rivals)
        logs = float(tuning.s) * self._history.relative_logs(tuning.rivals, 0.1 / parts) + tuning.priors
        weights = np.rint(parts * np.exp(logs - logs.max())) - 1
        return tuple(np.maximum(weights, 0).astype(int).tolist())


@lru_cache(maxsize=4096)
def _probe(tuning: Tuning, leader: int, price: fmpq, weights: tuple[int, ...]) -> _Action:
    """An optimal strategy of the leader's game, with the weighted information added at this price."""
    family = tuning.solved.family
    used = np.flatnonzero(weights)
    columns = _information(tuning, leader)[:, used]
    shares = fmpq_mat(len(used), 1, [weights[place] for place in used]) * (price / sum(weights))
    bonus = fmpq_mat(columns.tolist()) * shares
    mix = to_fractions(solve_game(family.payoffs(leader) + fmpq_mat(*family.shape[1:], bonus.entries())).x)
    return mix, [float(total) for total in accumulate(mix)]


@lru_cache(maxsize=64)
def _information(tuning: Tuning, leader: int) -> Any:
    """h_s/s rounded up, as rationals by cell and rival."""
    family = tuning.solved.family
    own = tuning.of(leader)
    rough = tuning.information(leader)
    exact = np.array([to_fmpq(amount) for amount in rough.ravel().tolist()], dtype=object).reshape(rough.shape)
    # So small a float may have been raised by more than the proof allows.
    for row, column, place in np.argwhere((rough > 0) & (rough * float(own.s) < 10 * FAINT)).tolist():
        theirs = family.cell_law(int(own.rivals[place]), row, column)
        exact[row, column, place] = family.cell_law(leader, row, column).hellinger(theirs, own.s).upper / own.s
    return exact.reshape(-1, len(own.rivals))
