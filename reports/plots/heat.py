"""One figure of a certificate over the levels of its unknowns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from certeq.checks.certificate.unknowns.summary import Answers, ByUnknown
from certeq.model.numeric import Indices
from certeq.reports.plots import brief

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_MOST_ALONG = 20
"""A second unknown joins a side only if that leaves it so few cells, each of which can have a label."""
_MOST_NUMBERED = 36
_FRAME = "#e6007e"


@dataclass(frozen=True)
class Sides:
    """The positions of the unknowns that run across a map and up it, the outermost first."""

    across: tuple[int, ...]
    up: tuple[int, ...]


@dataclass(frozen=True)
class HeatMap:
    """amounts: for each game, an exact number. text: writes one, rounded the safe way."""

    title: str
    amounts: Sequence[Fraction]
    text: Callable[[Fraction, int], str]
    colours: str


def sides_for(summary: ByUnknown, amounts: Sequence[Fraction]) -> Sides:
    """As many unknowns as fit, and first those whose level matters most."""
    positions = np.array(summary.positions)
    floats = np.array([float(amount) for amount in amounts])
    sizes = [len(unknown.levels) for unknown in summary.unknowns]
    spreads = [np.ptp(np.bincount(levels, floats) / np.bincount(levels).clip(1)).round(12) for levels in positions.T]
    chosen: list[list[int]] = [[], []]
    for unknown in sorted(range(len(sizes)), key=lambda unknown: -spreads[unknown]):
        side = min(chosen, key=lambda side: prod(sizes[k] for k in side))
        if not side or (len(side) < 2 and sizes[side[0]] * sizes[unknown] <= _MOST_ALONG):
            side.append(unknown)
    across, up = (tuple(sorted(side)) for side in chosen)
    return Sides(across, up)


def largest_by_cell(summary: ByUnknown, sides: Sides, amounts: Sequence[Fraction]) -> NDArray[np.object_]:
    """By row and column of the map, the largest amount of the games there, or None if it has no game."""
    rows, height = _places(summary, sides.up)
    columns, width = _places(summary, sides.across)
    cells = np.full((height, width), None, dtype=object)
    for row, column, amount in zip(rows, columns, amounts, strict=True):
        cells[row, column] = max(cells[row, column] or amount, amount)
    return cells


def _places(summary: ByUnknown, side: Sequence[int]) -> tuple[Indices, int]:
    """Each game's place along a side, and how many places there are."""
    positions = np.array(summary.positions)
    places = np.zeros(len(positions), np.intp)
    count = 1
    for unknown in side:
        levels = len(summary.unknowns[unknown].levels)
        places = places * levels + positions[:, unknown]
        count *= levels
    return places, count


def draw_heat(axes: "Axes", summary: ByUnknown, sides: Sides, heat: HeatMap) -> None:
    from matplotlib.patches import Rectangle

    cells = largest_by_cell(summary, sides, heat.amounts)
    shades = np.array([[np.nan if cell is None else float(cell) for cell in row] for row in cells])
    top = max(heat.amounts)
    image = axes.imshow(shades, heat.colours, vmin=0, origin="lower", aspect="auto", interpolation="nearest")
    axes.set_facecolor("0.7")
    for row, column in np.argwhere(cells == top):
        frame = Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color=_FRAME, linewidth=1.6)
        axes.add_patch(frame).set(clip_on=False, zorder=3)
    if cells.size <= _MOST_NUMBERED and cells.shape[1] <= 6:
        for row, column in np.argwhere(np.isfinite(shades)):
            amount = cells[row, column]
            colour = "white" if amount > top * Fraction(3, 5) else "black"
            axes.text(
                column,
                row,
                heat.text(amount, 3 if cells.shape[1] < 5 else 2),
                ha="center",
                va="center",
                color=colour,
                size=8,
            )
    else:
        axes.figure.colorbar(image, ax=axes, pad=0.02, aspect=30).ax.tick_params(labelsize=8)
    _label(axes.xaxis, [summary.unknowns[k] for k in sides.across], axes.axvline)
    _label(axes.yaxis, [summary.unknowns[k] for k in sides.up], axes.axhline)
    axes.set_title(heat.title, size=10)


def _label(axis: "Axis", unknowns: Sequence[Answers], rule: Callable[..., object]) -> None:
    levels = product(*([level.label for level in unknown.levels] for unknown in unknowns))
    labels = [", ".join(brief(label, 18 // len(unknowns)) for label in each) for each in levels]
    shown = range(0, len(labels), -(-len(labels) // _MOST_ALONG))
    texts = [labels[place] for place in shown]
    crowded = axis is axis.axes.xaxis and len("  ".join(texts)) > 36
    axis.set_ticks(shown, texts, parse_math=False, size=7.5, rotation=90 * crowded)
    axis.set_tick_params(length=0)
    axis.set_label_text(", ".join(brief(unknown.name, 16) for unknown in unknowns), parse_math=False)
    if len(unknowns) > 1:
        inner = len(unknowns[-1].levels)
        for place in range(inner, len(labels), inner):
            rule(place - 0.5, color="0.35", linewidth=0.6)
