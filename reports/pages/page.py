"""A report, and its text in each format."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from certeq.files.output import write_atomically
from certeq.model.errors import InputError, unknown
from certeq.model.family import Family
from certeq.reports.blocks import Block, Document, Proposition, Table, figures_in, unfolded

_FORMATS = {"html": "html", "md": "markdown", "tex": "latex"}
_SPELLINGS = {"htm": "html", "markdown": "md", "latex": "tex"}
_FIGURE_FILES = {"md": "png", "tex": "pdf"}
_PLAIN = re.compile(r"[A-Za-z0-9_-]+")


def read_format(name: str) -> str:
    """ "html", "md" or "tex", from a name or a file's suffix."""
    form = name.lower().removeprefix(".")
    if (form := _SPELLINGS.get(form, form)) not in _FORMATS:
        raise unknown("report format", name, _FORMATS)
    return form


def figure_folder(path: Path) -> str:
    """The name of the folder for a report's figures, which Markdown and LaTeX can both link to as it stands.

    A hash of the report's name makes up for what that leaves out, so that no two reports share a figure.
    """
    if _PLAIN.fullmatch(path.stem) and path.suffix in (".md", ".tex"):
        return f"{path.stem}-figures"
    digest = hashlib.sha256(os.fsencode(path.name)).hexdigest()
    return "-".join([*_PLAIN.findall(path.stem), digest[:8], "figures"])


def names_in(family: Family) -> list[str]:
    """All the user's own words in a family."""
    unknowns = [each.name for each in family.grid.unknowns] if family.grid else []
    return [family.name or "", *family.names, *family.rows, *family.columns, *unknowns]


@dataclass(frozen=True, repr=False)
class Report:
    """A report, which can be written as HTML, Markdown or LaTeX. A notebook shows it in place.

    certificate: the JSON document that the HTML page embeds, if the report has one.
    names: the user's own words, which LaTeX never sets as mathematics.
    excerpt: what a fragment holds. The default is the proposition and every table.
    """

    title: str
    blocks: Sequence[Block]
    certificate: Mapping[str, Any] | None = None
    names: Sequence[str] = ()
    excerpt: Sequence[Block] | None = None

    def text(self, to: str = "html", *, fragment: bool = False) -> str:
        """Write the report as text. Only HTML holds its figures; `save` writes those of the other formats.

        Args:
            to: "html", "md" or "tex".
            fragment: only what a paper takes: the proposition and the tables, or a comparison's table and figure.

        Returns:
            The text.

        Raises:
            InputError: if the format is unknown.
        """
        return _written(self._document(fragment), read_format(to), fragment)

    def save(self, path: str | Path, *, fragment: bool = False) -> None:
        """Write the report to a file. Markdown and LaTeX get their figures in a folder beside it.

        Args:
            path: the file, whose suffix names the format.
            fragment: only what a paper takes: the proposition and the tables, or a comparison's table and figure.

        Raises:
            InputError: if the format is unknown, or the file cannot be written.

        Example:
            >>> certeq.report("safe-row", simulate=False).save("tables.tex", fragment=True)
        """
        from certeq.reports.plots import figure_bytes

        path = Path(path)
        form = read_format(path.suffix)
        folder = path.with_name(figure_folder(path))
        document = self._document(fragment)
        apart = [] if form == "html" else figures_in(document.blocks)
        links = {}
        pictures = {}
        for figure in apart:
            file_name = f"{figure.name}.{_FIGURE_FILES[form]}"
            links[figure.name] = f"{folder.name}/{file_name}"
            pictures[folder / file_name] = figure_bytes(figure.draw, _FIGURE_FILES[form], figure.size)
        text = _written(replace(document, links=links, label=folder.name.removesuffix("-figures")), form, fragment)
        if pictures:
            try:
                folder.mkdir(exist_ok=True)
            except OSError as error:
                raise InputError(f"{folder}: cannot make this folder for the figures ({error.strerror}).") from None
        for file, picture in pictures.items():
            write_atomically(file, picture)
        write_atomically(path, text)

    def _document(self, fragment: bool) -> Document:
        blocks = self.blocks
        if fragment and self.excerpt is not None:
            blocks = self.excerpt
        elif fragment:
            blocks = [block for kind in (Proposition, Table) for block in unfolded(blocks) if isinstance(block, kind)]
        return Document(self.title, blocks, self.certificate, self.names)

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"

    def _repr_html_(self) -> str:
        from certeq.reports.formats.html import snippet

        return snippet(self.blocks, self.names)


def _written(document: Document, form: str, fragment: bool) -> str:
    writer = import_module(f"certeq.reports.formats.{_FORMATS[form]}")
    return str(writer.fragment(document) if fragment else writer.whole(document))
