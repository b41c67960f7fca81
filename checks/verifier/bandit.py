"""The certificate of a bandit game: its policies are checked at every stage and state (docs/theory/bandit-game.md)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from certeq.checks.verifier.arithmetic import limited_to, spend
from certeq.model.bandit import CERTIFICATE_FORMAT, LISTED_CHOICES, MAX_EXACT_WORK, PLAYERS, BanditGame
from certeq.model.bandit_form import bandit_digest, read_bandit_form
from certeq.model.errors import InputError, located, quoted
from certeq.model.normal_form import listed, record
from certeq.model.numeric import ExactArray, Mask
from certeq.model.rationals import read_literal

Table = ExactArray

_CLAIMS = {"format", "game", "first", "state", "values", "policies", "tie_count", "ties", "equilibrium_checked"}
_NONE_WHEN_EXACT = {"error_bound": "0", "unsettled_count": 0, "unsettled": []}
REMARKS = {"adjustments", "simulation"}
"""These are not claims about the game, and so are not checked."""


class Replies(NamedTuple):
    """Each player's best value against the other's policy, by state, as integers over the unit; and the ties."""

    values: list[Table]
    unit: int
    tie_count: int
    ties: list[dict[str, Any]]


def check_bandit(document: object, effort: float | None = None) -> tuple[list[str], str]:
    """The claims that the certificate proves, and its game's digest. Anything false or malformed is an InputError."""
    fields = record(document, _CLAIMS | set(_NONE_WHEN_EXACT), {"all_values", *REMARKS})
    if not _same(fields["format"], CERTIFICATE_FORMAT):
        raise InputError(f"the format is not {quoted(CERTIFICATE_FORMAT)}.")
    for key, expected in _NONE_WHEN_EXACT.items():
        if not _same(fields[key], expected):
            raise InputError(f"{key}: an exact solution has none.")
    if not any(_same(fields["first"], player) for player in PLAYERS):
        raise InputError('first: expected "A" or "B".')
    if type(fields["equilibrium_checked"]) is not bool:
        raise InputError("equilibrium_checked: expected true or false.")
    with located("game"):
        game = read_bandit_form(fields["game"])
        if game.exact_work > MAX_EXACT_WORK:
            raise InputError(f"{game.size:,} states and {game.horizon:,} stages are past the limit on exact work.")
    if effort:
        with limited_to(effort):
            spend(game.exact_work / 10)
    with located("state"):
        start = game.position(_indices(fields["state"], game.shape))
    with located("policies"):
        policies = _policies(fields["policies"], game)
        replies = best_replies(game, PLAYERS.index(fields["first"]), policies)
    _check_values(fields, replies, start)
    if not _same(fields["tie_count"], replies.tie_count) or not _same(fields["ties"], replies.ties):
        raise InputError(f"ties: they are not the ties that matter, of which there are {replies.tie_count:,}.")
    return _claims(fields, game, replies.tie_count), bandit_digest(game)


def best_replies(game: BanditGame, first: int, policies: NDArray[np.uint8]) -> Replies:
    """Each player's best reply to the other's policy, once its own policy is seen to be that, with the lowest arm.

    With k stages to go, the values are integers over unit·step^k.
    """
    assert game.units is not None
    unit, step = game.units
    values = []
    for player, terminal in enumerate(game.terminals):
        amounts = np.array([int(amount * unit) for amount in terminal.amounts], dtype=object)
        values.append(amounts[game.terminal_ids(player)])
    arms = [_whole_arm(game, arm, unit, step) for arm in range(len(game.arms))]

    power = 1
    tie_count = 0
    ties: list[_Tie] = []
    for stage in range(game.horizon, 0, -1):
        mover = (first + stage - 1) % 2
        choice = _best_choice(game.size, arms, mover, values, power)
        _check_policy(game, stage, mover, policies[stage - 1], choice.best)
        values[mover] = choice.own
        values[1 - mover] = choice.other
        power *= step

        tied = np.flatnonzero(choice.least != choice.most)
        tie_count += len(tied)
        earlier = [
            _Tie(stage, mover, position, choice.arms_at(position), choice.stake_at(position), unit * power)
            for position in tied[:LISTED_CHOICES].tolist()
        ]
        ties = (earlier + ties)[:LISTED_CHOICES]
    return Replies(values, unit * power, tie_count, [tie.described(game) for tie in ties])


class _Arm(NamedTuple):
    """An arm in integers. rows: each state's next states, with their discounted chances. rewards: by player."""

    rows: list[tuple[list[int], Table]]
    rewards: list[Table]
    stride: int


class _Choice(NamedTuple):
    """The mover's choice at each state.

    best: by arm, whether it is best. own, other: the two values after the lowest best arm.
    least, most: the other player's range over the best arms.
    """

    best: Mask
    own: Table
    other: Table
    least: Table
    most: Table

    def arms_at(self, position: int) -> list[int]:
        return np.flatnonzero(self.best[:, position]).tolist()

    def stake_at(self, position: int) -> int:
        return int(self.most[position] - self.least[position])


class _Tie(NamedTuple):
    """Best arms that differ for the other player, by stake/unit."""

    stage: int
    mover: int
    position: int
    arms: list[int]
    stake: int
    unit: int

    def described(self, game: BanditGame) -> dict[str, Any]:
        return {
            "stage": self.stage,
            "player": PLAYERS[self.mover],
            "state": list(game.state_at(self.position)),
            "arms": self.arms,
            "stake": str(fmpq(self.stake, self.unit)),
        }


def _whole_arm(game: BanditGame, arm: int, unit: int, step: int) -> _Arm:
    rows = []
    for row in game.arms[arm].rows:
        weights = np.array([int(game.discount * chance * step) for _, chance in row], dtype=object)
        rows.append(([to for to, _ in row], weights))
    rewards = [np.array([int(mean * unit * step) for mean in means], dtype=object) for means in game.arms[arm].means]
    return _Arm(rows, rewards, game.strides[arm])


def _best_choice(size: int, arms: list[_Arm], mover: int, values: list[Table], power: int) -> _Choice:
    """The mover's best arms, from the values of the next stage. One arm is held at a time, to spare memory."""
    best = np.zeros((len(arms), size), dtype=bool)
    for index, arm in enumerate(arms):
        own = _expected(values[mover], arm)
        own.reshape(-1, len(arm.rows), arm.stride)[:] += arm.rewards[mover][:, None] * power
        other = _expected(values[1 - mover], arm)
        if index == 0:
            top = own
            kept = least = most = other
        better = own > top
        best[index] = own >= top
        best[:index, better] = False
        top = np.where(better, own, top)
        kept = np.where(better, other, kept)
        least = np.where(better | (best[index] & (other < least)), other, least)
        most = np.where(better | (best[index] & (other > most)), other, most)
    return _Choice(best, top, kept, least, most)


def _check_policy(game: BanditGame, stage: int, mover: int, policy: NDArray[np.uint8], best: Mask) -> None:
    wrong = np.flatnonzero(best.argmax(axis=0) != policy)
    if wrong.size:
        position = wrong.item(0)
        fault = "is not the lowest of the best arms" if best[policy[position], position] else "is not a best reply"
        raise InputError(f"at stage {stage} and state {game.state_at(position)}, {PLAYERS[mover]}'s arm {fault}.")


def _expected(values: Table, arm: _Arm) -> Table:
    """The discounted mean of the values after one pull of an arm, at each state."""
    later = values.reshape(-1, len(arm.rows), arm.stride)
    return np.stack([weights @ later[:, targets] for targets, weights in arm.rows], axis=1).reshape(-1)


def _policies(given: object, game: BanditGame) -> NDArray[np.uint8]:
    stages = [listed(stage) for stage in listed(given)]
    if len(stages) != game.horizon or any(len(stage) != game.size for stage in stages):
        raise InputError(f"expected {game.horizon:,} lists, one for each stage, of {game.size:,} arms each.")
    limits = [len(game.arms)] * game.size
    return np.array([_indices(stage, limits) for stage in stages], dtype=np.uint8).reshape(game.horizon, game.size)


def _indices(given: object, limits: list[int] | tuple[int, ...]) -> list[int]:
    entries = listed(given)
    within = (type(entry) is int and 0 <= entry < limit for entry, limit in zip(entries, limits, strict=True))
    if len(entries) != len(limits) or not all(within):
        raise InputError(f"expected {len(limits):,} whole numbers, each from 0 and within the game.")
    return entries


def _check_values(fields: Mapping[str, Any], replies: Replies, start: int) -> None:
    unit = fmpz(replies.unit)
    for player, table in zip(PLAYERS, replies.values, strict=True):
        with located("values"):
            value = fmpq(table[start], unit)
            if read_literal(record(fields["values"], set(PLAYERS))[player]) != value:
                raise InputError(f"{player}'s value is {quoted(value)}, which is not as stated.")
        if "all_values" in fields:
            with located("all_values"):
                stated = listed(record(fields["all_values"], set(PLAYERS))[player])
                pairs = zip(map(read_literal, stated), table, strict=True)
                if len(stated) != len(table) or any(claim.p * unit != claim.q * value for claim, value in pairs):
                    raise InputError(f"{player}'s values are not as stated.")


def _same(given: object, expected: object) -> bool:
    """Equal as JSON, where true is not 1."""
    if isinstance(expected, dict):
        keys_match = isinstance(given, Mapping) and given.keys() == expected.keys()
        return keys_match and all(_same(given[key], entry) for key, entry in expected.items())  # type: ignore[index]
    if isinstance(expected, list):
        return isinstance(given, list | tuple) and len(given) == len(expected) and all(map(_same, given, expected))
    return type(given) is type(expected) and given == expected


def _claims(fields: Mapping[str, Any], game: BanditGame, tie_count: int) -> list[str]:
    brief = [value if len(value) <= 40 else "as stated" for value in map(fields["values"].get, PLAYERS)]
    return [
        f"With {fields['first']} first and a horizon of {game.horizon:,}, each policy is a best reply to the other "
        "at every stage and state (Theorem 1), and takes the lowest of the best arms.",
        f"From the state {tuple(fields['state'])}, A's value is {brief[0]} and B's value is {brief[1]}.",
        *(["Both values at every state are as stated."] if "all_values" in fields else []),
        f"The number of ties that change the other player's value is {tie_count:,}.",
    ]
