"""The words that a report uses, each defined once."""

from certeq.checks.certificate.document import Certificate
from certeq.reports.blocks import Bullets
from certeq.reports.named_laws import source
from certeq.reports.wording import has_opponent


def definitions(certificate: Certificate) -> Bullets:
    """d, I and the three conditions. With exact laws, also what each condition gives, and where it holds."""
    family = certificate.game
    opposed = has_opponent(family)
    gap = "x* costs above" if family.objective == "minimize" else "x* falls short of"
    c1 = "C1, a condition of Shimkin and Shwartz: no wrong estimate both loses and is hidden (d > 0 and I = 0)"
    c1 += " in one column." if opposed else "."
    c2 = "C2: C3 holds for the true game, and for every game of equal value."
    c3 = "C3, for one game: under its own x*, no game of better value looks the same"
    c3 += " in a column that an optimal opponent may play." if opposed else "."
    if not certificate.measured:
        c1 += f" The MLE's loss is then bounded ({source(family, 'Theorem 4.1')}). {_status(certificate, 'C1')}"
        c2 += f" The value-biased loss is then bounded ({source(family, 'Theorem 5.2')}). {_status(certificate, 'C2')}"
    items = [
        "The MLE, or maximum likelihood estimator, takes the likeliest game as its estimate, whatever its value.",
        f"d is the loss of one stage: how much the estimate's {gap} the true game's value"
        f"{', in a given column' * opposed}.",
        "I is the information that such a stage gives against the estimate: the Kullback–Leibler divergence from the "
        "true law of the outcome to the estimate's. It is 0 just when the two look the same, and the error is hidden.",
        c1,
        c3,
        c2,
    ]
    return Bullets(items)


def _status(certificate: Certificate, condition: str) -> str:
    count = len(certificate.parameters)
    failures = sum(not getattr(claims, condition) for claims in certificate.parameters)
    return f"{condition} fails in {failures:,} of these {count:,} games." if failures else f"{condition} holds here."
