"""Markdown, with tables as GitHub writes them."""

import re
from collections.abc import Iterable, Mapping

from certeq.reports.blocks import (
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Fold,
    Heading,
    Panels,
    Paragraph,
    Proposition,
    Table,
)
from certeq.reports.terminal import printable

# Inline markup, and whatever would start a list or a rule at the head of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$]|^[-+=]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def whole(document: Document) -> str:
    return f"# {escaped(document.title)}\n\n{fragment(document)}"


def fragment(document: Document) -> str:
    return _blocks(document.blocks, document.links) + "\n"


def _blocks(blocks: Iterable[Block], links: Mapping[str, str]) -> str:
    return "\n\n".join(filter(None, (_block(block, links) for block in blocks)))


def _block(block: Block, links: Mapping[str, str]) -> str:
    match block:
        case Heading(text, tag):
            return _heading("##", text, tag)
        case Fold(title, blocks, tag):
            content = _blocks(blocks, links)
            return content and f"{_heading('###', title, tag)}\n\n{content}"
        case Paragraph(text, tone):
            return {"plain": "{}", "aside": "*{}*"}.get(tone, "> {}").format(escaped(text))
        case Bullets(items):
            return "\n".join(f"- {escaped(item)}" for item in items)
        case Code(text):
            # After a list, indented lines would be read as more of its last item.
            fence = "~" * max(3, *(len(run) + 1 for run in re.findall("~*", text)))
            return f"{fence}\n{text}\n{fence}"
        case Proposition(assumptions, claims, source):
            numbered = "\n".join(f"{number}. {escaped(claim)}" for number, claim in enumerate(claims, 1))
            return f"**Proposition.** {escaped(assumptions)}\n\n{numbered}\n\n*Source.* {escaped(source)}"
        case Figure(caption=caption):
            return _figures([block], caption, links)
        case Panels(figures=figures, caption=caption):
            return _figures(figures, caption, links)
        case Table():
            return _table(block)


def _heading(level: str, text: str, tag: str) -> str:
    return f"{level} {escaped(text)}" + (f" ({tag})" if tag else "")


def _figures(figures: Iterable[Figure], caption: str, links: Mapping[str, str]) -> str:
    pictures = " ".join(f"![{figure.name}]({links[figure.name]})" for figure in figures if figure.name in links)
    return pictures and f"{pictures}\n\n*{escaped(caption)}*"


def _table(table: Table) -> str:
    header, *rows = ([escaped(cell) for cell in row] for row in (table.header, *table.rows))
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    parts = (table.title and f"**{escaped(table.title)}**", lines, table.caption and f"*{escaped(table.caption)}*")
    return "\n\n".join(filter(None, parts))
