"""What a check has to say beside its certificate. None of it is verified."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from certeq.checks.certificate.document import Certificate, Conditions
from certeq.checks.conditions.fragility import Fragility, fragile_verdicts
from certeq.model.pooling import Pool, find_pools
from certeq.model.results import HIDDEN, Result

if TYPE_CHECKING:
    from certeq.checks.design.repair import Repair


@dataclass(frozen=True)
class Pooling:
    """For counts: the level of the test, what it pooled and left unsettled, and the verdicts before pooling."""

    level: Fraction
    pools: tuple[Pool, ...]
    unpooled: Conditions | None


@dataclass(frozen=True, repr=False)
class Advice(Result):
    view = "advice"

    pooling: Pooling | None
    fragile: tuple[Fragility, ...]
    repair: "Repair | None"
    certificate: Certificate = field(metadata=HIDDEN)


def advice_on(certificate: Certificate) -> Advice:
    pooling = None
    if counts := certificate.game.measurements:
        unpooled = certificate.unpooled.conditions if certificate.unpooled else None
        pooling = Pooling(counts.level, tuple(find_pools(certificate.game, counts)), unpooled)
    return Advice(pooling, fragile_verdicts(certificate), certificate.repair, certificate)
