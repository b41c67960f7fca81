"""What `certeq sensitivity` prints: an entry's leeway, and the verdicts that hang on an exact equality."""

from collections.abc import Iterator, Sequence

from certeq.checks.regions.sensitivity import Change, End, Entry, Leeway, Sensitivity, SharedLaws, Tie
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.model.laws import NamedLaw
from certeq.reports.blocks import Block, Bullets, Heading, Paragraph, Table
from certeq.reports.verdict import NOTHING_TO_LEARN, title
from certeq.reports.views.regions_wording import formula
from certeq.reports.wording import counted, short, some

_MOST_LINES = 12
_OUTCOMES = {True: "holds", False: "fails", "all": "holds for every x*", "some": "holds for some x*", "none": "fails"}


def blocks(result: Sensitivity) -> list[Block]:
    family = result.family
    if len(family.names) == 1:
        return [Heading(title(family)), NOTHING_TO_LEARN]
    leeway = _leeway(family, result.leeway) if result.leeway else ()
    scope = "The verdicts here are C1, C2 and C3. Bounds and traps can change while those stay."
    if not result.leeway:
        scope += " --entry PARAMETER ROW COLUMN says how far one entry can move."
    return [Heading(title(family)), *leeway, *_equalities(result), Paragraph(scope, "aside")]


def _leeway(family: Family, leeway: Leeway) -> Iterator[Block]:
    entry = leeway.entry
    lower = leeway.lower
    upper = leeway.upper
    subject = f"{_quantity(family, entry)} in {_cell(family, entry)}"
    if lower.value == upper.value:
        yield Paragraph(f"The verdicts hang on {subject} being exactly {short(entry.value)}.", "caution")
    else:
        interval = f"{'(['[lower.included]}{formula(lower.value)}, {formula(upper.value)}{')]'[upper.included]}"
        yield Paragraph(
            f"C1, C2 and C3 stay as they are while {subject}, now {short(entry.value)}, lies in {interval}.", "good"
        )
    ends = [_end(end, past) for end, past in ((lower, "below"), (upper, "above")) if end.changes]
    if ends:
        yield Bullets(ends)


def _end(end: End, past: str) -> str:
    return f"{f'Just {past}' if end.included else 'At'} {formula(end.value)}: {_changes(end.changes)}."


def _changes(changes: Sequence[Change]) -> str:
    """Those of the whole family if there are any, as they matter most."""
    shown = [change for change in changes if change.true is None and change.verdict != "C3"] or changes
    return some(
        (
            f"{change.verdict[:2]} {_OUTCOMES[change.after]}" + (f" under {quoted(change.true)}" if change.true else "")
            for change in shown
        ),
        3,
    )


def _equalities(result: Sensitivity) -> Iterator[Block]:
    family = result.family
    shared = result.shared_laws
    now = f"C1 {_OUTCOMES[result.C1_choices]} and C2 {_OUTCOMES[result.C2]}"
    if shared:
        yield Paragraph(
            f"{now}. That hangs on laws that are exactly equal. If no two parameters shared a law in any cell, both "
            "conditions would hold, but laws that nearly coincide can do much the same harm for a long time.",
            "caution",
        )
        rows = [_shared_cells(family, laws) for laws in shared[:_MOST_LINES]]
        yield Table(("equal laws of", "and of", "column", "rows", "what they break"), rows, _more(len(shared)))
    elif result.ties or result.splits or result.untried:
        yield Paragraph(f"{now}.")
    else:
        yield Paragraph(
            f"{now}. A small enough move of one entry changes no verdict, whether or not the laws equal to it move "
            "too. Moves of several entries at once were not tried.",
            "good",
        )
    if result.ties:
        yield Paragraph(
            "Some verdicts hang on an exact tie: the least move of an entry changes them, with equal laws kept equal.",
            "caution",
        )
        yield _moves(family, result.ties)
    if result.splits:
        yield Paragraph("The least error in a shared entry, in one parameter alone, can break a condition.", "caution")
        yield _moves(family, result.splits)
    if result.untried:
        moves = counted(result.untried, "move")
        yield Paragraph(f"Past the limit, {moves} of tied entries went untried. Try one with --entry.", "caution")


def _moves(family: Family, ties: Sequence[Tie]) -> Table:
    rows = [
        (
            f"{_quantity(family, tie.entry)} in {_cell(family, tie.entry)}",
            short(tie.entry.value),
            _changes(tie.down),
            _changes(tie.up),
        )
        for tie in ties[:_MOST_LINES]
    ]
    return Table(("entry", "now", "just below", "just above"), rows, _more(len(ties)))


def _shared_cells(family: Family, laws: SharedLaws) -> tuple[str, ...]:
    breaks = f"C1 under {laws.true}" + (f"; C2 and C3 under {laws.estimate}" if laws.breaks_C3 else "")
    return (
        laws.estimate,
        laws.true,
        family.columns[laws.column],
        some((family.rows[row] for row in laws.rows), 4),
        breaks,
    )


def _quantity(family: Family, entry: Entry) -> str:
    kind = "cost" if family.objective == "minimize" else "reward"
    if isinstance(family.cell_law(0, entry.row, entry.column), NamedLaw):
        return f"the mean {kind}"
    return f"the {kind}" if entry.outcome is None else f"the chance of {kind} {entry.outcome}"


def _cell(family: Family, entry: Entry) -> str:
    owners = some(map(quoted, entry.parameters), 2)
    return f"{family.row_label(entry.row)}, {family.column_label(entry.column)} of {owners}"


def _more(count: int) -> str:
    return f"The first {_MOST_LINES} of {count:,}; --json has all." if count > _MOST_LINES else ""
