"""From a strategy and an opponent, as the user names them, to the engine that plays them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
from flint import fmpq

from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.rationals import to_fraction
from certeq.sim.engine.batch import Engine
from certeq.sim.engine.custom import Custom, Factory, Player, Responder
from certeq.sim.environment.true_game import Environment
from certeq.sim.learners.online import Learner
from certeq.sim.opponents.scripts import Opponent
from certeq.symbolic.strategies import Baseline, Estimator, Probing, Strategy, read_strategy

StrategyLike = str | Factory
"""A strategy's name, "module:factory", or the factory itself."""


@dataclass(frozen=True, kw_only=True)
class UserStrategy(Strategy):
    """A learner in the user's own code. imported: whether it was named as module:factory."""

    factory: Factory
    imported: bool = False


def read_strategies(given: StrategyLike | Sequence[StrategyLike]) -> list[Strategy]:
    """One strategy or several. Each has a name of its own."""
    strategies: dict[str, Strategy] = {}
    for strategy in map(_read_one, given if isinstance(given, list | tuple) else [given]):
        if strategy.name not in strategies:
            strategies[strategy.name] = strategy
        elif strategy not in strategies.values():
            name = f"{strategy.name} ({len(strategies) + 1})"
            strategies[name] = replace(strategy, name=name)
    if not strategies:
        raise InputError('strategy: the list is empty. Give at least one, such as "value-biased".')
    return list(strategies.values())


def _read_one(given: object) -> Strategy:
    if callable(given):
        return UserStrategy(name=name_of(given), label=name_of(given), factory=given)
    if not isinstance(given, str) or ":" not in given:
        return read_strategy(given, hints=["module:factory"])
    try:
        factory = resolve_name(given)
    except Exception as error:
        raise InputError(f"strategy {quoted(given)} cannot be imported ({type(error).__name__}: {error}).") from error
    if not callable(factory):
        raise InputError(f"strategy {quoted(given)} cannot be called. Name a class or a function of (family, rng).")
    return UserStrategy(name=given, label=given, factory=factory, imported=True)


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def engine_for(
    environment: Environment, strategy: Strategy, opponent: Opponent | Responder, exponent: fmpq, horizon: int
) -> Engine:
    """The engine for each form of strategy: a compiled one, unless either player is the user's code.

    A world with other kinds of law than the learner's is played in Python too.
    """
    match strategy:
        case UserStrategy():
            return Custom(environment, strategy.factory, opponent, strategy.name if strategy.imported else None)
        case Estimator() if isinstance(opponent, Opponent) and not environment.other_kind:
            from certeq.sim.engine.leaping import Leaping

            return Leaping(environment, strategy, exponent, opponent)
        case Probing() if isinstance(opponent, Opponent) and not environment.other_kind:
            from certeq.sim.engine.probing.engine import ProbingEngine

            return ProbingEngine(environment, strategy, exponent, opponent)
        case Estimator() | Probing():
            return Custom(environment, partial(_learner, strategy, exponent), opponent, None)
        case Baseline() if isinstance(opponent, Opponent):
            from certeq.sim.engine.baselines import Stepping

            return Stepping(environment, strategy, horizon, opponent.fixed)
        case Baseline():
            environment.require_same_kinds("this strategy")
            return Custom(environment, partial(_baseline, environment, strategy, horizon), opponent, None)
    raise InputError(f"the strategy {quoted(strategy.name)} cannot be simulated: no engine plays its form of rule.")


def _learner(strategy: Strategy, exponent: fmpq, family: Family, rng: np.random.Generator) -> Learner:
    return Learner(family, strategy, exponent=to_fraction(exponent))


def _baseline(
    environment: Environment, baseline: Baseline, horizon: int, family: Family, rng: np.random.Generator
) -> Player:
    """Not a `Learner`, since the range of the payoffs must cover the world's too."""
    from certeq.sim.learners.baseline import BaselinePlayer

    return BaselinePlayer(environment, baseline, horizon)
