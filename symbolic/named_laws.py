"""The divergences of a named law in closed form, which SymPy derives from the law's definition."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import sympy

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
    formula = formula.replace(sympy.log, lambda argument: sympy.expand_log(sympy.log(sympy.factor(argument))))
    terms = sympy.Add.make_args(sympy.expand(formula, power_base=False, power_exp=False, log=False))
    others = [term for term in terms if term.has(sympy.log, sympy.exp)]
    rational = sympy.Add(*(term for term in terms if term not in others))
    # A part with no mean in it, such as the spreads' own share, reads better by itself.
    whole = sympy.factor(rational)
    shortest = min(whole, rational, key=sympy.count_ops)
    powers = [sympy.powsimp(sympy.expand(term)) if term.has(sympy.exp) else term for term in others]
    return shortest + sympy.Add(*powers)
