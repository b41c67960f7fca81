"""An MLE that can visit a violation, but never be held there."""

import json
from collections import Counter
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from oracles import traps as oracle

import certeq

BRIEF_TRAP = Path(__file__).parents[1] / "cases/claims/brief-trap.yaml"


def test_a_brief_trap_is_bounded_by_its_one_stage():
    certificate = certeq.check(BRIEF_TRAP, horizon=100)
    mle = certificate.parameters[3].mle
    assert (mle.growth, mle.bound, mle.bound_at_horizon) == ("bounded", F(1, 2), F(1, 2))
    assert certeq.verify(json.loads(certificate.to_json())).valid
    said = " ".join(str(certificate).split())
    assert "can never be held in a trap" in said
    assert "can only pass through" in said
    assert "no history leads" not in said


@pytest.mark.parametrize("field", ["bound", "bound_at_horizon"])
def test_a_bound_must_pay_for_the_visits(field):
    document = certeq.check(BRIEF_TRAP, horizon=100).to_dict()
    document["parameters"][3]["mle"][field] = "0.499"
    assert not certeq.verify(document).valid


def test_confirm_sets_play_beside_the_same_bound():
    findings = certeq.confirm(BRIEF_TRAP, horizon=10**4, runs=20, seed=1).results
    (finding,) = (finding for finding in findings if (finding.parameter, finding.strategy) == ("mid", "mle"))
    assert (finding.agrees, finding.loss, finding.bound) == (True, 0.5, F(1, 2))


def brief_trap(rng):
    """The first parameter is right about row 0, where any outcome favours another. Those others play row 1."""
    width = rng.integers(1, 3)
    below, middle, above = np.sort(rng.choice(np.arange(1, 8), 3, replace=False)) / 10
    games = np.array([[middle, rng.choice([0, 0, 0.05])], [above, 1], [below, 1], [middle, 1]])[:, :, None].repeat(
        width, 2
    )
    games[1:3, 1, -1] = rng.choice([1, 1, 0.9], 2)
    games[0, 0, 1:] = rng.choice([middle, below])
    return certeq.Family.bernoulli(games)


def test_no_bound_with_visits_is_below_the_worst_case(case):
    rng, proofs = np.random.default_rng(0), Counter()
    for _ in range(16):
        family = brief_trap(rng)
        view, certificate = case(family), certeq.check(family, horizon=5)
        mle = certificate.parameters[3].mle
        assert certeq.verify(certificate.to_dict()).valid
        if mle.growth == "bounded":
            reach = mle.witness.reach
            assert (
                oracle.worst_case_loss(view.laws, view.values, view.x_star, 3, 5) <= mle.bound_at_horizon <= mle.bound
            )
            proofs.update((bool(reach.zones), bool(visit.rivals)) for visit in reach.visits or ())
    assert proofs[False, False] > 0
    assert proofs[True, True] > 0
