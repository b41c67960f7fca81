"""A simulation, for a person."""

import math
from collections.abc import Iterator

from certeq.model.errors import quoted
from certeq.reports.blocks import Block, Paragraph, Table
from certeq.reports.wording import at_least, at_most, counted, has_opponent, some
from certeq.sim.runs.simulation import Performance, Point, Simulation

_MOST_SIDE_BY_SIDE = 4
"""More strategies would not fit 80 columns, so each gets a line, for the horizon alone."""
_FAST = 2.5
"""A loss that grows by this factor over the last tenfold of stages has no slope per log n to speak of."""


def measured(mean: float, error: float = math.nan) -> str:
    """A mean to 4 digits, with its standard error if that is more than rounding."""
    return _digits(mean, 4) + (f" ± {_digits(error, 2)}" if error > 1e-12 * abs(mean) else "")


def _digits(number: float, digits: int) -> str:
    mantissa, _, power = f"{number + 0.0:.{digits}g}".partition("e")
    if not power:
        return f"{float(mantissa):,g}"
    return f"{float(f'{mantissa}e{power}'):,.0f}" if 0 < int(power) < 6 else f"{mantissa}e{int(power)}"


def stage_text(stage: int) -> str:
    return _digits(stage, 4) if stage >= 10**7 and len(str(stage).rstrip("0")) <= 4 else f"{stage:,}"


def blocks(simulation: Simulation) -> Iterator[Block]:
    entries = simulation.strategies
    stages = stage_text(simulation.horizon)
    truth = ("the world's " if simulation.world and "=" not in simulation.true else "") + quoted(simulation.true)
    opposed = has_opponent(simulation.family)
    against = f" against {simulation.opponent}," * opposed
    setting = f"in {stages} stage{'s' * (simulation.horizon > 1)}{against} when {truth} is true"
    best = min(entries, key=lambda entry: entry.loss)
    verb = "loses" if len(entries) == 1 else "has the least mean loss:"
    lead = f"{best.strategy} {verb} {measured(best.loss, best.standard_error)} {setting}."
    close = [entry.strategy for entry in entries if entry is not best and _is_close(entry, best)]
    if close:
        lead += f" These runs do not set it apart from {some(close)}."
    yield Paragraph(lead)
    if len(entries) == 1:
        yield _spreads("Stage", [(stage_text(best.curve[k].stage), best.curve[k]) for k in _decades(best)])
    elif len(entries) <= _MOST_SIDE_BY_SIDE:
        yield _comparison(entries)
    else:
        yield _spreads("Strategy", [(entry.strategy, entry.curve[-1]) for entry in entries])
    for entry in entries:
        sentences = " ".join(filter(None, [_estimates(entry) if entry.estimates else "", _slope(entry, opposed)]))
        if sentences:
            yield Paragraph((f"{entry.strategy}. " if len(entries) > 1 else "") + sentences)
    notes = [f"{counted(simulation.runs, 'run')}, seed {simulation.seed}. ± is one standard error."]
    notes.append(f"A sample can miss rare runs that lose much{', and another opponent may do more harm' * opposed}.")
    if any(entry.curve[-1].bound is not None for entry in entries):
        notes.append(f"A bound is proven for the mean loss{' against any opponent' * opposed}.")
    trivial = [entry.strategy for entry in entries if 0 < simulation.trivial_bound <= (entry.curve[-1].bound or 0)]
    if trivial:
        notes.append(f"At the horizon, that of {some(trivial)} is only the trivial one: the worst loss at every stage.")
    if any(bound is not None and entry.loss > bound for entry in entries for bound in [entry.curve[-1].bound]):
        notes.append("A few rare runs can lift a sample's mean above it; `certeq confirm` makes a valid test.")
    if simulation.world:
        notes.append("No bound applies to a truth that is off the learner's list.")
    if simulation.law_error:
        chance = measured(simulation.law_error)
        notes.append(f"Leaping makes a run differ from stage-by-stage play with a chance of at most {chance}.")
    yield Paragraph(" ".join(notes), "aside")


def _is_close(entry: Performance, best: Performance) -> bool:
    """Whether the gap is within two standard errors of each, or there are none to judge by."""
    return not entry.loss - best.loss > 2 * (entry.standard_error + best.standard_error)


def _decades(entry: Performance) -> list[int]:
    """The places of the powers of ten, and of the horizon."""
    last = len(entry.curve) - 1
    return [k for k, point in enumerate(entry.curve) if k == last or str(point.stage).rstrip("0") == "1"]


def _spreads(title: str, points: list[tuple[str, Point]]) -> Table:
    header = [title, "Mean loss", "5%", "Median", "95%", *["Bound"] * any(p.bound is not None for _, p in points)]

    def row(label: str, point: Point) -> list[str]:
        spread = [measured(point.quantiles[level]) for level in ("0.05", "0.5", "0.95")]
        bound = "" if point.bound is None else at_most(point.bound)
        return [label, measured(point.loss, point.standard_error), *spread, bound][: len(header)]

    return Table(header, [row(*pair) for pair in points])


def _comparison(entries: tuple[Performance, ...]) -> Table:
    rows = []
    for k in _decades(entries[0]):
        points = [entry.curve[k] for entry in entries]
        rows.append([stage_text(points[0].stage), *(measured(point.loss, point.standard_error) for point in points)])
    finals = [entry.curve[-1] for entry in entries]
    bounds = ["" if point.bound is None else at_most(point.bound) for point in finals]
    if any(bounds):
        rows.append(["Bound", *bounds])
    return Table(["Stage", *(entry.strategy for entry in entries)], rows)


def _estimates(entry: Performance) -> str:
    used = sorted((item for item in entry.estimates.items() if item[1]), key=lambda item: -item[1])
    shares = some((f"{quoted(name)} {_percent(share)}" for name, share in used), 3)
    text = f"Estimates by share of stages: {shares}."
    wrong = entry.last_wrong
    if wrong is None:
        return text
    if not wrong.latest:
        return f"{text} None was wrong in these runs."
    if wrong.at_horizon:
        return f"{text} The estimate is still wrong at the end in {_percent(wrong.at_horizon)} of runs."
    middle = wrong.quantiles["0.5"]
    latest = stage_text(wrong.latest)
    half = f"after stage {stage_text(middle)}" if middle else "at all"
    return f"{text} Half the runs have no wrong estimate {half}, and no run has one after stage {latest}."


def _slope(entry: Performance, opposed: bool) -> str:
    """The growth per log n, unless the loss plainly grows much faster, and the floor that is proven for it."""
    slope = entry.slope
    said = []
    tenth = entry.curve[max(len(entry.curve) - 5, 0)]
    if slope and not 0 < _FAST * tenth.loss < entry.loss:
        since = stage_text(slope.since)
        said.append(f"From stage {since} on, the slope is {measured(slope.mean, slope.standard_error)} per log n.")
    if entry.log_floor:
        loss = "The worst-case loss" if opposed else "The loss"
        said.append(f"{loss} is at least {at_least(entry.log_floor)}·log n in the limit.")
    return " ".join(said)


def _percent(share: float) -> str:
    return "over 99.9%" if 0.999 < share < 1 else f"{_digits(100 * share, 3)}%"
