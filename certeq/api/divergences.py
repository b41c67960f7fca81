"""`certeq.divergences`."""

from collections.abc import Mapping
from typing import Any

from certeq.checks.conditions.divergence_table import Divergences, divergence_table
from certeq.files.loading import load_family
from certeq.model.options import read_truncation


def divergences(
    family: Any, *, true: str, truncation: object = None, set: Mapping[Any, object] | None = None, pool: object = None
) -> Divergences:
    """The loss d and the divergences I and Î from the true parameter, for each estimate θ and column, under x*(θ).

    truncation: the M0 of (2.9). The default makes I equal Î wherever that is finite.
    set, pool: as for `load`.
    """
    game = load_family(family, set=set, pool=pool)
    return divergence_table(game, game.index(true), read_truncation(truncation))
