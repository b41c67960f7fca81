"""What a violation costs if the MLE can visit it, but never be held there (docs/theory/traps.md, B5)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from certeq.checks.traps.closed import HELLINGER
from certeq.checks.traps.graph import Node
from certeq.checks.traps.observations import Observations
from certeq.checks.traps.zones import Zone
from certeq.model.precision import working_precision
from certeq.model.rationals import round_up, to_fmpq, to_fraction, upper_end
from certeq.model.results import OPTIONAL

Leads = dict[int, fmpq]
"""For one state or zone, bounds on λ(MLE)/λ(θ), for the θ that have one."""


@dataclass(frozen=True)
class Visit:
    """The stages at which the MLE is `estimate` and player 2 plays `column` lose at most `loss` in all.

    rivals, ratio: at that estimate, the MLE is at most `ratio` times as likely as one of the rivals, which the column
    reveals. With none, play never returns to a state that it has left in this way.
    """

    estimate: int
    column: int
    loss: Fraction
    rivals: tuple[int, ...] | None = field(default=None, metadata=OPTIONAL)
    ratio: Fraction | None = field(default=None, metadata=OPTIONAL)


def visits_of_states(observations: Observations, nodes: Sequence[Node]) -> tuple[Visit, ...] | None:
    """The visits, given every state that play can reach. None if some state is a trap."""

    def visit(estimate: int, column: int) -> Visit | None:
        own = [node for node in nodes if node.estimate == estimate]
        options = [
            _without_return(observations, own, column),
            _with_rivals(observations, estimate, column, [_leads(observations, node) for node in own]),
        ]
        return min(filter(None, options), key=lambda option: option.loss, default=None)

    return _visits(observations, {node.estimate for node in nodes}, visit)


def visits_of_zones(observations: Observations, zones: Sequence[Zone]) -> tuple[Visit, ...] | None:
    """The visits, given zones that play never leaves. None if some zone may hold a trap."""

    def visit(estimate: int, column: int) -> Visit | None:
        leads = [
            {bound.lower: to_fmpq(bound.ratio) for bound in zone.bounds if bound.upper == estimate}
            for zone in zones
            if zone.estimate == estimate
        ]
        return _with_rivals(observations, estimate, column, leads)

    return _visits(observations, {zone.estimate for zone in zones}, visit)


def _visits(
    observations: Observations, estimates: set[int], visit: Callable[[int, int], Visit | None]
) -> tuple[Visit, ...] | None:
    """One for each losing column of each estimate that breaks C1."""
    visits = []
    for estimate in sorted(estimates & observations.violations.keys()):
        losses = observations.solved.losses(observations.true, estimate)
        for column in (column for column, loss in enumerate(losses) if loss > 0):
            found = visit(estimate, column)
            if found is None:
                return None
            visits.append(found)
    return tuple(visits)


def _leads(observations: Observations, node: Node) -> Leads:
    likelihoods = observations.likelihoods(node.history, observations.everyone)
    return {other: likelihoods[node.estimate] / own for other, own in enumerate(likelihoods) if own}


def _with_rivals(observations: Observations, estimate: int, column: int, leads: list[Leads]) -> Visit | None:
    """Each rival pays for at most √ratio/h stages. A state or zone takes the rival that pays for fewest."""
    solved = observations.solved
    mix = solved.x_star[estimate]
    laws = solved.law_ids[:, solved.relevant_rows[estimate], column]
    revealed = np.flatnonzero((laws != laws[observations.true]).any(axis=1)).tolist()
    learned = {
        other: observations.information.exactly(HELLINGER, observations.true, other, mix, column).lower
        for other in revealed
    }
    rivals = set()
    ratio = fmpq(1)
    for own in leads:
        known = {estimate: fmpq(1), **own}
        rival = min(known.keys() & learned.keys(), key=lambda k: (known[k] / learned[k] ** 2, k), default=None)
        if rival is None:
            return None
        rivals.add(rival)
        ratio = max(ratio, known[rival])
    with working_precision(64):
        root = upper_end(arb(ratio).sqrt())
    loss = solved.loss(observations.true, estimate, column) * sum(root / learned[rival] for rival in rivals)
    return Visit(estimate, column, round_up(loss), tuple(sorted(rivals)), to_fraction(ratio))


def _without_return(observations: Observations, nodes: list[Node], column: int) -> Visit | None:
    """One stage for each of these states, if no observation in the column can lead back to it."""
    estimate = nodes[0].estimate
    played = observations.relevant[observations.rows, estimate] & (observations.columns == column)
    kinds = set(observations.kinds[played].tolist())
    for node in nodes:
        ahead = {node.following[kind] for kind in kinds}
        newest = ahead
        while newest:
            newest = {after for before in newest for after in before.following.values()} - ahead
            ahead = ahead | newest
        if node in ahead:
            return None
    return Visit(estimate, column, round_up(len(nodes) * observations.solved.loss(observations.true, estimate, column)))
