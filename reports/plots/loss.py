"""Simulated loss against log n."""

from typing import TYPE_CHECKING

import numpy as np

from certeq.reports.plots import brief
from certeq.sim.runs.simulation import Performance, Simulation

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv"
_WIDE = 100
"""Curves that end further apart than this factor need a logarithmic axis."""


def draw_loss(axes: "Axes", simulation: Simulation) -> None:
    """Each strategy's mean loss with its bands, its certified bound, and its floor."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    entries = simulation.strategies
    handles: list[Artist] = [_draw_curve(axes, entry, place, len(entries)) for place, entry in enumerate(entries)]
    handles += [
        Patch(color="0.3", alpha=0.35, linewidth=0, label="± 2 standard errors"),
        Patch(color="0.3", alpha=0.1, linewidth=0, label="5% to 95% of runs"),
    ]
    finals = [entry.curve[-1] for entry in entries]
    bounds = [float(point.bound) for point in finals if point.bound is not None]
    if bounds:
        handles.append(Line2D([], [], color="0.3", linestyle="--", linewidth=1, label="certified bound"))
    if any(entry.log_floor for entry in entries):
        handles.append(Line2D([], [], color="0.3", linestyle=":", linewidth=1.5, label="floor · log n (a limit)"))
    axes.set_xscale("log")
    _scale_losses(axes, simulation, bounds)
    axes.margins(x=0)
    axes.set(xlabel="Stage n", ylabel="Loss up to stage n")
    title = f"{brief(simulation.true)} is true, against {brief(simulation.opponent)} ({simulation.runs:,} runs)"
    axes.set_title(title, parse_math=False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    labels = [brief(entry.strategy) for entry in entries] + [str(key.get_label()) for key in handles[len(entries) :]]
    for text in axes.legend(handles, labels, loc="best", fontsize="small", framealpha=0.8).get_texts():
        text.set_parse_math(False)


def _draw_curve(axes: "Axes", entry: Performance, place: int, count: int) -> "Artist":
    colour = _COLOURS[place % len(_COLOURS)]
    stages, means, errors, lows, highs = np.array(
        [(p.stage, p.loss, p.standard_error, p.quantiles["0.05"], p.quantiles["0.95"]) for p in entry.curve]
    ).T
    axes.fill_between(stages, lows, highs, color=colour, alpha=0.1, linewidth=0)
    axes.fill_between(stages, means - 2 * errors, means + 2 * errors, color=colour, alpha=0.35, linewidth=0)
    bounds = [float(point.bound) for point in entry.curve if point.bound is not None]
    if bounds:
        axes.plot(stages, bounds, color=colour, linestyle="--", linewidth=1)
    if entry.log_floor:
        axes.plot(stages, float(entry.log_floor) * np.log(stages), color=colour, linestyle=":", linewidth=1.5)
    # The markers take turns, so that a curve shows where another lies on top of it.
    turns = slice(place % len(stages), None, max(count, len(stages) // 8))
    marker = _MARKERS[place % len(_MARKERS)] if count > 1 or len(stages) == 1 else ""
    return axes.plot(stages, means, color=colour, marker=marker, markevery=turns, markersize=5)[0]


def _scale_losses(axes: "Axes", simulation: Simulation, bounds: list[float]) -> None:
    """A linear axis shows logarithmic growth as a line. It is given up only where it would flatten a curve."""
    ends = [abs(end) for end in (*(entry.loss for entry in simulation.strategies), *bounds) if end]
    halfway = [entry.curve[len(entry.curve) // 2] for entry in simulation.strategies]
    middles = [abs(point.loss) for point in halfway if point.loss]
    least = min(ends + middles, default=0)
    if ends and max(ends) > _WIDE * least:
        unit = 10 ** np.floor(np.log10(least))
        axes.set_yscale("symlog", linthresh=unit, linscale=1)
        if all(min(point.loss, point.quantiles["0.05"]) >= 0 for e in simulation.strategies for point in e.curve):
            axes.set_ylim(bottom=-unit / 10)
