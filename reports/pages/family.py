"""The report on a certificate, in the order of a reader's questions: what to play, what it costs, why, how to check."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from certeq.checks.certificate.advice import advice_on
from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.implied import with_implied_growth
from certeq.checks.certificate.solved import solved_as_certified
from certeq.checks.conditions.information import information_of
from certeq.model.rationals import to_fraction
from certeq.reports.blocks import Block, Fold, Heading, Paragraph
from certeq.reports.named_laws import own_proofs
from certeq.reports.pages.checking import closing_sections
from certeq.reports.pages.constants import confusion, constants
from certeq.reports.pages.costs import heat_maps, loss_tables, overall_table, table_by_game
from certeq.reports.pages.counts import counts_blocks
from certeq.reports.pages.evidence import Sampling, evidence_blocks
from certeq.reports.pages.game import game_table
from certeq.reports.pages.page import Report, names_in
from certeq.reports.pages.playing import how_to_play, how_to_probe
from certeq.reports.pages.solutions import mixes_table, optimal_table, relevant_table
from certeq.reports.pages.stories import failure_stories, theorems_table
from certeq.reports.pages.terms import definitions
from certeq.reports.selection import worst_first
from certeq.reports.verdict import advised, assumptions, title, verdict
from certeq.reports.views import advice, unknowns
from certeq.symbolic.strategies import VALUE_BIASED

_MOST_LINES = 12
_MOST_LISTED = 1000
_ADVISING = ("good", "caution")
"""The tones of the verdict's paragraphs that say what to play. The others say what the alternatives cost."""


def family_report(
    certificate: Certificate, document: Mapping[str, Any], sampling: Sampling | None, game_code: str
) -> Report:
    """document: the certificate's JSON, as it was verified. sampling: None leaves out all that is simulated.

    game_code: a line of Python that sets `game` to this game.
    """
    family = certificate.game
    if certificate.measured:
        blocks = counts_blocks(certificate, certificate.measured, sampling, game_code)
    else:
        blocks = _Sections(with_implied_growth(certificate), sampling).blocks(game_code)
    return Report(title(family), list(blocks), document, names_in(family))


class _Sections:
    """A few parameters each get their line in the text. Many are summed up, and their lines are folded away."""

    def __init__(self, certificate: Certificate, sampling: Sampling | None) -> None:
        self.certificate = certificate
        self.family = certificate.game
        self.lines = worst_first(certificate, _MOST_LINES)
        self.few = len(self.lines) == len(certificate.parameters)
        self.verdict = verdict(certificate)
        self.advised = advised(certificate)
        self.learner = next(filter(None, self.advised), VALUE_BIASED)
        self.advice = advice_on(certificate)
        self.by_unknown = list(unknowns.by_unknown(certificate, self.advice.by_unknown))
        self.solved = solved_as_certified(certificate)
        self.sampling = sampling

    def blocks(self, game_code: str) -> Iterator[Block]:
        played: Sequence[Block] = []
        if self.sampling and self._drawable:
            played = evidence_blocks(self.certificate, self.solved, self.learner, self.sampling)
        yield from self._what_to_play(game_code)
        yield Heading("What it costs", "proven and simulated" if played else "proven")
        yield from self._what_it_costs()
        yield from played[:1]
        yield from self._why()
        yield from closing_sections(self.certificate, brief=not self.few)
        yield from self._details(played[1:], game_code)

    @cached_property
    def _drawable(self) -> bool:
        whole = self.certificate.lemma_6_1
        bounds = (loss.bound for claims in self.certificate.parameters for loss in (claims.mle, claims.value_biased))
        sizes = [to_fraction(information_of(self.solved).scale), whole.M, whole.delta, *bounds]
        return all(1e-150 < size < 1e150 for size in sizes if size)

    def _what_to_play(self, game_code: str) -> Iterator[Block]:
        yield Heading("What to play", "proven")
        yield from (paragraph for paragraph in self.verdict if paragraph.tone in _ADVISING)
        yield from unknowns.between_levels(self.advice.between_levels)
        yield from how_to_play(self.certificate, self.advised, game_code)
        if self.few:
            yield mixes_table(self.certificate)

    def _what_it_costs(self) -> Iterator[Block]:
        yield Paragraph(assumptions(self.family))
        if self.family.named_kinds:
            yield Paragraph(own_proofs(kind.kind for kind in self.family.named_kinds).text, "caution")
        yield from (paragraph for paragraph in self.verdict if paragraph.tone not in _ADVISING)
        yield from advice.remarks(self.advice)
        yield from loss_tables(self.certificate, self.lines) if self.few else [overall_table(self.certificate)]
        if self.by_unknown and self.advice.by_unknown and self._drawable:
            yield from heat_maps(self.certificate, self.advice.by_unknown, self.learner)

    def _why(self) -> Iterator[Block]:
        yield Heading("Why", "proven")
        yield definitions(self.certificate)
        if self.by_unknown and self.advice.by_unknown:
            yield from map(Paragraph, unknowns.causes(self.certificate, self.advice.by_unknown))
        else:
            yield from failure_stories(self.certificate, self.lines, most=4 if self.few else 1)
        if self.few:
            yield from confusion(self.solved)

    def _details(self, played: Sequence[Block], game_code: str) -> Iterator[Block]:
        certificate = self.certificate
        if certificate.probing:
            yield Fold(
                "How to play the probing strategy", list(how_to_probe(certificate, certificate.probing, game_code))
            )
        yield Fold("The game", [game_table(certificate, self.lines)])
        if self.by_unknown:
            yield Fold("By unknown", self.by_unknown[1:], "proven")
        optimal = [optimal_table(certificate, self.lines), relevant_table(certificate, self.lines)]
        yield Fold("Optimal play and the conditions, by game", optimal, "proven")
        if self.by_unknown or not self.few:
            stories = list(failure_stories(certificate, self.lines, most=4))
            mistaken = [] if self.few else list(confusion(self.solved))
            yield Fold("What can be mistaken for what", [*stories, *mistaken], "proven")
        yield Fold("The results that apply", [theorems_table(certificate)], "proven")
        inequalities = list(constants(certificate, self.solved, self.lines, self._drawable))
        yield Fold("Loss against information", inequalities, "proven")
        if played:
            yield Fold("The simulations in numbers", played, "proven and simulated")
        if not self.few:
            yield Fold("The bounds in the worst games", list(loss_tables(certificate, self.lines)), "proven")
            listed = certificate.parameters[:_MOST_LISTED]
            which = "every game" if len(listed) == len(certificate.parameters) else "the first games"
            table = table_by_game(certificate, listed).titled("all", f"Proven loss in {which}")
            yield Fold(f"The bounds in {which}", [table], "proven")
