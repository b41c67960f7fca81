"""The default `report` on 200 games, beside the first release."""

import numpy as np

from benchmarks.measuring import header, row
from benchmarks.releases import beside, both, reporting


def main(seed):
    rng = np.random.default_rng(seed)
    families = {
        "4×4, in hundredths": rng.integers(1, 100, (200, 4, 4)) / 100,
        "3×3, in tenths": rng.integers(1, 10, (200, 3, 3)) / 10,
    }
    header("200 games", "Python, s", "0.1.0, s", "Ratio", "Command, s", "0.1.0, s", "Ratio")
    for name, means in families.items():
        ours, theirs = both(reporting, means.tolist())
        row(name, *beside(ours[0], theirs[0]), *beside(ours[1], theirs[1]))
