"""Strategies compared in simulated play."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.bounds.upper import loss_ceilings
from certeq.files.tables import csv_text
from certeq.model.family import Family
from certeq.model.normal_form import game_digest
from certeq.model.numeric import Floats
from certeq.model.progress import Progress
from certeq.model.rationals import round_up, to_fmpq, to_fraction
from certeq.model.results import HIDDEN, OPTIONAL, Result
from certeq.model.showing import display
from certeq.model.version import VERSION
from certeq.sim.engine.custom import Responder
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import Opponent
from certeq.sim.opponents.worst_case import worst_opponents
from certeq.sim.runs.runner import Runner, Sample, share_of
from certeq.sim.runs.strategies import engine_for, name_of
from certeq.symbolic.strategies import Strategy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVELS = ("0.05", "0.25", "0.5", "0.75", "0.95")


@dataclass(frozen=True)
class Point:
    """The loss (2.5) up to a stage, over the runs. bound: the certified bound on its mean against any opponent."""

    stage: int
    loss: float
    standard_error: float
    quantiles: Mapping[str, float]
    bound: Fraction | None = field(metadata=OPTIONAL)


@dataclass(frozen=True)
class LastWrong:
    """The last stage with a wrong estimate, over the runs; 0 if none. at_horizon: the share of runs that end wrong."""

    quantiles: Mapping[str, int]
    latest: int
    at_horizon: float


@dataclass(frozen=True)
class Performance:
    """estimates: the share of all stages at which each was used. It is empty for a learner that has no estimate."""

    strategy: str
    loss: float
    standard_error: float
    curve: tuple[Point, ...]
    estimates: Mapping[str, float]
    last_wrong: LastWrong | None


@dataclass(frozen=True, repr=False)
class Simulation(Result):
    """`strategies` has an entry for each strategy. The fields from `strategy` to `last_wrong` repeat the first.

    world: the digest of the family that the outcomes came from, if that is not the learner's own.
    """

    view = "simulation"

    version: str
    game_digest: str
    world: str | None
    true: str
    opponent: str
    horizon: int
    runs: int
    seed: int
    exponent: Fraction
    strategy: str
    loss: float
    standard_error: float
    curve: tuple[Point, ...]
    estimates: Mapping[str, float]
    last_wrong: LastWrong | None
    strategies: tuple[Performance, ...]
    family: Family = field(metadata=HIDDEN, compare=False)
    trivial_bound: Fraction = field(metadata=HIDDEN)

    def to_csv(self) -> str:
        """The curves, with a line for each strategy and stage."""
        header = ["strategy", "stage", "loss", "standard_error", *(f"quantile_{level}" for level in LEVELS), "bound"]
        lines = (
            [
                entry.strategy,
                p.stage,
                p.loss,
                p.standard_error if self.runs > 1 else None,
                *p.quantiles.values(),
                p.bound,
            ]
            for entry in self.strategies
            for p in entry.curve
        )
        return csv_text([header, *lines])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the loss against log n, with bands and the certified bounds, on these axes or on new ones of pyplot."""
        return display().plot(self, ax)


def compare(
    environment: Environment,
    strategies: Sequence[Strategy],
    opponent: Opponent | Responder | Literal["worst-case"],
    exponent: fmpq,
    runner: Runner,
    bounds: bool = True,
    progress: Progress | None = None,
) -> Simulation:
    """Against "worst-case", each strategy meets its own worst opponent."""
    entries = []
    if isinstance(opponent, str):
        opponents: Sequence[Opponent | Responder] = worst_opponents(environment, strategies, exponent, runner.horizon)
    else:
        opponents = [opponent] * len(strategies)
    for k, (strategy, adversary) in enumerate(zip(strategies, opponents, strict=True)):
        engine = engine_for(environment, strategy, adversary, exponent, runner.horizon)
        sample = runner.sample(environment, engine, share_of(progress, k, len(strategies)))
        stages = runner.stages.tolist()
        certified = bounds and environment.on_the_list and strategy.certified
        ceilings = (
            loss_ceilings(environment.solved, environment.true, strategy, exponent, stages) if certified else None
        )
        entries.append(_performance(environment, strategy.name, stages, sample, ceilings))
    return Simulation(
        version=VERSION,
        game_digest=game_digest(environment.family),
        world=None if environment.on_the_list else game_digest(environment.world),
        true=environment.name,
        opponent=adversary.name if isinstance(adversary, Opponent) else name_of(adversary),
        horizon=runner.horizon,
        runs=runner.runs,
        seed=runner.seed,
        exponent=to_fraction(exponent),
        **vars(entries[0]),
        strategies=tuple(entries),
        family=environment.family,
        trivial_bound=environment.trivial_bound(runner.horizon),
    )


def mean_and_error(values: Floats) -> tuple[float, float]:
    """The mean and its standard error, which is NaN for one value."""
    # Taken about the first value, so that equal values give their mean and an error of 0 exactly.
    offsets = values - values[0]
    error = math.sqrt(offsets.var(ddof=1) / len(values)) if len(values) > 1 else math.nan
    return float(values[0] + offsets.mean()), error


def _quantiles(values: NDArray[Any]) -> dict[str, Any]:
    """For each level, the least value that so large a share of the values do not exceed."""
    ordered = np.sort(values)
    return {level: ordered.item(math.ceil(Fraction(level) * len(values)) - 1) for level in LEVELS}


def _performance(
    environment: Environment, name: str, stages: list[int], sample: Sample, ceilings: Sequence[Fraction] | None
) -> Performance:
    curve = tuple(
        Point(stage, *mean_and_error(losses), _quantiles(losses), round_up(to_fmpq(ceilings[k])) if ceilings else None)
        for k, (stage, losses) in enumerate(zip(stages, sample.losses, strict=True))
    )
    total = sum(sample.usage)
    lasts = sample.last_wrong
    shares = {name: used / total for name, used in zip(environment.family.names, sample.usage, strict=True) if total}
    wrong = LastWrong(_quantiles(lasts), int(lasts.max()), float(np.mean(lasts == stages[-1])))
    return Performance(
        name,
        curve[-1].loss,
        curve[-1].standard_error,
        curve,
        shares,
        wrong if total and environment.right >= 0 else None,
    )
