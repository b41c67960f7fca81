"""When a trap has closed: the chance that one column holds the MLE for ever (docs/theory/traps.md, B5)."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from certeq.checks.conditions.information import information_of
from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.traps.observations import Observations, groups_on
from certeq.model.factors import product_factors
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats, Indices, Mask
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end, to_fmpq

CLEAR_MARGIN = 0.01
"""From here on, 1 − ρ loses few digits to rounding."""

HELLINGER = Divergence("h", fmpq(1, 2))

_ROUNDING = 1e-9
"""Far more than the relative error of a sum or a root in floats."""
_LARGEST_LOG = 20.0
"""No trap closes while a rival's log-ratio to the anchor is larger: the wait for it to fall back is too long."""
_LARGEST_RATIO = math.exp(_LARGEST_LOG)
_LOWEST = -sys.float_info.max
_NOT_WORTH_LISTING = 0.1
"""The share of 1 − ρ that may be given up to keep the list of tolerated estimates short."""


@dataclass(frozen=True)
class Part:
    """Some of a closed trap's rows. No parameter may lead that has there the laws of one of the `barred`."""

    rows: tuple[int, ...]
    barred: tuple[int, ...]


class Closure(NamedTuple):
    """Player 2 keeps to the column while the MLE is the anchor or is tolerated. n stages lose rate·n − offset."""

    anchor: int
    column: int
    rate: fmpq
    offset: fmpq = fmpq(0)
    tolerated: tuple[int, ...] = ()
    parts: tuple[Part, ...] = ()


class Violation:
    """An estimate, the `anchor`, with a column that hides some better parameters from it. Any of them may be true.

    While play keeps to the anchor's rows in that column, parameters with the same laws there keep their ratios. They
    form a *group*, of which only the first likeliest, its *leader*, can be the MLE.
    """

    def __init__(self, solved: SolvedFamily, anchor: int, column: int) -> None:
        self.solved = solved
        self.anchor = anchor
        self.column = column
        self.rows = tuple(solved.relevant_rows[anchor])
        self.groups = groups_on(solved, self.rows, column)
        self._group_count = self.groups.max() + 1
        self.information = information_of(solved)
        self._waits: dict[int, tuple[fmpq, fmpq]] = {}
        self._rivals: dict[bytes, Rivals] = {}

    def rivals(self, observations: Observations, history: Sequence[int], logs: Floats) -> "Rivals":
        """The leaders after a history."""
        others = self._other_leaders(observations, history, logs)
        key = others.tobytes()
        if key not in self._rivals:
            self._rivals[key] = Rivals(self, others)
        return self._rivals[key]

    def _tops(self, logs: Floats) -> Floats:
        """The largest log-likelihood in each group."""
        tops = np.full(self._group_count, -np.inf)
        np.maximum.at(tops, self.groups, logs)
        return tops

    def _other_leaders(self, observations: Observations, history: Sequence[int], logs: Floats) -> Indices:
        floors = np.maximum(self._tops(logs) - observations.history_error, _LOWEST)
        close = (logs >= floors[self.groups]).nonzero()[0]
        groups = self.groups[close]
        leaders = np.full(self._group_count, len(logs))
        np.minimum.at(leaders, groups, close)
        laws = observations.laws_seen(history, close)
        unlike = laws != observations.laws_seen(history, leaders[groups])
        for group in set(groups[unlike.any(axis=0)].tolist()) if np.count_nonzero(unlike) else ():
            members = close[groups == group]
            leaders[group] = observations.likeliest(history, members, logs[members])
        leaders.sort()
        return np.asarray(leaders[(leaders != self.anchor) & (leaders < len(logs))])

    def strict_closure(self, observations: Observations, history: Sequence[int], logs: Floats) -> Closure | None:
        """The closed trap around the MLE that tolerates no other estimate, if ρ < 1 by however little."""
        # The anchor is the MLE, so its own group adds 1 to the sum.
        margin = 2 - np.exp(self._tops(logs) - logs[self.anchor]).sum()
        if margin <= -observations.power_error:
            return None
        rivals = self._other_leaders(observations, history, logs)
        likelihoods = observations.likelihoods(history, np.append(rivals, self.anchor))
        # An exact sum over many denominators is slow, so it is kept for where an enclosure would lose digits.
        if margin > CLEAR_MARGIN:
            with working_precision(64):
                proven = lower_end(1 - sum(map(arb, likelihoods[:-1]), arb(0)) / likelihoods[-1])
        else:
            proven = 1 - likelihoods[:-1].sum() / likelihoods[-1]
        return Closure(self.anchor, self.column, proven * self.loss(observations.true)) if proven > 0 else None

    def tolerant_closure(self, observations: Observations, history: Sequence[int], logs: Floats) -> Closure | None:
        """The best closed trap that may tolerate other estimates."""
        if logs[self.anchor] < logs.max() - _LARGEST_LOG:
            return None
        rivals = self.rivals(observations, history, logs)
        ratios = np.exp(logs[rivals.parameters] - logs[self.anchor]) * (1 + 4 * observations.power_error)
        return rivals.closure(observations.true, ratios)

    def loss(self, true: int) -> fmpq:
        """d(anchor, column)."""
        return self.solved.values[true] - self._earnings

    def losses(self, truths: Indices) -> Floats:
        """`loss` under each of these members of the anchor's group, in floats and in units of the scale."""
        values = _values(self.solved)
        losses: Floats = values[truths] - values[self.anchor] + self.stage_losses[self.anchor]
        return losses

    @cached_property
    def stage_losses(self) -> Floats:
        """d(θ, column) for each θ, were the anchor true."""
        losses: Floats = self.information.losses(self.anchor)[self.column, self.information.place]
        return losses

    def wait_at(self, rival: int) -> tuple[fmpq, fmpq]:
        """How much less a stage loses at this estimate than at the anchor, and at least how much it reveals."""
        if rival not in self._waits:
            mix = self.solved.x_star[rival]
            relief = self.solved.earnings(self.anchor, mix, self.column) - self._earnings
            learned = self.information.exactly(HELLINGER, self.anchor, rival, mix, self.column).lower
            self._waits[rival] = (relief, learned)
        return self._waits[rival]

    @cached_property
    def rows_by_factor(self) -> list[tuple[int, ...]]:
        """The anchor's rows, for each of the family's factors that has a cell among them in the column."""
        factors = product_factors(self.solved.family).factors
        rows = (tuple(row for row in self.rows if (row, self.column) in factor.cells) for factor in factors)
        return [own for own in rows if own]

    @cached_property
    def _earnings(self) -> fmpq:
        return self.solved.earnings(self.anchor, self.solved.x_star[self.anchor], self.column)


class Threats(NamedTuple):
    """One way to bound the chance that the trap holds: Π(1 − ρ) over one or more parts.

    tolerated: by rival. charges: by rival and part, 1 if its ratio to the anchor is a term of that part's ρ, else 0.
    """

    tolerated: Mask
    charges: Floats
    parts: tuple[Part, ...] = ()

    def chance(self, ratios: Floats) -> Floats:
        """The bound, from the rivals' ratios along the last axis. It is 0 unless each 1 − ρ is clearly positive."""
        margins = 1 - ratios @ self.charges
        clear = (margins.min(axis=-1) > CLEAR_MARGIN) & (ratios.max(axis=-1, initial=0) < _LARGEST_RATIO)
        chances: Floats = np.maximum(margins - _ROUNDING, 0).prod(axis=-1) * clear
        return chances


class Rivals:
    """The leaders of the groups that are not yet excluded, but for the anchor, in rising order."""

    def __init__(self, violation: Violation, parameters: Indices) -> None:
        self.violation = violation
        self.parameters = parameters
        self._threats: dict[int, list[Threats]] = {}
        self._by_true: dict[int, list[Threats]] = {}

    def tolerable(self, truths: Indices) -> Mask:
        """By rival and true parameter, whether it keeps to the anchor's rows, is revealed, and surely loses ≥ 0."""
        violation = self.violation
        extra = violation.stage_losses[self.parameters] - violation.stage_losses[violation.anchor]
        losing = violation.losses(truths) + extra[:, None] > 8 * violation.information.loss_error
        tolerable: Mask = self._revealed_within[:, None] & losing
        return tolerable

    def threats(self, tolerable: Mask) -> list[Threats]:
        """One ρ for all the rows; and, where the family is a product, one for each factor played."""
        # A higher true value tolerates all that a lower one does, so the count tells the masks apart.
        key = int(np.count_nonzero(tolerable))
        if key not in self._threats:
            whole = Threats(tolerable, (~tolerable)[:, None].astype(float))
            self._threats[key] = [whole, *filter(None, [self._by_factor(tolerable)])]
        return self._threats[key]

    def threats_under(self, true: int) -> list[Threats]:
        if true not in self._by_true:
            self._by_true[true] = self.threats(self.tolerable(np.array([true]))[:, 0])
        return self._by_true[true]

    def closure(self, true: int, ratios: Floats) -> Closure | None:
        """The best closed trap, from upper bounds on the rivals' ratios to the anchor."""
        options = self.threats_under(true)
        chances = [float(threats.chance(ratios)) for threats in options]
        chance = max(chances)
        if not chance:
            return None
        threats = options[chances.index(chance)]
        if not threats.parts and threats.tolerated.any():
            threats = _shortened(threats, ratios, chance)
            chance = float(threats.chance(ratios))
        violation = self.violation
        tolerated = self.parameters[threats.tolerated].tolist()
        roots = np.sqrt(ratios[threats.tolerated]) * (1 + _ROUNDING) + _ROUNDING
        offset = fmpq(0)
        for rival, root in zip(tolerated, roots.tolist(), strict=True):
            relief, learned = violation.wait_at(rival)
            if relief > 0:
                offset += to_fmpq(root) * relief / learned
        rate = to_fmpq(chance) * violation.loss(true)
        return Closure(violation.anchor, violation.column, rate, offset, tuple(tolerated), threats.parts)

    @cached_property
    def _revealed_within(self) -> Mask:
        violation = self.violation
        information = violation.information
        played = information.mixes[:, information.place[self.parameters]] > 0
        law_ids = violation.solved.law_ids[:, :, violation.column]
        differing = (law_ids[self.parameters] != law_ids[violation.anchor]).T
        within = played.sum(axis=0) == played.take(violation.rows, axis=0).sum(axis=0)
        return np.asarray(within & np.any(differing & played, axis=0))

    def _by_factor(self, tolerable: Mask) -> Threats | None:
        """Allow levels one by one, those nearest the anchor's first, while every choice of them is tolerable.

        In a product, a rival's ratio to its twin on a factor is that of the rival that differs on that factor alone.
        """
        violation = self.violation
        if len(violation.rows_by_factor) < 2:
            return None
        groups = [groups_on(violation.solved, rows, violation.column) for rows in violation.rows_by_factor]
        levels = np.array([own[self.parameters] for own in groups]).T
        barred = levels != np.array([own[violation.anchor] for own in groups])
        if not barred.any(axis=1).all():
            return None
        alone = barred & (barred.sum(axis=1, keepdims=True) == 1)
        candidates = np.argwhere(alone & tolerable[:, None]).tolist()
        for rival, factor in sorted(candidates, key=lambda pair: violation.wait_at(int(self.parameters[pair[0]]))[1]):
            trial = barred.copy()
            trial[levels[:, factor] == levels[rival, factor], factor] = False
            if (trial.any(axis=1) | tolerable).all():
                barred = trial
        charges = alone & barred
        parts = tuple(
            Part(rows, tuple(self.parameters[charged].tolist()))
            for rows, charged in zip(violation.rows_by_factor, charges.T, strict=True)
            if charged.any()
        )
        return Threats(~barred.any(axis=1), charges.astype(float), parts) if parts else None


def _shortened(threats: Threats, ratios: Floats, chance: float) -> Threats:
    """The same single ρ, with the least likely of the tolerated rivals charged to it instead."""
    rising = threats.tolerated.nonzero()[0][ratios[threats.tolerated].argsort(kind="stable")]
    spare = _NOT_WORTH_LISTING * (chance - CLEAR_MARGIN)
    tolerated = threats.tolerated.copy()
    tolerated[rising[ratios[rising].cumsum() < spare]] = False
    return Threats(tolerated, (~tolerated)[:, None].astype(float))


@lru_cache(maxsize=256)
def violation_of(solved: SolvedFamily, anchor: int, column: int) -> Violation:
    return Violation(solved, anchor, column)


@lru_cache(maxsize=1)
def _values(solved: SolvedFamily) -> Floats:
    """Each value above the least, in units of the scale."""
    scale = information_of(solved).scale
    return np.array([float((value - solved.levels[0]) / scale) for value in solved.values])
