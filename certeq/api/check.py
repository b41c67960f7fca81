"""`certeq.check`, and what goes with a certificate."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from certeq.checks.certificate.advice import Advice, advice_on
from certeq.checks.certificate.certify import certify
from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.requirements import read_requirements, unmet
from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.errors import InputError, RequirementError
from certeq.model.numbers import read_count
from certeq.model.options import MAX_HORIZON, read_exponent, read_truncation

if TYPE_CHECKING:
    import networkx as nx

TUNING_HORIZON = 10**6


@takes_reading
def check(
    family: GameSource,
    *,
    horizon: object = None,
    bounds: bool = True,
    tune: bool = False,
    repair: bool = False,
    exponent: object = None,
    truncation: object = None,
    require: str | Iterable[str] | None = None,
    **reading: Unpack[Reading],
) -> Certificate:
    """Decide C1, C2 and C3 under each true parameter, and how each strategy's worst-case loss grows.

    family: a `Family`, or anything that `load` takes.
    horizon: also bound the loss at this stage.
    bounds: False keeps to the paper: conditions, constants, and the growth that its theorems give.
    tune: choose x* and the exponent to lower the largest value-biased bound at the horizon, 10^6 by default.
    repair: also find the cells where a side signal would mend a failed condition, as `.repair`.
    exponent: the c of K_t = t^c. truncation: the M0 of (2.9).
    require: "C1", "C2" or "bounded", or several. Raises `RequirementError` unless they are proven.
    reading: the keywords of `load`.
    """
    game, requirements = load_family(family, **reading), read_requirements(require)
    stages = None if horizon is None else read_count(horizon, "horizon", most=MAX_HORIZON)
    power = None if exponent is None else read_exponent(exponent, game)
    if not bounds and (tune or stages):
        raise InputError(f"{'--tune' if tune else '--horizon'} is about bounds. Drop it, or drop --no-bounds.")
    if tune:
        from certeq.checks.design import tuning

        stages = stages or TUNING_HORIZON
        game, power = tuning.tune(game, stages, power)
    certificate = certify(game, bounds=bounds, horizon=stages, exponent=power, truncation=read_truncation(truncation))
    if repair:
        from certeq.api.repair import repair as find_repair

        certificate = replace(certificate, repair=find_repair(game))
    enforce(certificate, requirements)
    return certificate


def enforce(certificate: Certificate, requirements: list[str]) -> None:
    """Raise unless the certificate proves what is required."""
    if not requirements:
        return
    reasons = unmet(certificate.to_dict(), requirements)
    if reasons:
        raise RequirementError(" Also, ".join(reasons))


def advise(certificate: Certificate) -> Advice:
    """What `certeq check` prints beside the proven claims: fragile verdicts, what to measure, and the repair."""
    return advice_on(certificate)


def confusion_graph(family: GameSource) -> "nx.DiGraph[str]":
    """Who can be mistaken for whom: an edge from a true parameter to each estimate that some column hides it behind.

    A node has its `value`. An edge has the hiding `columns`, the largest one-stage `loss` among them, and whether
    that `breaks_C1` of the true parameter or `breaks_C3` of the estimate.
    """
    from certeq.checks.conditions import confusion

    return confusion.confusion_graph(solve_family(load_family(family)))
