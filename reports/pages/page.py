"""A report, and its text in each format."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from certeq.files.output import write_atomically
from certeq.model.errors import InputError, unknown
from certeq.reports.blocks import Block, Figure, Table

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


@dataclass(frozen=True, repr=False)
class Report:
    """A report, which can be written as HTML, Markdown or LaTeX. A notebook shows it in place.

    certificate: the JSON document that the HTML page embeds, if the report has one.
    """

    title: str
    blocks: Sequence[Block]
    certificate: Mapping[str, Any] | None = None

    def text(self, to: str = "html", *, fragment: bool = False) -> str:
        """Write the report as text. Only HTML holds its figures; `save` writes those of the other formats.

        Args:
            to: "html", "md" or "tex".
            fragment: only the bare tables, to paste into a document of one's own.

        Returns:
            The text.

        Raises:
            InputError: if the format is unknown.
        """
        return self._text(read_format(to), fragment, {})

    def save(self, path: str | Path, *, fragment: bool = False) -> None:
        """Write the report to a file. Markdown and LaTeX get their figures in a folder beside it.

        Args:
            path: the file, whose suffix names the format.
            fragment: only the bare tables, to paste into a document of one's own.

        Raises:
            InputError: if the format is unknown, or the file cannot be written.

        Example:
            >>> certeq.report("safe-row", simulate=False).save("tables.tex", fragment=True)
        """
        from certeq.reports.plots import figure_bytes

        path = Path(path)
        form = read_format(path.suffix)
        folder = path.with_name(figure_folder(path))
        apart = [] if fragment or form == "html" else [block for block in self.blocks if isinstance(block, Figure)]
        links = {}
        pictures = {}
        for figure in apart:
            file_name = f"{figure.name}.{_FIGURE_FILES[form]}"
            links[figure.name] = f"{folder.name}/{file_name}"
            pictures[folder / file_name] = figure_bytes(figure.draw, _FIGURE_FILES[form], figure.size)
        text = self._text(form, fragment, links)
        if pictures:
            try:
                folder.mkdir(exist_ok=True)
            except OSError as error:
                raise InputError(f"{folder}: cannot make this folder for the figures ({error.strerror}).") from None
        for file, picture in pictures.items():
            write_atomically(file, picture)
        write_atomically(path, text)

    def _text(self, form: str, fragment: bool, links: Mapping[str, str]) -> str:
        writer = import_module(f"certeq.reports.formats.{_FORMATS[form]}")
        if fragment:
            return str(writer.fragment([block for block in self.blocks if isinstance(block, Table)]))
        return str(writer.document(self.title, self.blocks, self.certificate if form == "html" else links))

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"

    def _repr_html_(self) -> str:
        from certeq.reports.formats.html import snippet

        return snippet(self.blocks)
