"""The display of results in Python. It loads `certeq.reports` only when something is shown."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from certeq.model.results import Result
    from certeq.sim.runs.simulation import Simulation


class LazyDisplay:
    """Text for a terminal, HTML for a notebook, and the plot of a simulation."""

    def text(self, result: "Result") -> str:
        from certeq.reports.display import as_text

        return as_text(result)

    def html(self, result: "Result") -> str:
        from certeq.reports.display import as_html

        return as_html(result)

    def plot(self, result: "Simulation", axes: "Axes | None", **layout: Any) -> "Axes":
        from certeq.reports.plots.loss import Layout, draw_loss

        chosen = Layout.read([entry.strategy for entry in result.strategies], **layout)
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(layout="constrained")[1]
        draw_loss(axes, result, chosen)
        return axes
