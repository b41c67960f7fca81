"""The learner's model of measured games: one law for the cells that the data cannot tell apart.

See docs/theory/counts.md. Stored learners name their model, so the same counts must always give the same one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.model.errors import InputError
from certeq.model.family import Family
from certeq.model.laws import Law
from certeq.model.laws.distinct import Terms
from certeq.model.measurements import Measurements
from certeq.model.rates import Rates
from certeq.model.rationals import to_fmpq, to_fraction


@dataclass(frozen=True)
class Pool:
    """Parameters that the model gives one law in one cell. rate: their common chance of success."""

    row: int
    column: int
    parameters: tuple[int, ...]
    rate: Fraction


def smoothed(successes: int, trials: int) -> fmpq:
    """Laplace's rule, under which no count makes an outcome impossible."""
    return fmpq(successes + 1, trials + 2)


def pooled(family: Family, counts: Measurements) -> Family:
    """The model of these counts. The family gives the outcomes, the names and the laws that were not measured."""
    measured = counts.trials > 0
    pairs, ids = np.unique([counts.successes[measured], counts.trials[measured]], axis=1, return_inverse=True)
    chances = [smoothed(successes, trials) for successes, trials in pairs.T.tolist()]
    which = np.full(measured.shape, -1)
    which[measured] = ids.ravel()
    for pool in find_pools(family, counts):
        which[list(pool.parameters), pool.row, pool.column] = len(chances)
        chances.append(to_fmpq(pool.rate))
    return replace(with_chances(family, counts, chances, which), measurements=counts)


def with_chances(family: Family, counts: Measurements, chances: Sequence[fmpq], which: NDArray[np.int_]) -> Family:
    """The family with `chances[which]` as the chance of success in each measured cell, and no counts."""
    failures, successes = np.moveaxis(counts.sides, -1, 0)
    given = counts.trials == 0
    recipes = np.stack([np.where(given, -1 - family.law_ids, which), failures, successes])
    distinct, ids = np.unique(recipes.reshape(3, -1), axis=1, return_inverse=True)
    outcomes = family.outcomes
    laws: list[Law | Terms] = []
    for chance, failure, success in distinct.T.tolist():
        if chance < 0:
            laws.append(family.laws[-1 - chance])
        else:
            laws.append([(outcomes[failure], 1 - chances[chance]), (outcomes[success], chances[chance])])
    return Family.from_laws(laws, ids.reshape(which.shape), **family.details)


def find_pools(family: Family, counts: Measurements) -> Iterator[Pool]:
    """What the test pools, cell by cell."""
    if counts.level == 1:
        return
    for row, column in np.ndindex(counts.trials.shape[1:]):
        groups: dict[tuple[int, int], list[int]] = {}
        for parameter, (failure, success) in enumerate(counts.sides[:, row, column].tolist()):
            if failure != success:
                groups.setdefault((failure, success), []).append(parameter)
        for (failure, success), measured in groups.items():
            if (success, failure) in groups:
                raise InputError(
                    f"{family.cell_label(measured[0], row, column)}: another parameter has the same two "
                    "outcomes in the other order. Count the same one as a success in both."
                )
            given = _given_chances(family, counts, row, column, failure, success)
            yield from _cell_pools(counts, row, column, measured, given)


def _cell_pools(
    counts: Measurements, row: int, column: int, measured: list[int], given: dict[int, fmpq]
) -> Iterator[Pool]:
    """The pools among parameters that have the same two outcomes in a cell."""
    successes = counts.successes[:, row, column]
    trials = counts.trials[:, row, column]
    rates = np.array([*(successes[measured] / trials[measured]).tolist(), *map(float, given.values())])
    order = np.argsort(rates, kind="stable")
    ranked = np.array([*measured, *given])[order]
    sample = Rates(rates[order], np.where(trials[ranked] > 0, trials[ranked], np.inf))
    # A column hides only if every row in play does, so the rows share the level.
    for run in sample.runs(float(counts.level) / counts.trials.shape[1]):
        members = sorted(ranked[run.start : run.stop].tolist())
        known = [given[parameter] for parameter in ranked[run.start : run.stop].tolist() if parameter in given]
        rate = known[0] if known else smoothed(int(successes[members].sum()), int(trials[members].sum()))
        yield Pool(row, column, tuple(members), to_fraction(rate))


def _given_chances(
    family: Family, counts: Measurements, row: int, column: int, failure: int, success: int
) -> dict[int, fmpq]:
    """Each chance of success that the file gave for this cell, under the first parameter that has it."""
    first: dict[int, int] = {}
    for parameter in np.flatnonzero(counts.trials[:, row, column] == 0).tolist():
        first.setdefault(int(family.law_ids[parameter, row, column]), parameter)
    laws = {parameter: dict(family.finite_laws[law]) for law, parameter in first.items()}
    return {parameter: law[success] for parameter, law in laws.items() if law.keys() == {failure, success}}
