"""Which theorems apply, and the story of each failure."""

from collections.abc import Callable, Iterator, Sequence

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.model.family import Family
from certeq.reports.blocks import Block, Paragraph, Table
from certeq.reports.failures import c1_story, c2_story
from certeq.reports.named_laws import source
from certeq.reports.verdict import GOOD_LEARNER
from certeq.reports.wording import at_least, at_most, counted, has_opponent, mix, some


def theorems_table(certificate: Certificate) -> Table:
    parameters = certificate.parameters

    def under(holds: Callable[[ParameterClaims], object]) -> str:
        names = [claims.name for claims in parameters if holds(claims)]
        if len(names) in (0, len(parameters)):
            return "every parameter" if names else "no parameter"
        return some(names) if len(names) <= 4 else f"{len(names):,} of {len(parameters):,} parameters"

    rows: list[tuple[str, ...]] = [
        ("Theorem 4.1", "C1", "The MLE's loss is bounded.", under(lambda claims: claims.C1)),
        ("Theorem 5.1", "nothing", "The value-biased loss is O(log n).", under(lambda _: True)),
        ("Theorem 5.2", "C2", "The value-biased loss is bounded.", under(lambda claims: claims.C2)),
    ]
    rows = [(source(certificate.game, theorem), *rest) for theorem, *rest in rows]
    own: list[tuple[str, str, Callable[[ParameterClaims], object]]] = [
        ("a trap within reach", "The MLE's loss is linear.", lambda c: c.mle.growth == "linear"),
        ("no trap that can close", "The MLE's loss is bounded.", lambda c: not c.C1 and c.mle.growth == "bounded"),
        (
            "no costly rival that lasts",
            "The value-biased loss is bounded.",
            lambda c: not c.C2 and c.value_biased.growth == "bounded",
        ),
        ("a plan that hides a rival", "The value-biased loss is logarithmic.", lambda c: c.value_biased.log_floor),
        (
            "a positive floor",
            "A learner that is good under all parameters pays log n.",
            lambda c: c.any_learner.log_coefficient,
        ),
    ]
    rows += [("certeq's own", needs, says, under(holds)) for needs, says, holds in own if any(map(holds, parameters))]
    return Table(("result", "needs", "says", "applies under"), rows, name="results", title="Results")


def failure_stories(certificate: Certificate, lines: Sequence[ParameterClaims], most: int) -> Iterator[Block]:
    """most: how many to tell for each condition. The parameters of `lines` come first."""
    family = certificate.game
    ranked = list({claims.name: claims for claims in (*lines, *certificate.parameters)}.values())
    trapped = [claims for claims in ranked if claims.C1_witness]
    for claims in trapped[:most]:
        yield Paragraph(f"{c1_story(certificate, claims)}{_harm(family, claims)}")
    yield from _untold("C1", len(trapped) - most)
    hidings = [(claims, claims.C3_witness) for claims in ranked if claims.C3_witness]
    for claims, witness in hidings[:most]:
        yield Paragraph(f"{c2_story(family, witness)} {_price(family, claims)}")
    yield from _untold("C2", len(hidings) - most)


def _untold(condition: str, others: int) -> Iterator[Block]:
    if others > 0:
        more = counted(others, "more parameter")
        yield Paragraph(f"{condition} fails in this way under {more}. The certificate has a witness for each.", "aside")


def _harm(family: Family, claims: ParameterClaims) -> str:
    rate = claims.mle.linear_rate
    if not rate:
        return " The MLE's loss is bounded." if claims.mle.growth == "bounded" else ""
    loses = "the worst opponent makes the MLE lose" if has_opponent(family) else "the MLE loses"
    if claims.largest_loss is None:
        return f" In the long run {loses} at least {at_least(rate)} a stage."
    ends = " to ".join(dict.fromkeys((at_least(rate), at_most(claims.largest_loss))))
    return f" In the long run {loses} {ends} a stage."


def _price(family: Family, claims: ParameterClaims) -> str:
    loss = claims.value_biased
    if loss.growth == "bounded":
        why = (
            "no costly overestimate can last"
            if loss.beta
            else "each departure that loses may rule a rival out for good"
        )
        return f"Yet {why}, so the value-biased loss is bounded."
    if not loss.log_floor:
        return "The value-biased loss is at most logarithmic. Whether it is bounded is left open."
    said = f"The value-biased loss is logarithmic: at least {at_least(loss.log_floor)}·log n in the limit."
    floor = claims.any_learner
    if floor.witness and floor.log_coefficient:
        lead = "Any"
        if has_opponent(family):
            lead = f"Against the optimal mix {mix(floor.witness.y, family.columns)}, any"
        said += f" {lead} {GOOD_LEARNER} loses at least {at_least(floor.log_coefficient)}·log n in the limit."
    if floor.log_coefficient_upper is not None:
        said += (
            f" No floor of the kind that holds for every learner is above {at_most(floor.log_coefficient_upper)}·log n."
        )
    return said
