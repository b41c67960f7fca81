"""`certeq.sweep`."""

import json
import os
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from certeq.api.sweeping import provenance
from certeq.api.sweeping.journal import Journal
from certeq.api.sweeping.lines import Code, Line, check_symbols, enforce_max_loss, line_of
from certeq.api.sweeping.tasks import Axis, Task, count_games, read_grid, tasks_of
from certeq.checks.certificate.max_loss import read_max_loss
from certeq.files.loading import find_file
from certeq.files.options import Reading, check_values, takes_reading
from certeq.files.output import check_output
from certeq.files.sources import Source
from certeq.model.errors import CerteqError, CerteqWarning, ClusterError, InputError, quoted
from certeq.model.numbers import Number, read_count
from certeq.model.options import read_exponent
from certeq.model.progress import Progress
from certeq.sim.runs.workers import read_jobs, spread

if TYPE_CHECKING:
    from certeq.sim.engine.custom import Factory

_NOT_REUSABLE = (
    "a later run will do these games again, since it could not tell whether all that made them is unchanged. "
    "See the manual's page on sweeps."
)


@dataclass(frozen=True, repr=False, eq=False)
class Sweep:
    """The games of a sweep. Iterate over it for their lines, in order, or `save` them.

    checking, simulating: the keywords of `check` and `simulate`. reading: those of `load`, as JSON.
    """

    sources: Sequence[Source]
    axes: Mapping[str, list[str]]
    checking: Mapping[str, Any]
    simulating: Mapping[str, Any] | None
    reading: str
    jobs: int
    scheduler: str | None

    def __len__(self) -> int:
        return count_games(self.sources, self.axes)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self):,} games>"

    def __iter__(self) -> Iterator[Line]:
        code = self._code()
        return self._lines(partial(self._tasks, code), code)

    def save(self, path: Source, progress: Progress | None = None) -> list[Line]:
        """Stream the lines to a file, keeping those of an earlier run for which nothing has changed.

        Args:
            path: a .jsonl or .csv file.
            progress: is called with the games done and their total.

        Returns:
            The lines of the games that failed, which every run tries again.

        Raises:
            InputError: if an error would take the place of one of the file's answers, if no game gets an answer, or
                if another sweep is writing the file. The file is then kept as it was.
            RequirementError: once the file is whole, unless every game is proven within `max_loss`.

        Example:
            >>> certeq.sweep(["safe-row", "jammer"], jobs=1).save("verdicts.csv")
            []
        """
        path = Path(path)
        check_output(path, self.sources)
        code = self._code()
        keys = [task.key for task in self._tasks(code)]
        with Journal(path, list(self.axes), keys) as journal:
            try:
                failures = self._fill(journal, code, progress)
            except ClusterError as error:
                raise ClusterError(f"{error} The lines so far are kept, and the same sweep resumes.") from error
            journal.finish(failures)
        if self.checking["max_loss"] is not None:
            enforce_max_loss(journal.within_max_loss, len(keys))
        return failures

    def _fill(self, journal: Journal, code: Code, progress: Progress | None) -> list[Line]:
        """Give the journal its missing lines, and return those that failed."""
        if not journal.missing:
            return []
        wanted = set(journal.missing)

        def tasks() -> Iterator[Task]:
            return (task for position, task in enumerate(self._tasks(code)) if position in wanted)

        failures = []
        warned = False
        total = len(self)
        done = total - len(wanted)
        with closing(self._lines(tasks, code)) as lines:
            for position, line in zip(journal.missing, lines, strict=True):
                journal.add(position, line)
                done += 1
                if line.error:
                    failures.append(line)
                elif not line.key and not warned:
                    warnings.warn(_NOT_REUSABLE, CerteqWarning, stacklevel=3)
                    warned = True
                if progress:
                    progress(done, total)
        return failures

    def _code(self) -> Code:
        module = provenance.module_of(self.simulating["strategy"]) if self.simulating else None
        learner = provenance.LearnerSource(module).digest if module else None
        return Code(provenance.certeq_digest(), learner)

    def _tasks(self, code: Code) -> Iterator[Task]:
        packages = provenance.installed_packages() if code.learner else None
        method = provenance.digest_of(self.checking, self.simulating, self.reading, code.learner, packages)
        return tasks_of(self.sources, self.axes, method)

    def _lines(self, tasks: Callable[[], Iterator[Task]], code: Code) -> Generator[Line, None, None]:
        """After a worker is lost, the first game not yet done runs alone, so that one that kills workers is found."""
        work = partial(line_of, checking=self.checking, simulating=self.simulating, reading=self.reading, code=code)
        fresh = code.learner is not None
        done = 0
        alone = False
        while True:
            remaining = islice(tasks(), done, done + 1 if alone else None)
            try:
                for line in spread(work, remaining, jobs=self.jobs, scheduler=self.scheduler, fresh=fresh):
                    yield line
                    done += 1
                if not alone:
                    return
            except BrokenExecutor:
                if alone:
                    task = next(islice(tasks(), done, None))
                    yield Line(task.label, task.settings, "its worker died, perhaps for want of memory.")
                    done += 1
            alone = not alone


@takes_reading
def sweep(
    sources: Source | Sequence[Source],
    *,
    grid: Mapping[str, Axis] | None = None,
    bounds: bool = True,
    horizon: Number | None = None,
    max_loss: Number | None = None,
    exponent: Number | None = None,
    simulate: bool = False,
    true: str | None = None,
    strategy: "str | Factory" = "value-biased",
    opponent: str = "best-reply",
    runs: Number = 1000,
    seed: Number | None = 1,
    jobs: Number | None = None,
    scheduler: str | None = None,
    **reading: Unpack[Reading],
) -> Sweep:
    """Check, and optionally simulate, many files, or each at every point of a grid of symbol values.

    Args:
        sources: paths or names of examples.
        grid: for each symbol, its values: a sequence, "a,b,c", or "low:high:count" for even steps with both ends.
        bounds: as for `check`.
        horizon: the stage at which to bound the loss, and up to which to simulate, 10^6 by default for the latter.
        max_loss: as for `check`. Each line then has `within_max_loss`, and `save` raises unless all are true.
        exponent: the c of K_t = t^c, 3/2 by default.
        simulate: also play each game.
        true: the true parameter in play. The default is each in turn.
        strategy: as for `simulate`, but only one.
        opponent: the name of one of the opponents of `simulate`.
        runs: for each simulation.
        seed: fixes the simulations.
        jobs: local processes, one for each core by default.
        scheduler: the address of a Dask cluster to use instead.
        **reading: the keywords of `load`.

    Returns:
        A `Sweep`, which does the work when it is iterated over or saved.

    Raises:
        InputError: for a bad option, a file that does not exist, or symbols that fit none of the games.
            Any other trouble with a game goes in its line.

    Example:
        >>> [line.C1 for line in certeq.sweep("scanner-range", grid={"p": "0:1:3"}, jobs=1)]
        [False, True, True]
    """
    # Options are read here, so that a bad one stops the sweep, and is not an error on every line.
    settings = reading.pop("set", None) or {}
    axes = _read_axes(grid or {}, settings)
    check_values(reading)
    given = {name: value for name, value in sorted(reading.items()) if value is not None}
    reading_json = json.dumps(given, default=str)
    stages = None if horizon is None else read_count(horizon, "horizon")
    power = None if exponent is None else str(read_exponent(exponent))
    checking: dict[str, Any] = {"bounds": bounds, "horizon": stages if bounds else None, "exponent": power}
    limit = read_max_loss(max_loss, has_horizon=stages is not None)
    if limit is not None and not bounds:
        raise InputError("--max-loss is about bounds. Drop it, or drop --no-bounds.")
    checking["max_loss"] = None if limit is None else str(limit)
    simulating = None
    if simulate:
        simulating = _read_play(strategy, stages or 10**6, runs, seed)
        simulating |= {"true": true, "opponent": opponent, "exponent": power}
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    workers = min(read_jobs(jobs), count_games(listed, axes))
    for source in listed:
        find_file(source)
    if axes:
        _refuse_unknown_symbols(listed, axes, reading_json)
    return Sweep(listed, axes, checking, simulating, reading_json, workers, scheduler)


def _read_axes(grid: Mapping[str, Axis], settings: Mapping[Any, object]) -> dict[str, list[str]]:
    """The grid, with an axis of one value for each symbol that is set."""
    fixed = {str(symbol): [value] for symbol, value in settings.items()}
    for symbol in grid:
        if str(symbol) in fixed:
            raise InputError(f"{quoted(symbol)} is both set and on the grid. Give it once.")
    return read_grid({**fixed, **grid})


def _read_play(strategy: "str | Factory", horizon: int, runs: Number, seed: Number | None) -> dict[str, Any]:
    from certeq.sim.runs.runner import Runner
    from certeq.sim.runs.strategies import read_strategies

    module = provenance.module_of(strategy)
    if module:
        # It must see the import that follows.
        provenance.monitor_of(module)
    read_strategies(strategy)
    runner = Runner.read(horizon, runs, seed, None)
    return {"strategy": strategy, "horizon": runner.horizon, "runs": runner.runs, "seed": runner.seed}


def _refuse_unknown_symbols(sources: Sequence[Source], axes: Mapping[str, list[str]], reading: str) -> None:
    """Symbols that fit some game are no misspelling, and any other game gets its error in its lines."""
    first_point = {symbol: values[:1] for symbol, values in axes.items()}
    errors = []
    for task in tasks_of(sources, first_point, method=""):
        try:
            check_symbols(task, reading)
        except CerteqError as error:
            errors.append(error)
        else:
            return
    raise errors[0]
