"""The walk over a certificate: every key is either checked here or refused, even a witness whose claim is null."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from certeq.checks.verifier.arithmetic import LEAST_ROOM, limited_to
from certeq.checks.verifier.choices import check_choices, check_guarantees
from certeq.checks.verifier.claims import PAPER, READING, Claim, Proved, Verification, beyond_the_paper
from certeq.checks.verifier.conditions import Conditions, Ranks
from certeq.checks.verifier.constants import LEMMAS, Constants, Lemma, check_truncation, truncation_is_harmless
from certeq.checks.verifier.factors import Factors
from certeq.checks.verifier.fields import integer, optional, require
from certeq.checks.verifier.fixed_mix import check_fixed_mix
from certeq.checks.verifier.float_filter.places import FloatFilter
from certeq.checks.verifier.float_filter.tables import Tables
from certeq.checks.verifier.floor import check_any_learner
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.grid import check_grid
from certeq.checks.verifier.growth import check_cost_biased, check_largest_loss, check_mle, check_value_biased
from certeq.checks.verifier.measured.section import check_measured
from certeq.checks.verifier.probing import CheckedProbing
from certeq.checks.verifier.truth import Settings, Truth, Unfiltered
from certeq.model.collector import without_collection
from certeq.model.errors import InputError, LimitError, located, quoted
from certeq.model.family import Family
from certeq.model.laws import FiniteLaw
from certeq.model.normal_form import CERTIFICATE_FORMAT, game_digest, listed, read_normal_form, record
from certeq.model.options import MAX_HORIZON, MAX_TRUNCATION, refuse_too_large, usable_exponent
from certeq.model.progress import Progress
from certeq.model.rationals import read_literal, to_fraction

Fields = Mapping[str, Any]
ParameterCheck = Callable[[Truth, Any], Iterable[Proved]]
_Scope = tuple[str | None, Fields, Sequence[int]]
"""A parameter's name, or None for the family; its claims; and the true parameters that they speak of."""

# A new claim is a check in a file of its own, and a line in one of these two tables. Its key may be left out or null.
PARAMETER_CLAIMS: dict[str, ParameterCheck] = {
    "largest_loss": check_largest_loss,
    "any_learner": check_any_learner,
    "mle": check_mle,
    "value_biased": check_value_biased,
    "cost_biased": check_cost_biased,
}
FAMILY_CLAIMS: dict[str, Callable[[Conditions, Settings, Any], Iterable[Proved]]] = {
    "fixed_mix": check_fixed_mix,
    "measured": check_measured,
    "grid": check_grid,
}

SMALL = 250
"""A certificate does without the float filter up to this product of its parameters and its probabilities."""

_CONDITIONS = ("C1", "C1_choices", "C2", "C3")
_WITNESSES = {f"{name}_witness" for name in _CONDITIONS}
_SOLUTION = {"name", "value", "x_star", "y_star", "relevant_rows", "relevant_columns"}
_TOP_KEYS = {"format", "game", "M0", "exponent", "horizon", "conditions", *LEMMAS, "parameters"}
_ENTRY_KEYS = {*_SOLUTION, *_CONDITIONS, *LEMMAS, "any_learner", "mle", "value_biased", "cost_biased"}
_MOST_ERRORS = 20
_BATCH = 32


@without_collection()
def check_certificate(
    document: object, effort: float | None = None, *, float_filter: bool = True, progress: Progress | None = None
) -> Verification:
    """Check every claim from the game and the witnesses alone. Running out of effort is a `LimitError`."""
    audit = _Audit(effort, float_filter, progress)
    try:
        with audit.part(""):
            audit.check(document)
    except LimitError:
        if not audit.errors:
            raise
    if audit.errors:
        return Verification(False, tuple(audit.errors), (), audit.digest)
    proved = tuple(claim for claims in audit.claims.values() for claim in claims)
    return Verification(True, (), proved, audit.digest, audit.truncation, audit.exponent, (), audit.named_laws or None)


def default_effort(family: Family, float_filter: bool) -> float:
    """Enough to compare each pair of parameters on every outcome, and more for ties and witnesses."""
    count = len(family.names)
    entries = _probabilities(family)
    pairs = count * (entries + 150 * count) / 10**6
    near_ties = min(120, count * entries / 2500)
    # Floats clear little where named laws have means far larger than their differences.
    unfiltered = 0 if float_filter and not family.named_kinds else count * entries / 2500
    return 15 + count / 20 + entries / 10**4 + pairs + near_ties + unfiltered


def _probabilities(family: Family) -> int:
    sizes = np.array([len(law) if isinstance(law, FiniteLaw) else 1 for law in family.laws])
    return int(sizes[family.law_ids].sum())


class _Part(NamedTuple):
    """A block that checks one claim. It notes an error, and goes on to the next claim."""

    errors: list[str]
    key: str
    name: str | None

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, InputError):
            return False
        place = [] if self.name is None else [f"parameter {quoted(self.name)}"]
        message = ": ".join(filter(None, [*place, self.key, str(error)]))
        if len(self.errors) < _MOST_ERRORS and message not in self.errors:
            self.errors.append(message)
        return True


class _Audit:
    """The errors found so far, and the claims proved under each true parameter, or under None for the family."""

    def __init__(self, effort: float | None, float_filter: bool, progress: Progress | None) -> None:
        self._progress = progress
        self._effort = effort
        self._float_filter = float_filter
        self.errors: list[str] = []
        self.claims: dict[str | None, list[Claim]] = {None: []}
        self.digest: str | None = None
        self.truncation: Fraction | None = None
        self.exponent: Fraction | None = None
        self.named_laws: tuple[str, ...] = ()

    def part(self, key: str, name: str | None = None) -> _Part:
        return _Part(self.errors, key, name)

    def proved(self, name: str | None, key: str, statements: Iterable[Proved]) -> None:
        if self.named_laws:
            statements = map(beyond_the_paper, statements)
        self.claims.setdefault(name, []).extend([Claim(name, key, text, basis) for text, basis in statements])

    def check(self, document: object) -> None:
        known = isinstance(document, Mapping) and document.get("format") == CERTIFICATE_FORMAT
        require(known, f'this is not a certificate of the format "{CERTIFICATE_FORMAT}". `certeq check -o` writes one.')
        top = record(document, _TOP_KEYS, {"factors", "probing", *FAMILY_CLAIMS})
        with located("game"):
            family = read_normal_form(top["game"])
            refuse_too_large(family)
        self.digest = game_digest(family)
        self.named_laws = tuple(kind.kind for kind in family.named_kinds)
        with located("parameters"):
            others = {*_WITNESSES, "guarantees", "probing", *PARAMETER_CLAIMS}
            entries = [record(entry, _ENTRY_KEYS, others) for entry in listed(top["parameters"])]

        usual = default_effort(family, self._float_filter)
        effort = self._effort or usual
        with limited_to(effort, (LEAST_ROOM + 100 * _probabilities(family)) * max(1, effort / usual)):
            game = CheckedGame(family, entries)
            for entry in entries:
                self.proved(entry["name"], "value", [(f"the value is {entry['value']}", PAPER)])
                self.proved(entry["name"], "x_star", [("x* and y* play just the relevant actions", PAPER)])
            conditions = Conditions(game)
            self._check_conditions(conditions, top, entries)
            settings = _read_settings(top, game)
            self.truncation = to_fraction(settings.truncation)
            self.exponent = to_fraction(settings.exponent)
            self._check_parameters(conditions, settings, top, entries)
            self._check_probing(conditions, settings, top, entries)
            for key, check in FAMILY_CLAIMS.items():
                if top.get(key) is not None:
                    with self.part(key):
                        self.proved(None, key, check(conditions, settings, top[key]))

    def _check_conditions(self, conditions: Conditions, top: Fields, entries: list[Fields]) -> None:
        game = conditions.game
        guaranteed = np.empty((game.width, game.count), dtype=np.int64)
        for parameter, entry in enumerate(entries):
            with located(f"parameter {quoted(entry['name'])}: guarantees"):
                guaranteed[:, parameter] = check_guarantees(game, parameter, optional(entry, "guarantees", []))
        with located("conditions"):
            overall = record(top["conditions"], set(_CONDITIONS), _WITNESSES)
        scopes: list[_Scope] = [(None, overall, range(game.count))]
        scopes += [(entry["name"], entry, [true]) for true, entry in enumerate(entries)]
        for key in _CONDITIONS:
            self._check_condition(key, conditions, guaranteed, scopes)

    def _check_condition(self, key: str, conditions: Conditions, guaranteed: Ranks, scopes: list[_Scope]) -> None:
        for name, claims, scope in scopes:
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

    def _check_parameters(self, conditions: Conditions, settings: Settings, top: Fields, entries: list[Fields]) -> None:
        """Take each parameter as the true one. One check for a whole batch of them is quicker than each in turn."""
        game = conditions.game
        doubtful = self._choose_filter(conditions)
        harmless = truncation_is_harmless(game, settings.truncation)
        overall = self._read_lemmas(top, settings)
        # Each member of a batch holds arrays over the parameters, and over their probabilities.
        size = max(1, min(_BATCH, 2**14 // game.count, 2**18 // _probabilities(game.family)))
        for start in range(0, game.count, size):
            if len(self.errors) >= _MOST_ERRORS:
                return
            batch = range(game.count)[start : start + size]
            truths = [Truth(conditions, settings, entries[true], doubtful(true)) for true in batch]
            if not harmless:
                with located("M0"):
                    for truth in truths:
                        check_truncation(truth)
            for key in LEMMAS:
                self._check_lemma(key, overall.get(key), truths)
            for key, check in PARAMETER_CLAIMS.items():
                self._check_claim(key, check, truths)
            if self._progress:
                for true in batch:
                    self._progress(true + 1, game.count)
        for key, lemma in overall.items():
            with self.part(key):
                self.proved(None, key, [lemma.conclude()])

    def _check_claim(self, key: str, check: ParameterCheck, truths: list[Truth]) -> None:
        for truth in truths:
            if truth.entry.get(key) is not None:
                with self.part(key, truth.name):
                    self.proved(truth.name, key, check(truth, truth.entry[key]))

    def _check_lemma(self, key: str, overall: Lemma | None, truths: list[Truth]) -> None:
        """A parameter's own constants come first, as they often imply the family's."""
        for truth in truths:
            proved: list[Constants] = []
            if truth.entry[key] is not None:
                with self.part(key, truth.name):
                    own = Lemma(key, truth.entry[key], truth.settings.truncation)
                    proved = own.check(truth)
                    self.proved(truth.name, key, [own.conclude()])
            if overall:
                with self.part(key):
                    overall.check(truth, proved)

    def _check_probing(self, conditions: Conditions, settings: Settings, top: Fields, entries: list[Fields]) -> None:
        """Each parameter's claims rest on the constants of all the leaders, so this is in neither table."""
        claiming = [true for true, entry in enumerate(entries) if entry.get("probing") is not None]
        if not claiming and top.get("probing") is None:
            return
        with self.part("probing"):
            probing = CheckedProbing(conditions, settings, top.get("probing"))
            for true in claiming:
                name = entries[true]["name"]
                with self.part("probing", name):
                    self.proved(name, "probing", probing.check(true, entries[true]))

    def _choose_filter(self, conditions: Conditions) -> Callable[[int], Unfiltered]:
        game = conditions.game
        if self._float_filter and game.count * _probabilities(game.family) > SMALL:
            return partial(FloatFilter, Tables(conditions))
        return partial(Unfiltered, game)

    def _read_lemmas(self, top: Fields, settings: Settings) -> dict[str, Lemma]:
        lemmas = {}
        for key in LEMMAS:
            if top[key] is not None:
                with self.part(key):
                    lemmas[key] = Lemma(key, top[key], settings.truncation)
        return lemmas


def _read_settings(top: Fields, game: CheckedGame) -> Settings:
    with located("M0"):
        truncation = read_literal(top["M0"])
        require(0 < truncation <= MAX_TRUNCATION, f"it must be above 0 and at most {MAX_TRUNCATION}.")
    with located("exponent"):
        exponent = read_literal(top["exponent"])
        require(usable_exponent(exponent), "it must be above 1 and at most 100, with a denominator up to 1000.")
    with located("horizon"):
        horizon = None if top["horizon"] is None else integer(top["horizon"], 1, MAX_HORIZON)
    with located("factors"):
        factors = None if top.get("factors") is None else Factors(game, top["factors"])
    return Settings(truncation, exponent, horizon, factors)
