"""Theorem 1, checked: each player's best reply to the other's policy. It shares no step with the solver."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from certeq.checks.verifier.bandit import best_replies
from certeq.model.bandit import PLAYERS, BanditGame, as_floats
from certeq.model.errors import InputError, SolverError
from certeq.model.numeric import Floats
from certeq.model.progress import Progress
from certeq.symbolic.bandit.induction import Induction
from certeq.symbolic.bandit.rounding import above, bounds, float_terminals


def deviation_gain(game: BanditGame, first: int, found: Induction, progress: Progress) -> float:
    """A bound on what either player can gain by another policy. More than rounding explains is a SolverError."""
    if found.unit is not None:
        try:
            replies = best_replies(game, first, found.policies)
        except InputError as fault:
            raise SolverError(f"the policies failed the check: {fault} This is a fault in certeq.") from None
        if replies.unit != found.unit or not np.array_equal(replies.values, found.table):
            raise SolverError("the values are not those of the best replies. This is a fault in certeq.")
        return 0.0
    errors = bounds(game, first).error
    gain = 0.0
    for player in (0, 1):
        values, regret = _best_reply(game, first, found.policies, player, progress)
        values -= found.table[player]
        gap = max(values.max(), -values.min())
        error = errors[-1, player]
        if not max(gap, regret) <= 4 * errors[:, player].max() + 2 * found.shortfall:
            raise SolverError(
                f"{PLAYERS[player]}'s best reply differs from its policy by {max(gap, regret):.3g}, which is more than "
                "rounding explains. This is a fault in certeq."
            )
        gain = max(gain, above(gap + 2 * error))
    return gain


def _best_reply(
    game: BanditGame, first: int, policies: NDArray[np.uint8], player: int, progress: Progress
) -> tuple[Floats, float]:
    """The best value against the other's policy, by state, and the most that the player's own arm ever falls short."""
    values = float_terminals(game)[player].copy()
    pulled = np.empty(game.size)
    followed = np.zeros(game.size)
    regret = 0.0
    best = np.empty(game.size)
    expectations = [_expectation(game, arm) for arm in range(len(game.arms))]
    rewards = [as_floats(arm.means[player])[:, None] for arm in game.arms]
    for left in range(1, game.horizon + 1):
        pulls = game.mover(first, left) == player
        best.fill(-np.inf)
        for arm, expect in enumerate(expectations):
            expect(values, pulled)
            if pulls:
                by_state = pulled.reshape(-1, game.shape[arm], game.strides[arm])
                by_state += rewards[arm]
                np.maximum(best, pulled, out=best)
            np.copyto(followed, pulled, where=policies[-left] == arm)
        if pulls:
            regret = max(regret, float(np.subtract(best, followed, out=pulled).max()))
            values, best = best, values
        else:
            values, followed = followed, values
        progress(player * game.horizon + left, 2 * game.horizon)
    return values, regret


def _expectation(game: BanditGame, arm: int) -> Callable[[Floats, Floats], object]:
    """A function that writes β·E[values after a pull of the arm] to its second argument."""
    count = game.shape[arm]
    stride = game.strides[arm]
    matrix = np.zeros((count, count))
    for state, row in enumerate(game.arms[arm].rows):
        matrix[state, [target for target, _ in row]] = [float(game.discount * chance) for _, chance in row]
    if count > 50 * game.arms[arm].width:
        from scipy.sparse import csr_array

        sparse = csr_array(matrix)

        def expect(values: Floats, out: Floats) -> None:
            before, after = (table.reshape(-1, count, stride).swapaxes(0, 1) for table in (values, out))
            after[:] = (sparse @ before.reshape(count, -1)).reshape(after.shape)

        return expect
    if stride == 1 or count * stride <= 64:
        # Many tiny products are slow, so one matrix acts on a whole run of neighbouring states.
        run = np.kron(matrix.T, np.eye(stride))
        return lambda values, out: np.matmul(values.reshape(-1, len(run)), run, out=out.reshape(-1, len(run)))
    return lambda values, out: np.matmul(matrix, values.reshape(-1, count, stride), out=out.reshape(-1, count, stride))
