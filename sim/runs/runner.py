"""Many runs of one engine, on threads, processes or a cluster, with the same result on each."""

import secrets
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from certeq.model.errors import CerteqWarning, LimitError
from certeq.model.numbers import read_count
from certeq.model.numeric import Floats, Integers
from certeq.model.progress import Progress
from certeq.sim.engine.batch import IMPOSSIBLE, PROGRESS, STOP, Batch, Engine, new_batch
from certeq.sim.engine.custom import Custom
from certeq.sim.environment.true_game import Environment
from certeq.sim.runs.workers import read_jobs, spread

_MOST_KEPT = 10**8
_LARGEST_BATCH = 4096
"""So many runs of the longest horizon still count their stages in an int64."""
_BATCHES_A_JOB = 8
_CLUSTER_BATCHES = 256
_LONG = 600
_TOO_LONG = 30 * 86_400


class SlowWork(CerteqWarning):
    """The work will take long."""


class Sample(NamedTuple):
    """losses: by stage of the grid and run. last_wrong: by run. usage: the stages that each estimate was used."""

    losses: Floats
    last_wrong: Integers
    usage: list[int]


def grid(horizon: int) -> Integers:
    """1, 2, 3, 5, 10, 20, ... and the horizon."""
    marks = (step * 10**power for power in range(len(str(horizon))) for step in (1, 2, 3, 5))
    return np.array([*(mark for mark in marks if mark < horizon), horizon])


def share_of(progress: Progress | None, part: int, parts: int) -> Progress | None:
    """The progress of one of several equal parts."""
    return progress and (lambda done, total: progress(part + done / total, parts))


@dataclass(frozen=True)
class Runner:
    """jobs: None for the default, which is every core for a compiled engine, and this process for a user's code."""

    horizon: int
    runs: int
    seed: int
    jobs: int | None = None
    scheduler: str | None = None

    @classmethod
    def read(cls, horizon: object, runs: object, seed: object, jobs: object, scheduler: str | None = None) -> "Runner":
        runner = cls(
            read_count(horizon, "horizon", most=10**15),
            read_count(runs, "runs", most=10**8),
            secrets.randbits(32) if seed is None else read_count(seed, "seed", least=0, most=2**128),
            None if jobs is None else read_jobs(jobs),
            scheduler,
        )
        most = _MOST_KEPT // (len(runner.stages) + 1)
        if runner.runs > most:
            raise LimitError(f"quantiles need every run in memory. At this horizon, ask for at most {most:,} runs.")
        return runner

    @property
    def stages(self) -> Integers:
        return grid(self.horizon)

    def sample(self, environment: Environment, engine: Engine, progress: Progress | None = None) -> Sample:
        interpreted = isinstance(engine, Custom)
        jobs = self.jobs or (1 if interpreted else read_jobs(None))
        if not self.scheduler and not (interpreted and jobs > 1):
            return self._together(environment, [engine], jobs, progress)[0]
        parts = self._parts(_CLUSTER_BATCHES if self.scheduler else _BATCHES_A_JOB * jobs)
        start = partial(new_batch, self.seed, self.stages, engine.parameters)
        return _joined(environment, self._elsewhere(engine, start, parts, jobs, progress))

    def samples(
        self, environment: Environment, engines: Sequence[Engine], progress: Progress | None = None
    ) -> Iterator[Sample]:
        """The sample of each compiled engine, from this machine's threads. With few runs, several play at once."""
        jobs = self.jobs or read_jobs(None)
        size = max(1, _LARGEST_BATCH // self.runs)
        groups = [engines[first : first + size] for first in range(0, len(engines), size)]
        for k, group in enumerate(groups):
            yield from self._together(environment, group, jobs, share_of(progress, k, len(groups)))

    def _parts(self, pieces: int) -> list[range]:
        size = min(-(-self.runs // pieces), _LARGEST_BATCH)
        return [range(first, min(first + size, self.runs)) for first in range(0, self.runs, size)]

    def _together(
        self, environment: Environment, engines: Sequence[Engine], jobs: int, progress: Progress | None
    ) -> list[Sample]:
        # A batch holds the interpreter's lock while it starts, so there are only enough to keep the threads busy.
        parts = self._parts(max(1, _BATCHES_A_JOB * jobs // len(engines)) if jobs > 1 else 1)
        stages = self.stages
        batches = [[new_batch(self.seed, stages, engine.parameters, part) for part in parts] for engine in engines]
        work = [(engine, batch) for engine, own in zip(engines, batches, strict=True) for batch in own]
        self._on_threads(work, len(engines) * self.runs, jobs, progress)
        return [_joined(environment, own) for own in batches]

    def _elsewhere(
        self, engine: Engine, start: Callable[[range], Batch], parts: list[range], jobs: int, progress: Progress | None
    ) -> list[Batch]:
        """Other processes report only when a batch is done, so a trial here first says whether that will take long."""
        self._on_threads([(engine, start(range(1)))], self.runs, 1, None, trial=True)
        batches: list[Batch] = []
        work = partial(_played, engine, start)
        lost_at = None
        while len(batches) < len(parts):
            try:
                for batch in spread(work, parts[len(batches) :], jobs=jobs, scheduler=self.scheduler, fresh=True):
                    batches.append(batch)
                    if progress:
                        progress(len(batches), len(parts))
            except BrokenExecutor:
                if lost_at == len(batches):
                    raise LimitError("the workers keep dying, perhaps for want of memory. Try fewer --jobs.") from None
                lost_at = len(batches)
        return batches

    def _on_threads(
        self, work: list[tuple[Engine, Batch]], runs: int, jobs: int, progress: Progress | None, trial: bool = False
    ) -> None:
        """The calling thread only watches, so that Ctrl-C reaches it at once."""
        batches = [batch for _, batch in work]
        total = runs * self.horizon
        forecast = _Forecast(total, trial)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                pending = {pool.submit(engine.play, batch) for engine, batch in work}
                while pending and not any(batch.status[IMPOSSIBLE] for batch in batches):
                    finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                    for future in finished:
                        future.result()
                    done = sum(batch.status.item(PROGRESS) for batch in batches)
                    if progress:
                        progress(done / total, 1)
                    if pending and forecast.given(done) and trial:
                        break
            finally:
                for batch in batches:
                    batch.status[STOP] = 1


def _joined(environment: Environment, batches: Sequence[Batch]) -> Sample:
    if any(batch.status[IMPOSSIBLE] for batch in batches):
        raise environment.impossible()
    return Sample(
        np.concatenate([batch.losses for batch in batches], axis=1),
        np.concatenate([batch.last_wrong for batch in batches]),
        list(map(sum, zip(*(batch.usage.tolist() for batch in batches), strict=True))),
    )


def _played(engine: Engine, start: Callable[[range], Batch], runs: range) -> Batch:
    batch = start(runs)
    engine.play(batch)
    return batch


class _Forecast:
    """Times the first second of play, which starts after any compilation. A trial has one core of many."""

    def __init__(self, total: int, trial: bool) -> None:
        self.total = total
        self.trial = trial
        self.said = False
        self.start: tuple[float, int] | None = None

    def given(self, done: int) -> bool:
        """Warn or refuse, once, if the rest will take long. True when that has been judged."""
        now = time.monotonic()
        if self.start is None:
            self.start = (now, done) if done else None
        elif not self.said and now > self.start[0] + 1 and done > self.start[1]:
            self.said = True
            seconds = (self.total - done) * (now - self.start[0]) / (done - self.start[1])
            news = f"this play leaps little or not at all, and at its present rate needs {_duration(seconds)}"
            if seconds > _TOO_LONG and not self.trial:
                raise LimitError(f"{news}. Lower the horizon or the number of runs.")
            if seconds > _LONG:
                warnings.warn(f"{news}{' of one core' * self.trial}. Ctrl-C stops it.", SlowWork, stacklevel=2)
        return self.said


def _duration(seconds: float) -> str:
    units = (("years", 365 * 86_400), ("days", 86_400), ("hours", 3600), ("minutes", 60))
    name, size = next((unit for unit in units if seconds >= 2 * unit[1]), units[-1])
    return f"about {seconds / size:,.0f} {name}"
