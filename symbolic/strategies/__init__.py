"""Player 1's strategies: one frozen object each, in one registry. Nothing else branches on a strategy's name."""

from certeq.symbolic.strategies.baseline import Baseline, BaselineRule
from certeq.symbolic.strategies.estimator import Estimator
from certeq.symbolic.strategies.probing import Probing
from certeq.symbolic.strategies.registry import (
    COST_BIASED,
    MLE,
    PROBING,
    STRATEGIES,
    VALUE_BIASED,
    certified_strategies,
    chosen_slack,
    read_certified,
    read_estimator,
    read_strategy,
    with_slack,
)
from certeq.symbolic.strategies.strategy import Strategy

__all__ = [
    "COST_BIASED",
    "MLE",
    "PROBING",
    "STRATEGIES",
    "VALUE_BIASED",
    "Baseline",
    "BaselineRule",
    "Estimator",
    "Probing",
    "Strategy",
    "certified_strategies",
    "chosen_slack",
    "read_certified",
    "read_estimator",
    "read_strategy",
    "with_slack",
]
