"""The engines against exact enumeration, and leaping against stepping."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from known import ESTIMATORS, FAMILIES
from oracles import play
from scipy import stats

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.checks.traps import find_trap
from certeq.model.rationals import to_fractions
from certeq.sim.engine.leaping import Leaping
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.sim.runs.runner import Runner
from certeq.symbolic.strategies import STRATEGIES


def solved_parts(game):
    solved = solve_family(certeq.load(game))
    return play.laws_of(game), to_fractions(solved.values), [to_fractions(mix) for mix in solved.x_star]


def assert_near(result, exact):
    assert abs(result.loss - exact) <= 4.5 * result.standard_error + 1e-4 * abs(exact) + 1e-12


def best_reply(laws, values, x_star, true):
    columns = range(len(laws[0][0]))

    def reply(estimate):
        best = max(columns, key=lambda j: play.one_stage_loss(laws, values, true, x_star[estimate], j))
        return [int(j == best) for j in columns]

    return reply


@pytest.mark.parametrize("seed", range(36))
def test_means_agree_with_exact_enumeration(seed):
    rng, strategy = random.Random(seed), ESTIMATORS[seed % 3]
    game, true = play.random_game(rng), rng.randrange(3)
    parts = solved_parts(game)
    name, reply = ("best-reply", best_reply(*parts, true)) if seed % 2 else ("mix:1/4,3/4", lambda _: (0.25, 0.75))
    exact = play.expected_losses(*parts, true, strategy, reply, 8)
    options = {"strategy": strategy, "opponent": name, "horizon": 8, "runs": 20_000, "seed": seed, "bounds": False}
    for point in certeq.simulate(game, true=f"t{true}", **options).curve:
        assert_near(point, exact[point.stage - 1])


@pytest.mark.parametrize(("name", "true"), [("safe-row", 0), ("near-tie", 1), ("same-mean", 0), ("jammer", 1)])
def test_means_agree_with_enumeration_over_horizons_that_leap(name, true):
    parts = solved_parts(game := FAMILIES[name]["game"])
    horizon = 14 if name in ("near-tie", "jammer") else 70
    strategy = "mle" if name == "near-tie" else "value-biased"
    exact = play.expected_losses(*parts, true, strategy, best_reply(*parts, true), horizon)
    assert_near(
        certeq.simulate(game, true=f"t{true}", strategy=strategy, horizon=horizon, runs=5000, seed=1), exact[-1]
    )


def bernoulli(*means):
    return certeq.Family.bernoulli(list(means))


def rare(*chances):
    return {
        "distributions": [[{"0": "1/2", "1": "1/2"}, dict(zip(("0", "1", "2"), law, strict=True))] for law in chances]
    }


LEAPS = {
    "close laws": (bernoulli([[0.5], [0.48]], [[0.53], [0.56]], [[0.46], [0.47]]), "best-reply"),
    "few stages inform": (bernoulli([[0.5, 0.5], [0.5, 0.45]], [[0.5, 0.56], [0.5, 0.58]]), "mix:0.7,0.3"),
    "a rare outcome rules out the leader": (
        certeq.load(
            {
                "parameters": [
                    {"name": "t0", **rare(("0.5", "0.497", "0.003"), ("0.6", "0.397", "0.003"))},
                    {"name": "t1", **rare(("0.49", "0.51", "0"), ("0.48", "0.52", "0"))},
                    {"name": "t2", **rare(("0.46", "0.53", "0.01"), ("0.55", "0.45", "0"))},
                ]
            }
        ),
        "uniform",
    ),
    "a grid, in which dropped rivals leave cells quiet": (
        bernoulli(*([[0.1, a], [b, 0.1], [c, c]] for a in (0.8, 0.3) for b in (0.8, 0.3) for c in (0.35, 0.2, 0.48))),
        "uniform",
    ),
    "a walk that a wrong estimate interrupts": (
        bernoulli([[0.5], [0.3]], [[0.47], [0.6]], [[0.53], [0.3]], [[0.9], [0]]),
        "best-reply",
    ),
    "two close cells, whose blocks are halved": (
        bernoulli([[0.3, 0.6]], [[0.33, 0.62]], [[0.28, 0.56]], [[0.3, 0.65]]),
        "uniform",
    ),
    "a standing tie": (bernoulli([[0.5], [0.4]], [[0.5], [0.6]], [[0.55], [0.7]], [[0.5], [0.4]]), "best-reply"),
}


@pytest.mark.parametrize("strategy", ESTIMATORS)
@pytest.mark.parametrize("case", LEAPS)
def test_leaping_agrees_in_distribution_with_stepping(case, strategy):
    family, opponent = LEAPS[case]
    environment = Environment(solve_family(family), "t0")
    leapt, stepped = (
        Runner(3000, runs, seed).sample(
            environment,
            Leaping(environment, STRATEGIES[strategy], fmpq(3, 2), read_opponent(opponent, environment), leaps),
        )
        for runs, seed, leaps in ((5000, 1, True), (1000, 2, False))
    )
    assert leapt.last_wrong.max() > 50
    for ours, theirs in ((leapt.losses[-1], stepped.losses[-1]), (leapt.last_wrong, stepped.last_wrong)):
        assert stats.ks_2samp(ours.round(6), theirs.round(6), method="asymp").pvalue > 1e-3


def test_a_fatal_outcome_comes_at_a_geometric_time_however_late():
    # The first parameter leads until the first success, which it excludes.
    result = certeq.simulate(bernoulli([[0]], [[1e-9]]), true="t1", strategy="mle", horizon=1e12, runs=4000, seed=1)
    assert result.last_wrong.quantiles["0.5"] == pytest.approx(1e9 * np.log(2), rel=0.1)
    assert result.estimates["t0"] == pytest.approx(1e-3, rel=0.08)


@pytest.mark.parametrize("strategy", ESTIMATORS)
def test_a_world_off_the_list_agrees_with_enumeration(strategy):
    parts = solved_parts(game := FAMILIES["informative"]["game"])
    world = {"parameters": [FAMILIES["safe-row"]["game"]["parameters"][1] | {"name": "real"}]}
    real = play.laws_of(world)[0], Fraction(2, 3)
    exact = play.expected_losses(*parts, 0, strategy, lambda _: (0, 1), 14, world=real)
    options = {"strategy": strategy, "opponent": "column:1", "horizon": 14, "runs": 20_000, "seed": 1}
    result = certeq.simulate(game, true="real", world=world, **options)
    assert_near(result, exact[-1])
    assert result.curve[-1].bound is result.last_wrong is None


@pytest.mark.parametrize("strategy", ["mle", "thompson", lambda family, rng: certeq.Learner(family)])
def test_a_world_that_no_parameter_explains_is_a_clear_error(strategy):
    with pytest.raises(certeq.InputError, match=r"no parameter|ruled out"):
        certeq.simulate(bernoulli([[0]], [[1]]), true="t0", strategy=strategy, world=bernoulli([[0.5]]), seed=1)


@pytest.mark.parametrize("opponent", ["column:1", lambda history: 1])
def test_exp3_agrees_with_enumeration(opponent):
    laws, values, _ = solved_parts(game := FAMILIES["jammer"]["game"])
    result = certeq.simulate(game, true="t1", strategy="exp3", opponent=opponent, horizon=5, runs=3000, seed=1)
    assert_near(result, play.exp3_losses(laws[1], values[1], 1, 5))


@pytest.mark.parametrize("name", ["informative", "same-mean", "trap-behind-the-truth"])
def test_thompson_sampling_agrees_with_enumeration(name):
    parts = solved_parts(game := FAMILIES[name]["game"])
    result = certeq.simulate(game, true="t1", strategy="thompson", horizon=4, runs=20_000, seed=1)
    assert_near(result, play.thompson_losses(*parts, 1, 4))


def test_ucb_tries_a_bad_row_as_often_as_its_bonus_says():
    horizon, visits, loss = 500, [0, 0], 0
    for _ in range(horizon):
        bonuses = [np.sqrt(2 * np.log(2 * horizon**2 * 2) / max(1, n)) for n in visits]
        row = int(bonuses[1] > bonuses[0] + (visits[0] > 0))
        visits[row], loss = visits[row] + 1, loss + 4 * row
    game = certeq.Family.deterministic([[[7], [3]]])
    assert certeq.simulate(game, true="t0", strategy="ucb", horizon=horizon, runs=2).loss == pytest.approx(loss)


@pytest.mark.parametrize(("name", "opponent"), [("late-trap", "trap"), ("informative", "hide"), ("jammer", "uniform")])
def test_a_learner_driven_from_python_loses_what_the_engine_does(name, opponent):
    strategies = ["mle", lambda family, rng: certeq.Learner(family, "mle")]
    result = certeq.simulate(name, true="t0", strategy=strategies, opponent=opponent, horizon=12, runs=700, seed=1)
    compiled, driven = result.strategies
    assert abs(compiled.loss - driven.loss) < 4 * np.hypot(compiled.standard_error, driven.standard_error)
    assert driven.estimates["t0"] == pytest.approx(compiled.estimates["t0"], abs=0.06)


@pytest.mark.parametrize(("name", "true"), [("late-trap", 0), ("trap-behind-the-truth", 1), ("jammer", 0)])
def test_the_trap_takes_what_its_proof_promises(name, true):
    trap = find_trap(solve_family(family := certeq.load(FAMILIES[name]["game"])), true)
    result = certeq.simulate(family, true=f"t{true}", strategy="mle", opponent="trap", horizon=1e9, runs=5000, seed=1)
    assert result.loss + 4 * result.standard_error >= trap.loss_at_least(10**9) > 0


@pytest.mark.parametrize(
    ("means", "columns"),
    [
        # Wrong estimate: the column that hides it. Right: the one that hides the rival, not the one that loses as much.
        ([[[0.5, 0.5]], [[0.9, 0.5]], [[0.9, 0.6]]], [1, 1, 1]),
        # A column with a negative loss is out, however well it hides.
        ([[[0.5, 0.7]], [[0.9, 0.7]]], [0, 0]),
        # Equal information: the larger loss.
        ([[[0.5, 0.5], [0.4, 0.3]], [[0.1, 0.1], [0.4, 0.3]]], [0, 1]),
        # Laws 1e-20 apart tell more than equal ones.
        ([[[0.5, 0.5]], [["0.50000000000000000001", 0.5]]], [0, 1]),
    ],
)
def test_hide_takes_the_least_informative_column_that_gives_up_no_loss(means, columns):
    environment = Environment(solve_family(bernoulli(*means)), "t0")
    assert [reply.index(1) for reply in read_opponent("hide", environment).replies] == columns
