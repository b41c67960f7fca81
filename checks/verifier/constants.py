"""The truncation M0, and the inequalities d ≤ −δ + M·I of Lemmas 5.2 and 6.1 (docs/theory/reading.md, A6)."""

from collections.abc import Iterator, Mapping, Sequence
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


_Inequality = tuple[int, int, int | None]
"""θ, j and perhaps θ'. It is d(θ, j) + δ ≤ M·I(θ, j), with I^θ'(θ, j) added to I if there is a θ'."""


class Constants(NamedTuple):
    """M, and the δ of Lemma 6.1. Lemma 5.2 has none. divergence: I, or what takes its place."""

    divergence: Divergence
    m: fmpq
    delta: fmpq | None = None

    def hold(self, truth: Truth) -> bool:
        return all(self.meet(truth, inequality) for inequality in self.inequalities(truth))

    def inequalities(self, truth: Truth) -> Iterator[_Inequality]:
        """Those of the lemma that may fail with this M, or with a larger one."""
        return self._of_lemma_5_2(truth) if self.delta is None else self._of_lemma_6_1(truth, self.delta)

    def _of_lemma_5_2(self, truth: Truth) -> Iterator[_Inequality]:
        """d(θ, j) ≤ M·I(θ, j) for θ in H and S."""
        among = np.concatenate([truth.higher, truth.equal])
        for played, column in truth.doubtful.stages_for_lemma(among, self.divergence, self.m, ZERO):
            yield played, column, None

    def _of_lemma_6_1(self, truth: Truth, delta: fmpq) -> Iterator[_Inequality]:
        """d(θ, j) ≤ −δ + M·I(θ, j) for θ in H.

        And d(θ, j) ≤ −δ + M·(I(θ, j) + I^θ'(θ, j)) for each θ' in H, for θ0 and each θ in S, where C3(θ) holds.
        """
        for played, column in truth.doubtful.stages_for_lemma(truth.higher, self.divergence, self.m, delta):
            yield played, column, None
        with_c3 = truth.same_value[truth.conditions.c3[truth.same_value]]
        yield from truth.doubtful.stages_for_rivals(with_c3, self.divergence, self.m, delta)

    def meet(self, truth: Truth, inequality: _Inequality) -> bool:
        played, column, rival = inequality

        def payment() -> Real:
            learned = truth.information(self.divergence, played, played, column)
            if rival is not None:
                learned = total([learned, truth.information(self.divergence, rival, played, column)])
            return product(self.m, learned)

        due = total([truth.loss(played, column), self.delta]) if self.delta else truth.loss(played, column)
        return due <= 0 or at_most(due, payment)

    def imply(self, other: "Constants") -> bool:
        """Whether the other constants, of the same lemma, hold wherever these do."""
        return self.m <= other.m and (self.delta or ZERO) >= (other.delta or ZERO)


class Lemma:
    """A claimed `lemma_5_2` or `lemma_6_1`, of one parameter or of the family.

    Its constants must hold under every true parameter in scope. An M that is said to be least must be so under one.
    """

    def __init__(self, key: str, given: object, truncation: fmpq) -> None:
        self._truncated = Divergence("I", truncation)
        if key == "lemma_5_2":
            self._read_lemma_5_2(record(given, {"M"}))
        else:
            self._read_lemma_6_1(record(given, {"M", "delta", "frontier"}))

    def _read_lemma_5_2(self, claim: Mapping[str, Any]) -> None:
        m = read_literal(claim["M"])
        require(m >= 0, "M is negative.")
        self._constants = [Constants(self._truncated, m)]
        self._not_yet_least = list(self._constants) if m else []
        self._statement = (f"Lemma 5.2: M = {claim['M']}, the least to within a relative 1e-8", PAPER)

    def _read_lemma_6_1(self, claim: Mapping[str, Any]) -> None:
        points = pairs(claim["frontier"], "expected up to 8 pairs [delta, M].")
        require(len(points) <= 8, "expected up to 8 pairs [delta, M].")
        frontier = [self._read_positive(m, delta) for delta, m in points]
        chosen = self._read_positive(claim["M"], claim["delta"])
        self._constants = frontier if chosen in frontier else [chosen, *frontier]
        self._not_yet_least = list(frontier)
        self._statement = (f"Lemma 6.1: M = {claim['M']}, δ = {claim['delta']}", READING)

    def _read_positive(self, given_m: object, given_delta: object) -> Constants:
        m = read_literal(given_m)
        delta = read_literal(given_delta)
        require(m > 0 and delta > 0, "M and delta must be positive.")
        return Constants(self._truncated, m, delta)

    def check(self, truth: Truth, proved: Sequence[Constants] = ()) -> list[Constants]:
        """The constants, which hold under this parameter. proved: others of this lemma that are known to."""
        hold = [self._hold(truth, constants, proved) for constants in self._constants]
        require(all(hold), "an inequality of the lemma fails with these constants.")
        return self._constants

    def _hold(self, truth: Truth, constants: Constants, proved: Sequence[Constants]) -> bool:
        """Whether they hold. On the way, a failure with a slightly smaller M shows that theirs is least."""
        is_open = constants in self._not_yet_least
        smaller = Constants(self._truncated, constants.m * _LESS_IN_THE_NINTH_DIGIT, constants.delta)
        tried = smaller if is_open else constants
        if any(known.imply(tried) for known in proved):
            return True
        for inequality in tried.inequalities(truth):
            if is_open and not smaller.meet(truth, inequality):
                self._not_yet_least.remove(constants)
                is_open = False
            if not is_open and not constants.meet(truth, inequality):
                return False
        return True

    def conclude(self) -> Proved:
        """What is proved, once `check` has seen every parameter in scope."""
        require(not self._not_yet_least, "an M is not the least, to within a relative 1e-8.")
        return self._statement
