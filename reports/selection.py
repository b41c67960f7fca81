"""Which parameters a table shows when it cannot show them all."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, islice

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.reports.verdict import spoken_of


def worst_first(certificate: Certificate, most: int) -> Sequence[ParameterClaims]:
    """All the parameters in their order if they are few. Else the verdict's own, then the worst in each respect."""
    parameters = certificate.parameters
    if len(parameters) <= most:
        return parameters
    positions = range(len(parameters))
    respects = [amounts for amounts in zip(*map(_bad_news, parameters), strict=True) if any(amounts)]
    rankings = [sorted(positions, key=amounts.__getitem__, reverse=True) for amounts in respects]
    named = map(certificate.game.index, spoken_of(certificate))
    turns = dict.fromkeys(chain(named, *zip(*rankings, strict=True), positions))
    return [parameters[k] for k in islice(turns, most)]


def selection(certificate: Certificate, lines: Sequence[ParameterClaims]) -> str:
    """The start of a caption, if a table leaves parameters out."""
    count = len(certificate.parameters)
    return f"{len(lines):,} of the {count:,} parameters; the certificate has all. " if len(lines) < count else ""


def _bad_news(claims: ParameterClaims) -> list[Fraction | bool]:
    amounts = (
        claims.mle.linear_rate,
        claims.value_biased.log_coefficient,
        claims.any_learner.log_coefficient,
        claims.mle.growth == "open",
        not claims.C1,
        not claims.C2,
        claims.mle.bound,
        claims.value_biased.bound,
        claims.lemma_5_2.M,
    )
    return [amount or False for amount in amounts]
