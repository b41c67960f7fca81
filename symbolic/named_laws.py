"""The divergences of a named law in closed form, which SymPy derives from the law's definition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy

from certeq.model.family import Family
from certeq.model.laws import NamedLaw
from certeq.model.laws.named import Functions

SYMBOLIC = Functions(sympy.log, sympy.exp)
S = sympy.Symbol("s", positive=True)


class Derived(NamedTuple):
    """Î and log(1 − h_s), from the law with the numbers `ours` to that with `theirs`."""

    ours: tuple[Any, ...]
    theirs: tuple[Any, ...]
    kullback_leibler: Any
    log_overlap: Any


@cache
def derive(kind: type[NamedLaw], *, same_spread: bool = False) -> Derived:
    """The formulas. same_spread: the two laws differ only in their means."""
    ours, theirs = (
        tuple(sympy.Symbol(field.letters[side], real=True, positive=field.least > 0 or None) for field in kind.fields)
        for side in (0, 1)
    )
    if same_spread:
        theirs = (theirs[0], *ours[1:])
    pairs = list(zip(_coefficients(kind, ours), _coefficients(kind, theirs), strict=True))
    mean = sum((own - other) * moment for (own, other), moment in zip(pairs, kind.moments(ours), strict=True))
    constant, *natural = ((1 - S) * own + S * other for own, other in pairs)
    return Derived(ours, theirs, _tidy(mean), _tidy(constant + kind.log_partition(natural, SYMBOLIC)))


def _coefficients(kind: type[NamedLaw], numbers: Sequence[Any]) -> list[Any]:
    return [plain + sympy.log(argument) for plain, argument in kind.log_density(numbers)]


def _tidy(formula: Any) -> Any:
    """The rational part factored, beside the logarithms and powers."""
    formula = formula.replace(sympy.exp, lambda power: sympy.exp(sympy.logcombine(sympy.expand(power))))
    formula = formula.replace(sympy.log, lambda argument: sympy.expand_log(sympy.log(sympy.factor(argument))))
    terms = sympy.Add.make_args(sympy.expand(formula, log=False))
    rational = sympy.Add(*(term for term in terms if term.is_rational_function()))
    others = sympy.powsimp(sympy.Add(*(term for term in terms if not term.is_rational_function())))
    return min(sympy.factor(rational), rational, key=sympy.count_ops) + others


@dataclass(frozen=True)
class Formulas:
    """A law's divergences as text that SymPy reads, for the true law and another. `given` explains the letters."""

    law: str
    given: str
    I_hat: str
    h_s: str


def formulas_of(family: Family) -> tuple[Formulas, ...]:
    """Those of each kind of named law in the family: the shorter ones, if its parameters differ only in their means."""
    found = []
    for kind in family.named_kinds:
        numbers: dict[str, int] = {}
        spreads = [numbers.setdefault(str(getattr(law, "numbers", ())[1:]), len(numbers)) for law in family.laws]
        by_cell = np.array(spreads)[family.law_ids[:, family.cells_of_kind(kind)]]
        derived = derive(kind, same_spread=bool((by_cell == by_cell[0]).all()))
        letters = (
            f"{field.noun} {ours}" if ours == theirs else f"{field.noun}s {ours} (true) and {theirs}"
            for field, ours, theirs in zip(kind.fields, derived.ours, derived.theirs, strict=True)
        )
        h_s = f"1 - exp({derived.log_overlap})"
        found.append(Formulas(kind.kind, ", ".join(letters), str(derived.kullback_leibler), h_s))
    return tuple(found)
