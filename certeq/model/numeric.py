"""The array types and the rounding constants that every layer shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
ExactArray = NDArray[np.object_]
"""An array of Python's or FLINT's integers or rationals."""

ULP = 2.0**-52
"""The gap between 1 and the next float."""

ROUNDOFF = ULP / 2
"""The largest relative error of one correctly rounded operation that does not underflow."""
