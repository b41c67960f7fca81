"""Yoshida's bandit game: two players take turns to pull shared Markov arms (docs/theory/bandit-game.md)."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.family import numbered
from certeq.model.numbers import Adjustment

CERTIFICATE_FORMAT = "certeq-bandit-certificate/1"
PLAYERS = ("A", "B")
REWARD_KEYS = ("reward_a", "reward_b")
TERMINAL_KEYS = ("terminal_a", "terminal_b")
MAX_ARMS = 32
MAX_HORIZON = 100_000
MAX_EXACT_BITS = 300_000
MAX_EXACT_WORK = 500_000_000
LISTED_CHOICES = 100

StateLike = str | int | Iterable[str | int]
"""A state as a user gives it: a position or a name for each arm, in a sequence or with commas between."""


@dataclass(frozen=True)
class Arm:
    """A Markov chain that moves only when pulled.

    rows: for each state, the states that can follow it, in order, with their positive probabilities.
    rewards: f for A and g for B, earned by the one who pulls, at the state that the arm moves to.
    """

    name: str
    states: tuple[str, ...]
    rows: tuple[tuple[tuple[int, fmpq], ...], ...]
    rewards: tuple[tuple[fmpq, ...], ...]

    @classmethod
    def from_matrix(
        cls, name: str, states: Sequence[str], matrix: Sequence[Sequence[fmpq]], rewards: Sequence[Sequence[fmpq]]
    ) -> "Arm":
        """From a square matrix of transitions. With no names, the states are numbered."""
        count = len(matrix)
        sized = [(f"transitions, row {state}", row) for state, row in enumerate(matrix)]
        for place, entries in [*sized, *zip(REWARD_KEYS, rewards, strict=True), ("states", states or matrix)]:
            if len(entries) != count:
                raise InputError(
                    f"{place}: the length is {len(entries)}, but the number of rows of transitions is {count}. "
                    "Give one entry for each state."
                )
        _check_distinct(states, "states")
        rows = tuple(tuple((target, chance) for target, chance in enumerate(row) if chance) for row in matrix)
        return cls(name, tuple(states) or numbered(count), rows, tuple(map(tuple, rewards)))

    def read_state(self, given: str) -> int:
        """A state from its position, or else from its name."""
        for known in (numbered(len(self.rows)), self.states):
            if given in known:
                return known.index(given)
        with located(f"arm {quoted(self.name)}, whose states count from 0 to {len(self.rows) - 1}"):
            raise unknown("state", given, self.states)

    @cached_property
    def means(self) -> tuple[tuple[fmpq, ...], ...]:
        """For each player and state, the mean reward of a pull."""
        return tuple(
            tuple(sum([chance * rewards[target] for target, chance in row], fmpq(0)) for row in self.rows)
            for rewards in self.rewards
        )

    @cached_property
    def width(self) -> int:
        """The most states that one pull can lead to."""
        return max(map(len, self.rows))


class Terminal(NamedTuple):
    """A terminal reward, h or k: its amounts, an index into them for each state, and the amounts as floats."""

    amounts: tuple[fmpq, ...]
    ids: NDArray[np.intp]
    floats: NDArray[np.float64]


NO_TERMINAL = Terminal((fmpq(0),), np.zeros((), dtype=np.intp), np.zeros(1))


@dataclass(frozen=True, eq=False, repr=False)
class BanditGame:
    """The arms, the discount β, the number of stages T, and the terminal rewards of A and B.

    A state is one state of each arm. Flat tables list the states with the last arm's changing fastest.
    """

    arms: tuple[Arm, ...]
    discount: fmpq
    horizon: int
    terminals: tuple[Terminal, ...] = (NO_TERMINAL, NO_TERMINAL)
    name: str | None = None
    adjustments: tuple[Adjustment, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.discount < 1:
            raise InputError(
                f"discount: {quoted(self.discount)} is not strictly between 0 and 1. Give one such as 0.9."
            )
        if not 1 <= len(self.arms) <= MAX_ARMS:
            raise InputError(f"there are {len(self.arms):,} arms. Give from 1 to {MAX_ARMS}.")
        _check_distinct([arm.name for arm in self.arms], "arms")

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(arm.rows) for arm in self.arms)

    @cached_property
    def size(self) -> int:
        """The number of states."""
        return math.prod(self.shape)

    @cached_property
    def strides(self) -> tuple[int, ...]:
        """For each arm, how far apart two of its neighbouring states lie in a flat table."""
        return tuple(math.prod(self.shape[arm + 1 :]) for arm in range(len(self.arms)))

    def position(self, state: Iterable[int]) -> int:
        """Where a state lies in a flat table."""
        return sum(own * stride for own, stride in zip(state, self.strides, strict=True))

    def state_at(self, position: int) -> tuple[int, ...]:
        return tuple(position // stride % count for stride, count in zip(self.strides, self.shape, strict=True))

    def read_state(self, given: object) -> tuple[int, ...]:
        """A state from a position or a name for each arm, as a sequence or with commas between. None is all zeros."""
        if given is None:
            return (0,) * len(self.arms)
        parts = given.strip("()[] ").split(",") if isinstance(given, str) else given
        parts = list(parts) if isinstance(parts, Iterable) else [parts]
        with located("state"):
            if len(parts) != len(self.arms):
                example = ",".join("0" * len(self.arms))
                raise InputError(f"{quoted(given)} does not have one entry for each arm. Give one such as {example}.")
            return tuple(arm.read_state(str(part).strip()) for arm, part in zip(self.arms, parts, strict=True))

    def mover(self, first: int, left: int) -> int:
        """Who pulls when so many stages are left, counting this one: 0 for A, 1 for B."""
        return (first + self.horizon - left) % 2

    def terminal_ids(self, player: int) -> NDArray[np.intp]:
        """For each state of a flat table, an index into the player's terminal amounts."""
        return np.broadcast_to(self.terminals[player].ids.reshape(-1), self.size)

    def _rewards(self) -> Iterable[fmpq]:
        return (reward for arm in self.arms for side in arm.rewards for reward in side)

    @cached_property
    def largest(self) -> float:
        """About the largest size of any reward."""
        tables = as_floats(self._rewards()), *(terminal.floats for terminal in self.terminals)
        return max(float(abs(table).max()) for table in tables)

    @cached_property
    def units(self) -> tuple[int, int] | None:
        """L and D, such that a value with r stages left is a multiple of 1/(L D^r). None if either is enormous."""
        base = _common_denominator(chain(self._rewards(), *(end.amounts for end in self.terminals)))
        step = _common_denominator(chance for arm in self.arms for row in arm.rows for _, chance in row)
        return None if base is None or step is None else (base, step * int(self.discount.q))

    def exact_bits(self, left: int) -> float:
        """About how long a value is, as a multiple of 1/(L D^r)."""
        if self.units is None:
            return math.inf
        return math.log2(self.units[0]) + left * math.log2(self.units[1]) + math.log2(1 + self.largest)

    @cached_property
    def exact_work(self) -> float:
        """The work of finding, or of checking, every value in rationals, in products of short integers."""
        if self.units is None or self.exact_bits(self.horizon) > MAX_EXACT_BITS:
            return math.inf
        length = self.exact_bits((self.horizon + 1) // 2) / 1000
        products = 2 * sum(arm.width + 2 for arm in self.arms) * (1 + length * (1 + math.log2(self.units[1]) / 60))
        calls = sum(len(arm.rows) + 2 * arm.width + 10 for arm in self.arms)
        return self.horizon * (self.size * (products + 30) + 100 * calls) + 100 * self.size * (1 + length) ** 2

    def __repr__(self) -> str:
        sizes = "×".join(map(str, self.shape))
        return f"<BanditGame {self.name + ': ' if self.name else ''}{sizes} states, horizon {self.horizon}>"


def as_floats(numbers: Iterable[fmpq]) -> NDArray[np.float64]:
    """The nearest floats, or one infinity if any number is beyond them."""
    try:
        return np.fromiter(map(float, numbers), float)
    except OverflowError:
        return np.array([math.inf])


def _check_distinct(names: Sequence[str], kind: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {kind} are named {quoted(name)}. Give each its own name.")


def _common_denominator(numbers: Iterable[fmpq]) -> int | None:
    """The least one, or None as soon as it is too long for exact work with so many numbers."""
    common = fmpz(1)
    for count, number in enumerate(numbers):
        common = common.lcm(number.q)
        bits = common.bit_length()
        if bits > MAX_EXACT_BITS or count * bits > 10**10:
            return None
    return int(common)
