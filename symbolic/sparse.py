"""A matrix in the form that HiGHS reads."""

from typing import Any

import numpy as np

from certeq.model.numeric import Floats


def sparse_lines(matrix: Floats) -> tuple[Any, ...]:
    """The nonzero entries, line by line, as HiGHS takes them."""
    height, width = matrix.shape
    entries = matrix.ravel()
    places = (entries != 0).nonzero()[0]
    starts = places.searchsorted(np.arange(height) * width)
    return len(places), starts.astype(np.int32), (places % width).astype(np.int32), entries[places]
