"""One way to map tasks over this machine's cores or a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from itertools import islice
from typing import Any, TypeVar

from certeq.model.errors import InputError, quoted
from certeq.model.numbers import read_count

Task = TypeVar("Task")
Answer = TypeVar("Answer")


def read_jobs(given: object) -> int:
    """The number of local workers: the user's, else one for each core that this process may use."""
    if given is not None:
        return read_count(given, "jobs", most=1024)
    from joblib import cpu_count

    return int(cpu_count())


def spread(
    work: Callable[[Task], Answer], tasks: Iterable[Task], *, jobs: int, scheduler: str | None = None
) -> Iterator[Answer]:
    """The answers in the order of the tasks, which are drawn only a little ahead. Closing the iterator ends the work.

    With one job and no scheduler the work runs in this process; otherwise it and the tasks must be picklable.
    Raises `BrokenExecutor` when an answer is lost with its worker.
    """
    if scheduler is not None:
        yield from _on_cluster(work, iter(tasks), scheduler)
    elif jobs == 1:
        yield from map(work, tasks)
    else:
        from joblib import Parallel, delayed

        yield from Parallel(n_jobs=jobs, return_as="generator")(delayed(work)(task) for task in tasks)


def _on_cluster(work: Callable[[Task], Answer], tasks: Iterator[Task], address: str) -> Iterator[Answer]:
    """Dask runs a lost worker's tasks again, and gives up on one that has been on several lost workers."""
    with _connect(address) as client:
        from distributed import KilledWorker

        pending: list[Any] = []
        while True:
            window = 4 * max(1, sum(client.nthreads().values()))
            pending += [client.submit(work, task, pure=False) for task in islice(tasks, max(0, window - len(pending)))]
            if not pending:
                return
            try:
                answer = pending.pop(0).result()
            except KilledWorker as error:
                raise BrokenExecutor(str(error)) from error
            yield answer


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask. Install it with: pip install 'certeq[dask]'") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {quoted(address)}. Start one with `dask scheduler`, "
            "and give its address, such as tcp://127.0.0.1:8786."
        ) from None
