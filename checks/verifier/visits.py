"""What the MLE loses at estimates that it may visit, but cannot be held at (docs/theory/traps.md, B5)."""

from collections.abc import Callable, Mapping
from typing import Any

from flint import fmpq

from certeq.checks.verifier.arithmetic import Real, each, product, total
from certeq.checks.verifier.closed_trap import stages_near
from certeq.checks.verifier.fields import require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.states import States
from certeq.model.normal_form import record
from certeq.model.rationals import read_literal

Leads = Callable[[int], list[dict[int, fmpq]]]
"""For each state or zone with a given MLE, bounds on λ(MLE)/λ(θ), by θ."""


def check_visits(
    game: CheckedGame, true: int, given: list[Any], leads: Leads, states: States | None
) -> tuple[set[int], fmpq]:
    """The estimates that the visits pay for, and the most that the stages at those lose in all."""
    losses: dict[tuple[int, int], fmpq] = {}
    for entry in each(given):
        fields = record(entry, {"estimate", "column", "loss"}, {"rivals", "ratio"})
        estimate = game.position(fields["estimate"])
        column = game.column(fields["column"])
        stage_loss = game.losses(true, estimate)[column]
        require(stage_loss > 0 and (estimate, column) not in losses, "a visit loses nothing, or is listed twice.")
        if fields.get("rivals") is None and fields.get("ratio") is None:
            stages = _stages_without_return(states, estimate, column)
        else:
            stages = _stages_near_rivals(game, true, estimate, column, fields, leads(estimate))
        losses[estimate, column] = read_literal(fields["loss"])
        require(losses[estimate, column] >= product(stages, stage_loss), "a visit's loss is below what is proven.")
    visited = {estimate for estimate, _ in losses}
    for estimate in visited:
        losing = (column for column, loss in enumerate(each(game.losses(true, estimate))) if loss > 0)
        require(all((estimate, column) in losses for column in losing), "a losing column has no visit.")
    return visited, total(losses.values())


def _stages_without_return(states: States | None, estimate: int, column: int) -> Real:
    """Each state with this MLE gives at most one stage in the column."""
    own = states.with_estimate(estimate) if states else []
    leaves = states and not any(states.can_return(state, column) for state in own)
    require(leaves, "a visit has no rivals, and play is not proven never to return to it.")
    return fmpq(len(own))


def _stages_near_rivals(
    game: CheckedGame, true: int, estimate: int, column: int, fields: Mapping[str, Any], leads: list[dict[int, fmpq]]
) -> Real:
    """At each of these stages some rival has λ(rival) ≥ λ(MLE)/ratio ≥ λ(θ0)/ratio."""
    rivals = game.positions(fields.get("rivals"))
    ratio = read_literal(fields.get("ratio"))
    require(ratio >= 1, "a visit's ratio is below 1.")
    for own in leads:
        keeps_up = any(rival in own and own[rival] <= ratio for rival in each(rivals))
        require(keeps_up, "the MLE may lead all the rivals of a visit by more than its ratio.")
    return total(stages_near(game, true, rival, estimate, column, ratio) for rival in rivals)
