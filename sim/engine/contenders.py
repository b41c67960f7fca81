"""The parameters that a run still compares (docs/theory/leaping.md, "Rivals that are dropped")."""

from typing import NamedTuple

import numpy as np

from certeq.model.numeric import Floats, Integers, Mask
from certeq.sim.engine.batch import rows, scratch
from certeq.sim.engine.native import inner, outlined

_COUNT, _VERSION, _LATEST = range(3)


class Contenders(NamedTuple):
    """Their data lie side by side, in the user's order, so that loops over them are short and vectorised.

    members, ranks: by place. logs, chances: as in `KindTable`, by kind and place. A kind's are copied on first use.
    differ: by kind, whether those chances do.
    versions: by kind, the set of contenders that they were copied for. The whole family is version 0.
    header: how many contenders there are, their version, and the latest version of any run.
    """

    members: Integers
    ranks: Floats
    logs: Floats
    chances: Integers
    differ: Mask
    versions: Integers
    header: Integers


def new_contenders(kinds: int, parameters: int) -> Contenders:
    """Room for one thread's. A run starts with `restore`."""
    versions = scratch(kinds, np.int64)
    versions[:] = -1
    return Contenders(
        members=scratch(parameters, np.int64),
        ranks=scratch(parameters),
        logs=rows(kinds, parameters),
        chances=rows(kinds, parameters, np.int64),
        differ=scratch(kinds, np.bool_),
        versions=versions,
        header=scratch(3, np.int64),
    )


@inner
def restore(contenders: Contenders, ranks: Floats) -> None:
    """Go back to the whole family, which has these ranks."""
    for k in range(len(ranks)):
        contenders.members[k] = k
        contenders.ranks[k] = ranks[k]
    contenders.header[_COUNT] = len(ranks)
    contenders.header[_VERSION] = 0


@inner
def how_many(contenders: Contenders) -> int:
    return int(contenders.header[_COUNT])


@inner
def gather(contenders: Contenders, logs: Floats, chances: Integers, kind: int) -> tuple[Floats, Integers]:
    """The contenders' part of one kind's row in each of these tables."""
    row = np.uint64(kind)
    if contenders.versions[row] != contenders.header[_VERSION]:
        _copy(contenders, logs, chances, kind)
    return contenders.logs[row], contenders.chances[row]


@outlined
def _copy(contenders: Contenders, logs: Floats, chances: Integers, kind: int) -> None:
    row = np.uint64(kind)
    first = chances[row, contenders.members[0]]
    differ = False
    for k in range(how_many(contenders)):
        member = np.uint64(contenders.members[k])
        contenders.logs[row, k] = logs[row, member]
        contenders.chances[row, k] = chances[row, member]
        differ |= chances[row, member] != first
    contenders.differ[row] = differ
    contenders.versions[row] = contenders.header[_VERSION]


@inner
def keep(contenders: Contenders, totals: Floats, amounts: Floats) -> bool:
    """Keep only those with a positive amount, and their totals. Says whether any were dropped."""
    count = how_many(contenders)
    kept = 0
    for k in range(count):
        kept += amounts[k] > 0
    if kept == count:
        return False
    kept = 0
    for k in range(count):
        place = np.uint64(kept)
        contenders.members[place] = contenders.members[k]
        contenders.ranks[place] = contenders.ranks[k]
        totals[place] = totals[k]
        kept += amounts[k] > 0
    contenders.header[_COUNT] = kept
    contenders.header[_LATEST] += 1
    contenders.header[_VERSION] = contenders.header[_LATEST]
    return True
