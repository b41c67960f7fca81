"""LaTeX that pdflatex compiles with only the standard packages, whatever the names hold."""

from collections.abc import Iterable, Sequence
from itertools import count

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
from certeq.reports.formats.latex_text import Typesetter, escaped

_PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amssymb,array,booktabs,float,graphicx}
\usepackage[margin=22mm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\sloppy
\raggedbottom
\begin{document}"""
_NEEDS = r"% Needs \usepackage[T1]{fontenc} and \usepackage{amssymb,array,booktabs,graphicx}."
_LINE = 108
_PAPER_LINE = 84
"""About how many characters of a table fit across the report's page, and across that of a plain article."""
_UNBROKEN = 24
"""A cell or a word of so many characters is never broken. A table that is then too wide is scaled down."""
_MOST_LINES = 40
"""A longer table is cut into several, as a float cannot break across pages."""
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def whole(document: Document) -> str:
    writer = _Writer(document, in_paper=False)
    title = rf"{{\LARGE\bfseries {escaped(document.title)}\par}}"
    return "\n\n".join([_PREAMBLE, title, writer.blocks(document.blocks), r"\end{document}"]) + "\n"


def fragment(document: Document) -> str:
    return f"{_NEEDS}\n\n{_Writer(document, in_paper=True).blocks(document.blocks)}\n"


def proposition(block: Proposition, document: Document) -> str:
    return _Writer(document, in_paper=True).blocks([block])


class _Writer:
    """in_paper: whether tables and figures float, across both columns if the paper has two."""

    def __init__(self, document: Document, in_paper: bool) -> None:
        self.document = document
        self.in_paper = in_paper
        self.text = Typesetter(document.names)
        self.unnamed = count(1)

    def blocks(self, blocks: Iterable[Block]) -> str:
        return "\n\n".join(filter(None, map(self._block, blocks)))

    def _block(self, block: Block) -> str:
        match block:
            case Heading(text, tag):
                return _heading("section", text, tag)
            case Fold(title, blocks, tag):
                content = self.blocks(blocks)
                return content and f"{_heading('subsection', title, tag)}\n\n{content}"
            case Paragraph(text, tone):
                style = {"plain": "", "aside": r"\small "}.get(tone, r"\bfseries\boldmath ")
                return rf"{{{style}{self.text(text)}\par}}"
            case Bullets(items):
                return self._list("itemize", items)
            case Code(text):
                lines = "\\\\\n".join(map(_code, text.splitlines()))
                return rf"{{\ttfamily\small\raggedright {lines}\par}}"
            case Proposition():
                return self._proposition(block)
            case Figure(name, caption=caption):
                return self._figures(name, [block], caption)
            case Panels(name, figures, caption):
                return self._figures(name, figures, caption)
            case Table():
                return self._table(block)

    def _list(self, kind: str, items: Iterable[str]) -> str:
        return _environment(kind, [rf"\item {self.text(item)}" for item in items])

    def _proposition(self, block: Proposition) -> str:
        statement = [rf"\sloppy\label{{prop:{self.document.label}}}", self.text(block.assumptions)]
        lines = [
            r"\ifdefined\proposition\else\newtheorem{proposition}{Proposition}\fi",
            _environment("proposition", [*statement, self._list("enumerate", block.claims)]),
            rf"\noindent\emph{{Source.}} {self.text(block.source)}",
        ]
        return "\n".join(lines)

    def _float(self, kind: str, lines: Sequence[str]) -> str:
        if self.in_paper:
            return _environment(f"{kind}*", [r"\centering", *lines], "[tp]")
        return _environment(kind, [r"\centering", *lines], "[H]")

    def _caption(self, text: str, kind: str, name: str) -> str:
        return rf"\caption{{{self.text(text)}}}\label{{{kind}:{self.document.label}-{name}}}"

    def _figures(self, name: str, figures: Sequence[Figure], caption: str) -> str:
        links = self.document.links
        if any(figure.name not in links for figure in figures):
            return ""
        most = 0.32 if len(figures) == 3 else 0.48 if len(figures) > 1 else 1
        pictures = [
            rf"\includegraphics[width={min(figure.size[0] / 7, most):.2f}\linewidth]{{{links[figure.name]}}}"
            for figure in figures
        ]
        floating = self._float("figure", [*pictures, self._caption(caption, "fig", name)])
        # A report that has lost its folder still compiles. In a paper, a missing figure should be an error.
        return floating if self.in_paper else rf"\IfFileExists{{{links[figures[0].name]}}}{{{floating}}}{{}}"

    def _table(self, table: Table) -> str:
        name = table.name or f"table-{next(self.unnamed)}"
        title = table.title or ", ".join(filter(None, table.header))
        caption = f"{title}. {table.caption}".strip() if table.title or not table.caption else table.caption
        natural = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
        widths = _widths(natural, _PAPER_LINE if self.in_paper else _LINE)
        columns = "".join(map(_column, natural, widths))
        tallest = max(-(-own // width) for own, width in zip(natural, widths, strict=True))
        size = max(_MOST_LINES // max(tallest, 1), 1)
        parts = []
        for part, first in enumerate(range(0, len(table.rows), size), 1):
            rows = map(self._row, table.rows[first : first + size])
            lines = [r"\toprule", self._row(table.header), r"\midrule", *rows, r"\bottomrule"]
            heading = (f"{title}, continued.", "tab", f"{name}-{part}") if first else (caption, "tab", name)
            body = _environment("tabular", lines, f"{{@{{}}{columns}@{{}}}}")
            style = r"\smallskip\small\setlength{\tabcolsep}{4pt}"
            parts.append(self._float("table", [self._caption(*heading), style, f"{_SHRINK}{{%\n{body}}}"]))
        return "\n\n".join(parts)

    def _row(self, cells: Sequence[str]) -> str:
        return " & ".join(map(self.text, cells)) + r" \\"


def _environment(name: str, lines: Iterable[str], arguments: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"])


def _heading(level: str, text: str, tag: str) -> str:
    return rf"\{level}*{{{escaped(text)}" + (rf" \textmd{{\small ({tag})}}" if tag else "") + "}"


def _code(line: str) -> str:
    return r"\mbox{}" + escaped(line).replace("  ", "~~").replace("'", r"\textquotesingle{}")


def _widths(natural: Sequence[int], line: int) -> list[int]:
    """In characters: the natural widths if they fit. Otherwise the widest columns share what the others leave."""
    fitting = (most for most in range(_UNBROKEN, line) if sum(min(own, most) + 2 for own in natural) <= line)
    most = max(fitting, default=_UNBROKEN)
    return [max(min(own, most), 1) for own in natural]


def _column(natural: int, width: int) -> str:
    return "l" if natural <= width else rf">{{\raggedright\arraybackslash}}p{{{width / 2}em}}"
