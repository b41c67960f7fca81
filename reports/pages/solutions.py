"""The tables of each game's optimal play."""

from collections.abc import Sequence

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.reports.blocks import Table
from certeq.reports.selection import selection
from certeq.reports.views.certificate import conditions_table
from certeq.reports.wording import has_opponent, mix, short, some


def optimal_table(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Table:
    return conditions_table(certificate, lines, "").titled("conditions", "Values, optimal play and conditions")


def relevant_table(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Table:
    family = certificate.game
    columns = {
        "if true": [claims.name for claims in lines],
        "relevant rows": [some(family.rows[row] for row in claims.relevant_rows) for claims in lines],
    }
    caption = "A row is relevant if some optimal strategy plays it. x* plays all of those, and no other."
    if has_opponent(family):
        columns["relevant columns"] = [some(family.columns[j] for j in claims.relevant_columns) for claims in lines]
        columns["the opponent's y*"] = [mix(claims.y_star, family.columns, 3) for claims in lines]
        caption = "An action is relevant if some optimal strategy plays it. x* and y* play all of those, and no other."
    rows = list(zip(*columns.values(), strict=True))
    return Table(list(columns), rows, f"{selection(certificate, lines)}{caption}", "relevant", "Relevant actions")


def mixes_table(certificate: Certificate) -> Table:
    """What the rule needs of each game."""
    family = certificate.game
    rows = [(claims.name, short(claims.value), mix(claims.x_star, family.rows)) for claims in certificate.parameters]
    value = "value (cost)" if family.objective == "minimize" else "value"
    return Table(("estimate", value, "optimal play x*"), rows, name="play", title="What each estimate plays")
