"""The walk over a certificate: every key is either checked here or refused, even a witness whose claim is null."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np

from certeq.checks.verifier.choices import check_choices, check_guarantees
from certeq.checks.verifier.claims import PAPER, READING, Claim, Proved, Verification
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.constants import Lemma, Rows, check_truncation
from certeq.checks.verifier.game import CheckedGame, integer, require
from certeq.checks.verifier.growth import Growth
from certeq.checks.verifier.information import Evidence, Tables
from certeq.model.errors import InputError, LimitError, located, quoted
from certeq.model.normal_form import CERTIFICATE_FORMAT, game_digest, listed, read_normal_form, record
from certeq.model.options import MAX_HORIZON, MAX_TRUNCATION, refuse_too_large, usable_exponent
from certeq.model.precision import working_precision
from certeq.model.rationals import read_literal, to_fraction

_CONDITIONS = ("C1", "C1_choices", "C2", "C3")
_WITNESSES = {f"{name}_witness" for name in _CONDITIONS}
_LEMMAS = {
    "lemma_5_2": "Lemma 5.2: the least M is {M}",
    "lemma_6_1": "Lemma 6.1: M = {M}, δ = {delta}",
}
_GROWTH = ("largest_loss", "any_learner", "mle", "value_biased", "cost_biased")
_SOLUTION = {"name", "value", "x_star", "y_star", "relevant_rows", "relevant_columns"}
_MOST_ERRORS = 20


def check_certificate(document: object, effort: float | None = None) -> Verification:
    """Check every claim from the game and the witnesses alone. Running out of effort is a `LimitError`."""
    audit = _Audit(effort)
    try:
        with working_precision(128), audit.part(""):
            audit.check(document)
    except LimitError:
        if not audit.errors:
            raise
    if audit.errors:
        return Verification(False, tuple(audit.errors), (), audit.digest)
    proved = tuple(claim for claims in audit.claims.values() for claim in claims)
    return Verification(True, (), proved, audit.digest, *audit.settings)


class _Audit:
    settings: tuple[Fraction, Fraction]

    def __init__(self, effort: float | None) -> None:
        self._effort = effort
        self.errors: list[str] = []
        self.claims: dict[str | None, list[Claim]] = {None: []}
        self.digest: str | None = None

    @contextmanager
    def part(self, key: str, name: str | None = None) -> Iterator[None]:
        """Note an error in one claim, and go on to the next."""
        try:
            with located("" if name is None else f"parameter {quoted(name)}"), located(key):
                yield
        except InputError as error:
            if len(self.errors) < _MOST_ERRORS and str(error) not in self.errors:
                self.errors.append(str(error))

    def proved(self, name: str | None, key: str, statements: Iterable[Proved]) -> None:
        self.claims.setdefault(name, []).extend(Claim(name, key, *statement) for statement in statements)

    def check(self, document: object) -> None:
        known = isinstance(document, Mapping) and document.get("format") == CERTIFICATE_FORMAT
        require(known, f'this is not a certificate of the format "{CERTIFICATE_FORMAT}". `certeq check -o` writes one.')
        top = record(document, {"format", "game", "M0", "exponent", "horizon", "conditions", *_LEMMAS, "parameters"})
        with located("game"):
            family = read_normal_form(top["game"])
            refuse_too_large(family)
        self.digest = game_digest(family)
        with located("parameters"):
            required = {*_SOLUTION, *_CONDITIONS, *_LEMMAS, *_GROWTH[1:]}
            optional = {*_WITNESSES, "guarantees", "largest_loss"}
            entries = [record(entry, required, optional) for entry in listed(top["parameters"])]
        game = CheckedGame(family, entries, self._effort)
        conditions = Conditions(game)
        guaranteed = np.empty((game.count, game.width), dtype=np.int64)
        for parameter, (name, entry) in enumerate(zip(family.names, entries, strict=True)):
            self.proved(name, "value", [(f"the value is {entry['value']}", PAPER)])
            self.proved(name, "x_star", [("x* and y* play just the relevant actions", PAPER)])
            with located(f"parameter {quoted(name)}: guarantees"):
                guaranteed[parameter] = check_guarantees(game, parameter, entry.get("guarantees"))

        with located("conditions"):
            overall = record(top["conditions"], set(_CONDITIONS), _WITNESSES)
        self._check_conditions(None, overall, range(game.count), conditions, guaranteed)
        for true, entry in enumerate(entries):
            self._check_conditions(entry["name"], entry, [true], conditions, guaranteed)
        self._check_numbers(top, entries, conditions)

    def _check_conditions(
        self, name: str | None, claims: Mapping[str, Any], scope: Sequence[int], conditions: Conditions, guaranteed: Any
    ) -> None:
        for key in _CONDITIONS:
            if claims[key] is None and claims.get(f"{key}_witness") is None:
                continue
            with self.part(key, name):
                if key == "C1_choices":
                    check_choices(conditions, guaranteed, claims, scope)
                    statement = f"C1 holds for {claims[key]} of the choices of x*"
                else:
                    conditions.check(key, claims, scope)
                    statement = f"{key} {'holds' if claims[key] else 'fails'}"
                if claims[key] is not None:
                    self.proved(name, key, [(statement, READING if key == "C2" else PAPER)])

    def _check_numbers(self, top: Mapping[str, Any], entries: list[Mapping[str, Any]], conditions: Conditions) -> None:
        with located("M0"):
            truncation = read_literal(top["M0"])
            require(0 < truncation <= MAX_TRUNCATION, f"it must be above 0 and at most {MAX_TRUNCATION}.")
        with located("exponent"):
            exponent = read_literal(top["exponent"])
            require(usable_exponent(exponent), "it must be above 1 and at most 100, with a denominator up to 1000.")
        with located("horizon"):
            horizon = None if top["horizon"] is None else integer(top["horizon"], 1, MAX_HORIZON)
        self.settings = to_fraction(truncation), to_fraction(exponent)

        tables, overall = Tables(conditions.game), self._lemmas(None, top)
        for true, entry in enumerate(entries):
            if len(self.errors) >= _MOST_ERRORS:
                return
            name, evidence = entry["name"], Evidence(tables, true)
            with located("M0"):
                check_truncation(evidence, truncation)
            rows, own = Rows(evidence, conditions.c3, "I", truncation), self._lemmas(name, entry)
            for owner, lemmas in ((name, own), (None, overall)):
                for key, lemma in lemmas.items():
                    with self.part(key, owner):
                        lemma.check(rows)
            self._finish_lemmas(name, entry, own)
            growth = Growth(evidence, conditions, exponent, horizon)
            for key in _GROWTH:
                if entry.get(key) is not None:
                    with self.part(key, name):
                        self.proved(name, key, getattr(growth, key)(entry[key]))
        self._finish_lemmas(None, top, overall)

    def _lemmas(self, name: str | None, claims: Mapping[str, Any]) -> dict[str, Lemma]:
        lemmas = {}
        for key in _LEMMAS:
            if claims[key] is not None:
                with self.part(key, name):
                    lemmas[key] = Lemma(key, claims[key])
        return lemmas

    def _finish_lemmas(self, name: str | None, claims: Mapping[str, Any], lemmas: dict[str, Lemma]) -> None:
        for key, lemma in lemmas.items():
            with self.part(key, name):
                lemma.check_least()
                basis = PAPER if key == "lemma_5_2" else READING
                self.proved(name, key, [(_LEMMAS[key].format_map(claims[key]), basis)])
