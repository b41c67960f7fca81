"""The games of a sweep, each as a task that a worker on any machine can do."""

import hashlib
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from flint import fmpq

from certeq.api.sweeping.provenance import digest_of, software_digest
from certeq.files.loading import find_file
from certeq.files.sources import Source
from certeq.files.text import read_bytes
from certeq.model.errors import InputError, located, quoted
from certeq.model.numbers import Number, read_count, read_number

Axis = Number | Iterable[Number]
"""A symbol's values: a sequence, one number, "a,b,c" or "low:high:count"."""

_SOFTWARE_DIGITS = 12
_GAME_DIGITS = 20
MAX_GAMES = 10**7


@dataclass(frozen=True)
class Task:
    """The file travels as its content, since a worker need not share this disk.

    problem: why the file could not be read, in place of its content.
    key: a digest of the software, then one of all else that makes the line. A line with the same key can be kept.
    """

    label: str
    file_name: str
    content: bytes
    problem: str | None
    settings: Mapping[str, str]
    key: str


def read_grid(grid: Mapping[str, object]) -> dict[str, list[str]]:
    """Each symbol's values, as exact text."""
    axes = {}
    for symbol, given in grid.items():
        values = _read_axis(given, f"grid for {quoted(symbol)}")
        axes[str(symbol)] = list(map(str, values))
    return axes


def _read_axis(given: object, name: str) -> list[fmpq]:
    if not isinstance(given, str):
        listed = given if isinstance(given, Iterable) else [given]
        return [read_number(value, name) for value in listed]
    if ":" not in given:
        return [read_number(value, name) for value in given.split(",")]
    parts = given.split(":")
    if len(parts) != 3:
        raise InputError(f"{name}: write low:high:count, as in 0:1:101.")
    low = read_number(parts[0], name)
    high = read_number(parts[1], name)
    count = read_count(parts[2], name, least=2, most=10**6)
    return [low + (high - low) * step / (count - 1) for step in range(count)]


def count_games(sources: Sequence[object], axes: Mapping[str, list[str]]) -> int:
    count = len(sources) * math.prod(map(len, axes.values()))
    if not 0 < count <= MAX_GAMES:
        raise InputError(f"the sweep has {count:,} games. Give from 1 to {MAX_GAMES:,}.")
    return count


def tasks_of(sources: Sequence[Source], axes: Mapping[str, list[str]], method: str) -> Iterator[Task]:
    """A task for each file at each point of the grid. `method` is a digest of the options and any user's learner."""
    software = software_digest()[:_SOFTWARE_DIGITS]
    for source in sources:
        label = os.fspath(source)
        file_name = ""
        content = b""
        problem = None
        try:
            path = find_file(source)
            file_name = path.name
            with located(label):
                content = read_bytes(path)
        except InputError as error:
            problem = str(error)
        common = digest_of(method, label, file_name, problem, hashlib.sha256(content).hexdigest())
        for values in product(*axes.values()):
            settings = dict(zip(axes, values, strict=True))
            key = software + digest_of(common, settings)[:_GAME_DIGITS]
            yield Task(label, file_name, content, problem, settings, key)


def is_of_this_software(key: str) -> bool:
    return key.startswith(software_digest()[:_SOFTWARE_DIGITS])
