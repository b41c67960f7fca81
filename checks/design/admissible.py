"""The choices of x*(θ) that tuning may make, as exact points."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.family import Mix
from certeq.model.numeric import Floats
from certeq.model.rationals import to_fmpq

_DENOMINATORS = (100, 1000, 10**6)


class AdmissibleMixes:
    """The mixes that may replace x*(θ).

    They are the relative interior of X*_θ, less the points that break C1 somewhere that the present x*(θ) does not.
    least: what x must earn in each column. free: the rows whose weights fix all the others.
    """

    def __init__(self, solved: SolvedFamily, parameter: int) -> None:
        self._saddle = saddle = solved.saddles[parameter]
        self.payoffs = solved.family.payoffs(parameter)
        self.least = [saddle.value] * len(saddle.y)
        hidden = solved.hiding(parameter)
        for column in solved.demands[parameter]:
            reached = solved.rank_reached(solved.earnings(parameter, solved.x_star[parameter], column))
            served = hidden[:, column] & (solved.ranks <= reached)
            self.least[column] = solved.levels[solved.ranks[served].max()]

        equations = [[self.payoffs[row, column] for row in saddle.rows] for column in saddle.columns]
        echelon, rank = fmpq_mat([*equations, [1] * len(saddle.rows)]).rref()
        pivots = [next(k for k, entry in enumerate(line) if entry) for line in echelon.tolist()[:rank]]
        places = [k for k in range(len(saddle.rows)) if k not in pivots]
        self.free = [saddle.rows[k] for k in places]
        self._directions = fmpq_mat(len(places), len(saddle.x))
        for direction, k in enumerate(places):
            self._directions[direction, saddle.rows[k]] = 1
            for line, pivot in enumerate(pivots):
                self._directions[direction, saddle.rows[pivot]] = -echelon[line, k]

    def near(self, target: Floats) -> Mix | None:
        """An allowed x with short fractions whose free weights are about the target's, if there is one."""
        centre = self._saddle.x
        for denominator in _DENOMINATORS:
            weights = [to_fmpq(Fraction(target[row]).limit_denominator(denominator)) for row in self.free]
            shift = fmpq_mat([[weight - centre[row] for weight, row in zip(weights, self.free, strict=True)]])
            x = fmpq_mat([centre]) + shift * self._directions
            if self._allows(x):
                return tuple(x.entries())
        return None

    def neighbours(self, x: Mix, step: float) -> Iterator[Mix]:
        """Allowed points with one free weight moved by about the step, or by less where an edge is nearer."""
        for row in self.free:
            for signed in (step, -step):
                shifts = (np.eye(len(x))[row] * signed / 2**halvings for halvings in range(4))
                moved = next(filter(None, (self.near(as_floats(x) + shift) for shift in shifts)), None)
                if moved:
                    yield moved

    def _allows(self, x: fmpq_mat) -> bool:
        saddle = self._saddle
        earned = (x * self.payoffs).entries()
        return all(x[0, row] > 0 for row in saddle.rows) and all(
            amount >= least and (amount > saddle.value or tight)
            for amount, least, tight in zip(earned, self.least, saddle.y, strict=True)
        )


def as_floats(x: Mix | list[fmpq]) -> Floats:
    return np.array([float(weight) for weight in x])
