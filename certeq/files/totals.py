"""The rows and columns of a bare matrix that only sum up the others."""

import re
from collections.abc import Sequence

from certeq.files.structure import Numbers, summaries
from certeq.model.errors import AmbiguityError, quoted

TOTALS = {"none": (False, False), "row": (True, False), "column": (False, True), "both": (True, True)}
"""For each value of --totals, whether the last row is left out, and whether the last column is."""
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum):?", re.IGNORECASE)

Totals = dict[int, str]
"""The position of each such line, and what it seems to be."""


def question_totals(numbers: Numbers, rows: Sequence[str], columns: Sequence[str], costs: bool) -> None:
    """Ask about any line that looks like a total. A side with no labels has an empty list of them."""
    in_rows, in_columns = _find_totals(numbers, rows, columns, costs)
    doubts = [
        f"{kind} {quoted(labels[k]) if labels else k} looks like {reason}"
        for kind, labels, found in (("row", rows, in_rows), ("column", columns, in_columns))
        for k, reason in sorted(found.items())
    ]
    if not doubts:
        return
    option = next(name for name, sides in TOTALS.items() if sides == (bool(in_rows), bool(in_columns)))
    only_last = in_rows.keys() <= {len(numbers) - 1} and in_columns.keys() <= {len(numbers.T) - 1}
    advice = f"If so, give --totals {option}" if only_last else "Remove any totals"
    raise AmbiguityError(f"{', and '.join(doubts[:4])}. {advice}; if all are actions, give --totals none.")


def _find_totals(numbers: Numbers, rows: Sequence[str], columns: Sequence[str], costs: bool) -> tuple[Totals, Totals]:
    in_rows = _totals(numbers, rows, "minimum" if costs else "maximum")
    in_columns = _totals(numbers.T, columns, "maximum" if costs else "minimum")
    inner = numbers[:-1, :-1]
    below = summaries(numbers[-1, :-1], inner)
    beside = summaries(numbers[:-1, -1], inner.T)
    if below and beside:
        in_rows.setdefault(len(numbers) - 1, f"the {below[0]} of the other rows")
        in_columns.setdefault(len(numbers.T) - 1, f"the {beside[0]} of the other columns")
    elif min(len(rows), len(columns)) > 2 and set(rows) & set(columns) == {rows[-1]} == {columns[-1]}:
        # A weighted mean shows only in this way.
        reason = "a total, as it is the one label that rows and columns share, and comes last"
        in_rows.setdefault(len(rows) - 1, reason)
        in_columns.setdefault(len(columns) - 1, reason)
    return in_rows, in_columns


def _totals(numbers: Numbers, labels: Sequence[str], extreme: str) -> Totals:
    """The rows that are totals on their own evidence. `extreme` is what a textbook writes on this side."""
    found = {k: "a total" for k, label in enumerate(labels) if _TOTAL.fullmatch(label)}
    last = len(numbers) - 1
    trials = [(last, numbers[:last], ["sum", "mean", *([extreme] if labels else [])])]
    if labels and last > 2:
        trials.append((0, numbers[1:], ["sum"]))
    for position, others, kinds in trials:
        line = numbers[position]
        # In a single column, or in a copy of another row, a match is mere chance.
        if len(line) > 1 and not (others == line).all(axis=1).any():
            for kind in set(kinds).intersection(summaries(line, others)):
                found[position] = f"the {kind} of the others"
    if last > 2:
        both = [summaries(line, numbers[: last - 1]) for line in numbers[last - 1 :]]
        if all(both) and both[0] != both[1] and numbers.shape[1] > 1:
            found |= {last - 1 + k: f"the {kinds[0]} of the others" for k, kinds in enumerate(both)}
    return found
