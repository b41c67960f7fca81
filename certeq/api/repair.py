"""`certeq.repair`: where a side signal would mend a failed condition."""

from certeq.checks.conditions.solved import solve_family
from certeq.checks.design.repair import Repair, find_repair
from certeq.files.loading import load_family
from certeq.files.sources import GameSource


def repair(family: GameSource) -> Repair:
    """Find the fewest cells in which a signal that reveals the parameter makes C1, or C2, hold. x* and the means stay.

    Args:
        family: the games, as anything that `load` takes.

    Returns:
        A `Repair`. Its `family` is the repaired game, with x* pinned.

    Raises:
        InputError: if the game is unusable.

    Example:
        >>> certeq.repair("inspection").C1.cells
        (Cell(row=0, column=0),)
    """
    game = load_family(family)
    return find_repair(solve_family(game)).about(game)
