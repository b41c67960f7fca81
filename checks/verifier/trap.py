"""A trap: from each of its states, n more stages lose at least rate·n − offset (docs/theory/traps.md, B5)."""

from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.verifier.arithmetic import ONE, product, products, quotient, sum_is_at_most, total
from certeq.checks.verifier.fields import integer, require
from certeq.checks.verifier.game import CheckedGame, Observation
from certeq.model.errors import located, quoted
from certeq.model.normal_form import listed, record, text
from certeq.model.rationals import read_literal

MAX_STATES = 1000

Ratios = list[fmpq]
"""λ(θ)/λ(θ0) for each θ."""


class _State(NamedTuple):
    estimate: int
    column: int
    rate: fmpq
    offset: fmpq
    moves: list[Any]


def check_trap(game: CheckedGame, true: int, witness: object, rate: fmpq) -> None:
    """Reject the witness unless it proves that the MLE's loss is linear, with at least this rate."""
    given = listed(record(witness, {"states"})["states"])
    require(0 < len(given) <= MAX_STATES, f"a trap has from 1 to {MAX_STATES} states.")
    states = [_read_state(game, entry) for entry in given]
    require(states[0].rate > 0, "the trap's rate is not positive.")
    require(rate <= states[0].rate, "the rate is above what the trap proves.")

    ratios = {0: [ONE] * game.count}
    reached = [0]
    for k in reached:
        state = states[k]
        with located(f"state {k} of the trap"):
            require(mle_of(ratios[k]) == state.estimate, "its estimate is not the MLE.")
            moves = _read_moves(game, true, state, len(states))
            for seen, to in moves:
                after = updated(game, ratios[k], seen)
                if to not in ratios:
                    ratios[to] = after
                    reached.append(to)
                require(ratios[to] == after, f"a move leads to other likelihoods than those of state {to}.")
            if moves:
                _check_passing(game, true, state, [(seen, states[to]) for seen, to in moves])
            else:
                _check_closed(game, true, state, ratios[k])
    require(len(reached) == len(states), "no move leads to some state of the trap.")


def _check_passing(game: CheckedGame, true: int, state: _State, moves: list[tuple[Observation, _State]]) -> None:
    """rate ≤ Σ p·rate', and offset ≥ Σ p·(rate' + offset') − d."""
    x = game.x[state.estimate]
    next_rate = total(product(x[seen.row], seen.chance, after.rate) for seen, after in moves)
    next_offset = total(product(x[seen.row], seen.chance, after.offset) for seen, after in moves)
    loss = game.losses(true, state.estimate)[state.column]
    require(state.rate <= next_rate, "its rate is above the mean rate of the next state.")
    require(state.offset >= next_rate + next_offset - loss, "its offset does not cover the stage and the next state.")


def _check_closed(game: CheckedGame, true: int, state: _State, ratios: Ratios) -> None:
    """rate ≤ (1 − ρ)·d, in a column that loses and hides the true parameter. ρ = Σ λ(θ')/λ(θ), over the rivals."""
    loss = game.losses(true, state.estimate)[state.column]
    require(loss > 0 and game.hides(state.estimate, true, state.column), "it has no moves, and does not break C1.")
    hidden = game.hidden_under(state.estimate)[:, state.column]
    rivals = [ratios[other] for other in np.flatnonzero(~hidden).tolist()]
    largest_rho = 1 - quotient(state.rate, loss)
    require(sum_is_at_most(rivals, product(largest_rho, ratios[state.estimate])), "its rate is above (1 − ρ)·d.")


def mle_of(ratios: Ratios) -> int:
    """The first parameter of largest likelihood."""
    return max(range(len(ratios)), key=ratios.__getitem__)


def updated(game: CheckedGame, ratios: Ratios, seen: Observation) -> Ratios:
    """The ratios after an observation."""
    laws, chances = game.chances(seen, np.arange(game.count))
    factors = {law: quotient(chance, seen.chance) for law, chance in chances.items()}
    return products(ratios, [factors[law] for law in laws])


def _read_state(game: CheckedGame, given: object) -> _State:
    fields = record(given, set(_State._fields))
    rate = read_literal(fields["rate"])
    offset = read_literal(fields["offset"])
    require(rate >= 0 and offset >= 0, "a rate or an offset of the trap is negative.")
    estimate = game.position(fields["estimate"])
    return _State(estimate, game.column(fields["column"]), rate, offset, listed(fields["moves"]))


def _read_moves(game: CheckedGame, true: int, state: _State, count: int) -> list[tuple[Observation, int]]:
    """Distinct observations that can occur in this state, each with the next state."""
    moves: dict[tuple[int, int], tuple[Observation, int]] = {}
    for move in map(listed, state.moves):
        require(len(move) == 3, "a move must be a row, an outcome and a state.")
        row = integer(move[0], 0, game.height - 1)
        outcome = game.outcomes.get(text(move[1]), -1)
        chance = game.chance(true, row, state.column, outcome)
        possible = game.x[state.estimate][row] > 0 and chance > 0
        require(possible, f"the outcome {quoted(move[1])} cannot occur in row {row}.")
        require((row, outcome) not in moves, "a move is listed twice.")
        moves[row, outcome] = (Observation(row, state.column, outcome, chance), integer(move[2], 0, count - 1))
    return list(moves.values())
