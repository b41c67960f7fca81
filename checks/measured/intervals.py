"""Clopper and Pearson's intervals, proposed in floats and rounded outward."""

import math

from flint import fmpq

from certeq.checks.verifier.measured.tails import covers
from certeq.model.boxes import Interval
from certeq.model.errors import SolverError

_MOST_WIDENINGS = 200
_NEARLY_NORMAL = 10**7
"""With more of each outcome the normal law serves, and SciPy's inverse of the beta function may give NaN."""


def proven_interval(successes: int, trials: int, level: fmpq) -> Interval:
    """An interval each of whose ends misses the true chance with probability at most `level`."""
    target = float(level) * 0.9999
    for _ in range(_MOST_WIDENINGS):
        interval = float_interval(successes, trials, target)
        if covers(interval, successes, trials, level):
            return interval
        # The proof gives away a little at very many trials.
        target *= 0.9
    raise SolverError(f"no interval was proven for {successes} successes in {trials} trials.")


def float_interval(successes: int, trials: int, level: float) -> Interval:
    """The interval as floats give it, with no proof."""
    return _lower_end(successes, trials, level), 1 - _lower_end(trials - successes, trials, level)


def _lower_end(successes: int, trials: int, level: float) -> fmpq:
    from scipy.special import betaincinv, ndtri

    if successes == 0:
        return fmpq(0)
    failures = trials - successes
    if min(successes, failures) > _NEARLY_NORMAL:
        end = (successes + float(ndtri(level)) * math.sqrt(successes * failures / trials)) / trials
    else:
        end = float(betaincinv(successes, failures + 1, level))
    if not 0 <= end <= 1:
        raise SolverError(f"no interval was found for {successes} successes in {trials} trials.")
    grid = 10 ** (math.ceil(math.log10(trials)) + 3)
    return fmpq(math.floor(end * grid), grid)
