"""What each strategy loses: in tables, and over the levels of the unknowns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from certeq.checks.certificate.document import Certificate, ParameterClaims, largest
from certeq.checks.certificate.unknowns.summary import ByUnknown
from certeq.checks.probing.claims import ProbingLoss
from certeq.reports.blocks import Block, Figure, Panels, Table
from certeq.reports.overall import Overall, claimed, figures, loosest_in, loss_under, overall_losses
from certeq.reports.plots.heat import HeatMap, draw_heat, sides_for
from certeq.reports.recommendation import named
from certeq.reports.trivial import bound_cell
from certeq.reports.verdict import GOOD_LEARNER, per_log_n
from certeq.reports.views.certificate import horizon_table, loss_table
from certeq.reports.wording import at_least, at_most, capitalised, capped, some
from certeq.symbolic.strategies import MLE, Strategy, certified_strategies

_MAP = (3.5, 3.2)


def loss_tables(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Iterator[Table]:
    yield table_by_game(certificate, lines).titled("loss", "Proven loss of each strategy")
    if certificate.horizon:
        yield horizon_table(certificate, lines).titled("horizon", "Proven loss at the horizon")


def table_by_game(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Table:
    """The terminal's table, with a column for each further strategy that this certificate has claims about."""
    table = loss_table(certificate, lines)
    further = [strategy for strategy in claimed(certificate) if strategy.label not in table.header]
    place = 1 + len(certified_strategies())
    header = [*table.header[:place], *(strategy.label for strategy in further), *table.header[place:]]
    rows = [
        [*row[:place], *(_growth(loss_under(claims, strategy)) for strategy in further), *row[place:]]
        for row, claims in zip(table.rows, lines, strict=True)
    ]
    return replace(table, header=header, rows=rows)


def _growth(loss: ProbingLoss) -> str:
    return loss.growth if loss.growth in ("bounded", "open") else per_log_n(None, loss.log_coefficient)


def overall_table(certificate: Certificate) -> Table:
    """A line for each strategy, where there are too many parameters for a line each."""
    horizon = certificate.horizon
    rows = []
    for loss in overall_losses(certificate):
        growths = ", ".join(f"{growth.replace('-', ' ')} in {count:,}" for growth, count in loss.growths.most_common())
        row = [loss.strategy.label, growths, _worst(certificate, loss)]
        if horizon:
            row.append(bound_cell(loss.bound_at_horizon, loosest_in(certificate, loss.strategy), horizon))
        rows.append(row)
    header = ["strategy", "growth, by game", "in the worst game", *([f"at n = {horizon:,}"] if horizon else [])]
    caption = "A multiple of log n holds only in the limit, and so does the lower end of a multiple of n."
    title = f"Proven loss over all {len(certificate.parameters):,} games"
    return Table(header, rows, caption if any("n" in row[2] for row in rows) else "", "overall", title)


def _worst(certificate: Certificate, loss: Overall) -> str:
    if loss.is_bounded:
        return "bounded" if loss.bound is None else capped(loss.bound)
    if not loss.growths.keys() & {"linear", "open"}:
        return per_log_n(loss.log_floor.amount if loss.log_floor else None, loss.log_coefficient)
    most = largest(claims.largest_loss for claims in certificate.parameters)
    if not loss.linear_rate:
        return "open"
    least = at_least(loss.linear_rate.amount)
    return f"≥ {least}·n" if most is None else f"{least}–{at_most(most)}·n"


def heat_maps(certificate: Certificate, summary: ByUnknown, learner: Strategy) -> Iterator[Block]:
    """The learner's bound, and the harm that it avoids or that no learner can."""
    maps = [*_upper(certificate, learner), *_lower(certificate)]
    if not maps:
        return
    sides = sides_for(summary, maps[0][0].amounts)
    panels = [
        Figure(f"map-{number}", partial(draw_heat, summary=summary, sides=sides, heat=heat), said, _MAP)
        for number, (heat, said) in enumerate(maps, 1)
    ]
    others = [each.name for k, each in enumerate(summary.unknowns) if k not in (*sides.across, *sides.up)]
    cell = f"the largest figure over the levels of {some(others)}" if others else "one true game"
    caption = f"{' '.join(said for _, said in maps)} A cell is {cell}, and the largest are framed."
    yield Panels("maps", panels, caption)


def _upper(certificate: Certificate, learner: Strategy) -> Iterator[tuple[HeatMap, str]]:
    kinds = {
        "bound_at_horizon": f"at n = {certificate.horizon or 0:,}",
        "bound": "for every n",
        "log_coefficient": "per log n",
    }
    for key, kind in kinds.items():
        amounts = figures(certificate, learner, key)
        if largest(amounts):
            limit = ", in the limit" * (key == "log_coefficient")
            heat = HeatMap(f"{capitalised(learner.label)} bound {kind}", amounts, at_most, "Blues")
            yield heat, f"In blue, the most that {named(learner)} loses {kind}{limit}."
            return


def _lower(certificate: Certificate) -> Iterator[tuple[HeatMap, str]]:
    rates = [rate or Fraction(0) for rate in figures(certificate, MLE, "linear_rate")]
    floors = [claims.any_learner.log_coefficient or Fraction(0) for claims in certificate.parameters]
    pale = "A pale orange cell need not be safe."
    if any(rates):
        heat = HeatMap("MLE: lower limit a stage", rates, at_least, "Oranges")
        yield heat, f"In orange, a lower limit of the MLE's loss a stage in the long run. {pale}"
    elif any(floors):
        heat = HeatMap("Any good learner: floor per log n", floors, at_least, "Oranges")
        yield heat, f"In orange, a floor in the limit for every {GOOD_LEARNER}. {pale}"
