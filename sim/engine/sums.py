"""Draws from named laws. Each law's own `draw_sums` is compiled here, so the engine names no law."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numba import njit
from numpy.random import Generator

from certeq.model.laws import NAMED_LAWS, NamedLaw
from certeq.model.numeric import Floats, Integers, Mask
from certeq.sim.engine.native import inner
from certeq.sim.engine.state import LikelihoodState, record

LAWS = tuple(NAMED_LAWS.values())

_SOURCES = tuple(map(inspect.getmodule, LAWS))
"""As a constant of this module, it makes an edit to a law's file recompile the kernels."""

_Draw = Callable[[int, Generator, int, Floats, int], tuple[float, float]]


class NamedTable(NamedTuple):
    """By kind. A stage in a cell with named laws is one kind, and the sums of its statistics count as the next ones.

    statistics: how many kinds after this one are its sums.
    brownian: whether its only sum is that of a `brownian` law.
    laws, numbers, origins: the true law, by its place in `LAWS`.
    means, variances, scales: for a kind that is a sum, the `Tail` of its statistic.
    """

    statistics: Integers
    brownian: Mask
    laws: Integers
    numbers: Floats
    origins: Floats
    means: Floats
    variances: Floats
    scales: Floats


def _draw_among(laws: Sequence[type[NamedLaw]]) -> _Draw:
    """A kernel that draws from the law at a given place. It is cached only as part of the kernels that call it."""
    options = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled: Callable[[Any], _Draw] = njit(**options)
    first: Any = compiled(laws[0].draw_sums)
    if len(laws) == 1:
        return compiled(lambda place, rng, count, numbers, sums: first(rng, count, numbers, sums))
    rest = _draw_among(laws[1:])
    return compiled(
        lambda place, rng, count, numbers, sums: (
            rest(place - 1, rng, count, numbers, sums) if place else first(rng, count, numbers, sums)
        )
    )


_draw = _draw_among(LAWS)


@inner
def draw_sums(named: NamedTable, rng: Generator, kind: int, count: int) -> tuple[float, float]:
    """The sums of the statistics of so many stages of a kind, which must have some."""
    return _draw(named.laws[kind], rng, count, named.numbers[kind], named.statistics[kind])


@inner
def observe(state: LikelihoodState, named: NamedTable, rng: Generator, kind: int, count: int) -> float:
    """Record so many stages of one kind, with any sums that they need drawn. Returns the first sum, or 0."""
    record(state, kind, float(count))
    if not named.statistics[kind]:
        return 0.0
    total, squares = draw_sums(named, rng, kind, count)
    if total:
        record(state, kind + 1, total)
    if named.statistics[kind] > 1:
        record(state, kind + 2, squares)
    return total
