"""The report on a game of counts. It has only what holds for the true games, and nothing of the model's loss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from certeq.checks.certificate.advice import advice_on
from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.solved import solved_as_certified
from certeq.checks.measured.claims import Measured
from certeq.model.rationals import to_fmpq
from certeq.reports.blocks import Block, Figure, Fold, Heading, Panels, Paragraph, Table
from certeq.reports.pages.checking import closing_sections
from certeq.reports.pages.evidence import Sampling
from certeq.reports.pages.playing import how_to_play
from certeq.reports.pages.terms import definitions
from certeq.reports.plots.counts import Worlds, draw_intervals, draw_worlds
from certeq.reports.plots.style import PANEL, panel_title
from certeq.reports.views import advice
from certeq.reports.views import measured as view
from certeq.reports.wording import counted, has_opponent, percent
from certeq.sim.confirmation.resampling import resampled
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.strategies import engine_for
from certeq.symbolic.strategies import MLE, Strategy

_MOST_DATA_LINES = 48
_MOST_PICTURED = 2
_MOST_COMPARED = 6
_MOST_CELLS = 16
_WORLDS = 12
_RUNS = 16
_HORIZON = 10_000
"""Off the list an estimate may flicker for ever, and nothing leaps; so the horizon is short."""


def counts_blocks(
    certificate: Certificate, measured: Measured, sampling: Sampling | None, game_code: str
) -> Iterator[Block]:
    family = certificate.game
    *losses, conditions = view.verdict(certificate, measured)
    advised = view.advised(certificate, measured)
    learner = next(filter(None, advised))
    worst = _worst_first(measured, learner)
    yield Heading("What to play", "proven")
    yield from losses
    yield from how_to_play(certificate, advised, game_code)

    yield Heading("What it costs", "proven and simulated" if sampling and measured.value_biased else "proven")
    yield Paragraph(view.assumptions(family))
    titles = (("loss", "Proven loss of each strategy"), ("horizon", "Proven loss at the horizon"))
    for table, (name, title) in zip(view.loss_table(certificate, measured), titles, strict=False):
        yield table.titled(name, f"{title}, with {percent(measured.confidence)} confidence")
    if sampling:
        yield from _resampled(certificate, measured, learner, worst[:_MOST_PICTURED], sampling)

    yield Heading("Why", "proven")
    yield Paragraph(
        "Counts do not give a game. They leave each chance within an interval, and a bound is given only if it holds "
        "for all games within those. The learner holds one model of them, so its x* may be slightly wrong for ever."
    )
    yield from _intervals(certificate, measured, sorted(worst[:_MOST_COMPARED]))
    yield definitions(certificate)
    yield conditions
    for block in advice.blocks(advice_on(certificate)):
        yield block.titled("measure", "Cells to measure again") if isinstance(block, Table) else block
    yield from closing_sections(certificate, brief=False)
    yield Fold("The data", [view.interval_table(family, measured, _MOST_DATA_LINES).titled("data", "The counts")])


def _worst_first(measured: Measured, learner: Strategy) -> list[int]:
    """The parameters, from the learner's largest rate down."""
    losses = [claims.mle if learner == MLE else claims.value_biased for claims in measured.parameters]
    rates = [loss.rate if loss else 0 for loss in losses]
    return sorted(range(len(rates)), key=rates.__getitem__, reverse=True)


def _intervals(certificate: Certificate, measured: Measured, parameters: Sequence[int]) -> Iterator[Block]:
    family = certificate.game
    count, height, width = family.shape
    cells = [
        (i, j) for i, j in product(range(height), range(width)) if any(measured.counts[k][i][j] for k in parameters)
    ]
    if not cells:
        return
    caption = (
        f"The observed rates, with intervals that all hold together with {percent(measured.confidence)} confidence. "
        "An overlap does not show that two chances are equal."
    )
    if len(cells) > _MOST_CELLS or len(parameters) < count:
        caption += " This is a part of the data, for the parameters of largest bound."
    cells = cells[:_MOST_CELLS]
    draw = partial(draw_intervals, family=family, measured=measured, parameters=parameters, cells=cells)
    yield Figure("intervals", draw, caption, (4.4, 1 + len(cells) * (0.14 + 0.08 * len(parameters))))


def _resampled(
    certificate: Certificate, measured: Measured, learner: Strategy, parameters: Sequence[int], sampling: Sampling
) -> Iterator[Block]:
    family = certificate.game
    counts = family.measurements
    if counts is None or measured.value_biased is None:
        return
    solved = solved_as_certified(certificate)
    runner = sampling.runner
    runner = replace(runner, horizon=min(runner.horizon, _HORIZON), runs=min(runner.runs, _RUNS))
    rng = np.random.default_rng(runner.seed)
    worlds = [resampled(family, counts, rng) for _ in range(_WORLDS)]
    panels: list[Figure] = []
    for parameter in parameters:
        claims = measured.parameters[parameter]
        bound = claims.mle if learner == MLE else claims.value_biased
        if bound is None:
            continue
        losses = []
        for number, world in enumerate(worlds):
            environment = Environment(solved, claims.name, world)
            opponent = read_opponent("best-reply", environment)
            engine = engine_for(environment, learner, opponent, to_fmpq(certificate.exponent), runner.horizon)
            losses.append(replace(runner, seed=runner.seed + number).sample(environment, engine).losses.mean(axis=1))
        title = panel_title(learner.label, claims.name)
        draw = partial(draw_worlds, worlds=Worlds(title, runner.stages, np.array(losses), bound, claims.largest_loss))
        panels.append(Figure(f"worlds-{len(panels) + 1}", draw, title.replace("\n", " "), PANEL))
    caption = (
        f"Solid lines are proven, for any truth within the intervals. Dashed ones are simulated, and prove nothing: "
        f"each is the mean of {counted(runner.runs, 'run')}{' against the best reply' * has_opponent(family)}, in one "
        f"of {_WORLDS} worlds drawn from the counts' posterior (seed {runner.seed}). A loss near or below 0 is off the "
        "scale. Such a world may, rarely, lie outside the intervals."
    )
    yield Panels("worlds", panels, caption)
