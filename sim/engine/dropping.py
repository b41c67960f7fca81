"""Which rivals and kinds of event can no longer matter (docs/theory/leaping.md, "Rivals that are dropped")."""

import math

import numpy as np

from certeq.model.numeric import Floats
from certeq.sim.engine.blocks import Regimes
from certeq.sim.engine.contenders import how_many, keep
from certeq.sim.engine.native import inner
from certeq.sim.engine.state import LikelihoodState, bias_over, lead_error, likelihoods
from certeq.sim.engine.sums import NamedTable

RETURN_CHANCE = 2.0**-64
"""The most chance, in a whole run, that a dropped rival would have mattered. A uniform draw is coarser, at 2⁻⁵³."""


@inner
def drop_rivals(state: LikelihoodState, true: int, last_log_k: float, room: Floats) -> bool:
    """Drop those that the true member leads by too much, even with K_t at its last. Says whether there were any."""
    contenders = state.contenders
    place = 0
    for k in range(how_many(contenders)):
        place += contenders.members[k] < true
    rank = contenders.ranks[place]
    distance = math.log(len(state.totals) / RETURN_CHANCE) + lead_error(state, last_log_k)
    least = state.totals[place] - distance
    for k in range(how_many(contenders)):
        bias = max(bias_over(state.rule, contenders.ranks[k] - rank), 0.0)
        room[k] = state.totals[k] + bias * last_log_k - least
    return keep(contenders, state.totals, room)


def with_spare(regimes: Regimes, kinds: int) -> Regimes:
    """One thread's copy, with a last regime for `without_quiet` to fill."""
    return Regimes(
        losses=np.append(regimes.losses, 0.0),
        informative=np.append(regimes.informative, 0.0),
        starts=np.append(regimes.starts, regimes.starts[-1]),
        kinds=np.append(regimes.kinds, np.zeros(kinds, np.int64)),
        chances=np.append(regimes.chances, np.zeros(kinds)),
        cumulative=np.append(regimes.cumulative, np.zeros(kinds)),
    )


@inner
def without_quiet(regimes: Regimes, regime: int, state: LikelihoodState, named: NamedTable) -> int:
    """The same regime, in which the kinds that tell no contenders apart count as kind 0. It may be the spare."""
    if how_many(state.contenders) == len(state.totals):
        return regime
    spare = len(regimes.losses) - 1
    start = stop = regimes.starts[spare]
    telling = quiet = 0.0
    for place in range(regimes.starts[regime], regimes.starts[regime + 1]):
        kind = regimes.kinds[place]
        if _tells(state, named, kind):
            regimes.kinds[stop] = kind
            regimes.chances[stop] = regimes.chances[place]
            telling += regimes.chances[place]
            regimes.cumulative[stop] = telling
            stop += 1
        else:
            quiet += regimes.chances[place]
    if not quiet:
        return regime
    for place in range(start, stop):
        regimes.chances[place] /= telling
        regimes.cumulative[place] /= telling
    regimes.starts[spare + 1] = stop
    regimes.informative[spare] = regimes.informative[regime] * telling / (telling + quiet)
    return spare


@inner
def _tells(state: LikelihoodState, named: NamedTable, first: int) -> bool:
    """Whether a kind, or one of its sums, tells any two contenders apart."""
    for kind in range(first, first + 1 + named.statistics[first]):
        likelihoods(state, kind)
        if state.contenders.differ[kind]:
            return True
    return False
