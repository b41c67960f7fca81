"""What one stage loses and reveals under one true parameter, for each estimate and column."""

from functools import cached_property, lru_cache

import numpy as np
from flint import fmpq

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.floors.divergences import FAINT, TRUSTED, cell_bounds
from certeq.model.numeric import ULP, Floats, Indices, Mask


class Stages:
    """Arrays run over the estimate θ̄, in the file's order, then the column, and then any parameters asked about.

    gaps: by parameter, how many ranks its value is above the true one.
    telling: whether the stage reveals its own estimate.
    free: whether player 2 can wait there. The stage loses 0, and hides an estimate of the true value.
    """

    def __init__(self, solved: SolvedFamily, true: int) -> None:
        self.solved = solved
        self.true = true
        self.information = information_of(solved)
        self.gaps: Indices = solved.ranks - solved.ranks[true]
        self.mixes: Floats = self.information.mixes.T[self.information.place]
        self.telling: Mask = ~solved.hidden_from(true)
        self.free: Mask = np.zeros(self.telling.shape, dtype=bool)
        equal = np.flatnonzero(self.gaps == 0)
        self.free[equal] = _relevant_columns(solved)[equal] & ~self.telling[equal]

    @cached_property
    def losses(self) -> Floats:
        """A lower bound on d(θ̄, j), in units of the rewards' range. It is negative just where d is."""
        information = self.information
        losses: Floats = information.losses(self.true).T[information.place] - information.loss_error
        doubtful = np.abs(losses) < TRUSTED * information.loss_error
        losses[self.free] = 0
        known: dict[tuple[int, int], float] = {}
        firsts = self.solved.first_with_mix
        for estimate, column in np.argwhere(doubtful & ~self.free & (self.gaps > 0)[:, None]).tolist():
            key = firsts.item(estimate), column
            if key not in known:
                known[key] = _below(self.solved.loss(self.true, estimate, column) / information.scale)
            losses[estimate, column] = known[key]
        return losses

    @cached_property
    def _differing(self) -> Mask:
        return self.solved.differing(self.true)

    def reveals(self, parameters: Indices, estimates: Indices | slice = slice(None)) -> Mask:
        """Whether the stage has information about each parameter."""
        return self._in_some_row(self._differing.take(parameters, axis=2), estimates)

    def hidden_while_waiting(self, parameters: Indices, estimates: Indices) -> Mask:
        """Whether the stage is free, and hides each parameter."""
        hidden: Mask = ~self.reveals(parameters, estimates) & self.free[estimates, :, None]
        return hidden

    def excludes(self, parameters: Indices) -> Mask:
        """Whether the stage has infinite information about each parameter, and so may rule it out outright."""
        if not self.information.has_exclusions:
            return np.zeros((*self.telling.shape, len(parameters)), dtype=bool)
        return self._in_some_row(np.isinf(cell_bounds(self.solved, self.true, parameters).upper))

    def mixed(self, cells: Floats, estimates: Indices | slice = slice(None)) -> Floats:
        """Upper bounds by row, column and parameter, as upper bounds for the stages."""
        infinite = np.isinf(cells)
        amounts = self._weighed(np.where(infinite, 0, cells), estimates) * (1 + (len(cells) + 4) * ULP)
        if infinite.any():
            amounts[self._in_some_row(infinite, estimates)] = np.inf
        return amounts

    def _in_some_row(self, cells: Mask, estimates: Indices | slice = slice(None)) -> Mask:
        return self._weighed(cells, estimates) > 0

    def _weighed(self, cells: Floats | Mask, estimates: Indices | slice) -> Floats:
        # The estimates lie next to each other in memory, which makes a maximum over the few columns far quicker.
        height, width, size = cells.shape
        mixes = self.mixes[estimates].T
        return (cells.T.reshape(-1, height) @ mixes).reshape(size, width, mixes.shape[1]).T


@lru_cache(maxsize=1)
def _relevant_columns(solved: SolvedFamily) -> Mask:
    return np.array([[bool(weight) for weight in y] for y in solved.y_star])


def _below(loss: fmpq) -> float:
    if loss < 0:
        return -1.0
    rounded = float(loss) * (1 - ULP)
    return rounded if rounded > FAINT else 0.0
