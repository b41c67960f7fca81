"""The one way in which a certificate writes its bandit game, and the strict reader of that form."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
from flint import fmpq

from certeq.model.bandit import (
    MAX_HORIZON,
    NO_TERMINAL,
    REWARD_KEYS,
    TERMINAL_KEYS,
    Arm,
    BanditGame,
    Terminal,
    as_floats,
)
from certeq.model.errors import InputError, located, quoted
from certeq.model.family import numbered
from certeq.model.normal_form import listed, record, text
from certeq.model.rationals import read_literal


def bandit_form(game: BanditGame) -> dict[str, Any]:
    """The game as a game file, its numbers as exact text."""
    form: dict[str, Any] = {} if game.name is None else {"name": game.name}
    form |= {"discount": str(game.discount), "horizon": str(game.horizon), "arms": []}
    for position, arm in enumerate(game.arms):
        entry: dict[str, Any] = {} if arm.name == str(position) else {"name": arm.name}
        if arm.states != numbered(len(arm.rows)):
            entry["states"] = list(arm.states)
        entry["transitions"] = [
            [str(row.get(target, 0)) for target in range(len(arm.rows))] for row in map(dict, arm.rows)
        ]
        entry |= {key: list(map(str, rewards)) for key, rewards in zip(REWARD_KEYS, arm.rewards, strict=True)}
        form["arms"].append(entry)
    for key, (amounts, ids, _) in zip(TERMINAL_KEYS, game.terminals, strict=True):
        if any(amounts):
            form[key] = np.array(list(map(str, amounts)), dtype=object)[ids].tolist()
    return form


def bandit_digest(game: BanditGame) -> str:
    """SHA-256 of the game's form as compact JSON with sorted keys."""
    compact = json.dumps(bandit_form(game), sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(compact.encode()).hexdigest()


def read_bandit_form(given: object) -> BanditGame:
    """The game of a certificate. Numbers are read literally, and anything unexpected is an error."""
    fields = record(given, {"discount", "horizon", "arms"}, {"name", *TERMINAL_KEYS})
    horizon = read_literal(fields["horizon"])
    if horizon.q != 1 or not 0 <= horizon <= MAX_HORIZON:
        raise InputError(f"the horizon {quoted(horizon)} is not a whole number from 0 to {MAX_HORIZON:,}.")
    game = BanditGame(
        tuple(_arm(position, entry) for position, entry in enumerate(listed(fields["arms"]))),
        read_literal(fields["discount"]),
        int(horizon.p),
        name=text(fields["name"]) if "name" in fields else None,
    )
    game = replace(game, terminals=read_terminals(fields, game.shape, listed, text, partial(map, read_literal)))
    # Only now is it safe to add the probabilities: a sum of unrelated fractions grows without limit.
    if game.units is None:
        raise InputError("the denominators are too long to work with.")
    for arm in game.arms:
        for state, row in enumerate(arm.rows):
            if any(chance < 0 for _, chance in row) or sum([chance for _, chance in row], fmpq(0)) != 1:
                raise InputError(f"arm {quoted(arm.name)}: row {state} is not a probability distribution.")
    return game


def _arm(position: int, given: object) -> Arm:
    with located(f"arm {position}"):
        fields = record(given, {"transitions", *REWARD_KEYS}, {"name", "states"})
        read = cache(read_literal)
        matrix = [[read(text(chance)) for chance in listed(row)] for row in listed(fields["transitions"])]
        if not matrix:
            raise InputError("it has no states.")
        rewards = [list(map(read_literal, listed(fields[key]))) for key in REWARD_KEYS]
        states = list(map(text, listed(fields.get("states", []))))
        return Arm.from_matrix(text(fields.get("name", str(position))), states, matrix, rewards)


def read_terminals(
    fields: Any,
    shape: Sequence[int],
    as_list: Callable[[object], list[Any]],
    as_text: Callable[[object], str],
    read_each: Callable[[list[str]], Iterator[fmpq]],
) -> tuple[Terminal, ...]:
    """The terminal rewards of both players, from lists nested by arm. Each distinct text is read once."""

    def terminal(key: str) -> Terminal:
        # After a failure, what is done so far shows which entry is at fault.
        depth = 0
        entries = [fields[key]]
        done = list[Any]()
        amounts = list[fmpq]()
        try:
            for count in shape:
                for row in map(as_list, entries):
                    if len(row) != count:
                        raise InputError(f"the length is {len(row)}, but arm {depth} has {count} states.")
                    done.append(row)
                depth = depth + 1
                entries = list(chain.from_iterable(done))
                done = []
            known: dict[str, int] = {}
            done.extend(known.setdefault(as_text(entry), len(known)) for entry in entries)
            amounts.extend(read_each(list(known)))
        except InputError as error:
            place = len(done) if len(done) < len(entries) else done.index(len(amounts))
            path = "".join(f"[{own}]" for own in np.unravel_index(place, shape[:depth]))
            nesting = "".join(f"[state of arm {arm}]" for arm in range(min(len(shape), 3))) + "..." * (len(shape) > 3)
            raise InputError(f"{key}{path}: {error} The table is nested by arm: {key}{nesting}.") from None
        return Terminal(tuple(amounts), np.array(done).reshape(shape), as_floats(amounts))

    return tuple(terminal(key) if key in fields else NO_TERMINAL for key in TERMINAL_KEYS)
