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


def outlined(function: Kernel) -> Kernel:
    """A kernel that only kernels may call, kept out of line."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
