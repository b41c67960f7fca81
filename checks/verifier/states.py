"""Every vector of likelihood ratios that play can reach, where they are few (docs/theory/traps.md, B5)."""

from collections.abc import Iterable

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import ONE, each, make_room, products, quotient, size_of
from certeq.checks.verifier.fields import require
from certeq.checks.verifier.game import Cell, CheckedGame

Ratios = list[fmpq]
"""λ(θ)/λ(θ0) for each θ."""


class States:
    """The reachable states, of which there must be at most `most`, each with its MLE among the estimates."""

    def __init__(self, game: CheckedGame, true: int, most: int, estimates: set[int]) -> None:
        self._game = game
        self._true = true
        self._most = most
        self._ratios = [[ONE] * game.count]
        # Text is the key because hashing an fmpq is slow.
        self._numbers = {str(self._ratios[0]): 0}
        self._size = 0.0
        self._estimates: list[int] = []
        self._following: list[set[int]] = []
        for ratios in self._ratios:
            estimate = ratios.index(max(ratios))
            require(estimate in estimates, "play can reach an MLE that is not among the estimates.")
            alive = np.flatnonzero([ratio > 0 for ratio in ratios])
            self._estimates.append(estimate)
            self._following.append(self._after(ratios, game.telling_cells(game.rows[estimate], alive)))

    def with_estimate(self, estimate: int) -> list[int]:
        return [state for state, own in enumerate(each(self._estimates)) if own == estimate]

    def leads(self, estimate: int) -> list[dict[int, fmpq]]:
        """For each state with this MLE, λ(MLE)/λ(θ) for each θ of positive likelihood."""
        states = (self._ratios[state] for state in self.with_estimate(estimate))
        return [{k: quotient(ratios[estimate], own) for k, own in enumerate(ratios) if own > 0} for ratios in states]

    def can_return(self, state: int, column: int) -> bool:
        """Whether play can be in this state again after a stage in this column from it."""
        rows = self._game.rows[self._estimates[state]]
        newest = self._after(self._ratios[state], [(row, column) for row in rows])
        ahead = set(newest)
        while newest:
            newest = {after for before in newest for after in each(self._following[before])} - ahead
            ahead |= newest
        return state in ahead

    def _after(self, ratios: Ratios, cells: Iterable[Cell]) -> set[int]:
        """The states after an observation in one of these cells. New ones join the list."""
        game = self._game
        following = set()
        for seen in game.observations(self._true, cells):
            laws, chances = game.chances(seen, np.arange(game.count))
            likelihoods = products(ratios, [chances[law] for law in laws])
            after = products(likelihoods, [1 / seen.chance] * game.count)
            number = self._numbers.setdefault(str(after), len(self._ratios))
            if number == len(self._ratios):
                self._ratios.append(after)
                self._size += 2 * size_of(after)
                make_room(self._size)
            require(len(self._ratios) <= self._most, "play can reach more states than the witness says.")
            following.add(number)
        return following
