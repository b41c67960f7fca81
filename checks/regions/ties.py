"""The entries whose least move could change a verdict by way of a tie."""

from itertools import product

import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.checks.regions.moves import Move, Mover
from certeq.symbolic.games import optimal_dimension


def tied_moves(solved: SolvedFamily, mover: Mover) -> tuple[list[Move], list[Move]]:
    """The moves of each entry of a relevant row of a parameter that takes part in a tie. Other rows cannot matter.

    In the first list equal laws stay equal. In the second, a law that is shared moves in that parameter alone.
    """
    together: dict[object, Move] = {}
    alone = []
    for parameter in sorted(_tied_parameters(solved)):
        for row, column in product(solved.relevant_rows[parameter], range(solved.family.shape[2])):
            move = mover.move(parameter, row, column, shared=True)
            together.setdefault((move.parameters, row, column), move)
            if len(move.parameters) > 1:
                alone.append(move._replace(parameters=(parameter,)))
    return list(together.values()), alone


def _tied_parameters(solved: SolvedFamily) -> set[int]:
    """The parameters in one of three kinds of tie. Unique strategies and strict inequalities outlast a small move."""
    tied: set[int] = set()
    for played, rank in enumerate(solved.ranks):
        hidden = solved.hiding(played) & (solved.ranks >= rank)[:, None]
        hidden[played] = False
        pairs = np.argwhere(hidden).tolist()
        # Strategies that are not unique. Rows that may drop out can also make a column hide what it did not.
        if not _is_unique(solved, played) and (pairs or _could_hide(solved, played)):
            tied |= {played, *(other for other, _ in pairs)}
        # What x* earns in a hiding column, or its own value, equals the value of what is hidden.
        for other, column in pairs:
            if solved.values[other] in (solved.values[played], solved.earnings(played, solved.x_star[played], column)):
                tied |= {played, other}
        # C2 fails only by way of another parameter of equal value, or for it.
        if solved.c2_failures[played] and (solved.ranks == rank).sum() > 1:
            tied.add(played)
    return tied


def _is_unique(solved: SolvedFamily, parameter: int) -> bool:
    rows = solved.relevant_rows[parameter]
    columns = solved.relevant_columns[parameter]
    if len(rows) != len(columns):
        return False
    cells = np.array(solved.family.payoffs(parameter).tolist(), dtype=object)
    return not optimal_dimension(cells, rows, columns)


def _could_hide(solved: SolvedFamily, played: int) -> bool:
    """Whether another parameter of at least its value shares a law with it in a relevant row."""
    ids = solved.law_ids[:, list(solved.relevant_rows[played])]
    return bool(((ids == ids[played]).any(axis=(1, 2)) & (solved.ranks >= solved.ranks[played])).sum() > 1)
