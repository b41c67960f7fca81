"""An estimator, played online."""

import json
from bisect import bisect
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from random import Random

import numpy as np

from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.sources import GameSource
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.laws import Outcome
from certeq.model.normal_form import game_digest, listed, record
from certeq.model.numbers import Number
from certeq.model.options import read_exponent
from certeq.model.rationals import to_fractions
from certeq.sim.environment.labels import read_action, read_outcome
from certeq.sim.learners.history import History
from certeq.sim.learners.sums import named_cells, powers_of, read_sums, sums_entries
from certeq.symbolic.likelihoods import Event
from certeq.symbolic.strategies import Estimator, read_estimator

_FORMAT = "certeq-learner/1"

# A simulation builds a learner for every run.
_solved = lru_cache(maxsize=1)(solve_family)


class Learner:
    """A player that estimates the game and plays as if certain, one observation at a time. Ties are settled exactly.

    Args:
        family: the games, as anything that `load` takes.
        strategy: "mle" (4.1), "value-biased" (5.3) or "cost-biased" (5.19).
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.

    Raises:
        InputError: if the game or an option is unusable.

    Example:
        >>> learner = certeq.Learner("safe-row", strategy="value-biased")
        >>> learner.observe(1, 0, 0)
        >>> learner.stage, learner.estimate, learner.mixed_action
        (2, 't1', (Fraction(0, 1), Fraction(1, 1)))
    """

    def __init__(
        self, family: GameSource, strategy: str | Estimator = "value-biased", *, exponent: Number | None = None
    ) -> None:
        self._estimator = read_estimator(strategy, "a Learner")
        self.family = load_family(family)
        self.strategy = self._estimator.name
        self._exponent = read_exponent(exponent, self.family)
        self._solved = _solved(self.family)
        self._outcomes = {str(outcome): k for k, outcome in enumerate(self.family.outcomes)}
        self._named = named_cells(self.family)
        self._history = History(self.family, self._exponent)
        self._spellings: dict[object, Event] = {}
        self._mixes: dict[int, tuple[tuple[Fraction, ...], list[float]]] = {}
        self._estimate: int | None = None

    @property
    def stage(self) -> int:
        """The stage about to be played, counted from 1."""
        return self._history.stage

    @property
    def estimate(self) -> str:
        """The name of the parameter that the next stage is played for."""
        return self.family.names[self._chosen()]

    @property
    def mixed_action(self) -> tuple[Fraction, ...]:
        """x* of the estimate: the probability of each row."""
        return self._mix()[0]

    def act(self, rng: np.random.Generator | Random | None = None) -> int:
        """Draw a row from the mixed action. The learner does not change.

        Args:
            rng: a NumPy `Generator` or a `random.Random`. The default is a fresh, unseeded one.

        Returns:
            The row's position.

        Raises:
            InputError: if `rng` is no generator, such as a bare seed.

        Example:
            >>> certeq.Learner("safe-row").act(Random(1))
            1
        """
        if rng is not None and not hasattr(rng, "random"):
            raise InputError(f"{quoted(rng)} is no generator. Pass numpy.random.default_rng(seed), the same each time.")
        return bisect(self._mix()[1], (rng or np.random.default_rng()).random())

    def observe(self, row: int | str, column: int | str, reward: Number | np.bool_) -> None:
        """Take in one stage.

        Args:
            row: the row that was played, by position or name.
            column: the opponent's column, by position or name.
            reward: the reward or cost. A side signal is written as in "1@alarm".

        Raises:
            InputError: if no parameter allows the observation. The learner then does not change.

        Example:
            >>> learner = certeq.Learner("safe-row", strategy="mle")
            >>> learner.observe(row=1, column=0, reward=1)
            >>> learner.estimate
            't1'
        """
        try:
            event = self._spellings[row, column, type(reward), reward]
        except (KeyError, TypeError):
            cell = self._cell(row, column)
            outcome = read_outcome(reward)
            if cell in self._named:
                self._observe_number(cell, outcome)
                return
            event = self._event(cell, outcome)
            with suppress(TypeError):
                self._spellings[row, column, type(reward), reward] = event
        self._add(event, 1)

    def to_json(self) -> str:
        """Save the whole state, for `from_json`.

        Returns:
            JSON text. It holds counts, and exact sums for Gaussian and Poisson cells, so only their digits grow.
        """
        counts = [[*cell, str(self.family.outcomes[k]), n] for (*cell, k), n in sorted(self._history.counts.items())]
        options = {"strategy": self.strategy, "exponent": str(self._exponent), "stage": self.stage}
        state = {"format": _FORMAT, "game_digest": self._digest(), **options, "counts": counts}
        if self._named:
            state["sums"] = sums_entries(self._history.sums)
        return json.dumps(state)

    @classmethod
    def from_json(cls, family: GameSource, text: str | bytes) -> "Learner":
        """Restore the learner that `to_json` saved.

        Args:
            family: the game that it played, with the same x*.
            text: what `to_json` returned.

        Returns:
            A `Learner` at the same stage, with the same estimate.

        Raises:
            InputError: if the text is damaged, or was saved for another game.

        Example:
            >>> learner = certeq.Learner("safe-row")
            >>> learner.observe(1, 0, 0)
            >>> certeq.Learner.from_json("safe-row", learner.to_json())
            <Learner value-biased: stage 2, estimate "t1">
        """
        family = load_family(family)
        with located("the saved learner"):
            try:
                document = json.loads(text)
            except (ValueError, TypeError, RecursionError) as error:
                raise InputError(f"it is not JSON text ({error}). Pass what to_json() gave.") from None
            saved = record(document, {"format", "game_digest", "strategy", "exponent", "stage", "counts"}, {"sums"})
            if saved["format"] != _FORMAT:
                raise unknown("format", saved["format"], [_FORMAT])
            learner = cls(family, saved["strategy"], exponent=saved["exponent"])
            if saved["game_digest"] != learner._digest():
                raise InputError("it was saved for another game, or another x*. Load it with the game that it played.")
            for entry in map(listed, listed(saved["counts"])):
                if list(map(type, entry)) != [int, int, str, int] or not 0 < entry[3] <= 10**18:
                    raise InputError(f"{quoted(entry)} is not a row, a column, an outcome and a positive count.")
                learner._add(learner._event(learner._cell(entry[0], entry[1]), read_outcome(entry[2])), entry[3])
            for entry in map(listed, listed(saved.get("sums", []))):
                if not learner._history.add_sums(*read_sums(entry, learner._named)):
                    raise InputError(f"no parameter allows the sums {quoted(entry)}. Restore an earlier copy.")
            if learner.stage != saved["stage"]:
                raise InputError("its counts do not add up to its stage, so it is damaged. Restore an earlier copy.")
        return learner

    def __repr__(self) -> str:
        return f"<Learner {self.strategy}: stage {self.stage:,}, estimate {quoted(self.estimate)}>"

    def _digest(self) -> str:
        return game_digest(self.family.pinned(self._solved.x_star))

    def _cell(self, row: object, column: object) -> tuple[int, int]:
        return read_action("row", row, self.family.rows), read_action("column", column, self.family.columns)

    def _event(self, cell: tuple[int, int], outcome: Outcome) -> Event:
        event = *cell, self._outcomes.get(str(outcome), -1)
        if cell in self._named or not self._history.is_possible(event):
            raise self._excluded(*cell, outcome)
        return event

    def _described(self, row: int, column: int, outcome: Outcome) -> str:
        word = "cost" if self.family.objective == "minimize" else "reward"
        return f"the {word} {quoted(outcome)} at {self.family.row_label(row)}, {self.family.column_label(column)}"

    def _add(self, event: Event, count: int) -> None:
        if not self._history.add(event, count):
            row, column, place = event
            raise self._ruled_out(row, column, self.family.outcomes[place])
        self._estimate = None

    def _observe_number(self, cell: tuple[int, int], outcome: Outcome) -> None:
        try:
            powers = powers_of(outcome, self._named[cell])
        except InputError as error:
            raise InputError(
                f"{self.family.row_label(cell[0])}, {self.family.column_label(cell[1])}: {error}"
            ) from None
        if not self._history.add_sums(cell, powers):
            if self._history.powers(cell)[1].logs.max() == -np.inf:
                raise self._excluded(*cell, outcome)
            raise self._ruled_out(*cell, outcome)
        self._estimate = None

    def _excluded(self, row: int, column: int, outcome: Outcome) -> InputError:
        return InputError(f"no parameter allows {self._described(row, column, outcome)}. Check it, or widen the game.")

    def _ruled_out(self, row: int, column: int, outcome: Outcome) -> InputError:
        described = self._described(row, column, outcome)
        return InputError(
            f"earlier stages ruled out every parameter that allows {described}. Check it, or widen the game."
        )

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
