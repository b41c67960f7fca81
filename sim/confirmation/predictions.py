"""The certificate's predictions beside simulated play."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.certificate.certify import certify
from certeq.checks.certificate.document import BiasedLoss, MleLoss, ParameterClaims
from certeq.checks.conditions.solved import solve_family
from certeq.checks.floors.horizons import losses_at_least
from certeq.checks.floors.stages import Stages
from certeq.checks.probing.claims import ProbingLoss
from certeq.checks.traps import Trap
from certeq.checks.traps.intervals import IntervalTrap
from certeq.model.family import Family
from certeq.model.numeric import Floats
from certeq.model.progress import Progress
from certeq.model.rationals import round_down, to_fmpq, to_fraction
from certeq.model.results import HIDDEN, OPTIONAL, Result
from certeq.model.version import VERSION
from certeq.sim.confirmation.between import OffTheLevels, measure_between
from certeq.sim.confirmation.ceilings import Ceilings
from certeq.sim.confirmation.judging import Growth, exceeds, growth_of
from certeq.sim.confirmation.playing import play_each
from certeq.sim.confirmation.resampling import EstimationError, estimation_errors, resampled_worlds
from certeq.sim.engine.batch import LAW_ERROR
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.floor import following
from certeq.sim.opponents.scripts import STALL, Opponent, fixed, pure, read_opponent, trapping
from certeq.sim.runs.runner import Runner, share_of
from certeq.sim.runs.simulation import Slope, mean_and_error, slope_of
from certeq.symbolic.strategies import MLE, VALUE_BIASED, Estimator, Probing, Strategy

ERROR_RATE = 1e-6
"""If every bound is right, the chance that any result of one confirmation says otherwise is at most this."""

STRATEGIES = (MLE, VALUE_BIASED)
"""The strategies that are confirmed."""

_SLOPE_ERRORS = 4


@dataclass(frozen=True)
class Crossing:
    """The mean loss against this opponent, up to this stage, is beyond a proven bound."""

    opponent: str
    stage: int
    loss: float
    side: Literal["upper", "lower"]
    bound: Fraction


@dataclass(frozen=True)
class SlopeFinding(Slope):
    """The steepest slope of any opponent tried, beside its two limits.

    fits: whether it lies between them, up to the noise. A miss refutes nothing, as limits speak of no given n.
    """

    opponent: str
    log_floor: Fraction
    log_coefficient: Fraction
    fits: bool


@dataclass(frozen=True)
class Finding:
    """What one strategy was predicted to lose under one true parameter, and what it lost.

    loss: at the horizon, against `opponent`, the worst of those tried. bound, lower_bound: proven, at the horizon.

    agrees: False only with a crossing. Otherwise True if `observed` and the slope fit, and None if not.
    """

    parameter: str
    strategy: str
    predicted: str
    observed: Growth
    agrees: bool | None
    opponent: str
    loss: float
    standard_error: float
    bound: Fraction
    lower_bound: Fraction | None
    crossing: Crossing | None = field(metadata=OPTIONAL)
    trivial_bound: Fraction = field(metadata=HIDDEN)
    slope: SlopeFinding | None = field(default=None, metadata=OPTIONAL)
    estimation_error: EstimationError | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, repr=False)
class Confirmation(Result):
    """The predictions of a certificate beside simulated play.

    between_levels: where levels come from a range, play under some truths that lie between them.
    law_error: as in `Simulation`. `error_rate` includes it, for every run.
    """

    view = "confirmation"

    version: str
    horizon: int
    runs: int
    seed: int
    exponent: Fraction
    error_rate: float
    results: tuple[Finding, ...]
    family: Family = field(metadata=HIDDEN, compare=False)
    between_levels: tuple[OffTheLevels, ...] | None = field(default=None, metadata=OPTIONAL)
    law_error: float | None = field(default=None, metadata=OPTIONAL)

    @property
    def refuted(self) -> bool:
        """Whether play contradicted a proven bound, at the stated error rate."""
        return any(finding.agrees is False for finding in self.results)


class _Trial(NamedTuple):
    loss: float
    standard_error: float
    opponent: str
    growth: Growth
    slope: Slope | None


def confirm_family(
    family: Family,
    exponent: fmpq,
    runner: Runner,
    progress: Progress | None = None,
    strategies: Sequence[Strategy] = STRATEGIES,
) -> Confirmation:
    slack = next((strategy.slack for strategy in strategies if isinstance(strategy, Probing)), None)
    certificate = certify(family, exponent=exponent, slack=slack)
    solved = solve_family(family)
    worlds = resampled_worlds(family, runner.seed)
    count = len(family.names)
    ranged = bool(family.grid and family.grid.ranges)
    parts = 1 + ranged
    findings: list[Finding] = []
    for claims in certificate.parameters:
        environment = Environment(solved, claims.name)
        errors = estimation_errors(environment, worlds, strategies, exponent, runner)
        opponents = simple_opponents(environment, claims)
        for strategy, error in zip(strategies, errors, strict=True):
            shown = share_of(share_of(progress, 0, parts), len(findings), len(strategies) * count)
            finding = _finding(
                environment, strategy, claims, opponents, exponent, runner, shown, len(strategies) * count
            )
            findings.append(replace(finding, estimation_error=error))
    between = measure_between(certificate, solved, strategies, runner, share_of(progress, 1, parts)) if ranged else None
    options = runner.horizon, runner.runs, runner.seed, to_fraction(exponent)
    law_error = LAW_ERROR if family.named_kinds else None
    # Each strategy meets at most five opponents besides the columns.
    played = runner.runs * len(findings) * (family.shape[2] + 5)
    error_rate = ERROR_RATE + played * (law_error or 0)
    return Confirmation(VERSION, *options, error_rate, tuple(findings), family, between, law_error)


def simple_opponents(environment: Environment, claims: ParameterClaims) -> list[Opponent]:
    """The opponents whose worst stands in for the worst of all, each once."""
    kept: list[Opponent] = []
    for opponent in _opponents(environment, claims):
        if opponent.script or all(other.script or other.replies != opponent.replies for other in kept):
            kept.append(opponent)
    return kept


def _opponents(environment: Environment, claims: ParameterClaims) -> Iterator[Opponent]:
    width = environment.family.shape[2]
    yield from (read_opponent(name, environment) for name in ("best-reply", "hide", "saddle"))
    yield from (
        fixed(f"column:{name}", pure(j, width), environment) for j, name in enumerate(environment.family.columns)
    )
    trap = _trap_of(claims.mle)
    if trap:
        yield trapping(environment, trap)
    floor = claims.any_learner.witness
    if floor:
        yield fixed("floor", tuple(map(to_fmpq, floor.y)), environment)


def _trap_of(loss: MleLoss) -> Trap | IntervalTrap | None:
    return (loss.witness.trap or loss.witness.interval_trap) if loss.witness else None


def _finding(
    environment: Environment,
    strategy: Strategy,
    claims: ParameterClaims,
    opponents: list[Opponent],
    exponent: fmpq,
    runner: Runner,
    progress: Progress | None,
    findings: int,
) -> Finding:
    """findings: how many share the error rate."""
    stages = runner.stages.tolist()
    loss = (isinstance(strategy, Probing) and claims.probing) or claims.loss_of(strategy.name)
    predicted = loss.growth
    for_every_n = None if isinstance(loss, ProbingLoss) else loss.bound
    ceilings = Ceilings(environment, strategy, exponent, runner.stages, for_every_n)
    if isinstance(strategy, Probing):
        opponents = _against_probing(environment, opponents)
    witness, floors = _proven_opponent(environment, strategy, loss, exponent, stages)
    if witness:
        opponents = [other for other in opponents if other.name != witness.name] + [witness]
    level = ERROR_RATE / (findings * (len(opponents) + 1) * len(stages))
    played: dict[int, _Trial] = {}
    crossings: list[Crossing] = []
    for k, losses, (least, most) in play_each(environment, strategy, exponent, opponents, runner, progress):
        name = opponents[k].name
        growth = growth_of(runner.stages, losses)
        played[k] = _Trial(*mean_and_error(losses[-1]), name, growth, slope_of(stages, losses))
        for place, bound in ceilings.crossed(losses, least, level).items():
            crossings.append(Crossing(name, stages[place], float(losses[place].mean()), "upper", bound))
        if floors and opponents[k] is witness:
            crossings += _floors_crossed(opponents[k], stages, losses, floors, most, level)
    trials = [played[k] for k in sorted(played)]
    worst, observed = _worst(trials)
    fits = observed == predicted or (predicted == "at-most-logarithmic" and observed in ("bounded", "logarithmic"))
    slope = _held_to_both_ends(trials, loss, claims.largest_loss or Fraction(0), runner.horizon)
    fits = fits and (slope is None or slope.fits)
    return Finding(
        environment.name,
        strategy.name,
        predicted,
        observed,
        False if crossings else fits or None,
        worst.opponent,
        worst.loss,
        worst.standard_error,
        ceilings.at_horizon,
        round_down(to_fmpq(floors[-1])) if floors else None,
        max(crossings, key=lambda crossing: crossing.stage, default=None),
        environment.trivial_bound(runner.horizon),
        slope,
    )


def _against_probing(environment: Environment, simple: list[Opponent]) -> list[Opponent]:
    """Those that answer a probe in their own way, and the others, less any script made for an estimator."""
    own = [read_opponent(name, environment) for name in ("best-reply", STALL)]
    return own + [opponent for opponent in simple if opponent.name != "best-reply" and not opponent.script]


def _proven_opponent(
    environment: Environment,
    strategy: Strategy,
    loss: MleLoss | BiasedLoss | ProbingLoss,
    exponent: fmpq,
    stages: list[int],
) -> tuple[Opponent | None, list[Fraction]]:
    """The opponent in the witness of a lower limit, and what it is proven to win by each stage, if that is known."""
    if isinstance(loss, MleLoss):
        trap = _trap_of(loss)
        return (trapping(environment, trap), list(map(trap.loss_at_least, stages))) if trap else (None, [])
    plan = loss.witness.plan if isinstance(loss, BiasedLoss) and loss.witness else None
    if plan is None or not isinstance(strategy, Estimator):
        return None, []
    floors = losses_at_least(Stages(environment.solved, environment.true), plan, strategy, exponent, stages)
    return following(environment, plan, strategy, exponent), floors


def _held_to_both_ends(
    trials: list[_Trial], loss: MleLoss | BiasedLoss | ProbingLoss, largest_loss: Fraction, horizon: int
) -> SlopeFinding | None:
    """The steepest slope, where the loss may be logarithmic."""
    slopes = [(trial.slope, trial.opponent) for trial in trials if trial.slope]
    if not slopes or isinstance(loss, MleLoss) or not loss.log_coefficient:
        return None
    slope, opponent = max(slopes, key=lambda pair: pair[0].mean)
    floor = (isinstance(loss, BiasedLoss) and loss.log_floor) or Fraction(0)
    # The loss rises in steps, so the stretch may hold one more or one fewer than its share.
    doubt = _SLOPE_ERRORS * slope.standard_error + float(largest_loss) / math.log(horizon / slope.since)
    fits = not (slope.mean + doubt < floor or slope.mean - doubt > loss.log_coefficient)
    return SlopeFinding(
        **vars(slope), opponent=opponent, log_floor=floor, log_coefficient=loss.log_coefficient, fits=fits
    )


def _floors_crossed(
    opponent: Opponent, stages: list[int], losses: Floats, floors: Sequence[Fraction], most_rate: float, level: float
) -> Iterator[Crossing]:
    for stage, values, floor in zip(stages, losses, floors, strict=True):
        if exceeds(-values, -most_rate * stage, -float(floor), level):
            yield Crossing(opponent.name, stage, float(np.mean(values)), "lower", floor)


def _worst(trials: list[_Trial]) -> tuple[_Trial, Growth]:
    """The trial of largest loss and its growth, unless a smaller loss is seen to grow where that one does not."""
    ranked = sorted(trials, key=lambda trial: -trial.loss)
    growths = [trial.growth for trial in ranked]
    unbounded = (growth for growth in growths if growth != "bounded")
    return ranked[0], "linear" if "linear" in growths else next(unbounded, "bounded")
