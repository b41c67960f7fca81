"""The types of what a user may give as a game."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from certeq.model.family import Family
from certeq.model.parametric import ParametricFamily


class Document(Protocol):
    """An object that holds a game, such as a certificate."""

    def to_dict(self) -> Mapping[Any, Any]: ...


Source = str | os.PathLike[str]
"""A path, or the name of an example."""

GameSource = Source | Sequence[Source] | Mapping[str, Any] | Family | ParametricFamily | Document
"""Whatever `load` takes."""
