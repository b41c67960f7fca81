"""The exact statistics: binomial intervals, and Fisher's test that two cells differ. Both bound a tail from above."""

from collections.abc import Callable

from flint import arb, fmpq

from certeq.checks.verifier.arithmetic import product
from certeq.model.boxes import Interval, Segment

_MOST_TERMS = 1000


def covers(interval: Interval, successes: int, trials: int, level: fmpq) -> bool:
    """Whether the interval holds Clopper and Pearson's, with this level at each end."""
    low, high = interval
    if not 0 <= low <= fmpq(successes, trials) <= high <= 1:
        return False
    return _too_many(successes, trials, low, level) and _too_many(trials - successes, trials, 1 - high, level)


def are_apart(first: Segment, second: Segment, level: fmpq) -> bool:
    """Whether the data tell two cells apart: by their intervals, or by Fisher's test with this level on each side."""
    if first.is_disjoint_from(second):
        return True
    if first.count is None or second.count is None or first.ends[0].keys() != second.ends[0].keys():
        return False
    lower, higher = sorted([first.count, second.count], key=lambda count: fmpq(*count))
    return _too_many_of_both(higher, lower, level)


def _too_many(successes: int, trials: int, chance: fmpq, level: fmpq) -> bool:
    """Whether P(Binomial(trials, chance) ≥ successes) ≤ level. An end at 0 leaves no chance out, and passes."""
    if chance in (0, 1):
        return chance == 0
    log_first = _log_choose(trials, successes) + successes * arb(chance).log()
    log_first += (trials - successes) * arb(1 - chance).log()
    odds = chance / (1 - chance)
    return _tail_is_below(log_first, lambda step: odds * (trials - successes - step) / (successes + step + 1), level)


def _too_many_of_both(higher: tuple[int, int], lower: tuple[int, int], level: fmpq) -> bool:
    """Whether, given both cells' total, the first has this many successes or more with a chance of at most `level`."""
    successes, trials = higher
    other_successes, other_trials = lower
    log_first = _log_choose(trials, successes) + _log_choose(other_trials, other_successes)
    log_first -= _log_choose(trials + other_trials, successes + other_successes)

    def ratio(step: int) -> fmpq:
        ways_on = (trials - successes - step) * (other_successes - step)
        ways_back = (successes + step + 1) * (other_trials - other_successes + step + 1)
        return fmpq(ways_on, ways_back)

    return _tail_is_below(log_first, ratio, level)


def _tail_is_below(log_first: arb, ratio: Callable[[int], fmpq], level: fmpq) -> bool:
    """Whether a sum is at most the level. The ratio of each term to the last starts below 1, and falls."""
    term = log_first.exp()
    head = arb(0)
    for step in range(_MOST_TERMS):
        factor = ratio(step)
        geometric_rest = term / (1 - factor)
        if head + geometric_rest <= level:
            return True
        head += term
        term = product(term, arb(factor))
        if not factor or head > level:
            break
    return False


def _log_choose(total: int, chosen: int) -> arb:
    return arb(total + 1).lgamma() - arb(chosen + 1).lgamma() - arb(total - chosen + 1).lgamma()
