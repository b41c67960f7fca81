"""NumPy's .npy files: one matrix, or one for each parameter."""

from pathlib import Path
from typing import Any

import numpy as np

from certeq.files.text import check_values
from certeq.model.errors import InputError, quoted


def npy_document(path: Path, entries: str | None) -> dict[str, Any]:
    """The array as the data of a game file. `entries` is the kind of its matrices."""
    try:
        # Mapping the file runs no pickle, and takes no memory on the word of its header.
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:
        raise InputError(f"it is not an array of numbers ({quoted(error)}). Save one with numpy.save.") from None
    check_values(array.size)
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "iufU":
        raise InputError(f"it has shape {array.shape} and type {array.dtype}. Give a matrix of numbers, or a stack.")
    matrices = np.array(array, ndmin=3)
    if len(matrices) > 1 and not entries and array.dtype.kind == "f" and 0 <= array.min() <= array.max() <= 1:
        raise InputError(
            "the entries may be chances of reward 1, or certain rewards, and the verdicts depend on which. "
            "Give --entries bernoulli or --entries deterministic."
        )
    names = [path.stem] if array.ndim == 2 else [f"t{k}" for k in range(len(matrices))]
    kind = entries or "deterministic"
    return {"parameters": [{"name": name, kind: matrix} for name, matrix in zip(names, matrices, strict=True)]}
