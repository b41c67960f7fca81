"""Losses and information for all pairs of parameters: in floats with a known error, and exactly on demand."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.conditions.named_information import NamedInformation
from certeq.checks.conditions.shared_outcomes import SharedOutcomes
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.errors import InputError, quoted
from certeq.model.keeping import keeps_recent
from certeq.model.laws import Divergence, Enclosure
from certeq.model.laws.divergences import log_exceeds
from certeq.model.numeric import ULP, Floats, Indices, Mask
from certeq.symbolic.likelihoods import Likelihoods
from certeq.symbolic.likelihoods.logs import LEAST_WEIGHT

_HALF = fmpq(1, 2)
_BATCH_ENTRIES = 240_000
"""A batch has about so many triples of a true parameter, a column and θ. With more, BLAS starts threads in vain."""
_LARGEST_BATCH = 32
_MOST_FOR_POWERS = 5000
"""A table of powers for each s would be too large for games with more cells and outcomes."""


class MixedInformation(NamedTuple):
    """The information under one true parameter, to within `error`.

    own: about θ under x*(θ), by column and θ.
    hardest_rival: gives, by column, the least about any θ of higher value, under x*(θ0).
    about: for some mixed rows, that about θ, by column, mix and θ.
    """

    own: Floats
    hardest_rival: Callable[[], Floats]
    about: Callable[[Floats], Floats]
    error: float


class Information:
    """The float tables of one family. Along their last axis the parameters stand by falling value, as in `order`.

    Losses are in units of `scale`, the range of the rewards (of their means, with named laws), so that no game
    overflows or loses digits to an offset.

    batch: how many true parameters in a row are best worked on together.
    closeness: as in `LogLikelihoods`. ratio_count, ratio_error: the size of `ratios`, and their error.
    """

    def __init__(self, solved: SolvedFamily) -> None:
        family = solved.family
        self.solved = solved
        self.order = np.argsort(-solved.ranks, kind="stable")
        self.place = np.argsort(self.order)
        self.batch: int = min(_LARGEST_BATCH, 1 + _BATCH_ENTRIES // (len(self.order) * family.shape[2]))
        self.ranks = solved.ranks[self.order]
        self.mixes = np.array(
            [[max(float(w), LEAST_WEIGHT) if w else 0.0 for w in solved.x_star[k]] for k in self.order]
        ).T.copy()

        self._table = Likelihoods(family.finite_part).in_floats(self.place)
        self._finite_ids = family.finite_part.law_ids
        self._named = [NamedInformation(family, kind, self.order) for kind in family.named_kinds]
        outcomes = self._table.outcomes
        chances = self._table.chances
        logs = self._table.logs
        payoffs = [family.signed(outcome.reward) for outcome in family.outcomes]
        amounts = family.means if self._named else payoffs
        least = min(amounts)
        self.scale = (max(amounts) - least) or fmpq(1)
        scaled = np.array([float((amount - least) / self.scale) for amount in amounts])
        means = scaled if self._named else (chances * scaled[outcomes]).sum(axis=1)
        self._means = means[family.law_ids]
        self._values = [float((value - least) / self.scale) for value in solved.values]
        self._chances = chances
        self._logs = logs
        self.has_exclusions = self._table.has_exclusions or any(named.has_exclusions for named in self._named)

        self._roundings: float = (family.shape[1] + chances.shape[1] + 16) * ULP
        self._largest_log = 1 - float(logs.min())
        self._largest_term = max([self._largest_log, *(2 * named.size for named in self._named)])
        self.loss_error = self._roundings
        self.ratio_count: int = family.law_ids.size * chances.shape[1]
        self.closeness = None if self._named else self._table.closeness
        self.ratio_error: float = self._roundings * (self.closeness or self._largest_term)
        self._enclosed: dict[Divergence, dict[tuple[int, int], Enclosure]] = {}

    @cached_property
    def relevant(self) -> Mask:
        """By row and parameter, in the family's order, whether x* plays the row."""
        return (self.mixes > 0).take(self.place, axis=1)

    def above(self, true: int) -> tuple[int, int]:
        """How many parameters have a higher value than the true one, and how many at least its value."""
        rank = self.ranks[self.place[true]]
        return self._counts_above[rank + 1], self._counts_above[rank]

    @cached_property
    def _counts_above(self) -> list[int]:
        return [*np.bincount(self.ranks)[::-1].cumsum()[::-1].tolist(), 0]

    @keeps_recent
    def losses(self, true: int) -> Floats:
        """d(θ, j) by column and θ, within `loss_error`."""
        losses: Floats = self._values[true] - self._means[true].T @ self.mixes
        return losses

    def ratios(self, true: int, stop: int | None = None, rows: slice = slice(None)) -> Floats:
        """The log-likelihood ratio of the true parameter to θ, by row, column, outcome of the true law, and θ."""
        if self._named:
            self.solved.family.require_finite()
        return self._table.ratios(true, stop, rows)

    def finite_ratios(self, true: int, stop: int | None = None) -> Floats:
        """As `ratios`, for any family: a cell with named laws has only zeros, and `cells` fills it in."""
        return self._table.ratios(true, stop)

    def excluded(self, true: int, ratios: Floats) -> Mask:
        """Whether Î is infinite, by row, column and θ. The ratios are as for `cells`."""
        if not self.has_exclusions:
            return np.zeros_like(ratios[:, :, 0], dtype=bool)
        excluded: Mask = np.asarray(np.isinf(ratios).any(axis=2))
        for named in self._named:
            excluded[named.rows, named.columns] = named.excluded(self.place[true], ratios.shape[3])
        return excluded

    def useful(self, orders: Sequence[fmpq]) -> list[fmpq]:
        """A rising list of the s to try in g_s. For named laws that is h_s, which is 0 at s = 1 and best near 1/2."""
        return [*(s for s in orders if s < _HALF), _HALF] if self._named and orders[-1] > _HALF else list(orders)

    def cells(self, divergence: Divergence, true: int, ratios: Floats) -> Floats:
        """The information about θ in each cell, by row, column and θ, within `error(divergence)`.

        ratios: the `finite_ratios` of the θ up to some stop.
        """
        has_finite = bool(self.solved.family.outcomes)
        cells = self._finite_cells(divergence, true, ratios) if has_finite else np.empty_like(ratios[:, :, 0])
        for named in self._named:
            cells[named.rows, named.columns] = named.amounts(divergence, self.place[true], ratios.shape[3])
        return cells

    def _finite_cells(self, divergence: Divergence, true: int, ratios: Floats) -> Floats:
        laws = self._finite_ids[true]
        level = float(divergence.level)
        if self._by_series(divergence):
            terms = self._series(divergence, ratios)
        elif divergence.kind == "I":
            terms = np.minimum(ratios, level)
        elif not level:
            terms = np.isinf(ratios).astype(float)
        elif divergence.kind == "g":
            # 1 − e^(−s·r) lies below s·r for r > 0, and the cap at 0 puts it above for r < 0.
            scaled = ratios * level
            terms = np.negative(np.maximum(scaled, 0))
            np.minimum(np.subtract(1, np.exp(terms, out=terms), out=terms), scaled, out=terms)
        else:
            # The weight goes inside the power, where a rare outcome with a huge ratio cannot overflow.
            logs = np.where(self._chances[laws] > 0, self._logs[laws], -np.inf)
            overlap: Floats = np.exp(logs[..., None] - level * ratios).sum(axis=2)
            return 1 - overlap
        cells: Floats = np.einsum("rcw,rcwp->rcp", self._chances[laws], terms)
        return cells

    def _by_series(self, divergence: Divergence) -> bool:
        if self.closeness is None or divergence.kind == "g":
            return False
        return divergence.kind == "h" or float(divergence.level) > 2 * self.closeness

    def _series(self, divergence: Divergence, ratios: Floats) -> Floats:
        """Terms with the right mean, but of the size of r², so that close laws lose no digits.

        With φ(z) = e^(−z) − 1 + z, the mean of r is that of φ(r), and 1 − e^(−s·r) = s·r − φ(s·r).
        """
        degrees, plain = self._series_of_phi
        s = float(divergence.level)
        return _from_square(plain if divergence.kind == "I" else plain * (s - s**degrees), ratios)

    @cached_property
    def _series_of_phi(self) -> tuple[Indices, Floats]:
        """The degrees that matter in φ, from 2 on, and their coefficients."""
        degrees = np.arange(2, 3 + int(math.log(ULP) / math.log(self.closeness or ULP)))
        return degrees, (-1.0) ** degrees / np.cumprod(degrees)

    def _own_g_by_series(self, orders: Floats, true: int) -> Floats:
        """g_s = s·Î − E φ(s·r⁺), so the means of the powers of r⁺ serve for every s."""
        degrees, plain = self._series_of_phi
        chances = self._chances[self._finite_ids[true]]
        positive = np.maximum(self._kept_ratios(true), 0)
        power = positive.copy()
        means = [self.under_mixes(Divergence("I", self.default_truncation), true, len(self.order)).own]
        for _ in degrees:
            power *= positive
            means.append(self.under_own_mix(np.einsum("rcw,rcwp->rcp", chances, power)))
        return np.tensordot(np.column_stack([orders, -plain * orders[:, None] ** degrees]), means, 1)

    def under_mixes(self, divergence: Divergence, true: int, stop: int) -> MixedInformation:
        shared = self._shared_for(divergence)
        if shared and divergence.kind != "g":
            s = None if divergence.kind == "I" else float(divergence.level)
            return MixedInformation(
                shared.own(s, true, stop),
                partial(shared.hardest_rival, s, true),
                partial(shared.under, s, true, stop),
                self._shared_error,
            )
        cells = self.cells(divergence, true, self._kept_ratios(true)[..., :stop])
        higher, _ = self.above(true)
        by_column = cells.transpose(1, 0, 2)
        return MixedInformation(
            self.under_own_mix(cells),
            lambda: (self.mixes[:, self.place[true]] @ by_column[..., :higher]).min(axis=1),
            lambda mixes: mixes @ by_column,
            self.error(divergence),
        )

    def own_g(self, menu: Sequence[fmpq], true: int) -> tuple[Floats, float]:
        """g_s about θ under x*(θ), by s, column and θ; and a bound on its error."""
        first = Divergence("g", menu[0])
        shared = self._shared_for(first)
        if shared:
            return shared.own_g(tuple(map(float, menu)), true), 2 * self._shared_error
        if self.closeness:
            return self._own_g_by_series(np.array(menu, float), true), self._series_error
        count = len(self.order)
        return np.array([self.under_mixes(Divergence("g", s), true, count).own for s in menu]), self.error(first)

    def largest_lead(self, true: int, start: int) -> float:
        """The most by which one outcome of a row that is played favours a θ from the place `start` on; or 0."""
        if self._shared and start < len(self.order):
            return self._shared.largest_lead(true, start)
        played = self.mixes.any(axis=1)
        return -float(self._kept_ratios(true)[..., start:].min(axis=(1, 2, 3), initial=0)[played].min())

    @keeps_recent
    def _kept_ratios(self, true: int) -> Floats:
        return self.finite_ratios(true)

    def _shared_for(self, divergence: Divergence) -> SharedOutcomes | None:
        if divergence.kind == "I":
            return self._shared if divergence.level >= self.default_truncation else None
        return self._shared if self.ratio_count <= _MOST_FOR_POWERS * len(self.order) else None

    @cached_property
    def _shared(self) -> SharedOutcomes | None:
        if self.has_exclusions or self._named or self.closeness:
            return None
        return SharedOutcomes(self._chances, self._logs, self.solved, self.order, self.mixes, self.batch)

    @cached_property
    def _shared_error(self) -> float:
        """One product sums over both rows and outcomes."""
        terms: int = len(self.mixes) * self._chances.shape[1]
        return (self._roundings + terms * ULP / 2) * self._largest_log

    def under_own_mix(self, cells: Floats) -> Floats:
        """The information about θ under x*(θ), by column and θ."""
        mixed: Floats = np.einsum("rcp,rp->cp", cells, self.mixes[:, : cells.shape[2]])
        return mixed

    def error(self, divergence: Divergence) -> float:
        """A bound on the absolute error of `cells` and of their means. It allows 4 ulp for each log and exp."""
        if self._by_series(divergence):
            return self._series_error
        capped = float(divergence.level) if divergence.kind == "I" and self.has_exclusions else 0
        return self._roundings * (self._largest_term + capped)

    @property
    def _series_error(self) -> float:
        return 4 * self._roundings * (self.closeness or 0) ** 2

    def exactly(self, divergence: Divergence, true: int, other: int, mix: Sequence[fmpq], column: int) -> Enclosure:
        """The information about `other` under a mixed row, to a relative 2^-60."""
        ids = self.solved.law_ids
        lower = upper = fmpq(0)
        for weight, law, rival in zip(mix, ids[true, :, column].tolist(), ids[other, :, column].tolist(), strict=True):
            if weight and law != rival:
                cell = self.between(divergence, law, rival)
                lower = lower + weight * cell.lower
                upper = upper + weight * cell.upper
        return Enclosure(lower, upper)

    def between(self, divergence: Divergence, law: int, rival: int) -> Enclosure:
        known = self._enclosed.setdefault(divergence, {})
        if (law, rival) not in known:
            laws = self.solved.family.laws
            known[law, rival] = laws[law].enclose(divergence, laws[rival])
        return known[law, rival]

    def is_infinite(self, true: int, other: int, mix: Sequence[fmpq], column: int) -> bool:
        """Whether Î is infinite under a mixed row."""
        law = self.solved.family.cell_law
        return any(law(true, row, column).is_excluded_by(law(other, row, column)) for row, w in enumerate(mix) if w)

    @cached_property
    def default_truncation(self) -> fmpq:
        """M0 = max(1, ⌈largest finite log-likelihood ratio⌉), which makes I equal Î wherever that is finite."""
        spreads = self._table.spreads
        nearest = max(1, round(spreads.max()))
        doubt = self._roundings * self._largest_log
        if abs(spreads.max() - nearest) > doubt:
            return fmpq(max(1, math.ceil(spreads.max())))
        widest = map(self._table.widest_ratio, np.flatnonzero(spreads >= nearest - doubt))
        exceeded = any(log_exceeds(ratio, fmpq(nearest)) for ratio in widest)
        return fmpq(nearest + exceeded)

    def truncated(self, truncation: fmpq | None) -> Divergence:
        """The paper's I, for a user's M0 or the default. An M0 that hides a difference between laws is refused."""
        divergence = Divergence("I", self.default_truncation if truncation is None else truncation)
        if divergence.level >= self.default_truncation:
            return divergence
        family = self.solved.family
        ordered = family.law_ids[self.order].transpose(1, 2, 0)
        for true, laws in enumerate(family.law_ids):
            doubtful = (self.cells(divergence, true, self.finite_ratios(true)) <= self.error(divergence)) & (
                ordered != laws[..., None]
            )
            for row, column, place in np.argwhere(doubtful).tolist():
                if self.between(divergence, int(laws[row, column]), int(ordered[row, column, place])).lower <= 0:
                    raise InputError(
                        f"truncation: with M0 = {divergence.level}, the divergence from {quoted(family.names[true])} "
                        f"to {quoted(family.names[self.order[place]])} at {family.row_label(row)}, "
                        f"{family.column_label(column)} is not positive. Use M0 = {self.default_truncation} or more."
                    )
        return divergence


def _from_square(coefficients: Floats, points: Floats) -> Floats:
    """The polynomial whose terms, from the square on, have these coefficients."""
    values = points * coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        values += coefficient
        values *= points
    values *= points
    return np.asarray(values)


@lru_cache(maxsize=1)
def information_of(solved: SolvedFamily) -> Information:
    """The tables of a solved family, built once for a run of questions about it."""
    return Information(solved)
