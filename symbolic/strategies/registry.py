"""Every built-in strategy. An entry in `STRATEGIES` is all that an estimator needs to be played everywhere."""

from collections.abc import Iterable

from certeq.model.errors import InputError, quoted, unknown
from certeq.symbolic.strategies.baseline import Baseline, BaselineRule
from certeq.symbolic.strategies.estimator import Estimator
from certeq.symbolic.strategies.strategy import Strategy

MLE = Estimator(name="mle", label="MLE", certificate_field="mle")
VALUE_BIASED = Estimator(name="value-biased", label="value-biased", certificate_field="value_biased", allowance=1)
COST_BIASED = Estimator(name="cost-biased", label="cost-biased", certificate_field="cost_biased", weight=1)

STRATEGIES: dict[str, Strategy] = {
    strategy.name: strategy
    for strategy in (
        MLE,
        VALUE_BIASED,
        COST_BIASED,
        Baseline(name="ucb", label="UCB", rule=BaselineRule.UCB),
        Baseline(name="thompson", label="Thompson sampling", rule=BaselineRule.THOMPSON),
        Baseline(name="exp3", label="Exp3", rule=BaselineRule.EXP3),
    )
}


def certified_strategies() -> list[Strategy]:
    """The strategies that a certificate has claims about, in its order."""
    return [strategy for strategy in STRATEGIES.values() if strategy.certified]


def read_strategy(given: object, hints: Iterable[str] = ()) -> Strategy:
    """The strategy of this name. hints: what else the caller takes, for the message about an unknown name."""
    if isinstance(given, Strategy):
        return given
    if not isinstance(given, str) or given not in STRATEGIES:
        raise unknown("strategy", given, [*STRATEGIES, *hints])
    return STRATEGIES[given]


def read_estimator(given: object, task: str) -> Estimator:
    """The strategy of this name, for a task that only an estimator will do for."""
    able = [strategy for strategy in STRATEGIES.values() if isinstance(strategy, Estimator)]
    strategy = _read_among(given, able)
    if not isinstance(strategy, Estimator):
        raise _unable(strategy, f"is not an estimator, which {task} needs", able)
    return strategy


def read_certified(given: object) -> Strategy:
    """The strategy of this name, for a task that needs its certified bounds."""
    able = certified_strategies()
    strategy = _read_among(given, able)
    if not strategy.certified:
        raise _unable(strategy, "has no certified bounds", able)
    return strategy


def _read_among(given: object, able: Iterable[Strategy]) -> Strategy:
    """As `read_strategy`, but the message about an unknown name suggests only strategies that would do."""
    if isinstance(given, str) and given not in STRATEGIES:
        raise unknown("strategy", given, (strategy.name for strategy in able))
    return read_strategy(given)


def _unable(strategy: Strategy, reason: str, able: Iterable[Strategy]) -> InputError:
    names = ", ".join(quoted(other.name) for other in able)
    return InputError(f"the strategy {quoted(strategy.name)} {reason}. Use one of {names}.")
