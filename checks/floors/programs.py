"""The linear programs behind the floors, in floats. Their answers are only proposals, which the callers prove."""

import threading
from typing import Any

import numpy as np

from certeq.model.errors import SolverError
from certeq.model.numeric import Floats
from certeq.symbolic.sparse import sparse_lines

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "small_matrix_value": 1e-12,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}
_LOCAL = threading.local()


def pack(amounts: Floats, room: Floats, profits: Floats) -> tuple[Floats, Floats]:
    """The u ≥ 0 of largest profits·u with amounts·u ≤ room, and the dual price of each row.

    The amounts must be of a size that HiGHS takes, and the program bounded. No room is negative.
    """
    if len(profits) == 1:
        with np.errstate(divide="ignore", invalid="ignore"):
            limits = np.where(amounts[:, 0] > 0, room / amounts[:, 0], np.inf)
        row = limits.argmin()
        return limits[[row]], (np.arange(len(room)) == row) * profits[0] / amounts[row, 0]
    solution = _solved(_model(amounts, room, profits)).getSolution()
    return np.maximum(solution.col_value, 0), np.maximum(np.negative(solution.row_dual), 0)


def sign_game(payoffs: Floats) -> tuple[Floats, Floats]:
    """Weights on the rows that make every column positive; or, failing that, on the columns that make no row so.

    Both are returned, and each is of use only in its own case.
    """
    row_sizes = np.abs(payoffs).max(axis=1)
    used = row_sizes > 0
    rows = np.zeros(len(payoffs))
    if not used.any():
        return rows, np.ones(payoffs.shape[1])
    # Scaling a row or a column changes the value, but not its sign.
    scaled = payoffs[used] / row_sizes[used, None]
    column_sizes = np.maximum(np.abs(scaled).max(axis=0), 1e-200)
    columns, prices = pack(scaled / column_sizes + 2, np.ones(len(scaled)), np.ones(len(column_sizes)))
    rows[used] = prices * (row_sizes[used].min() / row_sizes[used])
    columns /= column_sizes
    return rows / rows.sum(), columns / columns.sum()


def _solver() -> Any:
    """This thread's solver, with no model. Making one takes longer than solving most of these programs."""
    if not hasattr(_LOCAL, "highs"):
        from highspy import Highs

        _LOCAL.highs = Highs()
        for option, value in _OPTIONS.items():
            _LOCAL.highs.setOptionValue(option, value)
    _LOCAL.highs.clearModel()
    _LOCAL.highs.setOptionValue("solver", "simplex")
    return _LOCAL.highs


def _model(amounts: Floats, room: Floats, profits: Floats) -> Any:
    highs = _solver()
    height, width = amounts.shape
    highs.addCols(width, -profits, np.zeros(width), np.full(width, np.inf), 0, [], [], [])
    highs.addRows(height, np.full(height, -np.inf), room, *sparse_lines(amounts))
    return highs


def _solved(highs: Any) -> Any:
    from highspy import HighsModelStatus

    highs.run()
    if highs.getModelStatus() != HighsModelStatus.kOptimal:
        # The interior-point method copes with some scales that the simplex method does not.
        highs.setOptionValue("solver", "ipm")
        highs.run()
    status = highs.getModelStatus()
    if status != HighsModelStatus.kOptimal:
        raise SolverError(f"HiGHS failed on the program of a floor: {highs.modelStatusToString(status)}.")
    return highs
