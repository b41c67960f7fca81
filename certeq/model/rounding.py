"""Two laws in one cell that differ only because one is the other rounded.

Any difference counts as information, so such a pair would hide a trap. The test here is this project's own. It only
raises a question, and a number that is written as a fraction is never questioned.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.errors import InputError
from certeq.model.laws import FiniteLaw, Law, NamedLaw
from certeq.model.numbers import number_text
from certeq.model.rationals import decimal_text, magnitude, to_fraction

_SURPRISE = 50
"""A match of two decimals is questioned if there are so many times more than chance would give."""
_ROUND = 20
"""A decimal with no larger a denominator, such as 0.35 or 0.125, is taken as meant."""
_MOST_PLACES = 40
_FRACTION = re.compile(r"(-?[0-9]{1,99})\s*/\s*([1-9][0-9]{0,99})")


class Twins(NamedTuple):
    """Two laws, by id, and the numbers in which they differ: each as rounded and as in full."""

    rounded: int
    full: int
    numbers: list[tuple[fmpq, fmpq]]
    cells: NDArray[np.intp]


def refuse_rounded(
    laws: Sequence[Law | None],
    law_ids: NDArray[np.int32],
    written: Callable[[int, int, int], object],
    label: Callable[[int, int, int], str],
) -> None:
    """Ask about the first such pair. `written` gives a cell's entry as the user gave it, and `label` its place."""
    for twins in rounded_twins(laws, law_ids):
        for row, column in twins.cells.tolist():
            ids = law_ids[:, row, column].tolist()
            parameter = ids.index(twins.rounded)
            text = str(written(parameter, row, column))
            fractions = [fmpq(int(top), int(bottom)) for top, bottom in _FRACTION.findall(text)]
            if any(rounded in fractions for rounded, _ in twins.numbers):
                continue
            rounded, full = twins.numbers[-1]
            other = label(ids.index(twins.full), row, column)
            raise InputError(
                f"{label(parameter, row, column)}: {_shown(rounded)} may be {_shown(full)} rounded, which stands in "
                f"{other}. The verdicts can turn on whether the two are equal. If they are, write them alike. "
                f'If they truly differ, write this one as the fraction "{rounded}".'
            )


def _shown(number: fmpq) -> str:
    return decimal_text(to_fraction(number)) if _places(int(number.q)) else number_text(number)


def rounded_twins(laws: Sequence[Law | None], law_ids: NDArray[np.int32]) -> Iterator[Twins]:
    """The pairs that chance does not explain."""
    if len(law_ids) < 2:
        return
    positions, reaches, denominators = _sketch(laws)
    by_precision: dict[tuple[int, int], list[Twins]] = defaultdict(list)
    for rounded, full, cells in _neighbours(positions, reaches, law_ids):
        numbers = _differences(laws[rounded], laws[full])
        twins = Twins(rounded, full, numbers, cells)
        if not numbers:
            continue
        if all(_is_single_precision(*pair) or _is_plain_fraction(*pair, denominators) for pair in numbers):
            yield twins
            continue
        digits = min(_digits(number) for number, _ in numbers) if all(number for number, _ in numbers) else 0
        if digits > 2 and all(_is_rounding(*pair) for pair in numbers):
            by_precision[digits, round(math.log10(reaches[rounded]))].append(twins)
    for (digits, scale), found in by_precision.items():
        if sum(len(twins.cells) for twins in found) >= _SURPRISE * _by_chance(digits, scale, reaches, law_ids):
            yield from found


def _by_chance(digits: int, scale: int, reaches: NDArray[np.float64], law_ids: NDArray[np.int32]) -> float:
    """How many laws of about this reach would be a rounding of another in their cell, if all were drawn at random."""
    finer = reaches < 10 ** (scale - 0.5)
    alike = ~finer & (reaches <= 10 ** (scale + 0.5))
    pairs = (alike[law_ids].sum(axis=0) * finer[law_ids].sum(axis=0)).sum()
    return float(pairs * 2 * 10.0**-digits)


def _sketch(laws: Sequence[Law | None]) -> tuple[NDArray[np.float64], NDArray[np.float64], set[int]]:
    """Each law as one float; how far rounding may have moved that; and the denominators that the laws use."""
    finite = [law if type(law) is FiniteLaw else None for law in laws]
    positions, reaches, denominators = _sketch_finite(finite)
    named = {k: law for k, law in enumerate(laws) if finite[k] is None and isinstance(law, NamedLaw)}
    for kind in {type(law) for law in named.values()}:
        owners = [k for k, law in named.items() if type(law) is kind]
        numbers = [number for k in owners for number in named[k].numbers]
        own = [int(number.q) for number in numbers]
        values, units = _floats_and_units(numbers, own)
        weights = np.arange(1, len(kind.fields) + 1) ** -0.3
        positions[owners] = values.reshape(len(owners), -1) @ weights
        reaches[owners] = units.reshape(len(owners), -1) @ weights
        denominators.update(own)
    return positions, reaches, denominators


def _sketch_finite(laws: list[FiniteLaw | None]) -> tuple[NDArray[np.float64], NDArray[np.float64], set[int]]:
    present = [law for law in laws if law is not None]
    rewards = [outcome.reward for outcome in present[0].outcomes] if present else []
    sizes = np.array([0 if law is None else len(law.places) for law in laws])
    owners = np.repeat(np.arange(len(laws)), sizes)
    places = np.fromiter(chain.from_iterable(law.places for law in present), np.intp)
    ranks = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    # A law's first probability follows from the others.
    numbers = rewards + [chance for law in present for chance in law.chances[1:]]
    denominators = [int(number.q) for number in numbers]
    values, units = _floats_and_units(numbers, denominators)
    later = ranks > 0
    used = np.concatenate([places, np.arange(len(rewards), len(numbers))])
    owners = np.concatenate([owners, owners[later]])
    # Unequal weights keep apart laws that have the same numbers in another order.
    weights = np.concatenate([(ranks + 1.0) ** -0.3, ranks[later] ** -0.7])
    positions = np.bincount(owners, weights * values[used], len(laws))
    reaches = np.bincount(owners, weights * units[used], len(laws)).astype(np.float64)
    return np.where(sizes > 0, positions, np.nan), reaches, set(denominators)


def _floats_and_units(numbers: list[fmpq], denominators: list[int]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The numbers as floats, and the unit to which each may have been rounded, or 0."""
    try:
        values = np.fromiter(map(float, numbers), np.float64)
    except OverflowError:
        values = np.array([float(number) if abs(number) < 10**300 else 0 for number in numbers])
    places = np.fromiter(map(_places, denominators), np.int64)
    units = np.where(places > 0, 10.0**-places, 0)
    values = values.clip(-1e30, 1e30)
    single = (places > 9) & (values.astype(np.float32) == values)
    complement = (
        (places > 9) & (values < 1) & (values > 0) & (abs((1 - values).astype(np.float32) + values - 1) < 1e-15)
    )
    return values, np.select([single, complement], [abs(values) * 2.0**-23, 2.0**-23], units)


@lru_cache(maxsize=4096)
def _places(denominator: int) -> int:
    """The decimal places of a number with this denominator if it may be a rounding, else 0."""
    if denominator <= _ROUND or 10**_MOST_PLACES % denominator:
        return 0
    return next(places for places in range(_MOST_PLACES + 1) if not 10**places % denominator)


def _digits(number: fmpq) -> int:
    return _places(int(number.q)) + magnitude(number) + 1


def _neighbours(
    positions: NDArray[np.float64], reaches: NDArray[np.float64], law_ids: NDArray[np.int32]
) -> Iterator[tuple[int, int, NDArray[np.intp]]]:
    """Each law with a finer one that is next to it in some cells and within its reach, and those cells."""
    if not reaches.any():
        return
    order = np.argsort(positions).astype(np.int32)
    ranks = np.argsort(order).astype(np.int32)
    by_cell = np.ascontiguousarray(ranks[law_ids].reshape(len(law_ids), -1).T)
    by_cell.sort()
    cells, steps = np.nonzero(by_cell[:, 1:] != by_cell[:, :-1])
    lower = order[by_cell[cells, steps]]
    upper = order[by_cell[cells, steps + 1]]
    gaps = positions[upper] - positions[lower] - 1e-15 * abs(positions[upper])
    for rounded, full in ((lower, upper), (upper, lower)):
        reach = reaches[rounded]
        close = np.flatnonzero((gaps < reach) & (reaches[full] < reach * 0.999))
        keys = rounded[close].astype(np.int64) * len(positions) + full[close]
        rising = np.argsort(keys, kind="stable")
        pairs, starts = np.unique(keys[rising], return_index=True)
        places = np.column_stack(np.divmod(cells[close[rising]], law_ids.shape[2]))
        for pair, own in zip(pairs.tolist(), np.split(places, starts[1:]), strict=False):
            yield pair // len(positions), pair % len(positions), own


def _differences(first: Law | None, second: Law | None) -> list[tuple[fmpq, fmpq]]:
    """The numbers that differ between two laws of one kind, with the same signals in the same order."""
    if isinstance(first, NamedLaw) and isinstance(second, NamedLaw):
        return [(ours, theirs) for ours, theirs in zip(first.numbers, second.numbers, strict=True) if ours != theirs]
    if not isinstance(first, FiniteLaw) or not isinstance(second, FiniteLaw) or len(first) != len(second):
        return []
    numbers = []
    for (ours, our_chance), (theirs, their_chance) in zip(first.items(), second.items(), strict=True):
        if ours.signal != theirs.signal:
            return []
        numbers += [(ours.reward, theirs.reward), (our_chance, their_chance)]
    return [(ours, theirs) for ours, theirs in numbers if ours != theirs]


def _is_rounding(rounded: fmpq, full: fmpq) -> bool:
    """Whether it is the other number rounded, up or down, to two digits or more."""
    places = _places(int(rounded.q))
    shifted = 10**places
    return places > 0 and _digits(rounded) > 1 and abs(rounded - full) * shifted < 1


def _is_plain_fraction(rounded: fmpq, full: fmpq, denominators: set[int]) -> bool:
    """Whether it is a rounding of a fraction such as 2/3, and the two are not just steps of one fine grid."""
    if not 10**_MOST_PLACES % full.q or not _is_rounding(rounded, full) or full.q**2 > 10 ** _places(int(rounded.q)):
        return False
    step = int(rounded.q.lcm(full.q))
    return all(denominator % step for denominator in denominators)


def _is_single_precision(rounded: fmpq, full: fmpq) -> bool:
    """Whether it is the other number after a passage through 32 bits, as 0.10000000149011612 is of 0.1."""
    if _places(int(rounded.q)) < 10 or abs(full) > 10**30 or float(rounded) == float(full):
        return False
    pairs = [(rounded, full)]
    # The complement of a probability has lost the same amount, unless it is too near 1 for 32 bits to show.
    if fmpq(1, 2**25) < rounded < 1:
        pairs.append((1 - rounded, 1 - full))
    return any(float(np.float32(float(longer))) == float(shorter) for shorter, longer in pairs)
