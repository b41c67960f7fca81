"""A simple rational point near the analytic centre of a player's optimal set.

The centre maximises the product of the weights and the margins that can be positive. It depends on the game alone,
and so does the rounding, which keeps equal weights equal.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq, fmpq_mat

from certeq.model.numeric import Floats
from certeq.symbolic.games.payoffs import Cells, Payoffs, bordered, exact_matrix, exact_product
from certeq.symbolic.games.ranks import independent_columns

_DENOMINATORS = np.array([*range(1, 61), *(step * 10.0**power for power in range(2, 16) for step in (1, 2, 5))])
# Both are odd figures, so that the simple fractions which centres often are do not fall on a boundary.
_MOST_CHANGE = 0.1937
_HALF = 0.50137


def central_strategy(
    game: Payoffs, rows: Sequence[int], tight: Sequence[int], start: Floats
) -> tuple[fmpq, list[fmpq]] | None:
    """The value and central weights on the rows, proven to earn just that in the tight columns and more in the others.

    The start is roughly such a point. None means that floats did not find one, perhaps because there is none.
    """
    equations = bordered(game.block(rows, tight)).T
    # The equations agree only if the first, whose right side alone is not 0, is independent of the rest.
    needed = sorted(len(tight) - place for place in independent_columns(equations[::-1].T))
    if needed[:1] != [0]:
        return None
    try:
        face = _Face(game, rows, tight, equations, needed)
        centre = face.centre(start)
        if centre is None:
            return None
        # Weights that look equal are made so, unless the equations forbid it.
        for tolerance in (1e-7, -1.0):
            found = face.rounded(centre, tolerance)
            if found and game.is_strictly_optimal(found[0], rows, found[1], tight):
                return found
    except (np.linalg.LinAlgError, ZeroDivisionError):
        pass
    return None


class _Face:
    """The relative interior of a player's optimal set.

    It is the z = (-v, weights) with positive weights, `equations`·z = (1, 0, ..., 0) and `positives`·z > 0.
    The equations are exact and independent; `floats` is their image.
    """

    def __init__(
        self, game: Payoffs, rows: Sequence[int], tight: Sequence[int], equations: Cells, needed: list[int]
    ) -> None:
        self.all_equations = equations
        self.equations = equations[needed]
        floats = bordered(game.floats.take(rows, 0)).T
        kept = [0, *(column + 1 for column in tight)]
        self.floats = floats[kept][needed]
        self.positives = game.sign * np.delete(floats, kept, axis=0)

    def centre(self, start: Floats) -> Floats | None:
        """The analytic centre, by Newton's method in the smallest weights, on which the others depend."""
        order = np.append(0, 1 + np.argsort(-start))
        point = np.append(0, start)
        if len(self.equations) == len(order):
            return point
        basic = order[independent_columns(self.equations[:, order])]
        free = np.delete(np.arange(len(order)), basic)
        solved = np.linalg.solve(self.floats[:, basic], np.c_[np.eye(len(basic), 1), -self.floats[:, free]])
        margins = self.positives[:, basic] @ solved
        margins[:, 1:] += self.positives[:, free]
        table = np.vstack([solved[1:], margins])
        weights = _newton(table[:, 0], table[:, 1:], point[free])
        if weights is None:
            return None
        point[free] = weights
        point[basic] = solved @ np.append(1, weights)
        return point

    def rounded(self, centre: Floats, tolerance: float) -> tuple[fmpq, list[fmpq]] | None:
        """An exact solution of the equations near the centre, with one weight for each group that is nearly equal."""
        order = np.append(0, 1 + np.argsort(-centre[1:], kind="stable"))
        ranked = centre[order]
        first = np.append([True, True], ranked[1:-1] - ranked[2:] > tolerance * ranked[2:])
        is_point = len(self.equations) == len(order)
        first |= is_point
        starts = np.flatnonzero(first)
        groups = (np.cumsum(first) - 1)[np.argsort(order)]
        merged, floats, positives = (
            np.add.reduceat(table[:, order], starts, axis=1) for table in (self.equations, self.floats, self.positives)
        )
        basic = list(range(len(order))) if is_point else independent_columns(merged)
        kept = independent_columns(merged[:, basic].T) if len(basic) < len(merged) else list(range(len(merged)))
        free = np.delete(np.arange(len(starts)), basic)
        sizes = [fmpq(0)] * len(starts)
        right = fmpq_mat(len(kept), 1, [1] + [0] * (len(kept) - 1))
        if len(free):
            slopes = -np.linalg.solve(floats[kept][:, basic], floats[kept][:, free])
            middle = ranked[starts]
            table = np.vstack([slopes[1:], positives[:, basic] @ slopes + positives[:, free]])
            chosen = _simplest(middle[free], np.append(middle[basic[1:]], positives @ middle), table, len(basic) - 1)
            right -= exact_matrix(merged[kept][:, free]) * fmpq_mat(len(free), 1, chosen)
            for group, size in zip(free.tolist(), chosen, strict=True):
                sizes[group] = size
        for group, size in zip(basic, exact_matrix(merged[kept][:, basic]).solve(right).entries(), strict=True):
            sizes[group] = size
        point = [sizes[group] for group in groups.tolist()]
        total, *misses = exact_product(self.all_equations, point)
        return (-point[0], point[1:]) if total == 1 and not any(misses) else None


def _newton(offsets: Floats, slopes: Floats, point: Floats) -> Floats | None:
    """Maximise the product of the coordinates and of offsets + slopes·point, from where all are positive."""
    for _ in range(200):
        others = offsets + slopes @ point
        if not (point.min() > 0 and others.min(initial=1) > 0):
            return None
        scaled = slopes * point / others[:, None]
        gradient = 1 + scaled.sum(axis=0)
        if len(point) <= len(others):
            step = np.linalg.solve(np.eye(len(point)) + scaled.T @ scaled, gradient)
        else:
            step = gradient - np.linalg.solve(np.eye(len(others)) + scaled @ scaled.T, scaled @ gradient) @ scaled
        growth = np.append(step, scaled @ step)
        point = point * (1 + step / max(1, 0.5 - growth.min() * 1.25))
        if np.abs(growth).max() < 1e-6:
            return point
    return None


def _simplest(free: Floats, others: Floats, slopes: Floats, weights: int) -> list[fmpq]:
    """The coarsest rounding of the free weights that changes them, and the others, by less than `_MOST_CHANGE`.

    The others, which follow with these slopes, are so many weights and then the margins.
    """
    numerators = np.floor(np.outer(free, _DENOMINATORS) + _HALF)
    errors = numerators / _DENOMINATORS - free[:, None]
    changes = slopes @ errors
    near = np.abs(np.vstack([errors / free[:, None], changes / others[:, None]])).max(axis=0) < _MOST_CHANGE
    # Better still is a small denominator that the other weights share.
    multiples = (others[:weights, None] + changes[:weights]) * _DENOMINATORS
    shared = near & (np.abs(multiples - np.rint(multiples)) < 1e-6).all(axis=0) & (_DENOMINATORS <= 1000)
    best = np.argmax(shared if shared.any() else near)
    denominator = int(_DENOMINATORS[best])
    return [fmpq(int(numerator), denominator) for numerator in numerators[:, best].tolist()]
