from collections import namedtuple
from fractions import Fraction

import pytest
from oracles import play

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.verifier.game import CheckedGame
from certeq.files.loading import load_family

Case = namedtuple("Case", "solved checked laws values x_star")


def _case(source):
    family = load_family(source)
    document = certeq.check(family, bounds=False).to_dict()
    solved = solve_family(family)
    laws = play.laws_of(document["game"])
    values = [Fraction(entry["value"]) for entry in document["parameters"]]
    x_star = [list(map(Fraction, entry["x_star"])) for entry in document["parameters"]]
    return Case(solved, CheckedGame(family, document["parameters"]), laws, values, x_star)


@pytest.fixture(scope="session")
def case():
    """A family as the searches, the verifier and the oracles each see it."""
    return _case
