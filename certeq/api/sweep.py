"""`certeq.sweep`."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from certeq.api.sweeping.journal import Journal
from certeq.api.sweeping.lines import Line, line_of
from certeq.api.sweeping.tasks import Task, count_games, read_grid, tasks_of
from certeq.files.options import Reading, check_values, takes_reading
from certeq.files.output import check_output
from certeq.model.errors import InputError, quoted
from certeq.model.numbers import read_count
from certeq.model.options import read_exponent
from certeq.model.progress import Progress
from certeq.sim.runs.workers import read_jobs, spread

Source = str | os.PathLike[str]


class Sweep:
    """The games of a sweep. Iterate over it for their lines, in order, or `save` them."""

    def __init__(
        self, sources: list[Source], axes: dict[str, list[str]], options: dict[str, Any], workers: dict[str, Any]
    ) -> None:
        self._sources, self._axes, self._options, self._workers = sources, axes, options, workers
        self._count = count_games(sources, axes)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<Sweep of {self._count:,} games>"

    def __iter__(self) -> Iterator[Line]:
        return self._lines(self._tasks)

    def save(self, path: Source, progress: Progress | None = None) -> list[Line]:
        """Stream the lines to a .jsonl or .csv file, keeping those that it has from an earlier run of the same games.

        Returns the lines of the games that failed in this run.
        """
        check_output(path := Path(path), self._sources)
        journal, failures = Journal(path, list(self._axes)), []
        keys = [task.key for task in self._tasks()]
        with journal.opened(keys) as (file, done):
            lines = self._lines(
                lambda: (task for task in islice(self._tasks(), done, None) if task.key not in journal.kept)
            )
            for position, key in enumerate(keys[done:], done):
                if (record := journal.kept.get(key)) is None:
                    record = journal.record(line := next(lines))
                    failures += [line] * bool(line.error)
                file.write(record)
                file.flush()
                if progress:
                    progress(position + 1, len(keys))
            # Let the workers end in their own way.
            next(lines, None)
        return failures

    def _tasks(self) -> Iterator[Task]:
        return tasks_of(self._sources, self._axes, self._options)

    def _lines(self, tasks: Callable[[], Iterator[Task]]) -> Iterator[Line]:
        """After a worker is lost, the first game not yet done runs alone, so that one that kills workers is found."""
        work, done, alone = partial(line_of, **self._options), 0, False
        while True:
            try:
                for line in spread(work, islice(tasks(), done, done + 1 if alone else None), **self._workers):
                    yield line
                    done += 1
                if not alone:
                    return
                alone = False
            except BrokenExecutor:
                if alone:
                    # With no key, the line is not kept when the sweep is run again.
                    task = next(islice(tasks(), done, None))
                    yield Line(task.label, task.settings, "its worker died, perhaps for want of memory.")
                    done += 1
                alone = not alone


@takes_reading
def sweep(
    sources: Source | Sequence[Source],
    *,
    grid: Mapping[str, object] | None = None,
    bounds: bool = True,
    horizon: object = None,
    exponent: object = None,
    simulate: bool = False,
    true: str | None = None,
    strategy: str = "value-biased",
    opponent: str = "best-reply",
    runs: object = 1000,
    seed: object = 1,
    jobs: object = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Sweep:
    """Check, and optionally simulate, many files, or each at every point of a grid of symbol values.

    sources: paths or names of examples.
    grid: for each symbol, its values: a sequence, "a,b,c", or "low:high:count" for even steps with both ends.
    simulate: also play `strategy` against `opponent` for `horizon` stages, 10^6 by default, under `true` or else
        under each parameter.
    jobs: local processes, one for each core by default. scheduler: the address of a Dask cluster to use instead.
    reading: the keywords of `load`.
    """
    settings = reading.pop("set", None) or {}
    for symbol in (grid or {}).keys() & settings.keys():
        raise InputError(f"{quoted(symbol)} is both set and on the grid. Give it once.")
    axes = read_grid({**{symbol: [value] for symbol, value in settings.items()}, **(grid or {})})
    # Options are read here, so that a bad one stops the sweep, and is not an error on every line.
    stages = None if horizon is None else read_count(horizon, "horizon")
    power = None if exponent is None else str(read_exponent(exponent))
    checking = {"bounds": bounds, "horizon": stages if bounds else None, "exponent": power}
    check_values(reading)
    simulating = None
    if simulate:
        from certeq.sim.runs.runner import Runner
        from certeq.sim.runs.strategies import read_strategies

        read_strategies(strategy)
        runner = Runner.read(stages or 10**6, runs, seed, None)
        playing = {"true": true, "strategy": strategy, "opponent": opponent, "exponent": power}
        simulating = playing | {"horizon": runner.horizon, "runs": runner.runs, "seed": runner.seed}
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    workers = {"jobs": min(read_jobs(jobs), count_games(listed, axes)), "scheduler": scheduler}
    given = {name: value for name, value in sorted(reading.items()) if value is not None}
    options = {"checking": checking, "simulating": simulating, "reading": json.dumps(given, default=str)}
    return Sweep(listed, axes, options, workers)
