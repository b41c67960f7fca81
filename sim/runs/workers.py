"""One way to map tasks over this machine's cores or a Dask cluster."""

import os
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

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
    work: Callable[[Task], Answer],
    tasks: Iterable[Task],
    *,
    jobs: int,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Iterator[Answer]:
    """The answers in the order of the tasks, which are drawn only a little ahead. Closing the iterator ends the work.

    With one job and no scheduler the work runs in this process; otherwise it and the tasks must be picklable.
    fresh: start new local workers. Those left by an earlier call may hold a user's module as it was before an edit.
    Raises `BrokenExecutor` when an answer is lost with its worker.
    """
    if scheduler is not None:
        from certeq.sim.runs.cluster import on_cluster

        yield from on_cluster(work, iter(tasks), scheduler)
    elif jobs == 1:
        yield from map(work, tasks)
    else:
        yield from _on_processes(work, tasks, jobs, fresh)


def _on_processes(work: Callable[[Task], Answer], tasks: Iterable[Task], jobs: int, fresh: bool) -> Iterator[Answer]:
    from joblib import Parallel, delayed

    # joblib keeps its workers for as long as their arguments stay the same.
    generation = secrets.token_hex(8) if fresh else ""
    pool = Parallel(jobs, "loky", return_as="generator", initializer=_start_worker, initargs=(os.getpid(), generation))
    # To stop early is no mistake, whatever joblib says of the answers that go unused.
    warnings.filterwarnings("ignore", r"\d+ tasks (have been|which were)", module="joblib")
    yield from pool(delayed(work)(task) for task in tasks)


def _start_worker(parent_id: int, _generation: str) -> None:
    warnings.formatwarning = _plain_warning
    threading.Thread(target=_end_with_parent, args=[parent_id], daemon=True).start()


def _plain_warning(message: Warning | str, *_place: object, **_options: object) -> str:
    escaped = repr(str(message))[1:-1]
    return f"certeq: {escaped}\n"


def _end_with_parent(parent_id: int) -> None:
    """A parent that is killed cannot end its workers, so each watches for that."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
