"""Learners that earlier releases saved must resume in every later one. Add files here, and never rewrite one.

Each file holds what `to_json` gave, what that release then played, and its estimate after each of some more stages.
"""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import certeq

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("name", ["mle", "value-biased", "cost-biased", "counts", "fresh", "probing"])
def test_a_stored_learner_resumes_where_it_stopped(name):
    stored = json.loads((FOLDER / "learners" / f"{name}.json").read_text())
    learner = certeq.Learner.from_json(FOLDER / f"{stored['game']}.json", stored["saved"])
    assert json.loads(learner.to_json()) == json.loads(stored["saved"])
    assert learner.estimate == stored["estimate"]
    assert learner.mixed_action == tuple(map(Fraction, stored["mixed_action"]))
    for row, column, outcome, estimate in stored["then"]:
        learner.observe(row, column, outcome)
        assert learner.estimate == estimate
