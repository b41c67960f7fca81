"""The floor and the coefficient of the biased strategies, against brute force and play."""

import math
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from floor_cases import CASES, checked
from hypothesis import given, settings
from oracles import play
from oracles.traps import divergence
from scipy.optimize import linprog

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.floors.horizons import losses_at_least
from certeq.checks.floors.stages import Stages
from certeq.model.rationals import to_fmpq
from certeq.strategies import families
from certeq.symbolic.strategies import STRATEGIES

BIASED = ("value-biased", "cost-biased")


def best_plain_plan(certificate, true, strategy):
    """The best floor over every choice of columns, where only the estimates in Lo are excused from paying."""
    laws = play.laws_of(certificate.to_dict()["game"])
    values = [claims.value for claims in certificate.parameters]
    levels = sorted(set(values))
    rivals = [k for k, value in enumerate(values) if value > values[true]]
    gaps = [levels.index(values[k]) - levels.index(values[true]) for k in rivals]
    profits = np.array(gaps if strategy == "cost-biased" else [1] * len(rivals))

    def stage(estimate, column):
        x = certificate.parameters[estimate].x_star
        cells = [(weight, row) for row, weight in enumerate(x) if weight]
        learnt = [sum(w * divergence(laws[true][i][column], laws[k][i][column]) for w, i in cells) for k in rivals]
        loss = play.one_stage_loss(laws, values, true, x, column)
        return learnt, 1e9 if values[estimate] < values[true] else float(loss)

    options = [[stage(estimate, j) for j in range(len(laws[0][0]))] for estimate in range(len(laws))]
    best = 0
    for chosen in product(*([option for option in each if option[1] >= 0] for each in options)):
        learnt, losses = map(np.array, zip(*chosen, strict=True))
        finite = np.isfinite(learnt).all(axis=0)
        if finite.any():
            best = max(best, -linprog(-profits[finite], learnt[:, finite], losses).fun)
    return best * float(certificate.exponent)


def worst_slope(certificate, true, exponent=1.5):
    """Limits on the value-biased slope from 1e6 to 1e12 stages. With one column, any opponent is the worst."""
    assert certificate.game.shape[2] == 1
    slope = certeq.simulate(
        certificate.game, true=f"t{true}", horizon=10**12, runs=400, seed=1, jobs=1, exponent=exponent
    ).slope
    return slope.mean - 4 * slope.standard_error, slope.mean + 4 * slope.standard_error


def test_inspection_is_logarithmic_although_no_learner_has_to_be():
    weak = certeq.check("inspection").parameters[0]
    for loss in (weak.value_biased, weak.cost_biased):
        assert loss.growth == "logarithmic"
        assert loss.log_floor <= loss.log_coefficient <= loss.log_floor * F("1.000001")
    assert weak.any_learner.log_coefficient == weak.any_learner.log_coefficient_upper == 0


@settings(max_examples=20)
@given(family=families(violating="C2", max_parameters=4, max_rows=3, max_columns=2))
def test_floors_lie_between_the_best_plain_plan_and_the_coefficient(family):
    certificate = certeq.check(replace(family, objective="maximize", pins=(None,) * len(family.names)))
    assert certeq.verify(certificate).errors == ()
    for (true, claims), strategy in product(enumerate(certificate.parameters), BIASED):
        loss = claims.loss_of(strategy)
        if not claims.C2:
            assert best_plain_plan(certificate, true, strategy) <= loss.log_floor * (1 + 1e-5) + 1e-9
        assert certificate.exponent * claims.any_learner.log_coefficient <= loss.log_floor * (1 + 1e-5)
        assert loss.log_floor <= loss.log_coefficient
        assert (loss.growth == "logarithmic") == (loss.log_floor > 0)
        assert (loss.growth == "bounded") == (loss.log_coefficient == 0)


@pytest.mark.parametrize("name", ["given away", "marked estimate"])
def test_a_loss_that_waiting_bounds_stops_growing(name):
    certificate, true = checked(name)
    claims = certificate.parameters[true]
    assert not claims.C2
    assert claims.value_biased.growth == claims.cost_biased.growth == "bounded"
    # A large exponent makes the loss settle sooner, and would make a true slope steeper.
    assert worst_slope(certificate, true, exponent=6)[1] < 6 * claims.value_biased.beta / 100


@pytest.mark.parametrize("name", ["marked rival", "one of two lasts", "another holds"])
def test_the_worst_case_grows_between_floor_and_coefficient(name):
    certificate, true = checked(name)
    loss = certificate.parameters[true].value_biased
    least, most = worst_slope(certificate, true)
    assert 0 < loss.log_floor <= most * 1.05
    assert least <= loss.log_coefficient * 1.05


def test_a_rival_that_waiting_reveals_leaves_the_coefficient():
    certificate = certeq.check(
        certeq.Family.bernoulli([[[0.5], [0.2], [0.2]], [[0.5], [0.8], [0.2]], [[0.4], [0.2], [0.9]]])
    )
    loss = certificate.parameters[0].value_biased
    assert loss.log_coefficient == pytest.approx(1.5 * 0.3 / (0.6 * math.log(4)), rel=1e-6)
    assert loss.log_floor == pytest.approx(loss.log_coefficient, rel=1e-6)
    assert loss.log_coefficient < 1.4 * loss.beta


@pytest.mark.parametrize("strategy", BIASED)
@pytest.mark.parametrize("name", ["inspection", "cut", "another holds", "ruled out first"])
def test_the_opponent_floor_wins_its_floor(name, strategy):
    certificate, true = checked(name)
    loss = certificate.parameters[true].loss_of(strategy)
    options = {"opponent": "floor", "horizon": 10**12, "runs": 400, "seed": 1, "jobs": 1}
    played = certeq.simulate(certificate.game, true=f"t{true}", strategy=strategy, **options)
    assert played.log_floor == loss.log_floor > 0
    assert played.slope.since == 10**6
    doubt = 4 * played.slope.standard_error
    assert 0.95 * loss.log_floor - doubt <= played.slope.mean <= 1.05 * loss.log_coefficient + doubt

    stages = Stages(solve_family(certificate.game), true)
    horizons = [point.stage for point in played.curve]
    floors = losses_at_least(stages, loss.witness.plan, STRATEGIES[strategy], to_fmpq(certificate.exponent), horizons)
    assert bool(floors) == (name in ("inspection", "cut"))
    assert all(floor <= p.loss + 4 * p.standard_error for floor, p in zip(floors, played.curve, strict=False))
    assert not floors or floors[-1] > 0.8 * loss.log_floor * math.log(1e12)


def test_the_floor_is_not_said_of_an_opponent_who_never_gives_up():
    # Off the way in, the plan's reply to a rival pays the learner, and the proof has player 2 play y* there.
    means = [
        [[0.5, 1, 0], [0, 0.5, 1], [0.5, 0, 0.25]],
        [[0.5, 0, 0], [0.25, 0.5, 0.75], [0.5, 0.5, 0.75]],
        [[1, 0.5, 0], [0.25, 0.5, 0.75], [0.5, 1, 0.75]],
        [[0.5, 0.25, 0], [0.5, 0, 0.75], [0.5, 0, 0.75]],
    ]
    played = certeq.simulate(certeq.Family.bernoulli(means), true="t3", opponent="floor", horizon=100, runs=5, seed=1)
    assert "The worst-case loss is at least 0.324·log n in the limit." in " ".join(str(played).split())


def test_a_learner_with_no_plan_meets_the_mix_of_the_floor_for_every_learner():
    played = certeq.simulate("safe-row", true="t0", strategy="mle", opponent="floor", horizon=100, runs=5, seed=1)
    assert (played.opponent, played.slope, played.log_floor) == ("floor", None, None)
    with pytest.raises(certeq.InputError, match='no floor is known for mle when "weak-scanner" is true'):
        certeq.simulate("inspection", true="weak-scanner", strategy="mle", opponent="floor")


def test_confirm_holds_the_slope_against_both_ends():
    findings = certeq.confirm("inspection", runs=100, seed=1, jobs=1).results
    (finding,) = [finding for finding in findings if finding.slope]
    assert (finding.parameter, finding.agrees, finding.slope.fits) == ("weak-scanner", True, True)
    assert 3 < finding.lower_bound < finding.loss < finding.bound


def test_confirm_refutes_a_floor_that_is_too_high(monkeypatch):
    from certeq.sim.confirmation import predictions

    def too_high(*arguments):
        return [3 * floor + 1 for floor in losses_at_least(*arguments)]

    monkeypatch.setattr(predictions, "losses_at_least", too_high)
    assert certeq.confirm("inspection", horizon=1000, runs=300, seed=1, jobs=1).refuted


def test_the_worst_case_starts_from_the_plan_where_the_search_gives_out():
    means = np.random.default_rng(0).integers(1, 100, (6, 3, 2)) / 100
    means[:, 0] = 0.5
    means[0, 1:] = 0.31
    family = certeq.Family.bernoulli(means)
    floor = certeq.check(family).parameters[0].value_biased.log_floor
    with pytest.raises(certeq.LimitError) as raised:
        certeq.worst_case(family, true="t0", horizon=10**12, effort=0.1)
    found = raised.value.result
    assert 0.8 * floor * math.log(1e12) < found.lower < found.upper


def test_the_verdict_tells_the_strategy_from_any_learner():
    said = " ".join(str(certeq.check("inspection")).split())
    assert 'at most 0.181·log n whichever parameter is true, and at least 0.18·log n when "weak-scanner"' in said
    assert "Another learner may do better: the floor that holds for every learner is 0." in said
    assert "left open" not in said


def test_costs_have_the_floors_of_their_negated_rewards():
    means, true = CASES["cut"]
    parameters = [{"bernoulli": (1 - np.array(game)).tolist()} for game in means]
    costs = certeq.check({"objective": "minimize", "parameters": parameters}).parameters[true]
    rewards = checked("cut")[0].parameters[true]
    assert costs.value_biased.log_floor == pytest.approx(rewards.value_biased.log_floor, rel=1e-6)
    assert costs.any_learner.log_coefficient == pytest.approx(rewards.any_learner.log_coefficient, rel=2e-3)


@pytest.mark.parametrize(
    ("game", "divergence"),
    [
        ({"sd": 2, "parameters": [{"gaussian": [[3], [1]]}, {"gaussian": [[3], [4]]}]}, 9 / 8),
        ({"parameters": [{"poisson": [[3], [1]]}, {"poisson": [[3], [4]]}]}, 3 - math.log(4)),
    ],
)
def test_named_laws_have_the_floors_of_their_divergences(game, divergence):
    certificate = certeq.check(game)
    claims = certificate.parameters[0]
    best = claims.any_learner
    assert [best.log_coefficient, best.log_coefficient_upper] == pytest.approx([2 / divergence] * 2, rel=1e-7)
    assert claims.value_biased.log_floor == pytest.approx(3 / divergence, rel=1e-7)
    assert certeq.verify(certificate).errors == ()


def test_one_reply_serves_all_the_estimates_that_share_an_x_star():
    means = [[[0.5], [low]] for low in (0.1, 0.2, 0.3, 0.4, 0.9)]
    certificate = certeq.check(certeq.Family.bernoulli(means))
    assert [len(claims.value_biased.witness.plan.replies) for claims in certificate.parameters[:4]] == [1] * 4
    assert certeq.verify(certificate).errors == ()


def test_a_way_in_is_sought_among_ratios_beyond_the_range_of_floats():
    means, true = CASES["another holds"]
    rare = F(1, 10**400)
    family = certeq.Family.bernoulli([[[rare if mean == 0.25 else mean] for (mean,) in game] for game in means])
    certificate = certeq.check(family)
    assert certificate.parameters[true].value_biased.growth != "bounded"
    assert certeq.verify(certificate).errors == ()


def test_a_way_in_is_found_in_a_large_grid_where_only_a_late_rival_has_one():
    levels = product([0.25, 0.5, 0.75, 0], [0.25, 0.75, 1, 0], [1, 0, 0.25], [0.75, 0.5, 0, 0.25])
    means = [[[b, b, a], [c, c, d], [d, d, 1]] for a, b, c, d in levels]
    certificate = certeq.check(certeq.Family.bernoulli(means))
    claims = certificate.parameters[means.index([[0.75, 0.75, 0.5], [1, 1, 0.5], [0.5, 0.5, 1]])]
    assert claims.value_biased.growth == claims.cost_biased.growth == "logarithmic"
    assert certeq.verify(certificate).errors == ()
