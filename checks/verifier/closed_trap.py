"""A closed trap: one column holds the MLE for ever, with some chance (docs/theory/traps.md, "A closed trap")."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import ONE, ZERO, Real, accurately, each, product, quotient, total
from certeq.checks.verifier.divergences import Divergence
from certeq.checks.verifier.fields import integer, optional, require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.likelihoods import Evidence, Likelihoods
from certeq.model.normal_form import listed, record
from certeq.model.numeric import Indices

_HELLINGER = Divergence("h", fmpq(1, 2))


class _Part(NamedTuple):
    rows: tuple[int, ...]
    barred: tuple[int, ...]


class Hold(NamedTuple):
    """Player 2 keeps to the column while the MLE is the anchor or is tolerated."""

    anchor: int
    column: int
    tolerated: tuple[int, ...]
    parts: tuple[_Part, ...]


def read_hold(game: CheckedGame, fields: Mapping[str, Any]) -> Hold:
    anchor = game.position(optional(fields, "anchor", fields["estimate"]))
    tolerated = game.positions(fields["tolerated"]) if optional(fields, "tolerated", []) != [] else []
    parts = []
    for given in each(listed(optional(fields, "parts", []))):
        part = record(given, {"rows", "barred"})
        rows = tuple(integer(row, 0, game.height - 1) for row in listed(part["rows"]))
        parts.append(_Part(rows, tuple(game.positions(part["barred"]))))
    rows_of_parts = [row for part in parts for row in part.rows]
    require(all(part.rows for part in parts), "a part has no rows.")
    require(len(set(rows_of_parts)) == len(rows_of_parts), "a row is in two parts.")
    require(set(rows_of_parts) <= set(game.rows[anchor]), "a part has a row that the anchor does not play.")
    return Hold(anchor, game.column(fields["column"]), tuple(tolerated), tuple(parts))


def check_closed(likelihoods: Likelihoods, true: int, evidence: Evidence, hold: Hold, rate: fmpq, offset: fmpq) -> None:
    """rate ≤ Π(1 − ρ)·d, and the offset pays for the stages at the tolerated estimates."""
    game = likelihoods.game
    loss = game.losses(true, hold.anchor)[hold.column]
    require(loss > 0 and game.hides(hold.anchor, true, hold.column), "it has no moves, and does not break C1.")
    closed = _closed_traps(likelihoods)(evidence, hold)
    require(closed.largest_relief <= loss, "the column gains at a tolerated estimate.")
    require(offset >= closed.wait, "its offset does not cover the stages at the tolerated estimates.")
    share = quotient(rate, loss)
    require(closed.holds_with(share), "its rate is above (1 − ρ)·d.")


def stages_near(game: CheckedGame, true: int, rival: int, played: int, column: int, lead: fmpq) -> Real:
    """√lead/h_½, where h_½ is the information about the rival from x*(played) in the column.

    It bounds the mean number of such stages at which λ(rival)/λ(true) is at least its present value over `lead`.
    """
    learned = accurately(lambda: game.information(_HELLINGER, true, rival, played, column))
    require(learned > 0, f"column {column} does not reveal parameter {rival} at the estimate {played}.")
    return quotient(arb(lead).sqrt(), arb(learned))


class _Closed:
    """All that does not depend on the true parameter, which has the anchor's laws in every cell played."""

    def __init__(self, likelihoods: Likelihoods, evidence: Evidence, hold: Hold) -> None:
        self._game = game = likelihoods.game
        self._likelihoods = likelihoods
        self._hold = hold
        self._rows = game.rows[hold.anchor]
        leaders = likelihoods.leaders(evidence, self._groups(self._rows))
        self._likelihood = dict(zip(leaders, likelihoods.exactly(evidence, np.array(leaders)), strict=True))
        # One that is excluded by now will never be the MLE.
        own = likelihoods.exactly(evidence, np.array(hold.tolerated, dtype=np.intp))
        tolerated = [rival for rival, likelihood in zip(hold.tolerated, own, strict=True) if likelihood > 0]
        held = {hold.anchor, *tolerated}
        require(held <= self._likelihood.keys(), "the anchor or a tolerated estimate does not lead its group.")
        self._threats = [leader for leader in leaders if leader not in held]

        self.largest_relief = ZERO
        self.wait: Real = ZERO
        losses_at_anchor = game.losses(hold.anchor, hold.anchor)
        for rival in tolerated:
            require(set(game.rows[rival]) <= set(self._rows), "a tolerated estimate plays another row.")
            lead = quotient(self._likelihood[rival], self._likelihood[hold.anchor])
            stages = stages_near(game, hold.anchor, rival, rival, hold.column, lead)
            relief = total([losses_at_anchor[hold.column], -game.losses(hold.anchor, rival)[hold.column]])
            self.largest_relief = max(self.largest_relief, relief)
            if relief > 0:
                self.wait = total([self.wait, product(stages, arb(relief))])

    def holds_with(self, share: fmpq) -> bool:
        """Whether no ρ exceeds 1, and share ≤ Π(1 − ρ)."""
        # An exact sum over many denominators is slow, so balls come first.
        return _at_most_product(share, self._rough_margins) or _at_most_product(share, map(_margin, self._terms))

    @cached_property
    def _rough_margins(self) -> list[Real]:
        return [_margin(map(arb, terms)) for terms in self._terms]

    @cached_property
    def _terms(self) -> list[list[fmpq]]:
        """The terms of each part's ρ. With no parts, all the rows form one, which bars every threat."""
        parts = self._hold.parts or (_Part(tuple(self._rows), tuple(self._threats)),)
        uncharged = self._threats
        terms = []
        for part in parts:
            levels = self._groups(part.rows).item
            rest = self._groups([row for row in self._rows if row not in part.rows]).item
            twins = {
                rest(leader): leader for leader in each(self._likelihood) if levels(leader) == levels(self._hold.anchor)
            }
            barred = set(map(levels, part.barred))
            largest: dict[int, fmpq] = {}
            for threat in uncharged:
                if levels(threat) in barred:
                    require(rest(threat) in twins, "a barred parameter has no twin.")
                    ratio = quotient(self._likelihood[threat], self._likelihood[twins[rest(threat)]])
                    largest[levels(threat)] = max(ratio, largest.get(levels(threat), ratio))
            terms.append(list(largest.values()))
            uncharged = [threat for threat in uncharged if levels(threat) not in barred]
        require(not uncharged, "the leader of some group is neither tolerated nor barred.")
        return terms

    def _groups(self, rows: Iterable[int]) -> Indices:
        return self._likelihoods.groups(tuple((row, self._hold.column) for row in rows))


@lru_cache(maxsize=1)
def _closed_traps(likelihoods: Likelihoods) -> Callable[[Evidence, Hold], _Closed]:
    """Many true parameters have the same closed trap."""
    return lru_cache(maxsize=1024)(partial(_Closed, likelihoods))


def _margin(terms: Iterable[Real]) -> Real:
    return ONE - total(terms)


def _at_most_product(share: fmpq, margins: Iterable[Real]) -> bool:
    listed_margins = list(margins)
    return all(margin >= 0 for margin in listed_margins) and bool(share <= product(*listed_margins))
