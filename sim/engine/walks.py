"""Regimes in which the likelihoods move with one sum, played between two lines (docs/theory/leaping.md, "Walks")."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.random import Generator

from certeq.model.laws import NamedLaw
from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.blocks import Regimes
from certeq.sim.engine.contenders import how_many
from certeq.sim.engine.exits import Exits, draw_exit, exits_of
from certeq.sim.engine.margins import SHRINK, WIDEST, Margins, Moment, bias_growth, taken
from certeq.sim.engine.native import from_ordered, inner, ordered
from certeq.sim.engine.state import LikelihoodState, likelihoods, record
from certeq.sim.engine.sums import NamedTable, draw_sums
from certeq.symbolic.likelihoods.events import LEAST_LOG

_RAREST = 1 / 32
"""Where a stage adds less to the sum on average, strips do not pay."""
_LENGTHS = [int(step * 2**power) for power in range(15) for step in (1, 1.5)]
"""Those of the strips of one walk, as far as they go."""
_ALWAYS_TABULATED = 64
_LONGEST_NAMED = 128
"""The strips of a named law have many more ends, and its sums can be drawn without them."""
_LARGEST_MEAN = 32
_NEGLIGIBLE = 1e-18
"""A law of counts is cut off at this chance, which is far below the grain of a draw."""
_MOST_BLOCKS = 10_000
"""A walk returns after so many, so that a run can report its progress and be stopped."""


class Walks(NamedTuple):
    """By regime. Each stage is of the `plain` kind or the `counted`; or it is plain, and `counted` is its statistic.

    plain: 0 if the regime is no walk. means, variances: of what a stage adds to the sum.
    strips, tabulated: the first strip in `exits`, and the length of the last that it may use, or 0.
    longest: the most stages of a block.
    """

    plain: Integers
    counted: Integers
    means: Floats
    variances: Floats
    strips: Integers
    tabulated: Floats
    longest: Floats
    exits: Exits


def walks_of(
    regimes: Regimes, estimates: Integers, named: NamedTable, true_laws: Mapping[int, NamedLaw], logs: Floats
) -> Walks:
    """estimates: by regime. logs: by kind and parameter, relative to the truth if that is on the list."""
    sizes = np.diff(regimes.starts) * (regimes.informative == 1)
    firsts = regimes.starts[:-1]
    first, second = np.append(regimes.kinds, [0, 0])[[firsts, firsts + 1]]
    chances = np.append(regimes.chances, 0)[firsts]
    has_sum = (sizes == 1) & (named.statistics[first] == 1) & ~named.brownian[first]
    has_two = (sizes == 2) & (named.statistics[first] + named.statistics[second] == 0) & (chances >= _RAREST)
    plain = first * has_sum + second * has_two
    counted = first + has_sum
    means = np.where(has_sum, named.means[counted], chances)
    variances = np.where(has_sum, named.variances[counted], chances * (1 - chances))

    strips = np.zeros(len(sizes), np.int64)
    tabulated = np.zeros(len(sizes))
    wanted: list[tuple[Floats, list[int]]] = []
    is_counted = (plain > 0) & (means >= _RAREST)
    for kind, other, mean in dict.fromkeys(zip(counted[is_counted], plain[is_counted], means[is_counted], strict=True)):
        is_named = named.statistics[other] > 0
        steps = _count_law(true_laws[other]) if is_named else np.array([1 - mean, mean])
        if steps is None:
            continue
        alike = (counted == kind) & (plain == other) & (means == mean)
        most = _LONGEST_NAMED if is_named else _LENGTHS[-1]
        by_estimate = _longest_strips(logs[kind], logs[0 if is_named else other], variances[alike][0], most)
        tabulated[alike] = by_estimate[estimates[alike]]
        strips[alike] = sum(len(lengths) for _, lengths in wanted)
        last = tabulated[alike].max()
        wanted.append((steps, [length for length in _LENGTHS if length <= last]))
    longest = np.where(has_sum, np.inf, tabulated)
    return Walks(plain, counted, means, variances, strips, tabulated, longest, exits_of(wanted))


def _count_law(law: NamedLaw) -> Floats | None:
    """The chances of the outcomes 0, 1, 2, …, if all but a few are negligible."""
    if not law.integers or law.mean > _LARGEST_MEAN:
        return None
    chances: list[float] = []
    while len(chances) <= law.mean or chances[-1] > _NEGLIGIBLE:
        chances.append(math.exp(law.log_density_at(fmpq(len(chances)))))
    return np.array(chances)


def _longest_strips(counted: Floats, plain: Floats, variance: float, most: int) -> Integers:
    """By estimate. Long strips take long to tabulate, so they go only as far as it can last.

    One with another law than the truth's lasts until that shows, and any other until its closest rival falls behind.
    Nothing else has a say, so that two opponents who reply alike to an estimate meet the same draws under it.
    """
    allowed = (counted > -np.inf) & (plain > -np.inf)
    slopes = np.abs(np.subtract(counted, plain, out=np.ones(len(plain)), where=allowed))
    slopes[slopes == 0] = slopes.min(where=slopes > 0, initial=1)
    needed = np.clip(16 / (np.maximum(slopes, 1e-9) ** 2 * variance), _ALWAYS_TABULATED, most)
    lengths: Integers = np.take(_LENGTHS, np.searchsorted(_LENGTHS, needed, side="right") - 1)
    return lengths


class Line(NamedTuple):
    """Something that is `start` now, and gains `slope` with each stage."""

    start: float
    slope: float


@inner
def walk(
    walks: Walks,
    regime: int,
    state: LikelihoodState,
    margins: Margins,
    named: NamedTable,
    rng: Generator,
    moment: Moment,
) -> int:
    """Play on while the estimate stands. Returns for how many stages: 0 if an ordinary block would do better."""
    plain = walks.plain[regime]
    counted = walks.counted[regime]
    mean = walks.means[regime]
    has_sum = named.statistics[plain] > 0
    window = _set_rates(margins, state, plain, counted, mean, has_sum, moment)
    if not window >= 2:
        return 0
    above, below = _lines(margins, state, window)
    strip_variance = walks.variances[regime] / 2
    tail_variance = 2 * moment.surety * walks.variances[regime]
    jump = moment.surety * named.scales[counted]
    tabulated = walks.tabulated[regime]
    longest_strip = min(window / 2, tabulated)
    widest = min(8 * strip_variance * walks.longest[regime], WIDEST / 2)
    first_strip = walks.strips[regime]

    stages = total = 0.0
    for _ in range(_MOST_BLOCKS):
        deviation = total - mean * stages
        room_above = above.start + above.slope * stages - deviation
        room_below = below.start + below.slope * stages + deviation
        if not 0 < min(room_above, room_below) < widest or 2 * stages > window:
            break
        length = 0.0
        if has_sum:
            length = _length(max(room_above - jump, 0.0), above, tail_variance)
            length = min(length, _length(max(room_below - jump, 0.0), below, tail_variance))
            length = max(min(length, window / 2), 1.0)
        if length > tabulated:
            played = float(int(length))
            added = draw_sums(named, rng, plain, int(length))[0]
        else:
            length = min(_length(room_above, above, strip_variance), _length(room_below, below, strip_variance))
            length = max(min(length, longest_strip), 1.0)
            played, added = draw_exit(walks.exits, rng, first_strip + _strip_within(length))
        stages += played
        total += added

    others = stages if has_sum else stages - total
    if others:
        record(state, plain, others)
    if total:
        record(state, counted, total)
    return int(stages)


@inner
def _length(room: float, line: Line, variance: float) -> float:
    """An n for which a deviation of √(variance·n), with the line's approach in n stages, is less than the room."""
    approach = max(-line.slope, LEAST_LOG)
    share = max(0.999 - room * (approach / variance), 0.5)
    return min((room * share) ** 2 * (1 / variance), room * (0.499 / approach))


@inner
def _set_rates(
    margins: Margins,
    state: LikelihoodState,
    plain: int,
    counted: int,
    mean: float,
    has_sum: bool,
    moment: Moment,
) -> float:
    """Fill in the margins' drifts, rises and falls. Returns a number of stages in which no drift uses up its margin."""
    stage, estimate, leader, longest, _ = moment
    # Over a longer window, log K_t would be too far from a straight line.
    most = min(longest, 2 * stage + 64)
    plain_logs, plain_chances = likelihoods(state, plain)
    counted_logs, counted_chances = likelihoods(state, counted)
    if min(plain_logs[estimate], plain_logs[leader], counted_logs[estimate], counted_logs[leader]) == -np.inf:
        return 0.0
    fastest, slowest = bias_growth(state, stage, most)
    own_plain = plain_logs[estimate], plain_chances[estimate]
    own_counted = counted_logs[estimate], counted_chances[estimate]
    leading_plain = plain_logs[leader], plain_chances[leader]
    leading_counted = counted_logs[leader], counted_chances[leader]
    largest = ordered(0.0)
    for k in range(how_many(state.contenders)):
        bias = margins.biases[k]
        base, base_error = taken(plain_logs[k], plain_chances[k], leading_plain if bias > 0 else own_plain)
        slope, error = taken(counted_logs[k], counted_chances[k], leading_counted if bias > 0 else own_counted)
        slope -= 0.0 if has_sum else base
        error += 0.0 if has_sum else base_error
        drift = base + slope * mean + base_error + error * abs(mean) + bias * (fastest if bias > 0 else slowest)
        margins.drifts[k] = drift
        margins.rises[k] = error + slope
        margins.falls[k] = error - slope
        largest = max(largest, ordered(drift / margins.amounts[k]))
    return min(float(most), 0.875 / from_ordered(largest))


@inner
def _lines(margins: Margins, state: LikelihoodState, window: float) -> tuple[Line, Line]:
    """How far the sum may be above its mean, and below it, within the window. The true limits are concave."""
    rise_now = rise_then = fall_now = fall_then = ordered(1 / WIDEST)
    for k in range(how_many(state.contenders)):
        now = 1 / margins.amounts[k]
        then = 1 / (margins.amounts[k] - margins.drifts[k] * window)
        rise_now = max(rise_now, ordered(margins.rises[k] * now))
        rise_then = max(rise_then, ordered(margins.rises[k] * then))
        fall_now = max(fall_now, ordered(margins.falls[k] * now))
        fall_then = max(fall_then, ordered(margins.falls[k] * then))
    return _chord(rise_now, rise_then, window), _chord(fall_now, fall_then, window)


@inner
def _chord(now: int, then: int, window: float) -> Line:
    """From the inverses of its two ends, as `ordered` gives them."""
    start = SHRINK / from_ordered(now)
    return Line(start, (SHRINK / from_ordered(then) - start) / window)


@inner
def _strip_within(length: float) -> int:
    """The last place in `_LENGTHS` for a length of 1 or more: the float's exponent, and its next binary digit."""
    return int(np.float64(length).view(np.int64) >> 51) - 2 * 1023
