"""One self-contained page, with no script that runs and nothing fetched."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from certeq.model.results import json_text
from certeq.reports.blocks import Block, Document, Figure
from certeq.reports.formats.latex import proposition
from certeq.reports.plots import figure_bytes
from certeq.reports.terminal import printable


def _picture(figure: Figure) -> str:
    picture = figure_bytes(figure.draw, "svg", figure.size, for_browser=True)
    return "data:image/svg+xml;base64," + b64encode(picture).decode()


_TEMPLATES = Environment(
    loader=PackageLoader("certeq.reports.formats", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "picture": _picture,
    "printable": printable,
    "latex": proposition,
    "kind": lambda block: type(block).__name__,
}


def whole(document: Document) -> str:
    # Escaped in JSON's own way, so that no name can close the script element.
    embedded = document.certificate and json_text(document.certificate).replace("<", "\\u003c")
    return _TEMPLATES.get_template("page.html.jinja").render(document=document, certificate=embedded)


def fragment(document: Document) -> str:
    return _TEMPLATES.get_template("blocks.html.jinja").render(document=document)


def snippet(blocks: Sequence[Block], names: Sequence[str] = ()) -> str:
    """For a notebook: the blocks with their style, which reaches nothing else on the page."""
    return _TEMPLATES.get_template("snippet.html.jinja").render(document=Document("", blocks, names=names))
