"""Warnings and remedies that go with a certificate."""

from certeq.checks.certificate.advice import Advice
from certeq.checks.certificate.fragility import Fragility
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.reports.blocks import Block, Bullets, Paragraph
from certeq.reports.views import measured, repair, unknowns
from certeq.reports.wording import counted, short, some, stages_text

_MOST_WARNINGS = 4
_MOST_CHANGES = 4


def blocks(advice: Advice) -> list[Block]:
    return [
        *unknowns.between_levels(advice.between_levels),
        *unknowns.by_unknown(advice.certificate, advice.by_unknown),
        *remarks(advice),
    ]


def remarks(advice: Advice) -> list[Block]:
    """All but the answers by unknown, which a page puts nearer to its verdict."""
    return [
        *measured.what_to_measure(advice.certificate.game, advice.doubts),
        *fragile(advice),
        *_repair(advice),
        *adjustments(advice.certificate.game),
    ]


def _repair(advice: Advice) -> list[Block]:
    if advice.repair is None:
        return []
    caution = "The repair below is for the learner's model. The true games may have other traps, or none."
    return [Paragraph(caution, "caution")] * advice.repair.model_only + list(repair.blocks(advice.repair))


def fragile(advice: Advice) -> list[Block]:
    if not advice.fragile:
        return []
    items = [_close_call(advice.certificate.game, call) for call in advice.fragile[:_MOST_WARNINGS]]
    others = len(advice.fragile) - _MOST_WARNINGS
    if others > 0:
        items.append(f"{counted(others, 'verdict')} more; --advice writes them all.")
    return [Paragraph("Fragile: a condition holds only through laws that nearly coincide.", "caution"), Bullets(items)]


def _close_call(family: Family, call: Fragility) -> str:
    cells = f"{some(map(family.row_label, call.rows), 3)} of {family.column_label(call.column)}"
    text = f"{call.condition} under {quoted(call.true)} rests on telling it from {quoted(call.other)} at {cells}."
    if not call.trivial_until:
        return text
    strategy = "MLE's" if call.condition == "C1" else "value-biased"
    stages = stages_text(call.trivial_until)
    return f"{text} For {stages} stages, the {strategy} bound for every n is no better than the trivial n·max d."


def adjustments(family: Family) -> list[Block]:
    """The numbers that the number rule changed."""
    changes = family.adjustments
    listed = ", ".join(f"{change.given} as {short(change.read_as)}" for change in changes[:_MOST_CHANGES])
    if len(changes) <= _MOST_CHANGES:
        return [Paragraph(f"Read {listed}.", "aside")] if changes else []
    text = f"Read {len(changes):,} numbers that look machine-printed as fractions, such as {listed}."
    return [Paragraph(f"{text} `certeq solve --json` lists them all.", "aside")]
