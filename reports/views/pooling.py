"""For a game of counts: the verdict with and without pooling, and where more trials would help."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from certeq.checks.certificate.document import Certificate
from certeq.checks.design.advice import Pooling
from certeq.reports.blocks import Block, Heading, Paragraph, Table
from certeq.reports.verdict import growth_cell
from certeq.reports.wording import counted, some

if TYPE_CHECKING:
    from certeq.model.measurements import Difference

_MOST_LINES = 15


def blocks(certificate: Certificate, pooling: Pooling) -> Iterator[Block]:
    yield Heading("From counts")
    family, unpooled = certificate.game, certificate.unpooled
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

    deciding = _deciding_cells(certificate)
    entries = [(pool.parameters, f"≈{float(pool.rate):.3g}", pool.difference) for pool in pooling.pools]
    entries += [(gap.parameters, "left apart", gap) for gap in pooling.unsettled]
    entries.sort(key=lambda entry: not deciding(entry[0], entry[2]))
    rows = [
        (
            family.rows[gap.row],
            family.columns[gap.column],
            some((family.names[k] for k in members), 3),
            rate,
            f"{gap.gap:.2g}",
            "-" if gap.more_trials is None else f"{gap.more_trials:,}",
            "yes" * deciding(members, gap),
        )
        for members, rate, gap in entries[:_MOST_LINES]
    ]
    caption = "More trials: about how many of each parameter would settle the widest gap, if it is real."
    if len(entries) > len(rows):
        caption += f" These are {len(rows)} of {len(entries):,}; --advice writes all."
    if rows:
        yield Table(("row", "column", "parameters", "rate", "gap", "more trials", "in a failure"), rows, caption)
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


def _deciding_cells(certificate: Certificate) -> "Callable[[tuple[int, ...], Difference], bool]":
    """Whether a pool is one that the witness of a failed condition hides behind."""
    index, hidden = certificate.game.index, set()
    for claims in certificate.parameters:
        pairs = [(c1.estimate, c1.true, c1.column)] if (c1 := claims.C1_witness) else []
        pairs += [(c3.parameter, c3.rival, c3.column)] if (c3 := claims.C3_witness) else []
        for played, other, column in pairs:
            rows = certificate.parameters[index(played)].relevant_rows
            hidden |= {(row, column, index(played), index(other)) for row in rows}
    return lambda members, gap: any(
        (row, column) == (gap.row, gap.column) and played in members and other in members
        for row, column, played, other in hidden
    )
