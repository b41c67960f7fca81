"""The last bits of the exact values, which settle a choice once floats have supplied the first bits.

With r stages left, a value is an integer over L·D^r. Where floats cannot tell two such integers apart, their
difference is small, so its remainder modulo a large enough power of 2 is the difference itself, sign and all.
A remainder is a row of limbs, the lowest first, with A's and B's limbs alternating. The smaller D is, the more bits
a limb can have before a sum of products overflows.
Summing four limbs as one vector halves the time of a stage.
On 10⁴ states, following the remainders is 60 times quicker than solving in rationals.
"""

import math
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certeq.model.bandit import BanditGame
from certeq.model.numeric import ExactArray, Floats, Integers, Mask
from certeq.symbolic.bandit.exact import scaled
from certeq.symbolic.bandit.induction import ArmSets, States
from certeq.symbolic.bandit.kernels import advance, rows_at
from certeq.symbolic.bandit.lanes import aligned_zeros, four_sums
from certeq.symbolic.bandit.layout import Layout, means_of, weights_of
from certeq.symbolic.compiled import kernel

Limbs = NDArray[np.unsignedinteger[Any]]

MAX_WORK = 30_000_000_000
"""About the most products of limbs that go into settling the choices of one game."""
MAX_BYTES = 500_000_000
_MARGIN = 8
_SUM_BITS = 62
_LEAST_LIMB_BITS = 24
_MAX_TERMS = 2 ** (63 - 2 * _LEAST_LIMB_BITS)


class _Widths(NamedTuple):
    """The bits of a limb, and of the highest limb."""

    limb: int
    top: int

    def total(self, limbs: int) -> int:
        return (limbs - 1) * self.limb + self.top

    def limbs_for(self, bits: float) -> int:
        return 1 + max(0, math.ceil((bits - self.top) / self.limb))


_SPLIT = _Widths(_LEAST_LIMB_BITS, _LEAST_LIMB_BITS)
"""For weights so long that they too are split into limbs."""


class _Pulls(NamedTuple):
    """weights: β·p·D by limb and transition. rewards: by row, as remainders.

    offsets: for each transition, the distance to the next state's remainder, in limbs.
    """

    layout: Layout
    weights: Limbs
    offsets: Integers
    rewards: Limbs
    widths: _Widths


class Residues:
    """The values under the policies chosen so far, modulo a power of 2. They are brought up to date only on demand."""

    def __init__(self, game: BanditGame, first: int, layout: Layout, policies: NDArray[np.uint8]) -> None:
        self.game = game
        self.first = first
        self.layout = layout
        self.policies = policies
        self.limbs = self.left = self.work = 0

    @cached_property
    def _step_bits(self) -> int:
        assert self.game.units is not None
        return int(self.game.units[1].bit_length())

    @cached_property
    def _widths(self) -> _Widths:
        """A row's weights sum to less than D, so a limb leaves room for D's bits. The highest carries nothing on."""
        room = _SUM_BITS - self._step_bits
        return _Widths(room, 64) if room > _LEAST_LIMB_BITS else _SPLIT

    @property
    def _kind(self) -> type[np.unsignedinteger[Any]]:
        return np.uint32 if self._widths == _SPLIT else np.uint64

    def narrow(self, left: int, bits: Floats, ahead: Floats, states: States, arms: ArmSets) -> Mask | None:
        """Keep only the exactly best of each set of arms, or return None if that costs too much.

        bits: for each number of stages left, the most bits in a difference that floats cannot tell from 0.
        ahead: the values in floats with a stage less to go.
        The result says where the best arms leave the other player different remainders.
        """
        if self.game.units is None:
            return None
        stops = left, 2 * left, self.game.horizon
        needed, soon, most = (self._widths.limbs_for(bits[: stop + 1].max() + 1) for stop in stops)
        pulls = int(np.bitwise_count(arms).sum())
        # The floats may still be close enough to give the exact values, and so spare the stages before.
        origin = left - 1 if bits[left - 1] < 0 else 0
        # More limbs mean starting again, so take enough for some stages ahead if they are affordable.
        for limbs in (
            [self.limbs] if needed <= self.limbs else [max(soon, min(most, self._widths.limbs_for(192))), needed]
        ):
            stages = left - 1 - (self.left if limbs == self.limbs else origin - 1)
            work = self.work + self._cost(limbs) * (stages * (self.game.size + 500) + pulls)
            if work <= MAX_WORK:
                self.work = int(work)
                if limbs != self.limbs:
                    self._start(limbs, origin, ahead)
                self._catch_up(left - 1)
                mover = self.game.mover(self.first, left)
                return _narrow(self._pulls(), self.values, mover, states, arms)
        return None

    def _cost(self, limbs: int) -> float:
        """The work of one pull."""
        terms = max(arm.width for arm in self.game.arms) * self._weight_limbs(limbs)
        size = 4 * limbs * self.game.size * np.dtype(self._kind).itemsize + 8 * terms * sum(self.game.shape)
        fits = terms < _MAX_TERMS and size <= MAX_BYTES
        return (terms + 5) * (2 * limbs + 10) if fits else math.inf

    def _weight_limbs(self, limbs: int) -> int:
        return min(limbs, self._widths.limbs_for(self._step_bits))

    def _start(self, limbs: int, left: int, floats: Floats) -> None:
        """Begin with so many stages left: from the terminal rewards if that is 0, and otherwise from the floats."""
        assert self.game.units is not None
        game = self.game
        base, step = self.game.units
        self.limbs = limbs
        self.left = left
        self.weights = _limbs(scaled(weights_of(game), step), self._weight_limbs(limbs), self._widths).T.copy()
        unit = base * step**left
        self.means = np.array([scaled(means_of(game, player), unit * step) for player in (0, 1)])
        self.values, self.spare = (self._table() for _ in range(2))
        for player, terminal in enumerate(game.terminals):
            if left and floats[player].any():
                _round(floats[player], float(unit), self._widths, self.values[:, player::2])
            elif not left and any(terminal.amounts):
                amounts = _limbs(scaled(terminal.amounts, base), limbs, self._widths)
                self.values[:, player::2] = amounts[game.terminal_ids(player)]

    def _catch_up(self, left: int) -> None:
        assert self.game.units is not None
        step = self.game.units[1]
        while self.left < left:
            _follow(
                self._pulls(), self.values, self.policies[-self.left - 1], self.layout.first_rows.copy(), self.spare
            )
            self.values, self.spare = self.spare, self.values
            self.left += 1
            self.means = (self.means * step) & _mask(self._widths.total(self.limbs))

    def _table(self) -> Limbs:
        """Zeros for every state's remainder, with a margin at each end for a vector that reads beyond it."""
        size = self.game.size * 2 * self.limbs
        room = aligned_zeros(size * np.dtype(self._kind).itemsize // 8 + 2 * _MARGIN)
        return room[_MARGIN:-_MARGIN].view(self._kind).reshape(self.game.size, -1)

    def _pulls(self) -> _Pulls:
        """Those of the stage before the one in hand."""
        mover = self.game.mover(self.first, self.left + 1)
        rewards = np.zeros((self.means.shape[1], 2 * self.limbs), dtype=np.uint64)
        rewards[:, mover::2] = _limbs(self.means[mover], self.limbs, self._widths)
        return _Pulls(self.layout, self.weights, self.layout.moves * 2 * self.limbs, rewards, self._widths)


def _mask(bits: int) -> int:
    return (1 << bits) - 1


def _limbs(integers: ExactArray, count: int, widths: _Widths) -> Limbs:
    """The lowest limbs of each integer."""
    limbs = np.empty((len(integers), count), np.uint64)
    rest = integers & _mask(widths.total(count))
    for limb in range(count - 1):
        limbs[:, limb] = rest & _mask(widths.limb)
        rest = rest >> widths.limb
    limbs[:, -1] = rest
    return limbs


@kernel
def _round(floats: Floats, unit: float, widths: _Widths, out: Limbs) -> None:
    """Write the limbs of the integer nearest to each float times the unit, in two's complement."""
    for state, value in enumerate(floats):
        rest = np.int64(np.rint(value * unit))
        for limb in range(out.shape[1]):
            out[state, limb] = np.uint64(rest) & _limb_mask(widths, limb + 1 == out.shape[1])
            rest >>= widths.limb


@partial(kernel, forceinline=True)
def _limb_mask(widths: _Widths, is_top: bool) -> np.uint64:
    return ~np.uint64(0) >> np.uint64(64 - (widths.top if is_top else widths.limb))


@partial(kernel, forceinline=True, _nrt=False)
def _pull(pulls: _Pulls, values: Limbs, state: int, row: int, out: Limbs, at: int) -> None:
    """Set `out[at]` to the remainders of both players' values if this row's arm is pulled."""
    layout, weights, offsets, _, _ = pulls
    columns = values.shape[1]
    start = layout.starts[np.uint64(row)]
    stop = layout.starts[np.uint64(row + 1)]
    carry_a = carry_b = np.uint64(0)
    # Two limbs of each player make a vector. What it reads beyond either end of a remainder is not used.
    for place in range(0, columns, 4):
        low_a = low_b = high_a = high_b = np.uint64(0)
        for part in range(min(place // 2 + 2, len(weights))):
            sums = four_sums(values, state * columns + place - 2 * part, weights[np.uint64(part)], offsets, start, stop)
            if 2 * part <= place:
                low_a += sums[0]
                low_b += sums[1]
            high_a += sums[2]
            high_b += sums[3]
        carry_a, carry_b = _set_limb(pulls, row, out, at, place, low_a + carry_a, low_b + carry_b)
        if place + 2 < columns:
            carry_a, carry_b = _set_limb(pulls, row, out, at, place + 2, high_a + carry_a, high_b + carry_b)


@partial(kernel, forceinline=True, _nrt=False)
def _set_limb(pulls: _Pulls, row: int, out: Limbs, at: int, place: int, a: Any, b: Any) -> tuple[Any, Any]:
    """Add the reward to both players' sums, write their limb at this place, and give what they carry."""
    widths = pulls.widths
    a += pulls.rewards[np.uint64(row), np.uint64(place)]
    b += pulls.rewards[np.uint64(row), np.uint64(place + 1)]
    mask = _limb_mask(widths, place + 2 == out.shape[1])
    out[np.uint64(at), np.uint64(place)] = a & mask
    out[np.uint64(at), np.uint64(place + 1)] = b & mask
    return a >> np.uint64(widths.limb), b >> np.uint64(widths.limb)


@partial(kernel, _nrt=False)
def _follow(pulls: _Pulls, values: Limbs, policy: NDArray[np.uint8], rows: Integers, out: Limbs) -> None:
    """Write to `out` the remainders one stage earlier, under the policy. rows: a copy of the layout's first."""
    first_rows = pulls.layout.first_rows
    for state in range(len(policy)):
        _pull(pulls, values, state, rows[policy[state]], out, state)
        advance(rows, first_rows, 0, len(rows) - 1)


@kernel
def _narrow(pulls: _Pulls, values: Limbs, mover: int, states: States, arms: ArmSets) -> Mask:
    """The kernel of `Residues.narrow`."""
    rows = np.empty_like(pulls.layout.strides)
    differ = np.zeros(len(states), dtype=np.bool_)
    sums = np.empty((len(rows), values.shape[1]), dtype=np.uint64)
    for k, state in enumerate(states):
        rows_at(pulls.layout, state, rows)
        kept = best = 0
        for arm in range(len(rows)):
            if (arms[k] >> arm) & 1:
                _pull(pulls, values, state, rows[arm], sums, arm)
                order = _compare(sums, arm, best, mover, pulls.widths) if kept else 1
                if order > 0:
                    kept = 1 << arm
                    differ[k] = False
                    best = arm
                elif order == 0:
                    kept |= 1 << arm
                    differ[k] |= _compare(sums, arm, best, 1 - mover, pulls.widths) != 0
        arms[k] = kept
    return differ


@partial(kernel, forceinline=True, _nrt=False)
def _compare(sums: Limbs, one: int, other: int, player: int, widths: _Widths) -> int:
    """The sign of the difference between a player's remainders for two arms, read in two's complement."""
    borrow = any_bits = np.int64(0)
    top = sums.shape[1] - 2 + player
    for place in range(player, top, 2):
        difference = np.int64(sums[one, place]) - np.int64(sums[other, place]) + borrow
        any_bits |= difference & ((1 << widths.limb) - 1)
        borrow = difference >> widths.limb
    # Unsigned arithmetic wraps, and the shift puts the highest bit in the place of the sign.
    highest = np.int64((sums[one, top] - sums[other, top] + np.uint64(borrow)) << np.uint64(64 - widths.top))
    if highest < 0:
        return -1
    return 1 if highest or any_bits else 0
