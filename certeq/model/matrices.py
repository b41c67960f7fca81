"""The forms in which a matrix comes from Python, and the matching of pandas frames by their labels."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from certeq.model.errors import InputError, quoted


class Frame(Protocol):
    """A pandas DataFrame. It is known by these attributes, so pandas is never imported."""

    @property
    def index(self) -> Any: ...

    @property
    def columns(self) -> Any: ...

    @property
    def iloc(self) -> Any: ...

    def isna(self) -> Any: ...

    def items(self) -> Iterable[tuple[Any, Any]]: ...


class Listable(Protocol):
    """A matrix that can list its rows, as SymPy's can."""

    def tolist(self) -> Any: ...


Matrix: TypeAlias = Sequence[Sequence[object] | NDArray[Any]] | NDArray[Any] | Frame | Listable
"""Rows of numbers: integers, floats, fractions, or text such as "1/3"."""
Matrices: TypeAlias = Sequence[Matrix] | NDArray[Any]
"""A matrix for each parameter."""

Labels: TypeAlias = Sequence[str] | None


def is_frame(given: object) -> TypeGuard[Frame]:
    return hasattr(given, "iloc") and hasattr(given, "columns")


def labels_of(axis: Iterable[object]) -> list[str]:
    """The labels of a frame's index or columns, as text."""
    return [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in axis]


def is_default(axis: Any) -> bool:
    """Whether a frame's index or columns are just the positions, which pandas gives when there are no labels."""
    return axis.name is None and list(axis) == list(range(len(axis)))


def aligned(matrices: Sequence[Any], rows: Labels = None, columns: Labels = None) -> tuple[list[Any], Labels, Labels]:
    """The matrices with every frame's rows and columns in one order, and the names of those.

    A series, such as an x*, is put in the order of the rows.
    rows, columns: names that the user gave. They order the frames that have them, and otherwise rename by position.
    """
    frames = [matrix for matrix in matrices if is_frame(matrix)]
    row_order = _order("row", [frame.index for frame in frames], rows)
    column_order = _order("column", [frame.columns for frame in frames], columns)
    ordered = []
    for matrix in matrices:
        if is_frame(matrix):
            matrix = matrix.iloc[_positions("row", matrix.index, row_order), :]
            matrix = matrix.iloc[:, _positions("column", matrix.columns, column_order)]
        elif hasattr(matrix, "iloc"):
            matrix = matrix.iloc[_positions("row", matrix.index, row_order or rows)]
        ordered.append(matrix)
    return ordered, row_order if rows is None else rows, column_order if columns is None else columns


def _order(kind: str, axes: list[Any], given: Labels) -> Labels:
    """The labels that the frames share, in the user's order or else that of the first."""
    labelled = [labels_of(axis) for axis in axes if not is_default(axis)]
    if not labelled:
        return None
    first = labelled[0]
    if len(set(first)) < len(first):
        raise InputError(f"a frame has two {kind}s with one label. Give each its own.")
    names = labels_of(() if given is None else given)
    if not set(names).isdisjoint(first):
        return names
    if any(sorted(first) == sorted(labels_of(axis)) for axis in axes[:1]):
        return labels_of(axes[0])
    return first


def _positions(kind: str, axis: Any, order: Labels) -> list[int]:
    """Where each of these labels stands on the axis of a frame or a series. One with no labels goes by position."""
    labels = labels_of(axis)
    if order is not None and sorted(labels) == sorted(order):
        position = {label: k for k, label in enumerate(labels)}
        return [position[label] for label in order]
    if order is None or is_default(axis):
        return list(range(len(labels)))
    odd = min(set(labels) ^ set(order) or labels)
    raise InputError(f"the {kind}s' labels do not match, as at {quoted(odd)}. Use the same labels throughout.")


def entries_of(matrix: Any) -> Any:
    """A frame's entries without its labels. Anything else stays as it is."""
    if not is_frame(matrix):
        return matrix
    columns = [column.to_numpy() for _, column in matrix.items()]
    if len({column.dtype for column in columns}) == 1:
        return np.stack(columns, axis=1)
    # A common type would widen a float32, and round a large integer.
    return [list(row) for row in zip(*columns, strict=True)]
