"""The rivals that add to a biased strategy's coefficient of log n (docs/theory/floors.md, D3)."""

import numpy as np

from certeq.checks.verifier.arithmetic import each
from certeq.checks.verifier.fields import pairs, require
from certeq.checks.verifier.game import Parameters
from certeq.checks.verifier.truth import Truth
from certeq.model.normal_form import record
from certeq.model.numeric import Mask


def lasting_rivals(truth: Truth, witness: object) -> Parameters:
    """Those in H that have no marker, and that a free stage hides whose estimate has none. With no witness, all H."""
    if witness is None:
        return truth.higher
    game = truth.game
    hidden = game.hiding(truth.true)
    marked = np.zeros(game.count, dtype=bool)
    entries = pairs(record(witness, {"markers"})["markers"], "a marker must follow its parameter.")
    for parameter, marker in entries:
        _check_marker(truth, hidden, game.position(parameter), game.position(marker))
        marked[parameter] = True

    waited_on = np.zeros(game.count, dtype=bool)
    met = set()
    for estimate in each(truth.same_value[~marked[truth.same_value]].tolist()):
        free = [column for column in game.columns[estimate] if hidden[estimate, column]]
        # The true laws are those of the estimate there, so only the cells matter.
        cells = tuple(game.rows[estimate]), tuple(free)
        if free and cells not in met:
            met.add(cells)
            waited_on |= game.hidden_under(estimate)[:, free].any(axis=1)
    return truth.higher[(waited_on & ~marked)[truth.higher]]


def _check_marker(truth: Truth, hidden: Mask, parameter: int, marker: int) -> None:
    """No stage excludes the marker, and each frequent stage that reveals it tells against the parameter.

    To tell against a parameter in S is to reveal it, and against one in H to have infinite information about it.
    """
    game = truth.game
    true = truth.true
    gaps = game.ranks - game.ranks[true]
    require(gaps[marker] > 0, "a marker's value is not higher.")
    require(gaps[parameter] >= 0 and parameter != true, "only a parameter of equal or higher value has a marker.")
    require(not game.in_some_row(game.excluding(true, marker)).any(), "a stage may rule a marker out outright.")
    against = game.excluding(true, parameter) if gaps[parameter] else game.differing(true, parameter)
    frequent = (gaps > 0)[:, None] | ((gaps == 0)[:, None] & hidden)
    silent = frequent & game.in_some_row(game.differing(true, marker)) & ~game.in_some_row(against)
    require(not silent.any(), "a stage reveals a marker, and does not tell against its parameter.")
