"""The unknowns of a certificate, by which reports name its games and look between their levels."""

from collections.abc import Iterator

from certeq.checks.verifier.claims import PROJECT, Proved
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.truth import Settings
from certeq.model.grid_form import read_grid_form


def check_grid(conditions: Conditions, settings: Settings, given: object) -> Iterator[Proved]:
    """Expanded, the formulas give the certificate's games: the same names, in the same order, with the same laws."""
    read_grid_form(conditions.game.family, given)
    yield "the games are those that the unknowns stand for", PROJECT
