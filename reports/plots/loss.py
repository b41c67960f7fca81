"""Simulated loss against log n."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from certeq.model.errors import unknown
from certeq.reports.plots import brief, panels
from certeq.reports.plots.style import COLOURS, PROVEN, SIMULATED, loss_axes, plain_powers
from certeq.reports.wording import counted, has_opponent
from certeq.sim.runs.simulation import Performance, Simulation
from certeq.symbolic.strategies import STRATEGIES

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

SCALES = ("linear", "log", "panels")
_MARKERS = "osDvP"
_WIDE = 30
"""Curves that end further apart than this factor need a logarithmic axis."""
_ACROSS = 3


@dataclass(frozen=True)
class Layout:
    """legend: the user's words for some strategies. scale, title: None for those that the curves suggest."""

    legend: Mapping[str, str] = field(default_factory=dict)
    scale: str | None = None
    title: str | None = None

    @classmethod
    def read(
        cls, strategies: Sequence[str], legend: Mapping[str, object] | None, scale: str | None, title: str | None
    ) -> "Layout":
        if scale is not None and scale not in SCALES:
            raise unknown("scale", scale, SCALES)
        for name in legend or {}:
            if name not in strategies:
                raise unknown("strategy in the legend", name, strategies)
        return cls({name: str(text) for name, text in (legend or {}).items()}, scale, title)

    def label(self, entry: Performance) -> str:
        name = entry.strategy
        return self.legend.get(name, STRATEGIES[name].label if name in STRATEGIES else name)

    def size(self, simulation: Simulation) -> tuple[float, float]:
        """In inches."""
        count = len(simulation.strategies)
        return (7, 0.9 + 2.2 * -(-count // _across(count))) if self.scale == "panels" else (7, 4.4)


def _across(count: int) -> int:
    return 2 if count == 4 else min(count, _ACROSS)


def draw_loss(axes: "Axes", simulation: Simulation, layout: Layout) -> None:
    """Each strategy's mean loss with its bands, its certified bound, and its floor."""
    entries = simulation.strategies
    title = _title(simulation) if layout.title is None else brief(layout.title, 90)
    labels = [brief(layout.label(entry)) for entry in entries]
    keys = _keys(entries)
    if layout.scale == "panels":
        for place, panel in enumerate(panels(axes, len(entries), _across(len(entries)))):
            _draw_curve(panel, entries[place], place, 1)
            loss_axes(panel)
            panel.set_title(labels[place], parse_math=False, size=10)
        axes.figure.suptitle(title, parse_math=False)
        axes.figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False, fontsize="small")
        return
    curves = [_draw_curve(axes, entry, place, len(entries)) for place, entry in enumerate(entries)]
    loss_axes(axes)
    _scale_losses(axes, entries, layout.scale)
    axes.set_title(title, parse_math=False)
    labels += [str(key.get_label()) for key in keys]
    # Beside the axes it covers no curve, but only a figure with a layout engine makes room for it there.
    beside = axes.figure.get_layout_engine() is not None
    where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False} if beside else {}
    legend = axes.legend(curves + keys, labels, fontsize="small", **where)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _title(simulation: Simulation) -> str:
    against = f", against {brief(simulation.opponent)}" * has_opponent(simulation.family)
    return f"{brief(simulation.true)} is true{against} ({counted(simulation.runs, 'run')})"


def _keys(entries: Sequence[Performance]) -> list["Artist"]:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    keys: list[Artist] = [
        Line2D([], [], color="0.3", linestyle=SIMULATED, label="simulated mean"),
        Patch(color="0.3", alpha=0.35, linewidth=0, label="± 2 standard errors"),
        Patch(color="0.3", alpha=0.1, linewidth=0, label="5% to 95% of runs"),
    ]
    if any(entry.curve[-1].bound is not None for entry in entries):
        keys.append(Line2D([], [], color="0.3", linestyle=PROVEN, label="proven upper bound"))
    if any(entry.log_floor for entry in entries):
        label = "floor · log n, proven\nonly in the limit"
        keys.append(Line2D([], [], color="0.3", linestyle=PROVEN, linewidth=0.7, marker="2", label=label))
    return keys


def _draw_curve(axes: "Axes", entry: Performance, place: int, count: int) -> "Artist":
    colour = COLOURS[place % len(COLOURS)]
    stages, means, errors, lows, highs = np.array(
        [(p.stage, p.loss, p.standard_error, p.quantiles["0.05"], p.quantiles["0.95"]) for p in entry.curve]
    ).T
    axes.fill_between(stages, lows, highs, color=colour, alpha=0.1, linewidth=0)
    axes.fill_between(stages, means - 2 * errors, means + 2 * errors, color=colour, alpha=0.35, linewidth=0)
    bounds = [float(point.bound) for point in entry.curve if point.bound is not None]
    if bounds:
        axes.plot(stages, bounds, PROVEN, color=colour, linewidth=1.3)
    if entry.log_floor:
        # It is a limit, and at early stages may lie above the proven bound.
        late = stages[len(stages) // 2 :]
        axes.plot(
            late, float(entry.log_floor) * np.log(late), PROVEN, color=colour, linewidth=0.7, marker="2", markevery=0.1
        )
    # The markers take turns, so that a curve shows where another lies on top of it.
    turns = slice(place % len(stages), None, max(count, len(stages) // 8))
    marker = _MARKERS[place % len(_MARKERS)] if count > 1 or len(stages) == 1 else ""
    return axes.plot(stages, means, SIMULATED, color=colour, marker=marker, markevery=turns, markersize=5)[0]


def _scale_losses(axes: "Axes", entries: Sequence[Performance], scale: str | None) -> None:
    """A linear axis shows logarithmic growth as a line. By default it is given up where it would flatten a curve."""
    bounds = [float(entry.curve[-1].bound or 0) for entry in entries]
    ends = [abs(end) for end in (*(entry.loss for entry in entries), *bounds) if end]
    halfway = [entry.curve[len(entry.curve) // 2] for entry in entries]
    least = min(ends + [abs(point.loss) for point in halfway if point.loss], default=0)
    if not ends or scale == "linear" or (scale is None and max(ends) <= _WIDE * least):
        return
    # A loss may be 0 or negative, so the axis is linear near 0.
    unit = 10 ** np.floor(np.log10(least))
    axes.set_yscale("symlog", linthresh=unit, linscale=1)
    plain_powers(axes.yaxis)
    if all(min(point.loss, point.quantiles["0.05"]) >= 0 for entry in entries for point in entry.curve):
        axes.set_ylim(bottom=-unit / 10)
