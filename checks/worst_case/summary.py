"""The best interval that a budget buys, with its curve over the horizon."""

from fractions import Fraction
from itertools import filterfalse

from flint import fmpq

from certeq.checks.bounds.upper import loss_ceilings
from certeq.checks.floors.claims import find_plan
from certeq.checks.floors.horizons import losses_at_least
from certeq.checks.floors.stages import Stages
from certeq.checks.traps import find_trap
from certeq.checks.worst_case.budget import Budget
from certeq.checks.worst_case.process import Process
from certeq.checks.worst_case.result import CurvePoint, WorstCase
from certeq.checks.worst_case.search import Search
from certeq.checks.worst_case.sweep import Interval
from certeq.model.rationals import Rounded, magnitude, to_fmpq, to_fraction

_LEAST_FOR_CURVE = 0.5


def best_interval(process: Process, horizon: int, tolerance: fmpq, budget: Budget) -> WorstCase:
    """The worst case within the tolerance, or exactly if that is 0; failing that, the best interval that was proven.

    The curve takes at most as much effort again. No limit raises an error here: see the result's `limit`.
    """
    round_numbers = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
    marks = [mark for mark in round_numbers if mark < horizon]
    # The rest of the tolerance is for writing the ends as decimals.
    aim = tolerance * fmpq(99, 100)
    search = Search(process, horizon, aim, marks).run(budget)
    limit = search.limit
    shown = tolerance
    if limit:
        if not tolerance:
            aim = shown = process.unit / 10**6
            search = Search(process, horizon, aim, marks).run(Budget(min(budget.effort, 2), budget.memory))
        search.known[horizon] = _within_bounds(process, horizon, search.known[horizon])
    spare = min(max(budget.spent / 2, _LEAST_FOR_CURVE), budget.effort)
    curve = _curve(search, marks, aim, Budget(spare, budget.memory))
    points = tuple(CurvePoint(stage, *_written(*ends, shown)) for stage, ends in curve.items())
    lower = points[-1].lower
    upper = points[-1].upper
    return WorstCase(
        true=process.solved.family.names[process.true],
        strategy=process.strategy.name,
        exponent=to_fraction(process.exponent),
        horizon=horizon,
        lower=lower,
        upper=upper,
        tolerance=to_fraction(tolerance),
        limit=limit if to_fmpq(upper - lower) > tolerance else None,
        states=search.states,
        curve=points,
        family=process.solved.family,
    )


def _within_bounds(process: Process, horizon: int, interval: Interval) -> Interval:
    """The interval, narrowed by what a certificate would prove of the strategy."""
    lower, upper = interval
    if process.strategy.certified:
        (ceiling,) = loss_ceilings(process.solved, process.true, process.strategy, process.exponent, [horizon])
        upper = min(upper, to_fmpq(ceiling))
    trap = None if process.strategy.biased else find_trap(process.solved, process.true)
    if trap:
        lower = max(lower, to_fmpq(trap.loss_at_least(horizon)))
    plan = find_plan(process.solved, process.true, process.strategy, process.exponent)
    if plan:
        stages = Stages(process.solved, process.true)
        floors = losses_at_least(stages, plan, process.strategy, process.exponent, [horizon])
        lower = max([lower, *map(to_fmpq, floors)])
    return lower, upper


def _curve(search: Search, marks: list[int], aim: fmpq, budget: Budget) -> dict[int, Interval]:
    """The worst case never falls as the horizon grows, so each interval also bounds its neighbours."""
    known = search.known
    found_already = set(known)

    def around(stage: int) -> Interval:
        lower = max((ends[0] for other, ends in known.items() if other <= stage), default=fmpq(0))
        return lower, min(ends[1] for other, ends in known.items() if other >= stage)

    def tight(stage: int) -> bool:
        lower, upper = around(stage)
        return upper - lower <= aim

    search.reuse_for(filterfalse(tight, marks), budget)
    for mark in filterfalse(tight, marks):
        shorter = Search(search.process, mark, aim).run(budget)
        if shorter.limit:
            break
        known[mark] = shorter.known[mark]
    return {mark: around(mark) for mark in [*marks, search.horizon] if mark in found_already or tight(mark)}


def _written(lower: fmpq, upper: fmpq, tolerance: fmpq) -> tuple[Fraction, Fraction]:
    """An exact value as it is, and otherwise decimals a few digits finer than the tolerance."""
    if lower == upper:
        return to_fraction(lower), to_fraction(upper)
    unit = fmpq(10) ** (magnitude(min(tolerance, upper)) - 3)
    return Rounded(to_fraction((lower / unit).floor() * unit)), Rounded(to_fraction((upper / unit).ceil() * unit))
