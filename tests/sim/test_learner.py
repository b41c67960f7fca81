import json
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from known import ESTIMATORS, FAMILIES
from oracles import play

import certeq
from certeq.checks.conditions.solved import solve_family
from certeq.model.rationals import to_fractions
from certeq.sim.engine.leaping import Leaping
from certeq.sim.engine.state import estimate_after
from certeq.sim.engine.tables import tables_of
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import read_opponent
from certeq.symbolic.strategies import STRATEGIES

games = st.sampled_from([case["game"] for case in FAMILIES.values()]) | st.integers(0, 10**6).map(
    lambda seed: play.random_game(random.Random(seed), parameters=4)
)


def engine_in(family, true, strategy, exponent=Fraction(3, 2)):
    environment = Environment(solve_family(family), true)
    engine = Leaping(
        environment, STRATEGIES[strategy], fmpq(*exponent.as_integer_ratio()), read_opponent("uniform", environment)
    )
    return environment, engine, tables_of(environment).kinds


@given(games, st.sampled_from(ESTIMATORS), st.sampled_from([Fraction(3, 2), Fraction(2)]), st.integers(0, 10**6))
def test_the_learner_the_engine_and_the_paper_agree_on_every_history(game, strategy, exponent, seed):
    rng, family, laws = random.Random(seed), certeq.load(game), play.laws_of(game)
    environment, engine, kinds = engine_in(family, rng.choice(family.names), strategy, exponent)
    learner, values = certeq.Learner(family, strategy, exponent=exponent), to_fractions(environment.solved.values)
    likelihoods, counts = (Fraction(1),) * len(laws), np.zeros(kinds.max() + 1, np.int64)
    with engine.new_state() as state:
        for stage in range(1, 30):
            expected = play.estimate(strategy, likelihoods, stage, values, exponent)
            assert (learner.estimate, estimate_after(state, counts, stage)) == (family.names[expected], expected)
            row, column, outcome, *_ = environment.events[k := rng.randrange(len(kinds))]
            likelihoods = play.updated(laws, likelihoods, row, column, str(outcome))
            counts[kinds[k]] += 1
            learner.observe(row, column, str(outcome))
            if stage % 10 == 0:
                learner = certeq.Learner.from_json(family, learner.to_json())


@pytest.mark.parametrize(("late", "expected"), [(-1, "t0"), (0, "t1"), (1, "t1")])
def test_a_tie_with_the_bias_is_found_after_a_trillion_stages(late, expected):
    # The ratio is 2^60, which K_t reaches at t = 2^40 exactly. The successes and failures beyond that cancel.
    family, stage, pairs = certeq.load("safe-row"), 2**40 + late, 10**11
    seen = [[1, 0, "0", pairs + 60], [1, 0, "1", pairs], [0, 0, "0", stage - 61 - 2 * pairs]]
    saved = json.loads(certeq.Learner(family).to_json()) | {"stage": stage, "counts": seen}
    assert certeq.Learner.from_json(family, json.dumps(saved)).estimate == expected
    environment, engine, kinds = engine_in(family, "t0", "value-biased")
    counts, places = (
        np.zeros(kinds.max() + 1, np.int64),
        [[e.row, e.column, str(e.outcome)] for e in environment.events],
    )
    for *event, count in seen:
        counts[kinds[places.index(event)]] += count
    with engine.new_state() as state:
        assert family.names[estimate_after(state, counts, stage)] == expected


def test_probabilities_beyond_the_range_of_floats_still_decide():
    tiny = Fraction(1, 10**400)
    learner = certeq.Learner(
        certeq.Family.bernoulli([[[tiny], [Fraction(1, 2)]], [[2 * tiny], [Fraction(1, 2) - tiny]]]), "mle"
    )
    estimates = []
    for row, reward in ((1, 0), (1, 1), (0, 1)):
        learner.observe(row, 0, reward)
        estimates.append(learner.estimate)
    assert estimates == ["t1", "t0", "t1"]


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ((0, 0, 5), "no parameter allows the reward"),
        ((0, 0, 0), "earlier stages ruled out"),
        ((2, 0, 1), "no row 2"),
        ((-1, 0, 1), "no row -1"),
        ((0, "left", 1), "unknown column"),
        ((0, 0, [1]), "not a number"),
        (([0], 0, 1), "unknown row"),
        ((0, 0, float("nan")), "reward"),
    ],
)
def test_a_bad_observation_is_an_error_that_changes_nothing(observation, message):
    learner = certeq.Learner(certeq.Family.bernoulli([[[1], [0.5]], [[0], [0.5]]]))
    learner.observe(0, 0, 1)
    before = learner.to_json(), learner.estimate
    with pytest.raises(certeq.InputError, match=message):
        learner.observe(*observation)
    assert (learner.to_json(), learner.estimate) == before


def test_an_observation_may_be_spelt_in_any_usual_way():
    saved = set()
    for spelling in ((1, 1, 1), ("road", "road", "1"), (np.int64(1), "1", np.float64(1)), (1, 1, np.True_)):
        learner = certeq.Learner("inspection")
        learner.observe(*spelling)
        saved.add(learner.to_json())
    assert len(saved) == 1


def test_actions_follow_the_mixed_action():
    learner, rng = certeq.Learner("informative", "mle"), np.random.default_rng(1)
    assert learner.mixed_action == (Fraction(3, 4), Fraction(1, 4))
    assert np.mean([learner.act(rng) for _ in range(4000)]) == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stage": 7}, "damaged"),
        ({"counts": [[0, 0, "1", -1]]}, "positive count"),
        ({"counts": [[0, 0, "7", 1]]}, "no parameter allows"),
        ({"game_digest": "other"}, "another game"),
        ({"strategy": "ucb"}, '"horizon" is missing'),
        ({"strategy": "mel"}, "unknown strategy"),
        ({"exponent": "1"}, "out of range"),
    ],
)
def test_a_damaged_state_is_refused(change, message):
    saved = json.loads(certeq.Learner("jammer").to_json())
    with pytest.raises(certeq.InputError, match=message):
        certeq.Learner.from_json("jammer", json.dumps(saved | change))


def test_replay_gives_the_estimate_after_each_logged_stage(cli, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("row,column,reward\nroad,road,1\nroad,road,0\n1,1,0\n")
    ended = cli("replay", "inspection", "--log", log, "--strategy", "mle", "--json", "-o", tmp_path / "out.csv")
    stages = json.loads(ended.out)["stages"]
    assert [stage["estimate"] for stage in stages] == ["strong-scanner", "weak-scanner", "weak-scanner"]
    assert stages[0]["mixed_action"] == ["7/12", "5/12"]
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 4
    assert "changed 2 times" in cli("replay", "inspection", "--log", log, "--strategy", "mle").out
    assert cli("replay", "inspection", "--log", log, "-o", log).code == 2
    log.write_text("row,column,reward\nroad,road,1\nroad,road,3\n")
    ended = cli("replay", "inspection", "--log", log)
    assert ended.code == 2
    assert "log.csv: line 3: no parameter allows" in ended.err
