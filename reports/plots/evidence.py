"""The proven bound over the simulated loss, with the true worst case between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from certeq.checks.traps import Trap
from certeq.checks.traps.intervals import IntervalTrap
from certeq.checks.worst_case.result import CurvePoint
from certeq.reports.plots.style import (
    PROVEN,
    PROVEN_COLOUR,
    SIMULATED,
    SIMULATED_COLOUR,
    legend_below,
    loss_axes,
    panel_title,
    plain_powers,
)
from certeq.sim.runs.simulation import Simulation
from certeq.symbolic.strategies import read_strategy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Evidence:
    """All that is known of one strategy's loss under one true parameter. bounds: at the simulation's stages, if any."""

    simulation: Simulation
    bounds: Sequence[Fraction]
    worst_case: Sequence[CurvePoint]
    trap: Trap | IntervalTrap | None


def draw_evidence(axes: "Axes", evidence: Evidence) -> None:
    simulation = evidence.simulation
    stages, means, errors = np.array([(p.stage, p.loss, p.standard_error) for p in simulation.curve]).T
    bounds = np.array(evidence.bounds, float)
    if len(bounds):
        axes.plot(stages, bounds, PROVEN, color=PROVEN_COLOUR, linewidth=2.2, label="proven upper bound")
    if evidence.trap:
        floors = np.array([float(evidence.trap.loss_at_least(int(stage))) for stage in stages])
        shown = floors > 0
        if shown.any():
            axes.plot(stages[shown], floors[shown], PROVEN, color="#d55e00", linewidth=1, label="proven lower bound")
    if evidence.worst_case:
        marks, lower, upper = np.array([(p.stage, float(p.lower), float(p.upper)) for p in evidence.worst_case]).T
        axes.vlines(marks, lower, upper, color="black", linewidth=1)
        axes.plot(marks, (lower + upper) / 2, "o", color="black", markersize=3, label="proven worst case")
    axes.plot(stages, means, SIMULATED, color=SIMULATED_COLOUR, label="simulated mean")
    axes.fill_between(stages, means - 2 * errors, means + 2 * errors, color=SIMULATED_COLOUR, alpha=0.2, linewidth=0)
    loss_axes(axes)
    # A straight line is logarithmic growth on a linear axis, and linear growth on a logarithmic one.
    if len(bounds) and bounds[-1] > 30 * bounds[len(bounds) // 2] > 0:
        axes.set_yscale("log")
        axes.set_ylim(bounds[bounds > 0].min() / 100, 3 * bounds[-1])
        plain_powers(axes.yaxis)
    axes.set_title(panel_title(read_strategy(simulation.strategy).label, simulation.true), parse_math=False, size=10)
    legend_below(axes)
