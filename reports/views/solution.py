"""Solved games, for a person."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress

from certeq.checks.conditions.solution import Solution, SolvedGame
from certeq.reports.blocks import Block, Heading, Paragraph, Table
from certeq.reports.views.reading import as_read
from certeq.reports.wording import counted, mix, short, some

_MOST_LINES = 25


def blocks(result: Solution) -> Iterator[Block]:
    yield from _game(result.parameters[0], result) if len(result.parameters) == 1 else _family(result)
    if result.adjustments:
        changes = some(f"{change.given} as {short(change.read_as)}" for change in result.adjustments)
        yield Paragraph(f"Numbers that look machine-printed were read as fractions: {changes}.", "caution")
    yield Paragraph(as_read(result.rows, result.columns, result.objective), "aside")
    yield Paragraph(
        "x* and y* play every row and column that any optimal strategy plays. "
        "All is exact; the JSON has each number in full.",
        "aside",
    )


def _game(game: SolvedGame, result: Solution) -> Iterator[Block]:
    promise = "cost of at most" if result.objective == "minimize" else "reward of at least"
    yield Paragraph(f"The value is {short(game.value)}.", "good")
    others = (
        f"It is one of many optimal strategies, which form a set of dimension {game.dimension}."
        if game.dimension
        else "No other strategy does."
    )
    yield Paragraph(f"Playing x* guarantees an expected {promise} {short(game.value)}. {others}")
    yield _strategy("row", "x*", result.rows, game.x_star)
    yield _strategy("column", "y*", result.columns, game.y_star)


def _strategy(kind: str, symbol: str, labels: Sequence[str], weights: Sequence[Fraction]) -> Table:
    played = [(label, weight) for label, weight in zip(labels, weights, strict=True) if weight]
    unplayed = [label for label, weight in zip(labels, weights, strict=True) if not weight]
    notes = [_rest(len(played), f"relevant {kind}"), f"Never played: {some(unplayed)}." if unplayed else ""]
    lines = [(label, short(weight)) for label, weight in played[:_MOST_LINES]]
    return Table((f"Relevant {kind}", symbol), lines, " ".join(filter(None, notes)))


def _family(result: Solution) -> Iterator[Block]:
    games = result.parameters
    low, high = min(games, key=lambda game: game.value), max(games, key=lambda game: game.value)
    values = "values, as costs," if result.objective == "minimize" else "values"
    if low.value == high.value:
        yield Paragraph(f"All {counted(len(games), 'game')} have the value {short(low.value)}.", "good")
    else:
        ends = f"{short(low.value)} ({low.name}) to {short(high.value)} ({high.name})"
        yield Paragraph(f"The {values} of the {counted(len(games), 'game')} run from {ends}.", "good")
    shown = games[:_MOST_LINES]
    brief = all(max(len(game.relevant_rows), len(game.relevant_columns)) <= 3 for game in shown)
    if not brief and len(games) <= 4:
        for game in games:
            yield Heading(game.name)
            yield from _game(game, result)
        return
    titles = ("x*", "y*") if brief else ("Relevant rows", "Relevant columns")
    lines = [_line(game, result, brief) for game in shown]
    yield Table(("Parameter", "Value", *titles, "Optimal x"), lines, _rest(len(games), "parameter"))


def _line(game: SolvedGame, result: Solution, with_weights: bool) -> tuple[str, ...]:
    strategies = (
        mix(weights, labels) if with_weights else some(compress(labels, weights))
        for weights, labels in ((game.x_star, result.rows), (game.y_star, result.columns))
    )
    return game.name, short(game.value), *strategies, f"dimension {game.dimension}" if game.dimension else "unique"


def _rest(count: int, noun: str) -> str:
    return f"The first {_MOST_LINES} of {counted(count, noun)}; the JSON has all." if count > _MOST_LINES else ""
