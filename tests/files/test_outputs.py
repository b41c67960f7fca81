"""No command destroys a file, and none minds a closed pipe or a read-only install."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import certeq
from certeq.cli.main import COMMANDS
from certeq.files.loading import examples

QUICK = "--horizon 20 --runs 2 --seed 1 --jobs 1"
LINES = {
    "check": "game.yaml",
    "verify": "certificate.json --game game.yaml",
    "solve": "game.yaml",
    "divergences": "game.yaml --true weak-scanner",
    "simulate": f"game.yaml --true weak-scanner --world world.yaml {QUICK}",
    "confirm": f"game.yaml {QUICK}",
    "replay": "game.yaml --log log.csv",
    "worst-case": "game.yaml --true weak-scanner --horizon 2",
    "regions": "range.yaml",
    "sensitivity": "game.yaml",
    "report": "certificate.json --fragment",
    "export": "game.yaml --to csv",
    "sweep": "game.yaml world.yaml --jobs 1",
    "bandit-game": "bandit.yaml",
}
OUTPUTS = [(command, "-o", {"report": ".html", "sweep": ".jsonl"}.get(command, ".json")) for command in LINES]
OUTPUTS += [("check", "--advice", ".json"), ("check", "--repaired", ".json")]
OUTPUTS += [("simulate", "--plot", ".svg"), ("regions", "--plot", ".svg")]


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"game": "inspection", "world": "inspection", "range": "scanner-range", "bandit": "costly-tie"}
    texts = {f"{name}.yaml": examples()[example].read_text("utf-8") for name, example in names.items()}
    texts |= {"certificate.json": certeq.check("inspection").to_json(), "log.csv": "row,column,reward\n0,0,1\n"}
    for name, text in texts.items():
        Path(name).write_text(text, "utf-8")
    return texts


def test_every_command_that_writes_is_listed():
    assert {*LINES, "examples"} == set(COMMANDS)


@pytest.mark.parametrize(("command", "option", "suffix"), OUTPUTS)
def test_no_input_is_overwritten_under_any_name(cli, inputs, command, option, suffix):
    words = LINES[command].split()
    for k, name in enumerate(inputs.keys() & words):
        os.symlink(name, f"soft{k}{suffix}")
        os.link(name, f"hard{k}{suffix}")
        for output in (f"soft{k}{suffix}", f"hard{k}{suffix}"):
            ended = cli(command, *words, option, output)
            assert ended.code == 2 and "is an input" in ended.err
        assert cli(command, *words, option, name).code == 2
        assert Path(name).read_text("utf-8") == inputs[name]


@pytest.mark.parametrize(("command", "option", "suffix"), OUTPUTS)
def test_bad_input_or_an_interrupt_leaves_the_old_output_whole(cli, inputs, monkeypatch, command, option, suffix):
    (old := Path(f"old{suffix}")).write_text("earlier work")
    words = [command, *LINES[command].split(), option, old]

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", interrupted)
        assert (cli(*words).code, old.read_text()) == (130, "earlier work")
    Path(words[1]).unlink()
    assert (cli(*words).code, old.read_text()) == (2, "earlier work")
    # A sweep keeps its unfinished work beside the output.
    assert set(os.listdir()) <= {*inputs, old.name, "old.jsonl.partial"}


def test_a_full_disk_leaves_the_old_output_whole(cli, inputs, monkeypatch):
    def half_written(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half_written)
    ended = cli("check", "game.yaml", "-o", "certificate.json")
    assert ended.code == 2 and "No space" in ended.err
    assert Path("certificate.json").read_text() == inputs["certificate.json"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o .", "is a folder"),
        ("-o no/c.json", "does not exist"),
        (f"-o {'c' * 300}", "cannot write"),
        ("-o c.json --advice ./c.json", "two outputs"),
    ],
    ids=range(4),
)
def test_an_unusable_output_is_refused(cli, inputs, options, cause):
    ended = cli("check", "game.yaml", *options.split())
    assert ended.code == 2 and cause in ended.err and set(os.listdir()) == set(inputs)


def test_a_protected_file_is_not_replaced(cli, inputs, monkeypatch):
    # The superuser may write anything, so the permission is played.
    monkeypatch.setattr(os, "access", lambda path, mode: (Path(path).name, mode) != ("log.csv", os.W_OK))
    assert "no permission" in cli("check", "game.yaml", "-o", "log.csv").err
    assert Path("log.csv").read_text() == inputs["log.csv"]


@pytest.mark.parametrize(
    ("line", "code"),
    [("check --help", 0), ("check inspection --require C1", 1), ("export inspection --to csv", 0), ("check no", 2)],
)
def test_a_closed_pipe_changes_no_exit_code_and_prints_no_traceback(line, code):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "certeq", *line.split()]
    ended = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == code and "Broken" not in ended.stderr and "Traceback" not in ended.stderr
    assert subprocess.run(command, stdout=writing, stderr=writing).returncode == code
    os.close(writing)


def test_a_kernel_runs_with_nowhere_for_its_cache(tmp_path):
    # Files stand where the folders would go, which stops even the superuser.
    (blocked := tmp_path / "__pycache__").touch()
    (tmp_path / "double.py").write_text(
        "from certeq.symbolic.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
        "print(double(21), double.stats.cache_path)"
    )
    environment = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    ended = subprocess.run([sys.executable, "double.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("42 None\n", "")
