"""The proven bound over the simulated loss, with the true worst case between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from certeq.checks.traps import Trap
from certeq.checks.traps.intervals import IntervalTrap
from certeq.checks.worst_case.result import CurvePoint
from certeq.reports.plots import brief, panels
from certeq.sim.runs.simulation import Simulation
from certeq.symbolic.strategies import read_strategy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Evidence:
    """All that is known of one strategy's loss under one true parameter."""

    simulation: Simulation
    worst_case: Sequence[CurvePoint]
    trap: Trap | IntervalTrap | None


def draw_evidence(axes: "Axes", evidence: Sequence[Evidence]) -> None:
    for panel, entry in zip(panels(axes, len(evidence)), evidence, strict=True):
        _draw(panel, entry)
    keys = {line.get_label(): line for panel in axes.figure.axes for line in panel.get_legend_handles_labels()[0]}
    axes.figure.legend(
        handles=list(keys.values()), loc="outside lower center", ncols=2, frameon=False, fontsize="small"
    )


def _draw(axes: "Axes", evidence: Evidence) -> None:
    simulation = evidence.simulation
    stages, means, errors, bounds = np.array(
        [(point.stage, point.loss, point.standard_error, float(point.bound or 0)) for point in simulation.curve]
    ).T
    axes.plot(stages, bounds, color="#1a7f37", linewidth=2.2, label="proven: upper bound")
    lower = means
    if evidence.worst_case:
        marks, lower, upper = np.array([(p.stage, float(p.lower), float(p.upper)) for p in evidence.worst_case]).T
        axes.errorbar(
            marks,
            (lower + upper) / 2,
            (upper - lower) / 2,
            fmt="o",
            color="black",
            markersize=3.5,
            linewidth=1,
            label="proven: the worst case itself",
        )
    if evidence.trap:
        floors = np.array([float(evidence.trap.loss_at_least(int(stage))) for stage in stages])
        shown = floors > 0
        axes.plot(stages[shown], floors[shown], color="#d55e00", linewidth=1, label="proven: lower bound")
    axes.plot(stages, means, color="#0b62c4", linestyle="--", label="simulated: mean ± 2 standard errors")
    axes.fill_between(stages, means - 2 * errors, means + 2 * errors, color="#0b62c4", alpha=0.2, linewidth=0)
    axes.set(xscale="log", xlabel="Stage n", ylabel="Loss up to stage n")
    # A straight line is logarithmic growth on a linear axis, and linear growth on a logarithmic one.
    if bounds[-1] > 100 * max(lower[-1], bounds[len(bounds) // 2]) and lower[-1] > 0:
        axes.set_yscale("log")
        axes.set_ylim(max(lower[lower > 0].min(), lower[-1] / 1000) / 3, 3 * bounds[-1])
    label = read_strategy(simulation.strategy).label
    axes.set_title(f"{label[0].upper()}{label[1:]}, against {brief(simulation.opponent)}", parse_math=False, size=10)
    axes.grid(color="0.93")
