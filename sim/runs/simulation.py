"""Strategies compared in simulated play."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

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
from certeq.sim.engine.batch import LAW_ERROR
from certeq.sim.engine.custom import Responder
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.floor import floor_opponent, plan_against
from certeq.sim.opponents.scripts import FLOOR, WORST_CASE, Opponent, read_opponent
from certeq.sim.opponents.worst_case import worst_opponents
from certeq.sim.runs.runner import Runner, Sample, share_of
from certeq.sim.runs.strategies import engine_for, name_of
from certeq.symbolic.strategies import Strategy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVELS = {level: Fraction(level) for level in ("0.05", "0.25", "0.5", "0.75", "0.95")}
_SHORTEST_FOR_SLOPE = 1000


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
class Slope:
    """The mean loss from the stage `since` to the horizon, per unit of log n."""

    since: int
    mean: float
    standard_error: float


@dataclass(frozen=True)
class Performance:
    """How one strategy did in a simulation.

    estimates: the share of all stages at which each was used. It is empty for a learner that has no estimate.

    log_floor: the certificate's lower limit on this strategy's worst-case loss per log n, if positive.
    """

    strategy: str
    loss: float
    standard_error: float
    curve: tuple[Point, ...]
    estimates: Mapping[str, float]
    last_wrong: LastWrong | None
    slope: Slope | None
    log_floor: Fraction | None = field(metadata=OPTIONAL)


@dataclass(frozen=True, repr=False)
class Simulation(Result):
    """The measured loss of one or more strategies.

    `strategies` has an entry for each strategy. The fields from `strategy` to `log_floor` repeat the first.

    world: the digest of the family that the outcomes came from, if that is not the learner's own.
    law_error: with Gaussian or Poisson laws, the most chance that leaping makes a run differ from stage-by-stage play.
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
    slope: Slope | None
    log_floor: Fraction | None = field(metadata=OPTIONAL)
    strategies: tuple[Performance, ...]
    family: Family = field(metadata=HIDDEN, compare=False)
    trivial_bound: Fraction = field(metadata=HIDDEN)
    law_error: float | None = field(default=None, metadata=OPTIONAL)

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

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        legend: Mapping[str, str] | None = None,
        scale: str | None = None,
        title: str | None = None,
    ) -> "Axes":
        """Draw the loss against log n, with bands. A dashed line is simulated, and a solid one is proven.

        Args:
            ax: the Matplotlib axes to draw on. The default is new ones, from pyplot.
            legend: what to call each strategy, by its name.
            scale: "linear" or "log", for the axis of the loss; or "panels", which puts axes for each strategy in the
                place of `ax`. The default is linear, unless that would flatten a curve.
            title: in place of the truth, the opponent and the runs. It may be empty.

        Returns:
            The axes.

        Raises:
            InputError: if the scale, or a strategy in the legend, is unknown.

        Example:
            >>> from matplotlib.figure import Figure
            >>> simulation = certeq.simulate("safe-row", true="t0", horizon=100, runs=10, seed=1)
            >>> simulation.plot(Figure().subplots()).get_xlabel()
            'Stage n'
        """
        return display().plot(self, ax, legend=legend, scale=scale, title=title)


def compare(
    environment: Environment,
    strategies: Sequence[Strategy],
    opponent: Opponent | Responder | str,
    exponent: fmpq,
    runner: Runner,
    bounds: bool = True,
    progress: Progress | None = None,
) -> Simulation:
    """The opponent may be a name. Against "worst-case" and "floor", each strategy meets its own."""
    entries = []
    opponents = _opponents(environment, strategies, opponent, exponent, runner.horizon)
    for k, (strategy, adversary) in enumerate(zip(strategies, opponents, strict=True)):
        engine = engine_for(environment, strategy, adversary, exponent, runner.horizon)
        sample = runner.sample(environment, engine, share_of(progress, k, len(strategies)))
        stages = runner.stages.tolist()
        certified = bounds and environment.on_the_list and strategy.certified
        ceilings = (
            loss_ceilings(environment.solved, environment.true, strategy, exponent, stages) if certified else None
        )
        plan = plan_against(environment, strategy, exponent) if certified else None
        floor = plan.log_floor if plan else None
        entries.append(_performance(environment, strategy.name, stages, sample, ceilings, floor))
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
        law_error=LAW_ERROR if environment.named_laws else None,
    )


def _opponents(
    environment: Environment,
    strategies: Sequence[Strategy],
    given: Opponent | Responder | str,
    exponent: fmpq,
    horizon: int,
) -> Sequence[Opponent | Responder]:
    if given == WORST_CASE:
        return worst_opponents(environment, strategies, exponent, horizon)
    if given == FLOOR:
        return [floor_opponent(environment, strategy, exponent) for strategy in strategies]
    return [read_opponent(given, environment) if isinstance(given, str) else given] * len(strategies)


def slope_of(stages: Sequence[int], losses: Floats) -> Slope | None:
    """From the losses by stage and run, over the second half of the stages on a logarithmic scale."""
    horizon = stages[-1]
    if horizon < _SHORTEST_FOR_SLOPE:
        return None
    start = int(np.abs(np.log(stages) - math.log(horizon) / 2).argmin())
    return Slope(stages[start], *mean_and_error((losses[-1] - losses[start]) / math.log(horizon / stages[start])))


def mean_and_error(values: Floats) -> tuple[float, float]:
    """The mean and its standard error, which is NaN for one value."""
    # Taken about the first value, so that equal values give their mean and an error of 0 exactly.
    offsets = values - values[0]
    error = math.sqrt(offsets.var(ddof=1) / len(values)) if len(values) > 1 else math.nan
    return float(values[0] + offsets.mean()), error


def _quantiles(values: NDArray[Any]) -> dict[str, Any]:
    """For each level, the least value that so large a share of the values do not exceed."""
    ordered = np.sort(values)
    return {level: ordered.item(math.ceil(share * len(values)) - 1) for level, share in LEVELS.items()}


def _performance(
    environment: Environment,
    name: str,
    stages: list[int],
    sample: Sample,
    ceilings: Sequence[Fraction] | None,
    floor: Fraction | None,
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
        slope_of(stages, sample.losses),
        floor,
    )
