"""A linear model of the value-biased bounds round the present x*, whose optimum says which way to move them all."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import fmpq

from certeq.checks.conditions.information import Information, information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.design.admissible import AdmissibleMixes, as_floats
from certeq.checks.design.programs import solve_program
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats

_ORDERS = (fmpq(1, 32), fmpq(1, 8), fmpq(1, 2), fmpq(1))
"""The orders s of the divergence g that the model chooses among."""
_LEAST_INFORMATION = 1e-7
"""Information below this is beyond a float solver, and is left out of the model."""


def propose(
    solved: SolvedFamily,
    admissible: Mapping[int, AdmissibleMixes],
    bounds: Mapping[int, float],
    exponent: float,
    horizon: int,
) -> dict[int, Floats]:
    """For each tunable θ, a point of the closure of its admissible mixes. `bounds` has the true parameters to serve."""
    import cvxpy as cp

    information = information_of(solved)
    tunable = list(admissible)
    now = np.array([as_floats(solved.x_star[parameter]) for parameter in tunable])
    x = cp.Variable(now.shape, bounds=[np.zeros(now.shape), (now > 0).astype(float)])
    margins = np.array([_margins(mixes) for mixes in admissible.values()])
    constraints = [cp.sum(x, axis=1) == 1, _mixed(margins, x) >= 0]
    models = []
    for true, bound in bounds.items():
        change, rows = _change(information, true, tunable, x, exponent, horizon)
        models.append(bound * (1 + change))
        constraints += rows
    modelled = cp.hstack(models)
    objective = cp.max(modelled) + cp.sum(modelled) / (20 * len(models))
    solve_program(cp.Problem(cp.Minimize(objective), constraints))
    return dict(zip(tunable, x.value, strict=True))


def _margins(mixes: AdmissibleMixes) -> Floats:
    """By column and row, what the row earns above the least allowed, with each column scaled to at most 1."""
    columns = zip(mixes.payoffs.transpose().tolist(), mixes.least, strict=True)
    excess = [[entry - least for entry in column] for column, least in columns]
    sizes = [max(map(abs, column)) or 1 for column in excess]
    return np.array([as_floats([entry / size for entry in column]) for column, size in zip(excess, sizes, strict=True)])


def _mixed(tables: Floats, x: Any) -> Any:
    """Each θ's table, by column and row, averaged over its own x: an expression by θ and column."""
    import cvxpy as cp
    from scipy.sparse import block_diag, coo_array

    return cp.reshape(
        block_diag(list(map(coo_array, tables)), format="csr") @ cp.vec(x, order="C"), tables.shape[:2], order="C"
    )


def _change(
    information: Information, true: int, tunable: list[int], x: Any, exponent: float, horizon: int
) -> tuple[Any, list[Any]]:
    """The relative change of the value-biased bound (B3) under one true parameter, with its constraints.

    A price p needs d(x, j) ≤ p·g(x, j) in each column. The product is linearised round the present p and x.
    """
    import cvxpy as cp

    solved = information.solved
    ratios = information.finite_ratios(true)
    higher, stop = information.above(true)
    count = len(information.order)
    gaps = [
        [(solved.values[true] - mean) / information.scale for mean in row]
        for row in solved.family.payoffs(true).tolist()
    ]
    losses = np.array([as_floats(row) for row in gaps])
    lost = np.maximum(information.losses(true), 0)
    thresholds = np.where(np.arange(count) < higher, exponent * math.log(horizon), 0)

    orders = information.useful(_ORDERS)
    cells = np.array([information.cells(Divergence("g", s), true, ratios) for s in orders])
    factors = 1 + as_floats(orders)[:, None] * thresholds
    learnt = np.array([information.under_own_mix(table) for table in cells])
    prices = (lost / np.maximum(learnt, _LEAST_INFORMATION)).max(axis=1)
    best = (factors * prices).argmin(axis=0)
    everyone = np.arange(count)
    factor = factors[best, everyone]
    price = prices[best, everyone]

    # Estimates of lower value are charged their largest loss for so many stages, where that is less than their prices.
    stages = min(horizon, (count - stop) ** (1 / exponent) * exponent / (exponent - 1))
    largest = lost[:, stop:].max(initial=0)
    counted = stages * largest < price[stop:].sum()
    factor[stop:] *= not counted
    total = factor @ price + counted * stages * largest

    places = information.place[tunable]
    table = cells[best[places], :, :, places].transpose(0, 2, 1)
    present = learnt[best[places], :, places]
    rise = cp.Variable((len(tunable), 1))
    worst = cp.Variable(nonneg=True)
    priced = ((factor[places] > 0) & (price[places] * _LEAST_INFORMATION < 0.01 * lost.max()))[:, None] * 1.0
    excess = (losses.T - price[places, None, None] * table) * priced[:, :, None]
    rows = [
        _mixed(excess, x) <= cp.multiply(np.maximum(present, _LEAST_INFORMATION), rise @ np.ones((1, len(losses.T)))),
        rise[:, 0] >= -price[places] * priced[:, 0],
        _mixed(losses.T * (places >= stop)[:, None, None], x) <= worst,
        worst >= lost[:, np.setdiff1d(everyone[stop:], places)].max(initial=0),
    ]
    return (factor[places] @ rise[:, 0] + counted * stages * (worst - largest)) / (total or 1), rows
