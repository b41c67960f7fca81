"""Set cover: few rows that meet each of some sets of rows.

`needs` says, by set and row, whether the row is in the set.
"""

import numpy as np

from certeq.checks.design.programs import solve_program
from certeq.model.numeric import Mask

_MOST_ENTRIES = 4000
_MOST_NODES = 200


def least_cover(needs: Mask) -> tuple[list[int], bool]:
    """Rows that meet every need, of which none can be dropped; and whether no fewer rows would do."""
    needs = np.unique(needs, axis=0)
    cover = _completed(needs, [])
    if len(cover) == _disjoint(needs):
        return cover, True
    if needs.sum() > _MOST_ENTRIES:
        return cover, False
    import cvxpy as cp

    chosen = cp.Variable(needs.shape[1], boolean=True)
    problem = cp.Problem(cp.Minimize(cp.sum(chosen)), [needs.astype(float) @ chosen >= 1])
    optimal = solve_program(problem, mip_max_nodes=_MOST_NODES)
    cover = min(cover, _completed(needs, np.flatnonzero(chosen.value > 0.5).tolist()), key=len)
    return cover, optimal and len(cover) == round(problem.value)


def _completed(needs: Mask, rows: list[int]) -> list[int]:
    """These rows and, greedily, as many more as are needed, less each that the others make needless."""
    unmet = needs[~needs[:, rows].any(axis=1)]
    while unmet.size:
        best = int(unmet.sum(axis=0).argmax())
        rows = [*rows, best]
        unmet = unmet[~unmet[:, best]]
    for row in rows:
        others = [other for other in rows if other != row]
        if needs[:, others].any(axis=1).all():
            rows = others
    return sorted(rows)


def _disjoint(needs: Mask) -> int:
    """How many needs share no row, found greedily. A cover has at least as many rows."""
    count = 0
    while needs.size:
        smallest = needs[needs.sum(axis=1).argmin()]
        needs = needs[~(needs & smallest).any(axis=1)]
        count += 1
    return count
