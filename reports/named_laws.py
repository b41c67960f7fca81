"""What is said of a family with named laws, such as Gaussian rewards."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from certeq.model.family import Family
from certeq.model.laws import NamedLaw
from certeq.reports.blocks import Paragraph, Table
from certeq.reports.wording import short

if TYPE_CHECKING:
    from certeq.symbolic.named_laws import Formulas

_OWN_RESULTS = {"Theorem 4.1": "B2", "Theorem 5.1": "B3", "Theorem 5.2": "B4"}


def source(family: Family, theorem: str) -> str:
    """The paper's theorem, or the result of this project that takes its place for named laws."""
    return f"certeq's own {_OWN_RESULTS[theorem]}" if family.named_kinds else theorem


def own_proofs(kinds: Iterable[str]) -> Paragraph:
    """kinds: how each named law is called."""
    return Paragraph(
        f"This game has {' and '.join(kinds)} laws, and the paper assumes finitely many rewards. So every claim here "
        "rests on certeq's own proofs (docs/theory/named-laws.md), and for those laws I is Î wherever that is finite.",
        "aside",
    )


def truncation(family: Family, level: Fraction) -> str:
    """A sentence on what I is."""
    if not family.named_kinds:
        return f"I is truncated at M0 = {short(level)}."
    finite = f" In a cell with finite laws it is truncated at M0 = {short(level)}." if family.outcomes else ""
    may_be_infinite = any(isinstance(law, NamedLaw) and not law.mean and law.is_certain for law in family.laws)
    infinite = f", or where that is ∞, {short(level)} times the chance of an excluded count" if may_be_infinite else ""
    return f"I is Î{infinite}.{finite}"


def formulas_table(formulas: Sequence["Formulas"]) -> Table:
    rows = [
        line
        for each in formulas
        for line in (
            (each.law, "given", each.given),
            ("", "Î", _readable(each.I_hat)),
            ("", "h_s", _readable(each.h_s)),
        )
    ]
    return Table(("law", "", "in one cell"), rows, "A mixed row averages these over its cells. The bounds use h_s.")


def _readable(formula: str) -> str:
    return formula.replace("**2", "²").replace("**", "^").replace("*", "·").replace("-", "−")
