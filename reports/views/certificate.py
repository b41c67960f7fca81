"""What `certeq check` prints: the verdict, why, and a line for each parameter."""

from collections.abc import Sequence

from certeq.checks.certificate.advice import advice_on
from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.checks.measured.claims import Measured
from certeq.reports.blocks import Block, Bullets, Heading, Paragraph, Table
from certeq.reports.failures import c1_story, c2_story
from certeq.reports.named_laws import own_proofs, truncation
from certeq.reports.selection import selection, worst_first
from certeq.reports.trivial import bound_cell
from certeq.reports.verdict import GOOD_LEARNER, assumptions, growth_cell, spoken_of, title, verdict
from certeq.reports.views import advice, measured, unknowns
from certeq.reports.wording import at_least, at_most, capped, mix, short
from certeq.symbolic.strategies import certified_strategies

_MOST_LINES = 12


def blocks(certificate: Certificate) -> list[Block]:
    if certificate.measured:
        return _from_counts(certificate, certificate.measured)
    family = certificate.game
    advised = advice_on(certificate)
    by_unknown = list(unknowns.by_unknown(certificate, advised.by_unknown))
    lines = worst_first(certificate, _MOST_LINES)
    if by_unknown and len(lines) < len(certificate.parameters):
        # The answers by unknown stand for the games that the verdict does not name.
        lines = lines[: len(set(spoken_of(certificate)))]
    stories = _stories(certificate)
    return [
        Heading(title(family)),
        *verdict(certificate),
        *unknowns.between_levels(advised.between_levels),
        *([Bullets(stories)] if stories else []),
        *by_unknown,
        *([Heading("By game", "proven")] if by_unknown else []),
        conditions_table(certificate, lines, _constants(certificate)),
        loss_table(certificate, lines),
        *([horizon_table(certificate, lines)] if certificate.horizon else []),
        *advice.remarks(advised),
        Paragraph(assumptions(family), "aside"),
        *([own_proofs(kind.kind for kind in family.named_kinds)] if family.named_kinds else []),
    ]


def _from_counts(certificate: Certificate, claims: Measured) -> list[Block]:
    """Only what holds for the true games. What holds for the learner's model would read as a promise."""
    return [
        Heading(title(certificate.game)),
        *measured.verdict(certificate, claims),
        *measured.loss_table(certificate, claims),
        *advice.blocks(advice_on(certificate)),
        Paragraph(measured.assumptions(certificate.game), "aside"),
    ]


def _stories(certificate: Certificate) -> list[str]:
    conditions = certificate.conditions
    stories = [c1_story(certificate, conditions)]
    if conditions.C2_witness:
        stories.append(c2_story(certificate.game, conditions.C2_witness))
    if conditions.C1 and conditions.C1_choices == "some":
        stories.append("C1 holds for the x* below, but not for every optimal choice: play these.")
    return [story for story in stories if story]


def _constants(certificate: Certificate) -> str:
    whole = certificate.lemma_6_1
    if certificate.game.named_kinds:
        return (
            f"d ≤ M·I with M = {at_most(certificate.lemma_5_2.M, 4)}; d ≤ −δ + M·I with M = {at_most(whole.M, 4)}, "
            f"δ = {at_least(whole.delta, 4)}. {truncation(certificate.game, certificate.M0)}"
        )
    return (
        f"Lemma 5.2: M = {at_most(certificate.lemma_5_2.M, 4)}. "
        f"Lemma 6.1: M = {at_most(whole.M, 4)}, δ = {at_least(whole.delta, 4)}. M0 = {short(certificate.M0)}."
    )


def conditions_table(certificate: Certificate, lines: Sequence[ParameterClaims], caption: str) -> Table:
    family = certificate.game
    rows = [
        (
            claims.name,
            short(claims.value),
            mix(claims.x_star, family.rows, 3),
            *("holds" if holds else "fails" for holds in (claims.C1, claims.C2, claims.C3)),
        )
        for claims in lines
    ]
    if len(lines) < len(certificate.parameters):
        c1 = sum(not claims.C1 for claims in certificate.parameters)
        c2 = sum(not claims.C2 for claims in certificate.parameters)
        caption = f"{selection(certificate, lines)}C1 fails under {c1:,}, and C2 under {c2:,}. {caption}"
    value = "value (cost)" if family.objective == "minimize" else "value"
    return Table(("if true", value, "optimal play x*", "C1", "C2", "C3"), rows, caption)


def loss_table(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Table:
    strategies = certified_strategies()
    header = ["if true", *(strategy.label for strategy in strategies)]
    rows = [
        [claims.name, *(growth_cell(claims.loss_of(each.name), claims.largest_loss) for each in strategies)]
        for claims in lines
    ]
    floors = [claims.any_learner.log_coefficient for claims in lines]
    if any(floors):
        header.append("any good learner")
        for row, floor in zip(rows, floors, strict=True):
            row.append(f"≳ {at_least(floor)}·log n" if floor else "")
    caption = selection(certificate, lines)
    caption += f"The worst-case loss in n stages, with the bias exponent {short(certificate.exponent)}."
    if any("log n" in cell or "·n" in cell for row in rows for cell in row[1:]):
        caption += " Rates hold only in the limit, and a true one may be above a figure marked ≥ or ≳."
    if any(floors):
        caption += f" A good learner is any {GOOD_LEARNER}."
    return Table(header, rows, caption)


def horizon_table(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Table:
    horizon = certificate.horizon or 0
    strategies = certified_strategies()
    rows = []
    for claims in lines:
        cells = [bound_cell(claims.loss_of(each.name).bound_at_horizon, claims, horizon) for each in strategies]
        trivial = "" if claims.largest_loss is None else capped(horizon * claims.largest_loss)
        rows.append([claims.name, *cells, trivial])
    header = ("if true", *(strategy.label for strategy in strategies), "trivial n·max d")
    return Table(header, rows, f"{selection(certificate, lines)}The worst-case loss at n = {horizon:,}.")
