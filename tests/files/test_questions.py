"""Files with two readings get a question that names what settles it, and that does settle it."""

import re
from fractions import Fraction
from pathlib import Path

import openpyxl
import pytest

import certeq
from certeq import InputError
from certeq.files.logs import read_log

TABLES = Path(__file__).parent / "tables"


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("pandas-header.csv", "--labels columns", "0"),
        ("year-header.csv", "--labels both", "7/4"),
        ("margins.csv", "--totals both", "7/4"),
        ("cost-corner.csv", "--objective minimize", "2"),
        ("units.csv", "--labels rows", "2"),
        ("blank-diagonal.csv", "--diagonal 1/2", "1/2"),
        ("unknown-header.csv", "--header signal=observed", "1"),
        ("unknown-header.csv", "--ignore observed", "1"),
    ],
)
def test_the_option_in_the_question_settles_it(cli, name, option, value):
    asked = cli("solve", TABLES / name)
    assert asked.code == 2 and option in asked.err
    assert f'"value": "{value}"' in cli("solve", TABLES / name, "--json", *option.split()).out


@pytest.mark.parametrize(
    ("name", "doubt"),
    [
        ("two-matrices.csv", "gap before line 4"),
        ("spaces-and-commas.txt", '"sep= "'),
        ("thousands.yaml", "[1,500, 900]"),
        ("rounded-third.csv", "0.666666667 may be 2/3 rounded"),
    ],
)
def test_a_doubt_that_an_edit_settles_is_named(cli, name, doubt):
    asked = cli("check", TABLES / name, "--require", "C1")
    assert asked.code == 2 and doubt in asked.err


def test_a_declared_space_leaves_the_commas_in_the_numbers(saved):
    path = saved("m.txt", "sep= \n" + (TABLES / "spaces-and-commas.txt").read_text())
    assert str(certeq.load(path).payoffs(0).entries()) == "[3/2, 2003/10, 5/2, 1007/10]"


def test_a_signal_changes_the_verdict():
    path = TABLES / "unknown-header.csv"
    assert certeq.check(path, header={"signal": "observed"}, bounds=False).conditions.C2
    assert not certeq.check(path, ignore=["observed"], bounds=False).conditions.C2


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        (",l,r,Total:\na,4,1,5\nb,1,2,3", "--totals column"),
        (",l,r\na,4,1\nb,1,2\nc,2,2\nMittel,2.33,1.67", "mean.*--totals row"),
        (",l,r,row min\na,4,1,1\nb,1,2,1\ncol max,4,2,", "maximum.*minimum.*--totals both"),
        ("4,1,1\n1,2,1\n4,2", "--totals both"),
        ("4,1\n1,2\n5,3", "row 2 looks like the sum"),
        (",l,r,All\na,4,1,3.1\nb,1,2,1.2\nAll,2.9,1.4,2.2", "--totals both"),
        (",l,r\nalle,7,6\na,4,1\nb,1,2\nc,2,3", "Remove any totals"),
        (",l,r,s,m\na,4,2,6,3\nb,1,7,8,4", "Remove any totals"),
        ("#N/D,1\n#N/B,2", "spoilt"),
        (",x,y\na,,\nb,1,2\nc,4,1", 'line 2: "a" has no numbers'),
        ("Err:502,1\nErr:503,2", "spoilt"),
        ("USD 4,1\nUSD 1,2", "has a unit"),
        ("4 kg,1 kg\n1,2", "has a unit"),
        (",x,y\na,tbd,tbd\nb,1,2", "lines 1 and 2 both hold only words"),
        (",x,y\na,4,1\nb,1,2\nc,tbd,tbd", "line 4.*not a number"),
        (",x,y\n\na,4,1\n\nb,1,2\n\nc,,", "line 7.*empty"),
        ("1,500 200,300\n2,500 100,700", "split at spaces"),
        ("4,1,,5,6\n1,2,,7,8", "gap before column 4"),
        (",x,y\na,4,1\nb,1,2\n\n,x,y\na,5,6\nb,7,8", "gap"),
        ("a,4,1\nb,1,2\na,5,6\nb,7,8", 'two rows are named "a"'),
        ("i,j,payoff\n0,0,4\n0,1,1\n1,0,1\n1,1,2", "long table"),
        ("9,1,2\n1,4,1\n2,1,3", "--labels both"),
        ("| 4 | 1 |\n|---|---|\n| 1 | 2 |", "--labels columns; if not, --labels none"),
        ("totalCost,x,y\na,1,2", "costs or rewards"),
        ("cost_left,cost_right\n1,2", "costs or rewards"),
        ("4,1\n1,2\n\nAll entries are losses", "costs or rewards"),
        ("scenario,row,column,reward\na,r,c,1\nb,r,c,2", "--header parameter=scenario"),
        (",a,b\na,-,60\nb,40,-", "--diagonal 50"),
        (",a,b\nb,3,x\na,x,-3", "--diagonal 0"),
    ],
)
def test_each_kind_of_doubt_gets_a_question(saved, content, doubt):
    with pytest.raises(InputError, match=doubt):
        certeq.load(saved("m.csv", content))


@pytest.mark.parametrize(
    "content",
    [
        "0,1\n1,0",
        "1,2\n3,4",
        "r1,0,1\nr2,1,0",
        "costume,x,y\n4k,0,1\n1k,1,0",
        "```\n|---|---|---|\r| a | 0 | 1 |\r| b | 1 | 0 |\n```\n",
        "# Run 7\n0 1\n1 0\n# end",
        "Table 1: payoffs\n\n| | **l** | **r** |\n|-|:-:|-:|\n| **a\\|b** | 0 | 1 |\n| c | 1 | 0 |\n\nSee above.",
    ],
)
def test_a_small_game_with_one_reading_is_read(saved, content):
    assert certeq.load(saved("m.txt", content)).shape == (1, 2, 2)


def test_the_name_of_a_sheet_or_a_file_raises_a_doubt_about_costs(saved):
    book = openpyxl.Workbook()
    book.active.title = "Costs"
    book.active.append([4, 1])
    book.save(path := saved("m.xlsx", ""))
    for source in (path, saved("losses.csv", "4,1")):
        with pytest.raises(InputError, match="costs or rewards"):
            certeq.load(source)
        assert certeq.solve(source, objective="minimize").value == 4


def test_an_option_never_overrules_the_game_or_takes_a_stray_value():
    for reading in ({"objective": "maximize"}, {"labels": "top"}, {"encoding": "hex"}, {"diagonal": "x"}):
        with pytest.raises(InputError, match=next(iter(reading))):
            certeq.load("mail-filter", **reading)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", (TABLES / "blank-diagonal.csv").read_text()),
        ("m.csv", ",0.3,0.6\n0.7,,0.4\n0.4,0.6"),
        ("m.csv", "vs;cat;ant;bee\nant;60%;—;30%\nbee;40%;70%;—\ncat;—;40%;60%"),
        ("m.csv", "row,column,reward\na,b,0.3\na,c,0.6\nb,a,0.7\nb,c,0.4\nc,a,0.4\nc,b,0.6"),
        ("m.yaml", "parameters: [{bernoulli: [[~, 0.3, 0.6], [0.7, ~, 0.4], [0.4, 0.6, ~]]}]"),
    ],
)
def test_a_matchup_table_takes_its_diagonal_from_the_user(saved, name, content):
    with pytest.raises(InputError, match=r"--diagonal 1/2\.$"):
        certeq.load(saved(name, content))
    assert certeq.solve(saved(name, content), diagonal=0.5).x_star == (Fraction(1, 4), Fraction(1, 4), Fraction(1, 2))


def test_harmless_columns_are_left_out(saved):
    assert certeq.load(TABLES / "dated-counts.csv").measurements.trials.item() == 10
    table = "id,parameter,row,column,reward,note,site\n7,a,r,c,1,late,Oslo\n8,b,r,c,2,,Oslo"
    assert certeq.load(saved("g.csv", table)).names == ("a", "b")


def test_the_output_says_what_was_read(cli):
    for command in ("solve", "check"):
        printed = " ".join(cli(command, TABLES / "markdown-table.txt").out.split())
        assert "Read as 2 rows (up, down) × 2 columns (left, right). The rows maximise the reward." in printed
    assert certeq.solve(TABLES / "markdown-table.txt").value == Fraction(3, 2)


def test_the_options_reach_verify_and_sweep(cli, tmp_path):
    game = [TABLES / "blank-diagonal.csv", "--diagonal"]
    assert cli("check", *game, "1/2", "-o", tmp_path / "c.json").code == 0
    assert cli("verify", tmp_path / "c.json", "--game", *game, "1/2").code == 0
    assert cli("verify", tmp_path / "c.json", "--game", *game, "0").code == 1
    assert '"blank-diagonal": "1/2"' in cli("sweep", *game, "1/2", "--jobs", 1).out


def test_a_log_may_count_its_stages(saved):
    assert len(certeq.replay("inspection", log=TABLES / "counted-log.csv").stages) == 520
    log = saved("log.csv", (TABLES / "counted-log.csv").read_text().replace("count", "Anzahl"))
    with pytest.raises(InputError, match="--header count=anzahl"):
        certeq.replay("inspection", log=log)
    assert len(certeq.replay("inspection", log=log, header={"count": "anzahl"}).stages) == 520
    assert len(certeq.replay("inspection", log=log, ignore="Anzahl").stages) == 2
    with pytest.raises(InputError, match="--ignore count"):
        certeq.replay("inspection", log=saved("log.csv", "count,row,column,reward\n1,0,0,1\n2,0,0,0"))
    with pytest.raises(InputError, match="past the limit"):
        certeq.replay("inspection", log=saved("log.csv", "row,column,reward,count\n0,0,1,1e12"))


def test_a_log_with_headers_of_its_own_is_read_once_they_are_named(cli):
    command = ["replay", "safe-row", "--log", TABLES / "click-log.csv"]
    asked = cli(*command)
    assert asked.code == 2 and '"item_id", "position", "click"' in asked.err and "--header" in asked.err
    assert "After 2 stages" in cli(*command, "--header", "row=item_id,column=position,reward=click").out


def test_signals_under_another_header_are_not_dropped_from_a_log(saved):
    family = certeq.load({"parameters": [{"distributions": [[{"1": 0.5, "1@alarm": 0.5}]]}]})
    with pytest.raises(InputError, match="--header signal=seen"):
        read_log(saved("log.csv", "row,column,reward,seen\n0,0,1,alarm\n0,0,1,"), family)


@pytest.mark.parametrize("label", ["señal", "naïve", "É", "Größe €"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_western_text_needs_no_option(saved, label, encoding):
    path = saved("g.csv", f"reward,column,row\r\n1,c,{label}".encode(encoding))
    assert certeq.load(path).rows == (label,)


def test_any_other_encoding_can_be_named(cli, saved):
    for name, text in (("m.csv", "шум,1"), ("g.yaml", "rows: [шум]\nparameters: [{deterministic: [[1]]}]")):
        assert "шум" in cli("solve", saved(name, text.encode("cp1251")), "--encoding", "cp1251").out
    assert "--encoding" in cli("solve", saved("m.csv", "é,1".encode("cp1252")), "--encoding", "utf-8").err


@pytest.mark.parametrize("name", ["g.efg", "g.nfg"])
def test_a_format_that_is_not_read_is_named(cli, saved, name):
    for command in ("solve", "report", "bandit-game"):
        ended = cli(command, saved(name, 'EFG 2 R "poker" { "A" "B" }'))
        assert ended.code == 2 and re.search("extensive form|not a bandit game", ended.err)


@pytest.mark.parametrize("other", ["-1e-30", "3e-30", "1e-12"])
def test_tiny_numbers_are_no_roundings_of_one_another(other):
    assert len(certeq.Family.gaussian([[[other]], [["1e-30"]]]).laws) == 2
