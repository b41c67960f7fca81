"""The default `check` and `verify` beside the unproven float script, variants, start-up, and a sweep's workers."""

import json
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np

import certeq
from benchmarks.measuring import CERTEQ, alone, header, ratio, row, seconds, timed, wall_seconds
from benchmarks.releases import beside, both, by_commands, in_python


def chances(seed, count, digits=None):
    means = np.random.default_rng(seed).uniform(0.01, 0.99, (count, 10, 10))
    return means.round(digits) if digits else means


def float_script(means, reuse):
    """Lemma 5.2's M from a cvxpy LP for each parameter and NumPy for the pairs. It may compile its LP just once."""
    import cvxpy as cp

    x, v, given = cp.Variable(means.shape[1], nonneg=True), cp.Variable(), cp.Parameter(means.shape[1:])

    def program(matrix):
        return cp.Problem(cp.Maximize(v), [x @ matrix >= v, cp.sum(x) == 1])

    compiled, mixes, values = program(given), np.empty(means.shape[:2]), np.empty(len(means))
    for k, matrix in enumerate(means):
        given.value = matrix
        values[k] = (compiled if reuse else program(matrix)).solve()
        mixes[k] = x.value
    ones, zeros, least = np.log(means), np.log1p(-means), 0.0
    for true, p in enumerate(means):
        rivals = values >= values[true]
        rivals[true] = False
        cells = p * (ones[true] - ones[rivals]) + (1 - p) * (zeros[true] - zeros[rivals])
        losses = values[true] - mixes[rivals] @ p
        least = (losses / np.einsum("pi,pij->pj", mixes[rivals], cells)).max(initial=least)
    return least


def check(means, bounds=False):
    return certeq.check(certeq.Family.bernoulli(means), bounds=bounds)


def default_calls(seed):
    means = chances(seed, 1000, 3)
    float_script(means[:2], True)
    script, compiled = (seconds(float_script, means, reuse) for reuse in (False, True))
    ours, theirs = both(in_python, means.tolist())
    header(
        "1,000 parameters of 10×10", "certeq, s", "0.1.0, s", "Ratio", "Script, s", "Ratio", "Compiled once, s", "Ratio"
    )
    scripts = script, ratio(script, ours.check), compiled, ratio(compiled, ours.check)
    row("`check`, with all bounds", *beside(ours.check, theirs.check), *scripts)
    row("`verify`", *beside(ours.verify, theirs.verify))
    ours, theirs = both(by_commands, means.tolist())
    row("`certeq check -o`, whole", *beside(ours.check, theirs.check))
    row("`certeq verify`, whole", *beside(ours.verify, theirs.verify))
    for digits in (3, None):
        ours, theirs = both(in_python, chances(seed, 1000, digits).tolist(), bounds=False, verify=False)
        row(f"`check` without bounds, {digits or 17} digits", *beside(ours.check, theirs.check))


def beside_floats(seed):
    header("The same, without bounds", "certeq, s", "Script, s", "Ratio", "Script, compiled once, s", "Ratio")
    float_script(chances(seed, 2), True)
    for digits in (2, 3, 6, None):
        means = chances(seed, 1000, digits)
        (ours, certificate), (plain, least) = timed(check, means), timed(float_script, means, False)
        assert abs(least / certificate.lemma_5_2.M - 1) < 1e-3
        tuned = seconds(float_script, means, True)
        row(f"{digits or 17} digits", ours, plain, ratio(plain, ours), tuned, ratio(tuned, ours))


def cost_of_bounds(seed):
    header("100 parameters of 10×10", "Without bounds, s", "With, s", "Ratio")
    safe, blind = chances(seed, 100, 3), chances(seed, 100, 2)
    safe[:, 0], blind[:, :, 0] = 0.5, blind[0, :, 0]
    families = {"2 digits": chances(seed, 100, 2), "17 digits": chances(seed, 100), "A safe row": safe}
    for name, means in (families | {"A blind column": blind}).items():
        without, bounded = seconds(check, means), seconds(check, means, True)
        row(name, without, bounded, ratio(bounded, without))


def _at_scale(seed, count, bounds):
    spent, certificate = timed(check, chances(seed, count, 3), bounds)
    if count > 1000:
        return spent, None
    verifying, verification = timed(certeq.verify, certificate.to_dict())
    assert verification.valid
    return spent, verifying


def at_scale(seed):
    header("Parameters of 10×10", "Bounds", "check, s", "verify, s", "Peak, MB")
    for count, bounds in ((1000, False), (1000, True), (10_000, False)):
        times, peak = alone(_at_scale, seed, count, bounds)
        row(count, "yes" if bounds else "no", *times, peak)


def close_laws(seed):
    header("300 parameters of 10×10, with bounds", "check, s", "verify, s")
    rng = np.random.default_rng(seed)
    centre = rng.integers(10, 90, (10, 10)) * 10**6
    shifts = {
        "Laws about 0.1 apart": rng.integers(-10, 11, (300, 10, 10)) * 9 * 10**5,
        "Laws about 1e-7 apart": rng.integers(-10, 11, (300, 10, 10)),
        "Laws about 0.1 apart, with as many digits": rng.integers(-10, 11, (300, 10, 10)) * 899_999,
    }
    for name, shift in shifts.items():
        numerators = centre + shift
        spent, certificate = timed(check, numerators.astype(object) * Fraction(1, 10**8), True)
        verifying, verification = timed(certeq.verify, certificate.to_dict())
        assert verification.valid
        row(name, spent, verifying)


def processes(seed):
    header("Whole process", "Seconds")
    row("`certeq check informative`", wall_seconds([*CERTEQ, "check", "informative"], 5))
    row('`python -c "import cvxpy"`', wall_seconds([sys.executable, "-c", "import cvxpy"], 5))
    header("A sweep", "One worker, s", "Two workers, s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{k}.json") for k in range(80)]
        for k, path in enumerate(files):
            path.write_text(json.dumps({"parameters": [{"bernoulli": m} for m in chances(seed + k, 50, 2).tolist()]}))
        sweeps = {"80 files of 50 parameters": files, "A grid of 2,001": ["scanner-range", "--grid", "p=0:1:2001"]}
        for name, arguments in sweeps.items():
            one, two = (wall_seconds([*CERTEQ, "sweep", *arguments, "--jobs", jobs]) for jobs in (1, 2))
            row(name, one, two, ratio(one, two))


def main(seed):
    for table in (default_calls, beside_floats, cost_of_bounds, at_scale, close_laws, processes):
        table(seed)
