"""Gambit's .nfg files, for two players and a constant sum."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flint import fmpq, fmpq_mat

from certeq.files.text import check_values, read_text
from certeq.model.errors import InputError, located, quoted
from certeq.model.numbers import NumberReader, read_count

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)


def nfg_document(path: Path, encoding: str | None = None) -> dict[str, Any]:
    """Player 1's payoffs, as the data of a game file."""
    tokens = _Tokens(read_text(path, encoding))
    if tokens.next == "EFG":
        raise InputError("it is in Gambit's extensive form, which certeq does not read. Export its strategic form.")
    for expected in (("NFG",), ("1",), ("R", "D")):
        tokens.take(*expected)
    title = tokens.string()
    if (players := len(tokens.strings())) != 2:
        raise InputError(
            f"the game has {players} players, so it is not constant-sum between two. Give a two-player game."
        )
    tokens.take("{")
    labels = [tokens.strings(), tokens.strings()] if tokens.next == "{" else []
    height, width = map(len, labels) if labels else (tokens.count("strategies", 1) for _ in range(2))
    tokens.take("}")
    if tokens.next.startswith('"'):
        tokens.string()
    cells = _outcome_form(tokens, height * width) if tokens.next == "{" else _payoff_form(tokens, height * width)
    _check_constant_sum(cells, height)
    # Player 1's strategy varies fastest.
    matrix = [[first for first, _ in cells[row::height]] for row in range(height)]
    named = {key: names for key, names in zip(("rows", "columns"), labels, strict=False) if _usable(names)}
    return named | {"name": title.strip(), "parameters": [{"name": path.stem, "deterministic": matrix}]}


def _usable(names: list[str]) -> bool:
    """Gambit allows blank and repeated labels. Numbers then serve as names."""
    return all(map(str.strip, names)) and len(set(names)) == len(names)


class _Tokens:
    def __init__(self, text: str) -> None:
        check_values(sum(map(text.count, ' \t\r\n,{}"')))
        self.text = text
        self.matches = _TOKEN.finditer(text)
        self.reader = NumberReader()
        self._advance()

    def _advance(self) -> None:
        match = next(self.matches, None)
        self.next, self.position = (match[0], match.start()) if match else ("", len(self.text.rstrip()))

    def _place(self) -> str:
        line = self.text.count("\n", 0, self.position) + 1
        return f"line {line}"

    def _fault(self, expected: str) -> InputError:
        found = quoted(self.next) if self.next else "the end of the file"
        return InputError(
            f"{self._place()}: expected {expected}, not {found}. Save the game again from Gambit, as .nfg."
        )

    def take(self, *expected: str) -> None:
        if self.next not in expected:
            raise self._fault(" or ".join(map(quoted, expected)))
        self._advance()

    def string(self) -> str:
        if len(token := self.next) < 2 or token[0] != '"':
            raise self._fault("text in quotes")
        self._advance()
        return re.sub(r'\\(["\\])', r"\1", token[1:-1])

    def strings(self) -> list[str]:
        self.take("{")
        strings = [self.string()]
        while self.next != "}":
            strings.append(self.string())
        self._advance()
        return strings

    def number(self) -> tuple[str, fmpq]:
        if (token := self.next) in ("", "{", "}"):
            raise self._fault("a payoff for each of the two players")
        try:
            number = self.reader.number(token)
        except InputError:
            with located(self._place()):
                raise
        self._advance()
        return token, number

    def count(self, what: str, least: int, most: int = 10**9) -> int:
        try:
            count = read_count(self.next, what, least=least, most=most)
        except InputError:
            with located(self._place()):
                raise
        self._advance()
        return count


_Cell = tuple[str, fmpq]
"""Player 1's payoff as written, and the sum of the two payoffs."""


def _cell(first: tuple[str, fmpq], second: tuple[str, fmpq]) -> _Cell:
    return first[0], first[1] + second[1]


def _payoff_form(tokens: _Tokens, size: int) -> list[_Cell]:
    payoffs = []
    while tokens.next:
        payoffs.append(tokens.number())
    _check_count(len(payoffs), 2 * size, "payoffs")
    return list(map(_cell, payoffs[::2], payoffs[1::2]))


def _outcome_form(tokens: _Tokens, size: int) -> list[_Cell]:
    tokens.take("{")
    outcomes = [("0", fmpq(0))]  # outcome 0 pays nothing
    while tokens.next != "}":
        tokens.take("{")
        tokens.string()
        outcomes.append(_cell(tokens.number(), tokens.number()))
        tokens.take("}")
    tokens.take("}")
    cells = []
    while tokens.next:
        cells.append(outcomes[tokens.count("outcome", 0, len(outcomes) - 1)])
    _check_count(len(cells), size, "outcome numbers")
    return cells


def _check_count(found: int, needed: int, what: str) -> None:
    if found != needed:
        raise InputError(f"there are {found:,} {what}, but a game of this size has {needed:,}. Correct the list.")


def _check_constant_sum(cells: list[_Cell], height: int) -> None:
    for position, (_, total) in enumerate(cells):
        if total != cells[0][1]:
            column, row = divmod(position, height)
            raise InputError(
                f"the game is not constant-sum: the payoffs add up to {quoted(cells[0][1])} in row 0, column 0, and to "
                f"{quoted(total)} in row {row}, column {column}. Give a game with one sum in every cell."
            )


def nfg_text(title: str, rows: Sequence[str], columns: Sequence[str], payoffs: fmpq_mat) -> str:
    """A zero-sum game in the payoff form. The labels must come from `gambit_labels`."""
    actions = " ".join("{ " + " ".join(map(_string, labels)) + " }" for labels in (rows, columns))
    lines = (" ".join(f"{payoff} {-payoff}" for payoff in column) for column in payoffs.transpose().tolist())
    heading = f'NFG 1 R {_string(_gambit_label(title))} {{ "Player 1" "Player 2" }}'
    return f'{heading}\n{{ {actions} }}\n""\n\n' + "\n".join(lines) + "\n"


def gambit_labels(names: Sequence[str]) -> list[str]:
    """Distinct labels that Gambit loads. A name that it would load as it is stays as it is."""
    taken = set(names)
    copies: Counter[str] = Counter()
    labels = []
    for name in names:
        plain = _gambit_label(name) or "_"
        label = plain
        while label != name and label in taken:
            copies[plain] += 1
            label = f"{plain} ({copies[plain] + 1})"
        taken.add(label)
        labels.append(label)
    return labels


def _gambit_label(name: str) -> str:
    """Gambit refuses control characters, and outer or doubled spaces.

    It has no escape for a backslash, and so misreads one before a quote, another backslash or the label's end.
    """
    label = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name)
    label = re.sub(r"\s{2,}", " ", label).strip()
    return re.sub(r'\\(?=["\\]|$)', "/", label)


def _string(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'
