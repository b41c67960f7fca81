"""Which theorems apply, and the story of each failure."""

from collections.abc import Callable, Iterator, Sequence

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.reports.blocks import Block, Heading, Paragraph, Table
from certeq.reports.verdict import c1_story, c2_story
from certeq.reports.wording import at_least, counted, mix, some

_MOST_STORIES = 4


def theorems_table(certificate: Certificate) -> Table:
    parameters = certificate.parameters

    def under(holds: Callable[[ParameterClaims], object]) -> str:
        names = [claims.name for claims in parameters if holds(claims)]
        if len(names) in (0, len(parameters)):
            return "every parameter" if names else "no parameter"
        return some(names) if len(names) <= 4 else f"{len(names):,} of {len(parameters):,} parameters"

    rows = [
        ("Theorem 4.1", "C1", "The MLE's loss is bounded.", under(lambda claims: claims.C1)),
        ("Theorem 5.1", "nothing", "The value-biased loss is O(log n).", under(lambda _: True)),
        ("Theorem 5.2", "C2", "The value-biased loss is bounded.", under(lambda claims: claims.C2)),
    ]
    own: list[tuple[str, str, Callable[[ParameterClaims], object]]] = [
        ("a trap within reach", "The MLE's loss is linear.", lambda c: c.mle.growth == "linear"),
        ("no trap within reach", "The MLE's loss is bounded.", lambda c: not c.C1 and c.mle.growth == "bounded"),
        ("β = 0", "The value-biased loss is bounded.", lambda c: not c.C2 and c.value_biased.growth == "bounded"),
        ("a positive floor", "No learner avoids log n.", lambda c: c.any_learner.log_coefficient),
    ]
    rows += [("certeq's own", needs, says, under(holds)) for needs, says, holds in own if any(map(holds, parameters))]
    return Table(("result", "needs", "says", "applies under"), rows)


def failures_section(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Iterator[Block]:
    family, parameters = certificate.game, certificate.parameters
    # The parameters that the tables show come first.
    ranked = list({claims.name: claims for claims in (*lines, *parameters)}.values())
    traps = [f"{story} {_fate(family, claims)}" for claims in ranked if (story := c1_story(family, claims))]
    hidings = [f"{c2_story(family, claims)} {_price(family, claims)}" for claims in ranked if not claims.C3]
    if traps or hidings:
        yield Heading("Where the conditions fail", "proven")
    for name, stories in (("C1", traps), ("C2", hidings)):
        yield from map(Paragraph, stories[:_MOST_STORIES])
        if (others := len(stories) - _MOST_STORIES) > 0:
            more = counted(others, "more parameter")
            yield Paragraph(f"{name} fails in this way under {more}. The certificate has a witness for each.", "aside")


def _fate(family: Family, claims: ParameterClaims) -> str:
    witness = claims.mle.witness
    if witness and witness.trap and claims.mle.linear_rate:
        first = witness.trap.states[0]
        how = (
            f"The opponent can lead the MLE into such a trap, starting with {family.column_label(first.column)}"
            if first.moves
            else f"The MLE starts in such a trap, at {quoted(family.names[first.estimate])}"
        )
        return f"{how}, and in the long run it loses at least {at_least(claims.mle.linear_rate)} a stage."
    if claims.mle.growth == "bounded":
        return "Yet no history leads the MLE there, so its loss is bounded."
    return "Whether the MLE can be led there, and kept there, is open."


def _price(family: Family, claims: ParameterClaims) -> str:
    if (floor := claims.any_learner.witness) and claims.any_learner.log_coefficient:
        return (
            f"Against the optimal mix {mix(floor.y, family.columns)}, any learner that does well under all parameters "
            f"pays at least {at_least(claims.any_learner.log_coefficient)}·log n for that."
        )
    if claims.value_biased.growth == "bounded":
        return "Yet each departure that loses may rule a rival out for good, so the loss is bounded."
    return "The value-biased loss is at most logarithmic. Whether it is bounded is open."
