"""The likelihoods after a history. The MLE moves alike under every true parameter, so all the traps share them.

A likelihood is an exact product. Whole numbers near the logarithms only say which parameters are worth computing.
"""

from functools import cache, lru_cache

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import ONE, each, held, log, power, product, products, spend
from certeq.checks.verifier.game import Cell, CheckedGame, Observation, Parameters
from certeq.model.numeric import Indices, Integers, Mask
from certeq.model.precision import working_precision

Evidence = tuple[tuple[tuple[Cell, int], int], ...]
"""How often each outcome was seen in each cell, sorted. Cells with the same laws under each parameter count as one."""

_UNIT = 2**30
"""A logarithm is kept as a whole number of 1/_UNIT, less than 2 from the truth. 2,000 of them fit in 63 bits."""


class Likelihoods:
    """λ(θ) and its leaders, for any evidence. Parameters come in rising order."""

    def __init__(self, game: CheckedGame) -> None:
        self.game = game
        self.everyone = np.arange(game.count)
        self._known_mle = lru_cache(maxsize=2**14)(self._mle)
        self.groups = lru_cache(maxsize=256)(self._groups)
        self._logs = lru_cache(maxsize=256)(self._logs_of)
        self._stand_in = cache(self._first_alike)
        self._cells: dict[bytes, Cell] = {}

    def after(self, evidence: Evidence, seen: Observation) -> Evidence:
        """The evidence with one more observation."""
        cell = self._stand_in((seen.row, seen.column))
        if cell is None:
            return evidence
        counts = dict(each(evidence))
        counts[cell, seen.outcome] = counts.get((cell, seen.outcome), 0) + 1
        return tuple(sorted(counts.items()))

    def exactly(self, evidence: Evidence, parameters: Parameters) -> list[fmpq]:
        """λ(θ), but for a factor that all parameters share."""
        likelihoods = [ONE] * len(parameters)
        for (cell, outcome), times in evidence:
            laws, chances = self.game.chances(Observation(*cell, outcome, ONE), parameters)
            powers = dict(zip(chances, held(power(chance, times) for chance in chances.values()), strict=True))
            likelihoods = products(likelihoods, [powers[law] for law in laws])
        return likelihoods

    def have_equal_ratios(self, first: Evidence, second: Evidence, true: int) -> bool:
        if first == second:
            return True
        ones = self.exactly(first, self.everyone)
        others = self.exactly(second, self.everyone)
        return all(
            product(one, others[true]) == product(other, ones[true]) for one, other in zip(ones, others, strict=True)
        )

    def leaders(self, evidence: Evidence, groups: Indices) -> list[int]:
        """The first likeliest member of each group that has a member of positive likelihood."""
        logs, alive = self._estimated(evidence)
        tops = np.full(groups.max() + 1, logs.min())
        np.maximum.at(tops, groups[alive], logs[alive])
        doubt = 4 * sum(times for _, times in evidence)
        close = np.flatnonzero(alive & (logs >= tops[groups] - doubt))
        contenders = self._first_of_equals(evidence, close, groups)
        if len(contenders) == len(set(groups[contenders].tolist())):
            return list(contenders.tolist())
        best: dict[int, tuple[fmpq, int]] = {}
        for parameter, likelihood in zip(contenders.tolist(), self.exactly(evidence, contenders), strict=True):
            group = groups.item(parameter)
            if group not in best or likelihood > best[group][0]:
                best[group] = (likelihood, parameter)
        return sorted(parameter for _, parameter in best.values())

    def mle(self, evidence: Evidence) -> int:
        """The first parameter of largest likelihood. Long evidence would take too much memory to keep."""
        return self._known_mle(evidence) if len(evidence) <= 32 else self._mle(evidence)

    def _mle(self, evidence: Evidence) -> int:
        (estimate,) = self.leaders(evidence, self.groups(()))
        return estimate

    def _groups(self, cells: tuple[Cell, ...]) -> Indices:
        """For each parameter, a number that it shares with just those that have the same laws in these cells."""
        groups = np.zeros_like(self.everyone)
        for row, column in cells:
            spend(20 + self.game.count / 10)
            laws = self.game.family.law_ids[:, row, column]
            groups = np.unique(groups * len(self.game.family.laws) + laws, return_inverse=True)[1]
        return groups

    def _first_of_equals(self, evidence: Evidence, parameters: Parameters, groups: Indices) -> Parameters:
        """Members of a group with the same laws in every cell seen are equally likely, so only the first can lead."""
        if len(parameters) == 1:
            return parameters
        cells = tuple(dict.fromkeys(cell for (cell, _), _ in evidence))
        alike = groups[parameters] * self.game.count + self.groups(cells)[parameters]
        return np.sort(parameters[np.unique(alike, return_index=True)[1]])

    def _estimated(self, evidence: Evidence) -> tuple[Integers, Mask]:
        """_UNIT·log λ(θ) to within 2 for each observation, and whether λ(θ) > 0."""
        spend((1 + len(evidence)) * (5 + self.game.count / 200))
        logs = np.zeros(self.game.count, np.int64)
        alive = np.ones(self.game.count, bool)
        for seen, times in evidence:
            own, possible = self._logs(seen)
            logs += times * own
            alive &= possible
        return logs, alive

    def _logs_of(self, seen: tuple[Cell, int]) -> tuple[Integers, Mask]:
        cell, outcome = seen
        laws, chances = self.game.chances(Observation(*cell, outcome, ONE), self.everyone)
        with working_precision(128):
            whole = {law: int((log(chance) * _UNIT).mid().fmpq().floor()) for law, chance in chances.items() if chance}
        return np.array([whole.get(law, 0) for law in laws]), np.array([law in whole for law in laws])

    def _first_alike(self, cell: Cell) -> Cell | None:
        """The first cell met that has this one's laws under each parameter. None if those laws are all the same."""
        spend(5 + self.game.count / 100)
        laws = self.game.family.law_ids[:, cell[0], cell[1]]
        return None if laws.min() == laws.max() else self._cells.setdefault(laws.tobytes(), cell)


@lru_cache(maxsize=1)
def likelihoods_of(game: CheckedGame) -> Likelihoods:
    return Likelihoods(game)
