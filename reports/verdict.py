"""A certificate's verdict in plain words. Each sentence keeps the qualifiers of the result behind it."""

from fractions import Fraction

from certeq.checks.certificate.document import BiasedLoss, Certificate, MleLoss, ParameterClaims, largest
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.reports.blocks import Paragraph
from certeq.reports.failures import visits_violations
from certeq.reports.named_laws import source
from certeq.reports.probing import when_probing_pays
from certeq.reports.recommendation import better_at_horizon, least_at_horizon, without_learning
from certeq.reports.trivial import is_tiny, loosest, loosest_at_horizon, trivial_warning
from certeq.reports.wording import at_least, at_most, capped, counted, has_opponent
from certeq.symbolic.strategies import MLE, VALUE_BIASED, Strategy

NOTHING_TO_LEARN = Paragraph(
    "There is nothing to learn: with one parameter, the learner knows the game, so C1 and C2 hold and say nothing. "
    "Symbols are known to the learner too. To state a doubt, list each possible game, or declare `unknowns`.",
    "caution",
)
GOOD_LEARNER = "learner whose loss grows more slowly than every power of n under all parameters"
"""The floor for any learner holds only for these, which the theory calls uniformly good."""


def title(family: Family) -> str:
    count, height, width = family.shape
    size = f"{counted(count, 'parameter')}, {counted(height, 'row')} × {counted(width, 'column')}"
    return f"{family.name}: {size}" if family.name else size


def assumptions(family: Family) -> str:
    costs = family.objective == "minimize"
    aim = "minimise cost" if costs else "maximise reward"
    loss = "excess over" if costs else "shortfall from"
    if not has_opponent(family):
        return (
            f"Assumes that the rows {aim}, and that the truth is one of the listed parameters. "
            f"The loss is the expected {loss} the best row, summed over n stages."
        )
    return (
        f"Assumes that the rows {aim}, that the truth is one of the listed parameters, and that the opponent's column "
        f"is seen. The loss is the expected {loss} the value, summed over n stages, against the worst opponent."
    )


def verdict(certificate: Certificate) -> list[Paragraph]:
    """What is proven to lose least at the horizon, if there is one; what holds in the long run; and the baseline."""
    if len(certificate.parameters) == 1:
        return [NOTHING_TO_LEARN]
    mle_is_enough = _is_bounded(certificate, "mle")
    headline = better_at_horizon(certificate, MLE if mle_is_enough else VALUE_BIASED)
    said = _mle_is_enough(certificate) if mle_is_enough else _remedies(certificate, overruled=headline is not None)
    return [paragraph for paragraph in (headline, *said, without_learning(certificate)) if paragraph]


def advised(certificate: Certificate) -> list[Strategy | None]:
    """What the verdict advises, the best first. None stands for the fixed mix."""
    usual = MLE if _is_bounded(certificate, "mle") else VALUE_BIASED
    if certificate.fixed_mix and not certificate.fixed_mix.rate:
        return [None]
    slow = usual == MLE and trivial_warning(certificate, "mle") and not trivial_warning(certificate, "value-biased")
    return [*least_at_horizon(certificate, usual), VALUE_BIASED if slow else usual]


def _remedies(certificate: Certificate, overruled: bool) -> list[Paragraph]:
    """The cheapest remedy first, and then what becomes of the MLE. overruled: whether the horizon has other advice."""
    said = []
    if certificate.conditions.C1_choices == "some" and any(certificate.game.pins):
        advice = "Drop the pinned x*: C1 holds for another choice, and the plain MLE's loss is then bounded."
        said.append(Paragraph(advice, "good"))
    use = "In the long run, use" if overruled else "Use"
    said.append(_value_biased(certificate, f"{use} the value-biased strategy"))
    if not _is_bounded(certificate, "value-biased"):
        said += _any_learner(certificate)
        said += when_probing_pays(certificate)
    said.append(
        _against_the_mle(certificate, "Do not use the plain MLE for long" if overruled else "Do not use the plain MLE")
    )
    return said


def worst_cases(certificate: Certificate) -> list[tuple[Strategy, ParameterClaims]]:
    """Each strategy with each true parameter that gives the verdict a number about it. The lower limits come first."""
    usual = MLE if _is_bounded(certificate, "mle") else VALUE_BIASED
    cases = [(MLE, _most_trapped(certificate)), (VALUE_BIASED, _highest_own_floor(certificate))]
    if certificate.horizon:
        cases.append((usual, loosest_at_horizon(certificate, usual.name)))
    if _is_bounded(certificate, usual.name):
        cases.append((usual, loosest(certificate, usual.name)))
    else:
        cases.append((usual, max(certificate.parameters, key=lambda claims: claims.value_biased.log_coefficient or 0)))
    return [(strategy, claims) for strategy, claims in cases if claims]


def spoken_of(certificate: Certificate) -> list[str]:
    """The parameters whose names or numbers stand in the verdict, then those in the stories of the failures."""
    chosen = [*(claims for _, claims in worst_cases(certificate)), _highest_floor(certificate)]
    names = [claims.name for claims in chosen if claims]
    trap = certificate.conditions.C1_witness
    hiding = certificate.conditions.C2_witness
    if trap:
        names += [trap.true, trap.estimate]
    if hiding:
        names += [hiding.parameter, hiding.rival]
    return names


def _is_bounded(certificate: Certificate, strategy: str) -> bool:
    return all(claims.loss_of(strategy).growth == "bounded" for claims in certificate.parameters)


def _most_trapped(certificate: Certificate) -> ParameterClaims | None:
    claims = max(certificate.parameters, key=lambda claims: claims.mle.linear_rate or 0)
    return claims if claims.mle.linear_rate else None


def _highest_floor(certificate: Certificate) -> ParameterClaims | None:
    claims = max(certificate.parameters, key=lambda claims: claims.any_learner.log_coefficient or 0)
    return claims if claims.any_learner.log_coefficient else None


def _highest_own_floor(certificate: Certificate) -> ParameterClaims | None:
    claims = max(certificate.parameters, key=lambda claims: claims.value_biased.log_floor or 0)
    return claims if claims.value_biased.log_floor else None


def _mle_is_enough(certificate: Certificate) -> list[Paragraph]:
    fate = "be held in" if any(map(visits_violations, certificate.parameters)) else "reach"
    why = f"C1 fails, but the MLE can never {fate} a trap"
    if certificate.conditions.C1:
        why = f"C1 holds ({source(certificate.game, 'Theorem 4.1')})"
    if not trivial_warning(certificate, "mle"):
        return [_bounded(certificate, "mle", "The plain MLE is enough", why)]
    said = [_bounded(certificate, "mle", "The plain MLE is proven safe only in the long run", why)]
    if not trivial_warning(certificate, "value-biased"):
        said.append(_value_biased(certificate, "Consider the value-biased strategy"))
    return said


def _value_biased(certificate: Certificate, lead: str) -> Paragraph:
    if not _is_bounded(certificate, "value-biased"):
        return Paragraph(f"{lead}: {_logarithmic(certificate)}", "caution")
    if certificate.conditions.C2:
        return _bounded(certificate, "value-biased", lead, f"C2 holds ({source(certificate.game, 'Theorem 5.2')})")
    why = "C2 fails, but where it does, one outcome may rule out each costly overestimate"
    if any(claims.value_biased.beta and not claims.C2 for claims in certificate.parameters):
        why = "C2 fails, but where it does, no costly overestimate can last"
    return _bounded(certificate, "value-biased", lead, why)


def _bounded(certificate: Certificate, strategy: str, lead: str, why: str) -> Paragraph:
    bound = largest(claims.loss_of(strategy).bound for claims in certificate.parameters)
    if bound is None:
        total = "its loss is bounded"
    else:
        total = f"it loses at most {at_most(bound)} in all" if bound else "it loses nothing"
    warning = trivial_warning(certificate, strategy)
    at_horizon = _at_horizon(certificate, strategy) if warning or bound is None else ""
    text = _joined(f"{lead}: {total}, whichever parameter is true.", at_horizon, warning, f"{why}.")
    return Paragraph(text, "caution" if warning else "good")


def _at_horizon(certificate: Certificate, strategy: str) -> str:
    bound = largest(claims.loss_of(strategy).bound_at_horizon for claims in certificate.parameters)
    if bound is None or certificate.horizon is None:
        return ""
    return f"In {counted(certificate.horizon, 'stage')} it loses at most {at_most(bound)}."


def _logarithmic(certificate: Certificate) -> str:
    """What the value-biased strategy itself loses."""
    slope = largest(claims.value_biased.log_coefficient for claims in certificate.parameters)
    at_horizon = _at_horizon(certificate, "value-biased")
    warning = trivial_warning(certificate, "value-biased")
    hardest = _highest_own_floor(certificate)
    if hardest is None:
        limit = "" if slope is None else f", and in the limit at most {at_most(slope)}·log n"
        doubt = "C2 fails, and whether the loss is in fact bounded is left open."
        theorem = source(certificate.game, "Theorem 5.1")
        return _joined(f"its loss is O(log n) ({theorem}){limit}.", at_horizon, warning, doubt)
    floor = at_least(hardest.value_biased.log_floor or Fraction(0))
    most = "" if slope is None else f"at most {at_most(slope)}·log n whichever parameter is true, and "
    least = f"at least {floor}·log n when {quoted(hardest.name)} is true"
    return _joined(f"its loss grows like log n. In the limit it is {most}{least}.", at_horizon, warning)


def _any_learner(certificate: Certificate) -> list[Paragraph]:
    """What every learner must lose, which is another question."""
    upper = largest(claims.any_learner.log_coefficient_upper for claims in certificate.parameters)
    hardest = _highest_floor(certificate)
    if hardest is None and upper is None:
        return []
    if hardest is None:
        found = f"is at most {at_most(upper)}·log n, and may be 0" if upper else "is 0"
        return [Paragraph(f"Another learner may do better: the floor that holds for every learner {found}.")]
    floor = at_least(hardest.any_learner.log_coefficient or Fraction(0))
    higher = "a higher one may hold" if upper is None else f"none of its kind is above {at_most(upper)}·log n"
    text = (
        f"No learner's loss is bounded under all parameters. When {quoted(hardest.name)} is true, every {GOOD_LEARNER} "
        f"loses at least {floor}·log n in the limit. That floor says nothing of a given n, and {higher}."
    )
    return [Paragraph(text)]


def _against_the_mle(certificate: Certificate, advice: str) -> Paragraph:
    claims = _most_trapped(certificate)
    if claims is None:
        text = "The plain MLE has no guarantee: C1 fails, and whether its loss is bounded is left open."
        return Paragraph(text, "bad")
    rate = claims.mle.linear_rate or Fraction(0)
    # A parameter with a smaller proven rate, or with none, may do more harm.
    worst = largest(other.largest_loss for other in certificate.parameters if other.mle.growth != "bounded")
    lead = f"{advice}: when {quoted(claims.name)} is true,"
    opposed = has_opponent(certificate.game)
    if worst and is_tiny(rate, worst):
        text = (
            f"{lead} its loss {'can be made' if opposed else 'is'} linear. The size of the harm is not known: "
            f"under the worst parameter it may be up to {at_most(worst)} a stage, and the proven {at_least(rate)} is "
            f"only a lower limit. `certeq confirm` measures {'some simple opponents' if opposed else 'it'}."
        )
        return Paragraph(text, "bad")
    text = (
        f"{lead} it {'can be made to lose' if opposed else 'loses'} at least {at_least(rate)} a stage in the long run."
    )
    if worst is None:
        text += " That is only a lower limit."
    elif 2 * rate < worst:
        text += f" That is only a lower limit: under the worst parameter it may be up to {at_most(worst)}."
    return Paragraph(text, "bad")


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def growth_cell(loss: MleLoss | BiasedLoss, largest_loss: Fraction | None = None) -> str:
    """A strategy's loss for every n, in a few characters. largest_loss: the most that a stage can lose."""
    if loss.growth == "bounded":
        return "bounded" if loss.bound is None else capped(loss.bound)
    if isinstance(loss, BiasedLoss):
        return per_log_n(loss.log_floor, loss.log_coefficient)
    if not loss.linear_rate:
        return loss.growth
    if largest_loss and is_tiny(loss.linear_rate, largest_loss):
        return f"linear, ≤ {at_most(largest_loss)}·n"
    return f"≥ {at_least(loss.linear_rate)}·n"


def per_log_n(lower: Fraction | None, upper: Fraction | None) -> str:
    """The two ends of a coefficient of log n, of which either may be unknown."""
    if lower and upper is not None:
        return f"{at_least(lower)}–{at_most(upper)}·log n"
    if lower:
        return f"≳ {at_least(lower)}·log n"
    return "O(log n)" if upper is None else f"≲ {at_most(upper)}·log n"
