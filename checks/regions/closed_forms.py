"""The losses, divergences and constants on a region, as formulas. See docs/theory/regions.md."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from itertools import groupby, product
from typing import Any

import sympy

from certeq.checks.regions.laws import Cell
from certeq.checks.regions.merging import Segment, finding_of
from certeq.checks.regions.sweep import SignCell
from certeq.model.errors import InputError
from certeq.model.parametric import ParametricFamily
from certeq.symbolic.named_laws import SYMBOLIC
from certeq.symbolic.parametric.field import Element
from certeq.symbolic.parametric.notation import Expression, Notation, algebraic, latex
from certeq.symbolic.parametric.places import At

Table = dict[str, tuple[Expression, ...]]


@dataclass(frozen=True)
class ClosedForms:
    """The formulas of a region, under one true parameter.

    A formula is a `Piecewise` if the order of the values, or what is hidden, changes.
    d, I_hat: the loss (2.4) and the divergence Î (2.8) under x*(θ), for each θ by name and each column.
    lemma_5_2_M: the least M. Where Î is infinite, I takes its place, with the symbol M0 for a truncation
        that is at least the default.
    lemma_6_1_delta: the largest δ, or oo if any serves. lemma_6_1_M: the least M, in the symbol delta.
    beta: the β of Theorem 5.1, per log K_n.
    """

    true: str
    d: Table
    I_hat: Table
    lemma_5_2_M: Expression
    lemma_6_1_delta: Expression
    lemma_6_1_M: Expression
    beta: Expression

    def latex(self) -> dict[str, Any]:
        """The same formulas, by the same names."""
        tables = {"d": self.d, "I_hat": self.I_hat}
        written = {key: {name: list(map(latex, line)) for name, line in table.items()} for key, table in tables.items()}
        return written | {entry.name: latex(getattr(self, entry.name)) for entry in fields(self)[3:]}


def closed_forms(family: ParametricFamily, segment: Segment, true: int, notation: Notation) -> ClosedForms:
    if not segment.strategies:
        raise InputError("the entries are no game here, so there are no closed forms. Choose a valid piece.")
    runs = _runs(segment, true)
    writers = [_Writer(run, writer(segment, notation), notation) for run in runs]

    def formula(of: Callable[[_Writer], Expression]) -> Expression:
        return piecewise(map(of, writers), [run.sign_cells[-1] for run in runs], notation)

    def table(of: Callable[..., Expression]) -> Table:
        return {
            name: tuple(formula(partial(of, played=played, column=column)) for column in range(family.shape[2]))
            for played, name in enumerate(family.names)
        }

    constants = _Writer.lemma_5_2_m, _Writer.lemma_6_1_delta, _Writer.lemma_6_1_m, _Writer.beta
    return ClosedForms(family.names[true], table(_Writer.loss), table(_Writer.divergence), *map(formula, constants))


def is_bounded(segment: Segment) -> bool:
    """Whether each true parameter has C2, or β = 0 at every point."""
    by_true = finding_of(segment.sign_cells[0]).statement.by_true
    return not any(
        run.may_have_positive_ratio(played, column)
        for true, verdicts in enumerate(by_true)
        if not verdicts.C2
        for run in _runs(segment, true)
        for played, column in run.pairs(run.higher)
    )


def writer(segment: Segment, notation: Notation) -> Callable[[Element], Expression]:
    """How the functions on a segment are written: at a single number, by their values."""
    place = segment.sign_cells[0].place
    return partial(notation.at, place.number) if isinstance(place, At) else notation.function


class _Run:
    """Sign cells on which the constants, under one true parameter, range over the same rows."""

    def __init__(self, segment: Segment, sign_cells: list[SignCell], true: int) -> None:
        self.sign_cells = sign_cells
        self.true = true
        finding = finding_of(sign_cells[0])
        self.games = finding.games
        self.cells = finding.cells
        self.mixes = [segment.strategies[played, "x"] for played in range(len(finding.mixes))]
        self.hidden = self.games.hidden_from(true)
        gaps = (self.games.ranks - self.games.ranks[true]).tolist()
        self.higher = [k for k, gap in enumerate(gaps) if gap > 0]
        self.equal = [k for k, gap in enumerate(gaps) if not gap]

    def pairs(self, parameters: Iterable[int]) -> Iterable[tuple[int, int]]:
        return product(parameters, range(self.hidden.shape[1]))

    def loss(self, played: int, column: int) -> Element:
        # The mean of a law's id may be another parameter's formula, which is equal at one point only.
        means = self.games.means
        height, width = self.games.law_ids.shape[1:]
        terms = (
            weight * means[(self.true * height + row) * width + column] for row, weight in enumerate(self.mixes[played])
        )
        return -sum(terms, -self.games.values[self.true])

    def may_lose(self, played: int, column: int) -> bool:
        loss = self.loss(played, column)
        return not all(sign_cell.proves(lambda: not loss > 0) for sign_cell in self.sign_cells)

    def outcomes(self, other: int, played: int, column: int) -> Iterable[tuple[int, Element, Element | None]]:
        """For each finite row that x*(played) uses and outcome that the truth allows: the row, and both chances."""
        for row in self.games.saddles[played].rows:
            cell = self.cells[row, column]
            if cell.kind is None:
                theirs = cell.laws[other]
                yield from ((row, chance, theirs.get(outcome)) for outcome, chance in cell.laws[self.true].items())

    def is_infinite(self, played: int, column: int) -> bool:
        cells = (self.cells[row, column] for row in self.games.saddles[played].rows)
        return any(not cell.laws[self.true].keys() <= cell.laws[played].keys() for cell in cells)

    def may_have_positive_ratio(self, played: int, column: int) -> bool:
        """Whether d/Î may be positive."""
        return (
            not self.hidden[played, column] and not self.is_infinite(played, column) and self.may_lose(played, column)
        )


def _runs(segment: Segment, true: int) -> list[_Run]:
    def shape(sign_cell: SignCell) -> object:
        finding = finding_of(sign_cell)
        games = finding.games
        patterns = [cell.pattern for cell in finding.cells.values()]
        above = games.ranks > games.ranks[true]
        level = games.ranks == games.ranks[true]
        return patterns, *(
            array.tobytes() for array in (above, level, games.hidden_from(true), games.hides_higher[level])
        )

    return [_Run(segment, list(sign_cells), true) for _, sign_cells in groupby(segment.sign_cells, key=shape)]


def piecewise(formulas: Iterable[Expression], lasts: Sequence[SignCell], notation: Notation) -> Expression:
    """Each formula in turn, as far as the end of its last sign cell."""
    branches = zip(formulas, [*(_until(sign_cell, notation) for sign_cell in lasts[:-1]), True], strict=True)
    kept = [list(equal)[-1] for _, equal in groupby(branches, key=lambda branch: branch[0])]
    return kept[0][0] if len(kept) == 1 else sympy.Piecewise(*kept, evaluate=False)


def _until(sign_cell: SignCell, notation: Notation) -> Expression:
    (symbol,) = notation.symbols
    if isinstance(sign_cell.place, At):
        return sympy.Le(symbol, algebraic(sign_cell.place.number), evaluate=False)
    assert sign_cell.end is not None
    return sympy.Lt(symbol, algebraic(sign_cell.end), evaluate=False)


class _Writer:
    """The formulas on one run of sign cells."""

    def __init__(self, run: _Run, write: Callable[[Element], Expression], notation: Notation) -> None:
        self._run = run
        self._write = write
        self._truncation = notation.spare_symbol("M0")
        self._delta = notation.spare_symbol("delta")
        self._information = cache(self._truncated)

    def loss(self, played: int, column: int) -> Expression:
        return self._write(self._run.loss(played, column))

    def divergence(self, played: int, column: int) -> Expression:
        return sympy.oo if self._run.is_infinite(played, column) else self._information(played, played, column)

    def lemma_5_2_m(self) -> Expression:
        run = self._run
        rows = (pair for pair in run.pairs(run.higher + run.equal) if not run.hidden[pair] and run.may_lose(*pair))
        return _largest(
            self.loss(played, column) / self._information(played, played, column) for played, column in rows
        )

    def beta(self) -> Expression:
        run = self._run
        positive = (
            [pair for pair in run.pairs([played]) if run.may_have_positive_ratio(*pair)] for played in run.higher
        )
        return sympy.Add(*(_largest(self.loss(*pair) / self.divergence(*pair) for pair in pairs) for pairs in positive))

    def lemma_6_1_delta(self) -> Expression:
        gains = [self._write(-self._run.loss(*pair)) for pair, information in self._rows() if information is None]
        return _extreme(sympy.Min, gains or [sympy.oo])

    def lemma_6_1_m(self) -> Expression:
        rows = self._rows()
        return _largest(
            (self.loss(*pair) + self._delta) / information for pair, information in rows if information is not None
        )

    def _rows(self) -> Iterable[tuple[tuple[int, int], Expression | None]]:
        """The rows of Lemma 6.1, each with its information, or None if that is 0."""
        run = self._run
        with_c3 = [played for played in run.equal if run.higher and not run.games.c3_failures[played]]
        for pair in run.pairs(run.higher):
            yield pair, None if run.hidden[pair] else self._information(pair[0], *pair)
        for pair in run.pairs(with_c3):
            if run.hidden[pair] and run.games.hides_higher[pair]:
                yield pair, None
            else:
                rivals = _extreme(sympy.Min, [self._information(rival, *pair) for rival in run.higher])
                yield pair, self._information(pair[0], *pair) + rivals

    def _truncated(self, other: int, played: int, column: int) -> Expression:
        """I_{true,other}(x*(played), column)."""
        run = self._run
        write = self._write
        if other == played and run.hidden[played, column]:
            return sympy.S.Zero
        return sympy.Add(
            *(
                write(run.mixes[played][row] * ours)
                * (self._truncation if theirs is None else _log(write(ours / theirs)))
                for row, ours, theirs in run.outcomes(other, played, column)
            ),
            *(
                write(run.mixes[played][row]) * self._named(run.cells[row, column], other)
                for row in run.games.saddles[played].rows
                if run.cells[row, column].kind
            ),
        )

    def _named(self, cell: Cell, other: int) -> Expression:
        """I_{true,other} in a cell with named laws."""
        assert cell.kind is not None
        ours, theirs = (list(map(self._write, cell.laws[k].values()))[1:] for k in (self._run.true, other))
        if ours == theirs:
            return sympy.S.Zero
        if ours and theirs:
            return cell.kind.mean_log_ratio(ours, theirs, SYMBOLIC._replace(log=_log))
        plain, argument = cell.kind.log_density(ours or theirs)[0]
        log_chance_of_zero = plain + _log(argument)
        return self._truncation * (1 - sympy.exp(log_chance_of_zero)) if ours else -log_chance_of_zero


def _log(ratio: Expression) -> Expression:
    return sympy.S.Zero if ratio == 1 else sympy.log(ratio, evaluate=False)


def _largest(terms: Iterable[Expression]) -> Expression:
    return _extreme(sympy.Max, [sympy.S.Zero, *terms])


def _extreme(kind: Any, terms: Sequence[Expression]) -> Expression:
    """The Min or Max of the terms, unevaluated unless all are rationals: SymPy would compare each pair."""
    distinct = list(dict.fromkeys(terms))
    return kind(*distinct, evaluate=all(term.is_Rational for term in distinct)) if distinct[1:] else distinct[0]
