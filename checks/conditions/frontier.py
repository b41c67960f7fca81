"""The pairs (δ, M) that satisfy rows d ≤ −δ + M·I, as in Lemma 6.1 (docs/theory/reading.md, A6)."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.numeric import Floats

_ZERO = fmpq(0)
_FEW_ROWS = 4
"""So few cost less to keep than to sift."""


class Row(NamedTuple):
    """One inequality: the exact loss d, and a lower end for the information I, which is 0 only if I is."""

    loss: fmpq
    information: fmpq


@dataclass(frozen=True)
class Frontier:
    """M(δ), convex and piecewise linear.

    pieces: the rows that decide M, each with the δ from which it does.
    limit: the largest δ that the rows without information allow, if there are any.
    """

    pieces: tuple[tuple[fmpq, Row], ...]
    limit: fmpq | None

    @classmethod
    def of(cls, rows: Iterable[Row], limits: Iterable[fmpq | None] = ()) -> "Frontier":
        rows = list(rows)
        limit = min([*filter(None, limits), *(-loss for loss, information in rows if not information)], default=None)
        pieces: list[tuple[fmpq, Row]] = []
        rivals = [(-loss / information, information, loss) for loss, information in rows if information]
        while rivals:
            start, slope, height = min(rivals)
            start = start if pieces else _ZERO
            if limit is not None and start >= limit:
                break
            pieces.append((start, Row(height, slope)))
            # Only a row with less information can take over, at the δ where the two lines cross.
            rivals = [
                ((height * information - loss * slope) / (slope - information), information, loss)
                for _, information, loss in rivals
                if information < slope
            ]
        return cls(tuple(pieces), limit)

    @classmethod
    def joint(cls, frontiers: Iterable["Frontier"]) -> "Frontier":
        """The frontier of all the rows together."""
        frontiers = list(frontiers)
        return cls.of((row for part in frontiers for _, row in part.pieces), (part.limit for part in frontiers))

    def least_m(self, delta: fmpq) -> fmpq:
        """M(δ), or 0 where any positive M serves."""
        if not self.pieces:
            return _ZERO
        loss, information = self.pieces[bisect(self.pieces, delta, 1, key=itemgetter(0)) - 1][1]
        needed = (loss + delta) / information
        return needed if needed.p > 0 else _ZERO


def contenders(losses: Floats, loss_error: float, lower: Floats, upper: Floats) -> NDArray[np.intp]:
    """The rows that might decide the frontier, given each loss to within an error and each I between two ends.

    Row k allows δ ≤ M·I_k − d_k. This walks along the least of those lines, each taken at its highest, and keeps
    every row that, taken at its lowest, reaches the walk at a corner or would cross it later.
    """
    margin = 3 * loss_error
    last = upper.argmin()
    if upper[last]:
        corner = max(0.0, float(((losses - margin) / upper).max()))
    else:
        corner = float(((losses - margin)[upper > 0] / upper[upper > 0]).max(initial=0))
    heights = corner * upper - losses
    line = heights.argmin()
    if upper[last] < upper[line]:
        # A short cut from the first line straight to the flattest leaves few rows for the walk.
        bend = max(corner, (losses[line] - losses[last]) / (upper[line] - upper[last]))
        level = max(bend * upper[k] - losses[k] for k in (line, last))
        near = bend * lower - losses <= level + margin
        if lower is upper:
            near |= heights <= heights[line] + margin
        else:
            near |= (corner * lower - losses <= heights[line] + margin) | (lower < upper[last])
        rows = near.nonzero()[0]
    else:
        rows = np.arange(len(losses))
    return rows if len(rows) <= _FEW_ROWS else _walk(rows, losses, lower, upper, margin, corner, int(line))


def _walk(
    rows: NDArray[np.intp], losses: Floats, lower: Floats, upper: Floats, margin: float, corner: float, line: int
) -> NDArray[np.intp]:
    level = corner * upper[line] - losses[line]
    kept = []
    while True:
        slope = upper[line]
        height = losses[line]
        least = lower[rows]
        reaching = corner * least - losses[rows] <= level + margin
        kept.append(rows[reaching])
        rows = rows[(least < slope) & ~reaching]
        flatter = rows[upper[rows] < slope]
        if not len(flatter):
            return np.concatenate([*kept, rows])
        corners = (height - losses[flatter]) / (slope - upper[flatter])
        line = flatter[corners.argmin()]
        corner = max(corner, corners.min())
        level = max(corner * slope - height, corner * upper[line] - losses[line])
