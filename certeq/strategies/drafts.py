"""A family while it is being drawn. A cell keeps its mean apart from its form, so that either can change alone."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certeq.files.writing import game_document
from certeq.model.family import Family, Outcome
from certeq.model.laws import NamedLaw
from certeq.model.rationals import to_fmpq


class Form(NamedTuple):
    """The form of a law, apart from its mean in [0, 1]: a mixture, by these weights.

    bernoulli: the weight of a Bernoulli reward. certain: the weights of the mean itself, each with a signal of its own.
    mark: a signal added to every outcome.
    """

    bernoulli: int
    certain: tuple[int, ...] = ()
    mark: str = ""


class Cell(NamedTuple):
    """The law of one row and column under one parameter."""

    mean: Fraction
    form: Form

    def law(self) -> Iterator[tuple[Fraction, str, Fraction]]:
        """Each outcome's payoff, signal and probability."""
        mean, (bernoulli, certain, mark) = self
        total = bernoulli + sum(certain)
        yield Fraction(0), mark, (1 - mean) * bernoulli / total
        yield Fraction(1), mark, mean * bernoulli / total
        for k, weight in enumerate(certain):
            yield mean, f"{mark}s{k}" if k else mark, Fraction(weight, total)


Draft = list[list[list[Cell]]]
"""Cells by parameter, row and column."""


class DrawnFamily(Family):
    """A family that prints as the code that rebuilds it, so that a falsifying example can be pasted into a test."""

    def __repr__(self) -> str:
        return f"certeq.load({game_document(self)!r})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def family_of(draft: Draft, scale: int = 1, shift: int = 0, objective: str = "maximize") -> Family:
    """The family whose payoffs are scale·a + shift, for the draft's a. No condition depends on these."""
    cells: dict[Cell, int] = {}
    ids = np.array([[[cells.setdefault(cell, len(cells)) for cell in row] for row in game] for game in draft])
    sign = -1 if objective == "minimize" else 1
    laws = (
        [(Outcome(sign * (to_fmpq(payoff) * scale + shift), signal), to_fmpq(p)) for payoff, signal, p in cell.law()]
        for cell in cells
    )
    return DrawnFamily.from_laws(laws, ids, objective=objective)


def with_named_laws(family: Family, kind: type[NamedLaw]) -> Family:
    """The family with laws of this kind. Where it has a spread, that keeps apart the laws that differed."""
    lowest = min(law.mean for law in family.laws)
    shift = max(-lowest, fmpq(0)) if kind.fields[0].least > 0 else fmpq(0)
    earlier = Counter[str]()
    laws = []
    for law in family.laws:
        spread = fmpq(2 + earlier[str(law.mean)], 4)
        earlier[str(law.mean)] += 1
        laws.append(kind(law.mean + shift, *[spread] * (len(kind.fields) - 1)))
    return DrawnFamily.from_laws(laws, family.law_ids, objective=family.objective)
