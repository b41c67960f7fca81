"""The growth that a valid certificate proves, even where it states less."""

from dataclasses import replace
from fractions import Fraction

from certeq.checks.certificate.document import BiasedLoss, Certificate, MleLoss, ParameterClaims


def with_implied_growth(certificate: Certificate) -> Certificate:
    """A weaker claim is valid, so "open" may stand beside a condition, a bound or a trap that settles the question."""
    return replace(certificate, parameters=tuple(map(_implied, certificate.parameters)))


def _implied(claims: ParameterClaims) -> ParameterClaims:
    floor = max(claims.any_learner.log_coefficient or Fraction(0), Fraction(0))
    return replace(
        claims,
        mle=_mle(claims.mle, claims.C1),
        value_biased=_biased(claims.value_biased, claims.C2, floor),
        cost_biased=_biased(claims.cost_biased, claims.C2, floor),
        any_learner=replace(claims.any_learner, log_coefficient=floor),
    )


def _mle(loss: MleLoss, c1: bool) -> MleLoss:
    if c1 or loss.bound is not None:
        return replace(loss, growth="bounded")
    if loss.witness and loss.witness.any_trap:
        return replace(loss, growth="linear", linear_rate=loss.witness.any_trap.rate)
    return loss


def _biased(loss: BiasedLoss, c2: bool, floor: Fraction) -> BiasedLoss:
    if c2 or loss.bound is not None or loss.growth == "bounded":
        return replace(loss, growth="bounded", log_coefficient=Fraction(0), log_floor=Fraction(0))
    floor = max(floor, loss.log_floor or floor)
    return replace(loss, growth="logarithmic" if floor else "at-most-logarithmic", log_floor=floor)
