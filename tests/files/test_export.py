import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from known import FAMILIES

import certeq
from certeq import InputError, load
from certeq.files.writing import LeftOut
from certeq.model.normal_form import normal_form

pytestmark = pytest.mark.filterwarnings("ignore::certeq.files.writing.LeftOut")

COUNTS = [{"name": "a", "counts": [[[9, 20], [200, 200]]]}, {"name": "b", "counts": [[[11, 20], [3, 200]]]}]
GAMES = {
    "counts": {"parameters": COUNTS},
    "counted costs": {"objective": "minimize", "outcomes": [[[-1.125, "-2@x"]], "1/3"], "parameters": COUNTS},
    "signals": {"parameters": [{"distributions": [[{"-1@a@b": "1/3", "-1@=c": "1/3", "1.125": "1/3"}]]}]},
    "a long decimal": {"parameters": [{"deterministic": [["3333333333333333/10000000000000000", "1e30"]]}]},
    "one pin": {"parameters": [{"bernoulli": [[0.5], [0.5]]}, {"deterministic": [[1], [1]], "x_star": [0, 1]}]},
} | {name: case["game"] for name, case in FAMILIES.items()}


@pytest.mark.parametrize("to", ["json", "yaml", "csv"])
@pytest.mark.parametrize("name", GAMES)
def test_a_game_comes_back_from_its_export(saved, name, to):
    family = load(GAMES[name])
    back = load(saved(f"g.{to}", certeq.export(family, to)))
    assert normal_form(back) == normal_form(family)
    if family.measurements:
        assert normal_form(load(back, pool=1)) == normal_form(load(family, pool=1))


NAMES = st.text("a1 ,;\t\r\n\x85\"'\\=-@#:é<{.", min_size=1, max_size=5).filter(lambda name: name == name.strip())


@pytest.mark.parametrize("to", ["json", "yaml", "csv"])
@given(st.lists(NAMES | st.sampled_from(["no", "row", "<<", "[1,2, 3,4]"]), min_size=2, max_size=2, unique=True))
def test_any_names_come_back(saved, to, names):
    family = certeq.Family.deterministic([[[1, -2], ["1/3", 4]]], rows=names, columns=names[::-1])
    back = load(saved(f"g.{to}", certeq.export(family, to)))
    assert (back.rows, back.columns, back.payoffs(0)) == (family.rows, family.columns, family.payoffs(0))


@pytest.mark.parametrize("to", ["json", "yaml"])
def test_symbols_come_back(saved, to):
    parameters = [{"bernoulli": [["1 - p/2", "p**2"]], "outcomes": ["c", [["c", "-1/(1 + c)@x"]]]}]
    game = {"symbols": {"p": [0, 1], "c": ["1/3", 2]}, "parameters": parameters}
    back, point = saved(f"g.{to}", certeq.export(game, to)), {"p": "2/7", "c": "3/5"}
    assert load(back).symbols == load(game).symbols
    assert normal_form(load(back, set=point)) == normal_form(load(game, set=point))
    with pytest.raises(InputError, match="--set"):
        certeq.export(game, "csv")


def test_other_yaml_readers_see_names_as_text():
    family = certeq.Family.bernoulli([[[0.5], [0.25]]], rows=["no", "2"])
    assert yaml.safe_load(certeq.export(family, "yaml"))["rows"] == ["no", "2"]


def test_what_a_format_leaves_out_is_named():
    with pytest.warns(LeftOut) as notes:
        certeq.export("mail-filter", "nfg", true="good-scanner")
    assert "only the mean" in str(notes[0].message) and "sign changed" in str(notes[1].message)
    with pytest.warns(LeftOut, match="--pool 1/20"):
        certeq.export("field-trial", "json", pool=0.05)


def test_the_command_writes_a_file_but_never_over_its_input(cli, tmp_path):
    path = tmp_path / "game.json"
    assert cli("export", "inspection", "-o", path).code == 0
    assert cli("export", path, "--to", "csv", "-o", path).code == 2
    assert cli("export", "inspection", "--to", "nfg", "-o", path).code == 2
    assert json.loads(path.read_text())["name"] == "Border inspection"
    ended = cli("export", path, "--to", "csv")
    assert ended.out.startswith("parameter,row,column,reward,probability") and "name" in ended.err
