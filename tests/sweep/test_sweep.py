import csv
import json
import os
import signal
from fractions import Fraction
from importlib import import_module

import pytest

import certeq
from certeq.files.options import FLAGS

sweeping = import_module("certeq.api.sweep")
GRID = ("scanner-range", "--grid", "p=0:1:6")


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_each_point_of_a_grid_gets_the_verdict_of_check():
    lines = list(certeq.sweep("scanner-range", grid={"p": "0:1:6"}, horizon=100, jobs=1))
    assert [line.set["p"] for line in lines] == ["0", "1/5", "2/5", "3/5", "4/5", "1"]
    for line in lines:
        certificate = certeq.check(certeq.load("scanner-range", set=line.set), horizon=100)
        assert (line.C1, line.C2, line.M) == (
            certificate.conditions.C1,
            certificate.conditions.C2,
            certificate.lemma_5_2.M,
        )
        assert line.value_biased.bound_at_horizon == max(
            c.value_biased.bound_at_horizon for c in certificate.parameters
        )
    assert len({line.C1 for line in lines}) == 2


def test_a_bad_game_costs_only_its_own_line_and_names_stay_text(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1\n.yaml").write_text("parameters: [{name: a, bernoulli: [[2]]}]")
    (tmp_path / "cut.json").write_text("{")
    code, _, err = cli("sweep", "safe-row", "=1+1\n.yaml", "cut.json", "field-trial", "--jobs", 1, "-o", "out.csv")
    assert (code, "2 games got no answer" in err) == (0, True)
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["C1"] for row in rows] == ["False", "", "", ""]
    assert rows[1]["game"].startswith("'=1+1")
    assert rows[1]["error"].startswith("'=1+1")
    assert "not a probability" in rows[1]["error"]
    assert (rows[0]["mle_growth"], rows[3]["mle_growth"], rows[3]["measured_confidence"]) == ("linear", "", "0.99")
    assert 0.2 < Fraction(rows[3]["measured_value_biased_rate"]) < 0.3
    assert Fraction(rows[0]["floor"]) > 0


def test_local_workers_and_a_cluster_write_the_same_file(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = (*GRID, "--simulate", "--horizon", 50, "--runs", 5)
    for jobs in (1, 2):
        assert cli("sweep", *options, "--jobs", jobs, "-o", tmp_path / f"{jobs}.jsonl").code == 0
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert cli("sweep", *options, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "3.jsonl").code == 0
    assert len({path.read_bytes() for path in tmp_path.glob("*.jsonl")}) == 1
    assert all("loss" in line["simulated"] for line in lines_of(tmp_path / "1.jsonl"))


@pytest.fixture
def done(monkeypatch):
    """The tasks that were worked on."""
    seen, work = [], sweeping.line_of
    monkeypatch.setattr(sweeping, "line_of", lambda task, **options: seen.append(task) or work(task, **options))
    return seen


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_interrupted_sweep_resumes_after_its_last_whole_line(cli, tmp_path, done, suffix):
    cli("sweep", *GRID, "--jobs", 1, "-o", path := tmp_path / f"out.{suffix}")
    whole = path.read_bytes()
    path.write_bytes(b"".join(whole.splitlines(keepends=True)[:-2])[:-7])
    done.clear()
    cli("sweep", *GRID, "--jobs", 1, "-o", path)
    assert (path.read_bytes(), [task.settings["p"] for task in done]) == (whole, ["3/5", "4/5", "1"])


def test_a_changed_sweep_keeps_the_old_file_whole_until_it_is_done_and_reuses_what_it_can(tmp_path, done):
    certeq.sweep("scanner-range", grid={"p": [0.2, 0.4]}, jobs=1).save(path := tmp_path / "out.jsonl")
    old, changed = path.read_bytes(), certeq.sweep("scanner-range", grid={"p": [0.1, 0.2, 0.3]}, jobs=1)

    def interrupt(count, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        changed.save(path, interrupt)
    assert path.read_bytes() == old
    done.clear()
    changed.save(path)
    assert [line["set"]["p"] for line in lines_of(path)] == ["1/10", "1/5", "3/10"]
    assert ([task.settings["p"] for task in done], os.listdir(tmp_path)) == (["3/10"], ["out.jsonl"])


def test_an_edited_file_is_done_again(tmp_path):
    for chance in ("1/4", "3/4"):
        (game := tmp_path / "game.yaml").write_text(f"parameters: [{{name: a, bernoulli: [[{chance}]]}}]")
        certeq.sweep(game).save(tmp_path / "out.jsonl")
        assert [line["values"] for line in lines_of(tmp_path / "out.jsonl")] == [{"a": chance}]


@pytest.mark.parametrize("name", sorted(FLAGS.keys() - {"set"}))
def test_every_reading_option_is_part_of_the_key(name, monkeypatch):
    monkeypatch.setattr(sweeping, "check_values", lambda reading: None)
    sweeps = [certeq.sweep("inspection", **{name: value}) for value in (None, "a", "b")]
    assert len({next(sweep._tasks(sweep._code())).key for sweep in sweeps}) == 3


def test_lines_of_other_software_are_done_again_and_their_file_is_kept(cli, tmp_path, done, monkeypatch):
    command = ("sweep", "safe-row", "-o", tmp_path / "out.csv")
    versions = []
    for software in "abc":
        monkeypatch.setattr("certeq.api.sweeping.tasks.software_digest", lambda digit=software: digit * 64)
        assert cli(*command).code == 0
        versions.append((tmp_path / "out.csv").read_bytes())
    assert len(done) == 3
    assert [(tmp_path / f"out.csv.old{number}").read_bytes() for number in (1, 2)] == versions[:2]


def test_a_line_from_a_worker_with_another_certeq_has_no_key(monkeypatch):
    monkeypatch.setattr("certeq.api.sweeping.lines.certeq_digest", lambda: "another")
    assert [(line.C1, line.key) for line in certeq.sweep("safe-row")] == [(False, "")]


def test_interruptions_of_changed_sweeps_lose_no_line(tmp_path, done):
    path = tmp_path / "out.csv"

    def interrupt(count, total):
        raise KeyboardInterrupt

    certeq.sweep("scanner-range", grid={"p": [0]}).save(path)
    for values in ([0.1, 0.2], [0.3, 0.1], [0.4, 0.3]):
        with pytest.raises(KeyboardInterrupt):
            certeq.sweep("scanner-range", grid={"p": values}, jobs=1).save(path, interrupt)
        with open(f"{path}.partial", "a") as draft:
            draft.write("scanner-range,0.")
    done.clear()
    certeq.sweep("scanner-range", grid={"p": "0:0.4:5"}, jobs=1).save(path)
    assert [task.settings["p"] for task in done] == ["1/5"]
    certeq.sweep("scanner-range", grid={"p": "0:0.4:5"}, jobs=1).save(tmp_path / "afresh.csv")
    assert path.read_bytes() == (tmp_path / "afresh.csv").read_bytes()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("scaner-range --grid p=0,1", 'Did you mean "scanner-range"'),
        ("scanner-range gone.yaml --grid p=0,1", "no such file"),
        ("scanner-range --grid q=0,1", 'unknown symbol "q"'),
        ("scanner-range --grid p=0,1 --set q=1", 'unknown symbol "q"'),
        ("inspection --grid p=0,1", "no symbols"),
        ("scanner-range", "no value is given for p"),
        ("scanner-range --grid p=2,3", "no game got an answer"),
        ("scanner-range --grid p=0,1 --simulate --true nwe", '"nwe"'),
        ("scanner-range --grid p=0,1 --simulate --opponent hdie", '"hdie"'),
    ],
)
def test_a_misspelling_exits_2_and_keeps_a_finished_sweep(cli, tmp_path, line, cause):
    path = tmp_path / "out.csv"
    cli("sweep", "scanner-range", "--grid", "p=0,1", "--jobs", 1, "-o", path)
    finished = path.read_bytes()
    ended = cli("sweep", *line.split(), "--jobs", 1, "-o", path)
    assert (ended.code, cause in ended.err) == (2, True)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (finished, ["out.csv"])
    assert cli("sweep", *line.split(), "--jobs", 1).code == 2


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_error_never_takes_the_place_of_an_answer(cli, tmp_path, suffix):
    game = tmp_path / "game.yaml"
    path = tmp_path / f"out.{suffix}"
    command = ("sweep", "scanner-range", game, "--grid", "p=1/3,1/2", "--jobs", 1, "-o", path)
    game.write_text("{symbols: {p: [0, 1]}, parameters: [{bernoulli: [[p]]}]}")
    cli(*command)
    finished = path.read_bytes()
    game.write_text("{symbols: {p: [0, 1]}, parameters: [{bernoulli: [[q]]}]}")
    ended = cli(*command)
    assert (ended.code, "is kept as it was" in ended.err, path.read_bytes()) == (2, True, finished)


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_failed_lines_are_tried_and_reported_on_every_run(cli, tmp_path, done, suffix):
    path = tmp_path / f"out.{suffix}"
    written = set()
    for _ in range(2):
        ended = cli("sweep", "scanner-range", "--grid", "p=0,2,1", "--jobs", 1, "-o", path)
        assert (ended.code, "1 game got no answer" in ended.err) == (0, True)
        written.add(path.read_bytes())
    assert ([task.settings["p"] for task in done], len(written)) == (["0", "2", "1", "2"], 1)


def test_a_second_sweep_to_one_file_is_refused_under_any_name(cli, tmp_path):
    path = tmp_path / "out.jsonl"
    (tmp_path / "link.jsonl").symlink_to(path)
    endings = []

    def start_another(count, total):
        endings.extend(cli("sweep", "safe-row", "-o", tmp_path / name) for name in ("out.jsonl", "link.jsonl"))

    certeq.sweep("inspection").save(path, start_another)
    assert [(ended.code, "another sweep" in ended.err) for ended in endings] == [(2, True)] * 2
    assert [line["game"] for line in lines_of(path)] == ["inspection"]


def test_a_lost_worker_loses_nothing_and_a_game_that_kills_its_worker_only_its_line(tmp_path, monkeypatch):
    work, mark = sweeping.line_of, tmp_path / "died"

    def mortal(task, **options):
        if task.settings["p"] == "4/5" or (task.settings["p"] == "1/5" and not mark.exists()):
            mark.touch()
            os.kill(os.getpid(), signal.SIGTERM)
        return work(task, **options)

    monkeypatch.setattr(sweeping, "line_of", mortal)
    lines = list(certeq.sweep("scanner-range", grid={"p": "1/5,4/5,1"}, bounds=False, jobs=2))
    assert [(line.set["p"], bool(line.error)) for line in lines] == [("1/5", False), ("4/5", True), ("1", False)]


@pytest.mark.parametrize(
    "options",
    [
        ["--grid", "p=0:1"],
        ["--grid", "p=0:1:1e9"],
        ["--grid", "p"],
        ["-o", "x.txt"],
        ["--exponent", "1"],
        ["--jobs", "0"],
    ],
)
def test_a_bad_option_stops_the_sweep_before_it_starts(cli, options):
    assert cli("sweep", "scanner-range", *options)[:2] == (2, "")
