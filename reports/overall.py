"""What a certificate proves of one strategy, over all its parameters."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from certeq.checks.certificate.document import Certificate, ParameterClaims, largest
from certeq.symbolic.strategies import STRATEGIES, Strategy


class Highest(NamedTuple):
    """The largest of the lower limits, and the first parameter that has it."""

    amount: Fraction
    name: str


@dataclass(frozen=True)
class Overall:
    """growths: how many parameters have each. An upper bound is None unless every parameter has one."""

    strategy: Strategy
    growths: Counter[str]
    bound: Fraction | None
    bound_at_horizon: Fraction | None
    log_coefficient: Fraction | None
    log_floor: Highest | None
    linear_rate: Highest | None

    @property
    def is_bounded(self) -> bool:
        return set(self.growths) == {"bounded"}


def overall_losses(certificate: Certificate) -> list[Overall]:
    """One for each strategy that the certificate has claims about."""
    return [_overall(certificate, strategy) for strategy in claimed(certificate)]


def claimed(certificate: Certificate) -> list[Strategy]:
    """The strategies that this certificate has claims about, under every parameter."""
    return [
        strategy
        for strategy in STRATEGIES.values()
        if strategy.certified and all(figures(certificate, strategy, "growth"))
    ]


def _overall(certificate: Certificate, strategy: Strategy) -> Overall:
    return Overall(
        strategy,
        Counter(filter(None, figures(certificate, strategy, "growth"))),
        largest(figures(certificate, strategy, "bound")),
        largest(figures(certificate, strategy, "bound_at_horizon")),
        largest(figures(certificate, strategy, "log_coefficient")),
        highest(certificate, figures(certificate, strategy, "log_floor")),
        highest(certificate, figures(certificate, strategy, "linear_rate")),
    )


def loss_under(claims: ParameterClaims, strategy: Strategy) -> Any:
    return getattr(claims, str(strategy.certificate_field))


def figures(certificate: Certificate, strategy: Strategy, key: str) -> list[Any]:
    """One of a strategy's claims under each parameter, or None where it makes none of that kind."""
    return [getattr(loss_under(claims, strategy), key, None) for claims in certificate.parameters]


def highest(certificate: Certificate, limits: list[Fraction | None]) -> Highest | None:
    """None if no parameter has a positive limit."""
    positive = [Highest(limit, name) for limit, name in zip(limits, certificate.game.names, strict=True) if limit]
    return max(positive, key=lambda each: each.amount, default=None)


def loosest_in(certificate: Certificate, strategy: Strategy) -> ParameterClaims:
    """The parameter with the largest bound at the horizon."""
    return max(certificate.parameters, key=lambda claims: loss_under(claims, strategy).bound_at_horizon or 0)
