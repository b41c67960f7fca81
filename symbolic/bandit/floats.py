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
from certeq.symbolic.bandit.kernels import DOUBT, Stage, review, sweep
from certeq.symbolic.bandit.layout import Layout, layout_of, means_of, weights_of
from certeq.symbolic.bandit.residues import Residues
from certeq.symbolic.bandit.rounding import UPWARD, Bounds, above, float_terminals

_CONFUSED = 5
"""Two values that floats take to be equal differ by less than this many times the rounding error."""
_MOST_DRIFT = 1000
"""The tolerance takes in the effect of unsettled choices only up to this many times the rounding error."""


def solve_in_floats(game: BanditGame, first: int, start: int, limits: Bounds, progress: Progress) -> Induction:
    layout, weights, count = layout_of(game), as_floats(weights_of(game)), len(game.arms)
    means = np.array([as_floats(means_of(game, player)) for player in (0, 1)])
    split = min(range(count), key=lambda arm: max(math.prod(game.shape[:arm]), math.prod(game.shape[arm:])))
    policies = np.empty((game.horizon, game.size), dtype=np.uint8)
    ahead, now = float_terminals(game), np.empty((2, game.size))
    referee, curve = _Referee(game, first, limits, layout, policies), [ahead[:, start].tolist()]
    for left in range(1, game.horizon + 1):
        mover, tolerance = game.mover(first, left), referee.begin(left)
        stage = Stage(
            layout, weights, means[mover], referee.kinds(mover), mover, tolerance, ahead, now, policies[-left]
        )
        sweep(stage, split, count)
        if split:
            sweep(stage, 0, split)
        if stage.policy.max() == DOUBT:
            referee.settle(left, stage)
        ahead, now = now, ahead
        curve.append(ahead[:, start].tolist())
        progress(left, game.horizon)
    rounding = limits.error[-1]
    error = above(np.max(rounding + np.minimum(referee.drift, limits.span[-1])))
    logs = referee.ties, referee.unsettled
    return Induction(policies, ahead, None, np.array(curve), *logs, error, float(rounding.max()), referee.shortfall)


class _Referee:
    """Settles the choices in doubt, or else accounts for what they can do to the values.

    drift: for each player, how much further than by rounding the values may be from the exact solution's.
    """

    def __init__(self, game: BanditGame, first: int, limits: Bounds, layout: Layout, policies: NDArray[np.uint8]):
        self.game, self.first, self.limits = game, first, limits
        self.residues = Residues(game, first, layout, policies)
        self.ties, self.unsettled = ChoiceLog(game.size), ChoiceLog(game.size)
        self.drift, self.shortfall = [0.0, 0.0], 0.0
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
        mover, number, states = stage.mover, self.game.horizon - left + 1, np.flatnonzero(stage.policy == DOUBT)
        arms = np.full(len(states), 2 ** len(self.game.arms) - 1, dtype=np.uint32)
        several, stakes, shortfall = review(stage, states, arms)
        states, arms, stakes = states[several], arms[several], stakes[several]
        if not len(states):
            return
        visible = 2 * self.limits.error[left, 1 - mover] * UPWARD
        matter, proven = stakes > visible, not self.unsettled.count
        tied = proven and self._coarse(left, mover)
        if proven and not (tied and (matter.all() or self._coarse(left, 1 - mover))):
            differ = self.residues.narrow(left, self._bits.max(axis=1), states, arms)
            if differ is None:
                # A tie counts as one that matters unless it is proved not to.
                matter[:] = True
            else:
                stakes = review(stage, states, arms)[1]
                matter, tied = differ | (stakes > visible), True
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
            return np.log2(_CONFUSED * self.limits.error) + base + step * np.arange(self.game.horizon + 1)[:, None]

    def _coarse(self, left: int, player: int) -> bool:
        """Whether the player's exact values for a pull lie so far apart that those which floats confuse are equal."""
        if self._bits[left, player] < 0:
            return True
        if self.limits.size[left - 1, player]:
            return False
        # Nothing follows this pull, so its value is its mean reward.
        gaps = (high - low for low, high in pairwise(sorted(means_of(self.game, player))))
        return all(float(gap) > _CONFUSED * self.limits.error[left, player] for gap in gaps if gap)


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
