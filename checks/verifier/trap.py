"""A trap: from each of its states, n more stages lose at least rate·n − offset (docs/theory/traps.md, B5)."""

from collections import Counter
from typing import Any, NamedTuple

from flint import fmpq

from certeq.checks.verifier.arithmetic import ONE, each, power, product, total
from certeq.checks.verifier.closed_trap import Hold, check_closed, read_hold
from certeq.checks.verifier.fields import integer, require
from certeq.checks.verifier.game import CheckedGame, Observation
from certeq.checks.verifier.likelihoods import Evidence, likelihoods_of
from certeq.model.errors import located, quoted
from certeq.model.normal_form import listed, record, text
from certeq.model.rationals import read_literal

MAX_STATES = 1000
MAX_HISTORY = 1000


class _State(NamedTuple):
    estimate: int
    column: int
    rate: fmpq
    offset: fmpq
    moves: list[Any]
    hold: Hold


def check_trap(game: CheckedGame, true: int, witness: object, rate: fmpq) -> None:
    """Reject the witness unless it proves that the MLE's loss is linear, with at least this rate."""
    fields = record(witness, {"states"}, {"history"})
    given = listed(fields["states"])
    require(0 < len(given) <= MAX_STATES, f"a trap has from 1 to {MAX_STATES} states.")
    states = [_read_state(game, entry) for entry in given]
    start: Evidence = ()
    proven = states[0].rate
    if fields.get("history") is not None:
        with located("the trap's history"):
            start, proven = _check_history(game, true, fields["history"], states[0])
    require(proven > 0, "the trap's rate is not positive.")
    require(rate <= proven, "the rate is above what the trap proves.")

    likelihoods = likelihoods_of(game)
    evidence = {0: start}
    reached = [0]
    for k in reached:
        state = states[k]
        with located(f"state {k} of the trap"):
            require(likelihoods.mle(evidence[k]) == state.estimate, "its estimate is not the MLE.")
            moves = _read_moves(game, true, state, len(states))
            for seen, to in moves:
                after = likelihoods.after(evidence[k], seen)
                if to not in evidence:
                    evidence[to] = after
                    reached.append(to)
                agree = likelihoods.have_equal_ratios(evidence[to], after, true)
                require(agree, f"a move leads to other likelihoods than those of state {to}.")
            if moves:
                _check_passing(game, true, state, [(seen, states[to]) for seen, to in moves])
            else:
                check_closed(likelihoods, true, evidence[k], state.hold, state.rate, state.offset)
    require(len(reached) == len(states), "no move leads to some state of the trap.")


def _check_history(game: CheckedGame, true: int, given: object, first: _State) -> tuple[Evidence, fmpq]:
    """The evidence after the history, and its rate.

    With the chance P, the length T and the largest gain G: rate ≤ P·rate', and offset ≥ T·(G + rate) + P·offset'.
    """
    fields = record(given, {"observations", "order", "rate", "offset"})
    observations = [_read_observation(game, true, entry) for entry in each(listed(fields["observations"]))]
    require(len(listed(fields["order"])) <= MAX_HISTORY, f"it has more than {MAX_HISTORY} stages.")
    likelihoods = likelihoods_of(game)
    evidence: Evidence = ()
    stages = Counter[tuple[int, int]]()
    for entry in each(fields["order"]):
        place = integer(entry, 0, len(observations) - 1)
        stages[likelihoods.mle(evidence), place] += 1
        evidence = likelihoods.after(evidence, observations[place])

    chance = ONE
    for (estimate, place), times in stages.items():
        seen = observations[place]
        require(game.x[estimate][seen.row] > 0, f"the MLE does not play row {seen.row} at some stage.")
        chance = product(chance, power(product(game.x[estimate][seen.row], seen.chance), times))
    gain = total([max(each(game.family.payoffs(true).entries())), -game.values[true]])
    rate = read_literal(fields["rate"])
    least_offset = total([stages.total() * total([gain, rate]), product(chance, first.offset)])
    require(rate <= product(chance, first.rate), "its rate is above its chance times the first state's rate.")
    require(read_literal(fields["offset"]) >= least_offset, "its offset does not cover its stages and the first state.")
    return evidence, rate


def _check_passing(game: CheckedGame, true: int, state: _State, moves: list[tuple[Observation, _State]]) -> None:
    """rate ≤ Σ p·rate', and offset ≥ Σ p·(rate' + offset') − d."""
    x = game.x[state.estimate]
    next_rate = total(product(x[seen.row], seen.chance, after.rate) for seen, after in moves)
    next_offset = total(product(x[seen.row], seen.chance, after.offset) for seen, after in moves)
    loss = game.losses(true, state.estimate)[state.column]
    require(state.rate <= next_rate, "its rate is above the mean rate of the next state.")
    require(state.offset >= next_rate + next_offset - loss, "its offset does not cover the stage and the next state.")


def _read_state(game: CheckedGame, given: object) -> _State:
    fields = record(given, {"estimate", "column", "rate", "offset", "moves"}, {"anchor", "tolerated", "parts"})
    rate = read_literal(fields["rate"])
    offset = read_literal(fields["offset"])
    require(rate >= 0 and offset >= 0, "a rate or an offset of the trap is negative.")
    estimate = game.position(fields["estimate"])
    hold = read_hold(game, fields)
    return _State(estimate, hold.column, rate, offset, listed(fields["moves"]), hold)


def _read_observation(game: CheckedGame, true: int, given: object) -> Observation:
    entry = listed(given)
    require(len(entry) == 3, "an observation must be a row, a column and an outcome.")
    row = integer(entry[0], 0, game.height - 1)
    column = game.column(entry[1])
    outcome = game.outcomes.get(text(entry[2]), -1)
    chance = game.chance(true, row, column, outcome)
    require(chance > 0, f"the outcome {quoted(entry[2])} cannot occur in row {row}.")
    return Observation(row, column, outcome, chance)


def _read_moves(game: CheckedGame, true: int, state: _State, count: int) -> list[tuple[Observation, int]]:
    """Distinct observations that can occur in this state, each with the next state."""
    moves: dict[tuple[int, int], tuple[Observation, int]] = {}
    for move in map(listed, state.moves):
        require(len(move) == 3, "a move must be a row, an outcome and a state.")
        seen = _read_observation(game, true, [move[0], state.column, move[1]])
        require(game.x[state.estimate][seen.row] > 0, f"the outcome {quoted(move[1])} cannot occur in row {seen.row}.")
        require((seen.row, seen.outcome) not in moves, "a move is listed twice.")
        moves[seen.row, seen.outcome] = (seen, integer(move[2], 0, count - 1))
    return list(moves.values())
