"""One strategy against several opponents, with no play whose result is known beforehand."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.checks.worst_case.policy import ANY_ESTIMATE
from certeq.model.numeric import Floats
from certeq.model.progress import Progress
from certeq.sim.engine.leaping import Leaping
from certeq.sim.engine.probing.engine import ProbingEngine
from certeq.sim.environment.true_game import Environment
from certeq.sim.opponents.scripts import Opponent
from certeq.sim.runs.runner import Runner, share_of
from certeq.symbolic.strategies import Estimator, Probing, Strategy, read_estimator


class Played(NamedTuple):
    """place: the opponent's. losses: by stage of the grid and run. rates: limits on the loss of one stage."""

    place: int
    losses: Floats
    rates: tuple[float, float]


def play_each(
    environment: Environment,
    strategy: Strategy,
    exponent: fmpq,
    opponents: Sequence[Opponent],
    runner: Runner,
    progress: Progress | None,
) -> Iterator[Played]:
    """The runs against every opponent, in no set order."""
    engines = [_engine(environment, strategy, exponent, opponent) for opponent in opponents]
    (first,) = runner.samples(environment, engines[:1], share_of(progress, 0, len(engines)))
    repeats = _repeating_the_first(environment, strategy, exponent, opponents, first.usage)
    needed = []
    for place, engine in enumerate(engines):
        if not place or repeats[place]:
            yield Played(place, first.losses, engine.rates)
        elif engine.rates == (0, 0):
            yield Played(place, np.zeros_like(first.losses), engine.rates)
        else:
            needed.append(place)
    rest = progress and (lambda done, total: progress(1 + (len(engines) - 1) * done / total, len(engines)))
    samples = runner.samples(environment, [engines[place] for place in needed], rest)
    for place, sample in zip(needed, samples, strict=True):
        yield Played(place, sample.losses, engines[place].rates)


def _engine(
    environment: Environment, strategy: Strategy, exponent: fmpq, opponent: Opponent
) -> Leaping | ProbingEngine:
    if isinstance(strategy, Probing):
        return ProbingEngine(environment, strategy, exponent, opponent)
    return Leaping(environment, read_estimator(strategy, "confirm"), exponent, opponent)


def _repeating_the_first(
    environment: Environment, strategy: Strategy, exponent: fmpq, opponents: Sequence[Opponent], usage: list[int]
) -> list[bool]:
    """Who replies as the first opponent does to every estimate that came up, and so would give the very same runs."""
    if not isinstance(strategy, Estimator) or opponents[0].script:
        return [False] * len(opponents)
    ranks = environment.solved.ranks.tolist()
    opening = _opening(strategy, tuple(ranks), exponent)
    used = [estimate for estimate, stages in enumerate(usage) if stages]

    def repeats(opponent: Opponent) -> bool:
        # A script that expects another opening ends before it starts.
        if opponent.script and opponent.script.estimates[0] in (opening, ANY_ESTIMATE):
            return False
        return all(opponent.replies[estimate] == opponents[0].replies[estimate] for estimate in used)

    return list(map(repeats, opponents))


@lru_cache(maxsize=4)
def _opening(strategy: Estimator, ranks: tuple[int, ...], exponent: fmpq) -> int:
    """The first estimate, which is the same under every true parameter."""
    return strategy.estimate([fmpq(1)] * len(ranks), 1, ranks, exponent)
