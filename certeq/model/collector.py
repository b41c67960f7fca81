"""A pause for the garbage collector, which all the threads of a process share."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

_TURN = RLock()


@contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes many containers and few cycles, which the collector would only slow down.

    Only the call that stops the collector starts it again, so overlapping calls cannot leave it off.
    """
    with _TURN:
        enabled = gc.isenabled()
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            with _TURN:
                gc.enable()
