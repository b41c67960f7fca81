"""The section that sets the proven bounds over simulated play."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.worst_case import Budget, Process, best_interval
from certeq.checks.worst_case.result import CurvePoint
from certeq.model.errors import quoted
from certeq.model.progress import Progress
from certeq.model.rationals import to_fmpq
from certeq.reports.blocks import Block, Figure, Heading, Paragraph, Table
from certeq.reports.plots.evidence import Evidence, draw_evidence
from certeq.reports.selection import worst_first
from certeq.reports.trivial import bound_cell
from certeq.reports.views.simulation import measured
from certeq.reports.wording import at_least, at_most
from certeq.sim.confirmation.predictions import STRATEGIES, simple_opponents
from certeq.sim.environment.true_game import Environment
from certeq.sim.runs.runner import Runner, share_of
from certeq.sim.runs.simulation import compare
from certeq.symbolic.strategies import Estimator

_MOST_PICTURED = 3
_WORST_CASE_EFFORT = 0.3


@dataclass(frozen=True)
class Sampling:
    runner: Runner
    progress: Progress | None = None


def evidence_section(certificate: Certificate, solved: SolvedFamily, sampling: Sampling) -> Iterator[Block]:
    runner = sampling.runner
    shown = worst_first(certificate, _MOST_PICTURED)
    yield Heading("The bounds over simulated play", "proven and simulated")
    yield Paragraph(
        f"Dashed blue is simulated, and proves nothing: the mean of {runner.runs:,} runs with seed {runner.seed}, "
        "against the worst of several simple opponents. All else is proven, and is about the worst of all opponents. "
        "The curves are worked out for this report, and are not part of the certificate."
        + (f" Only {len(shown)} of the parameters are drawn." if len(shown) < len(certificate.parameters) else "")
    )
    rows = []
    for k, claims in enumerate(shown):
        progress = share_of(sampling.progress, k, len(shown))
        evidence = [_evidence(certificate, solved, claims, strategy, runner, progress) for strategy in STRATEGIES]
        caption = f"The loss when {quoted(claims.name)} is true."
        yield Figure(f"loss-{k + 1}", partial(draw_evidence, evidence=evidence), caption, (7, 3.2))
        rows += [_row(entry, claims) for entry in evidence]
    header = ("if true", "strategy", "simulated loss", "proven bound", "proven worst case")
    caption = f"The loss at n = {runner.horizon:,}, with its standard error"
    if solved.family.named_kinds:
        yield Table(header[:-1], rows, f"{caption}. The worst case itself needs finitely many outcomes.")
    else:
        yield Table(header, rows, f"{caption}; the worst case at a smaller n.")


def _evidence(
    certificate: Certificate,
    solved: SolvedFamily,
    claims: ParameterClaims,
    strategy: Estimator,
    runner: Runner,
    progress: Progress | None,
) -> Evidence:
    environment = Environment(solved, claims.name)
    exponent = to_fmpq(certificate.exponent)
    opponents = simple_opponents(environment, claims)
    worst = max(
        opponents, key=lambda opponent: compare(environment, [strategy], opponent, exponent, runner, False).loss
    )
    simulation = compare(environment, [strategy], worst, exponent, runner, True, progress)
    witness = None if strategy.biased else claims.mle.witness
    process = None if solved.family.named_kinds else Process(solved, environment.true, strategy, exponent)
    worst_case = _worst_case(process, runner.horizon) if process else []
    return Evidence(simulation, worst_case, witness.any_trap if witness else None)


def _worst_case(process: Process, horizon: int) -> Sequence[CurvePoint]:
    # The worst case reaches far only for few parameters.
    count = len(process.solved.values)
    stages = min(1000 if count <= 4 else 20 if count <= 20 else 5, horizon)
    curve = best_interval(process, stages, process.unit / 1000, Budget(_WORST_CASE_EFFORT)).curve
    # On a large family the later intervals are too wide to say anything.
    return [point for point in curve if to_fmpq(point.upper - 2 * point.lower) <= process.unit / 100] or curve[:1]


def _row(evidence: Evidence, claims: ParameterClaims) -> tuple[str, ...]:
    simulation = evidence.simulation
    return (
        simulation.true,
        simulation.strategy,
        measured(simulation.loss, simulation.standard_error),
        bound_cell(simulation.curve[-1].bound, claims, simulation.horizon),
        *map(_interval, evidence.worst_case[-1:]),
    )


def _interval(worst: CurvePoint) -> str:
    ends = dict.fromkeys((at_least(worst.lower), at_most(worst.upper)))
    return f"{' to '.join(ends)} at n = {worst.stage:,}"
