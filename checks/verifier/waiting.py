"""The rivals that add to a biased strategy's coefficient of log n (docs/theory/floors.md, D3)."""

import numpy as np

from certeq.checks.verifier.arithmetic import each
from certeq.checks.verifier.fields import pairs, require
from certeq.checks.verifier.game import Parameters, members
from certeq.checks.verifier.truth import Truth
from certeq.model.normal_form import record
from certeq.model.numeric import Mask


def lasting_rivals(truth: Truth, witness: object) -> Parameters:
    """Those in H that have no marker, and that a free stage hides whose estimate has none. With no witness, all H."""
    if witness is None:
        return truth.higher
    position = truth.game.position
    entries = pairs(record(witness, {"markers"})["markers"], "a marker must follow its parameter.")
    return truth.once(_lasting, [(position(parameter), position(marker)) for parameter, marker in entries])


def _lasting(truth: Truth, markers: list[tuple[int, int]]) -> Parameters:
    game = truth.game
    quiet = game.hiding(truth.true) & (truth.gaps == 0)
    frequent = quiet | (truth.gaps > 0)
    marked = np.zeros(game.count, dtype=bool)
    for parameter, marker in markers:
        _check_marker(truth, frequent, parameter, marker)
        marked[parameter] = True

    waited_on = np.zeros(game.count, dtype=bool)
    met = set()
    free = quiet & game.relevant_columns & ~marked
    for stage in each(members(free).tolist()):
        column, estimate = divmod(stage, game.count)
        # The true laws are those of the estimate there, so only the cells matter.
        cells = column, *game.rows[estimate]
        if cells not in met:
            met.add(cells)
            waited_on |= game.hidden_under(estimate)[column]
    return truth.higher[(waited_on & ~marked)[truth.higher]]


def _check_marker(truth: Truth, frequent: Mask, parameter: int, marker: int) -> None:
    """No stage excludes the marker, and each frequent stage that reveals it tells against the parameter.

    To tell against a parameter in S is to reveal it, and against one in H to have infinite information about it.
    """
    game = truth.game
    true = truth.true
    gaps = truth.gaps
    require(gaps[marker] > 0, "a marker's value is not higher.")
    require(gaps[parameter] >= 0 and parameter != true, "only a parameter of equal or higher value has a marker.")
    excludes = game.in_some_row(game.excluding(true, marker))
    require(not np.count_nonzero(excludes), "a stage may rule a marker out outright.")
    against = game.excluding(true, parameter) if gaps[parameter] else game.differing(true, parameter)
    silent = frequent & game.in_some_row(game.differing(true, marker)) & ~game.in_some_row(against)
    require(not np.count_nonzero(silent), "a stage reveals a marker, and does not tell against its parameter.")
