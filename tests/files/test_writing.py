"""What certeq writes is the same on every platform, and loads where it is meant to."""

import io
import json
import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import certeq
from certeq.cli import main
from certeq.files.output import write_atomically
from certeq.files.writing import LeftOut
from certeq.reports.blocks import Figure
from certeq.reports.pages.page import Report

GREEK = {"parameters": [{"name": "θ₁", "bernoulli": [[0.5]]}]}


@pytest.mark.parametrize("to", ["csv", "yaml"])
def test_redirected_output_under_a_windows_code_page_is_what_o_writes(saved, monkeypatch, to):
    game = saved("game.json", json.dumps(GREEK))
    redirected = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", redirected)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(sys, "argv", ["certeq", "export", str(game), "--to", to])
    monkeypatch.setattr(main.gc, "freeze", lambda: None)
    monkeypatch.setattr(main.gc, "set_threshold", lambda _: None)
    with pytest.raises(SystemExit, match="0"):
        main.main()
    assert redirected.buffer.getvalue() == certeq.export(GREEK, to).encode()
    assert "θ₁".encode() in redirected.buffer.getvalue()


def test_an_output_is_made_in_its_own_folder_with_the_usual_permissions(tmp_path, monkeypatch):
    # On Windows a file keeps the permissions of the folder in which it was made.
    origins = []
    rename = os.replace
    monkeypatch.setattr(os, "replace", lambda old, new: origins.append(Path(old).parent) or rename(old, new))
    (tmp_path / "usual").touch()
    (tmp_path / "private").touch(mode=0o600)
    for name in ("new", "private"):
        write_atomically(tmp_path / name, "text")
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    assert modes == {"usual": modes["usual"], "new": modes["usual"], "private": 0o600}
    assert origins == [tmp_path.resolve()] * 2


@pytest.mark.parametrize(
    ("suffixes", "link"), [(("md", "markdown"), r"\]\((\S+)\)"), (("tex", "latex"), r"linewidth\]\{([\w/.-]+)\}")]
)
def test_no_two_reports_share_a_figure(tmp_path, monkeypatch, suffixes, link):
    monkeypatch.setattr("certeq.reports.plots.figure_bytes", lambda draw, *_: draw().encode())
    stems = ["отчёт", "игрок", "报告", "实验", "a b", "a_b", "a-b", "a.b", "a%20b", "a(b)", "a#b"]
    names = [f"{stem}.{suffix}" for stem in stems for suffix in suffixes]
    for name in names:
        Report("title", [Figure("plot", lambda name=name: name, "caption")]).save(tmp_path / name)
    for name in names:
        target = re.search(link, (tmp_path / name).read_text("utf-8"), re.ASCII)[1]
        assert (tmp_path / target).read_text("utf-8") == name
    assert (tmp_path / "a_b-figures").is_dir()


LABELS = st.text('ab (2)_/\t\r\n\x7f\x85\xa0\u2003"\\θ', min_size=1, max_size=5).filter(str.strip)
NEAR_COPIES = st.sampled_from(["a b", "a  b", " a b", "a\tb", "a b (2)", "a\\", "a/", "a\\b"])
NAMES = st.lists(LABELS | NEAR_COPIES, min_size=1, max_size=5, unique=True)


def exported(names):
    family = certeq.Family.deterministic([[[f"{k}/3"] for k in range(len(names))]], rows=names, names=names[:1])
    return family, certeq.export(family, "nfg")


@pytest.mark.filterwarnings("ignore::certeq.files.writing.LeftOut")
@given(NAMES)
def test_nfg_labels_follow_gambits_rules_and_change_only_where_they_must(saved, names):
    def allowed(label):
        return not re.search(r'^\s|\s$|\s\s|[\x00-\x1f\x7f-\x9f]|\\$|\\["\\]', label)

    family, text = exported(names)
    back = certeq.load(saved("game.nfg", text))
    assert back.payoffs(0) == family.payoffs(0)
    for name, label in zip(family.rows, back.rows, strict=True):
        assert allowed(label)
        assert (label == name) == allowed(name)


@pytest.mark.filterwarnings("ignore::certeq.files.writing.LeftOut")
@given(NAMES)
def test_gambit_itself_reads_the_labels_that_certeq_does(saved, names):
    gambit = pytest.importorskip("pygambit", "17.0.0b2")
    path = saved("game.nfg", exported(names)[1])
    assert tuple(gambit.read_nfg(str(path)).get_strategies("Player 1")) == certeq.load(path).rows


def test_a_changed_label_is_named():
    with pytest.warns(LeftOut, match='"a  b" as "a b"'):
        exported(["a  b"])
    with pytest.warns(LeftOut, match="only ASCII"):
        assert '"θ₁"' in exported(["θ₁"])[1]


def test_a_warning_is_one_plain_line_with_the_users_text_escaped(cli, saved, tmp_path):
    game = json.loads(certeq.export("safe-row", "json")) | {"name": "red\x1b[31m\n"}
    ended = cli("check", saved("game.json", json.dumps(game)), "--no-bounds", "--repaired", tmp_path / "repaired.csv")
    assert (ended.code, ended.err.count("\n")) == (0, 1)
    assert ended.err.startswith("certeq: CSV does not hold the game's name, \"red\\x1b[31m")


def test_the_solver_prints_nothing():
    # HiGHS writes to the process's own output, past Python, and so into `--json`.
    program = (
        "import cvxpy as cp; from certeq.checks.design.programs import solve_program; x = cp.Variable(2, boolean=True);"
        "assert solve_program(cp.Problem(cp.Minimize(cp.sum(x)), [x[0] + 1e-12 * x[1] >= 1]))"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "")


def test_the_source_distribution_holds_what_the_tests_need(monkeypatch):
    listing = pytest.importorskip("setuptools.command.egg_info").FileList()
    monkeypatch.chdir(Path(__file__).parents[2])
    for line in Path("MANIFEST.in").read_text().splitlines():
        if not line.startswith("#"):
            listing.process_template_line(line)
    needed = {Path("Makefile"), Path("CHANGELOG.md")}
    needed |= {Path("certeq", layer, "__init__.py") for layer in ("symbolic", "checks", "sim", "reports")}
    for folder in ("tests", "docs", "benchmarks"):
        needed |= {file for file in Path(folder).rglob("*.*") if "__pycache__" not in file.parts}
    assert needed <= set(map(Path, listing.files))


@pytest.mark.parametrize(
    "law",
    [{"1e400": 1}, {"-1e400": 1}, {"1e-400": 1}, {"1e308": 1}, {"5": f"1/{10**400}", "1": f"{10**400 - 1}/{10**400}"}],
    ids=range(5),
)
def test_prism_refuses_what_doubles_cannot_hold(cli, saved, law):
    other = {"5": 1} if "5" in law else law
    parameters = [
        {"name": "a", "distributions": [[law, {"0": 1}]]},
        {"name": "b", "distributions": [[other, {"1": 1}]]},
    ]
    game = saved("game.json", json.dumps({"parameters": parameters}))
    ended = cli("export", game, "--to", "prism", "--true", "a", "--horizon", 3)
    assert (ended.code, ended.out, "doubles" in ended.err) == (3, "", True)
