"""The solver of a bandit game. It chooses between rationals and floats, and refuses a game too large for either."""

import math
import os
from dataclasses import replace

import numpy as np

from certeq.model.bandit import MAX_EXACT_WORK, BanditGame
from certeq.model.errors import LimitError
from certeq.model.numeric import ROUNDOFF
from certeq.model.progress import Progress
from certeq.symbolic.bandit.exact import solve_exactly
from certeq.symbolic.bandit.induction import Induction
from certeq.symbolic.bandit.rounding import above, bounds

SMALL_WORK = 2_000_000
"""Below this, rationals finish before the compiled code has loaded."""
MAX_REWARD = 1e250
_BYTES_A_STATE = 100
"""Apart from the policies: the tables of values in the solver and in the check, and the states in doubt."""


def solve(game: BanditGame, first: int, start: int, exact: bool, progress: Progress) -> Induction:
    """Iteration 1 for one order of play. `start` is the position of the state whose values are kept at every stage."""
    _check_memory(game)
    if game.largest > MAX_REWARD:
        raise LimitError("a reward is over 1e250 in size. Rescale the rewards.")
    if exact and game.exact_work > MAX_EXACT_WORK:
        raise LimitError(
            f"{_extent(game)} is too much for exact arithmetic with these denominators. "
            "Leave out --exact, or use fewer states, fewer stages or rounder probabilities."
        )
    if exact:
        return solve_exactly(game, first, start, progress)
    limits = bounds(game, first)
    last_digit = above(limits.size[-1].max()) * ROUNDOFF
    # The first test spares a large game the search for its common denominator.
    if 100 * game.size > SMALL_WORK or game.exact_work > SMALL_WORK:
        from certeq.symbolic.bandit.floats import solve_in_floats

        found = solve_in_floats(game, first, start, limits, progress)
    else:
        found = solve_exactly(game, first, start, progress)
        table = (found.table / found.unit).astype(float)
        found = replace(found, table=table, unit=None, error=last_digit, policy_error=last_digit, rounded=True)
    # The bounds cover a float's shortest decimal too, which is what a reader sees.
    return replace(found, error=above(found.error + last_digit), policy_error=above(found.policy_error + last_digit))


def _check_memory(game: BanditGame) -> None:
    needed = game.size * (_BYTES_A_STATE + game.horizon + game.horizon // 8)
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 2**40
    try:
        # The system may allow this process less than is installed. The pages are never touched.
        fits = needed <= installed and np.empty(needed, dtype=np.uint8) is not None
    except MemoryError:
        fits = False
    if not fits:
        raise LimitError(
            f"{_extent(game)} needs about {math.ceil(needed / 1e9):,} GB of memory, which is more than there is. "
            "Use fewer arms, fewer states or fewer stages."
        )


def _extent(game: BanditGame) -> str:
    return f"a game of {game.size:,} states ({'×'.join(map(str, game.shape))}) and {game.horizon:,} stages"
