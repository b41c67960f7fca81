"""`certeq.check`, and what goes with a certificate."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Unpack

from flint import fmpq

from certeq.checks.certificate.advice import Advice, advice_on
from certeq.checks.certificate.certify import certify
from certeq.checks.certificate.document import Certificate
from certeq.checks.certificate.max_loss import judge, read_max_loss
from certeq.checks.certificate.requirements import read_requirements, unmet
from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.errors import InputError, RequirementError
from certeq.model.numbers import Number, read_count
from certeq.model.options import MAX_HORIZON, read_exponent, read_truncation
from certeq.model.progress import Progress
from certeq.symbolic.strategies import chosen_slack

if TYPE_CHECKING:
    import networkx as nx

TUNING_HORIZON = 10**6


@takes_reading
def check(
    family: GameSource,
    *,
    horizon: Number | None = None,
    bounds: bool = True,
    tune: bool = False,
    repair: bool = False,
    exponent: Number | None = None,
    slack: Number | None = None,
    truncation: Number | None = None,
    require: str | Iterable[str] | None = None,
    max_loss: Number | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Certificate:
    """Decide C1, C2 and C3 under each true parameter, and how each strategy's worst-case loss grows.

    Args:
        family: the games, as anything that `load` takes.
        horizon: also bound the loss at this stage.
        bounds: False keeps to the paper: conditions, constants, and the growth that its theorems give.
        tune: choose x* and the exponent to lower the largest value-biased bound at the horizon, 10^6 by default.
        repair: also find the cells where a side signal would mend a failed condition, for `Certificate.repair`.
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.
        slack: in the long run, "probing" pays up to 1 + slack times the least price for evidence.
            The default is 1/2, or the slack of a certificate that serves as the game.
            A family of over 32 parameters has claims about probing only if this is given.
        truncation: the M0 of (2.9). The default makes I equal Î wherever that is finite.
        require: "C1", "C2" or "bounded", or several, which must be proven.
        max_loss: one strategy, or the fixed mix, must be proven to lose at most this by `horizon`, under every
            parameter. For counts, that is at the `confidence`.
        progress: is called with the true parameters done and their total.
        **reading: the keywords of `load`.

    Returns:
        A `Certificate`, with every claim and its witness.

    Raises:
        InputError: if the game or an option is unusable, or the family is too large.
        RequirementError: if something in `require`, or `max_loss`, is not proven.
        SolverError: if a solver fails. That is never a verdict.

    Example:
        >>> certificate = certeq.check("jammer")
        >>> certificate.conditions.C1
        False
        >>> for claims in certificate.parameters:
        ...     print(claims.name, claims.mle.growth, claims.value_biased.growth)
        t0 linear bounded
        t1 bounded logarithmic
    """
    game = load_family(family, **reading)
    requirements = read_requirements(require)
    stages = None if horizon is None else read_count(horizon, "horizon", most=MAX_HORIZON)
    power = None if exponent is None else read_exponent(exponent, game)
    limit = read_max_loss(max_loss, has_horizon=stages is not None)
    if not bounds and (tune or stages):
        raise InputError(f"{'--tune' if tune else '--horizon'} is about bounds. Drop it, or drop --no-bounds.")
    if tune:
        stages = stages or TUNING_HORIZON
    certificate_of = partial(
        certify,
        bounds=bounds,
        horizon=stages,
        truncation=read_truncation(truncation),
        slack=chosen_slack(slack, game),
        progress=progress,
    )
    if tune and stages:
        from certeq.checks.design import tuning

        tuned, tuned_power = tuning.tune(game, stages, power)
        certificate = certificate_of(tuned, exponent=tuned_power)
        # Tuning sees only the learner's model, and may raise the bound for the true games.
        if game.measurements:
            certificate = min(certificate_of(game, exponent=power), certificate, key=_measured_bound)
    else:
        certificate = certificate_of(game, exponent=power)
    if repair:
        from certeq.api.repair import repair as find_repair

        certificate = replace(certificate, repair=find_repair(certificate.game))
    enforce(certificate, requirements, limit)
    return certificate


def _measured_bound(certificate: Certificate) -> Fraction:
    """The value-biased bound at the horizon, for the true games."""
    loss = certificate.measured.value_biased if certificate.measured else None
    return (loss.bound_at_horizon if loss else None) or Fraction(0)


def enforce(certificate: Certificate, requirements: list[str], limit: fmpq | None = None) -> str | None:
    """Raise unless the certificate proves what is required. With a limit on the loss, tell what keeps within it."""
    if not requirements and limit is None:
        return None
    document = certificate.to_dict()
    reasons = unmet(document, requirements)
    judgement = None if limit is None else judge(document, limit, document["horizon"])
    if judgement and not judgement.passes:
        reasons.append(judgement.reason)
    if reasons:
        raise RequirementError(" Also, ".join(reasons))
    return judgement.reason if judgement else None


def advise(certificate: Certificate) -> Advice:
    """Find what `certeq check` prints beside the proven claims. None of it is verified.

    Args:
        certificate: what `check` returned.

    Returns:
        An `Advice`, with the fragile verdicts, what to measure, and the repair if `check` was asked for one. For a game
        with unknowns, or with factors, it also has `by_unknown`; and for one with ranges, `between_levels`.

    Example:
        >>> advice = certeq.advise(certeq.check("near-tie"))
        >>> [(verdict.condition, verdict.true) for verdict in advice.fragile]
        [('C2', 't0'), ('C1', 't1')]
    """
    return advice_on(certificate)


def confusion_graph(family: GameSource) -> "nx.DiGraph[str]":
    """Build the graph of which parameter can be mistaken for which.

    Args:
        family: the games, as anything that `load` takes.

    Returns:
        A `networkx.DiGraph`, with an edge from a true parameter to each estimate that some column hides it behind.
        A node has its `value`. An edge has the hiding `columns`, the largest one-stage `loss` among them, and whether
        that `breaks_C1` of the true parameter or `breaks_C3` of the estimate.

    Raises:
        InputError: if the game is unusable.

    Example:
        >>> certeq.confusion_graph("inspection").edges["strong-scanner", "weak-scanner"]
        {'columns': (0,), 'loss': Fraction(5, 24), 'breaks_C1': True, 'breaks_C3': True}
    """
    from certeq.checks.conditions import confusion

    return confusion.confusion_graph(solve_family(load_family(family)))
