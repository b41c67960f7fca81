"""The one decorator for compiled kernels. Importing it loads numba, which takes a third of a second."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def kernel(function: Kernel, **options: Any) -> Kernel:
    """Compile on first use, release the GIL, and cache the machine code wherever there is room for it.

    numba checks its cache against the function's own file alone, though the code holds the kernels, constants and
    tuple layouts of other files too. So the name under which it is cached ends with a digest of all those.
    """
    options = {"nogil": True, "error_model": "numpy", **options}
    compiled = njit(**options)(function)
    digest = hashlib.sha256(f"{options}{module_digest(function.__module__)}".encode())
    function.__qualname__ += "_" + digest.hexdigest()[:16]
    # A read-only install may have nowhere to cache; it then compiles in each process.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Kernel, compiled)


@cache
def module_digest(name: str) -> str:
    """A digest of what a module's kernels may be compiled from. Its constants must come before its first kernel."""
    module = sys.modules[name]
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    for label, value in vars(module).items():
        if not label.startswith("__"):
            digest.update(b"".join(_compiled_parts(value, name)))
    return digest.hexdigest()


def _compiled_parts(value: object, user: str) -> Iterator[bytes]:
    """What numba would build into a kernel that uses this global of the module `user`."""
    if isinstance(value, Number | str | np.bool_):
        yield f"{value!r},".encode()
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, tuple):
        for item in value:
            yield from _compiled_parts(item, user)
    elif (home := _home(value)) != user and home.partition(".")[0] == user.partition(".")[0]:
        yield module_digest(home).encode()
        # A kernel's name covers its options.
        yield getattr(getattr(value, "py_func", None), "__qualname__", "").encode()


def _home(value: object) -> str:
    """The module that holds a kernel, an intrinsic or a named tuple; a module's own name; else nothing."""
    if isinstance(value, ModuleType):
        return value.__name__
    is_compiled = type(value).__module__.startswith("numba.")
    is_named_tuple = inspect.isclass(value) and issubclass(value, tuple)
    return value.__module__ if is_compiled or is_named_tuple else ""
