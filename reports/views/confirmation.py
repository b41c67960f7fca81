"""Predictions beside simulated play, for a person."""

from collections.abc import Iterator, Sequence

from certeq.model.errors import quoted
from certeq.reports.blocks import Block, Bullets, Heading, Paragraph, Table
from certeq.reports.views.simulation import measured, stage_text
from certeq.reports.wording import at_least, at_most, counted
from certeq.sim.confirmation.between import OffTheLevels
from certeq.sim.confirmation.predictions import Confirmation, Finding, SlopeFinding

_MOST_ROWS = 24
_AGREES = {True: "yes", False: "NO", None: "unclear"}


def blocks(confirmation: Confirmation) -> Iterator[Block]:
    findings = confirmation.results
    stages = stage_text(confirmation.horizon)
    yield _verdict(findings)
    crossings = [_crossing(finding) for finding in findings if finding.crossing]
    if crossings:
        yield Bullets(crossings[:_MOST_ROWS])
    if confirmation.model_only:
        # The model's own growth would read as a promise.
        yield from _estimation(findings)
        return
    shown = findings if len(findings) <= _MOST_ROWS else sorted(findings, key=_interest)[:_MOST_ROWS]
    left_out = f"The most notable {len(shown)} of {len(findings):,}; the JSON has all." * (len(shown) < len(findings))
    # One table of all these would not fit 80 columns.
    yield Table(["True", "Strategy", "Predicted", "Observed", "Agrees"], list(map(_growth_row, shown)), left_out)
    yield Table(["True", "Strategy", "Against", "Loss", "Bound"], list(map(_loss_row, shown)))
    for name in dict.fromkeys(finding.strategy for finding in shown if finding.slope):
        slopes = [_slope_row(finding, finding.slope) for finding in shown if finding.slope and finding.strategy == name]
        caption = f"The steepest slope of the {name} loss per log n, from about √n on, and its limits as n grows."
        yield Table(["True", "Against", "Slope", "Floor", "Coefficient", "Between"], slopes, caption)
    yield Paragraph(
        f"The loss is over {stages} stages against the worst opponent tried, ± one standard error "
        f"({counted(confirmation.runs, 'run')} each, seed {confirmation.seed}). What is observed "
        "describes those stages only: close laws and rare traps can hide the long-run growth. Only a crossed bound "
        f"refutes, by a test whose chance of any false alarm is at most {measured(confirmation.error_rate)}.",
        "aside",
    )
    if confirmation.between_levels is not None:
        yield from _between_levels(confirmation.between_levels)


def _verdict(findings: Sequence[Finding]) -> Paragraph:
    agreed, refuted = (sum(finding.agrees is answer for finding in findings) for answer in (True, False))
    total = f"{len(findings):,} predictions"
    if refuted:
        return Paragraph(
            f"Simulated play contradicts {refuted:,} of {total}. That is almost surely a fault in certeq.", "bad"
        )
    if agreed == len(findings):
        return Paragraph(
            f"Simulated play agrees with {'both' if agreed == 2 else f'all {agreed:,}'} predictions.", "good"
        )
    return Paragraph(
        f"Simulated play agrees with {agreed:,} of {total}, leaves {len(findings) - agreed:,} unclear, "
        "and contradicts none.",
        "caution",
    )


def _interest(finding: Finding) -> tuple[bool, bool, float]:
    return finding.agrees is not False, finding.agrees is True, -finding.loss


def _growth_row(finding: Finding) -> list[str]:
    predicted = finding.predicted.replace("at-most-logarithmic", "log at most")
    return [finding.parameter, finding.strategy, predicted, finding.observed, _AGREES[finding.agrees]]


def _loss_row(finding: Finding) -> list[str]:
    floor = finding.lower_bound
    trivial = " (trivial)" if 0 < finding.trivial_bound <= finding.bound else ""
    bound = f"≤ {at_most(finding.bound)}{trivial}"
    if floor and floor > 0:
        bound = (
            f"≥ {at_least(floor)}"
            if finding.predicted == "linear"
            else f"{at_least(floor)} to {at_most(finding.bound)}"
        )
    loss = measured(finding.loss, finding.standard_error)
    return [finding.parameter, finding.strategy, finding.opponent, loss, bound]


def _slope_row(finding: Finding, slope: SlopeFinding) -> list[str]:
    ends = [at_least(slope.log_floor), at_most(slope.log_coefficient)]
    return [
        finding.parameter,
        slope.opponent,
        measured(slope.mean, slope.standard_error),
        *ends,
        _AGREES[slope.fits or None],
    ]


def _crossing(finding: Finding) -> str:
    assert finding.crossing is not None
    crossing = finding.crossing
    limit = f"at most {at_most(crossing.bound)}" if crossing.side == "upper" else f"at least {at_least(crossing.bound)}"
    return (
        f"When {quoted(finding.parameter)} is true, {finding.strategy} loses {measured(crossing.loss)} against "
        f"{crossing.opponent} by stage {stage_text(crossing.stage)}, where the bound says {limit}."
    )


def _between_levels(points: Sequence[OffTheLevels]) -> Iterator[Block]:
    yield Heading("Between the levels")
    if not points:
        yield Paragraph(
            "No point between the levels was found that is a game, and always leaves an estimate.", "caution"
        )
        return
    first = points[0]
    yield Paragraph(
        "The predictions assume that the truth is at the levels. These are the truths between them, of those tried, "
        "at which short runs cost the value-biased strategy most. Another may cost more. An estimator's loss a stage "
        "can go on for ever. That of ucb, which needs no levels, tends to 0 as the horizon grows.",
        "caution",
    )
    for point in points:
        rows = [
            [
                rate.strategy,
                rate.opponent,
                measured(rate.loss, rate.standard_error),
                measured(rate.rate, rate.rate_error),
            ]
            for rate in point.strategies
        ]
        proven = (
            f" The best reply is proven to cost an estimator at least {at_least(point.proven_rate)} a stage."
            * bool(point.proven_rate)
        )
        yield Table(["Strategy", "Against", "Loss", "Late loss a stage"], rows, f'When "{point.true}" is true.{proven}')
    yield Paragraph(
        f"The loss is over {stage_text(first.horizon)} stages, and the late loss over those after stage "
        f"{stage_text(first.late)} ({counted(first.runs, 'run')} each).",
        "aside",
    )


def _estimation(findings: Sequence[Finding]) -> Iterator[Block]:
    errors = [(finding, finding.estimation_error) for finding in findings if finding.estimation_error]
    if not errors:
        return
    errors.sort(key=lambda pair: -pair[1].added_loss_per_stage)
    worst = errors[0][1]
    yield Heading("What errors in the counts may cost")
    yield Paragraph(
        f"The predictions assume that the estimated rates are exact. In {worst.worlds} worlds that could have given "
        f"the same counts, the loss per stage over {stage_text(worst.horizon)} stages changes as follows. "
        "This can go on at every stage. `certeq check` bounds it.",
        "caution",
    )
    rows = [
        [finding.parameter, finding.strategy, measured(e.added_loss_per_stage, e.standard_error), measured(e.high)]
        for finding, e in errors[:_MOST_ROWS]
    ]
    yield Table(["True", "Strategy", "Added loss per stage", "In 1 world of 20"], rows)
