"""The constants of Lemmas 5.2 and 6.1, which tie the loss of one stage to its information."""

from bisect import bisect
from collections.abc import Hashable
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from certeq.checks.conditions.claims import Lemma61
from certeq.checks.conditions.frontier import Frontier, Row, contenders
from certeq.checks.conditions.information import Information
from certeq.model.laws import Divergence
from certeq.model.numeric import Floats
from certeq.model.rationals import round_down, round_up, to_fmpq, to_fraction

_FEW_ROWS = 200
"""In a family with so few, each row that matters is redone exactly, so that a rational constant comes out as itself."""
_TRUSTED = 5e9
"""Floats stand for an amount that is this many times their error, which leaves M least to 9 digits."""
_TRUSTED_IN_BOUNDS = 1e6
"""The same for h_s, whose M has 6 digits and need not be least."""
_FRONTIER_POINTS = 8
_FEW_KEPT = 12
"""Ties among so few rows are not worth looking for."""
_BATCH = 32


class Tradeoff:
    """Loss against information under one true parameter, for each column and each θ of at least its value."""

    def __init__(self, information: Information, true: int, divergence: Divergence) -> None:
        self._information = information
        self._true = true
        self._divergence = divergence
        self._solved = information.solved
        self._higher, self._stop = information.above(true)
        mixed = information.under_mixes(divergence, true, self._stop)
        self._amounts, self._true_hardest_rival, self._about, self._error = mixed
        self._losses = information.losses(true)[:, : self._stop]
        self._trusted = _TRUSTED if divergence.kind == "I" else _TRUSTED_IN_BOUNDS
        self._small = divergence.kind == "I" and len(information.order) * len(self._losses) <= _FEW_ROWS

    @property
    def largest_step(self) -> float:
        """An upper bound on what one stage at an estimate of higher value can reveal about that estimate."""
        return float(self._amounts[:, : self._higher].max()) + self._error

    @cached_property
    def least_m(self) -> fmpq:
        """The largest d/I, or 0: the M of Lemma 5.2. The frontier starts at that of the higher values."""
        own = self._information.place[self._true]
        equal = [place for place in range(self._higher, self._stop) if place != own]
        return max(self.frontier.least_m(fmpq(0)), self._largest_ratio(np.array(equal)) if equal else fmpq(0))

    @cached_property
    def frontier(self) -> Frontier:
        """That of Lemma 6.1: rows (i) for the higher values, and (ii) and (iii) for the equal ones under C3."""
        if not self._higher:
            return Frontier((), None)
        places, losses, amounts = self.lemma_rows()
        lower, upper = self._ends(amounts, places, with_rivals=True)
        kept = contenders(losses.ravel(), self._information.loss_error, lower, upper)
        return Frontier.of(self._rows(kept, lower, upper, places, with_rivals=True))

    def lemma_rows(self) -> tuple[NDArray[np.intp] | slice, Floats, Floats]:
        """The θ that have rows in Lemma 6.1, if some value is higher; and d and I in floats, by column and θ."""
        higher = self._higher
        order = self._information.order
        under_c3 = [place for place in range(higher, self._stop) if not self._solved.c3_failures[order[place]]]
        totals = self._amounts.copy()
        if under_c3 == [self._information.place[self._true]]:
            totals[:, under_c3[0]] += self._true_hardest_rival()
        elif under_c3:
            # Those with the same x* have the same hardest rival.
            firsts, copies = np.unique(self._solved.first_with_mix[order[under_c3]], return_inverse=True)
            distinct = self._information.place[firsts].tolist()
            batches = (distinct[start : start + _BATCH] for start in range(0, len(distinct), _BATCH))
            totals[:, under_c3] += np.hstack([self._hardest_rival(batch) for batch in batches])[:, copies]
        places: NDArray[np.intp] | slice = slice(None)
        if higher + len(under_c3) < self._stop:
            places = np.array([*range(higher), *under_c3])
        return places, self._losses[:, places], totals[:, places]

    def _hardest_rival(self, places: list[int]) -> Floats:
        """min over the higher θ' of the information about θ' under x*(θ), by column and θ."""
        hardest: Floats = self._about(self._information.mixes[:, places].T)[..., : self._higher].min(axis=2)
        return hardest

    def _largest_ratio(self, places: NDArray[np.intp]) -> fmpq:
        lower, upper = self._ends(self._amounts[:, places], places, with_rivals=False)
        losses = self._losses[:, places].ravel()
        margin = 3 * self._information.loss_error
        informed = upper > 0
        proven = ((losses[informed] - margin) / upper[informed]).max(initial=0)
        kept = np.flatnonzero(informed & (losses + margin >= proven * lower))
        rows = self._rows(kept, lower, upper, places, with_rivals=False)
        return max([fmpq(0), *(loss / information for loss, information in rows)])

    def _ends(self, amounts: Floats, places: NDArray[np.intp] | slice, *, with_rivals: bool) -> tuple[Floats, Floats]:
        """Ends for each information, flattened. They are equal where it is 0, or where the lower stands for it."""
        error = 2 * self._error
        lower = amounts - error
        trusted = np.inf if self._small else self._trusted * error
        least = lower.min()
        if least >= trusted:
            flat = lower.ravel()
            return flat, flat
        upper = lower + 2 * error * (lower < trusted)
        if least <= 0:
            np.maximum(lower, 0, out=lower)
            upper[self._uninformative(with_rivals)[:, places]] = 0
        return lower.ravel(), upper.ravel()

    def _uninformative(self, with_rivals: bool) -> NDArray[np.bool_]:
        """By column and θ, whether the information is exactly 0."""
        order = self._information.order[: self._stop]
        hidden = self._solved.hidden_from(self._true)[order].T
        if with_rivals:
            # Where θ cannot be told from the truth, a rival hidden from the one is hidden from the other.
            hidden[:, self._higher :] &= self._solved.hides_higher[order[self._higher :]].T
        return hidden

    def _rows(
        self,
        kept: NDArray[np.intp],
        lower: Floats,
        upper: Floats,
        places: NDArray[np.intp] | slice,
        *,
        with_rivals: bool,
    ) -> list[Row]:
        information = self._information
        where = np.arange(self._stop)[places]
        columns = kept // len(where)
        chosen = where[kept % len(where)]
        error = information.loss_error
        losses = self._losses[columns, chosen].tolist()
        lows = lower[kept].tolist()
        highs = upper[kept].tolist()
        least_m = max(((loss - error) / high for loss, high in zip(losses, highs, strict=True) if high), default=0)
        # Many rows tie in a family with factors, so each is worked out once, under a key that decides it.
        rows: dict[Hashable, Row] = {}
        for column, place, loss, low, high in zip(columns.tolist(), chosen.tolist(), losses, lows, highs, strict=True):
            # Wherever this row decides, d + δ = M·I, so a float for d moves M by at most its error over that.
            if low == high and min(abs(loss), least_m * low) > self._trusted * 3 * error:
                if (loss, low) not in rows:
                    rows[loss, low] = Row(to_fmpq(loss + 2 * error) * information.scale, _standing_for(low))
                continue
            played = information.order.item(place)
            has_rivals = with_rivals and place >= self._higher
            key: Hashable = "place", place, column
            if len(kept) > _FEW_KEPT:
                laws = self._solved.law_ids[played, self._solved.relevant_rows[played], column].tobytes()
                key = self._solved.first_with_mix.item(played), column, low if low == high else (laws, has_rivals)
            if key in rows:
                continue
            if low == high:
                amounts = _standing_for(low)
            else:
                amounts = self._exactly(played, played, column)
                if has_rivals:
                    amounts += self._least_about_rivals(place, column)
            rows[key] = Row(self._solved.loss(self._true, played, column), amounts)
        return list(rows.values())

    def _least_about_rivals(self, place: int, column: int) -> fmpq:
        order = self._information.order
        about = self._about(self._information.mixes[None, :, place])[column, 0, : self._higher]
        rivals = order[np.flatnonzero(about <= about.min() + 2 * self._error)]
        laws = self._solved.law_ids[rivals[:, None], self._solved.relevant_rows[order[place]], column]
        distinct = dict(zip(map(bytes, laws), rivals.tolist(), strict=True))
        return min(self._exactly(rival, order[place], column) for rival in distinct.values())

    def _exactly(self, other: int, played: int, column: int) -> fmpq:
        return self._information.exactly(self._divergence, self._true, other, self._solved.x_star[played], column).lower


def _standing_for(lower: float) -> fmpq:
    """The small cut covers the rounding of the comparisons that let a row stand for others."""
    return to_fmpq(lower * (1 - 2.0**-48))


def lemma_6_1(frontier: Frontier, scale: fmpq) -> Lemma61:
    """The corners of the frontier, and the point that docs/theory/reading.md, A6, describes."""
    # A corner this far out only parts two rows whose information agrees to nine digits.
    pieces = [(start, row) for start, row in frontier.pieces if start <= scale * 10**9]
    corners = [start for start, _ in pieces[1:]] + ([] if frontier.limit is None else [frontier.limit])
    chosen = _chosen_delta(pieces, corners, scale)
    others = [corner for corner in corners if corner != chosen]
    if len(others) >= _FRONTIER_POINTS:
        others = [others[k * (len(others) - 1) // (_FRONTIER_POINTS - 2)] for k in range(_FRONTIER_POINTS - 1)]
    point = _point(frontier, chosen)
    points = [_point(frontier, delta) for delta in others]
    points.insert(bisect(others, chosen), point)
    return Lemma61(point[1] or Fraction(1), point[0], tuple((delta, m) for delta, m in points if m))


def _chosen_delta(pieces: list[tuple[fmpq, Row]], corners: list[fmpq], scale: fmpq) -> fmpq:
    """η of Lemma 6.3 grows with δ/M(δ), which rises along a row that loses, and falls along one that gains."""
    if not pieces:
        return corners[0] if corners else scale
    for start, (loss, _) in pieces:
        if loss <= 0:
            return start or min([*corners, -2 * loss or scale])
    start, (loss, _) = pieces[-1]
    return corners[-1] if len(corners) == len(pieces) else max(start, 9 * loss)


def _point(frontier: Frontier, delta: fmpq) -> tuple[Fraction, Fraction]:
    shown = to_fraction(delta) if delta.height_bits() < 24 else round_down(delta)
    return shown, round_up(frontier.least_m(to_fmpq(shown)))
