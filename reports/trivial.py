"""A proven number beside the trivial bound, by which every stage loses the most that a stage can."""

from fractions import Fraction

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.model.errors import quoted
from certeq.reports.wording import at_most, capped, stages_text

_LONG = 1000
"""A bound for every n is trivial at first, whatever the game. From this many stages on, that is worth a warning."""
_NEARLY = Fraction(3, 4)
_TINY = Fraction(1, 20)


def loosest(certificate: Certificate, strategy: str) -> ParameterClaims:
    """The parameter with the largest bound for every n."""
    return max(certificate.parameters, key=lambda claims: claims.loss_of(strategy).bound or 0)


def loosest_at_horizon(certificate: Certificate, strategy: str) -> ParameterClaims:
    return max(certificate.parameters, key=lambda claims: claims.loss_of(strategy).bound_at_horizon or 0)


def is_trivial(bound: Fraction, claims: ParameterClaims, stages: int) -> bool:
    """Whether a bound on so many stages is no better than n·max d."""
    return claims.largest_loss is not None and 0 < stages * claims.largest_loss <= bound


def bound_cell(bound: Fraction | None, claims: ParameterClaims, stages: int) -> str:
    """A bound on so many stages, for a table."""
    if bound is None:
        return ""
    return f"{capped(bound)} (trivial)" if is_trivial(bound, claims, stages) else capped(bound)


def is_tiny(rate: Fraction, largest_loss: Fraction | None) -> bool:
    """Whether a proven rate of linear loss is too far below the trivial one to suggest the size of the harm."""
    return largest_loss is not None and rate < _TINY * largest_loss


def trivial_warning(certificate: Certificate, strategy: str) -> str:
    """A sentence if the strategy's largest bound says little: at the horizon, or for a long time."""
    return _at_horizon(certificate, strategy) or _for_every_n(certificate, strategy)


def _at_horizon(certificate: Certificate, strategy: str) -> str:
    claims = loosest_at_horizon(certificate, strategy)
    bound = claims.loss_of(strategy).bound_at_horizon
    horizon = certificate.horizon
    if not bound or not horizon or not is_trivial(bound / _NEARLY, claims, horizon):
        return ""
    how = "only" if is_trivial(bound, claims, horizon) else "not far below"
    return f"That is {how} the trivial bound: {_every_stage(claims)}."


def _for_every_n(certificate: Certificate, strategy: str) -> str:
    if any(claims.loss_of(strategy).bound is None for claims in certificate.parameters):
        return ""
    claims = loosest(certificate, strategy)
    bound = claims.loss_of(strategy).bound
    if not bound or not claims.largest_loss or not is_trivial(bound, claims, max(_LONG, certificate.horizon or 0)):
        return ""
    stages = stages_text(int(bound / claims.largest_loss))
    return f"For {stages} stages the bound for every n is no better than the trivial one: {_every_stage(claims)}."


def _every_stage(claims: ParameterClaims) -> str:
    return f"when {quoted(claims.name)} is true, no stage loses more than {at_most(claims.largest_loss or Fraction(0))}"
