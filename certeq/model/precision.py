"""Arb's working precision, which python-flint shares among all the threads of a process."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from flint import arb, ctx, fmpq

_TURN = RLock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with balls of this many bits. Threads take turns, so that none sees or restores another's precision."""
    with _TURN, ctx.workprec(bits):
        yield


def float_log(number: fmpq) -> float:
    """The logarithm of a positive rational, which may lie far outside the range of floats."""
    with working_precision(64):
        return float(arb(number).log())
