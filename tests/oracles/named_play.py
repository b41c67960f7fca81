"""Play with Gaussian and Poisson rewards, written plainly: every density, at every stage."""

import mpmath
import numpy as np
from scipy import stats


def log_density(law, outcome):
    """To 60 digits, of a law given as ("gaussian", mean, sd), ("poisson", mean) or ("bernoulli", mean)."""
    kind, *numbers = law
    mean, *rest, x = (mpmath.mpf(number.numerator) / number.denominator for number in (*numbers, outcome))
    if kind == "gaussian":
        return mpmath.log(mpmath.npdf(x, mean, *rest))
    if kind == "poisson":
        return mpmath.log(mpmath.exp(-mean) * mean ** int(x) / mpmath.factorial(x))
    return mpmath.log(mean if x else 1 - mean)


def estimates(strategy, totals, stage, ranks, tie=1e-9):
    """For each run, from log-likelihoods by run and parameter, with K_t = t^(3/2). Leads within `tie` are ties."""

    def first_best(scores):
        return (scores >= scores.max(axis=1, keepdims=True) - tie).argmax(axis=1)

    log_k = 1.5 * np.log(stage)
    if strategy == "mle":
        return first_best(totals)
    if strategy == "cost-biased":
        return first_best(totals + log_k * ranks)
    likely = totals >= totals.max(axis=1, keepdims=True) - log_k - tie
    highest = np.where(likely, ranks, -1).max(axis=1, keepdims=True)
    return first_best(np.where(likely & (ranks == highest), totals, -np.inf))


def _log_densities(kinds, means, sds, outcomes):
    with np.errstate(all="ignore"):
        gaussian = -(((outcomes - means) / sds) ** 2) / 2 - np.log(sds)
        poisson = stats.poisson._logpmf(outcomes, means)
        bernoulli = np.log(np.where(outcomes == 1, means, 1 - means))
    return np.select([kinds == "gaussian", kinds == "poisson"], [gaussian, poisson], bernoulli)


def stage_by_stage(laws, x_star, ranks, truth, value, strategy, replies, horizon, runs, seed):
    """Each run's loss and last wrong stage, where parameter 0 is right. replies: the mixed column, by estimate.

    laws: by parameter, row and column, as for `log_density`. truth: the true laws, by row and column.
    """

    def arrays(matrices):
        parts = (lambda law: law[0], lambda law: float(law[1]), lambda law: float(law[2]) if law[2:] else 1.0)
        return [np.array([[list(map(part, row)) for row in matrix] for matrix in matrices]) for part in parts]

    rng = np.random.default_rng(seed)
    kinds, means, sds = (array.transpose(1, 2, 0) for array in arrays(laws))
    true_kinds, true_means, true_sds = (array[0] for array in arrays([truth]))
    rates = np.einsum("ki,ij,kj->k", x_star, value - true_means, replies)
    totals, losses, last_wrong = np.zeros((runs, len(laws))), np.zeros(runs), np.zeros(runs)
    for stage in range(1, horizon + 1):
        chosen = estimates(strategy, totals, stage, ranks)
        losses += rates[chosen]
        last_wrong[chosen != 0] = stage
        cell = tuple((rng.random((runs, 1)) > mix[chosen].cumsum(axis=1)).sum(axis=1) for mix in (x_star, replies))
        mean = true_means[cell]
        draws = [rng.normal(mean, true_sds[cell]), rng.poisson(np.abs(mean))]
        outcomes = np.select(
            [true_kinds[cell] == kind for kind in ("gaussian", "poisson")], draws, rng.random(runs) < mean
        )
        totals += _log_densities(kinds[cell], means[cell], sds[cell], outcomes[:, None])
    return losses, last_wrong
