"""`check` and `verify` on Gaussian and Poisson families, beside a Bernoulli family with the same shape and ties.

A mean p in the Bernoulli family is the Gaussian mean p with sd 1/2, and the Poisson mean 4p. The ratios are to the
Bernoulli family's processor time. `open` counts the true parameters for which the MLE's growth is not decided.
"""

from itertools import product

import numpy as np

import certeq
from benchmarks.measuring import header, row, timed

MAKERS = {
    "Bernoulli": certeq.Family.bernoulli,
    "Gaussian": lambda means: certeq.Family.gaussian(means, sd=0.5),
    "Poisson": lambda means: certeq.Family.poisson(4 * means),
}


def cases(rng):
    """Named arrays of means."""
    for shape in ((3, 2, 2), (20, 5, 5), (100, 10, 10)):
        yield "{} random games of {}×{}".format(*shape), rng.integers(1, 100, shape) / 100
    yield "100 games of 2×2 in steps of 1/5", rng.integers(1, 5, (100, 2, 2)) / 5
    levels = [np.sort(rng.choice(np.arange(1, 20), 4, replace=False)) / 20 for _ in range(4)]
    yield "4 arms with 4 levels", np.array(list(product(*levels)))[:, :, None]
    yield (
        "4 channels with 3 levels",
        np.array([np.diag(own) + 0.1 * (1 - np.eye(4)) for own in product(*[(0.5, 0.7, 0.9)] * 4)]),
    )


def main(seed):
    header(
        "Family", "`check`, Bernoulli", "Gaussian", "Poisson", "`verify`, Bernoulli", "Gaussian", "Poisson", "`open`"
    )
    for name, means in cases(np.random.default_rng(seed)):
        checks, verifications, undecided = [], [], []
        for make in MAKERS.values():
            # A new family each time, so that nothing is remembered from the last run.
            seconds, certificate = timed(lambda: certeq.check(make(means), horizon=10**4))  # noqa: B023
            checks.append(seconds)
            seconds, verification = timed(certeq.verify, certificate.to_dict())
            if not verification.valid:
                raise RuntimeError(f"{name}: {verification.errors}")
            verifications.append(seconds)
            undecided.append(sum(claims.mle.growth == "open" for claims in certificate.parameters))
        row(name, *_beside(checks), *_beside(verifications), ", ".join(map(str, undecided)))


def _beside(times):
    return [f"{times[0]:.3g} s", *(f"{seconds / times[0]:.2f}×" for seconds in times[1:])]
