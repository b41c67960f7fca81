"""Pictures, each drawn on a matplotlib axes that the caller supplies. Nothing here touches pyplot."""

from collections.abc import Callable
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal

from certeq.files.output import write_atomically
from certeq.model.errors import InputError
from certeq.model.warning_filters import without_warnings
from certeq.reports.terminal import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Draw = Callable[["Axes"], object]

# With no date and no random ids, the same data give the same file.
_METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_SIZE = (7, 4.4)
_TURN = RLock()
"""Threads take turns, as they share matplotlib's settings."""


def figure_format(path: Path) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse a bad name early."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"{path}: a plot is a PDF, SVG or PNG file. End its name in .pdf, .svg or .png.")
    return kind


def figure_bytes(draw: Draw, kind: str, size: tuple[float, float] = _SIZE, *, for_browser: bool = False) -> bytes:
    """What `draw` puts on a new axes, as "pdf", "svg" or "png". The size is in inches, and no text is read as TeX.

    for_browser: leave an SVG's text to the reader's fonts, which have scripts that matplotlib's lack.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    page = BytesIO()
    lettering: Literal["none", "path"] = "none" if for_browser else "path"
    with (
        _TURN,
        rc_context({"text.usetex": False, "svg.hashsalt": "certeq", "pdf.fonttype": 42, "svg.fonttype": lettering}),
        without_warnings("Glyph") if for_browser else nullcontext(),
    ):
        figure = Figure(size, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(page, format=kind, dpi=150, metadata=_METADATA[kind])
    return page.getvalue()


def save_figure(path: Path, draw: Draw, size: tuple[float, float] = _SIZE) -> None:
    write_atomically(path, figure_bytes(draw, figure_format(path), size))


def panels(axes: "Axes", count: int, across: int) -> list["Axes"]:
    """So many axes, in rows of `across`, in place of this one."""
    place = axes.get_subplotspec()
    if place is None:
        raise InputError("panels need axes that are a subplot. Make them with `subplots`, or choose another scale.")
    axes.set_visible(False)
    grid = place.subgridspec(-(-count // across), across)
    return [axes.figure.add_subplot(grid[k]) for k in range(count)]


def brief(name: str, most: int = 32) -> str:
    """A name cut to fit in a picture."""
    return printable(name if len(name) <= most else name[: most - 1] + "…")
