"""The laws of a symbolic family at a place: whether they are laws, which outcomes merge, and which laws are equal."""

from collections.abc import Sequence
from typing import NamedTuple

from certeq.model.laws import NamedLaw
from certeq.symbolic.parametric.field import Element, Field


class Entry(NamedTuple):
    """A law as the user wrote it: for each term, its payoff, signal and probability. Or a named law's numbers."""

    terms: tuple[tuple[Element, str, Element], ...]
    mean: Element
    is_constant: bool
    kind: type[NamedLaw] | None = None
    numbers: tuple[Element, ...] = ()


class Fault(NamedTuple):
    """Why one parameter's entry is no law."""

    parameter: int
    cause: str


class Cell(NamedTuple):
    """The laws of one row and column, under each parameter.

    laws: the positive probability of each outcome. Outcomes are numbered as they first appear.
    pattern: for each term, its outcome, or None where its probability is 0. Equal patterns have equal `laws`.
    kind: that of named laws. Each of `laws` then has 1 and its numbers, in order; or just the 1, if it is certain.
    """

    laws: tuple[dict[int, Element], ...]
    pattern: tuple[int | None, ...]
    kind: type[NamedLaw] | None = None


def cell_of(field: Field, entries: Sequence[Entry]) -> Cell | Fault:
    """The laws of one row and column at the field's place, or why an entry is no law there.

    It is the same wherever the recorded signs hold: no outcome appears, vanishes or meets another.
    """
    if entries[0].kind:
        return _named_cell(field, entries, entries[0].kind)
    for parameter, entry in enumerate(entries):
        if not all(payoff.is_finite() and chance.is_finite() for payoff, _, chance in entry.terms):
            return Fault(parameter, "it divides by zero")
        # The probabilities sum to 1, so none is above 1 unless another is negative.
        if any(chance < 0 for _, _, chance in entry.terms):
            return Fault(parameter, "a probability is outside [0, 1]")
    terms = [(parameter, *term) for parameter, entry in enumerate(entries) for term in entry.terms]
    possible = [k for k, (_, _, _, chance) in enumerate(terms) if chance > 0]
    outcomes: dict[int, tuple[str, int]] = {}
    for signal in dict.fromkeys(terms[k][2] for k in possible):
        alike = [k for k in possible if terms[k][2] == signal]
        ranks = field.ranks([terms[k][1] for k in alike])
        outcomes |= {k: (signal, rank) for k, rank in zip(alike, ranks, strict=True)}
    numbers: dict[tuple[str, int], int] = {}
    pattern = tuple(numbers.setdefault(outcomes[k], len(numbers)) if k in outcomes else None for k in range(len(terms)))
    laws: tuple[dict[int, Element], ...] = tuple({} for _ in entries)
    for (parameter, _, _, chance), outcome in zip(terms, pattern, strict=True):
        if outcome is not None:
            law = laws[parameter]
            law[outcome] = law[outcome] + chance if outcome in law else chance
    return Cell(laws, pattern)


def _named_cell(field: Field, entries: Sequence[Entry], kind: type[NamedLaw]) -> Cell | Fault:
    laws = []
    for parameter, entry in enumerate(entries):
        if not all(number.is_finite() for number in entry.numbers):
            return Fault(parameter, "it divides by zero")
        is_certain = False
        for limits, number in zip(kind.fields, entry.numbers, strict=True):
            sign = number.sign() if limits.least > 0 else 1
            if sign < 0 or (sign == 0 and not limits.may_be_zero):
                return Fault(parameter, f"the {limits.noun} is {'negative' if limits.may_be_zero else 'not positive'}")
            is_certain |= sign == 0
        laws.append(dict(enumerate([field.constant(1), *(() if is_certain else entry.numbers)])))
    return Cell(tuple(laws), tuple(map(len, laws)), kind)


def first_equals(cell: Cell) -> list[int]:
    """For each parameter, the first with the same law here. Equality goes on record, and difference does not."""
    firsts: dict[object, int] = {}
    equals = []
    for parameter, law in enumerate(cell.laws):
        first = firsts.setdefault(frozenset((outcome, chance.key()) for outcome, chance in law.items()), parameter)
        if first != parameter:
            for difference in differences(law, cell.laws[first]):
                difference.sign()
        equals.append(first)
    return equals


def differences(law: dict[int, Element], other: dict[int, Element]) -> list[Element]:
    """For laws on the same outcomes, functions that all vanish just where the two are equal."""
    return [law[outcome] - other[outcome] for outcome in list(law)[1:]]
