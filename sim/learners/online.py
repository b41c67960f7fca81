"""`certeq.Learner`: any built-in strategy, played online."""

import json
from bisect import bisect
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from random import Random
from typing import Any, Protocol

import numpy as np
from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily, solve_family
from certeq.files.loading import load_family
from certeq.files.sources import GameSource
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.normal_form import game_digest, record
from certeq.model.numbers import Number, read_count
from certeq.model.options import SIMULATED_HORIZON, read_exponent
from certeq.sim.environment.true_game import Environment
from certeq.sim.learners.estimating import EstimatorPlayer
from certeq.symbolic.strategies import Baseline, Estimator, Probing, Strategy, read_strategy, with_slack

_FORMAT = "certeq-learner/1"
_HEADING = ("format", "game_digest", "strategy")

# A simulation builds a learner for every run.
_solved = lru_cache(maxsize=1)(solve_family)
_environment = lru_cache(maxsize=1)(Environment)


class OnlinePlayer(Protocol):
    """The state of one form of strategy. `Learner` has the same members, and describes them."""

    @property
    def stage(self) -> int: ...

    @property
    def estimate(self) -> str | None: ...

    @property
    def mixed_action(self) -> tuple[Fraction, ...] | tuple[float, ...]: ...

    @property
    def cumulative(self) -> list[float]:
        """The running sums of the mixed action. The last is exactly 1."""

    def observe(self, row: object, column: object, reward: object) -> None: ...

    def saved(self) -> dict[str, Any]:
        """The state as JSON data, with the `stage`, and the `exponent` or `horizon` if the strategy has one."""

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go from a fresh start to what `saved` gave, or raise an `InputError`."""


def _player_for(solved: SolvedFamily, strategy: Strategy, exponent: fmpq, horizon: int) -> OnlinePlayer:
    match strategy:
        case Estimator():
            return EstimatorPlayer(solved, strategy, exponent)
        case Probing():
            from certeq.sim.learners.probing import ProbingPlayer

            return ProbingPlayer(solved, strategy, exponent)
        case Baseline():
            from certeq.sim.learners.baseline import BaselinePlayer

            # Any parameter serves, as the range of the payoffs is that of the whole family.
            return BaselinePlayer(_environment(solved, solved.family.names[0]), strategy, horizon)
    raise InputError(f"the strategy {quoted(strategy.name)} cannot be played online: no player has its form of rule.")


class Learner:
    """A strategy that plays one observation at a time, by the rule that `simulate` plays. It can be pickled.

    Args:
        family: the games, as anything that `load` takes.
        strategy: an estimator, whose ties are settled exactly: "mle" (4.1), "value-biased" (5.3) or "cost-biased"
            (5.19). Or "probing", whose estimate is its leader. Or a baseline: "ucb", "thompson" or "exp3".
            Only "exp3" can do without the opponent's column.
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.
        horizon: the number of stages that "ucb" and "exp3" are tuned to. They may play on past it.
        slack: in the long run, "probing" pays up to 1 + slack times the least price for evidence.
            The default is 1/2, or the slack of a certificate that serves as the game.

    Raises:
        InputError: if the game or an option is unusable.

    Example:
        >>> learner = certeq.Learner("safe-row", strategy="value-biased")
        >>> learner.observe(1, 0, 0)
        >>> learner.stage, learner.estimate, learner.mixed_action
        (2, 't1', (Fraction(0, 1), Fraction(1, 1)))
    """

    def __init__(
        self,
        family: GameSource,
        strategy: str | Strategy = "value-biased",
        *,
        exponent: Number | None = None,
        horizon: Number = SIMULATED_HORIZON,
        slack: Number | None = None,
    ) -> None:
        self.family = load_family(family)
        self._strategy = with_slack([read_strategy(strategy)], slack, self.family)[0]
        self.strategy = self._strategy.name
        self._exponent = read_exponent(exponent, self.family)
        self._horizon = read_count(horizon, "horizon")
        self._start()

    def _start(self) -> None:
        self._solved = _solved(self.family)
        self._player = _player_for(self._solved, self._strategy, self._exponent, self._horizon)

    @property
    def stage(self) -> int:
        """The stage about to be played, counted from 1."""
        return self._player.stage

    @property
    def estimate(self) -> str | None:
        """The name of the parameter that the next stage is played for. A baseline has None."""
        return self._player.estimate

    @property
    def mixed_action(self) -> tuple[Fraction, ...] | tuple[float, ...]:
        """The probability of each row: exactly x* of the estimate or a probe, or a baseline's floats."""
        return self._player.mixed_action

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
        return bisect(self._player.cumulative, (rng or np.random.default_rng()).random())

    def observe(self, row: int | str, column: int | str | None, reward: Number | np.bool_) -> None:
        """Take in one stage.

        Args:
            row: the row that was played, by position or name. For "exp3" it must have come from `mixed_action`.
            column: the opponent's column, by position or name. For "exp3" it may be None.
            reward: the reward or cost. A side signal is written as in "1@alarm".

        Raises:
            InputError: if no parameter allows the observation. The learner then does not change.
                "ucb" and "exp3" take any reward within the range of the game's.

        Example:
            >>> learner = certeq.Learner("safe-row", strategy="mle")
            >>> learner.observe(row=1, column=0, reward=1)
            >>> learner.estimate
            't1'
        """
        self._player.observe(row, column, reward)

    def to_json(self) -> str:
        """Save the whole state, for `from_json`.

        Returns:
            JSON text. It holds counts and sums, or a baseline's scores, so only their digits grow with the stages.
        """
        heading = {"format": _FORMAT, "game_digest": self._digest(), "strategy": self.strategy}
        return json.dumps(heading | self._player.saved())

    @classmethod
    def from_json(cls, family: GameSource, text: str | bytes) -> "Learner":
        """Restore the learner that `to_json` saved.

        Args:
            family: the game that it played, with the same x*.
            text: what `to_json` returned.

        Returns:
            A `Learner` at the same stage, with the same mixed action.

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
            saved = record(document, {*_HEADING, "stage"}, set(document) if isinstance(document, dict) else None)
            if saved["format"] != _FORMAT:
                raise unknown("format", saved["format"], [_FORMAT])
            options = {name: saved[name] for name in ("exponent", "horizon", "slack") if name in saved}
            learner = cls(family, saved["strategy"], **options)
            if saved["game_digest"] != learner._digest():
                raise InputError("it was saved for another game, or another x*. Load it with the game that it played.")
            learner._player.restore({key: entry for key, entry in saved.items() if key not in _HEADING})
            if learner.stage != saved["stage"]:
                raise InputError("its counts do not add up to its stage, so it is damaged. Restore an earlier copy.")
        return learner

    def __getstate__(self) -> dict[str, Any]:
        """For pickle and copy: the player as its saved state, and nothing that the family gives again."""
        return vars(self) | {"_solved": None, "_player": self._player.saved()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()
        self._player.restore(state["_player"])

    def __repr__(self) -> str:
        estimate = "" if self.estimate is None else f", estimate {quoted(self.estimate)}"
        return f"<Learner {self.strategy}: stage {self.stage:,}{estimate}>"

    def _digest(self) -> str:
        return game_digest(self.family.pinned(self._solved.x_star))
