"""An estimator, played online."""

import math
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from typing import Any

from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.errors import InputError, quoted
from certeq.model.labels import read_action, read_outcome
from certeq.model.laws import Outcome
from certeq.model.normal_form import listed, record
from certeq.model.rationals import to_fractions
from certeq.sim.learners.history import History
from certeq.sim.learners.refusals import excluded, place_of, ruled_out, unseen_column
from certeq.sim.learners.sums import named_cells, powers_of, read_sums, sums_entries
from certeq.symbolic.likelihoods import Event
from certeq.symbolic.strategies import Estimator


class EstimatorPlayer:
    """What a `Learner` holds for an estimator: the exact history, and x* of the estimate."""

    def __init__(self, solved: SolvedFamily, estimator: Estimator, exponent: fmpq) -> None:
        self._estimator = estimator
        self._family = solved.family
        self._exponent = exponent
        self._solved = solved
        self._outcomes = {str(outcome): k for k, outcome in enumerate(self._family.outcomes)}
        self._named = named_cells(self._family)
        self._history = History(self._family, exponent)
        self._spellings: dict[object, Event] = {}
        self._mixes: dict[int, tuple[tuple[Fraction, ...], list[float]]] = {}
        self._estimate: int | None = None

    @property
    def stage(self) -> int:
        return self._history.stage

    @property
    def estimate(self) -> str:
        return self._family.names[self._chosen()]

    @property
    def mixed_action(self) -> tuple[Fraction, ...]:
        return self._mix()[0]

    @property
    def cumulative(self) -> list[float]:
        return self._mix()[1]

    def observe(self, row: object, column: object, reward: object) -> None:
        try:
            event = self._spellings[row, column, type(reward), reward]
        except (KeyError, TypeError):
            cell = self._cell(row, column)
            if cell in self._named:
                self._observe_number(cell, read_outcome(reward, real=not self._named[cell].kind.integers))
                return
            event = self._event(cell, read_outcome(reward))
            with suppress(TypeError):
                self._spellings[row, column, type(reward), reward] = event
        self._add(event, 1)

    def saved(self) -> dict[str, Any]:
        outcomes = self._family.outcomes
        counts = [[*cell, str(outcomes[k]), n] for (*cell, k), n in sorted(self._history.counts.items())]
        state = {"exponent": str(self._exponent), "stage": self.stage, "counts": counts}
        if self._named:
            state["sums"] = sums_entries(self._history.sums)
        return state

    def restore(self, state: Mapping[str, Any]) -> None:
        record(state, {"exponent", "stage", "counts"}, {"sums"})
        for entry in map(listed, listed(state["counts"])):
            if list(map(type, entry)) != [int, int, str, int] or not 0 < entry[3] <= 10**18:
                raise InputError(f"{quoted(entry)} is not a row, a column, an outcome and a positive count.")
            self._add(self._event(self._cell(entry[0], entry[1]), read_outcome(entry[2])), entry[3])
        for entry in map(listed, listed(state.get("sums", []))):
            if not self._history.add_sums(*read_sums(entry, self._named)):
                raise InputError(f"no parameter allows the sums {quoted(entry)}. Restore an earlier copy.")

    def _cell(self, row: object, column: object) -> tuple[int, int]:
        if column is None:
            raise unseen_column(self._estimator.name)
        return read_action("row", row, self._family.rows), read_action("column", column, self._family.columns)

    def _event(self, cell: tuple[int, int], outcome: Outcome) -> Event:
        event = *cell, self._outcomes.get(str(outcome), -1)
        if cell in self._named or not self._history.is_possible(event):
            raise excluded(self._family, *cell, outcome)
        return event

    def _add(self, event: Event, count: int) -> None:
        if not self._history.add(event, count):
            row, column, place = event
            raise ruled_out(self._family, row, column, self._family.outcomes[place])
        self._estimate = None

    def _observe_number(self, cell: tuple[int, int], outcome: Outcome) -> None:
        try:
            powers = powers_of(outcome, self._named[cell])
        except InputError as error:
            raise InputError(f"{place_of(self._family, *cell)}: {error}") from None
        if not self._history.add_sums(cell, powers):
            refusal = excluded if self._history.powers(cell)[1].logs.max() == -math.inf else ruled_out
            raise refusal(self._family, *cell, outcome)
        self._estimate = None

    def _mix(self) -> tuple[tuple[Fraction, ...], list[float]]:
        chosen = self._chosen()
        if chosen not in self._mixes:
            mix = to_fractions(self._solved.x_star[chosen])
            self._mixes[chosen] = mix, [float(total) for total in accumulate(mix)]
        return self._mixes[chosen]

    def _chosen(self) -> int:
        if self._estimate is None:
            self._estimate = self._history.estimate(self._estimator, self._solved.ranks)
        return self._estimate
