"""`certeq.regions` and `certeq.sensitivity`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from flint import fmpq

from certeq.checks.regions.describe import neighbourhood_of, pieces_of
from certeq.checks.regions.limits import refuse_too_large
from certeq.checks.regions.moves import Move, Mover
from certeq.checks.regions.results import Regions
from certeq.checks.regions.sensitivity import Sensitivity, sensitivity_of
from certeq.files.loading import load, load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.family import Family
from certeq.model.numbers import Number, read_number
from certeq.model.parametric import ParametricFamily
from certeq.symbolic.parametric.notation import rational


@takes_reading
def regions(
    family: GameSource,
    *,
    at: Mapping[Any, object] | None = None,
    formulas: bool = False,
    **reading: Unpack[Reading],
) -> Regions:
    """Find the solutions and the verdicts as the symbols of a family vary, exactly.

    Args:
        family: games with free symbols, as anything that `load` takes.
        at: a point to look about. A symbol that it leaves out is at the centre of its range.
        formulas: put the closed forms in the JSON and the printed form. Each piece has `.closed_forms(true)` anyway.
        **reading: the keywords of `load`.

    Returns:
        A `Regions`. With one free symbol, its `pieces` cover the range with single points and open intervals. With
        several, or with `at`, its `around` has the formulas about one point and the conditions under which they hold.

    Raises:
        InputError: if the game or an option is unusable, or no symbol is free.

    Example:
        >>> piece = certeq.regions("scanner-range").pieces[1]
        >>> piece.from_, piece.to, piece.C1
        (0, 1/10, False)
    """
    game = load(family, **reading)
    if not isinstance(game, ParametricFamily):
        raise InputError(
            "the game has no free symbol. Declare one, as in `symbols: {p: [0, 1]}`, and use it in the entries; "
            "or see how far one entry can move with `certeq sensitivity`."
        )
    if not isinstance(at, Mapping | None):
        raise InputError(f'at: {quoted(at)} is not a mapping. Give values by name, as in {{"p": "1/3"}}.')
    refuse_too_large(game)
    ranges = {name: (rational(low), rational(high)) for name, low, high in game.symbols}
    if len(ranges) == 1 and not at:
        return Regions(ranges, pieces_of(game), None, game, formulas)
    return Regions(ranges, (), neighbourhood_of(game, _point(game, at or {})), game, formulas)


def _point(family: ParametricFamily, at: Mapping[Any, object]) -> tuple[fmpq, ...]:
    with located("--at"):
        family.at(at)
    given = {str(name): read_number(value, "--at") for name, value in at.items()}
    return tuple(given.get(name, (low + high) / 2) for name, low, high in family.symbols)


@takes_reading
def sensitivity(
    family: GameSource,
    *,
    entry: Sequence[str | int] | None = None,
    outcome: Number | None = None,
    shared: bool = False,
    **reading: Unpack[Reading],
) -> Sensitivity:
    """Find which verdicts hang on an exact equality, and how far one entry can move before any verdict changes.

    Args:
        family: the games, as anything that `load` takes.
        entry: a parameter, a row and a column, by name; rows and columns also by position.
        outcome: the outcome whose probability moves, as in 1 or "1@alarm"; the others keep their proportions.
            By default it is the cell's largest, and a certain reward or a named law's mean moves itself.
        shared: move the entry in every parameter that has the same law in that cell.
        **reading: the keywords of `load`.

    Returns:
        A `Sensitivity`. Its `leeway` is the answer for `entry`.

    Raises:
        InputError: if the game or an option is unusable.

    Example:
        >>> leeway = certeq.sensitivity("inspection", entry=("weak-scanner", 0, 0)).leeway
        >>> leeway.entry.value, leeway.lower.value
        (Fraction(3, 5), 3/5)
    """
    game = load_family(family, **reading)
    if entry is None and (shared or outcome is not None):
        raise InputError(f"--{'shared' if shared else 'outcome'} is about one entry. Add --entry PARAMETER ROW COLUMN.")
    return sensitivity_of(game, None if entry is None else _move(game, entry, outcome, shared)).about(game)


def _move(family: Family, entry: Sequence[object], outcome: object, shared: bool) -> Move:
    if isinstance(entry, str) or len(entry) != 3:
        raise InputError(f"entry: {quoted(entry)} is not a parameter, a row and a column. Give all three.")
    with located("--entry"):
        cell = (
            family.index(entry[0]),
            _position("row", entry[1], family.rows),
            _position("column", entry[2], family.columns),
        )
    with located("--outcome"):
        return Mover(family).move(*cell, None if outcome is None else _outcome(family, outcome), shared=shared)


def _position(kind: str, given: object, names: Sequence[str]) -> int:
    """Text is a name before it is a position."""
    positions = {str(k): k for k in range(len(names))}
    if isinstance(given, str):
        positions |= {name: k for k, name in enumerate(names)}
    if str(given) not in positions:
        raise unknown(kind, given, names)
    return positions[str(given)]


def _outcome(family: Family, given: object) -> int:
    if not family.outcomes:
        raise InputError(f"the game has only {family.laws[0].kind} laws, whose means are what moves. Name no outcome.")
    reward, _, signal = str(given).partition("@")
    wanted = read_number(reward, ""), signal.strip()
    if wanted not in family.outcomes:
        raise unknown("outcome", given, map(str, family.outcomes))
    return family.outcomes.index(wanted)
