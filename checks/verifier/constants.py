"""The truncation M0, and the inequalities d ≤ −δ + M·I of Lemmas 5.2 and 6.1 (docs/theory/reading.md, A6)."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import ONE, ZERO, Real, at_least, at_most, product, total
from certeq.checks.verifier.claims import PAPER, READING, Proved
from certeq.checks.verifier.divergences import Divergence, largest_log_ratio
from certeq.checks.verifier.fields import pairs, require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.truth import Truth
from certeq.model.laws import NamedLaw
from certeq.model.normal_form import record
from certeq.model.rationals import read_literal

LEMMAS = ("lemma_5_2", "lemma_6_1")
_LESS_IN_THE_NINTH_DIGIT = 1 - fmpq(1, 10**8)


def truncation_is_harmless(game: CheckedGame, truncation: fmpq) -> bool:
    """Whether M0 ≥ 1 and no finite r exceeds it, which settles (2.10) for every true parameter.

    If θ excludes outcomes of chance e, the others add at least (1 − e)·log(1 − e) > −e to I, and these add M0·e.
    If it excludes none, I is Î. The I of named laws is positive by its definition.
    """
    if truncation < 1:
        return False
    all_laws = [law for law in game.family.laws if not isinstance(law, NamedLaw)]
    if largest_log_ratio(all_laws, all_laws) <= truncation:
        return True
    everyone = np.arange(game.count)
    by_cell = (game.laws_in(cell, everyone) for cell in np.ndindex(game.height, game.width))
    return all(largest_log_ratio(laws, laws) <= truncation for laws in by_cell if not isinstance(laws[0], NamedLaw))


def check_truncation(truth: Truth) -> None:
    """I > 0 wherever the laws differ (2.10)."""
    truncated = Divergence("I", truth.settings.truncation)
    for other, row, column in truth.doubtful.cells_for_truncation(truncated):
        information = partial(truth.game.divergence, truncated, truth.true, other, {(row, column): ONE})
        require(not at_least(ZERO, information), "it makes a divergence negative.")


def lemma_5_2_holds(truth: Truth, divergence: Divergence, m: fmpq) -> bool:
    """d(θ, j) ≤ M·I(θ, j) for θ in H and S."""
    among = np.concatenate([truth.higher, truth.equal])
    stages = truth.doubtful.stages_for_lemma(among, divergence, m, ZERO)
    return all(_is_paid_for(truth, divergence, m, ZERO, played, column, [played]) for played, column in stages)


def lemma_6_1_holds(truth: Truth, divergence: Divergence, m: fmpq, delta: fmpq) -> bool:
    """d(θ, j) ≤ −δ + M·I(θ, j) for θ in H.

    And d(θ, j) ≤ −δ + M·(I(θ, j) + I^θ'(θ, j)) for each θ' in H, for θ0 and each θ in S, where C3(θ) holds.
    """
    for played, column in truth.doubtful.stages_for_lemma(truth.higher, divergence, m, delta):
        if not _is_paid_for(truth, divergence, m, delta, played, column, [played]):
            return False
    with_c3 = np.array([played for played in truth.same_value if truth.conditions.c3[played]], dtype=np.intp)
    for played, column, rival in truth.doubtful.stages_for_rivals(with_c3, divergence, m, delta):
        if not _is_paid_for(truth, divergence, m, delta, played, column, [played, rival]):
            return False
    return True


def _is_paid_for(
    truth: Truth, divergence: Divergence, m: fmpq, delta: fmpq, played: int, column: int, subjects: list[int]
) -> bool:
    """Whether d(θ, j) + δ ≤ M times the information that the stage gives about these parameters."""

    def payment() -> Real:
        return product(m, total(truth.information(divergence, about, played, column) for about in subjects))

    due = total([truth.loss(played, column), delta])
    return due <= 0 or at_most(due, payment)


class _Constants(NamedTuple):
    """M, and the δ of Lemma 6.1. Lemma 5.2 has none."""

    m: fmpq
    delta: fmpq | None

    def hold(self, truth: Truth) -> bool:
        truncated = Divergence("I", truth.settings.truncation)
        if self.delta is None:
            return lemma_5_2_holds(truth, truncated, self.m)
        return lemma_6_1_holds(truth, truncated, self.m, self.delta)

    def are_least(self, truth: Truth) -> bool:
        return self.m == 0 or not _Constants(self.m * _LESS_IN_THE_NINTH_DIGIT, self.delta).hold(truth)


class Lemma:
    """A claimed `lemma_5_2` or `lemma_6_1`, of one parameter or of the family.

    Its constants must hold under every true parameter in scope. An M that is said to be least must be so under one.
    """

    def __init__(self, key: str, given: object) -> None:
        if key == "lemma_5_2":
            self._read_lemma_5_2(record(given, {"M"}))
        else:
            self._read_lemma_6_1(record(given, {"M", "delta", "frontier"}))

    def _read_lemma_5_2(self, claim: Mapping[str, Any]) -> None:
        m = read_literal(claim["M"])
        require(m >= 0, "M is negative.")
        self._constants = [_Constants(m, None)]
        self._not_yet_least = self._constants
        self._statement = (f"Lemma 5.2: M = {claim['M']}, the least to within a relative 1e-8", PAPER)

    def _read_lemma_6_1(self, claim: Mapping[str, Any]) -> None:
        points = pairs(claim["frontier"], "expected up to 8 pairs [delta, M].")
        require(len(points) <= 8, "expected up to 8 pairs [delta, M].")
        frontier = [_read_positive(m, delta) for delta, m in points]
        chosen = _read_positive(claim["M"], claim["delta"])
        self._constants = frontier if chosen in frontier else [chosen, *frontier]
        self._not_yet_least = frontier
        self._statement = (f"Lemma 6.1: M = {claim['M']}, δ = {claim['delta']}", READING)

    def check(self, truth: Truth) -> None:
        self._not_yet_least = [constants for constants in self._not_yet_least if not constants.are_least(truth)]
        holds = all(constants.hold(truth) for constants in self._constants)
        require(holds, "an inequality of the lemma fails with these constants.")

    def conclude(self) -> Proved:
        """What is proved, once `check` has seen every parameter in scope."""
        require(not self._not_yet_least, "an M is not the least, to within a relative 1e-8.")
        return self._statement


def _read_positive(given_m: object, given_delta: object) -> _Constants:
    m = read_literal(given_m)
    delta = read_literal(given_delta)
    require(m > 0 and delta > 0, "M and delta must be positive.")
    return _Constants(m, delta)
