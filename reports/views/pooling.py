"""For a game of counts: the verdict with and without pooling, and where more trials would help."""

from collections.abc import Iterator

from certeq.checks.certificate.document import Certificate
from certeq.checks.design.advice import Pooling
from certeq.reports.blocks import Block, Heading, Paragraph, Table
from certeq.reports.verdict import growth_cell
from certeq.reports.wording import counted

_MOST_LINES = 15


def blocks(certificate: Certificate, pooling: Pooling) -> Iterator[Block]:
    yield Heading("From counts")
    unpooled = certificate.unpooled
    level = f"at level {float(pooling.level):g}"
    yield Paragraph(
        f"The verdict above is for the pooled game: in {counted(len(pooling.pools), 'place')}, parameters that the "
        f"data cannot tell apart {level} were given one law."
        if pooling.pools
        else f"Nothing was pooled {level}."
    )
    if unpooled and pooling.pools:
        yield Table(
            ("game", "C1", "C2", "MLE", "value-biased"), [_line("pooled", certificate), _line("unpooled", unpooled)]
        )
        if any(getattr(unpooled.conditions, name) > getattr(certificate.conditions, name) for name in ("C1", "C2")):
            yield Paragraph("The unpooled game looks safer only through differences that may be noise.", "caution")

    yield Paragraph(
        "The bounds take the estimated laws as exact. `certeq confirm` measures the loss that estimation error adds.",
        "caution",
    )


def _line(name: str, certificate: Certificate) -> tuple[str, ...]:
    """The conditions of the family, and each strategy under its worst parameter."""
    conditions, parameters = certificate.conditions, certificate.parameters
    mle = max(
        (c.mle for c in parameters), key=lambda loss: (loss.linear_rate or 0, loss.growth == "open", loss.bound or 0)
    )
    biased = max(
        (claims.value_biased for claims in parameters),
        key=lambda loss: (loss.growth != "bounded", loss.log_coefficient or 0, loss.bound or 0),
    )
    verdicts = ("holds" if holds else "fails" for holds in (conditions.C1, conditions.C2))
    return name, *verdicts, growth_cell(mle), growth_cell(biased)
