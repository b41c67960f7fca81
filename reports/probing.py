"""What the verdict says of the probing strategy."""

from fractions import Fraction

from certeq.checks.certificate.document import Certificate, largest
from certeq.model.errors import quoted
from certeq.model.options import DEFAULT_EXPONENT
from certeq.model.rationals import to_fraction
from certeq.reports.blocks import Paragraph
from certeq.reports.wording import at_least, at_most
from certeq.symbolic.strategies.probing import DEFAULT_SLACK

_WORTH_SAYING = Fraction(9, 10)
"""A saving is named once probing is proven to lose at most this share of what the value-biased strategy must."""


def when_probing_pays(certificate: Certificate) -> list[Paragraph]:
    """Its upper limit beside the value-biased strategy's lower one, each under its worst parameter."""
    parameters = certificate.parameters
    hardest = max(parameters, key=lambda claims: claims.value_biased.log_floor or 0)
    floor = hardest.value_biased.log_floor or Fraction(0)
    if certificate.probing is None:
        best = largest(claims.any_learner.log_coefficient_upper for claims in parameters)
        if best is None or certificate.exponent * (1 + DEFAULT_SLACK) * best >= _WORTH_SAYING * floor:
            return []
        return [Paragraph(f"The probing strategy may lose less. `--slack {DEFAULT_SLACK}` adds its claims.", "aside")]
    ceiling = largest(claims.probing.log_coefficient if claims.probing else None for claims in parameters)
    if ceiling is None or ceiling >= _WORTH_SAYING * floor:
        return []
    loss = "its loss is bounded under every parameter"
    if ceiling:
        loss = f"in the limit it loses at most {at_most(ceiling)}·log n whichever parameter is true, and the "
        loss += f"value-biased strategy at least {at_least(floor / ceiling)} times that "
        loss += f"when {quoted(hardest.name)} is true"
    options = "--strategy probing"
    if certificate.exponent != to_fraction(DEFAULT_EXPONENT):
        options += f" --exponent {certificate.exponent}"
    if certificate.probing.slack != DEFAULT_SLACK:
        options += f" --slack {certificate.probing.slack}"
    return [Paragraph(f"Probing would pay in the long run (`{options}`): {loss}.", "good")]
