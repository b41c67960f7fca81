"""Player 2's strategies, as data that every engine plays."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
from flint import fmpq

from certeq.checks.traps import Move, Trap, find_trap
from certeq.checks.traps.intervals import IntervalTrap, find_interval_trap
from certeq.checks.traps.intervals.way_in import Violation
from certeq.checks.traps.walks import estimates_along
from certeq.checks.worst_case.policy import ANY_ESTIMATE, Policy, endless
from certeq.model.errors import InputError, located, quoted, unknown
from certeq.model.family import Mix
from certeq.model.labels import read_action
from certeq.model.numbers import NumberReader
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.hiding import hiding_columns, stalling_columns

WORST_CASE: Final = "worst-case"
"""The opponent that depends on the strategy and the horizon. `worst_opponents` builds it."""

FLOOR: Final = "floor"
"""The opponent that depends on the strategy alone. `floor_opponent` builds it."""

STALL: Final = "stall"
"""The opponent built to hurt the probing strategy, whose engine also gives its replies to the probes."""

REPLY_TIE = 1e-13
"""Against a mixed action in floats, losses within this share of the rewards' range count as equal."""


@dataclass(frozen=True)
class Opponent:
    """replies: the mixed column against each estimate. fixed: the one mixed column, if it never changes.

    script: what it follows first. Once that ends, the replies take over for good.
    Against a learner with no estimate, an opponent that is not fixed plays the best reply to its mixed action.
    """

    name: str
    replies: tuple[Mix, ...]
    fixed: Mix | None = None
    script: Policy | None = None


def read_opponent(given: str, environment: Environment) -> Opponent:
    """The opponent of this name."""
    kind, colon, detail = given.partition(":")
    width = environment.family.shape[2]
    if kind == "column" and colon:
        with located(f"opponent {quoted(given)}"):
            return fixed(given, pure(read_action("column", detail, environment.family.columns), width), environment)
    if kind == "mix" and colon:
        with located(f"opponent {quoted(given)}"):
            weights = detail.split(",")
            if len(weights) != width:
                raise InputError(f"give one probability for each of the {width} columns, with commas between.")
            return fixed(given, tuple(NumberReader().distribution(weights)), environment)
    if given not in _NAMED:
        raise unknown("opponent", given, [*_NAMED, FLOOR, WORST_CASE, "column:J", "mix:1/3,2/3"])
    return _NAMED[given](environment)


def pure(column: int, width: int) -> Mix:
    return tuple(fmpq(int(column == j)) for j in range(width))


def fixed(name: str, mix: Mix, environment: Environment) -> Opponent:
    return Opponent(name, (mix,) * environment.family.shape[0], mix)


def by_estimate(name: str, columns: Sequence[int], environment: Environment, script: Policy | None = None) -> Opponent:
    mixes = {column: pure(column, environment.family.shape[2]) for column in set(columns)}
    return Opponent(name, tuple(mixes[column] for column in columns), script=script)


def trapping(environment: Environment, trap: Trap | IntervalTrap) -> Opponent:
    """Lead the MLE into the trap and hold it there (docs/theory/traps.md, B5); off that path, the best reply."""
    if isinstance(trap, IntervalTrap):
        return _trapping_by_intervals(environment, trap)
    family = environment.family
    places = {str(outcome): k for k, outcome in enumerate(family.outcomes)}
    columns: list[int] = []
    estimates: list[int] = []
    moves: list[Sequence[Move]] = []
    if trap.history:
        estimates += estimates_along(environment.solved, environment.true, trap.history)
        for row, column, outcome in (trap.history.observations[place] for place in trap.history.order):
            columns.append(column)
            moves.append([Move(row, outcome, len(columns))])
    first = len(columns)
    replies = list(environment.best_columns)
    for state in trap.states:
        columns.append(state.column)
        estimates.append(state.estimate)
        moves.append([Move(row, outcome, first + after) for row, outcome, after in state.moves])
        # The script ends when the estimate changes. `find_trap` tolerates in one column only, so replies can go on.
        for estimate in state.held if state.tolerated else ():
            replies[estimate] = state.column

    following = np.full((len(moves), family.shape[1], len(places)), -1, np.int32)
    for k, own in enumerate(moves):
        for row, outcome, after in own:
            following[k, row, places[outcome]] = after
    script = endless(columns, estimates, [not own for own in moves], following)
    return by_estimate("trap", replies, environment, script)


def _trapping_by_intervals(environment: Environment, trap: IntervalTrap) -> Opponent:
    family = environment.family
    count, height, _ = family.shape
    tolerated = Violation(environment.solved, np.arange(count), trap.anchor, trap.column).tolerated
    replies = np.where(tolerated, trap.column, environment.best_columns).tolist()
    size = len(trap.stages)
    if not size:
        return by_estimate("trap", replies, environment)
    places = {str(outcome): k for k, outcome in enumerate(family.outcomes)}
    following = np.full((size, height, len(places) or 1), -1, np.int32)
    intervals = np.zeros((size, 2))
    for k, (row, _, outcomes, _) in enumerate(trap.stages[:-1]):
        if isinstance(outcomes, str):
            following[k, row, places[outcomes]] = k + 1
        else:
            low, high = outcomes
            intervals[k] = -math.inf if low is None else float(low), math.inf if high is None else float(high)
            following[k, row, 0] = k + 1
    script = endless([stage.column for stage in trap.stages], [ANY_ESTIMATE] * size, [False] * size, following)
    return by_estimate("trap", replies, environment, script._replace(intervals=intervals))


def _trap(environment: Environment) -> Opponent:
    if not environment.on_the_list:
        raise InputError('the opponent "trap" needs the truth to be on the learner\'s list. Try "hide" with a world.')
    find = find_interval_trap if environment.family.named_kinds else find_trap
    trap = find(environment.solved, environment.true)
    if trap is None:
        raise InputError(f'no trap is known when {quoted(environment.name)} is true. Try the opponent "hide".')
    return trapping(environment, trap)


def _uniform(environment: Environment) -> Opponent:
    width = environment.family.shape[2]
    return fixed("uniform", (fmpq(1, width),) * width, environment)


_NAMED: dict[str, Callable[[Environment], Opponent]] = {
    "best-reply": lambda environment: by_estimate("best-reply", environment.best_columns, environment),
    "hide": lambda environment: by_estimate("hide", hiding_columns(environment), environment),
    STALL: lambda environment: by_estimate(STALL, stalling_columns(environment), environment),
    "saddle": lambda environment: fixed("saddle", environment.y_star, environment),
    "uniform": _uniform,
    "trap": _trap,
}
