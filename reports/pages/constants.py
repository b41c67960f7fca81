"""The details behind the bounds: who can be mistaken for whom, and the lemmas' constants."""

from collections.abc import Iterator, Sequence
from functools import partial

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.checks.conditions.divergence_table import closed_forms
from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.reports.blocks import Block, Figure, Panels, Paragraph, Table
from certeq.reports.named_laws import formulas_table, truncation
from certeq.reports.plots.tradeoff import cloud_of, draw_cloud, draw_frontier
from certeq.reports.wording import at_least, at_most, has_opponent

_MOST_DRAWN = 100
"""With more parameters, these pictures are a blur of pairs, and take longer than the check."""
_PANEL = (3.5, 2.8)


def confusion(solved: SolvedFamily) -> Iterator[Block]:
    names = solved.family.names
    if len(names) > _MOST_DRAWN:
        yield Paragraph("There are too many parameters to draw. In Python, certeq.confusion_graph gives the graph.")
        return

    from certeq.checks.conditions.confusion import confusion_graph
    from certeq.reports.plots.confusion import MOST_AS_GRAPH, draw_confusion

    graph = confusion_graph(solved)
    opposed = has_opponent(solved.family)
    if not graph.number_of_edges():
        informs = "every column" if opposed else "play"
        yield Paragraph(f"Under any wrong estimate, {informs} gives some information against it.")
        return
    order = [names[k] for k in solved.ranks.argsort(kind="stable")]
    mark = "An arrow runs from a true parameter to" if len(names) <= MOST_AS_GRAPH else "A mark pairs a truth with"
    how = "under whose optimal play some column" if opposed else "whose optimal play"
    caption = f"{mark} an estimate {how} shows no difference between the two."
    height = 1.5 if len(names) == 2 else 2.8 if len(names) < 7 else 4.6
    size = (4.2 if len(names) < 7 else 5, height)
    yield Figure("confusion", partial(draw_confusion, graph=graph, order=order), caption, size)


def constants(
    certificate: Certificate, solved: SolvedFamily, lines: Sequence[ParameterClaims], drawable: bool
) -> Iterator[Block]:
    family = certificate.game
    forms = "the forms of " * bool(family.named_kinds)
    yield Paragraph(
        "An estimate whose value is at least as good as the true one never loses without learning: d ≤ M·I. "
        "One of better value even gains where it learns little enough: d ≤ −δ + M·I. "
        f"These are {forms}Lemmas 5.2 and 6.1."
    )
    owners: list[tuple[str, Certificate | ParameterClaims]] = [(claims.name, claims) for claims in lines]
    rows = [
        (name, at_most(owner.lemma_5_2.M, 6), at_most(owner.lemma_6_1.M, 6), at_least(owner.lemma_6_1.delta, 6))
        for name, owner in [*owners, ("all together", certificate)]
    ]
    caption = f"{truncation(family, certificate.M0)} Where no value is better, any M and δ serve."
    yield Table(("if true", "Lemma 5.2: least M", "Lemma 6.1: M", "δ"), rows, caption, "constants", "Constants")
    formulas = closed_forms(family)
    if formulas:
        yield formulas_table(formulas).titled("divergences", "Divergences in closed form")
    if not drawable:
        yield Paragraph("This game's numbers are beyond the range of a plot.", "aside")
    elif len(family.names) <= _MOST_DRAWN:
        yield from _tradeoff(certificate, solved)


def _tradeoff(certificate: Certificate, solved: SolvedFamily) -> Iterator[Block]:
    cloud = cloud_of(certificate, information_of(solved))
    if not cloud:
        return
    sample = " (a sample, with all that decide M)" if len(cloud.points) < cloud.count else ""
    points = f"The {cloud.count:,} inequalities of Lemma 6.1 as points{sample}, all on or below the line."
    frontier = "The frontier of the pairs for which that holds."
    panels = [
        Figure("information", partial(draw_cloud, cloud=cloud), points, _PANEL),
        Figure("frontier", partial(draw_frontier, cloud=cloud), frontier, _PANEL),
    ]
    yield Panels("information", panels, f"{points} {frontier}")
