"""The sections that end every report on a certificate: how to check it, and what a paper may say."""

from collections.abc import Iterator

from certeq.checks.certificate.document import Certificate
from certeq.model.normal_form import game_digest
from certeq.model.version import VERSION
from certeq.reports.blocks import Block, Code, Fold, Heading, Paragraph
from certeq.reports.pages.proposition import PAPER, proposition


def closing_sections(certificate: Certificate, brief: bool) -> Iterator[Block]:
    """They end with the heading of the details. brief: whether the proposition is the first of those."""
    digest = game_digest(certificate.game)
    yield Heading("How to check it")
    yield Paragraph(
        "The certificate holds the game, each claim and its witness. The verifier, which uses no solver, accepted it "
        "when this report was made. The HTML form of the report embeds it, and the check command writes it as JSON. "
        "This checks it again, and that it is about your game, but not the report's text or pictures:"
    )
    yield Code("certeq verify report.html --game GAME\ncerteq verify certificate.json --game GAME")
    credit = Paragraph(f"Made by certeq {VERSION}. Game: {digest}. {_credit(certificate)}", "aside")
    statement = proposition(certificate, digest)
    if not statement.claims:
        yield from (credit, Heading("Details"))
    elif brief:
        yield from (Heading("Details"), Fold("For a paper, with the sources", [statement, credit], "proven"))
    else:
        yield from (credit, Heading("For a paper", "proven"), statement, Heading("Details"))


def _credit(certificate: Certificate) -> str:
    reading = "C2 is read to include the true parameter itself."
    if certificate.measured or certificate.game.named_kinds:
        return f"The conditions are those of {PAPER}. {reading} Every result is certeq's own, and not the paper's."
    return (
        f"Theorems and conditions are those of {PAPER}. {reading} The numeric bounds, the proofs of linear loss, the "
        "floors and the worst case are certeq's own results, and not the paper's."
    )
