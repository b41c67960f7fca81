"""The table of the game itself."""

from collections.abc import Sequence
from typing import cast

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.reports.blocks import Table
from certeq.reports.wording import has_opponent, short, some

_MOST_COLUMNS = 10
_MOST_ROWS = 12
_MOST_LINES = 36


def game_table(certificate: Certificate, lines: Sequence[ParameterClaims]) -> Table:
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
    each = "each row (yours) and column (the opponent's)" if has_opponent(family) else "each row"
    caption = (
        f"The chance of {amount} 1, which is otherwise 0, for {each}."
        if binary
        else f"The mean {amount} for {each}, with its law where it is random."
    )
    if len(shown) < len(family.names) or (len(rows), len(columns)) != (height, width):
        caption += " This is a part of the game. The certificate holds all of it."
    names = (f"column {j}" if family.columns[j] == str(j) else family.columns[j] for j in columns)
    return Table(("parameter", "row", *names), table, caption, "game", "The game")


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
