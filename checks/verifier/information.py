"""Losses and information under one true parameter: in floats with one proven error, and exactly for the rest.

The float error. Let u = 2^-53. Every input is an Arb number of 128 bits, rounded to the nearest float, and NumPy only
adds, multiplies and compares. Payoffs are scaled into [0, 1]. An information is a mean, over W outcomes and then R
rows, of terms no larger than T: the largest of 1, the sizes of the logarithms, and the truncation if an outcome is
excluded. The inputs and the terms cost at most 14u·T, and the two means (R + W)·u·T. So (R + W + 16)·u bounds the error
of a loss, and T times that the error of an information. Nothing can overflow. An underflow, as of a probability of
1e-400, costs under 1e-300·T.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.work import PRECISIONS, Work
from certeq.model.errors import InputError
from certeq.model.precision import working_precision
from certeq.model.rationals import lower_end, upper_end

Floats = NDArray[np.float64]
Kind = Literal["I", "h", "g"]
"""With r the log-likelihood ratio, the mean of: min(r, M0), (2.9); 1 − e^(−sr); and that but sr where r ≤ 0."""


class Tables:
    """The laws, end to end, as arrays. One more place at the end stands for any outcome that a law excludes."""

    def __init__(self, game: CheckedGame) -> None:
        family, self.game = game.family, game
        self.sizes = np.array(list(map(len, family.laws)))
        self.starts = self.sizes.cumsum() - self.sizes
        self.outcomes = np.array([outcome for law in family.laws for outcome, _ in law])
        self._keys = np.repeat(np.arange(len(family.laws)), self.sizes) * len(family.outcomes) + self.outcomes
        self.chances = self._table(arb, 0)
        self.logs = self._table(lambda chance: arb(chance).log(), -np.inf)
        self.powers = lru_cache(8 + 2**25 // len(self.outcomes))(lambda s: self._table(lambda p: arb(p) ** s, 0))

        least = min(family.means)
        self.scale = (max(family.means) - least) or fmpq(1)
        game.work.spend_on([least, self.scale], len(family.laws) + game.count)
        self.means = np.array([float(arb((mean - least) / self.scale)) for mean in family.means])[family.law_ids]
        self.values = [float(arb((value - least) / self.scale)) for value in game.values]
        self.x = np.array([[float(arb(weight)) for weight in x] for x in game.x])
        self.roundings = (game.height + int(self.sizes.max()) + 16) * 2.0**-53
        self.largest_log = max(1.0, -float(self.logs[:-1].min()))

    def _table(self, function: Callable[[fmpq], arb], excluded: float) -> Floats:
        self.game.work.spend(20 + 5 * len(self.outcomes))
        return np.array([*(float(function(chance)) for law in self.game.family.laws for _, chance in law), excluded])

    def find(self, laws: NDArray[np.int32], own: NDArray[np.int64], slots: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where each law has the outcome at the place `own`, or -1 where it excludes it. Most have it in that slot."""
        keys = laws.astype(np.int64) * len(self.game.family.outcomes) + self.outcomes[own]
        found: NDArray[np.int64] = self.starts.take(laws) + slots
        missed = self._keys.take(found.clip(max=len(self._keys) - 1, out=found)) != keys
        places = np.searchsorted(self._keys, keys[missed])
        found[missed] = np.where(self._keys.take(places, mode="clip") == keys[missed], places, -1)
        return found


class Evidence:
    """What play shows about each θ under one true parameter.

    Private arrays run over θ and the observations: each cell's outcomes under the true parameter, end to end.
    largest_ratios, excluded: by θ, row and column, the largest log-likelihood ratio, and whether that is infinite.
    losses: d(θ, j), in units of `tables.scale`.
    """

    def __init__(self, tables: Tables, true: int) -> None:
        self.tables, self.game, self.true = tables, tables.game, true
        ids = self.game.family.law_ids.reshape(self.game.count, -1)
        sizes = tables.sizes[ids[true]]
        self.game.work.spend(self.game.count * int(sizes.sum()) / 10)
        self._starts = sizes.cumsum() - sizes
        slots = np.arange(sizes.sum()) - np.repeat(self._starts, sizes)
        self._own = np.repeat(tables.starts[ids[true]], sizes) + slots
        self._found = tables.find(np.repeat(ids, sizes, axis=1), self._own, slots)
        self._cells = np.repeat(np.arange(ids.size).reshape(ids.shape), sizes, axis=1).ravel()
        self._ratios = tables.logs[self._own] - tables.logs.take(self._found)
        self.largest_ratios = np.maximum.reduceat(self._ratios, self._starts, axis=1).reshape(self.game.family.shape)
        self.excluded = np.isinf(self.largest_ratios)
        self.losses = tables.values[true] - tables.x @ tables.means[true]

    def _summed(self, terms: Floats) -> Floats:
        return np.bincount(self._cells, terms.ravel()).astype(float, copy=False).reshape(self.game.family.shape)

    @cached_property
    def _setbacks(self) -> Floats:
        """The mean of min(r, 0), by θ, row and column."""
        return self._summed(self.tables.chances[self._own] * np.minimum(self._ratios, 0))

    def largest_lead(self, parameters: list[int]) -> float:
        """The most that an observation in a relevant row adds to the log-likelihood of these θ over the true one."""
        least = np.minimum.reduceat(self._ratios[parameters].min(axis=0, initial=0), self._starts)
        return -float(least.reshape(self.game.height, -1)[self.game.relevant.any(axis=0)].min())

    def error(self, kind: Kind, level: fmpq) -> float:
        truncation = float(level) if kind == "I" and self.excluded.any() else 0
        return self.tables.roundings * max(self.tables.largest_log, truncation)

    def cells(self, kind: Kind, level: fmpq) -> Floats:
        """The information about θ, by θ, row and column."""
        tables, chances = self.tables, self.tables.chances[self._own]
        self.game.work.spend(100 + self._found.size / 50)
        self.game.work.spend_on([level])
        if kind == "I":
            return self._summed(chances * np.minimum(self._ratios, float(level)))
        terms = chances - tables.powers(1 - level)[self._own] * tables.powers(level).take(self._found)
        if kind == "g":
            return self._summed(terms.clip(min=0, out=terms)) + float(level) * self._setbacks
        return self._summed(terms)

    def under_own_mix(self, cells: Floats) -> Floats:
        """The information about θ under x*(θ), by θ and column."""
        mixed: Floats = (self.tables.x[:, None] @ cells)[:, 0]
        return mixed

    def exactly(
        self, kind: Kind, level: fmpq, other: int, x: Mapping[int, fmpq], column: int, least_precision: int = 0
    ) -> tuple[fmpq, fmpq]:
        """Ends for the information about `other` under x: equal if it needs no logarithm, else within 2^-100 of it."""
        game, ids = self.game, self.game.family.law_ids[:, :, column]
        game.work.spend(20 + len(x))
        pairs = []
        for row, weight in x.items():
            own, theirs = ids[self.true, row], ids[other, row]
            for outcome, chance in game.chances(own).items() if own != theirs else ():
                game.work.spend_on([weight, level, chance, rival := game.chance(theirs, outcome)])
                pairs.append((weight * chance, rival / chance))
        for precision in (bits for bits in PRECISIONS if bits >= least_precision):
            game.work.spend_on_logarithms(len(pairs), precision)
            with working_precision(precision):
                rational, ball = _information(kind, level, pairs, game.work)
                if ball.is_zero() or (ball + rational).rel_accuracy_bits() >= 100:
                    return rational + lower_end(ball), rational + upper_end(ball)
        raise InputError("a divergence is too close to 0 to be checked.")


def _information(kind: Kind, level: fmpq, pairs: list[tuple[fmpq, fmpq]], work: Work) -> tuple[fmpq, arb]:
    """The rational and the other part of the mean, from each outcome's weight and its e^(−r)."""
    rational, ball = fmpq(0), arb(0)
    for weight, odds in pairs:
        work.spend_on([rational])
        ratio = -arb(odds).log() if odds else arb.pos_inf()
        if kind == "I" and (not odds or ratio > level):
            rational += weight * level
        elif kind == "I":
            ball += weight * ratio.min(arb(level))
        elif not odds:
            rational += weight
        elif level:
            ball += weight * (ratio * level if kind == "g" and odds >= 1 else -(-ratio * level).expm1())
    return rational, ball
