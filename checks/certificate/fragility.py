"""Conditions that hold only through laws that nearly coincide."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.solved import solved_as_certified
from certeq.checks.conditions.information import Information
from certeq.model.laws import Divergence

NEAR = 0.002
"""Laws nearly coincide below this divergence: some 500 observations shift their odds by only a factor e."""


@dataclass(frozen=True)
class Fragility:
    """Under `true`, the condition would fail if the laws of `other` equalled its own in these rows of the column.

    trivial_until: up to this stage, the bound that rests on the condition is no better than n·max d.
    """

    condition: Literal["C1", "C2"]
    true: str
    other: str
    rows: tuple[int, ...]
    column: int
    divergence: float
    trivial_until: int | None


def fragile_verdicts(certificate: Certificate) -> tuple[Fragility, ...]:
    """The closest call of each condition under each true parameter, the closest of all first."""
    information = Information(solved_as_certified(certificate))
    found = (
        call for true in range(len(certificate.parameters)) for call in _close_calls(certificate, information, true)
    )
    return tuple(sorted(found, key=lambda call: call.divergence))


def _close_calls(certificate: Certificate, information: Information, true: int) -> Iterator[Fragility]:
    solved, order, claims = information.solved, information.order, certificate.parameters[true]
    measure = Divergence("I", information.default_truncation)
    cells = cache(lambda: information.cells(measure, true, information.finite_ratios(true)))
    # A mean over the rows played is quick to find, and is near wherever the widest of them is.
    own, hardest_rival, _, error = information.under_mixes(measure, true, len(order))
    higher, stop = information.above(true)

    def call(condition: Literal["C1", "C2"], played: int, other: int, column: int) -> Fragility:
        ids = solved.law_ids[:, :, column]
        rows = tuple(row for row in solved.relevant_rows[played] if ids[true, row] != ids[other, row])
        divergence = max(information.between(measure, int(ids[true, row]), int(ids[other, row])).upper for row in rows)
        bound = (claims.mle if condition == "C1" else claims.value_biased).bound
        until = None if bound is None or not claims.largest_loss else int(bound / claims.largest_loss)
        return Fragility(condition, claims.name, solved.family.names[other], rows, column, float(divergence), until)

    gaining = information.losses(true)[:, stop:] < -information.loss_error
    if claims.C1 and ((own[:, stop:] < NEAR + 2 * error) & ~gaining).any():
        widest = (cells()[:, :, stop:] * (information.mixes[:, None, stop:] > 0)).max(axis=0)
        widest[gaining] = np.inf
        for column, place in _near(widest):
            if solved.loss(true, played := int(order[stop + place]), column) > 0:
                yield call("C1", played, played, column)
                break
    columns = list(solved.relevant_columns[true])
    if claims.C2 and higher and (hardest_rival()[columns] < NEAR + 2 * error).any():
        widest = cells()[list(solved.relevant_rows[true]), :, :higher].max(axis=0)[columns]
        for column, place in _near(widest)[:1]:
            yield call("C2", true, int(order[place]), columns[column])


def _near(divergences: NDArray[np.float64]) -> list[list[int]]:
    """The positions below `NEAR`, the least first."""
    near = divergences < NEAR
    positions: list[list[int]] = np.argwhere(near)[np.argsort(divergences[near], kind="stable")].tolist()
    return positions
