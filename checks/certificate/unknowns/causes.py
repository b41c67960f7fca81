"""Which unknowns make C1 and C2 fail: those in which an error is enough, and those that it would help to know."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.solved import solved_as_certified
from certeq.checks.certificate.unknowns.axes import Axis
from certeq.checks.conditions.claims import C1Witness, C3Witness
from certeq.model.numeric import Indices
from certeq.model.rationals import to_fraction

_Marks = NDArray[np.bool_]


@dataclass(frozen=True)
class Causes:
    """What one unknown has to do with the conditions. Each count is of true games, with the certificate's x*.

    C1_alone: C1 fails through an estimate that is wrong in this unknown alone. C1_witness: the costliest such case.
    C3_alone: C3 fails through a better game that differs in this unknown alone. C3_witness: one such case.
    C1_if_known, C2_if_known: the condition would still fail if the learner knew this unknown's level.
    """

    C1_alone: int
    C1_if_known: int
    C1_witness: C1Witness | None
    C3_alone: int
    C2_if_known: int
    C3_witness: C3Witness | None


def find_causes(certificate: Certificate, axes: Sequence[Axis]) -> list[Causes]:
    """For each axis. All of it is exact."""
    pairs = _HiddenPairs(certificate, np.column_stack([axis.levels for axis in axes]))
    for played, claims in enumerate(certificate.parameters):
        if not (certificate.conditions.C1 and claims.C3):
            pairs.add(played)
    return [pairs.causes(position) for position in range(len(axes))]


class _HiddenPairs:
    """The pairs that break C1 or C3, tallied by the axes on which the two games differ. Tables go by game and axis."""

    def __init__(self, certificate: Certificate, levels: Indices) -> None:
        family = certificate.game
        self._names = family.names
        self._levels = levels
        self._games = solved_as_certified(certificate)
        self._c1_alone = np.zeros(levels.shape, bool)
        self._c1_if_known = np.zeros(levels.shape, bool)
        self._c3_alone = np.zeros(levels.shape, bool)
        self._c3_if_known = np.zeros(levels.shape, bool)
        self._costliest: dict[int, tuple[fmpq, int, int, int]] = {}
        self._hidden: dict[int, C3Witness] = {}

    def add(self, played: int) -> None:
        """Take in the better games that some column hides under x*(played)."""
        games = self._games
        hidden = games.hiding(played)
        better = np.flatnonzero(hidden.any(axis=1) & (games.ranks > games.ranks[played]))
        if not better.size:
            return
        differs = self._levels[better] != self._levels[played]
        alone = differs & (differs.sum(axis=1, keepdims=True) == 1)
        self._add_to_c1(played, better, hidden[better], differs, alone)
        self._add_to_c3(played, better, hidden[better], differs, alone)

    def _add_to_c1(self, played: int, better: Indices, hidden: _Marks, differs: _Marks, alone: _Marks) -> None:
        games = self._games
        x_star = games.saddles[played].x
        earned = {j: games.earnings(played, x_star, j) for j in np.flatnonzero(hidden.any(axis=0)).tolist()}
        served = [games.rank_reached(earned[j]) if j in earned else 0 for j in range(hidden.shape[1])]
        violating = hidden & (games.ranks[better, None] > served)
        trapped = violating.any(axis=1, keepdims=True)
        self._c1_alone[better] |= trapped & alone
        self._c1_if_known[better] |= trapped & ~differs
        for axis in np.flatnonzero((trapped & alone).any(axis=0)).tolist():
            truths = better[alone[:, axis]]
            ranks = np.where(violating[alone[:, axis]], games.ranks[truths, None], -1)
            for column in np.flatnonzero(ranks.max(axis=0) >= 0).tolist():
                true = int(truths[ranks[:, column].argmax()])
                loss = games.values[true] - earned[column]
                if axis not in self._costliest or loss > self._costliest[axis][0]:
                    self._costliest[axis] = (loss, true, played, column)

    def _add_to_c3(self, played: int, better: Indices, hidden: _Marks, differs: _Marks, alone: _Marks) -> None:
        columns = self._games.saddles[played].columns
        rivals = hidden[:, columns].any(axis=1, keepdims=True)
        self._c3_alone[played] = (rivals & alone).any(axis=0)
        self._c3_if_known[played] = (rivals & ~differs).any(axis=0)
        for axis in set(np.flatnonzero(self._c3_alone[played]).tolist()) - self._hidden.keys():
            place = (rivals & alone)[:, axis].argmax()
            column = columns[hidden[place, columns].argmax()]
            self._hidden[axis] = C3Witness(self._names[played], self._names[better[place]], column)

    def causes(self, axis: int) -> Causes:
        levels = self._levels[:, axis]
        # C2 asks for C3 at every game of the true value, among those that the learner still thinks possible.
        classes = self._games.ranks * (levels.max() + 1) + levels
        return Causes(
            C1_alone=int(self._c1_alone[:, axis].sum()),
            C1_if_known=int(self._c1_if_known[:, axis].sum()),
            C1_witness=self._c1_witness(*self._costliest[axis]) if axis in self._costliest else None,
            C3_alone=int(self._c3_alone[:, axis].sum()),
            C2_if_known=int(np.isin(classes, classes[self._c3_if_known[:, axis]]).sum()),
            C3_witness=self._hidden.get(axis),
        )

    def _c1_witness(self, loss: fmpq, true: int, played: int, column: int) -> C1Witness:
        return C1Witness(self._names[true], self._names[played], column, to_fraction(loss))
