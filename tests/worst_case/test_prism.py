"""The exported decision process, as Storm solves it."""

import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known import ESTIMATORS, FAMILIES

import certeq
from certeq.strategies import families
from certeq.symbolic.strategies import Estimator


def by_storm(model, folder):
    stormpy = pytest.importorskip("stormpy", "2")
    (folder / "model.prism").write_text(model)
    program = stormpy.parse_prism_program(str(folder / "model.prism"))
    wanted = stormpy.parse_property('Rmax=? [ F "done" ]', program)
    built = stormpy.build_model(program, wanted)
    assert not list(built.labeling.get_states("deadlock"))
    offset = Fraction(re.search(r"^// offset: (.*)$", model, re.MULTILINE)[1])
    return stormpy.model_checking(built, wanted).get_value(built.initial_states[0]) - offset


@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"near-tie"}))
def test_storm_finds_the_known_worst_cases(name, tmp_path):
    case = FAMILIES[name]
    family = certeq.load(case["game"])
    for true in family.names:
        for strategy, known in case[true]["worst_case_loss"].items():
            model = certeq.export(family, "prism", true=true, strategy=strategy, horizon=case[true]["horizon"])
            assert by_storm(model, tmp_path) == pytest.approx(float(Fraction(known)), abs=1e-9)


@settings(max_examples=25)
@given(families(max_parameters=4), st.sampled_from(ESTIMATORS), st.sampled_from(["3/2", "2"]))
def test_storm_agrees_on_random_families(tmp_path_factory, family, strategy, exponent):
    options = {"true": family.names[-1], "strategy": strategy, "horizon": 4, "exponent": exponent}
    found = by_storm(certeq.export(family, "prism", **options), tmp_path_factory.mktemp("storm"))
    assert found == pytest.approx(float(certeq.worst_case(family, exact=True, **options).upper), abs=1e-9)


@settings(max_examples=15)
@given(families(min_parameters=3, max_parameters=4), st.sampled_from([(0, 2), (2, 0), (1, 1)]))
def test_storm_agrees_on_an_estimator_with_other_biases(tmp_path_factory, family, biases):
    toy = Estimator(name="toy", label="toy", weight=biases[0], allowance=biases[1])
    options = {"true": family.names[-1], "strategy": toy, "horizon": 4}
    found = by_storm(certeq.export(family, "prism", **options), tmp_path_factory.mktemp("storm"))
    assert found == pytest.approx(float(certeq.worst_case(family, exact=True, **options).upper), abs=1e-9)


def test_a_game_that_doubles_would_play_wrongly_is_refused(cli):
    ended = cli("export", "near-tie", "--to", "prism", "--true", "t0", "--horizon", 5)
    assert (ended.code, ended.out) == (3, "")
    assert "doubles" in ended.err


def test_names_stay_inside_comments():
    def code(name):
        game = {"columns": [name], "parameters": [{"name": name, "bernoulli": [[0.5]]}]}
        lines = certeq.export(game, "prism", true=name, horizon=2).splitlines()
        return [line for line in lines if not line.startswith("//")]

    assert code('a"\nendmodule\rconst int x = 1;\u2028*/') == code("plain")


def test_the_command_needs_a_true_parameter_and_a_horizon_for_prism_alone(cli, tmp_path):
    assert "--true and --horizon" in cli("export", "inspection", "--to", "prism", "--true", "weak-scanner").err
    assert cli("export", "inspection", "--to", "csv", "--horizon", 5).code == 2
    assert cli("export", "informative", "--true", "t1", "--horizon", 5, "-o", tmp_path / "play.prism").code == 0
    assert (tmp_path / "play.prism").read_text() == certeq.export("informative", "prism", true="t1", horizon=5)
