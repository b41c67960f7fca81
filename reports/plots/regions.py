"""Pictures of a family with symbols: a strip with the values and constants for one, and a map for two."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from certeq.checks.regions.checker import Statement, Verdicts
from certeq.checks.regions.conditions import Condition
from certeq.checks.regions.describe import relation
from certeq.checks.regions.profile import Profile, profile
from certeq.checks.regions.results import ParameterFormulas, Piece, Region, Regions
from certeq.model.errors import InputError
from certeq.reports.plots import brief
from certeq.reports.views.regions_wording import formula
from certeq.symbolic.parametric.notation import Notation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from certeq.checks.regions.plane import Arc

# From the best news to the worst. The fills stay apart in grey and for colour-blind readers.
_LABELS = ("C1 holds", "C1 holds for some x*", "C2 holds, C1 fails", "C2 fails", "no game")
_FILLS = ("#d5e8f5", "#8fc1e3", "#f5cf7a", "#d9704a", "#d9d9d9")
_INKS = ("#56a0d3", "#0b5c9e", "#c48a00", "#b3260a", "#7a7a7a")
_CURVES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7a7a7a")
_MOST_NAMED = 8
_BESIDE: dict[str, Any] = {"frameon": False, "loc": "upper left", "bbox_to_anchor": (1.01, 1), "fontsize": "small"}


def has_picture(regions: Regions) -> bool:
    symbols = regions.family.symbols
    return len(symbols) == (2 if regions.around else 1) and all(symbol.low < symbol.high for symbol in symbols)


def draw_regions(axes: "Axes", regions: Regions) -> None:
    """The map for two symbols. For one, three panels take the place of the axes, and the figure grows to hold them."""
    if not has_picture(regions):
        raise InputError("there is a picture for one varying symbol without --at, and for two. Fix others with --set.")
    if regions.around:
        draw_map(axes, regions)
        return
    figure = axes.get_figure(root=True)
    place = axes.get_subplotspec()
    assert figure is not None and place is not None
    axes.remove()
    figure.set_figheight(max(figure.get_figheight(), 6.8))
    rows = min(len(regions.family.names), _MOST_NAMED) + 1
    panels: Any = place.subgridspec(3, 1, height_ratios=(max(1.2, 0.3 * rows), 2, 2.4)).subplots(sharex=True)
    profiles = [profile(piece) for piece in regions.pieces if piece.valid and not piece.is_point]
    draw_strip(panels[0], regions)
    _draw_values(panels[1], regions, profiles)
    _draw_constants(panels[2], profiles)
    panels[2].set_xlabel(regions.family.symbol_names[0], parse_math=False)


def draw_strip(axes: "Axes", regions: Regions) -> None:
    """The verdicts along one symbol, of the whole family and under each true parameter. A dot marks a point apart."""
    from matplotlib.patches import Patch

    pieces = regions.pieces
    names = regions.family.names
    shown = range(len(names)) if len(names) <= _MOST_NAMED else ()
    lines = [[_kind(piece if piece.valid else None) for piece in pieces]]
    lines += [[_kind(piece.parameters[k] if piece.valid else None) for piece in pieces] for k in shown]
    for height, kinds in enumerate(lines):
        for k, (piece, kind) in enumerate(zip(pieces, kinds, strict=True)):
            low, high = _ends(piece)
            if not piece.is_point:
                axes.barh(height, high - low, 0.7, low, color=_FILLS[kind], linewidth=0)
            elif any(other != kind for other in kinds[max(k - 1, 0) : k + 2]):
                axes.plot(
                    low, height, "o", color=_FILLS[kind], markeredgecolor="black", markersize=7, clip_on=False, zorder=3
                )
    axes.set_yticks(range(len(lines)), ["whole family", *(f"{brief(names[k])} true" for k in shown)], parse_math=False)
    axes.set(xlim=(_ends(pieces[0])[0], _ends(pieces[-1])[1]), ylim=(len(lines) - 0.5, -0.5))
    axes.grid(False)
    axes.set_title(_title(regions), parse_math=False)
    used = sorted({kind for kinds in lines for kind in kinds})
    _legend(axes, [Patch(color=_FILLS[kind], label=_LABELS[kind]) for kind in used])


def _draw_values(axes: "Axes", regions: Regions, profiles: Sequence[Profile]) -> None:
    names = regions.family.names
    for k, name in enumerate(names):
        label = brief(name) if len(names) <= _MOST_NAMED else None
        _draw_curve(axes, profiles, [part.values[k] for part in profiles], k, label)
    axes.set_ylabel("Value (cost)" if regions.family.objective == "minimize" else "Value")
    if len(names) <= _MOST_NAMED:
        _legend(axes, axes.lines)


def _draw_constants(axes: "Axes", profiles: Sequence[Profile]) -> None:
    for k, name in enumerate(profiles[0].constants if profiles else ()):
        # Each is thinner than the last, so that one which lies on another hides nothing.
        heights = [np.where(part.constants[name] > 0, part.constants[name], np.nan) for part in profiles]
        drawn = any(np.isfinite(part).any() for part in heights)
        _draw_curve(axes, profiles, heights, k, name if drawn else f"{name} = 0", (4, 2.6, 1.4, 0.8)[k])
    axes.set(yscale="log", ylabel="Constants, where not 0")
    _legend(axes, axes.lines)


def _draw_curve(
    axes: "Axes",
    profiles: Sequence[Profile],
    heights: Sequence[Any],
    colour: int,
    label: str | None,
    width: float = 1.4,
) -> None:
    """One line, broken between pieces."""
    across, up = (
        [value for part in parts for value in (*part, np.nan)] for parts in ([p.samples for p in profiles], heights)
    )
    axes.plot(across, up, color=_CURVES[colour % len(_CURVES)], linewidth=width, label=label)


def draw_map(axes: "Axes", regions: Regions) -> None:
    """The verdicts over two symbols. A thick curve has a verdict of its own; a thin one parts verdicts or solutions."""
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    plane = regions.plane
    symbols = regions.family.symbols
    kinds = np.array([_whole(statement) for statement in plane.statements])[plane.regions]
    extent = [float(end) for symbol in symbols for end in (symbol.low, symbol.high)]
    left, right, bottom, top = extent
    axes.imshow(
        kinds.T,
        ListedColormap(_FILLS),
        vmin=-0.5,
        vmax=len(_FILLS) - 0.5,
        origin="lower",
        extent=(left, right, bottom, top),
        aspect="auto",
        interpolation="nearest",
    )
    keys: dict[object, Any] = {kind: Patch(color=_FILLS[kind], label=_LABELS[kind]) for kind in np.unique(kinds)}
    for arc in plane.arcs:
        style = _style(arc, regions)
        if style:
            (line,) = axes.plot(*arc.points.T, **style)
            keys.setdefault(style["label"], line)
    if regions.around:
        keys["point"] = axes.plot(
            *map(float, regions.around.at.values()), "k+", markersize=10, label="the point described", zorder=4
        )[0]
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_xlabel(symbols[0].name, parse_math=False)
    axes.set_ylabel(symbols[1].name, parse_math=False)
    axes.set_title(_title(regions), parse_math=False)
    axes.grid(False)
    _legend(axes, list(keys.values())[:16])


def _style(arc: "Arc", regions: Regions) -> dict[str, Any] | None:
    on = _whole(arc.on)
    sides = set(map(_whole, arc.sides))
    if on not in sides:
        equation = relation(Condition(arc.polynomial, "=="), Notation(regions.family.symbols))
        label = f"{_LABELS[on]} on {formula(equation, 28)}"
        return {"color": _INKS[on], "linewidth": 2.6, "zorder": 3, "label": label, "solid_capstyle": "butt"}
    if len(sides) > 1:
        return {"color": "black", "linewidth": 1, "zorder": 2.5, "label": "the verdict changes"}
    first, second = (side and (side.rows, side.columns) for side in arc.sides)
    return {"color": "0.45", "linewidth": 0.5, "label": "the relevant actions change"} if first != second else None


def _whole(statement: Statement | None) -> int:
    return _kind(statement and statement.whole)


def _kind(verdicts: Verdicts | Region | ParameterFormulas | None) -> int:
    """An index into the labels."""
    if verdicts is None:
        return 4
    return 3 if not verdicts.C2 else ("all", "some", "none").index(str(verdicts.C1_choices))


def _ends(piece: Piece) -> tuple[float, float]:
    low, high = piece.segment.ends
    return float(low), float(high)


def _title(regions: Regions) -> str:
    return brief(regions.family.name or "Where the conditions hold", 60)


def _legend(axes: "Axes", handles: Iterable[Any]) -> None:
    keys = list(handles)
    for text in axes.legend(keys, [key.get_label() for key in keys], **_BESIDE).get_texts():
        text.set_parse_math(False)
