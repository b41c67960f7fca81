"""A trap whose way in is a list of intervals of outcomes (docs/theory/named-laws.md)."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from certeq.checks.verifier.arithmetic import (
    INFINITY,
    ONE,
    ZERO,
    Real,
    accurately,
    each,
    expm1,
    log,
    power,
    product,
    quotient,
    spend,
    total,
)
from certeq.checks.verifier.fields import integer, require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.named_divergences import log_ratio
from certeq.model.errors import quoted
from certeq.model.laws import FiniteLaw, Law, NamedLaw
from certeq.model.normal_form import listed, record, text
from certeq.model.numeric import Mask
from certeq.model.precision import working_precision
from certeq.model.rationals import read_literal, upper_end

MAX_STAGES = 1000
_LARGEST_END = 10**40
_FARTHEST = 50
"""An interval must come within so many standard deviations of the true mean, or its chance is not worked out."""
_UNIT = 2**200
_UNBOUNDED = 2**2000
_EXCLUDED = -(2**3000)
"""A lead is kept as a whole number of 1/_UNIT, rounded up. These two stand for ±∞, and the second outweighs."""


class _Seen(NamedTuple):
    """Outcomes from low to high, as text, with None for no end. In a finite cell both are one outcome's index."""

    row: int
    column: int
    low: str | None
    high: str | None

    @property
    def ends(self) -> list[fmpq | None]:
        return [None if end is None else read_literal(end) for end in (self.low, self.high)]


def check_interval_trap(game: CheckedGame, true: int, witness: object, claimed: fmpq) -> None:
    """Reject the witness unless it proves that the MLE's loss is linear, with at least the claimed rate.

    With the chance P of the T stages, and the largest gain G: rate ≤ P·(1 − ρ)·d, and offset ≥ T·(G + rate).
    """
    fields = record(witness, {"stages", "anchor", "column", "guards", "rate", "offset"})
    require(len(listed(fields["stages"])) <= MAX_STAGES, f"the trap has more than {MAX_STAGES} stages.")
    stages = [_read_stage(game, entry) for entry in each(fields["stages"])]
    history = tuple(seen for seen, _ in stages)
    anchor = game.position(fields["anchor"])
    column = game.column(fields["column"])
    guards = tuple(game.position(guard) for guard in each(listed(fields["guards"])))
    loss = game.losses(true, anchor)[column]
    require(loss > 0 and game.hides(anchor, true, column), "the trap's anchor does not break C1 in its column.")

    leads = _leads_of(game)
    rows_chance = leads.chance_of_rows(history, tuple(leader for _, leader in stages))
    holding = leads.chance_of_holding(history, anchor, column, guards)
    require(holding > 0, "the trap does not hold: ρ is not below 1.")
    chances = [_chance(game, true, seen) ** times for seen, times in Counter(history).items()]
    rate = read_literal(fields["rate"])
    require(0 < rate <= product(rows_chance, holding, loss, *chances), "the trap's rate is not what its stages prove.")
    require(claimed <= rate, "the rate is above what the trap proves.")
    gain = total([max(each(game.family.payoffs(true).entries())), -game.values[true]])
    require(
        read_literal(fields["offset"]) >= len(history) * (gain + rate), "the trap's offset does not cover its stages."
    )


def _read_stage(game: CheckedGame, given: object) -> tuple[_Seen, int]:
    entry = listed(given)
    require(len(entry) == 4, "a stage must be a row, a column, its outcomes and a leader.")
    row = integer(entry[0], 0, game.height - 1)
    column = game.column(entry[1])
    law = game.family.cell_law(0, row, column)
    if not isinstance(law, NamedLaw):
        require(text(entry[2]) in game.outcomes, f"there is no outcome {quoted(entry[2])}.")
        index = str(game.outcomes[entry[2]])
        return _Seen(row, column, index, index), game.position(entry[3])
    require(len(listed(entry[2])) == 2, "an interval must have two ends.")
    seen = _Seen(row, column, *(None if end is None else text(end) for end in entry[2]))
    low, high = seen.ends
    given_ends = [end for end in (low, high) if end is not None]
    require(all(abs(end) <= _LARGEST_END for end in given_ends), "an end of an interval is too large.")
    require(low is None or high is None or low <= high, "an interval is empty.")
    if law.integers:
        whole = low is not None and all(end.q == 1 and end >= 0 for end in given_ends)
        require(whole, "an interval of counts must start at a whole number, 0 or more, and end at one or not at all.")
    return seen, game.position(entry[3])


def _chance(game: CheckedGame, true: int, seen: _Seen) -> Real:
    """The probability of the outcomes under the true parameter."""
    law = game.family.cell_law(true, seen.row, seen.column)
    low, high = seen.ends
    if isinstance(law, FiniteLaw):
        return law.chance(int(cast(str, seen.low)))
    named = cast(NamedLaw, law)
    if named.is_certain:
        return ONE if low == 0 else ZERO
    gap = max([ZERO, ZERO if low is None else low - named.mean, ZERO if high is None else named.mean - high])
    # A small count is near, however rare it is.
    variance = named.variance + named.integers
    require(power(gap, 2) <= _FARTHEST**2 * variance, "an interval is too far from the true mean.")
    require(named.integers or low is None or low != high, "an interval is a single point.")

    def between() -> Real:
        # A tail costs about as much as twenty logarithms.
        for _ in range(20):
            log(ONE)
        below = ZERO if low is None else named.at_most(low - 1 if named.integers else low)
        return (ONE if high is None else named.at_most(high)) - below

    return accurately(between)


class _Leads:
    """What a history proves whatever the true parameter, which is why several traps can share it."""

    def __init__(self, game: CheckedGame) -> None:
        self._game = game
        self.chance_of_rows = cache(self._chance_of_rows)
        self.chance_of_holding = cache(self._chance_of_holding)
        self._of_stage = lru_cache(maxsize=2**10)(self._leads_of_stage)

    def _chance_of_rows(self, history: tuple[_Seen, ...], leaders: tuple[int, ...]) -> fmpq:
        """At each stage the MLE is a parameter that the leader is not sure to beat, and it must draw the row."""
        chance = ONE
        for stage, (seen, leader) in enumerate(zip(history, leaders, strict=True)):
            possible = np.flatnonzero(~self._beaten(history[:stage], leader)).tolist()
            least = min(self._game.x[estimate][seen.row] for estimate in each(possible))
            require(least > 0, f"at stage {stage + 1} of the trap, the MLE may not play row {seen.row}.")
            chance = product(chance, least)
        return chance

    def _chance_of_holding(self, history: tuple[_Seen, ...], anchor: int, column: int, guards: tuple[int, ...]) -> Real:
        """1 − ρ. It sums over the groups the largest λ(θ)/λ(anchor) of a θ that is neither tolerated nor guarded."""
        game = self._game
        rows = game.rows[anchor]
        groups = np.unique(game.family.law_ids[:, rows, column], axis=0, return_inverse=True)[1].ravel()
        tolerated = self._tolerated(anchor, column)
        threats = ~tolerated
        for guard in (anchor, *guards):
            require(tolerated[guard], "a guard of the trap is not tolerated.")
            threats &= ~(self._beaten(history, guard) & (groups == groups[guard]))
        tops: dict[int, int] = {}
        leads = self._after(history, anchor)
        for threat in each(np.flatnonzero(threats).tolist()):
            tops[groups[threat]] = max(leads[threat], tops.get(groups[threat], leads[threat]))
        clipped = (max(-100 * _UNIT, min(top, _UNIT)) for top in tops.values())
        return 1 - total(1 + expm1(fmpq(top, _UNIT)) for top in clipped)

    def _tolerated(self, anchor: int, column: int) -> Mask:
        """Whether x*(θ) plays only the anchor's rows, and earns no more there by its laws, which are true."""
        game = self._game
        within = ~(game.relevant & ~game.relevant[anchor]).any(axis=1)
        mixes = set(game.first_with_mix[within].tolist())
        kept = [k for k in mixes if game.earnings(anchor, game.x[k])[column] <= game.earned[anchor][column]]
        return np.isin(game.first_with_mix, kept)

    def _beaten(self, history: Sequence[_Seen], leader: int) -> Mask:
        """Whether θ is sure to be less likely than the leader, or no likelier and after it."""
        leads = self._after(history, leader)
        positions = np.arange(self._game.count)
        beaten: Mask = ((leads < 0) | ((leads <= 0) & (positions > leader))) & (positions != leader)
        return beaten

    def _after(self, history: Sequence[_Seen], leader: int) -> NDArray[Any]:
        """For each θ, an upper bound on log λ(θ) − log λ(leader), whichever outcomes of the intervals came up."""
        leads = np.zeros(self._game.count, object)
        for seen, times in Counter(each(history)).items():
            spend(5 + self._game.count / 5)
            leads += times * self._of_stage(seen, self._game.family.law_ids.item(leader, seen.row, seen.column))
        return leads

    def _leads_of_stage(self, seen: _Seen, own: int) -> NDArray[Any]:
        family = self._game.family
        laws, ids = np.unique(family.law_ids[:, seen.row, seen.column], return_inverse=True)
        with working_precision(512):
            leads = [_largest_lead(family.laws[law], family.laws[own], seen) for law in laws.tolist()]
        return np.array(leads, object)[ids]


@lru_cache(maxsize=1)
def _leads_of(game: CheckedGame) -> _Leads:
    return _Leads(game)


def _largest_lead(law: Law, leader: Law, seen: _Seen) -> int:
    """The most that an outcome adds to the logarithm of this law's likelihood over the leader's."""
    if isinstance(law, FiniteLaw) and isinstance(leader, FiniteLaw):
        ours, theirs = (each_law.chance(int(cast(str, seen.low))) for each_law in (law, leader))
        if not ours or not theirs:
            return _UNBOUNDED if ours else _EXCLUDED
        return _in_units(ZERO if ours == theirs else log(quotient(ours, theirs)))
    named = cast(NamedLaw, law)
    low, high = seen.ends
    coefficients = log_ratio(named, cast(NamedLaw, leader))
    if named.is_certain or high == 0 == low:
        return _in_units(coefficients[0]) if low == 0 else _EXCLUDED
    if any(coefficient is INFINITY for coefficient in coefficients):
        return _UNBOUNDED
    return _largest_value([*coefficients, ZERO][:3], low, high)


def _largest_value(coefficients: list[Real], low: fmpq | None, high: fmpq | None) -> int:
    """The supremum of a quadratic: at an end, or at its peak."""
    constant, linear, square = coefficients
    points: list[Real] = [end for end in (low, high) if end is not None]
    if square < 0:
        peak = quotient(-linear, 2 * square)
        if not ((low is not None and peak <= low) or (high is not None and peak >= high)):
            points.append(peak)
    else:
        falls_to_the_left = low is not None or (square == 0 and linear >= 0)
        falls_to_the_right = high is not None or (square == 0 and linear <= 0)
        if not (square >= 0 and falls_to_the_left and falls_to_the_right):
            return _UNBOUNDED
    values = (total([constant, product(linear, x), product(square, x, x)]) for x in points or [ZERO])
    return max(map(_in_units, values))


def _in_units(number: Real) -> int:
    above = upper_end(number) if isinstance(number, arb) else number
    units = int((above * _UNIT).ceil())
    require(abs(units) < _UNBOUNDED >> 100, "the trap's likelihoods are too far apart.")
    return units
