"""Iteration 1 in floats, with the choices that floats cannot make settled by proof wherever that is affordable."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from certeq.model.bandit import BanditGame, as_floats
from certeq.model.numeric import Floats, Integers
from certeq.model.progress import Progress
from certeq.symbolic.bandit.induction import ChoiceLog, Induction
from certeq.symbolic.bandit.kernels import UNDECIDED, Stage, review, sweep
from certeq.symbolic.bandit.layout import Layout, layout_of, means_of, weights_of
from certeq.symbolic.bandit.residues import Residues
from certeq.symbolic.bandit.rounding import UPWARD, Bounds, above, float_terminals

_INDISTINCT = 5
"""Two values that floats take to be equal differ by less than this many times the rounding error."""
_MOST_DRIFT = 1000
"""The tolerance takes in the effect of unsettled choices only up to this many times the rounding error."""


def solve_in_floats(game: BanditGame, first: int, start: int, limits: Bounds, progress: Progress) -> Induction:
    layout = layout_of(game)
    weights = as_floats(weights_of(game))
    count = len(game.arms)
    means = np.array([as_floats(means_of(game, player)) for player in (0, 1)])
    split = min(range(count), key=lambda arm: max(math.prod(game.shape[:arm]), math.prod(game.shape[arm:])))
    policies = np.empty((game.horizon, game.size), dtype=np.uint8)
    ahead = float_terminals(game)
    now = np.empty((2, game.size))
    resolver = _TieResolver(game, first, limits, layout, policies)
    curve = [ahead[:, start].tolist()]
    for left in range(1, game.horizon + 1):
        mover = game.mover(first, left)
        tolerance = resolver.begin(left)
        stage = Stage(
            layout, weights, means[mover], resolver.kinds(mover), mover, tolerance, ahead, now, policies[-left]
        )
        sweep(stage, split, count)
        if split:
            sweep(stage, 0, split)
        if stage.policy.max() == UNDECIDED:
            resolver.settle(left, stage)
        ahead, now = now, ahead
        curve.append(ahead[:, start].tolist())
        progress(left, game.horizon)
    rounding = limits.error[-1]
    error = above(np.max(rounding + np.minimum(resolver.drift, limits.span[-1])))
    logs = resolver.ties, resolver.unsettled
    return Induction(policies, ahead, None, np.array(curve), *logs, error, float(rounding.max()), resolver.shortfall)


class _TieResolver:
    """The exact decisions among arms that floats cannot tell apart, and a bound on the effect of those left unsettled.

    drift: for each player, how much further than by rounding the values may be from the exact solution's.
    """

    def __init__(self, game: BanditGame, first: int, limits: Bounds, layout: Layout, policies: NDArray[np.uint8]):
        self.game = game
        self.first = first
        self.limits = limits
        self.residues = Residues(game, first, layout, policies)
        self.ties = ChoiceLog(game.size)
        self.unsettled = ChoiceLog(game.size)
        self.drift = [0.0, 0.0]
        self.shortfall = 0.0
        self._kinds: dict[tuple[int, bool], Integers] = {}

    def begin(self, left: int) -> float:
        """Move on to this stage, and return the tolerance: no exactly best arm looks worse than the best by more."""
        mover = self.game.mover(self.first, left)
        if self.unsettled.count:
            self.drift = [above(above(self.game.discount) * drift) for drift in self.drift]
        error = float(self.limits.error[left, mover])
        if self.drift[mover] <= _MOST_DRIFT * error:
            return 2 * (error + self.drift[mover]) * UPWARD
        # The exact solution's choice is no longer known, but these policies must stay good ones.
        self.drift[1 - mover] = math.inf
        return 2 * error

    def kinds(self, mover: int) -> Integers:
        # The rule of the lowest arm is the only thing that can tell twins apart.
        symmetric = not self.ties.count and not self.unsettled.count
        if (mover, symmetric) not in self._kinds:
            self._kinds[mover, symmetric] = _kinds(self.game, mover, symmetric)
        return self._kinds[mover, symmetric]

    def settle(self, left: int, stage: Stage) -> None:
        """Make the choices that the sweep left in doubt."""
        mover = stage.mover
        number = self.game.horizon - left + 1
        states = np.flatnonzero(stage.policy == UNDECIDED)
        arms = np.full(len(states), 2 ** len(self.game.arms) - 1, dtype=np.uint32)
        several, stakes, shortfall = review(stage, states, arms)
        states = states[several]
        arms = arms[several]
        stakes = stakes[several]
        if not len(states):
            return
        visible = 2 * self.limits.error[left, 1 - mover] * UPWARD
        matter = stakes > visible
        proven = not self.unsettled.count
        tied = proven and self._is_separated(left, mover)
        if proven and not (tied and (matter.all() or self._is_separated(left, 1 - mover))):
            candidates = arms.copy()
            differ = self.residues.narrow(left, self._bits.max(axis=1), stage.ahead, states, arms)
            if differ is None:
                # A tie counts as one that matters unless it is proved not to.
                matter[:] = True
            else:
                narrowed = np.flatnonzero(arms != candidates)
                stakes[narrowed] = review(stage, states[narrowed], arms[narrowed])[1]
                matter = differ | (stakes > visible)
                tied = True
        if tied:
            self.ties.add(number, states[matter], arms[matter], stakes[matter])
        else:
            self.unsettled.add(number, states, arms, stakes)
            self.drift[mover] = above(self.drift[mover] + shortfall)
            self.drift[1 - mover] = above(self.drift[1 - mover] + stakes.max())
            self.shortfall = above(self.shortfall + shortfall + 2 * self.limits.error[left, mover])

    @cached_property
    def _bits(self) -> Floats:
        """By stages left and player: log2 of the most multiples of 1/(L D^r) between values that floats confuse."""
        base, step = map(math.log2, self.game.units) if self.game.units else (1e9, 0)
        with np.errstate(divide="ignore"):
            return np.log2(_INDISTINCT * self.limits.error) + base + step * np.arange(self.game.horizon + 1)[:, None]

    def _is_separated(self, left: int, player: int) -> bool:
        """Whether the player's exact values for a pull lie so far apart that those which floats confuse are equal."""
        if self._bits[left, player] < 0:
            return True
        if self.limits.size[left - 1, player]:
            return False
        # Nothing follows this pull, so its value is its mean reward.
        gaps = (high - low for low, high in pairwise(sorted(means_of(self.game, player))))
        return all(float(gap) > _INDISTINCT * self.limits.error[left, player] for gap in gaps if gap)


def _kinds(game: BanditGame, mover: int, symmetric: bool) -> Integers:
    """A number for each row of the layout. Two pulls with the same number are worth the same to both players.

    Arms that cannot move and pay the same are always alike. So are twins in the same state, while the values are
    symmetric in them.
    """
    known: dict[object, int] = {}
    kinds = []
    for position, arm in enumerate(game.arms):
        twin = next((lower for lower in range(position) if symmetric and _twins(game, lower, position)), position)
        for own, row in enumerate(arm.rows):
            kind = str(arm.means[mover][own]) if len(row) == 1 and row[0][0] == own else (twin, own)
            kinds.append(known.setdefault(kind, len(known)))
    return np.array(kinds)


def _twins(game: BanditGame, one: int, other: int) -> bool:
    """Whether the game stays the same when these two arms trade places."""
    same = game.arms[one].rows == game.arms[other].rows and game.arms[one].means == game.arms[other].means
    return same and all(not ids.ndim or np.array_equal(ids, ids.swapaxes(one, other)) for _, ids, _ in game.terminals)
