"""Choose x* and the exponent to lower the largest value-biased bound at a horizon.

A linear program proposes moves of all the x* at once, and a search along each free weight finishes the job. Only the
certified bound decides whether a move is kept, so the result is never worse than the start.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from flint import fmpq

from certeq.checks.bounds.upper import loss_ceilings
from certeq.checks.conditions.solved import SolvedFamily, solve_family
from certeq.checks.design.admissible import AdmissibleMixes, as_floats
from certeq.checks.design.proposal import propose
from certeq.model.errors import SolverError
from certeq.model.family import Family, Mix
from certeq.model.options import read_exponent
from certeq.symbolic.strategies import VALUE_BIASED

EXPONENTS = (fmpq(5, 4), fmpq(3, 2), fmpq(2), fmpq(3))
_SHARES_OF_PROPOSAL = (0.99, 0.7, 0.4, 0.15)
_STEPS = (0.4, 0.1, 0.025, 0.006)
_ROUNDS = 6
_MODELLED = 8
"""How many of the largest bounds the linear program looks at."""
_GAIN = Fraction(9999, 10000)
"""A move must lower the bound to this share, so that the search ends and x* stays simple."""


def tune(family: Family, horizon: int, exponent: fmpq | None = None) -> tuple[Family, fmpq]:
    """The family with x* pinned, and the exponent. The user's pins stay, and so does an exponent that is given."""
    solved = solve_family(family)
    unpinned = (parameter for parameter, pin in enumerate(family.pins) if pin is None)
    choices = {parameter: AdmissibleMixes(solved, parameter) for parameter in unpinned}
    admissible = {parameter: mixes for parameter, mixes in choices.items() if mixes.free}
    tuner = _Tuner(solved, read_exponent(None, family) if exponent is None else exponent, horizon, admissible)
    exponents = EXPONENTS if exponent is None else ()
    tuner.try_exponents(exponents)
    while admissible:
        tuner.follow_proposals()
        tuner.search_around()
        if not tuner.try_exponents(exponents):
            break
    return replace(family, pins=tuner.solved.x_star, exponent=tuner.exponent), tuner.exponent


class _Tuner:
    """The best x* and exponent so far. `_trials` is how many more choices of x* may be judged."""

    def __init__(
        self, solved: SolvedFamily, exponent: fmpq, horizon: int, admissible: Mapping[int, AdmissibleMixes]
    ) -> None:
        self.solved = solved
        self.exponent = exponent
        self._horizon = horizon
        self._admissible = admissible
        count = solved.family.shape[0]
        self._bounds = {true: self._bound(solved, true, exponent) for true in range(count)}
        self._trials = max(8, min(300, 3_000_000 // (count * (solved.family.law_ids.size + 2000))))

    def try_exponents(self, exponents: tuple[fmpq, ...]) -> bool:
        """Try each exponent, and say whether one was better."""
        return sum(self._keep(self.solved, other, Fraction(1)) for other in exponents if other != self.exponent) > 0

    def follow_proposals(self) -> None:
        for _ in range(_ROUNDS):
            if not self._may_improve():
                break
            worst = self._worst_first()[:_MODELLED]
            shares = {true: float(self._bounds[true] / self._bounds[worst[0]]) for true in worst}
            try:
                targets = propose(self.solved, self._admissible, shares, float(self.exponent), self._horizon)
            except SolverError:
                # A proposal is only a hint, and floats fail where means nearly tie. The exact search goes on.
                break
            starts = {parameter: as_floats(self.solved.x_star[parameter]) for parameter in targets}
            moves = (
                {k: self._admissible[k].near(x + share * (targets[k] - x)) for k, x in starts.items()}
                for share in _SHARES_OF_PROPOSAL
            )
            if not sum(map(self._try_mixes, moves)):
                break

    def search_around(self) -> None:
        for step in _STEPS:
            while sum(self._try_neighbours(parameter, step) for parameter in self._admissible):
                pass

    def _may_improve(self) -> bool:
        return self._trials > 0 and any(self._bounds.values())

    def _try_neighbours(self, parameter: int, step: float) -> bool:
        nearby = self._admissible[parameter].neighbours(self.solved.x_star[parameter], step)
        return self._may_improve() and any(self._try_mixes({parameter: x}) for x in nearby)

    def _try_mixes(self, moves: Mapping[int, Mix | None]) -> bool:
        mixes = tuple(moves.get(parameter) or x for parameter, x in enumerate(self.solved.x_star))
        if mixes == self.solved.x_star or not self._may_improve():
            return False
        self._trials -= 1
        return self._keep(solve_family(self.solved.family.pinned(mixes)), self.exponent, _GAIN)

    def _keep(self, solved: SolvedFamily, exponent: fmpq, gain: Fraction) -> bool:
        """Keep these if they lower the largest bound; or, leaving that no higher, lower the sum of them all."""
        largest = max(self._bounds.values())
        bounds = {}
        for true in self._worst_first():
            bounds[true] = self._bound(solved, true, exponent)
            if bounds[true] > largest:
                return False
        if max(bounds.values()) >= largest * gain and sum(bounds.values()) >= sum(self._bounds.values()) * gain:
            return False
        self.solved = solved
        self.exponent = exponent
        self._bounds = bounds
        return True

    def _worst_first(self) -> list[int]:
        return sorted(self._bounds, key=lambda true: (-self._bounds[true], true))

    def _bound(self, solved: SolvedFamily, true: int, exponent: fmpq) -> Fraction:
        return loss_ceilings(solved, true, VALUE_BIASED, exponent, [self._horizon])[0]
