"""A matrix game in floats, inside a kernel. The UCB baseline takes its answer, and the probing strategy checks it.

UCB solves a game at every stage. A 3×2 game takes 0.03 µs here, and 14 µs in HiGHS from the last stage's basis.
"""

import numpy as np

from certeq.model.numeric import Floats, Integers
from certeq.sim.engine.native import entry, inner

_PIVOT = 1e-11
_GAP = 1e-10


@entry
def maximin(payoffs: Floats, tableau: Floats, labels: Integers, mix: Floats) -> None:
    """An optimal row mix of a matrix with no negative entry: the duals of max Σy with (A + 1)·y ≤ 1, by Bland's rule.

    labels: the variable of each column of the tableau, then of each row. Row i's slack is variable width + i.
    """
    height, width = payoffs.shape
    for i in range(height + 1):
        for j in range(width + 1):
            tableau[i, j] = payoffs[i, j] + 1 if i < height and j < width else int(i < height) - int(j < width)
    for k in range(height + width):
        labels[k] = k
    while True:
        enters = leaves = -1
        for j in range(width):
            if tableau[height, j] < -_PIVOT and (enters < 0 or labels[j] < labels[enters]):
                enters = j
        least = np.inf
        for i in range(height if enters >= 0 else 0):
            if tableau[i, enters] > _PIVOT:
                ratio = tableau[i, width] / tableau[i, enters]
                if ratio < least - _PIVOT or (ratio <= least + _PIVOT and labels[width + i] < labels[width + leaves]):
                    leaves, least = i, ratio
        if leaves < 0:
            break
        _pivot(tableau, leaves, enters)
        labels[enters], labels[width + leaves] = labels[width + leaves], labels[enters]
    for i in range(height):
        mix[i] = 0
    for j in range(width):
        if labels[j] >= width:
            mix[labels[j] - width] = max(tableau[height, j], 0.0) / tableau[height, width]


@inner
def is_optimal(payoffs: Floats, tableau: Floats, labels: Integers, mix: Floats) -> bool:
    """Whether the mix that `maximin` just gave earns, in every column, nearly all that its mixed column concedes.

    It may not where the entries differ in size by 10¹⁰ or more.
    """
    height, width = payoffs.shape
    total = 0.0
    for i in range(height):
        total += mix[i]
    if not (tableau[height, width] > 0 and abs(total - 1) <= _GAP):
        return False
    secured = np.inf
    for j in range(width):
        earned = 0.0
        for i in range(height):
            earned += mix[i] * payoffs[i, j]
        secured = min(secured, earned)
    for i in range(height):
        conceded = weights = 0.0
        for place in range(height):
            column = labels[width + place]
            if column < width and tableau[place, width] > 0:
                weights += tableau[place, width]
                conceded += tableau[place, width] * payoffs[i, column]
        if not conceded < weights * (secured + _GAP * (1 + secured)):
            return False
    return True


@inner
def _pivot(tableau: Floats, row: int, column: int) -> None:
    inverse = 1 / tableau[row, column]
    tableau[row, column] = 1
    for j in range(tableau.shape[1]):
        tableau[row, j] *= inverse
    for i in range(tableau.shape[0]):
        if i != row:
            factor, tableau[i, column] = tableau[i, column], 0
            for j in range(tableau.shape[1]):
                tableau[i, j] -= factor * tableau[row, j]
