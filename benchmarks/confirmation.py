"""The default `confirm` on 256 games, in a new process with its kernels already compiled, on one core.

Set CERTEQ_RELEASE to a folder that holds the first release, and it is timed too.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.large_traps import families
from benchmarks.measuring import header, ratio, row

TIME_CONFIRM = """
import json, sys, time
import certeq
certeq.confirm("safe-row", horizon=1000, runs=10, jobs=1)
family = certeq.Family.bernoulli(json.load(sys.stdin))
start = time.process_time()
answers = [finding.agrees for finding in certeq.confirm(family, seed=int(sys.argv[1]), jobs=1).results]
print(json.dumps([time.process_time() - start, len(answers), answers.count(None), answers.count(False)]))
"""


def timed_confirm(means, seed, folder):
    """The processor time, and the numbers of all findings, of unclear ones and of contradicted ones."""
    command = [sys.executable, "-c", TIME_CONFIRM, str(seed)]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    ended = subprocess.run(
        command, input=json.dumps(means), cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(ended.stdout)


def main(seed):
    means = families(seed)["four-channels"]
    header("`confirm` of four-channels", "Seconds", "Findings", "Unclear", "Contradicted", "Ratio")
    ours = timed_confirm(means, seed, Path(__file__).parents[1])
    row("This version", *ours, None)
    release = os.environ.get("CERTEQ_RELEASE")
    if release:
        theirs = timed_confirm(means, seed, release)
        row("0.1.0", *theirs, ratio(theirs[0], ours[0]))
