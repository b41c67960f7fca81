"""A bandit game from a file, from data in the shape of one, or from a certificate."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from flint import fmpq

from certeq.files.documents import (
    fields_of,
    list_of,
    name_of,
    read_certificate,
    read_document,
    scalar,
)
from certeq.files.loading import OTHER_FORMATS, find_file, unread_format
from certeq.files.suffixes import MATRIX_SUFFIXES, PAGE_SUFFIXES
from certeq.model.bandit import CERTIFICATE_FORMAT, MAX_HORIZON, REWARD_KEYS, TERMINAL_KEYS, Arm, BanditGame
from certeq.model.bandit_form import read_bandit_form, read_terminals
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.family import Family
from certeq.model.normal_form import CERTIFICATE_FORMAT as MATRIX_FORMAT
from certeq.model.numbers import NumberReader, read_count

_MANY = 50
"""Numbers are read faster in bulk when there are more than this."""
_NOT_A_BANDIT = (
    "this is for matrix games, and is not a bandit game. Use `certeq check` for it. "
    "`certeq examples shared-fishery` prints a bandit game."
)


def read_bandit(source: Any, encoding: str | None = None) -> BanditGame:
    """From a game, a path, an example's name, a mapping, or a solution."""
    if isinstance(game := getattr(source, "game", source), BanditGame):
        return game
    if not isinstance(source, str | os.PathLike):
        return _game(source.to_dict() if hasattr(source, "to_dict") else source)
    path, place = find_file(source), os.fspath(source)
    if path.suffix.lower() in MATRIX_SUFFIXES:
        raise InputError(f"{place}: {_NOT_A_BANDIT}")
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"{place}: {unread_format(path.suffix.lower())}")
    document = read_certificate(path) if path.suffix.lower() in PAGE_SUFFIXES else read_document(path, encoding)
    with located(place):
        return _game(document)


def _game(document: object) -> BanditGame:
    keys = document if isinstance(document, Mapping) else {}
    if (
        isinstance(document, Family)
        or keys.get("format") == MATRIX_FORMAT
        or ("parameters" in keys and "arms" not in keys)
    ):
        raise InputError(_NOT_A_BANDIT)
    if "format" in keys:
        if keys["format"] != CERTIFICATE_FORMAT:
            raise unknown("format", keys["format"], [CERTIFICATE_FORMAT])
        with located("the certificate's game"):
            return read_bandit_form(keys.get("game"))
    if "error_bound" in keys:
        raise InputError(
            "this is a solution in floats, which does not hold its game. Give the game, or save with --exact."
        )
    fields = fields_of(document, ["discount", "horizon", "arms"], ["name", *TERMINAL_KEYS])
    reader = NumberReader()
    with located("discount"):
        discount = reader.number(fields["discount"])
    horizon = read_horizon(fields["horizon"])
    with located("name"):
        name = name_of(fields["name"]) if fields.get("name") not in (None, "") else None
    with located("arms"):
        entries = list_of(fields["arms"], "arms")
    game = BanditGame(tuple(_arm(position, entry, reader) for position, entry in enumerate(entries)), discount, horizon)
    terminals = read_terminals(
        fields, game.shape, partial(list_of, what="rewards"), _number_text, partial(_numbers, reader)
    )
    return replace(game, terminals=terminals, name=name, adjustments=reader.adjustments)


def read_horizon(given: object) -> int:
    return read_count(given, "horizon", least=0, most=MAX_HORIZON)


def _arm(position: int, given: object, reader: NumberReader) -> Arm:
    with located(f"arm {position}"):
        name = name_of(given["name"]) if isinstance(given, Mapping) and "name" in given else str(position)
    with located(f"arm {position if name == str(position) else quoted(name)}"):
        fields = fields_of(given, ["transitions", *REWARD_KEYS], ["name", "states"])
        with located("transitions"):
            rows = list_of(fields["transitions"], "rows")
        matrix = []
        for state, row in enumerate(rows):
            with located(f"transitions, row {state}"):
                matrix.append(_distribution(list(map(_number_text, list_of(row, "probabilities"))), len(rows), reader))
        rewards = []
        for key in REWARD_KEYS:
            with located(key):
                rewards.append([reader.number(entry) for entry in list_of(fields[key], "rewards")])
        with located("states"):
            states = list(map(name_of, list_of(fields["states"], "names"))) if "states" in fields else []
        return Arm.from_matrix(name, states, matrix, rewards)


def _distribution(row: list[str], count: int, reader: NumberReader) -> list[fmpq]:
    """A row of transitions. Most entries of a large arm are 0, and need no reading."""
    if len(row) != count:
        raise InputError(
            f"the length is {len(row)}, but the number of rows is {count}. "
            "Give one probability for each state, with a point in decimals."
        )
    targets = [target for target, entry in enumerate(row) if entry not in ("0", "0.0")]
    if len(targets) > _MANY:
        reader.read_ahead(row)
    chances = [fmpq(0)] * count
    for target, chance in zip(targets, reader.distribution([row[target] for target in targets]), strict=True):
        chances[target] = chance
    return chances


def _numbers(reader: NumberReader, texts: list[str]) -> Iterator[fmpq]:
    if len(texts) > _MANY:
        reader.read_ahead(texts)
    return map(reader.number, texts)


def _number_text(given: object) -> str:
    if isinstance(given, dict | list | tuple):
        raise InputError("expected one number, not several.")
    return scalar(given)
