"""Enclosures of the divergences, as sums of a term for each outcome. They serve any family.

The error. Let φ(z) = e^(−z) − 1 + z ≥ 0. With p and q an outcome's chances under θ0 and θ, let F be the
sum of p·φ(r) where q > 0, and E the chance that q = 0. Then Î = F if E = 0, and

    I = F + (M0 − 1)·E − Σ p·(r − M0)⁺,    h_s = s·F + (1 − s)·E − Σ p·φ(s·r),    g_s the same with Σ over r > 0.

Each logarithm is kept as two floats, so r is off by 3u·|r| + 2^-96 at most. If NumPy's exp and expm1 are within 16u,
each p·φ(s·r), which is at most s·p·φ(r), is then off by under 2^-39 of that, plus 2^-150, which covers underflow.
No sum of them cancels, so the error is relative to s·F, however close the laws are. A sum of n terms adds n·u.
"""

from functools import cached_property

import numpy as np
from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import spend
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.float_filter.entries import IMPOSSIBLE, Entries, Outcomes, summed
from certeq.checks.verifier.float_filter.rounding import Range
from certeq.checks.verifier.game import members
from certeq.model.numeric import Floats, Indices, Mask

SMALL = 2.0**-7
"""Below this |r|, φ comes from its series."""
FAR = -200.0
"""Below this r, p is negligible beside q, and e^(−r) may overflow."""


class Phi:
    """φ(s·r), for a flat array of r."""

    def __init__(self, ratios: Floats) -> None:
        self._ratios = ratios
        self._small = members(abs(ratios) < SMALL)

    def at(self, s: float) -> Floats:
        z = self._ratios * -s
        if len(self._small) == len(z):
            return _series(z)
        terms = np.expm1(z)
        terms -= z
        if self._small.size:
            terms[self._small] = _series(z[self._small])
        return terms


class Terms:
    """Outcomes with their groups, their r, and their p times the weight."""

    def __init__(self, size: int, groups: Indices, ratios: Floats, chances: Floats) -> None:
        self._size = size
        self.groups = groups
        self.ratios = ratios
        self.chances = chances

    @cached_property
    def _phi(self) -> Phi:
        return Phi(self.ratios)

    def where(self, chosen: Mask) -> "Terms":
        spend(10 + len(chosen) / 200)
        places = members(chosen)
        return Terms(self._size, self.groups.take(places), self.ratios.take(places), self.chances.take(places))

    def from_place(self, start: int) -> "Terms":
        spend(10 + len(self.ratios) / 1000)
        return Terms(self._size, self.groups[start:], self.ratios[start:], self.chances[start:])

    def curvature(self, s: float) -> Floats:
        """Σ p·φ(s·r), by group."""
        spend(20 + len(self.ratios) / 200)
        terms = self._phi.at(s)
        terms *= self.chances
        return summed(self.groups, terms, self._size)


class Divergences:
    """Enclosures of the divergences from the true laws, one for each group of outcomes. A group's weights sum to 1."""

    def __init__(self, entries: Entries, true: int, outcomes: Outcomes) -> None:
        chances, ratios = entries.chances_and_ratios(true, outcomes)
        self._size = outcomes.size
        self._named = entries.named_terms(true, outcomes)
        self._roundings = entries.roundings
        self._relative_error = 2.0**-37 + 2 * entries.roundings

        # Whether E > 0 is known exactly, by counting.
        self._excludes = np.zeros(self._size, dtype=bool)
        self._e: Floats | float = 0.0
        self._e_error: Floats | float = 0.0
        if not entries.same_outcomes:
            shared = summed(outcomes.groups, ratios > IMPOSSIBLE, self._size)
            self._excludes = shared < entries.true_outcome_counts(true, outcomes)
            self._e = (1 - summed(outcomes.groups, chances, self._size)) * self._excludes
            self._e_error = np.where(self._excludes, entries.roundings, 0.0)

        # Far outcomes are kept apart, with q in place of p.
        far = members(ratios < FAR)
        theirs = entries.chances(outcomes.entries[far]) * outcomes.weights[far]
        self._far = Terms(self._size, outcomes.groups[far], ratios[far], theirs)
        ratios[far] = 1
        chances[far] = 0
        self.terms = Terms(self._size, outcomes.groups, ratios, chances)
        self._f = self.terms.curvature(1.0) + summed(self._far.groups, theirs, self._size)

    def of(self, divergence: Divergence, terms: Terms) -> Range:
        """The enclosures. For h and g they hold in the groups whose terms are all given; for g, all with r > 0."""
        lower, upper = self._of_finite_laws(divergence, terms)
        for named in self._named:
            least, most = named.sums(divergence, self._size, self._roundings)
            lower += least
            upper += most
        return Range(lower, upper)

    def _of_finite_laws(self, divergence: Divergence, terms: Terms) -> Range:
        spend(20 + self._size / 100)
        level = float(arb(divergence.level))
        if divergence.kind == "Î":
            value = np.where(self._excludes, np.inf, self._f)
            error = self._relative_error * self._f
        elif divergence.kind == "I":
            value, error = self._truncated(level)
        elif divergence.level == 0:
            value = self._e + np.zeros(self._size)
            return Range(value - self._e_error, value + self._e_error)
        else:
            value = level * self._f + (1 - level) * self._e - terms.curvature(level)
            error = self._relative_error * level * self._f + self._e_error
            if divergence.kind == "h" and self._far.groups.size:
                value -= self._far_curvature(divergence.level)
        error += 2.0**-120
        return Range(value - error, value + error)

    def _truncated(self, level: float) -> tuple[Floats, Floats]:
        """I and its error."""
        cut = self.terms.where(self.terms.ratios >= level * (1 - 2.0**-40))
        excess = summed(cut.groups, cut.chances * np.maximum(cut.ratios - level, 0), self._size)
        magnitude = self._f + summed(cut.groups, cut.chances * cut.ratios, self._size)
        value = self._f + (level - 1) * self._e - excess
        error = self._relative_error * magnitude + (level + 1) * self._e_error
        return value, error if level >= 1 else error + 2.0**-90

    def _far_curvature(self, s: fmpq) -> Floats:
        """Σ p·φ(s·r) over the far outcomes, where it is q·e^((1 − s)·r) if p > 0."""
        far = self._far.where(self._far.ratios > IMPOSSIBLE)
        return summed(far.groups, far.chances * np.exp(float(arb(1 - s)) * far.ratios), self._size)


def _series(z: Floats) -> Floats:
    """e^z − 1 − z for |z| below `SMALL`."""
    result = z / 5040
    for factorial in (720, 120, 24, 6, 2):
        result += 1 / factorial
        result *= z
    result *= z
    return result
