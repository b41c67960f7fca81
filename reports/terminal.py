"""Blocks for a terminal."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.containers import Lines
from rich.table import Table as Grid
from rich.text import Text

from certeq.reports.blocks import Block, Bullets, Code, Heading, Paragraph, Table

_STYLES = {"plain": "", "good": "bold green", "bad": "bold red", "caution": "bold yellow", "aside": "dim"}
# A name must not be able to move the cursor or recolour the screen.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


class _Cell(Text):
    """A table's cell, in which a name such as a=0.3,b=0.9 breaks after a comma and not within a number."""

    def wrap(self, console: Console, width: int, **options: Any) -> Lines:
        def broken(word: re.Match[str]) -> str:
            if "=" not in word[0] or len(word[0]) <= width:
                return word[0]
            spaced = word[0].replace(",", ", ")
            lines = textwrap.wrap(spaced, width, break_long_words=False, break_on_hyphens=False)
            return "\n".join(lines).replace(" ", "")

        return Text(re.sub(r"\S+", broken, self.plain)).wrap(console, width, **options)


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def show(blocks: Iterable[Block], console: Console) -> None:
    joined = True
    for block in blocks:
        if not joined:
            console.print()
        console.print(_renderable(block))
        joined = isinstance(block, Heading)


def _renderable(block: Block) -> RenderableType:
    match block:
        case Heading(text):
            return _text(text, "bold")
        case Paragraph(text, tone):
            return _text(text, _STYLES[tone])
        case Code(text):
            return Text("\n".join(map(printable, text.splitlines())))
        case Bullets(items):
            grid = Grid.grid(padding=(0, 1))
            grid.add_column()
            grid.add_column(overflow="fold")
            for item in items:
                grid.add_row("-", _text(item))
            return grid
        case Table(header, rows, caption):
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for title in header:
                grid.add_column(_text(title), overflow="fold")
            for row in rows:
                grid.add_row(*(_Cell(printable(cell)) for cell in row))
            if not caption:
                return grid
            captioned = Grid.grid()
            captioned.add_row(grid)
            captioned.add_row(_text(caption, "dim"))
            return captioned
    raise TypeError(f"a terminal cannot show a {type(block).__name__}")


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)
