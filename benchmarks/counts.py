"""How often `--require C1` passes on counts, where the true games fail C1 and where they meet it."""

from collections.abc import Callable
from typing import Any

import numpy as np

import certeq
from benchmarks.measuring import header, row

SAMPLES = 300
Rng = np.random.Generator
Draw = Callable[[Rng], Any]


def measured(successes: Any, trials: Any) -> certeq.Family:
    counts = np.stack(np.broadcast_arrays(successes, trials), axis=-1)
    return certeq.load({"parameters": [{"counts": matrix} for matrix in counts]})


def passes(means: Any, trials: Any, rng: Rng) -> bool:
    certificate = certeq.check(measured(rng.binomial(trials, means), trials), bounds=False)
    return bool(certificate.measured and certificate.measured.C1)


def one_trap(rng: Rng) -> Any:
    """The hardest kind: 2 to 10 parameters of 2×1, which differ everywhere but in the one cell of a trap."""
    count = rng.integers(2, 11)
    means = np.stack([np.linspace(0.62, 0.98, count), np.linspace(0.3, 0.02, count)], axis=1).round(3)
    means[:2] = [[0.5, 0.1], [0.5, 0.9]]
    return means[:, :, None]


def shared_row(rng: Rng) -> Any:
    means = rng.uniform(0.1, 0.9, (rng.integers(2, 11), 3, 2)).round(2)
    means[:, 0] = 0.6
    return means


def three_levels(rng: Rng) -> Any:
    return rng.choice([0.2, 0.5, 0.8], (rng.integers(2, 11), 2, 2))


def trapped(draw: Draw, rng: Rng) -> Any:
    while True:
        means = draw(rng)
        if not certeq.check(certeq.Family.bernoulli(means), bounds=False).conditions.C1:
            return means


def apart(levels: list[float], shape: tuple[int, int], rng: Rng) -> Any:
    """A parameter for each level, dealt afresh in every cell."""
    return rng.permuted(np.tile(np.reshape(levels, (-1, 1, 1)), (1, *shape)), axis=0)


def false_pass_share(draw: Draw, trials: int | None, rng: Rng) -> float:
    """With no number of trials, each cell has its own, from 5 to 10,000."""
    passed = 0
    for _ in range(SAMPLES):
        means = trapped(draw, rng)
        sizes = trials or np.exp(rng.uniform(np.log(5), np.log(10_000), means.shape)).round().astype(int)
        passed += passes(means, sizes, rng)
    return passed / SAMPLES


def main(seed: int) -> None:
    rng = np.random.default_rng(seed)
    header("True games that fail C1, 2 to 10 parameters", "5 trials", "200", "10,000", "5 to 10,000")
    designs = {
        "2×1, with one shared cell": one_trap,
        "3×2, with one shared row": shared_row,
        "2×2, each chance 0.2, 0.5 or 0.8": three_levels,
    }
    for label, draw in designs.items():
        row(label, *(f"{false_pass_share(draw, trials, rng):.1%}" for trials in (5, 200, 10_000, None)))
    shapes = [(2, 1), (2, 2), (4, 3), (6, 6)]
    header("Each cell's chances, 200 trials", *(f"{height}×{width}" for height, width in shapes))
    for levels in ([0.35, 0.65], [0.2, 0.5, 0.8], [0.05, 0.35, 0.65, 0.95]):
        shares = [np.mean([passes(apart(levels, shape, rng), 200, rng) for _ in range(SAMPLES)]) for shape in shapes]
        row(", ".join(map(str, levels)), *(f"{share:.1%}" for share in shares))
