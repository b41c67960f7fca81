"""The information in the cells that have named laws, in floats, from each law's closed forms."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from flint import fmpq

from certeq.model.family import Family
from certeq.model.laws import Divergence, NamedLaw
from certeq.model.laws.named import Functions
from certeq.model.numeric import Floats, Indices, Mask

_FLOATS = Functions(np.log, np.exp)


class NamedInformation:
    """The cells of one kind of law. Arrays run over those cells, and then over the parameters in the given order.

    rows, columns: the cells. size: the errors are a few roundings of a number this large.
    has_exclusions: whether some parameter excludes an outcome that another allows.
    """

    def __init__(self, family: Family, kind: type[NamedLaw], order: Indices) -> None:
        self._kind = kind
        self.rows, self.columns = np.nonzero(family.cells_of_kind(kind))
        used, ids = np.unique(family.law_ids[:, self.rows, self.columns][order].T, return_inverse=True)
        laws = [cast(NamedLaw, family.laws[law]) for law in used.tolist()]
        numbers = np.array([[float(number) for number in law.numbers] for law in laws])
        if kind.shifts:
            # A common offset would only cost digits.
            centre = kind.centre(laws)
            numbers[:, 0] = [float(law.mean - centre) for law in laws]

        may_be_certain = any(field.may_be_zero for field in kind.fields)
        certain = np.array([may_be_certain and not law.mean and law.is_certain for law in laws])
        self._certain: Mask = certain[ids]
        self.has_exclusions = bool((self._certain != self._certain[:, :1]).any())
        if certain.any():
            self._zero_logs = np.array([float(law.log_chance_of_zero) for law in laws])[ids]
            # The closed forms are not used for these laws, but must stay finite.
            numbers[certain] = 1 if certain.all() else numbers[~certain][0]

        by_field = numbers.T[:, ids]
        ends = zip(by_field.min(axis=2).T.tolist(), by_field.max(axis=2).T.tolist(), strict=True)
        self.size = max(kind.largest_term(lows, highs) for lows, highs in ends)
        # A number that no parameter changes, as a spread often is, is kept once for each cell.
        self._numbers = [own[:, :1] if (own == own[:, :1]).all() else own for own in by_field]

    def excluded(self, true: int, stop: int | None) -> Mask:
        """Whether Î from the parameter at the place `true` is infinite."""
        return self._certain[:, :stop] & ~self._certain[:, true, None]

    def amounts(self, divergence: Divergence, true: int, stop: int | None) -> Floats:
        """The information from the parameter at the place `true`, as `NamedLaw.enclose` defines it."""
        ours = [own[:, min(true, own.shape[1] - 1), None] for own in self._numbers]
        theirs = [own[:, :stop] for own in self._numbers]
        amounts = self._closed_form(divergence, ours, theirs)
        if not self.has_exclusions:
            return amounts
        own_log = self._zero_logs[:, true, None]
        their_logs = self._zero_logs[:, :stop]
        level = float(divergence.level)
        if divergence.kind == "I":
            by_zero = np.where(self.excluded(true, stop), -level * np.expm1(own_log), -their_logs)
        else:
            by_zero = -np.expm1((1 - level) * own_log + level * their_logs)
        return np.where(self._certain[:, :stop] | self._certain[:, true, None], by_zero, amounts)

    def _closed_form(self, divergence: Divergence, ours: Sequence[Floats], theirs: Sequence[Floats]) -> Floats:
        amounts: Floats
        if divergence.kind == "I":
            amounts = self._kind.mean_log_ratio(ours, theirs, _FLOATS)
        elif fmpq(0) < divergence.level < 1:
            logs = self._kind.log_overlap(ours, theirs, float(divergence.level), _FLOATS)
            np.minimum(logs, 0, out=logs)
            amounts = np.negative(np.expm1(logs, out=logs), out=logs)
        else:
            amounts = np.zeros_like(ours[0])
        return amounts
