"""Which kind of thing a source holds, for a command that takes any of them."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from certeq.files.documents import read_certificate, read_document
from certeq.files.loading import find_file
from certeq.files.suffixes import DOCUMENT_SUFFIXES, PAGE_SUFFIXES
from certeq.model import bandit
from certeq.model.results import Result

Kind = Literal["game", "certificate", "bandit game", "bandit certificate"]


def kind_of(source: Any, encoding: str | None = None) -> tuple[Kind, Any]:
    """The kind, with a certificate's JSON or else the source itself."""
    document = source.to_dict() if isinstance(source, Result) else source
    if isinstance(source, str | os.PathLike):
        path = find_file(source)
        suffix = path.suffix.lower()
        document = read_document(path, encoding) if suffix in DOCUMENT_SUFFIXES else None
        if suffix in PAGE_SUFFIXES or (isinstance(document, Mapping) and "format" in document):
            document = read_certificate(path)
    keys = document if isinstance(document, Mapping) else {}
    if "format" in keys:
        return "bandit certificate" if keys["format"] == bandit.CERTIFICATE_FORMAT else "certificate", document
    return "bandit game" if "arms" in keys or isinstance(source, bandit.BanditGame) else "game", source
