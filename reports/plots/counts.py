"""Pictures of a game of counts: its intervals, and its bound over play in worlds that could have given the counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from certeq.checks.measured.claims import Measured, MeasuredLoss
from certeq.model.family import Family
from certeq.model.numeric import Floats, Integers
from certeq.reports.plots import brief
from certeq.reports.plots.style import (
    COLOURS,
    PROVEN,
    PROVEN_COLOUR,
    SIMULATED,
    SIMULATED_COLOUR,
    legend_below,
    loss_axes,
    plain_powers,
)
from certeq.reports.wording import has_opponent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Worlds:
    """One learner under one parameter. losses: the mean, by world and stage. trivial: the most that a stage loses."""

    title: str
    stages: Integers
    losses: Floats
    bound: MeasuredLoss
    trivial: Fraction | None


def draw_worlds(axes: "Axes", worlds: Worlds) -> None:
    stages = worlds.stages
    bounds = float(worlds.bound.rate) * stages + float(worlds.bound.constant)
    axes.plot(stages, bounds, PROVEN, color=PROVEN_COLOUR, linewidth=2.2, label="proven ε·n + C")
    if worlds.trivial:
        trivial = float(worlds.trivial) * stages
        axes.plot(stages, trivial, PROVEN, color="0.45", linewidth=1, label="proven, trivial")
        bounds = np.minimum(bounds, trivial)
    lines = axes.plot(stages, worlds.losses.T, SIMULATED, color=SIMULATED_COLOUR, linewidth=0.8, alpha=0.7)
    lines[0].set_label("simulated, one world each")
    loss_axes(axes)
    if (bounds > 0).all():
        axes.set_yscale("log")
        axes.set_ylim(bottom=bounds[0] / 30)
        plain_powers(axes.yaxis)
    axes.set_title(worlds.title, parse_math=False, size=10)
    legend_below(axes)


def draw_intervals(
    axes: "Axes", family: Family, measured: Measured, parameters: Sequence[int], cells: Sequence[tuple[int, int]]
) -> None:
    """A line for each cell, on which each parameter has its observed rate and its interval."""
    keys = {}
    for turn, parameter in enumerate(parameters):
        offset = 0.7 * ((turn + 0.5) / len(parameters) - 0.5)
        for place, (row, column) in enumerate(cells):
            count = measured.counts[parameter][row][column]
            if count is None:
                continue
            colour = COLOURS[turn % len(COLOURS)]
            height = place + offset
            keys[parameter] = axes.plot(list(map(float, count.interval)), [height, height], PROVEN, color=colour)[0]
            if count.trials:
                axes.plot(count.successes / count.trials, height, "o", color=colour, markersize=4)
    labels = [
        ", ".join([brief(family.rows[row], 12), *[brief(family.columns[column], 12)] * has_opponent(family)])
        for row, column in cells
    ]
    axes.set_yticks(range(len(cells)), labels, parse_math=False, size=9)
    for place in range(1, len(cells)):
        axes.axhline(place - 0.5, color="0.9", linewidth=0.8)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(cells) - 0.5, -0.5), xlabel="Chance of success")
    names = [brief(family.names[parameter], 20) for parameter in keys]
    legend = axes.figure.legend(keys.values(), names, loc="outside upper center", ncols=2, frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
