"""Many runs of one engine, on threads, processes or a cluster, with the same result on each."""

import secrets
import time
import warnings
from collections.abc import Callable, Sequence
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
        local_pieces = 8 * jobs if jobs > 1 else 1
        pieces = _CLUSTER_BATCHES if self.scheduler else local_pieces
        size = min(-(-self.runs // pieces), _LARGEST_BATCH)
        parts = [range(first, min(first + size, self.runs)) for first in range(0, self.runs, size)]
        start = partial(new_batch, self.seed, self.stages, engine.parameters)
        if self.scheduler or (interpreted and jobs > 1):
            batches = self._elsewhere(engine, start, parts, jobs, progress)
        else:
            batches = list(map(start, parts))
            self._on_threads(engine, batches, jobs, progress)
        if any(batch.status[IMPOSSIBLE] for batch in batches):
            raise environment.impossible()
        return Sample(
            np.concatenate([batch.losses for batch in batches], axis=1),
            np.concatenate([batch.last_wrong for batch in batches]),
            list(map(sum, zip(*(batch.usage.tolist() for batch in batches), strict=True))),
        )

    def _elsewhere(
        self, engine: Engine, start: Callable[[range], Batch], parts: list[range], jobs: int, progress: Progress | None
    ) -> list[Batch]:
        """Other processes report only when a batch is done, so a trial here first says whether that will take long."""
        self._on_threads(engine, [start(range(1))], 1, None, trial=True)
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
        self, engine: Engine, batches: Sequence[Batch], jobs: int, progress: Progress | None, trial: bool = False
    ) -> None:
        """The calling thread only watches, so that Ctrl-C reaches it at once."""
        total = self.runs * self.horizon
        forecast = _Forecast(self.runs * self.horizon, trial)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                pending = {pool.submit(engine.play, batch) for batch in batches}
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
