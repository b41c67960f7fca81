"""Where side signals would mend the conditions."""

from certeq.checks.design.repair import Repair, Signals
from certeq.model.family import Family
from certeq.reports.blocks import Block, Paragraph, Table
from certeq.reports.wording import counted, some

_MOST_COLUMNS = 12


def blocks(repair: Repair) -> list[Block]:
    if repair.C1 is None:
        return [Paragraph("Nothing to repair: C1 and C2 hold.", "good")]
    # Unlike C1, C2 does not depend on x*. C1 implies it, so what C2 needs, C1 needs at every x*.
    as_for_c2 = repair.C2 is not None and len(repair.C2.cells) >= len(repair.C1.cells)
    for_every_x = as_for_c2 and repair.C2 is not None and repair.C2.least
    size = _size(repair.C1, for_every_x)
    lead = f"Repair: with x* as it is, a side signal that reveals the parameter would make C1 hold if given in {size}."
    if repair.C2 is None:
        return [Paragraph(lead), _table(repair.family, {"signals in rows": repair.C1})]
    if as_for_c2:
        return [Paragraph(f"{lead} C2 would then hold too."), _table(repair.family, {"signals in rows": repair.C1})]
    both = {"rows, for C1 and C2": repair.C1, "rows, for C2 alone": repair.C2}
    return [Paragraph(f"{lead} For C2 alone, give it in {_size(repair.C2, True)}."), _table(repair.family, both)]


def _size(signals: Signals, for_every_x: bool) -> str:
    size = counted(len(signals.cells), "cell")
    if len(signals.cells) == 1:
        return size
    if not signals.least:
        return f"{size} (none can be dropped; a smaller set may exist)"
    if for_every_x:
        return f"{size} (the search found no smaller set, for any x*)"
    return f"{size} (the search found no smaller set for this x*; with another, fewer may do)"


def _table(family: Family, sets: dict[str, Signals]) -> Table:
    columns = sorted({cell.column for signals in sets.values() for cell in signals.cells})
    rows = [
        [family.columns[column], *(_rows(family, signals, column) for signals in sets.values())]
        for column in columns[:_MOST_COLUMNS]
    ]
    more = len(columns) - len(rows)
    return Table(["column", *sets], rows, f"{counted(more, 'column')} more; --advice writes them all." if more else "")


def _rows(family: Family, signals: Signals, column: int) -> str:
    return some((family.rows[cell.row] for cell in signals.cells if cell.column == column), 10) or "none"
