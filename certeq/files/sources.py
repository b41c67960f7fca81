"""The types of what the public functions take as a game."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from certeq.model.bandit import BanditGame
from certeq.model.family import Family
from certeq.model.matrices import Frame, Matrices, Matrix
from certeq.model.parametric import ParametricFamily

__all__ = [
    "BanditSource",
    "Bimatrix",
    "Frame",
    "GameSource",
    "Matrices",
    "Matrix",
    "Source",
    "TableSource",
    "place_of",
]


class Document(Protocol):
    """An object that holds a game, such as a certificate."""

    def to_dict(self) -> Mapping[Any, Any]: ...


Source: TypeAlias = str | os.PathLike[str]
"""A path, or the name of a built-in example."""

TableSource: TypeAlias = Source | Frame

GameSource: TypeAlias = TableSource | Sequence[TableSource] | Mapping[str, Any] | Family | ParametricFamily | Document
"""What `load` takes."""

BanditSource: TypeAlias = Source | Mapping[str, Any] | BanditGame | Document
"""What `load_bandit` takes."""


class Bimatrix(Protocol):
    """A game with a matrix for each player, such as a `nashpy.Game`."""

    @property
    def payoff_matrices(self) -> Sequence[Matrix]: ...


def place_of(source: object) -> str:
    """The paths in a source, for a message."""
    parts = source if isinstance(source, list | tuple) else [source]
    return ", ".join(os.fspath(part) for part in parts if isinstance(part, str | os.PathLike))
