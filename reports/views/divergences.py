"""The table of `certeq divergences`."""

from fractions import Fraction

from certeq.checks.conditions.divergence_table import Divergences, Interval
from certeq.model.errors import quoted
from certeq.reports.blocks import Block, Paragraph, Table
from certeq.reports.named_laws import formulas_table, truncation
from certeq.reports.wording import counted, short

_MOST_LINES = 60


def blocks(result: Divergences) -> list[Block]:
    entries = [(estimate.name, entry) for estimate in result.parameters for entry in estimate.columns]
    traps = [(name, entry) for name, entry in entries if entry.d.lower > 0 and entry.I.upper == 0]
    if traps:
        name, entry = max(traps, key=lambda trap: trap[1].d.lower)
        lead = Paragraph(
            f"When {quoted(result.true)} is true, C1 fails: with the estimate {quoted(name)}, "
            f"{result.family.column_label(entry.column)} loses {_shown(entry.d)} a stage and gives no information.",
            "bad",
        )
    else:
        lead = Paragraph(f"When {quoted(result.true)} is true, C1 holds: every loss comes with information.", "good")
    caption = f"Per stage, playing x* of the estimate. I is truncated at M0 = {short(result.M0)}; Î is not."
    if result.formulas:
        caption = f"Per stage, playing x* of the estimate. {truncation(result.family, result.M0)}"
    if len(entries) > _MOST_LINES:
        caption += f" These lose most for what they learn, of {counted(len(entries), 'line')}; --json has all."
        entries.sort(key=lambda line: (line[1].d.lower <= 0, line[1].I.upper / (line[1].d.lower or 1)))
    rows = [
        (name, result.family.columns[entry.column], *map(_shown, (entry.d, entry.I, entry.I_hat)))
        for name, entry in entries[:_MOST_LINES]
    ]
    formulas = [formulas_table(result.formulas)] if result.formulas else []
    return [lead, Table(("estimate", "column", "loss d", "information I", "Î"), rows, caption), *formulas]


def _shown(interval: Interval) -> str:
    return short(interval.upper) if isinstance(interval.upper, Fraction) else "∞"
