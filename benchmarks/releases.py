"""Times of the default calls, in new processes, for this checkout and for the release that `--release` names."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import ratio, seconds

CHECKOUT = Path(__file__).parents[1]
RELEASE = "CERTEQ_RELEASE"
"""The environment variable in which `--release` leaves its folder."""

# It keeps to what every release has. A first small call leaves the imports to the timing of whole commands.
_PROGRAM = """
import json, sys, time, certeq
means = json.load(sys.stdin)
certeq.verify(certeq.check("jammer"))
start = time.process_time()
certificate = certeq.check(certeq.Family.bernoulli(means), bounds="--no-bounds" not in sys.argv)
checking = time.process_time() - start
verifying = None
if "--verify" in sys.argv:
    document = certificate.to_dict()
    start = time.process_time()
    assert certeq.verify(document).valid
    verifying = time.process_time() - start
print(json.dumps([checking, verifying, sum(claims.mle.growth == "open" for claims in certificate.parameters)]))
"""
_REPORT = """
import json, sys, time, certeq
means = json.load(sys.stdin)
certeq.report("jammer").text()
start = time.process_time()
certeq.report(certeq.Family.bernoulli(means)).text()
print(time.process_time() - start)
"""


class Times(NamedTuple):
    """Processor seconds, and the number of open verdicts on the MLE. What was not measured is None."""

    check: float | None = None
    verify: float | None = None
    left_open: int | None = None


def in_python(means, folder, *, bounds=True, verify=True):
    """`check` of the Bernoulli family, with its loading, and then `verify` of its certificate."""
    options = ["--no-bounds"] * (not bounds) + ["--verify"] * verify
    return Times(*json.loads(_run(folder, "-c", _PROGRAM, *options, given=json.dumps(means))))


def by_commands(means, folder):
    """The whole commands, with their start-up, reading, printing, and writing of the certificate."""
    with tempfile.TemporaryDirectory() as scratch:
        game = _saved(means, scratch)
        certificate = Path(scratch, "certificate.json")
        checking = seconds(_run, folder, "-m", "certeq", "check", game, "-o", certificate, repeats=1)
        return Times(checking, seconds(_run, folder, "-m", "certeq", "verify", certificate, repeats=1))


def reporting(means, folder):
    """The seconds of `report` in a warm process, and of the whole command. The kernels are compiled first."""
    warm = float(_run(folder, "-c", _REPORT, given=json.dumps(means)))
    with tempfile.TemporaryDirectory() as scratch:
        game = _saved(means, scratch)
        return warm, seconds(_run, folder, "-m", "certeq", "report", game, "-o", Path(scratch, "report.html"))


def _saved(means, scratch):
    game = Path(scratch, "game.json")
    game.write_text(json.dumps({"parameters": [{"bernoulli": matrix} for matrix in means]}))
    return game


def both(measure, means, runs=3, **options):
    """The times of this checkout, and those of the release if one is named: the least of some runs, taken in turns."""
    release = os.environ.get(RELEASE)
    folders = [CHECKOUT, Path(release)] if release else [CHECKOUT]
    for folder in folders:
        _compile(folder)
    turns = [[measure(means, folder, **options) for folder in folders] for _ in range(runs)]
    ours, *theirs = map(_least, zip(*turns, strict=True))
    return ours, theirs[0] if theirs else Times()


def _least(runs):
    return Times(*(None if None in own else min(own) for own in zip(*runs, strict=True)))


def beside(ours, theirs):
    """Three cells: our seconds, the release's, and how many times faster we are."""
    return ours, theirs, theirs and ratio(theirs, ours)


@cache
def _compile(folder):
    """Write the bytecode, as an install does. Where Python is told to write none, every run would compile afresh."""
    for package in ("certeq", "symbolic", "checks", "sim", "reports"):
        compileall.compile_dir(folder / package, quiet=2)


def _run(folder, *arguments, given=""):
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    ended = subprocess.run(command, input=given, cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"certeq in {folder} failed: {ended.stderr}")
    return ended.stdout
