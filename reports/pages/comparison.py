"""The report on a simulation: its strategies side by side."""

from dataclasses import replace
from functools import partial

from certeq.model.errors import quoted
from certeq.reports.blocks import Block, Figure, Heading, Paragraph, Table
from certeq.reports.display import blocks_of
from certeq.reports.pages.page import Report, names_in
from certeq.reports.plots.loss import Layout, draw_loss
from certeq.reports.views.simulation import measured
from certeq.reports.wording import at_most, bias, counted, has_opponent
from certeq.sim.runs.simulation import Performance, Simulation


def comparison_report(simulation: Simulation, layout: Layout) -> Report:
    family = simulation.family
    setting = _setting(simulation)
    table = _table(simulation, layout, setting)
    caption = f"The loss up to stage n {setting}. Dashed lines are simulated means, and prove nothing."
    if any(entry.curve[-1].bound is not None for entry in simulation.strategies):
        caption += " Solid ones are proven."
    figure = Figure("loss", partial(draw_loss, simulation=simulation, layout=layout), caption, layout.size(simulation))
    labelled = tuple(replace(entry, strategy=layout.label(entry)) for entry in simulation.strategies)
    renamed = replace(simulation, strategies=labelled)
    said = blocks_of(renamed.about(family) if simulation.model_only else renamed)
    start = next(place for place, block in enumerate(said) if isinstance(block, Table))
    blocks: list[Block] = [
        Heading("Which loses least", "simulated"),
        *said[:start],
        table,
        figure,
        Heading("The runs", "simulated"),
        *(block.titled("runs", "Simulated loss") if isinstance(block, Table) else block for block in said[start:]),
        Paragraph(
            f"Made by certeq {simulation.version}, with the bias Kₜ = {bias(simulation.exponent)}. "
            f"Game: {simulation.game_digest}.",
            "aside",
        ),
    ]
    title = f"{family.name}: strategies compared" if family.name else "Strategies compared"
    names = [*names_in(family), simulation.true, simulation.opponent, *(entry.strategy for entry in labelled)]
    return Report(title, blocks, names=names, excerpt=[table, figure])


def _setting(simulation: Simulation) -> str:
    against = f", against the opponent {quoted(simulation.opponent)}" * has_opponent(simulation.family)
    off_list = ", which is not on the learner's list," * bool(simulation.world)
    runs = f"{counted(simulation.runs, 'run')}, seed {simulation.seed}"
    return f"when {quoted(simulation.true)}{off_list} is true{against} ({runs})"


def _table(simulation: Simulation, layout: Layout, setting: str) -> Table:
    entries = simulation.strategies
    columns = {
        "strategy": [layout.label(entry) for entry in entries],
        "mean loss": [measured(entry.loss, entry.standard_error) for entry in entries],
    }
    for header, level in (("5%", "0.05"), ("median", "0.5"), ("95%", "0.95")):
        columns[header] = [measured(entry.curve[-1].quantiles[level]) for entry in entries]
    caption = "± is one standard error, and 5% and 95% are quantiles of the runs."
    bounds = [_bound(simulation, entry) for entry in entries]
    if any(bounds):
        columns["proven bound"] = [bound or "none" for bound in bounds]
        caption += f" A bound is on the mean loss{', against any opponent' * has_opponent(simulation.family)}."
    if simulation.model_only:
        caption += " The learner's model of the counts was played as if it were exact."
    title = f"Simulated loss at n = {simulation.horizon:,} {setting}"
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption, "comparison", title)


def _bound(simulation: Simulation, entry: Performance) -> str:
    bound = entry.curve[-1].bound
    if bound is None:
        return ""
    return at_most(bound) + " (trivial)" * (0 < simulation.trivial_bound <= bound)
