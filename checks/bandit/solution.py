"""A solved bandit game, as users see it. When it is exact, its JSON is a certificate."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.bandit.replies import deviation_gain
from certeq.model.bandit import CERTIFICATE_FORMAT, PLAYERS, BanditGame, StateLike
from certeq.model.bandit_form import bandit_form
from certeq.model.errors import InputError
from certeq.model.numbers import read_count
from certeq.model.numeric import Mask
from certeq.model.progress import Progress
from certeq.model.rationals import round_up, to_fmpq, to_fraction
from certeq.model.results import Result, plain
from certeq.symbolic.bandit.induction import ChoiceLog, Induction, silent

Value = Fraction | float


@dataclass(frozen=True)
class Choice:
    """A choice among arms that are equally good for the mover, or that floats cannot tell apart.

    stake: how far the other player's value at this stage and state varies over these arms.
    """

    stage: int
    player: str
    state: tuple[int, ...]
    arms: tuple[int, ...]
    stake: Value


@dataclass(frozen=True, eq=False, repr=False)
class BanditSolution(Result):
    """The values and the equilibrium Markov policies of Iteration 1, for one order of play.

    first: who pulls at stage 1, "A" or "B".
    state: the start state, for the JSON, for printing and for simulation.
    check: whether best replies are computed.
    full: whether the JSON holds the values at every state and the policies.
    """

    view = "bandit"

    game: BanditGame
    first: str
    state: tuple[int, ...]
    check: bool
    full: bool
    induction: Induction
    _gain: list[Fraction] = field(default_factory=list, init=False)

    @property
    def exact(self) -> bool:
        """Whether the values are Fractions, and not floats."""
        return self.induction.unit is not None

    def values(self, state: StateLike | None = None) -> tuple[Value, Value]:
        """Look up both players' values from a state, which are the paper's U_{A,·,T} and U_{B,·,T}.

        Args:
            state: a position or a name for each arm. The default is the start state.

        Returns:
            A's value and B's.

        Raises:
            InputError: if the game has no such state.
        """
        a, b = self.induction.table[:, self._position(state)]
        unit = self.induction.unit or 1
        return self._value(a, unit), self._value(b, unit)

    @cached_property
    def all_values(self) -> NDArray[Any]:
        """The values by player (0 for A, 1 for B) and then by each arm's state."""
        table = self.induction.table
        unit = self.induction.unit
        if unit is not None:
            table = np.array([self._value(value, unit) for value in table.ravel()], dtype=object)
        return _read_only(table.reshape(2, *self.game.shape))

    @property
    def policies(self) -> NDArray[np.uint8]:
        """The arm to pull, by stage − 1 and then by each arm's state."""
        return _read_only(self.induction.policies.reshape(self.game.horizon, *self.game.shape))

    def policy(self, stage: int, state: StateLike | None = None) -> int:
        """Look up the arm that is pulled, which is the paper's π*_r or σ*_r for r = T − stage + 1.

        Args:
            stage: counted from 1.
            state: a position or a name for each arm. The default is the start state.

        Returns:
            The arm's position.

        Raises:
            InputError: if the game has no such stage or state.

        Example:
            >>> certeq.solve_bandit("shared-fishery", horizon=2).policy(1, (0, 0))
            0
        """
        return int(self.induction.policies[self._stage(stage) - 1, self._position(state)])

    def mover(self, stage: int) -> str:
        """Who pulls at a stage."""
        return PLAYERS[(PLAYERS.index(self.first) + self._stage(stage) - 1) % 2]

    @property
    def error_bound(self) -> Fraction:
        """No value, at any state, is further than this from the exact solution's. It allows for unsettled choices."""
        return round_up(to_fmpq(self.induction.error), 2)

    @property
    def policy_error_bound(self) -> Fraction:
        """No value is further than this from the exact value of these policies, whatever is unsettled."""
        return round_up(to_fmpq(self.induction.policy_error), 2)

    def check_equilibrium(self, progress: Progress = silent) -> None:
        """Compute the best replies now, unless that is done or not wanted. A failure raises SolverError."""
        if self.check and not self._gain:
            gain = deviation_gain(self.game, PLAYERS.index(self.first), self.induction, progress)
            self._gain.append(round_up(to_fmpq(gain), 2))

    @property
    def deviation_gain(self) -> Fraction | None:
        """The most that a player can gain by leaving its policy, from the best replies; None without the check."""
        self.check_equilibrium()
        return self._gain[0] if self.check else None

    @property
    def equilibrium_checked(self) -> bool:
        """Whether best replies confirmed Theorem 1. For a large game, they are computed when this is first read."""
        return self.deviation_gain is not None

    @property
    def tie_count(self) -> int:
        """How many exact ties, over all stages and states, are between arms of different worth to the other player."""
        return self.induction.ties.count

    @property
    def ties(self) -> tuple[Choice, ...]:
        """The first 100 of those ties, by stage and state."""
        return self._choices(self.induction.ties)

    @property
    def unsettled_count(self) -> int:
        """How many choices were too close for floats and too costly to settle exactly. Each went to the lowest arm."""
        return self.induction.unsettled.count

    @property
    def unsettled(self) -> tuple[Choice, ...]:
        """The first 100 of those choices, by stage and state."""
        return self._choices(self.induction.unsettled)

    def tied(self, stage: int) -> Mask:
        """By each arm's state, whether this stage has a tie that matters or an unsettled choice."""
        ties, unsettled = (log.marks(self._stage(stage)) for log in (self.induction.ties, self.induction.unsettled))
        return (ties | unsettled).reshape(self.game.shape)

    def to_dict(self) -> dict[str, Any]:
        head: dict[str, Any] = {"format": CERTIFICATE_FORMAT} if self.exact else {}
        head |= {"first": self.first, "state": self.state, "values": dict(zip(PLAYERS, self.values(), strict=True))}
        keys = ["equilibrium_checked", "error_bound", "tie_count", "ties", "unsettled_count", "unsettled"]
        if not self.exact:
            keys += ["policy_error_bound", "deviation_gain"]
        document: dict[str, Any] = plain(head | {key: getattr(self, key) for key in keys})
        if self.game.adjustments:
            document["adjustments"] = plain(self.game.adjustments)
        if self.exact:
            document["game"] = bandit_form(self.game)
        if self.exact or self.full:
            document["policies"] = self.induction.policies.tolist()
        if self.full:
            table = self.induction.table.tolist()
            unit = self.induction.unit
            rows = table if unit is None else ([str(fmpq(value, unit)) for value in row] for row in table)
            document["all_values"] = dict(zip(PLAYERS, rows, strict=True))
        return document

    def _position(self, state: object) -> int:
        return self.game.position(self.state if state is None else self.game.read_state(state))

    def _stage(self, stage: object) -> int:
        if not self.game.horizon:
            raise InputError("stage: a game of horizon 0 has no stages.")
        return read_count(stage, "stage", most=self.game.horizon)

    def _value(self, amount: Any, unit: int) -> Value:
        return to_fraction(fmpq(amount, unit)) if self.exact else float(amount / unit)

    def _choices(self, log: ChoiceLog) -> tuple[Choice, ...]:
        return tuple(
            Choice(
                stage,
                self.mover(stage),
                self.game.state_at(position),
                tuple(arm for arm in range(len(self.game.arms)) if (arms >> arm) & 1),
                self._value(stake, unit),
            )
            for stage, position, arms, stake, unit in log.listed
        )


def _read_only(view: NDArray[Any]) -> NDArray[Any]:
    view.setflags(write=False)
    return view
