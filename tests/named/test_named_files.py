"""Gaussian and Poisson laws in documents, tables and arrays."""

import warnings

import numpy as np
import pandas as pd
import pytest
from flint import fmpq

import certeq
from certeq.model.laws import GaussianLaw, PoissonLaw
from certeq.model.normal_form import normal_form, read_normal_form

MEANS = [[[0, 1], [1, 0]], [[0, 1], [1, "1/3"]]]
GAUSSIAN = {"sd": 2, "parameters": [{"gaussian": MEANS[0]}, {"gaussian": MEANS[1], "sd": [[2, 2], [0.5, 2]]}]}
POISSON = {"objective": "minimize", "parameters": [{"poisson": matrix} for matrix in MEANS]}
MIXED = {
    "parameters": [
        {"distributions": [[{"gaussian": mean, "sd": 1}, {"poisson": 3}], [{"0": 0.5, "1@hit": 0.5}, {"2": 1}]]}
        for mean in (0, 1)
    ]
}
GRID = {"unknowns": {"m": [0, 1], "s": [1, 2]}, "parameters": [{"gaussian": [[0], ["2*m"]], "sd": [[1], ["s"]]}]}


def laws(family):
    return [family.laws[law] for law in family.law_ids.flat]


def test_a_spread_may_differ_by_cell_and_by_parameter():
    family = certeq.load(GAUSSIAN)
    assert family.cell_law(1, 1, 0) == GaussianLaw(fmpq(1), fmpq(1, 2))
    assert family.cell_law(0, 1, 0) == GaussianLaw(fmpq(1), fmpq(2))
    assert laws(family) == laws(certeq.Family.gaussian(MEANS, sd=[[[2, 2], [2, 2]], [[2, 2], [0.5, 2]]]))


def test_arrays_take_costs_frames_and_a_matrix_of_spreads():
    costs = certeq.Family.poisson(MEANS, objective="minimize")
    assert laws(costs) == laws(certeq.load(POISSON))
    assert costs.payoffs(1)[1, 1] == fmpq(-1, 3)
    means = pd.DataFrame([[0.0], [1.0]], index=["a", "b"])
    family = certeq.Family.gaussian([means], sd=pd.DataFrame([[3], [2]], index=["b", "a"]))
    assert [law.numbers for law in laws(family)] == [(0, 2), (1, 3)]
    assert laws(certeq.Family.gaussian(np.zeros((2, 1, 1)))) == [GaussianLaw(fmpq(0), fmpq(1))] * 2


@pytest.mark.parametrize("to", ["yaml", "json", "csv"])
@pytest.mark.parametrize("document", [GAUSSIAN, POISSON, MIXED, MIXED | {"objective": "minimize"}, GRID])
def test_exports_and_the_normal_form_read_back(document, to, tmp_path):
    family = certeq.load(document)
    path = tmp_path / f"game.{to}"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path.write_text(certeq.export(family, to=to), encoding="utf-8")
    for again in (certeq.load(path), read_normal_form(normal_form(family)), certeq.load(normal_form(family))):
        assert (laws(again), again.names, again.objective) == (laws(family), family.names, family.objective)


def test_symbols_and_unknowns_stand_in_means_and_spreads(tmp_path):
    assert [law.numbers for law in laws(certeq.load(GRID))[1::2]] == [(0, 1), (0, 2), (2, 1), (2, 2)]
    game = certeq.load({"symbols": {"r": [-1, 2]}, "parameters": [{"poisson": [["r/2"]]}]})
    (tmp_path / "game.yaml").write_text(certeq.export(game, to="yaml"))
    assert laws(certeq.load(tmp_path / "game.yaml", set={"r": 1})) == [PoissonLaw(fmpq(1, 2))]
    with pytest.raises(certeq.InputError, match=r"with r = -1: .*row 0, column 0: the mean count is -1/2"):
        game.at({"r": -1})


def table(tmp_path, text, **reading):
    (tmp_path / "game.csv").write_text(text)
    return certeq.load(tmp_path / "game.csv", **reading)


def test_long_tables_and_bare_matrices(tmp_path):
    wanted = [GaussianLaw(fmpq(1, 2), fmpq(2))]
    assert laws(table(tmp_path, "SD;Row;Column;Mean\n2;a;b;0,5\n")) == wanted
    assert laws(table(tmp_path, "row,column,mean\na,b,0.5\n", sd=2)) == wanted
    assert laws(table(tmp_path, "row,column,mu,sigma\na,b,0.5,2\n", header={"mean": "mu", "sd": "sigma"})) == wanted
    assert laws(table(tmp_path, "0.5\n", entries="gaussian", sd=2)) == wanted
    costs = table(tmp_path, "row,column,rate\na,b,4\n", objective="minimize")
    assert (laws(costs), costs.objective) == ([PoissonLaw(fmpq(4))], "minimize")
    assert table(tmp_path, "row,a,rate\nx,3,7\ny,5,2\n").columns == ("a", "rate")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("row,column,mean\na,b,1\n", "`gaussian` needs `sd`"),
        ("row,column,mean,std\na,b,1,2\n", "--header sd=std"),
        ("row,column,mean,variance\na,b,1,2\n", "square root"),
        ("row,column,sd\na,b,2\n", '"sd" does not go'),
        ("row,column,successes,trials,rate\na,b,1,2,0.5\n", "--ignore rate"),
        ("row,column,mean,sd,rate\na,b,1,2,3\n", "line 2: fill the columns of one kind"),
        ("row,column,mean,sd,rate\na,b,1,2,\na,b,,,3\n", "line 3 repeats the cell of line 2"),
        ("arm,mean,sd\na,1,2\nb,2,2\n", 'no header "row"'),
    ],
)
def test_doubtful_tables_are_questioned(text, message, tmp_path):
    with pytest.raises(certeq.InputError, match=message):
        table(tmp_path, text)


@pytest.mark.parametrize(
    ("parameters", "top", "message"),
    [
        ([{"gaussian": [[0, 0]], "sd": [[1, 0]]}], {}, "column 1: the standard deviation is 0. Make it more than 0"),
        ([{"gaussian": [[0]]}], {"sd": -1}, "the standard deviation is -1"),
        ([{"gaussian": [[0]], "sd": [[1, 1]]}], {}, "sd: the matrix is 1×2"),
        ([{"gaussian": [["1e31"]], "sd": 1}], {}, "the mean is out of range"),
        ([{"poisson": [[-0.5]]}], {}, "the mean count is -1/2. Make it 0 or more"),
        ([{"poisson": [[1]], "sd": 1}], {}, "`sd` applies to `gaussian`, not to `poisson`"),
        ([{"bernoulli": [[1]]}], {"sd": 1}, "which no parameter has"),
        ([{"bernoulli": [[1]]}, {"gaussian": [[1]]}], {"sd": 1}, 'a Gaussian law, but under "t0" .* a finite one'),
        ([{"poisson": [["p"]]}, {"deterministic": [[1]]}], {"symbols": {"p": [0, 1]}}, "one kind of law"),
        ([{"distributions": [[{"gaussian": 1}]]}], {}, "sd"),
        ([{"counts": [[[1, 2]]]}, {"poisson": [[1]]}], {}, "one kind of law"),
        ([{"poisson": [["1/3"]]}, {"poisson": [[0.3333]]}], {}, "0.3333 may be 1/3 rounded"),
        ([{"gaussian": [[0]], "sd": sd} for sd in ("2/3", 0.667)], {}, "0.667 may be 2/3 rounded"),
        ([{"gaussian": [["m"]], "sd": 1}], {"unknowns": {"m": ["1/3", 0.3333]}}, "0.3333 may be 1/3 rounded"),
    ],
)
def test_bad_documents_name_the_cause(parameters, top, message):
    with pytest.raises(certeq.InputError, match=message):
        certeq.load({"parameters": parameters} | top)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: certeq.Family.gaussian(MEANS, sd=0), "sd: the standard deviation is 0"),
        (lambda: certeq.Family.gaussian(MEANS, sd=[1, 2]), "sd: give a number, a matrix"),
        (lambda: certeq.Family.gaussian(MEANS, sd=[[1, 2]]), "sd: it has shape"),
        (lambda: certeq.Family.poisson([[[1, -1]]]), "column 1: the mean count is -1"),
        (lambda: certeq.Family.poisson([[[0.3333]], [["1/3"]]]), "rounded"),
        (lambda: certeq.Family.poisson(MEANS, objective="least"), "objective"),
        (lambda: PoissonLaw(fmpq(1)).statistics(certeq.model.laws.Outcome(fmpq(3, 2))), "1.5 is no count"),
    ],
)
def test_bad_arrays_name_the_cause(make, message):
    with pytest.raises(certeq.InputError, match=message):
        make()
