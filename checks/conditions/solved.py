"""A family with its games solved and its x* chosen: what every command starts from."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from certeq.checks.conditions.choices import default_mix
from certeq.checks.conditions.definitions import Games
from certeq.model.errors import InputError, located, quoted
from certeq.model.family import Family, Mix
from certeq.model.keeping import keeps_recent
from certeq.symbolic.games import solve_game, solve_games
from certeq.symbolic.games.saddle import Saddle


class SolvedFamily(Games[fmpq]):
    """A family with each game solved, and its x* chosen.

    values: v(θ) as payoffs to maximise. ranks: the rank of v(θ) among the distinct values, 0 for the lowest.
    proven: the solutions, each with its x*, if they are known already.
    """

    def __init__(self, family: Family, proven: Sequence[Saddle[fmpq]] | None = None) -> None:
        saddles = proven or solve_games(family.means, family.law_ids)
        super().__init__(family.law_ids, family.means, saddles, lambda matrix: solve_game(fmpq_mat(matrix)))
        self.family = family
        self.y_star = tuple(saddle.y for saddle in saddles)
        self.relevant_rows = tuple(saddle.rows for saddle in saddles)
        self.relevant_columns = tuple(saddle.columns for saddle in saddles)
        self.x_star = tuple(saddle.x for saddle in proven) if proven else tuple(map(self._chosen, range(len(saddles))))
        self._served = self.ranks_served(self.x_star)

    @cached_property
    def first_with_mix(self) -> NDArray[np.intp]:
        """For each parameter, the first with the same x*."""
        firsts: dict[str, int] = {}
        return np.array([firsts.setdefault(str(x), parameter) for parameter, x in enumerate(self.x_star)])

    def loss(self, true: int, played: int, column: int) -> fmpq:
        """d(θ, j) = v(θ0) − A_θ0(x*(θ), j), equation (2.4)."""
        return self.values[true] - self.earnings(true, self.x_star[played], column)

    def losses(self, true: int, played: int) -> tuple[fmpq, ...]:
        """d(θ, j) for each column."""
        return tuple(self.loss(true, played, column) for column in range(self.family.shape[2]))

    @keeps_recent
    def violating(self, true: int) -> NDArray[np.bool_]:
        """For each θ and column, whether they break C1(true): x*(θ) loses in that column, and learns nothing."""
        return self.shortfalls(true, self._served)

    def violations(self, true: int) -> list[tuple[int, int]]:
        """The pairs (θ, j) that break C1(true)."""
        return [(played, column) for played, column in np.argwhere(self.violating(true)).tolist()]

    def worst_violation(self, true: int) -> tuple[int, int] | None:
        """A pair that breaks C1(true) and falls short of the most values, or None if C1(true) holds."""
        short = self.violating(true)
        if not short.any():
            return None
        return divmod(int(np.argmin(np.where(short, self._served, len(self.levels)))), len(self.family.columns))

    def _chosen(self, parameter: int) -> Mix:
        pin = self.family.pins[parameter]
        return default_mix(self, parameter) if pin is None else self._checked(parameter, pin)

    def _checked(self, parameter: int, pin: Mix) -> Mix:
        """The pin, if it lies in the relative interior of the optimal set."""
        family = self.family
        saddle = self.saddles[parameter]
        advice = f"Remove the pin, or use a point such as [{', '.join(map(str, saddle.x))}]."
        with located(f"parameter {quoted(family.names[parameter])}, x_star"):
            if len(pin) != len(saddle.x) or min(pin) < 0 or sum(pin, fmpq(0)) != 1:
                raise InputError(f"it is not a probability for each of the {len(saddle.x)} rows. {advice}")
            margins = [self.earnings(parameter, pin, column) - saddle.value for column in range(len(saddle.y))]
            if min(margins) < 0:
                column = family.column_label(margins.index(min(margins)))
                raise InputError(
                    f"it is not optimal: against {column} it misses the value by {-min(margins)}. {advice}"
                )
            edges = [f"it leaves out {family.row_label(row)}" for row in saddle.rows if not pin[row]]
            edges += [
                f"it gets only the value against {family.column_label(column)}"
                for column, margin in enumerate(margins)
                if not margin and not saddle.y[column]
            ]
            if edges:
                raise InputError(
                    f"it lies on the edge of the optimal set ({edges[0]}), "
                    f"and the theorems need the relative interior. {advice}"
                )
        return pin


def solve_family(family: Family) -> SolvedFamily:
    return SolvedFamily(family)
