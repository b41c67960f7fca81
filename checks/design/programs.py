"""The one way in which design help runs a cvxpy program."""

from typing import Any

from certeq.model.errors import SolverError
from certeq.model.warning_filters import without_warnings


def solve_program(problem: Any, **options: float) -> bool:
    """Solve with HiGHS, and say whether the answer is optimal or a limit among the options stopped the search."""
    import cvxpy as cp

    try:
        # cvxpy warns at a limit, which the result reports instead.
        with without_warnings("Solution may be inaccurate"):
            problem.solve(solver=cp.HIGHS, **options)
    except (cp.SolverError, ValueError) as error:
        # cvxpy raises the second for a status that it does not know.
        raise SolverError(f"HiGHS failed on a design problem: {error}") from error
    if problem.status not in (cp.OPTIMAL, cp.USER_LIMIT):
        raise SolverError(f"HiGHS calls a solvable design problem {problem.status}.")
    return bool(problem.status == cp.OPTIMAL)
