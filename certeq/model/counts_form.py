"""The strict reader of the counts in a certificate's `measured` section."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from certeq.model.boxes import model_chances
from certeq.model.errors import InputError, located
from certeq.model.family import Family
from certeq.model.measurements import LEAST_CONFIDENCE, MAX_TRIALS, MOST_CONFIDENCE, Measurements
from certeq.model.normal_form import listed, record, text
from certeq.model.rationals import read_literal, to_fraction


def read_counts(family: Family, measured: object) -> Measurements:
    """The counts and their settings, for the family that is the certificate's game."""
    if not isinstance(measured, Mapping):
        raise InputError("expected an object with the counts and the confidence.")
    with located("confidence"):
        confidence = to_fraction(read_literal(measured.get("confidence")))
        if not LEAST_CONFIDENCE <= confidence <= MOST_CONFIDENCE:
            raise InputError("it must be from 1/2 to 1 − 1e-12.")
    with located("pool"):
        level = to_fraction(read_literal(measured.get("pool")))
        if not 1e-100 <= level <= 1:
            raise InputError("it must be above 0 and at most 1.")
    table = np.zeros((*family.shape, 4), dtype=np.int64)
    with located("counts"):
        for place, cell in counted_cells(family, measured.get("counts")):
            with located(family.cell_label(*place)):
                table[place] = _count(family, place, cell)
    return Measurements(table[..., 0], table[..., 1], table[..., 2:], level, confidence)


def counted_cells(family: Family, counts: object) -> Iterator[tuple[tuple[int, int, int], Mapping[str, Any]]]:
    """The parameter, row and column of each measured cell, with its entry."""
    count, height, width = family.shape
    for parameter, matrix in enumerate(_sized(counts, count)):
        for row, cells in enumerate(_sized(matrix, height)):
            for column, cell in enumerate(_sized(cells, width)):
                if cell is not None:
                    yield (parameter, row, column), record(cell, {"success", "successes", "trials", "interval"})


def _sized(given: object, size: int) -> list[Any]:
    entries = listed(given)
    if len(entries) != size:
        raise InputError("they do not have the shape of the game.")
    return entries


def _count(family: Family, place: tuple[int, int, int], cell: Mapping[str, Any]) -> tuple[int, int, int, int]:
    """The successes, the trials, and the indices of the outcomes on failure and on success."""
    successes = _whole(cell["successes"])
    trials = _whole(cell["trials"])
    if not successes <= trials <= MAX_TRIALS or not trials:
        raise InputError(f"expected from 1 to {MAX_TRIALS:.0e} trials, and no more successes than trials.")
    outcomes = {str(family.outcomes[outcome]): outcome for outcome in model_chances(family, *place)}
    if len(outcomes) > 2 or text(cell["success"]) not in outcomes:
        raise InputError("the game's law must have the outcome `success`, and at most one other.")
    success = outcomes.pop(cell["success"])
    failure = next(iter(outcomes.values()), success)
    return successes, trials, failure, success


def _whole(given: object) -> int:
    # The reader of game files keeps every number as its text.
    if not re.fullmatch("[0-9]{1,13}", str(given)):
        raise InputError("successes and trials must be whole numbers.")
    return int(str(given))
