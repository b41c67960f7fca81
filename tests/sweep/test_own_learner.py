"""A line made with a user's learner is reused only while all of that learner is unchanged."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import certeq
from certeq.api.sweeping.provenance import monitor_of
from certeq.model.errors import CerteqWarning

LEARNER = """
import importlib, os, pathlib
class Learner:
    def __init__(self, family, rng):
        with open("played.log", "a") as log:
            log.write("x")
        {}
        self.mixed_action = (weight, 1 - weight)
    def observe(self, row, column, reward):
        pass
"""
SWEEP = "sweep inspection --no-bounds --simulate --true weak-scanner --horizon 5 --runs 1 --opponent column:0"


@pytest.fixture
def sweep(cli, tmp_path, monkeypatch):
    """Sweep as a new process would, unless `again`. Gives the loss, and whether the learner played."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        monitor_of.cache_clear()
        sys.path_importer_cache.pop(str(tmp_path), None)
        for name in [name for name in sys.modules if name.startswith("own_")]:
            del sys.modules[name]

    def run(strategy="own_learner:Learner", again=False):
        if not again:
            forget()
        Path("played.log").unlink(missing_ok=True)
        ended = cli(*SWEEP.split(), "--strategy", strategy, "-o", "out.jsonl")
        assert ended.code == 0, ended.err
        return json.loads(Path("out.jsonl").read_text())["simulated"]["loss"], Path("played.log").exists()

    yield run
    forget()


@pytest.mark.parametrize(
    ("statement", "file", "reusable"),
    [
        ("weight = WEIGHT", "own_learner.py", True),
        ("from own_helper import weight", "own_helper.py", True),
        ("from own_package.part import weight", "own_package/part.py", True),
        ("weight = importlib.import_module('own_helper').weight", "own_helper.py", False),
        ("weight = int(pathlib.Path('weight.txt').read_text()[-1])", "weight.txt", False),
        ("weight = int(os.environ['WEIGHT'])", "unused.txt", False),
    ],
)
def test_a_change_to_anything_that_the_learner_rests_on_is_seen(sweep, monkeypatch, statement, file, reusable):
    def write(weight):
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(f"weight = {weight}")
        Path("own_learner.py").write_text(LEARNER.format(statement.replace("= WEIGHT", f"= {weight}")))
        monkeypatch.setenv("WEIGHT", str(weight))

    write(0)
    first, _ = sweep()
    assert sweep() == (first, not reusable)
    write(1)
    second, played = sweep()
    assert played and second != first


def test_an_edit_that_python_has_not_loaded_is_not_credited_with_the_old_play(sweep):
    Path("own_learner.py").write_text(LEARNER.format("weight = 0"))
    first, _ = sweep()
    Path("own_learner.py").write_text(LEARNER.format("weight = 1"))
    assert sweep(again=True) == (first, True)
    assert sweep()[0] != first


def test_a_learner_given_as_an_object_plays_every_time(tmp_path):
    def learner(family, rng):
        return SimpleNamespace(mixed_action=mix, observe=lambda *seen: None)

    written = set()
    games = certeq.sweep("inspection", simulate=True, strategy=learner, opponent="column:0", horizon=5, runs=1)
    for weight in (0, 1):
        mix = (weight, 1 - weight)
        with pytest.warns(CerteqWarning, match="again"):
            games.save(tmp_path / "out.csv")
        written.add((tmp_path / "out.csv").read_text())
    assert len(written) == 2


def test_workers_import_from_the_current_folder_and_end_with_a_killed_sweep_which_frees_its_file(cli, tmp_path):
    stall = "import time; pathlib.Path(f'{os.getpid()}.pid').touch(); time.sleep(100)"
    (tmp_path / "own_learner.py").write_text(LEARNER.format(stall))
    # With -P, as for the installed command, Python does not look in the current folder.
    command = [sys.executable, "-P", "-m", "certeq", *SWEEP.split(), "inspection", "--jobs", "2", "-o", "out.csv"]
    parent = subprocess.Popen([*command, "--strategy", "own_learner:Learner"], cwd=tmp_path, stderr=subprocess.DEVNULL)
    deadline = time.monotonic() + 90
    while not list(tmp_path.glob("*.pid")) and parent.poll() is None and time.monotonic() < deadline:
        time.sleep(0.1)
    children = psutil.Process(parent.pid).children(recursive=True)
    refused = cli("sweep", "safe-row", "-o", tmp_path / "out.csv")
    parent.kill()
    parent.wait()
    while any(map(is_alive, children)) and time.monotonic() < deadline:
        time.sleep(0.1)
    survivors = list(filter(is_alive, children))
    for survivor in survivors:
        survivor.kill()
    assert {int(file.stem) for file in tmp_path.glob("*.pid")} & {child.pid for child in children}
    assert (survivors, refused.code) == ([], 2)
    assert cli("sweep", "safe-row", "-o", tmp_path / "out.csv").code == 0
    assert not [name for name in os.listdir(tmp_path) if name.startswith(".")]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
