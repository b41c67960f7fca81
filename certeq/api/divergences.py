"""`certeq.divergences`."""

from typing import Unpack

from certeq.checks.conditions.divergence_table import Divergences, divergence_table
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.numbers import Number
from certeq.model.options import read_truncation


@takes_reading
def divergences(
    family: GameSource, *, true: str, truncation: Number | None = None, **reading: Unpack[Reading]
) -> Divergences:
    """Tabulate the loss d and the divergences I and Î from the true parameter, for each estimate θ and column.

    Args:
        family: the games, as anything that `load` takes.
        true: the name of the true parameter.
        truncation: the M0 of (2.9). The default makes I equal Î wherever that is finite.
        **reading: the keywords of `load`.

    Returns:
        A `Divergences`, with a proven interval for each quantity when x*(θ) is played.

    Raises:
        InputError: if the game or an option is unusable.

    Example:
        >>> table = certeq.divergences("inspection", true="strong-scanner")
        >>> table.parameters[0].columns[0].d.lower
        Fraction(5, 24)
    """
    game = load_family(family, **reading)
    return divergence_table(game, game.index(true), read_truncation(truncation)).about(game)
