import csv
import json
import os
import sys
from concurrent.futures import BrokenExecutor
from functools import partial

import pytest
from matplotlib.figure import Figure

import certeq
from certeq.sim.runs import runner
from certeq.sim.runs.workers import spread

QUICK = ("--horizon", "100", "--runs", "20")
EVERY_STRATEGY = ("mle", "value-biased", "cost-biased", "ucb", "thompson", "exp3")


@pytest.mark.parametrize("strategy", ["value-biased", "ucb"])
def test_a_seed_fixes_the_result_whatever_the_jobs(strategy):
    first = certeq.simulate("jammer", true="t1", strategy=strategy, horizon=1000, runs=101, jobs=1)
    again = certeq.simulate("jammer", true="t1", strategy=strategy, horizon=1000, runs=101, jobs=3, seed=first.seed)
    other = certeq.simulate("jammer", true="t1", strategy=strategy, horizon=1000, runs=101, seed=first.seed + 1)
    assert first.to_json() == again.to_json()
    assert first.curve != other.curve


def test_a_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    options = {"true": "t1", "horizon": 1e9, "runs": 12, "seed": 3}
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        remote = certeq.simulate("jammer", scheduler=cluster.scheduler_address, **options)
    assert remote.to_json() == certeq.simulate("jammer", **options).to_json()


def test_the_summary_of_certain_play_is_exact():
    result = certeq.simulate("safe-row", true="t1", strategy="mle", horizon=6e12, runs=5)
    assert (result.loss, result.standard_error, result.estimates) == (1e12, 0, {"t0": 1, "t1": 0})
    assert (result.last_wrong.latest, result.last_wrong.at_horizon) == (6 * 10**12, 1)
    assert all(point.loss == pytest.approx(point.stage / 6) == point.quantiles["0.05"] for point in result.curve)


def test_an_opponent_may_be_any_function_of_the_history():
    lengths = []

    def copy_the_last_row(history):
        lengths.append(len(history))
        return history[-1].row if history else [0.5, 0.5]

    result = certeq.simulate("safe-row", true="t0", opponent=copy_the_last_row, horizon=2, runs=3, seed=1)
    assert lengths == [0, 1] * 3
    assert result.curve[0].loss == pytest.approx((1 / 6 + 1 / 4) / 2)
    with pytest.raises(certeq.InputError, match="no column 5"):
        certeq.simulate("safe-row", true="t0", opponent=lambda history: 5)


LEARNERS = """
class Second:
    mixed_action = [0, 1]
    def __init__(self, family, rng): pass
    def observe(self, row, column, reward): pass

class Clumsy(Second):
    def observe(self, row, column, reward): raise KeyError("oops")

class Greedy(Second):
    mixed_action = [1, 1]
"""


def test_a_users_learner_runs_from_the_command_line(cli, tmp_path, monkeypatch):
    (tmp_path / "my_learners.py").write_text(LEARNERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    command = "simulate", "safe-row", "--true", "t0", *QUICK, "--json", "--strategy"
    assert json.loads(cli(*command, "my_learners:Second").out)["loss"] == pytest.approx(25)
    for name, message in (("Clumsy", "raised KeyError"), ("Greedy", "sum to 1"), ("Absent", "cannot be imported")):
        ended = cli(*command, f"my_learners:{name}")
        assert ended.code == 2
        assert message in ended.err


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_a_comparison_gives_a_table_a_figure_and_the_data(cli, tmp_path, suffix, start):
    plot, data = tmp_path / f"loss.{suffix}", tmp_path / "curves.csv"
    strategies = "--strategy", "mle", "--strategy", "exp3"
    ended = cli("simulate", "jammer", "--true", "t1", *strategies, *QUICK, "--plot", plot, "-o", data)
    assert ended.code == 0
    assert ["Stage", "mle", "exp3"] in [line.split() for line in ended.out.splitlines()]
    assert plot.read_bytes().startswith(start)
    ends = [line for line in csv.DictReader(data.read_text().splitlines()) if line["stage"] == "100"]
    assert [line["strategy"] for line in ends] == ["mle", "exp3"]
    assert float(ends[0]["bound"]) > 0
    assert not ends[1]["bound"]


def test_names_stay_text_in_a_plot():
    family = certeq.Family.bernoulli([[[0.3]], [[0.6]]], names=[r"$\nonsense{$", "b"])
    axes = certeq.simulate(family, true=family.names[0], horizon=10, runs=1).plot(ax=Figure().add_subplot())
    axes.figure.draw_without_rendering()
    assert axes.get_title().startswith(family.names[0])


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (("--opponent", "column:2"), 2, "no column 2"),
        (("--opponent", "mix:1/2"), 2, "each of the 2 columns"),
        (("--opponent", "mix:1/2,1/3"), 2, "sum to"),
        (("--opponent", "hid"), 2, 'Did you mean "hide"'),
        (("--opponent", "trap"), 2, "no trap is known"),
        (("--strategy", "mel"), 2, 'Did you mean "mle"'),
        (("--horizon", "0"), 2, "horizon"),
        (("--horizon", "1e16"), 2, "horizon"),
        (("--runs", "1e8"), 3, "at most"),
        (("--plot", "loss.gif"), 2, ".pdf"),
        (("--world", "jammer"), 2, "3×2"),
    ],
)
def test_a_bad_option_gets_a_clear_message(cli, options, code, message):
    ended = cli("simulate", "informative", "--true", "t0", *options)
    assert ended.code == code
    assert message in ended.err


def test_work_that_would_take_years_is_refused(cli):
    ended = cli("simulate", "jammer", "--true", "t0", "--strategy", "exp3", "--horizon", "1e15")
    assert ended.code == 3
    assert "years" in ended.err


def test_long_work_warns_and_an_interrupt_stops_it(monkeypatch):
    monkeypatch.setattr(runner, "_TOO_LONG", 1e99)
    with pytest.warns(runner.SlowWork) as warned:

        def interrupt(done, total):
            if warned.list:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            certeq.simulate("jammer", true="t0", strategy="exp3", horizon=1e15, jobs=1, progress=interrupt)


def test_a_world_may_have_symbols_and_costs_of_its_own(cli, tmp_path):
    def game(objective, chance, symbols=""):
        path = tmp_path / f"{objective}{len(symbols)}.yaml"
        path.write_text(f"objective: {objective}\n{symbols}\nparameters: [{{name: a, bernoulli: [[0.5], [{chance}]]}}]")
        return path

    command = "simulate", game("minimize", 0.6), "--true", "a", *QUICK, "--json", "--world"
    ended = cli(*command, game("minimize", "p", "symbols: {p: [0, 1]}"), "--set", "p=0.2")
    assert json.loads(ended.out)["loss"] == pytest.approx(30)
    assert "objective" in cli(*command, game("maximize", 0.6)).err


def test_a_lost_worker_costs_only_time_and_one_that_always_dies_is_no_answer(tmp_path):
    here, mark = os.getpid(), tmp_path / "died"

    def mortal(family, rng, always=False):
        if os.getpid() != here and (always or not mark.exists()):
            mark.touch()
            os._exit(1)
        return certeq.Learner(family)

    options = {"true": "t1", "horizon": 20, "runs": 4, "seed": 1, "bounds": False}
    assert certeq.simulate("jammer", strategy=mortal, jobs=2, **options) == certeq.simulate(
        "jammer", strategy=mortal, **options
    )
    assert mark.exists()
    with pytest.raises(certeq.LimitError, match="keep dying"):
        certeq.simulate("jammer", strategy=partial(mortal, always=True), jobs=2, **options)


def test_a_task_that_kills_its_dask_worker_breaks_the_map_as_a_local_one_does():
    distributed = pytest.importorskip("distributed")
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        pytest.raises(BrokenExecutor),
    ):
        list(spread(os._exit, [1], jobs=1, scheduler=cluster.scheduler_address))


@pytest.mark.parametrize(
    "command",
    [
        ("confirm", "inspection", "--runs", 50),
        ("simulate", "inspection", "--true", "weak-scanner", *QUICK, *(f"--strategy={s}" for s in EVERY_STRATEGY)),
    ],
)
def test_tables_fit_80_columns_without_breaking_a_name(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli(*command, "--seed", 1).out.splitlines()
    assert any({"value-biased", "±"} <= set(line.split()) and len(line) <= 80 and "  " in line for line in lines)
