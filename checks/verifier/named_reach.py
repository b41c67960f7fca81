"""A set of parameters that the MLE never leaves, in a family with named laws (docs/theory/named-laws.md)."""

import numpy as np

from certeq.checks.verifier.arithmetic import each, spend
from certeq.checks.verifier.fields import require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.reach import Reached
from certeq.model.normal_form import listed, record


def check_named_reach(game: CheckedGame, true: int, witness: object) -> Reached:
    """No other parameter can lead, by what is seen on the rows that the estimates play.

    It has the laws of an earlier one there. Or it comes after θ0, and differs only where θ0's outcome is certain.
    """
    fields = record(witness, {"estimates", "teams"})
    require(not listed(fields["teams"]), "a family with named laws has no teams.")
    estimates = set(game.positions(fields["estimates"]))
    law_ids = game.family.law_ids[:, game.rows_played(sorted(estimates))]
    spend(game.count + law_ids.size / 100)
    firsts: dict[bytes, int] = {}
    for parameter, laws in enumerate(law_ids):
        firsts.setdefault(laws.tobytes(), parameter)
    is_random = np.array([not game.family.laws[law].is_certain for law in each(law_ids[true].ravel().tolist())])
    could_lead = ((law_ids != law_ids[true]).reshape(game.count, -1) & is_random).any(axis=1)
    others = set(firsts.values()) - estimates
    require(
        all(other > true and not could_lead[other] for other in others),
        "a parameter outside the estimates has laws of its own.",
    )
    return Reached(estimates)
