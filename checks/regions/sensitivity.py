"""How far one entry of a numeric game can move before a verdict changes, and which verdicts hang on an equality."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

import sympy
from flint import fmpq

from certeq.checks.conditions.choices import Choices, Refutation
from certeq.checks.conditions.solved import SolvedFamily, solve_family
from certeq.checks.regions.checker import Finding, SymbolicChecker, Verdicts, verdicts_of
from certeq.checks.regions.limits import MAX_MOVED_CELLS, MAX_MOVED_SIDE, MAX_PARAMETERS, can_move_an_entry
from certeq.checks.regions.moves import Move, Mover
from certeq.checks.regions.results import SymbolicResult
from certeq.checks.regions.sweep import sweep
from certeq.checks.regions.ties import tied_moves
from certeq.model.errors import LimitError
from certeq.model.family import Family
from certeq.model.options import refuse_too_large
from certeq.model.rationals import to_fraction
from certeq.model.results import HIDDEN, OPTIONAL
from certeq.symbolic.parametric.notation import Expression, algebraic
from certeq.symbolic.parametric.places import At, Beside
from certeq.symbolic.parametric.reals import Real

_MOST_EXAMINED_CELLS = 40_000
"""Entries are moved until this many cells have been examined, counting the whole family for each."""
_SIDES = (-1, 1)
_SAFETY = {False: 0, "none": 0, "some": 1, "all": 2, True: 2}

Answer = tuple[Verdicts, tuple[Verdicts, ...]]


@dataclass(frozen=True)
class Change:
    """A verdict before and after. `true` is the true parameter, or None for the whole family."""

    verdict: str
    true: str | None
    before: str | bool
    after: str | bool


@dataclass(frozen=True)
class Entry:
    """The number that moves: in this cell of these parameters, the probability of `outcome`, or else the mean."""

    parameters: tuple[str, ...]
    row: int
    column: int
    outcome: str | None
    value: Fraction


@dataclass(frozen=True)
class End:
    """One end of the interval. The changes come at `value` unless it is included, and then just past it."""

    value: Expression
    included: bool
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class Leeway:
    """The largest interval about the entry's value on which every verdict stays the same."""

    entry: Entry
    lower: End
    upper: End


@dataclass(frozen=True)
class SharedLaws:
    """Two parameters have equal laws in these rows of the column, by which C1(true) fails for some x* or for all.

    breaks_C3: whether C3(estimate) fails by them too, and so C2 at its value.
    """

    estimate: str
    true: str
    column: int
    rows: tuple[int, ...]
    breaks_C3: bool


@dataclass(frozen=True)
class Tie:
    """An entry whose least move changes verdicts."""

    entry: Entry
    down: tuple[Change, ...]
    up: tuple[Change, ...]


@dataclass(frozen=True, repr=False)
class Sensitivity(SymbolicResult):
    """How the verdicts of a game depend on its numbers.

    C1_choices, C2: of the whole family.
    ties: moves with which every pair of equal laws stays equal.
    splits: moves of a shared law in one parameter alone, with just the changes that are for the worse.
    untried: moves of entries that take part in a tie, but were past the limit.
    """

    view = "sensitivity"

    C1_choices: str
    C2: bool
    leeway: Leeway | None = field(metadata=OPTIONAL)
    shared_laws: tuple[SharedLaws, ...]
    ties: tuple[Tie, ...]
    splits: tuple[Tie, ...]
    untried: int
    family: Family = field(metadata=HIDDEN)


def sensitivity_of(family: Family, move: Move | None) -> Sensitivity:
    """The ties of a game, and the interval of the move if one is given.

    Pins play no part: a pinned x* would cease to be optimal as soon as an entry moved.
    """
    refuse_too_large(family)
    if move and not can_move_an_entry(family):
        raise LimitError(
            f"--entry is limited to {MAX_PARAMETERS} parameters, {MAX_MOVED_CELLS:,} cells in all, and "
            f"{MAX_MOVED_SIDE} actions for the player with fewer. Use a smaller family."
        )
    solved = solve_family(family.pinned([None] * len(family.names)))
    choices = Choices(solved, solved.x_star)
    mover = Mover(solved.family)
    answer = verdicts_of(choices)
    together, alone = tied_moves(solved, mover)
    allowed = _MOST_EXAMINED_CELLS // family.law_ids.size if can_move_an_entry(family) else 0
    ties = [_tie(mover, move, answer) for move in together[:allowed]]
    splits = [_for_the_worse(_tie(mover, move, answer)) for move in alone[: allowed - len(ties)]]
    return Sensitivity(
        answer[0].C1_choices,
        answer[0].C2,
        move and _leeway(mover, move, answer),
        tuple(_shared_laws(solved, choices)),
        tuple(tie for tie in ties if tie.down or tie.up),
        tuple(split for split in splits if split.down or split.up),
        len(together) + len(alone) - len(ties) - len(splits),
        family,
    )


def _shared_laws(solved: SolvedFamily, choices: Choices[fmpq]) -> Iterator[SharedLaws]:
    """For each failure, one set of equal laws that brings it about."""
    hidings = set(filter(None, solved.c3_failures))
    for witness in (*choices.by_true, choices.overall):
        if isinstance(witness, Refutation):
            hidings.update(demand for demand, weight in zip(witness.demands, witness.weights, strict=True) if weight)
        elif witness:
            hidings.add(witness.broken)
    names = solved.family.names
    for lower, higher, column in sorted(hidings):
        relevant = column in solved.relevant_columns[lower]
        yield SharedLaws(names[lower], names[higher], column, solved.relevant_rows[lower], relevant)


def _leeway(mover: Mover, move: Move, answer: Answer) -> Leeway:
    checker = SymbolicChecker(mover.family_of(move), on_line=True)
    lower, upper = (_end(checker, move, side, answer) for side in _SIDES)
    return Leeway(_entry(mover.family, move), lower, upper)


def _end(checker: SymbolicChecker, move: Move, side: int, answer: Answer) -> End:
    limit = move.limit(side)
    for sign_cell in sweep(checker, Real.of(move.value), None if limit is None else Real.of(limit), side):
        assert isinstance(sign_cell.place, At | Beside)
        changes = _changes(checker, answer, sign_cell.finding)
        if changes:
            return End(algebraic(sign_cell.place.number), isinstance(sign_cell.place, Beside), changes)
    return End(side * sympy.oo, False, ()) if limit is None else End(algebraic(Real.of(limit)), True, ())


def _tie(mover: Mover, move: Move, answer: Answer) -> Tie:
    checker = SymbolicChecker(mover.family_of(move), on_line=True)
    down, up = (
        ()
        if move.limit(side) == move.value
        else _changes(checker, answer, checker.examine(Beside(Real.of(move.value), side))[0])
        for side in _SIDES
    )
    return Tie(_entry(mover.family, move), down, up)


def _for_the_worse(tie: Tie) -> Tie:
    """The tie with only its changes for the worse. `shared_laws` already says that parting laws can mend one."""

    def worse(changes: tuple[Change, ...]) -> tuple[Change, ...]:
        return tuple(change for change in changes if _SAFETY[change.after] < _SAFETY[change.before])

    return replace(tie, down=worse(tie.down), up=worse(tie.up))


def _changes(checker: SymbolicChecker, answer: Answer, finding: Finding | str) -> tuple[Change, ...]:
    assert isinstance(finding, Finding), "a move stays within the games"
    before = (answer[0], *answer[1])
    after = (finding.statement.whole, *finding.statement.by_true)
    return tuple(
        Change(verdict, true, old, new)
        for true, olds, news in zip((None, *checker.family.names), before, after, strict=True)
        for verdict, old, new in zip(Verdicts._fields, olds, news, strict=True)
        if old != new
    )


def _entry(family: Family, move: Move) -> Entry:
    outcome = None if move.outcome is None else str(family.outcomes[move.outcome])
    names = tuple(family.names[parameter] for parameter in move.parameters)
    return Entry(names, move.row, move.column, outcome, to_fraction(move.value))
