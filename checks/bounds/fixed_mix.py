"""The best play with no learning (docs/theory/budgets.md)."""

from itertools import islice

import numpy as np
from flint import fmpq

from certeq.checks.bounds.claims import FixedMix
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.numeric import Floats
from certeq.model.rationals import to_fraction, to_fractions
from certeq.symbolic.games import solve_game
from certeq.symbolic.games.guesses import vertex_supports
from certeq.symbolic.games.payoffs import float_image

_FEW_ENTRIES = 150
"""A game with so few is solved whole. In a larger one, floats propose the replies that matter."""
_LIKELY_FOR_EACH_ROW = 40
_DOUBT = 1e-9


def best_fixed_mix(solved: SolvedFamily) -> FixedMix:
    """Solve the game in which player 2 picks a parameter θ and a column j, and pays A_θ(i, j) − v(θ)."""
    replies = _distinct_replies(solved)
    parameters, columns = np.transpose(replies)
    laws = solved.law_ids[parameters, :, columns].T
    means = np.array(solved.means, object)
    values = np.array(solved.values, object)
    floats = float_image(np.concatenate([means, values]))
    margins: Floats = floats[laws] - floats[len(means) + parameters]

    chosen = list(range(len(replies)))
    if margins.size > _FEW_ENTRIES:
        chosen = _proposed(margins)
    while True:
        saddle = solve_game(means[laws[:, chosen]] - values[parameters[chosen]])
        earned = np.array(saddle.x, float) @ margins
        doubtful = np.flatnonzero(earned <= earned[chosen].min() + _DOUBT)
        doubtful = doubtful[earned[doubtful].argsort(kind="stable")]
        worse = (k for k in doubtful.tolist() if _margin(solved, saddle.x, *replies[k]) < saddle.value)
        better = list(islice(worse, len(saddle.x)))
        if not better:
            break
        chosen += better
    lottery = sorted((*replies[k], to_fraction(weight)) for k, weight in zip(chosen, saddle.y, strict=True) if weight)
    return FixedMix(to_fractions(saddle.x), to_fraction(-saddle.value), tuple(lottery))


def _proposed(margins: Floats) -> list[int]:
    """The replies that player 2 uses, among those that do best against the uniform mix."""
    likely = np.sort(np.argsort(margins.sum(axis=0), kind="stable")[: _LIKELY_FOR_EACH_ROW * len(margins)])
    used = vertex_supports(margins[None, :, likely])[0][1] or [0]
    return list(likely[used].tolist())


def _distinct_replies(solved: SolvedFamily) -> list[tuple[int, int]]:
    """Pairs of a parameter and a column. Of those with the same laws, only one of highest value matters."""
    replies: dict[bytes, tuple[int, int]] = {}
    for parameter in np.argsort(-solved.ranks, kind="stable").tolist():
        for column, laws in enumerate(solved.law_ids[parameter].T):
            replies.setdefault(laws.tobytes(), (parameter, column))
    return list(replies.values())


def _margin(solved: SolvedFamily, x: tuple[fmpq, ...], parameter: int, column: int) -> fmpq:
    return solved.earnings(parameter, x, column) - solved.values[parameter]
