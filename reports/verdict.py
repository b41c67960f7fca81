"""A certificate's verdict, and the story of each failure, in plain words."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain, islice

from certeq.checks.certificate.document import BiasedLoss, Certificate, Conditions, MleLoss, ParameterClaims, largest
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.reports.blocks import Paragraph
from certeq.reports.wording import at_least, at_most, capped, counted, short


def title(family: Family) -> str:
    count, height, width = family.shape
    size = f"{counted(count, 'parameter')}, {counted(height, 'row')} × {counted(width, 'column')}"
    return f"{family.name}: {size}" if family.name else size


def assumptions(family: Family) -> str:
    costs = family.objective == "minimize"
    aim, loss = ("minimise cost", "excess over") if costs else ("maximise reward", "shortfall from")
    return (
        f"Assumes that the rows {aim}, that the truth is one of the listed parameters, and that the opponent's column "
        f"is seen. The loss is the expected {loss} the value, summed over n stages, against the worst opponent."
    )


def verdict(certificate: Certificate) -> list[Paragraph]:
    """The cheapest remedy first, and then what becomes of the other strategy."""
    parameters, conditions = certificate.parameters, certificate.conditions
    mle, biased = [claims.mle for claims in parameters], [claims.value_biased for claims in parameters]
    if all(loss.growth == "bounded" for loss in mle):
        why = "C1 holds (Theorem 4.1)" if conditions.C1 else "C1 fails, but the MLE can never reach the trap"
        return [Paragraph(f"The plain MLE is enough: {_total(mle)}, whichever parameter is true. {why}.", "good")]

    said = []
    if conditions.C1_choices == "some" and any(certificate.game.pins):
        said.append(
            Paragraph("Drop the pinned x*: C1 holds for another choice, and the plain MLE is then enough.", "good")
        )
    if all(loss.growth == "bounded" for loss in biased):
        why = "C2 holds (Theorem 5.2)" if conditions.C2 else "C2 fails, but each costly overestimate gets ruled out"
        lead = f"Use the value-biased strategy: {_total(biased)}, whichever parameter is true. {why}."
        said.append(Paragraph(lead, "good"))
    else:
        said.append(Paragraph(f"Use the value-biased strategy: {_logarithmic(certificate)}", "caution"))
    trapped = max(parameters, key=lambda claims: claims.mle.linear_rate or 0)
    if rate := trapped.mle.linear_rate:
        loses = f"when {quoted(trapped.name)} is true, it can be made to lose {at_least(rate)} a stage in the long run"
        return [*said, Paragraph(f"Do not use the plain MLE: {loses}.", "bad")]
    return [
        *said,
        Paragraph("The plain MLE has no guarantee: C1 fails, and whether its loss is bounded is open.", "bad"),
    ]


def _total(losses: Iterable[MleLoss | BiasedLoss]) -> str:
    bound = largest(loss.bound for loss in losses)
    if bound is None:
        return "its loss is bounded"
    return f"it loses at most {at_most(bound)} in all" if bound else "it loses nothing"


def _logarithmic(certificate: Certificate) -> str:
    parameters = certificate.parameters
    slope = largest(claims.value_biased.log_coefficient for claims in parameters)
    text = f"its loss grows at most like {'' if slope is None else at_most(slope) + '·'}log n (Theorem 5.1)."
    if (at_horizon := largest(claims.value_biased.bound_at_horizon for claims in parameters)) is not None:
        text += f" In {certificate.horizon:,} stages it loses at most {at_most(at_horizon)}."
    hardest = max(parameters, key=lambda claims: claims.any_learner.log_coefficient or 0)
    if floor := hardest.any_learner.log_coefficient:
        return (
            f"{text} A bounded loss is out of reach: when {quoted(hardest.name)} is true, every learner that does well "
            f"under all parameters loses at least {at_least(floor)}·log n."
        )
    return f"{text} C2 fails, and whether the loss is in fact bounded is open."


def c1_story(family: Family, conditions: Conditions) -> str | None:
    if (witness := conditions.C1_witness) is None:
        return None
    story = (
        f"C1 fails when {quoted(witness.true)} is true. While the estimate is {quoted(witness.estimate)}, the opponent "
        f"can play {family.column_label(witness.column)}: that loses {short(witness.loss)} a stage, and looks the same "
        "under both, so the error is never found."
    )
    return f"{story} {'No' if conditions.C1_choices == 'none' else 'Another'} choice of x* avoids every such trap."


def c2_story(family: Family, conditions: Conditions) -> str | None:
    if (witness := conditions.C2_witness) is None:
        return None
    return (
        f"C2 fails when {quoted(witness.parameter)} is true. Against its optimal play, "
        f"{family.column_label(witness.column)} costs the opponent nothing, and looks the same as under the better "
        f"{quoted(witness.rival)}. Only a departure from optimal play can rule that out."
    )


def growth_cell(loss: MleLoss | BiasedLoss) -> str:
    """A strategy's loss for every n, in a few characters."""
    if loss.growth == "bounded":
        return "bounded" if loss.bound is None else capped(loss.bound)
    if isinstance(loss, MleLoss):
        return f"≥ {at_least(loss.linear_rate)}·n" if loss.linear_rate else loss.growth
    return "O(log n)" if loss.log_coefficient is None else f"≲ {at_most(loss.log_coefficient)}·log n"


def worst_first(certificate: Certificate, most: int) -> Sequence[ParameterClaims]:
    """All the parameters in their order if they are few. Else the worst in each respect, then the next worst."""
    parameters = certificate.parameters
    if len(parameters) <= most:
        return parameters
    # The respects that the verdict speaks of come first.
    respects = [amounts for amounts in zip(*map(_bad_news, parameters), strict=True) if any(amounts)]
    rankings = [sorted(range(len(parameters)), key=amounts.__getitem__, reverse=True) for amounts in respects]
    turns = dict.fromkeys(chain(*zip(*rankings, strict=True), range(most)))
    return [parameters[k] for k in islice(turns, most)]


def selection(certificate: Certificate, lines: Sequence[ParameterClaims]) -> str:
    """The start of a caption, if a table leaves parameters out."""
    count = len(certificate.parameters)
    return f"{len(lines):,} of the {count:,} parameters; the certificate has all. " if len(lines) < count else ""


def _bad_news(claims: ParameterClaims) -> list[Fraction | bool]:
    mle, biased = claims.mle, claims.value_biased
    rates = mle.linear_rate, biased.log_coefficient, claims.any_learner.log_coefficient
    amounts = *rates, not claims.C1, not claims.C2, mle.bound, biased.bound, claims.lemma_5_2.M
    return [amount or False for amount in amounts]
