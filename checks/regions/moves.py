"""A numeric game with one entry turned into a symbol."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError
from certeq.model.expressions import RationalFunction, ring_of
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw, Law, NamedLaw
from certeq.model.parametric import Formula, NamedFormula, ParametricFamily, Symbol, Term

_RING = ring_of(1)
_SYMBOL = RationalFunction(_RING.gen(0), _RING.constant(1))


class Move(NamedTuple):
    """One number that varies from `value`, in this cell of these parameters, which share its law.

    outcome: the index of the outcome whose probability that is, or None for a certain reward or a named law's mean.
    rest: the law of the other outcomes, given that this one does not occur.
    is_count: whether it is a mean that cannot be negative.
    """

    parameters: tuple[int, ...]
    row: int
    column: int
    outcome: int | None
    value: fmpq
    rest: tuple[tuple[int, fmpq], ...] = ()
    is_count: bool = False

    def limit(self, side: int) -> fmpq | None:
        has_limit = self.outcome is not None or (self.is_count and side < 0)
        return fmpq(max(side, 0)) if has_limit else None


class Mover:
    """A maker of moves in one family, and of the symbolic family of each."""

    def __init__(self, family: Family) -> None:
        self.family = family

    def move(self, parameter: int, row: int, column: int, outcome: int | None = None, *, shared: bool = False) -> Move:
        """The move of one number: by default the probability of the cell's largest outcome, a certain reward or a mean.

        shared: the parameters with the same law in this cell move too.
        """
        family = self.family
        ids = family.law_ids[:, row, column]
        parameters = tuple(np.flatnonzero(ids == ids[parameter]).tolist()) if shared else (parameter,)
        own = family.cell_law(parameter, row, column)
        if isinstance(own, NamedLaw):
            if outcome is not None:
                raise InputError(f"that cell has a {own.kind} law, whose mean is what moves. Name no outcome.")
            return Move(parameters, row, column, None, own.mean, is_count=own.fields[0].may_be_zero)
        law = dict(cast(FiniteLaw, own))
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
        for given in ([family.laws[law] for law in family.law_ids[:, row, column]], family.laws):
            laws = [law for law in given if isinstance(law, FiniteLaw)]
            outcomes = sorted({outcome for law in laws for outcome, _ in law})
            if len(outcomes) == 2 and any(len(law) == 2 for law in laws):
                return outcomes
        return None

    def family_of(self, move: Move) -> ParametricFamily:
        """The family with a symbol for the moving number. Its range means nothing: a sweep is told where to stop."""
        family = self.family
        law = self._laws[family.law_ids[move.parameters[0], move.row, move.column]]
        if isinstance(law, NamedFormula):
            law = NamedFormula(law.law, (_SYMBOL, *law.numbers[1:]))
        elif move.outcome is None:
            law = (law[0]._replace(reward=_SYMBOL),)
        else:
            others = (self._term(outcome, (1 - _SYMBOL) * _constant(share)) for outcome, share in move.rest)
            law = (*others, self._term(move.outcome, _SYMBOL))
        ids = family.law_ids.copy()
        ids[move.parameters, move.row, move.column] = len(family.laws)
        symbols = (Symbol("t", move.value, move.value),)
        return ParametricFamily(symbols=symbols, laws=(*self._laws, law), law_ids=ids, **family.details)

    @cached_property
    def _laws(self) -> list[Formula]:
        return list(map(self._formula, self.family.laws))

    def _formula(self, law: Law) -> Formula:
        if isinstance(law, NamedLaw):
            return NamedFormula(type(law), tuple(map(_constant, law.numbers)))
        return tuple(self._term(outcome, _constant(chance)) for outcome, chance in cast(FiniteLaw, law))

    def _term(self, outcome: int, chance: RationalFunction) -> Term:
        reward, signal = self.family.outcomes[outcome]
        return Term(_constant(reward), signal, chance)


def _constant(number: fmpq) -> RationalFunction:
    return RationalFunction.constant(number, _RING)
