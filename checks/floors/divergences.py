"""Two-sided float bounds on the information about some parameters, cell by cell."""

from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.laws import Divergence
from certeq.model.numeric import ULP, Floats, Indices

FAINT = 1e-90
"""Positive floats are raised to this, or lowered to 0, the safe way, so that no product of three underflows."""
TRUSTED = 1e7
"""A float is used, with its error, if it is this many times that error."""


class CellBounds(NamedTuple):
    """Bounds by row, column and parameter. The upper one is 0 just where the laws are equal, and ∞ just where Î is."""

    lower: Floats
    upper: Floats


def cell_bounds(solved: SolvedFamily, true: int, others: Indices, s: fmpq | None = None) -> CellBounds:
    """Bounds on Î from the true parameter to the others; or on h_s/s, given 0 < s < 1."""
    if not others.size:
        nothing = np.zeros((*solved.law_ids.shape[1:], 0))
        return CellBounds(nothing, nothing)
    information = information_of(solved)
    places = information.place[others]
    ratios = information.finite_ratios(true, int(places.max()) + 1)
    if not solved.family.named_kinds:
        # Finite laws need only these parameters' own ratios.
        ratios = ratios[..., places]
        places = np.arange(len(places))
    divergence = information.truncated(None) if s is None else Divergence("h", s)
    own = solved.law_ids[true]
    theirs = solved.law_ids[others].transpose(1, 2, 0)
    differing = theirs != own[..., None]
    cells = information.cells(divergence, true, ratios)[..., places]
    error = information.error(divergence)
    lower = (cells - error) * differing
    upper = (cells + error) * differing
    for row, column, other in np.argwhere(differing & (cells < error * TRUSTED)).tolist():
        close = information.between(divergence, int(own[row, column]), int(theirs[row, column, other]))
        lower[row, column, other] = float(close.lower) * (1 - ULP)
        upper[row, column, other] = max(float(close.upper) * (1 + ULP), FAINT)
    lower[lower < FAINT] = 0
    if s is not None:
        return CellBounds(lower / float(s) * (1 - 4 * ULP), upper / float(s) * (1 + 4 * ULP))
    infinite = information.excluded(true, ratios)[..., places]
    return CellBounds(np.where(infinite, np.inf, lower), np.where(infinite, np.inf, upper))
