"""`certeq.divergences`."""

from typing import Unpack

from certeq.checks.conditions.divergence_table import Divergences, divergence_table
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.options import read_truncation


@takes_reading
def divergences(family: GameSource, *, true: str, truncation: object = None, **reading: Unpack[Reading]) -> Divergences:
    """The loss d and the divergences I and Î from the true parameter, for each estimate θ and column, under x*(θ).

    truncation: the M0 of (2.9). The default makes I equal Î wherever that is finite.
    reading: the keywords of `load`.
    """
    game = load_family(family, **reading)
    return divergence_table(game, game.index(true), read_truncation(truncation))
