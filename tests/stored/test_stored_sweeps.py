"""Sweeps that 0.1.0 wrote. Their keys do not cover the code that made them, so no line is reused, and none is lost."""

import csv
import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "sweeps"
COMMANDS = {
    "grid.jsonl": "scanner-range --grid p=0:1:3 --simulate --horizon 50 --runs 5",
    "grid.csv": "scanner-range --grid p=0:1:3",
    "files.csv": "inspection field-trial gone.yaml",
}


def lines_of(path):
    lines = path.read_text().splitlines()
    return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


@pytest.mark.parametrize("state", ["finished", "cut off", "a draft"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_stored_sweep_is_done_again_and_kept_whole(cli, tmp_path, monkeypatch, name, state):
    monkeypatch.chdir(tmp_path)
    Path("gone.yaml").write_text("{")
    stored = (FOLDER / name).read_bytes()
    if state == "cut off":
        stored = stored[:-30]
    if state == "a draft":
        Path(name).write_text("other work\n")
    stored_path = Path(f"{name}.partial" if state == "a draft" else name)
    stored_path.write_bytes(stored)
    ended = cli("sweep", *COMMANDS[name].split(), "--jobs", 1, "-o", name)
    assert (ended.code, f"kept as {stored_path}.old1" in ended.err) == (0, True)
    assert Path(f"{stored_path}.old1").read_bytes() == stored
    for old, new in zip(lines_of(FOLDER / name), lines_of(Path(name)), strict=True):
        assert {key for key in old if not key.startswith("unpooled")} <= new.keys() and old["key"] != new["key"]
        # For counts, 0.1.0 gave the conditions of the learner's model.
        conditions = () if old["game"] == "field-trial" else ("C1", "C1_choices", "C2", "C3")
        for field in ("game", *conditions, "game_digest"):
            assert old[field] == new[field]


@pytest.mark.parametrize("name", ["grid.jsonl", "grid.csv"])
def test_an_error_does_not_replace_a_stored_answer(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    stored = (FOLDER / name).read_bytes()
    Path(name).write_bytes(stored)
    Path("scanner-range").write_text("{symbols: {p: [0, 1]}, parameters: [{deterministic: [[1/p]]}]}")
    ended = cli("sweep", "scanner-range", "--grid", "p=0:1:3", "--jobs", 1, "-o", name)
    assert (ended.code, "now fails" in ended.err, Path(name).read_bytes()) == (2, True, stored)
