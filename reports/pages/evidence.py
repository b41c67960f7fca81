"""The proven bounds over simulated play."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from flint import fmpq

from certeq.checks.bounds.upper import Bounds
from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.worst_case import Budget, Process, best_interval
from certeq.checks.worst_case.result import CurvePoint
from certeq.model.errors import quoted
from certeq.model.progress import Progress
from certeq.model.rationals import to_fmpq
from certeq.reports.blocks import Block, Figure, Panels, Table
from certeq.reports.plots.evidence import Evidence, draw_evidence
from certeq.reports.plots.style import PANEL
from certeq.reports.recommendation import named
from certeq.reports.trivial import bound_cell
from certeq.reports.verdict import worst_cases
from certeq.reports.views.simulation import measured
from certeq.reports.wording import at_least, at_most, counted, has_opponent
from certeq.sim.confirmation.predictions import simple_opponents
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import Opponent
from certeq.sim.runs.runner import Runner, share_of
from certeq.sim.runs.simulation import compare
from certeq.sim.runs.strategies import engine_for
from certeq.symbolic.strategies import MLE, VALUE_BIASED, Estimator, Strategy

_ALL_PICTURED = 2
"""So many parameters are all drawn. Of more, only those that give the verdict its numbers."""
_TRIAL_SHARE = 8
_TRIAL_HORIZON = 10**4
_WORST_CASE_EFFORT = 0.3
_WORST_CASE_STAGES = {4: 1000, 20: 20}
"""How far the worst case reaches, for at most so many parameters."""
_LEAST_STAGES = 10
"""A worst case that ends before this stage says nothing of learning."""

Case = tuple[Strategy, ParameterClaims]


@dataclass(frozen=True)
class Sampling:
    runner: Runner
    progress: Progress | None = None


def evidence_blocks(
    certificate: Certificate, solved: SolvedFamily, learner: Strategy, sampling: Sampling
) -> list[Block]:
    """The pictures, and then their numbers."""
    runner = sampling.runner
    cases = _cases(certificate, learner)
    exponent = to_fmpq(certificate.exponent)
    found = [
        _evidence(solved, case, exponent, runner, share_of(sampling.progress, k, len(cases)))
        for k, case in enumerate(cases)
    ]
    panels = [
        Figure(
            f"loss-{k + 1}",
            partial(draw_evidence, evidence=found[k]),
            f"The loss of {named(strategy)} when {quoted(claims.name)} is true.",
            PANEL,
        )
        for k, (strategy, claims) in enumerate(cases)
    ]
    opposed = has_opponent(solved.family)
    dots = " and dots" * any(evidence.worst_case for evidence in found)
    caption = (
        f"The loss up to stage n. Solid lines{dots} are proven{', for the worst opponent' * opposed}, but are not "
        "in the certificate. Dashed lines are simulated, and prove nothing: the mean of "
        f"{counted(runner.runs, 'run')} with seed {runner.seed}, and two standard errors each way"
        f"{', against the simple opponent that did most harm in a short trial' * opposed}."
    )
    if any(map(_is_above_the_truth, found)):
        caption += " A few rare runs can lift a sample's mean above what is proven."
    if len(certificate.parameters) > _ALL_PICTURED:
        caption += " Only the games that give the verdict its numbers are drawn."
    return [Panels("loss", panels, caption), _table(cases, found, opposed)]


def _is_above_the_truth(evidence: Evidence) -> bool:
    means = {point.stage: point.loss for point in evidence.simulation.curve}
    limits = [(point.stage, point.upper) for point in evidence.worst_case]
    limits += zip(means, evidence.bounds, strict=False)
    return any(means.get(stage, 0) > 1.05 * limit for stage, limit in limits)


def _cases(certificate: Certificate, learner: Strategy) -> list[Case]:
    strategies = list(dict.fromkeys([learner, VALUE_BIASED, MLE]))
    if len(certificate.parameters) <= _ALL_PICTURED:
        return [(strategy, claims) for claims in certificate.parameters for strategy in strategies]
    cases = worst_cases(certificate)
    _, loosest = cases[-1]
    pictured = {strategy for strategy, _ in cases}
    cases += [(strategy, loosest) for strategy in strategies if strategy not in pictured]
    distinct = {(strategy, claims.name): (strategy, claims) for strategy, claims in cases}
    return sorted(distinct.values(), key=lambda case: strategies.index(case[0]))


def _evidence(solved: SolvedFamily, case: Case, exponent: fmpq, runner: Runner, progress: Progress | None) -> Evidence:
    strategy, claims = case
    environment = Environment(solved, claims.name)
    opponent = _most_harmful(environment, case, exponent, runner)
    simulation = compare(environment, [strategy], opponent, exponent, runner, False, progress)
    bounds = []
    if isinstance(strategy, Estimator):
        # The certificate's bound for every n spares the searches that found it.
        lasting = claims.loss_of(strategy.name).bound
        proven = Bounds(information_of(solved), environment.true, exponent)
        bounds = [proven.at_horizon(strategy, point.stage, lasting) for point in simulation.curve]
    witness = claims.mle.witness if strategy == MLE else None
    worst_case = _worst_case(environment, strategy, exponent, runner.horizon)
    return Evidence(simulation, bounds, worst_case, witness.any_trap if witness else None)


def _most_harmful(environment: Environment, case: Case, exponent: fmpq, runner: Runner) -> Opponent:
    """The trial has its own seed, so that choosing the largest mean does not bias the mean that is shown."""
    strategy, claims = case
    opponents = simple_opponents(environment, claims)
    if not has_opponent(environment.family):
        return opponents[0]
    horizon = min(runner.horizon, _TRIAL_HORIZON)
    trial = replace(runner, horizon=horizon, runs=-(-runner.runs // _TRIAL_SHARE), seed=runner.seed + 1, jobs=1)

    def harm(opponent: Opponent) -> float:
        engine = engine_for(environment, strategy, opponent, exponent, horizon)
        return float(trial.sample(environment, engine).losses[-1].mean())

    return max(opponents, key=harm)


def _worst_case(environment: Environment, strategy: Strategy, exponent: fmpq, horizon: int) -> Sequence[CurvePoint]:
    family = environment.family
    reach = max((stages for most, stages in _WORST_CASE_STAGES.items() if len(family.names) <= most), default=0)
    if not reach or family.named_kinds or not isinstance(strategy, Estimator):
        return []
    process = Process(environment.solved, environment.true, strategy, exponent)
    curve = best_interval(process, min(reach, horizon), process.unit / 1000, Budget(_WORST_CASE_EFFORT)).curve
    # On a large family the later intervals are too wide to say anything.
    narrow = [point for point in curve if to_fmpq(point.upper - 2 * point.lower) <= process.unit / 100]
    return narrow if narrow and narrow[-1].stage >= min(_LEAST_STAGES, horizon) else []


def _table(cases: Sequence[Case], found: Sequence[Evidence], opposed: bool) -> Table:
    simulations = [evidence.simulation for evidence in found]
    columns = {
        "if true": [claims.name for _, claims in cases],
        "strategy": [strategy.label for strategy, _ in cases],
        "opponent": [each.opponent if opposed else "" for each in simulations],
        "simulated loss": [measured(each.loss, each.standard_error) for each in simulations],
        "proven bound": [
            bound_cell(each.bounds[-1], claims, each.simulation.horizon) if each.bounds else ""
            for each, (_, claims) in zip(found, cases, strict=True)
        ],
        "proven worst case": ["".join(map(_interval, evidence.worst_case[-1:])) for evidence in found],
    }
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    caption = f"The loss at n = {simulations[0].horizon:,}, with its standard error."
    return Table(list(filled), list(zip(*filled.values(), strict=True)), caption, "simulated", "Simulated loss")


def _interval(worst: CurvePoint) -> str:
    ends = dict.fromkeys((at_least(worst.lower), at_most(worst.upper)))
    return f"{' to '.join(ends)} at n = {worst.stage:,}"
