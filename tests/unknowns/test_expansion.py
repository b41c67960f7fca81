"""Game files with `unknowns`, against families listed by a script."""

import copy
import json
import warnings
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import certeq
from certeq.model.normal_form import normal_form

LINK = {
    "unknowns": {"good": [0.5, 0.7, 0.9], "fair": {"from": 0.3, "to": 0.6, "levels": 4}},
    "parameters": [{"bernoulli": [[0.1, "good"], ["fair", 0.1]]}],
}
MIXED = {
    "objective": "minimize",
    "symbols": {"fee": [0, 2]},
    "unknowns": {"a": ["1/3", 0.5], "b": {"from": 2, "to": 1, "levels": 3}},
    "parameters": [
        {"name": "calm", "distributions": [[{"b + fee@late": "a", "0": "1 - a"}, {"1": 1}]]},
        {"deterministic": [[3, "fee"]]},
        {"bernoulli": [["a/(1 + a)", 0.5]], "x_star": [1]},
    ],
}
ENTRIES = {
    "0": lambda a, b, c: Fraction(0),
    "1/2": lambda a, b, c: Fraction(1, 2),
    "a": lambda a, b, c: a,
    "b": lambda a, b, c: b,
    "c": lambda a, b, c: c,
    "1 - a": lambda a, b, c: 1 - a,
    "a*c": lambda a, b, c: a * c,
    "(b + c)/2": lambda a, b, c: (b + c) / 2,
    "a/(1 + b)": lambda a, b, c: a / (1 + b),
    "b - b": lambda a, b, c: Fraction(0),
}


def changed(game, **keys):
    return copy.deepcopy(game) | keys


def reloaded(source, to, tmp_path, **reading):
    path = tmp_path / f"game.{to}"
    path.write_text(certeq.export(source, to, **reading), encoding="utf-8")
    return certeq.load(path)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from(list(ENTRIES)), min_size=4, max_size=4), min_size=1, max_size=3),
    st.lists(st.lists(st.sampled_from(["0", "0.25", "1/3", "1"]), min_size=1, unique=True), min_size=3, max_size=3),
)
def test_the_games_are_those_that_a_script_would_list(matrices, levels):
    def used(entries):
        return [name for name in "abc" if any(name in entry for entry in entries if entry != "b - b")]

    matrices = [*matrices, ["a", "b", "c", "0"]]
    unknowns = dict(zip("abc", levels, strict=True))
    names = []
    means = []
    for position, entries in enumerate(matrices):
        for chosen in product(*(unknowns[name] for name in used(entries))):
            values = dict(zip(used(entries), chosen, strict=True))
            names.append(",".join([f"p{position}", *(f"{name}={level}" for name, level in values.items())]))
            point = [Fraction(values.get(name, 0)) for name in "abc"]
            means.append(np.reshape([ENTRIES[entry](*point) for entry in entries], (2, 2)).tolist())
    parameters = [{"name": f"p{k}", "bernoulli": [entries[:2], entries[2:]]} for k, entries in enumerate(matrices)]
    family = certeq.load({"unknowns": unknowns, "parameters": parameters})
    assert normal_form(family) == normal_form(certeq.Family.bernoulli(means, names=names))
    assert normal_form(certeq.load(json.loads(certeq.export(family, "json")))) == normal_form(family)


def test_the_last_unknown_varies_fastest_and_a_range_has_both_ends():
    names = certeq.load(LINK).names
    assert names[:5] == (*(f"good=0.5,fair=0.{k}" for k in (3, 4, 5, 6)), "good=0.7,fair=0.3")
    assert len(names) == 12


def test_a_default_name_stands_first_only_where_games_would_clash():
    names = certeq.load(MIXED).names
    assert (names[0], *names[-3:]) == ("calm,a=1/3,b=2", "t1", "a=1/3", "a=0.5")
    twice = {"unknowns": {"a": [0.5]}, "parameters": [{"bernoulli": [["a"]]}, {"bernoulli": [["a/2"]]}]}
    assert certeq.load(twice).names == ("t0,a=0.5", "t1,a=0.5")


def test_python_may_give_levels_as_arrays_and_ranges():
    game = {"unknowns": {"p": np.linspace(0, 0.4, 5), "r": range(1, 3)}, "parameters": [{"deterministic": [["p*r"]]}]}
    assert certeq.load(game).names[-3] == "p=0.3,r=2"


def test_an_unknown_named_x_is_no_blank_and_a_blank_is_still_filled():
    game = {"unknowns": {"x": [0.2, 0.4]}, "parameters": [{"bernoulli": [["x", 0], [1, "x"]]}]}
    assert str(certeq.load(game).payoffs(1)[1, 1]) == "2/5"
    game["parameters"] = [{"bernoulli": [["-", "x"], ["1 - x", "-"]]}]
    assert str(certeq.load(game, diagonal="1/2").payoffs(1)[1, 1]) == "1/2"


@pytest.mark.parametrize(
    "name",
    ["fair=0.4,good=0.7", " good = 70%, fair=2/5", "fair=.40 good=7e-1", {"fair": Fraction(2, 5), "good": 0.7}],
)
def test_a_name_may_have_any_order_and_spelling(name):
    assert certeq.load(LINK).index(name) == 5


def test_an_own_name_picks_among_games_with_the_same_levels():
    parameters = [{"name": name, "bernoulli": [[entry]]} for name, entry in (("dry day", "a"), ("wet", "a/2"))]
    family = certeq.load({"unknowns": {"a": ["1/3", 1]}, "parameters": parameters})
    assert [family.index(name) for name in ("a=1.0,dry day", "wet:a=0.3333333333333333", "wet a=1")] == [1, 2, 3]
    with pytest.raises(certeq.InputError, match="does not name one game"):
        family.index("a=1")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("good=0.55,fair=0.3", "The nearest are 0.5 and 0.7. Only `simulate`"),
        ("good=0.95,fair=0.3", "Give a value from 0.5 to 0.9"),
        ("good=0.5", "as in good=0.5,fair=0.3"),
        ("good=0.5,good=0.7,fair=0.3", "does not name one game"),
        ("god=0.5,fair=0.3", 'Did you mean "good"'),
        ("good=high,fair=0.3", '"high" is not a number'),
    ],
)
def test_a_wrong_name_is_told_why(name, message):
    with pytest.raises(certeq.InputError, match=message):
        certeq.divergences(LINK, true=name)


@pytest.mark.parametrize(
    ("fair", "message"),
    [
        ([0.5, "1/2"], "appears twice"),
        ([], "expected a list of levels"),
        (0.5, "expected a list of levels"),
        ([0.5, 1.5], 'with fair = 1.5: parameter "t0", row 1, column 0: the probability comes to 3/2'),
        ({"from": 0, "to": 1}, '"levels" is missing'),
        ({"from": 0, "to": 1, "levels": 1}, "whole number from 2"),
        ({"from": 0, "to": 1, "levels": "1e12"}, "whole number from 2 to 20,000"),
        ({"from": 0, "to": 0, "levels": 3}, "are equal"),
        (range(10**12), "Give from 1 to 20,000"),
        ([0.667, "2/3"], "may be 2/3 rounded"),
    ],
)
def test_bad_levels_are_refused(fair, message):
    with pytest.raises(certeq.InputError, match=message):
        certeq.load(changed(LINK, unknowns={"good": [0.5], "fair": fair}))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"symbols": {"good": [0, 1]}}, "a symbol too"),
        ({"unknowns": ["good", "fair"]}, "give each unknown its levels"),
        ({"parameters": [{"bernoulli": [["good"]]}]}, 'no entry depends on the unknown "fair"'),
        ({"parameters": [{"deterministic": [["good/(fair - 0.4)"]]}]}, "fair = 0.4: .* divides by zero"),
        ({"parameters": [{"counts": [[[1, 2]]]}]}, "`counts` cannot be used with"),
    ],
)
def test_bad_files_are_refused(keys, message):
    with pytest.raises(certeq.InputError, match=message):
        certeq.load(changed(LINK, **keys))


def test_an_unknown_cannot_be_set():
    for game, name in ((LINK, "good"), (MIXED, "a")):
        with pytest.raises(certeq.InputError, match="is an unknown"):
            certeq.load(game, set={name: 0.5})


@pytest.mark.parametrize(
    ("count", "width", "entry", "message"),
    [
        (40, 40, "u{}", "over 10\\^19 games"),
        (9, 300, "u{}", "too large to check"),
        (9, 9, "((u{} + SUM)/10)**4", "terms"),
    ],
)
def test_a_large_grid_is_refused_before_any_law_is_worked_out(count, width, entry, message, monkeypatch):
    monkeypatch.delattr("certeq.model.expansion._law_at")
    entry = entry.replace("SUM", "+".join(f"u{k}" for k in range(count)))
    row = [entry.format(k % count) for k in range(width)]
    game = {"unknowns": {f"u{k}": [0, 0.5, 1] for k in range(count)}, "parameters": [{"bernoulli": [row]}]}
    with pytest.raises(certeq.InputError, match=message):
        certeq.load(game)


@pytest.mark.parametrize("to", ["yaml", "json"])
@pytest.mark.parametrize("reading", [{}, {"set": {"fee": "1/2"}}])
def test_export_keeps_the_unknowns(to, reading, tmp_path):
    with warnings.catch_warnings(action="error"):
        again = reloaded(MIXED, to, tmp_path, **reading)
    original = certeq.load(MIXED, set={"fee": "1/2"})
    again = again if reading else certeq.load(again, set={"fee": "1/2"})
    assert normal_form(again) == normal_form(original)
    assert again.grid.unknowns == original.grid.unknowns


def test_an_outcome_that_never_occurs_uses_no_unknown(tmp_path):
    game = {"unknowns": {"a": [0, 1]}, "parameters": [{"bernoulli": [["a"]]}, {"distributions": [[{"a": 0, "2": 1}]]}]}
    assert certeq.load(game).names == reloaded(game, "yaml", tmp_path).names == ("a=0", "a=1", "t1")


def test_export_lists_the_games_where_it_must_and_says_so(tmp_path):
    cancelled = {"symbols": {"p": [0, 1]}, "unknowns": {"a": [0, 1]}, "parameters": [{"bernoulli": [["p*a"]]}]}
    for source, to in ((LINK, "csv"), (certeq.check(LINK), "yaml"), (certeq.load(cancelled, set={"p": 0}), "json")):
        with pytest.warns(UserWarning) as caught:
            again = reloaded(source, to, tmp_path)
        assert any("lists the games" in str(warning.message) for warning in caught)
        assert normal_form(again) == normal_form(certeq.load(source))
    assert reloaded(certeq.load(LINK), "yaml", tmp_path).index("fair=0.4,good=0.7") == 5


@pytest.fixture(scope="module")
def document():
    return json.loads(json.dumps(certeq.check(LINK).to_dict(), sort_keys=True))


def test_a_certificate_keeps_the_unknowns_and_their_ranges(document):
    assert certeq.verify(document, game=LINK).valid
    assert certeq.load(document).grid.unknowns == certeq.load(LINK).grid.unknowns
    assert normal_form(certeq.load(document["game"])) == normal_form(certeq.load(LINK))
    with_symbols = certeq.check(MIXED, set={"fee": 1})
    assert certeq.verify(with_symbols.to_dict(), game=MIXED, set={"fee": 1}).valid


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("unknowns", 0, "levels", 1), "3/5"),
        (("unknowns", 0, "name"), "best"),
        (("unknowns", 1, "levels"), ["3/10"]),
        (("unknowns", 1, "range"), "yes"),
        (("parameters", 0, "name"), "calm"),
        (("parameters", 0, "unknowns"), ["fair", "good"]),
        (("parameters", 0, "unknowns"), ["good"]),
        (("parameters", 0, "laws"), [[0, 2], [1, 0]]),
        (("parameters", 0, "laws"), [[0, 1], [2, 3]]),
        (("parameters", 0, "laws"), [[0, 1], [2]]),
        (("laws", 1), []),
        (("laws", 1, 1, "signal"), "late"),
        (("laws", 1, 1, "probability", "numerator"), [["1", 2, 0]]),
        (("laws", 1, 1, "probability", "numerator"), [["1", 10**9, 0]]),
        (("laws", 1, 1, "probability", "numerator"), [[]]),
        (("laws", 1, 1, "probability", "denominator"), []),
    ],
)
def test_a_grid_that_is_not_the_games_is_rejected(document, path, value):
    forged = copy.deepcopy(document)
    node = forged["grid"]
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    assert certeq.verify(forged).errors[0].startswith("grid: ")
    with pytest.raises(certeq.InputError, match="the certificate's grid"):
        certeq.load(forged)


def test_a_certificate_with_other_formulas_between_the_levels_is_not_of_the_game(document):
    entry = "good + (good - 0.5)*(good - 0.7)*(good - 0.9)"
    bent = changed(LINK, parameters=[{"bernoulli": [[0.1, entry], ["fair", 0.1]]}])
    assert "other formulas" in certeq.verify(document, game=bent).errors[0]


def test_the_other_functions_take_unknowns():
    game = changed(LINK, unknowns={"good": [0.5, 0.9], "fair": [0.3, 0.6]})
    true = "fair=60%,good=1/2"
    assert len(certeq.solve(game).parameters) == 4
    assert certeq.worst_case(game, true=true, horizon=3).true == "good=0.5,fair=0.6"
    assert certeq.sensitivity(game, entry=(true, 0, 1)).leeway
    with pytest.warns(UserWarning, match="only the mean"):
        assert "good=0.5,fair=0.6" in certeq.export(game, "nfg", true=true)
    assert certeq.check(game, tune=True, repair=True).game.grid
    known = changed(game, symbols={"p": [0, 0.2]}, parameters=[{"bernoulli": [["p", "good"], ["fair", "p"]]}])
    assert certeq.regions(known).pieces[0].closed_forms(true)
