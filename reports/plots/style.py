"""What all the plots of a loss share. A solid line is proven, and a dashed one is simulated."""

import math
import textwrap
from typing import TYPE_CHECKING, Final

from certeq.reports.plots import brief
from certeq.reports.wording import capitalised

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

PROVEN: Final = "-"
SIMULATED: Final = "--"
PROVEN_COLOUR = "#1a7f37"
SIMULATED_COLOUR = "#0b62c4"
# Okabe and Ito's colours, which most colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
PANEL = (3.5, 2.9)
"""The size, in inches, of a figure that stands beside another, and that a phone shows at full size."""

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def loss_axes(axes: "Axes") -> None:
    """The stage, on a logarithmic scale, against the loss."""
    axes.set(xscale="log", xlabel="Stage n", ylabel="Loss up to stage n")
    plain_powers(axes.xaxis)
    axes.margins(x=0.02)
    axes.grid(color="0.93")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def plain_powers(axis: "Axis") -> None:
    """Label a logarithmic axis without matplotlib's mathematics and minor ticks, which take most of a plot's time."""
    from matplotlib.ticker import NullLocator

    axis.set_major_formatter(lambda value, _: _power(value))
    axis.set_minor_locator(NullLocator())


def _power(value: float) -> str:
    sign = "−" * bool(value < 0)
    if not value or 0.01 <= abs(value) < 1000:
        return f"{sign}{abs(value):g}"
    return f"{sign}10{str(round(math.log10(abs(value)))).translate(_RAISED)}"


def legend_below(axes: "Axes") -> None:
    """The key of a panel, where it covers no curve."""
    axes.figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=8.5, columnspacing=1)


def panel_title(strategy: str, true: str) -> str:
    """A long name breaks after a comma, as that of a game with unknowns tells it from the others only as a whole."""
    if len(true) <= 24 < len(strategy + true):
        return f'{capitalised(strategy)}, if\n"{brief(true)}" is true'
    name = brief(true, 75).replace(",", ",\t")
    lines = textwrap.wrap(
        f'{capitalised(strategy)}, if "{name}" is true', 36, expand_tabs=False, replace_whitespace=False
    )
    return "\n".join(lines).replace("\t", "")
