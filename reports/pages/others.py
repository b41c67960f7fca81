"""The reports on symbolic families and on bandit games: the terminal's words, with pictures."""

from functools import partial
from typing import TYPE_CHECKING

from certeq.reports.blocks import Block, Code, Figure, Heading, Paragraph
from certeq.reports.display import blocks_of
from certeq.reports.pages.page import Report

if TYPE_CHECKING:
    from certeq.checks.regions.results import Regions
    from certeq.sim.bandit import BanditSimulation


def regions_report(regions: "Regions") -> Report:
    from certeq.reports.plots.regions import draw_regions, has_picture

    title, blocks = _titled(blocks_of(regions))
    if has_picture(regions):
        caption = (
            "Each point of the map is an exact check. The curves are where a verdict or a formula can change."
            if regions.around
            else "The verdicts along the range, the values, and the constants of Lemmas 5.2 and 6.1 and Theorem 5.1."
        )
        lead = next((k for k, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
        size = (7, 5 if regions.around else 6.8)
        blocks.insert(lead, Figure("regions", partial(draw_regions, regions=regions), caption, size))
    family = regions.family
    names = [*family.names, *family.rows, *family.columns]
    return Report(title, [*blocks, Heading("How to check it"), *_VERIFYING_REGIONS], names=names)


_VERIFYING_REGIONS = (
    Paragraph("Regions are found exactly, but come with no certificate. For one at any rational point:"),
    Code("certeq check GAME --set SYMBOL=VALUE -o certificate.json\ncerteq verify certificate.json"),
)


def bandit_report(played: "BanditSimulation") -> Report:
    from certeq.reports.plots import bandit

    solution = played.solution
    title, blocks = _titled(blocks_of(played))
    names = [name for arm in solution.game.arms for name in (arm.name, *arm.states)]
    values = bandit.values_by_horizon(solution)
    blocks += [
        Heading("Values and the order of play", "computed"),
        Figure("values", partial(bandit.draw_values, values=values), "Each player's value, for both orders of play."),
        Figure("advantage", partial(bandit.draw_advantage, values=values), "What moving first is worth to each."),
    ]
    if bandit.has_policy_picture(solution):
        blocks.append(Heading("The policies", "computed"))
        for stage in range(1, min(2, solution.game.horizon) + 1):
            draw = partial(bandit.draw_policy, solution=solution, stage=stage)
            blocks.append(Figure(f"policy-{stage}", draw, f"The arm that {solution.mover(stage)} pulls in each state."))
    if not solution.exact:
        return Report(title, blocks, names=names)
    blocks += [
        Heading("How to check it"),
        Paragraph("The HTML form of this report embeds the exact solution as a certificate. To check that:"),
        Code("certeq verify report.html --game GAME"),
    ]
    return Report(title, blocks, solution.to_dict(), names)


def _titled(blocks: list[Block]) -> tuple[str, list[Block]]:
    heading, *rest = blocks
    assert isinstance(heading, Heading)
    return heading.text, rest
