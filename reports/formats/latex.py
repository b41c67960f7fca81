"""LaTeX that pdflatex compiles with only the standard packages, whatever the names hold."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from certeq.reports.blocks import Block, Bullets, Code, Figure, Heading, Paragraph, Table
from certeq.reports.terminal import printable

_PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amssymb,array,booktabs,longtable,graphicx}
\usepackage[margin=22mm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\tabcolsep}{4pt}
\setlength{\LTleft}{0pt}
\setlength{\LTpre}{0.5ex}
\setlength{\LTpost}{0pt}
\sloppy
\begin{document}"""
_LINE = 108
"""About how many characters of a table fit across the page."""

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega"
)
_SIGNS = "le ge lesssim gtrsim approx ne cdot times infty in to cup pm"
_MATH = zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΠΣΦΨΩ≤≥≲≳≈≠·×∞∈→∪±", f"{_GREEK} {_SIGNS}".split(), strict=True)
_SPECIAL = {
    **{character: rf"\ensuremath{{\{name}}}" for character, name in _MATH},
    **{character: "\\" + character for character in "#$%&_{}"},
    # Braces keep these from forming ligatures, or from being read as an argument of the line break before them.
    **{character: f"{{{character}}}" for character in "[]*-<>,"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "−": r"\ensuremath{-}",
    "√": r"\ensuremath{\surd}",
    "⁺": r"\ensuremath{^+}",
}
_NATIVE = set("ßÆæØøŒœŁłÐðÞþ€£§°…–—‘’“”«»¿¡")
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328")


def escaped(text: str) -> str:
    """The text as LaTeX. A character that its fonts lack is written as its code point."""
    # A long word may break anywhere, or it would run off the page.
    pieces = re.split(r"(?<=\S{20})(?=\S)", unicodedata.normalize("NFC", printable(text)))
    return r"\allowbreak{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    parts = unicodedata.normalize("NFD", character)
    accented = ord(character) < 0x180 and parts[0].isascii() and set(parts[1:]) <= _ACCENTS
    return character if accented or character in _NATIVE else f"{{[}}U+{ord(character):04X}]"


def document(title: str, blocks: Sequence[Block], links: Mapping[str, str]) -> str:
    parts = filter(None, (_block(block, links) for block in blocks))
    return "\n\n".join([_PREAMBLE, rf"{{\LARGE\bfseries {escaped(title)}\par}}", *parts, r"\end{document}"]) + "\n"


def fragment(tables: Sequence[Table]) -> str:
    parts = (f"% {printable(table.caption)}\n" * bool(table.caption) + _table(table, "tabular") for table in tables)
    return "\n\n".join([r"% Needs \usepackage[T1]{fontenc} and \usepackage{amssymb,array,booktabs}.", *parts]) + "\n"


def _block(block: Block, links: Mapping[str, str]) -> str:
    match block:
        case Heading(text, tag):
            return rf"\section*{{{escaped(text)}" + (rf" \textmd{{\small ({tag})}}" if tag else "") + "}"
        case Paragraph(text, tone):
            style = {"plain": "", "aside": r"\small "}.get(tone, r"\bfseries ")
            return rf"{{{style}{escaped(text)}\par}}"
        case Bullets(items):
            return "\n".join([r"\begin{itemize}", *(rf"\item {escaped(item)}" for item in items), r"\end{itemize}"])
        case Code(text):
            return r"{\ttfamily " + "\\\\\n".join(map(escaped, text.splitlines())) + r"\par}"
        case Figure(name, caption=caption, size=(width, _)):
            if name not in links:
                return ""
            picture = rf"\includegraphics[width={min(width / 7, 1):.2f}\linewidth]{{{links[name]}}}"
            whole = rf"\begin{{minipage}}{{\linewidth}}{picture}\par\small {escaped(caption)}\end{{minipage}}"
            return rf"\IfFileExists{{{links[name]}}}{{{whole}}}{{}}"
        case Table(caption=caption, rows=rows):
            # A short table stays on one page, with its caption.
            kind = "tabular" if len(rows) < 16 else "longtable"
            note = escaped(caption)
            body = rf"\small{_table(block, kind)}" + (rf"\par\smallskip {note}" if note else "")
            return rf"\parbox{{\linewidth}}{{{body}}}\smallskip" if kind == "tabular" else rf"{{{body}\par}}"


def _table(table: Table, environment: str) -> str:
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    rule = r"\midrule" + (r"\endhead" if environment == "longtable" else "")
    opening = rf"\begin{{{environment}}}{{@{{}}{_columns(table)}@{{}}}}"
    return "\n".join([opening, r"\toprule", header, rule, *rows, r"\bottomrule", rf"\end{{{environment}}}"])


def _columns(table: Table) -> str:
    """Natural widths if they fit. Otherwise the widest columns share what the others leave, and wrap."""
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    most = max((most for most in range(4, _LINE) if sum(min(width, most) for width in widths) <= _LINE), default=4)
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{(most - 2) / _LINE:.3f}\linewidth}}"
    return "".join("l" if width <= most else wrapped for width in widths)
