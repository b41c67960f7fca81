"""Named laws from arrays of their numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.arrays import read_array
from certeq.model.errors import InputError, located
from certeq.model.laws import NamedLaw
from certeq.model.laws.named import Field
from certeq.model.numbers import NumberReader


def three_way(given: Any) -> Any:
    """A number, a matrix or a matrix for each parameter, as the last of those."""
    depth = np.ndim(np.array(given, dtype=object))
    if depth not in (0, 2, 3):
        raise InputError("give a number, a matrix, or a matrix for each parameter.")
    return [[[given]]] if depth == 0 else [given] if depth == 2 else given


def read_named(
    kind: type[NamedLaw], arrays: Sequence[Any], reader: NumberReader
) -> tuple[list[NamedLaw], NDArray[np.intp]]:
    """The distinct laws, and where each stands. Every array is three-way, and may be one that `three_way` widened."""
    means, law_ids = _read_field(kind.fields[0], arrays[0], reader)
    numbers: list[tuple[fmpq, ...]] = [(mean,) for mean in means]
    shape = law_ids.shape
    for field, array in zip(kind.fields[1:], arrays[1:], strict=True):
        with located(field.key):
            values, ids = _read_field(field, array, reader)
            if ids.shape not in (shape, (1, *shape[1:]), (1, 1, 1)):
                raise InputError(f"it has shape {ids.shape}, but the means have {shape}. Give the same, or one number.")
        codes, law_ids = np.unique(law_ids * len(values) + ids, return_inverse=True)
        numbers = [(*numbers[code // len(values)], values[code % len(values)]) for code in codes.tolist()]
    return [kind(*own) for own in numbers], law_ids.reshape(shape)


def _read_field(field: Field, array: Any, reader: NumberReader) -> tuple[list[fmpq], NDArray[np.intp]]:
    values, ids = read_array(array, reader.number)
    # The values rise, and the second is the least above an allowed 0.
    for position in sorted({0, min(1, len(values) - 1), len(values) - 1}):
        place = "parameter {}, row {}, column {}".format(*np.argwhere(ids == position)[0])
        with located(place if ids.size > 1 else ""):
            field.checked(values[position])
    return values, ids
