"""One parameter taken as the true one: all that the checks of its entry are given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import Real
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.factors import Evidence, Factors, Twins
from certeq.checks.verifier.game import Cell, CheckedGame, Parameters, members
from certeq.checks.verifier.prices import Prices
from certeq.model.errors import InputError
from certeq.model.numeric import Mask

Result = TypeVar("Result")

Stage = tuple[int, int]
"""An estimate θ, whose x*(θ) is played, and a column j."""


@dataclass(frozen=True)
class Settings:
    """truncation: the M0 of (2.9). exponent: the c of K_t = t^c. horizon: the n of each `bound_at_horizon`."""

    truncation: fmpq
    exponent: fmpq
    horizon: int | None
    factors: Factors | None = None


class Charge(NamedTuple):
    """A price, paid at the estimates that it covers: for each unit of the evidence, or if None for each stage."""

    price: fmpq
    covers: Mask
    evidence: tuple[Evidence, ...] | None


class Unfiltered:
    """Where a check must look for a counterexample, if no float filter has cleared any place: everywhere.

    Each method lists the places where the inequality in its docstring may fail, under one true parameter.
    prices: the ways to bound a sum of terms from above, the quickest first. The last is exact.
    """

    def __init__(self, game: CheckedGame, true: int) -> None:
        self.game = game
        self.true = true
        self.prices = [Prices(game, true)]

    def stages_for_loss(self, most: fmpq) -> Iterable[Stage]:
        """d(θ, j) ≤ most."""
        return product(range(self.game.count), range(self.game.width))

    def stages_for_lemma(self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq) -> Iterable[Stage]:
        """d(θ, j) ≤ −δ + M·I(θ, j)."""
        return product(among.tolist(), range(self.game.width))

    def stages_for_rivals(
        self, among: Parameters, divergence: Divergence, m: fmpq, delta: fmpq
    ) -> Iterable[tuple[int, int, int]]:
        """d(θ, j) ≤ −δ + M·(I(θ, j) + I^θ'(θ, j)), for θ of θ0's value, as θ, j and θ' in H."""
        higher = np.flatnonzero(self.game.ranks > self.game.ranks[self.true])
        return product(among.tolist(), range(self.game.width), higher.tolist())

    def stages_for_step(self, among: Parameters, divergence: Divergence, most: fmpq) -> Iterable[Stage]:
        """I(θ, j) ≤ most."""
        return product(among.tolist(), range(self.game.width))

    def stages_for_prices(self, among: Parameters, charges: list[Charge], delta: fmpq) -> Iterable[Stage]:
        """d(θ, j) + δ is at most the sum of the charges."""
        return ((played, column) for column in range(self.game.width) for played in among.tolist())

    def rivals_for_gain(self, played: int, column: int, divergence: Divergence, least: fmpq) -> Iterable[int]:
        """I^θ'(θ, j) ≥ least, for one θ of θ0's value and each θ' in H."""
        return np.flatnonzero(self.game.ranks > self.game.ranks[self.true]).tolist()

    def paying_stages(self, weights: Mapping[int, fmpq]) -> Mask:
        """The other way about: by j and θ, where d(θ, j) ≥ Σ u_θ'·Î^θ'(θ, j) needs no check, if that is finite."""
        return np.zeros((self.game.width, self.game.count), dtype=bool)

    def cells_for_truncation(self, divergence: Divergence) -> Iterable[tuple[int, int, int]]:
        """I > 0 in a cell where θ's law is not the true one, as θ, row and column."""
        law_ids = self.game.family.law_ids
        return zip(*(axis.tolist() for axis in np.nonzero(law_ids != law_ids[self.true])), strict=True)

    def cells_for_lead(self, rows: list[int], most: Real) -> Iterable[tuple[Cell, Parameters]]:
        """−r < most on these rows for θ in Lo, as a cell and the parameters to look at there."""
        lower = np.flatnonzero(self.game.ranks < self.game.ranks[self.true])
        return ((cell, lower) for cell in self.game.cells_of(rows))


class Truth:
    """The family under the true parameter θ0.

    entry: θ0's entry in the certificate.
    higher, equal, lower: H, S and Lo, the other parameters by their values.
    same_value: S with θ0.
    gaps: for each parameter, the rank of its value among the distinct values, less the rank of θ0's.
    doubtful: says where an inequality has to be checked.
    """

    def __init__(
        self, conditions: Conditions, settings: Settings, entry: Mapping[str, Any], doubtful: Unfiltered
    ) -> None:
        self.conditions = conditions
        self.settings = settings
        self.entry = entry
        self.doubtful = doubtful
        self.game = doubtful.game
        self.true = doubtful.true
        self.name = self.game.family.names[self.true]
        self.gaps: Parameters = self.game.ranks - self.game.ranks[self.true]
        self.higher = members(self.gaps > 0)
        self.lower = members(self.gaps < 0)
        self.same_value = members(self.gaps == 0)
        self.equal = self.same_value[self.same_value != self.true]
        self._checked: list[tuple[object, Any]] = []

    @cached_property
    def twins(self) -> Twins:
        if self.settings.factors is None:
            raise InputError("there are prices but no factors.")
        return Twins(self.settings.factors, self.true)

    def once(self, check: Callable[..., Result], *witness: object) -> Result:
        """check(self, *witness). The strategies often have the same witness, which is then not checked again."""
        for checked, result in self._checked:
            if checked == (check, witness):
                return cast(Result, result)
        found = check(self, *witness)
        self._checked.append(((check, witness), found))
        return found

    def loss(self, played: int, column: int) -> fmpq:
        """d(θ, j)."""
        return self.game.losses(self.true, played)[column]

    def information(self, divergence: Divergence, about: int, played: int, column: int) -> Real:
        """I^about(played, j), for any of the divergences."""
        return self.game.information(divergence, self.true, about, played, column)
