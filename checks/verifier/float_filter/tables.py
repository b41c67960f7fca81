"""What the filter works out once for a certificate, and uses under every true parameter."""

from functools import cached_property, lru_cache, partial

import numpy as np
from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import INFINITY, accurately, spend
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.divergences import KULLBACK_LEIBLER
from certeq.checks.verifier.factors import Evidence
from certeq.checks.verifier.float_filter.entries import Entries
from certeq.checks.verifier.float_filter.law_pairs import few_law_pairs
from certeq.checks.verifier.float_filter.losses import Losses
from certeq.checks.verifier.float_filter.products import Products, products_of
from certeq.checks.verifier.float_filter.rounding import above, below, floats
from certeq.checks.verifier.game import members
from certeq.model.numeric import ROUNDOFF, Floats, Indices


class Tables:
    """The family in floats.

    x: x*, by row and θ. order: the parameters by rising value. place: where each stands in it.
    mixes: the first parameter with each x*.
    roundings: twice the relative error of a mean over the rows, of terms that are not negative.
    """

    def __init__(self, conditions: Conditions) -> None:
        game = conditions.game
        self.game = game
        self.x = np.array([floats(x) for x in game.x]).T.copy()
        self.order = np.argsort(game.ranks, kind="stable")
        self.place = np.argsort(self.order)
        self.mixes = members(game.first_with_mix == np.arange(game.count))
        self.roundings = 2 * (game.height + 16) * ROUNDOFF
        self.losses = Losses(conditions, self.x)
        self._per_unit = 1 / arb(self.losses.scale)
        self.law_pairs = few_law_pairs(game, self.x, self.order)
        self.rates = lru_cache(maxsize=2 + 2**19 // (32 + game.height * game.width))(self._rates)
        self.finite_divergence = lru_cache(maxsize=2**14)(self._finite_divergence)

    @cached_property
    def entries(self) -> Entries:
        return Entries(self.game, self.x, self.order)

    @cached_property
    def products(self) -> Products | None:
        return products_of(self.entries, self.x)

    def payoff_above(self, amount: fmpq) -> float:
        """An upper bound on an amount of payoff, in the unit of the losses."""
        return above(self._per_unit * amount) if amount else 0.0

    def payoff_below(self, amount: fmpq) -> float:
        return below(self._per_unit * amount)

    def _rates(self, evidence: tuple[Evidence, ...] | None) -> Floats:
        """Lower bounds on what a charge pays for in each cell, by column and row."""
        rates = np.full((self.game.width, self.game.height), float(evidence is None))
        for part in evidence or ():
            spend(5 * len(part.by_cell))
            for (row, column), amount in part.by_cell.items():
                rates[column, row] = below(amount)
        return rates.ravel()

    def _finite_divergence(self, own: int, theirs: int) -> float:
        """An upper bound on Î between two different laws; or 0 if Î is infinite."""
        amount = accurately(partial(self.game.between, KULLBACK_LEIBLER, own, theirs))
        return 0.0 if amount is INFINITY else above(amount)

    @cached_property
    def stage_kinds(self) -> Indices:
        """By column and θ, a number. Stages that share it have the same column, x*, and laws on the cells played."""
        game = self.game
        spend(game.family.law_ids.size / 10 + game.count * game.width)
        played = np.where(game.relevant[:, :, None], game.family.law_ids, -1).transpose(2, 0, 1)
        mixes = game.first_with_mix.tolist()
        kinds: dict[tuple[int, int, bytes], int] = {}
        return np.array(
            [
                [kinds.setdefault((j, mixes[k], laws.tobytes()), len(kinds)) for k, laws in enumerate(in_column)]
                for j, in_column in enumerate(played)
            ]
        )
