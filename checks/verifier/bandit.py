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
from certeq.model.rationals import read_literal

Table = NDArray[np.object_]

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
    """Each player's best reply to the other's policy, once its own policy is seen to be that, with the lowest arm."""
    assert game.units is not None
    unit, step = game.units
    values = [
        np.array([int(amount * unit) for amount in end.amounts], dtype=object)[game.terminal_ids(player)]
        for player, end in enumerate(game.terminals)
    ]
    rows = [
        [([to for to, _ in row], np.array([int(game.discount * p * step) for _, p in row], object)) for row in arm.rows]
        for arm in game.arms
    ]
    rewards = [[[int(mean * unit * step) for mean in means] for means in arm.means] for arm in game.arms]
    power, count, ties = 1, 0, list[tuple[int, int, list[int], int, int]]()
    for stage in range(game.horizon, 0, -1):
        mover, policy = (first + stage - 1) % 2, policies[stage - 1]
        # One arm at a time, to spare memory: the mover's best so far, and the other player's range over its ties.
        best = np.zeros((len(game.arms), game.size), dtype=bool)
        for arm, (states, stride) in enumerate(zip(game.shape, game.strides, strict=True)):
            own, other = (_expected(values[player], rows[arm], stride) for player in (mover, 1 - mover))
            own.reshape(-1, states, stride)[:] += np.array(rewards[arm][mover], dtype=object)[:, None] * power
            if arm == 0:
                top, kept, least, most = own, other, other, other
            better, best[arm] = own > top, own >= top
            best[:arm, better] = False
            top, kept = np.where(better, own, top), np.where(better, other, kept)
            least = np.where(better | (best[arm] & (other < least)), other, least)
            most = np.where(better | (best[arm] & (other > most)), other, most)
        power *= step
        values[mover], values[1 - mover] = top, kept
        for position in np.flatnonzero(best.argmax(axis=0) != policy)[:1].tolist():
            fault = "is not the lowest of the best arms" if best[policy[position], position] else "is not a best reply"
            raise InputError(f"at stage {stage} and state {game.state_at(position)}, {PLAYERS[mover]}'s arm {fault}.")
        matter = np.flatnonzero(least != most)
        count += len(matter)
        ties[:0] = [
            (stage, position, np.flatnonzero(best[:, position]).tolist(), most[position] - least[position], power)
            for position in matter[:LISTED_CHOICES].tolist()
        ]
        del ties[LISTED_CHOICES:]
    described = [
        {
            "stage": stage,
            "player": PLAYERS[(first + stage - 1) % 2],
            "state": list(game.state_at(position)),
            "arms": arms,
            "stake": str(fmpq(stake, unit * then)),
        }
        for stage, position, arms, stake, then in ties
    ]
    return Replies(values, unit * power, count, described)


def _expected(values: Table, rows: list[tuple[list[int], Table]], stride: int) -> Table:
    """The discounted mean of the values after one pull of an arm, at each state."""
    later = values.reshape(-1, len(rows), stride)
    return np.stack([weights @ later[:, targets] for targets, weights in rows], axis=1).reshape(-1)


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
            if read_literal(record(fields["values"], set(PLAYERS))[player]) != (value := fmpq(table[start], unit)):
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
