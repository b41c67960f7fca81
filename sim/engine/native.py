"""Decorators for the engine's kernels, which allocate nothing and so need no reference counting.

numba's private option `_nrt=False` turns that off. With it on, each use of a tuple of arrays counts references, and a
run of 10⁶ stages takes 1.3 to 1.6 times as long on the `informative` game and 9 times as long on `jammer`.
Code that allocates, as `Generator.poisson` does, goes in a `kernel` with `_nrt=True`, which these may call.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.random import Generator

from certeq.symbolic.compiled import Kernel, kernel

whole = cast(Callable[[int], int], np.int64)
"""A starting value as a plain integer. Each kernel that is passed a literal would be compiled once more for it."""


def entry(function: Kernel) -> Kernel:
    """A kernel that Python may call. It must `release` any `Generator` that it is given."""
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


@intrinsic  # type: ignore[untyped-decorator]
def _drop_reference(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        context.nrt.decref(builder, value, arguments[0])

    return types.void(value), generate


@partial(kernel, _nrt=True, no_cfunc_wrapper=True, no_cpython_wrapper=True)
def release(rng: Generator) -> None:
    """Drop the reference that numba takes when Python passes a generator to an `entry`, which would never be freed.

    A plain `kernel` around the entry would do so too, but all that it calls would be compiled again, for 4 s.
    """
    _drop_reference(rng)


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
