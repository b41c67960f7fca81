"""The estimates that the MLE may reach, where outcomes cannot be listed."""

from functools import lru_cache

import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.reach import Reach


def find_named_reach(solved: SolvedFamily, true: int) -> Reach | None:
    """A proof that every trap is out of reach, if equal laws give one. Where C1 holds they always do."""
    estimates = distinct_estimates(solved)
    return None if solved.violating(true)[list(estimates)].any() else Reach(estimates, ())


@lru_cache(maxsize=1)
def distinct_estimates(solved: SolvedFamily) -> tuple[int, ...]:
    """A set that the MLE never leaves: on the rows that it plays, every other parameter has an earlier one's laws."""
    estimates = [0]
    while True:
        rows = sorted({row for estimate in estimates for row in solved.relevant_rows[estimate]})
        firsts: dict[bytes, int] = {}
        for parameter, laws in enumerate(np.ascontiguousarray(solved.law_ids[:, rows])):
            firsts.setdefault(laws.tobytes(), parameter)
        if len(firsts) == len(estimates):
            return tuple(estimates)
        estimates = list(firsts.values())
