"""Who can be mistaken for whom."""

from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from certeq.reports.plots import brief

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_AS_GRAPH = 12
_KINDS = (
    ("hides, harmlessly", "0.65", 0.8),
    ("breaks C1", "#e69f00", 1.5),
    ("breaks C1, and C3 of the estimate", "#c1272d", 2.4),
)
"""Each with its colour and the width of its line. All are proven, and so all are solid."""


def draw_confusion(axes: "Axes", graph: "nx.DiGraph[str]", order: list[str]) -> None:
    """order: the parameters from the worst value to the best. A few are drawn as a graph, and many as a matrix."""
    from matplotlib.lines import Line2D

    kinds = {(true, estimate): data["breaks_C1"] + data["breaks_C3"] for true, estimate, data in graph.edges(data=True)}
    style: dict[str, Any]
    if len(order) <= MOST_AS_GRAPH:
        _as_graph(axes, kinds, order)
        style = {}
    else:
        _as_matrix(axes, kinds, order)
        style = {"linestyle": "", "marker": "s"}
    shown = [_KINDS[kind] for kind in sorted(set(kinds.values()))]
    keys = [Line2D([], [], color=colour, linewidth=width, label=text, **style) for text, colour, width in shown]
    axes.figure.legend(handles=keys, frameon=False, loc="outside lower center", ncols=2, fontsize="small")


def _as_graph(axes: "Axes", kinds: dict[tuple[str, str], int], order: list[str]) -> None:
    angles = np.pi - 2 * np.pi * np.arange(len(order)) / len(order)
    box = {"boxstyle": "round,pad=0.45", "facecolor": "#eef3f8", "edgecolor": "0.4"}
    nodes = {
        name: axes.text(x, y, brief(name, 16), ha="center", va="center", bbox=box, fontsize=9, parse_math=False)
        for name, x, y in zip(order, np.cos(angles), np.sin(angles), strict=True)
    }
    for (true, estimate), kind in sorted(kinds.items(), key=lambda edge: edge[1]):
        _, colour, width = _KINDS[kind]
        arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": width, "mutation_scale": 14}
        ends = {"patchA": nodes[true].get_bbox_patch(), "patchB": nodes[estimate].get_bbox_patch()}
        bend = {"connectionstyle": "arc3,rad=0.15"}
        axes.annotate("", nodes[estimate].get_position(), nodes[true].get_position(), arrowprops=arrow | ends | bend)
    axes.set(xlim=(-1.45, 1.45), ylim=(-1.2, 1.2))
    axes.set_axis_off()


def _as_matrix(axes: "Axes", kinds: dict[tuple[str, str], int], order: list[str]) -> None:
    place = {name: k + 1 for k, name in enumerate(order)}
    true, estimate, kind = np.array([(place[edge[0]], place[edge[1]], kind) for edge, kind in kinds.items()]).T
    for k, (_, colour, _) in enumerate(_KINDS):
        chosen = kind == k
        size = max(190 / len(order), 2 if chosen.sum() < 2000 else 0.3) ** 2
        axes.scatter(estimate[chosen], true[chosen], size, colour, marker="s", linewidths=0, rasterized=True)
    limits = (0.5, len(order) + 0.5)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel="Estimate, from the worst value to the best", ylabel="True parameter, in the same order")
    axes.locator_params(integer=True)
