"""The report on a certificate."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from certeq.checks.certificate.advice import advice_on
from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.checks.certificate.implied import with_implied_growth
from certeq.checks.conditions.confusion import confusion_graph
from certeq.checks.conditions.divergence_table import closed_forms
from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily, solve_family
from certeq.checks.measured.claims import Measured
from certeq.model.normal_form import game_digest
from certeq.model.rationals import to_fmpq, to_fraction
from certeq.model.version import VERSION
from certeq.reports.blocks import Block, Code, Figure, Heading, Paragraph, Table
from certeq.reports.named_laws import formulas_table, own_proofs, truncation
from certeq.reports.pages.evidence import Sampling, evidence_section
from certeq.reports.pages.game import game_section, strategies_section
from certeq.reports.pages.page import Report
from certeq.reports.pages.stories import failures_section, theorems_table
from certeq.reports.plots.confusion import MOST_AS_GRAPH, draw_confusion
from certeq.reports.plots.tradeoff import cloud_of, draw_tradeoff
from certeq.reports.selection import worst_first
from certeq.reports.verdict import assumptions, title, verdict
from certeq.reports.views import advice, measured, unknowns
from certeq.reports.views.certificate import horizon_table, loss_table
from certeq.reports.wording import at_least, at_most

_MOST_LINES = 12
_MOST_DATA_LINES = 48
_MOST_LISTED = 1000
_MOST_IN_GRAPH = 400


def family_report(certificate: Certificate, document: Mapping[str, Any], sampling: Sampling | None) -> Report:
    """document: the certificate's JSON, as it was verified. sampling: None leaves out all that is simulated."""
    if certificate.measured:
        return _measured_report(certificate, certificate.measured, document)
    certificate = with_implied_growth(certificate)
    family = certificate.game
    solved = solve_family(family.pinned(tuple(map(to_fmpq, claims.x_star)) for claims in certificate.parameters))
    lines = worst_first(certificate, _MOST_LINES)
    drawable = _fits_floats(certificate, solved)
    advised = advice_on(certificate)
    blocks = [
        *verdict(certificate),
        *unknowns.between_levels(advised.between_levels),
        theorems_table(certificate),
        *advice.remarks(advised),
        Paragraph(assumptions(family), "aside"),
        *unknowns.by_unknown(certificate, advised.by_unknown),
        *game_section(certificate, lines),
        *strategies_section(certificate, lines),
        *failures_section(certificate, lines),
        *_confusion(solved),
        *_constants(certificate, solved, lines, drawable),
        Heading("Bounds on the loss", "proven"),
        loss_table(certificate, lines),
        *([horizon_table(certificate, lines)] if certificate.horizon else []),
        *(evidence_section(certificate, solved, sampling) if sampling and drawable else []),
        *_how_to_verify(certificate),
    ]
    if len(lines) < len(certificate.parameters):
        listed = certificate.parameters[:_MOST_LISTED]
        heading = "Every parameter" if len(listed) == len(certificate.parameters) else "The first parameters"
        blocks += [Heading(heading, "proven"), loss_table(certificate, listed)]
    return Report(title(family), blocks, document)


def _measured_report(certificate: Certificate, claims: Measured, document: Mapping[str, Any]) -> Report:
    """With counts, only what holds for the true games is shown. What holds for the model would read as a promise."""
    family = certificate.game
    blocks = [
        *measured.verdict(certificate, claims),
        Paragraph(measured.assumptions(family), "aside"),
        Heading("Bounds on the loss", "proven"),
        *measured.loss_table(certificate, claims),
        *advice.blocks(advice_on(certificate)),
        Heading("The data"),
        measured.interval_table(family, claims, _MOST_DATA_LINES),
        *_how_to_verify(certificate),
    ]
    return Report(title(family), blocks, document)


def _fits_floats(certificate: Certificate, solved: SolvedFamily) -> bool:
    bounds = (loss.bound for claims in certificate.parameters for loss in (claims.mle, claims.value_biased))
    sizes = [to_fraction(information_of(solved).scale), certificate.lemma_6_1.M, certificate.lemma_6_1.delta, *bounds]
    return all(1e-150 < size < 1e150 for size in sizes if size)


def _confusion(solved: SolvedFamily) -> Iterator[Block]:
    yield Heading("Who can be mistaken for whom", "proven")
    names = solved.family.names
    if len(names) > _MOST_IN_GRAPH:
        yield Paragraph("There are too many parameters to draw. In Python, certeq.confusion_graph gives the graph.")
        return
    graph = confusion_graph(solved)
    if not graph.number_of_edges():
        yield Paragraph("Nobody, given time. Under any wrong estimate, every column gives some information against it.")
    else:
        order = [names[k] for k in solved.ranks.argsort(kind="stable")]
        mark = "An arrow runs from a true parameter to" if len(names) <= MOST_AS_GRAPH else "A mark pairs a truth with"
        caption = f"{mark} an estimate under whose optimal play some column shows no difference between the two."
        height = 1.3 if len(names) == 2 else 2.8 if len(names) < 7 else 4
        yield Figure("confusion", partial(draw_confusion, graph=graph, order=order), caption, (7, height))


def _constants(
    certificate: Certificate, solved: SolvedFamily, lines: Sequence[ParameterClaims], drawable: bool
) -> Iterator[Block]:
    yield Heading("Loss against information", "proven")
    yield Paragraph(
        "An estimate whose value is at least the true one never loses without learning: d ≤ M·I (Lemma 5.2). "
        "One of better value even gains where it learns little enough: d ≤ −δ + M·I (Lemma 6.1)."
    )
    owners: list[tuple[str, Certificate | ParameterClaims]] = [(claims.name, claims) for claims in lines]
    rows = [
        (name, at_most(owner.lemma_5_2.M, 6), at_most(owner.lemma_6_1.M, 6), at_least(owner.lemma_6_1.delta, 6))
        for name, owner in [*owners, ("all together", certificate)]
    ]
    caption = f"{truncation(certificate.game, certificate.M0)} Where no value is better, any M and δ serve."
    yield Table(("if true", "Lemma 5.2: least M", "Lemma 6.1: M", "δ"), rows, caption)
    formulas = closed_forms(certificate.game)
    if formulas:
        yield own_proofs(each.law for each in formulas)
        yield formulas_table(formulas)
    if not drawable:
        yield Paragraph("This game's numbers are beyond the range of a plot.", "aside")
        return
    cloud = cloud_of(certificate, information_of(solved))
    if cloud:
        sample = " (a sample, with all that decide M)" if len(cloud.points) < cloud.count else ""
        caption = (
            f"Left: the {cloud.count:,} inequalities of Lemma 6.1 as points{sample}, all on or below the line. "
            "Right: the frontier of the pairs for which that holds."
        )
        yield Figure("information", partial(draw_tradeoff, cloud=cloud), caption, (7, 3))


def _how_to_verify(certificate: Certificate) -> Iterator[Block]:
    yield Heading("How to verify this")
    yield Paragraph(
        "The certificate holds the game, each claim and its witness. The verifier, which uses no solver, accepted it "
        "when this report was made. The HTML form of the report embeds it, and the check command writes it as JSON. "
        "To check it again, and that it is about your game:"
    )
    yield Code("certeq verify report.html --game GAME\ncerteq verify certificate.json --game GAME")
    yield Paragraph("That checks the certificate, and not the text or the pictures of a report.")
    yield Paragraph(
        f"Made by certeq {VERSION}. Game: {game_digest(certificate.game)}. Theorems and conditions are those "
        "of N. Shimkin and A. Shwartz, “Asymptotically Efficient Adaptive Strategies in Repeated Games, Part I: "
        "Certainty Equivalence Strategies”. C2 is read to include the true parameter itself. The numeric bounds, the "
        "proofs of linear loss, the floors and the worst case are certeq's own results, and not the paper's.",
        "aside",
    )
