"""`simulate` beside a stage-by-stage C loop, per run. certeq's time includes solving, the bounds and the summary."""

import ctypes
import gc
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import certeq
from benchmarks.measuring import header, ratio, row, timed
from certeq.checks.conditions.solved import solve_family
from certeq.model.family import Family

SECONDS = 0.2
"""The least CPU time of one measurement."""
DRAWS = 8
"""Random games for each strategy, in each line of the spreads."""


def build_peer(folder: str) -> ctypes.CDLL:
    source, library = Path(__file__).with_name("stepping.c"), Path(folder) / "stepping.so"
    samplers = Path(np.random.__file__).with_name("lib") / "libnpyrandom.a"
    options = ["-O3", "-march=native", "-shared", "-fPIC"]
    subprocess.run(["cc", *options, source, samplers, "-o", library, "-lm"], check=True)
    peer = ctypes.CDLL(str(library))
    peer.mean_loss.restype = ctypes.c_double
    return peer


def stepping(peer: ctypes.CDLL, family: Family, true: int) -> Callable[[str, int, int], float]:
    """The C loop against the best reply, on Bernoulli laws, Poisson laws, or Gaussian ones of variance 1."""
    solved, (count, height, _) = solve_family(family), family.shape
    law = ["finite", "Gaussian", "Poisson"].index(family.laws[0].kind)
    means = np.array([float(mean) for mean in family.means])[family.law_ids][..., None]
    if law:
        chances = np.ones_like(means)
        logs, slopes = (-(means**2) / 2, means) if law == 1 else (-means, np.log(means))
    else:
        chances = np.concatenate([1 - means, means], axis=-1)
        logs = slopes = np.log(chances)
    losses = [solved.losses(true, k) for k in range(count)]
    columns = [own.index(max(own)) for own in losses]
    mixes = np.array([[float(weight) for weight in mix] for mix in solved.x_star])
    true_means = np.array([means[true, :, j] for j in columns])
    arrays = (
        np.array([(mixes[k, :, None] * chances[true, :, j]).cumsum() for k, j in enumerate(columns)]),
        *(np.array([table[:, :, j].reshape(count, -1).T for j in columns]) for table in (logs, slopes)),
        true_means,
        np.exp(-true_means),
        np.array([float(max(own)) for own in losses]),
        solved.ranks.astype(np.int64),
    )

    def mean_loss(strategy: str, horizon: int, runs: int) -> float:
        sizes, options = (count, height * chances.shape[-1], law), (strategy != "mle", horizon, runs)
        pointers = (array.ctypes.data_as(ctypes.c_void_p) for array in arrays)
        return float(peer.mean_loss(*map(ctypes.c_int64, sizes), *pointers, *map(ctypes.c_int64, options)))

    return mean_loss


def leaping(family: Family, true: int, strategy: str, horizon: int, runs: int) -> float:
    options = {"strategy": strategy, "horizon": horizon, "runs": runs, "seed": 1, "jobs": 1}
    return float(certeq.simulate(family, true=family.names[true], **options).loss)


def after_collecting(work: Callable[..., float], *arguments: object, repeats: int = 1) -> tuple[float, float]:
    """As `timed`, with no garbage left from earlier work. The collector stays on, so the work pays for its own."""
    gc.collect()
    return timed(work, *arguments, repeats=repeats)


def per_run(mean_loss: Callable[[int], float], runs: int) -> tuple[float, float]:
    """Microseconds a run, and the mean loss."""
    while True:
        spent, loss = after_collecting(mean_loss, runs)
        if spent >= SECONDS:
            return 1e6 * spent / runs, loss
        runs = int(runs * min(20, 1.3 * SECONDS / max(spent, 1e-6))) + 1


def cases(seed: int) -> Iterator[tuple[str, Family, int]]:
    """In the random jammers, the first row is the same under all parameters, and is the true one's best."""
    rng = np.random.default_rng(seed)
    for name in ("informative", "jammer"):
        family = certeq.load(name)
        yield from ((f"{name}, {true}", family, k) for k, true in enumerate(family.names))
    for count in (20, 200):
        yield (
            f"{count} parameters, all stages inform",
            Family.bernoulli(rng.integers(100, 901, (count, 3, 3)) / 1000),
            0,
        )
        means = rng.integers(100, 901, (count, 3, 2)) / 1000
        means[0] *= 0.6
        means[:, 0] = 0.6
        yield f"{count} parameters, few stages inform", Family.bernoulli(means.round(3)), 0
        yield f"{count} parameters, many exact ties", Family.bernoulli(rng.integers(1, 4, (count, 3, 2)) / 4), 0
    yield "Gaussian safe row", Family.gaussian([[[0], [-0.5]], [[0], [0.5]]]), 0
    yield "Poisson safe row", Family.poisson([[[2], [1]], [[2], [3]]]), 0
    for count in (2, 20, 200):
        yield f"{count} Gaussian parameters", Family.gaussian(rng.integers(100, 901, (count, 3, 3)) / 1000), 0
        yield f"{count} Poisson parameters", Family.poisson(rng.integers(100, 901, (count, 3, 3)) / 100), 0


def main(seed: int) -> None:
    stages = ("C loop at 1e3, µs", "certeq at 1e3, µs", "At 1e6, µs", "At 1e12, µs")
    header("Game", "Strategy", *stages, "Ratio at 1e3", "Ratio at 1e6", "1e12 ÷ 1e6", "Loss at 1e3: C, certeq")
    with tempfile.TemporaryDirectory() as folder:
        peer = build_peer(folder)
        for name, family, true in cases(seed):
            for strategy in ("mle", "value-biased"):
                theirs, ours = partial(stepping(peer, family, true), strategy), partial(leaping, family, true, strategy)
                ours(10, 1)
                (c3, c_loss), (c6, _) = (per_run(partial(theirs, n), 1) for n in (10**3, 10**6))
                (t3, loss), (t6, _), (t12, _) = (per_run(partial(ours, 10**k), 3000) for k in (3, 6, 12))
                ratios = ratio(c3, t3), ratio(c6, t6), ratio(t12, t6)
                row(name, strategy, c3, t3, t6, t12, *ratios, f"{c_loss:.3g}, {loss:.3g}")
        spreads(peer, seed)


def spreads(peer: ctypes.CDLL, seed: int) -> None:
    """The cost depends on how close the nearest rival happens to be, so one random game says little."""
    header("Laws", "Parameters", "Least ratio at 1e6", "Lower quartile", "Median")
    rng = np.random.default_rng(seed)
    leaping(certeq.load("jammer"), 0, "mle", 10, 1)
    for build, unit in ((Family.bernoulli, 1000), (Family.gaussian, 1000), (Family.poisson, 100)):
        for count in (2, 20, 200):
            ratios = []
            for strategy in ("mle", "value-biased") * DRAWS:
                family = build(rng.integers(100, 901, (count, 3, 3)) / unit)
                theirs, _ = after_collecting(stepping(peer, family, 0), strategy, 10**5, 1, repeats=2)
                ours, _ = after_collecting(leaping, family, 0, strategy, 10**6, 1000)
                ratios.append(10 * theirs / (ours / 1000))
            row(build.__name__.title(), count, *(ratio(amount, 1) for amount in np.quantile(ratios, [0, 0.25, 0.5])))
