"""Plays a bandit game under its policies, and compares the discounted rewards with the values."""

import math
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certeq.checks.bandit.solution import BanditSolution
from certeq.model.bandit import PLAYERS, BanditGame
from certeq.model.errors import SolverError
from certeq.model.progress import Progress
from certeq.model.results import Result, plain
from certeq.symbolic.bandit.layout import layout_of
from certeq.symbolic.bandit.rounding import float_terminals

FALSE_ALARM = 1e-6
"""The most probability with which correct values are found to disagree with play."""
_BATCH = 2**15
_UNDERFLOW = 1e-300
"""A reward or a discount factor below this may have lost its digits."""
_GRAINS = 2**44
"""Probabilities are drawn as multiples of 1 over this, in integers, so that a move of probability 0 never happens."""


@dataclass(frozen=True)
class Earnings:
    """One player's discounted reward: its mean over the runs, beside the value that predicts it."""

    player: str
    value: float
    mean: float
    standard_error: float
    agrees: bool


@dataclass(frozen=True, eq=False, repr=False)
class BanditSimulation(Result):
    """Play from the solution's start state. `players` has A's earnings, then B's."""

    view = "bandit_play"

    solution: BanditSolution
    runs: int
    seed: int
    players: tuple[Earnings, ...]

    @property
    def agrees(self) -> bool:
        """Whether both players' mean rewards agree with their values."""
        return all(earnings.agrees for earnings in self.players)

    def to_dict(self) -> dict[str, Any]:
        played = {key: getattr(self, key) for key in ("runs", "seed", "agrees", "players")}
        return self.solution.to_dict() | {"simulation": plain(played)}


def play(solution: BanditSolution, runs: int, seed: int, progress: Progress) -> BanditSimulation:
    game = solution.game
    rng = np.random.default_rng(seed)
    table = _Table(game)
    values = np.array(list(map(float, solution.values())))
    spans, sizes = np.array([_extent(game, player) for player in (0, 1)]).T
    sums = np.zeros(2)
    squares = np.zeros(2)
    for done in range(0, runs, _BATCH):
        # Sums of deviations from the values keep their accuracy, and scaled ones cannot overflow.
        deviations = (table.run(solution, min(_BATCH, runs - done), rng).T - values) / sizes
        sums += deviations.sum(axis=0)
        squares += np.square(deviations).sum(axis=0)
        progress(done + len(deviations), runs)
    offsets = sums / runs * sizes
    errors = np.sqrt(np.maximum(squares - sums**2 / runs, 0) / (runs - 1) / runs) * sizes
    # An empirical Bernstein bound, unlike a count of standard errors, holds when a rare reward was never drawn.
    level = math.log(8 / FALSE_ALARM)
    rounding = 1e-9 * sizes + float(solution.policy_error_bound)
    allowed = errors * math.sqrt(2 * level) + 7 * spans * level / (3 * (runs - 1)) + rounding
    if not np.isfinite([offsets, allowed]).all():
        raise SolverError("the simulated rewards left the range of floats, so play proves nothing. Rescale them.")
    columns = (values, values + offsets, errors, abs(offsets) <= allowed)
    figures = zip(PLAYERS, *(column.tolist() for column in columns), strict=True)
    return BanditSimulation(solution, runs, seed, tuple(Earnings(*row) for row in figures))


def _extent(game: BanditGame, player: int) -> tuple[float, float]:
    """The most by which the player's discounted rewards can differ between two runs, and a bound on their terms' sum.

    Rounding errors grow with the second, even where the terms cancel or never vary.
    """
    rewards = [reward for arm in game.arms for reward in arm.rewards[player]]
    ends = game.terminals[player].floats
    discount = float(game.discount)
    pulls = sum(discount**stage for stage in range(0, game.horizon, 2))
    last = discount**game.horizon
    largest_reward = float(max(map(abs, rewards)))
    largest_end = float(np.abs(ends).max())
    span = pulls * float(max(rewards) - min(rewards)) + last * float(np.ptp(ends))
    size = pulls * largest_reward + last * largest_end
    return span, size + _UNDERFLOW * max(1, largest_end)


class _Table:
    """Every transition of every arm in one list, where a single search draws the next state of all the runs."""

    def __init__(self, game: BanditGame) -> None:
        self.game, self.layout, self.ends = game, layout_of(game), float_terminals(game)
        rows = [(arm, row) for arm in game.arms for row in arm.rows]
        self.thresholds = np.array(
            [
                position * _GRAINS + int(total * _GRAINS)
                for position, (_, row) in enumerate(rows)
                for total in accumulate(chance for _, chance in row)
            ]
        )
        self.rewards = np.array(
            [[float(arm.rewards[player][target]) for arm, row in rows for target, _ in row] for player in (0, 1)]
        )

    def run(self, solution: BanditSolution, runs: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """The discounted rewards of A and of B in each run."""
        game, discount = self.game, float(self.game.discount)
        (first_rows, strides, _, moves), shape = self.layout, np.array(game.shape)
        states, earned = np.full(runs, game.position(solution.state)), np.zeros((2, runs))
        for elapsed, policy in enumerate(solution.induction.policies):
            arms, mover = policy[states], (PLAYERS.index(solution.first) + elapsed) % 2
            rows = first_rows[arms] + states // strides[arms] % shape[arms]
            drawn = self.thresholds.searchsorted(rows * _GRAINS + rng.integers(_GRAINS, size=runs), side="right")
            states += moves[drawn]
            earned[mover] += discount**elapsed * self.rewards[mover][drawn]
        return earned + discount**game.horizon * self.ends[:, states]
