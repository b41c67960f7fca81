"""From the text of one cell of a game file to its law, in numbers or in symbols."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from operator import add
from typing import Any
from unicodedata import normalize

from flint import fmpq

from certeq.files.documents import fields_of, list_of, name_of, scalar
from certeq.model.errors import InputError, located, quoted
from certeq.model.expressions import RationalFunction, read_expression, ring_of
from certeq.model.family import Outcome
from certeq.model.laws import NAMED_LAWS, NamedLaw
from certeq.model.measurements import MAX_TRIALS
from certeq.model.normal_form import named_kind
from certeq.model.numbers import NumberReader, is_number
from certeq.model.parametric import NamedFormula, Term, check_probability
from certeq.model.pooling import smoothed

Cell = tuple[str, Any, str | None, str | None]
"""The kind of matrix, the entry as text, and the outcomes on failure and on success if the kind has them.

The entry of a named law is the text of each of its numbers.
"""


def cell_entry(kind: str) -> Callable[[Any], object]:
    """The function that turns an entry of this kind of matrix into text, or tuples of text."""
    return {"distributions": _distribution, "counts": _count}.get(kind, scalar)


def cell_texts(cell: Cell) -> Sequence[str]:
    """The texts of a cell that are likely to be long decimals."""
    kind, entry, _, _ = cell
    if kind in NAMED_LAWS:
        return tuple(entry)
    return [chance for _, chance in entry] if kind == "distributions" else () if kind == "counts" else (entry,)


def _distribution(given: object) -> Cell:
    """A cell of `distributions`: outcomes with their probabilities, or a named law as in {gaussian: 0, sd: 1}."""
    if not (type(given) is dict or isinstance(given, Mapping)) or not given:
        raise InputError('expected outcomes with their probabilities. Write them as in {"0": 0.25, "1": 0.75}.')
    named = None if NAMED_LAWS.keys().isdisjoint(given) else named_kind(given)
    if named:
        fields = fields_of(given, named.keys())
        return named.fields[0].key, tuple(scalar(fields[field.key]) for field in named.fields), None, None
    return "distributions", tuple([(scalar(outcome), scalar(chance)) for outcome, chance in given.items()]), None, None


def _count(given: object) -> tuple[str, ...]:
    pair = tuple(map(scalar, list_of(given, "successes and trials")))
    if len(pair) != 2:
        raise InputError(f"the cell has {len(pair)} entries. Give two: [successes, trials].")
    return pair


class _Cells(ABC):
    """What each kind of cell means, whatever its numbers are made of."""

    def __init__(self, reader: NumberReader) -> None:
        self.reader = reader
        self.outcome = cache(self._outcome)
        self._outcomes: dict[str, Outcome] = {}
        self._signals: dict[str, str] = {}

    def law(self, cell: Cell) -> Any:
        kind, entry, failure, success = cell
        if kind in NAMED_LAWS:
            return self.named(NAMED_LAWS[kind], list(map(self.number, entry)))
        if kind == "deterministic":
            return self.terms([self.outcome(entry)], [self.certain])
        if kind == "distributions":
            outcomes = [self.outcome(outcome) for outcome, _ in entry]
            if len(set(map(id, outcomes))) < len(outcomes):
                raise InputError("an outcome appears twice. Give it once, with the sum of its probabilities.")
            return self.terms(outcomes, self.distribution([chance for _, chance in entry]))
        chance = self.probability(entry) if kind == "bernoulli" else self.rate(*entry)
        return self.terms([self.outcome(failure), self.outcome(success)], [1 - chance, chance])

    def _outcome(self, text: str) -> Any:
        """Equal outcomes are one object, however they are written."""
        reward, _, signal = text.partition("@")
        if signal := signal.strip():
            # An accent that is encoded in two ways must not pass for information.
            signal = self._signals.setdefault(normalize("NFC", signal), name_of(signal))
        outcome = Outcome(self.number(reward), signal)
        return self._outcomes.setdefault(str(outcome), outcome)

    certain: Any

    @abstractmethod
    def number(self, text: str) -> Any: ...

    @abstractmethod
    def probability(self, text: str) -> Any: ...

    @abstractmethod
    def distribution(self, texts: list[str]) -> list[Any]: ...

    @abstractmethod
    def rate(self, successes: str, trials: str) -> Any: ...

    @abstractmethod
    def terms(self, outcomes: list[Any], chances: list[Any]) -> Sequence[Any]: ...

    @abstractmethod
    def named(self, kind: type[NamedLaw], numbers: list[Any]) -> Any: ...


class NumericCells(_Cells):
    certain = fmpq(1)

    def number(self, text: str) -> fmpq:
        return self.reader.number(text)

    def probability(self, text: str) -> fmpq:
        return self.reader.probability(text)

    def distribution(self, texts: list[str]) -> list[fmpq]:
        return self.reader.distribution(texts)

    def rate(self, successes: str, trials: str) -> fmpq:
        return smoothed(*self.count(successes, trials))

    def count(self, successes: str, trials: str) -> tuple[int, int]:
        made, tried = self.number(successes), self.number(trials)
        if made.q != 1 or tried.q != 1 or not 0 <= made <= tried <= MAX_TRIALS or not tried:
            raise InputError(
                f"{quoted(successes)} successes in {quoted(trials)} trials is not a count. "
                f"Give whole numbers: from 1 to {MAX_TRIALS:.0e} trials, and no more successes than trials."
            )
        return int(made.p), int(tried.p)

    def terms(self, outcomes: list[Outcome], chances: list[fmpq]) -> list[tuple[Outcome, fmpq]]:
        return list(zip(outcomes, chances, strict=True))

    def named(self, kind: type[NamedLaw], numbers: list[fmpq]) -> NamedLaw:
        return kind(*numbers)


class SymbolicCells(_Cells):
    def __init__(self, reader: NumberReader, symbols: Sequence[str]) -> None:
        super().__init__(reader)
        self.symbols = symbols
        self.ring = ring_of(len(symbols))
        self.certain = RationalFunction.constant(1, self.ring)

    def number(self, text: str) -> RationalFunction:
        if is_number(text):
            return RationalFunction.constant(self.reader.number(text), self.ring)
        return read_expression(text, self.symbols, self.reader.number)

    def probability(self, text: str) -> RationalFunction:
        return self.distribution([text], whole=False)[0]

    def distribution(self, texts: list[str], whole: bool = True) -> list[RationalFunction]:
        if all(map(is_number, texts)):
            chances = self.reader.distribution(texts) if whole else map(self.reader.probability, texts)
            return [RationalFunction.constant(chance, self.ring) for chance in chances]
        functions = [check_probability(self.number(text)) for text in texts]
        with located("the sum of the probabilities"):
            total = reduce(add, functions)
        if whole and total != self.certain:
            raise InputError(f"probabilities sum to {quoted(total.text(self.symbols))}. Change them so they sum to 1.")
        return functions

    def rate(self, successes: str, trials: str) -> Any:
        raise InputError(
            "`counts` cannot be used with `symbols` or `unknowns`. Give probabilities in `bernoulli`, or drop those."
        )

    def terms(self, outcomes: list[Any], chances: list[RationalFunction]) -> tuple[Term, ...]:
        return tuple(Term(reward, signal, chance) for (reward, signal), chance in zip(outcomes, chances, strict=True))

    def named(self, kind: type[NamedLaw], numbers: list[RationalFunction]) -> NamedFormula:
        return NamedFormula(kind, tuple(numbers))
