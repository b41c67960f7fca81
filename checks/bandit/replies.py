"""Theorem 1, checked: each player's best reply to the other's policy. It shares no step with the solver."""

import numpy as np

from certeq.checks.verifier.bandit import best_replies
from certeq.model.bandit import PLAYERS, BanditGame
from certeq.model.errors import InputError, SolverError
from certeq.model.progress import Progress
from certeq.symbolic.bandit.induction import Induction
from certeq.symbolic.bandit.rounding import above, bounds


def deviation_gain(game: BanditGame, first: int, found: Induction, progress: Progress) -> float:
    """A bound on what either player can gain by another policy. More than rounding explains is a SolverError."""
    if found.unit is not None or found.rounded:
        _check_exactly(game, first, found)
        return 0.0
    from certeq.checks.bandit.float_replies import best_replies_in_floats

    errors = bounds(game, first).error
    values, regrets = best_replies_in_floats(game, first, found.policies, progress)
    values -= found.table
    gain = 0.0
    for player, regret in enumerate(regrets):
        gap = max(values[player].max(), -values[player].min())
        error = errors[-1, player]
        if not max(gap, regret) <= 4 * errors[:, player].max() + 2 * found.shortfall:
            raise SolverError(
                f"{PLAYERS[player]}'s best reply differs from its policy by {max(gap, regret):.3g}, which is more than "
                "rounding explains. This is a fault in certeq."
            )
        gain = max(gain, above(gap + 2 * error))
    return gain


def _check_exactly(game: BanditGame, first: int, found: Induction) -> None:
    try:
        replies = best_replies(game, first, found.policies)
    except InputError as fault:
        raise SolverError(f"the policies failed the check: {fault} This is a fault in certeq.") from None
    if found.rounded:
        agrees = np.array_equal((np.array(replies.values, object) / replies.unit).astype(float), found.table)
    else:
        agrees = replies.unit == found.unit and np.array_equal(replies.values, found.table)
    if not agrees:
        raise SolverError("the values are not those of the best replies. This is a fault in certeq.")
