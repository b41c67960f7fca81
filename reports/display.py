"""How a result shows itself, in a terminal or a notebook."""

from importlib import import_module
from io import StringIO

from rich.console import Console

from certeq.model.results import Result
from certeq.reports.blocks import Block, Paragraph
from certeq.reports.terminal import show

_MODEL_ONLY = Paragraph(
    "This game comes from counts, and what follows takes the learner's model of them as exact. "
    "`certeq check` says what holds for the true games.",
    "caution",
)


def blocks_of(result: Result) -> list[Block]:
    # Found by name, so that a command loads only its own view.
    view = import_module(f"certeq.reports.views.{result.view}")
    return [_MODEL_ONLY] * result.model_only + list(view.blocks(result))


def as_text(result: Result) -> str:
    page = StringIO()
    show(blocks_of(result), Console(file=page, width=100, force_jupyter=False, color_system=None))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def as_html(result: Result) -> str:
    from certeq.reports.formats.html import snippet

    return snippet(blocks_of(result))
