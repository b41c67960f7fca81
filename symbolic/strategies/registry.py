"""Every built-in strategy. An entry in `STRATEGIES` is all that an estimator needs to be played everywhere."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from certeq.model.errors import InputError, quoted, unknown
from certeq.model.family import Family
from certeq.model.numbers import read_number
from certeq.model.rationals import to_fraction
from certeq.symbolic.strategies.baseline import Baseline, BaselineRule
from certeq.symbolic.strategies.estimator import Estimator
from certeq.symbolic.strategies.probing import DEFAULT_SLACK, Probing
from certeq.symbolic.strategies.strategy import Strategy

MLE = Estimator(name="mle", label="MLE", certificate_field="mle")
VALUE_BIASED = Estimator(name="value-biased", label="value-biased", certificate_field="value_biased", allowance=1)
COST_BIASED = Estimator(name="cost-biased", label="cost-biased", certificate_field="cost_biased", weight=1)
PROBING = Probing(name="probing", label="probing", certificate_field="probing")

STRATEGIES: dict[str, Strategy] = {
    strategy.name: strategy
    for strategy in (
        MLE,
        VALUE_BIASED,
        COST_BIASED,
        PROBING,
        Baseline(name="ucb", label="UCB", rule=BaselineRule.UCB),
        Baseline(name="thompson", label="Thompson sampling", rule=BaselineRule.THOMPSON),
        Baseline(name="exp3", label="Exp3", rule=BaselineRule.EXP3),
    )
}


def certified_strategies() -> list[Strategy]:
    """The strategies that every certificate has claims about, in its order."""
    return [strategy for strategy in STRATEGIES.values() if strategy.certified and isinstance(strategy, Estimator)]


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
    able = [strategy for strategy in STRATEGIES.values() if strategy.certified]
    strategy = _read_among(given, able)
    if not strategy.certified:
        raise _unable(strategy, "has no certified bounds", able)
    return strategy


def read_slack(given: object) -> Fraction:
    """The slack of the probing strategy, or its default for None."""
    slack = DEFAULT_SLACK if given is None else to_fraction(read_number(given, "slack"))
    if not Fraction(1, 100) <= slack <= 100:
        raise InputError(f"slack: {quoted(given)} is out of range. Give a number from 1/100 to 100, such as 1/2.")
    return slack


def chosen_slack(given: object, family: Family) -> Fraction | None:
    """The user's slack, else that of the certificate which the family came from, else None."""
    chosen = family.slack if given is None else given
    return None if chosen is None else read_slack(chosen)


def with_slack(strategies: Iterable[Strategy], given: object, family: Family) -> list[Strategy]:
    """The same strategies, with any slack that was chosen for probing. No other has a use for it."""
    slack = chosen_slack(given, family)
    if slack is None:
        return list(strategies)
    return [replace(strategy, slack=slack) if isinstance(strategy, Probing) else strategy for strategy in strategies]


def _read_among(given: object, able: Iterable[Strategy]) -> Strategy:
    """As `read_strategy`, but the message about an unknown name suggests only strategies that would do."""
    if isinstance(given, str) and given not in STRATEGIES:
        raise unknown("strategy", given, (strategy.name for strategy in able))
    return read_strategy(given)


def _unable(strategy: Strategy, reason: str, able: Iterable[Strategy]) -> InputError:
    names = ", ".join(quoted(other.name) for other in able)
    return InputError(f"the strategy {quoted(strategy.name)} {reason}. Use one of {names}.")
