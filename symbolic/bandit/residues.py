"""The last bits of the exact values, which settle a choice once floats have supplied the first bits.

With r stages left, a value is an integer over L·D^r. Where floats cannot tell two such integers apart, their
difference is small, so its remainder modulo a large enough power of 2 is the difference itself, sign and all.
A remainder is a row of limbs, the lowest first, with A's and B's limbs alternating.
On 10⁴ states, following the remainders is 60 times quicker than solving in rationals.
"""

import math

import numpy as np
from numpy.typing import NDArray

from certeq.model.bandit import BanditGame
from certeq.model.numeric import ExactArray, Floats, Mask
from certeq.symbolic.bandit.exact import scaled
from certeq.symbolic.bandit.induction import ArmSets, States
from certeq.symbolic.bandit.kernels import advance, rows_at
from certeq.symbolic.bandit.layout import Layout, means_of, weights_of
from certeq.symbolic.compiled import kernel

Limbs = NDArray[np.uint32]

MAX_WORK = 30_000_000_000
"""About the most products of limbs that go into settling the choices of one game."""
MAX_BYTES = 500_000_000
_LIMB_BITS = 24
_LIMB_MASK = 2**_LIMB_BITS - 1
_MAX_TERMS = 2 ** (63 - 2 * _LIMB_BITS)


class Residues:
    """The values under the policies chosen so far, modulo a power of 2. They are brought up to date only on demand."""

    def __init__(self, game: BanditGame, first: int, layout: Layout, policies: NDArray[np.uint8]) -> None:
        self.game = game
        self.first = first
        self.layout = layout
        self.policies = policies
        self.limbs = self.left = self.work = 0

    def narrow(self, left: int, bits: Floats, states: States, arms: ArmSets) -> Mask | None:
        """Keep only the exactly best of each set of arms, or return None if that costs too much.

        bits: for each number of stages left, the most bits in a difference that floats cannot tell from 0.
        The result says where the best arms leave the other player different remainders.
        """
        if self.game.units is None:
            return None
        stops = left, 2 * left, self.game.horizon
        needed, ahead, most = (math.ceil((bits[: stop + 1].max() + 1) / _LIMB_BITS) for stop in stops)
        pulls = int(np.bitwise_count(arms).sum())
        # More limbs mean starting again, so take enough for some stages ahead if they are affordable.
        for limbs in [self.limbs] if needed <= self.limbs else [max(ahead, min(most, 8)), needed]:
            stages = left - 1 - (self.left if limbs == self.limbs else -1)
            work = self.work + self._cost(limbs) * (stages * (self.game.size + 500) + pulls)
            if work <= MAX_WORK:
                self.work = int(work)
                self._catch_up(left - 1, limbs)
                mover = self.game.mover(self.first, left)
                return _narrow(self.layout, self.weights, self._rewards(), self.values, mover, states, arms)
        return None

    def _cost(self, limbs: int) -> float:
        """The work of one pull."""
        terms = max(arm.width for arm in self.game.arms) * self._weight_limbs(limbs)
        fits = terms < _MAX_TERMS and 16 * limbs * self.game.size + 4 * terms * sum(self.game.shape) <= MAX_BYTES
        return (terms + 5) * (2 * limbs + 10) if fits else math.inf

    def _weight_limbs(self, limbs: int) -> int:
        assert self.game.units is not None
        return min(limbs, math.ceil(self.game.units[1].bit_length() / _LIMB_BITS))

    def _catch_up(self, left: int, limbs: int) -> None:
        assert self.game.units is not None
        game = self.game
        base, step = self.game.units
        if limbs != self.limbs:
            self.limbs = limbs
            self.left = 0
            self.weights = _limbs(scaled(weights_of(game), step), self._weight_limbs(limbs))
            self.means = np.array([scaled(means_of(game, player), base * step) for player in (0, 1)])
            self.values, self.spare = (np.empty((game.size, 2 * limbs), dtype=np.uint32) for _ in range(2))
            for player, terminal in enumerate(game.terminals):
                self.values[:, player::2] = _limbs(scaled(terminal.amounts, base), limbs)[game.terminal_ids(player)]
        while self.left < left:
            _follow(self.layout, self.weights, self._rewards(), self.values, self.policies[-self.left - 1], self.spare)
            self.values, self.spare = self.spare, self.values
            self.left += 1
            self.means = (self.means * step) & _mask(limbs)

    def _rewards(self) -> Limbs:
        """For each row, what a pull pays at the stage before the one in hand."""
        mover = self.game.mover(self.first, self.left + 1)
        rewards = np.zeros((self.means.shape[1], 2 * self.limbs), dtype=np.uint32)
        rewards[:, mover::2] = _limbs(self.means[mover], self.limbs)
        return rewards


def _mask(limbs: int) -> int:
    return (1 << (_LIMB_BITS * limbs)) - 1


def _limbs(integers: ExactArray, count: int) -> Limbs:
    """The lowest limbs of each integer."""
    mask = _mask(count)
    size = _LIMB_BITS // 8
    octets = np.frombuffer(
        b"".join((integer & mask).to_bytes(count * size, "little") for integer in integers), np.uint8
    )
    limbs: Limbs = octets.reshape(-1, count, size) @ (256 ** np.arange(size, dtype=np.uint32))
    return limbs


@kernel
def _pull(
    layout: Layout, weights: Limbs, rewards: Limbs, values: Limbs, state: int, row: int, sums: NDArray[np.uint64]
) -> None:
    """Set `sums` to the remainders of both players' values if this row's arm is pulled."""
    length = np.uint64(len(sums))
    for place in range(length):
        sums[place] = rewards[row, place]
    for transition in range(layout.starts[row], layout.starts[row + 1]):
        later = np.uint64(state + layout.moves[transition])
        for limb in range(weights.shape[1]):
            weight = np.uint64(weights[transition, limb])
            shift = np.uint64(2 * limb)
            for place in range(length - shift):
                sums[place + shift] += weight * np.uint64(values[later, place])
    for place in range(length):
        if place + np.uint64(2) < length:
            sums[place + np.uint64(2)] += sums[place] >> np.uint64(_LIMB_BITS)
        sums[place] &= np.uint64(_LIMB_MASK)


@kernel
def _follow(
    layout: Layout, weights: Limbs, rewards: Limbs, values: Limbs, policy: NDArray[np.uint8], out: Limbs
) -> None:
    """Write to `out` the remainders one stage earlier, under the policy."""
    rows = layout.first_rows.copy()
    sums = np.empty(values.shape[1], dtype=np.uint64)
    for state in range(len(policy)):
        _pull(layout, weights, rewards, values, state, rows[policy[state]], sums)
        for place in range(len(sums)):
            out[state, place] = sums[place]
        advance(rows, layout.first_rows, 0, len(layout.strides))


@kernel
def _narrow(
    layout: Layout, weights: Limbs, rewards: Limbs, values: Limbs, mover: int, states: States, arms: ArmSets
) -> Mask:
    """The kernel of `Residues.narrow`."""
    rows = np.empty_like(layout.strides)
    differ = np.zeros(len(states), dtype=np.bool_)
    sums = np.empty(values.shape[1], dtype=np.uint64)
    best = np.empty(values.shape[1], dtype=np.uint64)
    for k, state in enumerate(states):
        rows_at(layout, state, rows)
        kept = 0
        for arm in range(len(rows)):
            if (arms[k] >> arm) & 1:
                _pull(layout, weights, rewards, values, state, rows[arm], sums)
                order = _compare(sums, best, mover) if kept else 1
                if order > 0:
                    kept = 1 << arm
                    differ[k] = False
                    sums, best = best, sums
                elif order == 0:
                    kept |= 1 << arm
                    differ[k] |= _compare(sums, best, 1 - mover) != 0
        arms[k] = kept
    return differ


@kernel
def _compare(one: NDArray[np.uint64], other: NDArray[np.uint64], player: int) -> int:
    """The sign of the difference between two of a player's remainders, read in two's complement."""
    limb = borrow = any_bits = np.int64(0)
    for place in range(player, len(one), 2):
        difference = np.int64(one[place]) - np.int64(other[place]) + borrow
        limb = difference & _LIMB_MASK
        borrow = difference >> _LIMB_BITS
        any_bits |= limb
    if limb >> (_LIMB_BITS - 1):
        return -1
    return 1 if any_bits else 0
