"""A set of parameters that the MLE never leaves, in a family with named laws (docs/theory/named-laws.md)."""

from certeq.checks.verifier.arithmetic import spend
from certeq.checks.verifier.fields import require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.reach import Reached
from certeq.model.normal_form import listed, record


def check_named_reach(game: CheckedGame, witness: object) -> Reached:
    """On the rows that the estimates play, every other parameter has the laws of an earlier one, and so never leads."""
    fields = record(witness, {"estimates", "teams"})
    require(not listed(fields["teams"]), "a family with named laws has no teams.")
    estimates = set(game.positions(fields["estimates"]))
    law_ids = game.family.law_ids[:, game.rows_played(sorted(estimates))]
    spend(game.count + law_ids.size / 100)
    firsts: dict[bytes, int] = {}
    for parameter, laws in enumerate(law_ids):
        firsts.setdefault(laws.tobytes(), parameter)
    require(estimates.issuperset(firsts.values()), "a parameter outside the estimates has laws of its own.")
    return Reached(estimates)
