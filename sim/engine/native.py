"""Decorators for the engine's kernels, which allocate nothing and so need no reference counting.

numba's private option `_nrt=False` turns that off. With it on, each use of a tuple of arrays counts references, and a
run of 10⁶ stages takes 1.3 to 1.6 times as long on the `informative` game and 9 times as long on `jammer`.
Code that allocates, as `Generator.poisson` does, goes in a `kernel` with `_nrt=True`, which these may call.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from certeq.symbolic.compiled import Kernel, kernel

whole = cast(Callable[[int], int], np.int64)
"""A starting value as a plain integer. Each kernel that is passed a literal would be compiled once more for it."""


def entry(function: Kernel) -> Kernel:
    """A kernel that Python may call. It would never free a `Generator`, so Python passes those to a plain `kernel`."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True)


def inner(function: Kernel) -> Kernel:
    """A kernel that only kernels may call, inlined there."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)


def merged(function: Kernel) -> Kernel:
    """A large kernel that is compiled only as part of its one caller. As `inner`, it would be optimised twice."""
    return kernel(function, inline="always")


def outlined(function: Kernel) -> Kernel:
    """A kernel that only kernels may call, kept out of line."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)


@inner
def ordered(number: float) -> int:
    """An integer that rises with any float but NaN. A loop that finds the largest is vectorised, unlike for floats."""
    return int(_mirrored(np.float64(number).view(np.int64)))


@inner
def from_ordered(key: int) -> float:
    return float(np.int64(_mirrored(np.int64(key))).view(np.float64))


@inner
def _mirrored(bits: np.int64) -> np.int64:
    """The bits of a negative float rise with its size, so all but the sign are inverted."""
    return bits ^ ((bits >> 63) & (2**63 - 1))
