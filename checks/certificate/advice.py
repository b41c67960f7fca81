"""What a check has to say beside its certificate. None of it is verified."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.fragility import Fragility, fragile_verdicts
from certeq.checks.certificate.unknowns.between import BetweenLevels, between_levels
from certeq.checks.certificate.unknowns.summary import ByUnknown, by_unknown
from certeq.model.pooling import Pool, find_pools
from certeq.model.results import HIDDEN, Result

if TYPE_CHECKING:
    from certeq.checks.design.repair import Repair
    from certeq.checks.measured.trials import Doubt


@dataclass(frozen=True)
class Pooling:
    """For counts: the cells to which the learner's model gives one law, and the level of the test that chose them."""

    level: Fraction
    pools: tuple[Pool, ...]


@dataclass(frozen=True, repr=False)
class Advice(Result):
    """What a check says beside its certificate. None of it is verified.

    doubts: for counts, the violations that the data leave possible, with what to measure.

    by_unknown: the claims by unknown, or by factor. between_levels: what a truth off the levels of a range costs.
    """

    view = "advice"

    pooling: Pooling | None
    doubts: tuple["Doubt", ...]
    fragile: tuple[Fragility, ...]
    repair: "Repair | None"
    certificate: Certificate = field(metadata=HIDDEN)
    by_unknown: ByUnknown | None = None
    between_levels: BetweenLevels | None = None


def advice_on(certificate: Certificate) -> Advice:
    family = certificate.game
    counts = family.measurements
    if counts is None:
        fragile = fragile_verdicts(certificate)
        summary = by_unknown(certificate)
        return Advice(None, (), fragile, certificate.repair, certificate, summary, between_levels(certificate))

    from certeq.checks.measured.trials import find_doubts

    pooling = Pooling(counts.level, tuple(find_pools(family, counts)))
    settled = certificate.measured and certificate.measured.C1
    return Advice(pooling, () if settled else find_doubts(family, counts), (), certificate.repair, certificate)
