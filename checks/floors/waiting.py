"""The rivals that add to the coefficient, since waiting does not give them away (docs/theory/floors.md, D3)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from certeq.checks.floors.stages import Stages
from certeq.model.numeric import Indices, Mask

_MOST_ENTRIES = 20_000_000
"""Of the tables of stages by rival, over all true parameters. Beyond it no markers are sought."""


class Marker(NamedTuple):
    """Every stage that can keep the marker down, a parameter of higher value, also tells against `parameter`."""

    parameter: int
    marker: int


@dataclass(frozen=True)
class Waiting:
    """The coefficient counts only the rivals that player 2 can hide while he waits.

    markers: of estimates that he cannot wait at for long, and of rivals that do not stay possible for long.
    """

    markers: tuple[Marker, ...]


def lasting_rivals(stages: Stages) -> tuple[Mask, Waiting]:
    """By parameter, whether it has a higher value and may add to the coefficient; and the witness."""
    higher = np.flatnonzero(stages.gaps > 0)
    waiters = np.flatnonzero(stages.free.any(axis=1))
    # Estimates with the same x* and the same free columns hide the same rivals.
    kinds_met: dict[tuple[int, bytes], int] = {}
    keys = zip(stages.solved.first_with_mix[waiters].tolist(), map(bytes, stages.free[waiters]), strict=True)
    kinds = np.array([kinds_met.setdefault(key, len(kinds_met)) for key in keys])
    firsts = waiters[np.unique(kinds, return_index=True)[1]]
    hidden = np.asarray(stages.hidden_while_waiting(higher, firsts).any(axis=1))
    beyond_truth = np.asarray((hidden & ~hidden[kinds[waiters == stages.true]]).any(axis=1))
    markers = _markers(stages, waiters[beyond_truth[kinds]], higher[hidden.any(axis=0)])
    is_marked = np.zeros(len(stages.gaps), dtype=bool)
    is_marked[[marker.parameter for marker in markers]] = True
    lasting = np.zeros(len(stages.gaps), dtype=bool)
    lasting[higher] = hidden[list(set(kinds[~is_marked[waiters]].tolist()))].any(axis=0)
    lasting[is_marked] = False
    return lasting, Waiting(tuple(markers))


def _markers(stages: Stages, waiters: Indices, rivals: Indices) -> list[Marker]:
    """A marker for each of these estimates of equal value, and of these rivals, that has one."""
    higher = np.flatnonzero(stages.gaps > 0)
    if not stages.information.has_exclusions:
        rivals = rivals[:0]
    wanted = np.concatenate([waiters, rivals])
    # Elsewhere a family of hundreds of games would pay for a search that seldom changes a verdict.
    if not wanted.size or stages.telling.size * len(higher) * len(stages.gaps) > _MOST_ENTRIES:
        return []
    candidates = higher[~stages.excludes(higher).any(axis=(0, 1))]
    frequent = (stages.gaps > 0)[:, None] | ((stages.gaps == 0)[:, None] & ~stages.telling)
    needed = stages.reveals(candidates)[frequent]
    against = np.concatenate([stages.reveals(waiters), stages.excludes(rivals)], axis=2)[frequent]
    serves = (~against).T.astype(np.float32) @ needed.astype(np.float32) == 0
    found = np.flatnonzero(serves.any(axis=1))
    return sorted(Marker(int(wanted[k]), int(candidates[serves[k].argmax()])) for k in found)
