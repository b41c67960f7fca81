"""A certificate's answers by unknown, and what becomes of them between the levels."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.unknowns.axes import UNUSED
from certeq.checks.certificate.unknowns.between import BetweenLevels
from certeq.checks.certificate.unknowns.summary import Answers, ByUnknown, Level
from certeq.checks.conditions.claims import C1Witness
from certeq.model.errors import quoted
from certeq.model.factors import Cell
from certeq.model.family import Family
from certeq.model.unknowns import gives_values
from certeq.reports.blocks import Block, Bullets, Heading, Paragraph, Table
from certeq.reports.wording import at_least, at_most, counted, has_opponent, short, some

_FEW_GAMES = 12
"""So many games fit in a table of their own."""
_MOST_UNKNOWNS = 12
_MOST_LEVELS = 5
_FLOOR = "any_learner.log_coefficient"
_RATE = "mle.linear_rate"


def between_levels(found: BetweenLevels | None) -> Iterator[Block]:
    if found is None:
        return
    said = [f"No bound here covers a truth between the levels of {some(found.ranges)}."]
    explained = found.tried - found.unexplained
    if found.true:
        said.append(
            f"There the loss can be linear, biased or not: when {quoted(found.true)} is true, no listed game's play is "
            f"optimal, and each estimator can be made to lose at least {at_least(found.rate)} at every stage. "
            f"That is the most over {counted(explained, 'point')} tried, and a lower limit."
        )
    elif explained:
        said.append(
            f"At each of {counted(explained, 'point')} tried, some listed game's play is still optimal, so no linear "
            "loss is proven. Yet an estimator may settle on another, and then its loss can be linear."
        )
    if found.unexplained:
        said.append(
            f"At {counted(found.unexplained, 'point')} tried, no listed game allows every outcome, so the learner may "
            "be left with no estimate."
        )
    if explained:
        said.append("`certeq confirm` measures the rate, beside that of ucb, which needs no levels.")
    yield Paragraph(" ".join(said), "caution")


def _is_worth_showing(summary: ByUnknown) -> bool:
    """Whether it says more than a line for each game would."""
    return summary.overall.games > _FEW_GAMES or (summary.declared and len(summary.unknowns) > 1)


def by_unknown(certificate: Certificate, summary: ByUnknown | None) -> Iterator[Block]:
    if summary is None or not _is_worth_showing(summary):
        return
    overall = summary.overall
    figure = _leading_figure(summary)
    yield Heading("By unknown", "proven")
    yield Bullets([*_traps(certificate, summary), *_cost(certificate, summary), *_worst(certificate, summary, figure)])
    shown = _most_involved(summary.unknowns)
    if overall.C1_fails or overall.C2_fails:
        yield _causes_table(certificate.game, summary, shown)
    if overall.C1_fails or overall.C2_fails or figure:
        yield _levels_table(certificate, summary, shown, figure)


def causes(certificate: Certificate, summary: ByUnknown) -> list[str]:
    """The first of what is said of the traps, and of the cost: which unknowns make each condition fail."""
    return [*islice(_traps(certificate, summary), 1), *islice(_cost(certificate, summary), 1)]


def _traps(certificate: Certificate, summary: ByUnknown) -> Iterator[str]:
    overall = summary.overall
    if not overall.C1_fails:
        yield f"No unknown makes a trap: C1 holds in all {overall.games:,} games."
        return
    fates = {
        "proven linear": overall.mle_linear,
        "bounded": overall.C1_fails - overall.mle_linear - overall.mle_open,
        "left open": overall.mle_open,
    }
    fate = " and ".join(f"{word} in {count:,}" for word, count in fates.items() if count)
    enough = [each.name for each in summary.unknowns if each.C1_alone]
    mending = [each.name for each in summary.unknowns if not each.C1_if_known]
    cause = "It takes errors in two unknowns or more"
    if enough:
        cause = f"An error in {_any_one(enough)} is enough"
    yield (
        f"Traps: C1 fails in {overall.C1_fails:,} of the {overall.games:,} games. Of those, the MLE's loss is {fate}. "
        f"{cause} to break C1. {_remedy(summary, mending, 'C1', 'the MLE')}"
    ).rstrip()
    witnesses = [(each, each.C1_witness) for each in summary.unknowns if each.C1_witness]
    if witnesses:
        yield _costliest_error(certificate, summary, *max(witnesses, key=lambda pair: pair[1].loss))


def _costliest_error(certificate: Certificate, summary: ByUnknown, unknown: Answers, witness: C1Witness) -> str:
    family = certificate.game
    true = family.index(witness.true)
    estimate = family.index(witness.estimate)
    axis = summary.unknowns.index(unknown)
    believed = unknown.levels[summary.positions[estimate][axis]].label
    differing = [
        (row, column) for row, column in np.argwhere(family.law_ids[true] != family.law_ids[estimate]).tolist()
    ]
    played = any(row in certificate.parameters[estimate].relevant_rows for row, _ in differing)
    column = family.column_label(witness.column)
    why = f"the opponent avoids by keeping to {column}" if played else "the learner then never plays"
    return (
        f"The costliest hidden error in one unknown loses {short(witness.loss)} a stage: "
        f"{_game(family, summary, true)} is true, and {unknown.name} is taken for {believed}. "
        f"It shows only in {_cells(family, differing)}, which {why}."
    )


def _cost(certificate: Certificate, summary: ByUnknown) -> Iterator[str]:
    overall = summary.overall
    if not overall.C2_fails:
        return
    enough = [each.name for each in summary.unknowns if each.C3_alone]
    mending = [each.name for each in summary.unknowns if not each.C2_if_known]
    how = f"in {_any_one(enough)}" if enough else "in two unknowns or more"
    hiding = "At no cost, the opponent can hide" if has_opponent(certificate.game) else "Optimal play can hide"
    yield (
        f"Cost: C2 fails in {overall.C2_fails:,} games. {hiding} a better game that differs "
        f"{how}. {_remedy(summary, mending, 'C2', 'the value-biased strategy')}"
    ).rstrip()
    if _FLOOR in summary.worst:
        floor = at_least(overall.largest[_FLOOR] or Fraction(0))
        place = _place(certificate.game, summary, _FLOOR)
        free = [each.name for each in summary.unknowns if not each.floor]
        spared = f" No proven floor involves {some(free)}." if 0 < len(free) < len(summary.unknowns) else ""
        yield f"The highest proven floor for any good learner, {floor}·log n in the limit, is at {place}.{spared}"


def _remedy(summary: ByUnknown, mending: Sequence[str], condition: str, strategy: str) -> str:
    if len(summary.unknowns) == 1:
        return ""
    if not mending:
        return f"With these x*, knowing one unknown would not mend {condition}, whichever it were."
    optional = any(each.levels[-1].label == UNUSED for each in summary.unknowns if each.name in mending)
    known = _any_one(mending, "") + ", and whether the game uses it," * optional
    return f"Knowing {known} would mend {condition}, and bound the loss of {strategy}."


def _any_one(names: Sequence[str], suffix: str = " alone") -> str:
    return f"{names[0]}{suffix}" if len(names) == 1 else f"any one of {some(names)}"


def _leading_figure(summary: ByUnknown) -> str | None:
    """The upper bound to show: the MLE's if it is bounded throughout, and else the value-biased strategy's."""
    largest = summary.overall.largest
    strategy = "value_biased" if largest["mle.bound"] is None else "mle"
    figures = (f"{strategy}.{key}" for key in ("bound_at_horizon", "bound", "log_coefficient"))
    return next((figure for figure in figures if largest.get(figure)), None)


def _figure_name(certificate: Certificate, figure: str) -> str:
    strategy, _, key = figure.partition(".")
    bound = "MLE bound" if strategy == "mle" else "value-biased bound"
    if key == "bound_at_horizon":
        return f"{bound} at n = {certificate.horizon:,}"
    return f"{bound} for every n" if key == "bound" else f"{bound} per log n"


def _worst(certificate: Certificate, summary: ByUnknown, figure: str | None) -> Iterator[str]:
    family = certificate.game
    largest = summary.overall.largest
    said = []
    if figure:
        bound = at_most(largest[figure] or Fraction(0))
        said.append(
            f"The largest {_figure_name(certificate, figure)}, {bound}, is at {_place(family, summary, figure)}."
        )
    if _RATE in summary.worst:
        rate = at_least(largest[_RATE] or Fraction(0))
        said.append(f"The MLE's largest proven rate, {rate} a stage, is at {_place(family, summary, _RATE)}.")
    if said:
        yield f"{' '.join(said)} These are limits, so the largest true loss may lie elsewhere."


def _place(family: Family, summary: ByUnknown, figure: str) -> str:
    first, *others = summary.worst[figure]
    return _game(family, summary, first) + (f" and {len(others):,} more" if others else "")


def _game(family: Family, summary: ByUnknown, game: int) -> str:
    """Its name, with its levels if the name does not give them."""
    if summary.declared or gives_values(family.names[game]):
        return quoted(family.names[game])
    levels = zip(summary.unknowns, summary.positions[game], strict=True)
    return f"{quoted(family.names[game])} [{some(f'{each.name}: {each.levels[k].label}' for each, k in levels)}]"


def _cells(family: Family, cells: Sequence[Cell]) -> str:
    _, height, width = family.shape
    rows = sorted({row for row, _ in cells})
    columns = sorted({column for _, column in cells})
    if len(rows) == 1 and (len(cells) > 1 or width == 1):
        return _line(family.row_label(rows[0]), [family.columns[j] for j in range(width) if j not in columns], cells)
    if len(columns) == 1 and len(cells) > 1:
        return _line(family.column_label(columns[0]), [family.rows[i] for i in range(height) if i not in rows], cells)
    return some((f"({family.rows[row]}, {family.columns[column]})" for row, column in cells), 3) or "none"


def _line(label: str, missing: Sequence[str], cells: Sequence[Cell]) -> str:
    if len(missing) > 1:
        return f"{len(cells):,} cells of {label}"
    return f"{label} but for {missing[0]}" if missing else label


def _most_involved(unknowns: Sequence[Answers]) -> list[Answers]:
    """All of them in their order if they are few."""
    if len(unknowns) <= _MOST_UNKNOWNS:
        return list(unknowns)
    return sorted(unknowns, key=lambda each: -each.C1_alone - each.C3_alone)[:_MOST_UNKNOWNS]


def _causes_table(family: Family, summary: ByUnknown, shown: Sequence[Answers]) -> Table:
    columns = {"unknown": [each.name for each in shown], "cells": [_cells(family, each.cells) for each in shown]}
    said = []
    if summary.overall.C1_fails:
        columns["traps in"] = [f"{each.C1_alone:,}" for each in shown]
        columns["loses up to"] = [at_most(each.C1_witness.loss) if each.C1_witness else "" for each in shown]
        said.append("Traps in: the true games where an error in this unknown alone breaks C1, with its loss a stage.")
    if summary.overall.C2_fails:
        columns["hides in"] = [f"{each.C3_alone:,}" for each in shown]
        said.append("Hides in: those where a better game that differs in it alone breaks C3.")
    if any(each.floor for each in shown):
        columns["floor"] = [f"≳ {at_least(each.floor)}·log n" if each.floor else "" for each in shown]
        said.append("Floor: the highest that is proven from better games that differ in it, and perhaps in others.")
    return _table(columns, said).titled("unknowns", "What an error in each unknown does")


def _levels_table(certificate: Certificate, summary: ByUnknown, shown: Sequence[Answers], figure: str | None) -> Table:
    overall = summary.overall
    levels = [_some_levels(each.levels, figure) for each in shown]

    def column(text: Callable[[Level], str]) -> list[str]:
        return [" | ".join(map(text, own)) for own in levels]

    columns = {"unknown": [each.name for each in shown], "levels": column(lambda level: level.label)}
    said = ["Each figure is over the true games that have that level."]
    if _RATE in summary.worst:
        columns["MLE's largest rate"] = column(lambda level: at_least(level.largest[_RATE] or Fraction(0), 2))
        said.append("A rate is a proven lower limit of the loss a stage.")
    elif overall.C1_fails:
        columns["C1 fails in"] = column(lambda level: f"{level.C1_fails:,}")
    if figure:
        columns["largest bound"] = column(lambda level: at_most(level.largest[figure] or Fraction(0)))
        said.append(f"A bound is the {_figure_name(certificate, figure)}.")
    elif overall.C2_fails:
        columns["C2 fails in"] = column(lambda level: f"{level.C2_fails:,}")
    if not summary.declared:
        said.append("The unknowns were found from the laws, and their levels are the means of their cells.")
    if len(shown) < len(summary.unknowns) or any(len(each.levels) > _MOST_LEVELS for each in shown):
        said.append("Only some are shown; --advice writes them all.")
    return _table(columns, said).titled("levels", "The loss at each level")


def _table(columns: dict[str, list[str]], said: Sequence[str]) -> Table:
    return Table(list(columns), list(zip(*columns.values(), strict=True)), " ".join(said))


def _some_levels(levels: Sequence[Level], figure: str | None) -> list[Level]:
    """All of them if they are few. Else some at even steps, and the one with the largest bound."""
    if len(levels) <= _MOST_LEVELS:
        return list(levels)
    chosen = set(np.linspace(0, len(levels) - 1, _MOST_LEVELS - 1).round().astype(int).tolist())
    if figure:
        chosen.add(max(range(len(levels)), key=lambda position: levels[position].largest[figure] or 0))
    return [levels[position] for position in sorted(chosen)]
