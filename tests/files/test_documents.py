import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known import FAMILIES

import certeq
from certeq import InputError, load
from certeq.files import text
from certeq.files.documents import read_certificate
from certeq.files.loading import examples
from certeq.model.normal_form import normal_form

YAML = "name: café\nrows: [no, 2]\nparameters:\n- name: 1.10\n  bernoulli: [[0.1, 1/3], [40%, 0.6666666666666666]]\n"
MATRIX = '[[0.1, "1/3"], ["40%", 0.6666666666666666]]'
CLEAN = {
    "name": "café",
    "rows": ["no", "2"],
    "parameters": [
        {
            "name": "1.10",
            "distributions": [
                [{"0": "9/10", "1": "1/10"}, {"0": "2/3", "1": "1/3"}],
                [{"0": "3/5", "1": "2/5"}, {"0": "1/3", "1": "2/3"}],
            ],
        }
    ],
}
TEXTS = {
    "g.yaml": YAML,
    "G.YML": f"---\n{YAML}...\n",
    "g.json": f'{{"name": "café", "rows": ["no", 2],\n"parameters": [{{"name": 1.10, "bernoulli": {MATRIX}}}]}}',
    "g.toml": f'name = "café"\nrows = ["no", 2]\n[[parameters]]\nname = 1.10\nbernoulli = {MATRIX}\n',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", TEXTS)
def test_every_format_and_encoding_gives_one_game(game, name, encoding):
    assert game(name, TEXTS[name].replace("\n", "\r\n").encode(encoding)) == CLEAN


@pytest.mark.parametrize("name", TEXTS)
def test_a_long_decimal_is_never_rounded_to_a_float(saved, name):
    family = load(saved(name, TEXTS[name].replace("0.1,", "0.50000000000000000001,")))
    assert str(family.payoffs(0)[0, 0]) == f"{5 * 10**19 + 1}/{10**20}"
    assert [change.given for change in family.adjustments] == ["0.6666666666666666"]


@pytest.mark.parametrize("name", FAMILIES)
def test_the_known_families_load_as_they_are_written(name):
    assert normal_form(load(FAMILIES[name]["game"])) == FAMILIES[name]["game"]


@pytest.mark.parametrize("name", sorted(examples().keys() & FAMILIES.keys()))
def test_an_example_has_the_laws_of_its_known_case(name):
    ours, known = (game["parameters"] for game in (normal_form(load(name)), FAMILIES[name]["game"]))
    assert [entry["distributions"] for entry in ours] == [entry["distributions"] for entry in known]


def test_examples_are_listed_and_printed(cli, game):
    assert re.search(r"inspection +A smuggler", cli("examples").out)
    assert game("mine.yaml", cli("examples", "jammer").out) == normal_form(load("jammer"))
    assert 'Did you mean "jammer"' in cli("examples", "jamer").err


def test_aliases_and_merges_are_followed(game):
    merged = game("g.yaml", "parameters:\n- &a {name: a, deterministic: [&r [1, 2], *r]}\n- {<<: *a, name: b}")
    assert [entry["name"] for entry in merged["parameters"]] == ["a", "b"]
    assert merged["parameters"][1]["distributions"] == [[{"1": "1"}, {"2": "1"}]] * 2


def test_outcomes_replace_zero_and_one_and_costs_keep_their_sign():
    family = load(
        {
            "objective": "minimize",
            "outcomes": [[[5, 7]], "7"],
            "parameters": [{"bernoulli": [[0.25, 0.5]]}, {"bernoulli": [[1, 0.5]], "outcomes": ["1@quiet", "1@alarm"]}],
        }
    )
    assert [entry["distributions"] for entry in normal_form(family)["parameters"]] == [
        [[{"5": "3/4", "7": "1/4"}, {"7": "1"}]],
        [[{"1@alarm": "1"}, {"1@alarm": "1/2", "1@quiet": "1/2"}]],
    ]
    assert str(family.payoffs(0)[0, 0]) == "-11/2"


def test_the_first_merged_mapping_wins_and_a_comment_is_no_list(game):
    merged = game("g.yaml", "# [0,5, 1,5]\nparameters: [{<<: [{name: a}, {name: b, deterministic: [[1]]}]}]")
    assert merged["parameters"][0]["name"] == "a"


def test_a_signal_encoded_in_two_ways_gives_no_information():
    family = load({"parameters": [{"deterministic": [[f"1@{signal}"]]} for signal in ("é", "e\u0301", "e")]})
    assert family.law_ids[0] == family.law_ids[1] != family.law_ids[2]


def test_a_bandit_game_is_sent_to_its_own_command(cli, tmp_path):
    for name, options in (("floats.json", []), ("exact.json", ["--exact"])):
        assert cli("bandit-game", "costly-tie", *options, "-o", tmp_path / name).code == 0
    for source in ("costly-tie", tmp_path / "floats.json", tmp_path / "exact.json"):
        for command in ("check", "solve", "confirm", "regions"):
            ended = cli(command, source)
            assert ended.code == 2 and "`certeq bandit-game`" in ended.err


def one(entry):
    return f"parameters: [{{{entry}}}]"


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}, *a{k}]\n" for k in range(40))
BAD = [
    ("yaml", " \n", "empty"),
    ("yaml", "# nothing\n", "0 YAML documents"),
    ("yaml", "a: 1\n---\nb: 1", "2 YAML documents"),
    ("yaml", "parameters: [[1", "line .*not valid YAML"),
    ("yaml", "paramters: []", 'Did you mean "parameters"'),
    ("yaml", one("bernouli: [[1]]"), 'parameter "t0".*Did you mean "bernoulli"'),
    ("yaml", one("bernoulli: [[1]], bernoulli: [[0]]"), "line 1.*repeated"),
    ("yaml", one("bernoulli: [[1]], deterministic: [[0]]"), "exactly one"),
    ("yaml", one("bernoulli: [[1, 0], [1]]"), "row 1 has 1 entries"),
    ("yaml", one("bernoulli: [[1]]}, {bernoulli: [[1, 0]]"), '"t1".*1×2, but the first is 1×1'),
    ("yaml", one("name: a, bernoulli: [[1]]}, {name: a, bernoulli: [[0]]"), 'named "a"'),
    ("yaml", "rows: [a, a]\n" + one("bernoulli: [[1], [0]]"), 'rows are named "a"'),
    ("yaml", "rows: [a]\n" + one("bernoulli: [[1], [0]]"), "2 rows but 1 row names"),
    ("yaml", "rows: [a, b]\n" + one("bernoulli: [[1], [.nan]]"), 'row "b", column 0.*not a number'),
    ("yaml", one("bernoulli: [[60]]"), "60% if"),
    ("yaml", one("bernoulli: [[1 - p]]"), "symbols declared"),
    ("yaml", one("bernoulli: [[1]], x_star: [1/2, 1/2]"), "x_star.*one for each row"),
    ("yaml", one("deterministic: [[1/0]]"), "divides by zero"),
    ("yaml", one("deterministic: [[1,000,2]]"), "leading zero"),
    ("yaml", one("deterministic: [[0,5, 1,5]]"), "ambiguous"),
    ("json", '{"parameters": [{"deterministic": [[0,5, 1,5]]}]}', "line 1.*ambiguous"),
    ("toml", "[[parameters]]\ndeterministic = [[0,5, 1,5]]", "line 2.*ambiguous"),
    ("yaml", one("deterministic: [[n/a]]"), "not a number. Write a number"),
    ("yaml", one("deterministic: [[1e999999999]]"), "exponent"),
    ("yaml", one(f"deterministic: [[{'9' * 20_000}]]"), "digits"),
    ("yaml", one("deterministic: [[1]], outcomes: [0, 2]"), "applies to"),
    ("yaml", one("distributions: [[{0: 0.33, 1: 0.33, 2: 0.33}]]"), "Write 1/3"),
    ("yaml", one("distributions: [[{1: 0.5, 1.0: 0.5}]]"), "appears twice"),
    ("yaml", one("distributions: [[{0:0.5, 1:0.5}]]"), "space after the colon"),
    ("yaml", one("counts: [[[5, 4]]]"), "not a count"),
    ("yaml", one("counts: [[[0, 0]]]"), "not a count"),
    ("yaml", "objective: minimum\n" + one("bernoulli: [[1]]"), 'Did you mean "minimize"'),
    ("yaml", "parameters: &a [*a]", "alias"),
    ("yaml", BOMB, "aliases"),
    ("yaml", "[" * 100_000, "nesting"),
    ("json", "[" * 100_000, "nesting"),
    ("json", "[" * 200 + "]" * 200, "nesting"),
    ("toml", "a = " + "[" * 100_000, "nesting"),
    ("toml", "a." * 100_000 + "a = 1", "nesting"),
    ("json", '{"name": "a", "name": "b"}', '"name" is repeated'),
    ("json", '{"parameters": [{"bernoulli": [[NaN]]}]}', "not a number"),
    ("json", '{"parameters": [{"bernoulli": [[true]]}]}', "not a number"),
    ("json", '{"parameters": [{"bernoulli": [[null]]}]}', "not a number. The entry is empty"),
    ("json", '{"parameters": [{"name": "\\ud800", "bernoulli": [[1]]}]}', "Unicode"),
    ("json", '{"parameters": [{"deterministic": [["1@\\ud800"]]}]}', "Unicode"),
    ("json", '{\n"parameters": [,]}', "line 2"),
    ("toml", "[[parameters]]\nbernoulli = [[1/3]]", "line 2.*needs quotes"),
    ("toml", "[[parameters]]\ndistributions = [[{0.5 = 1}]]", "quotes round an outcome"),
    ("json", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\xff", "not a text file"),
    ("xls", "x", "Save the game as"),
]


@pytest.mark.parametrize(("suffix", "content", "message"), BAD, ids=[f"{case[0]}: {case[2]}" for case in BAD])
def test_a_bad_file_is_refused_with_its_name_and_the_cause(saved, suffix, content, message):
    with pytest.raises(InputError, match=rf"bad\.{suffix}: .*{message}"):
        load(saved(f"bad.{suffix}", content))


def test_a_file_past_the_limits_is_refused_unread(saved, monkeypatch):
    with (path := saved("huge.json", "")).open("wb") as file:
        file.truncate(text.MAX_BYTES + 1)
    with pytest.raises(InputError, match="256 MB"):
        load(path)
    monkeypatch.setattr(text, "MAX_VALUES", 100)
    for suffix in ("json", "yaml", "toml", "csv", "nfg"):
        with pytest.raises(InputError, match="100 values"):
            load(saved(f"many.{suffix}", "1," * 200))


@pytest.fixture(scope="module")
def certificate():
    return certeq.check("inspection", exponent=2, bounds=False)


def page(*documents):
    tag = '<script type="application/json" id="certeq-certificate">'
    return "<!doctype html>" + "".join(f"{tag}{document}</script>" for document in documents)


def test_a_certificate_serves_as_its_game(saved, certificate):
    document = certificate.to_json()
    for source in (certificate, json.loads(document), saved("c.json", document), saved("c.html", page(document))):
        family = load(source)
        assert family.exponent == 2
        assert [list(map(str, pin)) for pin in family.pins] == [["1/6", "5/6"], ["7/12", "5/12"]]
        assert normal_form(family.pinned([None, None])) == normal_form(load("inspection"))
    assert read_certificate(saved("c.html", page(document))) == json.loads(document)


@pytest.mark.parametrize(
    "content",
    ["[NaN]", "[1e999]", '{"a": 1, "a": 1}', f"[{'1' * 10_000}]", "[" * 10_000, page(), page("{}", "{}")],
    ids=range(7),
)
def test_a_malformed_certificate_is_refused(saved, content):
    with pytest.raises(InputError, match=r"c\.json"):
        read_certificate(saved("c.json", content))


WORDS = st.sampled_from(["0", "1", "1/2", "p", "1-p", "1@a", "", "name", "counts", "bernoulli", "outcomes", "minimize"])
DATA = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-1, 3) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=6,
)
RICH = {
    "name": "n",
    "objective": "minimize",
    "rows": ["a"],
    "outcomes": [[[0, 1]], 2],
    "parameters": [
        {"name": "a", "counts": [[[1, 2], [3, 9]]], "x_star": [1]},
        {"bernoulli": [["1/2", 1]], "outcomes": [0, 2]},
        {"distributions": [[{"1@a": 1}, {"0": "1/2", "1": "1/2"}]]},
    ],
}
SYMBOLIC = RICH | {"symbols": {"p": [0, 1]}, "parameters": RICH["parameters"][1:]}


def damaged(node, data):
    if not isinstance(node, dict | list) or not node or data.draw(st.integers(0, 5)) == 5:
        return data.draw(DATA)
    copy = node.copy()
    key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    copy[key] = damaged(node[key], data)
    return copy


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_document_is_a_game_or_an_input_error(certificate, data):
    stored = {key: certificate.to_dict()[key] for key in ("format", "game", "exponent", "parameters")}
    try:
        family = load(damaged(data.draw(st.sampled_from([RICH, SYMBOLIC, stored])), data))
    except InputError:
        return
    assert family.law_ids.max() < len(family.laws)


def test_loading_a_plain_game_imports_nothing_heavy():
    code = "import certeq, sys; certeq.load('field-trial'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sympy", "scipy", "openpyxl", "chardet"} & set(loaded)
