"""Rows, columns and outcomes as a user gives them, and as a user's code receives them."""

from collections.abc import Sequence
from fractions import Fraction
from numbers import Integral

import numpy as np

from certeq.model.errors import InputError, unknown
from certeq.model.laws import Outcome
from certeq.model.numbers import read_measurement, read_number
from certeq.model.rationals import to_fraction

Reward = int | Fraction | float | str


def read_action(kind: str, given: object, names: Sequence[str]) -> int:
    """A row, a column or a parameter.

    An integer is a position. Text is a name, or a position if no name is another number.
    """
    position = int(given) if isinstance(given, int | Integral) else _position_of(kind, str(given), names)
    if not 0 <= position < len(names):
        raise InputError(f"there is no {kind} {position}. They count from 0 to {len(names) - 1}.")
    return position


def _position_of(kind: str, given: str, names: Sequence[str]) -> int:
    text = given if given in names else given.strip()
    if text in names:
        return names.index(text)
    if text.isdecimal() and len(text) < 10 and all(name == str(k) for k, name in enumerate(names) if name.isdecimal()):
        return int(text)
    raise unknown(kind, given, names)


def read_outcome(given: object, real: bool = False) -> Outcome:
    """A reward, or text such as "1@alarm". True and False are 1 and 0. real: whether the cell allows every number."""
    if isinstance(given, bool | np.bool_):
        given = int(given)
    reward, _, signal = given.partition("@") if isinstance(given, str) else (given, "", "")
    read = read_measurement if real else read_number
    return Outcome(read(reward, "reward"), signal.strip())


def as_reward(outcome: Outcome) -> Reward:
    """An outcome as a user's code receives it: an integer or a fraction, or text if it has a signal."""
    if outcome.signal:
        return str(outcome)
    return int(outcome.reward.p) if outcome.reward.q == 1 else to_fraction(outcome.reward)
