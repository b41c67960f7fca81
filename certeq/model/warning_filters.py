"""Python's warning filters, which all the threads of a process share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

_TURN = RLock()


@contextmanager
def without_warnings(message: str = "") -> Iterator[None]:
    """Hide a library's warnings that start with the message. Threads take turns, or one would leave it hidden."""
    with _TURN, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message)
        yield
