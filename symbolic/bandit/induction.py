"""What backward induction finds, whether it works in floats or in rationals."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.bandit import LISTED_CHOICES
from certeq.model.numeric import Floats, Integers, Mask

States = Integers
"""Positions in a flat table, in increasing order."""
ArmSets = NDArray[np.uint32]
"""For each of some states, a set of arms as bits."""


def silent(done: float, total: float) -> None:
    """A progress callback that does nothing."""


class LoggedChoice(NamedTuple):
    """A choice among several arms. The stake, over its unit, is the range of the other player's values among them."""

    stage: int
    position: int
    arms: int
    stake: Any
    unit: int


@dataclass
class ChoiceLog:
    """Choices of one kind: how many there are, where, and the details of the first few by stage and state."""

    size: int
    count: int = 0
    listed: list[LoggedChoice] = field(default_factory=list)
    _packed: dict[int, NDArray[np.uint8]] = field(default_factory=dict)

    def add(self, stage: int, states: States, arms: ArmSets, stakes: Iterable[Any], unit: int = 1) -> None:
        """Note the choices of a stage that comes before all those noted so far."""
        if not len(states):
            return
        self.count += len(states)
        details = zip(states[:LISTED_CHOICES].tolist(), arms[:LISTED_CHOICES].tolist(), stakes, strict=False)
        self.listed = ([LoggedChoice(stage, *detail, unit) for detail in details] + self.listed)[:LISTED_CHOICES]
        marks = np.zeros(self.size, dtype=bool)
        marks[states] = True
        self._packed[stage] = np.packbits(marks)

    def marks(self, stage: int) -> Mask:
        """For each state, whether it has such a choice at this stage."""
        if stage not in self._packed:
            return np.zeros(self.size, dtype=bool)
        return np.unpackbits(self._packed[stage], count=self.size).astype(bool)


@dataclass(frozen=True, eq=False)
class Induction:
    """The outcome of Iteration 1 for one order of play.

    policies: the arm to pull, by stage and state.
    table: the values of A and of B at stage 1, by state: floats, or else integers to divide by `unit`.
    curve: the values of A and of B at the start state, as floats, by the number of stages left.
    ties: the ties that matter, since the arms are not worth the same to the other player.
    unsettled: the choices that were taken as ties without proof.
    error: the most by which a value can differ from that of the exact solution.
    policy_error: the most by which a value can differ from the exact value of these policies.
    shortfall: the most that the unsettled choices can cost the players who make them.
    rounded: whether the game was solved in rationals, and the table then rounded to floats.
    """

    policies: NDArray[np.uint8]
    table: NDArray[Any]
    unit: int | None
    curve: Floats
    ties: ChoiceLog
    unsettled: ChoiceLog
    error: float = 0.0
    policy_error: float = 0.0
    shortfall: float = 0.0
    rounded: bool = False
