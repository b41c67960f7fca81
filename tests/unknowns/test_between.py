"""Truths between the levels: in `simulate`, in the verdict and in `confirm`."""

import json
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq

COARSE = {"from": 0.2, "to": 0.8, "levels": 2}
LINK = {"unknowns": {"good": [0.9], "fair": COARSE}, "parameters": [{"bernoulli": [[0.1, "good"], ["fair", 0.1]]}]}


def text_of(result):
    return " ".join(repr(result).split())


def test_simulate_plays_the_game_between_the_levels(cli, tmp_path):
    options = {"horizon": 1000, "runs": 20, "seed": 1}
    between = certeq.simulate(LINK, true="fair=35%,good=0.9", **options)
    world = certeq.Family.bernoulli([[[0.1, 0.9], [0.35, 0.1]]])
    assert between.curve == certeq.simulate(LINK, true="t0", world=world, **options).curve
    assert (between.true, between.curve[-1].bound) == ("good=0.9,fair=0.35", None)
    assert certeq.simulate(LINK, true="fair=1/5,good=0.9", **options).curve[-1].bound is not None
    path = tmp_path / "certificate.json"
    path.write_text(certeq.check(LINK).to_json())
    ended = cli("simulate", path, "--true", "fair=.35,good=.9", "--horizon", 1000, "--runs", 20, "--seed", 1, "--json")
    assert json.loads(ended.out)["loss"] == between.loss


def test_a_world_may_have_unknowns_too():
    learner = certeq.Family.bernoulli([[[0.1, 0.9], [0.5, 0.1]]])
    result = certeq.simulate(learner, true="good=0.9,fair=0.5", world=LINK, horizon=100, runs=2, opponent="column:0")
    assert result.loss == pytest.approx(0, abs=1e-9)


@settings(max_examples=12)
@given(
    st.permutations(["a", "b", "1/2", "1 - a"]) | st.permutations(["a", "b", "1/10", "1/10"]),
    st.sampled_from(["maximize", "minimize"]),
)
def test_each_estimator_loses_the_proven_rate_at_every_stage(entries, objective):
    parameters = [{"bernoulli": [entries[:2], entries[2:]]}]
    game = {"unknowns": {"a": COARSE, "b": [0.3, 0.9]}, "parameters": parameters, "objective": objective}
    certificate = certeq.check(game, bounds=False)
    found = certeq.advise(certificate).between_levels
    assert (found.ranges, found.unexplained, bool(found.true)) == (("a",), 0, found.rate > 0)
    if not found.true:
        return
    values = dict(pair.split("=") for pair in found.true.split(","))
    values["1 - a"] = 1 - Fraction(values["a"])
    sign = 1 if objective == "maximize" else -1
    (p, q), (r, s) = [
        [sign * Fraction(values.get(entry, entry)) for entry in row] for row in parameters[0]["bernoulli"]
    ]

    def guaranteed(x):
        return min(x * p + (1 - x) * r, x * q + (1 - x) * s)

    crossing = [(s - r) / (p - r - q + s)] if p - r != q - s else []
    value = max(guaranteed(x) for x in [0, 1, *crossing] if 0 <= x <= 1)
    assert found.rate == value - max(guaranteed(claims.x_star[0]) for claims in certificate.parameters)
    strategies = ["mle", "value-biased", "cost-biased"]
    for entry in certeq.simulate(game, true=found.true, strategy=strategies, horizon=2000, runs=30, seed=1).strategies:
        assert entry.loss + 4 * entry.standard_error >= 2000 * found.rate * (1 - 1e-9)


def test_the_verdict_claims_a_linear_loss_only_where_it_is_proven():
    assert "each estimator can be made to lose at least" in text_of(certeq.check(LINK))
    arms = LINK | {"parameters": [{"bernoulli": [["fair"], ["good/2"]]}]}
    assert "no linear loss is proven" in text_of(certeq.check(arms))
    certain = LINK | {"parameters": [{"deterministic": [[0, "good"], ["fair", 0]]}]}
    text = text_of(certeq.check(certain))
    assert "may be left with no estimate" in text
    assert "linear, biased or not" not in text
    assert "No point between the levels was found" in text_of(certeq.confirm(certain, horizon=10, runs=2))


def test_points_at_which_a_formula_is_no_law_are_passed_over():
    game = {"unknowns": {"a": {"from": 0, "to": 1, "levels": 2}}, "parameters": [{"bernoulli": [["1/(8*a - 4)**2"]]}]}
    assert certeq.advise(certeq.check(game)).between_levels.tried == 2


def test_confirm_measures_the_rate_beside_that_of_ucb():
    confirmation = certeq.confirm(certeq.check(LINK), horizon=20_000, runs=10, seed=1)
    for point in confirmation.between_levels:
        rates = {entry.strategy: entry.rate for entry in point.strategies}
        assert min(rates["mle"], rates["value-biased"]) > 0.9 * point.proven_rate > rates["ucb"]
    assert len(confirmation.to_dict()["between_levels"]) == 2
    assert "Between the levels" in text_of(confirmation)
    listed = LINK | {"unknowns": {"good": [0.9], "fair": [0.2, 0.8]}}
    assert "between_levels" not in certeq.confirm(listed, horizon=10, runs=2).to_dict()
