"""What `certeq verify` proved, or why it refused."""

import re
from collections import Counter

from certeq.checks.verifier.claims import Claim, Verification
from certeq.model.rationals import read_literal
from certeq.reports.blocks import Block, Bullets, Paragraph, Table
from certeq.reports.named_laws import own_proofs
from certeq.reports.wording import counted, short
from certeq.symbolic.strategies import STRATEGIES

_MOST_CLAIMS = 60
_NUMBER = re.compile(r"(?:(?<=[≤≥=] )|(?<=is )|(?<=than )|(?<=most ))-?[0-9./]*[0-9]")
_BASES = Paragraph(
    "The paper is Shimkin and Shwartz's. Our reading A3 of it counts the true parameter in its own condition C2.",
    "aside",
)
_ONE_PARAMETER = Paragraph("The family has one parameter, so there is nothing to learn.", "caution")
_LOWER_LIMITS = Paragraph("A liminf speaks only of large n, and may be far above the figure that is proved.", "aside")
_SUBJECTS = {strategy.certificate_field: strategy.label for strategy in STRATEGIES.values() if strategy.certified}


def blocks(result: Verification) -> list[Block]:
    notes = [Paragraph(note, "caution") for note in result.notes]
    digest = [Paragraph(f"Game: {result.game_digest}", "aside")] if result.game_digest else []
    if not result.valid:
        lead = "The certificate is valid, but is not what you asked for." if result.claims else "Not valid."
        return [Paragraph(lead, "bad"), Bullets(result.errors), *notes, *digest]
    overall = [claim for claim in result.claims if claim.parameter is None]
    verdicts = "".join(f" {claim.statement}." for claim in overall if claim.key in ("C1", "C2"))
    own = [claim for claim in result.claims if claim.parameter is not None]
    shown: list[Block] = [Paragraph(f"Valid: {counted(len(result.claims), 'claim')} proved.{verdicts}", "good"), *notes]
    if len({claim.parameter for claim in own}) == 1:
        shown.append(_ONE_PARAMETER)
    if overall:
        shown.append(Table(("proved", "basis"), [(_statement(claim), claim.basis) for claim in overall]))
    if len(own) > _MOST_CLAIMS:
        kinds = Counter((claim.key, _kind(claim), claim.basis) for claim in own)
        rows = [(kind, f"{count:,}", basis) for (_, kind, basis), count in sorted(kinds.items())]
        shown.append(Table(("proved", "parameters", "basis"), rows, "--json lists each claim with its numbers."))
    elif own:
        rows = [
            (
                "" if k and own[k - 1].parameter == claim.parameter else _name(str(claim.parameter)),
                _statement(claim),
                claim.basis,
            )
            for k, claim in enumerate(own)
        ]
        shown.append(Table(("if true", "proved", "basis"), rows))
    if result.M0 and result.exponent:
        settings = f"K_t = t^c with c = {short(result.exponent)}, and the truncation M0 = {short(result.M0)}"
        settings += " wherever I is not Î" if result.named_laws else ""
        shown.append(Paragraph(f"The claims are for the certificate's own x*, {settings}.", "aside"))
    if any("liminf" in claim.statement for claim in own):
        shown.append(_LOWER_LIMITS)
    bases = own_proofs(result.named_laws) if result.named_laws else _BASES
    return [*shown, *([bases] if own else []), *digest]


def _name(name: str) -> str:
    return name if len(name) <= 200 else f"{name[:200]}…"


def _subject(claim: Claim) -> str:
    return f"{_SUBJECTS[claim.key]}: " if claim.key in _SUBJECTS else ""


def _statement(claim: Claim) -> str:
    # The first digits of a long number say nothing of its size, so it is rounded and not cut.
    brief = _NUMBER.sub(
        lambda found: found[0] if len(found[0]) < 30 else short(read_literal(found[0])), claim.statement
    )
    return _subject(claim) + brief


def _kind(claim: Claim) -> str:
    """The statement without its numbers."""
    return _subject(claim) + _NUMBER.sub("…", claim.statement)
