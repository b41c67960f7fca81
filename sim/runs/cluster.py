"""Tasks on a Dask cluster."""

import asyncio
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from certeq.model.errors import CerteqWarning, ClusterError, InputError, quoted

Task = TypeVar("Task")
Answer = TypeVar("Answer")

CONNECTION_SECONDS = 10
FIRST_WORKER_SECONDS = 30
_POLL_SECONDS = 1


def on_cluster(work: Callable[[Task], Answer], tasks: Iterator[Task], address: str) -> Iterator[Answer]:
    """The answers in order. Dask runs a lost worker's tasks again, until one has been on several lost workers."""
    client = _connect(address)
    try:
        cluster = _Cluster(client, address)
        pending: deque[Any] = deque()
        while True:
            for task in islice(tasks, max(0, cluster.capacity() - len(pending))):
                pending.append(cluster.submit(work, task))
            if not pending:
                return
            outcome = cluster.result(pending.popleft())
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome
    finally:
        # Closing can race with the client's own attempt to reconnect, and must not hide why the work ended.
        with suppress(OSError, RuntimeError):
            client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask. Install it with: pip install 'certeq[dask]'") from None
    try:
        return Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {quoted(address)}. Start one with `dask scheduler`, "
            "and give its address, such as tcp://127.0.0.1:8786."
        ) from None


def _outcome(work: Callable[[Task], Answer], task: Task) -> Answer | Exception:
    """The work's own error travels as a value, so whatever Dask raises is the cluster's fault."""
    try:
        return work(task)
    except Exception as error:
        return error


class _Cluster:
    """A Dask client whose failures are `ClusterError`s."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._name = f"the Dask scheduler at {quoted(address)}"
        self._deadline: float | None = time.monotonic() + FIRST_WORKER_SECONDS
        self._has_workers = True

    def capacity(self) -> int:
        """How many tasks to keep submitted. Some go even to an empty cluster, which may start workers on demand."""
        return 4 * max(1, self._count_threads())

    def submit(self, work: Callable[[Task], Answer], task: Task) -> Any:
        return self._call(self._client.submit, _outcome, work, task, pure=False)

    def result(self, future: Any) -> Any:
        while not future.done():
            with suppress(TimeoutError):
                return self._call(future.result, timeout=_POLL_SECONDS)
            self._count_threads()
        return self._call(future.result)

    def _count_threads(self) -> int:
        """The workers' threads. A cluster that has had workers may be replacing them, and gets as long as it needs."""
        threads: int = sum(self._call(self._client.nthreads).values())
        if threads:
            self._deadline = None
        elif self._has_workers:
            warnings.warn(f"{self._name} has no workers. Waiting for one.", CerteqWarning, stacklevel=1)
        elif self._deadline is not None and time.monotonic() > self._deadline:
            raise ClusterError(f"{self._name} got no workers. Start one with `dask worker ADDRESS`, and run again.")
        self._has_workers = threads > 0
        return threads

    def _call(self, method: Callable[..., Any], *arguments: object, **options: object) -> Any:
        from distributed import KilledWorker

        try:
            return method(*arguments, **options)
        except KilledWorker as error:
            raise BrokenExecutor(str(error)) from error
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, TimeoutError) and "timeout" in options:
                raise
            raise ClusterError(f"{self._name} {self._explain(error)}") from error

    def _explain(self, error: BaseException) -> str:
        if self._client.status != "running" or isinstance(error, OSError):
            return "was lost. Start it, and run again."
        if isinstance(error, CancelledError | asyncio.CancelledError):
            return "cancelled a task. Run again."
        first_line = str(error).partition("\n")[0]
        return (
            f"could not run a task ({type(error).__name__}: {first_line}). "
            "Install the same certeq, and any learner of your own, on the scheduler and every worker."
        )
