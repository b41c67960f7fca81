"""A numeric game with one entry turned into a symbol."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError
from certeq.model.expressions import RationalFunction, ring_of
from certeq.model.family import Family
from certeq.model.parametric import ParametricFamily, Symbol, Term

_RING = ring_of(1)
_SYMBOL = RationalFunction(_RING.gen(0), _RING.constant(1))


class Move(NamedTuple):
    """One number that varies from `value`, in this cell of these parameters, which share its law.

    outcome: the index of the outcome whose probability that is, or None if it is a certain reward.
    rest: the law of the other outcomes, given that this one does not occur.
    """

    parameters: tuple[int, ...]
    row: int
    column: int
    outcome: int | None
    value: fmpq
    rest: tuple[tuple[int, fmpq], ...] = ()

    def limit(self, side: int) -> fmpq | None:
        return None if self.outcome is None else fmpq(max(side, 0))


class Mover:
    """A maker of moves in one family, and of the symbolic family of each."""

    def __init__(self, family: Family) -> None:
        self.family = family

    def move(self, parameter: int, row: int, column: int, outcome: int | None = None, *, shared: bool = False) -> Move:
        """The move of one number: by default the probability of the cell's largest outcome, or a certain reward.

        shared: the parameters with the same law in this cell move too.
        """
        family = self.family
        ids = family.law_ids[:, row, column]
        law = dict(family.finite_law(parameter, row, column))
        parameters = tuple(np.flatnonzero(ids == ids[parameter]).tolist()) if shared else (parameter,)
        outcomes = sorted(law) if len(law) > 1 else self._two_outcomes(row, column) or sorted(law)
        if outcome is None and len(outcomes) == 1:
            return Move(parameters, row, column, None, family.outcomes[outcomes[0]].reward)
        outcome = outcomes[-1] if outcome is None else outcome
        chance = law.pop(outcome, fmpq(0))
        rest = [(other, share / (1 - chance)) for other, share in law.items()]
        rest = rest or [(other, fmpq(1)) for other in outcomes if other != outcome]
        if not rest:
            raise InputError("that outcome is certain, and no other could take its place. Name another, or none.")
        return Move(parameters, row, column, outcome, chance, tuple(rest))

    def _two_outcomes(self, row: int, column: int) -> list[int] | None:
        """If a certain reward in this cell is really a probability of 0 or 1, the two outcomes."""
        family = self.family
        for laws in ([family.finite_laws[law] for law in family.law_ids[:, row, column]], family.finite_laws):
            outcomes = sorted({outcome for law in laws for outcome, _ in law})
            if len(outcomes) == 2 and any(len(law) == 2 for law in laws):
                return outcomes
        return None

    def family_of(self, move: Move) -> ParametricFamily:
        """The family with a symbol for the moving number. Its range means nothing: a sweep is told where to stop."""
        family = self.family
        if move.outcome is None:
            ((outcome, _),) = family.finite_law(move.parameters[0], move.row, move.column)
            law = [self._term(outcome, _constant(fmpq(1)))._replace(reward=_SYMBOL)]
        else:
            law = [self._term(outcome, (1 - _SYMBOL) * _constant(share)) for outcome, share in move.rest]
            law.append(self._term(move.outcome, _SYMBOL))
        ids = family.law_ids.copy()
        ids[move.parameters, move.row, move.column] = len(family.finite_laws)
        symbols = (Symbol("t", move.value, move.value),)
        return ParametricFamily(symbols=symbols, laws=(*self._laws, tuple(law)), law_ids=ids, **family.details)

    @cached_property
    def _laws(self) -> list[tuple[Term, ...]]:
        return [
            tuple(self._term(outcome, _constant(chance)) for outcome, chance in law) for law in self.family.finite_laws
        ]

    def _term(self, outcome: int, chance: RationalFunction) -> Term:
        reward, signal = self.family.outcomes[outcome]
        return Term(_constant(reward), signal, chance)


def _constant(number: fmpq) -> RationalFunction:
    return RationalFunction.constant(number, _RING)
