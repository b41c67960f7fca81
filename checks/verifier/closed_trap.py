"""A closed trap: one column holds the MLE for ever, with some chance (docs/theory/traps.md, "A closed trap")."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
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
    # An exact sum over many denominators is slow, so balls come first.
    holds = _at_most_product(share, closed.rough_margins) or _at_most_product(share, list(map(_margin, closed.terms)))
    require(holds, "its rate is above (1 − ρ)·d.")


def stages_near(game: CheckedGame, true: int, rival: int, played: int, column: int, lead: fmpq) -> Real:
    """√lead/h_½, where h_½ is the information about the rival from x*(played) in the column.

    It bounds the mean number of such stages at which λ(rival)/λ(true) is at least its present value over `lead`.
    """
    learned = accurately(lambda: game.information(_HELLINGER, true, rival, played, column))
    require(learned > 0, f"column {column} does not reveal parameter {rival} at the estimate {played}.")
    return quotient(arb(lead).sqrt(), arb(learned))


class _Closed(NamedTuple):
    """All that does not depend on the true parameter, which has the anchor's laws in every cell played.

    terms: those of each part's ρ. rough_margins: each 1 − ρ, as a ball.
    largest_relief: the most by which a stage at a tolerated estimate loses less than one at the anchor.
    wait: the W of the lemma.
    """

    terms: list[list[fmpq]]
    rough_margins: list[Real]
    largest_relief: fmpq
    wait: Real


@lru_cache(maxsize=1)
def _closed_traps(likelihoods: Likelihoods) -> Callable[[Evidence, Hold], _Closed]:
    """Many true parameters have the same closed trap."""
    return lru_cache(maxsize=2 + 2**19 // likelihoods.game.count)(partial(_closed, likelihoods))


def _closed(likelihoods: Likelihoods, evidence: Evidence, hold: Hold) -> _Closed:
    game = likelihoods.game
    anchor = hold.anchor
    leaders = likelihoods.leaders(evidence, _groups(likelihoods, game.rows[anchor], hold.column))
    likelihood = dict(zip(leaders, likelihoods.exactly(evidence, np.array(leaders)), strict=True))
    # One that is excluded by now will never be the MLE.
    listed_likelihoods = likelihoods.exactly(evidence, np.array(hold.tolerated, dtype=np.intp))
    tolerated = [rival for rival, own in zip(hold.tolerated, listed_likelihoods, strict=True) if own > 0]
    held = {anchor, *tolerated}
    require(held <= likelihood.keys(), "the anchor or a tolerated estimate does not lead its group.")

    largest_relief = ZERO
    wait: Real = ZERO
    for rival in tolerated:
        require(set(game.rows[rival]) <= set(game.rows[anchor]), "a tolerated estimate plays another row.")
        stages = stages_near(game, anchor, rival, rival, hold.column, quotient(likelihood[rival], likelihood[anchor]))
        relief = total([game.losses(anchor, anchor)[hold.column], -game.losses(anchor, rival)[hold.column]])
        largest_relief = max(largest_relief, relief)
        if relief > 0:
            wait = total([wait, product(stages, arb(relief))])
    terms = _terms(likelihoods, hold, likelihood, [leader for leader in leaders if leader not in held])
    return _Closed(terms, [_margin(map(arb, own)) for own in terms], largest_relief, wait)


def _terms(likelihoods: Likelihoods, hold: Hold, likelihood: dict[int, fmpq], threats: list[int]) -> list[list[fmpq]]:
    """The u(f, q) of each part. With no parts, all the rows form one, which bars every threat."""
    rows = likelihoods.game.rows[hold.anchor]
    uncharged = threats
    terms = []
    for part in hold.parts or [_Part(tuple(rows), tuple(threats))]:
        laws = _groups(likelihoods, part.rows, hold.column).item
        rest = _groups(likelihoods, [row for row in rows if row not in part.rows], hold.column).item
        twins = {rest(leader): leader for leader in each(likelihood) if laws(leader) == laws(hold.anchor)}
        barred = set(map(laws, part.barred))
        largest: dict[int, fmpq] = {}
        for threat in (threat for threat in uncharged if laws(threat) in barred):
            require(rest(threat) in twins, "a barred parameter has no twin.")
            ratio = quotient(likelihood[threat], likelihood[twins[rest(threat)]])
            largest[laws(threat)] = max(ratio, largest.get(laws(threat), ratio))
        terms.append(list(largest.values()))
        uncharged = [threat for threat in uncharged if laws(threat) not in barred]
    require(not uncharged, "the leader of some group is neither tolerated nor barred.")
    return terms


def _groups(likelihoods: Likelihoods, rows: Iterable[int], column: int) -> Indices:
    return likelihoods.groups(tuple((row, column) for row in rows))


def _margin(terms: Iterable[Real]) -> Real:
    return ONE - total(terms)


def _at_most_product(share: fmpq, margins: list[Real]) -> bool:
    return all(margin >= 0 for margin in margins) and bool(share <= product(*margins))
