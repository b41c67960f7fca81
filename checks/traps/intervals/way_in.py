"""From a history of single outcomes that ends in a trap, to intervals about them that all do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import cast

import numpy as np
from flint import fmpq

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.intervals.leads import Leads, Seen
from certeq.checks.traps.intervals.witness import IntervalStage, IntervalTrap
from certeq.checks.traps.trap import fit_to_write
from certeq.model.laws import FiniteLaw, NamedLaw
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.rationals import round_down, round_up, to_fmpq, to_fraction

_MOST_GUARDS = 40
_LEAST_LEAD = 1e-50
"""The verifier rounds a smaller one away."""
_WIDTHS = tuple(fmpq(1, 4**power) for power in range(8))
"""The half-widths that are tried first, in standard deviations."""
_WIDENINGS = (None, fmpq(4), fmpq(2), fmpq(3, 2), fmpq(5, 4))
"""Then each end is removed, or moved out by each of these factors that helps."""
_MOST_TUNED = 6
"""So many of a history's distinct observations have their own ends tuned."""


class Violation:
    """A mix that loses in a column, and the parameters as they look from the cells that it plays there.

    anchors: those with that mix, and with the true laws in those cells. groups: a number for the laws in those cells.
    tolerated: whether a parameter plays only rows of the mix, and earns no more in the column.
    """

    def __init__(self, solved: SolvedFamily, mixes: Indices, anchor: int, column: int) -> None:
        self.solved = solved
        self.column = column
        rows = list(solved.relevant_rows[anchor])
        self.groups: Indices = np.unique(solved.law_ids[:, rows, column], axis=0, return_inverse=True)[1].ravel()
        self.anchors = np.flatnonzero((mixes == mixes[anchor]) & (self.groups == self.groups[anchor]))
        self.earned = solved.earnings(anchor, solved.x_star[anchor], column)
        tolerated = [
            first
            for first in np.unique(mixes).tolist()
            if set(solved.relevant_rows[first]).issubset(rows)
            and solved.earnings(anchor, solved.x_star[first], column) <= self.earned
        ]
        self.tolerated: Mask = np.isin(mixes, tolerated)

    def leaders(self, logs: Floats) -> Indices:
        """The first likeliest of each group, the likeliest of all first."""
        order = np.argsort(-logs, kind="stable")
        return order[np.sort(np.unique(self.groups[order], return_index=True)[1])]


@dataclass(frozen=True)
class WayIn:
    """A history into a trap, with all that does not depend on the true parameter."""

    violation: Violation
    leads: Leads
    history: tuple[Seen, ...]
    leaders: tuple[int, ...]
    anchor: int
    guards: tuple[int, ...]

    @classmethod
    def of(
        cls, violation: Violation, leads: Leads, history: Sequence[Seen], leaders: Sequence[int], logs: Floats
    ) -> "WayIn":
        """logs: the log-likelihoods after the history."""
        anchor = int(violation.anchors[logs[violation.anchors].argmax()])
        firsts = violation.leaders(logs)
        needed = violation.tolerated[firsts] & np.isin(violation.groups[firsts], violation.groups[~violation.tolerated])
        guards = firsts[needed & (firsts != anchor)][:_MOST_GUARDS]
        return cls(violation, leads, tuple(history), tuple(leaders), anchor, tuple(guards.tolist()))

    @cached_property
    def share(self) -> fmpq:
        """A lower bound on the chance that player 1 draws the rows, times the chance that the trap then holds."""
        solved = self.violation.solved
        share = self._holding()
        for stage, (seen, leader) in enumerate(zip(self.history, self.leaders, strict=True)):
            if not share:
                break
            possible = np.flatnonzero(~self._beaten(self.history[:stage], leader)).tolist()
            share *= min(solved.x_star[estimate][seen.row] for estimate in possible)
        return share

    def chance(self, true: int) -> fmpq:
        """A lower bound on the chance that the MLE is trapped for ever."""
        chances = (self.leads.chance(true, seen) ** times for seen, times in Counter(self.history).items())
        return prod(chances, start=self.share) if self.share else self.share

    def trap(self, true: int) -> IntervalTrap | None:
        """The proof for a true parameter that the column hides, and under which the anchor loses."""
        solved = self.violation.solved
        rate = self.chance(true) * (solved.values[true] - self.violation.earned)
        gain = max(solved.family.means[law] for law in solved.law_ids[true].ravel().tolist()) - solved.values[true]
        offset = len(self.history) * (gain + rate)
        if rate <= 0 or not fit_to_write(rate, offset):
            return None
        stages = tuple(map(self._stage, self.history, self.leaders))
        return IntervalTrap(stages, self.anchor, self.violation.column, self.guards, round_down(rate), round_up(offset))

    def widened(self, true: int) -> "WayIn | None":
        """With intervals in place of its single outcomes, as likely under this truth as a short search finds."""
        laws = {seen: self.violation.solved.family.cell_law(true, seen.row, seen.column) for seen in self.history}
        named = {seen: law for seen, law in laws.items() if isinstance(law, NamedLaw)}

        def attempt(widths: dict[Seen, list[fmpq | None]]) -> tuple[fmpq, WayIn]:
            intervals = {seen: _about(seen, law, *widths[seen]) for seen, law in named.items()}
            way = replace(self, history=tuple(intervals.get(seen, seen) for seen in self.history))
            return way.chance(true), way

        chance = fmpq(0)
        for start in _WIDTHS:
            trial: dict[Seen, list[fmpq | None]] = {seen: [start, start] for seen in named}
            found, way = attempt(trial)
            if found > chance:
                chance, best, widths = found, way, trial
            elif chance:
                break
        if not chance:
            return None
        for seen, side in ((seen, side) for seen in list(named)[:_MOST_TUNED] for side in (0, 1)):
            for factor in _WIDENINGS:
                width = widths[seen][side]
                if width is None:
                    break
                wider = None if factor is None else width * factor
                trial = widths | {seen: [wider, widths[seen][1]] if side == 0 else [widths[seen][0], wider]}
                found, way = attempt(trial)
                if found > chance:
                    chance, best, widths = found, way, trial
        return best

    def _beaten(self, history: Sequence[Seen], leader: int) -> Mask:
        """Whether the leader is sure to be ahead of each parameter, or level with it and before it."""
        leads = self.leads.after(history, leader)
        beaten: Mask = (leads < -_LEAST_LEAD) | ((leads == 0) & (np.arange(len(leads)) > leader))
        beaten[leader] = False
        return beaten

    def _holding(self) -> fmpq:
        """1 − ρ, or 0."""
        groups = self.violation.groups
        threats = ~self.violation.tolerated
        for guard in (self.anchor, *self.guards):
            threats &= ~(self._beaten(self.history, guard) & (groups == groups[guard]))
        if not threats.any():
            return fmpq(1)
        tops = np.full(groups.max() + 1, -np.inf)
        np.maximum.at(tops, groups[threats], self.leads.after(self.history, self.anchor)[threats])
        rho = float(np.exp(tops.clip(max=1)).sum()) * (1 + 1e-11) + 1e-11
        return max(fmpq(0), 1 - to_fmpq(rho))

    def _stage(self, seen: Seen, leader: int) -> IntervalStage:
        family = self.violation.solved.family
        if isinstance(family.cell_law(0, seen.row, seen.column), FiniteLaw):
            return IntervalStage(seen.row, seen.column, str(family.outcomes[int(cast(fmpq, seen.low).p)]), leader)
        low, high = (None if end is None else to_fraction(end) for end in (seen.low, seen.high))
        return IntervalStage(seen.row, seen.column, (low, high), leader)


def spread_of(law: NamedLaw) -> fmpq:
    """The standard deviation to two digits."""
    return to_fmpq(round_up(to_fmpq(float(law.variance) ** 0.5), 2))


def _about(seen: Seen, law: NamedLaw, below: fmpq | None, above: fmpq | None) -> Seen:
    """The interval that reaches so many standard deviations from a single outcome."""
    point = cast(fmpq, seen.low)
    spread = spread_of(law)
    low = None if below is None else point - below * spread
    high = None if above is None else point + above * spread
    if law.integers:
        low = fmpq(0 if low is None or low < 0 else low.ceil())
        high = None if high is None else fmpq(high.floor())
    return seen._replace(low=low, high=high)
