"""A baseline, played online by the kernels that `simulate` uses."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from certeq.model.errors import InputError, located, quoted
from certeq.model.labels import read_action, read_outcome
from certeq.model.laws import NamedLaw, Outcome
from certeq.model.normal_form import listed, record
from certeq.model.numbers import read_count
from certeq.model.numeric import Floats
from certeq.sim.engine.baseline_rules import EXP3, THOMPSON, UCB, advance, new_memory, resume, rule_for
from certeq.sim.environment.true_game import Environment
from certeq.sim.learners.refusals import excluded, place_of, ruled_out, unseen_column
from certeq.sim.learners.sums import named_cells, powers_of
from certeq.symbolic.likelihoods import Likelihoods
from certeq.symbolic.strategies import Baseline

_KEPT = {UCB: ("visits", "sums"), THOMPSON: ("scores",), EXP3: ("scores",)}
"""The parts of each rule's memory from which the rest follows."""

# A simulation builds a player for every run.
_rule_for = lru_cache(maxsize=1)(rule_for)


class _Observation(NamedTuple):
    """payoff: scaled, for UCB and Exp3. logs: the log-likelihood under each parameter, for Thompson sampling."""

    row: int
    column: int
    outcome: Outcome
    payoff: float
    logs: Floats | None


class BaselinePlayer:
    """What a `Learner` holds for a baseline. Of the environment it uses the family and the range of the payoffs."""

    estimate = None

    def __init__(self, environment: Environment, baseline: Baseline, horizon: int) -> None:
        self._environment = environment
        self._family = environment.family
        self._name = baseline.name
        self._horizon = horizon
        self._rule = _rule_for(environment, baseline, horizon)
        self._memory = new_memory(self._rule, len(self._family.columns))
        self._named = named_cells(self._family)
        self._spellings: dict[object, _Observation] = {}
        self._powers: dict[tuple[int, int], list[Floats]] = {}
        self.stage = 1
        resume(self._rule, self._memory)

    @property
    def mixed_action(self) -> tuple[float, ...]:
        return tuple(self._memory.mix.tolist())

    @property
    def cumulative(self) -> list[float]:
        totals = list(accumulate(self.mixed_action))
        return [total / totals[-1] for total in totals]

    def observe(self, row: object, column: object, reward: object) -> None:
        spelling = row, column, type(reward), reward
        try:
            seen = self._spellings[spelling]
        except TypeError:
            seen = self._read(row, column, reward)
        except KeyError:
            seen = self._read(row, column, reward)
            # Only the game's own outcomes, so that the table cannot grow with the stages.
            if (seen.row, seen.column) not in self._named and seen.outcome in self._family.outcomes:
                self._spellings[spelling] = seen
        if seen.logs is not None:
            scores = self._memory.scores + seen.logs
            if scores.max() == -math.inf:
                raise ruled_out(self._family, seen.row, seen.column, seen.outcome)
            self._memory.scores[:] = scores
        advance(self._rule, self._memory, seen.row, seen.column, seen.payoff)
        self.stage += 1

    def saved(self) -> dict[str, Any]:
        """Each array is flat, and has null for a parameter that is ruled out."""
        state: dict[str, Any] = {"horizon": self._horizon, "stage": self.stage}
        for name in _KEPT[self._rule.kind]:
            numbers = getattr(self._memory, name).ravel().tolist()
            state[name] = [None if number == -math.inf else number for number in numbers]
        return state

    def restore(self, state: Mapping[str, Any]) -> None:
        kind = self._rule.kind
        record(state, {"horizon", "stage", *_KEPT[kind]})
        self.stage = read_count(state["stage"], "stage")
        for name in _KEPT[kind]:
            array = getattr(self._memory, name)
            with located(name):
                array.flat = _read_floats(state[name], array.size, ruled_out_too=kind == THOMPSON)
        if kind == UCB:
            visits = self._memory.visits
            if (visits < 0).any() or (visits % 1).any():
                raise InputError("its visits are not counts, so it is damaged. Restore an earlier copy.")
            self.stage = 1 + int(visits.sum())
        if not resume(self._rule, self._memory):
            raise InputError("it rules out every parameter, so it is damaged. Restore an earlier copy.")

    def _read(self, given_row: object, given_column: object, reward: object) -> _Observation:
        family = self._family
        if given_column is None and self._rule.kind != EXP3:
            raise unseen_column(self._name)
        row = read_action("row", given_row, family.rows)
        column = 0 if given_column is None else read_action("column", given_column, family.columns)
        outcome = read_outcome(reward)
        payoff = (family.signed(outcome.reward) - self._environment.least) / self._environment.span
        if (row, column) in self._named:
            with located(place_of(family, row, column)):
                powers_of(outcome, self._named[row, column])
        elif not 0 <= payoff <= 1:
            raise excluded(family, row, None if given_column is None else column, outcome)
        logs = self._logs(row, column, outcome) if self._rule.kind == THOMPSON else None
        return _Observation(row, column, outcome, float(payoff), logs)

    def _logs(self, row: int, column: int, outcome: Outcome) -> Floats:
        family = self._family
        law = family.cell_law(0, row, column)
        if isinstance(law, NamedLaw):
            if (row, column) not in self._powers:
                powers = Likelihoods(family).of_powers(row, column, reference=0, origin=law.origin)
                self._powers[row, column] = [power.logs for power in powers]
            offset = float(outcome.reward - law.origin)
            logs, *others = self._powers[row, column]
            for power, coefficients in enumerate(others if offset else (), 1):
                logs = logs + offset**power * coefficients
        else:
            place = family.outcomes.index(outcome) if outcome in family.outcomes else -1
            logs = Likelihoods(family).of((row, column, place), reference=0).logs
        if logs.max() == -math.inf:
            raise excluded(family, row, column, outcome)
        return logs


def _read_floats(given: object, size: int, *, ruled_out_too: bool) -> Floats:
    entries = listed(given)
    if len(entries) != size:
        raise InputError(f"it has {len(entries):,} numbers, and needs {size:,}. Restore an earlier copy.")
    for entry in entries:
        is_number = type(entry) in (int, float) and abs(entry) < 1e300
        if not (is_number or (entry is None and ruled_out_too)):
            raise InputError(f"{quoted(entry)} is not a finite number. Restore an earlier copy.")
    return np.array([-math.inf if entry is None else entry for entry in entries], np.float64)
