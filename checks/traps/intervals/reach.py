"""The estimates that the MLE may reach, where outcomes cannot be listed."""

from functools import lru_cache

import numpy as np

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.reach import Reach
from certeq.model.numeric import Mask


def find_named_reach(solved: SolvedFamily, true: int) -> Reach | None:
    """A proof that every trap is out of reach, if one is found. Where C1 holds there always is one."""
    estimates = reachable(solved, true)
    return None if solved.violating(true)[estimates].any() else Reach(tuple(np.flatnonzero(estimates).tolist()), ())


def reachable(solved: SolvedFamily, true: int) -> Mask:
    """A set that the MLE never leaves, by what can be seen on the rows that it plays.

    Any other has an earlier one's laws there, or comes after the truth and differs only where that is certain.
    """
    differing = solved.differing(true)
    differing[_certain(solved)[solved.law_ids[true]]] = False
    could_lead = np.asarray(differing.any(axis=1))
    could_lead[:, : true + 1] = True
    relevant = information_of(solved).relevant
    rows = solved.relevant_rows[0]
    while True:
        estimates: Mask = _firsts(solved, rows) & could_lead.take(rows, axis=0).any(axis=0)
        played = tuple(np.flatnonzero((relevant & estimates).any(axis=1)).tolist())
        if played == rows:
            return estimates
        rows = played


@lru_cache(maxsize=64)
def _firsts(solved: SolvedFamily, rows: tuple[int, ...]) -> Mask:
    """Whether each parameter is the first with its laws on these rows."""
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(laws.tobytes(), k) == k for k, laws in enumerate(solved.law_ids[:, rows])])


@lru_cache(maxsize=1)
def _certain(solved: SolvedFamily) -> Mask:
    return np.array([law.is_certain for law in solved.family.laws])
