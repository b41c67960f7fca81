"""A batch of runs: what every engine is given, and what it fills in."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from certeq.model.numeric import Floats, Integers

PROGRESS, STOP, IMPOSSIBLE = range(3)

_LINE = 64

LAW_ERROR = 1e-12
"""With named laws, the most chance that a leap passes over a change of the estimate, in a whole run."""


class Batch(NamedTuple):
    """The runs `first`, `first + 1`, ... of the seed whose `key` this is.

    stages: the grid, which ends with the horizon. losses: by stage of the grid and run.
    last_wrong: by run, the last stage with a wrong estimate, or 0. usage: the stages that each estimate was used.
    status: shared with another thread. The stages played so far, a request to stop, and a flag that the engine sets,
    before it stops, if no parameter allows what a run has seen.
    """

    key: NDArray[np.uint64]
    first: int
    stages: Integers
    losses: Floats
    last_wrong: Integers
    usage: Integers
    status: Integers


class Engine(Protocol):
    """A strategy against an opponent in one game. It can be pickled."""

    @property
    def parameters(self) -> int: ...

    def play(self, batch: Batch) -> None: ...


def new_batch(seed: int, stages: Integers, parameters: int, runs: range) -> Batch:
    return Batch(
        np.random.SeedSequence(seed).generate_state(4, np.uint64).astype(np.uint64),
        runs.start,
        stages,
        np.zeros((len(stages), len(runs))),
        np.zeros(len(runs), np.int64),
        scratch(parameters, np.int64),
        scratch(3, np.int64),
    )


def scratch(shape: int | tuple[int, int], kind: type = np.float64) -> NDArray[Any]:
    """Zeros that start a cache line, for whole vectors, and share none, so that threads do not wait for each other."""
    size = (shape if isinstance(shape, int) else shape[0] * shape[1]) * np.dtype(kind).itemsize
    space = np.zeros(size + 4 * _LINE, np.uint8)
    start = 2 * _LINE - space.ctypes.data % _LINE
    return space[start : start + size].view(kind).reshape(shape)


def rows(count: int, width: int, kind: type = np.float64) -> NDArray[Any]:
    """As `scratch`, with rows that are widened to start a cache line each."""
    return scratch((count, width + -width % (_LINE // np.dtype(kind).itemsize)), kind)
