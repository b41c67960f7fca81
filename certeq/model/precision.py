"""Arb's working precision, which python-flint shares among all the threads of a process."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from flint import ctx

_TURN = RLock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with balls of this many bits. Threads take turns, so that none sees or restores another's precision."""
    with _TURN, ctx.workprec(bits):
        yield
