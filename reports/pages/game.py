"""The sections on the game and its solutions."""

from collections.abc import Iterator, Sequence
from typing import cast

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.reports.blocks import Block, Heading, Table
from certeq.reports.selection import selection
from certeq.reports.views.certificate import conditions_table
from certeq.reports.wording import mix, short, some

_MOST_COLUMNS = 10
_MOST_ROWS = 12
_MOST_LINES = 36


def game_section(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Iterator[Block]:
    family = certificate.game
    _, height, width = family.shape
    rows = range(min(height, _MOST_ROWS))
    columns = range(min(width, _MOST_COLUMNS))
    room = _MOST_LINES if len(family.names) * len(rows) <= _MOST_LINES else _MOST_ROWS
    shown = [family.index(claims.name) for claims in lines[: room // len(rows)]]
    amount = "cost" if family.objective == "minimize" else "reward"
    binary = not family.named_kinds and all(not signal and reward in (0, 1) for reward, signal in family.outcomes)
    table = [
        (family.names[k] * (i == 0), family.rows[i], *(_cell(family, k, i, j, binary) for j in columns))
        for k in shown
        for i in rows
    ]
    caption = (
        f"The chance of {amount} 1, which is otherwise 0, for each row (yours) and column (the opponent's)."
        if binary
        else f"The mean {amount} for each row (yours) and column (the opponent's), with its law where it is random."
    )
    if len(shown) < len(family.names) or (len(rows), len(columns)) != (height, width):
        caption += " This is a part of the game. The certificate holds all of it."
    yield Heading("The game")
    names = (f"column {j}" if family.columns[j] == str(j) else family.columns[j] for j in columns)
    yield Table(("parameter", "row", *names), table, caption)


def _cell(family: Family, parameter: int, row: int, column: int, binary: bool) -> str:
    law = family.cell_law(parameter, row, column)
    mean = short(law.mean)
    if not isinstance(law, FiniteLaw):
        named = cast(NamedLaw, law)
        spreads = (f", {field.key} {short(number)}" for field, number in zip(named.fields, named.numbers, strict=True))
        return f"{mean} {{{law.kind}{''.join(list(spreads)[1:])}}}"
    outcomes = law.items()
    if binary or (len(law) == 1 and not outcomes[0][0].signal):
        return mean
    parts = (f"{short(reward)}{'@' * bool(signal)}{signal}: {short(chance)}" for (reward, signal), chance in outcomes)
    return f"{mean} {{{some(parts, 3)}}}"


def strategies_section(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Iterator[Block]:
    family = certificate.game
    rows = [
        (
            claims.name,
            some(family.rows[row] for row in claims.relevant_rows),
            some(family.columns[column] for column in claims.relevant_columns),
            mix(claims.y_star, family.columns, 3),
        )
        for claims in lines
    ]
    caption = "An action is relevant if some optimal strategy plays it. x* and y* play all of those, and no other."
    yield Heading("Strategies and relevant actions", "proven")
    yield conditions_table(certificate, lines, "")
    header = ("if true", "relevant rows", "relevant columns", "the opponent's y*")
    yield Table(header, rows, f"{selection(certificate, lines)}{caption}")
