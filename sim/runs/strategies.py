"""From a strategy and an opponent, as the user names them, to the engine that plays them."""

from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError, quoted, unknown
from certeq.model.family import Family
from certeq.sim.arena import Arena
from certeq.sim.batch import BASELINES, Engine
from certeq.sim.learners.online import Learner
from certeq.sim.opponents.scripts import Opponent
from certeq.sim.runs.custom import Custom, Factory, Responder
from certeq.symbolic.estimators import ESTIMATORS


class Strategy(NamedTuple):
    """factory: None for the built-in ones. imported: whether the user named it as module:factory."""

    name: str
    factory: Factory | None = None
    imported: bool = False


def read_strategies(given: object) -> list[Strategy]:
    """One strategy or several. Each has a name of its own."""
    strategies: dict[str, Strategy] = {}
    for strategy in map(_read_strategy, given if isinstance(given, list | tuple) else [given]):
        if strategy.name not in strategies:
            strategies[strategy.name] = strategy
        elif strategy not in strategies.values():
            name = f"{strategy.name} ({len(strategies) + 1})"
            strategies[name] = strategy._replace(name=name)
    if not strategies:
        raise InputError('strategy: the list is empty. Give at least one, such as "value-biased".')
    return list(strategies.values())


def _read_strategy(given: object) -> Strategy:
    if callable(given):
        return Strategy(name_of(given), given)
    if not isinstance(given, str) or ":" not in given:
        if given not in (names := (*ESTIMATORS, *BASELINES)):
            raise unknown("strategy", given, [*names, "module:factory"])
        return Strategy(str(given))
    try:
        factory = resolve_name(given)
    except Exception as error:
        raise InputError(f"strategy {quoted(given)} cannot be imported ({type(error).__name__}: {error}).") from error
    if not callable(factory):
        raise InputError(f"strategy {quoted(given)} cannot be called. Name a class or a function of (family, rng).")
    return Strategy(given, factory, imported=True)


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def engine_for(
    arena: Arena, strategy: Strategy, opponent: Opponent | Responder, exponent: fmpq, horizon: int
) -> Engine:
    if strategy.factory is not None:
        return Custom(arena, strategy.factory, opponent, strategy.name if strategy.imported else None)
    if strategy.name in BASELINES:
        from certeq.sim.engine.baselines import Baseline, BaselineLearner

        if isinstance(opponent, Opponent):
            return Baseline(arena, strategy.name, horizon, opponent.fixed)
        return Custom(
            arena, partial(BaselineLearner, arena, Baseline(arena, strategy.name, horizon, None)), opponent, None
        )
    if not isinstance(opponent, Opponent):
        return Custom(arena, partial(_learner, strategy.name, exponent), opponent, None)
    from certeq.sim.engine.leaping import Leaping

    return Leaping(arena, strategy.name, exponent, opponent)


def _learner(strategy: str, exponent: fmpq, family: Family, rng: np.random.Generator) -> Learner:
    return Learner(family, strategy, exponent=exponent)
